/* How often each computation runs in one execution of the entry. */
#ifndef TUTTI_PLANNER_EXECUTIONS_H
#define TUTTI_PLANNER_EXECUTIONS_H

#include "hlo_json/module.h"

/* By computation index; TUTTI_UNKNOWN_COUNT under a loop that states no trip count. Every branch counts as taken. The
 * caller frees the list. */
int64_t *tutti_count_executions(const tutti_module *module);

#endif
