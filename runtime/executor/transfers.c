/* Executes send, recv and their dones on a device's thread. */
#include "runtime/executor/transfers.h"

#include <string.h>

enum { MARKER = -1 /* In place of the send's thunk, as a message's note. */ };

/* What a device does on one channel. */
typedef struct step {
  const tutti_executable *executable;
  const tutti_loaded_device *device;
  const char *name;
  tutti_transfer_end *end;
  tutti_transfer_slot *slot;
  bool (*holds)(const struct step *); /* What it waits for. It is tested under the worker's lock. */
} step;

static const tutti_backend_ops *ops_of(const step *self) { return self->executable->runtime->backend->ops; }
static int partner_of(const tutti_transfer_end *end) { return end->is_sender ? end->route.target : end->route.source; }
static int id_of(const step *self, int device) { return tutti_plan_global_id(self->executable->plan, device); }

/* The answer to a message has the next tag. */
static int64_t tag_of(const step *self, int64_t number) {
  const uint64_t channel =
      tutti_hash_int(tutti_hash_int(0, (uint64_t)self->end->channel), (uint64_t)self->device->executions);
  return (int64_t)((channel + (uint64_t)number) << 2 >> 1);
}

/* A receive has an output, or no bytes. */
static void post(const step *self, tutti_host_op *op, tutti_comm_call call, tutti_host_transfer transfer) {
  tutti_host_worker *worker = self->device->worker;
  call.type = TUTTI_U8;
  call.peer = partner_of(self->end);
  tutti_host_worker_lock(worker);
  op->call = call;
  op->transfer = transfer;
  op->rank = self->device->rank;
  tutti_host_op_post(worker, op);
  tutti_host_worker_progress(worker);
  const bool is_busy = worker->busy != NULL;
  tutti_host_worker_unlock(worker);
  if (is_busy)
    tutti_host_worker_leave(
        worker, call.bytes >= TUTTI_LARGE_CALL_BYTES && (call.input || self->end->path != TUTTI_BETWEEN_BUFFERS));
}

static void post_receive(const step *self, tutti_transfer_slot *slot, char *output, int64_t bytes) {
  slot->is_posted = true;
  post(self, &slot->op,
       (tutti_comm_call){TUTTI_CALL_RECV, .output = output, .bytes = bytes, .tag = tag_of(self, slot->number)},
       (tutti_host_transfer){.takes_any = true});
}

static bool poll_step(const void *context) {
  const step *self = context;
  tutti_host_worker *worker = self->device->worker;
  tutti_host_worker_lock(worker);
  const bool is_over = worker->failure || self->holds(self);
  tutti_host_worker_unlock(worker);
  return is_over;
}

static tutti_error *wait_until(step *self, bool (*holds)(const step *), const char *verb) {
  const tutti_loaded_device *device = self->device;
  self->holds = holds;
  tutti_progress_write(&device->progress->partner, 1 + (uint64_t)partner_of(self->end));
  tutti_error *error = poll_step(self) ? NULL : ops_of(self)->wait(device->device, &(tutti_condition){poll_step, self});
  tutti_progress_write(&device->progress->partner, 0);
  if (error && tutti_error_code(error) == TUTTI_ERROR_TIMEOUT)
    return tutti_error_prefix(error, "%s: waiting for device %d to %s%s", self->name,
                              id_of(self, partner_of(self->end)), verb, self->end->route.on_channel);
  if (error) return error;
  tutti_host_worker_lock(device->worker);
  error = tutti_host_worker_check(device->worker);
  tutti_host_worker_unlock(device->worker);
  return tutti_within(error, self->name);
}

static bool is_free(const tutti_transfer_slot *slot) { return slot->op.is_done; }

/* The last slot, if none is free. */
static tutti_transfer_slot *find_free_slot(const tutti_transfer_end *end) {
  int i = 0;
  while (i + 1 < end->capacity && !is_free(end->slots[i])) i++;
  return end->slots[i];
}

static bool has_free_slot(const step *self) { return is_free(find_free_slot(self->end)); }

static bool count_and_check_bounds(const tutti_loaded_device *device, tutti_transfer_state *state) {
  if (state->execution != device->executions) state->count = 0;
  state->execution = device->executions;
  return tutti_is_within(state->bounds, state->count++);
}

static tutti_error *begin_send(step *self, tutti_transfer_state *state, int index) {
  const tutti_slice input = *self->executable->plan->thunks[index].inputs;
  tutti_transfer_end *end = self->end;
  state->last_slot = NULL;
  if (!count_and_check_bounds(self->device, state)) return NULL;
  if (end->in_stream)
    return tutti_stream_send(self->executable, self->device, end, &self->executable->plan->thunks[index]);
  TUTTI_TRY(wait_until(self, has_free_slot, "receive"));
  tutti_host_worker_lock(self->device->worker);
  tutti_transfer_slot *slot = state->last_slot = find_free_slot(end);
  tutti_host_worker_unlock(self->device->worker);
  tutti_comm_call call = {TUTTI_CALL_SEND, .input = tutti_slice_address(self->device->bases, input),
                          .bytes = input.size, .tag = state->last_tag = tag_of(self, end->count++)};
  post(self, &slot->op, call, (tutti_host_transfer){.is_synchronous = true, .may_move = true, .note = index});
  return NULL;
}

static bool has_left_input(const step *self) { return !self->slot->op.transfer.needs_input; }

/* A receiver that is waiting asks for the data at once, and then gets it sooner than it could be staged. */
static tutti_error *finish_send(step *self, const tutti_transfer_state *state) {
  enum { BYTES_PER_POLL = 1024, MOST_POLLS = 500 };
  tutti_host_worker *worker = self->device->worker;
  tutti_transfer_slot *slot = self->slot = state->last_slot;
  if (!slot || slot->op.call.tag != state->last_tag) return NULL;
  tutti_host_op *op = &slot->op;
  tutti_host_worker_lock(worker);
  int64_t polls = tutti_wait_may_spin(worker->limits) ? MIN(op->call.bytes / BYTES_PER_POLL, MOST_POLLS) : 0;
  for (; polls >= 0 && op->transfer.needs_input && !op->transfer.is_requested; polls--)
    tutti_host_worker_progress(worker);
  const bool must_stage = op->transfer.needs_input && !op->transfer.is_requested;
  if (must_stage && op->call.input != slot->staging)
    op->call.input = memcpy(slot->staging, op->call.input, (size_t)op->call.bytes);
  tutti_host_worker_unlock(worker);
  return must_stage ? NULL : wait_until(self, has_left_input, "receive");
}

static tutti_error *begin_receive(const step *self, tutti_transfer_state *state, int index) {
  tutti_transfer_end *end = self->end;
  if (end->open_count == end->capacity)
    return tutti_invalid("%s: %d earlier receives%s have had no done", self->name, end->open_count,
                         end->route.on_channel);
  tutti_transfer_slot *slot = end->slots[end->open_count++];
  slot->thunk = index;
  slot->queue = state->queue;
  slot->is_posted = false;
  slot->number = count_and_check_bounds(self->device, state) ? end->count++ : TUTTI_SKIPPED;
  if (slot->number != TUTTI_SKIPPED && end->path == TUTTI_THROUGH_STAGING)
    post_receive(self, slot, slot->staging, end->max_bytes);
  return NULL;
}

/* Takes the newest open receive of the thunk that the done names, or else the oldest of its queue. */
static tutti_transfer_slot *close_receive(tutti_transfer_end *end, int start, int queue) {
  int found = -1;
  for (int i = 0; i < end->open_count; i++)
    if (start < 0 ? found < 0 && end->slots[i]->queue == queue : end->slots[i]->thunk == start) found = i;
  if (found < 0) return NULL;
  tutti_transfer_slot *slot = end->slots[found];
  memmove(&end->slots[found], &end->slots[found + 1],
          (size_t)(--end->open_count - found) * sizeof(tutti_transfer_slot *));
  return end->slots[end->open_count] = slot;
}

/* The marker takes the place of the first message that was not sent, which may be that of an earlier open receive. */
static bool has_arrived_or_never_will(const step *self) {
  const tutti_transfer_end *end = self->end;
  for (int i = 0; i < end->open_count && !self->slot->op.is_done; i++) {
    const tutti_transfer_slot *open = end->slots[i];
    if (open->number == TUTTI_SKIPPED || open->number > self->slot->number) continue;
    if (open->is_posted
            ? open->op.is_done && open->op.transfer.note == MARKER
            : tutti_host_has_unexpected(self->device->rank, end->route.source, tag_of(self, open->number), MARKER))
      return true;
  }
  return self->slot->op.is_done;
}

/* Sets *out_send to the thunk whose message has arrived, or to NULL if the sender has ended its execution. */
static tutti_error *await_message(step *self, const char *verb, const tutti_thunk **out_send) {
  const tutti_plan *plan = self->executable->plan;
  TUTTI_TRY(wait_until(self, has_arrived_or_never_will, verb));
  tutti_host_worker_lock(self->device->worker);
  const int64_t note = self->slot->op.is_done ? self->slot->op.transfer.note : MARKER;
  tutti_host_worker_unlock(self->device->worker);
  if (note < MARKER || note >= plan->thunk_count || (note != MARKER && plan->thunks[note].kind != TUTTI_THUNK_SEND))
    return tutti_bad_message(self->executable->transfer_clique.conn_set->peers[self->end->route.source]);
  *out_send = note == MARKER ? NULL : &plan->thunks[note];
  return NULL;
}

static tutti_error *receive_into(step *self, const tutti_thunk *done, char *output, const tutti_thunk **out_send) {
  const tutti_transfer_end *end = self->end;
  const int64_t bytes = done->outputs->size;
  if (end->path == TUTTI_BETWEEN_BUFFERS) post_receive(self, self->slot, output, bytes);
  TUTTI_TRY(await_message(self, "send", out_send));
  TUTTI_TRY(tutti_check_message(self->executable->plan, &end->route, done, bytes, *out_send));
  if (end->path == TUTTI_BETWEEN_BUFFERS) return NULL;
  return ops_of(self)->copy(self->device->device, self->name, output, self->slot->staging, bytes);
}

void tutti_time_transfer(const tutti_executable *executable, const tutti_loaded_device *device, const tutti_thunk *send,
                         int64_t began_ns) {
  tutti_timer *timer = send ? &device->timers[executable->plan->collective_count + send->transfer] : NULL;
  if (timer) *timer = (tutti_timer){timer->total_ns + tutti_now_ns() - began_ns, timer->executions + 1};
}

static tutti_error *finish_receive(step *self, const tutti_transfer_state *state, const tutti_thunk *done) {
  const tutti_loaded_device *device = self->device;
  char *output = tutti_slice_address(device->bases, *done->outputs);
  if (!self->end) return ops_of(self)->copy(device->device, self->name, output, NULL, done->outputs->size);
  self->slot = close_receive(self->end, done->start_thunk, state->queue);
  if (!self->slot) return tutti_invalid("%s: no receive is under way%s", self->name, self->end->route.on_channel);
  if (self->slot->number == TUTTI_SKIPPED) return NULL;
  if (self->end->in_stream) return tutti_stream_receive(self->executable, device, self->end, self->slot, done);
  const int64_t began_ns = device->timers ? tutti_now_ns() : 0;
  const tutti_thunk *send = NULL;
  TUTTI_TRY(receive_into(self, done, output, &send));
  if (device->timers) tutti_time_transfer(self->executable, device, send, began_ns);
  return NULL;
}

tutti_error *tutti_transfer_run(const tutti_executable *executable, const tutti_loaded_device *device, int index) {
  const tutti_thunk *thunk = &executable->plan->thunks[index];
  tutti_transfer_state *state = &device->transfers[thunk->transfer];
  step self = {executable, device, thunk->name, .end = state->end};
  if (thunk->kind == TUTTI_THUNK_RECV_DONE) return finish_receive(&self, state, thunk);
  if (!state->end) return NULL;
  if (thunk->kind == TUTTI_THUNK_RECV) return begin_receive(&self, state, index);
  return thunk->kind == TUTTI_THUNK_SEND ? begin_send(&self, state, index) : finish_send(&self, state);
}

/* The first message that no done has taken must be the marker. Receives without a done then get nothing. */
static tutti_error *receive_marker(step *self) {
  tutti_transfer_end *end = self->end;
  self->slot = end->slots[end->capacity];
  self->slot->number = end->count;
  self->slot->is_posted = false;
  for (int i = end->open_count - 1; i >= 0; i--)
    if (end->slots[i]->number != TUTTI_SKIPPED) self->slot = end->slots[i];
  if (!self->slot->is_posted) post_receive(self, self->slot, NULL, 0);
  const tutti_thunk *send = NULL;
  TUTTI_TRY(await_message(self, "finish its sends", &send));
  TUTTI_TRY(tutti_check_message(self->executable->plan, &end->route, NULL, 0, send));
  tutti_host_worker_lock(self->device->worker);
  for (; end->open_count; end->open_count--) tutti_host_withdraw_receive(&end->slots[end->open_count - 1]->op);
  tutti_host_worker_unlock(self->device->worker);
  return NULL;
}

static bool all_are_received(const step *self) {
  for (int i = 0; i <= self->end->capacity; i++)
    if (!is_free(self->end->slots[i])) return false;
  return true;
}

/* All markers are sent before any wait, so the waits form no cycle. */
tutti_error *tutti_transfers_end_execution(const tutti_executable *executable, const tutti_loaded_device *device) {
  if (executable->runtime->backend->ops->channels) return tutti_stream_end_execution(executable, device);
  tutti_transfer_end *const *ends = (tutti_transfer_end **)device->channel_ends->pdata;
  step self = {executable, device, .name = "the end of an execution"};
  for (guint i = 0; i < device->channel_ends->len; i++)
    if ((self.end = ends[i])->is_sender)
      post(&self, &self.end->slots[self.end->capacity]->op,
           (tutti_comm_call){TUTTI_CALL_SEND, .tag = tag_of(&self, self.end->count)},
           (tutti_host_transfer){.note = MARKER});
  for (guint i = 0; i < device->channel_ends->len; i++)
    if (!(self.end = ends[i])->is_sender) TUTTI_TRY(receive_marker(&self));
  for (guint i = 0; i < device->channel_ends->len; i++) {
    if ((self.end = ends[i])->is_sender) TUTTI_TRY(wait_until(&self, all_are_received, "receive"));
    self.end->count = 0;
  }
  return NULL;
}
