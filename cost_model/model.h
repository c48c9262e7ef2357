/* Ranks the algorithms and protocols that a library implements and a topology offers, by predicted time. */
#ifndef TUTTI_COST_MODEL_MODEL_H
#define TUTTI_COST_MODEL_MODEL_H

#include "cost_model/price.h"

/* Ranks all candidates for the query's operation, size and overrides. A candidate's time is that of its slowest
 * placement. With no placements, each costs a local copy. */
tutti_estimate tutti_price_candidates(const tutti_topology *topology, const tutti_cost_query *query,
                                      const tutti_group_placement *placements, int placement_count);

static inline tutti_group_placement tutti_group_placement_of(const tutti_cost_query *query) {
  return (tutti_group_placement){{query->nodes * query->devices_per_node, query->nodes, query->devices_per_node},
                                 query->groups};
}

/* These validate arguments of the public API. */
TUTTI_MUST_USE tutti_error *tutti_overrides_check(tutti_library library, tutti_algorithm algorithm,
                                                  tutti_protocol protocol);
TUTTI_MUST_USE tutti_error *tutti_cost_query_check(const tutti_cost_query *query);

/* A caller's query with its defaults filled in. */
static inline tutti_cost_query tutti_cost_query_complete(tutti_cost_query query) {
  if (!query.nodes) query.nodes = 1;
  if (!query.groups) query.groups = 1;
  return query;
}

#endif
