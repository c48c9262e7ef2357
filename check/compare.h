/* Whether two plans communicate alike. Names and local work do not count. */
#ifndef TUTTI_CHECK_COMPARE_H
#define TUTTI_CHECK_COMPARE_H

#include "check/findings.h"

/* Adds an error for their first difference. The limits are those of tutti_follow(). */
void tutti_compare_plans(tutti_labelled_plan first, tutti_labelled_plan other, int64_t allowance, int64_t most_work,
                         tutti_findings *findings);

#endif
