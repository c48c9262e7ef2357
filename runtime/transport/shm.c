/* The shared-memory transport, for the proxy. Host threads do not need it: they use their own FIFOs and each other's
 * buffers. */
#include <stdalign.h>
#include <string.h>

#include "runtime/transport/conn.h"

typedef struct ring {
  alignas(128) _Atomic uint64_t tail;
  alignas(128) _Atomic uint64_t head;
  alignas(128) char slots[];
} ring;

typedef struct shm_conn {
  tutti_conn base;
  ring *ring;
  uint64_t step;
} shm_conn;

static char *claim(tutti_conn *conn) {
  shm_conn *self = (shm_conn *)conn;
  const bool is_full = self->step - atomic_load_explicit(&self->ring->head, memory_order_acquire) >= TUTTI_FIFO_SLOTS;
  return is_full ? NULL : tutti_slot_at(conn, self->ring->slots, self->step);
}

static void send_message(tutti_conn *conn, tutti_message message) {
  shm_conn *self = (shm_conn *)conn;
  char *slot = tutti_slot_at(conn, self->ring->slots, self->step);
  if (message.data != slot && message.header.bytes) memcpy(slot, message.data, message.header.bytes);
  *tutti_slot_header(slot) = message.header;
  tutti_count_bytes(conn->traffic, conn->slot_bytes);
  atomic_store_explicit(&self->ring->tail, ++self->step, memory_order_release);
}

static bool receive(tutti_conn *conn, G_GNUC_UNUSED uint32_t expected, G_GNUC_UNUSED char *dest,
                    tutti_message *out_message) {
  shm_conn *self = (shm_conn *)conn;
  if (atomic_load_explicit(&self->ring->tail, memory_order_acquire) == self->step) return false;
  char *slot = tutti_slot_at(conn, self->ring->slots, self->step);
  *out_message = (tutti_message){*tutti_slot_header(slot), slot};
  return tutti_conn_accepts(conn, out_message->header);
}

static void release(tutti_conn *conn) {
  shm_conn *self = (shm_conn *)conn;
  tutti_count_bytes(conn->traffic, conn->slot_bytes);
  atomic_store_explicit(&self->ring->head, ++self->step, memory_order_release);
}

int64_t tutti_shm_conn_bytes(const tutti_conn *base) {
  return (int64_t)(sizeof(ring) + TUTTI_FIFO_SLOTS * tutti_slot_stride(base));
}

tutti_conn *tutti_shm_conn(tutti_conn base, void *shared) {
  static const tutti_conn_ops ops = {.claim = claim, .send = send_message, .receive = receive, .release = release};
  base.ops = &ops;
  return g_memdup2(&(shm_conn){base, shared, 0}, sizeof(shm_conn));
}
