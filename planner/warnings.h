/* Signs that a module is not the one that its user meant to plan. */
#ifndef TUTTI_PLANNER_WARNINGS_H
#define TUTTI_PLANNER_WARNINGS_H

#include "hlo_json/module.h"
#include "thunks/plan.h"

/* One line that lives as long as the plan, or NULL. */
const char *tutti_warn_of_module(const tutti_plan *plan, const tutti_module *module);

#endif
