/* The passes. Each has a file of its own, and gives the count of the collectives that it has changed. */
#ifndef TUTTI_PLANNER_OPTIMIZE_PASSES_H
#define TUTTI_PLANNER_OPTIMIZE_PASSES_H

#include "planner/check/interpret/optimizer_facts.h"
#include "planner/optimize/dep_graph.h"
#include "planner/optimize/memory_budget.h"
#include "planner/select/cost_cache.h"

typedef struct tutti_workbench {
  const tutti_outline *outline;
  const tutti_headroom *headroom;
  const tutti_plan_options *options;
  tutti_quotes *quotes;
  const tutti_optimizer_facts *insight;
  const tutti_plan *before; /* What the draft comes to unchanged. */
} tutti_workbench;

/* In these three's drafts, only ports and the state of loops are written more than once. */
int tutti_drop_collectives(const tutti_workbench *bench);
int tutti_scatter_reductions(const tutti_workbench *bench);
int tutti_combine_collectives(const tutti_workbench *bench);
/* Its draft has merged buffers, and so the very thunks of `before`. */
int tutti_overlap_collectives(const tutti_workbench *bench);

/* dead.c: drops all that is pure and leads to no result. Gives the count of the collectives among it. */
int tutti_drop_dead(const tutti_outline *outline);

#endif
