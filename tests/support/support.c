/* Assertions, and helpers that parse, plan and load the tests' programs. */
#include "tests/support/support.h"

#include "tests/support/team.h"

void check_contains(const char *text, const char *part, const char *file, int line) {
  if (!strstr(text, part)) g_error("%s:%d: expected\n  %s\nin\n  %s", file, line, part, text);
}

void check_bytes(const void *got, size_t got_size, const void *wanted, size_t wanted_size, const char *file, int line) {
  if (got_size != wanted_size) g_error("%s:%d: expected %zu bytes, found %zu", file, line, wanted_size, got_size);
  const uint8_t *a = got, *b = wanted;
  for (size_t i = 0; i < got_size; i++)
    if (a[i] != b[i]) g_error("%s:%d: byte %zu: expected %#x, found %#x", file, line, i, b[i], a[i]);
}

void check_outcome(tutti_error *error, const char *wanted, const char *file, int line) {
  if (error && !wanted) g_error("%s:%d: %s", file, line, tutti_error_message(error));
  if (!error && wanted) g_error("%s:%d: expected a failure with \"%s\", found success", file, line, wanted);
  if (error && wanted) check_contains(tutti_error_message(error), wanted, file, line);
  tutti_error_free(error);
}

tutti_error *parse_program(const char *text, int replicas, int partitions, tutti_module **out_module) {
  g_autofree char *quoted = g_strdelimit(g_strdup(text), "`", '"');
  return tutti_module_parse(quoted, strlen(quoted), &(tutti_module_options){"t", replicas, .partitions = partitions},
                            out_module);
}

tutti_topology *load_topology(const char *name) {
  tutti_topology *topology;
  assert_ok(tutti_topology_load(name, &topology));
  return topology;
}

tutti_plan *plan_program(const char *text, int replicas, int partitions, const tutti_plan_options *options) {
  g_autoptr(tutti_module) module = NULL;
  g_autoptr(tutti_topology) host = options ? NULL : load_topology("host");
  tutti_plan *plan;
  assert_ok(parse_program(text, replicas, partitions, &module));
  assert_ok(tutti_plan_create(module, options ? options : &(tutti_plan_options){.topology = host}, &plan));
  assert_ok(tutti_plan_verify(plan));
  return plan;
}

tutti_plan *save_and_load(const tutti_plan *plan) {
  g_autofree char *saved = tutti_plan_to_json(plan);
  tutti_plan *loaded;
  assert_ok(tutti_plan_parse(saved, strlen(saved), "saved", &loaded));
  return loaded;
}

double rounded(tutti_type type, double value) {
  char element[TUTTI_MAX_ELEMENT_BYTES];
  tutti_type_store(type, value, element);
  return tutti_type_load(type, element);
}

char *thunk_kinds(const tutti_plan *plan) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < plan->thunk_count; i++)
    g_string_append_printf(text, "%s%s", i ? " " : "", tutti_thunk_kind_names[plan->thunks[i].kind]);
  return g_string_free(text, FALSE);
}

tutti_error *open_runtime(const char *backend, const char *options, double timeout_seconds,
                          tutti_runtime **out_runtime) {
  g_auto(GStrv) words = g_strsplit(options ? options : "", " ", -1);
  g_autoptr(GPtrArray) list = g_ptr_array_new();
  for (char **word = words; *word; word++)
    if (**word) g_ptr_array_add(list, *word);
  g_ptr_array_add(list, NULL);
  return tutti_runtime_create(
      &(tutti_runtime_options){backend, timeout_seconds, false, (const char **)list->pdata, .job = current_job()},
      out_runtime);
}

tutti_executable *load_plan(tutti_runtime *runtime, const tutti_plan *plan) {
  tutti_executable *executable;
  assert_ok(tutti_executable_load(runtime, plan, &executable));
  return executable;
}

void check_output(tutti_executable *executable, int output, int device, const void *wanted, const char *file,
                  int line) {
  const tutti_array_info info = tutti_plan_output(executable->plan, output);
  g_autofree char *got = g_malloc((size_t)info.bytes + 1);
  g_autofree char *place =
      g_strdup_printf("output %d (%s) of device %d, at %s", output, tutti_type_name(info.type), device, file);
  assert_ok(tutti_executable_read(executable, output, device, got));
  check_bytes(got, (size_t)info.bytes, wanted, (size_t)info.bytes, place, line);
}

int count_entries(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  int count = 0;
  while (g_dir_read_name(folder)) count++;
  return count;
}
