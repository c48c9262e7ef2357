/* The parts of the public API that the command does not use. */
#include <math.h>
#include <sys/resource.h>

#include "tests/support/support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_builder, tutti_builder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_groups, tutti_groups_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_assignment, tutti_assignment_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_clique_key, tutti_clique_key_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_steps, tutti_steps_free)

static const tutti_groups rows = {2, (const int[]){0, 2, 4}, (const int[]){0, 1, 3, 2}};

static void assert_groups(const tutti_groups *groups, const char *wanted) {
  g_autofree char *text = tutti_groups_to_text(groups, 100);
  g_assert_cmpstr(text, ==, wanted);
}

static tutti_plan *plan_built(const tutti_builder *builder) {
  g_autoptr(tutti_module) module = NULL;
  tutti_plan *plan;
  assert_ok(tutti_builder_finish(builder, &module));
  assert_ok(tutti_plan_create(module, NULL, &plan));
  return plan;
}

static void test_building(void) {
  g_autoptr(tutti_builder) builder = tutti_builder_create("built", 2, 2);
  const tutti_ref first = tutti_build_constant(builder, NULL, "s32[2]", (int32_t[]){1, -2});
  tutti_builder_begin(builder, "trip");
  const tutti_ref state = tutti_build(builder, NULL, "parameter", "s32[2]", NULL, 0);
  tutti_build_collective(builder, "sum", TUTTI_ALL_REDUCE, &state, 1,
                         &(tutti_collective_options){&rows, .mode = TUTTI_FLATTENED_ID});
  tutti_builder_end(builder);
  const tutti_ref loop = tutti_build(builder, "loop", "while", NULL, &first, 1);
  tutti_builder_set_text(builder, loop, "body", "trip");
  tutti_builder_set_number(builder, loop, "trip_count", 3);
  const tutti_ref reversed = tutti_build(builder, NULL, "reverse", "s32[2]", &loop, 1);
  tutti_builder_set_integers(builder, reversed, "dimensions", (int64_t[]){0}, 1);
  const tutti_ref all = tutti_build_collective(builder, "all", TUTTI_ALL_GATHER, &reversed, 1, NULL);
  tutti_builder_set_json(builder, all, "metadata", "{\"op_name\": \"ours\"}");
  g_autoptr(tutti_plan) plan = plan_built(builder);
  const tutti_collective_info sum = tutti_plan_collective(plan, 0), gather = tutti_plan_collective(plan, 1);
  g_assert_true(sum.executions == 3 && sum.mode == TUTTI_FLATTENED_ID && sum.reducer == TUTTI_SUM);
  assert_groups(sum.groups, "{{0,1},{3,2}}");
  assert_groups(gather.groups, "{{0,2},{1,3}}");
  g_assert_cmpstr(gather.op_name, ==, "ours");
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(tutti_runtime_create(NULL, &runtime));
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  assert_output(executable, 0, 3, (int32_t[]){-16, 8, -16, 8});
  g_autofree char *program = tutti_builder_to_json(builder);
  g_autoptr(tutti_plan) parsed = plan_program(program, 0, 0, &(tutti_plan_options){0});
  g_autofree char *one = tutti_plan_to_json(plan), *other = tutti_plan_to_json(parsed);
  g_assert_cmpstr(one, ==, other);
}

static void test_names_and_groups_left_out(void) {
  g_autoptr(tutti_builder) builder = tutti_builder_create(NULL, 2, 2), uncounted = tutti_builder_create(NULL, 0, 0);
  const tutti_collective_options flat = {.mode = TUTTI_FLATTENED_ID};
  const tutti_ref ops[] = {tutti_build(builder, "parameter.2", "parameter", "f32[4]", NULL, 0),
                           tutti_build(builder, NULL, "parameter", "f32[4]", NULL, 0)};
  const tutti_ref sum = tutti_build(builder, NULL, "add", NULL, ops, 2);
  const tutti_ref negated = tutti_build(builder, NULL, "negate", NULL, &sum, 1);
  tutti_build_collective(builder, "add.3", TUTTI_ALL_REDUCE, &negated, 1, &flat);
  g_autoptr(tutti_plan) plan = plan_built(builder);
  g_assert_cmpstr(tutti_plan_collective(plan, 0).name, ==, "add.3");
  assert_groups(tutti_plan_collective(plan, 0).groups, "{{0,1,2,3}}");
  const tutti_ref x = tutti_build(uncounted, "x", "parameter", "f32[4]", NULL, 0);
  tutti_build_collective(uncounted, "y", TUTTI_ALL_REDUCE, &x, 1, &flat);
  assert_fails(tutti_builder_finish(uncounted, &(tutti_module *){NULL}), "y: expected groups, or a builder with both");
}

static void test_constants_keep_their_bits(void) {
  const struct {
    const char *shape;
    const void *data;
    size_t size;
  } constants[] = {{"u64[2]", (uint64_t[]){UINT64_MAX, (1ULL << 53) + 1}, 16},
                   {"s64[]", &(int64_t){INT64_MIN}, 8},
                   {"f32[2,2]", (float[]){0.1F, -INFINITY, -0.0F, 1e-40F}, 16},
                   {"bf16[1]", (uint16_t[]){0x3DCD}, 2},
                   {"c128[1]", (double[]){1.0 / 3, -2}, 16},
                   {"pred[3]", (uint8_t[]){1, 0, 1}, 3}};
  for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
    g_autoptr(tutti_builder) builder = tutti_builder_create(NULL, 1, 1);
    tutti_build_constant(builder, "c", constants[i].shape, constants[i].data);
    g_autoptr(tutti_plan) plan = plan_built(builder);
    const tutti_thunk_info constant = tutti_plan_thunk(plan, 0);
    assert_same_bytes(constant.data, (size_t)constant.outputs->size, constants[i].data, constants[i].size);
  }
}

static void make_mistake(tutti_builder *builder, int which) {
  const tutti_ref x = tutti_build(builder, "x", "parameter", "f32[3]", NULL, 0);
  switch (which) {
    case 0: tutti_build(builder, "y", "negate", NULL, &(tutti_ref){7}, 1); break;
    case 1: tutti_build(builder, "y", "negat", NULL, &x, 1); break;
    case 2: tutti_build_collective(builder, "y", TUTTI_REDUCE_SCATTER, &x, 1, NULL); break;
    case 3:
      tutti_build_collective(builder, "y", TUTTI_ALL_TO_ALL, &x, 1,
                             &(tutti_collective_options){.mode = TUTTI_FLATTENED_ID});
      break;
    case 4: tutti_builder_set_number(builder, x, "time_us", NAN); break;
    case 5: tutti_builder_set_text(builder, 0, "instructions", "none"); break;
    case 6: tutti_builder_end(builder); break;
    case 7: tutti_builder_begin(builder, "open"); break;
    case 8: tutti_build_constant(builder, "y", "f32[", NULL); break;
    case 9: tutti_builder_set_text(builder, x, NULL, "a"); break;
    case 10: tutti_builder_set_json(builder, x, "a", NULL); break;
    default: tutti_builder_begin(builder, "inner"); tutti_build(builder, "y", "negate", NULL, &x, 1);
  }
}

static void test_builder_errors(void) {
  static const char *const messages[] = {"y: operands[0]: expected an earlier instruction",
                                         "did you mean \"negate\"",
                                         "m: instructions[1]: y: ",
                                         "y: all-to-all cannot have the mode flattened_id",
                                         "x: time_us: expected",
                                         "m: instructions is no attribute",
                                         "has no tutti_builder_begin",
                                         "has no tutti_builder_end",
                                         "y: shape: ",
                                         "expected an attribute's key",
                                         "expected an attribute's JSON",
                                         "of the same computation"};
  for (int i = 0; i < (int)G_N_ELEMENTS(messages); i++) {
    g_autoptr(tutti_builder) builder = tutti_builder_create("m", 2, 1);
    tutti_module *module;
    make_mistake(builder, i);
    assert_fails(tutti_builder_finish(builder, &module), messages[i]);
    g_assert_null(module);
  }
}

static void test_groups_without_module(void) {
  g_autoptr(tutti_assignment) assignment = NULL;
  g_autoptr(tutti_groups) written = NULL, resolved = NULL, own = NULL, across = NULL;
  assert_ok(tutti_assignment_create(2, 2, (int[]){4, 5, 7, 6}, &assignment));
  assert_ok(tutti_groups_parse("[2,2]<=[2,2]T(1,0)", &written));
  assert_ok(tutti_groups_resolve(written, tutti_group_mode_of(TUTTI_ALL_REDUCE, true, true), assignment, &resolved));
  assert_groups(resolved, "{{4,7},{5,6}}");
  assert_ok(tutti_groups_resolve_one(written, TUTTI_FLATTENED_ID, assignment, 6, &own));
  assert_groups(own, "{{5,6}}");
  assert_ok(tutti_groups_resolve(NULL, tutti_group_mode_of(TUTTI_ALL_TO_ALL, true, false), assignment, &across));
  g_assert_true(tutti_groups_orthogonal(resolved, across));
  tutti_groups *none;
  assert_fails(tutti_groups_resolve(written, TUTTI_CROSS_REPLICA, assignment, &none), "[0][1]: expected 0..1, found 2");
  assert_fails(tutti_groups_resolve(&(tutti_groups){1, (int[]){0, 1}, (int[]){-1}}, 0, assignment, &none), "found -1");
  assert_fails(tutti_groups_parse("{{0,1}", &none), "expected");
  assert_fails(tutti_assignment_create(1, 2, (int[]){3, 3}, &(tutti_assignment *){NULL}), "global_ids[1]: expected");
}

static tutti_plan *plan_to_inspect(tutti_algorithm algorithm) {
  return plan_program(REDUCERS
                      "e { p = f32[2,4]{0,1} parameter(0) n = f32[2,4]{0,1} reverse(p), dimensions={1}\n"
                      "s = all-reduce-start(n), replica_groups={{0,1},{3,2}}, to_apply=add\n d = all-reduce-done(s)\n"
                      "g = send(d), source_target_pairs={{0,1}}\n r = f32[2,4] recv(), source_target_pairs={{0,1}}\n"
                      "x = recv-done(r) }",
                      4, 1, &(tutti_plan_options){.algorithm = algorithm, .protocol = TUTTI_SIMPLE});
}

static void test_thunk_inspection(void) {
  g_autoptr(tutti_plan) plan = plan_to_inspect(TUTTI_RING);
  g_autoptr(GString) kinds = g_string_new(NULL);
  for (int i = 0; i < tutti_plan_describe(plan).thunks; i = tutti_plan_thunk(plan, i).next)
    g_string_append_printf(kinds, "%s ", tutti_thunk_kind_name(tutti_plan_thunk(plan, i).kind));
  g_assert_cmpstr(kinds->str, ==, "compute start done transpose send recv recv-done send-done ");
  const tutti_storage input = tutti_plan_input_storage(plan, 0);
  g_assert_true(input.minor_to_major[0] == 0 && input.bytes == tutti_plan_allocation_bytes(plan, input.allocation));
  g_assert_cmpint(tutti_plan_thunk(plan, 0).inputs->allocation, ==, input.allocation);
  g_assert_cmpint(tutti_plan_thunk(plan, 6).outputs->allocation, ==, tutti_plan_output_storage(plan, 0).allocation);
  g_autofree char *shape = tutti_plan_thunk_shape(plan, 0, -1),
                  *dimensions = tutti_plan_thunk_attribute(plan, 0, "dimensions");
  g_assert_cmpstr(shape, ==, "f32[2,4]{0,1}");
  g_assert_cmpstr(dimensions, ==, "{1}");
  g_assert_null(tutti_plan_thunk_shape(plan, 1, 0));
  g_autofree char *attribute = tutti_plan_thunk_attribute_name(plan, 0, 0);
  g_assert_cmpstr(attribute, ==, "dimensions");
  g_assert_true(!tutti_plan_thunk_attribute_name(plan, 0, 1) && !tutti_plan_thunk_attribute_name(plan, 1, 0));
  const tutti_thunk_info done = tutti_plan_thunk(plan, 2), transpose = tutti_plan_thunk(plan, 3);
  g_assert_true(done.start == 1 && done.collective == 0 && done.transfer == -1 && tutti_plan_thunk(plan, 1).is_async);
  g_assert_true(transpose.axis_count == 2 && transpose.axes[1].from_stride == 2 && transpose.to_bits == 32);
  const tutti_transfer_info send = tutti_plan_transfer(plan, tutti_plan_thunk(plan, 4).transfer);
  g_assert_true(send.is_send && send.bytes == 32);
  assert_groups(send.pairs, "{{0,1}}");
}

static void test_clique_keys(void) {
  g_autoptr(tutti_plan) plan = plan_to_inspect(TUTTI_RING);
  g_autoptr(tutti_clique_key) planned = NULL, made = NULL, other = NULL;
  const tutti_groups shuffled = {2, rows.starts, (int[]){2, 3, 1, 0}};
  tutti_clique_key parts = {2, (int[]){3, 2}, .stream_id = 1, .participants = &shuffled};
  assert_ok(tutti_plan_clique_key(plan, 1, 2, &planned));
  assert_ok(tutti_plan_clique_key(plan, 1, 0, &other));
  assert_ok(tutti_clique_key_create(&parts, &made));
  g_assert_true(tutti_clique_key_equal(planned, made) && !tutti_clique_key_equal(planned, other));
  g_assert_cmpuint(tutti_clique_key_hash(planned), ==, tutti_clique_key_hash(made));
  tutti_clique_key *none;
  assert_fails(tutti_plan_clique_key(plan, 0, 0, &none), "expected the index of a start thunk");
  assert_fails(tutti_plan_clique_key(plan, 1, 4, &none), "expected a device in 0..3");
  parts.size = 0;
  assert_fails(tutti_clique_key_create(&parts, &none), "devices: group 0: expected at least one id");
}

static int count_ends(const tutti_steps *steps, tutti_end_kind kind) {
  int count = 0;
  for (int lane = 0; lane < tutti_steps_describe(steps).lanes; lane++)
    for (int i = 0; i < tutti_steps_describe(steps).step_counts[lane]; i++) {
      const tutti_step_info step = tutti_steps_at(steps, lane, i);
      for (int k = 0; k < step.source_count; k++) count += step.sources[k].kind == kind;
      for (int k = 0; k < step.target_count; k++) count += step.targets[k].kind == kind;
    }
  return count;
}

static void test_steps(void) {
  g_autoptr(tutti_plan) ring = plan_to_inspect(TUTTI_RING), one_shot = plan_to_inspect(TUTTI_ONE_SHOT);
  g_autoptr(tutti_steps) hops = NULL, reads = NULL, messages = NULL;
  assert_ok(tutti_plan_steps(ring, 0, 2, NULL, &hops));
  const tutti_steps_info info = tutti_steps_describe(hops);
  g_assert_true(info.rank == 1 && info.devices[0] == 3 && info.chunks == 2 && info.step_counts[0] == 3);
  g_assert_cmpint(count_ends(hops, TUTTI_END_FIFO), ==, 4);
  assert_ok(tutti_plan_steps(one_shot, 0, 2, &(tutti_steps_options){.has_peer_memory = true}, &reads));
  g_assert_true(count_ends(reads, TUTTI_END_PEER) == 1 && tutti_steps_describe(reads).await_before.count == 1);
  assert_ok(tutti_plan_steps(one_shot, 0, 2, NULL, &messages));
  g_assert_true(count_ends(messages, TUTTI_END_PEER) == 0 && count_ends(messages, TUTTI_END_FIFO) == 2);
  assert_fails(tutti_plan_steps(ring, 0, 2, &(tutti_steps_options){.channel = 99}, &(tutti_steps *){NULL}),
               "s: expected a channel below");
}

static tutti_plan *plan_sum(int ranks, tutti_algorithm algorithm) {
  return plan_program(REDUCERS "e { p = f32[100] parameter(0) a = all-reduce(p), to_apply=add }", ranks, 1,
                      &(tutti_plan_options){.algorithm = algorithm, .protocol = TUTTI_SIMPLE});
}

static void assert_same_list(const GArray *a, const GArray *b) {
  const int size = (int)g_array_get_element_size((GArray *)a);
  g_assert_cmpmem(a->data, (int)a->len * size, b->data, (int)b->len * size);
}

static void assert_same_schedule(const tutti_schedule *a, const tutti_schedule *b) {
  g_assert_cmpint(a->lane_count, ==, b->lane_count);
  for (int lane = 0; lane < a->lane_count; lane++) {
    assert_same_list(a->lanes[lane].steps, b->lanes[lane].steps);
    assert_same_list(a->lanes[lane].ends, b->lanes[lane].ends);
  }
  assert_same_list(a->before.signal, b->before.signal);
  assert_same_list(a->before.await, b->before.await);
  assert_same_list(a->after.signal, b->after.signal);
  assert_same_list(a->after.await, b->after.await);
}

static void test_steps_of_one_rank_are_the_proved_ones(void) {
  static const int node_of[] = {0, 1, 0, 1, 1, 0}, source_of[] = {1, 2, 0, -1, 5, 4};
  TUTTI_FOR_EACH_ALGORITHM (algorithm)
    for (tutti_op op = 0; op <= TUTTI_REDUCE; op++) {
      if (!tutti_algorithm_supports(algorithm, op)) continue;
      const tutti_pattern pattern = {op, algorithm, 6, 1, node_of, node_of, .source_of = source_of};
      g_autoptr(tutti_schedules) all = tutti_schedules_create(&pattern, NULL);
      for (int rank = 0; rank < pattern.size; rank++) {
        g_autoptr(tutti_schedules) one = tutti_schedules_create_for(&pattern, rank);
        assert_same_schedule(&one->ranks[rank], &all->ranks[rank]);
      }
    }
}

static void test_steps_for_a_dynamic_root(void) {
  g_autoptr(tutti_plan) plan = plan_program(
      "e { p = f32[9] parameter(0) k = s32[1] parameter(1) b = collective-broadcast(p, k), has_dynamic_root=true }", 3,
      1, &(tutti_plan_options){.algorithm = TUTTI_RING});
  g_assert_true(tutti_plan_collective(plan, 0).has_dynamic_root);
  for (int root = 0; root <= 3; root++) {
    g_autoptr(tutti_steps) steps = NULL;
    assert_fails(tutti_plan_steps(plan, 0, 2, &(tutti_steps_options){.root = root}, &steps),
                 root < 3 ? NULL : "expected a root below 3, found 3");
    if (steps)
      g_assert_cmpint(tutti_steps_at(steps, 0, 0).sources->kind, ==, root == 2 ? TUTTI_END_LOCAL : TUTTI_END_FIFO);
  }
}

static long peak_mibs(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

static void test_steps_of_a_large_ring(void) {
  g_autoptr(tutti_plan) plan = plan_sum(4096, TUTTI_RING);
  g_autoptr(tutti_steps) steps = NULL;
  const long before = peak_mibs();
  assert_ok(tutti_plan_steps(plan, 0, 77, NULL, &steps));
  g_assert_cmpint(tutti_steps_describe(steps).step_counts[0], ==, 2 * 4096 - 1);
  g_assert_cmpint(peak_mibs() - before, <, 256);
}

static void test_chunks(void) {
  static const struct {
    int line_bytes;
    tutti_chunk chunks[3];
  } cuts[] = {{0, {{0, 192}, {192, 192}, {384, 16}}}, {128, {{0, 256}, {256, 144}, {400, 0}}}};
  g_autoptr(tutti_plan) plan = plan_sum(3, TUTTI_RING);
  for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
    g_autoptr(tutti_steps) steps = NULL;
    assert_ok(tutti_plan_steps(plan, 0, 1, &(tutti_steps_options){.line_bytes = cuts[i].line_bytes}, &steps));
    for (int k = 0; k < 3; k++) {
      const tutti_chunk chunk = tutti_steps_chunk(steps, plan, 0, 0, k);
      assert_same_bytes(&chunk, sizeof chunk, &cuts[i].chunks[k], sizeof chunk);
    }
  }
  assert_fails(tutti_plan_steps(plan, 0, 1, &(tutti_steps_options){.line_bytes = 24}, &(tutti_steps *){NULL}),
               "a multiple of 16");
}

static void test_savings(void) {
  g_autoptr(tutti_plan) plan =
      plan_program(REDUCERS
                   "e { p = f32[4] parameter(0) q = f32[4] parameter(1)\n"
                   "a = all-reduce(p), to_apply=add\n b = all-reduce(q), to_apply=add\n t = tuple(a, b) }",
                   8, 1, &(tutti_plan_options){.optimize = true, .memory_limit = 1 << 20});
  const tutti_optimization *optimization = tutti_plan_optimization(plan);
  double saved_us = 0;
  for (int pass = 0; pass < optimization->pass_count; pass++) {
    const tutti_saving saving = tutti_plan_saving(plan, pass);
    if (strcmp(saving.pass, "combine") == 0) g_assert_cmpint(saving.collectives, ==, 2);
    saved_us += saving.saved_us;
  }
  g_assert_cmpfloat(saved_us, >, 0);
  g_assert_cmpfloat_with_epsilon(saved_us, optimization->time_before_us - tutti_plan_step_time(plan).time_us, 1e-6);
}

static void write_log(void *text, tutti_log_level level, const char *message) {
  g_string_append_printf(text, "%d %s\n", level, message);
}

static void test_logging(void) {
  for (tutti_log_level level = TUTTI_LOG_WARNING; level <= TUTTI_LOG_DEBUG; level++) {
    g_autoptr(GString) text = g_string_new(NULL);
    const tutti_logger logger = {write_log, text, .level = level};
    g_autoptr(tutti_topology) h100 = load_topology("h100");
    g_autoptr(tutti_plan) plan = plan_program(
        REDUCERS "e { p = f32[4] parameter(0) a = all-reduce(p), to_apply=add }", 8, 1,
        &(tutti_plan_options){h100, .library = TUTTI_LIBRARY_NCCL, .algorithm = TUTTI_NVLS, .logger = logger});
    g_autoptr(tutti_runtime) runtime = NULL;
    assert_ok(tutti_runtime_create(&(tutti_runtime_options){.logger = logger}, &runtime));
    tutti_executable_free(load_plan(runtime, plan));
    assert_contains(text->str, "0 ring is used instead of nvls, first in a");
    g_assert_true(!strstr(text->str, "1 process 0 of 1 has opened the host") == (level < TUTTI_LOG_INFO));
    g_assert_true(!strstr(text->str, "a: all-reduce of 16 bytes takes nvls") == (level < TUTTI_LOG_DEBUG));
    g_assert_true(!strstr(text->str, "2 made clique 1: devices=[0,1,") == (level < TUTTI_LOG_DEBUG));
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/builder/program", test_building);
  g_test_add_func("/builder/left-out", test_names_and_groups_left_out);
  g_test_add_func("/builder/constants", test_constants_keep_their_bits);
  g_test_add_func("/builder/errors", test_builder_errors);
  g_test_add_func("/groups", test_groups_without_module);
  g_test_add_func("/thunks", test_thunk_inspection);
  g_test_add_func("/clique-keys", test_clique_keys);
  g_test_add_func("/steps/pair", test_steps);
  g_test_add_func("/steps/one-rank", test_steps_of_one_rank_are_the_proved_ones);
  g_test_add_func("/steps/large-ring", test_steps_of_a_large_ring);
  g_test_add_func("/steps/dynamic-root", test_steps_for_a_dynamic_root);
  g_test_add_func("/steps/chunks", test_chunks);
  g_test_add_func("/savings", test_savings);
  g_test_add_func("/logging", test_logging);
  return g_test_run();
}
