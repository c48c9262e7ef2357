/* Decides which algorithms and protocols are candidates for a query, and implements the public cost API. */
#include "cost_model/model.h"

#include "base/float_mode.h"
#include "base/limits.h"
#include "base/numeric.h"

static bool library_has(tutti_library library, tutti_algorithm algorithm, tutti_op op) {
  if (!tutti_algorithm_is_executable(algorithm)) return library == TUTTI_LIBRARY_NCCL && op == TUTTI_ALL_REDUCE;
  if (!tutti_algorithm_supports(algorithm, op)) return false;
  return library == TUTTI_LIBRARY_TUTTI || algorithm == TUTTI_RING || algorithm == TUTTI_DIRECT ||
         algorithm == TUTTI_PIVOT || (algorithm == TUTTI_TREE && op == TUTTI_ALL_REDUCE);
}

/* Whether the algorithm is useful here. If not, it runs only when forced. `widest` has the maximum of each count over
 * all placements. */
static bool is_useful(const tutti_topology *topology, tutti_algorithm algorithm, tutti_placement widest,
                      bool has_rails) {
  switch (algorithm) {
    case TUTTI_ONE_SHOT: /* Two ranks just exchange their data, on one node or two. */
      return widest.nodes <= 1 || (widest.nodes == 2 && widest.ranks_per_node == 1);
    case TUTTI_TWO_SHOT: return widest.nodes <= 1;
    case TUTTI_HIERARCHICAL: return has_rails && widest.nodes > 1 && widest.ranks_per_node > 1;
    case TUTTI_PIVOT: return widest.nodes == 1 && tutti_peers_without_link(topology, widest.ranks_per_node) > 0;
    case TUTTI_NVLS: return widest.ranks_per_node > 2;
    case TUTTI_COLLNET: return widest.nodes > 1;
    default: return true;
  }
}

static bool is_reproducible_for(tutti_algorithm algorithm, tutti_op op) {
  return tutti_algorithm_supports(algorithm, op) && tutti_algorithm_is_reproducible(algorithm, op);
}

/* With a dynamic root, two-shot needs a schedule for each root, and each schedule names all ranks. The pivot's steps
 * also grow as the square of the ranks. */
static bool needs_too_many_steps(const tutti_cost_query *query, tutti_algorithm algorithm, tutti_placement widest) {
  enum { MAX_RANKS = 72 };
  return (algorithm == TUTTI_PIVOT || (query->has_dynamic_root && algorithm == TUTTI_TWO_SHOT)) &&
         widest.ranks > MAX_RANKS;
}

/* A reproducible algorithm must be available on any number of nodes, even if the topology lists none. */
static bool is_offered_as_reproducible(const tutti_topology *topology, const tutti_cost_query *query,
                                       tutti_algorithm algorithm, tutti_placement widest) {
  if (is_reproducible_for(query->algorithm, query->op)) return algorithm == query->algorithm;
  if (needs_too_many_steps(query, TUTTI_TWO_SHOT, widest)) return algorithm == TUTTI_ONE_SHOT;
  bool lists_one = false;
  TUTTI_FOR_EACH_ALGORITHM (other)
    lists_one |= is_reproducible_for(other, query->op) && topology->algorithms >> other & 1;
  return is_reproducible_for(algorithm, query->op) && (topology->algorithms >> algorithm & 1 || !lists_one);
}

/* tutti's own algorithms can be forced anywhere. In-switch reduction can be forced only where the topology has it. */
static bool is_offered(const tutti_topology *topology, const tutti_cost_query *query, tutti_algorithm algorithm,
                       tutti_placement widest, bool has_rails) {
  if (tutti_query_needs_reproducible(query)) return is_offered_as_reproducible(topology, query, algorithm, widest);
  const bool is_forced = library_has(query->library, query->algorithm, query->op) &&
                         !(query->algorithm == TUTTI_PIVOT && needs_too_many_steps(query, TUTTI_PIVOT, widest)) &&
                         (tutti_algorithm_is_executable(query->algorithm) ||
                          (topology->algorithms >> query->algorithm & 1 && query->protocol <= TUTTI_SIMPLE));
  if (is_forced) return algorithm == query->algorithm;
  return library_has(query->library, algorithm, query->op) && topology->algorithms >> algorithm & 1 &&
         is_useful(topology, algorithm, widest, has_rails) && !needs_too_many_steps(query, algorithm, widest);
}

static bool is_protocol_offered(const tutti_topology *topology, const tutti_cost_query *query,
                                tutti_algorithm algorithm, tutti_protocol protocol, tutti_placement widest) {
  if (!tutti_algorithm_is_executable(algorithm) && protocol != TUTTI_SIMPLE) return false;
  if (query->protocol) return protocol == query->protocol;
  if (widest.nodes > 1 && !(topology->network_protocols >> protocol & 1)) return false;
  return protocol != TUTTI_LL128 || topology->offers_ll128;
}

static int by_time(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused) {
  return TUTTI_COMPARE(((const tutti_candidate *)a)->time_us, ((const tutti_candidate *)b)->time_us);
}

tutti_estimate tutti_price_candidates(const tutti_topology *topology, const tutti_cost_query *query,
                                      const tutti_group_placement *placements, int placement_count) {
  tutti_placement widest = {0};
  bool has_rails = true;
  for (int i = 0; i < placement_count; i++) {
    has_rails &=
        placements[i].placement.nodes * placements[i].placement.ranks_per_node == placements[i].placement.ranks;
    widest.ranks = MAX(widest.ranks, placements[i].placement.ranks);
    widest.nodes = MAX(widest.nodes, placements[i].placement.nodes);
    widest.ranks_per_node = MAX(widest.ranks_per_node, placements[i].placement.ranks_per_node);
  }
  tutti_estimate estimate = {0};
  TUTTI_FOR_EACH_ALGORITHM (algorithm)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
      if (!is_offered(topology, query, algorithm, widest, has_rails) ||
          !is_protocol_offered(topology, query, algorithm, protocol, widest))
        continue;
      tutti_candidate slowest = tutti_price_copy(topology, query->bytes);
      slowest.algorithm = algorithm;
      slowest.protocol = protocol;
      for (int i = 0; i < placement_count; i++) {
        const tutti_variant variant = tutti_variant_of(topology, query, algorithm, protocol, placements[i]);
        const tutti_candidate here = tutti_price(topology, &variant, query->bytes);
        if (i == 0 || here.time_us > slowest.time_us) slowest = here;
      }
      estimate.candidates[estimate.count++] = slowest;
    }
  g_qsort_with_data(estimate.candidates, estimate.count, sizeof(tutti_candidate), by_time, NULL); /* Stable. */
  return estimate;
}

tutti_error *tutti_overrides_check(tutti_library library, tutti_algorithm algorithm, tutti_protocol protocol) {
  if ((unsigned)library <= TUTTI_LIBRARY_NCCL && tutti_algorithm_can_be_requested(algorithm) &&
      (unsigned)protocol < TUTTI_NO_PROTOCOL)
    return NULL;
  return tutti_invalid("expected a library, an algorithm and a protocol that can be requested, found %d, %d and %d",
                       library, algorithm, protocol);
}

tutti_error *tutti_cost_query_check(const tutti_cost_query *query) {
  TUTTI_TRY(TUTTI_CHECK_RESERVED(query));
  if ((unsigned)query->op >= TUTTI_OP_COUNT) return tutti_invalid("expected a tutti_op, found %d", query->op);
  if (query->has_dynamic_root && !tutti_op_has_root(query->op))
    return tutti_invalid("%s has no root; only collective-broadcast and collective-reduce do",
                         tutti_op_name(query->op));
  if (query->bytes < 0 || query->bytes > TUTTI_MAX_SHAPE_BYTES)
    return tutti_invalid("expected from 0 bytes to the limit of 2^62, found %" PRId64, query->bytes);
  if (query->nodes < 1 || query->devices_per_node < 1 || query->groups < 1)
    return tutti_invalid("expected at least 1 each of nodes, devices per node and groups, found %d, %d and %d",
                         query->nodes, query->devices_per_node, query->groups);
  if ((double)query->nodes * query->devices_per_node * query->groups > TUTTI_MAX_DEVICES)
    return tutti_invalid("%d nodes x %d devices x %d groups is more than the limit of 2^20 devices", query->nodes,
                         query->devices_per_node, query->groups);
  return tutti_overrides_check(query->library, query->algorithm, query->protocol);
}

tutti_error *tutti_cost_estimate(const tutti_topology *topology, const tutti_cost_query *query,
                                 tutti_estimate *out_estimate) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  g_autoptr(tutti_topology) assumed = NULL;
  TUTTI_TRY(tutti_topology_or_default(&topology, &assumed));
  const tutti_cost_query complete = tutti_cost_query_complete(*query);
  query = &complete;
  TUTTI_TRY(tutti_cost_query_check(query));
  const tutti_group_placement group = tutti_group_placement_of(query);
  *out_estimate = (tutti_estimate){1, {tutti_price_copy(topology, query->bytes)}, .bound_us = 0};
  if (group.placement.ranks == 1) return NULL;
  *out_estimate = tutti_price_candidates(topology, query, &group, 1);
  bool has_in_switch_reduction = false;
  for (int i = 0; i < out_estimate->count; i++)
    has_in_switch_reduction |= !tutti_algorithm_is_executable(out_estimate->candidates[i].algorithm);
  out_estimate->bound_us = tutti_speed_of_light_us(topology, query->op, group, query->bytes, has_in_switch_reduction);
  return NULL;
}

static int choice_at(const tutti_topology *topology, tutti_cost_query query, int64_t bytes) {
  const tutti_group_placement group = tutti_group_placement_of(&query);
  query.bytes = bytes;
  const tutti_candidate best =
      tutti_price_candidates(topology, &query, &group, group.placement.ranks > 1).candidates[0];
  return (int)best.algorithm * TUTTI_NO_PROTOCOL + (int)best.protocol;
}

/* Grows the size by an eighth until the choice changes, and then bisects that interval. */
tutti_error *tutti_cost_next_flip(const tutti_topology *topology, const tutti_cost_query *query, int64_t *out_bytes) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  g_autoptr(tutti_topology) assumed = NULL;
  TUTTI_TRY(tutti_topology_or_default(&topology, &assumed));
  const tutti_cost_query complete = tutti_cost_query_complete(*query);
  query = &complete;
  TUTTI_TRY(tutti_cost_query_check(query));
  const int own = choice_at(topology, *query, query->bytes);
  int64_t below = query->bytes, above = below;
  *out_bytes = 0;
  do {
    below = above;
    above += above / 8 + 1;
    if (above > INT64_C(1) << 40) return NULL;
  } while (choice_at(topology, *query, above) == own);
  while (above - below > 1) {
    const int64_t middle = below + (above - below) / 2;
    *(choice_at(topology, *query, middle) == own ? &below : &above) = middle;
  }
  *out_bytes = above;
  return NULL;
}
