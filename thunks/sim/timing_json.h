/* Times in the plan file. A file without them still loads: its thunks then take no time. */
#ifndef TUTTI_THUNKS_SIM_TIMING_JSON_H
#define TUTTI_THUNKS_SIM_TIMING_JSON_H

#include "base/json/json.h"
#include "thunks/sim/simulation.h"

/* These add members to an object. */
void tutti_reach_describe(json_t *json, tutti_reach reach);
void tutti_effort_describe(json_t *json, tutti_effort effort);

json_t *tutti_step_to_json(const tutti_step_time *step);
json_t *tutti_exposure_to_json(const tutti_plan *plan, const tutti_simulation *simulation);
json_t *tutti_critical_path_to_json(const tutti_plan *plan, const tutti_simulation *simulation);

TUTTI_MUST_USE tutti_error *tutti_reach_read(tutti_node object, tutti_reach *reach);
TUTTI_MUST_USE tutti_error *tutti_effort_read(tutti_node object, tutti_thunk *thunk);
/* Simulates the plan, which must be checked, and fails if the file claims another step time. */
TUTTI_MUST_USE tutti_error *tutti_step_read(const tutti_node *root, tutti_plan *plan);

#endif
