/* Predicts the time of one collective. No module or plan is needed. All calls are thread-safe. If `topology` is NULL,
 * they use the mi300x preset. */
#ifndef TUTTI_COST_H
#define TUTTI_COST_H

#include <stdint.h>

#include "tutti/collective.h"
#include "tutti/topology.h"

typedef struct tutti_cost_query {
  tutti_op op;
  int64_t bytes;               /* The larger of one rank's input and output. */
  int nodes, devices_per_node; /* Where one group runs. 0 nodes means 1. `devices_per_node` is required. */
  int groups;                  /* How many such groups run at the same time on those nodes. 0 means 1. */
  tutti_library library;
  tutti_algorithm algorithm; /* Forces an algorithm. Ignored if the library lacks it for `op`. */
  tutti_protocol protocol;
  /* As in tutti_plan_options. NCCL has no reproducible reductions, so the estimate then uses tutti's. */
  bool reproducible;
  uint64_t has_dynamic_root; /* 1 for a broadcast or a reduce whose root is chosen at run time. */
  uint64_t reserved[7];
} tutti_cost_query;

/* One way to run the collective, with its predicted time. */
typedef struct tutti_candidate {
  tutti_algorithm algorithm;
  tutti_protocol protocol;
  int channels;
  double latency_us, transfer_us, time_us; /* time_us = latency_us + transfer_us. */
  /* The bytes that the busiest rank sends within its node, and that one group sends out of its busiest node. For a
   * reduce, they are the bytes received. */
  double bytes_inside, bytes_between;
  /* The parts of transfer_us. It is fill_us, the time to fill the pipeline, plus slightly more than the largest of the
   * other three. */
  double fill_us, link_us, nic_us, copy_us;
  uint64_t reserved[4];
} tutti_candidate;

typedef struct tutti_estimate {
  /* The number of candidates. At least 1. */
  int count;
  tutti_candidate candidates[32]; /* Fastest first. */
  double bound_us; /* A lower bound: the time at the links' full bandwidth. Only tutti_cost_estimate() sets it. */
  uint64_t reserved[4];
} tutti_estimate;

/* Ranks the algorithms and protocols for a query with tutti's cost model, which is the one that the planner uses. */
TUTTI_API tutti_error *tutti_cost_estimate(const tutti_topology *topology, const tutti_cost_query *query,
                                           tutti_estimate *out_estimate);

/* Finds the smallest size above query->bytes at which another algorithm or protocol becomes the fastest. *out_bytes is
 * 0 if there is none up to 2^40 bytes. */
TUTTI_API tutti_error *tutti_cost_next_flip(const tutti_topology *topology, const tutti_cost_query *query,
                                            int64_t *out_bytes);

/* The result of XLA's formula, and the parameters that it used. */
typedef struct tutti_xla_estimate {
  double time_us;
  double nccl_op_launch_us, nic_speed_gbps, chunk_prep_us, rtt_us;
  int64_t gpus_per_node, chunk_size_bytes, communicators, ranks;
  uint64_t reserved[4];
} tutti_xla_estimate;

/* Predicts the time with XLA's speed-of-light ring formula. `options` is the value of the flag
 * xla_gpu_analytical_latency_estimator_options, and `mask` is a split mask in hexadecimal. Both may be NULL. The
 * topology only selects XLA's default parameters. */
TUTTI_API tutti_error *tutti_cost_xla(const tutti_topology *topology, const tutti_cost_query *query,
                                      const char *options, const char *mask, tutti_xla_estimate *out_estimate);

#endif
