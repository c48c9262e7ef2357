/* Credits, counters and handshakes. One thread serves each end of a step. */
#ifndef TUTTI_KERNELS_GPU_LINK_H
#define TUTTI_KERNELS_GPU_LINK_H

#include "kernels/gpu/ll_protocol.h"

/* Polls are relaxed, and only the one that succeeds acquires, since an acquire empties caches. */
TUTTI_INLINE bool has_reached(tutti_gpu_port *port, uint64_t count, bool acquires) {
  if ((int64_t)(port->seen - count) >= 0) return true;
  const uint64_t seen = gpu_peek(port->polled);
  if ((int64_t)(seen - count) < 0) return false;
  port->seen = acquires ? gpu_acquire(port->polled) : seen;
  return true;
}

TUTTI_INLINE char *slot_of(const tutti_gpu_schedule *schedule, const tutti_gpu_port *port) {
  return port->slots + port->step % TUTTI_FIFO_SLOTS * (uint64_t)schedule->slot_bytes;
}

/* A source needs its next slot filled, and a target needs room. */
TUTTI_INLINE bool fifo_is_ready(const tutti_gpu_schedule *schedule, tutti_gpu_port *port, bool is_source) {
  const bool is_simple = schedule->protocol == TUTTI_GPU_SIMPLE;
  if (is_source && !is_simple) return wire_has_begun(schedule, slot_of(schedule, port), port->step);
  return has_reached(port, port->step + 1 - (is_source ? 0 : TUTTI_FIFO_SLOTS), is_simple);
}

/* Tells the peer that `count` slots are filled, or emptied. The whole block must be done with them. The lines of LL and
 * LL128 announce themselves, and whoever has checked their flags has read them, so those credits need no ordering. */
TUTTI_INLINE void fifo_post(const tutti_gpu_schedule *schedule, const tutti_gpu_port *port, bool is_source,
                            uint64_t count) {
  if (schedule->protocol == TUTTI_GPU_SIMPLE) {
    if (port->flush) gpu_flush(port->flush);
    gpu_release(port->posted, count);
  } else if (is_source) {
    gpu_poke(port->posted, count);
  }
}

/* A host sends each guest the addresses of its buffers, and the guest's credit says that it has left them. Everyone
 * signals before it waits. */
TUTTI_INLINE bool shake_hands(thread *self, const tutti_gpu_schedule *schedule, const tutti_gpu_step *visits,
                              bool is_leaving) {
  const int count = gpu_uniform(visits->sources + visits->targets);
  GPU_ROLLED for (int i = gpu_thread(); i < count; i += thread_count(self)) {
    tutti_gpu_port *port = visits->ends[i].port;
    if ((i < visits->sources) != is_leaving) continue;
    if (!is_leaving) {
      ((char **)port->slots)[TUTTI_INPUT] = schedule->buffers[TUTTI_INPUT];
      ((char **)port->slots)[TUTTI_OUTPUT] = schedule->buffers[TUTTI_OUTPUT];
    }
    gpu_release(port->posted, ++port->step);
  }
  if (!count) return all_go_on(self);
  gpu_barrier(); /* Lanes of a wave may run in lockstep, so none may spin while another has yet to signal. */
  GPU_ROLLED for (int i = gpu_thread(); i < count; i += thread_count(self)) {
    const tutti_gpu_end *end = &visits->ends[i];
    spin wait = {0, 0, 0};
    if ((i < visits->sources) == is_leaving) continue;
    while (!has_reached(end->port, end->port->step + !is_leaving, true) && keep_waiting(self, &wait, &end->end.peer))
      continue;
  }
  return all_go_on(self);
}

#endif
