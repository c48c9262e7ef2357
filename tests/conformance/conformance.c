/* Registers the conformance cases, and runs each in one process or across a job. */
#include "tests/conformance/conformance.h"

typedef struct bound_case {
  const subject *subject;
  void (*test)(const subject *);
} bound_case;

void in_each_process(const subject *subject, team_work *work, const void *context) {
  if (subject->processes <= 1) {
    work(0, context);
    return;
  }
  g_autoptr(team) team = team_create(subject->processes, subject->transport, subject->transport_options);
  team_run(team, work, context);
}

static void do_part(G_GNUC_UNUSED int member, const void *data) {
  ((const bound_case *)data)->test(((const bound_case *)data)->subject);
}

static void run_case(gconstpointer data) { in_each_process(((const bound_case *)data)->subject, do_part, data); }

void add_job_case(const subject *subject, const char *name, void (*test)(const struct subject *)) {
  g_autofree char *path = g_strdup_printf("/%s/%s", subject->backend, name);
  g_test_add_data_func_full(path, g_memdup2(&(bound_case){subject, test}, sizeof(bound_case)), run_case, g_free);
}

void add_case(const subject *subject, const char *name, void (*test)(const struct subject *)) {
  if (subject->processes <= 1) add_job_case(subject, name, test);
}

void add_conformance_tests(const subject *subject) {
  add_control_tests(subject);
  add_root_tests(subject);
  add_transfer_tests(subject);
  add_random_tests(subject);
  add_binding_tests(subject);
  if (subject->processes > 1) return;
  add_execution_tests(subject);
  add_handler_tests(subject);
  add_arithmetic_tests(subject);
  add_transport_tests(subject);
}

tutti_runtime *open_subject(const subject *subject, const char *options) {
  g_autofree char *all = g_strjoin(" ", options, subject->options, NULL);
  tutti_runtime *runtime;
  assert_ok(open_runtime(subject->backend, all, 120, &runtime));
  return runtime;
}

tutti_plan *plan_by(const char *text, int ranks, tutti_algorithm algorithm, tutti_protocol protocol, int channels) {
  g_autoptr(tutti_topology) topology = load_topology("host");
  topology->max_channels = channels;
  for (int i = 0; i < TUTTI_NO_PROTOCOL; i++) topology->protocols[i].channel_bytes = 256;
  return plan_program(text, ranks, 1,
                      &(tutti_plan_options){.topology = topology, .algorithm = algorithm, .protocol = protocol});
}

static void *abort_soon(void *executable) {
  g_usleep(20000);
  tutti_executable_abort(executable);
  return NULL;
}

void assert_run_can_be_aborted(const subject *subject, const tutti_plan *plan, int64_t repeat) {
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  pthread_t thread;
  g_assert_cmpint(pthread_create(&thread, NULL, abort_soon, executable), ==, 0);
  assert_fails(tutti_executable_run(executable, repeat, NULL), "the run was aborted");
  pthread_join(thread, NULL);
}
