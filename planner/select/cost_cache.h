/* The cheapest way to run a collective. A program asks the same few questions thousands of times, and placing groups on
 * nodes takes a pass over all devices, so the answers are kept. */
#ifndef TUTTI_PLANNER_SELECT_COST_CACHE_H
#define TUTTI_PLANNER_SELECT_COST_CACHE_H

#include "base/hlo/groups.h"
#include "cost_model/model.h"

typedef struct tutti_quotes tutti_quotes;

/* The topology must outlive them. */
tutti_quotes *tutti_quotes_create(const tutti_topology *topology);
void tutti_quotes_free(tutti_quotes *quotes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_quotes, tutti_quotes_free)

/* `groups` are known by their address, and so must outlive the quotes. `pairs` is NULL but for a permute. The query's
 * own placement is not looked at. */
tutti_candidate tutti_quote(tutti_quotes *quotes, const tutti_groups *groups, const tutti_groups *pairs,
                            tutti_cost_query query);

#endif
