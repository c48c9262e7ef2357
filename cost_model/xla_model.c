/* XLA's speed-of-light formula, from its sol_gpu_cost_model.cc. docs/reference/cost-model.md states it. */
#include <math.h>

#include "base/float_mode.h"
#include "base/limits.h"
#include "base/names.h"
#include "base/numeric.h"
#include "cost_model/model.h"

enum { DEFAULT_GPUS_PER_NODE = 8, DEFAULT_CHUNK_BYTES = 4 << 20 };

static tutti_xla_estimate defaults_of(int generation) {
  static const struct {
    double nic_speed_gbps, chunk_prep_us, rtt_us;
  } rows[] = {[TUTTI_XLA_SEED] = {25, 6, 31},
              [TUTTI_XLA_H100] = {25.002, 6.003, 31.0005},
              [TUTTI_XLA_B200] = {50.004, 2.0025, 21.0015},
              [TUTTI_XLA_OTHER] = {50.004, 6.003, 31.0005}};
  return (tutti_xla_estimate){.nccl_op_launch_us = 45,
                              .nic_speed_gbps = rows[generation].nic_speed_gbps,
                              .chunk_prep_us = rows[generation].chunk_prep_us,
                              .rtt_us = rows[generation].rtt_us,
                              .chunk_size_bytes = DEFAULT_CHUNK_BYTES};
}

/* XLA ignores a value that it cannot use; here that is an error, so that no result rests on a typo. */
static tutti_error *apply_option(const char *option, tutti_xla_estimate *estimate) {
  enum { LAUNCH, NIC, PREPARATION, ROUND_TRIP, GPUS, CHUNK };
  static const char *const keys[] = {"nccl_op_launch_us", "nic_speed_gbps",   "chunk_prep_us",  "rtt_us",
                                     "gpus_per_node",     "chunk_size_bytes", "partition_size", NULL};
  g_auto(GStrv) parts = g_strsplit(option, "=", 2);
  if (!parts[1]) return tutti_invalid("expected KEY=VALUE, found \"%s\"", option);
  int key;
  TUTTI_TRY(tutti_find_name("option", keys, g_strstrip(parts[0]), &key));
  char *end;
  const double value = g_ascii_strtod(g_strstrip(parts[1]), &end);
  if (*end || !(value >= 1e-6 && value <= 1e15) || (key != NIC && value != floor(value)))
    return tutti_invalid("%s: expected a positive %s, found \"%s\"", keys[key], key == NIC ? "number" : "integer",
                         parts[1]);
  if (key == LAUNCH) estimate->nccl_op_launch_us = value;
  if (key == NIC) estimate->nic_speed_gbps = value;
  if (key == PREPARATION) estimate->chunk_prep_us = value;
  if (key == ROUND_TRIP) estimate->rtt_us = value;
  if (key == GPUS) estimate->gpus_per_node = (int64_t)value;
  if (key == CHUNK) estimate->chunk_size_bytes = (int64_t)value;
  return NULL; /* partition_size is accepted since XLA has it, but this formula does not use it. */
}

/* Each bit of the mask doubles the communicators that share a node. */
static tutti_error *count_communicators(const tutti_cost_query *query, const char *mask, int64_t *out_count) {
  *out_count = query->groups;
  if (!mask) return NULL;
  guint64 bits;
  if (!g_ascii_string_to_unsigned(g_ascii_strncasecmp(mask, "0x", 2) == 0 ? mask + 2 : mask, 16, 0, UINT32_MAX, &bits,
                                  NULL))
    return tutti_invalid("split mask: expected a hexadecimal number of 32 bits such as 0x7, found \"%s\"", mask);
  *out_count = INT64_C(1) << __builtin_popcountll(bits);
  if (query->groups == 1 || query->groups == *out_count) return NULL;
  return tutti_invalid("split mask %s means %" PRId64 " groups at once, but %d are given", mask, *out_count,
                       query->groups);
}

static double step_us(const tutti_xla_estimate *estimate, int64_t message_bytes) {
  const double header_overhead = 1.025;
  const int64_t chunks = tutti_divide_up(message_bytes, estimate->chunk_size_bytes);
  return header_overhead * (double)message_bytes / (1000 * estimate->nic_speed_gbps) +
         (double)chunks * estimate->chunk_prep_us + estimate->rtt_us;
}

static tutti_error *apply_formula(const tutti_cost_query *query, tutti_xla_estimate *estimate) {
  const bool is_send = query->op == TUTTI_PERMUTE;
  const int64_t nodes = query->nodes, ranks = is_send ? 2 : nodes * estimate->gpus_per_node / estimate->communicators;
  const int64_t ranks_per_node = ranks / nodes;
  if (tutti_op_has_root(query->op)) return tutti_invalid("XLA's model has no formula for %s", tutti_op_name(query->op));
  if (ranks_per_node == 0)
    return tutti_invalid("XLA's formula takes a send and its receive on 1 or 2 nodes, not %d", query->nodes);
  estimate->ranks = ranks;
  estimate->time_us = estimate->nccl_op_launch_us;
  if (query->op == TUTTI_ALL_TO_ALL || query->op == TUTTI_RAGGED_ALL_TO_ALL) {
    if (nodes > 1)
      estimate->time_us += (double)(ranks_per_node * (nodes - 1)) * step_us(estimate, query->bytes / (ranks - 1));
    return NULL;
  }
  const double rounds = query->op == TUTTI_ALL_REDUCE ? 2 : 1;
  estimate->time_us += rounds * step_us(estimate, is_send ? query->bytes : query->bytes / ranks) * (double)(ranks - 1) /
                       (double)ranks_per_node;
  return NULL;
}

tutti_error *tutti_cost_xla(const tutti_topology *topology, const tutti_cost_query *query, const char *options,
                            const char *mask, tutti_xla_estimate *out_estimate) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  g_autoptr(tutti_topology) assumed = NULL;
  TUTTI_TRY(tutti_topology_or_default(&topology, &assumed));
  const tutti_cost_query complete = tutti_cost_query_complete(*query);
  query = &complete;
  TUTTI_TRY(tutti_cost_query_check(query));
  tutti_xla_estimate estimate = defaults_of(topology->xla_defaults);
  TUTTI_TRY(count_communicators(query, mask, &estimate.communicators));
  /* With a mask, devices_per_node may count one communicator's part of XLA's default node, or the whole node. */
  const bool is_share = query->devices_per_node * estimate.communicators == DEFAULT_GPUS_PER_NODE;
  estimate.gpus_per_node = is_share ? DEFAULT_GPUS_PER_NODE : query->devices_per_node * query->groups;
  g_auto(GStrv) list = g_strsplit(options ? options : "", ",", -1);
  for (char **option = list; *option; option++)
    if (*g_strstrip(*option)) TUTTI_TRY(tutti_within(apply_option(*option, &estimate), "XLA options"));
  if (estimate.gpus_per_node > TUTTI_MAX_DEVICES)
    return tutti_invalid("gpus_per_node is more than the limit of 2^20 devices");
  if (estimate.gpus_per_node % estimate.communicators != 0)
    return tutti_invalid("%" PRId64 " communicators cannot share %" PRId64 " GPUs per node evenly",
                         estimate.communicators, estimate.gpus_per_node);
  TUTTI_TRY(apply_formula(query, &estimate));
  *out_estimate = estimate;
  return NULL;
}
