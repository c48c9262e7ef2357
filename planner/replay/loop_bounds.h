/* A replay uses zeros in place of data, which may keep a loop from ending. */
#ifndef TUTTI_PLANNER_REPLAY_LOOP_BOUNDS_H
#define TUTTI_PLANNER_REPLAY_LOOP_BOUNDS_H

#include "thunks/plan.h"

/* Bounds the loops of `replay` that are not proved to end, and names them in its warning. Both plans must have the same
 * loops. */
void tutti_bound_replayed_loops(tutti_plan *replay, const tutti_plan *source);

#endif
