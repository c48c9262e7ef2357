#include "tools/cli.h"

#include <errno.h>

static int speaker = -1; /* The process's number, if there are several. */

static G_GNUC_PRINTF(3, 0) void put_line(FILE *file, const char *prefix, const char *format, va_list arguments) {
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  for (char *at = line; *at; at++)
    if (g_ascii_iscntrl(*at)) *at = '?';
  fprintf(file, "%s%s\n", prefix, line);
}

void cli_speak_as(int process) { speaker = process; }

void cli_complain(const char *format, ...) {
  g_autofree char *prefix = speaker < 0 ? g_strdup("tutti: ") : g_strdup_printf("tutti[%d]: ", speaker);
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  put_line(stderr, prefix, format, arguments);
  va_end(arguments);
}

void cli_say(const char *format, ...) {
  if (speaker > 0) return;
  va_list arguments;
  va_start(arguments, format);
  fflush(stdout);
  put_line(stderr, "tutti: ", format, arguments);
  va_end(arguments);
}

void cli_print_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  put_line(stdout, "", format, arguments);
  va_end(arguments);
}

json_t *cli_json_text(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string(valid);
}

cli_status cli_check(tutti_error *error, const char *context) {
  if (!error) return CLI_OK;
  cli_complain("%s%s%s", context ? context : "", context ? ": " : "", tutti_error_message(error));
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

/* A file is replaced whole or not at all. A pipe, a device or a link must stay what it is, so it is written through. */
cli_status cli_save(const char *path, const char *text) {
  if (g_str_equal(path, "-")) return cli_fail(CLI_BAD_INPUT, "expected the name of a file to save to, found -");
  g_autoptr(GError) error = NULL;
  if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
      (g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS)))
    return g_file_set_contents(path, text, -1, &error)
               ? CLI_OK
               : cli_fail(CLI_FAILED, "cannot save %s: %s", path, error->message);
  FILE *file = fopen(path, "w");
  const bool written = file && fputs(text, file) >= 0;
  return file && fclose(file) == 0 && written ? CLI_OK
                                              : cli_fail(CLI_FAILED, "cannot save %s: %s", path, g_strerror(errno));
}
