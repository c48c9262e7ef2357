/* Times one case. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/bench_case.h"
#include "tools/common/job.h"
#include "tools/common/signals.h"

/* The first run warms the caches. The next ones grow until they tell how many executions fill a batch. */
static cli_status measure(tutti_executable *executable, double batch_us, double *out_time_us) {
  enum { BATCHES = 5 };
  double times[BATCHES], each_us;
  CLI_TRY(cli_check(tutti_executable_run(executable, 1, NULL), NULL));
  int64_t repeat = 1;
  for (;; repeat *= 4) {
    CLI_TRY(cli_check(tutti_executable_run(executable, repeat, &each_us), NULL));
    if (each_us * (double)repeat >= batch_us / 4) break;
  }
  repeat = MAX(llround(batch_us / each_us), 1);
  for (int batch = 0; batch < BATCHES; batch++)
    CLI_TRY(cli_check(tutti_executable_run(executable, repeat, &times[batch]), NULL));
  qsort(times, BATCHES, sizeof *times, cli_compare_doubles);
  *out_time_us = times[BATCHES / 2];
  return CLI_OK;
}

cli_status bench_run(const bench_case *each, tutti_runtime *runtime, const tutti_plan_options *choices, double batch_us,
                     json_t *transports, bench_result *out_result) {
  g_autofree char *program = bench_program(each);
  g_autoptr(tutti_module) module = NULL;
  g_autoptr(tutti_plan) plan = NULL;
  g_autoptr(tutti_executable) executable = NULL;
  CLI_TRY(cli_check(tutti_module_parse(program, strlen(program), NULL, &module), NULL));
  CLI_TRY(cli_check(tutti_plan_create(module, choices, &plan), NULL));
  CLI_TRY(cli_check(tutti_executable_load(runtime, plan, &executable), NULL));
  out_result->collective = tutti_plan_collective(plan, 0);
  out_result->collective.name = NULL;
  out_result->collective.protocol = tutti_executable_protocol(executable, 0, &out_result->why_other_protocol);
  cli_add_transports(plan, executable, transports);
  CLI_TRY(bench_fill(each, runtime, plan, executable));
  G_GNUC_UNUSED g_auto(cli_guard) guard = cli_guard_run(executable);
  CLI_TRY(measure(executable, batch_us, &out_result->time_us));
  if (each->is_in_place) { /* The sums have overflowed by now, which does not slow them but leaves nothing to check. */
    CLI_TRY(bench_fill(each, runtime, plan, executable));
    CLI_TRY(cli_check(tutti_executable_run(executable, 1, NULL), NULL));
  }
  return bench_count_wrong(each, plan, executable, &out_result->wrong);
}
