/* The emitter's small steps: buffers, thunks and changes of layout. */
#include "planner/emitter.h"

tutti_slice tutti_emit_buffer(tutti_emitter *emitter, int64_t size) {
  g_array_append_val(emitter->buffer_sizes, size);
  return (tutti_slice){(int)emitter->buffer_sizes->len - 1, 0, size};
}

tutti_thunk *tutti_emit(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                        const tutti_slice *outputs, int output_count) {
  tutti_arena *arena = emitter->plan->arena;
  const tutti_thunk thunk = {.kind = kind,
                             .name = tutti_arena_strdup(arena, emitter->name),
                             .input_count = input_count,
                             .output_count = output_count,
                             .inputs = tutti_arena_copy(arena, inputs, (size_t)input_count, sizeof *inputs),
                             .outputs = tutti_arena_copy(arena, outputs, (size_t)output_count, sizeof *outputs)};
  g_array_append_val(emitter->thunks, thunk);
  return &g_array_index(emitter->thunks, tutti_thunk, emitter->thunks->len - 1);
}

void tutti_emit_move(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from, tutti_slice to) {
  const bool is_copy = tutti_transpose_is_identity(transpose);
  tutti_thunk *thunk = tutti_emit(emitter, is_copy ? TUTTI_THUNK_COPY : TUTTI_THUNK_TRANSPOSE, &from, 1, &to, 1);
  if (!is_copy) thunk->transpose = tutti_arena_copy(emitter->plan->arena, transpose, 1, sizeof *transpose);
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
  const tutti_value copy = {shape, tutti_emit_buffer(emitter, shape->bytes)};
  tutti_emit_move(emitter, &transpose, value.slice, copy.slice);
  return copy;
}

tutti_value tutti_emit_in_layout(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape) {
  if (value.shape == shape) return value;
  const tutti_transpose transpose = tutti_transpose_between(shape, value.shape, shape);
  return (tutti_value){shape, tutti_emit_reordered(emitter, &transpose, value.slice, shape->bytes)};
}

tutti_value tutti_emit_in_type(tutti_emitter *emitter, tutti_value value, tutti_type type) {
  if (value.shape->type == type) return value;
  if (value.shape->element_bits < 8)
    value = tutti_emit_in_layout(emitter, value, tutti_shape_plain(emitter->scratch, value.shape));
  const tutti_shape *shape = tutti_shape_retyped(emitter->scratch, value.shape, type);
  const tutti_value converted = {shape, tutti_emit_buffer(emitter, shape->bytes)};
  tutti_emit(emitter, TUTTI_THUNK_CONVERT, &value.slice, 1, &converted.slice, 1)->conversion =
      (tutti_conversion){value.shape->type, type};
  return converted;
}
