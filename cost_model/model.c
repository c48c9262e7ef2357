#include "cost_model/model.h"

#include "base/groups.h"
#include "base/limits.h"

static double microseconds(double bytes, double gb_per_s) { return bytes / (1000 * gb_per_s); }

/* In a mesh a device has a link to each other one, so a small group uses only some. A permute has one peer. */
static double link_bandwidth(const tutti_topology *topology, tutti_op op, tutti_site site) {
  const int links = topology->devices_per_node - 1, peers = op == TUTTI_PERMUTE ? 1 : site.placement.ranks_per_node - 1;
  if (topology->fabric == TUTTI_FABRIC_SWITCH || links == 0) return topology->link_gb_per_s;
  return topology->link_gb_per_s * CLAMP(peers, 1, links) / links;
}

/* Each rank can drive one NIC, or its share if there are more, and the groups of a node share them all. */
static double node_bandwidth(const tutti_topology *topology, tutti_op op, tutti_site site) {
  const double senders = op == TUTTI_PERMUTE ? 1 : site.placement.ranks_per_node;
  const double driven = senders * MAX(1.0, (double)topology->nics_per_node / topology->devices_per_node);
  return topology->nic_gb_per_s * MIN(driven, (double)topology->nics_per_node / site.groups);
}

static bool reaches_into_peers(const tutti_topology *topology, const tutti_cost_query *query,
                               const tutti_candidate *candidate) {
  return topology->direct_access && query->library == TUTTI_LIBRARY_TUTTI && candidate->protocol == TUTTI_SIMPLE &&
         tutti_algorithm_is_direct(candidate->algorithm);
}

/* Devices that outnumber the cores take turns. Then each hop waits for its receiver's turn, and each turn finds the
 * cache cold: a line for each peer's handshakes, or else a slot and a credit for each message. */
static double crowding_us(const tutti_topology *topology, tutti_traffic traffic, tutti_placement placement,
                          bool mapped) {
  const int64_t lines = mapped ? MIN(placement.ranks_per_node - 1, traffic.sent) : 2 * traffic.sent;
  return (double)traffic.hops_inside * topology->context_switch_us + (double)lines * topology->cold_line_us;
}

static tutti_traffic traffic_of(const tutti_topology *topology, const tutti_cost_query *query,
                                const tutti_candidate *candidate, tutti_placement placement) {
  const bool is_nccl = query->library == TUTTI_LIBRARY_NCCL;
  tutti_traffic traffic = tutti_algorithm_traffic(candidate->algorithm, query->op, placement,
                                                  reaches_into_peers(topology, query, candidate));
  if (is_nccl && candidate->algorithm == TUTTI_TREE && placement.nodes == 1)
    traffic.hops_inside = 2 * ((int64_t)placement.ranks - 1); /* NCCL's tree is a chain even on a single node. */
  return traffic;
}

static tutti_candidate price(const tutti_topology *topology, const tutti_cost_query *query, tutti_candidate candidate,
                             tutti_site site) {
  const tutti_protocol_costs *costs = &topology->protocols[candidate.protocol];
  const tutti_traffic traffic = traffic_of(topology, query, &candidate, site.placement);
  const double turns =
      topology->cores ? MAX(1.0, (double)site.placement.ranks_per_node * site.groups / topology->cores) : 1;
  candidate.latency_us = costs->launch_us + (double)traffic.hops_inside * costs->hop_inside_us +
                         (double)traffic.hops_between * costs->hop_between_us +
                         turns * (double)traffic.sent * costs->message_us;
  if (turns > 1)
    candidate.latency_us +=
        turns * crowding_us(topology, traffic, site.placement, reaches_into_peers(topology, query, &candidate));
  /* Links, NICs and memory work at the same time, so the busiest of them decides. */
  const double chunk = (double)query->bytes / (double)traffic.chunks;
  candidate.bytes_inside = chunk * (double)traffic.sent_inside;
  candidate.bytes_between = chunk * (double)traffic.sent_between;
  const double inside = microseconds(chunk * (double)traffic.sent_inside,
                                     link_bandwidth(topology, query->op, site) * costs->link_efficiency);
  const double between = microseconds(chunk * (double)traffic.sent_between,
                                      node_bandwidth(topology, query->op, site) * costs->nic_efficiency);
  const double memory = microseconds(chunk * (double)traffic.touched, topology->memory_gb_per_s);
  candidate.transfer_us = MAX(between, turns * MAX(inside, memory));
  candidate.time_us = candidate.latency_us + candidate.transfer_us;
  return candidate;
}

static bool library_has(tutti_library library, tutti_algorithm algorithm, tutti_op op) {
  if (!tutti_algorithm_serves(algorithm, op)) return false;
  return library == TUTTI_LIBRARY_TUTTI || algorithm == TUTTI_RING || algorithm == TUTTI_DIRECT ||
         (algorithm == TUTTI_TREE && op == TUTTI_ALL_REDUCE);
}

/* One-shot and two-shot are for ranks that share memory. Across nodes they run only on request. */
static bool is_offered(const tutti_cost_query *query, tutti_algorithm algorithm, bool spans_nodes) {
  if (library_has(query->library, query->algorithm, query->op)) return algorithm == query->algorithm;
  return library_has(query->library, algorithm, query->op) &&
         !(spans_nodes && (algorithm == TUTTI_ONE_SHOT || algorithm == TUTTI_TWO_SHOT));
}

static bool is_wanted(const tutti_topology *topology, const tutti_cost_query *query, tutti_protocol protocol) {
  return query->protocol ? protocol == query->protocol : protocol != TUTTI_LL128 || topology->offers_ll128;
}

static int by_time(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
  return TUTTI_COMPARE(((const tutti_candidate *)a)->time_us, ((const tutti_candidate *)b)->time_us);
}

tutti_estimate tutti_rank_candidates(const tutti_topology *topology, const tutti_cost_query *query,
                                     const tutti_site *sites, int site_count) {
  const int channels = (int)CLAMP(query->bytes / topology->channel_bytes, 1, topology->max_channels);
  const double copy_us = tutti_price_copy(topology, query->bytes).time_us;
  bool spans_nodes = false;
  for (int i = 0; i < site_count; i++) spans_nodes |= sites[i].placement.nodes > 1;
  tutti_estimate estimate = {0};
  for (tutti_algorithm algorithm = TUTTI_RING; algorithm < TUTTI_COPY; algorithm++)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
      if (!is_offered(query, algorithm, spans_nodes) || !is_wanted(topology, query, protocol)) continue;
      tutti_candidate slowest = {algorithm, protocol, channels, 0, copy_us, .time_us = copy_us};
      for (int i = 0; i < site_count; i++) {
        const tutti_candidate here = price(topology, query, slowest, sites[i]);
        if (i == 0 || here.time_us > slowest.time_us) slowest = here;
      }
      estimate.candidates[estimate.count++] = slowest;
    }
  g_qsort_with_data(estimate.candidates, estimate.count, sizeof(tutti_candidate), by_time, NULL); /* Stable. */
  return estimate;
}

tutti_candidate tutti_price_copy(const tutti_topology *topology, int64_t bytes) {
  const double time_us = microseconds(2 * (double)bytes, topology->memory_gb_per_s);
  return (tutti_candidate){TUTTI_COPY, TUTTI_NO_PROTOCOL, 1, 0, time_us, .time_us = time_us};
}

tutti_error *tutti_wishes_check(tutti_library library, tutti_algorithm algorithm, tutti_protocol protocol) {
  if ((unsigned)library <= TUTTI_LIBRARY_NCCL && (unsigned)algorithm < TUTTI_COPY &&
      (unsigned)protocol < TUTTI_NO_PROTOCOL)
    return NULL;
  return tutti_invalid("library %d, algorithm %d and protocol %d are not all ones that can be asked for", library,
                       algorithm, protocol);
}

tutti_error *tutti_cost_query_check(const tutti_cost_query *query) {
  if ((unsigned)query->op > TUTTI_BROADCAST) return tutti_invalid("expected a tutti_op, found %d", query->op);
  if (query->bytes < 0 || query->bytes > TUTTI_MAX_SHAPE_BYTES)
    return tutti_invalid("expected from 0 bytes to the limit of 2^62, found %" PRId64, query->bytes);
  if (query->nodes < 1 || query->devices_per_node < 1 || query->groups < 1)
    return tutti_invalid("expected at least 1 each of nodes, devices a node and groups, found %d, %d and %d",
                         query->nodes, query->devices_per_node, query->groups);
  if ((double)query->nodes * query->devices_per_node * query->groups > TUTTI_MAX_DEVICES)
    return tutti_invalid("%d nodes x %d devices x %d groups is more than the limit of 2^20 devices", query->nodes,
                         query->devices_per_node, query->groups);
  return tutti_wishes_check(query->library, query->algorithm, query->protocol);
}

tutti_error *tutti_cost_estimate(const tutti_topology *topology, const tutti_cost_query *query,
                                 tutti_estimate *out_estimate) {
  TUTTI_TRY(tutti_cost_query_check(query));
  const tutti_site site = {{query->nodes * query->devices_per_node, query->nodes, query->devices_per_node},
                           query->groups};
  if (site.placement.ranks == 1)
    *out_estimate = (tutti_estimate){1, {tutti_price_copy(topology, query->bytes)}};
  else
    *out_estimate = tutti_rank_candidates(topology, query, &site, 1);
  return NULL;
}
