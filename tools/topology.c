/* tutti topology */
#include "tools/common/planning.h"

static const GOptionEntry own_options[] = {
    CLI_LIST("set", "KEY=VALUE", "Change one value of the topology; may be repeated"),
    {0},
};

static const cli_syntax syntax = {
    "[PRESET|FILE]",
    "Lists the presets, or prints one topology with all of its keys, as a file that --topology takes.",
    "  tutti topology\n"
    "  tutti topology h100 --set nic_gb_per_s=25\n",
    {own_options},
};

static cli_status list_presets(bool as_json) {
  g_autoptr(json_t) presets = json_array();
  g_autoptr(tutti_table) table = tutti_table_create("ll");
  for (const char *const *name = tutti_topology_presets(); *name; name++) {
    g_autoptr(tutti_topology) topology = NULL;
    CLI_TRY(cli_check(tutti_topology_load(*name, &topology), NULL));
    json_array_append_new(presets,
                          json_pack("{ssss}", "name", *name, "description", tutti_topology_description(topology)));
    tutti_table_row(table, (const char *[]){*name, tutti_topology_description(topology)});
  }
  if (as_json)
    cli_print_json(json_pack("{sO}", "presets", presets));
  else
    cli_print_table(table);
  return CLI_OK;
}

cli_status cli_show_topology(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(tutti_topology) topology = NULL;
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  if (!cli_operand(options))
    return cli_is_given(options, "set") ? cli_fail(CLI_BAD_INPUT, "--set: expected a topology to change")
                                        : list_presets(cli_wants_json(options));
  CLI_TRY(cli_named_topology(options, cli_operand(options), &topology));
  g_autoptr(cli_text) text = tutti_topology_to_json(topology);
  fputs(text, stdout);
  return CLI_OK;
}
