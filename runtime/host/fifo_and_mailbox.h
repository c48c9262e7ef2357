/* The shared-memory links between two ranks: FIFOs with credits, and mailboxes for the handshakes of direct access.
 * Each has one writer and one reader, and no call blocks. */
#ifndef TUTTI_RUNTIME_HOST_FIFO_AND_MAILBOX_H
#define TUTTI_RUNTIME_HOST_FIFO_AND_MAILBOX_H

#include <stdalign.h>

#include "kernels/fifo.h"
#include "kernels/host/ll_protocol.h"
#include "runtime/host/memory_pool.h"

typedef struct tutti_fifo_format {
  tutti_protocol protocol;
  uint32_t ll_flag_mask;
  size_t slot_bytes;
} tutti_fifo_format;

/* The fields are grouped into cache lines to avoid false sharing. */
typedef struct tutti_host_fifo {
  alignas(TUTTI_CACHE_LINE_PAIR) _Atomic uint64_t tail; /* Slots filled. Only Simple uses these two. */
  uint32_t signatures[TUTTI_FIFO_SLOTS];
  alignas(TUTTI_CACHE_LINE_PAIR) _Atomic uint64_t head; /* Slots emptied: the sender's credit. */
  alignas(TUTTI_CACHE_LINE_PAIR) uint64_t sent;
  uint64_t known_head;
  alignas(TUTTI_CACHE_LINE_PAIR) uint64_t received;
  uint64_t known_tail;
  alignas(TUTTI_CACHE_LINE_PAIR) char slots[];
} tutti_host_fifo;

/* How much data one slot carries. */
static inline size_t tutti_fifo_payload(const tutti_fifo_format *format) {
  if (format->protocol == TUTTI_LL) return format->slot_bytes / sizeof(tutti_ll_word) * TUTTI_LL_DATA;
  return format->protocol == TUTTI_LL128 ? format->slot_bytes / sizeof(tutti_ll128_line) * TUTTI_LL128_DATA
                                         : format->slot_bytes;
}

static inline void *tutti_fifo_slot(tutti_host_fifo *fifo, const tutti_fifo_format *format, uint64_t step) {
  return fifo->slots + step % TUTTI_FIFO_SLOTS * format->slot_bytes;
}

static inline bool tutti_fifo_has_room(tutti_host_fifo *fifo) {
  if (fifo->sent - fifo->known_head < TUTTI_FIFO_SLOTS) return true;
  fifo->known_head = atomic_load_explicit(&fifo->head, memory_order_acquire);
  return fifo->sent - fifo->known_head < TUTTI_FIFO_SLOTS;
}

/* Under Simple the data must be in the slot already; the other protocols pack `data` into it. */
static inline void tutti_fifo_send(tutti_host_fifo *fifo, const tutti_fifo_format *format, const char *data,
                                   size_t bytes, uint32_t signature) {
  const uint64_t step = fifo->sent++;
  void *slot = tutti_fifo_slot(fifo, format, step);
  if (format->protocol == TUTTI_SIMPLE) {
    fifo->signatures[step % TUTTI_FIFO_SLOTS] = signature;
    atomic_store_explicit(&fifo->tail, step + 1, memory_order_release);
  } else if (format->protocol == TUTTI_LL128) {
    tutti_ll128_pack(slot, data, bytes, step + 1);
  } else {
    tutti_ll_pack(slot, data, bytes, tutti_ll_flag(step, format->ll_flag_mask),
                  tutti_ll_needs_cleanup(step, format->ll_flag_mask) ? format->slot_bytes / sizeof(tutti_ll_word) : 0);
  }
}

static inline bool tutti_fifo_has_message(tutti_host_fifo *fifo, const tutti_fifo_format *format, size_t bytes) {
  const uint64_t step = fifo->received;
  const void *slot = tutti_fifo_slot(fifo, format, step);
  if (format->protocol == TUTTI_LL128) return tutti_ll128_end_arrived(slot, bytes, step + 1);
  if (format->protocol == TUTTI_LL) return tutti_ll_end_arrived(slot, bytes, tutti_ll_flag(step, format->ll_flag_mask));
  if (fifo->known_tail == step) fifo->known_tail = atomic_load_explicit(&fifo->tail, memory_order_acquire);
  return fifo->known_tail > step;
}

/* Returns the next message, in its slot or unpacked into `bounce`. Returns NULL if part of it has not arrived. */
static inline const char *tutti_fifo_peek(tutti_host_fifo *fifo, const tutti_fifo_format *format, char *bounce,
                                          size_t bytes) {
  const uint64_t step = fifo->received;
  const void *slot = tutti_fifo_slot(fifo, format, step);
  if (format->protocol == TUTTI_SIMPLE) return slot;
  if (format->protocol == TUTTI_LL128) return tutti_ll128_unpack(slot, bounce, bytes, step + 1) ? bounce : NULL;
  return tutti_ll_unpack(slot, bounce, bytes, tutti_ll_flag(step, format->ll_flag_mask)) ? bounce : NULL;
}

static inline void tutti_fifo_release(tutti_host_fifo *fifo) {
  atomic_store_explicit(&fifo->head, ++fifo->received, memory_order_release);
}

enum { TUTTI_BEFORE, TUTTI_AFTER };

/* Carries signals from one rank to another. The writer changes `buffers` and `signature` only after the reader has
 * signalled that it is done with them. */
typedef struct tutti_mailbox {
  alignas(TUTTI_CACHE_LINE_PAIR) _Atomic uint64_t signals[2];
  char *buffers[2];
  uint32_t signature;
  alignas(TUTTI_CACHE_LINE_PAIR) uint64_t signalled[2];
  alignas(TUTTI_CACHE_LINE_PAIR) uint64_t awaited[2];
  char *known_buffers[2];
  intptr_t address_offset; /* Turns the writer's addresses into the reader's. */
} tutti_mailbox;

static inline void tutti_mailbox_signal(tutti_mailbox *mailbox, int phase, char *const *buffers, uint32_t signature) {
  if (phase == TUTTI_BEFORE) mailbox->signature = signature;
  for (int i = 0; phase == TUTTI_BEFORE && i < 2; i++) mailbox->buffers[i] = buffers[i];
  atomic_store_explicit(&mailbox->signals[phase], ++mailbox->signalled[phase], memory_order_release);
}

static inline bool tutti_mailbox_poll(tutti_mailbox *mailbox, int phase) {
  if (atomic_load_explicit(&mailbox->signals[phase], memory_order_acquire) == mailbox->awaited[phase]) return false;
  mailbox->awaited[phase]++;
  for (int i = 0; phase == TUTTI_BEFORE && i < 2; i++)
    mailbox->known_buffers[i] = mailbox->buffers[i] + mailbox->address_offset;
  return true;
}

#endif
