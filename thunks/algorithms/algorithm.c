/* The table of algorithms, the ordering of a group's ranks, and the generation of schedules. */
#include "thunks/algorithms/algorithm.h"

#include "base/hlo/collective.h"
#include "base/limits.h"
#include "thunks/algorithms/generator.h"

static const struct algorithm {
  tutti_generator *generators[TUTTI_OP_COUNT];
  tutti_closed_form *traffic;
  bool is_direct;
  tutti_closed_form *dynamic_root_traffic; /* NULL if the root makes no difference. */
  bool keeps_rank_order;                   /* On every channel, because other rings may lack their links. */
} algorithms[TUTTI_ALGORITHM_COUNT] = {
    [TUTTI_RING] = {{[TUTTI_ALL_REDUCE] = tutti_ring_all_reduce,
                     [TUTTI_ALL_GATHER] = tutti_ring_all_gather,
                     [TUTTI_REDUCE_SCATTER] = tutti_ring_reduce_scatter,
                     [TUTTI_BROADCAST] = tutti_ring_broadcast,
                     [TUTTI_REDUCE] = tutti_ring_reduce},
                    tutti_ring_traffic,
                    .dynamic_root_traffic = tutti_ring_dynamic_root_traffic},
    [TUTTI_TREE] = {{[TUTTI_ALL_REDUCE] = tutti_tree_all_reduce,
                     [TUTTI_BROADCAST] = tutti_tree_broadcast,
                     [TUTTI_REDUCE] = tutti_tree_reduce},
                    tutti_tree_traffic,
                    .dynamic_root_traffic = tutti_tree_dynamic_root_traffic},
    [TUTTI_ONE_SHOT] = {{[TUTTI_ALL_REDUCE] = tutti_one_shot_all_reduce,
                         [TUTTI_ALL_GATHER] = tutti_one_shot_all_gather,
                         [TUTTI_REDUCE_SCATTER] = tutti_one_shot_reduce_scatter,
                         [TUTTI_BROADCAST] = tutti_one_shot_broadcast,
                         [TUTTI_REDUCE] = tutti_one_shot_reduce},
                        tutti_one_shot_traffic,
                        .is_direct = true},
    [TUTTI_TWO_SHOT] = {{[TUTTI_ALL_REDUCE] = tutti_two_shot_all_reduce,
                         [TUTTI_BROADCAST] = tutti_two_shot_broadcast,
                         [TUTTI_REDUCE] = tutti_two_shot_reduce},
                        tutti_two_shot_traffic,
                        .is_direct = true},
    [TUTTI_DIRECT] = {{[TUTTI_ALL_TO_ALL] = tutti_direct_all_to_all,
                       [TUTTI_RAGGED_ALL_TO_ALL] = tutti_direct_all_to_all,
                       [TUTTI_PERMUTE] = tutti_direct_permute},
                      tutti_one_shot_traffic,
                      .is_direct = true},
    [TUTTI_HIERARCHICAL] = {{[TUTTI_ALL_REDUCE] = tutti_hierarchical_all_reduce,
                             [TUTTI_ALL_GATHER] = tutti_hierarchical_all_gather,
                             [TUTTI_REDUCE_SCATTER] = tutti_hierarchical_reduce_scatter},
                            tutti_hierarchical_traffic,
                            .is_direct = false},
    [TUTTI_HALVING_DOUBLING] = {{[TUTTI_ALL_REDUCE] = tutti_halving_doubling_all_reduce,
                                 [TUTTI_ALL_GATHER] = tutti_doubling_all_gather,
                                 [TUTTI_REDUCE_SCATTER] = tutti_halving_reduce_scatter},
                                tutti_halving_doubling_traffic,
                                .is_direct = false},
    [TUTTI_PIVOT] = {{[TUTTI_ALL_TO_ALL] = tutti_pivot_all_to_all}, tutti_pivot_traffic, .keeps_rank_order = true},
};

tutti_generator *tutti_generator_of(tutti_algorithm algorithm, tutti_op op) {
  return algorithms[algorithm].generators[op];
}

bool tutti_algorithm_supports(tutti_algorithm algorithm, tutti_op op) { return algorithms[algorithm].generators[op]; }

bool tutti_algorithm_is_direct(tutti_algorithm algorithm) { return algorithms[algorithm].is_direct; }

bool tutti_algorithm_is_reproducible(tutti_algorithm algorithm, tutti_op op) {
  return !tutti_op_reduces(op) || algorithm == TUTTI_ONE_SHOT || algorithm == TUTTI_TWO_SHOT || algorithm == TUTTI_COPY;
}

tutti_traffic tutti_algorithm_traffic(tutti_algorithm algorithm, tutti_op op, tutti_placement placement,
                                      bool has_peer_access) {
  return algorithms[algorithm].traffic(op, placement, has_peer_access);
}

tutti_traffic tutti_dynamic_root_traffic(tutti_algorithm algorithm, tutti_op op, tutti_placement placement,
                                         bool has_peer_access) {
  const struct algorithm *own = &algorithms[algorithm];
  return (own->dynamic_root_traffic ? own->dynamic_root_traffic : own->traffic)(op, placement, has_peer_access);
}

static bool is_coprime(int a, int b) { return b ? is_coprime(b, a % b) : a == 1; }

/* Only 4 strides are coprime to 8, but the 56 links of a mesh of 8 do split into 7 rings (Tillson, 1980). In this
 * order, 8 channels also end at 8 different ranks, and so leave the node by different NICs. */
enum { MESH_RANKS = 8, MESH_RINGS = 7 };
static const uint8_t mesh_rings[MESH_RINGS][MESH_RANKS] = {
    {0, 1, 2, 3, 4, 5, 6, 7}, {0, 3, 7, 6, 2, 4, 1, 5}, {0, 2, 7, 4, 3, 5, 1, 6}, {0, 4, 7, 2, 6, 5, 3, 1},
    {0, 7, 5, 2, 1, 4, 6, 3}, {0, 6, 1, 7, 3, 2, 5, 4}, {0, 5, 7, 1, 3, 6, 4, 2}};

int tutti_ring_count(int ranks) {
  if (ranks == MESH_RANKS) return MESH_RINGS;
  int count = 0;
  for (int stride = 1; stride < ranks && count < TUTTI_MAX_CHANNELS; stride++) count += is_coprime(ranks, stride);
  return MAX(count, 1);
}

/* Lists a node's members along the channel's ring, from the member at `first`. */
static void order_ring(const int *members, int count, int channel, int first, int *order) {
  int ring = channel % tutti_ring_count(count), stride = 1, start = 0;
  if (count == MESH_RANKS) {
    while (mesh_rings[ring][start] != first) start++;
    for (int i = 0; i < count; i++) order[i] = members[mesh_rings[ring][(start + i) % count]];
    return;
  }
  while (ring > 0) ring -= is_coprime(count, ++stride);
  for (int64_t i = 0; i < count; i++) order[i] = members[(i * stride + first) % count];
}

/* Orders nodes by their first ranks, so that rank 0 is in the first node. Returns the number of nodes. */
static int arrange_by_node(const tutti_pattern *pattern, int *order, int *node_starts) {
  g_autofree bool *placed = g_new0(bool, pattern->size);
  g_autofree int *members = g_new(int, pattern->size);
  int nodes = 0;
  node_starts[0] = 0;
  for (int first = 0; first < pattern->size; first++) {
    if (placed[first]) continue;
    int count = 0;
    for (int rank = first; rank < pattern->size; rank++) {
      if (pattern->node_of && pattern->node_of[rank] != pattern->node_of[first]) continue;
      placed[rank] = true;
      members[count++] = rank;
    }
    const bool keeps_root_first = tutti_op_has_root(pattern->op) && !pattern->has_dynamic_root && first == 0;
    const int channel = algorithms[pattern->algorithm].keeps_rank_order ? 0 : pattern->channel;
    order_ring(members, count, channel, keeps_root_first ? 0 : channel % count, order + node_starts[nodes]);
    node_starts[nodes + 1] = node_starts[nodes] + count;
    nodes++;
  }
  return nodes;
}

tutti_ordered_group tutti_order_group(const tutti_pattern *pattern, int *order, int *node_starts) {
  tutti_ordered_group group = {pattern->size,
                               order,
                               arrange_by_node(pattern, order, node_starts),
                               node_starts,
                               pattern->source_of,
                               pattern->channel,
                               pattern->has_dynamic_root,
                               0};
  while (order[group.root] != pattern->root) group.root++;
  return group;
}

int tutti_group_rails(const tutti_ordered_group *group) {
  const int rails = group->node_starts[1];
  for (int node = 2; node <= group->nodes; node++)
    if (group->node_starts[node] - group->node_starts[node - 1] != rails) return 0;
  return rails;
}

tutti_schedules *tutti_schedules_create(const tutti_pattern *pattern, const bool *is_wanted) {
  const int size = pattern->size;
  tutti_schedules *schedules = g_malloc0(sizeof *schedules + (size_t)size * sizeof(tutti_schedule));
  schedules->size = size;
  for (int each = 0; each < size; each++) tutti_schedule_init(&schedules->ranks[each]);
  if (size == 1 && pattern->op != TUTTI_PERMUTE) {
    schedules->chunks = 1;
    tutti_step_add(tutti_schedule_add_lane(schedules->ranks), FROM(tutti_input(0)), TO(tutti_output(0)));
    return schedules;
  }
  const struct algorithm *algorithm = &algorithms[pattern->algorithm];
  g_autofree int *order = g_new0(int, size), *node_starts = g_new(int, size + 1);
  const tutti_ordered_group group = tutti_order_group(pattern, order, node_starts);
  schedules->chunks = (int)algorithm->traffic(pattern->op, (tutti_placement){size, 1, size}, false).chunks;
  tutti_generator *generator = algorithm->generators[pattern->op];
  if (algorithm->is_direct) {
    tutti_generate_lowered(generator, &group, pattern->memory_of, is_wanted, schedules);
    return schedules;
  }
  for (int position = 0; position < size; position++)
    if (tutti_is_wanted(order[position], is_wanted)) generator(&group, position, &schedules->ranks[order[position]]);
  return schedules;
}

tutti_schedules *tutti_schedules_create_for(const tutti_pattern *pattern, int rank) {
  g_autofree bool *is_wanted = g_new0(bool, pattern->size);
  is_wanted[rank] = true;
  return tutti_schedules_create(pattern, is_wanted);
}

void tutti_schedules_free(tutti_schedules *schedules) {
  if (!schedules) return;
  for (int rank = 0; rank < schedules->size; rank++) tutti_schedule_clear(&schedules->ranks[rank]);
  g_free(schedules);
}
