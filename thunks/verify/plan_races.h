/* No thunk may write what a running collective or send uses, nor read what one writes. */
#ifndef TUTTI_THUNKS_VERIFY_PLAN_RACES_H
#define TUTTI_THUNKS_VERIFY_PLAN_RACES_H

#include "thunks/plan.h"

/* Starts and dones must be known to pair up. */
TUTTI_MUST_USE tutti_error *tutti_plan_check_races(const tutti_plan *plan);

#endif
