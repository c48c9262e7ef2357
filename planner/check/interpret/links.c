#include "planner/check/interpret/links.h"

#include "base/hash.h"

typedef struct layer {
  const tutti_plan *plan;
  tutti_class_store *store;
  const int *device_of;
  const tutti_seating **seatings; /* By group set, once they are needed. */
  GArray *links;
  GHashTable *index_of; /* By a link's digest, plus one. */
  const tutti_matching *matching;
  int *first_link; /* By channel, for its receives and then its sends. */
} layer;

static int *nobodies(tutti_arena *arena, int count) {
  int *list = tutti_arena_new(arena, int, (size_t)count);
  for (int i = 0; i < count; i++) list[i] = TUTTI_NOBODY;
  return list;
}

static const tutti_seating *seating_of(const layer *layer, int set) {
  if (layer->seatings[set]) return layer->seatings[set];
  tutti_arena *arena = layer->store->arena;
  const tutti_groups *groups = layer->plan->group_sets[set];
  const int devices = layer->store->devices;
  int *members = tutti_arena_new(arena, int, (size_t)tutti_groups_total(groups));
  int *group_of = nobodies(arena, devices), *rank_of = nobodies(arena, devices);
  for (int group = 0; group < groups->count; group++)
    for (int i = groups->starts[group]; i < groups->starts[group + 1]; i++) {
      members[i] = layer->device_of[groups->ids[i]];
      group_of[members[i]] = group;
      rank_of[members[i]] = i - groups->starts[group];
    }
  g_autofree uint64_t *labels = g_new(uint64_t, devices);
  for (int device = 0; device < devices; device++)
    labels[device] = (uint64_t)(group_of[device] == TUTTI_NOBODY ? devices + device : group_of[device]);
  tutti_seating seating = {
      {groups->count, groups->starts, members}, group_of, rank_of, .classes = tutti_classes_by(layer->store, labels)};
  for (int device = 0; device < devices; device++) labels[device] = (uint64_t)rank_of[device];
  seating.ranks = tutti_classes_by(layer->store, labels);
  return layer->seatings[set] = tutti_arena_copy(arena, &seating, 1, sizeof seating);
}

/* The index that was first filed under `key`, which is `index` if there was none. */
static int first_with(const layer *layer, uint64_t key, int index) {
  const int known = GPOINTER_TO_INT(g_hash_table_lookup(layer->index_of, &key));
  if (!known) g_hash_table_insert(layer->index_of, g_memdup2(&key, sizeof key), GINT_TO_POINTER(index + 1));
  return known ? known - 1 : index;
}

static uint64_t digest_of_pairs(uint64_t digest, const tutti_groups *pairs) {
  return tutti_hash_bytes(digest, pairs->ids, (size_t)tutti_groups_total(pairs) * sizeof(int));
}

static int add_cliques(const layer *layer, const tutti_start *start) {
  const int set = layer->plan->collectives[start->collective].groups, next = (int)layer->links->len;
  const int parts[] = {set, start->is_async, (int)start->stream_kind};
  const int index = first_with(layer, tutti_hash_bytes('c', parts, sizeof parts), next);
  if (index < next) return index;
  const tutti_link link = {seating_of(layer, set), tutti_stream_id(start->is_async, start->stream_kind),
                           .first_of_channel = index};
  g_array_append_val(layer->links, link);
  return index;
}

static int add_route(const layer *layer, int own) {
  const tutti_transfer *transfer = &layer->plan->transfers[own];
  const int64_t parts[] = {transfer->channel, transfer->groups, transfer->is_send};
  const int next = (int)layer->links->len;
  const int index =
      first_with(layer, digest_of_pairs(tutti_hash_bytes('r', parts, sizeof parts), transfer->pairs), next);
  if (index < next) return index;
  const tutti_link link = {
      seating_of(layer, transfer->groups), .route = transfer,
      .ends = tutti_arena_new(layer->store->arena, tutti_link_end, (size_t)layer->store->devices),
      .first_of_channel = first_with(layer, tutti_hash_int('h', (uint64_t)layer->matching->component_of[own]), index)};
  for (int device = 0; device < layer->store->devices; device++) link.ends[device].partner = TUTTI_NOBODY;
  for (int pair = 0; pair < transfer->pairs->count; pair++) {
    const int channel = layer->matching->channel_of[own][pair], *ranks = tutti_group(transfer->pairs, pair);
    int *first = &layer->first_link[2 * channel + transfer->is_send];
    if (*first == TUTTI_NOBODY) *first = index;
    for (int group = 0; group < link.seating->groups.count; group++) {
      const int *members = tutti_group(&link.seating->groups, group);
      link.ends[members[ranks[!transfer->is_send]]] =
          (tutti_link_end){members[ranks[transfer->is_send]], pair, channel, *first,
                           .capacity = layer->matching->channels[channel].capacity};
    }
  }
  layer->store->work += layer->store->devices;
  g_array_append_val(layer->links, link);
  return index;
}

static void join_routes(const layer *layer) {
  for (guint i = 0; i < layer->links->len; i++) {
    const tutti_link *link = &g_array_index(layer->links, tutti_link, i);
    for (tutti_link_end *end = link->ends; link->route && end < link->ends + layer->store->devices; end++)
      if (end->partner != TUTTI_NOBODY) end->other = layer->first_link[2 * end->channel + !link->route->is_send];
  }
}

/* Permutes with equal pairs share one list. */
static const int *const *find_sources(const layer *layer, int64_t most_work) {
  const tutti_plan *plan = layer->plan;
  int **sources = tutti_arena_new(layer->store->arena, int *, (size_t)plan->collective_count);
  for (int i = 0; i < plan->collective_count && layer->store->work < most_work; i++) {
    const tutti_groups *pairs = plan->collectives[i].pairs;
    if (!pairs) continue;
    const int set = plan->collectives[i].groups;
    sources[i] = sources[first_with(layer, digest_of_pairs(tutti_hash_int('p', (uint64_t)set), pairs), i)];
    if (sources[i]) continue;
    layer->store->work += tutti_group_size(plan->group_sets[set], 0);
    sources[i] = nobodies(layer->store->arena, tutti_group_size(plan->group_sets[set], 0));
    for (int pair = 0; pair < pairs->count; pair++) sources[i][tutti_group(pairs, pair)[1]] = *tutti_group(pairs, pair);
  }
  return (const int *const *)sources;
}

bool tutti_links_lay(const tutti_plan *plan, tutti_class_store *store, int64_t most_work, tutti_links *out_links) {
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &(int){0});
  g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(tutti_link));
  g_autoptr(GHashTable) index_of = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  g_auto(tutti_matching) matching = tutti_match_transfers(plan);
  tutti_arena_retain(store->arena, matching.arena);
  const layer layer = {
      plan,  store,    device_of, tutti_arena_alloc(store->arena, (size_t)plan->group_set_count, sizeof(void *)),
      links, index_of, &matching, nobodies(store->arena, 2 * matching.channel_count)};
  int *link_of = nobodies(store->arena, plan->thunk_count);
  for (int i = 0; i < plan->thunk_count && store->work < most_work; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->kind == TUTTI_THUNK_START) link_of[i] = add_cliques(&layer, &thunk->start);
    if (thunk->kind == TUTTI_THUNK_DONE) link_of[i] = link_of[thunk->start_thunk];
    if (tutti_thunk_is_transfer(thunk)) link_of[i] = add_route(&layer, thunk->transfer);
  }
  join_routes(&layer);
  *out_links = (tutti_links){
      plan, (int)links->len, tutti_arena_keep(store->arena, links), link_of, find_sources(&layer, most_work), matching};
  return store->work < most_work;
}

int tutti_source_in(const tutti_links *links, int start, int device) {
  const tutti_seating *seating = tutti_link_of(links, start)->seating;
  if (seating->group_of[device] == TUTTI_NOBODY) return TUTTI_NOBODY;
  const int *sources = links->sources_of[links->plan->thunks[start].start.collective];
  const int rank = sources ? sources[seating->rank_of[device]] : 0;
  return rank == TUTTI_NOBODY ? TUTTI_NOBODY : tutti_group(&seating->groups, seating->group_of[device])[rank];
}

bool tutti_is_on_link(const tutti_link *link, int device) {
  if (link->route) return link->ends[device].partner != TUTTI_NOBODY;
  const int group = link->seating->group_of[device];
  return group != TUTTI_NOBODY && tutti_group_size(&link->seating->groups, group) > 1;
}
