#include "tools/common/program.h"

#include <string.h>

#include "tools/common/dump_folder.h"
#include "tools/common/paths.h"

struct cli_program {
  const char *file;
  tutti_module *module; /* NULL for a saved plan. */
  tutti_plan *saved;
  char *dumped_file;      /* If the operand is a dump folder. */
  tutti_profile *profile; /* NULL if there is none. */
  const char *profiled_module;
  tutti_assignment *assignment;
  GArray *trip_counts, *forced, *axes;
  tutti_device_mesh mesh;
  tutti_plan_options choices;
  bool has_warned;
};

static cli_status read_assignment(const char *path, tutti_assignment **out_assignment) {
  g_autoptr(cli_text) text = NULL;
  size_t size;
  CLI_TRY(cli_check(tutti_text_read(path, 0, &text, &size), "--device-assignment"));
  return cli_check(tutti_assignment_parse(text, size, cli_file_name(path), out_assignment), NULL);
}

static void clear_trip_count(gpointer count) { g_free((char *)((tutti_trip_count *)count)->loop); }

static cli_status read_trip_counts(const cli_options *options, GArray *counts) {
  g_array_set_clear_func(counts, clear_trip_count);
  for (char **text = cli_list(options, "trip-count"); text && *text; text++) {
    const char *equals = strrchr(*text, '='), *name = *text + (**text == '%');
    gint64 trips;
    if (!g_ascii_string_to_signed(equals ? equals + 1 : *text, 10, 0, INT64_MAX, &trips, NULL))
      return cli_fail(CLI_BAD_INPUT, "--trip-count: expected N or LOOP=N with N of 0 or more, found \"%s\"", *text);
    const tutti_trip_count count = {equals ? g_strndup(name, (gsize)(equals - name)) : NULL, .trips = trips};
    g_array_append_val(counts, count);
  }
  return CLI_OK;
}

static void clear_axis(gpointer axis) { g_free((char *)((tutti_named_axis *)axis)->name); }

static cli_status read_mesh(const char *text, cli_program *program) {
  g_array_set_clear_func(program->axes, clear_axis);
  g_auto(GStrv) items = g_strsplit(text, ",", -1);
  for (char **item = items; *item; item++) {
    char *equals = strrchr(g_strstrip(*item), '=');
    gint64 size;
    if (!equals || !g_ascii_string_to_signed(g_strchug(equals + 1), 10, 1, INT32_MAX, &size, NULL))
      return cli_fail(CLI_BAD_INPUT, "--mesh: expected NAME=SIZE with a size of 1 or more, found \"%s\"", *item);
    const tutti_named_axis axis = {g_strchomp(g_strndup(*item, (gsize)(equals - *item))), .size = (int)size};
    g_array_append_val(program->axes, axis);
  }
  program->mesh = (tutti_device_mesh){(void *)program->axes->data, .axis_count = (int)program->axes->len};
  program->choices.mesh = &program->mesh;
  return CLI_OK;
}

static cli_status read_optimizing(const cli_options *options, tutti_plan_options *choices) {
  choices->optimize = cli_is_given(options, "optimize");
  if (!cli_is_given(options, "memory-limit")) return CLI_OK;
  if (!choices->optimize) return cli_fail(CLI_BAD_INPUT, "--memory-limit needs --optimize");
  CLI_TRY(cli_bytes(options, "memory-limit", &choices->memory_limit));
  return choices->memory_limit ? CLI_OK : cli_fail(CLI_BAD_INPUT, "--memory-limit: expected a size above 0");
}

static bool only_predicts(const cli_options *options) {
  return g_strv_contains((const char *[]){"plan", "report", "place", NULL}, cli_subcommand(options));
}

/* `text` is NULL if the module is in the program's profile. */
static cli_status read_module(const cli_options *options, const char *text, size_t size, tutti_module_options reading,
                              cli_program *program) {
  CLI_TRY(read_trip_counts(options, program->trip_counts));
  if (cli_is_given(options, "mesh")) CLI_TRY(read_mesh(cli_value(options, "mesh"), program));
  if (cli_is_given(options, "device-assignment")) {
    CLI_TRY(read_assignment(cli_value(options, "device-assignment"), &program->assignment));
    reading.default_replicas = tutti_assignment_replicas(program->assignment);
    reading.default_partitions = tutti_assignment_partitions(program->assignment);
  }
  tutti_plan_options *choices = &program->choices;
  CLI_TRY(cli_program_choices(options, program->forced, choices));
  choices->prefer_vendor_library = only_predicts(options) && !cli_is_given(options, "library");
  CLI_TRY(read_optimizing(options, choices));
  choices->assignment = program->assignment;
  choices->trip_counts = (void *)program->trip_counts->data;
  choices->trip_count_count = (int)program->trip_counts->len;
  choices->forced = (void *)program->forced->data;
  choices->forced_count = (int)program->forced->len;
  if (text) return cli_check(tutti_module_parse(text, size, &reading, &program->module), NULL);
  int index;
  CLI_TRY(cli_check(tutti_profile_find_module(program->profile, program->profiled_module, &index), NULL));
  program->profiled_module = tutti_profile_module(program->profile, index).id;
  return cli_check(tutti_profile_read_module(program->profile, program->profiled_module, &reading, &program->module),
                   NULL);
}

/* A replay is priced anew. */
static void warn_of_no_effect(const cli_options *options, const char *name) {
  const bool prices = strcmp(name, "topology") == 0 || strcmp(name, "set") == 0;
  if (cli_is_given(options, name) && !(prices && g_strcmp0(cli_value(options, "compute"), "skip") == 0))
    cli_note("warning: --%s has no effect on a saved plan", name);
}

static cli_status load_saved(const cli_options *options, const char *text, size_t size, tutti_module_options given,
                             tutti_plan **out_plan) {
  CLI_TRY(cli_check(tutti_plan_parse(text, size, given.file, out_plan), NULL));
  const tutti_plan_info info = tutti_plan_describe(*out_plan);
  if ((given.replicas && given.replicas != info.replicas) || (given.partitions && given.partitions != info.partitions))
    return cli_fail(CLI_BAD_INPUT,
                    "%s: the plan is for --replicas %d --partitions %d; plan the program again for other counts",
                    given.file, info.replicas, info.partitions);
  for (const GOptionEntry *entry = cli_choice_options; entry->long_name; entry++)
    if (!info.is_reproducible || strcmp(entry->long_name, "reproducible") != 0)
      warn_of_no_effect(options, entry->long_name);
  warn_of_no_effect(options, "device-assignment");
  warn_of_no_effect(options, "mesh");
  warn_of_no_effect(options, "trip-count");
  warn_of_no_effect(options, "memory-limit");
  if (!tutti_plan_optimization(*out_plan)) warn_of_no_effect(options, "optimize");
  return CLI_OK;
}

static cli_status read_operand(const cli_options *options, const char *path, uint64_t max_bytes, cli_program *program) {
  tutti_module_options reading = {.file = program->file};
  CLI_TRY(cli_count(options, "replicas", &reading.replicas));
  CLI_TRY(cli_count(options, "partitions", &reading.partitions));
  if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
    CLI_TRY(cli_check(tutti_profile_load(path, max_bytes, &program->profile), NULL));
    return read_module(options, NULL, 0, reading, program);
  }
  g_autoptr(cli_text) text = NULL;
  size_t size;
  CLI_TRY(cli_check(tutti_text_read(path, max_bytes, &text, &size), NULL));
  if (tutti_plan_is_saved(text, size)) return load_saved(options, text, size, reading, &program->saved);
  if (tutti_is_profile(text, size))
    CLI_TRY(cli_check(tutti_profile_parse(text, size, program->file, &program->profile), NULL));
  return read_module(options, program->profile ? NULL : text, size, reading, program);
}

/* --profile replaces the times of a profile that is the operand. */
static cli_status read_profile(const cli_options *options, uint64_t max_bytes, cli_program *program) {
  const char *path = cli_value(options, "profile");
  if (!path && program->profiled_module && !program->profile)
    cli_note("warning: --module has no effect on %s, which holds one module", program->file);
  if (!path) return CLI_OK;
  if (program->profile) program->profiled_module = NULL;
  g_clear_pointer(&program->profile, tutti_profile_free);
  return cli_check(tutti_profile_load(path, max_bytes, &program->profile), NULL);
}

cli_status cli_read_program(const cli_options *options, const char *path, cli_program **out_program) {
  cli_program *program = *out_program = g_new0(cli_program, 1);
  program->file = cli_file_name(path);
  program->trip_counts = g_array_new(FALSE, FALSE, sizeof(tutti_trip_count));
  program->forced = g_array_new(FALSE, FALSE, sizeof(tutti_forced_algorithm));
  program->axes = g_array_new(FALSE, FALSE, sizeof(tutti_named_axis));
  if (cli_is_dump_folder(path)) {
    CLI_TRY(cli_find_dumped_module(options, path, &program->dumped_file));
    program->file = path = program->dumped_file;
  } else {
    program->profiled_module = cli_value(options, "module");
  }
  int64_t max_bytes = 0;
  CLI_TRY(cli_bytes(options, "max-program-bytes", &max_bytes));
  CLI_TRY(read_operand(options, path, (uint64_t)max_bytes, program));
  return read_profile(options, (uint64_t)max_bytes, program);
}

void cli_program_free(cli_program *program) {
  tutti_module_free(program->module);
  tutti_plan_free(program->saved);
  tutti_profile_free(program->profile);
  g_free(program->dumped_file);
  tutti_assignment_free(program->assignment);
  g_array_unref(program->trip_counts);
  g_array_unref(program->forced);
  g_array_unref(program->axes);
  g_free(program);
}

bool cli_program_is_plan(const cli_program *program) { return !program->module; }

void cli_program_match_library(cli_program *program, const cli_program *other) {
  if (other->saved && tutti_plan_describe(other->saved).tutti_step_time_us > 0)
    program->choices.prefer_vendor_library = true;
}

cli_status cli_plan_program(cli_program *program, const tutti_topology *topology, tutti_plan **out_plan) {
  *out_plan = g_steal_pointer(&program->saved);
  program->choices.topology = topology;
  if (program->module) CLI_TRY(cli_check(tutti_plan_create(program->module, &program->choices, out_plan), NULL));
  if (program->profile) {
    g_autoptr(tutti_plan) predicted = g_steal_pointer(out_plan);
    CLI_TRY(cli_check(tutti_plan_with_profile(predicted, program->profile, program->profiled_module, out_plan), NULL));
  }
  const char *warning = tutti_plan_describe(*out_plan).warning;
  if (warning && !program->has_warned) cli_note("warning: %s: %s", program->file, warning);
  program->has_warned |= warning != NULL;
  return CLI_OK;
}

cli_status cli_place_program(cli_program *program, const tutti_topology *topology,
                             tutti_mesh_placement **out_placement) {
  if (!program->module)
    return cli_fail(CLI_BAD_INPUT, "%s is a saved plan, whose devices are placed already; give its program",
                    program->file);
  program->choices.topology = topology;
  CLI_TRY(cli_check(tutti_place(program->module, &program->choices, out_placement), NULL));
  const char *warning = tutti_mesh_placement_describe(*out_placement).warning;
  if (warning) cli_note("warning: %s: %s", program->file, warning);
  return CLI_OK;
}

cli_status cli_plan_file(const cli_options *options, const char *path, const tutti_runtime *runtime,
                         tutti_plan **out_plan) {
  g_autoptr(cli_program) program = NULL;
  g_autoptr(tutti_topology) topology = NULL;
  CLI_TRY(cli_read_program(options, path, &program));
  if (program->module) CLI_TRY(cli_topology(options, runtime, tutti_module_device_count(program->module), &topology));
  return cli_plan_program(program, topology, out_plan);
}
