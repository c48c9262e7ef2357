/* Algorithm selection: finds every collective, resolves its groups, and picks the fastest algorithm and protocol. */
#ifndef TUTTI_PLANNER_SELECT_SELECT_ALGORITHM_H
#define TUTTI_PLANNER_SELECT_SELECT_ALGORITHM_H

#include "planner/analysis/call_graph_info.h"
#include "planner/select/cost_cache.h"

/* Fills the plan's group sets, collectives and transfers, and the `index_of` of `call_graph`. `options` must have a
 * topology and an assignment. */
TUTTI_MUST_USE tutti_error *tutti_select_algorithms(const tutti_module *module, const tutti_plan_options *options,
                                                    const tutti_call_graph_info *call_graph, tutti_plan *plan);

/* Selects the algorithm of a collective that the optimizer has changed, and predicts its time. */
void tutti_reselect_algorithm(const tutti_plan *plan, const tutti_plan_options *options, tutti_cost_cache *cost_cache,
                              tutti_collective *collective);

/* Returns the algorithm that the options force on the named collective, or TUTTI_ALGORITHM_AUTO. */
tutti_algorithm tutti_requested_algorithm(const tutti_plan_options *options, const char *name);

#endif
