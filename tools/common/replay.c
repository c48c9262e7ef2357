#include "tools/common/replay.h"

#include <math.h>
#include <string.h>

#include "tools/common/planning.h"

const GOptionEntry cli_replay_options[] = {
    CLI_VALUE("compute", "run|skip", "With skip, replay the communication alone, and time each collective"),
    CLI_VALUE("scale-bytes", "F", "Shrink the sizes of a replay by this factor, such as 0.01"),
    CLI_VALUE("max-trips", "N", "Stop each loop of a replay after N trips"),
    {0},
};

cli_status cli_read_replay_options(const cli_options *options, tutti_replay_options *out_replay) {
  const char *compute = cli_value(options, "compute");
  const bool skips = g_strcmp0(compute, "skip") == 0;
  if (compute && !skips && strcmp(compute, "run") != 0)
    return cli_fail(CLI_BAD_INPUT, "--compute: expected run or skip, found \"%s\"", compute);
  for (const GOptionEntry *entry = cli_replay_options + 1; !skips && entry->long_name; entry++)
    if (cli_is_given(options, entry->long_name))
      return cli_fail(CLI_BAD_INPUT, "--%s would change the results, so it needs --compute skip", entry->long_name);
  if (skips && cli_is_given(options, "outputs"))
    return cli_fail(CLI_BAD_INPUT, "--outputs: with --compute skip there are no results to save");
  int most_trips = 0;
  *out_replay = (tutti_replay_options){.scale = skips};
  CLI_TRY(cli_count(options, "max-trips", &most_trips));
  out_replay->most_trips = most_trips;
  CLI_TRY(cli_number_above(options, "scale-bytes", 0, &out_replay->scale));
  return out_replay->scale <= 1
             ? CLI_OK
             : cli_fail(CLI_BAD_INPUT, "--scale-bytes: expected at most 1, found %g", out_replay->scale);
}

static double one_digit(double value) {
  const double unit = pow(10, floor(log10(value)));
  return floor(value / unit) * unit;
}

/* What is evaluated does not shrink, so a guess is tried before it is offered. Gives 0 if none fits. */
static double scale_that_fits(tutti_runtime *runtime, const tutti_plan *source, tutti_replay_options replay) {
  enum { GUESSES = 8 };
  for (int guess = 0; guess < GUESSES; guess++) {
    g_autoptr(tutti_plan) plan = NULL;
    tutti_error_free(tutti_plan_create_replay(source, &replay, &plan));
    const double room = plan ? tutti_runtime_room_for(runtime, plan) : 0;
    if (room >= 1) return guess ? replay.scale : 0;
    if (room <= 0) break;
    replay.scale = one_digit(replay.scale * room);
  }
  return 0;
}

cli_status cli_load_replay(const cli_options *options, tutti_replay_options replay, tutti_runtime *runtime,
                           tutti_plan **plan, tutti_executable **out_executable) {
  g_autoptr(tutti_plan) source = g_steal_pointer(plan);
  g_autoptr(tutti_topology) topology = NULL;
  CLI_TRY(cli_topology(options, runtime, cli_device_count(source), &topology));
  replay.topology = topology;
  CLI_TRY(cli_check(tutti_plan_create_replay(source, &replay, plan), NULL));
  const char *warning = tutti_plan_describe(*plan).warning;
  if (warning && tutti_runtime_process(runtime) == 0) cli_note("warning: %s", warning);
  tutti_error *error = tutti_executable_load(runtime, *plan, out_executable);
  if (!error) tutti_executable_time_collectives(*out_executable);
  const double scale =
      error && tutti_error_code(error) == TUTTI_ERROR_RESOURCE ? scale_that_fits(runtime, source, replay) : 0;
  if (scale == 0) return cli_check(error, NULL);
  cli_error("%s; --scale-bytes %g fits", tutti_error_message(error), scale);
  tutti_error_free(error);
  return CLI_FAILED;
}

enum { MOST_RUNS = 101, ENOUGH_US = 50000 };

typedef struct timed_collective {
  tutti_timing so_far;
  double times_us[MOST_RUNS];
} timed_collective;

static double median(double *values, int count) {
  qsort(values, (size_t)count, sizeof *values, cli_compare_doubles);
  return values[(count - 1) / 2];
}

/* The first runs take page faults, and begin before the system has spread the threads over the cores. So a short replay
 * runs several times. All processes get the same times, and so stop together. */
tutti_error *cli_time_replay(const tutti_plan *plan, tutti_executable *executable, int repeat,
                             cli_replay_times **out_times) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  const int count = info.collectives + info.sends;
  g_autofree timed_collective *samples = g_new0(timed_collective, count);
  g_autofree cli_replay_times *times = g_malloc0(sizeof *times + (size_t)count * sizeof(tutti_timing));
  double whole_us[MOST_RUNS];
  for (double total_us = 0; times->runs < (count ? MOST_RUNS : 1) && total_us < ENOUGH_US; times->runs++) {
    tutti_error *error = tutti_executable_run(executable, repeat, &whole_us[times->runs]);
    if (error) return error;
    total_us += whole_us[times->runs] * repeat;
    for (int i = 0; i < count; i++) {
      const tutti_timing before = samples[i].so_far, now = samples[i].so_far = tutti_executable_timing(executable, i);
      if (times->runs == 0) times->timings[i] = now;
      samples[i].times_us[times->runs] =
          (now.time_us * (double)now.executions - before.time_us * (double)before.executions) /
          (double)MAX(now.executions - before.executions, 1);
    }
  }
  times->time_us = median(whole_us, times->runs);
  for (int i = 0; i < count; i++) times->timings[i].time_us = median(samples[i].times_us, times->runs);
  *out_times = g_steal_pointer(&times);
  return NULL;
}

static const char *op_of(const tutti_plan *plan, int index) {
  return index < tutti_plan_describe(plan).collectives ? tutti_op_name(tutti_plan_collective(plan, index).op) : "send";
}

void cli_print_timings(const tutti_plan *plan, const cli_replay_times *times) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  for (int i = 0; i < info.note_count; i++) cli_print_line("note: %s", info.notes[i]);
  if (info.collectives + info.sends == 0) return;
  g_autoptr(tutti_table) table = tutti_table_create("llrlrrrr");
  tutti_table_row(table,
                  (const char *[]){"collective", "op", "bytes", "algorithm", "runs", "predicted", "measured", "ratio"});
  for (int i = 0; i < info.collectives + info.sends; i++) {
    const tutti_collective_info each = tutti_plan_collective(plan, i);
    const tutti_timing timing = times->timings[i];
    g_autofree char *runs = g_strdup_printf("%" PRId64, timing.executions);
    g_autofree char *ratio =
        timing.executions && each.time_us > 0 ? g_strdup_printf("%.2f", timing.time_us / each.time_us) : NULL;
    tutti_table_row(
        table, (const char *[]){each.name, op_of(plan, i), tutti_bytes_label(each.bytes).text,
                                tutti_algorithm_name(each.algorithm), runs, tutti_time_label(each.time_us).text,
                                timing.executions ? tutti_time_label(timing.time_us).text : "-", ratio ? ratio : "-"});
  }
  putchar('\n');
  cli_print_table(table);
}

void cli_add_timings(const tutti_plan *plan, const cli_replay_times *times, json_t *result) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  json_t *notes = json_array(), *collectives = json_array();
  for (int i = 0; i < info.note_count; i++) json_array_append_new(notes, cli_json_text(info.notes[i]));
  for (int i = 0; i < info.collectives + info.sends; i++) {
    const tutti_collective_info each = tutti_plan_collective(plan, i);
    const tutti_timing timing = times->timings[i];
    json_array_append_new(
        collectives, json_pack("{sosssIsssIsfso}", "name", cli_json_text(each.name), "op", op_of(plan, i), "bytes",
                               (json_int_t)each.bytes, "algorithm", tutti_algorithm_name(each.algorithm), "executions",
                               (json_int_t)timing.executions, "predicted_us", each.time_us, "measured_us",
                               timing.executions ? json_real(timing.time_us) : json_null()));
  }
  json_object_update_new(result, json_pack("{soso}", "notes", notes, "collectives", collectives));
  if (info.warning) json_object_set_new(result, "warning", cli_json_text(info.warning));
}
