/* Runs the passes in turn, each on a copy of the draft, and keeps what the simulation finds better. */
#ifndef TUTTI_PLANNER_OPTIMIZE_OPTIMIZE_H
#define TUTTI_PLANNER_OPTIMIZE_OPTIMIZE_H

#include "planner/buffers/plan_builder.h"

/* Gives a finished and priced plan, derived from the draft's. `options` has a topology. */
TUTTI_MUST_USE tutti_error *tutti_optimize(const tutti_draft *draft, const tutti_plan_options *options,
                                           tutti_plan **out_plan);

#endif
