#include "planner/select/cost_cache.h"

#include <string.h>

#include "base/hash.h"
#include "planner/select/group_placement.h"

/* Who talks, and on which nodes they are. */
typedef struct party {
  const tutti_groups *groups, *pairs;
  GArray *sites;
} party;

typedef struct quote {
  const party *party;
  int64_t ops[7]; /* Every field of a query but its placement. */
  tutti_candidate cheapest;
} quote;

struct tutti_quotes {
  const tutti_topology *topology;
  tutti_arena *arena;
  GHashTable *parties, *quotes;
};

static guint hash_party(gconstpointer data) {
  const party *each = data;
  return (guint)tutti_hash_int((uintptr_t)each->groups, each->pairs ? tutti_groups_hash(each->pairs) : 0);
}

static gboolean same_party(gconstpointer left, gconstpointer right) {
  const party *a = left, *b = right;
  return a->groups == b->groups &&
         (a->pairs && b->pairs ? tutti_groups_compare(a->pairs, b->pairs) == 0 : a->pairs == b->pairs);
}

static void clear_party(gpointer data) { g_array_unref(((party *)data)->sites); }

static guint hash_quote(gconstpointer data) {
  const quote *each = data;
  return (guint)tutti_hash_bytes((uintptr_t)each->party, each->ops, sizeof each->ops);
}

static gboolean same_quote(gconstpointer left, gconstpointer right) {
  const quote *a = left, *b = right;
  return a->party == b->party && memcmp(a->ops, b->ops, sizeof a->ops) == 0;
}

tutti_quotes *tutti_quotes_create(const tutti_topology *topology) {
  const tutti_quotes quotes = {topology, tutti_arena_create(),
                               g_hash_table_new_full(hash_party, same_party, clear_party, NULL),
                               g_hash_table_new(hash_quote, same_quote)};
  return g_memdup2(&quotes, sizeof quotes);
}

void tutti_quotes_free(tutti_quotes *quotes) {
  g_hash_table_unref(quotes->parties);
  g_hash_table_unref(quotes->quotes);
  tutti_arena_free(quotes->arena);
  g_free(quotes);
}

static const party *find_party(tutti_quotes *quotes, const tutti_groups *groups, const tutti_groups *pairs) {
  party *found = g_hash_table_lookup(quotes->parties, &(party){groups, pairs, NULL});
  if (found) return found;
  const int devices_per_node = quotes->topology->devices_per_node;
  found = tutti_arena_new(quotes->arena, party, 1);
  *found = pairs ? (party){groups, tutti_groups_clone(quotes->arena, pairs),
                           tutti_pair_sites(groups, pairs, devices_per_node)}
                 : (party){groups, NULL, tutti_group_sites(groups, devices_per_node)};
  g_hash_table_add(quotes->parties, found);
  return found;
}

tutti_candidate tutti_quote(tutti_quotes *quotes, const tutti_groups *groups, const tutti_groups *pairs,
                            tutti_cost_query query) {
  quote asked = {find_party(quotes, groups, pairs),
                 .ops = {query.op, query.bytes, query.library, query.algorithm, query.protocol, query.reproducible,
                         (int64_t)query.has_dynamic_root}};
  const quote *known = g_hash_table_lookup(quotes->quotes, &asked);
  if (known) return known->cheapest;
  const GArray *sites = asked.party->sites;
  asked.cheapest = tutti_rank_candidates(quotes->topology, &query, (void *)sites->data, (int)sites->len).candidates[0];
  g_hash_table_add(quotes->quotes, tutti_arena_copy(quotes->arena, &asked, 1, sizeof asked));
  return asked.cheapest;
}
