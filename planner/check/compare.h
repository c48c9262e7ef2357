/* Whether two plans communicate alike. Names and local work do not count. */
#ifndef TUTTI_PLANNER_CHECK_COMPARE_H
#define TUTTI_PLANNER_CHECK_COMPARE_H

#include "planner/check/findings.h"

/* Adds an error for their first difference. */
void tutti_compare_plans(tutti_labelled_plan first, tutti_labelled_plan other, tutti_findings *findings);

#endif
