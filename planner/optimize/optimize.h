/* The optimizer. It runs each pass on a copy of the plan builder, and keeps the result if the simulated step is
 * faster. */
#ifndef TUTTI_PLANNER_OPTIMIZE_OPTIMIZE_H
#define TUTTI_PLANNER_OPTIMIZE_OPTIMIZE_H

#include "planner/buffers/plan_builder.h"

/* Makes a finished and priced plan, derived from the builder's. `options` must have a topology. */
TUTTI_MUST_USE tutti_error *tutti_optimize(const tutti_plan_builder *builder, const tutti_plan_options *options,
                                           tutti_plan **out_plan);

#endif
