/* Proves every algorithm for 1 to 65 ranks, and compares its closed form with its steps. */
#include "tests/support/support.h"
#include "tests/thunks/prove.h"
#include "thunks/algorithms/root_classes.h"

enum { MAX_RANKS = 65, MIN_SLOTS = 2 };

typedef struct algorithm_case {
  tutti_algorithm algorithm;
  tutti_op op;
} algorithm_case;

static tutti_path prove(const tutti_pattern *pattern, const tutti_schedules *schedules, bool in_place) {
  tutti_path path;
  tutti_error *error = tutti_prove(pattern, schedules, (tutti_proof_options){MIN_SLOTS, in_place}, &path);
  assert_ok(error ? tutti_error_prefix(error, "%d ranks%s", pattern->size, in_place ? " in place" : "") : NULL);
  return path;
}

/* Direct access is unsafe in place wherever a rank writes a chunk that a peer reads. */
static bool works_in_place(const tutti_pattern *pattern) {
  if (pattern->op == TUTTI_REDUCE && tutti_algorithm_is_direct(pattern->algorithm)) return !pattern->memory_of;
  if (pattern->algorithm == TUTTI_ONE_SHOT && pattern->memory_of)
    return pattern->op == TUTTI_REDUCE_SCATTER || pattern->op == TUTTI_ALL_GATHER;
  return pattern->algorithm != TUTTI_DIRECT || !pattern->memory_of;
}

static void prove_pattern(const tutti_pattern *pattern) {
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create(pattern, NULL);
  prove(pattern, schedules, false);
  if (works_in_place(pattern)) prove(pattern, schedules, true);
}

/* Every node gets as many ranks, from anywhere in the group. Only a prime size has one rank on each. */
static void fill_nodes_evenly(GRand *random, int size, int *node_of) {
  int per_node = 1;
  for (int divisor = 2, found = 0; divisor < size; divisor++)
    if (size % divisor == 0 && g_rand_int_range(random, 0, ++found) == 0) per_node = divisor;
  for (int rank = 0; rank < size; rank++) {
    const int other = g_rand_int_range(random, 0, rank + 1);
    node_of[rank] = node_of[other];
    node_of[other] = rank / per_node;
  }
}

static void test_proof(gconstpointer data) {
  const algorithm_case *s = data;
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int size = 1; size <= MAX_RANKS; size++) {
    int one_memory[MAX_RANKS] = {0}, scattered[MAX_RANKS], even[MAX_RANKS] = {0}, source_of[MAX_RANKS];
    const int nodes = g_rand_int_range(random, 1, size + 1);
    for (int rank = 0; rank < size; rank++) {
      scattered[rank] = g_rand_int_range(random, 0, nodes);
      const int other = g_rand_int_range(random, 0, rank + 1);
      source_of[rank] = other < rank ? source_of[other] : rank;
      source_of[other] = rank;
    }
    source_of[g_rand_int_range(random, 0, size)] = size % 2 ? -1 : source_of[0];
    fill_nodes_evenly(random, size, even);
    prove_pattern(&(tutti_pattern){s->op, s->algorithm, size, 0, NULL, NULL, .source_of = source_of});
    prove_pattern(&(tutti_pattern){s->op, s->algorithm, size, size / 2, scattered, scattered, .source_of = source_of});
    if (tutti_algorithm_is_direct(s->algorithm))
      prove_pattern(&(tutti_pattern){s->op, s->algorithm, size, 0, NULL, one_memory, .source_of = source_of});
    else
      prove_pattern(&(tutti_pattern){s->op, s->algorithm, size, size / 3, even, NULL, .source_of = source_of});
  }
}

/* As a runtime does it: each rank takes the steps of the least root in the root's class. */
static void prove_by_classes(tutti_pattern pattern, int channels, int root) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create_for(&pattern, 0);
  for (int rank = 0; rank < pattern.size; rank++) {
    const tutti_root_classes classes = tutti_root_classes_find(arena, &pattern, channels, rank);
    pattern.root = classes.min_roots[tutti_root_class_of(&classes, root)];
    g_autoptr(tutti_schedules) own = tutti_schedules_create_for(&pattern, rank);
    const tutti_schedule replaced = schedules->ranks[rank];
    schedules->ranks[rank] = own->ranks[rank];
    own->ranks[rank] = replaced;
  }
  pattern.root = root;
  prove(&pattern, schedules, false);
  if (works_in_place(&pattern)) prove(&pattern, schedules, true);
}

/* Every root of a small group, and one of a large one. */
static void test_dynamic_root(gconstpointer data) {
  enum { SMALL = 12, CHANNELS = 3 };
  const algorithm_case *s = data;
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int size = 1; size <= MAX_RANKS; size++) {
    int one_memory[MAX_RANKS] = {0}, scattered[MAX_RANKS];
    const int nodes = g_rand_int_range(random, 1, size + 1),
              first = size > SMALL ? g_rand_int_range(random, 0, size) : 0;
    for (int rank = 0; rank < size; rank++) scattered[rank] = g_rand_int_range(random, 0, nodes);
    for (int root = first; root < (size > SMALL ? first + 1 : size); root++)
      for (int i = 0; i < 2; i++) {
        const int *node_of = i ? scattered : one_memory;
        const tutti_pattern pattern = {s->op,
                                       s->algorithm,
                                       size,
                                       g_rand_int_range(random, 0, CHANNELS),
                                       node_of,
                                       node_of,
                                       .has_dynamic_root = true};
        prove_by_classes(pattern, CHANNELS, root);
      }
  }
}

/* What a rank keeps for a dynamic root does not grow with the group. */
static void test_few_root_classes(gconstpointer algorithm) {
  enum { SIZE = 2048, PER_NODE = 8, CHANNELS = 8 };
  g_autofree int *node_of = g_new(int, SIZE);
  for (int rank = 0; rank < SIZE; rank++) node_of[rank] = rank / PER_NODE;
  const tutti_pattern pattern = {TUTTI_REDUCE, GPOINTER_TO_INT(algorithm), SIZE, .node_of = node_of,
                                 .has_dynamic_root = true};
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  for (int rank = 0; rank < SIZE; rank += 515) {
    const tutti_root_classes classes = tutti_root_classes_find(arena, &pattern, CHANNELS, rank);
    g_assert_cmpint(classes.count, <=, PER_NODE + 5);
    g_assert_cmpint(classes.range_count, <=, 2L * PER_NODE + 8);
  }
}

typedef struct traffic_counts {
  int64_t sent, sent_inside, sent_between, touched;
} traffic_counts;

/* A reduce counts a message for its receiver. */
static void count_lane(const tutti_lane *lane, tutti_op op, int rank, const int *node_of, traffic_counts *ranks,
                       traffic_counts *nodes) {
  ranks[rank].touched += lane->ends->len;
  for (guint s = 0; s < lane->steps->len; s++) {
    const tutti_step *step = tutti_lane_step(lane, s);
    for (int i = 0; i < step->sources + step->targets; i++) {
      const tutti_end end = tutti_step_ends(lane, step)[i];
      if (end.kind == TUTTI_END_LOCAL || (end.kind == TUTTI_END_FIFO && i < step->sources)) continue;
      const int sender = (i < step->sources) != (op == TUTTI_REDUCE) ? end.peer : rank;
      ranks[sender].sent++;
      ranks[sender].sent_inside += node_of[rank] == node_of[end.peer];
      nodes[node_of[sender]].sent_between += node_of[rank] != node_of[end.peer];
    }
  }
}

static void check_hops(const tutti_pattern *pattern, tutti_placement placement, tutti_traffic form, tutti_path path) {
  if (pattern->algorithm == TUTTI_HALVING_DOUBLING && pattern->size & (pattern->size - 1)) {
    g_assert_cmpint(ABS(form.hops_between - path.hops_between), <=, placement.nodes & (placement.nodes - 1) ? 1 : 0);
    g_assert_cmpint(ABS(form.hops_inside - path.hops_inside), <=, 2);
    return;
  }
  if (pattern->algorithm == TUTTI_PIVOT && placement.nodes > 1) {
    g_assert_cmpint(form.hops_between, >=, path.hops_between + path.hops_inside);
    return;
  }
  g_assert_cmpint(form.hops_between, ==, path.hops_between);
  /* A chain across nodes need not meet both handshakes. */
  if (pattern->memory_of && placement.nodes > 1 && placement.ranks_per_node > 1)
    g_assert_cmpint(form.hops_inside, >=, path.hops_inside);
  else
    g_assert_cmpint(form.hops_inside, ==, path.hops_inside);
}

/* Raises `max` to the traffic of the busiest rank and node. */
static void count_busiest(const tutti_pattern *pattern, const tutti_schedules *schedules, traffic_counts *max) {
  traffic_counts by_rank[MAX_RANKS] = {0}, by_node[MAX_RANKS] = {0};
  for (int rank = 0; rank < pattern->size; rank++)
    for (int i = 0; i < schedules->ranks[rank].lane_count; i++)
      count_lane(&schedules->ranks[rank].lanes[i], pattern->op, rank, pattern->node_of, by_rank, by_node);
  for (int i = 0; i < pattern->size; i++)
    *max = (traffic_counts){MAX(max->sent, by_rank[i].sent), MAX(max->sent_inside, by_rank[i].sent_inside),
                            MAX(max->sent_between, by_node[i].sent_between), MAX(max->touched, by_rank[i].touched)};
}

static void check_amounts(tutti_traffic form, traffic_counts max) {
  g_assert_cmpint(form.sent, ==, max.sent);
  g_assert_cmpint(form.sent_inside, ==, max.sent_inside);
  g_assert_cmpint(form.sent_between, ==, max.sent_between);
  g_assert_cmpint(form.touched, ==, max.touched);
}

/* All roots of a direct algorithm are equivalent, so only the last is checked. */
static void check_dynamic_root_form(tutti_pattern pattern, tutti_placement placement) {
  const tutti_traffic form = tutti_dynamic_root_traffic(pattern.algorithm, pattern.op, placement, pattern.memory_of);
  traffic_counts max = {0};
  tutti_path longest = {0};
  pattern.has_dynamic_root = true;
  for (pattern.root = tutti_algorithm_is_direct(pattern.algorithm) ? pattern.size - 1 : 0; pattern.root < pattern.size;
       pattern.root++) {
    g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, NULL);
    count_busiest(&pattern, schedules, &max);
    const tutti_path path = prove(&pattern, schedules, false);
    if (path.hops_between > longest.hops_between ||
        (path.hops_between == longest.hops_between && path.hops_inside > longest.hops_inside))
      longest = path;
  }
  check_amounts(form, max);
  check_hops(&pattern, placement, form, longest);
}

static void check_closed_form(const algorithm_case *s, int nodes, int per_node, bool has_peer_access) {
  const int size = nodes * per_node;
  int node_of[MAX_RANKS] = {0}, source_of[MAX_RANKS];
  for (int rank = 0; rank < size; rank++) node_of[rank] = rank / per_node, source_of[rank] = (rank + size - 1) % size;
  const tutti_pattern pattern = {
      s->op, s->algorithm, size, 0, node_of, has_peer_access ? node_of : NULL, .source_of = source_of};
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, NULL);
  traffic_counts max = {0};
  count_busiest(&pattern, schedules, &max);
  const tutti_placement placement = {size, nodes, per_node};
  const tutti_traffic form = tutti_algorithm_traffic(s->algorithm, s->op, placement, has_peer_access);
  g_test_message("%d x %d%s", nodes, per_node, has_peer_access ? ", mapped" : "");
  check_amounts(form, max);
  check_hops(&pattern, placement, form, prove(&pattern, schedules, false));
  if (tutti_op_has_root(s->op)) check_dynamic_root_form(pattern, placement);
}

static void test_closed_form(gconstpointer data) {
  const algorithm_case *s = data;
  const int counts[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17};
  for (size_t n = 0; n < G_N_ELEMENTS(counts); n++)
    for (size_t g = n == 0; g < G_N_ELEMENTS(counts) && counts[n] * counts[g] <= MAX_RANKS; g++)
      for (int has_peer_access = 0; has_peer_access <= tutti_algorithm_is_direct(s->algorithm); has_peer_access++)
        check_closed_form(s, counts[n], counts[g], has_peer_access);
}

/* Sets of odd size load their members unevenly, in many different ways. */
static void test_halving_any_count(void) {
  for (int nodes = 2; nodes <= MAX_RANKS; nodes++)
    check_closed_form(&(algorithm_case){TUTTI_HALVING_DOUBLING, nodes % 3 ? TUTTI_ALL_REDUCE : TUTTI_ALL_GATHER}, nodes,
                      1, false);
}

/* However the group is numbered, only a rail's share of the data leaves a rank's node. */
static void test_rails_are_found(gconstpointer algorithm) {
  enum { NODES = 4, RAILS = 4, SIZE = NODES * RAILS };
  const int node_of[SIZE] = {2, 0, 0, 3, 1, 2, 3, 3, 1, 0, 2, 1, 1, 3, 0, 2};
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create(
      &(tutti_pattern){TUTTI_ALL_REDUCE, GPOINTER_TO_INT(algorithm), SIZE, 1, .node_of = node_of}, NULL);
  traffic_counts by_rank[SIZE] = {0}, by_node[NODES] = {0};
  for (int rank = 0; rank < SIZE; rank++)
    for (int i = 0; i < schedules->ranks[rank].lane_count; i++)
      count_lane(&schedules->ranks[rank].lanes[i], TUTTI_ALL_REDUCE, rank, node_of, by_rank, by_node);
  for (int rank = 0; rank < SIZE; rank++)
    g_assert_cmpint(by_rank[rank].sent - by_rank[rank].sent_inside, ==, 2L * (NODES - 1));
}

static void test_largest_group(void) {
  const tutti_placement placement = {1 << 20, 1 << 17, 8};
  const tutti_traffic halving = tutti_algorithm_traffic(TUTTI_HALVING_DOUBLING, TUTTI_ALL_REDUCE, placement, false),
                      hierarchical = tutti_algorithm_traffic(TUTTI_HIERARCHICAL, TUTTI_ALL_REDUCE, placement, false);
  g_assert_cmpint(halving.hops_inside + halving.hops_between, ==, 2 * 20 + 1);
  g_assert_cmpint(halving.sent, ==, (2 << 20) - 2);
  g_assert_cmpint(halving.sent_between, ==, (2 << 20) - 16);
  g_assert_cmpint(hierarchical.sent_between, ==, halving.sent_between);
}

static void test_ring_crosses_each_boundary_once(void) {
  const int node_of[] = {0, 1, 2, 0, 1, 2, 0, 1, 2};
  g_autoptr(tutti_schedules) schedules =
      tutti_schedules_create(&(tutti_pattern){TUTTI_ALL_GATHER, TUTTI_RING, 9, 1, .node_of = node_of}, NULL);
  int crossings = 0;
  for (int rank = 0; rank < 9; rank++) {
    const tutti_lane *lane = schedules->ranks[rank].lanes;
    crossings += node_of[rank] != node_of[tutti_step_ends(lane, tutti_lane_step(lane, 1))->peer];
  }
  g_assert_cmpint(crossings, ==, 3);
}

/* The rank to which a lane's step sends. */
static int receiver_of(const tutti_lane *lane, guint index) {
  const tutti_step *step = tutti_lane_step(lane, index);
  return tutti_step_ends(lane, step)[step->sources + step->targets - 1].peer;
}

/* Each rank has as many successors as the cost model counts links. In a mesh of 8, that is all of them. */
static void test_channels_use_different_links(void) {
  g_assert_cmpint(tutti_ring_count(8), ==, 7);
  for (int size = 2; size <= 16; size++) {
    guint successors[16] = {0};
    for (int channel = 0; channel < tutti_ring_count(size); channel++) {
      g_autoptr(tutti_schedules) schedules =
          tutti_schedules_create(&(tutti_pattern){TUTTI_ALL_GATHER, TUTTI_RING, size, .channel = channel}, NULL);
      for (int rank = 0; rank < size; rank++) successors[rank] |= 1U << receiver_of(schedules->ranks[rank].lanes, 0);
    }
    for (int rank = 0; rank < size; rank++)
      g_assert_cmpint(__builtin_popcount(successors[rank]), ==, tutti_ring_count(size));
  }
}

static void test_channels_use_different_nics(void) {
  const int node_of[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
  guint crossing = 0;
  for (int channel = 0; channel < 8; channel++) {
    g_autoptr(tutti_schedules) schedules =
        tutti_schedules_create(&(tutti_pattern){TUTTI_ALL_GATHER, TUTTI_RING, 16, channel, .node_of = node_of}, NULL);
    for (int rank = 0; rank < 8; rank++) {
      const int next = receiver_of(schedules->ranks[rank].lanes, 0);
      if (node_of[next]) crossing |= 1U << rank | 1U << next;
    }
  }
  g_assert_cmphex(crossing, ==, 0xFFFF);
}

/* Two channels load the links to both neighbours equally, and use no other. */
static void test_pivot_uses_only_neighbours(void) {
  int sent[8][8] = {{0}};
  for (int channel = 0; channel < 2; channel++) {
    g_autoptr(tutti_schedules) schedules =
        tutti_schedules_create(&(tutti_pattern){TUTTI_ALL_TO_ALL, TUTTI_PIVOT, 8, .channel = channel}, NULL);
    for (int rank = 0; rank < 8; rank++)
      for (guint s = 0; s < schedules->ranks[rank].lanes->steps->len; s++) {
        const int peer = receiver_of(schedules->ranks[rank].lanes, s);
        if (peer >= 0) sent[rank][(peer + 8 - rank) % 8]++;
      }
  }
  for (int rank = 0; rank < 8; rank++)
    for (int ahead = 0; ahead < 8; ahead++) g_assert_cmpint(sent[rank][ahead], ==, ahead == 1 || ahead == 7 ? 16 : 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  static algorithm_case cases[TUTTI_ALGORITHM_COUNT][TUTTI_OP_COUNT];
  TUTTI_FOR_EACH_ALGORITHM (algorithm)
    for (tutti_op op = 0; op < TUTTI_OP_COUNT; op++) {
      if (!tutti_algorithm_supports(algorithm, op)) continue;
      cases[algorithm][op] = (algorithm_case){algorithm, op};
      g_autofree char *proof = g_strdup_printf("/%s/%s/proof", tutti_algorithm_name(algorithm), tutti_op_name(op));
      g_autofree char *form = g_strdup_printf("/%s/%s/closed-form", tutti_algorithm_name(algorithm), tutti_op_name(op));
      g_test_add_data_func(proof, &cases[algorithm][op], test_proof);
      g_test_add_data_func(form, &cases[algorithm][op], test_closed_form);
      g_autofree char *roots =
          g_strdup_printf("/%s/%s/dynamic-root", tutti_algorithm_name(algorithm), tutti_op_name(op));
      if (tutti_op_has_root(op)) g_test_add_data_func(roots, &cases[algorithm][op], test_dynamic_root);
    }
  g_test_add_data_func("/ring/few-root-classes", GINT_TO_POINTER(TUTTI_RING), test_few_root_classes);
  g_test_add_data_func("/tree/few-root-classes", GINT_TO_POINTER(TUTTI_TREE), test_few_root_classes);
  g_test_add_func("/ring/crosses-each-boundary-once", test_ring_crosses_each_boundary_once);
  g_test_add_func("/halving-doubling/any-count", test_halving_any_count);
  g_test_add_data_func("/halving-doubling/finds-rails", GINT_TO_POINTER(TUTTI_HALVING_DOUBLING), test_rails_are_found);
  g_test_add_data_func("/hierarchical/finds-rails", GINT_TO_POINTER(TUTTI_HIERARCHICAL), test_rails_are_found);
  g_test_add_func("/closed-form/largest-group", test_largest_group);
  g_test_add_func("/ring/channels-use-different-links", test_channels_use_different_links);
  g_test_add_func("/ring/channels-use-different-nics", test_channels_use_different_nics);
  g_test_add_func("/pivot/uses-only-neighbours", test_pivot_uses_only_neighbours);
  return g_test_run();
}
