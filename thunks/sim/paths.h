/* The way that each device takes through a plan's control flow. The planner finds it, and the plan file keeps it.
 *
 * A path has an entry for each traced thunk that the device meets, in that order. A conditional's entry is its branch,
 * and then the entries of that branch. A loop's entry is a list of runs, and then 0. A run is a number of repeats, the
 * number of trips that repeat, and the entries of those trips. A long period is instead a number of repeats, 0,
 * the number of its trips, and a list of plain runs. */
#ifndef TUTTI_THUNKS_SIM_PATHS_H
#define TUTTI_THUNKS_SIM_PATHS_H

#include "base/json/json.h"
#include "thunks/plan.h"

enum { TUTTI_MAX_TRIPS_IN_RUN = 2048 };

typedef struct tutti_path {
  int length;
  const int64_t *entries;
} tutti_path;

typedef struct tutti_paths {
  int count; /* 0 if the devices could not be simulated apart. */
  const tutti_path *all;
  const int *path_of;    /* By device. */
  int unknown_loops;     /* Loops that some path leaves before their end is known. */
  const char *shortfall; /* A note on what the simulation had to estimate, or NULL. Not saved in the plan file. */
} tutti_paths;

/* Conditionals and loops with a predicate are traced, and so are the loops around them. Nothing inside a loop's
 * condition is. Returns the next traced thunk for each index up to the thunk count. The caller frees the list. */
int *tutti_find_traced_thunks(const tutti_plan *plan);

json_t *tutti_paths_to_json(const tutti_plan *plan);
/* The plan must be verified. */
TUTTI_MUST_USE tutti_error *tutti_paths_read(tutti_node object, tutti_plan *plan);

#endif
