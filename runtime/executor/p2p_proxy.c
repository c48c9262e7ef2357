/* The proxy operation for sends and receives between processes. At the sender it forwards posted sends over a
 * connection. At the receiver it copies arriving data into staging buffers. Each send travels as a header followed
 * by its data. */
#include "runtime/executor/p2p_channel.h"

enum { NO_SEND = -1, MIN_SLOT = 256 };

/* If `send` is NO_SEND, it only says how many executions the sender has finished. */
typedef struct send_header {
  int64_t send, bytes, execution;
} send_header;

typedef struct tutti_p2p_proxy_op {
  const tutti_plan *plan;
  tutti_p2p_fifo *fifo;
  tutti_conn *conn;
  int64_t number;       /* Of the current send, or the next. */
  tutti_p2p_slot *slot; /* NULL between two sends. */
  char *data;
  int64_t done;
  int64_t announced;
  _Atomic int64_t delivered; /* How many of the sender's executions are complete at this end. */
} proxy_op;

static uint32_t next_chunk_bytes(const proxy_op *self) {
  return (uint32_t)MIN(self->slot->bytes - self->done, (int64_t)self->conn->slot_bytes);
}

static void release_if_complete(proxy_op *self, uint64_t state) {
  if (!self->slot || self->done < self->slot->bytes) return;
  atomic_store(&self->slot->state, state);
  self->slot = NULL;
  self->number++;
}

/* The count is read first: all sends of those executions are then in their slots, and none is being staged. */
static bool next_header(proxy_op *self, send_header *out_header) {
  const int64_t executions = atomic_load(self->fifo->executions[TUTTI_SOURCE]);
  tutti_p2p_slot *posted = tutti_p2p_claim_posted(self->fifo, self->number, TUTTI_SLOT_READING);
  self->slot = posted ? posted : tutti_p2p_find_slot(self->fifo, tutti_p2p_slot_state(self->number, TUTTI_SLOT_STAGED));
  if (self->slot) {
    self->data = posted ? (char *)posted->data : self->slot->staging;
    self->done = 0;
    *out_header = (send_header){self->slot->send, self->slot->bytes, self->slot->execution};
    return true;
  }
  if (executions == self->announced) return false;
  *out_header = (send_header){NO_SEND, 0, self->announced = executions};
  return true;
}

static tutti_error *progress_send(void *context, bool *moved) {
  proxy_op *self = context;
  tutti_conn *conn = self->conn;
  if (conn->must_flush) conn->ops->flush(conn);
  for (int i = 0; i < TUTTI_FIFO_SLOTS && conn->ops->claim(conn); i++) {
    send_header header;
    if (self->slot) {
      const uint32_t bytes = next_chunk_bytes(self);
      conn->ops->send(conn, (tutti_message){{bytes, 0}, self->data + self->done});
      self->done += bytes;
    } else if (next_header(self, &header)) {
      conn->ops->send(conn, (tutti_message){{sizeof header, 0}, (const char *)&header});
    } else {
      break;
    }
    release_if_complete(self, TUTTI_SLOT_EMPTY);
    *moved = true;
  }
  if (!conn->must_flush) atomic_store(&self->delivered, self->announced);
  return tutti_conn_check(conn);
}

/* Returns whether the header was consumed. */
static bool accept_header(proxy_op *self, const char *data) {
  send_header header;
  memcpy(&header, data, sizeof header);
  if (header.send == NO_SEND) {
    atomic_store(self->fifo->executions[TUTTI_SOURCE], header.execution);
    atomic_store(&self->delivered, header.execution);
    return true;
  }
  if (header.send < 0 || header.send >= self->plan->thunk_count ||
      self->plan->thunks[header.send].kind != TUTTI_THUNK_SEND || header.bytes < 0 ||
      header.bytes > self->fifo->max_bytes)
    return tutti_conn_fail(self->conn, TUTTI_ERROR_INVALID, "a message matches no send of the plan");
  tutti_p2p_slot *slot = self->slot = tutti_p2p_find_slot(self->fifo, TUTTI_SLOT_EMPTY);
  if (!slot) return false;
  slot->send = (int)header.send;
  slot->bytes = header.bytes;
  slot->execution = header.execution;
  self->done = 0;
  return true;
}

static tutti_error *progress_recv(void *context, bool *moved) {
  proxy_op *self = context;
  tutti_conn *conn = self->conn;
  if (conn->must_flush) conn->ops->flush(conn);
  for (int i = 0; i < TUTTI_FIFO_SLOTS; i++) {
    const uint32_t bytes = self->slot ? next_chunk_bytes(self) : sizeof(send_header);
    char *dest = self->slot ? self->slot->staging + self->done : NULL;
    tutti_message message;
    if (!conn->ops->receive(conn, bytes, dest, &message) || !tutti_conn_has_length(conn, message, bytes)) break;
    if (dest && message.data != dest) memcpy(dest, message.data, bytes);
    if (dest)
      self->done += bytes;
    else if (!accept_header(self, message.data))
      return conn->failure ? tutti_conn_check(conn) : tutti_p2p_check_received(self->plan, self->fifo);
    conn->ops->release(conn);
    release_if_complete(self, tutti_p2p_slot_state(self->number, TUTTI_SLOT_STAGED));
    *moved = true;
  }
  return tutti_conn_check(conn);
}

tutti_error *tutti_p2p_add_proxy_op(tutti_executable *executable, tutti_p2p_fifo *fifo, tutti_link_name link) {
  proxy_op *self = fifo->proxy_op = tutti_arena_new(executable->arena, proxy_op, 1);
  self->plan = executable->plan;
  self->fifo = fifo;
  const int64_t slot_bytes =
      MIN(tutti_round_up(MAX(fifo->max_bytes, 1), MIN_SLOT), executable->process_group->job->tuning.slot_bytes);
  TUTTI_TRY(tutti_conn_set_add(executable->p2p_conn_set, link, (size_t)slot_bytes, &self->conn));
  return tutti_proxy_add(executable->proxy, self->conn->is_sender ? progress_send : progress_recv, self);
}

tutti_error *tutti_p2p_drain(const tutti_executable *executable) {
  for (guint i = 0; i < executable->p2p_fifos->len; i++) {
    const tutti_p2p_fifo *fifo = executable->p2p_fifos->pdata[i];
    if (!fifo->proxy_op) continue;
    const bool sends = fifo->proxy_op->conn->is_sender;
    const int64_t executions = atomic_load(fifo->executions[sends ? TUTTI_SOURCE : TUTTI_TARGET]);
    tutti_progress *progress = executable->devices[sends ? fifo->source : fifo->target].progress;
    for (tutti_wait wait = {.progress = progress}; atomic_load(&fifo->proxy_op->delivered) < executions;)
      TUTTI_TRY(tutti_within(tutti_wait_more(&wait, &executable->limits), "waiting for the last sends to arrive"));
  }
  return NULL;
}
