/* Predicts each thunk's compute cost, and the plan's step time. */
#ifndef TUTTI_PLANNER_PRICE_PRICE_H
#define TUTTI_PLANNER_PRICE_PRICE_H

#include "cost_model/topology/topology.h"
#include "thunks/plan.h"

/* Modifies the thunks, so the plan must not share them with another. Its collectives must already be priced. */
TUTTI_MUST_USE tutti_error *tutti_price_step(tutti_plan *plan, const tutti_topology *topology);

#endif
