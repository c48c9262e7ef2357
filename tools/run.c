/* tutti run */

#include "tools/common/agreement.h"
#include "tools/common/paths.h"
#include "tools/common/program.h"
#include "tools/common/replay.h"
#include "tools/common/run_data.h"
#include "tools/common/runtime_setup.h"
#include "tools/common/signals.h"

static const GOptionEntry own_options[] = {
    CLI_VALUE("inputs", "DIR", "Read inputs from 0.npy, 1.npy, ...; axis 0 is the device (default: generated data)"),
    CLI_VALUE("outputs", "DIR", "Write the results to 0.npy, 1.npy, ...; axis 0 is the device"),
    CLI_VALUE("repeat", "N", "Execute N times, and report the mean time"),
    CLI_VALUE("trace", "FILE", "Save the measured timeline, for Perfetto"),
    CLI_FLAG("force", "Run even if tutti check finds an error, or collectives that could be mismatched"),
    CLI_FLAG("verbose", "List the cliques and the connections on standard error"),
    {0},
};

static const cli_syntax syntax = {
    "PROGRAM|PLAN",
    "Plans a program for this machine and runs it, or runs a plan that tutti plan -o saved.",
    "  tutti run examples/grad_sync.json\n"
    "  tutti run module.hlo --replicas 2 --partitions 4 --inputs in --outputs out\n"
    "  tutti run examples/grad_sync.json --algorithm tree --protocol ll128 --repeat 10\n"
    "  tutti run examples/fsdp_loop.json --compute skip --scale-bytes 0.5 --max-trips 2\n"
    "  mpirun -n 2 tutti run examples/grad_sync.json --transport tcp --verbose\n",
    {own_options, cli_replay_options, cli_backend_options, cli_runtime_options, cli_job_options, cli_program_options,
     cli_choice_options},
};

static void explain_predictions(const cli_options *options, const tutti_runtime *runtime, int devices) {
  if (!g_str_equal(tutti_runtime_backend(runtime), "host") || cli_is_given(options, "topology")) return;
  puts("\nThe predictions are rough, since the host preset assumes idle cores with another machine's speeds.");
  const int cores = tutti_runtime_processor(runtime, 0).cores;
  if (devices > cores && tutti_runtime_process_count(runtime) == 1)
    printf("Both columns include the wait for a core, since %d devices share %d.\n", devices, cores);
}

static cli_status report(const cli_options *options, const tutti_runtime *runtime, const tutti_plan *plan,
                         tutti_executable *executable, const cli_replay_times *replay, int repeat, double time_us) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  const int devices = cli_device_count(plan);
  g_autoptr(json_t) transports = json_array();
  cli_add_transports(plan, executable, transports);
  if (cli_wants_json(options)) {
    json_t *json = cli_runtime_json(runtime, transports);
    json_object_update_new(json, json_pack("{sisisf}", "devices", devices, "repeat", repeat, "time_us", time_us));
    if (replay) cli_add_timings(plan, replay, json);
    cli_print_json(json);
    return CLI_OK;
  }
  const int count = info.collectives + info.sends;
  printf("%s %d collective%s on %d %s device%s in %s", replay ? "replayed" : "ran", count, count == 1 ? "" : "s",
         devices, tutti_runtime_backend(runtime), devices == 1 ? "" : "s", tutti_time_label(time_us).text);
  if (repeat > 1) printf(", the mean of %d executions", repeat);
  if (replay && replay->runs > 1) printf(", the median of %d replays", replay->runs);
  g_autofree char *job = cli_describe_job(runtime, transports);
  if (tutti_runtime_process_count(runtime) > 1) printf(", with %s", job);
  putchar('\n');
  if (replay) cli_print_timings(plan, replay);
  if (replay && count) explain_predictions(options, runtime, devices);
  return cli_is_given(options, "outputs") ? CLI_OK : cli_preview_outputs(plan, executable);
}

/* `out_replay` is NULL unless the plan is a replay. */
static cli_status execute(const tutti_plan *plan, tutti_executable *executable, int repeat,
                          cli_replay_times **out_replay, double *out_time_us) {
  G_GNUC_UNUSED g_auto(cli_guard) guard = cli_guard_run(executable);
  const cli_status status = cli_check(out_replay ? cli_time_replay(plan, executable, repeat, out_replay)
                                                 : tutti_executable_run(executable, repeat, out_time_us),
                                      NULL);
  if (out_replay && *out_replay) *out_time_us = (*out_replay)->time_us;
  return status != CLI_OK || cli_is_interrupted() ? CLI_FAILED : CLI_OK;
}

static cli_status save(const cli_options *options, const tutti_runtime *runtime, const tutti_plan *plan,
                       tutti_executable *executable) {
  const char *outputs = cli_value(options, "outputs"), *path = cli_value(options, "trace");
  g_autoptr(cli_transaction) files = cli_transaction_create();
  if (outputs) CLI_TRY(cli_write_outputs(runtime, plan, executable, outputs, files));
  int64_t left_out = 0;
  g_autoptr(cli_text) trace =
      path && tutti_runtime_process(runtime) == 0 ? tutti_executable_trace(executable, &left_out) : NULL;
  if (trace) CLI_TRY(cli_transaction_add_text(files, path, trace));
  CLI_TRY(cli_transaction_commit(files));
  if (left_out) cli_note("%s is truncated: it leaves out the last %" PRId64 " events", path, left_out);
  return CLI_OK;
}

/* Every process comes to the same verdict, and the first tells it. */
static cli_status refuse_hangs(const cli_options *options, const tutti_runtime *runtime, const tutti_plan *plan) {
  if (cli_is_given(options, "force")) return CLI_OK;
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plan);
  g_autoptr(cli_text) messages = tutti_findings_to_text(findings);
  if (tutti_runtime_process(runtime) == 0) fputs(messages, stderr);
  const bool must_hang = tutti_findings_verdict(findings) == TUTTI_VERDICT_ERROR;
  if (!must_hang && !tutti_findings_ambiguity(findings)) return CLI_OK;
  cli_note("%s %s, so it is not run; --force runs it anyway", tutti_plan_describe(plan).name,
           must_hang ? "cannot finish" : "may swap the data of look-alike collectives");
  return CLI_FAILED;
}

/* What became of --reproducible and --optimize. */
static void report_planning(const cli_options *options, const tutti_plan *plan) {
  const tutti_plan_info info = tutti_plan_describe(plan);
  for (int i = 0; i < info.fallback_count; i++) cli_note("warning: %s", info.notes[info.first_fallback + i]);
  if (!cli_is_given(options, "optimize")) return;
  g_autoptr(cli_text) savings = tutti_plan_to_savings(plan);
  fputs(savings, cli_wants_json(options) ? stderr : stdout);
}

static cli_status load(tutti_runtime *runtime, const tutti_plan *plan, tutti_executable **out_executable) {
  tutti_error *error = tutti_executable_load(runtime, plan, out_executable);
  if (!error || tutti_error_code(error) != TUTTI_ERROR_UNSUPPORTED) return cli_check(error, NULL);
  cli_error("%s; if only compute cannot run, --compute skip times the communication alone", tutti_error_message(error));
  tutti_error_free(error);
  return CLI_FAILED;
}

cli_status cli_run(char **arguments) {
  g_autoptr(cli_options) options = NULL;
  g_autoptr(tutti_plan) plan = NULL;
  g_autoptr(tutti_runtime) runtime = NULL;
  g_autoptr(tutti_executable) executable = NULL;
  int repeat = 1;
  tutti_replay_options replay;
  CLI_TRY(cli_parse(&syntax, arguments, &options));
  CLI_TRY(cli_count(options, "repeat", &repeat));
  CLI_TRY(cli_read_replay_options(options, &replay));
  const bool is_replay = replay.scale > 0;
  CLI_TRY(cli_create_runtime(options, false, &runtime));
  CLI_TRY(cli_plan_file(options, cli_operand(options), runtime, &plan));
  CLI_TRY(cli_check_paths(options, tutti_plan_describe(plan).inputs, tutti_plan_describe(plan).outputs));
  CLI_TRY(refuse_hangs(options, runtime, plan));
  if (tutti_runtime_process(runtime) == 0) report_planning(options, plan);
  CLI_TRY(is_replay ? cli_load_replay(options, replay, runtime, &plan, &executable) : load(runtime, plan, &executable));
  const bool is_first = tutti_runtime_process(runtime) == 0;
  g_autoptr(cli_text) cliques =
      is_first && cli_is_given(options, "verbose") ? tutti_runtime_list_cliques(runtime) : NULL;
  if (cliques) fputs(cliques, stderr);
  if (cliques) cli_list_connections(runtime, plan, executable);
  const char *inputs = cli_value(options, "inputs"), *outputs = cli_value(options, "outputs");
  if (inputs || !is_replay)
    CLI_TRY(inputs ? cli_read_inputs(runtime, plan, executable, inputs) : cli_seed_inputs(runtime, plan, executable));
  if (inputs) CLI_TRY(cli_compare_inputs(runtime, inputs, tutti_plan_describe(plan).inputs));
  const char *trace = cli_value(options, "trace");
  if (outputs && is_first) CLI_TRY(cli_claim_outputs(plan, outputs));
  if (trace && is_first) CLI_TRY(cli_check_writable(trace));
  if (trace) tutti_executable_record(executable, 0);
  double time_us = 0;
  g_autofree cli_replay_times *times = NULL;
  CLI_TRY(execute(plan, executable, repeat, is_replay ? &times : NULL, &time_us));
  /* The other processes wait for the preview of the outputs, so a long trace must not come before it. */
  const bool previews_first = !outputs && !cli_wants_json(options) && tutti_runtime_process_count(runtime) > 1;
  if (!previews_first) CLI_TRY(save(options, runtime, plan, executable));
  CLI_TRY(report(options, runtime, plan, executable, times, repeat, time_us));
  return previews_first ? save(options, runtime, plan, executable) : CLI_OK;
}
