/* Thunks other than collectives, refusals, failures and aborts. */
#include "tests/conformance/conformance.h"

static void test_values_from_the_program(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program(
      "e { r = replica-id() p = partition-id()\n c = s16[2,3]{0,1} constant({{1, 2, 3}, {4, 5, 6}})\n"
      "stored = s16[6] bitcast(c) logical = s16[3,2]{0,1} reshape(c)\n"
      "nibbles = s4[4]{0:E(4)} constant({1, -1, 2, 7}) bytes = u8[2] bitcast(nibbles) t = tuple(r, p, stored, logical, "
      "bytes) }",
      2, 3, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  assert_output(executable, 0, 5, &(uint32_t){1});
  assert_output(executable, 1, 5, &(uint32_t){2});
  assert_output(executable, 2, 0, (int16_t[]){1, 4, 2, 5, 3, 6});
  assert_output(executable, 3, 0, (int16_t[]){1, 2, 3, 4, 5, 6});
  assert_output(executable, 4, 0, (uint8_t[]){0xF1, 0x72});
  assert_fails(tutti_executable_read(executable, 5, 0, NULL), "output: expected an index below 5, found 5");
  assert_fails(tutti_executable_read(executable, 0, 6, NULL), "expected a device in 0..5, found 6");
}

static void test_one_reducer_for_pred_and_float(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program(
      "{`instructions`: [{`name`: `a`, `op`: `constant`, `shape`: `pred[]`, `value`: true},"
      "{`name`: `b`, `op`: `constant`, `shape`: `f32[]`, `value`: 3},"
      "{`name`: `x`, `op`: `all-reduce`, `operands`: [`a`, `b`], `reduce`: `sum`}]}",
      2, 1, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  assert_output(executable, 0, 1, &(uint8_t){1});
  assert_output(executable, 1, 1, &(float){6});
}

/* Three times 255 is exact in f32, but not in bf16. */
static void test_mixed_precision(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program(REDUCERS
                                            "e { a = bf16[3] constant(255) b = f32[] constant(255)\n"
                                            "wide = f32[1] reduce-scatter(a), dimensions={0}, to_apply=add\n narrow = "
                                            "bf16[] all-reduce(b), to_apply=add\n t = tuple(wide, narrow) }",
                                            3, 1, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  uint16_t narrow;
  tutti_type_store(TUTTI_BF16, 764, &narrow);
  assert_output(executable, 0, 2, &(float){765});
  assert_output(executable, 1, 2, &narrow);
}

static void test_what_cannot_run_is_listed(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program(REDUCERS
                                            "odd { x = f32[] parameter(0) y = f32[] parameter(1) z = f32[] shuffle(x) }"
                                            "e { p = f32[2] parameter(0) a = f32[2] shuffle(p) "
                                            "b = f32[2] shuffle(a) c = all-reduce(p), to_apply=odd\n"
                                            "k = f32[99] constant({...}) }",
                                            2, 1, NULL);
  g_assert_cmpfloat(plan->collectives[0].time_us, >, 0);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  tutti_executable *executable;
  g_autoptr(tutti_error) error = tutti_executable_load(runtime, plan, &executable);
  g_assert_null(executable);
  g_assert_cmpint(tutti_error_code(error), ==, TUTTI_ERROR_UNSUPPORTED);
  const char *const parts[] = {"a and 2 more: there is no handler for shuffle",
                               "k: the program leaves out a constant's values"};
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) assert_contains(tutti_error_message(error), parts[i]);
}

static void test_too_much_is_refused(const subject *subject) {
  g_autoptr(tutti_plan) large = plan_program("e { p = u8[1125899906842624] parameter(0) }", 2, 1, NULL);
  g_autoptr(tutti_plan) wide = plan_program("e { p = u8[] parameter(0) }", 100000, 1, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  tutti_executable *executable;
  assert_fails(tutti_executable_load(runtime, large, &executable), "buffers of 2 PiB on each of ");
  assert_fails(tutti_executable_load(runtime, wide, &executable),
               strcmp(subject->backend, "host") == 0 ? "at most 1024 devices" : "blocks at once, too few for");
}

static const struct ragged_case {
  int input;
  int32_t table[2]; /* Of device 1. All other tables are zeros. */
  const char *message;
} ragged_cases[] = {
    {3,
     {0, 5},
     "device 1: x: input_offsets[1] and send_sizes[1]: expected rows within the input's 4, found 5 from row 0 on"},
    {3, {4, 0}, "expected rows within the output's 3"},
    {3, {-1, 0}, "found -1 from row 0 on"},
    {5, {2, 0}, "device 1: x: recv_sizes[0]: expected the 0 rows that rank 0 sends, found 2"},
};

static void check_failure_and_recovery(const subject *subject, const struct ragged_case *c) {
  g_autoptr(tutti_plan) plan = plan_program(
      "e { a = f32[4,2] parameter(0) b = f32[3,2] parameter(1) c = s32[2] parameter(2) d = s32[2] parameter(3)\n"
      "e = s32[2] parameter(4) f = s32[2] parameter(5) x = ragged-all-to-all(a, b, c, d, e, f) }",
      2, 1, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autoptr(tutti_executable) failing = load_plan(runtime, plan);
  g_autoptr(tutti_executable) sharing = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(sharing, 1, NULL));
  assert_ok(tutti_executable_write(failing, c->input, 1, c->table));
  assert_fails(tutti_executable_run(failing, 1, NULL), c->message);
  assert_fails(tutti_executable_run(failing, 1, NULL), "load the plan again");
  assert_fails(tutti_executable_run(sharing, 1, NULL), "load the plan again");
  g_autoptr(tutti_executable) fresh = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(fresh, 1, NULL));
  g_autofree char *cliques = tutti_runtime_list_cliques(runtime);
  g_assert_true(g_str_has_prefix(cliques, "clique 2: devices=[0,1]"));
}

static void test_bad_ragged_tables(const subject *subject) {
  for (size_t i = 0; i < G_N_ELEMENTS(ragged_cases); i++) check_failure_and_recovery(subject, &ragged_cases[i]);
}

static void test_abort_from_another_thread(const subject *subject) {
  g_autoptr(tutti_plan) plan =
      plan_program(REDUCERS "e { p = f32[9] parameter(0) x = all-reduce(p), to_apply=add }", 3, 1, NULL);
  assert_run_can_be_aborted(subject, plan, INT64_MAX);
}

void add_execution_tests(const subject *subject) {
  add_case(subject, "values-from-the-program", test_values_from_the_program);
  add_case(subject, "one-reducer-for-pred-and-float", test_one_reducer_for_pred_and_float);
  add_case(subject, "mixed-precision", test_mixed_precision);
  add_case(subject, "what-cannot-run-is-listed", test_what_cannot_run_is_listed);
  add_case(subject, "too-much-is-refused", test_too_much_is_refused);
  add_case(subject, "bad-ragged-tables", test_bad_ragged_tables);
  add_case(subject, "abort-from-another-thread", test_abort_from_another_thread);
}
