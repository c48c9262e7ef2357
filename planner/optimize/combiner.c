/* The collective combiner. It merges small collectives that do the same operation on the same groups, so that they pay
 * their latency once. The combined collective takes the position of its last member, and the users of earlier members
 * are delayed until after it. */
#include "base/hash.h"
#include "planner/optimize/passes.h"
#include "planner/select/select_algorithm.h"
#include "thunks/comm/staging.h"

/* A combined collective is full once its time is this many latencies, since growing it further gains little. */
enum { LATENCIES_WHEN_FULL = 32, MAX_DELAYED = 4096 };
/* Each key costs one pass over the sequence, so a long sequence is searched only for its most frequent keys. */
enum { MAX_NODES_SEARCHED = 1 << 22, MIN_KEYS = 64 };

typedef struct combiner {
  const tutti_pass_context *pass;
  GPtrArray *sequence;
  uint64_t key;
  const uint64_t *key_of;   /* By the thunk of a movable start. */
  tutti_collective example; /* Any one collective with this key. */
  int64_t small_bytes, full_bytes;
  bool *is_delayed; /* By position. */
  double *staged;   /* The staging bytes reserved so far in this key's packing queue. */
} combiner;

/* Returns a key that is equal for starts that can be combined, or 0 if this node cannot be. */
static uint64_t key_of(const tutti_pass_context *pass, const tutti_dep_node *node) {
  if (!tutti_is_movable_start(node)) return 0;
  const tutti_collective *collective = tutti_collective_of(pass->graph, node);
  if (collective->op == TUTTI_RAGGED_ALL_TO_ALL || collective->has_dynamic_root || collective->has_own_algorithm)
    return 0;
  const tutti_start *start = &node->thunk->start;
  for (int i = 1; i < node->thunk->input_count; i++)
    if (start->types[i] != start->types[0]) return 0;
  const int parts[] = {(int)start->types[0], start->is_async, (int)start->stream_kind};
  return tutti_hash_bytes(tutti_op_key(pass->graph, node), parts, sizeof parts) | 1;
}

static tutti_collective priced(const combiner *combiner, tutti_collective collective, int64_t bytes, bool is_packed) {
  collective.bytes = bytes;
  collective.is_packed = is_packed;
  tutti_reselect_algorithm(combiner->pass->before, combiner->pass->options, combiner->pass->cost_cache, &collective);
  return collective;
}

static double time_us(const combiner *combiner, int64_t bytes, bool is_packed) {
  return priced(combiner, combiner->example, bytes, is_packed).time_us;
}

/* A size counts as small if two collectives of that size are faster combined, including the time to pack them. */
static void find_thresholds(combiner *combiner) {
  int64_t bytes = 1;
  while (bytes < TUTTI_MAX_PACKED_BYTES / 4 && time_us(combiner, 2 * bytes, true) < 2 * time_us(combiner, bytes, false))
    bytes *= 2;
  combiner->small_bytes = bytes - 1;
  const double full_us = LATENCIES_WHEN_FULL * time_us(combiner, 1, false);
  for (bytes *= 2; bytes < TUTTI_MAX_PACKED_BYTES && time_us(combiner, bytes, false) < full_us;) bytes *= 2;
  combiner->full_bytes = bytes;
}

static int64_t bytes_of(const tutti_dep_node *start) {
  return MAX(tutti_slices_bytes(start->thunk->inputs, start->thunk->input_count),
             tutti_slices_bytes(start->thunk->outputs, start->thunk->output_count));
}

/* A combined collective has only one done. That cannot also wait for a barrier or control dependency that follows a
 * member's start. */
static bool can_share_done(const tutti_dep_node *start) {
  for (int i = 0; i < start->done->dep_count; i++)
    if (start->done->deps[i]->position > start->position) return false;
  return true;
}

static bool is_candidate(const combiner *combiner, const tutti_dep_node *node) {
  return tutti_is_movable_start(node) && combiner->key_of[node->first] == combiner->key &&
         bytes_of(node) <= combiner->small_bytes && can_share_done(node);
}

static bool depends_on_delayed(const combiner *combiner, const tutti_dep_node *node, int first) {
  for (int i = 0; i < node->dep_count; i++) {
    const tutti_dep_node *dep = node->deps[i];
    if (!dep->is_dropped && dep->position >= first && combiner->is_delayed[dep->position]) return true;
  }
  return false;
}

typedef struct delay_cost {
  const tutti_memory_budget *budget;
  double bytes;
} delay_cost;

static void add_delay_cost(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  delay_cost *delay_cost = context;
  delay_cost->bytes += tutti_temporary_bytes(delay_cost->budget, slice.buffer);
}

/* Staging memory is live for the whole plan. So beyond two members, a queue may take at most half of what is left, to
 * leave room for other queues and passes. */
static bool has_room_to_stage(const combiner *combiner, double bytes, guint members) {
  const tutti_memory_budget *budget = combiner->pass->budget;
  const double growth = bytes - *combiner->staged;
  return growth <= 0 || tutti_memory_budget_allows(budget, 0, budget->leaves, growth + (members > 2 ? bytes : 0));
}

static double staging_of(const tutti_slice *slices, int count, int64_t *sum) {
  return (double)tutti_packed_bytes(*sum += tutti_slices_bytes(slices, count));
}

/* Selects the members of a combined collective that begins at `first`, and marks the nodes that must be delayed behind
 * it. Delayed nodes keep their operands live for longer, which counts against the memory budget. */
static void select_members(const combiner *combiner, int first, GPtrArray *members) {
  const tutti_memory_budget *budget = combiner->pass->budget;
  const int from = tutti_dep_node_at(combiner->sequence, first)->first;
  delay_cost delay_cost = {budget, 0};
  double taken = 0, staged = *combiner->staged;
  int64_t bytes = 0, inputs = 0, outputs = 0;
  for (int position = first, delayed = 0; position < (int)combiner->sequence->len && delayed < MAX_DELAYED;
       position++) {
    tutti_dep_node *node = tutti_dep_node_at(combiner->sequence, position);
    combiner->is_delayed[position] = false;
    if (node->is_dropped) continue;
    const bool waits = depends_on_delayed(combiner, node, first), joins = !waits && is_candidate(combiner, node);
    if (node->mobility == TUTTI_BARRIER || (joins && (bytes += bytes_of(node)) > combiner->full_bytes)) break;
    if (!waits && !joins) continue;
    combiner->is_delayed[position] = true;
    delayed += node->thunk->kind != TUTTI_THUNK_DONE && !joins;
    if (!node->start) tutti_visit_slices(node, add_delay_cost, &delay_cost);
    if (!joins) continue;
    const double staging = staging_of(node->thunk->inputs, node->thunk->input_count, &inputs) +
                           staging_of(node->thunk->outputs, node->thunk->output_count, &outputs);
    const double needed = delay_cost.bytes + MAX(staging - *combiner->staged, 0);
    if (members->len && !(tutti_memory_budget_allows(budget, from, node->end, needed) &&
                          has_room_to_stage(combiner, staging, members->len + 1)))
      break;
    staged = MAX(staged, staging);
    g_ptr_array_add(members, node);
    taken = delay_cost.bytes;
  }
  if (members->len < 2) return;
  tutti_memory_budget_reserve(budget, from, tutti_dep_node_at(members, (int)members->len - 1)->end, taken);
  tutti_memory_budget_reserve(budget, 0, budget->leaves, staged - *combiner->staged);
  *combiner->staged = staged;
}

/* Moves all members' operands to the first member. The earliest of their dones completes it. */
static void merge_members(const combiner *combiner, const GPtrArray *members, tutti_collective collective) {
  const tutti_dep_graph *graph = combiner->pass->graph;
  tutti_arena *arena = graph->builder->plan->arena;
  g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(tutti_slice)),
                    outputs = g_array_new(FALSE, FALSE, sizeof(tutti_slice));
  g_autoptr(GArray) types = g_array_new(FALSE, FALSE, sizeof(tutti_type));
  tutti_dep_node *start = members->pdata[0], *done = start->done;
  const char **names = tutti_arena_new(arena, const char *, members->len);
  g_autoptr(GString) signature = g_string_new(NULL);
  for (guint i = 0; i < members->len; i++) {
    tutti_dep_node *member = members->pdata[i];
    g_string_append_printf(signature, "%s%s", i ? "; " : "", tutti_collective_of(graph, member)->signature);
    names[i] = tutti_collective_of(graph, member)->name;
    g_array_append_vals(inputs, member->thunk->inputs, (guint)member->thunk->input_count);
    g_array_append_vals(outputs, member->thunk->outputs, (guint)member->thunk->output_count);
    g_array_append_vals(types, member->thunk->start.types, (guint)member->thunk->input_count);
    member->is_dropped = member->done->is_dropped = true;
    if (member->done->position < done->position) done = member->done;
  }
  collective.signature = tutti_arena_strdup(arena, signature->str);
  collective.members = names;
  collective.member_count = (int)members->len;
  collective.name = tutti_arena_printf(arena, "%s+%u", collective.name, members->len - 1);
  tutti_thunk *merged = tutti_edit_thunk(graph, start);
  *merged = (tutti_thunk){.kind = TUTTI_THUNK_START,
                          .name = collective.name,
                          .input_count = (int)inputs->len,
                          .output_count = (int)outputs->len,
                          .inputs = tutti_arena_keep(graph->arena, inputs),
                          .outputs = tutti_arena_keep(graph->arena, outputs),
                          .start = merged->start};
  merged->start.types = tutti_arena_keep(arena, types);
  tutti_dep_graph_set_collective(graph, start, collective);
  start->is_dropped = done->is_dropped = false;
  start->done = done;
  done->start = start;
  tutti_edit_thunk(graph, done)->name = collective.name;
}

/* Moves the delayed nodes behind the others. Returns the new position of the first one, which is the combined start. */
static int sink(const combiner *combiner, int first, int last) {
  g_autoptr(GPtrArray) delayed = g_ptr_array_new();
  int next = first;
  for (int position = first; position <= last; position++) {
    tutti_dep_node *node = tutti_dep_node_at(combiner->sequence, position);
    if (combiner->is_delayed[position])
      g_ptr_array_add(delayed, node);
    else
      combiner->sequence->pdata[node->position = next++] = node;
  }
  for (guint i = 0; i < delayed->len; i++)
    combiner->sequence->pdata[tutti_dep_node_at(delayed, (int)i)->position = next + (int)i] = delayed->pdata[i];
  return next;
}

/* In a chain of candidates that each depend on the previous one, select_members() would scan far ahead from each and
 * find nothing. Returns the first candidate that is near enough to the chain's end to find a partner, or else the
 * last. */
static int skip_chain(const combiner *combiner, int first, int *out_end) {
  g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(int));
  int position = first;
  for (int last = first; position < (int)combiner->sequence->len; position++) {
    const tutti_dep_node *node = tutti_dep_node_at(combiner->sequence, position);
    combiner->is_delayed[position] =
        position == first || (!node->is_dropped && depends_on_delayed(combiner, node, last));
    if (!is_candidate(combiner, node)) continue;
    if (!combiner->is_delayed[position]) break;
    last = position;
    g_array_append_val(chain, position);
  }
  *out_end = position;
  const guint near = position == (int)combiner->sequence->len ? 1 : MIN(chain->len, MAX_DELAYED);
  return g_array_index(chain, int, chain->len - near);
}

static int combine_key(combiner *combiner) {
  int combined = 0;
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  for (int position = 0, chain_end = 0; position < (int)combiner->sequence->len; position++) {
    if (!is_candidate(combiner, tutti_dep_node_at(combiner->sequence, position))) continue;
    if (position >= chain_end) position = skip_chain(combiner, position, &chain_end);
    g_ptr_array_set_size(members, 0);
    select_members(combiner, position, members);
    if (members->len < 2) continue;
    int64_t bytes = 0;
    double separate_us = 0;
    for (guint i = 0; i < members->len; i++) {
      bytes += bytes_of(members->pdata[i]);
      separate_us += tutti_collective_of(combiner->pass->graph, members->pdata[i])->time_us;
    }
    const tutti_collective whole =
        priced(combiner, *tutti_collective_of(combiner->pass->graph, members->pdata[0]), bytes, true);
    const int last = tutti_dep_node_at(members, (int)members->len - 1)->position;
    if (whole.time_us >= separate_us) continue;
    merge_members(combiner, members, whole);
    position = sink(combiner, position, last);
    combined += (int)members->len;
  }
  return combined;
}

static int most_frequent_first(gconstpointer a, gconstpointer b, gpointer counts) {
  return TUTTI_COMPARE(GPOINTER_TO_INT(g_hash_table_lookup(counts, &((const combiner *)b)->key)),
                       GPOINTER_TO_INT(g_hash_table_lookup(counts, &((const combiner *)a)->key)));
}

static int combine_in(const tutti_pass_context *pass, GPtrArray *sequence, uint64_t *keys, double *staged_by_queue) {
  g_autoptr(GHashTable) counts = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GArray) combiners = g_array_new(FALSE, FALSE, sizeof(combiner));
  g_autofree bool *is_delayed = g_new0(bool, sequence->len + 1);
  for (guint i = 0; i < sequence->len; i++) {
    const tutti_dep_node *node = sequence->pdata[i];
    const uint64_t key = key_of(pass, node);
    if (!key) continue;
    keys[node->first] = key;
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, &key)) + 1;
    g_hash_table_insert(counts, &keys[node->first], GINT_TO_POINTER(count));
    const tutti_collective *example = tutti_collective_of(pass->graph, node);
    const combiner each = {pass,
                           sequence,
                           key,
                           keys,
                           *example,
                           .is_delayed = is_delayed,
                           .staged = &staged_by_queue[tutti_packing_queue(example, &node->thunk->start)]};
    if (count == 2) g_array_append_val(combiners, each);
  }
  const guint most_keys = MAX(MAX_NODES_SEARCHED / (sequence->len + 1), MIN_KEYS);
  if (combiners->len > most_keys) g_array_sort_with_data(combiners, most_frequent_first, counts);
  int combined = 0;
  for (guint i = 0, has_changed = true; i < MIN(combiners->len, most_keys); i++) {
    if (has_changed) tutti_find_deps(pass->graph, sequence);
    find_thresholds(&g_array_index(combiners, combiner, i));
    const int members = combine_key(&g_array_index(combiners, combiner, i));
    has_changed = members > 0;
    combined += members;
  }
  return combined;
}

int tutti_combine_collectives(const tutti_pass_context *pass) {
  g_autofree uint64_t *keys = g_new0(uint64_t, pass->graph->source->thunks->len + 1);
  g_autofree double *staged_by_queue = g_new0(double, tutti_packing_queue_count(pass->before) + 1);
  int combined = 0;
  for (guint i = 0; i < pass->graph->sequences->len; i++)
    combined += combine_in(pass, pass->graph->sequences->pdata[i], keys, staged_by_queue);
  return combined;
}
