/* Whether two plans communicate alike. Names and local work do not count. */
#ifndef TUTTI_CHECK_COMPARE_H
#define TUTTI_CHECK_COMPARE_H

#include "check/findings.h"

/* Adds an error for their first difference. */
void tutti_compare_plans(tutti_labelled_plan first, tutti_labelled_plan other, tutti_findings *findings);

#endif
