/* Finds the columns of a row among the words of one or more lines. */
#include "cost_model/calibrate/log_row.h"

#include <math.h>
#include <string.h>

enum { TIME, ALGBW, BUSBW, METRICS };

/* The length of the number at the start of the word. Other output may follow it without a space. */
static size_t number_length(const char *word, double *out_value) {
  char *end;
  *out_value = 0;
  if (g_str_has_prefix(word, "N/A")) return 3;
  if (!g_ascii_isdigit(word[*word == '-'])) return 0;
  *out_value = g_ascii_strtod(word, &end);
  return (size_t)(end - word);
}

static bool is_number(const char *word) { return word && number_length(word, &(double){0}) == strlen(word); }

static bool is_count(const char *word) { return word && !word[strspn(word, G_CSET_DIGITS)] && strlen(word) < 19; }

static bool is_type(const char *word) {
  static const char *const starts[] = {"int", "uint", "half", "float", "double", "bfloat", "fp8", "bf8", "f8e"};
  for (size_t i = 0; word && i < G_N_ELEMENTS(starts); i++)
    if (g_str_has_prefix(word, starts[i]) && strlen(word) < sizeof "fp8_e4m3fnuz") return true;
  return false;
}

/* Other output may follow without a space, and may begin with digits. A count that begins with 0 is 0. */
static void add_wrong(tutti_log_columns columns, const char *word, tutti_log_row *row) {
  double count;
  if (columns.counts_wrong && word && *word != '0' && number_length(word, &count)) row->wrong += MAX(count, 0);
}

static void add_numbers(tutti_log_columns columns, const char *const *words, tutti_log_row *row) {
  for (; *words && !tutti_log_row_is_complete(columns, row); words++) {
    double value;
    const size_t length = number_length(*words, &value);
    const int column = row->numbers - columns.has_root, metric = column - columns.to_in_place;
    const bool ends_write = column < 0 || metric == -1 || column == METRICS;
    if (!length || ((*words)[length] && !ends_write && metric != BUSBW)) return;
    if (column < 0) row->values.is_rooted = value >= 0;
    if (metric == TIME) row->values.measurement.time_us = value;
    if (metric == ALGBW) row->values.algbw = value;
    if (metric == BUSBW) row->values.busbw = value;
    if (column == METRICS && metric < 0) add_wrong(columns, *words, row);
    if (metric == BUSBW && !(*words)[length]) add_wrong(columns, words[1], row);
    row->numbers++;
    if ((*words)[length]) return;
  }
}

/* A row begins with its size, count and type. After other output, only an NCCL type name identifies it. */
static const char *const *find_row(const char *const *words, bool has_algorithm) {
  for (const char *const *at = words; *at; at++) {
    if (!is_count(at[0]) || !is_count(at[1]) || !at[2]) continue;
    if (is_type(at[2])) return at;
    if (at == words && !is_number(at[2]) && g_strv_length((char **)at) >= 6 && (has_algorithm || is_number(at[5])))
      return at;
  }
  return NULL;
}

bool tutti_log_row_begin(tutti_log_columns columns, const char *const *words, tutti_log_row *out_row) {
  const char *const *at = find_row(words, columns.has_algorithm);
  if (!at) return false;
  *out_row = (tutti_log_row){.values.measurement.query = {.bytes = g_ascii_strtoll(at[0], NULL, 10)}};
  at += 3;
  if (columns.has_algorithm && at[0] && at[1]) {
    tutti_cost_query *query = &out_row->values.measurement.query;
    tutti_error_free(tutti_algorithm_parse(*at++, &query->algorithm)); /* Only a single rank's copy fails. */
    tutti_error_free(tutti_protocol_parse(*at++, &query->protocol));
  }
  if (*at && !number_length(*at, &(double){0})) out_row->values.reduces = !g_str_has_prefix(*at++, "none");
  add_numbers(columns, at, out_row);
  return true;
}

/* "3 total processes killed" begins with a number too, but not with three. */
bool tutti_log_row_continue(tutti_log_columns columns, const char *const *words, tutti_log_row *row) {
  int leading = 0;
  while (is_number(words[leading])) leading++;
  if (leading < METRICS && (!leading || words[leading])) return false;
  add_numbers(columns, words, row);
  return true;
}

bool tutti_log_row_has_timings(const char *const *words) {
  int numbers = 0, fractions = 0;
  for (; *words; words++) {
    numbers = is_number(*words) ? numbers + 1 : 0;
    fractions = numbers ? fractions + (strchr(*words, '.') != NULL) : 0;
  }
  return numbers > 2 * METRICS && fractions >= 4;
}

bool tutti_log_row_is_complete(tutti_log_columns columns, const tutti_log_row *row) {
  return row->numbers == columns.has_root + columns.to_in_place + METRICS;
}

/* The time and the bandwidth are rounded, to two decimals or to as few as four digits. */
bool tutti_log_row_is_consistent(const tutti_log_row *row) {
  const double bandwidth = (double)row->values.measurement.query.bytes / row->values.measurement.time_us / 1000;
  return !row->values.measurement.query.bytes || fabs(bandwidth - row->values.algbw) <= 0.01 + 0.05 * bandwidth;
}
