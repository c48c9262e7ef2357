/* The thunks that a program is lowered to, and how the plan describes its collectives. */
#include "tests/support/support.h"

#define ENTRY(instructions) REDUCERS "e { p = f32[4,6] parameter(0)\n" instructions "}"

/* clang-format off */
static const struct thunk_case { const char *path, *program, *kinds; } thunk_cases[] = { /* On 2 replicas. */
    {"/thunks/all-reduce", ENTRY("x = all-reduce(p), to_apply=add"), "start done"},
    {"/thunks/variadic", ENTRY("x = all-reduce(p, p), to_apply=add"), "start done"},
    {"/thunks/major-dimension", ENTRY("x = all-gather(p), dimensions={0}"), "start done"},
    {"/thunks/unpack", ENTRY("x = all-gather(p), dimensions={1}"), "start done transpose"},
    {"/thunks/pack", ENTRY("x = reduce-scatter(p), dimensions={1}, to_apply=add"), "transpose start done"},
    {"/thunks/pack-and-unpack", ENTRY("x = all-to-all(p), dimensions={1}"), "transpose start done transpose"},
    {"/thunks/major-by-layout", ENTRY("c = f32[4,6]{0,1} copy(p) x = all-to-all(c), dimensions={1}"), "transpose start done"},
    {"/thunks/major-after-unit-dimensions", ENTRY("r = f32[1,24] reshape(p) x = all-gather(r), dimensions={1}"), "start done"},
    {"/thunks/tuple-all-to-all", ENTRY("t = all-to-all(p, p) x = get-tuple-element(t), index=1"), "copy copy start done copy"},
    {"/thunks/overlap", ENTRY("a = all-reduce-start(p), to_apply=add  b = all-gather-start(p), dimensions={1} "
                              "c = all-gather-done(b) d = all-reduce-done(a) x = tuple(c, d)"), "start start done transpose done"},
    {"/thunks/single-devices", ENTRY("x = all-reduce(p, p), replica_groups={{1},{0}}, to_apply=add"), "copy copy"},
    {"/thunks/permute-to-self", ENTRY("x = collective-permute(p), source_target_pairs={{0,0},{1,1}}"), "copy"},
    {"/thunks/permute-with-a-gap", ENTRY("x = collective-permute(p), source_target_pairs={{0,0}}"), "start done"},
    {"/thunks/broadcast-with-a-gap", ENTRY("x = collective-broadcast(p), replica_groups={{0}}"), "start done"},
    {"/thunks/aliasing-ops-are-free", ENTRY("c = copy(p) r = f32[24] reshape(c) b = s32[2,12] bitcast(r) t = tuple(b)"), "copy"},
    {"/thunks/result-twice", ENTRY("i = replica-id() x = tuple(i, i, p)"), "replica-id copy copy"},
    {"/thunks/uninterpreted", ENTRY("s = ((f32[4,6]), f32[]) custom-call-start(p) x = custom-call-done(s)"), "compute"},
    {"/thunks/narrower-result", ENTRY("x = bf16[4,6] all-reduce(p), to_apply=add"), "start done compute"},
    {"/thunks/wider-result", ENTRY("x = f64[4,6] all-reduce(p), to_apply=add"), "compute start done"},
};
/* clang-format on */

static void test_thunks(gconstpointer data) {
  const struct thunk_case *c = data;
  g_autoptr(tutti_plan) plan = plan_program(c->program, 2, 1, NULL);
  g_autofree char *kinds = thunk_kinds(plan);
  g_assert_cmpstr(kinds, ==, c->kinds);
}

static void test_streams(void) {
  g_autoptr(tutti_plan) plan = plan_program(
      "w { q = f32[4,6] parameter(0)  ROOT inner = all-to-all(q), dimensions={0} }" ENTRY(
          "a = all-reduce(p), to_apply=add\n b = async-start(p), calls=w\n c = collective-permute-start(p), "
          "source_target_pairs={{0,1}}\n"
          "d = all-reduce-start(p), to_apply=add, backend_config={`collective_backend_config`:{`is_sync`:true}}\n"
          "u = async-update(b) b2 = async-done(u) c2 = collective-permute-done(c) d2 = all-reduce-done(d)"),
      2, 1, NULL);
  g_autoptr(GString) seen = g_string_new(NULL);
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    if (thunk->kind == TUTTI_THUNK_START)
      g_string_append_printf(seen, "%s:%s:%d ", plan->collectives[thunk->start.collective].name,
                             plan->collectives[thunk->start.collective].opcode,
                             tutti_stream_id(thunk->start.is_async, thunk->start.stream_kind));
  g_assert_cmpstr(seen->str, ==, "a:all-reduce:0 b:all-to-all:1 c:collective-permute-start:2 d:all-reduce-start:0 ");
  g_assert_cmpint(plan->group_set_count, ==, 1);
}

static void test_collectives_in_loops(void) {
  g_autoptr(tutti_plan) plan = plan_program(
      "test { x = f32[4,6] parameter(0) t = pred[] constant(true) }"
      "inner { x = f32[4,6] parameter(0) deep = all-reduce(x), to_apply=add }"
      "outer { x = f32[4,6] parameter(0) w = while(x), condition=test, body=inner, "
      "backend_config={`known_trip_count`:{`n`:`3`}} }"
      "open { x = f32[4,6] parameter(0) endless = all-reduce(x), to_apply=add }"
      "unused { x = f32[4,6] parameter(0) never = all-reduce(x), to_apply=add }" ENTRY(
          "a = while(p), condition=test, body=outer, backend_config=`{\\`known_trip_count\\`:{\\`n\\`:\\`5\\`}}`\n"
          "b = while(a), condition=test, body=open"),
      2, 1, NULL);
  g_assert_cmpint(plan->collective_count, ==, 2);
  g_assert_cmpint(plan->collectives[0].executions, ==, 15);
  g_assert_cmpint(plan->collectives[1].executions, ==, TUTTI_UNKNOWN_COUNT);
  g_assert_cmpfloat_with_epsilon(plan->step.time_us, 16 * plan->collectives[0].time_us, 1e-9);
  g_autofree char *table = tutti_plan_to_table(plan);
  assert_contains(table, "x 15  line 1\n");
  assert_contains(table, "x ?   line 1\n");
  assert_contains(table, "counts one trip of 1 loop of unknown length, which --trip-count supplies: b\n");
}

static double time_of(const char *collective, const char *assignment_text) {
  g_autofree char *text = g_strdup_printf(REDUCERS "e { p = f32[16777216] parameter(0) x = %s }", collective);
  g_autoptr(tutti_topology) h100 = load_topology("h100");
  tutti_assignment *assignment = NULL;
  if (assignment_text) assert_ok(tutti_assignment_parse(assignment_text, strlen(assignment_text), NULL, &assignment));
  g_autoptr(tutti_plan) plan =
      plan_program(text, 4, 1, &(tutti_plan_options){.topology = h100, .assignment = assignment});
  tutti_assignment_free(assignment);
  return plan->collectives[0].time_us;
}

static void test_placement_affects_time(void) {
  const char *pairs = "all-reduce(p), replica_groups={{0,1},{2,3}}, to_apply=add",
             *shift = "collective-permute(p), source_target_pairs={{0,1}}";
  g_assert_cmpfloat(time_of(pairs, "[[0],[1],[8],[9]]"), ==, time_of(pairs, NULL));
  g_assert_cmpfloat(time_of(pairs, "[[0],[1],[2],[8]]"), >, 5 * time_of(pairs, NULL)); /* The slowest group decides. */
  g_assert_cmpfloat(time_of(shift, "[[0],[1],[8],[16]]"), ==, time_of(shift, NULL));
  g_assert_cmpfloat(time_of(shift, "[[0],[8],[1],[2]]"), >, 5 * time_of(shift, NULL));
}

static void test_unpriced_communication_is_noted(void) {
  g_autoptr(tutti_plan) plan = plan_program(ENTRY("i = s32[] constant(0) x = f32[4,6] collective-permute(p, p, i, i), "
                                                  "source_target_pairs={{0,1}}, slice_sizes={{2,6}}"),
                                            2, 1, NULL);
  g_autofree char *table = tutti_plan_to_table(plan);
  assert_contains(table, "leaves out 1 communicating instruction: collective-permute\n");
}

static void test_sizes_cannot_overflow(void) {
  g_autoptr(tutti_module) module = NULL;
  assert_ok(parse_program("e { p = s1[2305843009213693953]{0:E(1)} parameter(0) x = all-to-all(p, p, p, p) }", 4, 1,
                          &module));
  assert_fails(tutti_plan_create(module, NULL, &(tutti_plan *){NULL}),
               "x: the operands are larger than the limit of 2^62 bytes");
}

static void test_table(void) {
  g_autoptr(tutti_plan) plan =
      plan_program(ENTRY("a = all-reduce(p), channel_id=1, use_global_device_ids=true, "
                         "replica_groups=[8,4]<=[4,8]T(1,0), to_apply=add\n"
                         "g = all-gather(a), dimensions={0}"),
                   2, 16, &(tutti_plan_options){.algorithm = TUTTI_TREE, .protocol = TUTTI_LL});
  g_autofree char *table = tutti_plan_to_table(plan), *listing = tutti_plan_to_listing(plan);
  assert_contains(table, "e: 2 replicas x 16 partitions = 32 devices on 4 mi300x nodes, with tutti's algorithms\n");
  assert_contains(table, "note: times assume the mi300x preset");
  assert_contains(table, "note: tree does not apply to 1 collective, so the choice was automatic");
  assert_contains(table, "a           all-reduce     flattened_id   [8,4]<=[4,8]T(1,0)     96 B     0 B  ");
  assert_contains(table, " B  tree       ll");
  assert_contains(table, "total       2 collectives                                       288 B");
  assert_contains(listing, "b0[0:96] -> b2[0:96]");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(thunk_cases, test_thunks);
  g_test_add_func("/streams", test_streams);
  g_test_add_func("/collectives-in-loops", test_collectives_in_loops);
  g_test_add_func("/placement-affects-time", test_placement_affects_time);
  g_test_add_func("/sizes-cannot-overflow", test_sizes_cannot_overflow);
  g_test_add_func("/unpriced-communication-is-noted", test_unpriced_communication_is_noted);
  g_test_add_func("/table", test_table);
  return g_test_run();
}
