/* Emits the starts and dones of collectives and of async computations. The collectives of an async computation are
 * issued as one batch. */
#include <string.h>

#include "planner/emit/visitor.h"

/* XLA sets is_sync on a start that has nothing to overlap with, either on the async wrapper or on the wrapped
 * collective. */
static bool is_marked_sync(const tutti_instruction *instruction) {
  return tutti_attribute_is(tutti_instruction_attribute(instruction, "backend_config"),
                            "collective_backend_config/is_sync", "true");
}

/* Collectives in a command buffer stay synchronous, because every change of stream would end a launch. */
static tutti_in_flight *stage(const tutti_visitor *visitor, const tutti_instruction *collective, bool is_async,
                              bool is_in_batch) {
  tutti_emitter *emitter = visitor->emitter;
  tutti_value *operands = tutti_all_operand_leaves(visitor, collective);
  for (int i = 0; i < collective->operand_count; i++) operands[i] = tutti_materialize(emitter, operands[i]);
  is_async &= !emitter->command_buffers && !is_marked_sync(collective);
  tutti_start start = {tutti_index_in_plan(emitter->call_graph, collective), is_async,
                       .stream_kind = TUTTI_STREAM_COLLECTIVE};
  if (is_async && !is_in_batch) start.stream_kind = tutti_stream_kind_of(collective);
  return tutti_stage_start(emitter, collective, operands, start);
}

const tutti_value *tutti_emit_collective(tutti_visitor *visitor, const tutti_instruction *collective) {
  return tutti_emit_done(visitor->emitter,
                         tutti_issue_start(visitor->emitter, stage(visitor, collective, false, false)));
}

static bool operands_are_known(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  for (int i = 0; i < instruction->operand_count; i++)
    if (!tutti_operand_leaves(visitor, instruction, i)) return false;
  return true;
}

static tutti_visitor *suspend(const tutti_visitor *outer, const tutti_instruction *start, bool is_async);

/* A call or a fusion that may communicate. A command buffer stays whole. */
static bool can_suspend(const tutti_emitter *emitter, const tutti_instruction *call) {
  return (call->stem == TUTTI_OPCODE_CALL || call->stem == TUTTI_OPCODE_FUSION) && call->callee_count &&
         emitter->call_graph->needs_thunks[call->callees->computation->index] &&
         !g_str_has_prefix(call->callees->computation->name, "command_buffer");
}

static bool has_begun(const tutti_emitted *emitted) {
  return tutti_has_result(emitted) || emitted->in_flight || emitted->suspended;
}

/* Begins a call or a start inside an async computation, and leaves its end to that computation's done. */
static void begin_nested(tutti_visitor *visitor, const tutti_instruction *instruction, bool is_async) {
  tutti_emitted *own = &visitor->emitted[instruction->index];
  if (tutti_is_start(instruction)) {
    tutti_visit_instruction(visitor, instruction);
    visitor->is_waiting |= !own->leaves;
    return;
  }
  own->suspended = suspend(visitor, instruction, is_async);
  if (own->suspended->is_waiting)
    visitor->is_waiting = true;
  else
    tutti_visit_instruction(visitor, instruction);
}

static bool is_nested(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  return tutti_is_start(instruction) ? !instruction->is_read_in_flight : can_suspend(visitor->emitter, instruction);
}

/* Emits every instruction that needs no collective's result. Returns the collectives, sends and receives that are then
 * ready. */
static GPtrArray *visit_until_batch(tutti_visitor *visitor, bool is_async) {
  GPtrArray *batch = g_ptr_array_new();
  for (guint i = 0; i < visitor->computation->instructions->len; i++) {
    const tutti_instruction *instruction = tutti_instruction_at(visitor->computation, i);
    if (tutti_has_result(&visitor->emitted[i]) || !operands_are_known(visitor, instruction)) continue;
    if (is_nested(visitor, instruction)) {
      if (!batch->len) begin_nested(visitor, instruction, is_async);
    } else if (tutti_is_start(instruction)) {
      continue;
    } else if (instruction->kind == TUTTI_HLO_COLLECTIVE || tutti_is_transfer(instruction)) {
      g_ptr_array_add(batch, (void *)instruction);
    } else if (!instruction->callee_count || (!batch->len && !visitor->is_waiting)) {
      tutti_visit_instruction(visitor, instruction); /* A callee may communicate, and must not overtake the others. */
    }
  }
  return batch;
}

static tutti_visitor *suspend(const tutti_visitor *outer, const tutti_instruction *start, bool is_async) {
  tutti_emitter *emitter = outer->emitter;
  tutti_visitor *visitor =
      tutti_visitor_begin(emitter, start->callees->computation, tutti_all_operand_leaves(outer, start));
  is_async &= !is_marked_sync(start);
  g_autoptr(GPtrArray) batch = visit_until_batch(visitor, is_async);
  g_autofree tutti_in_flight **staged = g_new0(tutti_in_flight *, batch->len + 1);
  const bool is_group = batch->len > 1;
  for (guint i = 0; i < batch->len; i++) {
    const tutti_instruction *member = batch->pdata[i];
    emitter->name = is_group ? member->name : start->name;
    if (!tutti_is_transfer(member)) staged[i] = stage(visitor, member, is_async, is_group);
  }
  emitter->name = start->name;
  const int index = is_group ? tutti_emit_parent(emitter, TUTTI_THUNK_GROUP, NULL, 0, 1) : -1;
  for (guint i = 0; i < batch->len; i++) {
    const tutti_instruction *member = batch->pdata[i];
    if (staged[i])
      visitor->emitted[member->index].in_flight = tutti_issue_start(emitter, staged[i]);
    else
      tutti_visit_instruction(visitor, member);
  }
  if (is_group) tutti_end_sequence(emitter, index, 0);
  visitor->is_waiting |= batch->len > 0;
  for (guint i = 0; batch->len && i < visitor->computation->instructions->len; i++) {
    const tutti_instruction *later = tutti_instruction_at(visitor->computation, i);
    if (!has_begun(&visitor->emitted[i]) && is_nested(visitor, later) && operands_are_known(visitor, later))
      begin_nested(visitor, later, is_async);
  }
  emitter->name = start->name;
  return visitor;
}

const tutti_value *tutti_emit_group_call(tutti_visitor *visitor, const tutti_instruction *call) {
  return tutti_visitor_finish(suspend(visitor, call, true));
}

/* A shorthand such as custom-call-start runs synchronously, as the instruction that it wraps. */
static const tutti_value *emit_shorthand(tutti_visitor *visitor, const tutti_instruction *start) {
  tutti_instruction plain = *start;
  plain.opcode =
      tutti_arena_strndup(visitor->emitter->plan->arena, start->opcode, strlen(start->opcode) - strlen("-start"));
  plain.code = start->stem;
  plain.shape = tutti_result_shape(start);
  plain.kind = TUTTI_HLO_OTHER;
  return tutti_is_call_or_fusion_start(start) ? tutti_emit_call(visitor, &plain) : tutti_emit_compute(visitor, &plain);
}

/* Builds the value of a start: its operands, its result, and any other members of its shape. */
static tutti_emitted state_of(tutti_visitor *visitor, const tutti_instruction *start, const tutti_value *result) {
  if (start->code == TUTTI_OPCODE_ALL_REDUCE_START) return (tutti_emitted){.leaves = result};
  tutti_value *leaves = tutti_allocate_leaves(visitor->emitter, start->shape);
  const tutti_shape *operands = start->shape->members[0];
  bool are_listed = tutti_shape_is_tuple(operands) && operands->rank == start->operand_count;
  for (int i = 0; are_listed && i < start->operand_count; i++)
    are_listed = tutti_shape_compatible(operands->members[i], start->operands[i]->shape);
  if (are_listed || (start->operand_count == 1 && tutti_shape_compatible(operands, start->operands[0]->shape)))
    memcpy(leaves, tutti_all_operand_leaves(visitor, start), (size_t)operands->leaves * sizeof *leaves);
  memcpy(leaves + operands->leaves, result, (size_t)tutti_result_shape(start)->leaves * sizeof *leaves);
  return (tutti_emitted){.leaves = leaves};
}

tutti_emitted tutti_emit_async_start(tutti_visitor *visitor, const tutti_instruction *start) {
  tutti_emitted started = {0};
  if (start->kind == TUTTI_HLO_COLLECTIVE_START)
    started.in_flight = tutti_issue_start(visitor->emitter, stage(visitor, start, true, false));
  else if (tutti_instruction_is(start, TUTTI_OPCODE_ASYNC_START) || can_suspend(visitor->emitter, start))
    started.suspended = suspend(visitor, start, true);
  else
    return state_of(visitor, start, emit_shorthand(visitor, start));
  return start->is_read_in_flight ? state_of(visitor, start, tutti_carry(visitor, start, started)) : started;
}

const tutti_value *tutti_finish_async(tutti_emitter *emitter, const tutti_emitted *started) {
  if (started->in_flight) return tutti_emit_done(emitter, started->in_flight);
  tutti_visitor *suspended = started->suspended;
  tutti_emitted *root = &suspended->emitted[suspended->computation->root->index];
  if (root->in_flight)
    *root = (tutti_emitted){.leaves = tutti_emit_done(emitter, root->in_flight)}; /* The thunk takes the done's name. */
  return tutti_close_receives(suspended, tutti_visitor_finish(suspended));
}

const tutti_value *tutti_emit_async_done(tutti_visitor *visitor, const tutti_instruction *done) {
  const tutti_emitted *state = &visitor->emitted[done->operands[0]->index];
  if (!state->leaves) return tutti_finish_async(visitor->emitter, state);
  return state->leaves + (done->code == TUTTI_OPCODE_ALL_REDUCE_DONE ? 0 : done->operands[0]->shape->leaves_before[1]);
}
