/* tutti plan */
#include <string.h>

#include "tools/dump_folder.h"
#include "tools/planning.h"

static const GOptionEntry own_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, NULL, "Save the plan, for tutti run", "PLAN"},
    CLI_FLAG("all", "List every collective, where there would be a summary"),
    CLI_FLAG("thunks", "List the buffers and thunks too"),
    {0},
};

static const cli_syntax syntax = {
    "PROGRAM",
    "Says who talks to whom, by which algorithm, and for how long. It assumes the " TUTTI_DEFAULT_TOPOLOGY
    " topology.\n"
    "PROGRAM is tutti JSON, XLA's protobuf JSON, HLO text or a saved plan; - is standard input.\n"
    "Given the folder of --xla_dump_to, it lists the modules that have collectives.",
    "  tutti plan examples/grad_sync.json --thunks\n"
    "  tutti plan module.hlo --replicas 1 --partitions 64 --topology h100 --set nic_gb_per_s=25\n"
    "  tutti plan examples/grad_sync.json --algorithm ring -o plan.json\n",
    {own_options, cli_program_options, cli_choice_options},
};

cli_status cli_plan(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(tutti_plan) plan = NULL;
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  if (g_file_test(cli_operand(options), G_FILE_TEST_IS_DIR)) return cli_list_dump_folder(options);
  CLI_TRY(cli_plan_file(options, cli_operand(options), NULL, &plan));
  const char *output = cli_value(options, "output");
  const bool prints_json = cli_wants_json(options) || g_strcmp0(output, "-") == 0;
  g_autoptr(cli_text) json = output || prints_json ? tutti_plan_to_json(plan) : NULL;
  if (output && strcmp(output, "-") != 0) CLI_TRY(cli_save(output, json));
  g_autoptr(cli_text) table = prints_json                    ? NULL
                              : cli_is_given(options, "all") ? tutti_plan_to_table(plan)
                                                             : tutti_plan_to_summary(plan);
  g_autoptr(cli_text) listing = table && cli_is_given(options, "thunks") ? tutti_plan_to_listing(plan) : NULL;
  fputs(table ? table : json, stdout);
  if (listing) printf("\n%s", listing);
  return CLI_OK;
}
