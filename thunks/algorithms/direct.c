/* One-shot, two-shot and direct algorithms, which read and write peers' buffers. Sources are reduced in rank order, so
 * that all ranks get the same bits. If a buffer is not mapped, lower.c turns the access into a send and a receive. */
#include "thunks/algorithms/generator.h"

typedef struct direct_rank {
  int rank, size, root;
  tutti_lane *lane;
} direct_rank;

static direct_rank begin(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  return (direct_rank){group->order[position], group->size, group->order[group->root],
                       tutti_schedule_add_lane(schedule)};
}

static tutti_end of_rank(const direct_rank *self, int rank, tutti_end local) {
  return rank == self->rank ? local : (tutti_end){TUTTI_END_PEER, rank, local.buffer, .chunk = local.chunk};
}

static void begin_reduce_from_all(const direct_rank *self, int chunk) {
  tutti_step_begin(self->lane);
  for (int rank = 0; rank < self->size; rank++) tutti_step_from(self->lane, of_rank(self, rank, tutti_input(chunk)));
}

static void write_to_all(const direct_rank *self, int chunk) {
  for (int i = 0; i < self->size; i++)
    tutti_step_to(self->lane, of_rank(self, (self->rank + i) % self->size, tutti_output(chunk)));
}

void tutti_one_shot_all_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  begin_reduce_from_all(&self, 0);
  tutti_step_to(self.lane, tutti_output(0));
}

void tutti_one_shot_reduce_scatter(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  begin_reduce_from_all(&self, self.rank);
  tutti_step_to(self.lane, tutti_output(0));
}

/* Pushing to the peers reads each input once, whereas pulling would read it once per rank. */
void tutti_one_shot_all_gather(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  tutti_step_begin(self.lane);
  tutti_step_from(self.lane, tutti_input(0));
  write_to_all(&self, self.rank);
}

void tutti_one_shot_broadcast(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  tutti_step_add(self.lane, FROM(of_rank(&self, self.root, tutti_input(0))), TO(tutti_output(0)));
}

void tutti_one_shot_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  if (self.rank == self.root)
    begin_reduce_from_all(&self, 0);
  else
    tutti_step_begin(self.lane);
  tutti_step_to(self.lane, tutti_output(0));
}

void tutti_two_shot_all_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  begin_reduce_from_all(&self, self.rank);
  write_to_all(&self, self.rank);
}

void tutti_two_shot_broadcast(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  tutti_step_begin(self.lane);
  tutti_step_from(self.lane, of_rank(&self, self.root, tutti_input(self.rank)));
  write_to_all(&self, self.rank);
}

/* The step that writes a total to an output scales it, so each rank also writes its chunk to its own output. */
void tutti_two_shot_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  begin_reduce_from_all(&self, self.rank);
  tutti_step_to(self.lane, tutti_output(self.rank));
  if (self.rank == self.root) return;
  tutti_step_to(self.lane, of_rank(&self, self.root, tutti_output(self.rank)));
  for (int chunk = 0; chunk < self.size; chunk++) tutti_step_zero(self.lane, tutti_output(chunk));
}

/* Each rank starts with itself and goes backwards, so no two read the same peer at once. */
void tutti_direct_all_to_all(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  for (int i = 0; i < self.size; i++) {
    const int rank = tutti_wrap(self.rank - i, self.size);
    tutti_step_add(self.lane, FROM(of_rank(&self, rank, tutti_input(self.rank))), TO(tutti_output(rank)));
  }
}

void tutti_direct_permute(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const direct_rank self = begin(group, position, schedule);
  const int source = group->source_of[self.rank];
  tutti_step_begin(self.lane);
  if (source >= 0) tutti_step_from(self.lane, of_rank(&self, source, tutti_input(0)));
  tutti_step_to(self.lane, tutti_output(0));
}

/* Every two ranks exchange `shots` chunks. With direct access, the latency is that of the handshakes before and
 * after. */
static tutti_traffic all_pairs(tutti_placement placement, bool has_peer_access, int64_t shots) {
  const int64_t p = placement.ranks, local = placement.ranks_per_node;
  return (tutti_traffic){.chunks = p,
                         .hops_inside = has_peer_access && local > 1 ? 2
                                        : p == local                 ? shots
                                                                     : 0,
                         .hops_between = p == local ? 0 : shots,
                         .sent = shots * (p - 1),
                         .sent_inside = shots * (local - 1),
                         .sent_between = shots * local * (p - local)};
}

static int64_t peers_without_access(tutti_placement placement, bool has_peer_access) {
  return placement.ranks - (has_peer_access ? placement.ranks_per_node : 1);
}

tutti_traffic tutti_one_shot_traffic(tutti_op op, tutti_placement placement, bool has_peer_access) {
  tutti_traffic traffic = all_pairs(placement, has_peer_access, 1);
  const int64_t p = placement.ranks, without_access = peers_without_access(placement, has_peer_access);
  const int64_t same_to_all = without_access ? 1 + without_access : 0,
                one_to_each = 2 * without_access; /* What the lowered sends touch. */
  switch (op) {
    case TUTTI_ALL_REDUCE:
      traffic.chunks = 1;
      traffic.touched = p + 1 + same_to_all;
      break;
    case TUTTI_ALL_GATHER: traffic.touched = 1 + p + one_to_each; break;
    case TUTTI_REDUCE_SCATTER: traffic.touched = p + 1 + one_to_each; break;
    case TUTTI_ALL_TO_ALL:
    case TUTTI_RAGGED_ALL_TO_ALL: traffic.touched = 2 * p + one_to_each; break;
    case TUTTI_BROADCAST:
    case TUTTI_REDUCE:
      traffic.chunks = 1;
      traffic.sent_between = p - placement.ranks_per_node;
      traffic.touched = op == TUTTI_REDUCE ? p + 1 : 2 + same_to_all;
      break;
    case TUTTI_PERMUTE: /* Each rank sends to the next. */
      traffic.chunks = traffic.sent = 1;
      traffic.sent_inside = placement.ranks_per_node > 1;
      traffic.sent_between = placement.nodes > 1;
      traffic.touched = without_access ? 4 : 2;
      break;
  }
  return traffic;
}

tutti_traffic tutti_two_shot_traffic(tutti_op op, tutti_placement placement, bool has_peer_access) {
  tutti_traffic traffic = all_pairs(placement, has_peer_access, 2);
  const int64_t p = placement.ranks, local = placement.ranks_per_node;
  const int64_t without_access = peers_without_access(placement, has_peer_access);
  traffic.touched = (tutti_op_has_root(op) ? 1 : p) + p + 4 * without_access;
  if (op == TUTTI_REDUCE)
    traffic.touched = MAX(traffic.touched, 2 * (p + 1 + without_access)); /* The others write zeros. */
  if (tutti_op_has_root(op)) traffic.sent_between = (1 + local) * (p - local);
  return traffic;
}
