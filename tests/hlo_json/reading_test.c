/* The three input formats give the same module. */
#include "tests/support/support.h"

/* Clears the line numbers, which only HLO text has. */
static char *plan_json(const char *text, int replicas, int partitions) {
  g_autoptr(tutti_plan) plan = plan_program(text, replicas, partitions, &(tutti_plan_options){0});
  for (int i = 0; i < plan->collective_count; i++) ((tutti_collective *)plan->collectives)[i].location.line = 0;
  for (int i = 0; i < plan->input_count; i++) ((tutti_port *)plan->inputs)[i].location.line = 0;
  for (int i = 0; i < plan->thunk_count; i++) ((tutti_thunk *)plan->thunks)[i].line = 0;
  return tutti_plan_to_json(plan);
}

static void assert_same_plan(const char *one, const char *other, int replicas, int partitions) {
  g_autofree char *first = plan_json(one, replicas, partitions), *second = plan_json(other, replicas, partitions);
  g_assert_cmpstr(first, ==, second);
}

static const struct pair_case {
  const char *path;
  int replicas, partitions;
} pair_cases[] = {
    {"/proto/constants_every_encoding", 2, 1},
    {"/proto/groups_mesh_device_ids", 1, 8},
    {"/proto/groups_mesh_sub_axes", 1, 12},
    {"/proto/groups_iota", 2, 4},
    {"/proto/async_permute", 2, 3},
    {"/proto/async_reduce_scatter_shorthand", 2, 2},
    {"/proto/ids_and_constants", 3, 2},
};

static char *read_fixture(const char *path, const char *extension) {
  g_autofree char *file = g_strconcat("data", strrchr(path, '/'), extension, NULL);
  char *text;
  assert_ok(tutti_text_read(file, 0, &text, &(size_t){0}));
  return text;
}

static void test_proto_equals_text(gconstpointer data) {
  const struct pair_case *c = data;
  g_autofree char *text = read_fixture(c->path, ".hlo"), *proto = read_fixture(c->path, ".json");
  g_autofree char *wrapped = g_strdup_printf("{`hloModule`: %s}", proto);
  assert_same_plan(text, proto, c->replicas, c->partitions);
  assert_same_plan(text, wrapped, c->replicas, c->partitions);
}

static void test_tutti_json_equals_text(void) {
  assert_same_plan("HloModule m, is_scheduled=true, replica_count=2, num_partitions=2\n" REDUCERS
                   "ENTRY e { p = f32[4,2] parameter(0)\n"
                   "  c = (s8[2], c64[]) constant(({-1, 2}, (1, -inf)))\n"
                   "  s = f32[2,2] reduce-scatter(p), replica_groups=[1,2]<=[2], dimensions={0}, to_apply=max\n"
                   "  g = (f32[2,2], f32[2,8]) all-gather-start(s), channel_id=1, dimensions={1}\n"
                   "  d = f32[2,8] all-gather-done(g)\n"
                   "  k = s8[2] get-tuple-element(c), index=0\n"
                   "  x = s8[2] collective-permute(k), source_target_pairs={{0,1}}\n"
                   "  r = (f32[2,8], s8[2]) tuple(d, x) }",
                   "{`name`: `m`, `replicas`: 2, `partitions`: `2`, `instructions`: ["
                   "{`name`: `p`, `op`: `parameter`, `shape`: `f32[4,2]`},"
                   "{`name`: `c`, `op`: `constant`, `shape`: `(s8[2], c64[])`, `value`: [[-1, 2], [1, `-inf`]]},"
                   "{`name`: `d`, `op`: `all-gather-done`, `operands`: [`g`]}," /* Before its operand. */
                   "{`name`: `s`, `op`: `reduce-scatter`, `operands`: [`p`], `replica_groups`: [[0,1]], `dimensions`: "
                   "[0], `reduce`: `max`, `channel_id`: null},"
                   "{`name`: `g`, `op`: `all-gather-start`, `operands`: [`s`], `channel_id`: 1.0, `dimensions`: [1]},"
                   "{`name`: `k`, `op`: `get-tuple-element`, `operands`: [`c`], `index`: 0},"
                   "{`name`: `x`, `op`: `collective-permute`, `operands`: [`k`], `source_target_pairs`: [[0,1]]},"
                   "{`name`: `r`, `op`: `tuple`, `operands`: [`d`, `x`]}]}",
                   0, 0);
}

static void test_short_forms_of_text(void) {
  assert_same_plan(REDUCERS
                   "e { c = f32[2,2] constant({{7, 7}, {7, 7}}) x = all-reduce(c), to_apply=max, channel_id=1 }",
                   "e { c = f32[2,2] constant(7) x = all-reduce(c), to_apply={\n"
                   "c = f32[] parameter(0) x = f32[] parameter(1) ROOT z = f32[] maximum(c, x) }, channel_id=1 }",
                   2, 2);
}

static void test_older_proto_fields(void) {
  const char *const groups[] = {
      "`replica_groups`: [{`replica_ids`: [0, 2]}, {`replica_ids`: [1, 3]}]",
      "`collective_device_list`: {`iota_replica_group_list`: {`num_replica_groups`: 2, `num_devices_per_group`: 2,"
      " `iota_reshape_dims`: [2, 2], `iota_transpose_perm`: [1, 0]}}"};
  for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
    g_autofree char *proto = g_strdup_printf(
        "{`name`: `e`, `computations`: [{`name`: `e`, `root_id`: 1, `instructions`: ["
        "{`name`: `p`, `opcode`: `parameter`, `shape`: {`element_type`: 11}},"
        "{`name`: `b`, `opcode`: `collective-broadcast`, `id`: 1, `operand_ids`: [0], `shape`: {`element_type`: "
        "`F32`}, %s}]}]}",
        groups[i]);
    assert_same_plan("e { p = f32[] parameter(0)  b = f32[] collective-broadcast(p), replica_groups={{0,2},{1,3}} }",
                     proto, 4, 1);
  }
}

static void test_dynamic_root_in_every_form(void) {
  const char *text =
      "e { p = f32[] parameter(0)  k = s32[1] parameter(1)  b = f32[] collective-broadcast(p, k), "
      "has_dynamic_root=true }";
  assert_same_plan(
      text,
      "{`name`: `e`, `computations`: [{`name`: `e`, `root_id`: 2, `instructions`: ["
      "{`name`: `p`, `opcode`: `parameter`, `shape`: {`element_type`: `F32`}},"
      "{`name`: `k`, `opcode`: `parameter`, `id`: 1, `parameter_number`: 1, `shape`: {`element_type`: `S32`, "
      "`dimensions`: [1]}},"
      "{`name`: `b`, `opcode`: `collective-broadcast`, `id`: 2, `operand_ids`: [0, 1], `hasDynamicRoot`: true,"
      "`shape`: {`element_type`: `F32`}}]}]}",
      4, 1);
  tutti_builder *builder = tutti_builder_create("e", 4, 1);
  const tutti_ref data = tutti_build(builder, "p", "parameter", "f32[]", NULL, 0);
  const tutti_ref operands[] = {data, tutti_build(builder, "k", "parameter", "s32[1]", NULL, 0)};
  tutti_build_collective(builder, "b", TUTTI_BROADCAST, operands, 2,
                         &(tutti_collective_options){.has_dynamic_root = 1});
  g_autofree char *json = tutti_builder_to_json(builder);
  tutti_builder_free(builder);
  g_autofree char *scheduled = g_strconcat("HloModule e, is_scheduled=true\n", text, NULL);
  assert_same_plan(scheduled, json, 4, 1);
}

static void test_proto_schedule(void) {
  g_autoptr(tutti_plan) plan = plan_program(
      "{`computations`: [{`name`: `e`, `instructions`: [{`name`: `a`, `opcode`: `replica-id`, `shape`: {`elementType`: "
      "`U32`}},"
      "{`name`: `b`, `id`: 1, `opcode`: `partition-id`, `shape`: {`elementType`: `U32`}}]}],"
      "`schedule`: {`sequences`: {`0`: {`instructionIds`: [`1`, `0`]}}}}",
      1, 1, NULL);
  g_autofree char *kinds = thunk_kinds(plan);
  g_assert_cmpstr(kinds, ==, "partition-id replica-id");
}

/* The reader streams instructions, and parses a repeated shape once. */
static void test_proto_streaming(void) {
  static const char format[] =
      "{`computations`: [{`name`: `f`, `id`: 1, `programShape`: {`a`: 1}, `instructions`: [{`name`: `i`, `opcode`: "
      "`replica-id`, `shape`: {`elementType`: `U32`}}]},\n"
      "{`name`: `e`, `programShape`: {`a`: 1%s}, `instructions`: [\n"
      "{`name`: `n]\\\\`, `opcode`: `negate`, `operandIds`: [1], `shape`: {`elementType`: `U32`}%s},\n"
      "{`name`: `r`, `id`: 1, `opcode`: `replica-id`, `shape`: {`elementType`: `U32`}}%s]}]%s}";
  static const char *const cases[][5] = {
      {"", "", "", "", NULL},
      {"", "", "", ", `x`: [{`instructions`: [{}]}]", NULL},
      {", `a`: 2", "", "", "", ":2:40: duplicate key \"a\""},
      {"", "5", "", "", ":3:88: not valid JSON"},
      {"", ", `shape`: {`elementType`: `U32`}", "", "", ":3:90: duplicate key \"shape\""},
      {"", ",", "", "", ":3:88: not valid JSON: found a trailing comma"},
      {"", "", ",", "", ":4:80: not valid JSON: found a trailing comma"},
      {"", "", ", 0", "", "instructions[2].name: expected"},
      {"", "", "", ", `x`: [{`instructions`: [{,}]}]", "not valid JSON"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = g_strdup_printf(format, cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
    g_autoptr(tutti_module) module = NULL;
    assert_fails(parse_program(text, 1, 1, &module), cases[i][4]);
    if (module) g_assert_cmpstr(module->entry->root->operands[0]->name, ==, "r");
  }
}

static void assert_attribute(const tutti_instruction *instruction, const char *name, const char *wanted) {
  const tutti_span *value = tutti_instruction_attribute(instruction, name);
  g_assert_nonnull(value);
  assert_same_bytes(value->start, value->length, wanted, strlen(wanted));
}

static void test_text_keeps_what_it_does_not_interpret(void) {
  g_autoptr(tutti_module) module = NULL;
  assert_ok(parse_program(
      "\xEF\xBB\xBFHloModule m, input_output_alias={ {}: (0, {}, may-alias) }\r\n"
      "FileNames\n1 `a }.py`\nStackFrames\n1 {file_location_id=1 parent_frame_id=1}\n"
      "ENTRY %e (p: f32[2]) -> f32[2] {\r\n  %p = f32[2]{0} parameter(0), sharding={replicated} // comment\n"
      "  ROOT %c = f32[2]{0} from-the-future(f32[2]{0} %p, /*index=1*/%p), dim_labels=b01f_01io->b01f,\n"
      "    backend_config={`text`:`a\\`}, )`}, literal=s32[2]{0} {1, 2}, calls=%later\n}\n"
      "later { x = f32[] constant(nan(0x1)) }, execution_thread=`side`\n",
      0, 0, &module));
  const tutti_instruction *root = module->entry->root;
  g_assert_cmpstr(root->opcode, ==, "from-the-future");
  g_assert_cmpint(root->line, ==, 8);
  g_assert_cmpint(root->operand_count, ==, 2);
  g_assert_cmpstr(tutti_instruction_callee(root, "calls")->name, ==, "later");
  assert_attribute(root, "dim_labels", "b01f_01io->b01f");
  assert_attribute(root, "backend_config", "{\"text\":\"a\\\"}, )\"}");
  assert_attribute(root, "literal", "s32[2]{0} {1, 2}");
}

static void test_json_keeps_what_it_does_not_interpret(void) {
  g_autoptr(tutti_module) own = NULL;
  g_autoptr(tutti_module) proto = NULL;
  assert_ok(parse_program(
      "{`instructions`: [{`name`: `c`, `op`: `compute`, `shape`: `f32[2]`, `flops`: 100, `dimensions`: [1, 0]}]}", 0, 0,
      &own));
  assert_ok(
      parse_program("{`computations`: [{`name`: `e`, `instructions`: [{`name`: `c`, `opcode`: `custom-call`, `shape`: "
                    "{`elementType`: `F32`},"
                    "`customCallTarget`: `mine`, `dimensions`: [`1`, `0`], `backendConfig`: `eyJhIjoxfQ`, `newField`: "
                    "{`size`: 3}}]}]}",
                    0, 0, &proto));
  assert_attribute(own->entry->root, "flops", "100");
  assert_attribute(own->entry->root, "dimensions", "{1,0}");
  assert_attribute(proto->entry->root, "dimensions", "{1,0}");
  assert_attribute(proto->entry->root, "custom_call_target", "\"mine\"");
  assert_attribute(proto->entry->root, "backend_config", "{\"a\":1}");
  assert_attribute(proto->entry->root, "new_field", "{\"size\":3}");
}

static const struct count_case {
  const char *path, *header, *collective;
  int replicas, partitions;
} count_cases[] = {
    {"/counts/global-ids", "",
     "f32[8] all-gather(p), dimensions={0}, channel_id=1, use_global_device_ids=true, replica_groups=[3,4]<=[12]", 1,
     12},
    {"/counts/replica-ids", "", "f32[2] all-reduce(p), replica_groups={{0,1,2}}, to_apply=add", 3, 1},
    {"/counts/ratio-of-shapes", "", "f32[10] all-gather(p), dimensions={0}", 5, 1},
    {"/counts/both", "", "f32[12] all-gather(p), dimensions={0}, channel_id=1, replica_groups={{0,1}}", 2, 3},
    {"/counts/pairs", "", "f32[2] collective-permute(p), channel_id=1, source_target_pairs={{0,3}}", 1, 4},
    {"/counts/header", ", num_partitions=4",
     "f32[2] all-reduce(p), channel_id=1, use_global_device_ids=true, replica_groups=[1,8]<=[8], to_apply=add", 2, 4},
};

static void test_counts(gconstpointer data) {
  const struct count_case *c = data;
  g_autofree char *text =
      g_strdup_printf("HloModule m%s\n" REDUCERS "e { p = f32[2] parameter(0)  c = %s }", c->header, c->collective);
  g_autoptr(tutti_module) module = NULL;
  assert_ok(parse_program(text, 0, 0, &module));
  g_assert_cmpint(module->grid.replicas, ==, c->replicas);
  g_assert_cmpint(module->grid.partitions, ==, c->partitions);
  g_assert_true(module->grid_is_inferred);
}

/* Each has a line that looks like an earlier one, and so may be found in the reader's caches. */
/* clang-format off */
static const struct repeat_case { const char *path, *instructions; } repeat_cases[] = {
    {"/repeats/list-goes-on-below", "a = f32[2] reverse(p), dimensions={0}\n b = f32[2] reverse(a), dimensions={0}\n , metadata={op_name=`b`}\n"},
    {"/repeats/value-goes-on-below", "a = f32[2] negate(p), metadata={\n op_name=`a`}\n b = f32[2] negate(a), metadata={\n op_name=`b`}\n"},
    {"/repeats/index", "n = f32[2] negate(p)\n t = tuple(p, n)\n o = f32[2] foo(t), index=1\n a = f32[2] get-tuple-element(t), index=1\n"
                       "b = f32[2] get-tuple-element(t), index=1\n c = f32[2] subtract(a, b)\n"},
    {"/repeats/callee", "z = f32[] constant(0)\n a = f32[] reduce(p, z), dimensions={0}, to_apply=add\n b = f32[] reduce(p, a), dimensions={0}, to_apply=add\n"},
    {"/repeats/collective", "a = f32[4] all-gather(p), dimensions={0}, replica_groups={{1,0}}\n b = f32[4] all-gather(p), dimensions={0}, replica_groups={{1,0}}\n"},
    {"/repeats/predecessors", "n = f32[2] negate(p)\n a = f32[2] negate(p), control-predecessors={n}\n b = f32[2] negate(p), control-predecessors={n}\n"},
    {"/repeats/tiles", "a = f32[2]{0:T(2)} negate(p)\n b = f32[2]{0:T(4)E(32)} abs(a)\n"},
};
/* clang-format on */

/* A different number of spaces around each list of operands leaves nothing to repeat. */
static void test_repeats(gconstpointer data) {
  g_autofree char *text = g_strconcat(REDUCERS "e { p = f32[2] parameter(0)\n",
                                      ((const struct repeat_case *)data)->instructions, "}", NULL);
  g_autoptr(GString) spaced = g_string_new(NULL);
  for (const char *at = text; *at; g_string_append_c(spaced, *at++))
    if ((*at == '(' && g_ascii_islower(at[-1])) || (at > text && *at == ',' && at[-1] == ')'))
      g_string_append_printf(spaced, "%*s", (int)(at - text), "");
  g_autoptr(tutti_module) cached = NULL, plain = NULL;
  assert_ok(parse_program(text, 2, 1, &cached));
  assert_ok(parse_program(spaced->str, 2, 1, &plain));
  g_assert_cmpint(cached->entry->root->predecessor_count, ==, plain->entry->root->predecessor_count);
  assert_same_plan(text, spaced->str, 2, 1);
}

static void test_alike_instructions_share_their_op(void) {
  g_autoptr(tutti_plan) plan = plan_program(
      "e { p = f32[2,2] parameter(0)  q = s32[2,2] parameter(1)\n"
      "a = f32[2,2] reverse(p), dimensions={0}, metadata={op_name=`first`}\n"
      "b = f32[2,2] reverse(a), metadata={op_name=`second`}, dimensions={0}\n"
      "c = f32[2,2] reverse(b), dimensions={1}\n"
      "d = f32[2,2] convert(c)\n f = f32[2,2] convert(q) }",
      1, 1, NULL);
  const tutti_thunk *thunks = plan->thunks;
  g_assert_true(thunks[0].compute_op == thunks[1].compute_op);
  g_assert_true(thunks[1].compute_op != thunks[2].compute_op);
  g_assert_true(thunks[3].compute_op != thunks[4].compute_op);
  g_assert_cmpstr(thunks[1].name, ==, "b");
  g_assert_cmpstr(tutti_thunk_location(plan, &thunks[1]).op_name, ==, "second");
  g_assert_cmpint(tutti_thunk_location(plan, &thunks[1]).line, ==, 3);
}

static void test_long_chain(void) {
  enum { LENGTH = 100000 };
  g_autoptr(GString) text = g_string_new("e { i0 = f32[] parameter(0)\n");
  for (int i = 1; i <= LENGTH; i++) g_string_append_printf(text, "i%d = negate(i%d)\n", i, i - 1);
  g_autoptr(tutti_plan) plan = plan_program(g_string_append(text, "}")->str, 1, 1, NULL);
  g_assert_cmpint(plan->thunk_count, ==, LENGTH);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(pair_cases, test_proto_equals_text);
  ADD_CASES(count_cases, test_counts);
  g_test_add_func("/proto/older-fields", test_older_proto_fields);
  g_test_add_func("/proto/schedule", test_proto_schedule);
  g_test_add_func("/dynamic-root/every-form", test_dynamic_root_in_every_form);
  g_test_add_func("/proto/streaming", test_proto_streaming);
  g_test_add_func("/tutti-json/equals-text", test_tutti_json_equals_text);
  g_test_add_func("/text/short-forms", test_short_forms_of_text);
  g_test_add_func("/kept/text", test_text_keeps_what_it_does_not_interpret);
  g_test_add_func("/kept/json", test_json_keeps_what_it_does_not_interpret);
  ADD_CASES(repeat_cases, test_repeats);
  g_test_add_func("/alike-instructions-share-their-op", test_alike_instructions_share_their_op);
  g_test_add_func("/long-chain", test_long_chain);
  return g_test_run();
}
