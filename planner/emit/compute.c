/* Emits the thunks that have a compute op. */
#include <string.h>

#include "hlo_json/verify/async_chains.h"
#include "planner/emit/visitor.h"

static const tutti_value *emit_as(tutti_visitor *visitor, const tutti_instruction *instruction, tutti_thunk_kind kind) {
  const tutti_value *results = tutti_allocate_leaves(visitor->emitter, instruction->shape);
  GArray *operands = g_array_set_size(visitor->emitter->operands, 0);
  for (int i = 0; i < instruction->operand_count; i++)
    g_array_append_vals(operands, tutti_operand_leaves(visitor, instruction, i),
                        (guint)instruction->operands[i]->shape->leaves);
  tutti_emit_compute_op(visitor->emitter, kind, tutti_compute_op_of(visitor->emitter->ops, instruction),
                        (tutti_value *)operands->data, results);
  return results;
}

const tutti_value *tutti_emit_compute(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const bool is_feed =
      tutti_instruction_is(instruction, TUTTI_OPCODE_INFEED) || tutti_instruction_is(instruction, TUTTI_OPCODE_OUTFEED);
  visitor->emitter->has_sizes |=
      instruction->code == TUTTI_OPCODE_SET_DIMENSION_SIZE || instruction->code == TUTTI_OPCODE_DYNAMIC_RESHAPE;
  return emit_as(visitor, instruction, is_feed ? TUTTI_THUNK_HOST : TUTTI_THUNK_COMPUTE);
}

/* Returns a tuple of the array and an s32[] for each of its dimensions. */
static const tutti_shape *with_sizes(tutti_arena *arena, const tutti_shape *array) {
  const tutti_shape *members[1 + TUTTI_MAX_RANK] = {array}, *tuple;
  for (int i = 0; i < array->rank; i++) members[1 + i] = tutti_shape_scalar(arena, TUTTI_S32);
  tutti_error_free(tutti_shape_tuple(arena, members, 1 + array->rank, &tuple)); /* It cannot exceed a limit. */
  return tuple;
}

static const tutti_value *emit_slice_to_dynamic(tutti_visitor *visitor, const tutti_instruction *instruction) {
  tutti_compute_op *op = tutti_compute_op_of(visitor->emitter->ops, instruction);
  op->shape = with_sizes(visitor->emitter->plan->arena, instruction->shape);
  tutti_value *results = tutti_allocate_leaves(visitor->emitter, op->shape);
  tutti_emit_compute_op(visitor->emitter, TUTTI_THUNK_SLICE_TO_DYNAMIC, op,
                        tutti_all_operand_leaves(visitor, instruction), results);
  results->sizes = instruction->shape->rank ? results + 1 : NULL;
  visitor->emitter->has_sizes = true;
  return results;
}

static const tutti_value *emit_pad_to_static(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const tutti_value *array = tutti_operand_leaves(visitor, instruction, 0),
                    *results = tutti_allocate_leaves(visitor->emitter, instruction->shape);
  tutti_compute_op *op = tutti_compute_op_of(visitor->emitter->ops, instruction);
  tutti_value operands[1 + TUTTI_MAX_RANK] = {*array};
  if (array->sizes) {
    const tutti_shape *all = with_sizes(visitor->emitter->plan->arena, *op->operand_shapes);
    memcpy(operands + 1, array->sizes, (size_t)array->shape->rank * sizeof *operands);
    op->operand_shapes = all->members;
    op->operand_count = all->rank;
  }
  tutti_emit_compute_op(visitor->emitter, TUTTI_THUNK_PAD_TO_STATIC, op, operands, results);
  return results;
}

const tutti_value *tutti_emit_custom_call(tutti_visitor *visitor, const tutti_instruction *call) {
  if (tutti_is_control_dependency(call)) return tutti_new_values(visitor->emitter, 1);
  g_autofree char *target = tutti_attribute_text(tutti_instruction_attribute(call, "custom_call_target"));
  if (g_strcmp0(target, "SliceToDynamic") == 0 && tutti_shape_is_array(call->shape))
    return emit_slice_to_dynamic(visitor, call);
  if (g_strcmp0(target, "PadToStatic") == 0 && call->operand_count == 1 &&
      tutti_shape_is_array(call->operands[0]->shape))
    return emit_pad_to_static(visitor, call);
  return tutti_emit_compute(visitor, call);
}

/* All such instructions share one state, which persists between executions. */
const tutti_value *tutti_emit_rng_state(tutti_visitor *visitor, const tutti_instruction *instruction) {
  enum { STATE_BYTES = 16 };
  tutti_emitter *emitter = visitor->emitter;
  const tutti_shape *shape = instruction->shape;
  if (!tutti_shape_is_array(shape) || shape->bytes != STATE_BYTES || instruction->operand_count)
    return tutti_emit_compute(visitor, instruction);
  if (!emitter->rng_state.size) {
    emitter->rng_state = tutti_emit_buffer(emitter, STATE_BYTES);
    tutti_plan_builder_pin(emitter->builder, emitter->rng_state.buffer);
  }
  tutti_compute_op *op = tutti_compute_op_of(emitter->ops, instruction);
  tutti_error_free(tutti_shape_tuple(emitter->plan->arena, (const tutti_shape *[]){shape, shape}, 2, &op->shape));
  op->operand_shapes = op->shape->members;
  op->operand_count = 1;
  tutti_value *results = tutti_allocate_leaves(emitter, op->shape);
  results[1].slice = emitter->rng_state;
  tutti_emit_compute_op(emitter, TUTTI_THUNK_RNG_STATE, op, &results[1], results);
  return results;
}
