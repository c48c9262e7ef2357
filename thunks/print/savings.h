/* What the optimizer's passes saved, for people and in the plan file. */
#ifndef TUTTI_THUNKS_PRINT_SAVINGS_H
#define TUTTI_THUNKS_PRINT_SAVINGS_H

#include "base/json/json.h"
#include "thunks/plan.h"

/* These two are for an optimized plan. */
void tutti_append_savings(GString *text, const tutti_plan *plan);
json_t *tutti_savings_to_json(const tutti_plan *plan);
/* The node may be missing. */
TUTTI_MUST_USE tutti_error *tutti_savings_read(tutti_node node, tutti_plan *plan);

#endif
