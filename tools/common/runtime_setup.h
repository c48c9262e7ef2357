/* The options and helpers of the subcommands that run plans. */
#ifndef TUTTI_TOOLS_COMMON_RUNTIME_SETUP_H
#define TUTTI_TOOLS_COMMON_RUNTIME_SETUP_H

#include "tools/common/job.h"

extern const GOptionEntry cli_backend_options[], cli_runtime_options[];

/* Under a launcher it joins the job, and compares the options with those of the other processes. */
cli_status cli_create_runtime(const cli_options *options, bool is_benchmark, tutti_runtime **out_runtime);
/* The fields of a result that say where it ran. */
json_t *cli_runtime_json(const tutti_runtime *runtime, json_t *transports);

#endif
