/* Converts replica groups, as a program writes them, to groups of global ids in rank order. `written` must already be
 * verified for the mode and the grid. NULL means one group of all ids. */
#ifndef TUTTI_PLANNER_SELECT_GROUPS_H
#define TUTTI_PLANNER_SELECT_GROUPS_H

#include "base/hlo/groups.h"
#include "planner/select/device_assignment.h"

const tutti_groups *tutti_resolve_groups(tutti_arena *arena, const tutti_groups *written, tutti_group_mode mode,
                                         const tutti_assignment *assignment);
/* Returns only the group that contains `global_id`, without expanding the others, or no group if there is none. */
const tutti_groups *tutti_resolve_group_of(tutti_arena *arena, const tutti_groups *written, tutti_group_mode mode,
                                           const tutti_assignment *assignment, int global_id);

#endif
