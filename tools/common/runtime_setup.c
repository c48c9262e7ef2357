/* Creates a runtime from the command's options. */
#include "tools/common/runtime_setup.h"

#include "tools/common/agreement.h"

const GOptionEntry cli_backend_options[] = {
    CLI_VALUE("backend", "NAME", "Back end: host (the default), hip, cuda or simt"),
    CLI_LIST("backend-option", "KEY=VALUE", "Set an option of the back end; may be repeated"),
    {0},
};

const GOptionEntry cli_runtime_options[] = {
    CLI_VALUE("timeout", "SECONDS", "Fail after this long without progress (default 300)"),
    {0},
};

static void print_warning(G_GNUC_UNUSED void *context, G_GNUC_UNUSED tutti_log_level level, const char *message) {
  cli_note("warning: %s", message);
}

/* A benchmark loads many plans, and its table shows each fallback protocol, so it logs no warnings. */
cli_status cli_create_runtime(const cli_options *options, bool is_benchmark, tutti_runtime **out_runtime) {
  const tutti_job_options job = cli_read_job_options(options);
  tutti_runtime_options wanted = {.backend = cli_value(options, "backend"),
                                  .pin_threads = is_benchmark,
                                  .backend_options = (const char *const *)cli_list(options, "backend-option"),
                                  .job = &job,
                                  .logger = {is_benchmark ? NULL : print_warning, .level = TUTTI_LOG_WARNING},
                                  .allow_ambiguous = !is_benchmark && cli_is_given(options, "force")};
  CLI_TRY(cli_number_above(options, "timeout", 0, &wanted.timeout_seconds));
  CLI_TRY(cli_check(tutti_runtime_create(&wanted, out_runtime), NULL));
  return cli_compare_options(options, *out_runtime);
}

json_t *cli_runtime_json(const tutti_runtime *runtime, json_t *transports) {
  return json_pack("{sssisO}", "backend", tutti_runtime_backend(runtime), "processes",
                   tutti_runtime_process_count(runtime), "transports", transports);
}
