/* Tracks how many more bytes a pass may keep live at each thunk. It ignores fragmentation, so the optimizer measures
 * the resulting plan again. */
#ifndef TUTTI_PLANNER_OPTIMIZE_MEMORY_BUDGET_H
#define TUTTI_PLANNER_OPTIMIZE_MEMORY_BUDGET_H

#include "planner/buffers/plan_builder.h"

/* The first and the last thunk at which a buffer is live. `first` is -1 if there is none. */
typedef struct tutti_live_range {
  int first, end;
} tutti_live_range;

typedef struct tutti_memory_budget {
  const tutti_plan_builder *builder;
  tutti_live_range *live_ranges; /* NULL if there is no limit. */
  double limit;
  int leaves;
  /* A segment tree of the live bytes: the maximum within each node's range, and the amount added to that whole
   * range. */
  double *most, *added;
} tutti_memory_budget;

/* `room` is the number of spare bytes at the peak. It may be negative or infinite. */
tutti_memory_budget tutti_memory_budget_create(const tutti_plan_builder *builder, double room);
void tutti_memory_budget_clear(tutti_memory_budget *budget);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_memory_budget, tutti_memory_budget_clear)

/* Returns the size of a temporary, or 0 for a buffer on the host or with its own allocation. */
double tutti_temporary_bytes(const tutti_memory_budget *budget, int buffer);
/* These apply to the thunks from `first` up to, but not including, `end`. */
double tutti_memory_budget_available(const tutti_memory_budget *budget, int first, int end);
bool tutti_memory_budget_allows(const tutti_memory_budget *budget, int first, int end, double bytes);
void tutti_memory_budget_reserve(const tutti_memory_budget *budget, int first, int end, double bytes);

#endif
