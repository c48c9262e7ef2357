/* The optimizer's savings in the plan file. */
#ifndef TUTTI_THUNKS_FILE_SAVINGS_JSON_H
#define TUTTI_THUNKS_FILE_SAVINGS_JSON_H

#include "base/json/json.h"
#include "thunks/plan.h"

/* The plan must be optimized. */
json_t *tutti_savings_to_json(const tutti_plan *plan);
/* The node may be absent. */
TUTTI_MUST_USE tutti_error *tutti_savings_read(tutti_node node, tutti_plan *plan);

#endif
