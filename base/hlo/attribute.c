/* Parses attribute text into integers, lists, paddings and windows. */
#include "base/hlo/attribute.h"

#include <math.h>
#include <string.h>

#include "base/skip.h"

/* Small enough that offsets with padding and strides cannot overflow. */
static const int64_t max_amount = INT64_C(1) << 40, max_stride = 1 << 20;

bool tutti_dims_have(const tutti_dims *dims, int64_t value) {
  for (int i = 0; i < dims->count; i++)
    if (dims->at[i] == value) return true;
  return false;
}

static bool is_quoted(tutti_span text) {
  return text.length >= 2 && text.start[0] == '"' && text.start[text.length - 1] == '"';
}

char *tutti_attribute_text(const tutti_span *value) {
  if (!value) return NULL;
  const bool has_quotes = is_quoted(*value);
  g_autofree char *text = g_strndup(value->start + has_quotes, value->length - 2 * (size_t)has_quotes);
  return has_quotes && strchr(text, '\\') && !g_str_has_suffix(text, "\\") ? g_strcompress(text)
                                                                           : g_steal_pointer(&text);
}

static const char *after_value(const char *at, const char *end) {
  for (int depth = 0; at < end && (depth || (*at != ',' && *at != '}' && !g_ascii_isspace(*at)));) {
    depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
    at = *at == '"' ? tutti_after_string(at, end) : at + 1;
  }
  return at;
}

static const char *after_word(const char *at, const char *end) {
  if (*at == '"') return tutti_after_string(at, end);
  while (at < end && (g_ascii_isalnum(*at) || *at == '_' || *at == '.' || *at == '-')) at++;
  return at;
}

/* Whether the word is the first key of the path. Camel case matches too: opName is op_name. */
static bool matches_key(const char *word, const char *end, const char *key) {
  for (; word < end && *key && *key != '/'; word++, key++) {
    const bool is_upper = *word >= 'A' && *word <= 'Z';
    key += is_upper && *key == '_';
    if (*word != *key && (!is_upper || *word - 'A' + 'a' != *key)) return false;
  }
  return word == end && (!*key || *key == '/');
}

/* The member that the first key of the path names. Its start is NULL if there is none. */
static tutti_span find_member(tutti_span value, const char *path) {
  const bool is_deep = *path == '*';
  const char *end = value.start + value.length;
  for (const char *at = value.start, *after; at < end; at = MAX(after, at + 1)) {
    const char *word_end = after = after_word(at, end), *sign = tutti_after_spaces(word_end, end);
    if (word_end == at) after = sign;
    if (word_end == at || sign == end || (*sign != '=' && *sign != ':')) continue;
    /* HLO writes nothing around its '=', so there a space ends an empty value. */
    after = *sign == '=' && sign == word_end ? sign + 1 : tutti_after_spaces(sign + 1, end);
    if (matches_key(at + (*at == '"'), word_end - (*at == '"'), path + is_deep))
      return (tutti_span){after, (size_t)(after_value(after, end) - after)};
    if (!is_deep) after = after_value(after, end);
  }
  return (tutti_span){0};
}

char *tutti_attribute_member(const tutti_span *value, const char *path) {
  if (!value || !path) return tutti_attribute_text(value);
  g_autofree char *unquoted = is_quoted(*value) ? tutti_attribute_text(value) : NULL;
  const tutti_span member = find_member(unquoted ? (tutti_span){unquoted, strlen(unquoted)} : *value, path);
  if (!member.start || tutti_span_is(member, "null")) return NULL;
  const char *rest = strchr(path, '/');
  return tutti_attribute_member(&member, rest ? rest + 1 : NULL);
}

bool tutti_attribute_has(const tutti_span *value, const char *path) {
  g_autofree char *text = tutti_attribute_member(value, path);
  return text != NULL;
}

bool tutti_attribute_is(const tutti_span *value, const char *path, const char *word) {
  if (value && !path && !memchr(value->start, '\\', value->length) &&
      !memchr(value->start, '\0', value->length)) { /* It needs no copy. */
    const bool has_quotes = is_quoted(*value);
    return tutti_span_is((tutti_span){value->start + has_quotes, value->length - 2 * (size_t)has_quotes}, word);
  }
  g_autofree char *text = tutti_attribute_member(value, path);
  return text && strcmp(text, word) == 0;
}

static bool parse_real(const char *text, double *out_number) {
  char *end;
  *out_number = g_ascii_strtod(text, &end);
  return end > text && !*end;
}

tutti_error *tutti_attribute_int(const tutti_span *value, const char *path, int64_t min, int64_t max, int64_t *number) {
  g_autofree char *text = tutti_attribute_member(value, path);
  if (!text || g_ascii_string_to_signed(text, 10, min, max, number, NULL)) return NULL;
  double real; /* JSON may write 4.0 or 4e3. */
  if (!parse_real(text, &real) || fabs(real) > 0x1p53 || real != floor(real) || (int64_t)real < min ||
      (int64_t)real > max)
    return tutti_invalid("expected %" PRId64 "..%" PRId64 ", found %.40s", min, max, text);
  *number = (int64_t)real;
  return NULL;
}

int64_t tutti_attribute_int_or(const tutti_span *value, const char *path, int64_t otherwise) {
  tutti_error_free(tutti_attribute_int(value, path, INT64_MIN, INT64_MAX, &otherwise));
  return otherwise;
}

tutti_error *tutti_attribute_real(const tutti_span *value, const char *path, double max, double *number) {
  g_autofree char *text = tutti_attribute_member(value, path);
  double real;
  if (!text) return NULL;
  if (!parse_real(text, &real) || !(real >= 0 && real <= max))
    return tutti_invalid("expected a number from 0 to %g, found %.40s", max, text);
  *number = real;
  return NULL;
}

tutti_error *tutti_attribute_list(const tutti_span *value, const char *path, tutti_dims *out_list) {
  g_autofree char *text = tutti_attribute_member(value, path);
  out_list->count = 0;
  if (!text) return NULL;
  tutti_scanner scanner = tutti_scan_string(*text == '[' ? g_strdelimit(text, "\"", ' ') : text);
  return tutti_scan_ints(&scanner, *text == '[' ? "[]" : "{}", 0, max_amount, TUTTI_MAX_RANK, out_list->at,
                         &out_list->count);
}

tutti_error *tutti_attribute_dimensions(const tutti_span *value, const char *path, const char *name, int rank,
                                        tutti_dims *out_list) {
  TUTTI_TRY(tutti_within(tutti_attribute_list(value, path, out_list), name));
  uint64_t seen = 0;
  for (int i = 0; i < out_list->count; seen |= UINT64_C(1) << out_list->at[i++])
    if (out_list->at[i] >= rank || seen >> out_list->at[i] & 1)
      return tutti_invalid("expected %s to be distinct and below %d, found %" PRId64, name, rank, out_list->at[i]);
  return NULL;
}

tutti_error *tutti_attribute_dot_dimensions(const tutti_attribute *attributes, int count, const tutti_span *message,
                                            int operand, int rank, tutti_dot_dimensions *out_dimensions) {
  static const struct {
    const char *attribute, *path;
  } names[][3] = {
      {{"lhs_batch_dims", "*lhs_batch_dimensions"}, {"lhs_contracting_dims", "*lhs_contracting_dimensions"}},
      {{"rhs_batch_dims", "*rhs_batch_dimensions"},
       {"rhs_contracting_dims", "*rhs_contracting_dimensions"},
       {"rhs_group_dims", "*rhs_group_dimensions"}}};
  tutti_dims *lists[] = {&out_dimensions->batch, &out_dimensions->contracting, &out_dimensions->group};
  out_dimensions->group.count = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(lists) && names[operand][i].attribute; i++) {
    const char *name = names[operand][i].attribute;
    const tutti_span *own = tutti_attribute_find(attributes, count, name);
    TUTTI_TRY(
        tutti_attribute_dimensions(own ? own : message, own ? NULL : names[operand][i].path, name, rank, lists[i]));
  }
  return NULL;
}

/* Reads one row per dimension, as in 1_2x0_0_3. A row is low, high and optional interior padding, or else one stride or
 * size. An absent attribute leaves `rows` unchanged. */
static tutti_error *read_rows(const tutti_span *value, const char *path, bool is_padding, int rank,
                              int64_t (*rows)[3]) {
  g_autofree char *text = tutti_attribute_member(value, path);
  if (!text) return NULL;
  const char *name = path ? path : "padding";
  g_auto(GStrv) lines = g_strsplit(text, "x", -1);
  if ((int)g_strv_length(lines) != rank)
    return tutti_invalid("expected %s for %d dimensions, found \"%.80s\"", name, rank, text);
  for (int i = 0; i < rank; i++) {
    g_auto(GStrv) words = g_strsplit(lines[i], "_", 3);
    if ((int)g_strv_length(words) < 1 + is_padding)
      return tutti_invalid("expected %d numbers for each dimension in %s, found \"%.80s\"", 1 + is_padding, name, text);
    for (int k = 0; words[k]; k++) {
      const bool is_amount = is_padding && k < 2;
      if (!g_ascii_string_to_signed(words[k], 10, is_amount ? -max_amount : !is_padding,
                                    is_amount ? max_amount : max_stride, &rows[i][k], NULL))
        return tutti_invalid("expected numbers within range in %s, found \"%.80s\"", name, text);
    }
  }
  return NULL;
}

tutti_error *tutti_attribute_padding(const tutti_span *value, int rank, tutti_padding *out_padding) {
  int64_t rows[TUTTI_MAX_RANK][3] = {{0}};
  TUTTI_TRY(read_rows(value, NULL, true, rank, rows));
  for (int i = 0; i < rank; i++) out_padding[i] = (tutti_padding){rows[i][0], rows[i][1], rows[i][2]};
  return NULL;
}

tutti_error *tutti_attribute_window(const tutti_span *value, int rank, tutti_window *out_window) {
  enum { SIZE, STRIDE, PAD, BASE_DILATION, WINDOW_DILATION, PARTS };
  static const char *const names[PARTS] = {"size", "stride", "pad", "lhs_dilate", "rhs_dilate"};
  int64_t parts[PARTS][TUTTI_MAX_RANK][3];
  for (int part = 0; part < PARTS; part++) {
    for (int i = 0; i < rank; i++) parts[part][i][0] = parts[part][i][1] = part != PAD;
    TUTTI_TRY(read_rows(value, names[part], part == PAD, rank, parts[part]));
  }
  for (int i = 0; i < rank; i++)
    out_window[i] = (tutti_window){*parts[SIZE][i],  *parts[STRIDE][i],        parts[PAD][i][0],
                                   parts[PAD][i][1], *parts[BASE_DILATION][i], *parts[WINDOW_DILATION][i]};
  return NULL;
}
