/* The pass that gives each thunk its effort, and the plan its step time. */
#ifndef TUTTI_PLANNER_PRICE_PRICE_H
#define TUTTI_PLANNER_PRICE_PRICE_H

#include "cost_model/topology/topology.h"
#include "thunks/plan.h"

/* The plan's thunks must be its own, and its collectives priced. */
TUTTI_MUST_USE tutti_error *tutti_price_step(tutti_plan *plan, const tutti_topology *topology);

#endif
