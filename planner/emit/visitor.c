/* The walk over a computation, and the instructions that only name or copy memory. */
#include "planner/emit/visitor.h"

#include <string.h>

#include "thunks/eval/transpose.h"

tutti_value *tutti_all_operand_leaves(const tutti_walk *walk, const tutti_instruction *instruction) {
  size_t count = 0;
  for (int i = 0; i < instruction->operand_count; i++) count += (size_t)instruction->operands[i]->shape->leaves;
  tutti_value *leaves = tutti_new_values(walk->emitter, count), *next = leaves;
  for (int i = 0; i < instruction->operand_count; next += instruction->operands[i++]->shape->leaves)
    memcpy(next, tutti_operand_leaves(walk, instruction, i),
           (size_t)instruction->operands[i]->shape->leaves * sizeof *next);
  return leaves;
}

static tutti_value *copy_leaves(tutti_walk *walk, const tutti_value *leaves, const tutti_shape *shape, int room) {
  const tutti_shape **shapes = tutti_leaf_shapes(walk->emitter, shape);
  tutti_value *copies = tutti_new_values(walk->emitter, (size_t)room);
  for (int i = 0; i < shape->leaves; i++) {
    copies[i] =
        leaves[i].origin || leaves[i].carried ? leaves[i] : tutti_emit_copy(walk->emitter, leaves[i], shapes[i]);
    copies[i].sizes = leaves[i].sizes;
  }
  return copies;
}

/* The copy is made at once, since it has nothing to wait for. */
static const tutti_value *emit_copy_start(tutti_walk *walk, const tutti_instruction *start) {
  const int count = start->operands[0]->shape->leaves;
  tutti_value *leaves =
      copy_leaves(walk, tutti_operand_leaves(walk, start, 0), start->shape->members[0], start->shape->leaves);
  memcpy(leaves + count, tutti_operand_leaves(walk, start, 0), (size_t)count * sizeof *leaves);
  leaves[start->shape->leaves - 1] = *tutti_fresh_leaves(walk->emitter, start->shape->members[2]);
  return leaves;
}

static const tutti_value *pass_on(tutti_walk *walk, const tutti_instruction *instruction) {
  return tutti_all_operand_leaves(walk, instruction);
}

static const tutti_value *emit_constant(tutti_walk *walk, const tutti_instruction *constant) {
  const tutti_value *leaves = tutti_fresh_leaves(walk->emitter, constant->shape);
  for (int i = 0; i < constant->shape->leaves; i++) {
    const tutti_literal *literal = &constant->literals[i];
    const tutti_transpose reorder =
        tutti_transpose_between(leaves[i].shape, literal->data ? literal->shape : leaves[i].shape, leaves[i].shape);
    void *data = tutti_transpose_is_identity(&reorder)
                     ? NULL
                     : tutti_arena_alloc(walk->emitter->plan->arena, (size_t)leaves[i].slice.size, 1);
    if (data) tutti_eval_transpose(&reorder, literal->data, data);
    tutti_emit(walk->emitter, TUTTI_THUNK_CONSTANT, NULL, 0, &leaves[i].slice, 1)->data = data ? data : literal->data;
  }
  return leaves;
}

static const tutti_value *emit_id(tutti_walk *walk, const tutti_instruction *instruction, tutti_thunk_kind kind) {
  const tutti_value *id = tutti_fresh_leaves(walk->emitter, instruction->shape);
  tutti_emit(walk->emitter, kind, NULL, 0, &id->slice, 1);
  return id;
}

/* The operand's memory, once it is laid out as `before`, is read as `after`. */
static const tutti_value *reinterpret(tutti_walk *walk, const tutti_instruction *instruction, const tutti_shape *before,
                                      const tutti_shape *after) {
  tutti_value *value = tutti_new_values(walk->emitter, 1);
  *value = (tutti_value){
      after, .slice = tutti_emit_in_layout(walk->emitter, *tutti_operand_leaves(walk, instruction, 0), before).slice};
  return value;
}

static const tutti_value *emit_reshape(tutti_walk *walk, const tutti_instruction *reshape) {
  const tutti_shape *operand = tutti_operand_leaves(walk, reshape, 0)->shape;
  return reinterpret(walk, reshape, tutti_shape_row_major(walk->emitter->scratch, operand, operand->element_bits),
                     tutti_shape_row_major(walk->emitter->scratch, reshape->shape, operand->element_bits));
}

/* Thunks run in order, so barriers and tokens need none. */
static const tutti_value *emit_other(tutti_walk *walk, const tutti_instruction *instruction) {
  static tutti_instruction_emitter *const emitters[TUTTI_OPCODE_COUNT] = {
      [TUTTI_OPCODE_WHILE] = tutti_emit_while,
      [TUTTI_OPCODE_CONDITIONAL] = tutti_emit_conditional,
      [TUTTI_OPCODE_CALL] = tutti_emit_call,
      [TUTTI_OPCODE_FUSION] = tutti_emit_call,
      [TUTTI_OPCODE_CUSTOM_CALL] = tutti_emit_custom_call,
      [TUTTI_OPCODE_RNG_GET_AND_UPDATE_STATE] = tutti_emit_rng_state,
      [TUTTI_OPCODE_SEND] = tutti_emit_transfer,
      [TUTTI_OPCODE_RECV] = tutti_emit_transfer,
      [TUTTI_OPCODE_SEND_DONE] = tutti_emit_transfer_done,
      [TUTTI_OPCODE_RECV_DONE] = tutti_emit_transfer_done,
      [TUTTI_OPCODE_COPY_START] = emit_copy_start,
      [TUTTI_OPCODE_COPY_DONE] = pass_on,
      [TUTTI_OPCODE_OPT_BARRIER] = pass_on,
      [TUTTI_OPCODE_DOMAIN] = pass_on,
      [TUTTI_OPCODE_ADD_DEPENDENCY] = pass_on,
      [TUTTI_OPCODE_AFTER_ALL] = pass_on};
  return (emitters[instruction->code] ? emitters[instruction->code] : tutti_emit_compute)(walk, instruction);
}

static const tutti_value *emit_value(tutti_walk *walk, const tutti_instruction *instruction) {
  const tutti_shape *operand = instruction->operand_count ? instruction->operands[0]->shape : instruction->shape;
  switch (instruction->kind) {
    case TUTTI_HLO_CONSTANT: return emit_constant(walk, instruction);
    case TUTTI_HLO_TUPLE: return pass_on(walk, instruction);
    case TUTTI_HLO_GET_TUPLE_ELEMENT:
      return tutti_operand_leaves(walk, instruction, 0) + operand->leaves_before[instruction->number];
    case TUTTI_HLO_COPY:
      return copy_leaves(walk, tutti_operand_leaves(walk, instruction, 0), instruction->shape,
                         instruction->shape->leaves);
    case TUTTI_HLO_RESHAPE: return emit_reshape(walk, instruction);
    case TUTTI_HLO_BITCAST:
      return tutti_is_tiled_bitcast(instruction) ? tutti_emit_compute(walk, instruction)
                                                 : reinterpret(walk, instruction, operand, instruction->shape);
    case TUTTI_HLO_REPLICA_ID: return emit_id(walk, instruction, TUTTI_THUNK_REPLICA_ID);
    case TUTTI_HLO_PARTITION_ID: return emit_id(walk, instruction, TUTTI_THUNK_PARTITION_ID);
    case TUTTI_HLO_COLLECTIVE: return tutti_emit_collective(walk, instruction);
    case TUTTI_HLO_DONE: return tutti_emit_async_done(walk, instruction);
    default: return emit_other(walk, instruction);
  }
}

void tutti_walk_instruction(tutti_walk *walk, const tutti_instruction *instruction) {
  tutti_outcome *own = &walk->outcomes[instruction->index];
  const int first_thunk = (int)walk->emitter->draft->thunks->len;
  walk->emitter->name = instruction->name;
  if (walk->carried) tutti_settle_operands(walk, instruction);
  if (own->in_flight) /* The start of an asynchronous computation has begun it. */
    *own = (tutti_outcome){.leaves = tutti_emit_done(walk->emitter, own->in_flight)};
  else if (tutti_is_start(instruction))
    *own = tutti_emit_async_start(walk, instruction);
  else if (instruction->kind == TUTTI_HLO_ASYNC_UPDATE)
    *own = walk->outcomes[instruction->operands[0]->index];
  else
    own->leaves = emit_value(walk, instruction);
  if (walk->emitter->has_sizes) tutti_carry_sizes(walk, instruction);
  own->first_thunk = first_thunk;
  own->end_thunk = (int)walk->emitter->draft->thunks->len;
  if (instruction->predecessor_count || tutti_instruction_is(instruction, TUTTI_OPCODE_OPT_BARRIER))
    tutti_emit_fence(walk, instruction);
}

tutti_walk *tutti_walk_begin(tutti_emitter *emitter, const tutti_computation *computation,
                             const tutti_value *arguments) {
  tutti_walk *walk = tutti_arena_new(emitter->scratch, tutti_walk, 1);
  *walk = (tutti_walk){emitter, computation,
                       .outcomes = tutti_arena_new(emitter->scratch, tutti_outcome, computation->instructions->len)};
  for (int i = 0; i < computation->parameter_count; arguments += computation->parameters[i++]->shape->leaves)
    walk->outcomes[computation->parameters[i]->index].leaves = arguments;
  return walk;
}

const tutti_value *tutti_walk_finish(tutti_walk *walk) {
  const char *caller = walk->emitter->name;
  for (guint i = 0; i < walk->computation->instructions->len; i++)
    if (!walk->outcomes[i].leaves) tutti_walk_instruction(walk, tutti_instruction_at(walk->computation, i));
  if (walk->carried) tutti_settle_result(walk);
  if (walk->emitter->has_sizes) tutti_check_sizes(walk);
  tutti_close_sends(walk);
  walk->emitter->name = caller;
  return walk->outcomes[walk->computation->root->index].leaves;
}
