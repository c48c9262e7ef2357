/* Checks that several plans communicate alike. Names and local computation are ignored. */
#ifndef TUTTI_PLANNER_CHECK_COMPARE_H
#define TUTTI_PLANNER_CHECK_COMPARE_H

#include "planner/check/findings.h"

/* Compares each plan with the first, and adds an error for its first difference. */
void tutti_compare_plans(const tutti_labelled_plan *plans, int count, tutti_findings *findings);

#endif
