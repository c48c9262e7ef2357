/* Reductions, bit for bit. */
#include "tests/conformance/conformance.h"

enum { RANKS = 3 };

static const tutti_algorithm all_reduces[] = {TUTTI_RING,     TUTTI_TREE,         TUTTI_ONE_SHOT,
                                              TUTTI_TWO_SHOT, TUTTI_HIERARCHICAL, TUTTI_HALVING_DOUBLING};

/* Hierarchical would be a ring on the host's one node. */
static tutti_plan *plan_on_nodes(const char *text, int ranks, tutti_algorithm algorithm, tutti_protocol protocol,
                                 int channels) {
  tutti_plan *plan = plan_by(text, ranks, algorithm, protocol, channels);
  if (algorithm == TUTTI_HIERARCHICAL) plan->devices_per_node = 2;
  return plan;
}

/* Many bytes are 0, 0x7F, 0x80 or 0xFF, which makes zeros, infinities and NaNs common. */
static char *awkward_data(GRand *random, tutti_arena *arena, tutti_type type, int64_t bytes) {
  char *data = tutti_arena_alloc(arena, (size_t)bytes, 1);
  for (int64_t i = 0; i < bytes; i++) {
    data[i] = g_rand_boolean(random) ? (char)g_rand_int(random) : "\0\0\0\x7F\x80\xFF\xF0\x3F"[g_rand_int(random) % 8];
    if (type == TUTTI_PRED) data[i] &= 1;
  }
  return data;
}

static tutti_plan *plan_every_type(tutti_reducer reducer, int64_t bytes, tutti_protocol protocol) {
  g_autoptr(GString) text = g_string_new("{`instructions`: [");
  g_autoptr(GString) results = g_string_new(NULL);
  for (tutti_type type = TUTTI_PRED; (int)type < TUTTI_TYPE_COUNT; type++) {
    if (!tutti_reduce_kernel(TUTTI_ISA_PORTABLE, type, reducer)) continue;
    g_string_append_printf(text, "{`name`: `p%d`, `op`: `parameter`, `shape`: `%s[%" PRId64 "]`},", type,
                           tutti_type_name(type), bytes / tutti_type_size(type) + 1);
    g_string_append_printf(text, "{`name`: `r%d`, `op`: `all-reduce`, `operands`: [`p%d`], `reduce`: `%s`},", type,
                           type, tutti_reducer_names[reducer]);
    g_string_append_printf(results, "%s`r%d`", results->len ? "," : "", type);
  }
  g_string_append_printf(text, "{`name`: `all`, `op`: `tuple`, `operands`: [%s]}]}", results->str);
  return plan_by(text->str, RANKS, TUTTI_ONE_SHOT, protocol, 2);
}

/* kernels_test checks the portable kernels against exact arithmetic. */
static void check_reducer(tutti_runtime *runtime, tutti_reducer reducer, int64_t bytes, tutti_protocol protocol) {
  g_autoptr(tutti_plan) plan = plan_every_type(reducer, bytes, protocol);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(GRand) random = g_rand_new_with_seed(reducer);
  char *wanted[TUTTI_TYPE_COUNT] = {0};
  for (int i = 0; i < plan->input_count; i++) {
    const tutti_array_info info = tutti_plan_input(plan, i);
    const char *inputs[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
      inputs[rank] = awkward_data(random, arena, info.type, info.bytes);
      assert_ok(tutti_executable_write(executable, i, rank, inputs[rank]));
    }
    wanted[i] = tutti_arena_alloc(arena, (size_t)info.bytes, 1);
    tutti_reduce_kernel(TUTTI_ISA_PORTABLE, info.type, reducer)(
        &(tutti_reduce_copy_args){inputs, &wanted[i], RANKS, 1, (size_t)info.bytes, false}, 0);
  }
  assert_ok(tutti_executable_run(executable, 1, NULL));
  for (int i = 0; i < plan->output_count; i++) assert_output(executable, i, i % RANKS, wanted[i]);
}

static void test_every_type_and_reducer(const subject *subject) {
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++)
    for (tutti_reducer reducer = TUTTI_SUM; reducer <= TUTTI_XOR; reducer++)
      check_reducer(runtime, reducer, protocol == TUTTI_SIMPLE ? subject->large_bytes / 64 : 1200, protocol);
}

/* Random floats make the order of a sum show in its bits. */
static void check_equal_bits(tutti_runtime *runtime, tutti_type type, int ranks, tutti_algorithm algorithm,
                             tutti_protocol protocol) {
  enum { COUNT = 1237 };
  g_autofree char *text = g_strdup_printf(REDUCERS "e { p = %s[%d] parameter(0) x = all-reduce(p), to_apply=add }",
                                          tutti_type_name(type), COUNT);
  g_autoptr(tutti_plan) plan = plan_on_nodes(text, ranks, algorithm, protocol, 1);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  const size_t size = (size_t)tutti_type_size(type);
  double sums[COUNT] = {0};
  char data[4 * COUNT];
  for (int rank = 0; rank < ranks; rank++) {
    for (size_t i = 0; i < COUNT; i++) {
      tutti_type_store(type, g_rand_double_range(random, 1, 2), data + i * size);
      sums[i] += tutti_type_load(type, data + i * size);
    }
    assert_ok(tutti_executable_write(executable, 0, rank, data));
  }
  assert_ok(tutti_executable_run(executable, 2, NULL));
  assert_ok(tutti_executable_read(executable, 0, 0, data));
  for (size_t i = 0; i < COUNT; i++)
    g_assert_cmpfloat_with_epsilon(tutti_type_load(type, data + i * size), sums[i],
                                   sums[i] * (size == 4 ? 1e-5 : 0.02));
  for (int rank = 1; rank < ranks; rank++) assert_output(executable, 0, rank, data);
}

static void test_all_ranks_get_equal_bits(const subject *subject) {
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (size_t i = 0; i < G_N_ELEMENTS(all_reduces); i++)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
      check_equal_bits(runtime, TUTTI_F32, MIN(7, subject->most_ranks), all_reduces[i], protocol);
      check_equal_bits(runtime, TUTTI_BF16, MIN(6, subject->most_ranks), all_reduces[i], protocol);
    }
}

static void test_many_ranks(const subject *subject) {
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (size_t i = 0; i < G_N_ELEMENTS(all_reduces); i++)
    check_equal_bits(runtime, TUTTI_F32, subject->most_ranks, all_reduces[i], TUTTI_SIMPLE);
  check_equal_bits(runtime, TUTTI_F32, subject->most_ranks, TUTTI_TREE, TUTTI_LL);
  check_equal_bits(runtime, TUTTI_F32, subject->most_ranks, TUTTI_TWO_SHOT, TUTTI_LL128);
}

static tutti_plan *plan_scaled(tutti_type type, int count, const char *attributes, int ranks, tutti_algorithm algorithm,
                               tutti_protocol protocol) {
  g_autofree char *text = g_strdup_printf(
      "{`instructions`: [{`name`: `p`, `op`: `parameter`, `shape`: `%s[%d]`},"
      "{`name`: `x`, `operands`: [`p`], %s}]}",
      tutti_type_name(type), count, attributes);
  g_autoptr(tutti_plan) plan = plan_on_nodes(text, ranks, algorithm, protocol, 2);
  return save_and_load(plan);
}

/* Each input is scaled and rounded; the total is scaled before it is rounded. */
static void check_rounding_of_scales(tutti_runtime *runtime, tutti_type type, tutti_protocol protocol) {
  enum { COUNT = 203 };
  const tutti_type working = type == TUTTI_F64 || type == TUTTI_C128 ? TUTTI_F64 : TUTTI_F32;
  g_autoptr(tutti_plan) plan =
      plan_scaled(type, COUNT, "`op`: `all-reduce`, `reduce`: `sum`, `prescale`: 0.3, `postscale`: 1.7", RANKS,
                  TUTTI_ONE_SHOT, protocol);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  g_autoptr(GRand) random = g_rand_new_with_seed(type);
  const size_t size = (size_t)tutti_type_size(type);
  double sums[COUNT] = {0};
  char data[16 * COUNT];
  for (int rank = 0; rank < RANKS; rank++) {
    for (size_t i = 0; i < COUNT; i++) {
      tutti_type_store(type, g_rand_double_range(random, -20, 20), data + i * size);
      const double scaled = rounded(working, tutti_type_load(type, data + i * size) * rounded(working, 0.3));
      sums[i] = rounded(working, sums[i] + rounded(type, scaled));
    }
    assert_ok(tutti_executable_write(executable, 0, rank, data));
  }
  for (size_t i = 0; i < COUNT; i++)
    tutti_type_store(type, rounded(working, sums[i] * rounded(working, 1.7)), data + i * size);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  for (int rank = 0; rank < RANKS; rank++) assert_output(executable, 0, rank, data);
}

static void test_scales_round_as_promised(const subject *subject) {
  static const tutti_type types[] = {TUTTI_F8E4M3FN, TUTTI_F8E5M2, TUTTI_F16, TUTTI_BF16,
                                     TUTTI_F32,      TUTTI_F64,    TUTTI_C64, TUTTI_C128};
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++)
      check_rounding_of_scales(runtime, types[i], protocol);
}

/* Rank r has (r + 1) * i at index i. Its result at index i of the whole array must be factors[r] * i. */
static void check_scaled_once(tutti_runtime *runtime, const char *attributes, const float *factors,
                              tutti_algorithm algorithm, tutti_protocol protocol) {
  enum { FOUR_AND_ONE = 5, COUNT = FOUR_AND_ONE * 90 };
  g_autoptr(tutti_plan) plan = plan_scaled(TUTTI_F32, COUNT, attributes, FOUR_AND_ONE, algorithm, protocol);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  const int length = (int)tutti_plan_output(plan, 0).elements;
  float data[COUNT];
  for (int rank = 0; rank < FOUR_AND_ONE; rank++) {
    for (int i = 0; i < COUNT; i++) data[i] = (float)((rank + 1) * i);
    assert_ok(tutti_executable_write(executable, 0, rank, data));
  }
  assert_ok(tutti_executable_run(executable, 1, NULL));
  for (int rank = 0; rank < FOUR_AND_ONE; rank++) {
    for (int i = 0; i < length; i++) data[i] = factors[rank] * (float)((rank * length + i) % COUNT);
    assert_output(executable, 0, rank, data);
  }
}

/* Long enough for whole rows of a GPU's tiles, which have loops of their own. */
static void test_long_sums_are_scaled(const subject *subject) {
  enum { COUNT = 8192 + 3, PERIOD = 7, RANK_SUM = RANKS * (RANKS + 1) / 2 };
  static const tutti_type types[] = {TUTTI_F16, TUTTI_BF16, TUTTI_F32};
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autofree char *data = g_malloc(COUNT * sizeof(float));
  for (const tutti_type *type = types; type < types + G_N_ELEMENTS(types); type++) {
    g_autoptr(tutti_plan) plan = plan_scaled(*type, COUNT, "`op`: `all-reduce`, `reduce`: `sum`, `postscale`: 0.5",
                                             RANKS, TUTTI_ONE_SHOT, TUTTI_SIMPLE);
    g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
    const size_t size = (size_t)tutti_type_size(*type);
    for (int rank = 0; rank < RANKS; rank++) {
      for (int i = 0; i < COUNT; i++) tutti_type_store(*type, (rank + 1) * (i % PERIOD), data + (size_t)i * size);
      assert_ok(tutti_executable_write(executable, 0, rank, data));
    }
    assert_ok(tutti_executable_run(executable, 1, NULL));
    for (int i = 0; i < COUNT; i++) tutti_type_store(*type, 0.5 * RANK_SUM * (i % PERIOD), data + (size_t)i * size);
    for (int rank = 0; rank < RANKS; rank++) assert_output(executable, 0, rank, data);
  }
}

static void test_every_algorithm_scales_once(const subject *subject) {
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (size_t i = 0; i < G_N_ELEMENTS(all_reduces); i++)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
      check_scaled_once(runtime,
                        "`op`: `all-reduce`, `reduce`: `mean`, `prescale`: 8, `replica_groups`: [[0,3,2,1],[4]]",
                        (float[]){20, 20, 20, 20, 40}, all_reduces[i], protocol);
      check_scaled_once(runtime, "`op`: `reduce-scatter`, `reduce`: `sum`, `postscale`: 2, `dimensions`: [0]",
                        (float[]){30, 30, 30, 30, 30}, all_reduces[i], protocol);
    }
}

void add_arithmetic_tests(const subject *subject) {
  add_case(subject, "every-type-and-reducer", test_every_type_and_reducer);
  add_case(subject, "all-ranks-get-equal-bits", test_all_ranks_get_equal_bits);
  add_case(subject, "many-ranks", test_many_ranks);
  add_case(subject, "scales-round-as-promised", test_scales_round_as_promised);
  add_case(subject, "long-sums-are-scaled", test_long_sums_are_scaled);
  add_case(subject, "every-algorithm-scales-once", test_every_algorithm_scales_once);
}
