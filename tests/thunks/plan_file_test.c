/* A saved plan round-trips, and an edited one cannot access memory outside its buffers. */
#include "tests/support/support.h"

static char *saved_plan(void) {
  g_autoptr(tutti_plan) plan = plan_program(
      REDUCERS
      "e { p = f32[2,2] parameter(0)  c = u8[3] constant({1, 2, 3})  i = replica-id()\n"
      "s = reduce-scatter(p), dimensions={1}, to_apply=add\n x = collective-permute(c), source_target_pairs={{0,1}}\n"
      "k = f32[9] constant({...}) n = negate(k) h = f16[9] all-reduce(n), to_apply=add\n r = tuple(s, x, i, p) }",
      2, 1, &(tutti_plan_options){.algorithm = TUTTI_RING});
  return tutti_plan_to_json(plan);
}

static void test_round_trip(void) {
  g_autofree char *saved = saved_plan();
  g_autoptr(tutti_plan) loaded = NULL;
  g_assert_true(tutti_plan_is_saved(saved, strlen(saved)));
  assert_ok(tutti_plan_parse(saved, strlen(saved), "p", &loaded));
  g_autofree char *again = tutti_plan_to_json(loaded);
  g_assert_cmpstr(again, ==, saved);
  const char *program = "{\"name\": \"thunks\", \"instructions\": [{\"thunks\": \"\\\", \\\"thunks\"}]}";
  g_assert_false(tutti_plan_is_saved(program, strlen(program)));
}

/* clang-format off */
static const struct edit { const char *path, *before, *after, *message; } edits[] = {
    {"/edit/newer-version", "`version`: 1", "`version`: 2", "the plan is of version 2"},
    {"/edit/slice", "[[0, 0, 16, 0]]", "[[0, 4, 16, 0]]", "thunks[2].inputs[0]: expected a slice within the allocation's 16 bytes"},
    {"/edit/allocation", "[[0, 0, 16, 0]]", "[[99, 0, 16, 0]]", "inputs[0][0]: expected 0..5, found 99"},
    {"/edit/port", "`f32[2,2]`", "`f32[2,3]`", "an array that fills its allocation"},
    {"/edit/unknown-device", "[[0, 1]]\n", "[[0, 2]]\n", "no device has the id 2"},
    {"/edit/device-twice", "[[0, 1]]\n", "[[0, 0]]\n", "id 0 is listed twice"},
    {"/edit/group-size", "[[0, 1]]\n", "[[0], [1]]\n", "pairs[0][1]: expected a rank in 0..0"},
    {"/edit/sizes", "[[1, 0, 8, ", "[[1, 0, 4, ", "cannot turn 16 bytes into 4"},
    {"/edit/type", "[`u8`]", "[`u16`]", "expected a multiple of 2 bytes, found 3"},
    {"/edit/algorithm", "`ring`", "`tree`", "reduce-scatter cannot run by algorithm tree"},
    {"/edit/reducer", "`sum`", "`none`", "expected a reducer"},
    {"/edit/axes", "[2, 1, 2]", "[2, 2, 2]", "the axes extend beyond the slices"},
    {"/edit/conversion", "`f16[9]`", "`f64[9]`", "an aligned slice of the right size for each array"},
    {"/edit/constant", "`AQID`", "`AQ==`", "as many bytes as the one output has"},
    {"/edit/done", "`start`: 5", "`start`: 3", "thunk 3 is not a start that is still running"},
    {"/edit/no-done", "`done`, `name`: `x`", "`compute`, `opcode`: ``, `shape`: `()`, `operands`: [], `name`: `x`", "x: the start has no done"},
};
/* clang-format on */

/* clang-format off */
static const struct edit races[] = {
    {"/race/read-write", "`outputs`: [[4, 0", "`outputs`: [[0, 0", "thunks[1]: n: it writes bytes 0 to 15 of allocation 0 while thunk 0, s, is still reading there"},
    {"/race/write-write", "`outputs`: [[4, 0", "`outputs`: [[3, 0", "while thunk 0, s, is still writing there"},
    {"/race/write-read", "`inputs`: [[1, 0", "`inputs`: [[3, 0", "n: it reads bytes 0 to 15 of allocation 3 while thunk 0"},
    {"/race/own-input", "`outputs`: [[5, 0", "`outputs`: [[1, 0", "a: it cannot write over its own input 0"},
    {"/race/misaligned", "`inputs`: [[0, 0", "`inputs`: [[2, 2", "aligned"},
};
/* clang-format on */

static void assert_refused(const char *saved, const struct edit *edit) {
  g_autofree char *before = g_strdelimit(g_strdup(edit->before), "`", '"'),
                  *after = g_strdelimit(g_strdup(edit->after), "`", '"');
  g_autoptr(GString) text = g_string_new(saved);
  assert_contains(saved, before);
  g_string_replace(text, before, after, 1);
  tutti_plan *plan;
  assert_fails(tutti_plan_parse(text->str, text->len, "p", &plan), edit->message);
  g_assert_null(plan);
}

static void test_edit(gconstpointer edit) {
  g_autofree char *saved = saved_plan();
  assert_refused(saved, edit);
}

static void test_race(gconstpointer edit) {
  g_autoptr(tutti_plan) plan =
      plan_program(REDUCERS
                   "e { p = f32[4] parameter(0)  q = f32[4] parameter(1)  w = f32[8] parameter(2)\n"
                   "s = all-reduce-start(p), to_apply=add\n n = negate(q)  d = all-reduce-done(s)\n"
                   "a = all-reduce(q), to_apply=add\n r = tuple(d, n, a) }",
                   2, 1, &(tutti_plan_options){.algorithm = TUTTI_ONE_SHOT});
  g_autofree char *saved = tutti_plan_to_json(plan);
  assert_refused(saved, edit);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/round-trip", test_round_trip);
  ADD_CASES(edits, test_edit);
  ADD_CASES(races, test_race);
  return g_test_run();
}
