/* Algorithms that read and write peers' buffers. Sources are folded in rank order, so that ranks which each make the
 * same sum get the same bits. Where a buffer is out of reach, lower.c turns the access into a send and a receive. */
#include "thunks/algorithms/generator.h"

typedef struct reacher {
  int rank, size, root;
  tutti_lane *lane;
} reacher;

static reacher begin(const tutti_team *team, int position, tutti_schedule *schedule) {
  return (reacher){team->order[position], team->size, team->order[team->root], tutti_schedule_add_lane(schedule)};
}

static tutti_end of_rank(const reacher *self, int rank, tutti_end local) {
  return rank == self->rank ? local : (tutti_end){TUTTI_END_PEER, rank, local.buffer, .chunk = local.chunk};
}

static void begin_fold_of_all(const reacher *self, int chunk) {
  tutti_step_begin(self->lane);
  for (int rank = 0; rank < self->size; rank++) tutti_step_from(self->lane, of_rank(self, rank, tutti_input(chunk)));
}

static void write_to_all(const reacher *self, int chunk) {
  for (int i = 0; i < self->size; i++)
    tutti_step_to(self->lane, of_rank(self, (self->rank + i) % self->size, tutti_output(chunk)));
}

void tutti_one_shot_all_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  begin_fold_of_all(&self, 0);
  tutti_step_to(self.lane, tutti_output(0));
}

void tutti_one_shot_reduce_scatter(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  begin_fold_of_all(&self, self.rank);
  tutti_step_to(self.lane, tutti_output(0));
}

/* Writing to the peers reads each input once, where fetching from them would read it once for each rank. */
void tutti_one_shot_all_gather(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  tutti_step_begin(self.lane);
  tutti_step_from(self.lane, tutti_input(0));
  write_to_all(&self, self.rank);
}

void tutti_one_shot_broadcast(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  tutti_step_add(self.lane, FROM(of_rank(&self, self.root, tutti_input(0))), TO(tutti_output(0)));
}

void tutti_one_shot_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  if (self.rank == self.root)
    begin_fold_of_all(&self, 0);
  else
    tutti_step_begin(self.lane);
  tutti_step_to(self.lane, tutti_output(0));
}

void tutti_two_shot_all_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  begin_fold_of_all(&self, self.rank);
  write_to_all(&self, self.rank);
}

void tutti_two_shot_broadcast(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  tutti_step_begin(self.lane);
  tutti_step_from(self.lane, of_rank(&self, self.root, tutti_input(self.rank)));
  write_to_all(&self, self.rank);
}

/* A total is scaled by the step that writes it to an output, so each rank writes its share to its own output too. */
void tutti_two_shot_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  begin_fold_of_all(&self, self.rank);
  tutti_step_to(self.lane, tutti_output(self.rank));
  if (self.rank == self.root) return;
  tutti_step_to(self.lane, of_rank(&self, self.root, tutti_output(self.rank)));
  for (int chunk = 0; chunk < self.size; chunk++) tutti_step_zero(self.lane, tutti_output(chunk));
}

/* Each rank starts with itself and goes backwards, so no two read the same peer at once. */
void tutti_direct_all_to_all(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  for (int i = 0; i < self.size; i++) {
    const int rank = tutti_wrap(self.rank - i, self.size);
    tutti_step_add(self.lane, FROM(of_rank(&self, rank, tutti_input(self.rank))), TO(tutti_output(rank)));
  }
}

void tutti_direct_permute(const tutti_team *team, int position, tutti_schedule *schedule) {
  const reacher self = begin(team, position, schedule);
  const int source = team->source_of[self.rank];
  tutti_step_begin(self.lane);
  if (source >= 0) tutti_step_from(self.lane, of_rank(&self, source, tutti_input(0)));
  tutti_step_to(self.lane, tutti_output(0));
}

/* `shots` chunks pass between every two ranks. Direct access waits for a handshake before and after instead. */
static tutti_traffic all_pairs(tutti_placement placement, bool mapped, int64_t shots) {
  const int64_t p = placement.ranks, near = placement.ranks_per_node;
  return (tutti_traffic){.chunks = p,
                         .hops_inside = mapped && near > 1 ? 2
                                        : p == near        ? shots
                                                           : 0,
                         .hops_between = p == near ? 0 : shots,
                         .sent = shots * (p - 1),
                         .sent_inside = shots * (near - 1),
                         .sent_between = shots * near * (p - near)};
}

static int64_t peers_out_of_reach(tutti_placement placement, bool mapped) {
  return placement.ranks - (mapped ? placement.ranks_per_node : 1);
}

tutti_traffic tutti_one_shot_traffic(tutti_op op, tutti_placement placement, bool mapped) {
  tutti_traffic traffic = all_pairs(placement, mapped, 1);
  const int64_t p = placement.ranks, far = peers_out_of_reach(placement, mapped);
  const int64_t same_to_all = far ? 1 + far : 0, one_to_each = 2 * far; /* What the lowered sends touch. */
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
      traffic.touched = far ? 4 : 2;
      break;
  }
  return traffic;
}

tutti_traffic tutti_two_shot_traffic(tutti_op op, tutti_placement placement, bool mapped) {
  tutti_traffic traffic = all_pairs(placement, mapped, 2);
  const int64_t p = placement.ranks, near = placement.ranks_per_node;
  const int64_t far = peers_out_of_reach(placement, mapped);
  traffic.touched = (tutti_op_has_root(op) ? 1 : p) + p + 4 * far;
  if (op == TUTTI_REDUCE) traffic.touched = MAX(traffic.touched, 2 * (p + 1 + far)); /* The others write zeros. */
  if (tutti_op_has_root(op)) traffic.sent_between = (1 + near) * (p - near);
  return traffic;
}
