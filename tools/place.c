/* tutti place */

#include "tools/common/paths.h"
#include "tools/common/program.h"
#include "tools/common/save.h"

static const GOptionEntry own_options[] = {
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, NULL,
     "Write the assignment to this file, for --device-assignment; - is standard output", "FILE.json"},
    {0},
};

static const cli_syntax syntax = {
    "PROGRAM",
    "Finds the order of the devices that gives a compiled program its least step time, and prints how to build that\n"
    "Mesh in JAX. The result is never slower than the default order, or than --device-assignment if that is given.",
    "  tutti place examples/cluster/two_axes.json --topology h100 --mesh tp=8,dp=4 -o assignment.json\n",
    {own_options, cli_program_options, cli_choice_options},
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_mesh_placement, tutti_mesh_placement_free)

cli_status cli_place(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(cli_program) program = NULL;
  g_autoptr(tutti_topology) topology = NULL;
  g_autoptr(tutti_mesh_placement) placement = NULL;
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  CLI_TRY(cli_check_paths(options, 0, 0));
  CLI_TRY(cli_read_program(options, cli_operand(options), &program));
  CLI_TRY(cli_topology(options, NULL, 0, &topology));
  CLI_TRY(cli_place_program(program, topology, &placement));
  const char *output = cli_value(options, "output");
  const bool prints_assignment = g_strcmp0(output, "-") == 0;
  g_autoptr(cli_text) assignment = tutti_mesh_placement_to_assignment_json(placement);
  if (output && !prints_assignment) CLI_TRY(cli_save(output, assignment));
  g_autoptr(cli_text) result =
      cli_wants_json(options) ? tutti_mesh_placement_to_json(placement) : tutti_mesh_placement_to_table(placement);
  fputs(prints_assignment ? assignment : result, stdout);
  return CLI_OK;
}
