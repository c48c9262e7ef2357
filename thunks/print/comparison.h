/* Validates a caller's list of labelled plans. */
#ifndef TUTTI_THUNKS_PRINT_COMPARISON_H
#define TUTTI_THUNKS_PRINT_COMPARISON_H

#include "base/error.h"
#include "tutti/step_time.h"

TUTTI_MUST_USE tutti_error *tutti_check_labelled_plans(const tutti_labelled_plan *plans, int count);

#endif
