/* Inside the node, along the rails, and inside again. Chunk r belongs to rank r, and crosses nodes only on r's rail.
 *
 * The ranks of a rail form a ring. In each hop of its reduce-scatter a rank also folds in the shares of its whole node,
 * and in each hop of its all-gather it also sends to its whole node. Two more lanes hand those shares in and take those
 * results back, so nothing inside a node waits for the ring, and partial sums live in FIFOs alone.
 *
 * On one node, or on unevenly filled ones, there are no rails to follow, and this is the plain ring. */
#include "thunks/algorithms/generator.h"

/* Between two ranks of a node, shares and results flow in the same direction but between different lanes. */
enum { SHARES, RESULTS };

typedef struct seat {
  const tutti_team *team;
  int rails, node, rail;
  tutti_lane *ring;
  tutti_end previous, next;
} seat;

/* The rank `hops` nodes upstream, and `aside` rails on from ours. */
static int rank_at(const seat *seat, int hops, int aside) {
  return seat->team->order[tutti_wrap(seat->node - hops, seat->team->nodes) * seat->rails +
                           tutti_wrap(seat->rail + aside, seat->rails)];
}

static bool has_rails(const tutti_team *team) { return team->nodes > 1 && tutti_team_rails(team); }

static seat take_seat(const tutti_team *team, int position, tutti_schedule *schedule) {
  const int rails = team->size / team->nodes;
  seat seat = {team, rails, position / rails, position % rails, .ring = tutti_schedule_add_lane(schedule)};
  seat.previous = tutti_fifo(rank_at(&seat, 1, 0));
  seat.next = tutti_fifo(rank_at(&seat, -1, 0));
  return seat;
}

static void hand_in_shares(const seat *seat, tutti_schedule *schedule) {
  if (seat->rails == 1) return;
  tutti_lane *lane = tutti_schedule_add_lane(schedule);
  for (int hop = 1; hop <= seat->team->nodes; hop++)
    for (int aside = 1; aside < seat->rails; aside++)
      tutti_step_add(lane, FROM(tutti_input(rank_at(seat, hop, aside))),
                     TO(tutti_fifo_on(SHARES, rank_at(seat, 0, aside))));
}

static void take_back_results(const seat *seat, tutti_schedule *schedule) {
  if (seat->rails == 1) return;
  tutti_lane *lane = tutti_schedule_add_lane(schedule);
  for (int hop = 0; hop < seat->team->nodes; hop++)
    for (int aside = -1; aside > -seat->rails; aside--)
      tutti_step_add(lane, FROM(tutti_fifo_on(RESULTS, rank_at(seat, 0, aside))),
                     TO(tutti_output(rank_at(seat, hop, aside))));
}

/* The last step makes the total of our own chunk, and has no target yet. */
static void reduce_along_rail(const seat *seat) {
  for (int hop = 1; hop <= seat->team->nodes; hop++) {
    tutti_step_begin(seat->ring);
    tutti_step_from(seat->ring, tutti_input(rank_at(seat, hop, 0)));
    for (int aside = -1; aside > -seat->rails; aside--)
      tutti_step_from(seat->ring, tutti_fifo_on(SHARES, rank_at(seat, 0, aside)));
    if (hop > 1) tutti_step_from(seat->ring, seat->previous);
    if (hop < seat->team->nodes) tutti_step_to(seat->ring, seat->next);
  }
}

/* The ring's last step so far must have our own chunk, and no target yet. */
static void gather_along_rail(const seat *seat) {
  for (int hop = 0; hop < seat->team->nodes; hop++) {
    if (hop > 0) {
      tutti_step_begin(seat->ring);
      tutti_step_from(seat->ring, seat->previous);
    }
    tutti_step_to(seat->ring, tutti_output(rank_at(seat, hop, 0)));
    if (hop < seat->team->nodes - 1) tutti_step_to(seat->ring, seat->next);
    for (int aside = 1; aside < seat->rails; aside++)
      tutti_step_to(seat->ring, tutti_fifo_on(RESULTS, rank_at(seat, 0, aside)));
  }
}

void tutti_hierarchical_all_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  if (!has_rails(team)) {
    tutti_ring_all_reduce(team, position, schedule);
    return;
  }
  const seat seat = take_seat(team, position, schedule);
  hand_in_shares(&seat, schedule);
  reduce_along_rail(&seat);
  gather_along_rail(&seat);
  take_back_results(&seat, schedule);
}

void tutti_hierarchical_all_gather(const tutti_team *team, int position, tutti_schedule *schedule) {
  if (!has_rails(team)) {
    tutti_ring_all_gather(team, position, schedule);
    return;
  }
  const seat seat = take_seat(team, position, schedule);
  tutti_step_begin(seat.ring);
  tutti_step_from(seat.ring, tutti_input(0));
  gather_along_rail(&seat);
  take_back_results(&seat, schedule);
}

void tutti_hierarchical_reduce_scatter(const tutti_team *team, int position, tutti_schedule *schedule) {
  if (!has_rails(team)) {
    tutti_ring_reduce_scatter(team, position, schedule);
    return;
  }
  const seat seat = take_seat(team, position, schedule);
  hand_in_shares(&seat, schedule);
  reduce_along_rail(&seat);
  tutti_step_to(seat.ring, tutti_output(0));
}

tutti_traffic tutti_hierarchical_traffic(tutti_op op, tutti_placement placement, bool mapped) {
  const int64_t rails = tutti_placement_rails(placement);
  if (placement.nodes == 1 || !rails) return tutti_ring_traffic(op, placement, mapped);
  const int64_t p = placement.ranks, nodes = placement.nodes, laps = op == TUTTI_ALL_REDUCE ? 2 : 1;
  return (tutti_traffic){.chunks = p,
                         .hops_inside = rails > 1 ? laps : 0,
                         .hops_between = laps * (nodes - 1),
                         .sent = laps * (p - 1),
                         .sent_inside = laps * (p - nodes),
                         .sent_between = laps * (p - rails),
                         .touched = 3 * laps * (p - 1) + 2};
}
