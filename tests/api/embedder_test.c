/* The library inside another program: the floating-point mode, the handlers' stack size, and the caller's threads. */
#include <fenv.h>
#include <semaphore.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/support/support.h"

#define COMPUTE "{`replicas`: 1, `instructions`: [{`name`: `k`, `op`: `compute`, `shape`: `f32[]`}]}"

static void enter_nondefault_float_mode(void) {
  fesetround(FE_UPWARD);
#ifdef __x86_64__
  enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40 };
  _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO | DENORMALS_ARE_ZERO);
#endif
}

static tutti_plan *plan_sum(void) {
  return plan_program(REDUCERS
                      "e { p = f32[2] parameter(0) c = f32[2] constant({1e-45, 1e-9}) s = add(p, c)\n"
                      "a = all-reduce(s), to_apply=add }",
                      2, 1, NULL);
}

static void test_float_mode(gconstpointer backend) {
  g_autoptr(tutti_plan) usual = plan_sum();
  g_autofree char *wanted = tutti_plan_to_json(usual);
  enter_nondefault_float_mode();
  g_autoptr(tutti_plan) plan = plan_sum();
  g_autofree char *found = tutti_plan_to_json(plan);
  g_assert_cmpstr(found, ==, wanted);
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime(backend, NULL, 0, &runtime));
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_write(executable, 0, 0, (uint32_t[]){5, 0x3F800000}));
  assert_ok(tutti_executable_run(executable, 1, NULL));
  assert_output(executable, 0, 0, (uint32_t[]){7, 0x3F800000});
  g_assert_cmpint(fegetround(), ==, FE_UPWARD);
  fesetenv(FE_DFL_ENV);
}

static tutti_error *use_deep_stack(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const tutti_task *task) {
  enum { BYTES = 6 << 20, PAGE = 4096 };
  volatile char room[BYTES];
  for (int i = BYTES - PAGE; i >= 0; i -= PAGE) room[i] = 0;
  return room[0] ? tutti_error_create(TUTTI_ERROR_INVALID, "the stack lost a byte") : NULL;
}

static void test_stack(void) {
  g_autoptr(tutti_plan) plan = plan_program(COMPUTE, 0, 0, NULL);
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(tutti_runtime_create(NULL, &runtime));
  tutti_runtime_handle_opcode(runtime, "compute", use_deep_stack, NULL);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
}

typedef struct gate {
  sem_t reached, opened;
} gate;

static tutti_error *wait_at_gate(void *context, G_GNUC_UNUSED const tutti_task *task) {
  sem_post(&((gate *)context)->reached);
  sem_wait(&((gate *)context)->opened);
  return NULL;
}

static void *run_once(void *executable) { return tutti_executable_run(executable, 1, NULL); }

static void test_abort_while_queued(void) {
  g_autoptr(tutti_plan) held = plan_program(COMPUTE, 0, 0, NULL), sum = plan_sum();
  g_autoptr(tutti_runtime) runtime = NULL;
  gate gate;
  sem_init(&gate.reached, 0, 0);
  sem_init(&gate.opened, 0, 0);
  assert_ok(tutti_runtime_create(NULL, &runtime));
  tutti_runtime_handle_opcode(runtime, "compute", wait_at_gate, &gate);
  g_autoptr(tutti_executable) first = load_plan(runtime, held), queued = load_plan(runtime, sum),
                              same_clique = load_plan(runtime, sum);
  assert_ok(run_once(queued));
  pthread_t threads[2];
  void *error;
  pthread_create(&threads[0], NULL, run_once, first);
  sem_wait(&gate.reached);
  pthread_create(&threads[1], NULL, run_once, queued);
  g_usleep(G_USEC_PER_SEC / 20);
  tutti_executable_abort(queued);
  pthread_join(threads[1], &error);
  assert_fails(error, "the run was aborted");
  sem_post(&gate.opened);
  pthread_join(threads[0], &error);
  assert_ok(error);
  assert_ok(run_once(same_clique));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_data_func("/float-mode/host", "host", test_float_mode);
  g_test_add_data_func("/float-mode/simt", "simt", test_float_mode);
  g_test_add_func("/stack", test_stack);
  g_test_add_func("/abort-while-queued", test_abort_while_queued);
  return g_test_run();
}
