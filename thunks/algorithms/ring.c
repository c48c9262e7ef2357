/* Rings of p ranks over p chunks (Patarasuk and Yuan, 2009). Chunk r is the one that rank r owns, wherever the team's
 * order puts that rank. Each hop receives as it sends, so FIFOs of two slots cannot wedge the ring. */
#include "thunks/algorithms/generator.h"

typedef struct ring {
  const tutti_team *team;
  int position;
  tutti_lane *lane;
  tutti_end previous, next;
} ring;

/* The rank `hops` places upstream. */
static int behind(const ring *ring, int hops) {
  return ring->team->order[tutti_wrap(ring->position - hops, ring->team->size)];
}

static ring join_ring(const tutti_team *team, int position, tutti_schedule *schedule) {
  ring ring = {.team = team, .position = position, .lane = tutti_schedule_add_lane(schedule)};
  ring.previous = tutti_fifo(behind(&ring, 1));
  ring.next = tutti_fifo(behind(&ring, -1));
  return ring;
}

/* Afterwards `previous` holds our own chunk with everyone's share but ours. */
static void add_and_pass_on(const ring *ring) {
  tutti_step_add(ring->lane, FROM(tutti_input(behind(ring, 1))), TO(ring->next));
  for (int hop = 2; hop < ring->team->size; hop++)
    tutti_step_add(ring->lane, FROM(ring->previous, tutti_input(behind(ring, hop))), TO(ring->next));
}

/* Our own chunk must be on its way already. */
static void keep_and_pass_on(const ring *ring) {
  for (int hop = 1; hop < ring->team->size - 1; hop++)
    tutti_step_add(ring->lane, FROM(ring->previous), TO(tutti_output(behind(ring, hop)), ring->next));
  tutti_step_add(ring->lane, FROM(ring->previous), TO(tutti_output(behind(ring, -1))));
}

void tutti_ring_all_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(team, position, schedule);
  const int own = behind(&ring, 0);
  add_and_pass_on(&ring);
  tutti_step_add(ring.lane, FROM(ring.previous, tutti_input(own)), TO(tutti_output(own), ring.next));
  keep_and_pass_on(&ring);
}

void tutti_ring_all_gather(const tutti_team *team, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(team, position, schedule);
  tutti_step_add(ring.lane, FROM(tutti_input(0)), TO(tutti_output(behind(&ring, 0)), ring.next));
  keep_and_pass_on(&ring);
}

void tutti_ring_reduce_scatter(const tutti_team *team, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(team, position, schedule);
  add_and_pass_on(&ring);
  tutti_step_add(ring.lane, FROM(ring.previous, tutti_input(behind(&ring, 0))), TO(tutti_output(0)));
}

static bool is_farthest_from_root(const tutti_team *team, int position) {
  return tutti_wrap(position + 1, team->size) == team->root;
}

/* A chain from the root; slices make it a pipeline. */
void tutti_ring_broadcast(const tutti_team *team, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(team, position, schedule);
  tutti_step_add(ring.lane, FROM(position == team->root ? tutti_input(0) : ring.previous), TO(tutti_output(0)));
  if (!is_farthest_from_root(team, position)) tutti_step_to(ring.lane, ring.next);
}

/* The same chain, backwards. */
void tutti_ring_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  const ring ring = join_ring(team, position, schedule);
  tutti_step_begin(ring.lane);
  if (!is_farthest_from_root(team, position)) tutti_step_from(ring.lane, ring.next);
  tutti_step_from(ring.lane, tutti_input(0));
  tutti_step_to(ring.lane, position == team->root ? tutti_output(0) : ring.previous);
  if (position != team->root) tutti_step_zero(ring.lane, tutti_output(0));
}

tutti_traffic tutti_ring_traffic(tutti_op op, tutti_placement placement, G_GNUC_UNUSED bool mapped) {
  const int64_t p = placement.ranks, nodes = placement.nodes, laps = op == TUTTI_ALL_REDUCE ? 2 : 1;
  const bool is_chain = tutti_op_has_root(op);
  const int64_t hops = laps * (p - 1), sent = is_chain ? 1 : hops;
  const int64_t crossings = is_chain || nodes == 1 ? nodes - 1 : (hops * nodes + p - 1) / p;
  return (tutti_traffic){.chunks = is_chain ? 1 : p,
                         .hops_inside = hops - crossings,
                         .hops_between = crossings,
                         .sent = sent,
                         .sent_inside = placement.ranks_per_node > 1 ? sent : 0,
                         .sent_between = nodes > 1 ? sent : 0,
                         .touched = is_chain ? 3 + (op == TUTTI_REDUCE && p > 2) : 3 * hops + 2};
}

/* A chain that begins in the middle of a node comes back to that node at its end. */
tutti_traffic tutti_ring_dynamic_root_traffic(tutti_op op, tutti_placement placement, bool mapped) {
  tutti_traffic traffic = tutti_ring_traffic(op, placement, mapped);
  const bool comes_back = placement.nodes > 1 && placement.ranks_per_node > 1;
  traffic.hops_inside -= comes_back;
  traffic.hops_between += comes_back;
  return traffic;
}
