/* The optimizer's passes. Each returns the number of collectives that it changed. */
#ifndef TUTTI_PLANNER_OPTIMIZE_PASSES_H
#define TUTTI_PLANNER_OPTIMIZE_PASSES_H

#include "planner/check/interpret/optimizer_facts.h"
#include "planner/optimize/dep_graph.h"
#include "planner/optimize/memory_budget.h"
#include "planner/select/cost_cache.h"

typedef struct tutti_pass_context {
  const tutti_dep_graph *graph;
  const tutti_memory_budget *budget;
  const tutti_plan_options *options;
  tutti_cost_cache *cost_cache;
  const tutti_optimizer_facts *facts;
  const tutti_plan *before; /* The finished plan as it is before this pass. */
} tutti_pass_context;

/* These run before buffers are coalesced, so only ports and loop state are written more than once. */
int tutti_eliminate_redundant_collectives(const tutti_pass_context *pass);
int tutti_create_reduce_scatters(const tutti_pass_context *pass);
int tutti_combine_collectives(const tutti_pass_context *pass);
/* This runs on the thunks of `before`, which are coalesced and priced. It only reorders them. */
int tutti_hide_latency(const tutti_pass_context *pass);
/* A lower bound for the step time after tutti_hide_latency(): the work of the busiest stream of collectives. */
double tutti_least_step_us(const tutti_plan *plan);

/* dce.c: drops the pure nodes that no result depends on. Returns how many of them were collectives. */
int tutti_eliminate_dead_code(const tutti_dep_graph *graph);

#endif
