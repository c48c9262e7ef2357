/* Warns if a module is probably not the one that the user meant to plan. */
#ifndef TUTTI_PLANNER_WARNINGS_H
#define TUTTI_PLANNER_WARNINGS_H

#include "hlo_json/module.h"
#include "thunks/plan.h"

/* Returns one line that lives as long as the plan, or NULL. */
const char *tutti_module_warning(const tutti_plan *plan, const tutti_module *module);

#endif
