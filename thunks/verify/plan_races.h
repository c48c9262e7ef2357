/* The race check: no thunk may write what a collective or send in flight uses, or read what it writes. */
#ifndef TUTTI_THUNKS_VERIFY_PLAN_RACES_H
#define TUTTI_THUNKS_VERIFY_PLAN_RACES_H

#include "thunks/plan.h"

/* The pairing of starts and dones must already be verified. */
TUTTI_MUST_USE tutti_error *tutti_plan_check_races(const tutti_plan *plan);

#endif
