/* The terms of the cost model. docs/reference/cost-model.md explains them. */
#include "cost_model/price.h"

#include <math.h>

#include "base/hlo/collective.h"

static double microseconds(double bytes, double gb_per_s) { return bytes / (1000 * gb_per_s); }

/* In a mesh, a device has one link to each other device, so it uses one link for each peer. Here and for NICs, a group
 * that is larger than the node is assumed to be in a larger node with the same hardware. */
static double link_share(const tutti_topology *topology, int peers) {
  const int links = topology->devices_per_node - 1;
  return topology->fabric == TUTTI_FABRIC_SWITCH || links == 0 ? 1 : (double)MAX(peers, 1) / links;
}

static int peer_count(tutti_op op, tutti_group_placement group) {
  return op == TUTTI_PERMUTE ? 1 : group.placement.ranks_per_node - 1;
}

/* Each rank can drive one NIC, or several if NICs outnumber devices. The groups on a node share its NICs. */
static double nic_share(const tutti_topology *topology, tutti_op op, tutti_group_placement group) {
  const double nics_per_device = (double)topology->nics_per_node / topology->devices_per_node;
  const double senders = op == TUTTI_PERMUTE ? 1 : group.placement.ranks_per_node;
  const double nics = MAX(topology->nics_per_node, nics_per_device * group.placement.ranks_per_node * group.groups);
  return MIN(senders * MAX(1.0, nics_per_device), nics / group.groups);
}

/* NVLS: each rank sends all of its data up to the node's switch and then its share of the sum, and the nodes form a
 * tree. CollNet: a chain leads to the NIC, and the data crosses to the network's switches and back once. */
static tutti_traffic in_switch_traffic(tutti_algorithm algorithm, tutti_placement placement) {
  const int64_t local_ranks = placement.ranks_per_node;
  tutti_traffic traffic = {.chunks = 2 * local_ranks};
  if (placement.nodes > 1) {
    const tutti_traffic tree = tutti_algorithm_traffic(TUTTI_TREE, TUTTI_ALL_REDUCE, placement, false);
    traffic.hops_between = algorithm == TUTTI_NVLS ? tree.hops_between : 2;
    traffic.sent_between = algorithm == TUTTI_NVLS ? tree.sent_between * local_ranks : traffic.chunks;
  }
  traffic.hops_inside = algorithm == TUTTI_NVLS ? 2 : 2 * (local_ranks - 1);
  traffic.sent_inside = algorithm == TUTTI_NVLS ? traffic.chunks + 2 : traffic.chunks * MIN(local_ranks - 1, 2);
  traffic.touched = 2 * traffic.chunks;
  return traffic;
}

tutti_variant tutti_variant_of(const tutti_topology *topology, const tutti_cost_query *query, tutti_algorithm algorithm,
                               tutti_protocol protocol, tutti_group_placement group) {
  const bool is_nccl = query->library == TUTTI_LIBRARY_NCCL && !tutti_query_needs_reproducible(query),
             is_direct = tutti_algorithm_is_direct(algorithm);
  const tutti_placement placement = group.placement;
  tutti_variant variant = {query->op,
                           algorithm,
                           protocol,
                           group,
                           .is_mapped = topology->direct_access && !is_nccl && protocol == TUTTI_SIMPLE && is_direct,
                           .links = link_share(topology, peer_count(query->op, group)),
                           .nics = nic_share(topology, query->op, group),
                           .doublings = placement.nodes > 2 ? log2(placement.nodes / 2.0) : 0,
                           .reads_root = query->has_dynamic_root,
                           .checks_root = query->has_dynamic_root && !is_nccl};
  if (!is_nccl && !is_direct && algorithm != TUTTI_HIERARCHICAL) /* RCCL's rings use all links. */
    variant.links = link_share(topology, tutti_ring_count(placement.ranks_per_node));
  const int peers = placement.ranks_per_node - 1, unlinked = tutti_peers_without_link(topology, peers + 1);
  if (algorithm == TUTTI_PIVOT && !is_nccl) /* One ring, in both directions. */
    variant.links = unlinked ? MIN(2.0 / topology->mesh_links, 1) : link_share(topology, MIN(peers, 2));
  if (algorithm == TUTTI_DIRECT && query->op != TUTTI_PERMUTE && unlinked) variant.unlinked = (double)unlinked / peers;
  variant.traffic = tutti_algorithm_is_executable(algorithm)
                        ? (query->has_dynamic_root ? tutti_dynamic_root_traffic : tutti_algorithm_traffic)(
                              algorithm, query->op, placement, variant.is_mapped)
                        : in_switch_traffic(algorithm, placement);
  if (is_nccl && algorithm == TUTTI_TREE && placement.nodes == 1) /* NCCL's tree is a chain on a single node. */
    variant.traffic.hops_inside = 2 * ((int64_t)placement.ranks - 1);
  return variant;
}

static const tutti_family_costs *family_of(const tutti_topology *topology, const tutti_variant *variant) {
  static const tutti_family_costs ring = {0, 1, 1, 1, 1, 1, 1, 1};
  switch (variant->algorithm) {
    case TUTTI_RING:
    case TUTTI_PIVOT:
    case TUTTI_HIERARCHICAL: return &ring;
    case TUTTI_TREE:
    case TUTTI_HALVING_DOUBLING: return &topology->tree;
    case TUTTI_NVLS:
    case TUTTI_COLLNET: return &topology->in_switch;
    default: return variant->is_mapped ? &topology->peer_access : &topology->direct;
  }
}

/* When devices outnumber cores, they are time-sliced. Each hop then waits for a context switch to its receiver, which
 * starts with a cold cache. It misses one line for each peer's handshake, or a slot and a credit for each message. */
static double oversubscription_us(const tutti_topology *topology, const tutti_variant *variant) {
  const tutti_traffic *traffic = &variant->traffic;
  const int64_t lines =
      variant->is_mapped ? MIN(variant->group.placement.ranks_per_node - 1, traffic->sent) : 2 * traffic->sent;
  return (double)traffic->hops_inside * topology->context_switch_us + (double)lines * topology->cold_line_us;
}

/* How much time slicing slows the links. Devices that share a core pass data through its own cache, so Simple's link
 * carries only what goes to the other cores. For LL and LL128, packing the lines costs more than moving them. */
static double link_slowdown(const tutti_topology *topology, const tutti_variant *variant, double oversubscription) {
  if (oversubscription == 1 || variant->protocol != TUTTI_SIMPLE) return oversubscription;
  return MAX(1.0, oversubscription * (1 - 1.0 / topology->cores));
}

/* Hierarchical and halving-doubling send and receive each chunk in separate steps. A ring does both in one hop. */
static double message_us(const tutti_variant *variant, const tutti_protocol_costs *costs) {
  const bool has_separate_steps =
      variant->algorithm == TUTTI_HIERARCHICAL || variant->algorithm == TUTTI_HALVING_DOUBLING;
  return costs->message_us + (has_separate_steps ? costs->hop_inside_us / 2 : 0);
}

/* Resources work concurrently, so the busiest dominates. The 4-norm adds a penalty when two are about as busy. */
static double overlap(double a, double b, double c) {
  a *= a, b *= b, c *= c;
  return sqrt(sqrt(a * a + b * b + c * c));
}

/* The time to read and check a dynamic root before data moves. The check's launch is the extra launch that reading the
 * root needs. */
static double root_us(const tutti_topology *topology, const tutti_variant *variant) {
  if (!variant->checks_root) return variant->reads_root ? topology->launch_us : 0;
  const tutti_variant check =
      tutti_variant_of(topology, &(tutti_cost_query){.op = TUTTI_ALL_REDUCE},
                       tutti_root_check_algorithm(variant->algorithm), variant->protocol, variant->group);
  return tutti_price(topology, &check, sizeof(int32_t)).time_us;
}

tutti_candidate tutti_price(const tutti_topology *topology, const tutti_variant *variant, int64_t bytes) {
  const tutti_protocol_costs *costs = &topology->protocols[variant->protocol];
  const tutti_family_costs *family = family_of(topology, variant);
  const tutti_traffic *traffic = &variant->traffic;
  const double oversubscription =
      topology->cores
          ? MAX(1.0, (double)variant->group.placement.ranks_per_node * variant->group.groups / topology->cores)
          : 1;
  const double channels = CLAMP((double)bytes / costs->channel_bytes, 1, topology->max_channels);
  const double chunk = (double)bytes / (double)traffic->chunks;
  const double hops_inside = (double)traffic->hops_inside,
               hops_between = (double)traffic->hops_between *
                              (1 + topology->network.hop_growth * family->growth_factor * variant->doublings);
  tutti_candidate priced = {variant->algorithm, variant->protocol, (int)channels,
                            .bytes_inside = chunk * (double)traffic->sent_inside,
                            .bytes_between = chunk * (double)traffic->sent_between};
  priced.latency_us = topology->launch_us + costs->launch_us + family->launch_us +
                      hops_inside * costs->hop_inside_us * family->hop_inside_factor +
                      hops_between * costs->hop_between_us * family->hop_between_factor +
                      oversubscription * (double)traffic->sent * message_us(variant, costs) +
                      (oversubscription > 1 ? oversubscription * oversubscription_us(topology, variant) : 0) +
                      root_us(topology, variant);

  /* Each hop receives a whole slice before it forwards it. The best slice size grows as the square root of the message
   * size. */
  const double share = chunk / channels, slice = share / sqrt(1 + share / costs->slice_bytes);
  priced.fill_us = family->fill_factor * microseconds(slice, 1) *
                   (hops_inside / costs->hop_inside_gb_per_s + hops_between / costs->hop_between_gb_per_s);

  const double efficiency = costs->link_efficiency * family->link_efficiency *
                            (variant->group.placement.nodes == 1 ? family->one_node_efficiency : 1);
  const double nic_efficiency = costs->nic_efficiency * family->nic_efficiency *
                                (variant->op == TUTTI_PERMUTE ? topology->network.pair_efficiency : 1) /
                                (1 + topology->network.taper * variant->doublings);
  priced.link_us = link_slowdown(topology, variant, oversubscription) *
                   microseconds(priced.bytes_inside, topology->link_gb_per_s * variant->links * efficiency);
  if (variant->unlinked > 0 && topology->host_link_gb_per_s > 0) /* Those bytes go by way of the host. */
    priced.link_us =
        MAX(priced.link_us, microseconds(priced.bytes_inside * variant->unlinked,
                                         topology->host_link_gb_per_s * topology->host_link_efficiency * efficiency));
  priced.nic_us = microseconds(priced.bytes_between, topology->nic_gb_per_s * variant->nics * nic_efficiency);
  priced.copy_us =
      oversubscription *
      microseconds(chunk * (double)traffic->touched * (tutti_op_reduces(variant->op) ? topology->reduce_factor : 1),
                   MIN(channels * topology->channel_gb_per_s, topology->memory_gb_per_s));
  priced.transfer_us = priced.fill_us + overlap(priced.link_us, priced.nic_us, priced.copy_us);
  priced.time_us = priced.latency_us + priced.transfer_us;
  return priced;
}

tutti_candidate tutti_price_copy(const tutti_topology *topology, int64_t bytes) {
  const double time_us = microseconds(2 * (double)bytes, topology->memory_gb_per_s);
  return (tutti_candidate){TUTTI_COPY, TUTTI_NO_PROTOCOL, 1, 0, time_us, time_us, .copy_us = time_us};
}

/* The fraction of the data that each of `count` ranks or nodes must send, or receive in a reduce. */
static double min_share(tutti_op op, double count, bool has_in_switch_reduction) {
  if (count == 1) return 0;
  if (op == TUTTI_PERMUTE || tutti_op_has_root(op) || (op == TUTTI_ALL_REDUCE && has_in_switch_reduction)) return 1;
  return (op == TUTTI_ALL_REDUCE ? 2 : 1) * (count - 1) / count;
}

double tutti_speed_of_light_us(const tutti_topology *topology, tutti_op op, tutti_group_placement group, int64_t bytes,
                               bool has_in_switch_reduction) {
  const double local_ranks = group.placement.ranks_per_node, nodes = group.placement.nodes;
  const double link = local_ranks > 1 ? topology->link_gb_per_s * link_share(topology, peer_count(op, group)) : 0;
  const double nics = nodes > 1 ? topology->nic_gb_per_s * nic_share(topology, op, group) : 0;
  const bool all_differ = op == TUTTI_ALL_TO_ALL || op == TUTTI_RAGGED_ALL_TO_ALL;
  const double by_rank = microseconds((double)bytes * min_share(op, local_ranks * nodes, has_in_switch_reduction),
                                      link + nics / (tutti_op_has_root(op) ? 1 : local_ranks));
  const double leaving = (double)bytes * min_share(op, nodes, has_in_switch_reduction) * (all_differ ? local_ranks : 1);
  return MAX(by_rank, nodes > 1 ? microseconds(leaving, nics) : 0);
}
