/* Where groups sit on the nodes, in the terms that the cost model prices. Global ids fill nodes in order. */
#ifndef TUTTI_PLANNER_SELECT_GROUP_PLACEMENT_H
#define TUTTI_PLANNER_SELECT_GROUP_PLACEMENT_H

#include "base/hlo/groups.h"
#include "cost_model/model.h"

/* A tutti_group_placement for each distinct way in which groups of two or more sit. The caller releases the array. */
GArray *tutti_group_sites(const tutti_groups *groups, int devices_per_node);
/* The same for a permute, where each pair of ranks in each group is a group of two. */
GArray *tutti_pair_sites(const tutti_groups *groups, const tutti_groups *pairs, int devices_per_node);

#endif
