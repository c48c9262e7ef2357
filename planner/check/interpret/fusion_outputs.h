/* Splits a multi-output fusion. XLA fuses a loop's counter with the model's data, and the counter should stay known
 * although the data is not. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_FUSION_OUTPUTS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_FUSION_OUTPUTS_H

#include "thunks/plan.h"

/* Whether the thunk is a fusion from arrays to a tuple of several arrays. */
bool tutti_can_split(const tutti_thunk *thunk);
/* A fusion with that output alone, and only the inputs that it needs. */
const tutti_thunk *tutti_part_of_fusion(tutti_arena *arena, const tutti_thunk *thunk, int output);

#endif
