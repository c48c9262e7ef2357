/* Recursive halving, and doubling, which is the same rounds backwards. Chunk r belongs to rank r.
 *
 * A round splits a set of ranks into its even and its odd members. Neighbours pair up, and each sends the other its
 * partial sums of the other half's chunks. In a set of odd size the last member has no partner, and sends to member 1.
 *
 *     0 = 1   2 = 3   4 > 1          Five ranks take three rounds. Each sends four chunks, as in a ring.
 *     0 = 2   4 > 2   1 = 3
 *     0 = 4
 *
 * The first rounds move the most, so each node is split first, and then each rail. Unevenly filled nodes have no rails,
 * and are split as one set, node by node.
 *
 * A round may be more than a FIFO holds, so one partner sends while the other receives, and then they change roles. The
 * one that received first is ready a hop sooner, and sends first in the next round. Partners differ in one bit, so
 * their parity tells them apart in every round, and taking turns costs one hop in all, not one in each round. */
#include "thunks/algorithms/generator.h"

enum { MIN_FIFO_SLOTS = 2 /* Every FIFO has at least this many. */, MAX_ROUNDS = 32 };

/* A node or a rail. Member m is at position origin + m * stride, and represents `block` chunks: those of its rail, or
 * only its own. */
typedef struct level {
  int members, own;
  int origin, stride, block;
} level;

/* One rank's part in a round, as seen when halving. Its set is the members that are a multiple of `distance` away. */
typedef struct round_info {
  level level;
  int distance;
  int receiver; /* The rank that receives the chunks of the other half. */
  int sender_count, senders[2];
  bool fits_fifo;
  bool leads; /* It sends before it receives. */
} round_info;

typedef struct rank_rounds {
  const tutti_ordered_group *group;
  int rails;
  tutti_lane *lane;
  int round_count;
  round_info rounds[MAX_ROUNDS];
} rank_rounds;

static int rank_of(const rank_rounds *self, level level, int member, int in_block) {
  return self->group->order[(level.origin + member * level.stride + in_block * self->rails) % self->group->size];
}

static void add_rounds(rank_rounds *self, level level, bool leads) {
  for (int distance = 1; level.own % distance + distance < level.members; distance *= 2, leads = !leads) {
    const int first = level.own % distance, second = first + distance, partner = level.own ^ distance;
    const int size = (level.members - first + distance - 1) / distance;
    round_info *round = &self->rounds[self->round_count++];
    *round = (round_info){level, distance, rank_of(self, level, partner < level.members ? partner : second, 0),
                          .fits_fifo = (size + 1) / 2 * level.block <= MIN_FIFO_SLOTS, .leads = leads};
    if (partner < level.members) round->senders[round->sender_count++] = round->receiver;
    if (size % 2 && level.own == second)
      round->senders[round->sender_count++] = rank_of(self, level, first + (size - 1) * distance, 0);
  }
}

/* Adjacent channels send in opposite order, which keeps both directions of a link busy. */
static void plan_rounds(rank_rounds *self, const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  const int rails = tutti_group_rails(group) ? group->size / group->nodes : group->size;
  const int nodes = group->size / rails, node = position / rails, rail = position % rails;
  const int turn = __builtin_parity((unsigned)(node ^ rail)) + group->channel;
  *self = (rank_rounds){group, rails, .lane = tutti_schedule_add_lane(schedule)};
  add_rounds(self, (level){rails, rail, position - rail, 1, nodes}, turn % 2);
  add_rounds(self, (level){nodes, node, rail, rails, 1}, (turn + tutti_ceil_log2(rails)) % 2);
}

/* The chunks of our half of the set, or of the other. */
static GArray *chunks_of_half(const rank_rounds *self, const round_info *round, bool is_ours) {
  GArray *chunks = g_array_new(FALSE, FALSE, sizeof(int));
  const int step = 2 * round->distance, first = (round->level.own ^ (is_ours ? 0 : round->distance)) % step;
  for (int member = first; member < round->level.members; member += step)
    for (int i = 0; i < round->level.block; i++) {
      const int chunk = rank_of(self, round->level, member, i);
      g_array_append_val(chunks, chunk);
    }
  return chunks;
}

static void send_other_half(const rank_rounds *self, const round_info *round, tutti_buffer from) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, false);
  for (guint i = 0; i < chunks->len; i++)
    tutti_step_add(self->lane, FROM(tutti_local(from, g_array_index(chunks, int, i))), TO(tutti_fifo(round->receiver)));
}

/* Once our own chunk is all that is left, its sum is the total. */
static void reduce_our_half(const rank_rounds *self, const round_info *round, tutti_buffer from, tutti_end total) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, true);
  for (guint i = 0; round->sender_count && i < chunks->len; i++) {
    const int chunk = g_array_index(chunks, int, i);
    tutti_step_begin(self->lane);
    tutti_step_from(self->lane, tutti_local(from, chunk));
    for (int k = 0; k < round->sender_count; k++) tutti_step_from(self->lane, tutti_fifo(round->senders[k]));
    tutti_step_to(self->lane, chunks->len == 1 ? total : tutti_local(TUTTI_SCRATCH, chunk));
  }
}

static void add_halving_steps(const rank_rounds *self, tutti_end total) {
  tutti_buffer sums = TUTTI_INPUT;
  for (const round_info *round = self->rounds; round < self->rounds + self->round_count; round++) {
    const bool sends_first = round->fits_fifo || round->leads;
    if (sends_first) send_other_half(self, round, sums);
    reduce_our_half(self, round, sums, total);
    if (!sends_first) send_other_half(self, round, sums);
    if (round->sender_count) sums = TUTTI_SCRATCH;
  }
}

static void send_our_half(const rank_rounds *self, const round_info *round) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, true);
  for (guint i = 0; round->sender_count && i < chunks->len; i++) {
    tutti_step_begin(self->lane);
    tutti_step_from(self->lane, tutti_output(g_array_index(chunks, int, i)));
    for (int k = 0; k < round->sender_count; k++) tutti_step_to(self->lane, tutti_fifo(round->senders[k]));
  }
}

static void receive_other_half(const rank_rounds *self, const round_info *round) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, false);
  for (guint i = 0; i < chunks->len; i++)
    tutti_step_add(self->lane, FROM(tutti_fifo(round->receiver)), TO(tutti_output(g_array_index(chunks, int, i))));
}

/* Our own chunk must be in the output. */
static void add_doubling_steps(const rank_rounds *self) {
  for (int i = self->round_count - 1; i >= 0; i--) {
    const round_info *round = &self->rounds[i];
    const bool sends_first = round->fits_fifo || !round->leads;
    if (sends_first) send_our_half(self, round);
    receive_other_half(self, round);
    if (!sends_first) send_our_half(self, round);
  }
}

void tutti_halving_doubling_all_reduce(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  rank_rounds self;
  plan_rounds(&self, group, position, schedule);
  add_halving_steps(&self, tutti_output(group->order[position]));
  add_doubling_steps(&self);
}

void tutti_halving_reduce_scatter(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  rank_rounds self;
  plan_rounds(&self, group, position, schedule);
  add_halving_steps(&self, tutti_output(0));
}

void tutti_doubling_all_gather(const tutti_ordered_group *group, int position, tutti_schedule *schedule) {
  rank_rounds self;
  plan_rounds(&self, group, position, schedule);
  tutti_step_add(self.lane, FROM(tutti_input(0)), TO(tutti_output(group->order[position])));
  add_doubling_steps(&self);
}

/* The blocks in member 0's halves, which is the sum of members / 2^k, rounded up, over its rounds. */
static int64_t kept_by_first(int64_t members) {
  return members - 1 - __builtin_popcountll((uint64_t)members - 1) + tutti_ceil_log2(members);
}

/* The maximum cost over members, where each block of a member's halves costs `cost`, plus `extra_cost` if it has a
 * second sender. A member has a second sender at most once, since it is member 0 from then on. */
static int64_t max_cost(int64_t members, int64_t cost, int64_t extra_cost) {
  int64_t max = cost * kept_by_first(members), sum = 0;
  for (int64_t size = members; size > 1; size -= size / 2) {
    if (size % 2) max = MAX(max, sum + (cost + extra_cost) * (size / 2) + cost * kept_by_first(size / 2));
    sum += cost * (size - size / 2);
  }
  return max;
}

static int64_t max_sent(tutti_op op, int64_t members) {
  return (op == TUTTI_ALL_GATHER ? 0 : members - 1) + (op == TUTTI_REDUCE_SCATTER ? 0 : max_cost(members, 1, 1));
}

/* A copy step has two ends, and a reducing step has three. */
static int64_t max_touched(tutti_op op, int64_t members) {
  if (op == TUTTI_ALL_REDUCE) return 4 * (members - 1) + max_cost(members, 5, 2);
  return 2 * (members - 1) + max_cost(members, op == TUTTI_ALL_GATHER ? 2 : 3, 1);
}

/* Taking turns costs its hop on the rails if any round there outgrows a FIFO, and otherwise inside. Sets of odd size
 * upset the turns by a hop or two, which this leaves out. */
static tutti_traffic traffic_on_rails(tutti_op op, int64_t nodes, int64_t rails) {
  const int64_t phases = op == TUTTI_ALL_REDUCE ? 2 : 1;
  const int64_t inside = nodes * max_sent(op, rails), along_rail = max_sent(op, nodes);
  const bool turns_between = (nodes + 1) / 2 > MIN_FIFO_SLOTS;
  const bool turns_inside = !turns_between && rails > 1 && (rails + 1) / 2 * nodes > MIN_FIFO_SLOTS;
  return (tutti_traffic){
      .chunks = nodes * rails,
      .hops_inside = phases * tutti_ceil_log2(rails) + turns_inside,
      .hops_between = phases * tutti_ceil_log2(nodes) + turns_between,
      .sent = inside + along_rail,
      .sent_inside = inside,
      .sent_between = rails * along_rail,
      .touched = nodes * max_touched(op, rails) + max_touched(op, nodes) + (op == TUTTI_ALL_GATHER ? 2 : 0)};
}

tutti_traffic tutti_halving_doubling_traffic(tutti_op op, tutti_placement placement,
                                             G_GNUC_UNUSED bool has_peer_access) {
  if (tutti_placement_rails(placement)) return traffic_on_rails(op, placement.nodes, placement.ranks_per_node);
  /* Any round may have pairs that straddle a boundary, and in each of the first ones they carry about all the data. */
  tutti_traffic traffic = traffic_on_rails(op, placement.ranks, 1);
  traffic.sent_inside = traffic.sent;
  traffic.sent_between = traffic.sent * (1 + tutti_ceil_log2(placement.ranks_per_node));
  return traffic;
}
