/* The time of one way of doing one collective: latency, filling the pipeline, and bytes over bandwidth. */
#ifndef TUTTI_COST_MODEL_PRICE_H
#define TUTTI_COST_MODEL_PRICE_H

#include "base/hlo/collective.h"
#include "cost_model/topology/topology.h"
#include "thunks/algorithms/algorithm.h"
#include "tutti/cost.h"

/* Where a group sits, and how many groups, itself included, run at once on its nodes. */
typedef struct tutti_group_placement {
  tutti_placement placement;
  int groups;
} tutti_group_placement;

/* All of an algorithm on a site that depends neither on the bytes nor on a fitted constant. */
typedef struct tutti_way {
  tutti_op op;
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  tutti_group_placement site;
  tutti_traffic traffic;
  bool is_mapped;     /* It reaches into peers' buffers. */
  double links, nics; /* The share of a device's links that it uses, and how many of a node's NICs it gets. */
  double doublings;   /* Of the nodes, from two on. */
  bool reads_root;    /* The host waits for a dynamic root, and launches anew. */
  bool checks_root;   /* The ranks then compare their roots, which NCCL's do not. */
} tutti_way;

/* Whether only reproducible reductions will do, which are tutti's whatever the library. */
static inline bool tutti_query_is_restricted(const tutti_cost_query *query) {
  return query->reproducible && tutti_op_reduces(query->op);
}

tutti_way tutti_way_of(const tutti_topology *topology, const tutti_cost_query *query, tutti_algorithm algorithm,
                       tutti_protocol protocol, tutti_group_placement site);
tutti_candidate tutti_price(const tutti_topology *topology, const tutti_way *way, int64_t bytes);
/* What a collective costs when every group is a single device. */
tutti_candidate tutti_price_copy(const tutti_topology *topology, int64_t bytes);
/* The time that the wires alone need at their full speed, whatever the algorithm. Nodes must be evenly filled. */
double tutti_speed_of_light_us(const tutti_topology *topology, tutti_op op, tutti_group_placement site, int64_t bytes,
                               bool switches_reduce);

#endif
