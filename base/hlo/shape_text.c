/* Parses and prints shapes in HLO syntax: (f32[2,<=3]{0,1:T(8,128)E(4)}, token[]). */
#include <string.h>

#include "base/hash.h"
#include "base/hlo/shape.h"

/* A plan prints the shapes of each collective, and printf would take most of that time. */
static void append_size(GString *text, int64_t size) {
  if (size >= 10) append_size(text, size / 10);
  g_string_append_c(text, (char)('0' + size % 10));
}

static void append_ints(GString *text, const int64_t *values, int count) {
  for (int i = 0; i < count; i++) append_size(i ? g_string_append_c(text, ',') : text, values[i]);
}

static void append_shape(GString *text, const tutti_shape *shape, bool is_full) {
  if (tutti_shape_is_tuple(shape)) {
    g_string_append_c(text, '(');
    for (int i = 0; i < shape->rank; i++)
      append_shape(g_string_append(text, i ? ", " : ""), shape->members[i], is_full);
    g_string_append_c(text, ')');
    return;
  }
  g_string_append_c(g_string_append(text, tutti_type_name(shape->type)), '[');
  for (int i = 0; i < shape->rank; i++) {
    if (i) g_string_append_c(text, ',');
    if (is_full && shape->dynamic_dims >> i & 1) g_string_append(text, "<=");
    append_size(text, shape->dims[i]);
  }
  g_string_append_c(text, ']');
  const bool packed = shape->element_bits % 8 != 0, tiled = is_full && shape->tiled;
  if (tutti_shape_is_row_major(shape) && !packed && !tiled) return;
  append_ints(g_string_append_c(text, '{'), shape->minor_to_major, shape->rank);
  if (packed || tiled) g_string_append_c(text, ':');
  if (tiled) g_string_append_len(text, shape->tiles.start, (gssize)shape->tiles.length);
  if (packed) g_string_append_printf(text, "E(%d)", shape->element_bits);
  g_string_append_c(text, '}');
}

char *tutti_shape_to_text(const tutti_shape *shape) {
  GString *text = g_string_new(NULL);
  append_shape(text, shape, false);
  return g_string_free(text, FALSE);
}

GString *tutti_append_full_shape(GString *text, const tutti_shape *shape) {
  append_shape(text, shape, true);
  return text;
}

char *tutti_shape_to_full_text(const tutti_shape *shape) {
  return g_string_free(tutti_append_full_shape(g_string_new(NULL), shape), FALSE);
}

static tutti_error *scan_dims(tutti_scanner *scanner, int64_t *dims, int *out_rank, uint64_t *dynamic_dims) {
  TUTTI_TRY(tutti_scan_expect(scanner, '['));
  for (*out_rank = 0; tutti_scan_item(scanner, *out_rank, ']'); ++*out_rank) {
    if (*out_rank == TUTTI_MAX_RANK)
      return tutti_scan_fail(scanner, scanner->at, "the shape has more than the limit of %d dimensions",
                             TUTTI_MAX_RANK);
    if (tutti_scan_peek(scanner) == '?')
      return tutti_scan_fail(scanner, scanner->at,
                             "expected a size, found a dimension with no bound; compile the program for fixed shapes");
    if (tutti_scan_accept(scanner, '<')) {
      TUTTI_TRY(tutti_scan_expect(scanner, '='));
      *dynamic_dims |= UINT64_C(1) << *out_rank;
    }
    TUTTI_TRY(tutti_scan_int(scanner, 0, INT64_MAX, &dims[*out_rank]));
  }
  return tutti_scan_close(scanner, ']');
}

/* What follows the colon: letters with arguments, such as T(8,128)(2,1)E(4)S(1). */
static tutti_error *scan_layout_details(tutti_scanner *scanner, tutti_array_spec *spec) {
  while (tutti_scan_peek(scanner) != '}') {
    tutti_span details;
    TUTTI_TRY(tutti_scan_value(scanner, &details));
    const char *tiles = g_strstr_len(details.start, (gssize)details.length, "T(");
    if (tiles) spec->tiles = (tutti_span){tiles, 1 + strspn(tiles + 1, "(0123456789,*)")};
    spec->is_on_host |= g_strstr_len(details.start, (gssize)details.length, "S(5)") != NULL;
    const char *size = g_strstr_len(details.start, (gssize)details.length, "E(");
    if (!size) continue;
    tutti_scanner inside = *scanner;
    inside.at = size + 2;
    int64_t bits;
    TUTTI_TRY(tutti_scan_int(&inside, 0, 128, &bits));
    spec->element_bits = (int)bits;
  }
  return NULL;
}

/* A brace after a space may open a computation's body instead. */
static bool layout_is_next(tutti_scanner *scanner) {
  const bool adjacent = *scanner->at == '{';
  tutti_scanner ahead = *scanner;
  if (!tutti_scan_accept(&ahead, '{')) return false;
  const char next = tutti_scan_peek(&ahead);
  return g_ascii_isdigit(next) || next == ':' || (adjacent && next == '}');
}

static tutti_error *scan_layout(tutti_scanner *scanner, int64_t *order, tutti_array_spec *spec) {
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  const char *start = scanner->at;
  int count = 0;
  for (; tutti_scan_peek(scanner) != ':' && tutti_scan_item(scanner, count, '}'); count++) {
    int64_t dimension;
    TUTTI_TRY(tutti_scan_int(scanner, 0, INT64_MAX, &dimension));
    if (count < spec->rank) order[count] = dimension;
  }
  if (tutti_scan_accept(scanner, ':')) TUTTI_TRY(scan_layout_details(scanner, spec));
  TUTTI_TRY(tutti_scan_close(scanner, '}'));
  if (count != spec->rank)
    return tutti_scan_fail(scanner, start, "expected a layout of %d dimensions, found %d", spec->rank, count);
  spec->minor_to_major = order;
  return NULL;
}

static tutti_error *scan_array(tutti_scanner *scanner, tutti_arena *arena, const tutti_shape **out_shape) {
  const tutti_span name = tutti_scan_name(scanner);
  int64_t dims[TUTTI_MAX_RANK], order[TUTTI_MAX_RANK];
  tutti_array_spec spec = {.type = tutti_type_named(name.start, name.length), .dims = dims};
  if (!name.length) return tutti_scan_expected(scanner, "a shape");
  if (!spec.type || spec.type == TUTTI_TUPLE) {
    g_autofree char *word = g_strndup(name.start, name.length);
    return tutti_scan_locate(scanner, name.start, tutti_type_parse(word, &spec.type));
  }
  TUTTI_TRY(scan_dims(scanner, dims, &spec.rank, &spec.dynamic_dims));
  if (layout_is_next(scanner)) TUTTI_TRY(scan_layout(scanner, order, &spec));
  return tutti_scan_locate(scanner, name.start, tutti_shape_array(arena, spec, out_shape));
}

/* The cache key: the text up to the end of the sizes, or of a layout that follows at once. It is empty if there is
 * none. */
static tutti_span cache_key(const char *start) {
  const char *end = strchr(start, ']');
  if (end && end[1] == '{') end = strchr(end, '}');
  return (tutti_span){start, end ? (size_t)(end + 1 - start) : 0};
}

static struct tutti_spelled_shape *cache_entry(const tutti_shape_reader *reader, tutti_span spelling) {
  return &reader->recent[tutti_hash_bytes(0, spelling.start, spelling.length) & (reader->recent_count - 1)];
}

static tutti_error *scan_array_cached(tutti_scanner *scanner, const tutti_shape_reader *reader,
                                      const tutti_shape **out_shape) {
  const tutti_span spelling = cache_key(scanner->at);
  if (!spelling.length || !reader->recent_count) return scan_array(scanner, reader->arena, out_shape);
  struct tutti_spelled_shape *cached = cache_entry(reader, spelling);
  tutti_scanner after = *scanner;
  after.at += spelling.length;
  const bool is_whole = after.at[-1] == '}' || !layout_is_next(&after);
  if (is_whole && tutti_spans_equal(cached->spelling, spelling)) {
    *scanner = after;
    *out_shape = cached->shape;
    return NULL;
  }
  TUTTI_TRY(scan_array(scanner, reader->arena, out_shape));
  if (scanner->at == after.at) *cached = (struct tutti_spelled_shape){spelling, *out_shape};
  return NULL;
}

static tutti_error *make_tuple(const tutti_shape_reader *reader, tutti_span spelling, const GPtrArray *members,
                               const tutti_shape **out_shape) {
  struct tutti_spelled_shape *cached = reader->recent_count ? cache_entry(reader, spelling) : NULL;
  if (cached && tutti_spans_equal(cached->spelling, spelling)) {
    *out_shape = cached->shape;
    return NULL;
  }
  TUTTI_TRY(tutti_shape_tuple(reader->arena, (const tutti_shape **)members->pdata, (int)members->len, out_shape));
  if (cached) *cached = (struct tutti_spelled_shape){spelling, *out_shape};
  return NULL;
}

static tutti_error *scan_shape(tutti_scanner *scanner, const tutti_shape_reader *reader, int depth,
                               const tutti_shape **out_shape) {
  if (tutti_scan_keyword(scanner, "b")) { /* A buffer type, b(f32[8]), is read as its array. */
    TUTTI_TRY(tutti_scan_expect(scanner, '('));
    TUTTI_TRY(scan_array(scanner, reader->arena, out_shape));
    return tutti_scan_expect(scanner, ')');
  }
  if (!tutti_scan_accept(scanner, '(')) return scan_array_cached(scanner, reader, out_shape);
  const char *start = scanner->at - 1;
  if (depth == TUTTI_MAX_NESTING)
    return tutti_scan_fail(scanner, start, "tuples nest deeper than the limit of %d levels", TUTTI_MAX_NESTING);
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  while (tutti_scan_item(scanner, members->len, ')')) {
    const tutti_shape *member = NULL;
    TUTTI_TRY(scan_shape(scanner, reader, depth + 1, &member));
    g_ptr_array_add(members, (void *)member);
  }
  TUTTI_TRY(tutti_scan_close(scanner, ')'));
  return tutti_scan_locate(scanner, start,
                           make_tuple(reader, (tutti_span){start, (size_t)(scanner->at - start)}, members, out_shape));
}

tutti_error *tutti_shape_scan(tutti_scanner *scanner, const tutti_shape_reader *reader, const tutti_shape **out_shape) {
  return scan_shape(scanner, reader, 0, out_shape);
}

tutti_error *tutti_shape_parse(const char *text, tutti_arena *arena, const tutti_shape **out_shape) {
  tutti_scanner scanner = tutti_scan_string(text);
  TUTTI_TRY(tutti_shape_scan(&scanner, &(tutti_shape_reader){.arena = arena}, out_shape));
  return tutti_scan_end(&scanner);
}

bool tutti_shape_is_next(tutti_scanner *scanner) {
  const char first = tutti_scan_peek(scanner);
  if (first == '(' || first == '%') return first == '(';
  tutti_scanner ahead = *scanner;
  const tutti_span name = tutti_scan_name(&ahead);
  return name.length && (*ahead.at == '[' || (*ahead.at == '(' && tutti_span_is(name, "b")));
}
