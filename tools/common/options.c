#include "tools/common/options.h"

#include <math.h>
#include <string.h>

enum { MAX_OPTIONS = 48 };

struct cli_options {
  char **arguments; /* What is left after the options: the subcommand and its operand. */
  int count;
  GOptionEntry entries[MAX_OPTIONS + 1];
  union slot {
    gboolean flag;
    char *value;
    char **list;
  } slots[MAX_OPTIONS];
};

static const GOptionEntry common_options[] = {
    CLI_VALUE("format", "text|json", "Output format (default text)"),
    {"help", 'h', 0, G_OPTION_ARG_NONE, NULL, "Show this help", NULL},
    {0},
};

static void add_entries(cli_options *options, const GOptionEntry *entries) {
  for (; entries && entries->long_name; entries++, options->count++) {
    g_assert(options->count < MAX_OPTIONS);
    options->entries[options->count] = *entries;
    options->entries[options->count].arg_data = &options->slots[options->count];
  }
}

static void print_help(const cli_syntax *syntax, const cli_options *options) {
  printf("Usage: tutti %s %s%s[OPTIONS]\n\n%s\n\nOptions:\n", options->arguments[0],
         syntax->operand ? syntax->operand : "", syntax->operand ? " " : "", syntax->summary);
  g_autoptr(tutti_table) table = tutti_table_create("ll");
  for (const GOptionEntry *entry = options->entries; entry->long_name; entry++) {
    g_autofree char *brief = entry->short_name ? g_strdup_printf("-%c, ", entry->short_name) : g_strdup("");
    tutti_table_cell(table, "  %s--%s %s", brief, entry->long_name,
                     entry->arg_description ? entry->arg_description : "");
    tutti_table_cell(table, "%s", entry->description);
  }
  cli_print_table(table);
  printf("\nExamples:\n%s", syntax->examples);
}

static cli_status check_operands(const cli_syntax *syntax, char **left) {
  if (left[1] && strcmp(left[1], "--") == 0) { /* GLib keeps it before an operand that looks like an option. */
    g_free(left[1]);
    memmove(left + 1, left + 2, g_strv_length(left + 2) * sizeof *left + sizeof *left);
  }
  if (!syntax->operand)
    return left[1] ? cli_fail(CLI_BAD_INPUT, "expected only options, found \"%s\"", left[1]) : CLI_OK;
  if (!left[1] && *syntax->operand == '[') return CLI_OK;
  if (!left[1]) return cli_fail(CLI_BAD_INPUT, "expected %s; see tutti %s --help", syntax->operand, left[0]);
  if (left[2] && !g_str_has_suffix(syntax->operand, "..."))
    return cli_fail(CLI_BAD_INPUT, "expected one %s, found \"%s\" and \"%s\"", syntax->operand, left[1], left[2]);
  return CLI_OK;
}

cli_status cli_parse(const cli_syntax *syntax, char **arguments, cli_options **out_options) {
  cli_options *options = *out_options = g_new0(cli_options, 1);
  for (size_t i = 0; i < G_N_ELEMENTS(syntax->options); i++) add_entries(options, syntax->options[i]);
  add_entries(options, common_options);
  options->arguments = g_strdupv(arguments);
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_autoptr(GError) error = NULL;
  g_option_context_set_help_enabled(context, FALSE);
  g_option_context_add_main_entries(context, options->entries, NULL);
  if (!g_option_context_parse_strv(context, &options->arguments, &error))
    return cli_fail(CLI_BAD_INPUT, "%s; see tutti %s --help", error->message, arguments[0]);
  if (cli_is_given(options, "help")) {
    print_help(syntax, options);
    return CLI_HELPED;
  }
  const char *format = cli_value(options, "format");
  if (format && strcmp(format, "text") != 0 && !cli_wants_json(options))
    return cli_fail(CLI_BAD_INPUT, "--format: expected text or json, found \"%s\"", format);
  return check_operands(syntax, options->arguments);
}

void cli_options_free(cli_options *options) {
  for (int i = 0; i < options->count; i++) {
    if (options->entries[i].arg == G_OPTION_ARG_FILENAME) g_free(options->slots[i].value);
    if (options->entries[i].arg == G_OPTION_ARG_FILENAME_ARRAY) g_strfreev(options->slots[i].list);
  }
  g_strfreev(options->arguments);
  g_free(options);
}

static union slot slot_of(const cli_options *options, const char *name) {
  for (int i = 0; i < options->count; i++)
    if (strcmp(options->entries[i].long_name, name) == 0) return options->slots[i];
  return (union slot){.value = NULL};
}

char *const *cli_operands(const cli_options *options) { return options->arguments + 1; }
const char *cli_subcommand(const cli_options *options) { return options->arguments[0]; }
const GOptionEntry *cli_entries(const cli_options *options) { return options->entries; }
const char *cli_operand(const cli_options *options) { return options->arguments[1]; }
bool cli_wants_json(const cli_options *options) { return g_strcmp0(cli_value(options, "format"), "json") == 0; }
bool cli_is_given(const cli_options *options, const char *name) { return slot_of(options, name).value != NULL; }
char **cli_list(const cli_options *options, const char *name) { return slot_of(options, name).list; }

const char *cli_value(const cli_options *options, const char *name) {
  const union slot slot = slot_of(options, name);
  for (int i = 0; slot.list && i < options->count; i++)
    if (options->entries[i].arg == G_OPTION_ARG_FILENAME_ARRAY && options->slots[i].list == slot.list)
      return slot.list[g_strv_length(slot.list) - 1];
  return slot.value;
}

cli_status cli_count(const cli_options *options, const char *name, int *value) {
  const char *text = cli_value(options, name);
  gint64 count;
  if (!text) return CLI_OK;
  if (!g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &count, NULL))
    return cli_fail(CLI_BAD_INPUT, "--%s: expected a whole number from 1 to %d, found \"%s\"", name, INT32_MAX, text);
  *value = (int)count;
  return CLI_OK;
}

cli_status cli_number_above(const cli_options *options, const char *name, double bound, double *value) {
  const char *text = cli_value(options, name);
  char *end;
  if (!text) return CLI_OK;
  *value = g_ascii_strtod(text, &end);
  if (!*end && isfinite(*value) && *value > bound) return CLI_OK;
  return cli_fail(CLI_BAD_INPUT, "--%s: expected a number above %g, found \"%s\"", name, bound, text);
}

/* As in GNU tools, K, Ki and KiB are 1024 and KB is 1000. 0 if `unit` is none of them. */
static double unit_size(const char *unit) {
  static const char prefixes[] = "KMGTP";
  if (!*unit || g_ascii_strcasecmp(unit, "B") == 0) return 1;
  const char *prefix = strchr(prefixes, g_ascii_toupper(*unit));
  const bool is_decimal = g_ascii_strcasecmp(unit + 1, "B") == 0;
  const bool is_binary = !unit[1] || g_ascii_strcasecmp(unit + 1, "i") == 0 || g_ascii_strcasecmp(unit + 1, "iB") == 0;
  if (!prefix || !(is_decimal || is_binary)) return 0;
  return pow(is_decimal ? 1000 : 1024, (double)(prefix - prefixes + 1));
}

cli_status cli_bytes(const cli_options *options, const char *name, int64_t *value) {
  const char *text = cli_value(options, name);
  if (!text || g_ascii_string_to_signed(text, 10, 0, INT64_C(1) << 62, value, NULL)) return CLI_OK;
  char *end;
  const double number = g_ascii_strtod(text, &end), unit = unit_size(end + (*end == ' '));
  if (end == text || unit == 0 || !(number >= 0 && number * unit <= 0x1p62))
    return cli_fail(CLI_BAD_INPUT,
                    "--%s: expected a size such as 4096, 64K or 1GiB, up to the limit of 2^62 bytes; found \"%s\"",
                    name, text);
  if (unit == 1 && number != floor(number))
    return cli_fail(CLI_BAD_INPUT, "--%s: expected a whole number of bytes, found \"%s\"", name, text);
  *value = llround(number * unit);
  return CLI_OK;
}
