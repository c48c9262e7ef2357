/* Two hash tables: the placements of each set of groups, and the fastest candidate for each query. */
#include "planner/select/cost_cache.h"

#include <string.h>

#include "base/hash.h"
#include "planner/select/group_placement.h"

/* The devices that communicate, and their placements on the nodes. */
typedef struct participants {
  const tutti_groups *groups, *pairs;
  GArray *placements;
} participants;

typedef struct entry {
  const participants *participants;
  int64_t fields[7]; /* Every field of the query except its placement. */
  tutti_candidate fastest;
} entry;

struct tutti_cost_cache {
  const tutti_topology *topology;
  tutti_arena *arena;
  GHashTable *participant_sets, *entries;
};

static guint hash_participants(gconstpointer data) {
  const participants *each = data;
  return (guint)tutti_hash_int((uintptr_t)each->groups, each->pairs ? tutti_groups_hash(each->pairs) : 0);
}

static gboolean same_participants(gconstpointer left, gconstpointer right) {
  const participants *a = left, *b = right;
  return a->groups == b->groups &&
         (a->pairs && b->pairs ? tutti_groups_compare(a->pairs, b->pairs) == 0 : a->pairs == b->pairs);
}

static void clear_participants(gpointer data) { g_array_unref(((participants *)data)->placements); }

static guint hash_entry(gconstpointer data) {
  const entry *each = data;
  return (guint)tutti_hash_bytes((uintptr_t)each->participants, each->fields, sizeof each->fields);
}

static gboolean same_entry(gconstpointer left, gconstpointer right) {
  const entry *a = left, *b = right;
  return a->participants == b->participants && memcmp(a->fields, b->fields, sizeof a->fields) == 0;
}

tutti_cost_cache *tutti_cost_cache_create(const tutti_topology *topology) {
  const tutti_cost_cache cache = {topology, tutti_arena_create(),
                                  g_hash_table_new_full(hash_participants, same_participants, clear_participants, NULL),
                                  g_hash_table_new(hash_entry, same_entry)};
  return g_memdup2(&cache, sizeof cache);
}

void tutti_cost_cache_free(tutti_cost_cache *cache) {
  g_hash_table_unref(cache->participant_sets);
  g_hash_table_unref(cache->entries);
  tutti_arena_free(cache->arena);
  g_free(cache);
}

static const participants *find_participants(tutti_cost_cache *cache, const tutti_groups *groups,
                                             const tutti_groups *pairs) {
  participants *found = g_hash_table_lookup(cache->participant_sets, &(participants){groups, pairs, NULL});
  if (found) return found;
  const int devices_per_node = cache->topology->devices_per_node;
  found = tutti_arena_new(cache->arena, participants, 1);
  *found = pairs ? (participants){groups, tutti_groups_clone(cache->arena, pairs),
                                  tutti_pair_placements(groups, pairs, devices_per_node)}
                 : (participants){groups, NULL, tutti_group_placements(groups, devices_per_node)};
  g_hash_table_add(cache->participant_sets, found);
  return found;
}

tutti_candidate tutti_fastest_candidate(tutti_cost_cache *cache, const tutti_groups *groups, const tutti_groups *pairs,
                                        tutti_cost_query query) {
  entry wanted = {find_participants(cache, groups, pairs),
                  .fields = {query.op, query.bytes, query.library, query.algorithm, query.protocol, query.reproducible,
                             (int64_t)query.has_dynamic_root}};
  const entry *known = g_hash_table_lookup(cache->entries, &wanted);
  if (known) return known->fastest;
  const GArray *placements = wanted.participants->placements;
  wanted.fastest =
      tutti_price_candidates(cache->topology, &query, (void *)placements->data, (int)placements->len).candidates[0];
  g_hash_table_add(cache->entries, tutti_arena_copy(cache->arena, &wanted, 1, sizeof wanted));
  return wanted.fastest;
}
