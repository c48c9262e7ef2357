/* Executes send, recv and their dones on a device's thread. */
#include "runtime/executor/p2p_channel.h"

#include <string.h>

enum { SKIPPED = -1 };

/* The state of one send or receive thunk while it executes. */
typedef struct p2p_op {
  const tutti_executable *executable;
  const tutti_loaded_device *device;
  const tutti_thunk *thunk;
  tutti_p2p_fifo *fifo;
  int64_t number;
} p2p_op;

static const tutti_backend_ops *ops_of(const p2p_op *op) { return op->executable->runtime->backend->ops; }
static uint64_t state_for(const p2p_op *op, tutti_p2p_phase phase) { return tutti_p2p_slot_state(op->number, phase); }

tutti_p2p_slot *tutti_p2p_find_slot(const tutti_p2p_fifo *fifo, uint64_t state) {
  for (tutti_p2p_slot *slot = fifo->shared->slots; slot < fifo->shared->slots + fifo->capacity; slot++)
    if (atomic_load(&slot->state) == state) return slot;
  return NULL;
}

static tutti_p2p_slot *slot_in(const p2p_op *op, tutti_p2p_phase phase) {
  return tutti_p2p_find_slot(op->fifo, state_for(op, phase));
}

tutti_p2p_slot *tutti_p2p_claim_posted(const tutti_p2p_fifo *fifo, int64_t number, tutti_p2p_phase purpose) {
  uint64_t expected = tutti_p2p_slot_state(number, TUTTI_SLOT_POSTED);
  tutti_p2p_slot *slot = tutti_p2p_find_slot(fifo, expected);
  return slot && atomic_compare_exchange_strong(&slot->state, &expected, tutti_p2p_slot_state(number, purpose)) ? slot
                                                                                                                : NULL;
}

static bool has_finished(const tutti_p2p_fifo *fifo, int end, int64_t execution) {
  return atomic_load(fifo->executions[end]) > execution;
}

static tutti_error *wait_until(const p2p_op *op, bool (*holds)(const void *), bool is_sender) {
  tutti_error *error = ops_of(op)->wait(op->device->device, &(tutti_condition){holds, op});
  if (!error || tutti_error_code(error) != TUTTI_ERROR_TIMEOUT) return error;
  return tutti_error_prefix(error, "%s: waiting for device %d to %s%s", op->thunk->name,
                            tutti_plan_global_id(op->executable->plan, is_sender ? op->fifo->target : op->fifo->source),
                            is_sender ? "receive" : "send", op->fifo->on_channel);
}

static tutti_error *never_received(const tutti_plan *plan, const tutti_p2p_fifo *fifo, const tutti_p2p_slot *slot) {
  return tutti_invalid("%s: device %d sent%s to device %d, which never received it", plan->thunks[slot->send].name,
                       tutti_plan_global_id(plan, fifo->source), fifo->on_channel,
                       tutti_plan_global_id(plan, fifo->target));
}

static bool count_and_check_bounds(const tutti_loaded_device *device, tutti_p2p_end *end) {
  if (end->execution != device->executions) end->count = 0;
  end->execution = device->executions;
  return tutti_is_within(end->bounds, end->count++);
}

static const tutti_p2p_slot *unreceived_slot(const tutti_p2p_fifo *fifo) {
  for (const tutti_p2p_slot *slot = fifo->shared->slots; slot < fifo->shared->slots + fifo->capacity; slot++)
    if (has_finished(fifo, TUTTI_TARGET, slot->execution) && atomic_load(&slot->state) != TUTTI_SLOT_EMPTY) return slot;
  return NULL;
}

tutti_error *tutti_p2p_check_received(const tutti_plan *plan, const tutti_p2p_fifo *fifo) {
  const tutti_p2p_slot *slot = unreceived_slot(fifo);
  return slot ? never_received(plan, fifo, slot) : NULL;
}

static bool has_room_or_never_will(const void *context) {
  const tutti_p2p_fifo *fifo = ((const p2p_op *)context)->fifo;
  return tutti_p2p_find_slot(fifo, TUTTI_SLOT_EMPTY) || unreceived_slot(fifo);
}

static tutti_error *stage(const p2p_op *op, tutti_p2p_slot *slot) {
  TUTTI_TRY(ops_of(op)->copy(op->device->device, op->thunk->name, slot->staging, slot->data, slot->bytes));
  TUTTI_TRY(ops_of(op)->wait(op->device->device, NULL));
  atomic_store(&slot->state, state_for(op, TUTTI_SLOT_STAGED));
  return NULL;
}

static tutti_error *begin_send(p2p_op *op, tutti_p2p_end *end) {
  op->number = end->last_sent = count_and_check_bounds(op->device, end) ? op->fifo->sent++ : SKIPPED;
  if (op->number == SKIPPED) return NULL;
  TUTTI_TRY(wait_until(op, has_room_or_never_will, true));
  tutti_p2p_slot *slot = tutti_p2p_find_slot(op->fifo, TUTTI_SLOT_EMPTY);
  if (!slot) return never_received(op->executable->plan, op->fifo, unreceived_slot(op->fifo));
  slot->send = (int)(op->thunk - op->executable->plan->thunks);
  slot->data = tutti_slice_address(op->device->bases, *op->thunk->inputs);
  slot->bytes = op->thunk->inputs->size;
  slot->execution = op->device->executions;
  atomic_store(&slot->state, state_for(op, op->fifo->is_direct ? TUTTI_SLOT_POSTED : TUTTI_SLOT_STAGING));
  return op->fifo->is_direct ? NULL : stage(op, slot);
}

static bool buffer_is_free(const void *context) {
  return !slot_in(context, TUTTI_SLOT_POSTED) && !slot_in(context, TUTTI_SLOT_READING);
}

/* A waiting receiver copies the data sooner than it could be staged. Staging hides the slot from the receiver, so it
 * must not queue behind a collective, which may need that receiver. */
static tutti_error *finish_send(p2p_op *op, const tutti_p2p_end *end) {
  op->number = end->last_sent;
  if (op->number == SKIPPED) return NULL;
  TUTTI_TRY(ops_of(op)->wait(op->device->device, NULL));
  tutti_p2p_slot *slot = atomic_load(&op->fifo->shared->wanted) == op->number + 1
                             ? NULL
                             : tutti_p2p_claim_posted(op->fifo, op->number, TUTTI_SLOT_STAGING);
  return slot ? stage(op, slot) : wait_until(op, buffer_is_free, true);
}

static tutti_error *begin_receive(const p2p_op *op, tutti_p2p_end *end, int index) {
  tutti_p2p_fifo *fifo = op->fifo;
  if (fifo->open_count == fifo->capacity)
    return tutti_invalid("%s: %d earlier receives%s have had no done", op->thunk->name, fifo->open_count,
                         fifo->on_channel);
  fifo->open[fifo->open_count++] =
      (tutti_p2p_request){index, end->queue, count_and_check_bounds(op->device, end) ? fifo->received++ : SKIPPED};
  return NULL;
}

/* Takes the newest request of the receive that the done names, or else the oldest of its queue. */
static bool take_request(p2p_op *op) {
  tutti_p2p_fifo *fifo = op->fifo;
  const int start = op->thunk->start_thunk, queue = op->device->ends[op->thunk->transfer].queue;
  int found = -1;
  for (int i = 0; i < fifo->open_count; i++)
    if (start < 0 ? found < 0 && fifo->open[i].queue == queue : fifo->open[i].thunk == start) found = i;
  if (found < 0) return false;
  op->number = fifo->open[found].number;
  memmove(&fifo->open[found], &fifo->open[found + 1], (size_t)(--fifo->open_count - found) * sizeof *fifo->open);
  return true;
}

static bool has_arrived_or_never_will(const void *context) {
  const p2p_op *op = context;
  return slot_in(op, TUTTI_SLOT_POSTED) || slot_in(op, TUTTI_SLOT_STAGED) ||
         has_finished(op->fifo, TUTTI_SOURCE, op->device->executions);
}

/* The sender may begin to stage at any moment, and is then waited for again. */
static tutti_error *claim_slot(const p2p_op *op, tutti_p2p_slot **out_slot) {
  TUTTI_TRY(ops_of(op)->wait(op->device->device, NULL)); /* Until then, the sender must not count on this device. */
  atomic_store(&op->fifo->shared->wanted, op->number + 1);
  for (;;) {
    TUTTI_TRY(wait_until(op, has_arrived_or_never_will, false));
    const bool is_over = has_finished(op->fifo, TUTTI_SOURCE, op->device->executions);
    tutti_p2p_slot *slot = tutti_p2p_claim_posted(op->fifo, op->number, TUTTI_SLOT_READING);
    *out_slot = slot = slot ? slot : slot_in(op, TUTTI_SLOT_STAGED);
    if (slot && slot->execution == op->device->executions) return NULL;
    if (slot && slot->execution < op->device->executions) return never_received(op->executable->plan, op->fifo, slot);
    if (slot || is_over)
      return tutti_invalid("%s: device %d finished without sending%s", op->thunk->name,
                           tutti_plan_global_id(op->executable->plan, op->fifo->source), op->fifo->on_channel);
  }
}

static tutti_error *finish_receive(p2p_op *op) {
  const tutti_slice output = *op->thunk->outputs;
  char *to = tutti_slice_address(op->device->bases, output);
  if (!op->fifo) return ops_of(op)->copy(op->device->device, op->thunk->name, to, NULL, output.size);
  if (!take_request(op)) return tutti_invalid("%s: no receive is under way%s", op->thunk->name, op->fifo->on_channel);
  if (op->number == SKIPPED) return NULL;
  tutti_p2p_slot *slot = NULL;
  const int64_t began_ns = op->device->timers ? tutti_now_ns() : 0;
  TUTTI_TRY(claim_slot(op, &slot));
  const tutti_thunk *send = &op->executable->plan->thunks[slot->send];
  const char *data = (slot_in(op, TUTTI_SLOT_STAGED) ? slot->staging : slot->data) + op->fifo->shift;
  if (slot->bytes != output.size)
    return tutti_invalid("%s: expected %" PRId64 " bytes%s, but %s sends %" PRId64, op->thunk->name, output.size,
                         op->fifo->on_channel, send->name, slot->bytes);
  TUTTI_TRY(ops_of(op)->copy(op->device->device, op->thunk->name, to, data, output.size));
  TUTTI_TRY(ops_of(op)->wait(op->device->device, NULL));
  if (op->device->timers) {
    tutti_timer *timer = &op->device->timers[op->executable->plan->collective_count + send->transfer];
    *timer = (tutti_timer){timer->total_ns + tutti_now_ns() - began_ns, timer->executions + 1};
  }
  atomic_store(&slot->state, TUTTI_SLOT_EMPTY);
  return NULL;
}

tutti_error *tutti_p2p_run(const tutti_executable *executable, const tutti_loaded_device *device, int index) {
  const tutti_thunk *thunk = &executable->plan->thunks[index];
  tutti_p2p_end *end = &device->ends[thunk->transfer];
  p2p_op op = {executable, device, thunk, end->fifo, 0};
  if (thunk->kind == TUTTI_THUNK_RECV_DONE) return finish_receive(&op);
  if (!end->fifo) return NULL;
  if (thunk->kind == TUTTI_THUNK_RECV) return begin_receive(&op, end, index);
  return thunk->kind == TUTTI_THUNK_SEND ? begin_send(&op, end) : finish_send(&op, end);
}

tutti_error *tutti_p2p_check_empty(const tutti_executable *executable) {
  for (guint i = 0; i < executable->p2p_fifos->len; i++) {
    const tutti_p2p_fifo *fifo = executable->p2p_fifos->pdata[i];
    for (const tutti_p2p_slot *slot = fifo->shared->slots; slot < fifo->shared->slots + fifo->capacity; slot++)
      if (atomic_load(&slot->state) != TUTTI_SLOT_EMPTY) return never_received(executable->plan, fifo, slot);
  }
  return NULL;
}
