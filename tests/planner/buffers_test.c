/* Buffer assignment and coalescing, checked through the peak memory of a device. */
#include "tests/support/support.h"

#define ENTRY(instructions) REDUCERS "ENTRY e { p = f32[256] parameter(0)\n" instructions "}"
#define ALIASED(instructions) "HloModule m, input_output_alias={ {}: (0, {}) }\n" ENTRY(instructions)
#define CHAIN "a = negate(p) b = negate(a) c = negate(b) d = negate(c) f = negate(d) g = negate(f) "

/* clang-format off */
static const struct peak_case { const char *path, *program; tutti_algorithm algorithm; int kibibytes; } peak_cases[] = {
    {"/peak/result-is-written-to-its-output", ENTRY("a = negate(p)"), TUTTI_RING, 2},
    {"/peak/dead-memory-is-reused", ENTRY(CHAIN), TUTTI_RING, 4},
    {"/peak/live-memory-is-not-reused", ENTRY(CHAIN "h = add(g, a)"), TUTTI_RING, 5},
    {"/peak/all-reduce-in-place", ENTRY("a = negate(p) x = all-reduce(a), to_apply=add"), TUTTI_RING, 2},
    {"/peak/not-in-place/one-shot", ENTRY("a = negate(p) x = all-reduce(a), to_apply=add"), TUTTI_ONE_SHOT, 3},
    {"/peak/not-in-place/input-is-live", ENTRY("a = negate(p) x = all-reduce(a), to_apply=add\n y = add(x, a)"), TUTTI_RING, 4},
    {"/peak/start-keeps-its-buffers", ENTRY("o = negate(p) s = collective-permute-start(o), source_target_pairs={{0,1}}\n"
                                            CHAIN "x = collective-permute-done(s) y = add(x, g)"), TUTTI_RING, 6},
    {"/peak/alias", "HloModule m, input_output_alias={ {}: (0, {}, must-alias) }\n" ENTRY("a = negate(p)"), TUTTI_RING, 1},
    {"/peak/alias-is-reduced-in-place", ALIASED("x = all-reduce(p), to_apply=add"), TUTTI_RING, 1},
    {"/peak/alias-not-in-place/one-shot", ALIASED("x = all-reduce(p), to_apply=add"), TUTTI_ONE_SHOT, 2},
    {"/peak/alias-not-in-place/read-later", ALIASED("ROOT x = all-reduce(p), to_apply=add\n y = negate(p)"), TUTTI_RING, 3},
    {"/peak/alias-not-in-place/read-in-flight", ALIASED("s = all-reduce-start(p), to_apply=add\n y = negate(p) x = all-reduce-done(s)"), TUTTI_RING, 3},
    {"/peak/alias-not-in-place/being-sent", ALIASED("s = collective-permute-start(p), source_target_pairs={{0,1}}\n"
                                              "ROOT x = all-reduce(p), to_apply=add\n y = collective-permute-done(s)"), TUTTI_RING, 3},
    {"/peak/loop-state-is-not-copied",
     "b { s = f32[256] parameter(0) x = all-reduce(s), to_apply=add y = negate(x) }"
     "c { s = f32[256] parameter(0) t = pred[] constant(true) }"
     ENTRY("a = negate(p) w = while(a), condition=c, body=b, backend_config={`known_trip_count`:{`n`:`3`}}"), TUTTI_RING, 3},
};
/* clang-format on */

static void test_peak(gconstpointer data) {
  const struct peak_case *c = data;
  g_autoptr(tutti_plan) plan = plan_program(c->program, 2, 1, &(tutti_plan_options){.algorithm = c->algorithm});
  g_assert_cmpint(tutti_plan_describe(plan).peak_bytes, ==, (int64_t)c->kibibytes << 10);
}

static void test_aliases_are_checked(void) {
  g_autoptr(tutti_module) tiled = NULL;
  assert_fails(
      parse_program("HloModule m, input_output_alias={ {}: (0, {}) }\n" ENTRY("a = f32[2] slice(p), slice={[0:2]}"), 1,
                    1, &(tutti_module *){NULL}),
      "input_output_alias: expected result 0 to take the place of a parameter of its own size");
  assert_ok(parse_program(
      "HloModule m, input_output_alias={ {}: (0, {}) }\n" ENTRY("a = f32[2]{0:T(256)} slice(p), slice={[0:2]}"), 1, 1,
      &tiled));
  g_assert_cmpint(tiled->aliased_inputs[0], ==, -1);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(peak_cases, test_peak);
  g_test_add_func("/aliases-are-checked", test_aliases_are_checked);
  return g_test_run();
}
