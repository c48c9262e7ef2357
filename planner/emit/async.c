/* Starts and dones: of collectives, and of asynchronous computations, whose collectives are issued as one batch. */
#include <string.h>

#include "planner/emit/visitor.h"

/* XLA marks a start that has nothing to overlap with, on the wrapper or on what it wraps. */
static bool is_marked_sync(const tutti_instruction *instruction) {
  return tutti_attribute_is(tutti_instruction_attribute(instruction, "backend_config"),
                            "collective_backend_config/is_sync", "true");
}

/* A command buffer keeps to one stream, since every change of stream would end a launch. */
static tutti_in_flight *stage(const tutti_walk *walk, const tutti_instruction *collective, bool is_async,
                              bool is_in_batch) {
  tutti_emitter *emitter = walk->emitter;
  tutti_value *operands = tutti_all_operand_leaves(walk, collective);
  for (int i = 0; i < collective->operand_count; i++) operands[i] = tutti_solid(emitter, operands[i]);
  is_async &= !emitter->command_buffers && !is_marked_sync(collective);
  const tutti_start start = {
      tutti_index_in_plan(emitter->survey, collective), is_async,
      .stream_kind = is_async && !is_in_batch ? tutti_stream_kind_of(collective) : TUTTI_STREAM_COLLECTIVE};
  return tutti_stage_start(emitter, collective, operands, start);
}

const tutti_value *tutti_emit_collective(tutti_walk *walk, const tutti_instruction *collective) {
  return tutti_emit_done(walk->emitter, tutti_issue_start(walk->emitter, stage(walk, collective, false, false)));
}

static bool operands_are_known(const tutti_walk *walk, const tutti_instruction *instruction) {
  for (int i = 0; i < instruction->operand_count; i++)
    if (!tutti_operand_leaves(walk, instruction, i)) return false;
  return true;
}

/* Does all that needs no collective's result, and gives the collectives, sends and receives that can then begin. */
static GPtrArray *walk_to_batch(tutti_walk *walk) {
  GPtrArray *batch = g_ptr_array_new();
  for (guint i = 0; i < walk->computation->instructions->len; i++) {
    const tutti_instruction *instruction = tutti_instruction_at(walk->computation, i);
    if (walk->outcomes[i].leaves || tutti_is_start(instruction) || !operands_are_known(walk, instruction)) continue;
    if (instruction->kind == TUTTI_HLO_COLLECTIVE || tutti_is_transfer(instruction))
      g_ptr_array_add(batch, (void *)instruction);
    else if (!batch->len || !instruction->callee_count) /* What it calls may talk, and must not overtake the batch. */
      tutti_walk_instruction(walk, instruction);
  }
  return batch;
}

static tutti_walk *suspend(const tutti_walk *outer, const tutti_instruction *start) {
  tutti_emitter *emitter = outer->emitter;
  tutti_walk *walk = tutti_walk_begin(emitter, start->callees->computation, tutti_all_operand_leaves(outer, start));
  g_autoptr(GPtrArray) batch = walk_to_batch(walk);
  g_autofree tutti_in_flight **staged = g_new0(tutti_in_flight *, batch->len + 1);
  const bool is_group = batch->len > 1;
  for (guint i = 0; i < batch->len; i++) {
    const tutti_instruction *member = batch->pdata[i];
    emitter->name = is_group ? member->name : start->name;
    if (!tutti_is_transfer(member)) staged[i] = stage(walk, member, !is_marked_sync(start), is_group);
  }
  emitter->name = start->name;
  const int index = is_group ? tutti_emit_holder(emitter, TUTTI_THUNK_GROUP, NULL, 0, 1) : -1;
  for (guint i = 0; i < batch->len; i++) {
    const tutti_instruction *member = batch->pdata[i];
    if (staged[i])
      walk->outcomes[member->index].in_flight = tutti_issue_start(emitter, staged[i]);
    else
      tutti_walk_instruction(walk, member);
  }
  if (is_group) tutti_end_sequence(emitter, index, 0);
  return walk;
}

const tutti_value *tutti_emit_group_call(tutti_walk *walk, const tutti_instruction *call) {
  return tutti_walk_finish(suspend(walk, call));
}

/* custom-call-start and its like are done at once, as the instruction that they stand for. */
static const tutti_value *emit_shorthand(tutti_walk *walk, const tutti_instruction *start) {
  tutti_instruction plain = *start;
  plain.opcode =
      tutti_arena_strndup(walk->emitter->plan->arena, start->opcode, strlen(start->opcode) - strlen("-start"));
  plain.code = start->stem;
  plain.shape = tutti_final_shape(start);
  plain.kind = TUTTI_HLO_OTHER;
  return tutti_calls_in_shorthand(start) ? tutti_emit_call(walk, &plain) : tutti_emit_compute(walk, &plain);
}

/* The start's own value is its operands, its result, and whatever else its shape has. */
static tutti_outcome state_of(tutti_walk *walk, const tutti_instruction *start, const tutti_value *result) {
  if (start->code == TUTTI_OPCODE_ALL_REDUCE_START) return (tutti_outcome){.leaves = result};
  tutti_value *leaves = tutti_fresh_leaves(walk->emitter, start->shape);
  const tutti_shape *operands = start->shape->members[0];
  bool are_listed = tutti_shape_is_tuple(operands) && operands->rank == start->operand_count;
  for (int i = 0; are_listed && i < start->operand_count; i++)
    are_listed = tutti_shape_compatible(operands->members[i], start->operands[i]->shape);
  if (are_listed || (start->operand_count == 1 && tutti_shape_compatible(operands, start->operands[0]->shape)))
    memcpy(leaves, tutti_all_operand_leaves(walk, start), (size_t)operands->leaves * sizeof *leaves);
  memcpy(leaves + operands->leaves, result, (size_t)tutti_final_shape(start)->leaves * sizeof *leaves);
  return (tutti_outcome){.leaves = leaves};
}

tutti_outcome tutti_emit_async_start(tutti_walk *walk, const tutti_instruction *start) {
  tutti_outcome begun = {0};
  if (start->kind == TUTTI_HLO_COLLECTIVE_START)
    begun.in_flight = tutti_issue_start(walk->emitter, stage(walk, start, true, false));
  else if (tutti_instruction_is(start, TUTTI_OPCODE_ASYNC_START))
    begun.suspended = suspend(walk, start);
  else
    return state_of(walk, start, emit_shorthand(walk, start));
  return start->is_read_in_flight ? state_of(walk, start, tutti_carry(walk, start, begun)) : begun;
}

const tutti_value *tutti_finish_async(tutti_emitter *emitter, const tutti_outcome *begun) {
  if (begun->in_flight) return tutti_emit_done(emitter, begun->in_flight);
  tutti_walk *suspended = begun->suspended;
  tutti_outcome *root = &suspended->outcomes[suspended->computation->root->index];
  if (root->in_flight)
    *root = (tutti_outcome){.leaves = tutti_emit_done(emitter, root->in_flight)}; /* Under the done's name. */
  return tutti_close_receives(suspended, tutti_walk_finish(suspended));
}

const tutti_value *tutti_emit_async_done(tutti_walk *walk, const tutti_instruction *done) {
  const tutti_outcome *state = &walk->outcomes[done->operands[0]->index];
  if (!state->leaves) return tutti_finish_async(walk->emitter, state);
  return state->leaves + (done->code == TUTTI_OPCODE_ALL_REDUCE_DONE ? 0 : done->operands[0]->shape->leaves_before[1]);
}
