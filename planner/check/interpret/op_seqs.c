/* Groups the communication thunks of a plan into op sequences. */
#include "planner/check/interpret/op_seqs.h"

#include "base/hash.h"

typedef struct builder {
  const tutti_plan *plan;
  tutti_class_store *store;
  const int *device_of;
  const tutti_rank_map **rank_maps; /* By group set, once they are needed. */
  GArray *op_seqs;
  GHashTable *index_of; /* By an op sequence's digest, plus one. */
  const tutti_matching *matching;
  int *first_op_seq; /* By channel, for its receives and then its sends. */
} builder;

static int *new_none_list(tutti_arena *arena, int count) {
  int *list = tutti_arena_new(arena, int, (size_t)count);
  for (int i = 0; i < count; i++) list[i] = TUTTI_NONE;
  return list;
}

static const tutti_rank_map *rank_map_of(const builder *builder, int set) {
  if (builder->rank_maps[set]) return builder->rank_maps[set];
  tutti_arena *arena = builder->store->arena;
  const tutti_groups *groups = builder->plan->group_sets[set];
  const int devices = builder->store->devices;
  int *members = tutti_arena_new(arena, int, (size_t)tutti_groups_total(groups));
  int *group_of = new_none_list(arena, devices), *rank_of = new_none_list(arena, devices);
  for (int group = 0; group < groups->count; group++)
    for (int i = groups->starts[group]; i < groups->starts[group + 1]; i++) {
      members[i] = builder->device_of[groups->ids[i]];
      group_of[members[i]] = group;
      rank_of[members[i]] = i - groups->starts[group];
    }
  g_autofree uint64_t *labels = g_new(uint64_t, devices);
  for (int device = 0; device < devices; device++)
    labels[device] = (uint64_t)(group_of[device] == TUTTI_NONE ? devices + device : group_of[device]);
  tutti_rank_map rank_map = {
      {groups->count, groups->starts, members}, group_of, rank_of, .classes = tutti_classes_by(builder->store, labels)};
  for (int device = 0; device < devices; device++) labels[device] = (uint64_t)rank_of[device];
  rank_map.ranks = tutti_classes_by(builder->store, labels);
  return builder->rank_maps[set] = tutti_arena_copy(arena, &rank_map, 1, sizeof rank_map);
}

/* Returns the index stored under `key`. If there is none, it stores and returns `index`. */
static int first_with(const builder *builder, uint64_t key, int index) {
  const int known = GPOINTER_TO_INT(g_hash_table_lookup(builder->index_of, &key));
  if (!known) g_hash_table_insert(builder->index_of, g_memdup2(&key, sizeof key), GINT_TO_POINTER(index + 1));
  return known ? known - 1 : index;
}

static uint64_t digest_of_pairs(uint64_t digest, const tutti_groups *pairs) {
  return tutti_hash_bytes(digest, pairs->ids, (size_t)tutti_groups_total(pairs) * sizeof(int));
}

static int add_collective_op_seq(const builder *builder, const tutti_start *start) {
  const int set = builder->plan->collectives[start->collective].groups, next = (int)builder->op_seqs->len;
  const int parts[] = {set, start->is_async, (int)start->stream_kind};
  const int index = first_with(builder, tutti_hash_bytes('c', parts, sizeof parts), next);
  if (index < next) return index;
  const tutti_op_seq op_seq = {rank_map_of(builder, set), tutti_stream_id(start->is_async, start->stream_kind),
                               .first_of_channel = index};
  g_array_append_val(builder->op_seqs, op_seq);
  return index;
}

static int add_p2p_op_seq(const builder *builder, int own) {
  const tutti_transfer *transfer = &builder->plan->transfers[own];
  const int64_t parts[] = {transfer->channel, transfer->groups, transfer->is_send};
  const int next = (int)builder->op_seqs->len;
  const int index =
      first_with(builder, digest_of_pairs(tutti_hash_bytes('r', parts, sizeof parts), transfer->pairs), next);
  if (index < next) return index;
  const tutti_op_seq op_seq = {
      rank_map_of(builder, transfer->groups), .p2p = transfer,
      .ends = tutti_arena_new(builder->store->arena, tutti_op_seq_end, (size_t)builder->store->devices),
      .first_of_channel =
          first_with(builder, tutti_hash_int('h', (uint64_t)builder->matching->component_of[own]), index)};
  for (int device = 0; device < builder->store->devices; device++) op_seq.ends[device].partner = TUTTI_NONE;
  for (int pair = 0; pair < transfer->pairs->count; pair++) {
    const int channel = builder->matching->channel_of[own][pair], *ranks = tutti_group(transfer->pairs, pair);
    int *first = &builder->first_op_seq[2 * channel + transfer->is_send];
    if (*first == TUTTI_NONE) *first = index;
    for (int group = 0; group < op_seq.rank_map->groups.count; group++) {
      const int *members = tutti_group(&op_seq.rank_map->groups, group);
      op_seq.ends[members[ranks[!transfer->is_send]]] =
          (tutti_op_seq_end){members[ranks[transfer->is_send]], pair, channel, *first,
                             .capacity = builder->matching->channels[channel].capacity};
    }
  }
  builder->store->work += builder->store->devices;
  g_array_append_val(builder->op_seqs, op_seq);
  return index;
}

static void connect_p2p_op_seqs(const builder *builder) {
  for (guint i = 0; i < builder->op_seqs->len; i++) {
    const tutti_op_seq *op_seq = &g_array_index(builder->op_seqs, tutti_op_seq, i);
    for (tutti_op_seq_end *end = op_seq->ends; op_seq->p2p && end < op_seq->ends + builder->store->devices; end++)
      if (end->partner != TUTTI_NONE) end->other = builder->first_op_seq[2 * end->channel + !op_seq->p2p->is_send];
  }
}

/* Permutes with equal pairs share one list. */
static const int *const *find_sources(const builder *builder) {
  const tutti_plan *plan = builder->plan;
  int **sources = tutti_arena_new(builder->store->arena, int *, (size_t)plan->collective_count);
  for (int i = 0; i < plan->collective_count && builder->store->work < TUTTI_MAX_WORK; i++) {
    const tutti_groups *pairs = plan->collectives[i].pairs;
    if (!pairs) continue;
    const int set = plan->collectives[i].groups;
    sources[i] = sources[first_with(builder, digest_of_pairs(tutti_hash_int('p', (uint64_t)set), pairs), i)];
    if (sources[i]) continue;
    builder->store->work += tutti_group_size(plan->group_sets[set], 0);
    sources[i] = new_none_list(builder->store->arena, tutti_group_size(plan->group_sets[set], 0));
    for (int pair = 0; pair < pairs->count; pair++) sources[i][tutti_group(pairs, pair)[1]] = *tutti_group(pairs, pair);
  }
  return (const int *const *)sources;
}

bool tutti_op_seqs_build(const tutti_plan *plan, tutti_class_store *store, tutti_op_seqs *out_op_seqs) {
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &(int){0});
  g_autoptr(GArray) op_seqs = g_array_new(FALSE, FALSE, sizeof(tutti_op_seq));
  g_autoptr(GHashTable) index_of = tutti_int64_table_new();
  g_auto(tutti_matching) matching = tutti_match_transfers(plan);
  tutti_arena_retain(store->arena, matching.arena);
  const builder builder = {
      plan,    store,    device_of, tutti_arena_alloc(store->arena, (size_t)plan->group_set_count, sizeof(void *)),
      op_seqs, index_of, &matching, new_none_list(store->arena, 2 * matching.channel_count)};
  int *op_seq_of = new_none_list(store->arena, plan->thunk_count);
  for (int i = 0; i < plan->thunk_count && store->work < TUTTI_MAX_WORK; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->kind == TUTTI_THUNK_START) op_seq_of[i] = add_collective_op_seq(&builder, &thunk->start);
    if (thunk->kind == TUTTI_THUNK_DONE) op_seq_of[i] = op_seq_of[thunk->start_thunk];
    if (tutti_thunk_is_transfer(thunk)) op_seq_of[i] = add_p2p_op_seq(&builder, thunk->transfer);
  }
  connect_p2p_op_seqs(&builder);
  *out_op_seqs = (tutti_op_seqs){plan,      (int)op_seqs->len,      tutti_arena_keep(store->arena, op_seqs),
                                 op_seq_of, find_sources(&builder), matching};
  return store->work < TUTTI_MAX_WORK;
}

int tutti_source_in(const tutti_op_seqs *op_seqs, int start, int device) {
  const tutti_rank_map *rank_map = tutti_op_seq_of(op_seqs, start)->rank_map;
  if (rank_map->group_of[device] == TUTTI_NONE) return TUTTI_NONE;
  const int *sources = op_seqs->sources_of[op_seqs->plan->thunks[start].start.collective];
  const int rank = sources ? sources[rank_map->rank_of[device]] : 0;
  return rank == TUTTI_NONE ? TUTTI_NONE : tutti_group(&rank_map->groups, rank_map->group_of[device])[rank];
}

bool tutti_is_on_op_seq(const tutti_op_seq *op_seq, int device) {
  if (op_seq->p2p) return op_seq->ends[device].partner != TUTTI_NONE;
  const int group = op_seq->rank_map->group_of[device];
  return group != TUTTI_NONE && tutti_group_size(&op_seq->rank_map->groups, group) > 1;
}
