/* The optimizer's savings as text. */
#ifndef TUTTI_THUNKS_PRINT_SAVINGS_H
#define TUTTI_THUNKS_PRINT_SAVINGS_H

#include "thunks/plan.h"

/* The plan must be optimized. */
void tutti_append_savings(GString *text, const tutti_plan *plan);

#endif
