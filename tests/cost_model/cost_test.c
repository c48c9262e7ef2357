/* XLA's formula against the figures of its own unit test, and the choices of tutti's model. */
#include <math.h>

#include "cost_model/topology/keys.h"
#include "tests/support/support.h"

#define MIB (INT64_C(1) << 20)

static tutti_error *xla(tutti_cost_query query, const char *options, const char *mask,
                        tutti_xla_estimate *out_estimate) {
  g_autoptr(tutti_topology) h100 = load_topology("h100");
  return tutti_cost_xla(h100, &query, options, mask, out_estimate);
}

static const struct xla_case {
  const char *path;
  int gpus_per_node, mebibytes, nodes;
  int gather, reduce, send, all_to_all; /* Whole microseconds; 0 where XLA has no figure. */
} xla_cases[] = {
    {"/xla/seed", 100, 10, 1, 299, 498, 353, 0},
    {"/xla/today/1-node", 8, 8, 1, 284, 468, 292, 100},
    {"/xla/today/2-nodes", 8, 8, 2, 485, 870, 485, 1745},
    {"/xla/today/4-nodes", 8, 8, 4, 885, 1670, 0, 4966},
};

static void test_xla_case(gconstpointer data) {
  const struct xla_case *f = data;
  const int wanted[] = {[TUTTI_ALL_REDUCE] = f->reduce,
                        [TUTTI_ALL_GATHER] = f->gather,
                        [TUTTI_REDUCE_SCATTER] = f->gather,
                        [TUTTI_ALL_TO_ALL] = f->all_to_all,
                        [TUTTI_PERMUTE] = f->send};
  g_autofree char *options = g_strdup_printf(
      "nccl_op_launch_us=100,nic_speed_gbps=100,chunk_prep_us=100,rtt_us=100,"
      "gpus_per_node=%d,chunk_size_bytes=4194304",
      f->gpus_per_node);
  for (tutti_op op = 0; op < G_N_ELEMENTS(wanted); op++) {
    if (!wanted[op]) continue;
    tutti_xla_estimate estimate;
    assert_ok(xla((tutti_cost_query){op, f->mebibytes * MIB, f->nodes, 8, .groups = 1}, options, "0x0", &estimate));
    g_assert_cmpint((int)estimate.time_us, ==, wanted[op]);
  }
}

static void test_split_mask(void) {
  /* Rail aligned on 4 nodes: 4 ranks, 3 steps of 2 MiB, each with the H100's defaults. */
  const double wanted = 45 + 3 * (1.025 * 2097152 / 25002 + 6.003 + 31.0005);
  const struct {
    int devices_per_node, groups;
    const char *mask;
  } masks[] = {{8, 1, "0x7"}, {1, 1, "0x7"}, {1, 8, NULL}, {1, 8, "70"}};
  for (size_t i = 0; i < G_N_ELEMENTS(masks); i++) {
    tutti_xla_estimate estimate;
    assert_ok(
        xla((tutti_cost_query){TUTTI_ALL_GATHER, 8 * MIB, 4, masks[i].devices_per_node, .groups = masks[i].groups},
            NULL, masks[i].mask, &estimate));
    g_assert_cmpint(estimate.ranks, ==, 4);
    g_assert_cmpfloat_with_epsilon(estimate.time_us, wanted, 1e-9);
  }
}

static void test_xla_refusals(void) {
  tutti_cost_query query = {TUTTI_ALL_REDUCE, MIB, 4, 8, .groups = 1};
  tutti_xla_estimate estimate;
  assert_fails(xla(query, "rtt=3", NULL, &estimate), "unknown option \"rtt\"");
  assert_fails(xla(query, "rtt_us=1.5", NULL, &estimate), "rtt_us: expected a positive integer");
  assert_fails(xla(query, "chunk_size_bytes=0", NULL, &estimate), "expected a positive integer");
  assert_fails(xla(query, NULL, "0xg", &estimate), "expected a hexadecimal number");
  assert_fails(xla(query, NULL, "0xf", &estimate), "16 communicators cannot share 8 GPUs");
  query.op = TUTTI_PERMUTE;
  assert_fails(xla(query, NULL, NULL, &estimate), "on 1 or 2 nodes");
}

static tutti_candidate best(const char *preset, tutti_cost_query query) {
  g_autoptr(tutti_topology) topology = load_topology(preset);
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(topology, &query, &estimate));
  for (int i = 1; i < estimate.count; i++)
    g_assert_cmpfloat(estimate.candidates[i - 1].time_us, <=, estimate.candidates[i].time_us);
  return estimate.candidates[0];
}

/* clang-format off */
static const struct choice { const char *path, *preset; tutti_cost_query query; tutti_algorithm algorithm; } choices[] = {
    {"/choice/small-and-wide", "h100", {TUTTI_ALL_REDUCE, 4096, 16, 8, 1, .library = TUTTI_LIBRARY_NCCL}, TUTTI_TREE},
    {"/choice/small-and-wide/tutti", "h100", {TUTTI_ALL_REDUCE, 4096, 16, 8, .groups = 1}, TUTTI_TREE},
    {"/choice/medium-and-wide/tutti", "h100", {TUTTI_ALL_GATHER, 16 * MIB, 64, 8, .groups = 1}, TUTTI_HALVING_DOUBLING},
    {"/choice/large-and-wide/tutti", "h100", {TUTTI_ALL_GATHER, 1024 * MIB, 16, 8, .groups = 1}, TUTTI_HIERARCHICAL},
    {"/choice/switch-reduces", "h100", {TUTTI_ALL_REDUCE, 1024 * MIB, 1, 8, 1, .library = TUTTI_LIBRARY_NCCL}, TUTTI_NVLS},
    {"/choice/switch-cannot-be-forced", "a100", {TUTTI_ALL_REDUCE, 1024 * MIB, 1, 8, 1, TUTTI_LIBRARY_NCCL, .algorithm = TUTTI_NVLS}, TUTTI_RING},
    {"/choice/large-on-a-node", "a100", {TUTTI_ALL_REDUCE, 1024 * MIB, 1, 8, 1, .library = TUTTI_LIBRARY_NCCL}, TUTTI_RING},
    {"/choice/large-on-a-node/tutti", "mi300x", {TUTTI_ALL_REDUCE, 1024 * MIB, 1, 8, .groups = 1}, TUTTI_RING},
    {"/choice/medium-on-a-node/tutti", "mi300x", {TUTTI_ALL_REDUCE, 4 * MIB, 1, 8, .groups = 1}, TUTTI_TWO_SHOT},
    {"/choice/tiny-on-a-node", "mi300x", {TUTTI_ALL_REDUCE, 64, 1, 8, .groups = 1}, TUTTI_ONE_SHOT},
    {"/choice/partial-mesh", "mi250x", {TUTTI_ALL_TO_ALL, 1024 * MIB, 1, 8, 1, .library = TUTTI_LIBRARY_NCCL}, TUTTI_PIVOT},
    {"/choice/partial-mesh/small", "mi250x", {TUTTI_ALL_TO_ALL, 4096, 1, 8, 1, .library = TUTTI_LIBRARY_NCCL}, TUTTI_DIRECT},
    {"/choice/partial-mesh/two-nodes", "mi250x", {TUTTI_ALL_TO_ALL, 1024 * MIB, 2, 8, .groups = 1}, TUTTI_DIRECT},
    {"/choice/full-mesh", "mi300x", {TUTTI_ALL_TO_ALL, 1024 * MIB, 1, 8, .groups = 1}, TUTTI_DIRECT},
    {"/choice/pivot-forced", "h100", {TUTTI_ALL_TO_ALL, 4096, 2, 8, 1, .algorithm = TUTTI_PIVOT}, TUTTI_PIVOT},
    {"/choice/pivot-too-wide", "h100", {TUTTI_ALL_TO_ALL, 4096, 16, 8, 1, .algorithm = TUTTI_PIVOT}, TUTTI_DIRECT},
    {"/choice/forced", "h100", {TUTTI_ALL_REDUCE, 4096, 16, 8, 1, .algorithm = TUTTI_TWO_SHOT}, TUTTI_TWO_SHOT},
    {"/choice/forced-but-absent", "h100", {TUTTI_ALL_GATHER, 4096, 2, 8, 1, TUTTI_LIBRARY_NCCL, .algorithm = TUTTI_TREE}, TUTTI_RING},
    {"/choice/alone", "host", {TUTTI_ALL_REDUCE, 4096, 1, 1, .groups = 1}, TUTTI_COPY},
};
/* clang-format on */

static void test_choice(gconstpointer data) {
  const struct choice *c = data;
  g_assert_cmpstr(tutti_algorithm_name(best(c->preset, c->query).algorithm), ==, tutti_algorithm_name(c->algorithm));
}

static tutti_topology *topology_of(const char *text) {
  g_autofree char *json = g_strdelimit(g_strdup(text), "`", '"');
  tutti_topology *topology;
  assert_ok(tutti_topology_parse(json, strlen(json), NULL, &topology));
  return topology;
}

/* 16 ranks pass 15 chunks of 100 MB, two of them across nodes. */
static void test_terms(void) {
  g_autoptr(tutti_topology) round = topology_of(
      "{`extends`: `h100`, `link_gb_per_s`: 300, `nic_gb_per_s`: 50, `launch_us`: 1, `max_channels`: 10, "
      "`channel_gb_per_s`: 100,"
      "`simple`: {`launch_us`: 2, `hop_inside_us`: 3, `hop_between_us`: 10, `message_us`: 0.2, `link_efficiency`: 1,"
      "`nic_efficiency`: 0.5, `hop_inside_gb_per_s`: 13, `hop_between_gb_per_s`: 2, `slice_bytes`: 1250000}}");
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(round,
                                &(tutti_cost_query){TUTTI_ALL_GATHER, 1600000000, 2, 8, 1, TUTTI_LIBRARY_NCCL,
                                                    TUTTI_RING, .protocol = TUTTI_SIMPLE},
                                &estimate));
  const tutti_candidate ring = estimate.candidates[0];
  g_assert_cmpfloat_with_epsilon(ring.latency_us, 1 + 2 + 13 * 3 + 2 * 10 + 15 * 0.2, 1e-9);
  g_assert_cmpfloat_with_epsilon(ring.fill_us, 2 * 1e4 / 3, 1e-6); /* A slice is a third of a channel's 10 MB. */
  g_assert_cmpfloat(ring.bytes_inside, ==, 1.5e9);
  g_assert_cmpfloat(ring.bytes_between, ==, 1.5e9);
  g_assert_cmpfloat_with_epsilon(ring.link_us, 5000, 1e-6);
  g_assert_cmpfloat_with_epsilon(ring.nic_us, 7500, 1e-6);
  g_assert_cmpfloat_with_epsilon(ring.copy_us, 4700, 1e-6);
  g_assert_cmpfloat_with_epsilon(
      ring.time_us, ring.latency_us + ring.fill_us + pow(pow(5000, 4) + pow(7500, 4) + pow(4700, 4), 0.25), 1e-6);
  g_assert_cmpfloat_with_epsilon(estimate.bound_us, 1.5e9 / 350e3, 1e-6);
}

static void check_properties(const tutti_topology *topology, tutti_cost_query query) {
  double earlier = 0;
  for (query.bytes = 0; query.bytes < INT64_C(1) << 42; query.bytes += query.bytes / 2 + 1) {
    tutti_estimate estimate;
    assert_ok(tutti_cost_estimate(topology, &query, &estimate));
    if (estimate.candidates->time_us < MAX(earlier, estimate.bound_us) * (1 - 1e-12))
      g_error("%s: %s of %" PRId64 " bytes on %d x %d by %s", topology->name, tutti_op_name(query.op), query.bytes,
              query.nodes, query.devices_per_node, tutti_algorithm_name(estimate.candidates->algorithm));
    earlier = estimate.candidates->time_us;
  }
}

/* Calibration may give any constants, so the test perturbs them. In ideal trials, only the bandwidths remain. */
static void test_time_never_falls_and_never_beats_the_bound(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int trial = 0; trial < 4000; trial++) {
    g_autoptr(tutti_topology) topology =
        load_topology(tutti_preset_names[trial % g_strv_length((char **)tutti_preset_names)]);
    for (const tutti_key *key = tutti_keys; trial % 3 && key < tutti_keys + tutti_key_count; key++) {
      if (key->prior_sigma == 0) continue;
      double *value = tutti_key_real(key, topology);
      const bool is_ideal = trial % 3 == 2 && key->kind != TUTTI_KEY_RATE;
      *value = is_ideal ? key->kind == TUTTI_KEY_FRACTION
                        : fmin(*value * exp(g_rand_double_range(random, -2, 2)), tutti_key_max(key));
    }
    const tutti_algorithm algorithm = g_rand_int_range(random, 0, TUTTI_ALGORITHM_COUNT);
    topology->algorithms |= trial % 5 ? 0 : 1 << TUTTI_COLLNET;
    check_properties(
        topology,
        (tutti_cost_query){g_rand_int_range(random, 0, TUTTI_OP_COUNT), 0,
                           g_rand_int_range(random, 1, g_rand_boolean(random) ? 5 : 600),
                           g_rand_int_range(random, 1, 10), g_rand_int_range(random, 1, 4),
                           g_rand_int_range(random, 0, 2), algorithm == TUTTI_COPY ? TUTTI_ALGORITHM_AUTO : algorithm,
                           g_rand_int_range(random, 0, TUTTI_NO_PROTOCOL), .reproducible = false});
  }
}

static void test_flips(void) {
  g_autoptr(tutti_topology) a100 = load_topology("a100");
  tutti_cost_query query = {TUTTI_ALL_REDUCE, 0, 16, 8, 1, .library = TUTTI_LIBRARY_NCCL};
  int flips = 0;
  for (int64_t next = 1;; flips++) {
    const tutti_candidate before = best("a100", query);
    assert_ok(tutti_cost_next_flip(a100, &query, &next));
    if (!next) break;
    query.bytes = next - 1;
    g_assert_true(best("a100", query).algorithm == before.algorithm && best("a100", query).protocol == before.protocol);
    query.bytes = next;
    g_assert_false(best("a100", query).algorithm == before.algorithm &&
                   best("a100", query).protocol == before.protocol);
  }
  g_assert_cmpint(flips, >=, 2);
  g_assert_cmpint(best("a100", query).algorithm, ==, TUTTI_RING);
}

static void test_what_slows_a_collective(void) {
  const tutti_cost_query pair = {TUTTI_ALL_GATHER, 64 * MIB, 1, 2, .groups = 1},
                         node = {TUTTI_ALL_GATHER, 64 * MIB, 1, 8, .groups = 1};
  g_assert_cmpfloat(best("mi300x", pair).time_us, >,
                    best("mi300x", node).time_us); /* One link of the mesh, not seven. */
  g_assert_cmpfloat(best("h100", pair).time_us, <, best("h100", node).time_us);

  g_autoptr(tutti_topology) one_nic = load_topology("h100");
  assert_ok(tutti_topology_set(one_nic, "nics_per_node", "1"));
  tutti_estimate alone, shared;
  assert_ok(tutti_cost_estimate(one_nic, &(tutti_cost_query){TUTTI_ALL_GATHER, 1024 * MIB, 4, 1, .groups = 1}, &alone));
  assert_ok(
      tutti_cost_estimate(one_nic, &(tutti_cost_query){TUTTI_ALL_GATHER, 1024 * MIB, 4, 1, .groups = 8}, &shared));
  g_assert_cmpfloat_with_epsilon(shared.candidates[0].nic_us / alone.candidates[0].nic_us, 8, 1e-9);
}

static void test_oversubscribed_host_chooses_simple(void) {
  g_autoptr(tutti_topology) host = load_topology("host");
  assert_ok(tutti_topology_set(host, "cores", "2"));
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(host, &(tutti_cost_query){TUTTI_ALL_TO_ALL, 1024, 1, 256, .groups = 1}, &estimate));
  g_assert_cmpint(estimate.candidates[0].protocol, ==, TUTTI_SIMPLE);
}

static double simple_link_us(const char *cores) {
  g_autoptr(tutti_topology) host = load_topology("host");
  assert_ok(tutti_topology_set(host, "cores", cores));
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(host, &(tutti_cost_query){TUTTI_ALL_GATHER, 1 << 20, 1, 8, .groups = 1}, &estimate));
  g_assert_cmpint(estimate.candidates[0].protocol, ==, TUTTI_SIMPLE);
  return estimate.candidates[0].link_us;
}

/* On 2 cores, each core sends for 4 devices, and half of that leaves it. */
static void test_devices_on_one_core_use_no_link(void) {
  g_assert_cmpfloat_with_epsilon(simple_link_us("2") / simple_link_us("8"), 2, 1e-9);
  g_assert_cmpfloat_with_epsilon(simple_link_us("1") / simple_link_us("8"), 1, 1e-9);
}

static void test_topology_values(void) {
  g_autoptr(tutti_topology) topology = load_topology("mi300x");
  g_assert_cmpfloat(topology->nic_gb_per_s, ==, 50); /* From the preset that it extends. */
  assert_fails(tutti_topology_set(topology, "algorithms", "ring, tre"), "algorithms: unknown algorithm \"tre\"");
  assert_fails(tutti_topology_set(topology, "algorithms", "tree"), "algorithms: expected ring and direct");
  assert_fails(tutti_topology_set(topology, "tree.nic_efficiency", "1.5"),
               "tree.nic_efficiency: expected a number from 1e-06 to 1,");
  assert_ok(tutti_topology_set(topology, "algorithms", "[\"ring\", \"direct\"]"));
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(topology, &(tutti_cost_query){TUTTI_ALL_REDUCE, 64, 1, 8, .groups = 1}, &estimate));
  g_assert_cmpint(estimate.count, ==, 3);
  assert_ok(tutti_topology_set(topology, "ll.launch_us", "2.5"));
  assert_fails(tutti_topology_set(topology, "ll.launch_us", "-1"), "ll.launch_us: expected a number from 0");
  g_assert_cmpfloat(topology->protocols[TUTTI_LL].launch_us, ==, 2.5);
  assert_fails(tutti_topology_set(topology, "nic_gb_per_s", "0"), "nic_gb_per_s: expected a number");
  assert_fails(tutti_topology_set(topology, "nics_per_nod", "1"), "did you mean \"nics_per_node\"?");
  assert_fails(tutti_topology_load("H100", &(tutti_topology *){NULL}), "did you mean \"h100\"?");
}

static void test_topology_round_trip(void) {
  for (const char *const *name = tutti_topology_presets(); *name; name++) {
    g_autoptr(tutti_topology) preset = load_topology(*name);
    g_autofree char *text = tutti_topology_to_json(preset);
    g_autoptr(tutti_topology) loaded = topology_of(text);
    const size_t first = offsetof(tutti_topology, devices_per_node);
    assert_same_bytes((char *)loaded + first, sizeof *loaded - first, (char *)preset + first, sizeof *preset - first);
    g_assert_cmpstr(loaded->name, ==, *name);
    g_assert_cmpstr(loaded->description, ==, preset->description);
  }
}

static void test_in_switch_plan_runs_as_ring(void) {
  g_autoptr(tutti_topology) h100 = load_topology("h100");
  g_autoptr(tutti_plan) plan =
      plan_program(REDUCERS "e { p = f32[] constant(2) x = all-reduce(p), to_apply=add }", 4, 1,
                   &(tutti_plan_options){.topology = h100, .library = TUTTI_LIBRARY_NCCL, .algorithm = TUTTI_NVLS});
  g_autofree char *saved = tutti_plan_to_json(plan);
  assert_contains(saved, "\"algorithm\": \"nvls\", \"executable\": false");
  assert_contains(saved, "can price but not run the in-switch reduction of 1 collective: nvls");
  g_clear_pointer(&plan, tutti_plan_free);
  assert_ok(tutti_plan_parse(saved, strlen(saved), "saved", &plan));
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  assert_output(executable, 0, 3, &(float){8});
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(xla_cases, test_xla_case);
  ADD_CASES(choices, test_choice);
  g_test_add_func("/xla/split-mask", test_split_mask);
  g_test_add_func("/xla/refusals", test_xla_refusals);
  g_test_add_func("/model/terms", test_terms);
  g_test_add_func("/model/what-slows-a-collective", test_what_slows_a_collective);
  g_test_add_func("/model/oversubscribed-host", test_oversubscribed_host_chooses_simple);
  g_test_add_func("/model/devices-on-one-core-use-no-link", test_devices_on_one_core_use_no_link);
  g_test_add_func("/topology/values", test_topology_values);
  g_test_add_func("/topology/round-trip", test_topology_round_trip);
  g_test_add_func("/model/properties", test_time_never_falls_and_never_beats_the_bound);
  g_test_add_func("/model/flips", test_flips);
  g_test_add_func("/model/in-switch-plan-runs-as-ring", test_in_switch_plan_runs_as_ring);
  return g_test_run();
}
