#include "tools/common/cli.h"

#include <errno.h>
#include <sys/resource.h>

#include "base/printable.h"

static int own_process = -1; /* The process's number, if there are several. */

static G_GNUC_PRINTF(3, 0) void put_line(FILE *file, const char *prefix, const char *format, va_list arguments) {
  g_autofree char *line = tutti_printable_v(format, arguments);
  fprintf(file, "%s%s\n", prefix, line);
}

void cli_set_process(int process) { own_process = process; }

void cli_error(const char *format, ...) {
  g_autofree char *prefix = own_process < 0 ? g_strdup("tutti: ") : g_strdup_printf("tutti[%d]: ", own_process);
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  put_line(stderr, prefix, format, arguments);
  va_end(arguments);
}

void cli_note(const char *format, ...) {
  if (own_process > 0) return;
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  put_line(stderr, "tutti: ", format, arguments);
  va_end(arguments);
}

const char *cli_strerror(int cause) {
  struct rlimit limit;
  if (cause != EMFILE || getrlimit(RLIMIT_NOFILE, &limit) != 0) return g_strerror(cause);
  g_autofree char *text =
      g_strdup_printf("too many open files for the limit of %ju; raise ulimit -n", (uintmax_t)limit.rlim_cur);
  return g_intern_string(text);
}

void cli_print_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  put_line(stdout, "", format, arguments);
  va_end(arguments);
}

void cli_print_table(const tutti_table *table) {
  g_autoptr(GString) text = g_string_new(NULL);
  tutti_table_append_to(table, text);
  fputs(text->str, stdout);
}

json_t *cli_json_text(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string(valid);
}

cli_status cli_check(tutti_error *error, const char *context) {
  if (!error) return CLI_OK;
  cli_error("%s%s%s", context ? context : "", context ? ": " : "", tutti_error_message(error));
  const cli_status status = tutti_error_code(error) == TUTTI_ERROR_INVALID ? CLI_BAD_INPUT : CLI_FAILED;
  tutti_error_free(error);
  return status;
}

void cli_print_json(json_t *json) {
  g_autofree char *text = json_dumps(json, JSON_INDENT(2) | JSON_ENSURE_ASCII);
  for (const char *at = text; at && *at; at++)
    if (*at == '\x7F') /* The one control code that jansson lets through. */
      fputs("\\u007F", stdout);
    else
      putchar(*at);
  putchar('\n');
  json_decref(json);
}

char *cli_array_text(tutti_array_info info) {
  GString *text = g_string_append_c(g_string_new(tutti_type_name(info.type)), '[');
  for (int i = 0; i < info.rank; i++) g_string_append_printf(text, "%s%" PRId64, i ? "," : "", info.dims[i]);
  return g_string_free(g_string_append_c(text, ']'), FALSE);
}
