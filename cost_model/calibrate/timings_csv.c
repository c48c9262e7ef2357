/* Reads timings from a CSV or similar table. Its header names the columns, in any order. */
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "cost_model/calibrate/benchmark_run.h"
#include "cost_model/calibrate/measurements.h"
#include "cost_model/calibrate/table_numbers.h"

/* The columns from SYSTEM on are optional. */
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
  WRONG,
  BUSBW,
  WRONG_IN_PLACE, /* A second column named "wrong". */
  COLUMNS
} column;
static const char *const column_names[] = {"op",     "nodes",     "devices_per_node", "bytes", "time_us", "system",
                                           "groups", "algorithm", "protocol",         "wrong", "busbw",   NULL};
static const column numeric_columns[] = {NODES, DEVICES_PER_NODE, BYTES, TIME_US, GROUPS};
enum { ABSENT = -1 };

typedef struct header {
  char separator;
  guint width;
  int indices[COLUMNS];
  int repeated; /* A column that is named twice, or ABSENT. */
} header;

typedef struct row {
  int line;
  char separator;
  bool says_failed; /* In any cell. */
  char *cells[COLUMNS];
} row;

static void clear_row(void *data) {
  for (column each = 0; each < COLUMNS; each++) g_free(((row *)data)->cells[each]);
}

/* A quoted cell may span lines. *out_count is the number of lines consumed, or 0 if a quote is never closed. */
static GPtrArray *split_cells(char *const *lines, char separator, int *out_count) {
  GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
  *out_count = 1;
  for (const char *at = *lines;; at++) {
    GString *cell = g_string_new(NULL);
    const bool has_quotes = at[strspn(at, " ")] == '"';
    for (bool is_quoted = false; *out_count && (is_quoted || (*at && *at != separator));) {
      if (*at == '"' && has_quotes)
        is_quoted = !is_quoted;
      else
        g_string_append_c(cell, *at ? *at : ' ');
      if (*at)
        at++;
      else if (lines[*out_count])
        at = lines[(*out_count)++];
      else
        *out_count = 0;
    }
    g_ptr_array_add(cells, g_strstrip(g_string_free(cell, FALSE)));
    if (!*at) return cells;
  }
}

/* "Time (µs)" is time_us too. */
static int column_named(const char *cell) {
  g_autoptr(GString) name = g_string_new(cell);
  g_string_replace(name, "\xC2\xB5", "u", 0);
  g_string_replace(name, "\xCE\xBC", "u", 0);
  g_strdelimit(name->str, "()[]/#*", ' ');
  if (tutti_spelling_index((const char *[]){"nwrong", "out of bounds", NULL}, name->str) >= 0) return WRONG;
  if (tutti_spelling_index((const char *[]){"busbw gb s", "busbw gb per s", "bus bw", NULL}, name->str) >= 0)
    return BUSBW;
  return tutti_spelling_index(column_names, name->str);
}

static bool read_header(char *line, header *out_header) {
  if (!strcasestr(line, "time") && !strcasestr(line, "bytes")) return false;
  for (const char *separator = ",;\t|"; *separator; separator++) {
    if (!strchr(line, *separator)) continue;
    g_autoptr(GPtrArray) cells = split_cells((char *[]){line, NULL}, *separator, &(int){0});
    header found = {*separator, cells->len, {0}, ABSENT};
    for (column each = 0; each < COLUMNS; each++) found.indices[each] = ABSENT;
    int named = 0;
    for (guint i = 0; i < cells->len; i++) {
      const int which = column_named(cells->pdata[i]);
      if (which < 0) continue;
      if (found.indices[which] != ABSENT && which < WRONG) found.repeated = which;
      found.indices[which == WRONG && found.indices[WRONG] != ABSENT ? WRONG_IN_PLACE : which] = (int)i;
      named += which < WRONG;
    }
    if (named < 3) continue; /* A title may mention a column or two. */
    *out_header = found;
    return true;
  }
  return false;
}

bool tutti_is_timings_csv(char **lines) {
  while (*lines && !read_header(*lines, &(header){0})) lines++;
  return *lines;
}

static tutti_error *check_header(const header *header) {
  if (header->repeated != ABSENT)
    return tutti_invalid("expected one column %s, found two", column_names[header->repeated]);
  for (column each = 0; each < SYSTEM; each++)
    if (header->indices[each] == ABSENT) return tutti_invalid("expected a column %s, found none", column_names[each]);
  return NULL;
}

static guint filled_cells(const GPtrArray *cells) {
  guint count = 0;
  for (guint i = 0; i < cells->len; i++) count += *(char *)cells->pdata[i] != '\0';
  return count;
}

/* Detects a spreadsheet's row of totals, and its row of units and its captions, which have no digit. */
static bool is_no_measurement(const GPtrArray *cells, const header *header, bool follows_header) {
  static const char *const summaries[] = {"total", "totals", "grand total", "sum", "mean", "average", NULL};
  const char *op = (guint)header->indices[OP] < cells->len ? cells->pdata[header->indices[OP]] : "";
  bool has_digit = false;
  for (guint i = 0; i < cells->len; i++) has_digit |= strpbrk(cells->pdata[i], G_CSET_DIGITS) != NULL;
  return ((follows_header || filled_cells(cells) == 1) && !has_digit) ||
         tutti_spelling_index(summaries, *op ? op : cells->pdata[0]) >= 0;
}

static tutti_error *add_row(GPtrArray *cells, const header *header, int line, GArray *rows) {
  static const char *const failures[] = {"failed", "fail", "aborted", NULL};
  while (cells->len > header->width && !*(char *)cells->pdata[cells->len - 1])
    g_ptr_array_remove_index(cells, cells->len - 1);
  if (cells->len > header->width)
    return tutti_invalid("expected %u cells, as the header has, found %u%s", header->width, cells->len,
                         header->separator == ',' ? "; a number with a comma needs quotes" : "");
  if (filled_cells(cells) == 1)
    return tutti_invalid("expected %u cells, as the header has, found one; if it is a note, begin the line with #",
                         header->width);
  row row = {line, header->separator, false, {0}};
  for (guint i = 0; i < cells->len; i++) row.says_failed |= tutti_spelling_index(failures, cells->pdata[i]) >= 0;
  for (column each = 0; each < COLUMNS; each++)
    row.cells[each] = g_strdup((guint)header->indices[each] < cells->len ? cells->pdata[header->indices[each]] : "");
  g_array_append_val(rows, row);
  return NULL;
}

/* A title may name some columns too. Unlike a faulty header, it has no row of numbers before the next header. */
static bool is_title(char **lines, const header *found) {
  g_autoptr(tutti_error) fault = check_header(found);
  while (fault && *++lines) {
    if (read_header(*lines, &(header){0})) return true;
    g_autoptr(GPtrArray) cells = split_cells((char *[]){*lines, NULL}, found->separator, &(int){0});
    int numbers = 0;
    for (guint i = 0; i < cells->len; i++) numbers += g_ascii_isdigit(*(char *)cells->pdata[i]);
    if (numbers > 1) break;
  }
  return false;
}

static tutti_error *split_rows(char **lines, const char *file, GArray *rows) {
  header header = {0}, found;
  for (int i = 0, count, header_line = 0; lines[i]; i += count) {
    tutti_error *error = *lines[i] == '#' ? tutti_benchmark_check_line(lines[i]) : NULL;
    count = 1;
    if (error) return tutti_error_prefix(error, "%s:%d", file, i + 1);
    if (read_header(lines[i], &found)) {
      if (is_title(lines + i, &found)) continue;
      header = found;
      error = check_header(&header);
      header_line = i;
    } else if (header.separator && *lines[i] != '#' && lines[i][strspn(lines[i], ",;\t| \"-=:`")]) {
      g_autoptr(GPtrArray) cells = split_cells(lines + i, header.separator, &count);
      if (!count)
        error = tutti_invalid("expected a closing '\"', found the end of the file");
      else if (!is_no_measurement(cells, &header, i == header_line + 1))
        error = add_row(cells, &header, i + 1, rows);
    }
    if (error) return tutti_error_prefix(error, "%s:%d", file, i + 1);
  }
  return NULL;
}

/* One number such as 5,5 or 1.234.567 decides what 1,234 means in the rest of the table. */
static int marks_in(const GArray *rows) {
  int shown = 0;
  for (const row *each = (row *)rows->data; each < (row *)rows->data + rows->len; each++)
    for (size_t i = 0; i < G_N_ELEMENTS(numeric_columns); i++) {
      const int marks = tutti_marks_of(each->cells[numeric_columns[i]]);
      if (marks != TUTTI_EITHER_MARK) shown |= marks;
    }
  return shown;
}

/* If no number decides, the separator does: tables use semicolons when the comma is the decimal mark. */
static int default_mark(const row *row, column which) {
  const bool has_comma = strchr(row->cells[which], ',');
  if (row->separator == ',' && !has_comma) return TUTTI_DECIMAL_POINT;
  if (which != TIME_US) return TUTTI_EITHER_MARK;
  return !has_comma ? TUTTI_DECIMAL_POINT : row->separator == ';' ? TUTTI_DECIMAL_COMMA : TUTTI_EITHER_MARK;
}

static tutti_error *read_number(const row *row, column which, int table_marks, double *out_value) {
  const char *cell = row->cells[which];
  const double with_point = tutti_table_number(cell, TUTTI_DECIMAL_POINT),
               with_comma = tutti_table_number(cell, TUTTI_DECIMAL_COMMA);
  int mark = isnan(with_point) ? TUTTI_DECIMAL_COMMA : TUTTI_DECIMAL_POINT;
  if (with_point < with_comma || with_point > with_comma) mark = table_marks ? table_marks : default_mark(row, which);
  if (mark == TUTTI_EITHER_MARK)
    return tutti_invalid(
        "%s: \"%.40s\" could be %.15g or %.15g; write it without a thousands separator, and not with exactly three "
        "decimals",
        column_names[which], cell, with_point, with_comma);
  *out_value = mark == TUTTI_DECIMAL_POINT ? with_point : with_comma;
  const double max = which == BYTES || which == TIME_US ? 0x1p62 : INT32_MAX;
  if (*out_value >= 0 && *out_value <= max && (which == TIME_US || *out_value == floor(*out_value))) return NULL;
  return tutti_invalid("%s: expected a %s with no unit, found \"%.40s\"", column_names[which],
                       which == TIME_US ? "number" : "whole number", cell);
}

/* Returns NaN for a word such as N/A. Callers only compare the result with 0, so either decimal mark will do. */
static double rough_number(const char *cell) {
  const double with_point = tutti_table_number(cell, TUTTI_DECIMAL_POINT);
  return isnan(with_point) ? tutti_table_number(cell, TUTTI_DECIMAL_COMMA) : with_point;
}

static tutti_error *check_outcome(const row *row) {
  const double wrong = fmax(rough_number(row->cells[WRONG]), rough_number(row->cells[WRONG_IN_PLACE]));
  if (row->says_failed) return tutti_benchmark_failed("this row says so");
  return wrong > 0 ? tutti_benchmark_check_wrong(wrong) : NULL;
}

static tutti_error *read_row(const row *row, int table_marks, GArray *measurements) {
  double numbers[COLUMNS] = {[GROUPS] = 1};
  tutti_cost_query query = {.library = TUTTI_LIBRARY_NCCL};
  TUTTI_TRY(check_outcome(row));
  for (size_t i = 0; i < G_N_ELEMENTS(numeric_columns); i++)
    if (numeric_columns[i] != GROUPS || *row->cells[GROUPS])
      TUTTI_TRY(read_number(row, numeric_columns[i], table_marks, &numbers[numeric_columns[i]]));
  TUTTI_TRY(tutti_measured_op_parse(row->cells[OP], &query.op));
  if (*row->cells[ALGORITHM]) TUTTI_TRY(tutti_algorithm_parse(row->cells[ALGORITHM], &query.algorithm));
  if (*row->cells[PROTOCOL]) TUTTI_TRY(tutti_protocol_parse(row->cells[PROTOCOL], &query.protocol));
  query.bytes = (int64_t)numbers[BYTES];
  query.nodes = (int)numbers[NODES];
  query.devices_per_node = (int)numbers[DEVICES_PER_NODE];
  query.groups = (int)numbers[GROUPS];
  if (numbers[NODES] * numbers[DEVICES_PER_NODE] > 1 && numbers[TIME_US] > 0)
    TUTTI_TRY(tutti_benchmark_check_busbw(numbers[BYTES] / numbers[TIME_US] / 1000, rough_number(row->cells[BUSBW])));
  return tutti_add_measurement(measurements, (tutti_measurement){query, .time_us = numbers[TIME_US]});
}

static gboolean is_same_system(gconstpointer a, gconstpointer b) { return g_ascii_strcasecmp(a, b) == 0; }

/* A system column whose cells are all empty counts as absent. */
static tutti_error *check_systems(const GArray *rows, const tutti_measurement_options *options) {
  enum { MAX_LISTED = 64 };
  g_autoptr(GPtrArray) systems = g_ptr_array_new();
  const row *unnamed = NULL;
  bool has_wanted = false;
  for (const row *each = (row *)rows->data; each < (row *)rows->data + rows->len; each++) {
    char *system = each->cells[SYSTEM];
    has_wanted |= options->system && is_same_system(options->system, system);
    if (!*system && !unnamed) unnamed = each;
    if (*system && systems->len < MAX_LISTED &&
        !g_ptr_array_find_with_equal_func(systems, system, is_same_system, NULL))
      g_ptr_array_add(systems, system);
  }
  const guint count = systems->len;
  g_ptr_array_add(systems, NULL);
  if (count && unnamed)
    return tutti_invalid("%s:%d: system: expected a name, found none", options->file, unnamed->line);
  if (options->system && count && !has_wanted)
    return tutti_within(tutti_unknown_name("system", (const char *const *)systems->pdata, options->system),
                        options->file);
  g_autofree char *names = g_strjoinv(", ", (char **)systems->pdata);
  return options->system || count < 2
             ? NULL
             : tutti_invalid("%s: expected --system, to choose among %.600s", options->file, names);
}

tutti_error *tutti_read_timings_csv(char **lines, const tutti_measurement_options *options, GArray *measurements) {
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(row));
  g_array_set_clear_func(rows, clear_row);
  TUTTI_TRY(split_rows(lines, options->file, rows));
  TUTTI_TRY(check_systems(rows, options));
  const int marks = marks_in(rows);
  for (const row *each = (row *)rows->data; each < (row *)rows->data + rows->len; each++) {
    if (options->system && *each->cells[SYSTEM] && !is_same_system(options->system, each->cells[SYSTEM])) continue;
    tutti_error *error = read_row(each, marks, measurements);
    if (error) return tutti_error_prefix(error, "%s:%d", options->file, each->line);
  }
  return NULL;
}
