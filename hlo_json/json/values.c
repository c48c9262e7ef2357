/* Converts JSON values to literals and to attribute text. */
#include <string.h>

#include "hlo_json/readers.h"

tutti_error *tutti_number_from_json(tutti_node node, tutti_type type, void *element) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  const char *text = buffer;
  const tutti_type_kind kind = tutti_kind_of(type);
  const bool is_whole = json_is_integer(node.json) || (kind != TUTTI_KIND_FLOAT && kind != TUTTI_KIND_COMPLEX);
  int64_t integer;
  bool flag;
  if (is_whole && tutti_json_integer(node.json, &integer))
    g_snprintf(buffer, sizeof buffer, "%" PRId64, integer);
  else if (tutti_json_flag(node.json, &flag))
    text = flag ? "true" : "false";
  else if (json_is_string(node.json))
    text = json_string_value(node.json);
  else if (json_is_real(node.json))
    g_ascii_dtostr(buffer, sizeof buffer, json_real_value(node.json));
  else
    return tutti_node_expected(node, "a number");
  return tutti_node_locate(node, tutti_type_store_text(type, text, element));
}

static tutti_error *read_element(tutti_node node, tutti_type type, char *element) {
  if (tutti_kind_of(type) != TUTTI_KIND_COMPLEX || !json_is_array(node.json))
    return tutti_number_from_json(node, type, element);
  if (json_array_size(node.json) != 2) return tutti_node_expected(node, "[real, imaginary]");
  TUTTI_TRY(tutti_number_from_json(tutti_node_item(&node, 0), type, element));
  return tutti_number_from_json(tutti_node_item(&node, 1), type, element + tutti_type_size(type) / 2);
}

/* `bytes` is the size of this part of the array. A single number in place of a list is a splat. */
static tutti_error *read_dimension(tutti_node node, const tutti_shape *shape, int dimension, char *data, size_t bytes) {
  const size_t size = (size_t)tutti_type_size(shape->type);
  if (dimension == shape->rank || !json_is_array(node.json)) {
    char element[16] = {0};
    TUTTI_TRY(read_element(node, shape->type, element));
    for (size_t offset = 0; offset < bytes; offset += size) memcpy(data + offset, element, size);
    return NULL;
  }
  const size_t count = json_array_size(node.json);
  if (count != (size_t)shape->dims[dimension])
    return tutti_node_expected(node, "%" PRId64 " values along dimension %d", shape->dims[dimension], dimension);
  for (size_t i = 0; i < count; i++)
    TUTTI_TRY(
        read_dimension(tutti_node_item(&node, i), shape, dimension + 1, data + i * (bytes / count), bytes / count));
  return NULL;
}

static tutti_error *read_value(tutti_node node, tutti_module *module, const tutti_shape *shape, tutti_literal *leaves) {
  if (tutti_shape_is_tuple(shape)) {
    if (!json_is_array(node.json) || json_array_size(node.json) != (size_t)shape->rank)
      return tutti_node_expected(node, "a list of the tuple's %d members", shape->rank);
    for (int i = 0; i < shape->rank; leaves += shape->members[i++]->leaves)
      TUTTI_TRY(read_value(tutti_node_item(&node, (size_t)i), module, shape->members[i], leaves));
    return NULL;
  }
  if (!tutti_shape_is_array(shape))
    return tutti_node_locate(node, tutti_invalid("a constant cannot be a %s", tutti_type_name(shape->type)));
  char *data;
  TUTTI_TRY(tutti_node_locate(node, tutti_literal_allocate(module, shape, leaves, &data)));
  return read_dimension(node, shape, 0, data, (size_t)leaves->shape->bytes);
}

tutti_error *tutti_literal_from_json(tutti_node value, tutti_instruction *constant) {
  tutti_arena *arena = tutti_arena_of(constant);
  tutti_literal *leaves = tutti_arena_new(arena, tutti_literal, (size_t)constant->shape->leaves);
  constant->literals = leaves;
  return read_value(value, constant->parent->module, constant->shape, leaves);
}

/* Appends an integer, or nested lists of integers. Returns false if `value` is anything else. */
static bool append_integers(GString *text, const json_t *value) {
  int64_t number;
  if (tutti_json_integer(value, &number)) return g_string_append_printf(text, "%" PRId64, number), true;
  if (!json_is_array(value)) return false;
  g_string_append_c(text, '{');
  for (size_t i = 0; i < json_array_size(value); i++)
    if (!append_integers(g_string_append(text, i ? "," : ""), json_array_get(value, i))) return false;
  return g_string_append_c(text, '}'), true;
}

/* Writes 0.1 where jansson would write 0.10000000000000001. */
static char *real_text(double value) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
    g_ascii_dtostr(text, sizeof text, value);
  return g_strdup(text);
}

/* A string is rewritten as an integer only if it has a point, as in "4.0". "1e3" might be a name. */
static char *attribute_text(const json_t *value) {
  const char *string = json_string_value(value);
  bool flag;
  if (tutti_json_flag(value, &flag)) return g_strdup(flag ? "true" : "false");
  g_autoptr(GString) integers = !string || strchr(string, '.') ? g_string_new(NULL) : NULL;
  if (integers && append_integers(integers, value)) return g_string_free(g_steal_pointer(&integers), FALSE);
  return string                ? g_strdup(string)
         : json_is_real(value) ? real_text(json_real_value(value))
                               : tutti_json_to_text(value);
}

static tutti_span copy_text(tutti_arena *arena, const char *text) {
  return (tutti_span){tutti_arena_strdup(arena, text), strlen(text)};
}

tutti_attribute tutti_attribute_from_json(tutti_arena *arena, const char *name, const json_t *value) {
  g_autofree char *text = attribute_text(value);
  return (tutti_attribute){copy_text(arena, name), copy_text(arena, text)};
}
