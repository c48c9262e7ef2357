/* The options that say what to plan and for which machine. */
#ifndef TUTTI_TOOLS_PLANNING_H
#define TUTTI_TOOLS_PLANNING_H

#include "tools/options.h"

extern const GOptionEntry cli_program_options[], cli_choice_options[];

/* Reads --topology and --set. Without the former it starts from the runtime's own machine, for that many devices. If
 * `runtime` is NULL and neither is given, it leaves the choice to the library. */
cli_status cli_topology(const cli_options *options, const tutti_runtime *runtime, int devices,
                        tutti_topology **out_topology);
/* Reads --set alone. */
cli_status cli_apply_settings(const cli_options *options, tutti_topology *topology);
/* Reads --library, --algorithm and --protocol, leaving the rest of `choices` as it is. */
cli_status cli_choices(const cli_options *options, tutti_plan_options *choices);
/* Plans the program, or loads it if it is a saved plan. */
cli_status cli_plan_file(const cli_options *options, const char *path, const tutti_runtime *runtime,
                         tutti_plan **out_plan);

#endif
