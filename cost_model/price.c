#include "cost_model/price.h"

#include <math.h>

#include "base/hlo/collective.h"

static double microseconds(double bytes, double gb_per_s) { return bytes / (1000 * gb_per_s); }

/* In a mesh a device has a link to each other one, so it uses as many as it has partners. A group that is larger than
 * the node is taken to sit in a larger node of the same parts, here and for NICs. */
static double link_share(const tutti_topology *topology, int partners) {
  const int links = topology->devices_per_node - 1;
  return topology->fabric == TUTTI_FABRIC_SWITCH || links == 0 ? 1 : (double)MAX(partners, 1) / links;
}

static int partners_of(tutti_op op, tutti_group_placement site) {
  return op == TUTTI_PERMUTE ? 1 : site.placement.ranks_per_node - 1;
}

/* Each rank can drive one NIC, or its share if there are more, and the groups of a node share them all. */
static double nic_share(const tutti_topology *topology, tutti_op op, tutti_group_placement site) {
  const double for_each_device = (double)topology->nics_per_node / topology->devices_per_node;
  const double senders = op == TUTTI_PERMUTE ? 1 : site.placement.ranks_per_node;
  const double nics = MAX(topology->nics_per_node, for_each_device * site.placement.ranks_per_node * site.groups);
  return MIN(senders * MAX(1.0, for_each_device), nics / site.groups);
}

/* NVLS: each rank sends all of its data up to the node's switch and then its share of the sum, and the nodes form a
 * tree. CollNet: a chain leads to the NIC, and the data crosses to the network's switches and back once. */
static tutti_traffic in_switch_traffic(tutti_algorithm algorithm, tutti_placement placement) {
  const int64_t near = placement.ranks_per_node;
  tutti_traffic traffic = {.chunks = 2 * near};
  if (placement.nodes > 1) {
    const tutti_traffic tree = tutti_algorithm_traffic(TUTTI_TREE, TUTTI_ALL_REDUCE, placement, false);
    traffic.hops_between = algorithm == TUTTI_NVLS ? tree.hops_between : 2;
    traffic.sent_between = algorithm == TUTTI_NVLS ? tree.sent_between * near : traffic.chunks;
  }
  traffic.hops_inside = algorithm == TUTTI_NVLS ? 2 : 2 * (near - 1);
  traffic.sent_inside = algorithm == TUTTI_NVLS ? traffic.chunks + 2 : traffic.chunks * MIN(near - 1, 2);
  traffic.touched = 2 * traffic.chunks;
  return traffic;
}

tutti_way tutti_way_of(const tutti_topology *topology, const tutti_cost_query *query, tutti_algorithm algorithm,
                       tutti_protocol protocol, tutti_group_placement site) {
  const bool is_nccl = query->library == TUTTI_LIBRARY_NCCL && !tutti_query_is_restricted(query),
             is_direct = tutti_algorithm_is_direct(algorithm);
  const tutti_placement placement = site.placement;
  tutti_way way = {query->op,
                   algorithm,
                   protocol,
                   site,
                   .is_mapped = topology->direct_access && !is_nccl && protocol == TUTTI_SIMPLE && is_direct,
                   .links = link_share(topology, partners_of(query->op, site)),
                   .nics = nic_share(topology, query->op, site),
                   .doublings = placement.nodes > 2 ? log2(placement.nodes / 2.0) : 0,
                   .reads_root = query->has_dynamic_root,
                   .checks_root = query->has_dynamic_root && !is_nccl};
  if (!is_nccl && !is_direct && algorithm != TUTTI_HIERARCHICAL) /* RCCL lays its rings over all links. */
    way.links = link_share(topology, tutti_ring_strides(placement.ranks_per_node));
  way.traffic = tutti_algorithm_is_executable(algorithm)
                    ? (query->has_dynamic_root ? tutti_dynamic_root_traffic : tutti_algorithm_traffic)(
                          algorithm, query->op, placement, way.is_mapped)
                    : in_switch_traffic(algorithm, placement);
  if (is_nccl && algorithm == TUTTI_TREE && placement.nodes == 1)
    way.traffic.hops_inside = 2 * ((int64_t)placement.ranks - 1); /* NCCL's tree is a chain even on a single node. */
  return way;
}

static const tutti_family_costs *family_of(const tutti_topology *topology, const tutti_way *way) {
  static const tutti_family_costs ring = {0, 1, 1, 1, 1, 1, 1, 1};
  switch (way->algorithm) {
    case TUTTI_RING:
    case TUTTI_HIERARCHICAL: return &ring;
    case TUTTI_TREE:
    case TUTTI_HALVING_DOUBLING: return &topology->tree;
    case TUTTI_NVLS:
    case TUTTI_COLLNET: return &topology->in_switch;
    default: return way->is_mapped ? &topology->peer_access : &topology->direct;
  }
}

/* Devices that outnumber the cores take turns. Then each hop waits for its receiver's turn, and each turn finds the
 * cache cold: a line for each peer's handshakes, or else a slot and a credit for each message. */
static double crowding_us(const tutti_topology *topology, const tutti_way *way) {
  const tutti_traffic *traffic = &way->traffic;
  const int64_t lines = way->is_mapped ? MIN(way->site.placement.ranks_per_node - 1, traffic->sent) : 2 * traffic->sent;
  return (double)traffic->hops_inside * topology->context_switch_us + (double)lines * topology->cold_line_us;
}

/* These two send or receive each chunk in a step of its own, where a ring does both in one hop. */
static double message_us(const tutti_way *way, const tutti_protocol_costs *costs) {
  const bool is_a_step = way->algorithm == TUTTI_HIERARCHICAL || way->algorithm == TUTTI_HALVING_DOUBLING;
  return costs->message_us + (is_a_step ? costs->hop_inside_us / 2 : 0);
}

/* Resources work at the same time, so the busiest decides; but two that are about as busy get in each other's way. */
static double overlap(double a, double b, double c) {
  a *= a, b *= b, c *= c;
  return sqrt(sqrt(a * a + b * b + c * c));
}

/* What comes before the data moves. The check's own launch is the one that reading the root adds. */
static double root_us(const tutti_topology *topology, const tutti_way *way) {
  if (!way->checks_root) return way->reads_root ? topology->launch_us : 0;
  const tutti_way check = tutti_way_of(topology, &(tutti_cost_query){.op = TUTTI_ALL_REDUCE},
                                       tutti_root_check_algorithm(way->algorithm), way->protocol, way->site);
  return tutti_price(topology, &check, sizeof(int32_t)).time_us;
}

tutti_candidate tutti_price(const tutti_topology *topology, const tutti_way *way, int64_t bytes) {
  const tutti_protocol_costs *costs = &topology->protocols[way->protocol];
  const tutti_family_costs *family = family_of(topology, way);
  const tutti_traffic *traffic = &way->traffic;
  const double turns =
      topology->cores ? MAX(1.0, (double)way->site.placement.ranks_per_node * way->site.groups / topology->cores) : 1;
  const double channels = CLAMP((double)bytes / costs->channel_bytes, 1, topology->max_channels);
  const double chunk = (double)bytes / (double)traffic->chunks;
  const double hops_inside = (double)traffic->hops_inside,
               hops_between = (double)traffic->hops_between *
                              (1 + topology->network.hop_growth * family->growth_factor * way->doublings);
  tutti_candidate priced = {way->algorithm, way->protocol, (int)channels,
                            .bytes_inside = chunk * (double)traffic->sent_inside,
                            .bytes_between = chunk * (double)traffic->sent_between};
  priced.latency_us = topology->launch_us + costs->launch_us + family->launch_us +
                      hops_inside * costs->hop_inside_us * family->hop_inside_factor +
                      hops_between * costs->hop_between_us * family->hop_between_factor +
                      turns * (double)traffic->sent * message_us(way, costs) +
                      (turns > 1 ? turns * crowding_us(topology, way) : 0) + root_us(topology, way);

  /* Each hop takes in a slice before it passes it on. The best slice of a long message grows as its square root. */
  const double share = chunk / channels, slice = share / sqrt(1 + share / costs->slice_bytes);
  priced.fill_us = family->fill_factor * microseconds(slice, 1) *
                   (hops_inside / costs->hop_inside_gb_per_s + hops_between / costs->hop_between_gb_per_s);

  const double efficiency = costs->link_efficiency * family->link_efficiency *
                            (way->site.placement.nodes == 1 ? family->one_node_efficiency : 1);
  const double nic_efficiency = costs->nic_efficiency * family->nic_efficiency *
                                (way->op == TUTTI_PERMUTE ? topology->network.pair_efficiency : 1) /
                                (1 + topology->network.taper * way->doublings);
  priced.link_us = turns * microseconds(priced.bytes_inside, topology->link_gb_per_s * way->links * efficiency);
  priced.nic_us = microseconds(priced.bytes_between, topology->nic_gb_per_s * way->nics * nic_efficiency);
  priced.copy_us =
      turns * microseconds(chunk * (double)traffic->touched * (tutti_op_reduces(way->op) ? topology->reduce_factor : 1),
                           MIN(channels * topology->channel_gb_per_s, topology->memory_gb_per_s));
  priced.transfer_us = priced.fill_us + overlap(priced.link_us, priced.nic_us, priced.copy_us);
  priced.time_us = priced.latency_us + priced.transfer_us;
  return priced;
}

tutti_candidate tutti_price_copy(const tutti_topology *topology, int64_t bytes) {
  const double time_us = microseconds(2 * (double)bytes, topology->memory_gb_per_s);
  return (tutti_candidate){TUTTI_COPY, TUTTI_NO_PROTOCOL, 1, 0, time_us, time_us, .copy_us = time_us};
}

/* The share of the data that each of `count` parties must send, or in a reduce receive. */
static double least_share(tutti_op op, double count, bool switches_reduce) {
  if (count == 1) return 0;
  if (op == TUTTI_PERMUTE || tutti_op_has_root(op) || (op == TUTTI_ALL_REDUCE && switches_reduce)) return 1;
  return (op == TUTTI_ALL_REDUCE ? 2 : 1) * (count - 1) / count;
}

double tutti_speed_of_light_us(const tutti_topology *topology, tutti_op op, tutti_group_placement site, int64_t bytes,
                               bool switches_reduce) {
  const double near = site.placement.ranks_per_node, nodes = site.placement.nodes;
  const double link = near > 1 ? topology->link_gb_per_s * link_share(topology, partners_of(op, site)) : 0;
  const double nics = nodes > 1 ? topology->nic_gb_per_s * nic_share(topology, op, site) : 0;
  const bool all_differ = op == TUTTI_ALL_TO_ALL || op == TUTTI_RAGGED_ALL_TO_ALL;
  const double by_rank = microseconds((double)bytes * least_share(op, near * nodes, switches_reduce),
                                      link + nics / (tutti_op_has_root(op) ? 1 : near));
  const double leaving = (double)bytes * least_share(op, nodes, switches_reduce) * (all_differ ? near : 1);
  return MAX(by_rank, nodes > 1 ? microseconds(leaving, nics) : 0);
}
