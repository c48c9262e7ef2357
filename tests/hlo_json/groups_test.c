/* The forms of replica groups, the four group modes, and reducers. */
#include "planner/select/groups.h"

#include "hlo_json/group_forms.h"
#include "planner/select/reducer.h"
#include "tests/support/support.h"

static const tutti_groups *groups_of(tutti_arena *arena, const char *text) {
  tutti_scanner scanner = tutti_scan_string(text);
  const tutti_groups *groups;
  assert_ok(tutti_groups_scan(&scanner, arena, &groups));
  assert_ok(tutti_scan_end(&scanner));
  return groups;
}

static void assert_text(const tutti_groups *groups, size_t width, const char *wanted) {
  g_autofree char *text = tutti_groups_to_text(groups, width);
  g_assert_cmpstr(text, ==, wanted);
}

static const struct spelling_case {
  const char *path, *written, *listed, *compact;
} spelling_cases[] = {
    {"/spelling/iota", "[2,3]<=[6]", "{{0,1,2},{3,4,5}}", "[2,3]<=[6]"},
    {"/spelling/transposed", "[4,2]<=[2,4]T(1,0)", "{{0,4},{1,5},{2,6},{3,7}}", "[4,2]<=[2,4]T(1,0)"},
    {"/spelling/three-axes", "[3,4]<=[2,3,2]T(1,0,2)", "{{0,1,6,7},{2,3,8,9},{4,5,10,11}}", "[3,4]<=[2,3,2]T(1,0,2)"},
    {"/spelling/mesh", "mesh['x'=2,'y'=4] {'y','x'}", "{{0,4,1,5,2,6,3,7}}", "[1,8]<=[2,4]T(1,0)"},
    {"/spelling/sub-axis", "mesh['a'=6] {'a':(1)2}", "{{0,3},{1,4},{2,5}}", "[3,2]<=[2,3]T(1,0)"},
    {"/spelling/axis-of-one", "mesh['a'=3,'b'=1] {'b'}", "{{0},{1},{2}}", "[3,1]<=[3]"},
    {"/spelling/device-ids", "mesh['x'=2,'y'=2], device_ids=(3,1,0,2) {'x'}", "{{3,0},{1,2}}", "{{3,0},{..."},
    {"/spelling/uneven", "{{0,1,2},{3}}", "{{0,1,2},{3}}", "{{0,1,2},{..."},
};

static void test_spelling(gconstpointer data) {
  const struct spelling_case *c = data;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  assert_text(groups_of(arena, c->written), 1000, c->listed);
  assert_text(groups_of(arena, c->written), 10, c->compact);
}

/* 3 replicas x 2 partitions, where device d has the global id 10 + (5 - d). */
static const struct mode_case {
  const char *path;
  tutti_group_mode mode;
  const char *written, *resolved;
} mode_cases[] = {
    {"/mode/replica", TUTTI_CROSS_REPLICA, "{{2,0},{1}}", "{{11,15},{10,14},{13},{12}}"},
    {"/mode/replica/all", TUTTI_CROSS_REPLICA, NULL, "{{15,13,11},{14,12,10}}"},
    {"/mode/replica/outsiders", TUTTI_CROSS_REPLICA, "{{1,0}}", "{{13,15},{12,14}}"},
    {"/mode/partition", TUTTI_CROSS_PARTITION, "{{1,0}}", "{{14,15},{12,13},{10,11}}"},
    {"/mode/partition/all", TUTTI_CROSS_PARTITION, NULL, "{{15,14},{13,12},{11,10}}"},
    {"/mode/both", TUTTI_CROSS_REPLICA_AND_PARTITION, "{{2,0},{1}}", "{{11,10,15,14},{13,12}}"},
    {"/mode/both/all", TUTTI_CROSS_REPLICA_AND_PARTITION, NULL, "{{15,14,13,12,11,10}}"},
    {"/mode/flattened", TUTTI_FLATTENED_ID, "{{5,0,3},{2,4,1}}", "{{10,15,12},{13,11,14}}"},
};

static void test_mode(gconstpointer data) {
  const struct mode_case *c = data;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  const tutti_assignment assignment = {{3, 2}, (int[]){15, 14, 13, 12, 11, 10}};
  const tutti_groups *written = c->written ? groups_of(arena, c->written) : NULL;
  const tutti_groups *all = tutti_resolve_groups(arena, written, c->mode, &assignment);
  assert_text(all, 1000, c->resolved);
  for (int id = 9; id <= 15; id++) {
    const tutti_groups *own = tutti_resolve_group_of(arena, written, c->mode, &assignment, id);
    int memberships = 0;
    for (int group = 0; group < all->count; group++)
      for (int rank = 0; rank < tutti_group_size(all, group); rank++) {
        if (tutti_group(all, group)[rank] != id) continue;
        memberships++;
        assert_same_bytes(own->ids, tutti_groups_total(own) * sizeof(int), tutti_group(all, group),
                          tutti_group_size(all, group) * sizeof(int));
      }
    g_assert_cmpint(own->count, ==, memberships);
  }
}

static void test_orthogonal(void) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  const tutti_groups *rows = groups_of(arena, "[2,4]<=[8]"), *columns = groups_of(arena, "[4,2]<=[2,4]T(1,0)");
  g_assert_true(tutti_groups_orthogonal(rows, columns));
  g_assert_true(tutti_groups_orthogonal(columns, rows));
  g_assert_false(tutti_groups_orthogonal(rows, rows));
  g_assert_false(tutti_groups_orthogonal(rows, groups_of(arena, "[4,2]<=[8]")));
  g_assert_false(tutti_groups_orthogonal(groups_of(arena, "{{0,1},{2}}"), groups_of(arena, "{{0,2},{1}}")));
}

static void test_bad_assignments(void) {
  const char *const cases[][2] = {{"[[0,1],[2]]", "a: [1]: expected 2 ids, as the first replica has, found [2]"},
                                  {"[[0,1],[1,2]]", "a: [1][0]: expected an id that no other device has, found 1"},
                                  {"[0,1]", "a: [0]: expected a list, found 0"},
                                  {"[]", "expected a list of global ids for each replica"}};
  tutti_assignment *assignment;
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_fails(tutti_assignment_parse(cases[i][0], strlen(cases[i][0]), "a", &assignment), cases[i][1]);
}

static const struct reducer_case {
  const char *path, *type, *body;
  tutti_reducer reducer;
} reducer_cases[] = {
    {"/reducer/sum", "f32", "z = add(y, x)", TUTTI_SUM},
    {"/reducer/product", "c64", "z = multiply(x, y)", TUTTI_PRODUCT},
    {"/reducer/min", "s8", "z = minimum(x, y)", TUTTI_MIN},
    {"/reducer/max", "f16", "z = maximum(x, y)", TUTTI_MAX},
    {"/reducer/and", "u32", "z = and(x, y)", TUTTI_AND},
    {"/reducer/or", "u32", "z = or(x, y)", TUTTI_OR},
    {"/reducer/pred/and", "pred", "z = and(x, y)", TUTTI_MIN},
    {"/reducer/pred/or", "pred", "z = or(x, y)", TUTTI_MAX},
    {"/reducer/pred/xor", "pred", "z = xor(x, y)", TUTTI_XOR},
    {"/reducer/widened", "bf16", "a = f32[] convert(x) b = f32[] convert(y) s = add(a, b) z = bf16[] convert(s)",
     TUTTI_SUM},
    {"/reducer/narrowed", "f32", "a = f16[] convert(x) b = f16[] convert(y) s = add(a, b) z = f32[] convert(s)",
     TUTTI_OTHER_REDUCER},
    {"/reducer/subtract", "f32", "z = subtract(x, y)", TUTTI_OTHER_REDUCER},
    {"/reducer/one-parameter", "f32", "z = add(x, x)", TUTTI_OTHER_REDUCER},
    {"/reducer/two-operations", "f32", "s = multiply(x, y) z = add(s, y)", TUTTI_OTHER_REDUCER},
};

static void test_reducer(gconstpointer data) {
  const struct reducer_case *c = data;
  g_autofree char *text =
      g_strdup_printf("r { x = %s[] parameter(0) y = %s[] parameter(1) %s }", c->type, c->type, c->body);
  g_autoptr(tutti_module) module = NULL;
  assert_ok(parse_program(text, 1, 1, &module));
  g_assert_cmpint(tutti_recognise_reducer(module->entry), ==, c->reducer);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(spelling_cases, test_spelling);
  ADD_CASES(mode_cases, test_mode);
  ADD_CASES(reducer_cases, test_reducer);
  g_test_add_func("/orthogonal", test_orthogonal);
  g_test_add_func("/bad-assignments", test_bad_assignments);
  return g_test_run();
}
