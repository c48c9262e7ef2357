/* Emits the thunks that have a compute op. */
#include "hlo_json/verify/async_chains.h"
#include "planner/emit/dynamic_sizes.h"
#include "planner/emit/visitor.h"

static void emit_op(tutti_visitor *visitor, const tutti_instruction *instruction, tutti_thunk_kind kind,
                    const tutti_value *results) {
  guint count = 0;
  for (int i = 0; i < instruction->operand_count; i++) count += (guint)instruction->operands[i]->shape->leaves;
  GArray *room = visitor->emitter->operands;
  if (count > room->len) g_array_set_size(room, count);
  tutti_value *operands = (tutti_value *)room->data;
  tutti_copy_operand_leaves(visitor, instruction, operands);
  tutti_emit_compute_op(visitor->emitter, kind, tutti_shared_op_of(visitor->emitter->ops, instruction), operands,
                        results);
}

static const tutti_value *emit_as(tutti_visitor *visitor, const tutti_instruction *instruction, tutti_thunk_kind kind) {
  const tutti_value *results = tutti_allocate_leaves(visitor->emitter, instruction->shape);
  emit_op(visitor, instruction, kind, results);
  return results;
}

int tutti_emit_into_buffer(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const tutti_value result = tutti_allocate_array(visitor->emitter, instruction->shape);
  emit_op(visitor, instruction, TUTTI_THUNK_COMPUTE, &result);
  return result.slice.buffer;
}

bool tutti_has_dynamic_operand(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  for (int i = 0; visitor->emitter->call_graph->sets_sizes && i < instruction->operand_count; i++) {
    const tutti_value *leaves = tutti_operand_leaves(visitor, instruction, i);
    for (int k = 0; leaves && k < instruction->operands[i]->shape->leaves; k++)
      if (leaves[k].sizes) return true;
  }
  return false;
}

const tutti_value *tutti_emit_compute(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const bool is_feed =
      tutti_instruction_is(instruction, TUTTI_OPCODE_INFEED) || tutti_instruction_is(instruction, TUTTI_OPCODE_OUTFEED);
  if (!tutti_has_dynamic_operand(visitor, instruction))
    return emit_as(visitor, instruction, is_feed ? TUTTI_THUNK_HOST : TUTTI_THUNK_COMPUTE);
  if (!is_feed)
    return tutti_emit_dynamic_op(visitor->emitter, tutti_compute_op_of(visitor->emitter->ops, instruction),
                                 tutti_all_operand_leaves(visitor, instruction));
  tutti_refuse_sizes(visitor->emitter, instruction->opcode);
  return emit_as(visitor, instruction, TUTTI_THUNK_HOST);
}

/* Whether the operands are an array that can be dynamic, and then that many s32[]. */
static bool takes_sizes(const tutti_instruction *instruction, int count) {
  bool is_valid = instruction->operand_count == 1 + count && tutti_can_be_dynamic(instruction->operands[0]->shape);
  for (int i = 1; is_valid && i <= count; i++)
    is_valid = instruction->operands[i]->shape->type == TUTTI_S32 && !instruction->operands[i]->shape->rank;
  return is_valid;
}

/* No handler can give sizes, so an instruction that sets them wrongly is planned, but cannot run. */
static const tutti_value *emit_malformed(tutti_visitor *visitor, const tutti_instruction *instruction) {
  tutti_plan *plan = visitor->emitter->plan;
  if (!plan->refusal)
    plan->refusal = tutti_arena_printf(plan->arena,
                                       "%s: expected an array of fewer than 2^31 elements that fits the result, and "
                                       "sizes of type s32[] for its dimensions",
                                       instruction->name);
  return emit_as(visitor, instruction, TUTTI_THUNK_COMPUTE);
}

static void list_with_sizes(tutti_emitter *emitter, tutti_value array, tutti_value *out_list) {
  out_list[0] = array;
  for (int i = 0; i < array.shape->rank; i++) out_list[1 + i] = tutti_emit_size(emitter, array, i);
}

const tutti_value *tutti_emit_dimension_size(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const bool sets = instruction->code == TUTTI_OPCODE_SET_DIMENSION_SIZE;
  const tutti_shape *array = instruction->operand_count ? instruction->operands[0]->shape : NULL;
  if (!array || !tutti_shape_is_array(array)) return emit_malformed(visitor, instruction);
  tutti_dims along;
  g_autoptr(tutti_error) error = tutti_attribute_dimensions(tutti_instruction_attribute(instruction, "dimensions"),
                                                            NULL, "dimensions", array->rank, &along);
  if (error || along.count != 1 ||
      !(sets ? takes_sizes(instruction, 1) && tutti_shape_compatible(instruction->shape, array)
             : instruction->shape->type == TUTTI_S32 && !instruction->shape->rank))
    return emit_malformed(visitor, instruction);
  tutti_value *operands = tutti_all_operand_leaves(visitor, instruction), list[1 + TUTTI_MAX_RANK];
  if (!sets) {
    *operands = tutti_emit_size(visitor->emitter, *operands, *along.at);
    return operands;
  }
  list_with_sizes(visitor->emitter, *operands, list);
  list[1 + *along.at] = operands[1];
  return tutti_emit_resized(visitor->emitter, list, tutti_dynamic_dims(*operands) | tutti_bits_of(&along));
}

const tutti_value *tutti_emit_reshape_to_sizes(tutti_visitor *visitor, const tutti_instruction *reshape) {
  const bool has_sizes = reshape->code == TUTTI_OPCODE_DYNAMIC_RESHAPE;
  const tutti_shape *shape = reshape->shape;
  if (!takes_sizes(reshape, has_sizes ? shape->rank : 0) || !tutti_can_be_dynamic(shape) ||
      shape->type != reshape->operands[0]->shape->type || shape->elements != reshape->operands[0]->shape->elements)
    return emit_malformed(visitor, reshape);
  tutti_value *operands = tutti_all_operand_leaves(visitor, reshape);
  *operands = tutti_emit_dynamic_reshape(visitor->emitter, reshape, *operands, has_sizes ? operands + 1 : NULL);
  return operands;
}

static const tutti_value *emit_slice_to_dynamic(tutti_visitor *visitor, const tutti_instruction *call) {
  const tutti_shape *shape = call->shape;
  if (!takes_sizes(call, shape->rank) || !tutti_shape_compatible(shape, call->operands[0]->shape))
    return emit_malformed(visitor, call);
  return tutti_emit_resized(visitor->emitter, tutti_all_operand_leaves(visitor, call),
                            shape->dynamic_dims ? shape->dynamic_dims : UINT64_MAX);
}

static const tutti_value *emit_pad_to_static(tutti_visitor *visitor, const tutti_instruction *call) {
  const tutti_value *array = tutti_operand_leaves(visitor, call, 0);
  tutti_value list[1 + TUTTI_MAX_RANK] = {*array};
  if (array->sizes) list_with_sizes(visitor->emitter, *array, list);
  const tutti_compute_op *op =
      tutti_generate_op(visitor->emitter, TUTTI_OPCODE_CUSTOM_CALL, call->shape, "custom_call_target=\"PadToStatic\"",
                        list, array->sizes ? 1 + array->shape->rank : 1);
  return tutti_emit_results(visitor->emitter, TUTTI_THUNK_PAD_TO_STATIC, op, list);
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

enum { RNG_STATE_BYTES = 16 };

/* All instructions share one state, which persists between executions. The op has the shape of that. */
static const tutti_value *emit_state_update(tutti_emitter *emitter, tutti_compute_op *op) {
  if (!emitter->rng_state.size) {
    emitter->rng_state = tutti_emit_buffer(emitter, RNG_STATE_BYTES);
    tutti_plan_builder_pin(emitter->builder, emitter->rng_state.buffer);
  }
  tutti_error_free(
      tutti_shape_tuple(emitter->plan->arena, (const tutti_shape *[]){op->shape, op->shape}, 2, &op->shape));
  op->operand_shapes = op->shape->members;
  op->operand_count = 1;
  tutti_value *results = tutti_allocate_leaves(emitter, op->shape);
  results[1].slice = emitter->rng_state;
  tutti_emit_compute_op(emitter, TUTTI_THUNK_RNG_STATE, op, &results[1], results);
  return results;
}

const tutti_value *tutti_emit_rng_state(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const tutti_shape *shape = instruction->shape;
  if (!tutti_shape_is_array(shape) || shape->bytes != RNG_STATE_BYTES || instruction->operand_count)
    return tutti_emit_compute(visitor, instruction);
  return emit_state_update(visitor->emitter, tutti_compute_op_of(visitor->emitter->ops, instruction));
}

/* It gets the state as a third operand, and advances it by a count for each element. */
const tutti_value *tutti_emit_rng(tutti_visitor *visitor, const tutti_instruction *rng) {
  tutti_emitter *emitter = visitor->emitter;
  if (rng->operand_count != 2 || !tutti_shape_is_array(rng->operands[0]->shape) ||
      !tutti_shape_is_array(rng->operands[1]->shape))
    return tutti_emit_compute(visitor, rng);
  tutti_compute_op *update =
      tutti_generate_op(emitter, TUTTI_OPCODE_RNG_GET_AND_UPDATE_STATE,
                        tutti_shape_of_dims(emitter->plan->arena, TUTTI_U64, TUTTI_DIMS(2)),
                        tutti_arena_printf(emitter->scratch, "delta=%" PRId64, rng->shape->elements), NULL, 0);
  const tutti_value *given = tutti_all_operand_leaves(visitor, rng),
                    operands[] = {given[0], given[1], *emit_state_update(emitter, update)};
  tutti_compute_op *op = tutti_compute_op_of(emitter->ops, rng);
  op->operand_shapes = tutti_arena_copy(
      emitter->plan->arena, (const tutti_shape *[]){op->operand_shapes[0], op->operand_shapes[1], operands[2].shape}, 3,
      sizeof(void *));
  op->operand_count = 3;
  return tutti_emit_results(emitter, TUTTI_THUNK_COMPUTE, op, operands);
}
