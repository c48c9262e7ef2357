/* Data and control dependence between two thunks of a plan. */
#ifndef TUTTI_PLANNER_CHECK_DEPENDENCE_H
#define TUTTI_PLANNER_CHECK_DEPENDENCE_H

#include "thunks/plan.h"

/* Whether `later` needs a result of `earlier` on every path between them. It adds to *work, and returns false once that
 * exceeds `max_work`. */
bool tutti_must_depend_on(const tutti_plan *plan, int later, int earlier, int64_t *work, int64_t max_work);

#endif
