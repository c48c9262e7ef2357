/* Dispatches on the opcode, and emits the instructions that only alias or copy memory. */
#include "planner/emit/visitor.h"

#include <string.h>

#include "thunks/eval/transpose.h"

static tutti_value filled_value(const tutti_instruction *instruction, const tutti_emitted *emitted) {
  return (tutti_value){instruction->shape,
                       .slice = {.size = instruction->shape->bytes, .buffer = emitted->filled_buffer - 1}};
}

const tutti_value *tutti_leaves_of(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  tutti_emitted *emitted = &visitor->emitted[instruction->index];
  if (emitted->leaves || !emitted->filled_buffer) return emitted->leaves;
  tutti_value *value = tutti_new_values(visitor->emitter, 1);
  *value = filled_value(instruction, emitted);
  return emitted->leaves = value;
}

tutti_value *tutti_all_operand_leaves(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  size_t count = 0;
  for (int i = 0; i < instruction->operand_count; i++) count += (size_t)instruction->operands[i]->shape->leaves;
  tutti_value *leaves = tutti_new_values(visitor->emitter, count);
  tutti_copy_operand_leaves(visitor, instruction, leaves);
  return leaves;
}

void tutti_copy_operand_leaves(const tutti_visitor *visitor, const tutti_instruction *instruction, tutti_value *next) {
  for (int i = 0; i < instruction->operand_count; i++) {
    const tutti_instruction *operand = instruction->operands[i];
    const tutti_emitted *emitted = &visitor->emitted[operand->index];
    for (int k = 0; k < operand->shape->leaves; k++)
      *next++ = emitted->leaves ? emitted->leaves[k] : filled_value(operand, emitted);
  }
}

static tutti_value emit_explicit_copy(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape) {
  const tutti_value copy = tutti_emit_copy(emitter, value, shape);
  tutti_thunk *thunk = tutti_plan_builder_thunk(emitter->builder, (int)emitter->builder->thunks->len - 1);
  if (thunk->kind == TUTTI_THUNK_COPY) thunk->is_explicit = true;
  return copy;
}

static tutti_value *copy_leaves(tutti_visitor *visitor, const tutti_value *leaves, const tutti_shape *shape, int room) {
  const tutti_shape **shapes = tutti_leaf_shapes(visitor->emitter, shape);
  tutti_value *copies = tutti_new_values(visitor->emitter, (size_t)room);
  for (int i = 0; i < shape->leaves; i++) {
    copies[i] =
        leaves[i].pending || leaves[i].carried ? leaves[i] : emit_explicit_copy(visitor->emitter, leaves[i], shapes[i]);
    copies[i].sizes = leaves[i].sizes;
    copies[i].event = leaves[i].event;
  }
  return copies;
}

/* The copy is synchronous, since it has nothing to wait for. */
static const tutti_value *emit_copy_start(tutti_visitor *visitor, const tutti_instruction *start) {
  const int count = start->operands[0]->shape->leaves;
  tutti_value *leaves =
      copy_leaves(visitor, tutti_operand_leaves(visitor, start, 0), start->shape->members[0], start->shape->leaves);
  memcpy(leaves + count, tutti_operand_leaves(visitor, start, 0), (size_t)count * sizeof *leaves);
  leaves[start->shape->leaves - 1] = *tutti_allocate_leaves(visitor->emitter, start->shape->members[2]);
  return leaves;
}

static const tutti_value *forward_operands(tutti_visitor *visitor, const tutti_instruction *instruction) {
  return tutti_all_operand_leaves(visitor, instruction);
}

static const tutti_value *emit_constant(tutti_visitor *visitor, const tutti_instruction *constant) {
  const tutti_value *leaves = tutti_allocate_leaves(visitor->emitter, constant->shape);
  for (int i = 0; i < constant->shape->leaves; i++) {
    const tutti_literal *literal = &constant->literals[i];
    const tutti_transpose reorder =
        tutti_transpose_between(leaves[i].shape, literal->data ? literal->shape : leaves[i].shape, leaves[i].shape);
    void *data = tutti_transpose_is_identity(&reorder)
                     ? NULL
                     : tutti_arena_alloc(visitor->emitter->plan->arena, (size_t)leaves[i].slice.size, 1);
    if (data) tutti_eval_transpose(&reorder, literal->data, data);
    tutti_emit(visitor->emitter, TUTTI_THUNK_CONSTANT, NULL, 0, &leaves[i].slice, 1)->data =
        data ? data : literal->data;
  }
  return leaves;
}

static const tutti_value *emit_id(tutti_visitor *visitor, const tutti_instruction *instruction, tutti_thunk_kind kind) {
  const tutti_value *id = tutti_allocate_leaves(visitor->emitter, instruction->shape);
  tutti_emit(visitor->emitter, kind, NULL, 0, &id->slice, 1);
  return id;
}

/* Puts the operand in the layout of `before`, and reinterprets that memory as `after`. */
static const tutti_value *reinterpret(tutti_visitor *visitor, const tutti_instruction *instruction,
                                      const tutti_shape *before, const tutti_shape *after) {
  tutti_value *value = tutti_new_values(visitor->emitter, 1);
  *value = (tutti_value){
      after,
      .slice = tutti_emit_in_layout(visitor->emitter, *tutti_operand_leaves(visitor, instruction, 0), before).slice};
  return value;
}

static const tutti_shape *in_row_major(tutti_visitor *visitor, const tutti_shape *array, int element_bits) {
  const bool is_unchanged = array->element_bits == element_bits && tutti_shape_is_row_major(array) && !array->tiled &&
                            !array->is_on_host && !array->dynamic_dims;
  return is_unchanged ? array : tutti_shape_row_major(visitor->emitter->scratch, array, element_bits);
}

static const tutti_value *emit_reshape(tutti_visitor *visitor, const tutti_instruction *reshape) {
  if (tutti_has_dynamic_operand(visitor, reshape)) return tutti_emit_reshape_to_sizes(visitor, reshape);
  const tutti_shape *operand = tutti_operand_leaves(visitor, reshape, 0)->shape;
  return reinterpret(visitor, reshape, in_row_major(visitor, operand, operand->element_bits),
                     in_row_major(visitor, reshape->shape, operand->element_bits));
}

/* For the opcodes that are more than a compute thunk. Thunks run in order, so barriers and tokens need none. */
static tutti_instruction_emitter *const emitters[TUTTI_OPCODE_COUNT] = {
    [TUTTI_OPCODE_WHILE] = tutti_emit_while,
    [TUTTI_OPCODE_CONDITIONAL] = tutti_emit_conditional,
    [TUTTI_OPCODE_CALL] = tutti_emit_call,
    [TUTTI_OPCODE_FUSION] = tutti_emit_call,
    [TUTTI_OPCODE_CUSTOM_CALL] = tutti_emit_custom_call,
    [TUTTI_OPCODE_RNG_GET_AND_UPDATE_STATE] = tutti_emit_rng_state,
    [TUTTI_OPCODE_RNG] = tutti_emit_rng,
    [TUTTI_OPCODE_GET_DIMENSION_SIZE] = tutti_emit_dimension_size,
    [TUTTI_OPCODE_SET_DIMENSION_SIZE] = tutti_emit_dimension_size,
    [TUTTI_OPCODE_DYNAMIC_RESHAPE] = tutti_emit_reshape_to_sizes,
    [TUTTI_OPCODE_INFEED] = tutti_emit_compute,
    [TUTTI_OPCODE_OUTFEED] = tutti_emit_compute,
    [TUTTI_OPCODE_SEND] = tutti_emit_transfer,
    [TUTTI_OPCODE_RECV] = tutti_emit_transfer,
    [TUTTI_OPCODE_SEND_DONE] = tutti_emit_transfer_done,
    [TUTTI_OPCODE_RECV_DONE] = tutti_emit_transfer_done,
    [TUTTI_OPCODE_COPY_START] = emit_copy_start,
    [TUTTI_OPCODE_COPY_DONE] = forward_operands,
    [TUTTI_OPCODE_OPT_BARRIER] = forward_operands,
    [TUTTI_OPCODE_DOMAIN] = forward_operands,
    [TUTTI_OPCODE_ADD_DEPENDENCY] = forward_operands,
    [TUTTI_OPCODE_AFTER_ALL] = forward_operands};

static bool only_fills_buffer(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  return instruction->kind == TUTTI_HLO_OTHER && !emitters[instruction->code] &&
         tutti_shape_is_array(instruction->shape) && !tutti_has_dynamic_operand(visitor, instruction);
}

static const tutti_value *emit_other(tutti_visitor *visitor, const tutti_instruction *instruction) {
  return (emitters[instruction->code] ? emitters[instruction->code] : tutti_emit_compute)(visitor, instruction);
}

static const tutti_value *emit_value(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const tutti_shape *operand = instruction->operand_count ? instruction->operands[0]->shape : instruction->shape;
  switch (instruction->kind) {
    case TUTTI_HLO_CONSTANT: return emit_constant(visitor, instruction);
    case TUTTI_HLO_TUPLE: return forward_operands(visitor, instruction);
    case TUTTI_HLO_GET_TUPLE_ELEMENT:
      return tutti_operand_leaves(visitor, instruction, 0) + operand->leaves_before[instruction->number];
    case TUTTI_HLO_COPY:
      return copy_leaves(visitor, tutti_operand_leaves(visitor, instruction, 0), instruction->shape,
                         instruction->shape->leaves);
    case TUTTI_HLO_RESHAPE: return emit_reshape(visitor, instruction);
    case TUTTI_HLO_BITCAST:
      return tutti_is_tiled_bitcast(instruction) || tutti_has_dynamic_operand(visitor, instruction)
                 ? tutti_emit_compute(visitor, instruction)
                 : reinterpret(visitor, instruction, operand, instruction->shape);
    case TUTTI_HLO_REPLICA_ID: return emit_id(visitor, instruction, TUTTI_THUNK_REPLICA_ID);
    case TUTTI_HLO_PARTITION_ID: return emit_id(visitor, instruction, TUTTI_THUNK_PARTITION_ID);
    case TUTTI_HLO_COLLECTIVE: return tutti_emit_collective(visitor, instruction);
    case TUTTI_HLO_DONE: return tutti_emit_async_done(visitor, instruction);
    default: return emit_other(visitor, instruction);
  }
}

/* The thunks of callees already have their own. Communication has its location in the plan's lists. */
static void locate_thunks(const tutti_emitter *emitter, const tutti_instruction *instruction, int first, int end) {
  const tutti_op_metadata *metadata = NULL;
  for (int i = first; i < end; i++) {
    tutti_thunk *thunk = tutti_plan_builder_thunk(emitter->builder, i);
    if (thunk->metadata || thunk->kind == TUTTI_THUNK_START || thunk->kind == TUTTI_THUNK_DONE ||
        tutti_thunk_is_transfer(thunk))
      continue;
    if (!metadata) metadata = tutti_metadata_of(emitter->locator, instruction);
    thunk->metadata = metadata;
    thunk->line = tutti_line_of(instruction);
  }
}

void tutti_visit_instruction(tutti_visitor *visitor, const tutti_instruction *instruction) {
  tutti_emitted *own = &visitor->emitted[instruction->index];
  const int first_thunk = (int)visitor->emitter->builder->thunks->len;
  visitor->emitter->name = instruction->name;
  if (visitor->carried) tutti_resolve_operands(visitor, instruction);
  if (own->in_flight) /* The start of the enclosing async computation has issued it. */
    *own = (tutti_emitted){.leaves = tutti_emit_done(visitor->emitter, own->in_flight)};
  else if (own->suspended)
    *own = (tutti_emitted){.leaves = tutti_finish_async(visitor->emitter, own)};
  else if (tutti_is_start(instruction))
    *own = tutti_emit_async_start(visitor, instruction);
  else if (instruction->kind == TUTTI_HLO_ASYNC_UPDATE)
    *own = visitor->emitted[instruction->operands[0]->index];
  else if (only_fills_buffer(visitor, instruction))
    own->filled_buffer = tutti_emit_into_buffer(visitor, instruction) + 1;
  else
    own->leaves = emit_value(visitor, instruction);
  own->first_thunk = first_thunk;
  own->end_thunk = (int)visitor->emitter->builder->thunks->len;
  tutti_emit_events(visitor, instruction);
  locate_thunks(visitor->emitter, instruction, own->first_thunk, own->end_thunk);
  if (instruction->predecessor_count || tutti_instruction_is(instruction, TUTTI_OPCODE_OPT_BARRIER))
    tutti_emit_control_dep(visitor, instruction);
}

tutti_visitor *tutti_visitor_begin(tutti_emitter *emitter, const tutti_computation *computation,
                                   const tutti_value *arguments) {
  tutti_visitor *visitor = tutti_arena_new(emitter->scratch, tutti_visitor, 1);
  *visitor =
      (tutti_visitor){emitter, computation,
                      .emitted = tutti_arena_new(emitter->scratch, tutti_emitted, computation->instructions->len)};
  for (int i = 0; i < computation->parameter_count; arguments += computation->parameters[i++]->shape->leaves)
    visitor->emitted[computation->parameters[i]->index].leaves = arguments;
  return visitor;
}

const tutti_value *tutti_visitor_finish(tutti_visitor *visitor) {
  const char *caller = visitor->emitter->name;
  for (guint i = 0; i < visitor->computation->instructions->len; i++) {
    const tutti_instruction *instruction = tutti_instruction_at(visitor->computation, i);
    const tutti_emitted *own = &visitor->emitted[i];
    const bool is_started = tutti_is_start(instruction) && (own->in_flight || own->suspended);
    if (!tutti_has_result(own) && !is_started) tutti_visit_instruction(visitor, instruction);
  }
  if (visitor->carried) tutti_resolve_result(visitor);
  tutti_close_sends(visitor);
  visitor->emitter->name = caller;
  return tutti_leaves_of(visitor, visitor->computation->root);
}
