/* A wire in shared memory, for the proxy. Host threads need none: they use their own FIFOs and each other's buffers. */
#include <stdalign.h>
#include <string.h>

#include "runtime/transport/conn.h"

typedef struct ring {
  alignas(128) _Atomic uint64_t tail;
  alignas(128) _Atomic uint64_t head;
  alignas(128) char slots[];
} ring;

typedef struct shm_wire {
  tutti_wire base;
  ring *ring;
  uint64_t step;
} shm_wire;

static char *claim(tutti_wire *wire) {
  shm_wire *self = (shm_wire *)wire;
  const bool is_full = self->step - atomic_load_explicit(&self->ring->head, memory_order_acquire) >= TUTTI_FIFO_SLOTS;
  return is_full ? NULL : tutti_slot_at(wire, self->ring->slots, self->step);
}

static void send_message(tutti_wire *wire, tutti_message message) {
  shm_wire *self = (shm_wire *)wire;
  char *slot = tutti_slot_at(wire, self->ring->slots, self->step);
  if (message.data != slot && message.header.bytes) memcpy(slot, message.data, message.header.bytes);
  *tutti_slot_header(slot) = message.header;
  tutti_count_bytes(wire->traffic, wire->slot_bytes);
  atomic_store_explicit(&self->ring->tail, ++self->step, memory_order_release);
}

static bool receive(tutti_wire *wire, G_GNUC_UNUSED uint32_t expected, G_GNUC_UNUSED char *place,
                    tutti_message *out_message) {
  shm_wire *self = (shm_wire *)wire;
  if (atomic_load_explicit(&self->ring->tail, memory_order_acquire) == self->step) return false;
  char *slot = tutti_slot_at(wire, self->ring->slots, self->step);
  *out_message = (tutti_message){*tutti_slot_header(slot), slot};
  return tutti_wire_accepts(wire, out_message->header);
}

static void release(tutti_wire *wire) {
  shm_wire *self = (shm_wire *)wire;
  tutti_count_bytes(wire->traffic, wire->slot_bytes);
  atomic_store_explicit(&self->ring->head, ++self->step, memory_order_release);
}

int64_t tutti_shm_wire_bytes(const tutti_wire *base) {
  return (int64_t)(sizeof(ring) + TUTTI_FIFO_SLOTS * tutti_slot_stride(base));
}

tutti_wire *tutti_shm_wire(tutti_wire base, void *shared) {
  static const tutti_wire_ops ops = {.claim = claim, .send = send_message, .receive = receive, .release = release};
  base.ops = &ops;
  return g_memdup2(&(shm_wire){base, shared, 0}, sizeof(shm_wire));
}
