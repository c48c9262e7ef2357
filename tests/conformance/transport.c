/* Moving data: at odd addresses, in bulk, through wrapping flags, and in long chains. */
#include "tests/conformance/conformance.h"

/* Bytes that differ by place and by seed. */
static uint8_t *noise(tutti_arena *arena, int64_t bytes, uint32_t seed) {
  uint8_t *data = tutti_arena_alloc(arena, (size_t)bytes, 1);
  for (int64_t i = 0; i < bytes; i++)
    data[i] = (uint8_t)((((uint32_t)i + seed * 40503U) * 2654435761U >> 13) * 2246822519U >> 24);
  return data;
}

/* The sum of unsigned integers of `size` bytes, into `total`. */
static void add_to(uint8_t *total, const uint8_t *data, int64_t bytes, int size) {
  for (int64_t i = 0, carry = 0; i < bytes; i++) {
    carry = (i % size ? carry >> 8 : 0) + total[i] + data[i];
    total[i] = (uint8_t)carry;
  }
}

/* Writes new inputs, runs, and checks that output i is the sum of inputs i, over the bytes that the thunk covers. */
static void check_all_reduce(tutti_executable *executable, uint32_t seed) {
  const tutti_plan *plan = executable->plan;
  const tutti_thunk *start = plan->thunks;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  uint8_t **wanted = tutti_arena_new(arena, uint8_t *, (size_t)plan->input_count);
  g_assert_cmpint(start->kind, ==, TUTTI_THUNK_START);
  for (int i = 0; i < plan->input_count; i++) {
    const tutti_array_info info = tutti_plan_input(plan, i);
    wanted[i] = tutti_arena_alloc(arena, (size_t)info.bytes, 1);
    for (int rank = 0; rank < plan->grid.replicas; rank++) {
      const uint8_t *data = noise(arena, info.bytes, seed++);
      assert_ok(tutti_executable_write(executable, i, rank, data));
      add_to(wanted[i] + start->outputs[i].offset, data + start->inputs[i].offset, start->inputs[i].size,
             tutti_type_size(info.type));
    }
  }
  assert_ok(tutti_executable_run(executable, 1, NULL));
  for (int i = 0; i < plan->output_count; i++)
    for (int rank = 0; rank < plan->grid.replicas; rank++) assert_output(executable, i, rank, wanted[i]);
}

static tutti_plan *plan_sums(const char *shape, int operands, int ranks, tutti_algorithm algorithm,
                             tutti_protocol protocol, int channels) {
  g_autoptr(GString) text = g_string_new("{`instructions`: [");
  for (int i = 0; i < operands; i++)
    g_string_append_printf(text, "{`name`: `p%d`, `op`: `parameter`, `shape`: `%s`},", i, shape);
  g_string_append(text, "{`name`: `x`, `op`: `all-reduce`, `reduce`: `sum`, `operands`: [");
  for (int i = 0; i < operands; i++) g_string_append_printf(text, "%s`p%d`", i ? "," : "", i);
  return plan_by(g_string_append(text, "]}]}")->str, ranks, algorithm, protocol, channels);
}

/* Each operand's slices are moved and cut short. Bytes around an output must stay zeros. */
static void check_odd_slices(tutti_runtime *runtime, const char *shape, tutti_algorithm algorithm,
                             tutti_protocol protocol) {
  static const int shifts[][2] = {{0, 0}, {1, 1}, {2, 2}, {4, 4}, {8, 8}, {13, 13}, {4, 0}, {0, 6}, {3, 9}};
  static const int lengths[] = {8, 24, 136, 1960};
  enum { COUNT = G_N_ELEMENTS(shifts) * G_N_ELEMENTS(lengths) };
  g_autoptr(tutti_plan) plan = plan_sums(shape, COUNT, 2, algorithm, protocol, 2);
  const int size = tutti_type_size(tutti_plan_input(plan, 0).type);
  for (size_t i = 0; i < COUNT; i++) {
    tutti_slice *in = &plan->thunks->inputs[i], *out = &plan->thunks->outputs[i];
    in->offset = shifts[i / G_N_ELEMENTS(lengths)][0];
    out->offset = shifts[i / G_N_ELEMENTS(lengths)][1];
    in->size = out->size = lengths[i % G_N_ELEMENTS(lengths)] - size * (int64_t)(i % 3 == 0);
  }
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  check_all_reduce(executable, 1);
}

static void test_unaligned_heads_and_tails(const subject *subject) {
  static const char *const shapes[] = {"u8[2000]", "u16[1000]", "u64[250]"};
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
    check_odd_slices(runtime, shapes[i], TUTTI_TWO_SHOT, TUTTI_SIMPLE);
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++)
      check_odd_slices(runtime, shapes[i], TUTTI_RING, protocol);
  }
}

static void test_bulk_on_every_channel(const subject *subject) {
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  for (tutti_algorithm algorithm = TUTTI_RING; algorithm <= TUTTI_TWO_SHOT; algorithm++)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
      g_autofree char *shape =
          g_strdup_printf("u32[%" PRId64 "]", subject->large_bytes / (protocol == TUTTI_SIMPLE ? 4 : 32) + 13);
      g_autoptr(tutti_plan) plan = plan_sums(shape, 1, 3, algorithm, protocol, TUTTI_MAX_CHANNELS);
      g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
      check_all_reduce(executable, 7);
    }
}

/* Takes ownership of the plan. */
static void check_on_small_nodes(tutti_runtime *runtime, tutti_plan *given) {
  g_autoptr(tutti_plan) plan = given;
  plan->devices_per_node = 2;
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  check_all_reduce(executable, 7);
}

/* Both get many slices, and rounds of more messages than a FIFO holds. The all-reduce has chunks of unequal length. */
static void test_rounds_outgrow_fifos(const subject *subject) {
  static const tutti_algorithm algorithms[] = {TUTTI_HIERARCHICAL, TUTTI_HALVING_DOUBLING};
  const int ranks = MIN(subject->most_ranks, 18), words = 135 * ranks;
  g_autofree char *shape = g_strdup_printf("u32[%d]", words + 13);
  g_autofree char *in_two_parts = g_strdup_printf(
      "{`instructions`: [{`name`: `p`, `op`: `parameter`, `shape`: `u32[%d]`},"
      "{`name`: `r`, `op`: `reduce-scatter`, `operands`: [`p`], `reduce`: `sum`, `dimensions`: [0]},"
      "{`name`: `g`, `op`: `all-gather`, `operands`: [`r`], `dimensions`: [0]}]}",
      words);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "slot_bytes=256");
  for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++)
    for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
      check_on_small_nodes(runtime, plan_sums(shape, 1, ranks, algorithms[i], protocol, 2));
      check_on_small_nodes(runtime, plan_by(in_two_parts, ranks, algorithms[i], protocol, 2));
    }
}

/* After 31 short messages, a long one has the same flag as the stale words of the previous long one. */
static void test_ll_flags_wrap(const subject *subject) {
  enum { FLAGS = 32, ROUNDS = 6 };
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "slot_bytes=65536 ll_flag_bits=5");
  g_autoptr(tutti_plan) long_plan = plan_sums("u32[500]", 1, 2, TUTTI_ONE_SHOT, TUTTI_LL, 1);
  g_autoptr(tutti_plan) short_plan = plan_sums("u32[1]", 1, 2, TUTTI_ONE_SHOT, TUTTI_LL, 1);
  g_autoptr(tutti_executable) long_one = load_plan(runtime, long_plan);
  g_autoptr(tutti_executable) short_one = load_plan(runtime, short_plan);
  for (uint32_t round = 0; round < ROUNDS; round++) {
    check_all_reduce(long_one, 10 * round);
    assert_ok(tutti_executable_run(short_one, FLAGS - 1, NULL));
  }
}

enum { CHAIN_RANKS = 4, CHAIN_WORDS = 1024, CHAIN_LINKS = 6, PIECE = CHAIN_WORDS / CHAIN_RANKS };

/* Each link needs the last. It goes through three streams, with work in between, and from many channels to one. */
static tutti_plan *plan_chain(tutti_protocol protocol) {
  g_autoptr(GString) text = g_string_new(
      "sum { x = u32[] parameter(0) y = u32[] parameter(1) z = add(x, y) }\n"
      "ENTRY e { v0 = u32[32,32]{1,0} parameter(0)\n");
  for (int i = 0; i < CHAIN_LINKS; i++) {
    g_autoptr(GString) link = g_string_new(
        "ps# = collective-permute-start(v#), source_target_pairs={{0,1},{1,2},{2,3},{3,0}}\n"
        "a# = u32[8,32]{1,0} reduce-scatter(v#), dimensions={0}, to_apply=sum\n"
        "gs# = all-gather-start(a#), dimensions={0}\n p# = collective-permute-done(ps#)\n"
        "t# = u32[32,32]{0,1} copy(p#)\n b# = u32[32,32]{1,0} bitcast(t#)\n g# = all-gather-done(gs#)\n"
        "w# = all-to-all(g#), dimensions={0}\n both# = all-reduce(w#, b#), to_apply=sum\n");
    g_string_append_printf(link, "v%d = get-tuple-element(both#), index=%d\n", i + 1, i % 2);
    g_string_append(text, g_strdelimit(link->str, "#", (char)('0' + i)));
  }
  return plan_by(g_string_append_c(text, '}')->str, CHAIN_RANKS, TUTTI_ALGORITHM_AUTO, protocol, 3);
}

static void follow_link(int link, uint32_t (*values)[CHAIN_WORDS]) {
  uint32_t sum[CHAIN_WORDS] = {0}, next[CHAIN_WORDS] = {0};
  for (int i = 0; i < CHAIN_RANKS * CHAIN_WORDS; i++) sum[i % CHAIN_WORDS] += values[i / CHAIN_WORDS][i % CHAIN_WORDS];
  for (int i = 0; i < CHAIN_WORDS; i++)
    for (int rank = 0; rank < CHAIN_RANKS; rank++)
      next[i] += link % 2 ? values[rank][i % 32 * 32 + i / 32] : sum[rank * PIECE + i % PIECE];
  for (int rank = 0; rank < CHAIN_RANKS; rank++) memcpy(values[rank], next, sizeof next);
}

static void test_chain_across_streams(const subject *subject) {
  const bool is_gpu = strcmp(subject->backend, "host") != 0;
  for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
    g_autoptr(tutti_runtime) runtime = open_subject(subject, !is_gpu                    ? ""
                                                             : protocol == TUTTI_SIMPLE ? "dma=on"
                                                             : protocol == TUTTI_LL     ? "queue_length=2"
                                                                                        : "");
    g_autoptr(tutti_plan) plan = plan_chain(protocol);
    g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
    g_autoptr(tutti_arena) arena = tutti_arena_create();
    uint32_t(*values)[CHAIN_WORDS] = (void *)noise(arena, sizeof(uint32_t[CHAIN_RANKS][CHAIN_WORDS]), protocol);
    for (int rank = 0; rank < CHAIN_RANKS; rank++) assert_ok(tutti_executable_write(executable, 0, rank, values[rank]));
    assert_ok(tutti_executable_run(executable, 1, NULL));
    for (int link = 0; link < CHAIN_LINKS; link++) follow_link(link, values);
    for (int rank = 0; rank < CHAIN_RANKS; rank++) assert_output(executable, 0, rank, values[rank]);
  }
}

/* Rank 0 only sends, rank 2 only receives, and rank 1 has no part. It is more than a FIFO holds. */
static void test_lone_send_and_receive(const subject *subject) {
  enum { BYTES = 9001 };
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "slot_bytes=256");
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
    g_autoptr(tutti_plan) plan =
        plan_by("e { p = u8[9001] parameter(0) x = collective-permute(p), source_target_pairs={{0,2}} }", 3,
                TUTTI_DIRECT, protocol, 2);
    g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
    for (int rank = 0; rank < 3; rank++)
      assert_ok(tutti_executable_write(executable, 0, rank, noise(arena, BYTES, (uint32_t)rank)));
    assert_ok(tutti_executable_run(executable, 2, NULL));
    for (int rank = 0; rank < 3; rank++)
      assert_output(executable, 0, rank, rank == 2 ? noise(arena, BYTES, 0) : tutti_arena_alloc(arena, BYTES, 1));
  }
}

void add_transport_tests(const subject *subject) {
  add_case(subject, "unaligned-heads-and-tails", test_unaligned_heads_and_tails);
  add_case(subject, "bulk-on-every-channel", test_bulk_on_every_channel);
  add_case(subject, "rounds-outgrow-fifos", test_rounds_outgrow_fifos);
  add_case(subject, "ll-flags-wrap", test_ll_flags_wrap);
  add_case(subject, "chain-across-streams", test_chain_across_streams);
  add_case(subject, "lone-send-and-receive", test_lone_send_and_receive);
}
