/* Ring algorithms for p ranks and p chunks (Patarasuk and Yuan, 2009). Rank r owns chunk r, whatever its position in
 * the ring. Each hop receives as it sends, so FIFOs of two slots cannot deadlock. */
#include "base/numeric.h"
#include "thunks/algorithms/generator.h"

typedef struct ring {
  const tutti_ordered_group *group;
  int position;
  tutti_lane *lane;
  tutti_end previous, next;
} ring;

/* The rank `hops` places upstream. */
static int upstream(const ring *ring, int hops) {
  return ring->group->order[tutti_wrap(ring->position - hops, ring->group->size)];
}

static ring join_ring(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  ring ring = {.group = group, .position = position, .lane = tutti_schedule_add_lane(schedule)};
  ring.previous = tutti_fifo(upstream(&ring, 1));
  ring.next = tutti_fifo(upstream(&ring, -1));
  return ring;
}

/* The reduce-scatter phase. Afterwards `previous` holds our own chunk, summed over all other ranks. */
static void reduce_scatter_hops(const ring *ring) {
  tutti_step_add(ring->lane, FROM(tutti_input(upstream(ring, 1))), TO(ring->next));
  for (int hop = 2; hop < ring->group->size; hop++)
    tutti_step_add(ring->lane, FROM(ring->previous, tutti_input(upstream(ring, hop))), TO(ring->next));
}

/* The all-gather phase. Our own chunk must already have been sent. */
static void all_gather_hops(const ring *ring) {
  for (int hop = 1; hop < ring->group->size - 1; hop++)
    tutti_step_add(ring->lane, FROM(ring->previous), TO(tutti_output(upstream(ring, hop)), ring->next));
  tutti_step_add(ring->lane, FROM(ring->previous), TO(tutti_output(upstream(ring, -1))));
}

void tutti_ring_all_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(group, position, schedule);
  const int own = upstream(&ring, 0);
  reduce_scatter_hops(&ring);
  tutti_step_add(ring.lane, FROM(ring.previous, tutti_input(own)), TO(tutti_output(own), ring.next));
  all_gather_hops(&ring);
}

void tutti_ring_all_gather(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(group, position, schedule);
  tutti_step_add(ring.lane, FROM(tutti_input(0)), TO(tutti_output(upstream(&ring, 0)), ring.next));
  all_gather_hops(&ring);
}

void tutti_ring_reduce_scatter(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(group, position, schedule);
  reduce_scatter_hops(&ring);
  tutti_step_add(ring.lane, FROM(ring.previous, tutti_input(upstream(&ring, 0))), TO(tutti_output(0)));
}

static bool is_farthest_from_root(const tutti_ordered_group *group, int position) {
  return tutti_wrap(position + 1, group->size) == group->root;
}

/* A chain from the root; slices make it a pipeline. */
void tutti_ring_broadcast(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(group, position, schedule);
  tutti_step_add(ring.lane, FROM(position == group->root ? tutti_input(0) : ring.previous), TO(tutti_output(0)));
  if (!is_farthest_from_root(group, position)) tutti_step_to(ring.lane, ring.next);
}

/* The same chain, backwards. */
void tutti_ring_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(group, position, schedule);
  tutti_step_begin(ring.lane);
  if (!is_farthest_from_root(group, position)) tutti_step_from(ring.lane, ring.next);
  tutti_step_from(ring.lane, tutti_input(0));
  tutti_step_to(ring.lane, position == group->root ? tutti_output(0) : ring.previous);
  if (position != group->root) tutti_step_zero(ring.lane, tutti_output(0));
}

tutti_traffic tutti_ring_traffic(tutti_op op, tutti_placement placement, G_GNUC_UNUSED bool has_peer_access) {
  const int64_t p = placement.ranks, nodes = placement.nodes, phases = op == TUTTI_ALL_REDUCE ? 2 : 1;
  const bool is_chain = tutti_op_has_root(op);
  const int64_t hops = phases * (p - 1), sent = is_chain ? 1 : hops;
  const int64_t crossings = is_chain || nodes == 1 ? nodes - 1 : tutti_divide_up(hops * nodes, p);
  return (tutti_traffic){.chunks = is_chain ? 1 : p,
                         .hops_inside = hops - crossings,
                         .hops_between = crossings,
                         .sent = sent,
                         .sent_inside = placement.ranks_per_node > 1 ? sent : 0,
                         .sent_between = nodes > 1 ? sent : 0,
                         .touched = is_chain ? 3 + (op == TUTTI_REDUCE && p > 2) : 3 * hops + 2};
}

/* A chain that begins in the middle of a node comes back to that node at its end. */
tutti_traffic tutti_ring_dynamic_root_traffic(tutti_op op, tutti_placement placement, bool has_peer_access) {
  tutti_traffic traffic = tutti_ring_traffic(op, placement, has_peer_access);
  const bool comes_back = placement.nodes > 1 && placement.ranks_per_node > 1;
  traffic.hops_inside -= comes_back;
  traffic.hops_between += comes_back;
  return traffic;
}
