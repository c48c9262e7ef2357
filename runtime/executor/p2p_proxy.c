/* The proxy's errand for a pipe between two processes. At the sender it takes parcels as a receiver would, and at the
 * receiver it stages them as a sender would. On the wire each parcel is a label, and then its data. */
#include "runtime/executor/p2p_channel.h"

enum { NO_PARCEL = -1, SMALLEST_SLOT = 256 };

/* With no parcel, it tells how many executions the sender has finished. */
typedef struct label {
  int64_t send, bytes, execution;
} label;

typedef struct tutti_courier {
  const tutti_plan *plan;
  tutti_pipe *pipe;
  tutti_wire *wire;
  int64_t number;       /* Of the parcel that is under way, or next. */
  tutti_parcel *parcel; /* NULL between two. */
  char *data;
  int64_t done;
  int64_t announced;
  _Atomic int64_t delivered; /* The sender's executions of which nothing is left to do at this end. */
} courier;

static uint32_t next_piece(const courier *self) {
  return (uint32_t)MIN(self->parcel->bytes - self->done, (int64_t)self->wire->slot_bytes);
}

static void let_go_if_whole(courier *self, uint64_t state) {
  if (!self->parcel || self->done < self->parcel->bytes) return;
  atomic_store(&self->parcel->state, state);
  self->parcel = NULL;
  self->number++;
}

/* The count is read first: the sender's parcels of those executions are then all in place, and none is being staged. */
static bool find_news(courier *self, label *out_label) {
  const int64_t executions = atomic_load(self->pipe->executions[TUTTI_SOURCE]);
  tutti_parcel *offered = tutti_seize_offer(self->pipe, self->number, TUTTI_BEING_TAKEN);
  self->parcel = offered ? offered : tutti_find_parcel(self->pipe, tutti_parcel_state(self->number, TUTTI_STAGED));
  if (self->parcel) {
    self->data = offered ? (char *)offered->data : self->parcel->staging;
    self->done = 0;
    *out_label = (label){self->parcel->send, self->parcel->bytes, self->parcel->execution};
    return true;
  }
  if (executions == self->announced) return false;
  *out_label = (label){NO_PARCEL, 0, self->announced = executions};
  return true;
}

static tutti_error *send_parcels(void *context, bool *moved) {
  courier *self = context;
  tutti_wire *wire = self->wire;
  if (wire->owes) wire->ops->flush(wire);
  for (int turn = 0; turn < TUTTI_FIFO_SLOTS && wire->ops->claim(wire); turn++) {
    label news;
    if (self->parcel) {
      const uint32_t bytes = next_piece(self);
      wire->ops->send(wire, (tutti_message){{bytes, 0}, self->data + self->done});
      self->done += bytes;
    } else if (find_news(self, &news)) {
      wire->ops->send(wire, (tutti_message){{sizeof news, 0}, (const char *)&news});
    } else {
      break;
    }
    let_go_if_whole(self, TUTTI_EMPTY);
    *moved = true;
  }
  if (!wire->owes) atomic_store(&self->delivered, self->announced);
  return tutti_wire_check(wire);
}

/* Says whether the label is dealt with. */
static bool take_label(courier *self, const char *data) {
  label news;
  memcpy(&news, data, sizeof news);
  if (news.send == NO_PARCEL) {
    atomic_store(self->pipe->executions[TUTTI_SOURCE], news.execution);
    atomic_store(&self->delivered, news.execution);
    return true;
  }
  if (news.send < 0 || news.send >= self->plan->thunk_count || self->plan->thunks[news.send].kind != TUTTI_THUNK_SEND ||
      news.bytes < 0 || news.bytes > self->pipe->most_bytes)
    return tutti_wire_fail(self->wire, TUTTI_ERROR_INVALID, "a parcel fits no send of the plan");
  tutti_parcel *parcel = self->parcel = tutti_find_parcel(self->pipe, TUTTI_EMPTY);
  if (!parcel) return false;
  parcel->send = (int)news.send;
  parcel->bytes = news.bytes;
  parcel->execution = news.execution;
  self->done = 0;
  return true;
}

static tutti_error *receive_parcels(void *context, bool *moved) {
  courier *self = context;
  tutti_wire *wire = self->wire;
  if (wire->owes) wire->ops->flush(wire);
  for (int turn = 0; turn < TUTTI_FIFO_SLOTS; turn++) {
    const uint32_t bytes = self->parcel ? next_piece(self) : sizeof(label);
    char *place = self->parcel ? self->parcel->staging + self->done : NULL;
    tutti_message message;
    if (!wire->ops->receive(wire, bytes, place, &message) || !tutti_wire_has_length(wire, message, bytes)) break;
    if (place && message.data != place) memcpy(place, message.data, bytes);
    if (place)
      self->done += bytes;
    else if (!take_label(self, message.data))
      return wire->failure ? tutti_wire_check(wire) : tutti_pipe_check_received(self->plan, self->pipe);
    wire->ops->release(wire);
    let_go_if_whole(self, tutti_parcel_state(self->number, TUTTI_STAGED));
    *moved = true;
  }
  return tutti_wire_check(wire);
}

tutti_error *tutti_courier_hire(tutti_executable *executable, tutti_pipe *pipe, tutti_link_name link) {
  courier *self = pipe->courier = tutti_arena_new(executable->arena, courier, 1);
  self->plan = executable->plan;
  self->pipe = pipe;
  const int64_t slot_bytes =
      MIN(tutti_round_up(MAX(pipe->most_bytes, 1), SMALLEST_SLOT), executable->process_group->job->tuning.slot_bytes);
  TUTTI_TRY(tutti_conn_set_add(executable->pipe_conn_set, link, (size_t)slot_bytes, &self->wire));
  return tutti_proxy_add(executable->proxy, self->wire->is_sender ? send_parcels : receive_parcels, self);
}

tutti_error *tutti_pipes_drain(const tutti_executable *executable) {
  for (guint i = 0; i < executable->pipes->len; i++) {
    const tutti_pipe *pipe = executable->pipes->pdata[i];
    if (!pipe->courier) continue;
    const bool sends = pipe->courier->wire->is_sender;
    const int64_t executions = atomic_load(pipe->executions[sends ? TUTTI_SOURCE : TUTTI_TARGET]);
    tutti_progress *log = executable->devices[sends ? pipe->source : pipe->target].log;
    for (tutti_wait wait = {.log = log}; atomic_load(&pipe->courier->delivered) < executions;)
      TUTTI_TRY(tutti_within(tutti_wait_more(&wait, &executable->limits), "waiting for the last sends to arrive"));
  }
  return NULL;
}
