/* Writes and reads compute ops and graphs in the plan file. */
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

void tutti_compute_op_describe(json_t *json, const tutti_compute_op *op) {
  json_object_set_new(json, "opcode", tutti_json_text(op->opcode));
  json_object_set_new(json, "shape", shape_json(op->shape));
  for (int i = 0; i < op->operand_count; i++)
    json_array_append_new(member(json, "operands", json_array),
                          op->operands ? json_integer(op->operands[i]) : shape_json(op->operand_shapes[i]));
  for (const tutti_attribute *each = op->attributes; each < op->attributes + op->attribute_count; each++) {
    g_autofree char *name = g_utf8_make_valid(each->name.start, (gssize)each->name.length),
                    *value = g_utf8_make_valid(each->value.start, (gssize)each->value.length);
    json_object_set_new(member(json, "attributes", json_object), name, json_string(value));
  }
  for (int i = 0; i < op->callee_count; i++)
    json_array_append_new(member(json, "calls", json_array), json_integer(op->callees[i]->index));
  if (op->number) json_object_set_new(json, "number", json_integer(op->number));
  g_autofree char *data = op->data ? g_base64_encode(op->data, (size_t)tutti_plain_bytes(op->shape)) : NULL;
  if (data) json_object_set_new(json, "data", json_string(data));
}

json_t *tutti_graph_to_json(const tutti_compute_graph *graph) {
  json_t *ops = json_array();
  for (int i = 0; i < graph->op_count; i++) {
    json_array_append_new(ops, json_pack("{so}", "name", tutti_json_text(graph->ops[i].name)));
    tutti_compute_op_describe(json_array_get(ops, (size_t)i), &graph->ops[i]);
  }
  return json_pack("{sosiso}", "name", tutti_json_text(graph->name), "root", graph->root, "terms", ops);
}

static tutti_error *optional_list(tutti_node node, int *out_count) {
  size_t count = 0;
  if (node.json) TUTTI_TRY(tutti_node_list(node, &count));
  *out_count = (int)count;
  return NULL;
}

/* In a graph, operands are indices of earlier ops. For a thunk's own op they are shapes. */
static tutti_error *read_operands(tutti_node list, tutti_arena *arena, const tutti_compute_op *first,
                                  tutti_compute_op *op) {
  TUTTI_TRY(optional_list(list, &op->operand_count));
  const tutti_shape **shapes = tutti_arena_new(arena, const tutti_shape *, (size_t)op->operand_count);
  int *operands = first ? tutti_arena_new(arena, int, (size_t)op->operand_count) : NULL;
  for (int i = 0; i < op->operand_count; i++) {
    const tutti_node item = tutti_node_item(&list, (size_t)i);
    TUTTI_TRY(first ? tutti_node_int32(item, 0, (int)(op - first) - 1, &operands[i])
                    : tutti_node_shape(item, arena, &shapes[i]));
    if (first) shapes[i] = first[operands[i]].shape;
  }
  op->operands = operands;
  op->operand_shapes = shapes;
  return NULL;
}

static tutti_error *read_attributes(tutti_node object, tutti_arena *arena, tutti_compute_op *op) {
  tutti_attribute *attributes = tutti_arena_new(arena, tutti_attribute, json_object_size(object.json));
  op->attributes = attributes;
  if (object.json) TUTTI_TRY(tutti_node_object(object));
  const char *key, *text;
  json_t *value;
  json_object_foreach (object.json, key, value) {
    TUTTI_TRY(tutti_node_text(tutti_node_key(&object, key), arena, &text));
    attributes[op->attribute_count++] =
        (tutti_attribute){{tutti_arena_strdup(arena, key), strlen(key)}, {text, strlen(text)}};
  }
  return NULL;
}

static tutti_error *read_op(tutti_node node, tutti_arena *arena, tutti_graphs callable, const tutti_compute_op *first,
                            tutti_compute_op *op) {
  const tutti_node calls = tutti_node_key(&node, "calls"), number = tutti_node_key(&node, "number"),
                   data = tutti_node_key(&node, "data");
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "opcode"), arena, &op->opcode));
  op->code = tutti_opcode_named(op->opcode);
  TUTTI_TRY(tutti_node_shape(tutti_node_key(&node, "shape"), arena, &op->shape));
  TUTTI_TRY(read_operands(tutti_node_key(&node, "operands"), arena, first, op));
  TUTTI_TRY(read_attributes(tutti_node_key(&node, "attributes"), arena, op));
  TUTTI_TRY(optional_list(calls, &op->callee_count));
  const tutti_compute_graph **callees = tutti_arena_new(arena, const tutti_compute_graph *, (size_t)op->callee_count);
  op->callees = callees;
  for (int i = 0, index; i < op->callee_count; i++) {
    TUTTI_TRY(tutti_node_int32(tutti_node_item(&calls, (size_t)i), 0, callable.count - 1, &index));
    callees[i] = callable.each[index];
  }
  if (number.json) TUTTI_TRY(tutti_node_int32(number, 0, INT32_MAX, &op->number));
  size_t size;
  if (!data.json) return NULL;
  TUTTI_TRY(tutti_node_base64(data, arena, &op->data, &size));
  return tutti_shape_is_array(op->shape) && size == (size_t)tutti_plain_bytes(op->shape)
             ? NULL
             : tutti_node_expected(data, "as many bytes as the array has");
}

tutti_error *tutti_compute_op_read(tutti_node node, tutti_arena *arena, tutti_graphs callable, tutti_compute_op *op) {
  return read_op(node, arena, callable, NULL, op);
}

tutti_error *tutti_graph_read(tutti_node node, tutti_arena *arena, tutti_graphs earlier,
                              const tutti_compute_graph **out_graph) {
  const tutti_node list = tutti_node_key(&node, "terms");
  tutti_compute_graph *graph = tutti_arena_new(arena, tutti_compute_graph, 1);
  TUTTI_TRY(optional_list(list, &graph->op_count));
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "name"), arena, &graph->name));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "root"), 0, graph->op_count - 1, &graph->root));
  tutti_compute_op *ops = tutti_arena_new(arena, tutti_compute_op, (size_t)graph->op_count);
  for (int i = 0; i < graph->op_count; i++) {
    const tutti_node item = tutti_node_item(&list, (size_t)i);
    TUTTI_TRY(tutti_node_text(tutti_node_key(&item, "name"), arena, &ops[i].name));
    TUTTI_TRY(read_op(item, arena, earlier, ops, &ops[i]));
    for (int k = 0; k < ops[i].callee_count; k++) graph->depth = MAX(graph->depth, ops[i].callees[k]->depth + 1);
  }
  graph->index = earlier.count;
  graph->ops = ops;
  *out_graph = graph;
  return graph->depth > TUTTI_MAX_NESTING
             ? tutti_node_expected(node, "calls that nest at most %d levels deep", TUTTI_MAX_NESTING)
             : NULL;
}
