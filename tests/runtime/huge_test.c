/* Sizes and offsets beyond 32 bits. It needs 12 GiB. */
#include "base/machine.h"
#include "tests/support/support.h"

#define WORDS ((INT64_C(1) << 28) + 1031) /* On each of two ranks, which gather 2^32 bytes and a little more. */

static uint64_t word_at(int64_t index) { return (uint64_t)index * UINT64_C(0x9E3779B97F4A7C15) + 1; }

/* The buffers are used in place, since a copy would take another 4 GiB. */
static void test_all_gather(gconstpointer algorithm) {
  if (tutti_machine_memory() < INT64_C(15) << 30) {
    g_test_skip("needs a machine with 16 GiB");
    return;
  }
  g_autofree char *text =
      g_strdup_printf("e { p = u64[%" PRId64 "] parameter(0) x = all-gather(p), dimensions={0} }", WORDS);
  g_autoptr(tutti_plan) plan = plan_program(
      text, 2, 1,
      &(tutti_plan_options){.algorithm = (tutti_algorithm)GPOINTER_TO_INT(algorithm), .protocol = TUTTI_SIMPLE});
  g_assert_cmpint(plan->collectives[0].bytes, >, INT64_C(1) << 32);
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_executable) executable = NULL;
  assert_ok(tutti_runtime_create(NULL, &runtime));
  assert_ok(tutti_executable_load(runtime, plan, &executable));
  for (int device = 0; device < 2; device++) {
    uint64_t *input = (uint64_t *)executable->devices[device].bases[plan->inputs[0].allocation];
    for (int64_t i = 0; i < WORDS; i++) input[i] = word_at(device * WORDS + i);
  }
  assert_ok(tutti_executable_run(executable, 1, NULL));
  for (int device = 0; device < 2; device++) {
    const uint64_t *output = (uint64_t *)executable->devices[device].bases[plan->outputs[0].allocation];
    int64_t wrong = 0;
    for (int64_t i = 0; i < 2 * WORDS; i++) wrong += output[i] != word_at(i);
    g_assert_cmpint(wrong, ==, 0);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/all-gather/ring", GINT_TO_POINTER(TUTTI_RING), test_all_gather);
  g_test_add_data_func("/all-gather/one-shot", GINT_TO_POINTER(TUTTI_ONE_SHOT), test_all_gather);
  return g_test_run();
}
