/* The first pass: finds every collective, resolves its groups and takes the cheapest algorithm. */
#ifndef TUTTI_PLANNER_CHOOSE_H
#define TUTTI_PLANNER_CHOOSE_H

#include "hlo_json/module.h"
#include "thunks/plan.h"

/* Fills the plan's group sets and collectives. `options` has a topology and an assignment. Afterwards `index_of` maps
 * each collective instruction to its index in the plan, plus one. */
TUTTI_MUST_USE tutti_error *tutti_choose_collectives(const tutti_module *module, const tutti_plan_options *options,
                                                     tutti_plan *plan, GHashTable *index_of);

#endif
