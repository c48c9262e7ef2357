/* What nccl-tests, rccl-tests and tutti bench print: any number of runs, among any other lines. */
#include <math.h>
#include <string.h>

#include "base/names.h"
#include "cost_model/log_row.h"
#include "cost_model/measurements.h"

/* What the lines before a table say of it. */
typedef struct preface {
  char *op;
  tutti_algorithm algorithm;
  int bench_ranks;
  bool has_dynamic_root;
} preface;

typedef struct reader {
  const tutti_measurement_options *options;
  GArray *measurements;
  GPtrArray *hosts, *groups; /* Of each rank. */
  preface said, next;        /* The latter was said since the last row, and is chatter if another row follows. */
  /* The table: */
  GArray *rows; /* Of tutti_measurement, with bytes and times. */
  tutti_log_columns columns;
  tutti_log_row row;
  int line, row_line; /* Of the header, and of a row that lacks a piece; 0 if there is none. */
  bool reduces, is_rooted;
  double bus_factor;
} reader;

static void clear_preface(preface *said) {
  g_free(said->op);
  *said = (preface){0};
}

static char *capture(const char *pattern, const char *line) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(regex, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static int count_of(const GPtrArray *list, const char *text, guint below) {
  int count = 0;
  for (guint i = 0; i < below; i++) count += strcmp(list->pdata[i], text) == 0;
  return count;
}

/* The group of the first rank stands for all. */
static tutti_error *find_shape(const reader *reader, tutti_cost_query *query) {
  const tutti_measurement_options *options = reader->options;
  g_autoptr(GPtrArray) own = g_ptr_array_new();
  for (guint i = 0; i < reader->hosts->len; i++)
    if (strcmp(reader->groups->pdata[i], reader->groups->pdata[0]) == 0) g_ptr_array_add(own, reader->hosts->pdata[i]);
  int nodes = 0;
  for (guint i = 0; i < own->len; i++) nodes += !count_of(own, own->pdata[i], i);
  const int ranks = reader->said.bench_ranks ? reader->said.bench_ranks : (int)own->len;
  if (!ranks && !(options->nodes && options->devices_per_node))
    return tutti_invalid("the log does not list its ranks; give --nodes and --devices-per-node");
  query->nodes = options->nodes ? options->nodes : MAX(nodes, 1);
  query->devices_per_node = options->devices_per_node ? options->devices_per_node : ranks / query->nodes;
  query->groups =
      own->len
          ? MAX(count_of(reader->hosts, own->pdata[0], reader->hosts->len) / count_of(own, own->pdata[0], own->len), 1)
          : 1;
  return options->devices_per_node || ranks % query->nodes == 0
             ? NULL
             : tutti_invalid("expected as many ranks on each node, found %d on %d; --devices-per-node overrules that",
                             ranks, query->nodes);
}

/* Older logs do not name their test, but its reduction, root and bus bandwidth nearly always give it away. */
static tutti_error *find_op(const reader *reader, tutti_cost_query *query) {
  g_autofree char *base = g_path_get_basename(reader->options->file);
  g_autofree char *in_name = capture(
      "(all[-_]?reduce|all[-_]?gather|reduce[-_]?scatter|all[-_]?to[-_]?all|send[-_]?recv|broadcast|"
      "collective[-_]?reduce|reduce(?=[-_]perf))",
      base);
  const char *name = reader->options->op ? reader->options->op : reader->said.op ? reader->said.op : in_name;
  if (name) return tutti_measured_op_parse(name, &query->op);
  const double ranks = (double)query->nodes * query->devices_per_node, laps = reader->bus_factor * ranks / (ranks - 1);
  query->op = TUTTI_REDUCE;
  if (reader->reduces && reader->is_rooted && fabs(reader->bus_factor - 1) < 0.05) return NULL;
  query->op = laps > 1.5 ? TUTTI_ALL_REDUCE : TUTTI_REDUCE_SCATTER;
  if (reader->reduces && !reader->is_rooted && fabs(laps - (laps > 1.5 ? 2 : 1)) < 0.05) return NULL;
  return tutti_invalid("the log does not say which collective it timed; give --op");
}

static tutti_error *take_rows(const reader *reader) {
  tutti_cost_query run = {0};
  TUTTI_TRY(find_shape(reader, &run));
  if (run.nodes == 1 && run.devices_per_node == 1 && reader->hosts->len > 1)
    return tutti_invalid("every rank is alone in its group");
  TUTTI_TRY(find_op(reader, &run));
  for (guint i = 0; i < reader->rows->len; i++) {
    tutti_measurement row = g_array_index(reader->rows, tutti_measurement, i);
    row.query.op = run.op;
    row.query.has_dynamic_root = reader->said.has_dynamic_root;
    row.query.library = reader->said.bench_ranks ? TUTTI_LIBRARY_TUTTI : TUTTI_LIBRARY_NCCL;
    row.query.nodes = run.nodes;
    row.query.devices_per_node = run.devices_per_node;
    row.query.groups = run.groups;
    if (!row.query.algorithm)
      row.query.algorithm = reader->options->algorithm ? reader->options->algorithm : reader->said.algorithm;
    TUTTI_TRY(tutti_add_measurement(reader->measurements, row));
  }
  return NULL;
}

/* What is said between a table's header and its first row still belongs to it. */
static tutti_error *close_table(reader *reader) {
  reader->row_line = 0; /* The run was stopped in its last row. */
  if (!reader->rows->len) return NULL;
  const int line = reader->line;
  tutti_error *error = take_rows(reader);
  g_array_set_size(reader->rows, 0);
  g_ptr_array_set_size(reader->hosts, 0);
  g_ptr_array_set_size(reader->groups, 0);
  clear_preface(&reader->said);
  reader->said = reader->next;
  reader->next = (preface){0};
  reader->line = 0;
  return error ? tutti_error_prefix(error, "%s:%d", reader->options->file, line) : NULL;
}

static tutti_error *refuse_row(const reader *reader, int line) {
  return tutti_invalid("%s:%d: this row is cut up or mixed with other output, and cannot be put together; delete it",
                       reader->options->file, line);
}

static tutti_error *read_row(reader *reader, const char *const *words, int line) {
  tutti_log_row *row = &reader->row;
  if (tutti_log_row_begin(reader->columns, words, row)) {
    if (reader->row_line) return refuse_row(reader, reader->row_line);
    reader->row_line = line;
  } else if (!reader->row_line || !tutti_log_row_continue(reader->columns, words, row)) {
    return tutti_log_row_has_figures(words) ? refuse_row(reader, line) : NULL;
  }
  if (!tutti_log_row_is_whole(reader->columns, row)) return NULL;
  if (reader->row_line != line && !tutti_log_row_adds_up(row)) return refuse_row(reader, reader->row_line);
  reader->row_line = 0;
  reader->reduces = row->reduces;
  reader->is_rooted = row->is_rooted;
  if (row->algbw > 0) reader->bus_factor = row->busbw / row->algbw;
  g_array_append_val(reader->rows, row->measurement);
  clear_preface(&reader->next);
  return NULL;
}

static void read_header(reader *reader, const char *const *words, int line) {
  const int first = tutti_name_index(words, "time");
  reader->line = line;
  reader->columns = (tutti_log_columns){tutti_name_index(words, "root") >= 0, reader->said.bench_ranks > 0,
                                        1 + tutti_name_index(words + first + 1, "time")};
}

static const char *word_after(const char *const *words, const char *word) {
  const int place = tutti_name_index(words, word);
  return place < 0 ? NULL : words[place + 1];
}

/* A rank begins the next run. The name of a test may too, but a launcher also mentions it in the middle of a table. */
static tutti_error *read_remark(reader *reader, const char *line, const char *const *words) {
  const char *remark = strchr(line, '#');
  if (remark && word_after(words, "Rank") && word_after(words, "Pid") && word_after(words, "on")) {
    TUTTI_TRY(close_table(reader));
    g_ptr_array_add(reader->hosts, g_strdup(word_after(words, "on")));
    g_ptr_array_add(reader->groups, g_strdup(word_after(words, "Group") ? word_after(words, "Group") : "0"));
  }
  preface *said = reader->rows->len ? &reader->next : &reader->said;
  const bool is_named = !reader->rows->len && said->op && reader->hosts->len && !remark;
  g_autofree char *test = !is_named && strstr(line, "_perf") && !strstr(line, "concluded")
                              ? capture("([a-z_]+)_perf(_mpi)?(\\s|$)", line)
                              : NULL;
  g_autofree char *bench = remark && (strstr(line, " ranks, out of place") || strstr(line, " ranks, in place"))
                               ? capture("^# (\\S+) on \\d+ ranks", remark)
                               : NULL;
  g_autofree char *ranks = bench ? capture(" on (\\d+) ranks", remark) : NULL;
  if (ranks) said->has_dynamic_root = strstr(line, ", dynamic root") != NULL;
  if (ranks) said->bench_ranks = (int)MIN(g_ascii_strtoull(ranks, NULL, 10), INT32_MAX);
  if (test || bench) g_free(said->op), said->op = g_strdup(test ? test : bench);
  g_autofree char *forced =
      strstr(line, "NCCL_ALGO") ? capture("NCCL_ALGO(?:=| set by environment to )(ring|tree)(\\s|$)", line) : NULL;
  if (forced) said->algorithm = g_ascii_tolower(*forced) == 'r' ? TUTTI_RING : TUTTI_TREE;
  return NULL;
}

/* Launchers may put a rank before each line. */
static const char *without_label(const char *line) {
  line += strspn(line, " \t");
  const size_t label = strspn(line, "0123456789[],<>stdout");
  return label && line[label] == ':' ? line + label + 1 + strspn(line + label + 1, " \t") : line;
}

static tutti_error *read_line(reader *reader, const char *line, int number) {
  g_auto(GStrv) pieces = g_strsplit_set(line, " \t", -1);
  g_autoptr(GPtrArray) list = g_ptr_array_new();
  for (char **piece = pieces; *piece; piece++)
    if (**piece) g_ptr_array_add(list, *piece);
  g_ptr_array_add(list, NULL);
  const char *const *words = (const char *const *)list->pdata;
  if (strchr(line, '#') && g_strcmp0(word_after(words, "size"), "count") == 0 && word_after(words, "time")) {
    TUTTI_TRY(close_table(reader));
    read_header(reader, words, number);
  }
  if (reader->line && *line != '#') TUTTI_TRY(read_row(reader, words, number));
  return read_remark(reader, line, words);
}

tutti_error *tutti_read_timings_log(char **lines, const tutti_measurement_options *options, GArray *measurements) {
  g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(tutti_measurement));
  reader reader = {options, measurements, hosts, groups, .rows = rows};
  tutti_error *error = NULL;
  for (int i = 0; lines[i] && !error; i++) error = read_line(&reader, without_label(lines[i]), i + 1);
  if (!error) error = close_table(&reader);
  clear_preface(&reader.said);
  clear_preface(&reader.next);
  return error;
}
