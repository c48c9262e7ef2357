/* Builds and emits the emitter's own compute ops. */
#include "planner/emit/generated_ops.h"

static void set_attributes(tutti_arena *arena, const char *text, tutti_compute_op *op) {
  g_auto(GStrv) pairs = g_strsplit(text, " ", -1);
  tutti_attribute *attributes = tutti_arena_new(arena, tutti_attribute, g_strv_length(pairs));
  for (; pairs[op->attribute_count]; op->attribute_count++) {
    const char *name = tutti_arena_strdup(arena, pairs[op->attribute_count]);
    const size_t length = strcspn(name, "=");
    attributes[op->attribute_count] = (tutti_attribute){{name, length}, {name + length + 1, strlen(name) - length - 1}};
  }
  op->attributes = attributes;
}

tutti_compute_op *tutti_generate_op(tutti_emitter *emitter, tutti_opcode code, const tutti_shape *shape,
                                    const char *attributes, const tutti_value *operands, int count) {
  tutti_arena *arena = emitter->plan->arena;
  const tutti_shape **shapes = tutti_arena_new(arena, const tutti_shape *, (size_t)count);
  for (int i = 0; i < count; i++) shapes[i] = tutti_shape_clone(arena, operands[i].shape);
  tutti_compute_op *op = tutti_arena_new(arena, tutti_compute_op, 1);
  *op =
      (tutti_compute_op){emitter->name, tutti_opcode_name(code), shape, count, .operand_shapes = shapes, .code = code};
  if (attributes) set_attributes(arena, attributes, op);
  return op;
}

tutti_value *tutti_emit_results(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_compute_op *op,
                                const tutti_value *operands) {
  tutti_value *results = tutti_allocate_leaves(emitter, op->shape);
  tutti_emit_compute_op(emitter, kind, op, operands, results);
  return results;
}

tutti_value tutti_emit_op(tutti_emitter *emitter, tutti_opcode code, const tutti_shape *shape, const char *attributes,
                          const tutti_value *operands, int count) {
  return *tutti_emit_results(emitter, TUTTI_THUNK_COMPUTE,
                             tutti_generate_op(emitter, code, shape, attributes, operands, count), operands);
}

tutti_value tutti_emit_in_type(tutti_emitter *emitter, tutti_value value, tutti_type type) {
  if (value.shape->type == type) return value;
  tutti_value converted = tutti_emit_op(emitter, TUTTI_OPCODE_CONVERT,
                                        tutti_shape_retyped(emitter->plan->arena, value.shape, type), NULL, &value, 1);
  converted.sizes = value.sizes;
  return converted;
}

tutti_value tutti_emit_data(tutti_emitter *emitter, const tutti_shape *shape, const void *data) {
  const tutti_value *constant = tutti_allocate_leaves(emitter, shape);
  tutti_emit(emitter, TUTTI_THUNK_CONSTANT, NULL, 0, &constant->slice, 1)->data = data;
  return *constant;
}

tutti_value tutti_emit_scalar(tutti_emitter *emitter, tutti_type type, double number) {
  const tutti_shape *shape = tutti_shape_scalar(emitter->plan->arena, type);
  char *data = tutti_arena_alloc(emitter->plan->arena, (size_t)shape->bytes, 1);
  tutti_elements_convert(TUTTI_F64, (const char *)&number, type, data, 1);
  return tutti_emit_data(emitter, shape, data);
}

tutti_value tutti_emit_iota(tutti_emitter *emitter, tutti_dims dims, int dimension) {
  return tutti_emit_op(emitter, TUTTI_OPCODE_IOTA, tutti_shape_of_dims(emitter->plan->arena, TUTTI_S32, dims),
                       tutti_arena_printf(emitter->scratch, "iota_dimension=%d", dimension), NULL, 0);
}

tutti_value tutti_emit_broadcast(tutti_emitter *emitter, tutti_value value, tutti_dims dims, int dimension) {
  if (value.shape->rank == dims.count) return value;
  return tutti_emit_op(
      emitter, TUTTI_OPCODE_BROADCAST, tutti_shape_of_dims(emitter->plan->arena, value.shape->type, dims),
      value.shape->rank ? tutti_arena_printf(emitter->scratch, "dimensions={%d}", dimension) : "dimensions={}", &value,
      1);
}

tutti_value tutti_emit_binary(tutti_emitter *emitter, tutti_opcode code, tutti_value a, tutti_value b) {
  const tutti_dims dims = tutti_dims_of(a.shape->rank ? a.shape : b.shape);
  const bool compares = code == TUTTI_OPCODE_COMPARE;
  a = tutti_emit_broadcast(emitter, a, dims, 0);
  b = tutti_emit_broadcast(emitter, b, dims, 0);
  return tutti_emit_op(emitter, code,
                       tutti_shape_of_dims(emitter->plan->arena, compares ? TUTTI_PRED : a.shape->type, dims),
                       compares ? "direction=LT" : NULL, TUTTI_VALUES(a, b));
}

tutti_value tutti_emit_view(tutti_emitter *emitter, tutti_value value, int64_t first_byte, tutti_type type,
                            tutti_dims dims) {
  value = tutti_emit_in_layout(emitter, value, tutti_shape_plain(emitter->scratch, value.shape));
  tutti_value view = {tutti_shape_of_dims(emitter->plan->arena, type, dims), .slice = value.slice};
  view.slice.offset += first_byte;
  view.slice.size = view.shape->bytes;
  return view;
}
