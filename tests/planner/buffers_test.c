/* Buffer assignment and coalescing, checked through the peak memory of a device. */
#include "planner/buffers/free_list.h"
#include "tests/support/support.h"

#define ENTRY(instructions) REDUCERS "ENTRY e { p = f32[256] parameter(0)\n" instructions "}"
#define ALIASED(instructions) "HloModule m, input_output_alias={ {}: (0, {}) }\n" ENTRY(instructions)
#define CHAIN "a = negate(p) b = negate(a) c = negate(b) d = negate(c) f = negate(d) g = negate(f) "
#define COMPILED(callees, instructions)                                                \
  "HloModule m, is_scheduled=true\n nothing { z = s8[0] constant({}) }" callees ENTRY( \
      "none = s8[0] fusion(), kind=kLoop, calls=nothing\n" instructions)
#define ZERO "i = s32[] constant(0) u = f32[1] constant({1}) "
#define UPDATE(array) "f32[256] dynamic-update-slice(" #array ", u, i) "
#define REVERSE(array) "f32[256] reverse(" #array "), dimensions={0}\n"
#define SMALL(array) " small = f32[1] slice(" #array "), slice={[0:1]}"
#define THREE_TRIPS "backend_config={`known_trip_count`:{`n`:`3`}}"
#define GEMM(aliasing)                                                                        \
  "a = negate(p) g = (f32[256], s8[0]) custom-call(p, a), custom_call_target=`gemm`" aliasing \
  "\n b = get-tuple-element(g), index=0\n c = negate(b)"
#define FUSED(body)                                                      \
  COMPILED("f { x = f32[256] parameter(0) y = " body " z = add(x, y) }", \
           "a = negate(p) b = f32[256] fusion(a), kind=kLoop, calls=f\n" SMALL(b))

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
     ENTRY("a = negate(p) w = while(a), condition=c, body=b, backend_config={`known_trip_count`:{`n`:`3`}}"), TUTTI_RING, 2},
    {"/peak/update/in-place", ENTRY(ZERO "a = negate(p) b = " UPDATE(a) "c = " UPDATE(b) "d = f32[256] reverse(c), dimensions={0}"), TUTTI_RING, 3},
    {"/peak/update/operand-is-live", ENTRY(ZERO "a = negate(p) b = " UPDATE(a) "d = add(a, b)"), TUTTI_RING, 4},
    {"/peak/update/input-is-only-read", ENTRY(ZERO "b = " UPDATE(p) "d = negate(b)"), TUTTI_RING, 3},
    {"/peak/update/fused",
     "f { x = f32[256] parameter(0) m = f32[16,16] bitcast(x) i = s32[] constant(0) u = f32[1,1] constant({{1}})\n"
     "  n = f32[16,16] dynamic-update-slice(m, u, i, i) y = f32[256] bitcast(n) t = tuple(y) }"
     ENTRY("a = negate(p) b = (f32[256]) fusion(a), kind=kLoop, calls=f\n c = get-tuple-element(b), index=0\n d = negate(c)"), TUTTI_RING, 3},
    {"/peak/aliased-operand/shared", ENTRY(GEMM(", output_to_operand_aliasing={{0}: (1, {})}")), TUTTI_RING, 3},
    {"/peak/aliased-operand/none", ENTRY(GEMM("")), TUTTI_RING, 4},
    {"/peak/aliased-operand/out-of-range", ENTRY(GEMM(", output_to_operand_aliasing={{0}: (7, {})}")), TUTTI_RING, 4},
    {"/peak/donated/is-the-state-of-nested-loops",
     "HloModule m, input_output_alias={ {}: (0, {}) }\n"
     "c { s = f32[256] parameter(0) t = pred[] constant(true) }"
     "inner { s = f32[256] parameter(0) " ZERO "a = " UPDATE(s) "b = " UPDATE(a) "}"
     "outer { s = f32[256] parameter(0) w = while(s), condition=c, body=inner, " THREE_TRIPS "}"
     ENTRY("w = while(p), condition=c, body=outer, " THREE_TRIPS), TUTTI_RING, 1},
    {"/peak/donated/passes-through-a-conditional",
     "HloModule m, input_output_alias={ {}: (0, {}) }\n"
     "keep { s = f32[256] parameter(0) } change { s = f32[256] parameter(0) n = negate(s) }"
     ENTRY("t = pred[] constant(true) r = conditional(t, p, p), true_computation=change, false_computation=keep"), TUTTI_RING, 1},
    {"/peak/compiled/temporary-borrows-the-output", COMPILED("", "a = " REVERSE(p) "b = " REVERSE(a) "c = " REVERSE(b)), TUTTI_RING, 3},
    {"/peak/compiled/elementwise-overwrites-its-operand", COMPILED("", "a = negate(p) b = negate(a) c = negate(b)" SMALL(c)), TUTTI_RING, 2},
    {"/peak/compiled/reverse-does-not", COMPILED("", "a = negate(p) b = " REVERSE(a) SMALL(b)), TUTTI_RING, 3},
    {"/peak/compiled/elementwise-fusion", FUSED("negate(x)"), TUTTI_RING, 2},
    {"/peak/compiled/other-fusion", FUSED(REVERSE(x)), TUTTI_RING, 3},
    {"/peak/compiled/call-holds-its-operand",
     COMPILED("f { x = f32[256] parameter(0) y = " REVERSE(x) "z = " REVERSE(y) "}", "a = negate(p) b = f32[256] call(a), to_apply=f\n" SMALL(b)), TUTTI_RING, 4},
    {"/peak/compiled/host-copy-holds-its-source",
     COMPILED("", "a = negate(p) s = (f32[256]{0:S(5)}, f32[256], u32[]) copy-start(a) b = " REVERSE(p) SMALL(b) "\n"
                  "h = f32[256]{0:S(5)} copy-done(s) r = negate(small)"), TUTTI_RING, 3},
    {"/peak/compiled/copy-is-kept", COMPILED("", "a = negate(p) b = copy(a)" SMALL(b)), TUTTI_RING, 3},
};
/* clang-format on */

static void test_peak(gconstpointer data) {
  const struct peak_case *c = data;
  g_autoptr(tutti_plan) plan = plan_program(c->program, 2, 1, &(tutti_plan_options){.algorithm = c->algorithm});
  g_assert_cmpint(tutti_plan_describe(plan).peak_bytes >> 10, ==, c->kibibytes); /* Scalars take the rest. */
  g_assert_cmpint(tutti_plan_describe(plan).peak_bytes % 1024, <=,
                  strstr(c->program, "[1]") || strstr(c->program, "conditional") ? 256 : 0);
  assert_ok(tutti_plan_verify(plan));
}

static void test_host_memory_is_counted_apart(void) {
  g_autoptr(tutti_plan) plan =
      plan_program(COMPILED("",
                            "h = f32[1024]{0:S(5)} parameter(1) a = f32[256]{0:S(5)} copy(p) b = f32[256]{0} copy(a)\n"
                            "c = f32[256]{0:S(5)} copy(b) d = f32[256]{0} copy(c)"),
                   2, 1, NULL);
  g_autoptr(tutti_plan) loaded = save_and_load(plan);
  g_assert_cmpint(tutti_plan_describe(loaded).peak_bytes, ==, 2048);
  g_assert_cmpint(tutti_plan_describe(loaded).host_bytes, ==, 4096 + 1024);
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

/* The smallest gap between the used bytes that fits, and of those the lowest. Otherwise the end of the used bytes. */
static int best_fit(const bool *is_used, int room, int size) {
  int best = -1, best_size = 0, start = 0;
  for (int at = 0; at < room; at++) {
    if (!is_used[at]) continue;
    if (at - start >= size && (best < 0 || at - start < best_size)) best = start, best_size = at - start;
    start = at + 1;
  }
  return best < 0 ? start : best;
}

static void test_free_list_takes_the_best_fit(void) {
  enum { SLOTS = 64, MAX_SIZE = 9, ROOM = 4 * SLOTS * MAX_SIZE };
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_auto(tutti_free_list) list = tutti_free_list_create();
  tutti_heap_chunk *chunks[SLOTS] = {0};
  bool is_used[ROOM] = {0};
  for (int step = 0; step < 4000; step++) {
    tutti_heap_chunk **chunk = &chunks[g_rand_int_range(random, 0, SLOTS)];
    if (*chunk) {
      memset(is_used + (*chunk)->offset, false, (size_t)(*chunk)->size);
      tutti_free_list_release(&list, g_steal_pointer(chunk));
      continue;
    }
    const int size = g_rand_int_range(random, 1, MAX_SIZE + 1), wanted = best_fit(is_used, ROOM, size);
    *chunk = tutti_free_list_alloc(&list, size);
    g_assert_cmpint((*chunk)->offset, ==, wanted);
    memset(is_used + wanted, true, (size_t)size);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(peak_cases, test_peak);
  g_test_add_func("/aliases-are-checked", test_aliases_are_checked);
  g_test_add_func("/host-memory-is-counted-apart", test_host_memory_is_counted_apart);
  g_test_add_func("/free-list/best-fit", test_free_list_takes_the_best_fit);
  return g_test_run();
}
