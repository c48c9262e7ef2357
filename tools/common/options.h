/* The command line of a subcommand. Options may come before or after its operands. */
#ifndef TUTTI_TOOLS_COMMON_OPTIONS_H
#define TUTTI_TOOLS_COMMON_OPTIONS_H

#include "tools/common/cli.h"

/* Values are taken as file names, which GLib leaves as they are in any locale, and are checked where they are used. */
#define CLI_VALUE(name, placeholder, description) \
  { name, 0, 0, G_OPTION_ARG_FILENAME, NULL, description, placeholder }
#define CLI_LIST(name, placeholder, description) \
  { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, NULL, description, placeholder }
#define CLI_FLAG(name, description) \
  { name, 0, 0, G_OPTION_ARG_NONE, NULL, description, NULL }

typedef struct cli_syntax {
  const char *operand; /* NULL if it takes none. "[A]" may be left out, and "A..." repeated. */
  const char *summary, *examples;
  const GOptionEntry *options[8]; /* Lists that end with a zeroed entry. */
} cli_syntax;

typedef struct cli_options cli_options;

/* `arguments` starts with the subcommand's name. Every subcommand takes --format and --help. */
cli_status cli_parse(const cli_syntax *syntax, char **arguments, cli_options **out_options);
void cli_options_free(cli_options *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cli_options, cli_options_free)

char *const *cli_operands(const cli_options *options); /* They end with NULL. */
const char *cli_subcommand(const cli_options *options);
const GOptionEntry *cli_entries(const cli_options *options); /* All that the subcommand has. */
const char *cli_operand(const cli_options *options);
bool cli_wants_json(const cli_options *options);
/* An option that is not given, or that the subcommand does not have, gives false or NULL. */
bool cli_is_given(const cli_options *options, const char *name);
const char *cli_value(const cli_options *options, const char *name); /* Of a list, the last. */
char **cli_list(const cli_options *options, const char *name);

/* These leave *value as it is if the option is not given. */
cli_status cli_count(const cli_options *options, const char *name, int *value); /* 1 or more. */
cli_status cli_number_above(const cli_options *options, const char *name, double bound, double *value);
cli_status cli_bytes(const cli_options *options, const char *name, int64_t *value); /* 4096, 64K, 1.5GiB, 2MB. */

#endif
