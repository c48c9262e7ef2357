/* Recursive halving, and doubling, which is the same rounds backwards. Chunk r belongs to rank r.
 *
 * A round splits a set of ranks into its even and its odd members. Neighbours pair up, and each gives the other its
 * partial sums of the other half's chunks. In a set of odd size the last member has no partner, and gives to member 1.
 *
 *     0 = 1   2 = 3   4 > 1          Five ranks take three rounds. Each gives away four chunks, as in a ring.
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

enum { SURE_SLOTS = 2 /* What any FIFO holds. */, MOST_ROUNDS = 32 };

/* A node or a rail. Member m sits at position origin + m * stride, and stands for `block` chunks: those of its rail,
 * or just its own. */
typedef struct level {
  int members, own;
  int origin, stride, block;
} level;

/* One rank's part in a round, as seen when halving. Its set is the members that are a multiple of `distance` away. */
typedef struct split {
  level level;
  int distance;
  int taker; /* The rank that takes the chunks of the other half. */
  int giver_count, givers[2];
  bool fits_fifo;
  bool leads; /* Its turn to send is first. */
} split;

typedef struct player {
  const tutti_team *team;
  int rails;
  tutti_lane *lane;
  int round_count;
  split rounds[MOST_ROUNDS];
} player;

static int rank_of(const player *self, level level, int member, int in_block) {
  return self->team->order[(level.origin + member * level.stride + in_block * self->rails) % self->team->size];
}

static void add_rounds(player *self, level level, bool leads) {
  for (int distance = 1; level.own % distance + distance < level.members; distance *= 2, leads = !leads) {
    const int first = level.own % distance, second = first + distance, partner = level.own ^ distance;
    const int size = (level.members - first + distance - 1) / distance;
    split *round = &self->rounds[self->round_count++];
    *round = (split){level, distance, rank_of(self, level, partner < level.members ? partner : second, 0),
                     .fits_fifo = (size + 1) / 2 * level.block <= SURE_SLOTS, .leads = leads};
    if (partner < level.members) round->givers[round->giver_count++] = round->taker;
    if (size % 2 && level.own == second)
      round->givers[round->giver_count++] = rank_of(self, level, first + (size - 1) * distance, 0);
  }
}

/* Neighbouring channels take opposite turns, which keeps both directions of a link busy. */
static void join(player *self, const tutti_team *team, int position, tutti_schedule *schedule) {
  const int rails = tutti_team_rails(team) ? team->size / team->nodes : team->size;
  const int nodes = team->size / rails, node = position / rails, rail = position % rails;
  const int turn = __builtin_parity((unsigned)(node ^ rail)) + team->channel;
  *self = (player){team, rails, .lane = tutti_schedule_add_lane(schedule)};
  add_rounds(self, (level){rails, rail, position - rail, 1, nodes}, turn % 2);
  add_rounds(self, (level){nodes, node, rail, rails, 1}, (turn + tutti_ceil_log2(rails)) % 2);
}

/* The chunks of our half of the set, or of the other. */
static GArray *chunks_of_half(const player *self, const split *round, bool is_ours) {
  GArray *chunks = g_array_new(FALSE, FALSE, sizeof(int));
  const int step = 2 * round->distance, first = (round->level.own ^ (is_ours ? 0 : round->distance)) % step;
  for (int member = first; member < round->level.members; member += step)
    for (int i = 0; i < round->level.block; i++) {
      const int chunk = rank_of(self, round->level, member, i);
      g_array_append_val(chunks, chunk);
    }
  return chunks;
}

static void give_other_half(const player *self, const split *round, tutti_buffer from) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, false);
  for (guint i = 0; i < chunks->len; i++)
    tutti_step_add(self->lane, FROM(tutti_local(from, g_array_index(chunks, int, i))), TO(tutti_fifo(round->taker)));
}

/* Once our own chunk is all that is left, its sum is the total. */
static void fold_our_half(const player *self, const split *round, tutti_buffer from, tutti_end total) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, true);
  for (guint i = 0; round->giver_count && i < chunks->len; i++) {
    const int chunk = g_array_index(chunks, int, i);
    tutti_step_begin(self->lane);
    tutti_step_from(self->lane, tutti_local(from, chunk));
    for (int k = 0; k < round->giver_count; k++) tutti_step_from(self->lane, tutti_fifo(round->givers[k]));
    tutti_step_to(self->lane, chunks->len == 1 ? total : tutti_local(TUTTI_SCRATCH, chunk));
  }
}

static void halve(const player *self, tutti_end total) {
  tutti_buffer sums = TUTTI_INPUT;
  for (const split *round = self->rounds; round < self->rounds + self->round_count; round++) {
    const bool sends_first = round->fits_fifo || round->leads;
    if (sends_first) give_other_half(self, round, sums);
    fold_our_half(self, round, sums, total);
    if (!sends_first) give_other_half(self, round, sums);
    if (round->giver_count) sums = TUTTI_SCRATCH;
  }
}

static void share_our_half(const player *self, const split *round) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, true);
  for (guint i = 0; round->giver_count && i < chunks->len; i++) {
    tutti_step_begin(self->lane);
    tutti_step_from(self->lane, tutti_output(g_array_index(chunks, int, i)));
    for (int k = 0; k < round->giver_count; k++) tutti_step_to(self->lane, tutti_fifo(round->givers[k]));
  }
}

static void fetch_other_half(const player *self, const split *round) {
  g_autoptr(GArray) chunks = chunks_of_half(self, round, false);
  for (guint i = 0; i < chunks->len; i++)
    tutti_step_add(self->lane, FROM(tutti_fifo(round->taker)), TO(tutti_output(g_array_index(chunks, int, i))));
}

/* Our own chunk must be in the output. */
static void double_up(const player *self) {
  for (int i = self->round_count - 1; i >= 0; i--) {
    const split *round = &self->rounds[i];
    const bool sends_first = round->fits_fifo || !round->leads;
    if (sends_first) share_our_half(self, round);
    fetch_other_half(self, round);
    if (!sends_first) share_our_half(self, round);
  }
}

void tutti_halving_doubling_all_reduce(const tutti_team *team, int position, tutti_schedule *schedule) {
  player self;
  join(&self, team, position, schedule);
  halve(&self, tutti_output(team->order[position]));
  double_up(&self);
}

void tutti_halving_reduce_scatter(const tutti_team *team, int position, tutti_schedule *schedule) {
  player self;
  join(&self, team, position, schedule);
  halve(&self, tutti_output(0));
}

void tutti_doubling_all_gather(const tutti_team *team, int position, tutti_schedule *schedule) {
  player self;
  join(&self, team, position, schedule);
  tutti_step_add(self.lane, FROM(tutti_input(0)), TO(tutti_output(team->order[position])));
  double_up(&self);
}

/* The blocks in member 0's halves, which is the sum of members / 2^k, rounded up, over its rounds. */
static int64_t kept_by_first(int64_t members) {
  return members - 1 - __builtin_popcountll((uint64_t)members - 1) + tutti_ceil_log2(members);
}

/* The most that a member pays, at `price` for each block of its halves and `surcharge` more where that has a second
 * giver. A member has a second giver at most once, since it is member 0 from then on. */
static int64_t dearest(int64_t members, int64_t price, int64_t surcharge) {
  int64_t most = price * kept_by_first(members), paid = 0;
  for (int64_t size = members; size > 1; size -= size / 2) {
    if (size % 2) most = MAX(most, paid + (price + surcharge) * (size / 2) + price * kept_by_first(size / 2));
    paid += price * (size - size / 2);
  }
  return most;
}

static int64_t most_sent(tutti_op op, int64_t members) {
  return (op == TUTTI_ALL_GATHER ? 0 : members - 1) + (op == TUTTI_REDUCE_SCATTER ? 0 : dearest(members, 1, 1));
}

/* A step has two ends, and a fold three. */
static int64_t most_touched(tutti_op op, int64_t members) {
  if (op == TUTTI_ALL_REDUCE) return 4 * (members - 1) + dearest(members, 5, 2);
  return 2 * (members - 1) + dearest(members, op == TUTTI_ALL_GATHER ? 2 : 3, 1);
}

/* Taking turns costs its hop on the rails if any round there outgrows a FIFO, and otherwise inside. Sets of odd size
 * upset the turns by a hop or two, which this leaves out. */
static tutti_traffic on_rails(tutti_op op, int64_t nodes, int64_t rails) {
  const int64_t laps = op == TUTTI_ALL_REDUCE ? 2 : 1;
  const int64_t inside = nodes * most_sent(op, rails), along_rail = most_sent(op, nodes);
  const bool turns_between = (nodes + 1) / 2 > SURE_SLOTS;
  const bool turns_inside = !turns_between && rails > 1 && (rails + 1) / 2 * nodes > SURE_SLOTS;
  return (tutti_traffic){
      .chunks = nodes * rails,
      .hops_inside = laps * tutti_ceil_log2(rails) + turns_inside,
      .hops_between = laps * tutti_ceil_log2(nodes) + turns_between,
      .sent = inside + along_rail,
      .sent_inside = inside,
      .sent_between = rails * along_rail,
      .touched = nodes * most_touched(op, rails) + most_touched(op, nodes) + (op == TUTTI_ALL_GATHER ? 2 : 0)};
}

tutti_traffic tutti_halving_doubling_traffic(tutti_op op, tutti_placement placement, G_GNUC_UNUSED bool mapped) {
  if (tutti_placement_rails(placement)) return on_rails(op, placement.nodes, placement.ranks_per_node);
  /* Any round may have pairs that straddle a boundary, and in each of the first ones they carry about all the data. */
  tutti_traffic traffic = on_rails(op, placement.ranks, 1);
  traffic.sent_inside = traffic.sent;
  traffic.sent_between = traffic.sent * (1 + tutti_ceil_log2(placement.ranks_per_node));
  return traffic;
}
