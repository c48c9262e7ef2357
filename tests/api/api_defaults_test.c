/* How the API treats zeroed fields, NULL pointers, and values from a later release. */
#include "tests/support/support.h"

#define NEWER "needs a newer tutti"

static const char program[] = REDUCERS "e { p = f32[4096] parameter(0) a = all-reduce(p), to_apply=add }";
static const tutti_cost_query minimal = {.bytes = 1024, .devices_per_node = 8};

static void test_cost(void) {
  g_autoptr(tutti_topology) preset = load_topology(TUTTI_DEFAULT_TOPOLOGY), fitted = NULL;
  const tutti_cost_query full = {.bytes = 1024, .nodes = 1, .devices_per_node = 8, .groups = 1};
  tutti_estimate found, wanted;
  assert_ok(tutti_cost_estimate(NULL, &minimal, &found));
  assert_ok(tutti_cost_estimate(preset, &full, &wanted));
  g_assert_cmpfloat(found.candidates->time_us, ==, wanted.candidates->time_us);
  assert_ok(tutti_cost_next_flip(NULL, &minimal, &(int64_t){0}));
  assert_ok(tutti_cost_xla(NULL, &minimal, NULL, NULL, &(tutti_xla_estimate){0}));
  assert_ok(tutti_calibrate(NULL, NULL, &(tutti_measurement){minimal, .time_us = 9}, 1, &fitted));
  g_assert_cmpstr(tutti_topology_name(fitted), ==, TUTTI_DEFAULT_TOPOLOGY);
}

static void test_replay(void) {
  g_autoptr(tutti_topology) h100 = load_topology("h100");
  g_autoptr(tutti_plan) plan = plan_program(program, 4, 1, &(tutti_plan_options){.topology = h100}), found = NULL,
                        wanted = NULL;
  assert_ok(tutti_plan_create_replay(plan, NULL, &found));
  assert_ok(tutti_plan_create_replay(plan, &(tutti_replay_options){h100, .scale = 1}, &wanted));
  g_autofree char *one = tutti_plan_to_json(found), *other = tutti_plan_to_json(wanted);
  g_assert_cmpstr(one, ==, other);
}

static void test_clique_key_root(void) {
  tutti_clique_key parts = {2, .devices = (int[]){4, 5}}, *key;
  assert_ok(tutti_clique_key_create(&parts, &key));
  g_autofree char *text = tutti_clique_key_to_text(key);
  g_assert_cmpstr(text, ==, "devices=[4,5] local=0 stream=0:collective");
  tutti_clique_key_free(key);
  parts.root = 7;
  assert_fails(tutti_clique_key_create(&parts, &key), "expected has_root");
  parts.has_root = true;
  assert_fails(tutti_clique_key_create(&parts, &key), "expected a root among the devices, found 7");
}

static void test_unknown_values(void) {
  for (int value = -1; value < 100000; value += 100) {
    const char *const names[] = {tutti_op_name(value),         tutti_reducer_name(value), tutti_algorithm_name(value),
                                 tutti_protocol_name(value),   tutti_library_name(value), tutti_group_mode_name(value),
                                 tutti_thunk_kind_name(value), tutti_type_name(value),    tutti_type_name(34)};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) g_assert_cmpstr(names[i], ==, "unknown");
    g_assert_cmpint(tutti_type_size(value), ==, 0);
  }
  g_autoptr(tutti_error) error = tutti_error_create(0, NULL);
  g_assert_cmpint(tutti_error_code(error), ==, TUTTI_ERROR_INVALID);
  g_assert_cmpstr(tutti_version(), ==, TUTTI_VERSION);
}

static void assert_planning_fails(tutti_plan_options options, const char *message) {
  g_autoptr(tutti_module) module = NULL;
  assert_ok(parse_program(program, 2, 1, &module));
  assert_fails(tutti_plan_create(module, &options, &(tutti_plan *){NULL}), message);
}

static void assert_comparing_fails(tutti_labelled_plan labelled, const char *message) {
  g_autoptr(tutti_plan) plan = plan_program(program, 2, 1, NULL);
  labelled.plan = plan;
  assert_fails(tutti_comparison_to_json(&labelled, 1, &(char *){NULL}), message);
  assert_fails(tutti_plans_find_hangs(&labelled, 1, &(tutti_findings *){NULL}), message);
}

static void test_required_fields(void) {
  assert_fails(tutti_groups_resolve(NULL, 0, NULL, &(tutti_groups *){NULL}), "expected a device assignment");
  assert_planning_fails((tutti_plan_options){.forced = &(tutti_forced_algorithm){0}, .forced_count = 1},
                        "forced[0]: expected");
  assert_comparing_fails((tutti_labelled_plan){0}, "plans[0]: expected a label");
}

static void test_reserved_fields(void) {
  assert_fails(
      tutti_module_parse(program, strlen(program), &(tutti_module_options){.reserved[7] = 1}, &(tutti_module *){NULL}),
      NEWER);
  assert_fails(tutti_cost_estimate(NULL, &(tutti_cost_query){.reserved[0] = 1}, &(tutti_estimate){0}), NEWER);
  assert_planning_fails((tutti_plan_options){.reserved[0] = 1}, NEWER);
  assert_planning_fails((tutti_plan_options){.logger.reserved[3] = 1}, NEWER);
  assert_planning_fails(
      (tutti_plan_options){.trip_counts = &(tutti_trip_count){.reserved[0] = 1}, .trip_count_count = 1}, NEWER);
  assert_planning_fails((tutti_plan_options){.forced = &(tutti_forced_algorithm){.reserved[0] = 1}, .forced_count = 1},
                        NEWER);
  assert_comparing_fails((tutti_labelled_plan){"a", .reserved[0] = 1}, NEWER);
  assert_fails(tutti_runtime_create(&(tutti_runtime_options){.reserved[0] = 1}, &(tutti_runtime *){NULL}), NEWER);
  assert_fails(tutti_runtime_create(&(tutti_runtime_options){.job = &(tutti_job_options){.reserved[0] = 1}},
                                    &(tutti_runtime *){NULL}),
               NEWER);
  assert_fails(tutti_runtime_create(&(tutti_runtime_options){.logger.reserved[0] = 1}, &(tutti_runtime *){NULL}),
               NEWER);
  assert_fails(tutti_calibrate(NULL, NULL, &(tutti_measurement){minimal, 9, {1}}, 1, &(tutti_topology *){NULL}), NEWER);
}

static void test_ambiguous_plans(void) {
  static const char text[] = REDUCERS
      "ab { p = f32[] parameter(0) q = negate(p) a = all-reduce(p), to_apply=add\n"
      "  b = all-reduce(q), to_apply=add t = tuple(a, b) }\n"
      "ba { p = f32[] parameter(0) q = negate(p) b = all-reduce(q), to_apply=add\n"
      "  a = all-reduce(p), to_apply=add t = tuple(a, b) }\n"
      "e { x = f32[] parameter(0) me = replica-id() i = s32[] convert(me)\n"
      "  c = conditional(i, x, x), branch_computations={ab, ba} }";
  g_autoptr(tutti_plan) plan = plan_program(text, 2, 1, NULL);
  g_autoptr(tutti_runtime) strict = NULL, forced = NULL;
  g_autoptr(tutti_executable) executable = NULL;
  assert_ok(tutti_runtime_create(NULL, &strict));
  assert_fails(tutti_executable_load(strict, plan, &executable), "could pair in more than one way");
  assert_ok(tutti_runtime_create(&(tutti_runtime_options){.allow_ambiguous = true}, &forced));
  assert_ok(tutti_executable_load(forced, plan, &executable));
  assert_ok(tutti_executable_run(executable, 1, NULL));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/cost", test_cost);
  g_test_add_func("/replay", test_replay);
  g_test_add_func("/clique-key-root", test_clique_key_root);
  g_test_add_func("/unknown-values", test_unknown_values);
  g_test_add_func("/required-fields", test_required_fields);
  g_test_add_func("/reserved-fields", test_reserved_fields);
  g_test_add_func("/ambiguous-plans", test_ambiguous_plans);
  return g_test_run();
}
