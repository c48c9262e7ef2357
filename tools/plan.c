/* tutti plan */
#include <string.h>

#include "tools/common/dump_folder.h"
#include "tools/common/paths.h"
#include "tools/common/program.h"
#include "tools/common/save.h"

static const GOptionEntry own_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, NULL, "Save the plan, for tutti run", "PLAN"},
    CLI_PROFILE_OPTION,
    CLI_FLAG("all", "List every collective and measured kernel, and each device's ids and ranks"),
    CLI_VALUE("ranks-of", "IDS", "List the ranks of the devices with these global ids, such as 0,8-15 or all"),
    CLI_FLAG("thunks", "List the buffers and thunks too"),
    CLI_VALUE("trace", "FILE", "Save the predicted timeline, for Perfetto"),
    {0},
};

static const cli_syntax syntax = {
    "PROGRAM",
    "Says which devices communicate, by which algorithm, and for how long. The default is the " TUTTI_DEFAULT_TOPOLOGY
    " topology.\n"
    "PROGRAM is HLO text, XLA's protobuf as binary or JSON, tutti JSON or a saved plan; - is standard input.\n"
    "It may be an .xplane.pb or the folder of jax.profiler.trace, whose measured times are then shown too.\n"
    "Given the folder of --xla_dump_to, it lists the modules that have collectives.",
    "  tutti plan examples/grad_sync.json --thunks\n"
    "  tutti plan module.hlo --replicas 1 --partitions 64 --topology h100 --set nic_gb_per_s=25\n"
    "  tutti plan examples/grad_sync.json --algorithm ring --algorithm summed=tree -o plan.json\n"
    "  tutti plan examples/cluster/training_step.json --topology h100 --topology mi300x\n",
    {own_options, cli_program_options, cli_choice_options},
};

static cli_status save(const cli_options *options, const tutti_plan *plan, const char *json) {
  const char *output = cli_value(options, "output"), *path = cli_value(options, "trace");
  int64_t most_trips = 0;
  g_autoptr(cli_text) trace = path ? tutti_plan_to_trace(plan, &most_trips) : NULL;
  g_autoptr(cli_transaction) files = cli_transaction_create();
  if (output && strcmp(output, "-") != 0) CLI_TRY(cli_transaction_add_text(files, output, json));
  if (trace) CLI_TRY(cli_transaction_add_text(files, path, trace));
  CLI_TRY(cli_transaction_commit(files));
  if (most_trips)
    cli_note("%s is truncated: each loop shows at most %" PRId64 " of its trips, and the rest as one span", path,
             most_trips);
  return CLI_OK;
}

/* "0,8-15" or "all". */
static cli_status read_ids(const char *list, const tutti_plan *plan, GArray *ids) {
  const int devices = cli_device_count(plan);
  if (strcmp(list, "all") == 0) {
    for (int device = 0; device < devices; device++)
      g_array_append_vals(ids, &(int){tutti_plan_device_id(plan, device)}, 1);
    return CLI_OK;
  }
  g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
  for (char **range = ranges; *range; range++) {
    g_auto(GStrv) ends = g_strsplit(g_strstrip(*range), "-", 2);
    guint64 first, last;
    if (!ends[0] || !g_ascii_string_to_unsigned(ends[0], 10, 0, INT32_MAX, &first, NULL) ||
        !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, INT32_MAX, &last, NULL))
      return cli_fail(CLI_BAD_INPUT, "--ranks-of: expected all, or global ids such as 0,8-15; found \"%s\"", *range);
    if (ids->len + (last - first) >= (guint64)devices)
      return cli_fail(CLI_BAD_INPUT, "--ranks-of: expected at most the plan's %d devices, found more", devices);
    for (guint64 id = first; id <= last; id++) g_array_append_vals(ids, &(int){(int)id}, 1);
  }
  return ids->len ? CLI_OK
                  : cli_fail(CLI_BAD_INPUT, "--ranks-of: expected all, or global ids such as 0,8-15; found none");
}

/* The text stays NULL unless it is asked for. */
static cli_status list_ranks(const cli_options *options, const tutti_plan *plan, char **out_text) {
  const char *list = cli_value(options, "ranks-of");
  g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int));
  if (list) CLI_TRY(read_ids(list, plan, ids));
  if (!list && !cli_is_given(options, "all")) return CLI_OK;
  return cli_check(tutti_plan_to_rank_table(plan, list ? (const int *)ids->data : NULL, (int)ids->len, out_text),
                   "--ranks-of");
}

static cli_status show(const cli_options *options, const tutti_plan *plan) {
  const char *output = cli_value(options, "output");
  const bool prints_json = cli_wants_json(options) || g_strcmp0(output, "-") == 0;
  g_autoptr(cli_text) ranks = NULL;
  if (!prints_json) CLI_TRY(list_ranks(options, plan, &ranks));
  g_autoptr(cli_text) json = output || prints_json ? tutti_plan_to_json(plan) : NULL;
  CLI_TRY(save(options, plan, json));
  g_autoptr(cli_text) table = prints_json                    ? NULL
                              : cli_is_given(options, "all") ? tutti_plan_to_table(plan)
                                                             : tutti_plan_to_summary(plan);
  g_autoptr(cli_text) listing = table && cli_is_given(options, "thunks") ? tutti_plan_to_listing(plan) : NULL;
  fputs(table ? table : json, stdout);
  if (ranks) printf("\n%s", ranks);
  if (listing) printf("\n%s", listing);
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plan);
  g_autoptr(cli_text) messages = tutti_findings_to_text(findings);
  if (*messages) fprintf(table ? stdout : stderr, "%s%s", table ? "\n" : "", messages);
  return CLI_OK;
}

static cli_status compare(const cli_options *options, char **topologies) {
  for (const GOptionEntry *entry = own_options; entry->long_name; entry++)
    if (cli_is_given(options, entry->long_name))
      return cli_fail(CLI_BAD_INPUT, "--%s is for one plan, so it needs one --topology", entry->long_name);
  const int count = (int)g_strv_length(topologies);
  g_autoptr(cli_program) program = NULL;
  CLI_TRY(cli_read_program(options, cli_operand(options), &program));
  if (cli_program_is_plan(program))
    return cli_fail(CLI_BAD_INPUT, "a saved plan is for one topology; comparing several needs the program");
  g_autoptr(GPtrArray) plans = g_ptr_array_new_with_free_func((GDestroyNotify)tutti_plan_free);
  g_autofree tutti_labelled_plan *labelled = g_new(tutti_labelled_plan, count);
  for (int i = 0; i < count; i++) {
    g_autoptr(tutti_topology) topology = NULL;
    tutti_plan *plan;
    CLI_TRY(cli_named_topology(options, topologies[i], &topology));
    CLI_TRY(cli_plan_program(program, topology, &plan));
    g_ptr_array_add(plans, plan);
    labelled[i] = (tutti_labelled_plan){topologies[i], .plan = plan};
  }
  g_autoptr(cli_text) text = NULL;
  CLI_TRY(cli_check(
      (cli_wants_json(options) ? tutti_comparison_to_json : tutti_comparison_to_table)(labelled, count, &text), NULL));
  fputs(text, stdout);
  return CLI_OK;
}

cli_status cli_plan(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(tutti_plan) plan = NULL;
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  CLI_TRY(cli_check_paths(options, 0, 0));
  char **topologies = cli_list(options, "topology");
  if (topologies && topologies[1]) return compare(options, topologies);
  if (cli_is_dump_folder(cli_operand(options)) && !cli_is_given(options, "module"))
    return cli_list_dump_folder(options);
  CLI_TRY(cli_plan_file(options, cli_operand(options), NULL, &plan));
  return show(options, plan);
}
