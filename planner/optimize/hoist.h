/* Puts the items of a list in a new order. The first that has no place yet is the frontier. Any other comes forward to
 * there only with all that it needs, and only if there is memory for what then lives longer. */
#ifndef TUTTI_PLANNER_OPTIMIZE_HOIST_H
#define TUTTI_PLANNER_OPTIMIZE_HOIST_H

#include "planner/optimize/dep_graph.h"
#include "planner/optimize/memory_budget.h"

typedef struct tutti_hoist {
  const tutti_headroom *headroom;
  const GPtrArray *list; /* Linked, and in its old order. */
  GPtrArray *placed;
  int frontier;
  bool *is_placed; /* By place. */
  int *touches;    /* By buffer: those of the items that have no place yet. */
  int64_t steps;   /* A measure of the time spent on searching. */
} tutti_hoist;

/* `touches` has a zero for each buffer, and has so again once all items are placed. */
tutti_hoist tutti_hoist_begin(const tutti_headroom *headroom, const GPtrArray *list, int *touches);
void tutti_hoist_clear(tutti_hoist *hoist);

void tutti_place_frontier(tutti_hoist *hoist);
/* Places all of `cone`, in which each item comes after its needs, or else none. */
bool tutti_place_early(tutti_hoist *hoist, const GPtrArray *cone);

#endif
