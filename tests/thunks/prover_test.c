/* The symbolic checker catches broken schedules. */
#include "tests/support/support.h"
#include "tests/thunks/prove.h"

enum { RANKS = 4 };

static tutti_lane *lane_of(tutti_schedules *schedules, int rank) { return schedules->ranks[rank].lanes; }
static tutti_step *step_of(tutti_schedules *schedules, int rank, guint index) {
  return tutti_lane_step(lane_of(schedules, rank), index);
}
static tutti_end *ends_of(tutti_schedules *schedules, int rank, guint index) {
  return tutti_step_ends(lane_of(schedules, rank), step_of(schedules, rank, index));
}

static void change_nothing(G_GNUC_UNUSED tutti_schedules *s) {}
static void add_wrong_chunk(tutti_schedules *s) { ends_of(s, 1, 1)[1].chunk = 0; }
static void add_own_input_twice(tutti_schedules *s) { ends_of(s, 0, 0)[1] = tutti_input(0); }
static void store_in_wrong_chunk(tutti_schedules *s) { ends_of(s, 2, 3)[1].chunk = 0; }
static void store_in_other_length_chunk(tutti_schedules *s) { ends_of(s, 2, 3)[2].chunk = 0; }
static void skip_last_receive(tutti_schedules *s) { g_array_set_size(lane_of(s, 3)->steps, 2); }
static void write_to_input(tutti_schedules *s) { ends_of(s, 0, 0)[RANKS].buffer = TUTTI_INPUT; }
static void share_a_fifo(tutti_schedules *s) {
  for (int rank = 0; rank < RANKS; rank++)
    for (const tutti_lane *lane = lane_of(s, rank); lane < lane_of(s, rank) + s->ranks[rank].lane_count; lane++)
      for (guint i = 0; i < lane->ends->len; i++) {
        tutti_end *end = &g_array_index(lane->ends, tutti_end, i);
        if (end->kind == TUTTI_END_FIFO) end->link = 0;
      }
}

static void share_scratch(tutti_schedules *s) {
  tutti_step_add(tutti_schedule_add_lane(s->ranks), FROM(tutti_input(1)), TO(tutti_local(TUTTI_SCRATCH, 1)));
}
static void read_peers_scratch(tutti_schedules *s) { ends_of(s, 0, 0)[1].buffer = TUTTI_SCRATCH; }
static void read_scratch_first(tutti_schedules *s) { ends_of(s, 0, 0)->buffer = TUTTI_SCRATCH; }

static void keep_partial_sums_in_output(tutti_schedules *s) {
  for (guint i = 0; i < lane_of(s, 0)->ends->len; i++) {
    tutti_end *end = &g_array_index(lane_of(s, 0)->ends, tutti_end, i);
    if (end->buffer == TUTTI_SCRATCH) end->buffer = TUTTI_OUTPUT;
  }
}

static void pass_total_through_scratch(tutti_schedules *s) {
  tutti_step_add(lane_of(s, 0), FROM(tutti_output(0)), TO(tutti_local(TUTTI_SCRATCH, 0)));
  tutti_step_add(lane_of(s, 0), FROM(tutti_local(TUTTI_SCRATCH, 0)), TO(tutti_output(0)));
}

static void leave_out_a_source(tutti_schedules *s) {
  step_of(s, 2, 0)->first_end++;
  step_of(s, 2, 0)->sources--;
}

static void swap_two_sources(tutti_schedules *s) {
  const tutti_end third = ends_of(s, 1, 0)[2];
  ends_of(s, 1, 0)[2] = ends_of(s, 1, 0)[3];
  ends_of(s, 1, 0)[3] = third;
}

/* The order is right, but the first half of the sum is rounded when it is stored in the scratch. */
static void reduce_in_two_steps(tutti_schedules *s) {
  const tutti_end half = tutti_local(TUTTI_SCRATCH, 0), *ends = ends_of(s, 0, 0);
  const tutti_end inputs[RANKS] = {ends[0], ends[1], ends[2], ends[3]};
  g_array_set_size(lane_of(s, 0)->steps, 0);
  tutti_step_add(lane_of(s, 0), FROM(inputs[0], inputs[1]), TO(half));
  tutti_step_add(lane_of(s, 0), FROM(half, inputs[2], inputs[3]), TO(tutti_output(0)));
}

static void receive_before_sending(tutti_schedules *s) {
  for (int rank = 0; rank < RANKS; rank++) {
    const tutti_step first = *step_of(s, rank, 0);
    *step_of(s, rank, 0) = *step_of(s, rank, 1);
    *step_of(s, rank, 1) = first;
  }
}

static void return_without_waiting(tutti_schedules *s) { g_array_set_size(s->ranks[3].after.await, 0); }
static void begin_without_waiting(tutti_schedules *s) { g_array_set_size(s->ranks[3].before.await, 0); }
static void never_signal(tutti_schedules *s) { g_array_set_size(s->ranks[1].after.signal, 0); }

/* clang-format off */
static const struct mutation {
  const char *path;
  tutti_algorithm algorithm;
  tutti_op op;
  void (*mutate)(tutti_schedules *);
  tutti_proof_options options;
  const char *message;
} mutations[] = {
    {"/data/wrong-chunk", TUTTI_RING, TUTTI_ALL_REDUCE, add_wrong_chunk, {8, false}, "rank 1, lane 0, step 1: reduces chunk 3 with chunk 0"},
    {"/data/twice", TUTTI_ONE_SHOT, TUTTI_ALL_REDUCE, add_own_input_twice, {8, false}, "reduces the input of rank 0 twice"},
    {"/data/missing", TUTTI_ONE_SHOT, TUTTI_ALL_REDUCE, leave_out_a_source, {8, false}, "output chunk 0 lacks the input of rank 0"},
    {"/data/misplaced", TUTTI_RING, TUTTI_ALL_GATHER, store_in_wrong_chunk, {8, false}, "output chunk 0 lacks the input of rank 0"},
    {"/data/other-length", TUTTI_RING, TUTTI_ALL_REDUCE, store_in_other_length_chunk, {8, false}, "keeps chunk 2 in the place of chunk 0"},
    {"/data/unwritten", TUTTI_RING, TUTTI_ALL_GATHER, skip_last_receive, {8, false}, "which nobody has written"},
    {"/data/input-written", TUTTI_ONE_SHOT, TUTTI_ALL_REDUCE, write_to_input, {8, false}, "which is the caller's"},
    {"/data/stale-scratch", TUTTI_HALVING_DOUBLING, TUTTI_REDUCE_SCATTER, read_scratch_first, {8, false}, "of rank 0's scratch, which nobody has written"},
    {"/scale/early", TUTTI_HALVING_DOUBLING, TUTTI_ALL_REDUCE, keep_partial_sums_in_output, {8, false}, "reduces a result that would be scaled already"},
    {"/scale/twice", TUTTI_RING, TUTTI_ALL_REDUCE, pass_total_through_scratch, {8, false}, "output chunk 0 would be scaled 2 times"},
    {"/order/swapped", TUTTI_TWO_SHOT, TUTTI_ALL_REDUCE, swap_two_sources, {8, false}, "output chunk 1 is not one reduction of the inputs in rank order"},
    {"/order/two-steps", TUTTI_ONE_SHOT, TUTTI_REDUCE_SCATTER, reduce_in_two_steps, {8, false}, "rank 0, on return: output chunk 0 is not one reduction"},
    {"/hang/order", TUTTI_RING, TUTTI_ALL_REDUCE, receive_before_sending, {8, false}, "waits forever to receive from rank 3"},
    {"/hang/one-slot", TUTTI_RING, TUTTI_ALL_REDUCE, change_nothing, {1, false}, "waits forever to send to rank 1"},
    {"/hang/no-signal", TUTTI_TWO_SHOT, TUTTI_ALL_REDUCE, never_signal, {8, false}, "waits forever for a signal from rank 1"},
    {"/race/in-place", TUTTI_ONE_SHOT, TUTTI_ALL_REDUCE, change_nothing, {8, true}, "while rank 0 may be writing it"},
    {"/race/early-return", TUTTI_ONE_SHOT, TUTTI_ALL_REDUCE, return_without_waiting, {8, false},
     "rank 3, on return: overwrites chunk 0 of rank 3's input, while rank 2 may be reading it"},
    {"/race/early-result", TUTTI_ONE_SHOT, TUTTI_ALL_GATHER, return_without_waiting, {8, false},
     "rank 3, on return: reads chunk 0 of rank 3's output, while rank 0 may be writing it"},
    {"/race/early-start", TUTTI_TWO_SHOT, TUTTI_ALL_REDUCE, begin_without_waiting, {8, false}, "while rank 0 may be writing it"},
    {"/race/shared-fifo", TUTTI_TREE, TUTTI_ALL_REDUCE, share_a_fifo, {8, false}, "with another lane"},
    {"/race/shared-scratch", TUTTI_HALVING_DOUBLING, TUTTI_ALL_REDUCE, share_scratch, {8, false}, "rank 0 uses its scratch in 2 lanes"},
    {"/race/peers-scratch", TUTTI_ONE_SHOT, TUTTI_ALL_REDUCE, read_peers_scratch, {8, false}, "touches the scratch of rank 1"},
};
/* clang-format on */

static void test_mutation(gconstpointer data) {
  const struct mutation *b = data;
  const tutti_pattern pattern = {b->op, b->algorithm, RANKS, .memory_of = (int[RANKS]){0}};
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, NULL);
  assert_ok(tutti_prove(&pattern, schedules, (tutti_proof_options){8, false}, NULL));
  b->mutate(schedules);
  assert_fails(tutti_prove(&pattern, schedules, b->options, NULL), b->message);
}

static void test_unreceived_message(void) {
  const tutti_pattern pattern = {TUTTI_BROADCAST, TUTTI_RING, .size = RANKS};
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, NULL);
  tutti_step_to(lane_of(schedules, RANKS - 1), tutti_fifo(0));
  assert_fails(tutti_prove(&pattern, schedules, (tutti_proof_options){8, false}, NULL),
               "rank 0 never receives a message from rank 3");
}

/* Lowered to FIFOs, a source is known only by who sent it. */
static void test_swapped_fifos(void) {
  const tutti_pattern pattern = {TUTTI_ALL_REDUCE, TUTTI_ONE_SHOT, .size = RANKS};
  g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, NULL);
  tutti_end *sources = ends_of(schedules, 0, 1);
  g_assert_cmpint(sources[2].kind, ==, TUTTI_END_FIFO);
  sources[2].peer = 3;
  sources[3].peer = 2;
  assert_fails(tutti_prove(&pattern, schedules, (tutti_proof_options){8, false}, NULL), "in rank order");
}

/* Checks every algorithm against one-shot's guarantee, so that no reproducible algorithm goes unlisted. */
static void test_which_are_reproducible(void) {
  const int node_of[RANKS] = {0, 0, 1, 1};
  TUTTI_FOR_EACH_ALGORITHM (algorithm)
    for (tutti_op op = 0; op < TUTTI_OP_COUNT; op++) {
      if (!tutti_op_reduces(op) || !tutti_algorithm_supports(algorithm, op)) continue;
      tutti_pattern pattern = {op, algorithm, RANKS, .node_of = node_of};
      g_autoptr(tutti_schedules) schedules = tutti_schedules_create(&pattern, NULL);
      pattern.algorithm = TUTTI_ONE_SHOT;
      tutti_error *error = tutti_prove(&pattern, schedules, (tutti_proof_options){8, false}, NULL);
      if (tutti_algorithm_is_reproducible(algorithm, op))
        assert_ok(error);
      else
        assert_fails(error, "in rank order");
    }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES(mutations, test_mutation);
  g_test_add_func("/hang/unreceived-message", test_unreceived_message);
  g_test_add_func("/order/swapped-fifos", test_swapped_fifos);
  g_test_add_func("/order/which-are-reproducible", test_which_are_reproducible);
  return g_test_run();
}
