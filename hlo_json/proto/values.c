/* Reads fields, shapes and literals from protobuf JSON. */
#include <string.h>

#include "hlo_json/proto/proto.h"
#include "hlo_json/readers.h"

tutti_node tutti_proto_field(const tutti_node *message, const char *name) {
  const tutti_node snake = tutti_node_key(message, name);
  if (snake.json || !strchr(name, '_')) return snake;
  char camel[64], *end = camel;
  for (const char *at = name; *at; at++) *end++ = (char)(*at == '_' ? g_ascii_toupper(*++at) : *at);
  *end = '\0';
  void *found = json_object_iter_at(message->json, camel);
  json_t *value = json_object_iter_value(found);
  if (!found) return snake;
  return (tutti_node){
      .json = json_is_null(value) ? NULL : value, .parent = message, .key = json_object_iter_key(found)};
}

tutti_error *tutti_proto_message(tutti_node node) { return node.json ? tutti_node_object(node) : NULL; }

tutti_error *tutti_proto_list(tutti_node node, size_t *out_count) {
  *out_count = 0;
  return node.json ? tutti_node_list(node, out_count) : NULL;
}

tutti_error *tutti_proto_int(const tutti_node *message, const char *name, int64_t max, int64_t *out_value) {
  const tutti_node node = tutti_proto_field(message, name);
  *out_value = 0;
  return node.json ? tutti_node_int(node, 0, max, out_value) : tutti_proto_message(*message);
}

tutti_error *tutti_proto_ints(const tutti_node *message, const char *name, int64_t *out_values, int *out_count) {
  const tutti_node node = tutti_proto_field(message, name);
  *out_count = 0;
  return node.json ? tutti_node_ints(node, 0, INT64_MAX, TUTTI_MAX_RANK, out_values, out_count)
                   : tutti_proto_message(*message);
}

static tutti_error *read_type(tutti_node node, tutti_type *out_type) {
  const char *name = json_string_value(node.json);
  const json_int_t number = json_integer_value(node.json);
  *out_type = name                                      ? tutti_type_named(name, strlen(name))
              : number > 0 && number < TUTTI_TYPE_COUNT ? (tutti_type)number
                                                        : 0;
  return tutti_type_is_known(*out_type) ? NULL : tutti_node_expected(node, "an element type such as \"F32\"");
}

static tutti_error *read_shape(tutti_node node, tutti_arena *arena, int depth, const tutti_shape **out_shape);

static tutti_error *read_tuple_shape(const tutti_node *node, tutti_arena *arena, int depth,
                                     const tutti_shape **out_shape) {
  if (depth == TUTTI_MAX_NESTING)
    return tutti_invalid("tuples nest deeper than the limit of %d levels", TUTTI_MAX_NESTING);
  const tutti_node list = tutti_proto_field(node, "tuple_shapes");
  size_t count;
  TUTTI_TRY(tutti_proto_list(list, &count));
  g_autofree const tutti_shape **members = g_new0(const tutti_shape *, count);
  for (size_t i = 0; i < count; i++) TUTTI_TRY(read_shape(tutti_node_item(&list, i), arena, depth + 1, &members[i]));
  return tutti_node_locate(*node, tutti_shape_tuple(arena, members, (int)count, out_shape));
}

/* Writes them as HLO text does, where * is a combined dimension. */
static tutti_error *read_tiles(tutti_node list, GString *text) {
  size_t count;
  TUTTI_TRY(tutti_proto_list(list, &count));
  for (size_t i = 0; i < count; i++) {
    const tutti_node tile = tutti_node_item(&list, i);
    const json_t *sizes = tutti_proto_field(&tile, "dimensions").json;
    g_string_append(text, i ? "(" : "T(");
    for (size_t k = 0; k < json_array_size(sizes); k++) {
      const json_t *size = json_array_get(sizes, k);
      const int64_t value =
          json_is_string(size) ? g_ascii_strtoll(json_string_value(size), NULL, 10) : json_integer_value(size);
      if (k) g_string_append_c(text, ',');
      if (value < 0)
        g_string_append_c(text, '*');
      else
        g_string_append_printf(text, "%" PRId64, value);
    }
    g_string_append_c(text, ')');
  }
  return NULL;
}

static tutti_error *read_shape(tutti_node node, tutti_arena *arena, int depth, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_node_object(node));
  int64_t dims[TUTTI_MAX_RANK], order[TUTTI_MAX_RANK], bits;
  tutti_array_spec spec = {.dims = dims};
  TUTTI_TRY(read_type(tutti_proto_field(&node, "element_type"), &spec.type));
  if (spec.type == TUTTI_TUPLE) return read_tuple_shape(&node, arena, depth, out_shape);
  const tutti_node layout = tutti_proto_field(&node, "layout");
  int order_count;
  TUTTI_TRY(tutti_proto_ints(&node, "dimensions", dims, &spec.rank));
  TUTTI_TRY(tutti_proto_ints(&layout, "minor_to_major", order, &order_count));
  TUTTI_TRY(tutti_proto_int(&layout, "element_size_in_bits", 128, &bits));
  if (order_count && order_count != spec.rank)
    return tutti_node_expected(layout, "a layout of %d dimensions", spec.rank);
  spec.minor_to_major = order_count ? order : NULL;
  spec.element_bits = (int)bits;
  g_autoptr(GString) tiles = g_string_new(NULL);
  TUTTI_TRY(read_tiles(tutti_proto_field(&layout, "tiles"), tiles));
  spec.tiles = (tutti_span){tiles->str, tiles->len};
  const json_t *is_dynamic = tutti_proto_field(&node, "is_dynamic_dimension").json;
  for (int i = 0; i < spec.rank; i++)
    spec.dynamic_dims |= (uint64_t)json_is_true(json_array_get(is_dynamic, (size_t)i)) << i;
  return tutti_node_locate(node, tutti_shape_array(arena, spec, out_shape));
}

tutti_error *tutti_proto_shape(tutti_node node, tutti_arena *arena, const tutti_shape **out_shape) {
  return read_shape(node, arena, 0, out_shape);
}

/* Types of one or two bytes are in base64, with at least one byte for each element. The others are lists. */
static tutti_error *read_elements(tutti_node field, tutti_arena *arena, tutti_literal *leaf) {
  const tutti_type type = leaf->shape->type;
  const size_t bytes = (size_t)leaf->shape->bytes;
  size_t count;
  if (type != TUTTI_PRED && tutti_type_size(type) <= 2) {
    TUTTI_TRY(tutti_node_base64(field, arena, &leaf->data, &count));
    if (count != bytes) return tutti_node_expected(field, "%zu bytes in base64", bytes);
    for (size_t i = 0; tutti_type_bits(type) < 8 && i < bytes; i++)
      ((uint8_t *)leaf->data)[i] &= (uint8_t)((1 << tutti_type_bits(type)) - 1);
    return NULL;
  }
  const size_t part = (size_t)tutti_type_size(type) / (tutti_kind_of(type) == TUTTI_KIND_COMPLEX ? 2 : 1);
  TUTTI_TRY(tutti_node_list(field, &count));
  if (count != bytes / part) return tutti_node_expected(field, "%zu values", bytes / part);
  char *data = tutti_arena_alloc(arena, bytes, 1);
  leaf->data = data;
  for (size_t i = 0; i < count; i++)
    TUTTI_TRY(tutti_number_from_json(tutti_node_item(&field, i), type, data + i * part));
  return NULL;
}

static tutti_error *read_literal(tutti_node node, tutti_arena *arena, const tutti_shape *shape, tutti_literal *leaves) {
  if (!node.json) return NULL;
  if (tutti_shape_is_tuple(shape)) {
    const tutti_node members = tutti_proto_field(&node, "tuple_literals");
    for (int i = 0; i < shape->rank; leaves += shape->members[i++]->leaves)
      TUTTI_TRY(read_literal(tutti_node_item(&members, (size_t)i), arena, shape->members[i], leaves));
    return NULL;
  }
  if (!tutti_shape_is_array(shape)) return NULL;
  const tutti_node shape_node = tutti_proto_field(&node, "shape");
  const tutti_shape *stored = shape;
  if (shape_node.json) TUTTI_TRY(tutti_proto_shape(shape_node, arena, &stored));
  if (!tutti_shape_compatible(stored, shape)) return tutti_node_expected(shape_node, "the shape of the instruction");
  tutti_array_spec unpacked = tutti_shape_spec(stored);
  unpacked.element_bits = 0;
  TUTTI_TRY(tutti_shape_array(arena, unpacked, &leaves->shape));
  g_autofree char *key = g_strconcat(tutti_type_name(shape->type), "s", NULL);
  const tutti_node field = tutti_node_key(&node, key);
  if (shape->elements == 0) leaves->data = "";
  return field.json ? read_elements(field, arena, leaves) : NULL;
}

tutti_error *tutti_proto_literal(tutti_node node, tutti_instruction *constant) {
  tutti_arena *arena = tutti_arena_of(constant);
  tutti_literal *leaves = tutti_arena_new(arena, tutti_literal, (size_t)constant->shape->leaves);
  constant->literals = leaves;
  return read_literal(node, arena, constant->shape, leaves);
}
