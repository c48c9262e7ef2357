/* Executing allocates nothing. This program stands in for glibc's allocator, to count the calls. */
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/support/ranks.h"
#include "tests/support/team.h"

static atomic_long allocations;
static _Thread_local long own_allocations;

static void *counted(void *memory) {
  atomic_fetch_add(&allocations, 1);
  own_allocations++;
  return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

#define STANDS_IN __attribute__((visibility("default")))
STANDS_IN void *malloc(size_t size) { return counted(__libc_malloc(size)); }
STANDS_IN void *calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }
STANDS_IN void *realloc(void *memory, size_t size) { return counted(__libc_realloc(memory, size)); }
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */

static long allocations_in_run(tutti_executable *executable, int64_t repeat) {
  const long before = allocations;
  assert_ok(tutti_executable_run(executable, repeat, NULL));
  return allocations - before;
}

static void test_executions_allocate_nothing(void) {
  static const char program[] = REDUCERS
      "b { x = f32[16] parameter(0)  s = all-reduce(x), to_apply=add  g = f32[32] all-gather(s), dimensions={0}\n"
      "    t = all-to-all(g), dimensions={0}  r = f32[16] reduce-scatter(t), dimensions={0}, to_apply=add }\n"
      "c { x = f32[16] parameter(0)  t = pred[] constant(true) }\n"
      "ENTRY e { p = f32[16] parameter(0)\n"
      "          w = while(p), condition=c, body=b, backend_config={`known_trip_count`:{`n`:`3`}} }";
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(tutti_runtime_create(NULL, &runtime));
  for (tutti_protocol protocol = TUTTI_SIMPLE; protocol < TUTTI_NO_PROTOCOL; protocol++) {
    const long before_loading = allocations;
    g_autoptr(tutti_plan) plan = plan_program(program, 2, 1, &(tutti_plan_options){.protocol = protocol});
    g_autoptr(tutti_executable) executable = NULL;
    assert_ok(tutti_executable_load(runtime, plan, &executable));
    g_assert_cmpint(allocations, >, before_loading);
    allocations_in_run(executable, 1);
    g_assert_cmpint(allocations_in_run(executable, 1000), ==, allocations_in_run(executable, 1));
  }
}

/* A wait that happens to last long may allocate, so the best of some rounds counts. */
enum { ROUNDS = 50 };

static void call_repeatedly(tutti_comm **comm, G_GNUC_UNUSED const void *context) {
  long fewest = LONG_MAX;
  for (int round = 0; round < ROUNDS; round++) {
    const long before = own_allocations;
    float input[2 * ROUNDS] = {0}, output[2 * ROUNDS];
    tutti_request *request;
    assert_ok(tutti_comm_all_reduce(*comm, input, output, 1 + round, TUTTI_F32, TUTTI_SUM, NULL, NULL));
    assert_ok(tutti_comm_gather(*comm, input, output, 1 + round, TUTTI_F32, 0, NULL, &request));
    assert_ok(tutti_request_wait(request));
    fewest = MIN(fewest, own_allocations - before);
  }
  g_assert_cmpint(fewest, ==, 0);
}

static void test_calls_allocate_nothing(void) { run_ranks((ranks_setup){"shm", .size = 2}, call_repeatedly, NULL); }

/* A control message would be allocated too. */
static void run_repeatedly(int process, G_GNUC_UNUSED const void *context) {
  g_autoptr(tutti_runtime) runtime = NULL;
  assert_ok(open_runtime("host", NULL, 60, &runtime));
  g_autoptr(tutti_plan) plan =
      plan_program(REDUCERS "e { p = f32[16] parameter(0) a = all-reduce(p), to_apply=add }", 2, 1, NULL);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  _Alignas(16) float input[16] = {1}, output[16];
  assert_ok(tutti_executable_bind_input(executable, 0, process, input, TUTTI_ON_HOST, NULL));
  assert_ok(tutti_executable_bind_output(executable, 0, process, output, TUTTI_ON_HOST, NULL));
  long fewest = LONG_MAX;
  for (int round = 0; round < ROUNDS; round++) {
    const long before = own_allocations;
    assert_ok(tutti_executable_run(executable, 1, NULL));
    fewest = MIN(fewest, own_allocations - before);
  }
  g_assert_cmpint(fewest, ==, 0);
  g_assert_cmpfloat(output[0], ==, 2);
}

static void test_runs_of_a_job_allocate_nothing(void) {
  g_autoptr(team) team = team_create(2, "shm", NULL);
  team_run(team, run_repeatedly, NULL);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/executions-allocate-nothing", test_executions_allocate_nothing);
  g_test_add_func("/calls-allocate-nothing", test_calls_allocate_nothing);
  g_test_add_func("/runs-of-a-job-allocate-nothing", test_runs_of_a_job_allocate_nothing);
  return g_test_run();
}
