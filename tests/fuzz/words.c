/* Fuzzes the parsers of command-line values. Each gets the same text. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "tools/common/options.h"

static void read_numbers(char *text) {
  static const GOptionEntry entries[] = {CLI_VALUE("value", "TEXT", "Any"), {0}};
  static const cli_syntax syntax = {.summary = "", .examples = "", .options = {entries}};
  g_autoptr(cli_options) options = NULL;
  int64_t bytes = 0;
  int count = 1;
  double number = 1;
  if (cli_parse(&syntax, (char *[]){"fuzz", "--value", text, NULL}, &options) != CLI_OK) return;
  if (cli_bytes(options, "value", &bytes) == CLI_OK) g_assert_cmpint(bytes, >=, 0);
  if (cli_count(options, "value", &count) == CLI_OK) g_assert_cmpint(count, >, 0);
  if (cli_number_above(options, "value", 0, &number) == CLI_OK) g_assert_cmpfloat(number, >, 0);
}

static void read_groups(const char *text) {
  tutti_groups *groups, *resolved = NULL;
  tutti_assignment *assignment;
  if (!succeeds(tutti_assignment_parse(text, strlen(text), NULL, &assignment)))
    g_assert_true(succeeds(tutti_assignment_create(4, 2, NULL, &assignment)));
  if (succeeds(tutti_groups_parse(text, &groups)) &&
      succeeds(tutti_groups_resolve(groups, strlen(text) % 4, assignment, &resolved)))
    tutti_text_free(tutti_groups_to_text(resolved, 20));
  tutti_groups_free(groups);
  tutti_groups_free(resolved);
  tutti_assignment_free(assignment);
}

static void read_settings(const char *text) {
  static tutti_topology *topology;
  if (!topology) g_assert_true(succeeds(tutti_topology_load("h100", &topology)));
  const tutti_cost_query query = {TUTTI_ALL_GATHER, 1 << 20, 2, 8, .groups = 1};
  succeeds(tutti_cost_xla(topology, &query, text, NULL, &(tutti_xla_estimate){0}));
  succeeds(tutti_cost_xla(topology, &query, NULL, text, &(tutti_xla_estimate){0}));
  g_autoptr(tutti_runtime) runtime = NULL;
  succeeds(tutti_runtime_create(&(tutti_runtime_options){.backend_options = (const char *[]){text, NULL}}, &runtime));
  g_auto(GStrv) halves = g_strsplit(text, "=", 2);
  g_autoptr(tutti_topology) changed = NULL;
  if (halves[0] && halves[1] && succeeds(tutti_topology_parse("{\"extends\":\"host\"}", 18, NULL, &changed)))
    succeeds(tutti_topology_set(changed, halves[0], halves[1]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
  read_numbers(text);
  read_groups(text);
  read_settings(text);
  succeeds(tutti_op_parse(text, &(tutti_op){0}));
  succeeds(tutti_type_parse(text, &(tutti_type){0}));
  succeeds(tutti_algorithm_parse(text, &(tutti_algorithm){0}));
  return 0;
}
