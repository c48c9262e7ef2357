/* Parses numbers with either decimal mark and with thousands separators. */
#include "cost_model/calibrate/table_numbers.h"

#include <math.h>
#include <string.h>

/* The length of the thousands separator at `at`, or 0 if there is none before three digits. */
static size_t grouping_length(const char *at, char decimal) {
  const size_t length = g_str_has_prefix(at, "\xE2\x80\x99") ? 3 : *at && *at != decimal && strchr(".,' ", *at);
  return length && strspn(at + length, G_CSET_DIGITS) == 3 ? length : 0;
}

double tutti_table_number(const char *cell, int mark) {
  const char decimal = mark == TUTTI_DECIMAL_COMMA ? ',' : '.';
  const size_t leading = strspn(cell, G_CSET_DIGITS);
  const bool may_group = leading >= 1 && leading <= 3 && *cell != '0';
  g_autoptr(GString) plain = g_string_new_len(cell, (gssize)leading);
  const char *rest = cell + leading;
  for (size_t gap; may_group && (gap = grouping_length(rest, decimal)); rest += gap + 3)
    g_string_append_len(plain, rest + gap, 3);
  if (decimal == ',' && strchr(rest, '.')) return NAN;
  char *end;
  const double value = g_ascii_strtod(g_strdelimit(g_string_append(plain, rest)->str, (char[]){decimal, 0}, '.'), &end);
  return plain->len && !*end ? value : NAN;
}

int tutti_marks_of(const char *cell) {
  if (*cell && !cell[strspn(cell, G_CSET_DIGITS)]) return TUTTI_EITHER_MARK;
  return (isnan(tutti_table_number(cell, TUTTI_DECIMAL_POINT)) ? 0 : TUTTI_DECIMAL_POINT) |
         (isnan(tutti_table_number(cell, TUTTI_DECIMAL_COMMA)) ? 0 : TUTTI_DECIMAL_COMMA);
}
