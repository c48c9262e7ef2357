/* Typed access to JSON values, and JSON output. */
#include "base/json/json.h"

#include <math.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/names.h"

static int append_chunk(const char *chunk, size_t size, void *text) {
  g_string_append_len(text, chunk, (gssize)size);
  return 0;
}

/* jansson escapes only the control codes below the space. */
static void escape_controls(GString *text, size_t from) {
  if (!strpbrk(text->str + from, "\x7F\xC2\xE2")) return;
  g_autofree char *raw = g_strdup(text->str + from);
  g_string_truncate(text, from);
  for (const char *at = raw; *at; at = g_utf8_next_char(at)) {
    const gunichar character = g_utf8_get_char(at);
    if (character > ' ' && tutti_is_terminal_control(character))
      g_string_append_printf(text, "\\u%04X", character);
    else
      g_string_append_unichar(text, character);
  }
}

void tutti_json_append(GString *text, const json_t *json, size_t flags) {
  TUTTI_IN_C_LOCALE;
  const size_t from = text->len;
  json_dump_callback(json, append_chunk, text, JSON_ENCODE_ANY | flags);
  escape_controls(text, from);
}

char *tutti_json_to_text(const json_t *json) {
  GString *text = g_string_new(NULL);
  tutti_json_append(text, json, JSON_COMPACT);
  return g_string_free(text, FALSE);
}

static json_t *unless_null(json_t *json) { return json_is_null(json) ? NULL : json; }

tutti_node tutti_node_key(const tutti_node *object, const char *key) {
  return (tutti_node){.json = unless_null(json_object_get(object->json, key)), .parent = object, .key = key};
}

tutti_node tutti_node_item(const tutti_node *list, size_t index) {
  return (tutti_node){.json = unless_null(json_array_get(list->json, index)), .parent = list, .index = index};
}

static void append_path(GString *path, const tutti_node *node) {
  if (node->parent) {
    append_path(path, node->parent);
    g_string_append(path, node->is_label || node->parent->is_label ? ": " : node->key ? "." : "");
  }
  if (node->key)
    g_string_append(path, node->key);
  else
    g_string_append_printf(path, "[%zu]", node->index);
}

static __attribute__((returns_nonnull)) tutti_error *add_path(const tutti_node *node, tutti_error *error) {
  g_autoptr(GString) path = g_string_new(NULL);
  append_path(path, node);
  return tutti_error_prefix(error, "%s", path->str);
}

tutti_error *tutti_node_locate(tutti_node node, tutti_error *error) { return error ? add_path(&node, error) : NULL; }

tutti_error *tutti_node_expected(tutti_node node, const char *format, ...) {
  enum { MAX_SHOWN = 60 };
  TUTTI_IN_C_LOCALE;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *what = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autoptr(GString) found = g_string_new(node.json ? "" : "nothing");
  if (node.json) tutti_json_append(found, node.json, JSON_COMPACT | JSON_REAL_PRECISION(15));
  return add_path(&node, tutti_invalid("expected %s, found %.*s%s", what, MAX_SHOWN, found->str,
                                       found->len > MAX_SHOWN ? "..." : ""));
}

static bool as_real(const json_t *json, double *out_value) {
  const char *text = json_string_value(json);
  char *end = NULL;
  *out_value = text ? g_ascii_strtod(text, &end) : json_number_value(json);
  return text ? end != text && !end[strspn(end, " ")] : json_is_number(json);
}

/* A fast path: protobuf writes every 64-bit number as a string, and strtoll is slow. */
static bool read_digits(const char *text, int64_t *out_value) {
  enum { MAX_SAFE_DIGITS = 18 };
  int length = 0;
  for (*out_value = 0; length < MAX_SAFE_DIGITS && g_ascii_isdigit(text[length]); length++)
    *out_value = *out_value * 10 + (text[length] - '0');
  return length && !text[length];
}

bool tutti_json_integer(const json_t *json, int64_t *out_value) {
  if (json_is_integer(json)) {
    *out_value = json_integer_value(json);
    return true;
  }
  const char *text = json_string_value(json);
  if (text && read_digits(text, out_value)) return true;
  if (text && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, out_value, NULL)) return true;
  double real;
  if (!as_real(json, &real) || real != trunc(real) || fabs(real) > 0x1p53) return false;
  *out_value = (int64_t)real;
  return true;
}

bool tutti_json_flag(const json_t *json, bool *out_value) {
  const char *text = json_is_string(json) ? json_string_value(json) : "";
  *out_value = json_is_true(json) || g_ascii_strcasecmp(text, "true") == 0;
  return *out_value || json_is_false(json) || g_ascii_strcasecmp(text, "false") == 0;
}

tutti_error *tutti_node_int(tutti_node node, int64_t min, int64_t max, int64_t *out_value) {
  if (!tutti_json_integer(node.json, out_value)) return tutti_node_expected(node, "an integer");
  if (*out_value >= min && *out_value <= max) return NULL;
  if (max == INT64_MAX) return tutti_node_expected(node, "%" PRId64 " or more", min);
  return tutti_node_expected(node, "%" PRId64 "..%" PRId64 "%s", min, max,
                             *out_value > max ? tutti_limit_note(max) : "");
}

tutti_error *tutti_node_int32(tutti_node node, int min, int max, int *out_value) {
  int64_t value = 0;
  TUTTI_TRY(tutti_node_int(node, min, max, &value));
  *out_value = (int)value;
  return NULL;
}

tutti_error *tutti_node_number(tutti_node node, double *out_value) {
  const bool is_number = as_real(node.json, out_value);
  return is_number && isfinite(*out_value) && *out_value >= 0 ? NULL : tutti_node_expected(node, "a number, 0 or more");
}

tutti_error *tutti_node_bool(tutti_node node, bool *out_value) {
  return tutti_json_flag(node.json, out_value) ? NULL : tutti_node_expected(node, "true or false");
}

tutti_error *tutti_node_string(tutti_node node, const char **out_value) {
  *out_value = json_string_value(node.json);
  return *out_value ? NULL : tutti_node_expected(node, "a string");
}

tutti_error *tutti_node_text(tutti_node node, tutti_arena *arena, const char **out_value) {
  TUTTI_TRY(tutti_node_string(node, out_value));
  *out_value = tutti_arena_strdup(arena, *out_value);
  return NULL;
}

tutti_error *tutti_node_name(tutti_node node, const char *what, const char *const *names, int *out_index) {
  const char *word;
  TUTTI_TRY(tutti_node_string(node, &word));
  return tutti_node_locate(node, tutti_find_spelling(what, names, word, out_index));
}

tutti_error *tutti_node_shape(tutti_node node, tutti_arena *arena, const tutti_shape **out_shape) {
  if (!json_is_string(node.json)) return tutti_node_expected(node, "a shape such as \"f32[8,128]\"");
  return tutti_node_locate(node, tutti_shape_parse(json_string_value(node.json), arena, out_shape));
}

tutti_error *tutti_node_base64(tutti_node node, tutti_arena *arena, const void **out_data, size_t *out_size) {
  const char *text;
  TUTTI_TRY(tutti_node_string(node, &text));
  /* GLib skips what it does not know, and protobuf also allows the URL alphabet and no padding. */
  const size_t digits = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/-_");
  if (text[digits + strspn(text + digits, "=")] || digits % 4 == 1) return tutti_node_expected(node, "base64");
  g_autofree char *padded = g_strdup_printf("%.*s%.*s", (int)digits, text, (int)(-digits % 4), "==");
  g_autofree guchar *data = g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), out_size);
  *out_data = tutti_arena_strndup(arena, (const char *)data, *out_size);
  return NULL;
}

tutti_error *tutti_node_list(tutti_node node, size_t *out_count) {
  *out_count = json_array_size(node.json);
  return json_is_array(node.json) ? NULL : tutti_node_expected(node, "a list");
}

tutti_error *tutti_node_ints(tutti_node node, int64_t min, int64_t max, int capacity, int64_t *out_values,
                             int *out_count) {
  size_t count;
  TUTTI_TRY(tutti_node_list(node, &count));
  if (count > (size_t)capacity) return tutti_node_expected(node, "at most %d numbers", capacity);
  for (size_t i = 0; i < count; i++) TUTTI_TRY(tutti_node_int(tutti_node_item(&node, i), min, max, &out_values[i]));
  *out_count = (int)count;
  return NULL;
}

tutti_error *tutti_node_groups(tutti_node node, tutti_arena *arena, const tutti_groups **out_groups) {
  size_t count, size;
  TUTTI_TRY(tutti_node_list(node, &count));
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  for (size_t i = 0; i < count; i++) {
    const tutti_node group = tutti_node_item(&node, i);
    TUTTI_TRY(tutti_node_list(group, &size));
    for (size_t rank = 0; rank < size; rank++) {
      int id;
      TUTTI_TRY(tutti_node_int32(tutti_node_item(&group, rank), 0, TUTTI_MAX_DEVICES - 1, &id));
      tutti_groups_add(&builder, id);
    }
    tutti_groups_end_group(&builder);
  }
  *out_groups = tutti_groups_finish(&builder, arena);
  return NULL;
}

tutti_error *tutti_node_object(tutti_node node) {
  return json_is_object(node.json) ? NULL : tutti_node_expected(node, "an object");
}

static tutti_error *respell_key(const tutti_node *object, const char *key, const char *name) {
  if (tutti_node_key(object, name).json)
    return add_path(object, tutti_invalid("duplicate key \"%s\", also spelled \"%.80s\"; keep one", name, key));
  json_object_set(object->json, name, json_object_get(object->json, key));
  json_object_del(object->json, key);
  return NULL;
}

static tutti_error *respell_keys(const tutti_node *object, const char *const *names, bool refuses_others) {
  TUTTI_TRY(tutti_node_object(*object));
  const char *key;
  json_t *value;
  void *next;
  json_object_foreach_safe (object->json, next, key, value) {
    if (json_is_null(value) || tutti_name_index(names, key) >= 0) continue;
    const int index = tutti_spelling_index(names, key);
    if (index >= 0) TUTTI_TRY(respell_key(object, key, names[index]));
    if (index < 0 && refuses_others) return add_path(object, tutti_unknown_name("key", names, key));
  }
  return NULL;
}

tutti_error *tutti_node_respell(tutti_node object, const char *const *names) {
  return respell_keys(&object, names, false);
}

tutti_error *tutti_node_only_keys(tutti_node object, const char *const *names) {
  return respell_keys(&object, names, true);
}

tutti_error *tutti_node_scale(tutti_node object, bool is_mean, tutti_arena *arena, const tutti_scale **out_scale) {
  const tutti_node before = tutti_node_key(&object, "prescale"), after = tutti_node_key(&object, "postscale");
  tutti_scale scale = {1, 1, is_mean};
  if (before.json) TUTTI_TRY(tutti_node_number(before, &scale.before));
  if (after.json) TUTTI_TRY(tutti_node_number(after, &scale.after));
  if (MAX(scale.before, scale.after) > G_MAXFLOAT)
    return tutti_node_expected(scale.before > scale.after ? before : after, "a factor that fits an f32");
  *out_scale =
      scale.before != 1 || scale.after != 1 || is_mean ? tutti_arena_copy(arena, &scale, 1, sizeof scale) : NULL;
  return NULL;
}

json_t *tutti_json_text(const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string(valid);
}

json_t *tutti_groups_to_json(const tutti_groups *groups) {
  json_t *lists = json_array();
  for (int group = 0; group < groups->count; group++) {
    json_t *list = json_array();
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++)
      json_array_append_new(list, json_integer(tutti_group(groups, group)[rank]));
    json_array_append_new(lists, list);
  }
  return lists;
}
