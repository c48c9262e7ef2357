#include "tools/running.h"

const GOptionEntry cli_runtime_options[] = {
    CLI_VALUE("backend", "host", "Where to run"),
    CLI_VALUE("timeout", "SECONDS", "Longest wait with no progress (default 300)"),
    {0},
};

cli_status cli_create_runtime(const cli_options *options, bool pin_threads, tutti_runtime **out_runtime) {
  tutti_runtime_options wanted = {.backend = cli_value(options, "backend"), .pin_threads = pin_threads};
  CLI_TRY(cli_number_above(options, "timeout", 0, &wanted.timeout_seconds));
  return cli_check(tutti_runtime_create(&wanted, out_runtime), "--backend");
}

json_t *cli_runtime_json(const tutti_runtime *runtime) {
  return json_pack("{sssis[]}", "backend", tutti_runtime_backend(runtime), "processes", 1, "transports");
}

cli_status cli_allocate(tutti_array_info info, char **out_data) {
  *out_data = g_try_malloc((gsize)MAX(info.bytes, 1));
  return *out_data ? CLI_OK : cli_fail(CLI_FAILED, "no memory for an array of %s", tutti_bytes_label(info.bytes).text);
}
