/* Counts the ranks and groups on each node. */
#include "planner/select/group_placement.h"

#include <string.h>

static int count_nodes(const tutti_groups *groups, int devices_per_node) {
  int last = 0;
  for (int i = 0; i < tutti_groups_total(groups); i++) last = MAX(last, groups->ids[i]);
  return last / devices_per_node + 1;
}

static void add_if_new(GArray *placements, tutti_group_placement found) {
  for (guint i = 0; i < placements->len; i++)
    if (memcmp(&g_array_index(placements, tutti_group_placement, i), &found, sizeof found) == 0) return;
  g_array_append_val(placements, found);
}

typedef struct node {
  int groups;            /* How many groups have a rank on this node. */
  int last_group, ranks; /* The group being counted, plus one, and its ranks on this node. */
} node;

/* Counts a rank of `group`. Returns whether it is the group's first on that node. */
static bool visit(node *node, int group) {
  if (node->last_group != group + 1) *node = (struct node){node->groups, group + 1, 0};
  return node->ranks++ == 0;
}

GArray *tutti_group_placements(const tutti_groups *groups, int devices_per_node) {
  const int node_count = count_nodes(groups, devices_per_node);
  g_autofree node *nodes = g_new0(node, node_count);
  for (int group = 0; group < groups->count; group++)
    for (int rank = 0; tutti_group_size(groups, group) > 1 && rank < tutti_group_size(groups, group); rank++) {
      node *own_node = &nodes[tutti_group(groups, group)[rank] / devices_per_node];
      if (visit(own_node, group)) own_node->groups++;
    }
  for (int i = 0; i < node_count; i++) nodes[i].last_group = 0;
  GArray *placements = g_array_new(FALSE, FALSE, sizeof(tutti_group_placement));
  for (int group = 0; group < groups->count; group++) {
    tutti_group_placement found = {.placement.ranks = tutti_group_size(groups, group)};
    for (int rank = 0; rank < found.placement.ranks; rank++) {
      node *own_node = &nodes[tutti_group(groups, group)[rank] / devices_per_node];
      found.placement.nodes += visit(own_node, group);
      found.placement.ranks_per_node = MAX(found.placement.ranks_per_node, own_node->ranks);
      found.groups = MAX(found.groups, own_node->groups);
    }
    if (found.placement.ranks > 1) add_if_new(placements, found);
  }
  return placements;
}

GArray *tutti_pair_placements(const tutti_groups *groups, const tutti_groups *pairs, int devices_per_node) {
  g_autofree struct {
    int inside, leaving, arriving;
  } *nodes = g_malloc0_n((gsize)count_nodes(groups, devices_per_node), sizeof *nodes);
  int most_inside = 0, most_crossing = 0;
  for (int group = 0; group < groups->count; group++)
    for (int pair = 0; pair < pairs->count; pair++) {
      const int source = tutti_group(groups, group)[tutti_group(pairs, pair)[0]];
      const int target = tutti_group(groups, group)[tutti_group(pairs, pair)[1]];
      const int from = source / devices_per_node, to = target / devices_per_node;
      nodes[from].inside += from == to && source != target;
      nodes[from].leaving += from != to;
      nodes[to].arriving += from != to;
      most_inside = MAX(most_inside, nodes[from].inside);
      most_crossing = MAX(most_crossing, MAX(nodes[from].leaving, nodes[to].arriving));
    }
  GArray *placements = g_array_new(FALSE, FALSE, sizeof(tutti_group_placement));
  if (most_inside)
    add_if_new(placements, (tutti_group_placement){{2, 1, 2}, (most_inside + 1) / 2}); /* As many devices as sources. */
  if (most_crossing) add_if_new(placements, (tutti_group_placement){{2, 2, 1}, most_crossing});
  return placements;
}
