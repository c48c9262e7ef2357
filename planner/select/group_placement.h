/* Describes how groups are placed on nodes, in the form that the cost model needs. Global ids fill the nodes in
 * order. */
#ifndef TUTTI_PLANNER_SELECT_GROUP_PLACEMENT_H
#define TUTTI_PLANNER_SELECT_GROUP_PLACEMENT_H

#include "base/hlo/groups.h"
#include "cost_model/model.h"

/* Returns the distinct tutti_group_placement values of the groups with two or more ranks. The caller releases the
 * array. */
GArray *tutti_group_placements(const tutti_groups *groups, int devices_per_node);
/* The same for a permute, where each source-target pair counts as a group of two. */
GArray *tutti_pair_placements(const tutti_groups *groups, const tutti_groups *pairs, int devices_per_node);

#endif
