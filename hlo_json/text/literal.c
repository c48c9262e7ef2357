/* Parses literals in HLO text: {{1, 2}, {3, 4}}, the complex (1, -2), the tuple ({1}, 2), and the elided {...}. */
#include <string.h>

#include "hlo_json/readers.h"

static tutti_error *scan_number(tutti_scanner *scanner, tutti_type type, void *element) {
  char word[128];
  tutti_scan_peek(scanner);
  const char *start = scanner->at;
  size_t length = strspn(start, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-.");
  if (length == 0) return tutti_scan_expected(scanner, "a number");
  if (length >= sizeof word)
    return tutti_scan_fail(scanner, start, "expected a number of under %zu characters", sizeof word);
  memcpy(word, start, length);
  word[length] = '\0';
  if (start[length] == '(') length += strspn(start + length, "(x0123456789abcdefABCDEF") + 1; /* A NaN's payload. */
  scanner->at += strnlen(start, length);
  const bool wraps = type == TUTTI_U64 && word[0] == '-'; /* XLA reads every integer as an s64. */
  return tutti_scan_locate(scanner, start, tutti_type_store_text(wraps ? TUTTI_S64 : type, word, element));
}

static tutti_error *scan_element(tutti_scanner *scanner, tutti_type type, char *element) {
  if (tutti_kind_of(type) != TUTTI_KIND_COMPLEX || !tutti_scan_accept(scanner, '('))
    return scan_number(scanner, type, element);
  TUTTI_TRY(scan_number(scanner, type, element));
  TUTTI_TRY(tutti_scan_expect(scanner, ','));
  TUTTI_TRY(scan_number(scanner, type, element + tutti_type_size(type) / 2));
  return tutti_scan_expect(scanner, ')');
}

static tutti_error *scan_dimension(tutti_scanner *scanner, const tutti_shape *shape, int dimension, GByteArray *data) {
  if (dimension == shape->rank) {
    char element[16] = {0};
    TUTTI_TRY(scan_element(scanner, shape->type, element));
    if (data->len > G_MAXUINT - sizeof element)
      return tutti_scan_fail(scanner, scanner->at, "the constant is larger than the limit of 4 GiB");
    g_byte_array_append(data, (guint8 *)element, (guint)tutti_type_size(shape->type));
    return NULL;
  }
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  const char *start = scanner->at - 1;
  int64_t count = 0;
  for (; tutti_scan_item(scanner, count, '}'); count++) TUTTI_TRY(scan_dimension(scanner, shape, dimension + 1, data));
  TUTTI_TRY(tutti_scan_close(scanner, '}'));
  if (count == shape->dims[dimension] || (shape->elements == 0 && count == 0)) return NULL;
  return tutti_scan_fail(scanner, start, "expected %" PRId64 " values along dimension %d, found %" PRId64,
                         shape->dims[dimension], dimension, count);
}

static bool accept_elision(tutti_scanner *scanner) {
  tutti_scanner ahead = *scanner;
  if (!tutti_scan_accept(&ahead, '{') || !tutti_scan_keyword(&ahead, "...") || !tutti_scan_accept(&ahead, '}'))
    return false;
  *scanner = ahead;
  return true;
}

/* A splat: one number in place of the braces fills the array. */
static tutti_error *scan_splat(tutti_scanner *scanner, tutti_module *module, const tutti_shape *shape,
                               tutti_literal *leaf) {
  char element[16] = {0}, *data;
  TUTTI_TRY(scan_element(scanner, shape->type, element));
  TUTTI_TRY(tutti_scan_locate(scanner, scanner->at, tutti_literal_allocate(module, shape, leaf, &data)));
  const size_t size = (size_t)tutti_type_size(shape->type);
  for (size_t i = 0; i < (size_t)shape->elements; i++) memcpy(data + i * size, element, size);
  return NULL;
}

static tutti_error *scan_value(tutti_scanner *scanner, tutti_module *module, const tutti_shape *shape,
                               tutti_literal *leaves) {
  tutti_arena *arena = module->arena;
  if (accept_elision(scanner)) return NULL;
  if (tutti_shape_is_tuple(shape)) {
    TUTTI_TRY(tutti_scan_expect(scanner, '('));
    for (int i = 0; i < shape->rank; leaves += shape->members[i++]->leaves) {
      if (i) TUTTI_TRY(tutti_scan_expect(scanner, ','));
      TUTTI_TRY(scan_value(scanner, module, shape->members[i], leaves));
    }
    return tutti_scan_expect(scanner, ')');
  }
  if (!tutti_shape_is_array(shape))
    return tutti_scan_fail(scanner, scanner->at, "a constant cannot be a %s", tutti_type_name(shape->type));
  if (shape->rank && tutti_scan_peek(scanner) != '{') return scan_splat(scanner, module, shape, leaves);
  g_autoptr(GByteArray) data = g_byte_array_new();
  TUTTI_TRY(scan_dimension(scanner, shape, 0, data));
  *leaves = (tutti_literal){tutti_shape_plain(arena, shape), tutti_arena_copy(arena, data->data, data->len, 1)};
  return NULL;
}

tutti_error *tutti_literal_scan(tutti_scanner *scanner, tutti_instruction *constant) {
  tutti_arena *arena = tutti_arena_of(constant);
  tutti_literal *leaves = tutti_arena_new(arena, tutti_literal, (size_t)constant->shape->leaves);
  constant->literals = leaves;
  return scan_value(scanner, constant->parent->module, constant->shape, leaves);
}
