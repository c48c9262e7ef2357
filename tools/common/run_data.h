/* The inputs and outputs of tutti run. */
#ifndef TUTTI_TOOLS_COMMON_RUN_DATA_H
#define TUTTI_TOOLS_COMMON_RUN_DATA_H

#include "tools/common/save.h"

cli_status cli_read_inputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable,
                           const char *folder);
/* The same small integers in every run. */
cli_status cli_seed_inputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable);
/* Before a run: makes the folder, and locks it until the process ends. Fails if the results could not be saved there,
 * or would lie among those of another run. */
cli_status cli_claim_outputs(const tutti_plan *plan, const char *folder);
/* All processes call it, and the first adds the results to `files`. */
cli_status cli_write_outputs(const tutti_runtime *runtime, const tutti_plan *plan, tutti_executable *executable,
                             const char *folder, cli_transaction *files);
/* A line for each of the first few outputs. */
cli_status cli_preview_outputs(const tutti_plan *plan, tutti_executable *executable);

#endif
