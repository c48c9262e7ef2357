/* From a plan's collective to the steps of one of its groups. */
#ifndef TUTTI_THUNKS_ALGORITHMS_PLAN_STEPS_H
#define TUTTI_THUNKS_ALGORITHMS_PLAN_STEPS_H

#include "thunks/algorithms/algorithm.h"
#include "thunks/plan.h"

/* `ids` has the group's `size` global ids. The pattern's lists go into `arena`. */
tutti_pattern tutti_plan_pattern(const tutti_plan *plan, const tutti_collective *collective, const int *ids, int size,
                                 tutti_arena *arena);

#endif
