#include "hlo_json/proto/json_stream.h"

#include "base/json/skim.h"

typedef struct piece {
  const char *start, *end;
} piece;

struct tutti_json_stream {
  const char *text, *end, *file;
  tutti_cutting how;
  GArray *list;         /* Of piece. */
  GHashTable *repeated; /* From the text of a member to its JSON. */
  guint parsed;
};

/* From just inside the list. Gives its closing bracket, or NULL if it holds anything but objects. */
static const char *cut_list(tutti_json_stream *pieces, const char *at, GString *frame) {
  const char *end = pieces->end;
  while ((at = tutti_json_after_spaces(at, end)) < end && *at != ']') {
    if (*at == ',') {
      g_string_append_c(frame, *at++);
      continue;
    }
    if (*at != '{') return NULL;
    const piece next = {at, tutti_json_after_brackets(at, end)};
    g_string_append_printf(frame, " %u", pieces->list->len);
    g_array_append_val(pieces->list, next);
    at = next.end;
  }
  return at < end ? at : NULL;
}

static json_t *cut_lists(tutti_json_stream *pieces) {
  g_autoptr(GString) frame = g_string_new(NULL);
  const char *end = pieces->end, *uncopied = pieces->text;
  int64_t depth = 0;
  for (const char *at = uncopied; at < end;) {
    depth += tutti_json_nesting_change(*at);
    const char *list = depth >= pieces->how.depth ? tutti_json_value_of(at, end, pieces->how.list_key) : NULL;
    if (!list || *list != '[') {
      at = tutti_json_after_token(at, end);
      continue;
    }
    g_string_append_len(frame, uncopied, list + 1 - uncopied);
    uncopied = cut_list(pieces, list + 1, frame);
    if (!uncopied) return NULL;
    at = uncopied + 1;
  }
  if (!pieces->list->len) return NULL;
  g_string_append_len(frame, uncopied, end - uncopied);
  json_t *json;
  tutti_error_free(tutti_json_parse(frame->str, frame->len, pieces->file, NULL, &json));
  return json;
}

tutti_json_stream *tutti_pieces_cut(const char *text, size_t size, const char *file, tutti_cutting how,
                                    json_t **out_frame) {
  g_autoptr(tutti_json_stream) pieces = g_new(tutti_json_stream, 1);
  *pieces = (tutti_json_stream){.text = text,
                                .end = text + size,
                                .file = file,
                                .how = how,
                                .list = g_array_new(FALSE, FALSE, sizeof(piece)),
                                .repeated = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                                  (GDestroyNotify)g_bytes_unref, tutti_json_release)};
  *out_frame = cut_lists(pieces);
  return *out_frame ? g_steal_pointer(&pieces) : NULL;
}

void tutti_pieces_free(tutti_json_stream *pieces) {
  g_array_unref(pieces->list);
  g_hash_table_unref(pieces->repeated);
  g_free(pieces);
}

/* NULL if the piece is not valid. */
static json_t *parse_around(piece whole, piece member, const char *key, json_t *known) {
  g_autoptr(GString) rest = g_string_sized_new((gsize)((whole.end - whole.start) - (member.end - member.start) + 2));
  g_string_append(g_string_append_len(rest, whole.start, member.start - whole.start), "0 ");
  g_string_append_len(rest, member.end, whole.end - member.end);
  json_t *json;
  tutti_error_free(tutti_json_parse(rest->str, rest->len, "", NULL, &json));
  if (json_object_set_nocheck(json, key, known) != 0) g_clear_pointer(&json, tutti_json_release);
  return json;
}

static tutti_error *parse_piece(tutti_json_stream *pieces, piece whole, json_t **out_json) {
  const char *key = pieces->how.repeated_key, *value = tutti_json_member(whole.start, whole.end, key);
  const piece member = {value, value && *value == '{' ? tutti_json_after_brackets(value, whole.end) : value};
  g_autoptr(GBytes) written =
      member.end == member.start ? NULL : g_bytes_new_static(member.start, (gsize)(member.end - member.start));
  json_t *known = written ? g_hash_table_lookup(pieces->repeated, written) : NULL;
  *out_json = known ? parse_around(whole, member, key, known) : NULL;
  if (*out_json) return NULL;
  size_t offset = (size_t)(whole.start - pieces->text);
  TUTTI_TRY(tutti_json_parse(pieces->text, (size_t)(pieces->end - pieces->text), pieces->file, &offset, out_json));
  if (written)
    g_hash_table_insert(pieces->repeated, g_steal_pointer(&written), json_incref(json_object_get(*out_json, key)));
  return NULL;
}

tutti_error *tutti_pieces_parse(tutti_json_stream *pieces, json_t *item, json_t **out_json) {
  const json_int_t number = pieces && json_is_integer(item) ? json_integer_value(item) : -1;
  if (number < 0 || number >= pieces->list->len) return *out_json = json_incref(item), NULL;
  pieces->parsed++;
  return parse_piece(pieces, g_array_index(pieces->list, piece, number), out_json);
}

bool tutti_pieces_are_all_parsed(const tutti_json_stream *pieces) { return pieces->parsed == pieces->list->len; }
