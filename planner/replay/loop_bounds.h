/* In a replay, zeros stand in for data, and may keep a loop going for ever. */
#ifndef TUTTI_PLANNER_REPLAY_LOOP_BOUNDS_H
#define TUTTI_PLANNER_REPLAY_LOOP_BOUNDS_H

#include "thunks/plan.h"

/* Bounds the loops of `replay` that are not shown to end, and names them in its warning. Both plans have the same
 * loops.
 */
void tutti_bound_replayed_loops(tutti_plan *replay, const tutti_plan *source);

#endif
