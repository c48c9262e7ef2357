#include "tools/planning.h"

#include <string.h>

const GOptionEntry cli_program_options[] = {
    CLI_VALUE("replicas", "R", "Number of replicas (default: what the program says or implies)"),
    CLI_VALUE("partitions", "P", "Number of partitions (likewise)"),
    CLI_VALUE("device-assignment", "FILE", "JSON with a list for each replica of its partitions' global ids"),
    CLI_LIST("trip-count", "[LOOP=]N", "Trips of one while, or of all whose count is unknown; may be repeated"),
    CLI_VALUE("max-program-bytes", "SIZE", "Largest program to read, after unzipping (default 512M)"),
    {0},
};

const GOptionEntry cli_choice_options[] = {
    CLI_VALUE("topology", "PRESET|FILE", "One that tutti topology lists, or a JSON file"),
    CLI_LIST("set", "KEY=VALUE", "Change one value of the topology; may be repeated"),
    CLI_VALUE("algorithm", "NAME", "auto, ring, tree, one-shot, two-shot, hierarchical or halving-doubling"),
    CLI_VALUE("protocol", "NAME", "auto, simple, ll or ll128"),
    CLI_VALUE("library", "tutti|nccl", "Whose algorithms to choose among"),
    {0},
};

static cli_status base_topology(const cli_options *options, const tutti_runtime *runtime, int devices,
                                tutti_topology **out_topology) {
  const char *source = cli_value(options, "topology");
  if (!source && runtime) {
    g_autoptr(cli_text) text = tutti_runtime_topology(runtime, devices);
    return cli_check(tutti_topology_parse(text, strlen(text), NULL, out_topology), NULL);
  }
  if (!source && !cli_is_given(options, "set")) return CLI_OK;
  if (!source) cli_say("--set changes the " TUTTI_DEFAULT_TOPOLOGY " preset, since there is no --topology");
  return cli_check(tutti_topology_load(source ? source : TUTTI_DEFAULT_TOPOLOGY, out_topology), "--topology");
}

cli_status cli_topology(const cli_options *options, const tutti_runtime *runtime, int devices,
                        tutti_topology **out_topology) {
  CLI_TRY(base_topology(options, runtime, devices, out_topology));
  return cli_apply_settings(options, *out_topology);
}

cli_status cli_apply_settings(const cli_options *options, tutti_topology *topology) {
  char **settings = cli_list(options, "set");
  for (; settings && *settings; settings++) {
    const char *equals = strchr(*settings, '=');
    if (!equals) return cli_fail(CLI_BAD_INPUT, "--set: expected KEY=VALUE, found \"%s\"", *settings);
    g_autofree char *key = g_strndup(*settings, (gsize)(equals - *settings));
    CLI_TRY(cli_check(tutti_topology_set(topology, key, equals + 1), "--set"));
  }
  return CLI_OK;
}

cli_status cli_choices(const cli_options *options, tutti_plan_options *choices) {
  const char *library = cli_value(options, "library"), *algorithm = cli_value(options, "algorithm"),
             *protocol = cli_value(options, "protocol");
  if (library) CLI_TRY(cli_check(tutti_library_parse(library, &choices->library), "--library"));
  if (algorithm) CLI_TRY(cli_check(tutti_algorithm_parse(algorithm, &choices->algorithm), "--algorithm"));
  return protocol ? cli_check(tutti_protocol_parse(protocol, &choices->protocol), "--protocol") : CLI_OK;
}

static cli_status read_assignment(const char *path, tutti_assignment **out_assignment) {
  g_autoptr(cli_text) text = NULL;
  size_t size;
  CLI_TRY(cli_check(tutti_text_read(path, 0, &text, &size), "--device-assignment"));
  return cli_check(tutti_assignment_parse(text, size, path, out_assignment), NULL);
}

static void clear_trip_count(gpointer count) { g_free((char *)((tutti_trip_count *)count)->loop); }

static cli_status read_trip_counts(const cli_options *options, GArray *counts) {
  g_array_set_clear_func(counts, clear_trip_count);
  for (char **text = cli_list(options, "trip-count"); text && *text; text++) {
    const char *equals = strrchr(*text, '='), *name = *text + (**text == '%');
    gint64 trips;
    if (!g_ascii_string_to_signed(equals ? equals + 1 : *text, 10, 0, INT64_MAX, &trips, NULL))
      return cli_fail(CLI_BAD_INPUT, "--trip-count: expected N or LOOP=N with N of 0 or more, found \"%s\"", *text);
    const tutti_trip_count count = {equals ? g_strndup(name, (gsize)(equals - name)) : NULL, trips};
    g_array_append_val(counts, count);
  }
  return CLI_OK;
}

static cli_status plan_program(const cli_options *options, const tutti_runtime *runtime, const char *text, size_t size,
                               tutti_module_options reading, tutti_plan **out_plan) {
  g_autoptr(tutti_topology) topology = NULL;
  g_autoptr(tutti_assignment) assignment = NULL;
  g_autoptr(tutti_module) module = NULL;
  g_autoptr(GArray) trip_counts = g_array_new(FALSE, FALSE, sizeof(tutti_trip_count));
  CLI_TRY(read_trip_counts(options, trip_counts));
  if (cli_is_given(options, "device-assignment"))
    CLI_TRY(read_assignment(cli_value(options, "device-assignment"), &assignment));
  if (assignment) reading.default_replicas = tutti_assignment_replicas(assignment);
  if (assignment) reading.default_partitions = tutti_assignment_partitions(assignment);
  tutti_plan_options choices = {
      .assignment = assignment, .trip_counts = (void *)trip_counts->data, .trip_count_count = (int)trip_counts->len};
  CLI_TRY(cli_choices(options, &choices));
  CLI_TRY(cli_check(tutti_module_parse(text, size, &reading, &module), NULL));
  CLI_TRY(cli_topology(options, runtime, tutti_module_device_count(module), &topology));
  choices.topology = topology;
  return cli_check(tutti_plan_create(module, &choices, out_plan), NULL);
}

/* A replay is priced anew. */
static void warn_of_no_effect(const cli_options *options, const char *name) {
  const bool prices = strcmp(name, "topology") == 0 || strcmp(name, "set") == 0;
  if (cli_is_given(options, name) && !(prices && g_strcmp0(cli_value(options, "compute"), "skip") == 0))
    cli_say("warning: --%s has no effect on a saved plan", name);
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
    warn_of_no_effect(options, entry->long_name);
  warn_of_no_effect(options, "device-assignment");
  warn_of_no_effect(options, "trip-count");
  return CLI_OK;
}

cli_status cli_plan_file(const cli_options *options, const char *path, const tutti_runtime *runtime,
                         tutti_plan **out_plan) {
  if (g_file_test(path, G_FILE_TEST_IS_DIR))
    return cli_fail(CLI_BAD_INPUT, "%s is a folder; tutti plan lists the modules in it", path);
  tutti_module_options reading = {.file = strcmp(path, "-") == 0 ? "standard input" : path};
  int64_t max_bytes = 0;
  CLI_TRY(cli_count(options, "replicas", &reading.replicas));
  CLI_TRY(cli_count(options, "partitions", &reading.partitions));
  CLI_TRY(cli_bytes(options, "max-program-bytes", &max_bytes));
  g_autoptr(cli_text) text = NULL;
  size_t size;
  CLI_TRY(cli_check(tutti_text_read(path, (uint64_t)max_bytes, &text, &size), NULL));
  CLI_TRY(tutti_plan_is_saved(text, size) ? load_saved(options, text, size, reading, out_plan)
                                          : plan_program(options, runtime, text, size, reading, out_plan));
  const char *warning = tutti_plan_describe(*out_plan).warning;
  if (warning) cli_say("warning: %s: %s", reading.file, warning);
  return CLI_OK;
}
