#include "tools/cli.h"

void cli_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  for (char *at = message; *at; at++)
    if (g_ascii_iscntrl(*at)) *at = '?';
  fflush(stdout);
  fprintf(stderr, "tutti: %s\n", message);
}

cli_status cli_check(tutti_error *error, const char *context) {
  if (!error) return CLI_OK;
  cli_say("%s%s%s", context ? context : "", context ? ": " : "", tutti_error_message(error));
  const cli_status status = tutti_error_code(error) == TUTTI_ERROR_INVALID ? CLI_BAD_INPUT : CLI_FAILED;
  tutti_error_free(error);
  return status;
}

void cli_print_json(json_t *json) {
  json_dumpf(json, stdout, JSON_INDENT(2));
  putchar('\n');
  json_decref(json);
}

char *cli_array_text(tutti_array_info info) {
  GString *text = g_string_append_c(g_string_new(tutti_type_name(info.type)), '[');
  for (int i = 0; i < info.rank; i++) g_string_append_printf(text, "%s%" PRId64, i ? "," : "", info.dims[i]);
  return g_string_free(g_string_append_c(text, ']'), FALSE);
}
