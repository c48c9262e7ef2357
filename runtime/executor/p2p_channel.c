#include "runtime/executor/p2p_channel.h"

#include <string.h>

enum { SKIPPED = -1 };

/* One thunk at work on one parcel. */
typedef struct visit {
  const tutti_executable *executable;
  const tutti_loaded_device *device;
  const tutti_thunk *thunk;
  tutti_pipe *pipe;
  int64_t number;
} visit;

static const tutti_backend_ops *ops_of(const visit *at) { return at->executable->runtime->backend->ops; }
static uint64_t state_for(const visit *at, tutti_phase phase) { return tutti_parcel_state(at->number, phase); }

tutti_parcel *tutti_find_parcel(const tutti_pipe *pipe, uint64_t state) {
  for (tutti_parcel *parcel = pipe->board->parcels; parcel < pipe->board->parcels + pipe->capacity; parcel++)
    if (atomic_load(&parcel->state) == state) return parcel;
  return NULL;
}

static tutti_parcel *parcel_in(const visit *at, tutti_phase phase) {
  return tutti_find_parcel(at->pipe, state_for(at, phase));
}

tutti_parcel *tutti_seize_offer(const tutti_pipe *pipe, int64_t number, tutti_phase purpose) {
  uint64_t expected = tutti_parcel_state(number, TUTTI_OFFERED);
  tutti_parcel *parcel = tutti_find_parcel(pipe, expected);
  return parcel && atomic_compare_exchange_strong(&parcel->state, &expected, tutti_parcel_state(number, purpose))
             ? parcel
             : NULL;
}

static bool has_finished(const tutti_pipe *pipe, int end, int64_t execution) {
  return atomic_load(pipe->executions[end]) > execution;
}

static tutti_error *wait_until(const visit *at, bool (*holds)(const void *), bool is_sender) {
  tutti_error *error = ops_of(at)->wait(at->device->device, &(tutti_condition){holds, at});
  if (!error || tutti_error_code(error) != TUTTI_ERROR_TIMEOUT) return error;
  return tutti_error_prefix(error, "%s: waiting for device %d to %s%s", at->thunk->name,
                            tutti_plan_global_id(at->executable->plan, is_sender ? at->pipe->target : at->pipe->source),
                            is_sender ? "receive" : "send", at->pipe->on_channel);
}

static tutti_error *never_received(const tutti_plan *plan, const tutti_pipe *pipe, const tutti_parcel *parcel) {
  return tutti_invalid("%s: device %d sent%s to device %d, which never received it", plan->thunks[parcel->send].name,
                       tutti_plan_global_id(plan, pipe->source), pipe->on_channel,
                       tutti_plan_global_id(plan, pipe->target));
}

static bool takes_place(const tutti_loaded_device *device, tutti_pipe_end *end) {
  if (end->execution != device->executions) end->count = 0;
  end->execution = device->executions;
  return tutti_is_within(end->bounds, end->count++);
}

static const tutti_parcel *forsaken_parcel(const tutti_pipe *pipe) {
  for (const tutti_parcel *parcel = pipe->board->parcels; parcel < pipe->board->parcels + pipe->capacity; parcel++)
    if (has_finished(pipe, TUTTI_TARGET, parcel->execution) && atomic_load(&parcel->state) != TUTTI_EMPTY)
      return parcel;
  return NULL;
}

tutti_error *tutti_pipe_check_received(const tutti_plan *plan, const tutti_pipe *pipe) {
  const tutti_parcel *parcel = forsaken_parcel(pipe);
  return parcel ? never_received(plan, pipe, parcel) : NULL;
}

static bool has_room_or_never_will(const void *context) {
  const tutti_pipe *pipe = ((const visit *)context)->pipe;
  return tutti_find_parcel(pipe, TUTTI_EMPTY) || forsaken_parcel(pipe);
}

static tutti_error *stage(const visit *at, tutti_parcel *parcel) {
  TUTTI_TRY(ops_of(at)->copy(at->device->device, at->thunk->name, parcel->staging, parcel->data, parcel->bytes));
  TUTTI_TRY(ops_of(at)->wait(at->device->device, NULL));
  atomic_store(&parcel->state, state_for(at, TUTTI_STAGED));
  return NULL;
}

static tutti_error *begin_send(visit *at, tutti_pipe_end *end) {
  at->number = end->last_sent = takes_place(at->device, end) ? at->pipe->sent++ : SKIPPED;
  if (at->number == SKIPPED) return NULL;
  TUTTI_TRY(wait_until(at, has_room_or_never_will, true));
  tutti_parcel *parcel = tutti_find_parcel(at->pipe, TUTTI_EMPTY);
  if (!parcel) return never_received(at->executable->plan, at->pipe, forsaken_parcel(at->pipe));
  parcel->send = (int)(at->thunk - at->executable->plan->thunks);
  parcel->data = tutti_slice_address(at->device->bases, *at->thunk->inputs);
  parcel->bytes = at->thunk->inputs->size;
  parcel->execution = at->device->executions;
  atomic_store(&parcel->state, state_for(at, at->pipe->is_direct ? TUTTI_OFFERED : TUTTI_BEING_STAGED));
  return at->pipe->is_direct ? NULL : stage(at, parcel);
}

static bool buffer_is_free(const void *context) {
  return !parcel_in(context, TUTTI_OFFERED) && !parcel_in(context, TUTTI_BEING_TAKEN);
}

/* A receiver that is waiting will take the data sooner than it could be staged. Staging hides the parcel from it, so it
 * must not queue behind a collective, which may need that receiver. */
static tutti_error *finish_send(visit *at, const tutti_pipe_end *end) {
  at->number = end->last_sent;
  if (at->number == SKIPPED) return NULL;
  TUTTI_TRY(ops_of(at)->wait(at->device->device, NULL));
  tutti_parcel *parcel = atomic_load(&at->pipe->board->wanted) == at->number + 1
                             ? NULL
                             : tutti_seize_offer(at->pipe, at->number, TUTTI_BEING_STAGED);
  return parcel ? stage(at, parcel) : wait_until(at, buffer_is_free, true);
}

static tutti_error *begin_receive(const visit *at, tutti_pipe_end *end, int index) {
  tutti_pipe *pipe = at->pipe;
  if (pipe->open_count == pipe->capacity)
    return tutti_invalid("%s: %d earlier receives%s have had no done", at->thunk->name, pipe->open_count,
                         pipe->on_channel);
  pipe->open[pipe->open_count++] =
      (tutti_ticket){index, end->queue, takes_place(at->device, end) ? pipe->received++ : SKIPPED};
  return NULL;
}

/* The newest of the receive that the done names, or else the oldest of its queue. */
static bool take_ticket(visit *at) {
  tutti_pipe *pipe = at->pipe;
  const int start = at->thunk->start_thunk, queue = at->device->ends[at->thunk->transfer].queue;
  int place = -1;
  for (int i = 0; i < pipe->open_count; i++)
    if (start < 0 ? place < 0 && pipe->open[i].queue == queue : pipe->open[i].thunk == start) place = i;
  if (place < 0) return false;
  at->number = pipe->open[place].number;
  memmove(&pipe->open[place], &pipe->open[place + 1], (size_t)(--pipe->open_count - place) * sizeof *pipe->open);
  return true;
}

static bool has_come_or_never_will(const void *context) {
  const visit *at = context;
  return parcel_in(at, TUTTI_OFFERED) || parcel_in(at, TUTTI_STAGED) ||
         has_finished(at->pipe, TUTTI_SOURCE, at->device->executions);
}

/* The sender may begin to stage at any moment, and is then waited for again. */
static tutti_error *claim_parcel(const visit *at, tutti_parcel **out_parcel) {
  TUTTI_TRY(ops_of(at)->wait(at->device->device, NULL)); /* Until then, the sender must not count on this device. */
  atomic_store(&at->pipe->board->wanted, at->number + 1);
  for (;;) {
    TUTTI_TRY(wait_until(at, has_come_or_never_will, false));
    const bool is_over = has_finished(at->pipe, TUTTI_SOURCE, at->device->executions);
    tutti_parcel *parcel = tutti_seize_offer(at->pipe, at->number, TUTTI_BEING_TAKEN);
    *out_parcel = parcel = parcel ? parcel : parcel_in(at, TUTTI_STAGED);
    if (parcel && parcel->execution == at->device->executions) return NULL;
    if (parcel && parcel->execution < at->device->executions)
      return never_received(at->executable->plan, at->pipe, parcel);
    if (parcel || is_over)
      return tutti_invalid("%s: device %d finished without sending%s", at->thunk->name,
                           tutti_plan_global_id(at->executable->plan, at->pipe->source), at->pipe->on_channel);
  }
}

static tutti_error *finish_receive(visit *at) {
  const tutti_slice output = *at->thunk->outputs;
  char *to = tutti_slice_address(at->device->bases, output);
  if (!at->pipe) return ops_of(at)->copy(at->device->device, at->thunk->name, to, NULL, output.size);
  if (!take_ticket(at)) return tutti_invalid("%s: no receive is under way%s", at->thunk->name, at->pipe->on_channel);
  if (at->number == SKIPPED) return NULL;
  tutti_parcel *parcel = NULL;
  const int64_t began_ns = at->device->stopwatches ? tutti_now_ns() : 0;
  TUTTI_TRY(claim_parcel(at, &parcel));
  const tutti_thunk *send = &at->executable->plan->thunks[parcel->send];
  const char *data = (parcel_in(at, TUTTI_STAGED) ? parcel->staging : parcel->data) + at->pipe->shift;
  if (parcel->bytes != output.size)
    return tutti_invalid("%s: expected %" PRId64 " bytes%s, but %s sends %" PRId64, at->thunk->name, output.size,
                         at->pipe->on_channel, send->name, parcel->bytes);
  TUTTI_TRY(ops_of(at)->copy(at->device->device, at->thunk->name, to, data, output.size));
  TUTTI_TRY(ops_of(at)->wait(at->device->device, NULL));
  if (at->device->stopwatches) {
    tutti_stopwatch *stopwatch = &at->device->stopwatches[at->executable->plan->collective_count + send->transfer];
    *stopwatch = (tutti_stopwatch){stopwatch->total_ns + tutti_now_ns() - began_ns, stopwatch->executions + 1};
  }
  atomic_store(&parcel->state, TUTTI_EMPTY);
  return NULL;
}

tutti_error *tutti_pipe_run(const tutti_executable *executable, const tutti_loaded_device *device, int index) {
  const tutti_thunk *thunk = &executable->plan->thunks[index];
  tutti_pipe_end *end = &device->ends[thunk->transfer];
  visit at = {executable, device, thunk, end->pipe, 0};
  if (thunk->kind == TUTTI_THUNK_RECV_DONE) return finish_receive(&at);
  if (!end->pipe) return NULL;
  if (thunk->kind == TUTTI_THUNK_RECV) return begin_receive(&at, end, index);
  return thunk->kind == TUTTI_THUNK_SEND ? begin_send(&at, end) : finish_send(&at, end);
}

tutti_error *tutti_pipes_check_empty(const tutti_executable *executable) {
  for (guint i = 0; i < executable->pipes->len; i++) {
    const tutti_pipe *pipe = executable->pipes->pdata[i];
    for (const tutti_parcel *parcel = pipe->board->parcels; parcel < pipe->board->parcels + pipe->capacity; parcel++)
      if (atomic_load(&parcel->state) != TUTTI_EMPTY) return never_received(executable->plan, pipe, parcel);
  }
  return NULL;
}
