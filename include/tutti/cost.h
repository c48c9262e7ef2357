/* The time of one collective, with no program. All calls are thread-safe. A NULL `topology` is the mi300x preset. */
#ifndef TUTTI_COST_H
#define TUTTI_COST_H

#include <stdint.h>

#include "tutti/collective.h"
#include "tutti/topology.h"

typedef struct tutti_cost_query {
  tutti_op op;
  int64_t bytes;               /* The larger of one rank's input and output. */
  int nodes, devices_per_node; /* The shape of one group. 0 nodes is 1; the devices are needed. */
  int groups;                  /* How many such groups run at once on those nodes. 0 is 1. */
  tutti_library library;
  tutti_algorithm algorithm; /* Applies if the library has it for `op`; otherwise the choice is free. */
  tutti_protocol protocol;
  bool reproducible; /* As in tutti_plan_options. NCCL has no such reduction, so tutti's are priced in its place. */
  uint64_t has_dynamic_root; /* 1 for a broadcast or a reduce whose root is chosen at run time. */
  uint64_t reserved[7];
} tutti_cost_query;

typedef struct tutti_candidate {
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  int channels;
  double latency_us, transfer_us, time_us; /* The last is the sum of the others. */
  /* That the busiest rank sends inside its node, and one group out of its busiest node. In a reduce: receives. */
  double bytes_inside, bytes_between;
  /* The transfer is the filling of the pipeline, and a little more than the largest of the other three. */
  double fill_us, link_us, nic_us, copy_us;
  uint64_t reserved[4];
} tutti_candidate;

typedef struct tutti_estimate {
  int count;
  tutti_candidate candidates[32]; /* Cheapest first. There is at least one. */
  double bound_us;                /* What the wires alone need at full speed. Only tutti_cost_estimate() sets it. */
  uint64_t reserved[4];
} tutti_estimate;

/* tutti's own model, which the planner uses. */
TUTTI_API tutti_error *tutti_cost_estimate(const tutti_topology *topology, const tutti_cost_query *query,
                                           tutti_estimate *out_estimate);

/* The next size above the query's at which the cheapest algorithm or protocol changes, or 0 if none does up to 2^40. */
TUTTI_API tutti_error *tutti_cost_next_flip(const tutti_topology *topology, const tutti_cost_query *query,
                                            int64_t *out_bytes);

/* The result of XLA's formula, and all that went into it. */
typedef struct tutti_xla_estimate {
  double time_us;
  double nccl_op_launch_us, nic_speed_gbps, chunk_prep_us, rtt_us;
  int64_t gpus_per_node, chunk_size_bytes, communicators, ranks;
  uint64_t reserved[4];
} tutti_xla_estimate;

/* XLA's speed-of-light ring formula. `options` is the value of xla_gpu_analytical_latency_estimator_options, and `mask`
 * a hexadecimal split mask; either may be NULL. The topology only picks XLA's defaults. */
TUTTI_API tutti_error *tutti_cost_xla(const tutti_topology *topology, const tutti_cost_query *query,
                                      const char *options, const char *mask, tutti_xla_estimate *out_estimate);

#endif
