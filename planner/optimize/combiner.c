/* Small collectives that do the same on the same groups travel as one, and so pay their latency once. The whole goes
 * where its last member was, and what needs an earlier member waits until then. */
#include "base/hash.h"
#include "planner/optimize/passes.h"
#include "planner/select/select_algorithm.h"
#include "thunks/staging.h"

/* With latency this small a part of its time, a bundle has little more to gain. */
enum { LATENCIES_OF_A_FULL_BUNDLE = 32, MOST_DELAYED = 4096 };
/* Each key takes a pass over its sequence, so a long one is searched only for the commonest keys. */
enum { MOST_ITEMS_SEARCHED = 1 << 22, FEWEST_KEYS = 64 };

typedef struct combiner {
  const tutti_workbench *bench;
  GPtrArray *sequence;
  uint64_t key;
  tutti_collective model; /* One of that key. */
  int64_t small_bytes, full_bytes;
  bool *is_delayed; /* By place. */
  double *staged;   /* The staging that bundles have taken in the queue of this key. */
} combiner;

/* 0 if it cannot be combined. */
static uint64_t key_of(const tutti_workbench *bench, const tutti_item *item) {
  if (!tutti_is_free_start(item)) return 0;
  const tutti_collective *collective = tutti_collective_of(bench->outline, item);
  if (collective->op == TUTTI_RAGGED_ALL_TO_ALL || collective->has_dynamic_root || collective->has_own_algorithm)
    return 0;
  const tutti_start *start = &item->thunk.start;
  for (int i = 1; i < item->thunk.input_count; i++)
    if (start->types[i] != start->types[0]) return 0;
  const int parts[] = {(int)start->types[0], start->is_async, (int)start->stream_kind};
  return tutti_hash_bytes(tutti_manner_of(bench->outline, item), parts, sizeof parts) | 1;
}

static tutti_collective priced(const combiner *combiner, tutti_collective collective, int64_t bytes, bool is_packed) {
  collective.bytes = bytes;
  collective.is_packed = is_packed;
  tutti_choose_again(combiner->bench->before, combiner->bench->options, combiner->bench->quotes, &collective);
  return collective;
}

static double time_us(const combiner *combiner, int64_t bytes, bool is_packed) {
  return priced(combiner, combiner->model, bytes, is_packed).time_us;
}

/* A size is small if two of it are quicker as one, packing and all. */
static void find_thresholds(combiner *combiner) {
  int64_t bytes = 1;
  while (bytes < TUTTI_MAX_PACKED_BYTES / 4 && time_us(combiner, 2 * bytes, true) < 2 * time_us(combiner, bytes, false))
    bytes *= 2;
  combiner->small_bytes = bytes - 1;
  const double full_us = LATENCIES_OF_A_FULL_BUNDLE * time_us(combiner, 1, false);
  for (bytes *= 2; bytes < TUTTI_MAX_PACKED_BYTES && time_us(combiner, bytes, false) < full_us;) bytes *= 2;
  combiner->full_bytes = bytes;
}

static int64_t bytes_of(const tutti_item *start) {
  return MAX(tutti_slices_bytes(start->thunk.inputs, start->thunk.input_count),
             tutti_slices_bytes(start->thunk.outputs, start->thunk.output_count));
}

/* A bundle has one done, which cannot also wait for a barrier or a fence that comes after a member's start. */
static bool may_end_at_once(const tutti_item *start) {
  for (int i = 0; i < start->done->need_count; i++)
    if (start->done->needs[i]->place > start->place) return false;
  return true;
}

static bool is_candidate(const combiner *combiner, const tutti_item *item) {
  return key_of(combiner->bench, item) == combiner->key && bytes_of(item) <= combiner->small_bytes &&
         may_end_at_once(item);
}

static bool needs_a_delayed(const combiner *combiner, const tutti_item *item, int first) {
  for (int i = 0; i < item->need_count; i++) {
    const tutti_item *need = item->needs[i];
    if (!need->is_dropped && need->place >= first && combiner->is_delayed[need->place]) return true;
  }
  return false;
}

typedef struct burden {
  const tutti_headroom *headroom;
  double bytes;
} burden;

static void add_burden(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  burden *burden = context;
  burden->bytes += tutti_temporary_bytes(burden->headroom, slice.buffer);
}

/* Staging is there all the time. Beyond a pair, a queue takes no more than it leaves to other queues and passes. */
static bool has_room_to_stage(const combiner *combiner, double bytes, guint members) {
  const tutti_headroom *headroom = combiner->bench->headroom;
  const double growth = bytes - *combiner->staged;
  return growth <= 0 || tutti_headroom_allows(headroom, 0, headroom->leaves, growth + (members > 2 ? bytes : 0));
}

static double staging_of(const tutti_slice *slices, int count, int64_t *sum) {
  return (double)tutti_packed_bytes(*sum += tutti_slices_bytes(slices, count));
}

/* Lists the members of the bundle that begins at `first`, and marks what must wait for it. Whatever waits keeps its
 * operands for longer. */
static void gather(const combiner *combiner, int first, GPtrArray *members) {
  const tutti_headroom *headroom = combiner->bench->headroom;
  const int from = tutti_item_at(combiner->sequence, first)->first;
  burden burden = {headroom, 0};
  double taken = 0, staged = *combiner->staged;
  int64_t bytes = 0, inputs = 0, outputs = 0;
  for (int place = first, delayed = 0; place < (int)combiner->sequence->len && delayed < MOST_DELAYED; place++) {
    tutti_item *item = tutti_item_at(combiner->sequence, place);
    combiner->is_delayed[place] = false;
    if (item->is_dropped) continue;
    const bool waits = needs_a_delayed(combiner, item, first), joins = !waits && is_candidate(combiner, item);
    if (item->liberty == TUTTI_BARRIER || (joins && (bytes += bytes_of(item)) > combiner->full_bytes)) break;
    if (!waits && !joins) continue;
    combiner->is_delayed[place] = true;
    delayed += item->thunk.kind != TUTTI_THUNK_DONE && !joins;
    if (!item->start) tutti_visit_slices(item, add_burden, &burden);
    if (!joins) continue;
    const double staging = staging_of(item->thunk.inputs, item->thunk.input_count, &inputs) +
                           staging_of(item->thunk.outputs, item->thunk.output_count, &outputs);
    const double needed = burden.bytes + MAX(staging - *combiner->staged, 0);
    if (members->len && !(tutti_headroom_allows(headroom, from, item->end, needed) &&
                          has_room_to_stage(combiner, staging, members->len + 1)))
      break;
    staged = MAX(staged, staging);
    g_ptr_array_add(members, item);
    taken = burden.bytes;
  }
  if (members->len < 2) return;
  tutti_headroom_take(headroom, from, tutti_item_at(members, (int)members->len - 1)->end, taken);
  tutti_headroom_take(headroom, 0, headroom->leaves, staged - *combiner->staged);
  *combiner->staged = staged;
}

/* The first member takes the operands of all, and the earliest done finishes it. */
static void pack(const combiner *combiner, const GPtrArray *members, tutti_collective collective) {
  tutti_arena *arena = combiner->bench->outline->draft->plan->arena;
  g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(tutti_slice)),
                    outputs = g_array_new(FALSE, FALSE, sizeof(tutti_slice));
  g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(tutti_type));
  tutti_item *start = members->pdata[0], *done = start->done;
  const char **names = tutti_arena_new(arena, const char *, members->len);
  g_autoptr(GString) signature = g_string_new(NULL);
  for (guint i = 0; i < members->len; i++) {
    tutti_item *member = members->pdata[i];
    g_string_append_printf(signature, "%s%s", i ? "; " : "",
                           tutti_collective_of(combiner->bench->outline, member)->signature);
    names[i] = tutti_collective_of(combiner->bench->outline, member)->name;
    g_array_append_vals(inputs, member->thunk.inputs, (guint)member->thunk.input_count);
    g_array_append_vals(outputs, member->thunk.outputs, (guint)member->thunk.output_count);
    g_array_append_vals(types, member->thunk.start.types, (guint)member->thunk.input_count);
    member->is_dropped = member->done->is_dropped = true;
    if (member->done->place < done->place) done = member->done;
  }
  collective.signature = tutti_arena_strdup(arena, signature->str);
  collective.members = names;
  collective.member_count = (int)members->len;
  collective.name = tutti_arena_printf(arena, "%s+%u", collective.name, members->len - 1);
  start->thunk = (tutti_thunk){TUTTI_THUNK_START,
                               collective.name,
                               (int)inputs->len,
                               (int)outputs->len,
                               tutti_arena_keep(arena, inputs),
                               tutti_arena_keep(arena, outputs),
                               .start = start->thunk.start};
  start->thunk.start.types = tutti_arena_keep(arena, types);
  tutti_outline_recast(combiner->bench->outline, start, collective);
  start->is_dropped = done->is_dropped = false;
  start->done = done;
  done->start = start;
  done->thunk.name = collective.name;
}

/* Moves what is delayed behind the rest. Gives the new place of the first, which is the bundle's start. */
static int sink(const combiner *combiner, int first, int last) {
  g_autoptr(GPtrArray) delayed = g_ptr_array_new();
  int next = first;
  for (int place = first; place <= last; place++) {
    tutti_item *item = tutti_item_at(combiner->sequence, place);
    if (combiner->is_delayed[place])
      g_ptr_array_add(delayed, item);
    else
      combiner->sequence->pdata[item->place = next++] = item;
  }
  for (guint i = 0; i < delayed->len; i++)
    combiner->sequence->pdata[tutti_item_at(delayed, (int)i)->place = next + (int)i] = delayed->pdata[i];
  return next;
}

/* In a chain of candidates that each need the last, gather() would look far ahead from every link and find nothing.
 * Gives the first link that is near enough to the chain's end to find a partner, or else the last. */
static int skip_chain(const combiner *combiner, int first, int *out_end) {
  g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(int));
  int place = first;
  for (int last = first; place < (int)combiner->sequence->len; place++) {
    const tutti_item *item = tutti_item_at(combiner->sequence, place);
    combiner->is_delayed[place] = place == first || (!item->is_dropped && needs_a_delayed(combiner, item, last));
    if (!is_candidate(combiner, item)) continue;
    if (!combiner->is_delayed[place]) break;
    last = place;
    g_array_append_val(links, place);
  }
  *out_end = place;
  const guint near = place == (int)combiner->sequence->len ? 1 : MIN(links->len, MOST_DELAYED);
  return g_array_index(links, int, links->len - near);
}

static int combine_key(combiner *combiner) {
  int combined = 0;
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  for (int place = 0, chain_end = 0; place < (int)combiner->sequence->len; place++) {
    if (!is_candidate(combiner, tutti_item_at(combiner->sequence, place))) continue;
    if (place >= chain_end) place = skip_chain(combiner, place, &chain_end);
    g_ptr_array_set_size(members, 0);
    gather(combiner, place, members);
    if (members->len < 2) continue;
    int64_t bytes = 0;
    double apart_us = 0;
    for (guint i = 0; i < members->len; i++) {
      bytes += bytes_of(members->pdata[i]);
      apart_us += tutti_collective_of(combiner->bench->outline, members->pdata[i])->time_us;
    }
    const tutti_collective whole =
        priced(combiner, *tutti_collective_of(combiner->bench->outline, members->pdata[0]), bytes, true);
    const int last = tutti_item_at(members, (int)members->len - 1)->place;
    if (whole.time_us >= apart_us) continue;
    pack(combiner, members, whole);
    place = sink(combiner, place, last);
    combined += (int)members->len;
  }
  return combined;
}

static int commonest_first(gconstpointer a, gconstpointer b, gpointer counts) {
  return TUTTI_COMPARE(GPOINTER_TO_INT(g_hash_table_lookup(counts, &((const combiner *)b)->key)),
                       GPOINTER_TO_INT(g_hash_table_lookup(counts, &((const combiner *)a)->key)));
}

static int combine_in(const tutti_workbench *bench, GPtrArray *sequence, double *staged_by_queue) {
  g_autoptr(GHashTable) counts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr(GArray) combiners = g_array_new(FALSE, FALSE, sizeof(combiner));
  g_autofree bool *is_delayed = g_new0(bool, sequence->len + 1);
  for (guint i = 0; i < sequence->len; i++) {
    const uint64_t key = key_of(bench, sequence->pdata[i]);
    if (!key) continue;
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, &key)) + 1;
    g_hash_table_replace(counts, g_memdup2(&key, sizeof key), GINT_TO_POINTER(count));
    const tutti_item *item = sequence->pdata[i];
    const tutti_collective *model = tutti_collective_of(bench->outline, item);
    const combiner each = {bench,
                           sequence,
                           key,
                           *model,
                           .is_delayed = is_delayed,
                           .staged = &staged_by_queue[tutti_packing_queue(model, &item->thunk.start)]};
    if (count == 2) g_array_append_val(combiners, each);
  }
  const guint most_keys = MAX(MOST_ITEMS_SEARCHED / (sequence->len + 1), FEWEST_KEYS);
  if (combiners->len > most_keys) g_array_sort_with_data(combiners, commonest_first, counts);
  int combined = 0;
  for (guint i = 0; i < MIN(combiners->len, most_keys); i++) {
    tutti_link_items(bench->outline, sequence);
    find_thresholds(&g_array_index(combiners, combiner, i));
    combined += combine_key(&g_array_index(combiners, combiner, i));
  }
  return combined;
}

int tutti_combine_collectives(const tutti_workbench *bench) {
  g_autofree double *staged_by_queue = g_new0(double, tutti_packing_queue_count(bench->before) + 1);
  int combined = 0;
  for (guint i = 0; i < bench->outline->sequences->len; i++)
    combined += combine_in(bench, bench->outline->sequences->pdata[i], staged_by_queue);
  return combined;
}
