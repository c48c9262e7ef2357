/* Sends and receives. The value of either holds no data, only its origin. A receive's done gets the buffer, so a
 * transfer can pass through a loop's state, as pipelined ones do, with nothing to copy. */
#include "planner/emit/visitor.h"

static const tutti_value *emit_host_transfer(tutti_walk *walk, const tutti_instruction *instruction) {
  tutti_emitter *emitter = walk->emitter;
  tutti_compute_op *op = tutti_compute_op_of(emitter->ops, instruction);
  const bool sends = instruction->stem == TUTTI_OPCODE_SEND;
  tutti_value *leaves = tutti_fresh_leaves(emitter, instruction->shape);
  op->shape = sends ? tutti_shape_scalar(emitter->plan->arena, TUTTI_TOKEN) : tutti_transferred_shape(instruction);
  tutti_emit_compute_op(emitter, TUTTI_THUNK_HOST, op, tutti_all_operand_leaves(walk, instruction), leaves);
  return leaves;
}

const tutti_value *tutti_emit_transfer(tutti_walk *walk, const tutti_instruction *instruction) {
  if (!tutti_is_transfer(instruction))
    return tutti_is_host_transfer(instruction) ? emit_host_transfer(walk, instruction)
                                               : tutti_emit_compute(walk, instruction);
  tutti_emitter *emitter = walk->emitter;
  const bool sends = instruction->kind == TUTTI_HLO_SEND;
  const tutti_shape **shapes = tutti_leaf_shapes(emitter, instruction->shape);
  /* It travels row-major, since the two ends need not agree on a layout. */
  const tutti_value data = sends ? tutti_emit_in_layout(emitter, *tutti_operand_leaves(walk, instruction, 0),
                                                        tutti_shape_plain(emitter->scratch, *shapes))
                                 : (tutti_value){0};
  tutti_origin *origin = tutti_arena_new(emitter->scratch, tutti_origin, 1);
  *origin = (tutti_origin){tutti_index_in_plan(emitter->survey, instruction), walk, (int)emitter->draft->thunks->len,
                           true, walk->sends};
  if (sends) walk->sends = origin;
  tutti_emit(emitter, sends ? TUTTI_THUNK_SEND : TUTTI_THUNK_RECV, &data.slice, sends, NULL, 0)->transfer =
      origin->transfer;
  tutti_value *leaves = tutti_new_values(emitter, (size_t)instruction->shape->leaves);
  for (int i = 0; i < instruction->shape->leaves; i++) leaves[i] = (tutti_value){shapes[i], .origin = origin};
  return leaves;
}

static void emit_done_thunk(const tutti_walk *walk, tutti_origin *origin, const tutti_slice *output) {
  tutti_thunk *done = tutti_emit(walk->emitter, output ? TUTTI_THUNK_RECV_DONE : TUTTI_THUNK_SEND_DONE, NULL, 0, output,
                                 output != NULL);
  done->transfer = origin->transfer;
  done->start_thunk = origin->walk == walk ? origin->thunk : -1;
  origin->is_open = false;
}

void tutti_close_sends(tutti_walk *walk) {
  for (tutti_origin *send = walk->sends; send; send = send->next) {
    walk->emitter->name = walk->emitter->plan->transfers[send->transfer].name;
    if (send->is_open) emit_done_thunk(walk, send, NULL);
  }
}

static const tutti_value *receive(const tutti_walk *walk, tutti_origin *origin, const tutti_shape *shape) {
  tutti_emitter *emitter = walk->emitter;
  tutti_value *data = tutti_fresh_leaves(emitter, tutti_shape_plain(emitter->scratch, shape));
  if (emitter->plan->transfers[origin->transfer].bounds)
    tutti_draft_pin(emitter->draft, data->slice.buffer); /* A receive that is skipped leaves the last one's data. */
  emit_done_thunk(walk, origin, &data->slice);
  return data;
}

/* The first leaf of a receive is its data. */
const tutti_value *tutti_close_receives(const tutti_walk *walk, const tutti_value *result) {
  const size_t count = (size_t)walk->computation->root->shape->leaves;
  tutti_value *leaves = tutti_arena_copy(walk->emitter->scratch, result, count, sizeof *result);
  for (tutti_value *leaf = leaves; leaf < leaves + count; leaf++) {
    if (!leaf->origin || leaf->origin->walk != walk || !leaf->origin->is_open) continue;
    const tutti_transfer *transfer = &walk->emitter->plan->transfers[leaf->origin->transfer];
    if (transfer->is_send || transfer->bytes != leaf->shape->elements * tutti_type_size(leaf->shape->type)) continue;
    *leaf = *receive(walk, leaf->origin, leaf->shape);
    leaf->is_received = true;
  }
  return leaves;
}

const tutti_value *tutti_emit_transfer_done(tutti_walk *walk, const tutti_instruction *done) {
  tutti_emitter *emitter = walk->emitter;
  const tutti_value *start = tutti_operand_leaves(walk, done, 0);
  tutti_origin *origin = done->operands[0]->shape->leaves ? start->origin : NULL;
  const tutti_transfer *transfer = origin ? &emitter->plan->transfers[origin->transfer] : NULL;
  if (done->shape->leaves == 1 && done->operands[0]->shape->leaves && start->is_received) return start;
  if (!origin && (tutti_is_host_transfer(done) || tutti_is_host_transfer(done->operands[0]))) return start;
  if (!origin || transfer->is_send != (done->stem == TUTTI_OPCODE_SEND) ||
      (!transfer->is_send && done->shape->leaves != 1))
    return tutti_emit_compute(walk, done);
  if (transfer->is_send) {
    if (origin->walk == walk && origin->is_open) emit_done_thunk(walk, origin, NULL);
    return start;
  }
  return receive(walk, origin, start->shape);
}
