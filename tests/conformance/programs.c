/* Runs a table of small programs, and compares their results as text. */
#include "tests/conformance/programs.h"

#include "tests/support/poison.h"

typedef struct bound_program {
  const subject *subject;
  const program_case *program;
} bound_program;

typedef struct listing {
  tutti_array_info info;
  GString **rows;
} listing;

static tutti_error *append_values(void *context, int device, const void *data) {
  const listing *to = context;
  for (int64_t i = 0; i < to->info.elements; i++)
    g_string_append_printf(to->rows[device], " %.17g",
                           tutti_type_load(to->info.type, (const char *)data + i * tutti_type_size(to->info.type)));
  return NULL;
}

char *results_of(tutti_runtime *runtime, const tutti_plan *plan) {
  g_autoptr(tutti_executable) executable = NULL;
  g_autoptr(tutti_error) error = tutti_executable_load(runtime, plan, &executable);
  if (!error) error = tutti_executable_run(executable, 2, NULL);
  if (error) return g_strconcat("!", tutti_error_message(error), NULL);
  assert_transport(executable);
  const int devices = tutti_grid_size(plan->grid);
  g_autofree GString **rows = g_new(GString *, devices);
  for (int device = 0; device < devices; device++) rows[device] = g_string_new(device ? " |" : "");
  for (int output = 0; output < plan->output_count; output++)
    assert_ok(
        tutti_executable_collect(executable, output, append_values, &(listing){tutti_plan_output(plan, output), rows}));
  g_autoptr(GString) text = g_string_new(NULL);
  for (int device = 0; device < devices; device++) {
    g_string_append(text, rows[device]->str);
    g_string_free(rows[device], TRUE);
  }
  return tutti_runtime_process(runtime) == 0 ? g_strchug(g_strdup(text->str)) : NULL;
}

static void check_results(tutti_runtime *runtime, const tutti_plan *plan, const char *wanted) {
  g_autofree char *results = results_of(runtime, plan);
  if (*wanted == '!')
    assert_contains(results, wanted + 1);
  else if (results)
    g_assert_cmpstr(results, ==, wanted);
}

static void run_program(G_GNUC_UNUSED int member, const void *data) {
  const program_case *c = ((const bound_program *)data)->program;
  g_autoptr(tutti_plan) plan = plan_program(c->text, c->replicas, 1, NULL);
  g_autofree char *kinds = thunk_kinds(plan), *saved = tutti_plan_to_json(plan);
  assert_contains(kinds, c->kinds);
  g_autoptr(tutti_plan) loaded = NULL;
  assert_ok(tutti_plan_parse(saved, strlen(saved), "saved", &loaded));
  g_autofree char *saved_again = tutti_plan_to_json(loaded);
  g_assert_cmpstr(saved_again, ==, saved);
  g_autoptr(tutti_runtime) runtime = open_subject(((const bound_program *)data)->subject, "");
  check_results(runtime, plan, c->results);
  check_results(runtime, loaded, c->results);
  poison_dead_buffers(plan, false);
  check_results(runtime, plan, c->results);
}

static void test_program(gconstpointer data) {
  in_each_process(((const bound_program *)data)->subject, run_program, data);
}

void add_program_cases(const subject *subject, const char *folder, const program_case *cases, size_t count) {
  for (size_t i = 0; i < count; i++) {
    g_autofree char *path = g_strdup_printf("/%s/%s/%s", subject->backend, folder, cases[i].name);
    g_test_add_data_func_full(path, g_memdup2(&(bound_program){subject, &cases[i]}, sizeof(bound_program)),
                              test_program, g_free);
  }
}
