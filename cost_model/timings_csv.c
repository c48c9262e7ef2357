/* A table with a header that names its columns, in any order. */
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "cost_model/measurements.h"

/* From the system on, they may be left out. */
typedef enum column {
  OP,
  NODES,
  DEVICES_PER_NODE,
  BYTES,
  TIME_US,
  SYSTEM,
  GROUPS,
  ALGORITHM,
  PROTOCOL,
  COLUMNS
} column;
static const char *const column_names[] = {"op",     "nodes",  "devices_per_node", "bytes",    "time_us",
                                           "system", "groups", "algorithm",        "protocol", NULL};
enum { ABSENT = -1 };

typedef struct header {
  char separator;
  guint width;
  int places[COLUMNS];
} header;

static GPtrArray *split_cells(const char *line, char separator) {
  GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
  for (const char *at = line;; at++) {
    GString *cell = g_string_new(NULL);
    for (bool is_quoted = false; *at && (is_quoted || *at != separator); at++)
      if (*at == '"')
        is_quoted = !is_quoted;
      else
        g_string_append_c(cell, *at);
    g_ptr_array_add(cells, g_strstrip(g_string_free(cell, FALSE)));
    if (!*at) return cells;
  }
}

static bool read_header(const char *line, header *out_header) {
  for (const char *separator = ",;\t"; *separator; separator++) {
    if (!strchr(line, *separator)) continue;
    g_autoptr(GPtrArray) cells = split_cells(line, *separator);
    header found = {*separator, cells->len, {0}};
    for (column each = 0; each < COLUMNS; each++) found.places[each] = ABSENT;
    for (guint i = 0; i < cells->len; i++) {
      g_autofree char *name = g_strdelimit(g_ascii_strdown(cells->pdata[i], -1), " -", '_');
      if (tutti_name_index(column_names, name) >= 0) found.places[tutti_name_index(column_names, name)] = (int)i;
    }
    if (found.places[TIME_US] == ABSENT) continue;
    *out_header = found;
    return true;
  }
  return false;
}

bool tutti_is_timings_csv(char **lines) {
  while (*lines && !read_header(*lines, &(header){0})) lines++;
  return *lines;
}

static tutti_error *read_number(const char *const *cells, column which, double most, double *out_value) {
  char *end;
  *out_value = g_ascii_strtod(cells[which], &end);
  if (*cells[which] && !*end && *out_value >= 0 && *out_value <= most &&
      (which == TIME_US || *out_value == floor(*out_value)))
    return NULL;
  return tutti_invalid("%s: expected a %s, found \"%.40s\"", column_names[which],
                       which == TIME_US ? "number with a decimal point, and no unit or grouping" : "whole number",
                       cells[which]);
}

static tutti_error *read_row(const char *const *cells, GArray *measurements) {
  double numbers[COLUMNS] = {[GROUPS] = 1};
  tutti_cost_query query = {.library = TUTTI_LIBRARY_NCCL};
  for (column each = NODES; each <= GROUPS; each++)
    if (each < SYSTEM || (each == GROUPS && *cells[each]))
      TUTTI_TRY(read_number(cells, each, each == BYTES || each == TIME_US ? 0x1p62 : INT32_MAX, &numbers[each]));
  g_autofree char *algorithm = g_ascii_strdown(cells[ALGORITHM], -1), *protocol = g_ascii_strdown(cells[PROTOCOL], -1);
  TUTTI_TRY(tutti_measured_op_parse(cells[OP], &query.op));
  if (*algorithm) TUTTI_TRY(tutti_algorithm_parse(algorithm, &query.algorithm));
  if (*protocol) TUTTI_TRY(tutti_protocol_parse(protocol, &query.protocol));
  query.bytes = (int64_t)numbers[BYTES];
  query.nodes = (int)numbers[NODES];
  query.devices_per_node = (int)numbers[DEVICES_PER_NODE];
  query.groups = (int)numbers[GROUPS];
  return tutti_add_measurement(measurements, (tutti_measurement){query, numbers[TIME_US]});
}

static tutti_error *read_line(const char *line, const header *header, const char *wanted, GPtrArray *systems,
                              GArray *measurements) {
  if (*line == '#' || !line[strspn(line, ",;\t \"")]) return NULL;
  g_autoptr(GPtrArray) all = split_cells(line, header->separator);
  while (all->len > header->width && !*(char *)all->pdata[all->len - 1]) g_ptr_array_remove_index(all, all->len - 1);
  if (all->len > header->width)
    return tutti_invalid("expected %u cells, as the header has, found %u", header->width, all->len);
  const char *cells[COLUMNS];
  for (column each = 0; each < COLUMNS; each++)
    cells[each] = (guint)header->places[each] < all->len ? all->pdata[header->places[each]] : "";
  if (header->places[SYSTEM] == ABSENT) return read_row(cells, measurements);
  if (!*cells[SYSTEM]) return tutti_invalid("system: expected a name, found none");
  if (!g_ptr_array_find_with_equal_func(systems, cells[SYSTEM], g_str_equal, NULL))
    g_ptr_array_add(systems, g_strdup(cells[SYSTEM]));
  return !wanted || g_ascii_strcasecmp(wanted, cells[SYSTEM]) == 0 ? read_row(cells, measurements) : NULL;
}

tutti_error *tutti_read_timings_csv(char **lines, const tutti_measurement_options *options, GArray *measurements) {
  g_autoptr(GPtrArray) systems = g_ptr_array_new_with_free_func(g_free);
  header header = {0};
  for (int i = 0; lines[i]; i++) {
    tutti_error *error = NULL;
    if (read_header(lines[i], &header)) {
      for (column each = 0; each < SYSTEM && !error; each++)
        if (header.places[each] == ABSENT)
          error = tutti_invalid("expected a column %s, found none", column_names[each]);
    } else if (header.separator) {
      error = read_line(lines[i], &header, options->system, systems, measurements);
    }
    if (error) return tutti_error_prefix(error, "%s:%d", options->file, i + 1);
  }
  const guint count = systems->len;
  g_ptr_array_add(systems, NULL);
  if (options->system && count && !measurements->len)
    return tutti_within(tutti_unknown_name("system", (const char *const *)systems->pdata, options->system),
                        options->file);
  g_autofree char *names = g_strjoinv(", ", (char **)systems->pdata);
  return options->system || count < 2
             ? NULL
             : tutti_invalid("%s: expected --system, to choose among %.600s", options->file, names);
}
