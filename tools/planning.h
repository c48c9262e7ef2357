/* The options that say what to plan and for which machine. */
#ifndef TUTTI_TOOLS_PLANNING_H
#define TUTTI_TOOLS_PLANNING_H

#include "tools/options.h"

extern const GOptionEntry cli_program_options[], cli_choice_options[];

/* Reads --topology and --set. Without them it loads `fallback`; if that is NULL too, the library picks. */
cli_status cli_topology(const cli_options *options, const char *fallback, tutti_topology **out_topology);
/* Reads --library, --algorithm and --protocol, leaving the rest of `choices` as it is. */
cli_status cli_choices(const cli_options *options, tutti_plan_options *choices);
/* Plans the program that the operand names, or loads it if it is a saved plan. */
cli_status cli_obtain_plan(const cli_options *options, const char *fallback_topology, tutti_plan **out_plan);

#endif
