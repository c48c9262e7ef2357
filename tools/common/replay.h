/* tutti run --compute skip */
#ifndef TUTTI_TOOLS_COMMON_REPLAY_H
#define TUTTI_TOOLS_COMMON_REPLAY_H

#include "tools/common/options.h"

extern const GOptionEntry cli_replay_options[];

/* Reads those options. The scale is 0 if no replay is wanted. */
cli_status cli_read_replay_options(const cli_options *options, tutti_replay_options *out_replay);
/* Replaces *plan by its replay, and loads that. */
cli_status cli_load_replay(const cli_options *options, tutti_replay_options replay, tutti_runtime *runtime,
                           tutti_plan **plan, tutti_executable **out_executable);
/* Measured beside predicted time, for each collective. */
void cli_print_timings(const tutti_plan *plan, const tutti_executable *executable);
void cli_add_timings(const tutti_plan *plan, const tutti_executable *executable, json_t *result);

#endif
