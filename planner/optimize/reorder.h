/* Builds a new order for the nodes of a list. The first unscheduled node is called the frontier. A later node can move
 * up to the frontier only together with its dependencies, and only if the memory budget allows the longer live
 * ranges. */
#ifndef TUTTI_PLANNER_OPTIMIZE_REORDER_H
#define TUTTI_PLANNER_OPTIMIZE_REORDER_H

#include "planner/optimize/dep_graph.h"
#include "planner/optimize/memory_budget.h"

typedef struct tutti_reorder {
  const tutti_memory_budget *budget;
  const GPtrArray *list; /* In its original order, with its deps found. */
  GPtrArray *scheduled;
  int frontier;
  bool *is_scheduled; /* By position. */
  int *pending_uses;  /* For each buffer, how often the unscheduled nodes access it. */
  int64_t steps;      /* The search work done so far, which the caller bounds. */
} tutti_reorder;

/* `pending_uses` must have a zero for each buffer. It is all zeros again once every node is scheduled. */
tutti_reorder tutti_reorder_begin(const tutti_memory_budget *budget, const GPtrArray *list, int *pending_uses);
void tutti_reorder_clear(tutti_reorder *reorder);

void tutti_schedule_frontier(tutti_reorder *reorder);
/* Schedules all nodes of `closure` and returns true, or schedules none. Each node must follow its dependencies. */
bool tutti_schedule_early(tutti_reorder *reorder, const GPtrArray *closure);

#endif
