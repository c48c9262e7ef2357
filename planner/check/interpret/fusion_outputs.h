/* The outputs of a fusion, each by itself. XLA fuses a loop's counter with the model's data, and the one should be
 * known although the other is not. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_FUSION_OUTPUTS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_FUSION_OUTPUTS_H

#include "thunks/plan.h"

/* Whether it is a fusion from arrays to a tuple of several. */
bool tutti_can_split(const tutti_thunk *thunk);
/* A fusion with that output alone, and only the inputs that it needs. */
const tutti_thunk *tutti_part_of_fusion(tutti_arena *arena, const tutti_thunk *thunk, int output);

#endif
