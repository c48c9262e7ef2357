/* Finds the device assignment that gives a compiled program its least step time. docs/reference/command.md describes
 * the search. All calls are thread-safe. */
#ifndef TUTTI_PLACE_H
#define TUTTI_PLACE_H

#include "tutti/plan.h"

/* The result of a search. It is immutable, and may outlive the module and the options. */
typedef struct tutti_mesh_placement tutti_mesh_placement;

/* `options` are those of tutti_plan_create(), and may be NULL. Their assignment is the default, and its ids are those
 * that the search hands out. Their mesh names the axes. On failure *out_placement is NULL. */
TUTTI_API tutti_error *tutti_place(const tutti_module *module, const tutti_plan_options *options,
                                   tutti_mesh_placement **out_placement);
TUTTI_API void tutti_mesh_placement_free(tutti_mesh_placement *placement);

/* The pointers are valid as long as the placement. */
typedef struct tutti_mesh_placement_info {
  const tutti_assignment *assignment; /* For tutti_plan_options. */
  int replicas, partitions;
  const int *global_ids;       /* By device, which is replica * partitions + partition. */
  double step_time_us;         /* With this assignment. It is never above the default's. */
  double default_step_time_us; /* If the two are equal, the assignment is the default. */
  int candidates;              /* How many assignments were compared. */
  const char *jax_code;        /* Python statements that build the Mesh, with `np` and `jax` imported. */
  const char *warning;         /* That of the program's plan, or NULL. */
  uint64_t reserved[8];
} tutti_mesh_placement_info;

TUTTI_API tutti_mesh_placement_info tutti_mesh_placement_describe(const tutti_mesh_placement *placement);

/* Release these texts with tutti_text_free(). The last is what tutti_assignment_parse() reads. */
TUTTI_API char *tutti_mesh_placement_to_table(const tutti_mesh_placement *placement);
TUTTI_API char *tutti_mesh_placement_to_json(const tutti_mesh_placement *placement);
TUTTI_API char *tutti_mesh_placement_to_assignment_json(const tutti_mesh_placement *placement);

#endif
