/* The emitter's helpers for buffers, thunks and layout changes. */
#include "planner/emit/emitter.h"

tutti_value *tutti_new_values(tutti_emitter *emitter, size_t count) {
  return tutti_arena_new(emitter->scratch, tutti_value, count);
}

static const tutti_shape **list_leaves(const tutti_shape *shape, const tutti_shape **next) {
  if (tutti_shape_is_array(shape)) *next++ = shape;
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++) next = list_leaves(shape->members[i], next);
  return next;
}

const tutti_shape **tutti_leaf_shapes(tutti_emitter *emitter, const tutti_shape *shape) {
  const tutti_shape **leaves = tutti_arena_new(emitter->scratch, const tutti_shape *, (size_t)shape->leaves);
  list_leaves(shape, leaves);
  return leaves;
}

tutti_value tutti_allocate_array(tutti_emitter *emitter, const tutti_shape *array) {
  const tutti_slice slice = tutti_emit_buffer(emitter, array->bytes);
  tutti_plan_builder_buffer(emitter->builder, slice.buffer)->is_on_host = array->is_on_host;
  return (tutti_value){array, .slice = slice};
}

static tutti_value *allocate_buffers(tutti_emitter *emitter, const tutti_shape *shape, tutti_value *next) {
  if (tutti_shape_is_array(shape)) *next++ = tutti_allocate_array(emitter, shape);
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++)
    next = allocate_buffers(emitter, shape->members[i], next);
  return next;
}

tutti_value *tutti_allocate_leaves(tutti_emitter *emitter, const tutti_shape *shape) {
  tutti_value *leaves = tutti_new_values(emitter, (size_t)shape->leaves);
  allocate_buffers(emitter, shape, leaves);
  return leaves;
}

tutti_value tutti_materialize(tutti_emitter *emitter, tutti_value value) {
  if (!value.pending) return value;
  value = *tutti_allocate_leaves(emitter, value.shape);
  tutti_emit(emitter, TUTTI_THUNK_ZERO, NULL, 0, &value.slice, 1);
  return value;
}

tutti_slice tutti_emit_buffer(tutti_emitter *emitter, int64_t size) {
  return tutti_plan_builder_add_buffer(emitter->builder, size);
}

tutti_thunk *tutti_emit(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                        const tutti_slice *outputs, int output_count) {
  return tutti_plan_builder_add(emitter->builder, kind, emitter->name, inputs, input_count, outputs, output_count);
}

int tutti_emit_parent(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                      int sequences) {
  tutti_thunk *parent = tutti_emit(emitter, kind, inputs, input_count, NULL, 0);
  parent->sequence_count = sequences;
  parent->sequence_ends = tutti_arena_new(emitter->plan->arena, int, (size_t)sequences);
  return (int)emitter->builder->thunks->len - 1;
}

void tutti_end_sequence(tutti_emitter *emitter, int parent, int sequence) {
  tutti_plan_builder_thunk(emitter->builder, parent)->sequence_ends[sequence] = (int)emitter->builder->thunks->len;
}

static void lay_out(tutti_emitter *emitter, const tutti_shape *shape, const tutti_value *leaves,
                    tutti_slice *out_slices) {
  if (tutti_shape_is_array(shape))
    *out_slices = leaves->shape == shape && !leaves->pending ? leaves->slice
                                                             : tutti_emit_in_layout(emitter, *leaves, shape).slice;
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++)
    lay_out(emitter, shape->members[i], leaves + shape->leaves_before[i], out_slices + shape->leaves_before[i]);
}

void tutti_emit_compute_op(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_compute_op *op,
                           const tutti_value *operands, const tutti_value *results) {
  int inputs = 0;
  for (int i = 0; i < op->operand_count; i++) inputs += op->operand_shapes[i]->leaves;
  tutti_slice *slices = tutti_arena_new(emitter->plan->arena, tutti_slice, (size_t)inputs + (size_t)op->shape->leaves);
  for (int i = 0, first = 0; i < op->operand_count; first += op->operand_shapes[i++]->leaves)
    lay_out(emitter, op->operand_shapes[i], operands + first, slices + first);
  for (int i = 0; i < op->shape->leaves; i++) slices[inputs + i] = results[i].slice;
  const tutti_thunk thunk = {kind, emitter->name, inputs, op->shape->leaves, slices, slices + inputs, .compute_op = op};
  g_array_append_val(emitter->builder->thunks, thunk);
}

static bool is_in_place(tutti_value source, tutti_value target) {
  if (target.pending) return true;
  if (source.pending || source.slice.buffer != target.slice.buffer || source.slice.offset != target.slice.offset)
    return false;
  const tutti_transpose transpose = tutti_transpose_between(target.shape, source.shape, target.shape);
  return tutti_transpose_is_identity(&transpose);
}

void tutti_emit_assignments(tutti_emitter *emitter, const tutti_value *sources, const tutti_value *targets, int count) {
  if (emitter->call_graph->sets_sizes) count = tutti_append_sizes(emitter, &sources, &targets, count);
  g_autoptr(GHashTable) overwritten = g_hash_table_new(NULL, NULL);
  tutti_value *safe = tutti_new_values(emitter, (size_t)count);
  for (int i = 0; i < count; i++)
    if (!is_in_place(sources[i], targets[i])) g_hash_table_add(overwritten, GINT_TO_POINTER(targets[i].slice.buffer));
  for (int i = 0; i < count; i++) {
    if (is_in_place(sources[i], targets[i])) continue;
    safe[i] = tutti_materialize(emitter, sources[i]);
    if (g_hash_table_contains(overwritten, GINT_TO_POINTER(safe[i].slice.buffer)))
      safe[i] = tutti_emit_copy(emitter, safe[i], targets[i].shape);
  }
  for (int i = 0; i < count; i++) {
    if (!safe[i].shape) continue;
    const tutti_transpose transpose = tutti_transpose_between(targets[i].shape, safe[i].shape, targets[i].shape);
    tutti_emit_move(emitter, &transpose, safe[i].slice, targets[i].slice);
  }
}

void tutti_emit_move(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from, tutti_slice to) {
  const bool is_copy = tutti_transpose_is_identity(transpose);
  tutti_thunk *thunk = tutti_emit(emitter, is_copy ? TUTTI_THUNK_COPY : TUTTI_THUNK_TRANSPOSE, &from, 1, &to, 1);
  if (!is_copy) thunk->transpose = tutti_transpose_keep(emitter->plan->arena, transpose);
}

tutti_slice tutti_emit_reordered(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from,
                                 int64_t size) {
  if (tutti_transpose_is_identity(transpose)) return from;
  const tutti_slice to = tutti_emit_buffer(emitter, size);
  tutti_emit_move(emitter, transpose, from, to);
  return to;
}

tutti_value tutti_emit_copy(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape) {
  const tutti_transpose transpose = tutti_transpose_between(shape, value.shape, shape);
  const tutti_value copy = tutti_allocate_array(emitter, shape);
  tutti_emit_move(emitter, &transpose, tutti_materialize(emitter, value).slice, copy.slice);
  return copy;
}

tutti_value tutti_emit_in_layout(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape) {
  value = tutti_materialize(emitter, value);
  if (value.shape == shape) return value;
  const tutti_transpose transpose = tutti_transpose_between(shape, value.shape, shape);
  return (tutti_value){shape, .slice = tutti_emit_reordered(emitter, &transpose, value.slice, shape->bytes)};
}
