/* The basic operations on dynamic arrays, and the passing of sizes through loops and branches. */
#include "planner/emit/dynamic_sizes.h"

uint64_t tutti_dynamic_dims(tutti_value array) {
  uint64_t dimensions = 0;
  for (int i = 0; array.sizes && i < array.shape->rank; i++)
    dimensions |= (uint64_t)(array.sizes[i].shape != NULL) << i;
  return dimensions;
}

uint64_t tutti_bits_of(const tutti_dims *dimensions) {
  uint64_t bits = 0;
  for (int i = 0; i < dimensions->count; i++) bits |= UINT64_C(1) << dimensions->at[i];
  return bits;
}

tutti_value tutti_emit_size(tutti_emitter *emitter, tutti_value array, int64_t dimension) {
  const tutti_value size = tutti_dynamic_size(array, dimension);
  return size.shape ? size : tutti_emit_s32(emitter, array.shape->dims[dimension]);
}

void tutti_limit_size(tutti_emitter *emitter, tutti_value *array, int64_t dimension, tutti_value size) {
  if (!size.shape) return;
  if (!tutti_can_be_dynamic(array->shape)) {
    tutti_refuse_sizes(emitter, "a result of 2^31 elements or more");
    return;
  }
  const tutti_value own = tutti_dynamic_size(*array, dimension);
  tutti_value *sizes = tutti_new_values(emitter, (size_t)array->shape->rank);
  if (array->sizes) memcpy(sizes, array->sizes, (size_t)array->shape->rank * sizeof *sizes);
  sizes[dimension] = own.shape && own.slice.buffer != size.slice.buffer
                         ? tutti_emit_binary(emitter, TUTTI_OPCODE_MINIMUM, own, size)
                         : size;
  array->sizes = sizes;
}

bool tutti_can_be_dynamic(const tutti_shape *array) {
  double elements = 1;
  for (int i = 0; tutti_shape_is_array(array) && i < array->rank; i++) elements *= (double)MAX(array->dims[i], 1);
  return tutti_shape_is_array(array) && elements <= INT32_MAX;
}

void tutti_refuse_sizes(tutti_emitter *emitter, const char *cause) {
  tutti_plan *plan = emitter->plan;
  if (!plan->refusal)
    plan->refusal =
        tutti_arena_printf(plan->arena, "%s: %s would lose the size of a dynamic array", emitter->name, cause);
}

/* Takes `inside` where the vector of predicates along the dimension is true. */
static tutti_value emit_selected(tutti_emitter *emitter, tutti_value predicates, int dimension, tutti_value inside,
                                 tutti_value outside) {
  const tutti_dims dims = tutti_dims_of(inside.shape);
  predicates = tutti_emit_broadcast(emitter, predicates, dims, dimension);
  outside = tutti_emit_broadcast(emitter, outside, dims, 0);
  return tutti_emit_op(emitter, TUTTI_OPCODE_SELECT,
                       tutti_shape_of_dims(emitter->plan->arena, inside.shape->type, dims), NULL,
                       TUTTI_VALUES(predicates, inside, outside));
}

tutti_value tutti_emit_masked(tutti_emitter *emitter, tutti_value array, uint64_t dimensions, tutti_value fill) {
  const tutti_value *sizes = array.sizes;
  dimensions &= tutti_dynamic_dims(array);
  if (dimensions && !fill.shape) fill = tutti_emit_scalar(emitter, array.shape->type, 0);
  for (int i = 0; i < array.shape->rank; i++) {
    if (!(dimensions >> i & 1)) continue;
    const tutti_value positions = tutti_emit_iota(emitter, TUTTI_DIMS(array.shape->dims[i]), 0);
    array =
        emit_selected(emitter, tutti_emit_binary(emitter, TUTTI_OPCODE_COMPARE, positions, sizes[i]), i, array, fill);
  }
  array.sizes = sizes;
  return array;
}

tutti_value tutti_emit_taken(tutti_emitter *emitter, tutti_value array, int dimension, tutti_value indices) {
  tutti_dims dims = tutti_dims_of(array.shape);
  g_autoptr(GString) text = g_string_new("offset_dims={");
  for (int i = 0, listed = 0; i < dims.count; i++)
    if (i != dimension) g_string_append_printf(text, "%s%d", listed++ ? "," : "", i);
  g_string_append_printf(text, "} collapsed_slice_dims={%d} start_index_map={%d} index_vector_dim=1", dimension,
                         dimension);
  dims.at[dimension] = indices.shape->elements;
  return tutti_emit_op(emitter, TUTTI_OPCODE_GATHER, tutti_shape_of_dims(emitter->plan->arena, array.shape->type, dims),
                       text->str, TUTTI_VALUES(array, indices));
}

tutti_value tutti_emit_placed(tutti_emitter *emitter, tutti_value whole, tutti_value part, const tutti_value *starts) {
  if (!part.shape->elements) return whole;
  tutti_value spread = part, covers[TUTTI_MAX_RANK];
  for (int i = 0; i < whole.shape->rank; i++) {
    if (!starts[i].shape) continue;
    const tutti_value indices = tutti_emit_binary(
        emitter, TUTTI_OPCODE_SUBTRACT, tutti_emit_iota(emitter, TUTTI_DIMS(whole.shape->dims[i]), 0), starts[i]);
    const tutti_value size =
        tutti_emit_in_type(emitter, tutti_emit_size(emitter, part, i), TUTTI_U32); /* Negative indices wrap. */
    covers[i] = tutti_emit_binary(emitter, TUTTI_OPCODE_COMPARE, tutti_emit_in_type(emitter, indices, TUTTI_U32), size);
    spread = tutti_emit_taken(emitter, spread, i, indices);
  }
  for (int i = 0; i < whole.shape->rank; i++)
    if (starts[i].shape) spread = emit_selected(emitter, covers[i], i, spread, whole);
  spread.sizes = whole.sizes;
  return spread;
}

tutti_value *tutti_emit_resized(tutti_emitter *emitter, const tutti_value *array_and_sizes, uint64_t dimensions) {
  const int rank = array_and_sizes->shape->rank;
  tutti_compute_op *op = tutti_generate_op(emitter, TUTTI_OPCODE_CUSTOM_CALL, NULL,
                                           "custom_call_target=\"SliceToDynamic\"", array_and_sizes, 1 + rank);
  tutti_error_free(tutti_shape_tuple(emitter->plan->arena, op->operand_shapes, 1 + rank, &op->shape));
  tutti_value *results = tutti_emit_results(emitter, TUTTI_THUNK_SLICE_TO_DYNAMIC, op, array_and_sizes);
  for (int i = 0; i < rank; i++)
    if (dimensions >> i & 1) tutti_limit_size(emitter, results, i, results[1 + i]);
  return results;
}

void tutti_allocate_sizes(tutti_emitter *emitter, const tutti_value *sources, const tutti_shape *declared,
                          tutti_value *targets) {
  if (!emitter->call_graph->sets_sizes) return;
  const tutti_shape **shapes = tutti_leaf_shapes(emitter, declared);
  for (int i = 0; i < declared->leaves; i++) {
    if (targets[i].pending || targets[i].carried || targets[i].slice.buffer == sources[i].slice.buffer) continue;
    const uint64_t wanted =
        (tutti_dynamic_dims(sources[i]) | shapes[i]->dynamic_dims) & ~tutti_dynamic_dims(targets[i]);
    for (int k = 0; k < targets[i].shape->rank; k++)
      if (wanted >> k & 1)
        tutti_limit_size(emitter, &targets[i], k,
                         *tutti_allocate_leaves(emitter, tutti_shape_scalar(emitter->plan->arena, TUTTI_S32)));
  }
}

int tutti_append_sizes(tutti_emitter *emitter, const tutti_value **sources, const tutti_value **targets, int count) {
  g_autoptr(GArray) from = g_array_new(FALSE, FALSE, sizeof(tutti_value)),
                    to = g_array_new(FALSE, FALSE, sizeof(tutti_value));
  g_array_append_vals(from, *sources, (guint)count);
  g_array_append_vals(to, *targets, (guint)count);
  for (int i = 0; i < count; i++) {
    const tutti_value source = (*sources)[i], target = (*targets)[i];
    if (tutti_dynamic_dims(source) & ~tutti_dynamic_dims(target))
      tutti_refuse_sizes(emitter, "its result, whose shape is static,");
    for (int k = 0; target.sizes && k < target.shape->rank; k++) {
      if (!target.sizes[k].shape) continue;
      g_array_append_vals(from, (tutti_value[]){tutti_emit_size(emitter, source, k)}, 1);
      g_array_append_vals(to, &target.sizes[k], 1);
    }
  }
  *sources = tutti_arena_keep(emitter->scratch, from);
  *targets = tutti_arena_keep(emitter->scratch, to);
  return (int)to->len;
}
