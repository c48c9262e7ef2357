/* Runs a bound schedule step by step: the general path of a host collective. */
#include "runtime/host/coll_task.h"

#include <string.h>

static char *chunk_address(const tutti_coll_args *args, const tutti_bound_end *bound) {
  const tutti_end end = bound->end;
  const bool is_local = end.kind == TUTTI_END_LOCAL;
  char *buffer = is_local ? args->buffers[end.buffer] : bound->mailbox->known_buffers[end.buffer];
  if (!args->table) return buffer + end.chunk * args->chunk_bytes;
  return buffer +
         (is_local ? args->table->own[end.buffer][end.chunk].offset : args->table->peer_input_offset[end.peer]);
}

static char *slice_address(const tutti_coll_args *args, const tutti_bound_end *bound, int64_t offset) {
  return bound->end.buffer == TUTTI_SCRATCH ? bound->scratch : chunk_address(args, bound) + offset;
}

/* A step with one source receives directly into its first target, which saves a copy. */
static bool conn_has_message(tutti_coll_task *task, const tutti_bound_step *step, int source,
                             const tutti_coll_args *args, int64_t offset, size_t bytes) {
  tutti_conn *conn = step->ends[source].conn;
  const tutti_bound_end *target = &step->ends[1], *end = target + step->targets;
  while (target < end && target->is_conn) target++;
  char *destination =
      step->sources == 1 && target < end && !tutti_is_fifo(target) ? slice_address(args, target, offset) : NULL;
  tutti_message message;
  if (!conn->ops->receive(conn, (uint32_t)bytes, destination, &message) ||
      !tutti_coll_task_check_signature(task, args, message.header.signature))
    return false;
  task->sources[source] = message.data;
  return tutti_conn_has_length(conn, message, bytes);
}

static bool fifo_has_message(tutti_coll_task *task, tutti_host_fifo *fifo, const tutti_coll_args *args, size_t bytes) {
  return tutti_fifo_has_message(fifo, &task->format, bytes) &&
         (task->format.protocol != TUTTI_SIMPLE ||
          tutti_coll_task_check_signature(task, args, fifo->signatures[fifo->received % TUTTI_FIFO_SLOTS]));
}

static bool has_room(tutti_coll_task *task, const tutti_bound_end *bound) {
  if (!bound->is_conn) return tutti_fifo_has_room(bound->fifo);
  task->bounce = bound->conn->ops->claim(bound->conn);
  return task->bounce != NULL;
}

static bool links_are_ready(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                            int64_t offset, size_t bytes) {
  for (int i = step->sources + step->targets - 1; i >= 0; i--) {
    const tutti_bound_end *bound = &step->ends[i];
    if (!tutti_is_fifo(bound)) continue;
    if (i >= step->sources ? has_room(task, bound)
        : bound->is_conn   ? conn_has_message(task, step, i, args, offset, bytes)
                           : fifo_has_message(task, bound->fifo, args, bytes))
      continue;
    task->awaited_rank = bound->end.peer;
    return false;
  }
  return true;
}

/* Lists the targets that the reduce-copy kernel writes: buffers, and under Simple the FIFO slots too. */
static int gather_targets(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                          int64_t offset, bool *out_sends) {
  int count = 0;
  for (const tutti_bound_end *bound = step->ends + step->sources; bound < step->ends + step->sources + step->targets;
       bound++) {
    *out_sends |= tutti_is_fifo(bound);
    if (!tutti_is_fifo(bound))
      task->targets[count++] = slice_address(args, bound, offset);
    else if (task->format.protocol == TUTTI_SIMPLE && !bound->is_conn)
      task->targets[count++] = tutti_fifo_slot(bound->fifo, &task->format, bound->fifo->sent);
  }
  return count;
}

static bool gather_sources(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                           int64_t offset, size_t bytes, char *bounce) {
  for (int i = 0; i < step->sources; i++) {
    const tutti_bound_end *bound = &step->ends[i];
    if (bound->is_conn) continue;
    task->sources[i] = tutti_is_fifo(bound) ? tutti_fifo_peek(bound->fifo, &task->format, bounce, bytes)
                                            : slice_address(args, bound, offset);
    if (!task->sources[i]) return false;
    if (task->sources[i] == bounce) bounce += task->slice_bytes;
  }
  return true;
}

static bool needs_scaling(const tutti_bound_step *step, tutti_scale scale) {
  return (step->completes && scale.after != 1) || (scale.before != 1 && (step->sources > 1 || step->is_input[0]));
}

/* Reduces or copies one slice. Returns the address of the result. */
static const char *compute(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                           tutti_reduce_copy_args kernel_args) {
  const bool scales = args->scaled_sum && needs_scaling(step, args->scale);
  if (kernel_args.source_count == 1 && !scales) {
    if (kernel_args.target_count && kernel_args.targets[0] == kernel_args.sources[0])
      kernel_args.targets++, kernel_args.target_count--;
    if (kernel_args.target_count) args->copy(&kernel_args, 0);
    return kernel_args.sources[0];
  }
  if (kernel_args.target_count == 0) task->targets[kernel_args.target_count++] = task->bounce;
  if (scales)
    args->scaled_sum(&kernel_args, &(tutti_reduce_scale){step->is_input, args->scale.before,
                                                         step->completes ? args->scale.after : 1});
  else if (kernel_args.source_count)
    args->reduce(&kernel_args, 0);
  for (int i = 0; kernel_args.source_count == 0 && i < kernel_args.target_count; i++)
    memset(kernel_args.targets[i], 0, kernel_args.bytes);
  return kernel_args.targets[0];
}

/* Runs the whole step, or returns false if a link is not ready. */
static bool try_step(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args, int64_t offset) {
  const int64_t left = tutti_chunk_length(args, step->length_from) - offset;
  if (left <= 0) return true;
  const size_t bytes = (size_t)MIN(left, task->slice_bytes);
  if (!links_are_ready(task, step, args, offset, bytes)) return false;
  bool sends = false;
  const int targets = gather_targets(task, step, args, offset, &sends);
  /* A step with one source unpacks it directly into its first target. */
  if (!gather_sources(task, step, args, offset, bytes, step->sources == 1 && targets ? task->targets[0] : task->bounce))
    return false;
  const char *result = compute(task, step, args,
                               (tutti_reduce_copy_args){task->sources, task->targets, step->sources, targets, bytes,
                                                        args->bypass_cache && !step->stays_cached});
  const tutti_bound_end *first_target = step->ends + step->sources;
  for (const tutti_bound_end *bound = first_target; sends && bound < first_target + step->targets; bound++)
    if (bound->is_conn)
      bound->conn->ops->send(bound->conn, (tutti_message){{(uint32_t)bytes, args->signature}, result});
    else if (tutti_is_fifo(bound))
      tutti_fifo_send(bound->fifo, &task->format, result, bytes, args->signature);
  for (const tutti_bound_end *bound = step->ends; bound < first_target; bound++)
    if (bound->is_conn)
      bound->conn->ops->release(bound->conn);
    else if (tutti_is_fifo(bound))
      tutti_fifo_release(bound->fifo);
  return true;
}

static bool progress_lane(tutti_coll_task *task, tutti_bound_lane *lane, const tutti_coll_args *args) {
  const tutti_bound_step *first = lane->next;
  while (lane->next < lane->end && try_step(task, lane->next, args, lane->offset)) lane->next++;
  if (lane->next < lane->end) return lane->next > first;
  lane->next = lane->steps;
  lane->offset += task->stride_bytes;
  return true;
}

static void send_signals(tutti_coll_task *task, int phase, const tutti_coll_args *args) {
  const tutti_bound_handshake *handshake = &task->handshakes[phase];
  for (int i = 0; i < handshake->signal_count; i++)
    tutti_mailbox_signal(handshake->signal[i].mailbox, phase, args->buffers, args->signature);
  task->signals_received = 0;
}

/* Consumes the peers' signals, and enters the next stage once all have arrived. Returns whether it made progress. */
static bool poll_signals(tutti_coll_task *task, int phase, const tutti_coll_args *args) {
  const tutti_bound_handshake *handshake = &task->handshakes[phase];
  const int first = task->signals_received;
  for (; task->signals_received < handshake->await_count; task->signals_received++) {
    const tutti_bound_end *bound = &handshake->await[task->signals_received];
    task->awaited_rank = bound->end.peer;
    if (!tutti_mailbox_poll(bound->mailbox, phase)) return task->signals_received > first;
    if (phase == TUTTI_BEFORE && !tutti_coll_task_check_signature(task, args, bound->mailbox->signature)) return false;
  }
  task->stage++;
  return true;
}

void tutti_coll_task_post(tutti_coll_task *task, const tutti_coll_args *args) {
  send_signals(task, TUTTI_BEFORE, args);
  task->stage = TUTTI_COLL_HANDSHAKE_BEFORE;
  for (int i = 0; i < task->lane_count; i++) task->lanes[i].offset = task->lanes[i].first_offset;
}

/* Returns whether the connections have nothing left to flush. */
static bool flush_conns(tutti_coll_task *task) {
  bool must_flush = false;
  for (tutti_conn **conn = task->conns; conn < task->conns + task->conn_count; conn++) {
    if ((*conn)->must_flush) (*conn)->ops->flush(*conn);
    if ((*conn)->failure) task->failed_conn = *conn;
    must_flush |= (*conn)->must_flush;
  }
  return !must_flush;
}

/* A task is not done while a connection still buffers data, because its thread might never flush it. */
bool tutti_coll_task_progress(tutti_coll_task *task, const tutti_coll_args *args) {
  bool progressed = task->stage == TUTTI_COLL_HANDSHAKE_BEFORE && poll_signals(task, TUTTI_BEFORE, args);
  if (task->stage == TUTTI_COLL_STEPS) {
    bool all_done = true;
    for (tutti_bound_lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++) {
      if (lane->offset < args->chunk_bytes && !task->other_signature) progressed |= progress_lane(task, lane, args);
      all_done &= lane->offset >= args->chunk_bytes;
    }
    if (!flush_conns(task) || !all_done) return progressed;
    send_signals(task, TUTTI_AFTER, args);
    task->stage = TUTTI_COLL_HANDSHAKE_AFTER;
  }
  return (task->stage == TUTTI_COLL_HANDSHAKE_AFTER && poll_signals(task, TUTTI_AFTER, args)) || progressed;
}
