#include "thunks/matching.h"

#include "base/hash.h"

enum { NONE = -1, RECEIVES = 0, SENDS = 1, SIDES };

/* What some sends, or some receives, come to in one execution of the plan. A receive counts by its done. */
typedef struct usage {
  int thunks;      /* That begin one. */
  int first, last; /* Of the thunks that count. There are none if `last` is NONE. */
  int from, until; /* If any thunk in this range runs, one of them takes place. */
  int64_t count;   /* May be TUTTI_UNKNOWN_COUNT. */
  int64_t least_bytes, most_bytes;
} usage;

static const usage unused = {.first = INT_MAX, .last = NONE, .least_bytes = INT64_MAX};

static void add_usage(usage *sum, usage more) {
  const bool is_wider = more.until - more.from > sum->until - sum->from;
  const bool is_known = MIN(sum->count, more.count) >= 0 && sum->count <= INT64_MAX - more.count;
  *sum = (usage){sum->thunks + more.thunks,
                 MIN(sum->first, more.first),
                 MAX(sum->last, more.last),
                 is_wider ? more.from : sum->from,
                 is_wider ? more.until : sum->until,
                 is_known ? sum->count + more.count : TUTTI_UNKNOWN_COUNT,
                 MIN(sum->least_bytes, more.least_bytes),
                 MAX(sum->most_bytes, more.most_bytes)};
}

/* `around` has the innermost range of thunks that a device may leave out, and how often the sequence runs. */
static void survey(const tutti_thunk *thunks, int first, int end, usage around, usage *by_transfer) {
  for (int i = first; i < end; i = tutti_thunk_after(thunks, i)) {
    const tutti_thunk *thunk = &thunks[i];
    if (thunk->kind == TUTTI_THUNK_RECV) by_transfer[thunk->transfer].thunks++;
    if (thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV_DONE) {
      const int64_t bytes = tutti_thunk_slice(thunk, 0)->size;
      add_usage(&by_transfer[thunk->transfer],
                (usage){thunk->kind == TUTTI_THUNK_SEND, i, i, around.from, around.until, around.count, bytes, bytes});
    }
    for (int k = 0; k < thunk->sequence_count; k++) {
      const int start = tutti_sequence_start(thunks, i, k);
      const int64_t trips = thunk->kind == TUTTI_THUNK_WHILE ? thunk->most_trips : 1;
      usage inner = around;
      if (thunk->input_count || trips <= 0)
        inner = (usage){.from = start, .until = thunk->sequence_ends[k], .count = TUTTI_UNKNOWN_COUNT};
      else if (around.count < 0 || __builtin_mul_overflow(around.count, trips, &inner.count))
        inner.count = TUTTI_UNKNOWN_COUNT;
      survey(thunks, start, thunk->sequence_ends[k], inner, by_transfer);
    }
  }
}

/* The transfers between two ranks: those of one channel id, or all of them. */
typedef struct traffic {
  tutti_p2p_channel key;
  usage sides[SIDES];
  int channel;
  bool changes_id;
  struct traffic *whole; /* For those of one id, all between the same ranks. The rest is of the latter. */
  int two_sided_ids;
  bool ids_cannot_match;
} traffic;

static guint hash_traffic(gconstpointer data) {
  const tutti_p2p_channel *key = data;
  return (guint)tutti_hash_bytes((uint64_t)key->id, (int[]){key->groups, key->source, key->target}, 3 * sizeof(int));
}

static gboolean is_same_traffic(gconstpointer left, gconstpointer right) {
  const tutti_p2p_channel *a = left, *b = right;
  return a->id == b->id && a->groups == b->groups && a->source == b->source && a->target == b->target;
}

typedef struct matcher {
  tutti_arena *scratch;
  GHashTable *known;
  GPtrArray *by_id; /* The traffic of single ids, in the order of the plan. */
} matcher;

static traffic *find_traffic(const matcher *matcher, tutti_p2p_channel key) {
  traffic *found = g_hash_table_lookup(matcher->known, &key);
  if (found) return found;
  found = tutti_arena_copy(matcher->scratch, &(traffic){key, {unused, unused}, .channel = NONE}, 1, sizeof *found);
  g_hash_table_add(matcher->known, found);
  if (key.id == TUTTI_SEVERAL_IDS) return found;
  g_ptr_array_add(matcher->by_id, found);
  key.id = TUTTI_SEVERAL_IDS;
  found->whole = find_traffic(matcher, key);
  return found;
}

static traffic *traffic_of(const matcher *matcher, const tutti_transfer *transfer, int pair) {
  const int *ranks = tutti_group(transfer->pairs, pair);
  return find_traffic(matcher, (tutti_p2p_channel){transfer->groups, ranks[0], ranks[1], .id = transfer->channel});
}

/* `changes_id`: a done of another channel id may finish it. */
static void add_transfer(const matcher *matcher, const tutti_transfer *transfer, usage own, bool changes_id) {
  for (int pair = 0; pair < transfer->pairs->count; pair++) {
    const int64_t *bounds = tutti_bounds_of(transfer, pair);
    traffic *each = traffic_of(matcher, transfer, pair);
    each->changes_id |= changes_id;
    usage part = own;
    if (bounds) part.count = TUTTI_UNKNOWN_COUNT;
    if (!tutti_is_within(bounds, 0)) part.from = part.until = 0;
    add_usage(&each->sides[transfer->is_send], part);
    add_usage(&each->whole->sides[transfer->is_send], part);
  }
}

static bool is_two_sided(const traffic *each) { return each->sides[SENDS].thunks && each->sides[RECEIVES].thunks; }

/* Receives that neither a send nor a done belongs to. They lapse, and must take no other's send. */
static bool lapses(const traffic *each) {
  return !each->sides[SENDS].thunks && each->sides[RECEIVES].last == NONE && !each->changes_id;
}

/* Whether a run that keeps this id apart fails, if the pair transfers anything at all. */
static bool cannot_match(const traffic *each) {
  const usage *sends = &each->sides[SENDS], *receives = &each->sides[RECEIVES];
  if (each->changes_id) return true;
  if (!is_two_sided(each)) {
    const int side = sends->thunks ? SENDS : RECEIVES;
    const usage *own = &each->sides[side], *all = &each->whole->sides[side];
    return !lapses(each) && own->from <= all->first && all->last < own->until;
  }
  if (sends->count < 0 || receives->count < 0 || receives->last == NONE) return false;
  return sends->count != receives->count || sends->least_bytes != receives->least_bytes ||
         sends->most_bytes != receives->most_bytes;
}

/* Ids that only one side uses share a channel. The others join them unless that could change what a run gives, as it
 * might if there are several of them, and the former are in branches that are never taken. */
static bool stays_apart(const traffic *each) {
  return lapses(each) || (is_two_sided(each) && each->whole->two_sided_ids > 1 && !each->whole->ids_cannot_match);
}

static void assign_channels(const matcher *matcher, GArray *channels) {
  for (guint i = 0; i < matcher->by_id->len; i++) {
    const traffic *each = matcher->by_id->pdata[i];
    each->whole->two_sided_ids += is_two_sided(each);
    each->whole->ids_cannot_match |= cannot_match(each);
  }
  for (guint i = 0; i < matcher->by_id->len; i++) {
    traffic *each = matcher->by_id->pdata[i], *owner = stays_apart(each) ? each : each->whole;
    if (owner->channel == NONE) owner->channel = (int)g_array_append_val(channels, each->key)->len - 1;
    tutti_p2p_channel *channel = &g_array_index(channels, tutti_p2p_channel, owner->channel);
    each->channel = owner->channel;
    if (channel->id != each->key.id) channel->id = TUTTI_SEVERAL_IDS;
    channel->capacity += each->sides[SENDS].thunks + each->sides[RECEIVES].thunks;
    channel->most_bytes = MAX(channel->most_bytes, each->sides[SENDS].most_bytes);
  }
}

static int find_root(int *parents, int index) {
  while (parents[index] != index) index = parents[index] = parents[parents[index]];
  return index;
}

static const int *find_components(const tutti_plan *plan, const tutti_matching *matching) {
  int *parents = tutti_arena_new(matching->arena, int, (size_t)plan->transfer_count);
  g_autofree int *first_user = g_new0(int, matching->channel_count + 1); /* Plus one. */
  for (int i = 0; i < plan->transfer_count; i++) {
    parents[i] = i;
    for (int pair = 0; pair < plan->transfers[i].pairs->count; pair++) {
      int *first = &first_user[matching->channel_of[i][pair]];
      if (!*first) *first = i + 1;
      const int own = find_root(parents, i), other = find_root(parents, *first - 1);
      parents[MAX(own, other)] = MIN(own, other);
    }
  }
  for (int i = 0; i < plan->transfer_count; i++) parents[i] = parents[parents[i]];
  return parents;
}

tutti_matching tutti_match_transfers(const tutti_plan *plan) {
  tutti_arena *arena = tutti_arena_create();
  const size_t count = (size_t)plan->transfer_count;
  if (!count) return (tutti_matching){.arena = arena};
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  g_autoptr(GHashTable) known = g_hash_table_new(hash_traffic, is_same_traffic);
  g_autoptr(GPtrArray) by_id = g_ptr_array_new();
  const matcher matcher = {scratch, known, by_id};
  usage *usages = tutti_arena_new(scratch, usage, count);
  for (size_t i = 0; i < count; i++) usages[i] = unused;
  survey(plan->thunks, 0, plan->thunk_count, (usage){.until = plan->thunk_count, .count = 1}, usages);
  int *queue_of = tutti_arena_new(arena, int, count);
  for (int i = 0; i < plan->transfer_count; i++) {
    const tutti_transfer *transfer = &plan->transfers[i];
    const int earlier = transfer->carried_with;
    queue_of[i] = earlier == i || earlier == NONE ? earlier : queue_of[earlier];
    add_transfer(&matcher, transfer, usages[i],
                 earlier != NONE && plan->transfers[earlier].channel != transfer->channel);
  }
  g_autoptr(GArray) channels = g_array_new(FALSE, FALSE, sizeof(tutti_p2p_channel));
  assign_channels(&matcher, channels);
  int **channel_of = tutti_arena_new(arena, int *, count);
  for (size_t i = 0; i < count; i++) {
    const tutti_transfer *transfer = &plan->transfers[i];
    channel_of[i] = tutti_arena_new(arena, int, (size_t)transfer->pairs->count);
    for (int pair = 0; pair < transfer->pairs->count; pair++)
      channel_of[i][pair] = traffic_of(&matcher, transfer, pair)->channel;
  }
  tutti_matching matching = {arena, (int)channels->len, tutti_arena_keep(arena, channels),
                             (const int *const *)channel_of, .queue_of = queue_of};
  matching.component_of = find_components(plan, &matching);
  return matching;
}

void tutti_matching_clear(tutti_matching *matching) { tutti_arena_free(matching->arena); }

const char *tutti_p2p_channel_suffix(tutti_arena *arena, const tutti_p2p_channel *channel) {
  return channel->id == TUTTI_SEVERAL_IDS ? "" : tutti_arena_printf(arena, " on channel %" PRId64, channel->id);
}
