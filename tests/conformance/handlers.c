/* An embedder's own code: compute handlers, and transfers with the host. */
#include "tests/conformance/programs.h"

/* Multiplies by the attribute backend_config, and adds the replica. */
static tutti_error *scale(void *calls, const tutti_task *task) {
  const int factor = (int)g_ascii_strtoll(tutti_task_attribute(task, "backend_config"), NULL, 10);
  g_assert_cmpstr(task->name, ==, "c");
  g_assert_cmpint(task->input_infos->dims[1], ==, 2);
  g_assert_null(tutti_task_attribute(task, "window"));
  for (int64_t i = 0; i < task->output_infos->elements; i++)
    ((int32_t *)task->outputs[0])[i] = ((const int32_t *)task->inputs[0])[i] * factor + task->replica;
  atomic_fetch_add((atomic_int *)calls, 1);
  return NULL;
}

static tutti_error *refuse(G_GNUC_UNUSED void *context, const tutti_task *task) {
  return task->replica == 1 ? tutti_error_create(TUTTI_ERROR_RESOURCE, task->target ? task->target : task->opcode)
                            : NULL;
}

static void check_results(tutti_runtime *runtime, const tutti_plan *plan, const char *wanted) {
  g_autofree char *results = results_of(runtime, plan);
  g_assert_cmpstr(results, ==, wanted);
}

static void test_handlers(const subject *subject) {
  g_autoptr(tutti_plan) plan =
      plan_program(SUM
                   "e { a = s32[2,2]{0,1} constant({{1, 2}, {3, 4}})\n"
                   "c = s32[2,2] custom-call(a), custom_call_target=`scale`, backend_config=`10`\n"
                   "n = negate(c) r = all-reduce(n), to_apply=sum }",
                   2, 1, NULL);
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  atomic_int calls = 0;
  check_results(runtime, plan, "!e can be planned but not run: c: there is no handler for the custom call scale");
  tutti_runtime_handle_opcode(runtime, "custom-call", refuse, NULL);
  check_results(runtime, plan, "!e: device 1: c: scale");
  tutti_runtime_handle_target(runtime, "scale", scale, &calls);
  check_results(runtime, plan, "-21 -41 -61 -81 | -21 -41 -61 -81");
  g_assert_cmpint(calls, ==, 4);
  tutti_runtime_handle_opcode(runtime, "negate", refuse, NULL);
  check_results(runtime, plan, "!e: device 1: n: negate");
  tutti_runtime_handle_opcode(runtime, "negate", NULL, NULL);
  check_results(runtime, plan, "-21 -41 -61 -81 | -21 -41 -61 -81");
}

static tutti_error *fail_on_the_last(void *code, const tutti_task *task) {
  return task->replica == 2 ? tutti_error_create(*(tutti_code *)code, "mine\n\xFF") : NULL;
}

static void test_own_errors(const subject *subject) {
  g_autoptr(tutti_plan) plan =
      plan_program(SUM "e { p = s32[] parameter(0) n = negate(p) r = all-reduce(n), to_apply=sum }", 3, 1, NULL);
  for (tutti_code code = TUTTI_ERROR_INVALID; code <= TUTTI_ERROR_LOST; code++) {
    g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
    tutti_runtime_handle_opcode(runtime, "negate", fail_on_the_last, &code);
    g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
    g_autoptr(tutti_error) error = tutti_executable_run(executable, 1, NULL);
    g_assert_cmpint(tutti_error_code(error), ==, code);
    g_assert_cmpstr(tutti_error_message(error), ==, "e: device 2: n: mine?\xEF\xBF\xBD");
  }
}

/* Each device has a log. What it takes from the host is the length of that. */
static tutti_error *talk(void *logs, const tutti_task *task) {
  GString *log = ((GString **)logs)[task->replica];
  const char *channel = tutti_task_attribute(task, "channel_id");
  g_string_append_printf(log, "%s%s", task->opcode, channel ? channel : "");
  if (task->input_count) g_string_append_printf(log, "=%d", *(const int32_t *)task->inputs[0]);
  if (task->output_count) *(int32_t *)task->outputs[0] = (int32_t)log->len + task->replica;
  g_string_append_c(log, ' ');
  return NULL;
}

static void test_transfers_with_the_host(const subject *subject) {
  g_autoptr(tutti_plan) plan = plan_program(
      "e { k = after-all() i = (s32[], token[]) infeed(k) a = get-tuple-element(i), index=0\n"
      "s = send(a, k), channel_id=4, is_host_transfer=true\n f = send-done(s), channel_id=4, is_host_transfer=true\n"
      "r = (s32[], u32[], token[]) recv(f), channel_id=5, is_host_transfer=true\n"
      "d = recv-done(r), channel_id=5, is_host_transfer=true\n b = get-tuple-element(d), index=0 o = outfeed(b, k) }",
      2, 1, NULL);
  g_autofree char *kinds = thunk_kinds(plan);
  g_assert_cmpstr(kinds, ==, "host host host host");
  g_autoptr(tutti_runtime) runtime = open_subject(subject, "");
  g_autoptr(GString) first = g_string_new(NULL);
  g_autoptr(GString) second = g_string_new(NULL);
  GString *logs[] = {first, second};
  check_results(runtime, plan,
                "!e can be planned but not run: i: there is no handler for infeed; s: there is no handler for send; "
                "r: there is no handler for recv; o: there is no handler for outfeed");
  const char *const opcodes[] = {"infeed", "outfeed", "send", "recv"};
  for (size_t i = 0; i < G_N_ELEMENTS(opcodes); i++) tutti_runtime_handle_opcode(runtime, opcodes[i], talk, logs);
  g_autoptr(tutti_executable) executable = load_plan(runtime, plan);
  assert_ok(tutti_executable_run(executable, 1, NULL));
  g_assert_cmpstr(first->str, ==, "infeed send4=6 recv5 outfeed=20 ");
  g_assert_cmpstr(second->str, ==, "infeed send4=7 recv5 outfeed=21 ");
}

void add_handler_tests(const subject *subject) {
  add_case(subject, "handlers/by-opcode-and-target", test_handlers);
  add_case(subject, "handlers/own-errors", test_own_errors);
  add_case(subject, "handlers/transfers-with-the-host", test_transfers_with_the_host);
}
