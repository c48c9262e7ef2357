/* Finds the fastest way to run a collective, and caches the answer. A program makes the same few queries thousands of
 * times, and placing groups on nodes takes a pass over all devices. */
#ifndef TUTTI_PLANNER_SELECT_COST_CACHE_H
#define TUTTI_PLANNER_SELECT_COST_CACHE_H

#include "base/hlo/groups.h"
#include "cost_model/model.h"

typedef struct tutti_cost_cache tutti_cost_cache;

/* The topology must outlive the cache. */
tutti_cost_cache *tutti_cost_cache_create(const tutti_topology *topology);
void tutti_cost_cache_free(tutti_cost_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_cost_cache, tutti_cost_cache_free)

/* The cache identifies `groups` by address, so they must outlive it. `pairs` is NULL except for a permute. The
 * placement fields of `query` are ignored. */
tutti_candidate tutti_fastest_candidate(tutti_cost_cache *cache, const tutti_groups *groups, const tutti_groups *pairs,
                                        tutti_cost_query query);

#endif
