/* tutti's own cost model: latency plus bytes over bandwidth, for each algorithm and protocol. */
#ifndef TUTTI_COST_MODEL_MODEL_H
#define TUTTI_COST_MODEL_MODEL_H

#include "cost_model/topology.h"
#include "thunks/algorithm.h"
#include "tutti/cost.h"

/* Where a group sits, and how many groups, itself included, run at once on its nodes. */
typedef struct tutti_site {
  tutti_placement placement;
  int groups;
} tutti_site;

/* Ranks all candidates for the query's operation, bytes and wishes. The slowest of the sites decides the time of each;
 * with no site, nothing talks. */
tutti_estimate tutti_rank_candidates(const tutti_topology *topology, const tutti_cost_query *query,
                                     const tutti_site *sites, int site_count);

/* What a collective costs when every group is a single device. */
tutti_candidate tutti_price_copy(const tutti_topology *topology, int64_t bytes);

/* These check what a caller of the API passed in. */
TUTTI_MUST_USE tutti_error *tutti_wishes_check(tutti_library library, tutti_algorithm algorithm,
                                               tutti_protocol protocol);
TUTTI_MUST_USE tutti_error *tutti_cost_query_check(const tutti_cost_query *query);

#endif
