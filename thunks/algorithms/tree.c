/* Double binary trees (Sanders, Speck and Träff, 2009). Each tree carries one of two chunks. The inner vertices of one
 * are leaves of the other, so a vertex sends about as much as in a ring, over a depth of log n.
 *
 *     0-----------4          7-----------3          The second tree mirrors the first for an even count,
 *            2-------6              5-------1       and shifts it by one for an odd count.
 *          1   3   5   7          6   4   2   0
 *
 * On several nodes a vertex is a node, whose ranks hang from its first one in a chain. On one node it is a rank.
 * With a dynamic root the links are those of an all-reduce, and the edges between the root and the top are reversed. */
#include "thunks/algorithms/generator.h"

enum { TREES = 2, NONE = -1 };

typedef struct family {
  int parent;
  int child_count;
  int children[4];
} family;

static void add_child(family *family, int child) { family->children[family->child_count++] = child; }

/* In the first tree, a vertex's lowest set bit is its height. */
static family first_tree(int vertex, int count) {
  family family = {.parent = NONE};
  const int height = vertex ? vertex & -vertex : 1 << g_bit_storage((gulong)count);
  if (vertex) {
    const int above = (vertex - height) | height << 1;
    family.parent = above < count ? above : vertex - height;
    if (height > 1) add_child(&family, vertex - height / 2);
  }
  int reach = height / 2;
  while (vertex + reach >= count) reach /= 2;
  if (reach) add_child(&family, vertex + reach);
  return family;
}

static int second_tree_label(int vertex, int count, int shift) {
  return count % 2 ? tutti_wrap(vertex + shift, count) : count - 1 - vertex;
}

static family either_tree(int tree, int vertex, int count) {
  if (tree == 0) return first_tree(vertex, count);
  family family = first_tree(second_tree_label(vertex, count, -1), count);
  if (family.parent != NONE) family.parent = second_tree_label(family.parent, count, 1);
  for (int i = 0; i < family.child_count; i++) family.children[i] = second_tree_label(family.children[i], count, 1);
  return family;
}

/* With a static root, vertex 0 stands above two trees of the others, since it needs neither half. */
static family rooted_tree(int tree, int vertex, int count) {
  if (vertex == 0) return (family){NONE, 1, {1 + (tree ? second_tree_label(0, count - 1, 1) : 0)}};
  family family = either_tree(tree, vertex - 1, count - 1);
  family.parent++;
  for (int i = 0; i < family.child_count; i++) family.children[i]++;
  return family;
}

static int vertex_start(const tutti_team *team, int vertex) {
  return team->nodes > 1 ? team->node_starts[vertex] : vertex;
}

static int vertex_count(const tutti_team *team) { return team->nodes > 1 ? team->nodes : team->size; }

static int vertex_at(const tutti_team *team, int position) {
  int first = 0;
  for (int end = vertex_count(team); end - first > 1;) {
    const int middle = (first + end) / 2;
    *(vertex_start(team, middle) <= position ? &first : &end) = middle;
  }
  return first;
}

/* The positions above and below `position`. */
static family family_of(const tutti_team *team, int position, int tree, family (*shape)(int, int, int)) {
  const int vertex = vertex_at(team, position);
  family positions = {.parent = NONE};
  if (position + 1 < vertex_start(team, vertex + 1)) add_child(&positions, position + 1);
  if (position > vertex_start(team, vertex)) {
    positions.parent = position - 1;
    return positions;
  }
  const family vertices = shape(tree, vertex, vertex_count(team));
  if (vertices.parent != NONE) positions.parent = vertex_start(team, vertices.parent);
  for (int i = 0; i < vertices.child_count; i++) add_child(&positions, vertex_start(team, vertices.children[i]));
  return positions;
}

static family as_ranks(const tutti_team *team, family family) {
  if (family.parent != NONE) family.parent = team->order[family.parent];
  for (int i = 0; i < family.child_count; i++) family.children[i] = team->order[family.children[i]];
  return family;
}

/* As ranks. The parent is the neighbour on the way to the root. */
static family family_towards_root(const tutti_team *team, int position, int tree) {
  if (!team->has_dynamic_root) return as_ranks(team, family_of(team, position, tree, rooted_tree));
  const family usual = family_of(team, position, tree, either_tree);
  int below = NONE, above = team->root;
  while (above != NONE && above != position) {
    below = above;
    above = family_of(team, below, tree, either_tree).parent;
  }
  if (above == NONE) return as_ranks(team, usual);
  family reversed = {.parent = below};
  for (int i = 0; i < usual.child_count; i++)
    if (usual.children[i] != below) add_child(&reversed, usual.children[i]);
  if (usual.parent != NONE) add_child(&reversed, usual.parent);
  return as_ranks(team, reversed);
}

static void begin_fold_of_children(tutti_lane *lane, const family *family, int tree) {
  tutti_step_begin(lane);
  for (int i = 0; i < family->child_count; i++) tutti_step_from(lane, tutti_fifo_on(tree, family->children[i]));
  tutti_step_from(lane, tutti_input(tree));
}

static void keep_and_send_down(tutti_lane *lane, const family *family, int tree) {
  tutti_step_to(lane, tutti_output(tree));
  for (int i = 0; i < family->child_count; i++) tutti_step_to(lane, tutti_fifo_on(tree, family->children[i]));
}

void tutti_tree_all_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  for (int tree = 0; tree < TREES; tree++) {
    const family family = as_ranks(team, family_of(team, position, tree, either_tree));
    tutti_lane *lane = tutti_schedule_add_lane(schedule);
    begin_fold_of_children(lane, &family, tree);
    if (family.parent != NONE) { /* The way down gets its own lane, so later slices go up while earlier ones return. */
      tutti_step_to(lane, tutti_fifo_on(tree, family.parent));
      lane = tutti_schedule_add_lane(schedule);
      tutti_step_begin(lane);
      tutti_step_from(lane, tutti_fifo_on(tree, family.parent));
    }
    keep_and_send_down(lane, &family, tree);
  }
}

void tutti_tree_broadcast(const tutti_team *team, int position, tutti_schedule *schedule) {
  for (int tree = 0; tree < TREES; tree++) {
    const family family = family_towards_root(team, position, tree);
    tutti_lane *lane = tutti_schedule_add_lane(schedule);
    tutti_step_begin(lane);
    tutti_step_from(lane, family.parent == NONE ? tutti_input(tree) : tutti_fifo_on(tree, family.parent));
    keep_and_send_down(lane, &family, tree);
  }
}

void tutti_tree_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  for (int tree = 0; tree < TREES; tree++) {
    const family family = family_towards_root(team, position, tree);
    tutti_lane *lane = tutti_schedule_add_lane(schedule);
    begin_fold_of_children(lane, &family, tree);
    tutti_step_to(lane, family.parent == NONE ? tutti_output(tree) : tutti_fifo_on(tree, family.parent));
    if (family.parent != NONE) tutti_step_zero(lane, tutti_output(tree));
  }
}

tutti_traffic tutti_tree_traffic(tutti_op op, tutti_placement placement, G_GNUC_UNUSED bool mapped) {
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

/* The longest way between two vertices. It leads over the child of vertex 0, or stays in that one's full left subtree.
 */
static int diameter(int count) {
  const int left_depth = MAX(tutti_ceil_log2(count), 1) - 1, right_depth = tutti_ceil_log2(count - (1 << left_depth));
  return MAX(left_depth + MAX(right_depth, 1), 2 * (left_depth - 1));
}

/* The root may be any rank, so it talks to as many neighbours as the busiest of an all-reduce. */
tutti_traffic tutti_tree_dynamic_root_traffic(G_GNUC_UNUSED tutti_op op, tutti_placement placement, bool mapped) {
  tutti_traffic traffic = tutti_tree_traffic(TUTTI_ALL_REDUCE, placement, mapped);
  if (placement.nodes == 1)
    traffic.hops_inside = diameter(placement.ranks);
  else
    traffic.hops_between = diameter(placement.nodes);
  traffic.touched = traffic.sent + 4;
  return traffic;
}
