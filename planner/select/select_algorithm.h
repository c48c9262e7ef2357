/* The pass that finds every collective, resolves its groups and takes the cheapest algorithm. */
#ifndef TUTTI_PLANNER_SELECT_SELECT_ALGORITHM_H
#define TUTTI_PLANNER_SELECT_SELECT_ALGORITHM_H

#include "planner/analysis/call_graph_info.h"
#include "planner/select/cost_cache.h"

/* Fills the plan's group sets, collectives and transfers, and the survey's `index_of`. `options` has a topology and an
 * assignment. */
TUTTI_MUST_USE tutti_error *tutti_choose_collectives(const tutti_module *module, const tutti_plan_options *options,
                                                     const tutti_survey *survey, tutti_plan *plan);

/* Gives a changed collective of the plan its algorithm and its time. */
void tutti_choose_again(const tutti_plan *plan, const tutti_plan_options *options, tutti_quotes *quotes,
                        tutti_collective *collective);

/* The algorithm that the options ask of the collective with this name. */
tutti_algorithm tutti_wanted_algorithm(const tutti_plan_options *options, const char *name);

#endif
