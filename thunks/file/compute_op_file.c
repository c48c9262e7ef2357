#include "thunks/file/compute_op_file.h"

#include <string.h>

static json_t *shape_json(const tutti_shape *shape) {
  g_autofree char *text = tutti_shape_to_text(shape);
  return json_string(text);
}

static json_t *member(json_t *object, const char *key, json_t *(*create)(void)) {
  if (!json_object_get(object, key)) json_object_set_new(object, key, create());
  return json_object_get(object, key);
}

static size_t constant_bytes(const tutti_shape *array) {
  return (size_t)(array->elements * tutti_type_size(array->type));
}

void tutti_term_describe(json_t *json, const tutti_term *term) {
  json_object_set_new(json, "opcode", tutti_json_text(term->opcode));
  json_object_set_new(json, "shape", shape_json(term->shape));
  for (int i = 0; i < term->operand_count; i++)
    json_array_append_new(member(json, "operands", json_array),
                          term->operands ? json_integer(term->operands[i]) : shape_json(term->operand_shapes[i]));
  for (const tutti_attribute *each = term->attributes; each < term->attributes + term->attribute_count; each++) {
    g_autofree char *name = g_utf8_make_valid(each->name.start, (gssize)each->name.length),
                    *value = g_utf8_make_valid(each->value.start, (gssize)each->value.length);
    json_object_set_new(member(json, "attributes", json_object), name, json_string(value));
  }
  for (int i = 0; i < term->callee_count; i++)
    json_array_append_new(member(json, "calls", json_array), json_integer(term->callees[i]->index));
  if (term->number) json_object_set_new(json, "number", json_integer(term->number));
  g_autofree char *data = term->data ? g_base64_encode(term->data, constant_bytes(term->shape)) : NULL;
  if (data) json_object_set_new(json, "data", json_string(data));
}

json_t *tutti_graph_to_json(const tutti_graph *graph) {
  json_t *terms = json_array();
  for (int i = 0; i < graph->term_count; i++) {
    json_array_append_new(terms, json_pack("{so}", "name", tutti_json_text(graph->terms[i].name)));
    tutti_term_describe(json_array_get(terms, (size_t)i), &graph->terms[i]);
  }
  return json_pack("{sosiso}", "name", tutti_json_text(graph->name), "root", graph->root, "terms", terms);
}

static tutti_error *optional_list(tutti_node node, int *out_count) {
  size_t count = 0;
  if (node.json) TUTTI_TRY(tutti_node_list(node, &count));
  *out_count = (int)count;
  return NULL;
}

/* In a graph they are earlier terms, and otherwise shapes. */
static tutti_error *read_operands(tutti_node list, tutti_arena *arena, const tutti_term *first, tutti_term *term) {
  TUTTI_TRY(optional_list(list, &term->operand_count));
  const tutti_shape **shapes = tutti_arena_new(arena, const tutti_shape *, (size_t)term->operand_count);
  int *operands = first ? tutti_arena_new(arena, int, (size_t)term->operand_count) : NULL;
  for (int i = 0; i < term->operand_count; i++) {
    const tutti_node item = tutti_node_item(&list, (size_t)i);
    TUTTI_TRY(first ? tutti_node_int32(item, 0, (int)(term - first) - 1, &operands[i])
                    : tutti_node_shape(item, arena, &shapes[i]));
    if (first) shapes[i] = first[operands[i]].shape;
  }
  term->operands = operands;
  term->operand_shapes = shapes;
  return NULL;
}

static tutti_error *read_attributes(tutti_node object, tutti_arena *arena, tutti_term *term) {
  tutti_attribute *attributes = tutti_arena_new(arena, tutti_attribute, json_object_size(object.json));
  term->attributes = attributes;
  if (object.json) TUTTI_TRY(tutti_node_object(object));
  const char *key, *text;
  json_t *value;
  json_object_foreach (object.json, key, value) {
    TUTTI_TRY(tutti_node_text(tutti_node_key(&object, key), arena, &text));
    attributes[term->attribute_count++] =
        (tutti_attribute){{tutti_arena_strdup(arena, key), strlen(key)}, {text, strlen(text)}};
  }
  return NULL;
}

static tutti_error *read_term(tutti_node node, tutti_arena *arena, tutti_graphs callable, const tutti_term *first,
                              tutti_term *term) {
  const tutti_node calls = tutti_node_key(&node, "calls"), number = tutti_node_key(&node, "number"),
                   data = tutti_node_key(&node, "data");
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "opcode"), arena, &term->opcode));
  term->code = tutti_opcode_named(term->opcode);
  TUTTI_TRY(tutti_node_shape(tutti_node_key(&node, "shape"), arena, &term->shape));
  TUTTI_TRY(read_operands(tutti_node_key(&node, "operands"), arena, first, term));
  TUTTI_TRY(read_attributes(tutti_node_key(&node, "attributes"), arena, term));
  TUTTI_TRY(optional_list(calls, &term->callee_count));
  const tutti_graph **callees = tutti_arena_new(arena, const tutti_graph *, (size_t)term->callee_count);
  term->callees = callees;
  for (int i = 0, index; i < term->callee_count; i++) {
    TUTTI_TRY(tutti_node_int32(tutti_node_item(&calls, (size_t)i), 0, callable.count - 1, &index));
    callees[i] = callable.each[index];
  }
  if (number.json) TUTTI_TRY(tutti_node_int32(number, 0, INT32_MAX, &term->number));
  size_t size;
  if (!data.json) return NULL;
  TUTTI_TRY(tutti_node_base64(data, arena, &term->data, &size));
  return tutti_shape_is_array(term->shape) && size == constant_bytes(term->shape)
             ? NULL
             : tutti_node_expected(data, "as many bytes as the array has");
}

tutti_error *tutti_term_read(tutti_node node, tutti_arena *arena, tutti_graphs callable, tutti_term *term) {
  return read_term(node, arena, callable, NULL, term);
}

tutti_error *tutti_graph_read(tutti_node node, tutti_arena *arena, tutti_graphs earlier,
                              const tutti_graph **out_graph) {
  const tutti_node list = tutti_node_key(&node, "terms");
  tutti_graph *graph = tutti_arena_new(arena, tutti_graph, 1);
  TUTTI_TRY(optional_list(list, &graph->term_count));
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "name"), arena, &graph->name));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "root"), 0, graph->term_count - 1, &graph->root));
  tutti_term *terms = tutti_arena_new(arena, tutti_term, (size_t)graph->term_count);
  for (int i = 0; i < graph->term_count; i++) {
    const tutti_node item = tutti_node_item(&list, (size_t)i);
    TUTTI_TRY(tutti_node_text(tutti_node_key(&item, "name"), arena, &terms[i].name));
    TUTTI_TRY(read_term(item, arena, earlier, terms, &terms[i]));
    for (int k = 0; k < terms[i].callee_count; k++) graph->depth = MAX(graph->depth, terms[i].callees[k]->depth + 1);
  }
  graph->index = earlier.count;
  graph->terms = terms;
  *out_graph = graph;
  return graph->depth > TUTTI_MAX_NESTING
             ? tutti_node_expected(node, "calls that nest at most %d levels deep", TUTTI_MAX_NESTING)
             : NULL;
}
