/* What the subcommands that execute share. */
#ifndef TUTTI_TOOLS_RUNNING_H
#define TUTTI_TOOLS_RUNNING_H

#include "tools/options.h"

extern const GOptionEntry cli_runtime_options[];

cli_status cli_create_runtime(const cli_options *options, bool pin_threads, tutti_runtime **out_runtime);
/* The fields of a result that say where it ran. */
json_t *cli_runtime_json(const tutti_runtime *runtime);
/* Room for one device's array. The caller frees it. */
cli_status cli_allocate(tutti_array_info info, char **out_data);

#endif
