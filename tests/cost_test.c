/* XLA's formula against the figures of its own unit test, and the choices of tutti's model. */
#include "tests/support.h"

#define MIB (INT64_C(1) << 20)

static tutti_error *xla(tutti_cost_query query, const char *options, const char *mask,
                        tutti_xla_estimate *out_estimate) {
  g_autoptr(tutti_topology) h100 = load_topology("h100");
  return tutti_cost_xla(h100, &query, options, mask, out_estimate);
}

static const struct figure {
  const char *path;
  int gpus_per_node, mebibytes, nodes;
  int gather, reduce, send, all_to_all; /* Whole microseconds; 0 where XLA has no figure. */
} figures[] = {
    {"/xla/seed", 100, 10, 1, 299, 498, 353, 0},
    {"/xla/today/1-node", 8, 8, 1, 284, 468, 292, 100},
    {"/xla/today/2-nodes", 8, 8, 2, 485, 870, 485, 1745},
    {"/xla/today/4-nodes", 8, 8, 4, 885, 1670, 0, 4966},
};

static void test_figure(gconstpointer data) {
  const struct figure *f = data;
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
  } ways[] = {{8, 1, "0x7"}, {1, 1, "0x7"}, {1, 8, NULL}, {1, 8, "70"}};
  for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
    tutti_xla_estimate estimate;
    assert_ok(xla((tutti_cost_query){TUTTI_ALL_GATHER, 8 * MIB, 4, ways[i].devices_per_node, .groups = ways[i].groups},
                  NULL, ways[i].mask, &estimate));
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
    {"/choice/large-on-a-node", "h100", {TUTTI_ALL_REDUCE, 1024 * MIB, 1, 8, 1, .library = TUTTI_LIBRARY_NCCL}, TUTTI_RING},
    {"/choice/large-on-a-node/tutti", "h100", {TUTTI_ALL_REDUCE, 1024 * MIB, 1, 8, .groups = 1}, TUTTI_TWO_SHOT},
    {"/choice/tiny-on-a-node", "mi300x", {TUTTI_ALL_REDUCE, 64, 1, 8, .groups = 1}, TUTTI_ONE_SHOT},
    {"/choice/forced", "h100", {TUTTI_ALL_REDUCE, 4096, 16, 8, 1, .algorithm = TUTTI_TWO_SHOT}, TUTTI_TWO_SHOT},
    {"/choice/forced-but-absent", "h100", {TUTTI_ALL_GATHER, 4096, 2, 8, 1, .algorithm = TUTTI_TREE}, TUTTI_RING},
    {"/choice/alone", "host", {TUTTI_ALL_REDUCE, 4096, 1, 1, .groups = 1}, TUTTI_COPY},
};
/* clang-format on */

static void test_choice(gconstpointer data) {
  const struct choice *c = data;
  g_assert_cmpstr(tutti_algorithm_name(best(c->preset, c->query).algorithm), ==, tutti_algorithm_name(c->algorithm));
}

static void test_terms(void) {
  const tutti_candidate ring = best(
      "h100", (tutti_cost_query){TUTTI_ALL_GATHER, 1600 * MIB, 2, 8, 1, TUTTI_LIBRARY_NCCL, TUTTI_RING, TUTTI_SIMPLE});
  g_assert_cmpfloat_with_epsilon(ring.latency_us, 8.4 + 13 * 3.4 + 2 * 14 + 15 * 0.05, 1e-9);
  g_assert_cmpfloat_with_epsilon(ring.transfer_us, 1500.0 * MIB / 370e3, 1e-6);
}

static void test_what_slows_a_collective(void) {
  double earlier = 0;
  for (int64_t bytes = 1; bytes < 1024 * MIB; bytes *= 3) {
    const double time_us = best("mi300x", (tutti_cost_query){TUTTI_ALL_REDUCE, bytes, 4, 8, .groups = 1}).time_us;
    g_assert_cmpfloat(time_us, >, earlier);
    earlier = time_us;
  }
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
  g_assert_cmpfloat_with_epsilon(shared.candidates[0].transfer_us / alone.candidates[0].transfer_us, 8, 1e-9);
}

static void test_a_crowded_host_needs_no_fifo_for_each_pair(void) {
  g_autoptr(tutti_topology) host = load_topology("host");
  assert_ok(tutti_topology_set(host, "cores", "2"));
  tutti_estimate estimate;
  assert_ok(tutti_cost_estimate(host, &(tutti_cost_query){TUTTI_ALL_TO_ALL, 1024, 1, 256, .groups = 1}, &estimate));
  g_assert_cmpint(estimate.candidates[0].protocol, ==, TUTTI_SIMPLE);
}

static void test_topology_values(void) {
  g_autoptr(tutti_topology) topology = load_topology("mi300x");
  g_assert_cmpfloat(topology->protocols[TUTTI_LL128].launch_us, ==, 14); /* From the preset that it extends. */
  assert_ok(tutti_topology_set(topology, "ll.launch_us", "2.5"));
  assert_fails(tutti_topology_set(topology, "ll.launch_us", "-1"), "ll.launch_us: expected a number from 0");
  g_assert_cmpfloat(topology->protocols[TUTTI_LL].launch_us, ==, 2.5);
  assert_fails(tutti_topology_set(topology, "nic_gb_per_s", "0"), "nic_gb_per_s: expected a number");
  assert_fails(tutti_topology_set(topology, "nics_per_nod", "1"), "did you mean \"nics_per_node\"?");
  assert_fails(tutti_topology_load("H100", &(tutti_topology *){NULL}), "did you mean \"h100\"?");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(figures, test_figure);
  ADD_CASES(choices, test_choice);
  g_test_add_func("/xla/split-mask", test_split_mask);
  g_test_add_func("/xla/refusals", test_xla_refusals);
  g_test_add_func("/model/terms", test_terms);
  g_test_add_func("/model/what-slows-a-collective", test_what_slows_a_collective);
  g_test_add_func("/model/crowded-host", test_a_crowded_host_needs_no_fifo_for_each_pair);
  g_test_add_func("/topology/values", test_topology_values);
  return g_test_run();
}
