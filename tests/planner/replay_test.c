/* Replays: plans that keep only the communication of another. */
#include "tests/support/support.h"

/* The loop runs until a sum over all devices reaches 20, which takes 3 trips on 2 devices. Its custom calls have no
 * handler. */
static const char program[] = REDUCERS
    "test { s = (f32[], f32[262144]) parameter(0) n = get-tuple-element(s), index=0 k = f32[] constant(20)\n"
    "c = compare(n, k), direction=LT }"
    "body { s = (f32[], f32[262144]) parameter(0) n = get-tuple-element(s), index=0 x = get-tuple-element(s), index=1\n"
    "count = all-reduce(n), to_apply=add\n work = f32[262144] custom-call(x), custom_call_target=`gemm`\n"
    "whole = all-gather(work), dimensions={0}\n y = f32[262144] custom-call(whole), custom_call_target=`gemm`\n"
    "t = tuple(count, y) }"
    "e { weights = f32[1099511627776] parameter(0) first = f32[] parameter(1)\n"
    "x = f32[262144] custom-call(weights), custom_call_target=`gemm`\n"
    "t = tuple(first, x) w = while(t), condition=test, body=body }";

static tutti_plan *replay_of(const char *text, double scale, int64_t most_trips) {
  g_autoptr(tutti_plan) source = plan_program(text, 2, 1, NULL);
  g_autoptr(tutti_topology) host = load_topology("host");
  tutti_plan *replay;
  assert_ok(tutti_plan_create_replay(source, &(tutti_replay_options){host, scale, .most_trips = most_trips}, &replay));
  return replay;
}

static tutti_timing time_of(const char *backend, const tutti_plan *plan, int collective) {
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime(backend, NULL, 60, &runtime));
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  for (int i = 0; i < 2 * plan->input_count; i++)
    assert_ok(tutti_executable_write(executable, i / 2, i % 2, &(float){3}));
  tutti_executable_time_collectives(executable);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  return tutti_executable_timing(executable, collective);
}

static void test_predicates_are_evaluated(gconstpointer backend) {
  g_autoptr(tutti_plan) plan = replay_of(program, 1, 0);
  const tutti_timing timing = time_of(backend, plan, 1);
  g_assert_cmpint(timing.executions, ==, 3);
  g_assert_cmpfloat(timing.time_us, >, 0);
  g_assert_cmpint(plan->note_count, ==, 0);
  g_assert_cmpint(plan->collectives[1].bytes, ==, 2 << 20);
  g_assert_cmpint(tutti_plan_device_bytes(plan), <, (3 << 20) + 1024);
}

static void test_scaling(void) {
  g_autoptr(tutti_plan) whole = replay_of(program, 1, 0), plan = replay_of(program, 0.25, 2);
  g_assert_cmpint(time_of("host", plan, 1).executions, ==, 2);
  g_assert_cmpint(plan->collectives[0].bytes, ==, 4);
  g_assert_cmpint(plan->collectives[1].bytes, ==, 512 << 10);
  g_assert_cmpfloat(plan->collectives[1].time_us, <, whole->collectives[1].time_us / 2);
  g_assert_cmpstr(plan->notes[0], ==, "sizes are scaled by 0.25");
  g_assert_cmpstr(plan->notes[1], ==, "loops stop after 2 trips");
}

static void test_skipped_predicate_is_noted(void) {
  g_autoptr(tutti_plan) plan =
      replay_of(REDUCERS
                "yes { x = f32[] parameter(0) y = all-reduce(x), to_apply=add } no { x = f32[] parameter(0) }"
                "e { x = f32[] parameter(0) p = pred[] custom-call(), custom_call_target=`oracle`\n"
                "c = conditional(p, x, x), true_computation=yes, false_computation=no }",
                1, 0);
  g_assert_cmpint(time_of("host", plan, 0).executions, ==, 0);
  assert_contains(plan->notes[0], "1 skipped result, such as p; zeros are used instead");
}

/* The counter is known to reach its bound, but it shares a fusion with work that is too large to evaluate. */
static void test_skipped_counter_is_bounded(void) {
  g_autoptr(tutti_plan) plan =
      replay_of(REDUCERS
                "both { i = s32[] parameter(0) k = s32[] constant(1) j = add(i, k)\n"
                "large = s32[2097152] broadcast(i), dimensions={} t = tuple(j, large) }"
                "test { i = s32[] parameter(0) n = s32[] constant(3) c = compare(i, n), direction=LT }"
                "body { i = s32[] parameter(0) f = fusion(i), kind=kLoop, calls=both\n x = f32[] constant(1)\n"
                "y = all-reduce(x), to_apply=add\n j = get-tuple-element(f), index=0 }"
                "e { z = s32[] constant(0) w = while(z), condition=test, body=body }",
                1, 0);
  assert_contains(tutti_plan_describe(plan).warning, "stops after 1000 trips (w)");
  g_assert_cmpint(time_of("host", plan, 0).executions, ==, 1000);
}

static void test_nested_loops_share_the_bound(void) {
  g_autoptr(tutti_plan) plan =
      replay_of(REDUCERS
                "test { x = f32[] parameter(0) n = f32[] constant(3) c = compare(x, n), direction=GE }"
                "inner { x = f32[] parameter(0) y = all-reduce(x), to_apply=add }"
                "middle { x = f32[] parameter(0) u = while(x), condition=test, body=inner }"
                "outer { x = f32[] parameter(0) v = while(x), condition=test, body=middle }"
                "e { x = f32[] parameter(0) w = while(x), condition=test, body=outer }",
                1, 0);
  assert_contains(tutti_plan_describe(plan).warning, "stops after 10 trips (w, v, u)");
  g_assert_cmpint(time_of("host", plan, 0).executions, ==, 1000);
}

static void test_ragged_offsets_are_evaluated(void) {
  g_autoptr(tutti_plan) plan = replay_of(
      "e { a = f32[4,256] custom-call(), custom_call_target=`gemm`\n i = s32[2] iota(), iota_dimension=0\n"
      "sizes = s32[2] constant({9, 9}) x = ragged-all-to-all(a, a, i, sizes, i, sizes) }",
      0.5, 0);
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  g_assert_cmpint(plan->collectives->bytes, ==, 2048);
  assert_fails(tutti_executable_run(executable, 1, NULL), "expected rows within the input's 4, found 9");
}

static void test_sends_are_timed(void) {
  const char *text =
      "e { p = f32[65536] custom-call(), custom_call_target=`gemm`\n r = f32[65536] recv(), "
      "source_target_pairs={{0,1}}\n"
      "s = send(p), source_target_pairs={{0,1}}\n d = recv-done(r) f = send-done(s) }";
  g_autoptr(tutti_plan) whole = replay_of(text, 1, 0), plan = replay_of(text, 0.125, 0);
  g_assert_cmpstr(tutti_plan_collective(plan, 0).name, ==, "s");
  g_assert_cmpint(tutti_plan_collective(plan, 0).bytes, ==, 32768);
  g_assert_cmpfloat(tutti_plan_collective(plan, 0).time_us, <, tutti_plan_collective(whole, 0).time_us / 2);
  g_assert_cmpint(time_of("host", plan, 0).executions, ==, 1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/predicates-are-evaluated/host", "host", test_predicates_are_evaluated);
  g_test_add_data_func("/predicates-are-evaluated/simt", "simt", test_predicates_are_evaluated);
  g_test_add_func("/scaling", test_scaling);
  g_test_add_func("/skipped-predicate-is-noted", test_skipped_predicate_is_noted);
  g_test_add_func("/skipped-counter-is-bounded", test_skipped_counter_is_bounded);
  g_test_add_func("/nested-loops-share-the-bound", test_nested_loops_share_the_bound);
  g_test_add_func("/ragged-offsets-are-evaluated", test_ragged_offsets_are_evaluated);
  g_test_add_func("/sends-are-timed", test_sends_are_timed);
  return g_test_run();
}
