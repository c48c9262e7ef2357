#include "runtime/host/coll_task.h"

#include <string.h>

static char *chunk_address(const tutti_pass *pass, const tutti_bound_end *bound) {
  const tutti_end end = bound->end;
  const bool is_local = end.kind == TUTTI_END_LOCAL;
  char *buffer = is_local ? pass->buffers[end.buffer] : bound->mailbox->known_buffers[end.buffer];
  if (!pass->table) return buffer + end.chunk * pass->chunk_bytes;
  return buffer +
         (is_local ? pass->table->own[end.buffer][end.chunk].offset : pass->table->peer_input_offset[end.peer]);
}

static char *slice_address(const tutti_pass *pass, const tutti_bound_end *bound, int64_t offset) {
  return bound->end.buffer == TUTTI_SCRATCH ? bound->scratch : chunk_address(pass, bound) + offset;
}

/* A lone source is received right into its first target. */
static bool wire_has_message(tutti_cursor *cursor, const tutti_bound_step *step, int source, const tutti_pass *pass,
                             int64_t offset, size_t bytes) {
  tutti_wire *wire = step->ends[source].wire;
  const tutti_bound_end *target = &step->ends[1], *end = target + step->targets;
  while (target < end && target->is_wire) target++;
  char *place =
      step->sources == 1 && target < end && !tutti_is_fifo(target) ? slice_address(pass, target, offset) : NULL;
  tutti_message message;
  if (!wire->ops->receive(wire, (uint32_t)bytes, place, &message) ||
      !tutti_cursor_agrees(cursor, pass, message.header.mark))
    return false;
  cursor->sources[source] = message.data;
  return tutti_wire_has_length(wire, message, bytes);
}

static bool fifo_has_message(tutti_cursor *cursor, tutti_host_fifo *fifo, const tutti_pass *pass, size_t bytes) {
  return tutti_fifo_has_message(fifo, &cursor->format, bytes) &&
         (cursor->format.protocol != TUTTI_SIMPLE ||
          tutti_cursor_agrees(cursor, pass, fifo->marks[fifo->received % TUTTI_FIFO_SLOTS]));
}

static bool has_room(tutti_cursor *cursor, const tutti_bound_end *bound) {
  if (!bound->is_wire) return tutti_fifo_has_room(bound->fifo);
  cursor->spare = bound->wire->ops->claim(bound->wire);
  return cursor->spare != NULL;
}

static bool links_are_ready(tutti_cursor *cursor, const tutti_bound_step *step, const tutti_pass *pass, int64_t offset,
                            size_t bytes) {
  for (int i = step->sources + step->targets - 1; i >= 0; i--) {
    const tutti_bound_end *bound = &step->ends[i];
    if (!tutti_is_fifo(bound)) continue;
    if (i >= step->sources ? has_room(cursor, bound)
        : bound->is_wire   ? wire_has_message(cursor, step, i, pass, offset, bytes)
                           : fifo_has_message(cursor, bound->fifo, pass, bytes))
      continue;
    cursor->awaited_rank = bound->end.peer;
    return false;
  }
  return true;
}

/* Lists the targets that a kernel writes: memory, and under Simple the FIFO slots too. */
static int gather_targets(tutti_cursor *cursor, const tutti_bound_step *step, const tutti_pass *pass, int64_t offset,
                          bool *out_sends) {
  int count = 0;
  for (const tutti_bound_end *bound = step->ends + step->sources; bound < step->ends + step->sources + step->targets;
       bound++) {
    *out_sends |= tutti_is_fifo(bound);
    if (!tutti_is_fifo(bound))
      cursor->targets[count++] = slice_address(pass, bound, offset);
    else if (cursor->format.protocol == TUTTI_SIMPLE && !bound->is_wire)
      cursor->targets[count++] = tutti_fifo_slot(bound->fifo, &cursor->format, bound->fifo->sent);
  }
  return count;
}

static bool gather_sources(tutti_cursor *cursor, const tutti_bound_step *step, const tutti_pass *pass, int64_t offset,
                           size_t bytes, char *spare) {
  for (int i = 0; i < step->sources; i++) {
    const tutti_bound_end *bound = &step->ends[i];
    if (bound->is_wire) continue;
    cursor->sources[i] = tutti_is_fifo(bound) ? tutti_fifo_peek(bound->fifo, &cursor->format, spare, bytes)
                                              : slice_address(pass, bound, offset);
    if (!cursor->sources[i]) return false;
    if (cursor->sources[i] == spare) spare += cursor->slice_bytes;
  }
  return true;
}

static bool needs_scaling(const tutti_bound_step *step, tutti_scale scale) {
  return (step->completes && scale.after != 1) || (scale.before != 1 && (step->sources > 1 || step->is_input[0]));
}

/* Returns where the result can be read. */
static const char *compute(tutti_cursor *cursor, const tutti_bound_step *step, const tutti_pass *pass,
                           tutti_fold fold) {
  const bool scales = pass->scaled_sum && needs_scaling(step, pass->scale);
  if (fold.source_count == 1 && !scales) {
    if (fold.target_count && fold.targets[0] == fold.sources[0]) fold.targets++, fold.target_count--;
    if (fold.target_count) pass->copy(&fold, 0);
    return fold.sources[0];
  }
  if (fold.target_count == 0) cursor->targets[fold.target_count++] = cursor->spare;
  if (scales)
    pass->scaled_sum(&fold,
                     &(tutti_fold_scale){step->is_input, pass->scale.before, step->completes ? pass->scale.after : 1});
  else if (fold.source_count)
    pass->reduce(&fold, 0);
  for (int i = 0; fold.source_count == 0 && i < fold.target_count; i++) memset(fold.targets[i], 0, fold.bytes);
  return fold.targets[0];
}

/* Does all of the step or none of it. */
static bool try_step(tutti_cursor *cursor, const tutti_bound_step *step, const tutti_pass *pass, int64_t offset) {
  const int64_t left = tutti_chunk_length(pass, step->measure) - offset;
  if (left <= 0) return true;
  const size_t bytes = (size_t)MIN(left, cursor->slice_bytes);
  if (!links_are_ready(cursor, step, pass, offset, bytes)) return false;
  bool sends = false;
  const int targets = gather_targets(cursor, step, pass, offset, &sends);
  /* A lone source is unpacked right into its first target. */
  if (!gather_sources(cursor, step, pass, offset, bytes,
                      step->sources == 1 && targets ? cursor->targets[0] : cursor->spare))
    return false;
  const char *result = compute(cursor, step, pass,
                               (tutti_fold){cursor->sources, cursor->targets, step->sources, targets, bytes,
                                            pass->bypass_cache && !step->stays_cached});
  const tutti_bound_end *first_target = step->ends + step->sources;
  for (const tutti_bound_end *bound = first_target; sends && bound < first_target + step->targets; bound++)
    if (bound->is_wire)
      bound->wire->ops->send(bound->wire, (tutti_message){{(uint32_t)bytes, pass->mark}, result});
    else if (tutti_is_fifo(bound))
      tutti_fifo_send(bound->fifo, &cursor->format, result, bytes, pass->mark);
  for (const tutti_bound_end *bound = step->ends; bound < first_target; bound++)
    if (bound->is_wire)
      bound->wire->ops->release(bound->wire);
    else if (tutti_is_fifo(bound))
      tutti_fifo_release(bound->fifo);
  return true;
}

static bool advance_lane(tutti_cursor *cursor, tutti_bound_lane *lane, const tutti_pass *pass) {
  const tutti_bound_step *first = lane->next;
  while (lane->next < lane->end && try_step(cursor, lane->next, pass, lane->offset)) lane->next++;
  if (lane->next < lane->end) return lane->next > first;
  lane->next = lane->steps;
  lane->offset += cursor->stride_bytes;
  return true;
}

static void send_signals(tutti_cursor *cursor, int phase, const tutti_pass *pass) {
  const tutti_bound_handshake *handshake = &cursor->handshakes[phase];
  for (int i = 0; i < handshake->signal_count; i++)
    tutti_mailbox_signal(handshake->signal[i].mailbox, phase, pass->buffers, pass->mark);
  cursor->signals_taken = 0;
}

/* Moves on to the next stage once all have come. */
static bool take_signals(tutti_cursor *cursor, int phase, const tutti_pass *pass) {
  const tutti_bound_handshake *handshake = &cursor->handshakes[phase];
  const int first = cursor->signals_taken;
  for (; cursor->signals_taken < handshake->await_count; cursor->signals_taken++) {
    const tutti_bound_end *bound = &handshake->await[cursor->signals_taken];
    cursor->awaited_rank = bound->end.peer;
    if (!tutti_mailbox_take(bound->mailbox, phase)) return cursor->signals_taken > first;
    if (phase == TUTTI_BEFORE && !tutti_cursor_agrees(cursor, pass, bound->mailbox->mark)) return false;
  }
  cursor->stage++;
  return true;
}

void tutti_cursor_begin(tutti_cursor *cursor, const tutti_pass *pass) {
  send_signals(cursor, TUTTI_BEFORE, pass);
  cursor->stage = TUTTI_CURSOR_OPENING;
  for (int i = 0; i < cursor->lane_count; i++) cursor->lanes[i].offset = cursor->lanes[i].first_offset;
}

/* Says whether they have passed on all that they were given. */
static bool flush_wires(tutti_cursor *cursor) {
  bool owes = false;
  for (tutti_wire **wire = cursor->wires; wire < cursor->wires + cursor->wire_count; wire++) {
    if ((*wire)->owes) (*wire)->ops->flush(*wire);
    if ((*wire)->failure) cursor->broken_wire = *wire;
    owes |= (*wire)->owes;
  }
  return !owes;
}

/* It is not done while a wire holds data back, since its thread may not return to it. */
bool tutti_cursor_advance(tutti_cursor *cursor, const tutti_pass *pass) {
  bool moved = cursor->stage == TUTTI_CURSOR_OPENING && take_signals(cursor, TUTTI_BEFORE, pass);
  if (cursor->stage == TUTTI_CURSOR_STEPPING) {
    bool all_done = true;
    for (tutti_bound_lane *lane = cursor->lanes; lane < cursor->lanes + cursor->lane_count; lane++) {
      if (lane->offset < pass->chunk_bytes && !cursor->other_mark) moved |= advance_lane(cursor, lane, pass);
      all_done &= lane->offset >= pass->chunk_bytes;
    }
    if (!flush_wires(cursor) || !all_done) return moved;
    send_signals(cursor, TUTTI_AFTER, pass);
    cursor->stage = TUTTI_CURSOR_CLOSING;
  }
  return (cursor->stage == TUTTI_CURSOR_CLOSING && take_signals(cursor, TUTTI_AFTER, pass)) || moved;
}
