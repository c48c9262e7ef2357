/* Double binary trees (Sanders, Speck and Träff, 2009). Each tree carries one of two chunks. The inner vertices of one
 * are leaves of the other, so a vertex sends about as much as in a ring, over a depth of log n.
 *
 *     0-----------4          7-----------3          The second tree mirrors the first for an even count,
 *            2-------6              5-------1       and shifts it by one for an odd count.
 *          1   3   5   7          6   4   2   0
 *
 * On several nodes a vertex is a node, whose ranks form a chain below its first one. On one node it is a rank.
 * With a dynamic root the links are those of an all-reduce, and the edges between the root and the top are reversed. */
#include "thunks/algorithms/generator.h"

enum { TREES = 2, NONE = -1 };

typedef struct tree_links {
  int parent;
  int child_count;
  int children[4];
} tree_links;

static void add_child(tree_links *tree_links, int child) { tree_links->children[tree_links->child_count++] = child; }

/* In the first tree, a vertex's lowest set bit is its height. */
static tree_links first_tree(int vertex, int count) {
  tree_links tree_links = {.parent = NONE};
  const int height = vertex ? vertex & -vertex : 1 << g_bit_storage((gulong)count);
  if (vertex) {
    const int above = (vertex - height) | height << 1;
    tree_links.parent = above < count ? above : vertex - height;
    if (height > 1) add_child(&tree_links, vertex - height / 2);
  }
  int offset = height / 2;
  while (vertex + offset >= count) offset /= 2;
  if (offset) add_child(&tree_links, vertex + offset);
  return tree_links;
}

static int second_tree_label(int vertex, int count, int shift) {
  return count % 2 ? tutti_wrap(vertex + shift, count) : count - 1 - vertex;
}

static tree_links double_tree(int tree, int vertex, int count) {
  if (tree == 0) return first_tree(vertex, count);
  tree_links tree_links = first_tree(second_tree_label(vertex, count, -1), count);
  if (tree_links.parent != NONE) tree_links.parent = second_tree_label(tree_links.parent, count, 1);
  for (int i = 0; i < tree_links.child_count; i++)
    tree_links.children[i] = second_tree_label(tree_links.children[i], count, 1);
  return tree_links;
}

/* With a static root, vertex 0 is the parent of both trees over the other vertices, since it receives neither half. */
static tree_links rooted_tree(int tree, int vertex, int count) {
  if (vertex == 0) return (tree_links){NONE, 1, {1 + (tree ? second_tree_label(0, count - 1, 1) : 0)}};
  tree_links tree_links = double_tree(tree, vertex - 1, count - 1);
  tree_links.parent++;
  for (int i = 0; i < tree_links.child_count; i++) tree_links.children[i]++;
  return tree_links;
}

static int vertex_start(const tutti_ordered_group *group, int vertex) {
  return group->nodes > 1 ? group->node_starts[vertex] : vertex;
}

static int vertex_count(const tutti_ordered_group *group) { return group->nodes > 1 ? group->nodes : group->size; }

static int vertex_at(const tutti_ordered_group *group, int position) {
  int first = 0;
  for (int end = vertex_count(group); end - first > 1;) {
    const int middle = (first + end) / 2;
    *(vertex_start(group, middle) <= position ? &first : &end) = middle;
  }
  return first;
}

/* The parent and children of `position`, as positions. */
static tree_links links_of(const tutti_ordered_group *group, int position, int tree,
                           tree_links (*shape)(int, int, int)) {
  const int vertex = vertex_at(group, position);
  tree_links positions = {.parent = NONE};
  if (position + 1 < vertex_start(group, vertex + 1)) add_child(&positions, position + 1);
  if (position > vertex_start(group, vertex)) {
    positions.parent = position - 1;
    return positions;
  }
  const tree_links vertices = shape(tree, vertex, vertex_count(group));
  if (vertices.parent != NONE) positions.parent = vertex_start(group, vertices.parent);
  for (int i = 0; i < vertices.child_count; i++) add_child(&positions, vertex_start(group, vertices.children[i]));
  return positions;
}

static tree_links as_ranks(const tutti_ordered_group *group, tree_links tree_links) {
  if (tree_links.parent != NONE) tree_links.parent = group->order[tree_links.parent];
  for (int i = 0; i < tree_links.child_count; i++) tree_links.children[i] = group->order[tree_links.children[i]];
  return tree_links;
}

/* The parent and children as ranks. The parent is the next rank on the path to the root. */
static tree_links links_towards_root(const tutti_ordered_group *group, int position, int tree) {
  if (!group->has_dynamic_root) return as_ranks(group, links_of(group, position, tree, rooted_tree));
  const tree_links unrooted = links_of(group, position, tree, double_tree);
  int below = NONE, above = group->root;
  while (above != NONE && above != position) {
    below = above;
    above = links_of(group, below, tree, double_tree).parent;
  }
  if (above == NONE) return as_ranks(group, unrooted);
  tree_links reversed = {.parent = below};
  for (int i = 0; i < unrooted.child_count; i++)
    if (unrooted.children[i] != below) add_child(&reversed, unrooted.children[i]);
  if (unrooted.parent != NONE) add_child(&reversed, unrooted.parent);
  return as_ranks(group, reversed);
}

static void begin_reduce_from_children(tutti_lane *lane, const tree_links *tree_links, int tree) {
  tutti_step_begin(lane);
  for (int i = 0; i < tree_links->child_count; i++) tutti_step_from(lane, tutti_fifo_on(tree, tree_links->children[i]));
  tutti_step_from(lane, tutti_input(tree));
}

static void store_and_send_down(tutti_lane *lane, const tree_links *tree_links, int tree) {
  tutti_step_to(lane, tutti_output(tree));
  for (int i = 0; i < tree_links->child_count; i++) tutti_step_to(lane, tutti_fifo_on(tree, tree_links->children[i]));
}

void tutti_tree_all_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  for (int tree = 0; tree < TREES; tree++) {
    const tree_links tree_links = as_ranks(group, links_of(group, position, tree, double_tree));
    tutti_lane *lane = tutti_schedule_add_lane(schedule);
    begin_reduce_from_children(lane, &tree_links, tree);
    if (tree_links.parent !=
        NONE) { /* The broadcast has its own lane, so that it overlaps the reduction of later slices. */
      tutti_step_to(lane, tutti_fifo_on(tree, tree_links.parent));
      lane = tutti_schedule_add_lane(schedule);
      tutti_step_begin(lane);
      tutti_step_from(lane, tutti_fifo_on(tree, tree_links.parent));
    }
    store_and_send_down(lane, &tree_links, tree);
  }
}

void tutti_tree_broadcast(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  for (int tree = 0; tree < TREES; tree++) {
    const tree_links tree_links = links_towards_root(group, position, tree);
    tutti_lane *lane = tutti_schedule_add_lane(schedule);
    tutti_step_begin(lane);
    tutti_step_from(lane, tree_links.parent == NONE ? tutti_input(tree) : tutti_fifo_on(tree, tree_links.parent));
    store_and_send_down(lane, &tree_links, tree);
  }
}

void tutti_tree_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  for (int tree = 0; tree < TREES; tree++) {
    const tree_links tree_links = links_towards_root(group, position, tree);
    tutti_lane *lane = tutti_schedule_add_lane(schedule);
    begin_reduce_from_children(lane, &tree_links, tree);
    tutti_step_to(lane, tree_links.parent == NONE ? tutti_output(tree) : tutti_fifo_on(tree, tree_links.parent));
    if (tree_links.parent != NONE) tutti_step_zero(lane, tutti_output(tree));
  }
}

tutti_traffic tutti_tree_traffic(tutti_op op, tutti_placement placement, G_GNUC_UNUSED bool has_peer_access) {
  const bool reduces = op == TUTTI_ALL_REDUCE, one_node = placement.nodes == 1;
  const int64_t vertices = one_node ? placement.ranks : placement.nodes;
  const int64_t chain = one_node ? 0 : placement.ranks_per_node - 1;
  const int64_t tree_hops = reduces ? INT64_C(2) * tutti_ceil_log2(vertices) : 1 + tutti_ceil_log2(vertices - 1);
  const int64_t tree_sent = reduces ? MIN(vertices, 4) : 2, sent = tree_sent + (chain ? 2 : 0);
  /* In a reduce, the busiest rank is one that also sends to a parent and writes zeros. */
  const int64_t touched =
      op == TUTTI_REDUCE ? MIN(vertices - 2, 2) + (chain ? 2 : 0) + 6 : (reduces ? 2 * sent : sent) + 4;
  return (tutti_traffic){.chunks = TREES,
                         .hops_inside = one_node  ? tree_hops
                                        : reduces ? 2 * chain
                                                  : chain,
                         .hops_between = one_node ? 0 : tree_hops,
                         .sent = sent,
                         .sent_inside = one_node ? tree_sent : 2 * MIN(chain, reduces ? 2 : 1),
                         .sent_between = one_node ? 0 : tree_sent,
                         .touched = touched};
}

/* The longest path between two vertices. It passes through the child of vertex 0, or stays in that child's full left
 * subtree. */
static int diameter(int count) {
  const int left_depth = MAX(tutti_ceil_log2(count), 1) - 1, right_depth = tutti_ceil_log2(count - (1 << left_depth));
  return MAX(left_depth + MAX(right_depth, 1), 2 * (left_depth - 1));
}

/* Any rank may be the root, so the busiest rank has as many neighbours as in an all-reduce. */
tutti_traffic tutti_tree_dynamic_root_traffic(G_GNUC_UNUSED tutti_op op, tutti_placement placement,
                                              bool has_peer_access) {
  tutti_traffic traffic = tutti_tree_traffic(TUTTI_ALL_REDUCE, placement, has_peer_access);
  if (placement.nodes == 1)
    traffic.hops_inside = diameter(placement.ranks);
  else
    traffic.hops_between = diameter(placement.nodes);
  traffic.touched = traffic.sent + 4;
  return traffic;
}
