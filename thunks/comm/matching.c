/* Assigns the sends and receives of a plan to channels. */
#include "thunks/comm/matching.h"

#include "base/hash.h"
#include "base/union_find.h"

enum { NONE = -1, RECEIVES = 0, SENDS = 1, SIDES };
enum { COUNTING_BUDGET = 1 << 20 }; /* In thunks visited, for all devices together. */

/* A summary of some sends, or of some receives, over one execution of the plan. A receive is counted at its done. */
typedef struct usage {
  int starts;      /* The number of send or recv thunks. */
  int first, last; /* The indices of the counted thunks. `last` is NONE if there are none. */
  int from, until; /* If any thunk in this range runs, one of the transfers runs. */
  int64_t count;   /* May be TUTTI_UNKNOWN_COUNT. */
  int64_t min_bytes, max_bytes;
} usage;

static const usage unused = {.first = INT_MAX, .last = NONE, .min_bytes = INT64_MAX};

static void add_usage(usage *sum, usage more) {
  const bool is_wider = more.until - more.from > sum->until - sum->from;
  *sum = (usage){sum->starts + more.starts,           MIN(sum->first, more.first),
                 MAX(sum->last, more.last),           is_wider ? more.from : sum->from,
                 is_wider ? more.until : sum->until,  tutti_add_counts(sum->count, more.count),
                 MIN(sum->min_bytes, more.min_bytes), MAX(sum->max_bytes, more.max_bytes)};
}

/* `scope` has the innermost range of thunks that a device may skip, and how often the sequence runs. */
static void collect_usage(const tutti_thunk *thunks, int first, int end, usage scope, usage *by_transfer) {
  for (int i = first; i < end; i = tutti_thunk_after(thunks, i)) {
    const tutti_thunk *thunk = &thunks[i];
    if (thunk->kind == TUTTI_THUNK_RECV) by_transfer[thunk->transfer].starts++;
    if (thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV_DONE) {
      const int64_t bytes = tutti_thunk_slice(thunk, 0)->size;
      add_usage(&by_transfer[thunk->transfer],
                (usage){thunk->kind == TUTTI_THUNK_SEND, i, i, scope.from, scope.until, scope.count, bytes, bytes});
    }
    for (int k = 0; k < thunk->sequence_count; k++) {
      const int start = tutti_sequence_start(thunks, i, k);
      const int64_t trips = thunk->kind == TUTTI_THUNK_WHILE ? thunk->most_trips : 1;
      usage inner = scope;
      if (thunk->input_count || trips <= 0)
        inner = (usage){.from = start, .until = thunk->sequence_ends[k], .count = TUTTI_UNKNOWN_COUNT};
      else if (scope.count < 0 || __builtin_mul_overflow(scope.count, trips, &inner.count))
        inner.count = TUTTI_UNKNOWN_COUNT;
      collect_usage(thunks, start, thunk->sequence_ends[k], inner, by_transfer);
    }
  }
}

/* The transfers from one rank to another: those of one channel id, or all of them. */
typedef struct traffic {
  tutti_p2p_channel key;
  usage sides[SIDES];
  int channel;
  /* For the traffic of one id. */
  struct traffic *whole; /* All traffic between the same ranks. */
  GSList *members;       /* Of member. */
  bool changes_id;       /* A done with another channel id may finish one of its receives. */
  /* For the whole. */
  int two_sided_ids;
  bool ids_cannot_match;
} traffic;

typedef struct member {
  GSList link;
  int transfer, pair;
} member;

static guint hash_traffic(gconstpointer data) {
  const tutti_p2p_channel *key = data;
  return (guint)tutti_hash_bytes((uint64_t)key->id, (int[]){key->groups, key->source, key->target}, 3 * sizeof(int));
}

static gboolean is_same_traffic(gconstpointer left, gconstpointer right) {
  const tutti_p2p_channel *a = left, *b = right;
  return a->id == b->id && a->groups == b->groups && a->source == b->source && a->target == b->target;
}

typedef struct matcher {
  const tutti_plan *plan;
  const usage *usages; /* By transfer. */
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

static void add_transfer(const matcher *matcher, int index) {
  const tutti_transfer *transfers = matcher->plan->transfers, *transfer = &transfers[index];
  const int earlier = transfer->carried_with;
  for (int pair = 0; pair < transfer->pairs->count; pair++) {
    const int64_t *bounds = tutti_bounds_of(transfer, pair);
    traffic *each = traffic_of(matcher, transfer, pair);
    member *added = tutti_arena_new(matcher->scratch, member, 1);
    *added = (member){{added, each->members}, index, pair};
    each->members = &added->link;
    each->changes_id |= earlier != NONE && transfers[earlier].channel != transfer->channel;
    usage part = matcher->usages[index];
    if (bounds) part.count = TUTTI_UNKNOWN_COUNT;
    if (!tutti_is_within(bounds, 0)) part.from = part.until = 0;
    add_usage(&each->sides[transfer->is_send], part);
    add_usage(&each->whole->sides[transfer->is_send], part);
  }
}

static bool is_two_sided(const traffic *each) { return each->sides[SENDS].starts && each->sides[RECEIVES].starts; }

/* Receives that have neither a send nor a done. They must not take the send of another id. */
static bool is_abandoned(const traffic *each) {
  return !each->sides[SENDS].starts && each->sides[RECEIVES].last == NONE && !each->changes_id;
}

/* Whether matching this id on its own fails whenever the pair transfers anything, whichever branches are taken. */
static bool cannot_match(const traffic *each) {
  const usage *sends = &each->sides[SENDS], *receives = &each->sides[RECEIVES];
  if (each->changes_id) return true;
  if (!is_two_sided(each)) {
    const int side = sends->starts ? SENDS : RECEIVES;
    const usage *own = &each->sides[side], *all = &each->whole->sides[side];
    return !is_abandoned(each) && own->from <= all->first && all->last < own->until;
  }
  if (sends->count < 0 || receives->count < 0 || receives->last == NONE) return false;
  return sends->count != receives->count || sends->min_bytes != receives->min_bytes ||
         sends->max_bytes != receives->max_bytes;
}

/* With at most one id that both sides use, matching in order gives what matching by id does, if that works at all. */
static bool depends_on_ids(const traffic *whole) { return whole->two_sided_ids > 1 && !whole->ids_cannot_match; }

typedef struct device_counts {
  int *device_of;         /* By global id. */
  const int64_t **counts; /* By device, once they are needed, and by transfer. */
  int64_t budget;
} device_counts;

/* Whether one group is known to send and receive different counts, or different bytes, with this id. */
static bool is_unbalanced(const matcher *matcher, const traffic *each, const int *ids, device_counts *devices) {
  int64_t counts[SIDES] = {0};
  uint64_t bytes[SIDES] = {0};
  for (const GSList *link = each->members; link; link = link->next) {
    const member *member = link->data;
    const tutti_transfer *transfer = &matcher->plan->transfers[member->transfer];
    const int side = transfer->is_send, device = devices->device_of[ids[side ? each->key.source : each->key.target]];
    const int64_t *bounds = tutti_bounds_of(transfer, member->pair), **own = &devices->counts[device];
    if (!*own) *own = tutti_count_transfers(matcher->plan, device, matcher->scratch, &devices->budget);
    if (devices->budget-- <= 0 || (*own)[member->transfer] < 0) return false;
    int64_t count = (*own)[member->transfer];
    /* Bounds count the starts of a receive. Its dones may be counted with another one that shares its queue. */
    if (bounds && !side &&
        (transfer->carried_with != member->transfer ||
         matcher->usages[member->transfer].first != matcher->usages[member->transfer].last))
      return false;
    if (bounds) count = MAX(MIN(count - 1, bounds[1]) - MAX(bounds[0], 0) + 1, 0);
    counts[side] = tutti_add_counts(counts[side], count);
    bytes[side] += (uint64_t)count * (uint64_t)matcher->usages[member->transfer].max_bytes;
  }
  return MIN(counts[SENDS], counts[RECEIVES]) >= 0 &&
         (counts[SENDS] != counts[RECEIVES] || bytes[SENDS] != bytes[RECEIVES]);
}

/* Whether matching by id is known to fail somewhere, given the branches that each device takes. */
static bool fails_by_id(const matcher *matcher) {
  const tutti_plan *plan = matcher->plan;
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &(int){0});
  g_autofree const int64_t **counts = g_new0(const int64_t *, tutti_grid_size(plan->grid));
  device_counts devices = {device_of, counts, COUNTING_BUDGET};
  for (guint i = 0; i < matcher->by_id->len; i++) {
    const traffic *each = matcher->by_id->pdata[i];
    const usage *sends = &each->sides[SENDS], *receives = &each->sides[RECEIVES];
    const tutti_groups *groups = plan->group_sets[each->key.groups];
    if (receives->starts && receives->last == NONE) continue;
    if (sends->count >= 0 && sends->count == receives->count && !cannot_match(each)) continue;
    for (int group = 0; group < groups->count && devices.budget > 0; group++)
      if (is_unbalanced(matcher, each, tutti_group(groups, group), &devices)) return true;
  }
  return false;
}

/* Where the ids matter, either all ids of a pair stay apart or none does. A mixture could finish with data that
 * neither rule gives. If they stay apart and turn out not to match, the run fails. */
static void assign_channels(const matcher *matcher, GArray *channels) {
  traffic *const *by_id = (traffic *const *)matcher->by_id->pdata;
  bool ids_matter = false;
  for (guint i = 0; i < matcher->by_id->len; i++) {
    by_id[i]->whole->two_sided_ids += is_two_sided(by_id[i]);
    by_id[i]->whole->ids_cannot_match |= cannot_match(by_id[i]);
  }
  for (guint i = 0; i < matcher->by_id->len; i++) ids_matter |= depends_on_ids(by_id[i]->whole);
  const bool keeps_ids = ids_matter && !fails_by_id(matcher);
  for (guint i = 0; i < matcher->by_id->len; i++) {
    traffic *each = by_id[i];
    traffic *owner = is_abandoned(each) || (keeps_ids && depends_on_ids(each->whole)) ? each : each->whole;
    if (owner->channel == NONE) owner->channel = (int)g_array_append_val(channels, each->key)->len - 1;
    tutti_p2p_channel *channel = &g_array_index(channels, tutti_p2p_channel, owner->channel);
    each->channel = owner->channel;
    if (channel->id != each->key.id) channel->id = TUTTI_SEVERAL_IDS;
    channel->capacity += each->sides[SENDS].starts + each->sides[RECEIVES].starts;
    channel->max_bytes = MAX(channel->max_bytes, each->sides[SENDS].max_bytes);
  }
}

static const int *find_components(const tutti_plan *plan, const tutti_matching *matching) {
  int *parents = tutti_arena_new(matching->arena, int, (size_t)plan->transfer_count);
  g_autofree int *first_user = g_new0(int, matching->channel_count + 1); /* Plus one. */
  for (int i = 0; i < plan->transfer_count; i++) {
    parents[i] = i;
    for (int pair = 0; pair < plan->transfers[i].pairs->count; pair++) {
      int *first = &first_user[matching->channel_of[i][pair]];
      if (!*first) *first = i + 1;
      const int own = tutti_find_root(parents, i), other = tutti_find_root(parents, *first - 1);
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
  usage *usages = tutti_arena_new(scratch, usage, count);
  const matcher matcher = {plan, usages, scratch, known, by_id};
  for (size_t i = 0; i < count; i++) usages[i] = unused;
  collect_usage(plan->thunks, 0, plan->thunk_count, (usage){.until = plan->thunk_count, .count = 1}, usages);
  int *queue_of = tutti_arena_new(arena, int, count);
  for (int i = 0; i < plan->transfer_count; i++) {
    const int earlier = plan->transfers[i].carried_with;
    queue_of[i] = earlier == i || earlier == NONE ? earlier : queue_of[earlier];
    add_transfer(&matcher, i);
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
