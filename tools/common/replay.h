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

/* What several runs of a replay measured. A time is the median over the runs, and a count is that of one run. */
typedef struct cli_replay_times {
  int runs;
  double time_us;
  tutti_timing timings[]; /* By collective. */
} cli_replay_times;
/* The caller releases *out_times with g_free(). */
tutti_error *cli_time_replay(const tutti_plan *plan, tutti_executable *executable, int repeat,
                             cli_replay_times **out_times);
/* Measured beside predicted time, for each collective. */
void cli_print_timings(const tutti_plan *plan, const cli_replay_times *times);
void cli_add_timings(const tutti_plan *plan, const cli_replay_times *times, json_t *result);

#endif
