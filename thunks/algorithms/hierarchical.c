/* The hierarchical algorithm: reduce inside each node, run a ring along each rail, and distribute inside each node.
 * Chunk r belongs to rank r, and crosses nodes only on r's rail.
 *
 * In each hop of the ring's reduce-scatter, a rank also reduces the inputs of its whole node. In each hop of the
 * all-gather, it also sends to its whole node. Two more lanes send those inputs and receive those results, so nothing
 * inside a node waits for the ring, and partial sums exist only in FIFOs.
 *
 * One node, or unevenly filled nodes, have no rails, so this falls back to the plain ring. */
#include "thunks/algorithms/generator.h"

/* Two links, because inputs and results flow in the same direction between two ranks, but between different lanes. */
enum { INPUTS, RESULTS };

typedef struct rail_rank {
  const tutti_ordered_group *group;
  int rails, node, rail;
  tutti_lane *ring;
  tutti_end previous, next;
} rail_rank;

/* The rank `hops` nodes upstream and `rail_offset` rails from ours. */
static int rank_at(const rail_rank *rail_rank, int hops, int rail_offset) {
  return rail_rank->group->order[tutti_wrap(rail_rank->node - hops, rail_rank->group->nodes) * rail_rank->rails +
                                 tutti_wrap(rail_rank->rail + rail_offset, rail_rank->rails)];
}

static bool has_rails(const tutti_ordered_group *group) { return group->nodes > 1 && tutti_group_rails(group); }

static rail_rank join_rail(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const int rails = group->size / group->nodes;
  rail_rank rail_rank = {group, rails, position / rails, position % rails, .ring = tutti_schedule_add_lane(schedule)};
  rail_rank.previous = tutti_fifo(rank_at(&rail_rank, 1, 0));
  rail_rank.next = tutti_fifo(rank_at(&rail_rank, -1, 0));
  return rail_rank;
}

static void send_inputs_in_node(const rail_rank *rail_rank, tutti_schedule *schedule) {
  if (rail_rank->rails == 1) return;
  tutti_lane *lane = tutti_schedule_add_lane(schedule);
  for (int hop = 1; hop <= rail_rank->group->nodes; hop++)
    for (int rail_offset = 1; rail_offset < rail_rank->rails; rail_offset++)
      tutti_step_add(lane, FROM(tutti_input(rank_at(rail_rank, hop, rail_offset))),
                     TO(tutti_fifo_on(INPUTS, rank_at(rail_rank, 0, rail_offset))));
}

static void receive_results_in_node(const rail_rank *rail_rank, tutti_schedule *schedule) {
  if (rail_rank->rails == 1) return;
  tutti_lane *lane = tutti_schedule_add_lane(schedule);
  for (int hop = 0; hop < rail_rank->group->nodes; hop++)
    for (int rail_offset = -1; rail_offset > -rail_rank->rails; rail_offset--)
      tutti_step_add(lane, FROM(tutti_fifo_on(RESULTS, rank_at(rail_rank, 0, rail_offset))),
                     TO(tutti_output(rank_at(rail_rank, hop, rail_offset))));
}

/* The last step makes the total of our own chunk, and has no target yet. */
static void reduce_along_rail(const rail_rank *rail_rank) {
  for (int hop = 1; hop <= rail_rank->group->nodes; hop++) {
    tutti_step_begin(rail_rank->ring);
    tutti_step_from(rail_rank->ring, tutti_input(rank_at(rail_rank, hop, 0)));
    for (int rail_offset = -1; rail_offset > -rail_rank->rails; rail_offset--)
      tutti_step_from(rail_rank->ring, tutti_fifo_on(INPUTS, rank_at(rail_rank, 0, rail_offset)));
    if (hop > 1) tutti_step_from(rail_rank->ring, rail_rank->previous);
    if (hop < rail_rank->group->nodes) tutti_step_to(rail_rank->ring, rail_rank->next);
  }
}

/* The ring's last step so far must have our own chunk, and no target yet. */
static void gather_along_rail(const rail_rank *rail_rank) {
  for (int hop = 0; hop < rail_rank->group->nodes; hop++) {
    if (hop > 0) {
      tutti_step_begin(rail_rank->ring);
      tutti_step_from(rail_rank->ring, rail_rank->previous);
    }
    tutti_step_to(rail_rank->ring, tutti_output(rank_at(rail_rank, hop, 0)));
    if (hop < rail_rank->group->nodes - 1) tutti_step_to(rail_rank->ring, rail_rank->next);
    for (int rail_offset = 1; rail_offset < rail_rank->rails; rail_offset++)
      tutti_step_to(rail_rank->ring, tutti_fifo_on(RESULTS, rank_at(rail_rank, 0, rail_offset)));
  }
}

void tutti_hierarchical_all_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  if (!has_rails(group)) {
    tutti_ring_all_reduce(group, position, schedule);
    return;
  }
  const rail_rank rail_rank = join_rail(group, position, schedule);
  send_inputs_in_node(&rail_rank, schedule);
  reduce_along_rail(&rail_rank);
  gather_along_rail(&rail_rank);
  receive_results_in_node(&rail_rank, schedule);
}

void tutti_hierarchical_all_gather(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  if (!has_rails(group)) {
    tutti_ring_all_gather(group, position, schedule);
    return;
  }
  const rail_rank rail_rank = join_rail(group, position, schedule);
  tutti_step_begin(rail_rank.ring);
  tutti_step_from(rail_rank.ring, tutti_input(0));
  gather_along_rail(&rail_rank);
  receive_results_in_node(&rail_rank, schedule);
}

void tutti_hierarchical_reduce_scatter(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  if (!has_rails(group)) {
    tutti_ring_reduce_scatter(group, position, schedule);
    return;
  }
  const rail_rank rail_rank = join_rail(group, position, schedule);
  send_inputs_in_node(&rail_rank, schedule);
  reduce_along_rail(&rail_rank);
  tutti_step_to(rail_rank.ring, tutti_output(0));
}

tutti_traffic tutti_hierarchical_traffic(tutti_op op, tutti_placement placement, bool has_peer_access) {
  const int64_t rails = tutti_placement_rails(placement);
  if (placement.nodes == 1 || !rails) return tutti_ring_traffic(op, placement, has_peer_access);
  const int64_t p = placement.ranks, nodes = placement.nodes, phases = op == TUTTI_ALL_REDUCE ? 2 : 1;
  return (tutti_traffic){.chunks = p,
                         .hops_inside = rails > 1 ? phases : 0,
                         .hops_between = phases * (nodes - 1),
                         .sent = phases * (p - 1),
                         .sent_inside = phases * (p - nodes),
                         .sent_between = phases * (p - rails),
                         .touched = 3 * phases * (p - 1) + 2};
}
