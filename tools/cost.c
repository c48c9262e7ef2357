/* tutti cost */
#include <string.h>

#include "tools/common/planning.h"

static const GOptionEntry own_options[] = {
    CLI_VALUE("bytes", "SIZE", "Size of one rank's input or output, whichever is larger (required)"),
    CLI_VALUE("nodes", "N", "Number of nodes that one group spans (default 1)"),
    CLI_VALUE("devices-per-node", "D",
              "Devices of one group on each node (default: the node's, up to 8, divided among the groups)"),
    CLI_VALUE("groups", "G", "Number of groups that run at once on those nodes (default 1)"),
    CLI_FLAG("dynamic-root", "Price a broadcast or a reduce whose root is chosen at run time"),
    CLI_VALUE("model", "tuned|xla", "Cost model: tutti's own (default), or XLA's speed-of-light formula"),
    CLI_VALUE("xla-options", "KEY=VALUE,...",
              "Constants of XLA's formula, as in xla_gpu_analytical_latency_estimator_options"),
    CLI_VALUE("xla-mask", "HEX", "XLA's split mask: 0x0 for all devices, 0x7 for rail-aligned groups"),
    {0},
};

static const cli_syntax syntax = {
    "OP",
    "Predicts the time of one collective, by default with NCCL's algorithms on the " TUTTI_DEFAULT_TOPOLOGY
    " topology.\n"
    "OP is all-reduce, all-gather, reduce-scatter, all-to-all, ragged-all-to-all, collective-permute,\n"
    "collective-broadcast, collective-reduce, send or recv.",
    "  tutti cost all-reduce --bytes 4K --topology h100 --nodes 16 --devices-per-node 8\n"
    "  tutti cost all-gather --bytes 1G --library tutti\n"
    "  tutti cost all-reduce --bytes 8M --nodes 4 --model xla --xla-options nic_speed_gbps=100 --xla-mask 0x7\n",
    {own_options, cli_choice_options},
};

static bool is_restricted(const tutti_cost_query *query) {
  return query->reproducible &&
         (query->op == TUTTI_ALL_REDUCE || query->op == TUTTI_REDUCE_SCATTER || query->op == TUTTI_REDUCE);
}

static cli_status read_query(const cli_options *options, const tutti_topology *topology, tutti_cost_query *query) {
  const char *op = cli_operand(options);
  tutti_plan_options choices = {.library =
                                    cli_is_given(options, "reproducible") ? TUTTI_LIBRARY_TUTTI : TUTTI_LIBRARY_NCCL};
  CLI_TRY(cli_choices(options, &choices));
  *query = (tutti_cost_query){.op = TUTTI_PERMUTE,
                              .nodes = 1,
                              .groups = 1,
                              .library = choices.library,
                              .algorithm = choices.algorithm,
                              .protocol = choices.protocol,
                              .reproducible = choices.reproducible,
                              .has_dynamic_root = cli_is_given(options, "dynamic-root")};
  g_autofree char *base = g_strndup(op, strlen(op) - (g_str_has_suffix(op, "-start") ? strlen("-start") : 0));
  if (strcmp(op, "send") != 0 && strcmp(op, "recv") != 0) CLI_TRY(cli_check(tutti_op_parse(base, &query->op), NULL));
  if (is_restricted(query) && query->library == TUTTI_LIBRARY_NCCL) {
    cli_note("warning: NCCL's reductions are not reproducible, so tutti's are used instead");
    query->library = TUTTI_LIBRARY_TUTTI;
  }
  if (!cli_is_given(options, "bytes")) return cli_fail(CLI_BAD_INPUT, "expected --bytes; see tutti cost --help");
  CLI_TRY(cli_bytes(options, "bytes", &query->bytes));
  CLI_TRY(cli_count(options, "nodes", &query->nodes));
  CLI_TRY(cli_count(options, "groups", &query->groups));
  query->devices_per_node = MAX(MIN(tutti_topology_devices_per_node(topology), 8) / query->groups, 1);
  return cli_count(options, "devices-per-node", &query->devices_per_node);
}

static json_t *candidate_json(const char *algorithm, const char *protocol, double time_us) {
  return json_pack("{sssssf}", "algorithm", algorithm, "protocol", protocol, "time_us", time_us);
}

/* The answer repeats the question and the best candidate. It takes over `candidates` and `more`. */
static void print_json(const tutti_topology *topology, const tutti_cost_query *query, const char *model,
                       json_t *candidates, json_t *more) {
  json_t *json = json_pack("{sssIsisisisssssbss}", "op", tutti_op_name(query->op), "bytes", (json_int_t)query->bytes,
                           "nodes", query->nodes, "devices_per_node", query->devices_per_node, "groups", query->groups,
                           "topology", tutti_topology_name(topology), "library", tutti_library_name(query->library),
                           "reproducible", query->reproducible, "model", model);
  if (query->has_dynamic_root) json_object_set_new(json, "has_dynamic_root", json_true());
  json_object_update(json, json_array_get(candidates, 0));
  json_object_update_new(json, more);
  json_object_set_new(json, "candidates", candidates);
  cli_print_json(json);
}

static cli_status cost_by_xla(const cli_options *options, const tutti_topology *topology,
                              const tutti_cost_query *query) {
  if (query->reproducible)
    return cli_fail(CLI_BAD_INPUT,
                    "--reproducible: XLA's formula has only the ring, which is not reproducible; use --model tuned");
  tutti_xla_estimate xla;
  CLI_TRY(cli_check(
      tutti_cost_xla(topology, query, cli_value(options, "xla-options"), cli_value(options, "xla-mask"), &xla), NULL));
  if (query->algorithm > TUTTI_RING || query->protocol)
    cli_note("warning: XLA's formula has only the ring, and no protocols");
  if (cli_wants_json(options)) {
    print_json(topology, query, "xla", json_pack("[o]", candidate_json("ring", "none", xla.time_us)),
               json_pack("{s{sfsfsfsfsIsIsIsI}}", "xla", "nccl_op_launch_us", xla.nccl_op_launch_us, "nic_speed_gbps",
                         xla.nic_speed_gbps, "chunk_prep_us", xla.chunk_prep_us, "rtt_us", xla.rtt_us, "gpus_per_node",
                         (json_int_t)xla.gpus_per_node, "chunk_size_bytes", (json_int_t)xla.chunk_size_bytes,
                         "communicators", (json_int_t)xla.communicators, "ranks", (json_int_t)xla.ranks));
    return CLI_OK;
  }
  printf("%s of %s by XLA's speed-of-light formula: %.3f us\n\n", tutti_op_name(query->op),
         tutti_bytes_label(query->bytes).text, xla.time_us);
  printf("ranks: %" PRId64 "  nodes: %d  communicators a node: %" PRId64 "\n", xla.ranks, query->nodes,
         xla.communicators);
  printf("nccl_op_launch_us=%g,nic_speed_gbps=%g,chunk_prep_us=%g,rtt_us=%g,gpus_per_node=%" PRId64
         ",chunk_size_bytes=%" PRId64 "\n",
         xla.nccl_op_launch_us, xla.nic_speed_gbps, xla.chunk_prep_us, xla.rtt_us, xla.gpus_per_node,
         xla.chunk_size_bytes);
  return CLI_OK;
}

/* The cheapest candidate from each size on at which that changes. */
static json_t *list_crossovers(const tutti_topology *topology, tutti_cost_query query) {
  json_t *crossovers = json_array();
  tutti_estimate estimate;
  query.bytes = 0;
  do {
    tutti_error_free(
        tutti_cost_estimate(topology, &query, &estimate)); /* Only the size differs from a checked query. */
    json_array_append_new(crossovers, json_pack("{sIssss}", "from_bytes", (json_int_t)query.bytes, "algorithm",
                                                tutti_algorithm_name(estimate.candidates->algorithm), "protocol",
                                                tutti_protocol_name(estimate.candidates->protocol)));
    tutti_error_free(tutti_cost_next_flip(topology, &query, &query.bytes));
  } while (query.bytes);
  return crossovers;
}

static const char *bottleneck(const tutti_candidate *each) {
  return each->copy_us >= MAX(each->link_us, each->nic_us) ? "copying"
         : each->link_us >= each->nic_us                   ? "links"
                                                           : "NICs";
}

static void print_candidates(const tutti_estimate *estimate) {
  bool has_footnote = false;
  g_autoptr(tutti_table) table = tutti_table_create("llrrrrrlrr");
  tutti_table_row(table, (const char *[]){"algorithm", "protocol", "channels", "latency", "fill", "bandwidth", "time",
                                          "limited by", "inside", "between"});
  for (const tutti_candidate *each = estimate->candidates; each < estimate->candidates + estimate->count; each++) {
    const bool is_executable = tutti_algorithm_is_executable(each->algorithm);
    has_footnote |= !is_executable;
    tutti_table_cell(table, "%s%s", tutti_algorithm_name(each->algorithm), is_executable ? "" : "*");
    tutti_table_cell(table, "%s", tutti_protocol_name(each->protocol));
    tutti_table_cell(table, "%d", each->channels);
    const double times_us[] = {each->latency_us, each->fill_us, each->transfer_us - each->fill_us, each->time_us};
    for (size_t i = 0; i < G_N_ELEMENTS(times_us); i++)
      tutti_table_cell(table, "%s", tutti_time_label(times_us[i]).text);
    tutti_table_cell(table, "%s", bottleneck(each));
    tutti_table_cell(table, "%s", tutti_bytes_label((int64_t)MIN(each->bytes_inside, 0x1p62)).text);
    tutti_table_cell(table, "%s", tutti_bytes_label((int64_t)MIN(each->bytes_between, 0x1p62)).text);
  }
  cli_print_table(table);
  if (has_footnote) puts("* reduces in a switch, which tutti can price but not run");
}

/* What would be chosen without --algorithm and --reproducible. */
static tutti_candidate unrestricted_choice(const tutti_topology *topology, tutti_cost_query query) {
  tutti_estimate estimate = {0};
  query.reproducible = false;
  query.algorithm = TUTTI_ALGORITHM_AUTO;
  tutti_error_free(tutti_cost_estimate(topology, &query, &estimate)); /* Only those two differ from a checked query. */
  return estimate.candidates[0];
}

static void print_estimate(const tutti_topology *topology, const tutti_cost_query *query,
                           const tutti_estimate *estimate, const json_t *crossovers) {
  const tutti_candidate *best = estimate->candidates;
  printf("%s of %s on %d x %d %s devices", tutti_op_name(query->op), tutti_bytes_label(query->bytes).text, query->nodes,
         query->devices_per_node, tutti_topology_name(topology));
  if (query->groups > 1) printf(", %d groups at once", query->groups);
  printf(", with %s algorithms: %s, %s, %s\n",
         query->library == TUTTI_LIBRARY_NCCL ? "NCCL's"
         : is_restricted(query)               ? "tutti's reproducible"
                                              : "tutti's",
         tutti_algorithm_name(best->algorithm), tutti_protocol_name(best->protocol),
         tutti_time_label(best->time_us).text);
  if (estimate->bound_us > 0)
    printf("At the speed of light of its links and NICs it takes %s, which is %.3g%% of that.\n",
           tutti_time_label(estimate->bound_us).text, 100 * estimate->bound_us / best->time_us);
  if (is_restricted(query)) {
    const tutti_candidate other = unrestricted_choice(topology, *query);
    printf("Without --reproducible the choice is %s, %s, %s.\n", tutti_algorithm_name(other.algorithm),
           tutti_protocol_name(other.protocol), tutti_time_label(other.time_us).text);
  }
  putchar('\n');
  print_candidates(estimate);
  putchar('\n');
  g_autoptr(tutti_table) table = tutti_table_create("rl");
  tutti_table_row(table, (const char *[]){"from", "the choice is"});
  for (size_t i = 0; i < json_array_size(crossovers); i++) {
    const json_t *crossover = json_array_get(crossovers, i);
    tutti_table_cell(table, "%s", tutti_bytes_label(json_integer_value(json_object_get(crossover, "from_bytes"))).text);
    tutti_table_cell(table, "%s, %s", json_string_value(json_object_get(crossover, "algorithm")),
                     json_string_value(json_object_get(crossover, "protocol")));
  }
  cli_print_table(table);
}

static json_t *terms_json(const tutti_candidate *each) {
  json_t *json =
      candidate_json(tutti_algorithm_name(each->algorithm), tutti_protocol_name(each->protocol), each->time_us);
  json_object_update_new(
      json, json_pack("{sfsfsfsfsfsfsfsfsisb}", "latency_us", each->latency_us, "transfer_us", each->transfer_us,
                      "fill_us", each->fill_us, "link_us", each->link_us, "nic_us", each->nic_us, "copy_us",
                      each->copy_us, "bytes_inside", each->bytes_inside, "bytes_between", each->bytes_between,
                      "channels", each->channels, "executable", tutti_algorithm_is_executable(each->algorithm)));
  return json;
}

static void warn_of_other_algorithm(const tutti_cost_query *query, tutti_algorithm chosen) {
  if (is_restricted(query))
    cli_note("warning: %s gives no reproducible %s, so the choice fell back to %s",
             tutti_algorithm_name(query->algorithm), tutti_op_name(query->op), tutti_algorithm_name(chosen));
  else
    cli_note("warning: %s does not apply here with --library %s, so the choice was automatic",
             tutti_algorithm_name(query->algorithm), tutti_library_name(query->library));
}

static cli_status cost_by_own_model(const cli_options *options, const tutti_topology *topology,
                                    const tutti_cost_query *query) {
  if (cli_is_given(options, "xla-options") || cli_is_given(options, "xla-mask"))
    return cli_fail(CLI_BAD_INPUT, "--xla-options and --xla-mask need --model xla");
  tutti_estimate estimate;
  CLI_TRY(cli_check(tutti_cost_estimate(topology, query, &estimate), NULL));
  if (query->devices_per_node * query->groups > tutti_topology_devices_per_node(topology))
    cli_note("warning: that is %d devices per node, and a node of %s has %d", query->devices_per_node * query->groups,
             tutti_topology_name(topology), tutti_topology_devices_per_node(topology));
  if (query->algorithm && query->algorithm != estimate.candidates[0].algorithm)
    warn_of_other_algorithm(query, estimate.candidates[0].algorithm);
  g_autoptr(json_t) crossovers = list_crossovers(topology, *query);
  if (!cli_wants_json(options)) {
    print_estimate(topology, query, &estimate, crossovers);
    return CLI_OK;
  }
  json_t *candidates = json_array();
  for (int i = 0; i < estimate.count; i++) json_array_append_new(candidates, terms_json(&estimate.candidates[i]));
  print_json(topology, query, "tuned", candidates,
             json_pack("{sfsO}", "bound_us", estimate.bound_us, "flips", crossovers));
  return CLI_OK;
}

cli_status cli_cost(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(tutti_topology) topology = NULL;
  tutti_cost_query query;
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  CLI_TRY(cli_topology(options, NULL, 0, &topology));
  if (!topology) CLI_TRY(cli_check(tutti_topology_load(TUTTI_DEFAULT_TOPOLOGY, &topology), NULL));
  CLI_TRY(read_query(options, topology, &query));
  const char *model = cli_value(options, "model");
  if (!model || strcmp(model, "tuned") == 0) return cost_by_own_model(options, topology, &query);
  if (strcmp(model, "xla") == 0) return cost_by_xla(options, topology, &query);
  return cli_fail(CLI_BAD_INPUT, "--model: expected tuned or xla, found \"%s\"", model);
}
