#include "tools/planning.h"

#include <string.h>

const GOptionEntry cli_program_options[] = {
    CLI_VALUE("replicas", "R", "Number of replicas (default: what the program says or implies)"),
    CLI_VALUE("partitions", "P", "Number of partitions (likewise)"),
    CLI_VALUE("device-assignment", "FILE", "JSON with a list for each replica of its partitions' global ids"),
    CLI_VALUE("max-program-bytes", "SIZE", "Largest program to read, after unzipping (default 512M)"),
    {0},
};

const GOptionEntry cli_choice_options[] = {
    CLI_VALUE("topology", "PRESET|FILE", "mi300x, h100, host or a JSON file"),
    CLI_LIST("set", "KEY=VALUE", "Change one value of the topology; may be repeated"),
    CLI_VALUE("algorithm", "NAME", "auto, ring, tree, one-shot, two-shot or direct, where it applies"),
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
  char **settings = cli_list(options, "set");
  for (; settings && *settings; settings++) {
    const char *equals = strchr(*settings, '=');
    if (!equals) return cli_fail(CLI_BAD_INPUT, "--set: expected KEY=VALUE, found \"%s\"", *settings);
    g_autofree char *key = g_strndup(*settings, (gsize)(equals - *settings));
    CLI_TRY(cli_check(tutti_topology_set(*out_topology, key, equals + 1), "--set"));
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

static cli_status plan_program(const cli_options *options, const tutti_runtime *runtime, const char *text, size_t size,
                               tutti_module_options reading, tutti_plan **out_plan) {
  g_autoptr(tutti_topology) topology = NULL;
  g_autoptr(tutti_assignment) assignment = NULL;
  g_autoptr(tutti_module) module = NULL;

  if (cli_is_given(options, "device-assignment"))
    CLI_TRY(read_assignment(cli_value(options, "device-assignment"), &assignment));
  if (assignment) reading.default_replicas = tutti_assignment_replicas(assignment);
  if (assignment) reading.default_partitions = tutti_assignment_partitions(assignment);
  tutti_plan_options choices = {.assignment = assignment};
  CLI_TRY(cli_choices(options, &choices));
  CLI_TRY(cli_check(tutti_module_parse(text, size, &reading, &module), NULL));
  CLI_TRY(cli_topology(options, runtime, tutti_module_device_count(module), &topology));
  choices.topology = topology;
  return cli_check(tutti_plan_create(module, &choices, out_plan), NULL);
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
    if (cli_is_given(options, entry->long_name))
      cli_say("warning: --%s has no effect on a saved plan", entry->long_name);
  if (cli_is_given(options, "device-assignment")) cli_say("warning: --device-assignment has no effect on a saved plan");
  return CLI_OK;
}

cli_status cli_obtain_plan(const cli_options *options, const tutti_runtime *runtime, tutti_plan **out_plan) {
  const char *path = cli_operand(options);
  tutti_module_options reading = {.file = strcmp(path, "-") == 0 ? "standard input" : path};
  int64_t max_bytes = 0;
  CLI_TRY(cli_count(options, "replicas", &reading.replicas));
  CLI_TRY(cli_count(options, "partitions", &reading.partitions));
  CLI_TRY(cli_bytes(options, "max-program-bytes", &max_bytes));
  g_autoptr(cli_text) text = NULL;
  size_t size;
  CLI_TRY(cli_check(tutti_text_read(path, (uint64_t)max_bytes, &text, &size), NULL));
  if (tutti_plan_is_saved(text, size)) return load_saved(options, text, size, reading, out_plan);
  return plan_program(options, runtime, text, size, reading, out_plan);
}
