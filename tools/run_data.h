/* The inputs and outputs of tutti run. */
#ifndef TUTTI_TOOLS_RUN_DATA_H
#define TUTTI_TOOLS_RUN_DATA_H

#include "tools/cli.h"

cli_status cli_read_inputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable,
                           const char *folder);
/* The same small integers in every run. */
cli_status cli_seed_inputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable);
/* Writes all of the files, or none. */
cli_status cli_write_outputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable,
                             const char *folder);
/* A line for each of the first few outputs. */
cli_status cli_preview_outputs(const tutti_plan *plan, tutti_executable *executable);

#endif
