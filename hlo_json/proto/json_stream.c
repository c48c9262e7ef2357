/* Skims the text for the byte range of each streamed object, and parses the ranges on demand. */
#include "hlo_json/proto/json_stream.h"

#include "base/json/skim.h"

typedef struct text_range {
  const char *start, *end;
} text_range;

struct tutti_json_stream {
  const char *text, *end, *file;
  tutti_json_stream_options options;
  GArray *list;         /* The text_range of each streamed object. */
  GHashTable *repeated; /* Maps a repeated member's text to its JSON. */
  guint parsed;
};

/* Indexes the list whose opening bracket precedes `at`. Returns its closing bracket, or NULL if it holds anything but
 * objects. */
static const char *index_list(tutti_json_stream *stream, const char *at, GString *skeleton) {
  const char *end = stream->end;
  while ((at = tutti_after_spaces(at, end)) < end && *at != ']') {
    if (*at == ',') {
      g_string_append_c(skeleton, *at++);
      continue;
    }
    if (*at != '{') return NULL;
    const text_range next = {at, tutti_json_after_brackets(at, end)};
    g_string_append_printf(skeleton, " %u", stream->list->len);
    g_array_append_val(stream->list, next);
    at = next.end;
  }
  return at < end ? at : NULL;
}

static json_t *index_lists(tutti_json_stream *stream) {
  g_autoptr(GString) skeleton = g_string_new(NULL);
  const char *end = stream->end, *uncopied = stream->text;
  int64_t depth = 0;
  for (const char *at = uncopied; at < end;) {
    depth += tutti_json_nesting_change(*at);
    const char *list = depth >= stream->options.depth ? tutti_json_value_of(at, end, stream->options.list_key) : NULL;
    if (!list || *list != '[') {
      at = tutti_json_after_token(at, end);
      continue;
    }
    g_string_append_len(skeleton, uncopied, list + 1 - uncopied);
    uncopied = index_list(stream, list + 1, skeleton);
    if (!uncopied) return NULL;
    at = uncopied + 1;
  }
  if (!stream->list->len) return NULL;
  g_string_append_len(skeleton, uncopied, end - uncopied);
  json_t *json;
  tutti_error_free(tutti_json_parse(skeleton->str, skeleton->len, stream->file, NULL, &json));
  return json;
}

tutti_json_stream *tutti_json_stream_create(const char *text, size_t size, const char *file,
                                            tutti_json_stream_options options, json_t **out_skeleton) {
  g_autoptr(tutti_json_stream) stream = g_new(tutti_json_stream, 1);
  *stream = (tutti_json_stream){.text = text,
                                .end = text + size,
                                .file = file,
                                .options = options,
                                .list = g_array_new(FALSE, FALSE, sizeof(text_range)),
                                .repeated = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                                  (GDestroyNotify)g_bytes_unref, tutti_json_release)};
  *out_skeleton = index_lists(stream);
  return *out_skeleton ? g_steal_pointer(&stream) : NULL;
}

void tutti_json_stream_free(tutti_json_stream *stream) {
  g_array_unref(stream->list);
  g_hash_table_unref(stream->repeated);
  g_free(stream);
}

/* Parses an object, and uses `known` for its member `key`. Returns NULL if the object is invalid. */
static json_t *parse_with_cached_member(text_range whole, text_range member, const char *key, json_t *known) {
  g_autoptr(GString) rest = g_string_sized_new((gsize)((whole.end - whole.start) - (member.end - member.start) + 2));
  g_string_append(g_string_append_len(rest, whole.start, member.start - whole.start), "0 ");
  g_string_append_len(rest, member.end, whole.end - member.end);
  json_t *json;
  tutti_error_free(tutti_json_parse(rest->str, rest->len, "", NULL, &json));
  if (json_object_set_nocheck(json, key, known) != 0) g_clear_pointer(&json, tutti_json_release);
  return json;
}

static tutti_error *parse_object(tutti_json_stream *stream, text_range whole, json_t **out_json) {
  const char *key = stream->options.repeated_key, *value = tutti_json_member(whole.start, whole.end, key);
  const text_range member = {value, value && *value == '{' ? tutti_json_after_brackets(value, whole.end) : value};
  g_autoptr(GBytes) written =
      member.end == member.start ? NULL : g_bytes_new_static(member.start, (gsize)(member.end - member.start));
  json_t *known = written ? g_hash_table_lookup(stream->repeated, written) : NULL;
  *out_json = known ? parse_with_cached_member(whole, member, key, known) : NULL;
  if (*out_json) return NULL;
  size_t offset = (size_t)(whole.start - stream->text);
  TUTTI_TRY(tutti_json_parse(stream->text, (size_t)(stream->end - stream->text), stream->file, &offset, out_json));
  if (written)
    g_hash_table_insert(stream->repeated, g_steal_pointer(&written), json_incref(json_object_get(*out_json, key)));
  return NULL;
}

tutti_error *tutti_json_stream_parse(tutti_json_stream *stream, json_t *item, json_t **out_json) {
  const json_int_t number = stream && json_is_integer(item) ? json_integer_value(item) : -1;
  if (number < 0 || number >= stream->list->len) return *out_json = json_incref(item), NULL;
  stream->parsed++;
  return parse_object(stream, g_array_index(stream->list, text_range, number), out_json);
}

bool tutti_json_stream_is_complete(const tutti_json_stream *stream) { return stream->parsed == stream->list->len; }
