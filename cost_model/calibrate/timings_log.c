/* Reads the text output of nccl-tests, rccl-tests and tutti bench. A log may hold any number of runs, among other
 * lines. */
#include <string.h>

#include "base/names.h"
#include "cost_model/calibrate/log_label.h"
#include "cost_model/calibrate/log_row.h"
#include "cost_model/calibrate/measurements.h"

typedef struct reader {
  const tutti_measurement_options *options;
  GArray *measurements;
  tutti_log_labels labels;
  tutti_benchmark_run run;
  tutti_benchmark_setup next; /* Settings seen since the last row. Discarded if another row follows. */
  tutti_log_columns columns;
  tutti_log_row row;
  int line, row_line; /* The lines of the header and of an incomplete row; 0 if none. */
} reader;

static tutti_error *at_line(const reader *reader, int line, tutti_error *error) {
  return error ? tutti_error_prefix(error, "%s:%d", reader->options->file, line) : NULL;
}

/* The list ends with NULL. */
static GPtrArray *split_words(const char *line) {
  GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
  for (size_t length; (length = strcspn(line += strspn(line, " \t"), " \t")); line += length)
    g_ptr_array_add(words, g_strndup(line, length));
  g_ptr_array_add(words, NULL);
  return words;
}

static const char *const *words_of(const GPtrArray *list) { return (const char *const *)list->pdata; }

static const char *word_after(const char *const *words, const char *word) {
  const int column = tutti_name_index(words, word);
  return column < 0 ? NULL : words[column + 1];
}

/* Ends the current run if it has rows. Lines between a header and its first row still belong to that run. */
static tutti_error *close_table(reader *reader) {
  reader->row_line = 0; /* The run was stopped in its last row. */
  if (!reader->run.rows->len) return NULL;
  TUTTI_TRY(at_line(reader, reader->line, tutti_benchmark_finish(&reader->run, reader->options, reader->measurements)));
  tutti_benchmark_run_clear(&reader->run);
  reader->run = tutti_benchmark_run_create();
  const tutti_benchmark_setup blank = reader->run.setup;
  reader->run.setup = reader->next;
  reader->next = blank;
  reader->line = 0;
  return NULL;
}

static tutti_error *refuse_row(const reader *reader, int line) {
  return at_line(reader, line,
                 tutti_invalid("this row is split or mixed with other output, and cannot be read; delete it"));
}

static tutti_error *read_row(reader *reader, const char *const *words, int line, bool had_label_inside) {
  tutti_log_row *row = &reader->row;
  if (tutti_log_row_begin(reader->columns, words, row)) {
    if (reader->row_line) return refuse_row(reader, reader->row_line);
    reader->row_line = line;
  } else if (!reader->row_line || !tutti_log_row_continue(reader->columns, words, row)) {
    return tutti_log_row_has_timings(words) ? refuse_row(reader, line) : NULL;
  }
  if (!tutti_log_row_is_complete(reader->columns, row))
    return reader->row_line == line ? at_line(reader, line, tutti_benchmark_check_wrong(row->wrong)) : NULL;
  if ((reader->row_line != line || had_label_inside) && !tutti_log_row_is_consistent(row))
    return refuse_row(reader, reader->row_line);
  TUTTI_TRY(at_line(reader, reader->row_line, tutti_benchmark_check_wrong(row->wrong)));
  reader->row_line = 0;
  g_array_append_val(reader->run.rows, row->values);
  tutti_benchmark_setup_clear(&reader->next);
  return NULL;
}

static bool is_valid_row(const reader *reader, const char *const *words) {
  tutti_log_row row;
  return tutti_log_row_begin(reader->columns, words, &row) && tutti_log_row_is_complete(reader->columns, &row) &&
         tutti_log_row_is_consistent(&row);
}

/* A label appears wherever the launcher's read ended, even inside a number. So this first tries the row with labels
 * deleted, and then with spaces in their place. */
static tutti_error *read_labelled_row(reader *reader, const char *line, const char *const *words, int number) {
  g_autofree char *joined = tutti_replace_labels(&reader->labels, line, "");
  if (strcmp(joined, line) == 0) return read_row(reader, words, number, false);
  g_autofree char *parted = tutti_replace_labels(&reader->labels, line, " ");
  g_autoptr(GPtrArray) joined_words = split_words(joined), parted_words = split_words(parted);
  return read_row(reader, words_of(is_valid_row(reader, words_of(joined_words)) ? joined_words : parted_words), number,
                  true);
}

static void read_header(reader *reader, const char *const *words, int line) {
  const int first = tutti_name_index(words, "time");
  reader->line = line;
  reader->columns =
      (tutti_log_columns){tutti_name_index(words, "root") >= 0, reader->run.setup.ranks > 0,
                          tutti_name_index(words, "#wrong") >= 0, 1 + tutti_name_index(words + first + 1, "time")};
}

static int64_t number_after(const char *const *words, const char *word) {
  return word_after(words, word) ? g_ascii_strtoll(word_after(words, word), NULL, 10) : 0;
}

/* A line that lists a rank begins the next run. */
static tutti_error *read_rank(reader *reader, const char *const *words, int line) {
  const int64_t rank = number_after(words, "Rank");
  TUTTI_TRY(close_table(reader));
  return at_line(reader, line,
                 tutti_benchmark_add_rank(&reader->run, (int)CLAMP(rank, 0, INT32_MAX), number_after(words, "Group"),
                                          word_after(words, "on"), number_after(words, "Pid")));
}

static void read_bench_title(tutti_benchmark_setup *setup, const char *comment) {
  if (!strstr(comment, " ranks, out of place") && !strstr(comment, " ranks, in place")) return;
  char *op = tutti_regex_capture("^# (\\S+) on \\d+ ranks", comment);
  if (!op) return;
  g_autofree char *ranks = tutti_regex_capture(" on (\\d+) ranks", comment);
  g_free(setup->op);
  setup->op = op;
  setup->library = TUTTI_LIBRARY_TUTTI;
  setup->ranks = (int)MIN(g_ascii_strtoull(ranks, NULL, 10), INT32_MAX);
  setup->has_dynamic_root = strstr(comment, ", dynamic root") != NULL;
}

/* A test's name may begin the next run, but a launcher may also print it in the middle of a table. */
static void read_settings(reader *reader, const char *line) {
  const char *comment = strchr(line, '#');
  const bool has_rows = reader->run.rows->len;
  tutti_benchmark_setup *setup = has_rows ? &reader->next : &reader->run.setup;
  const bool is_named = !has_rows && setup->op && g_hash_table_size(reader->run.ranks) && !comment;
  if (comment) read_bench_title(setup, comment);
  if (!is_named && !strstr(line, "concluded")) tutti_benchmark_read_name(setup, line);
  tutti_benchmark_read_environment(setup, line);
}

static tutti_error *read_line(reader *reader, const char *labelled, int number) {
  const char *line = tutti_skip_label(&reader->labels, labelled);
  g_autoptr(GPtrArray) list = split_words(line);
  const char *const *words = words_of(list);
  const bool has_comment = strchr(line, '#'),
             is_header = has_comment && g_strcmp0(word_after(words, "size"), "count") == 0;
  TUTTI_TRY(at_line(reader, number, tutti_benchmark_check_line(line)));
  if (is_header && word_after(words, "cputime")) return at_line(reader, number, tutti_benchmark_has_cpu_times());
  if (is_header && word_after(words, "time")) {
    TUTTI_TRY(close_table(reader));
    read_header(reader, words, number);
    tutti_log_labels_learn(&reader->labels, labelled);
  }
  if (reader->line && *line != '#') TUTTI_TRY(read_labelled_row(reader, line, words, number));
  if (has_comment && word_after(words, "Rank") && word_after(words, "Pid") && word_after(words, "on"))
    TUTTI_TRY(read_rank(reader, words, number));
  read_settings(reader, line);
  return NULL;
}

tutti_error *tutti_read_timings_log(char **lines, const tutti_measurement_options *options, GArray *measurements) {
  reader reader = {options, measurements, tutti_log_labels_create(), tutti_benchmark_run_create(),
                   .next = {.library = TUTTI_LIBRARY_NCCL}};
  tutti_error *error = NULL;
  for (int i = 0; lines[i] && !error; i++) error = read_line(&reader, lines[i], i + 1);
  if (!error) error = close_table(&reader);
  tutti_log_labels_clear(&reader.labels);
  tutti_benchmark_run_clear(&reader.run);
  tutti_benchmark_setup_clear(&reader.next);
  return error;
}
