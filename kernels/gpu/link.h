/* The kernel's side of FIFO credits and handshakes. One thread handles each source or target of a step. */
#ifndef TUTTI_KERNELS_GPU_LINK_H
#define TUTTI_KERNELS_GPU_LINK_H

#include "kernels/gpu/ll_protocol.h"

/* Polls are relaxed, and only the successful one acquires, because an acquire invalidates caches. */
TUTTI_INLINE bool has_reached(tutti_gpu_connector *connector, uint64_t count, bool acquires) {
  if ((int64_t)(connector->seen - count) >= 0) return true;
  const uint64_t seen = gpu_load_relaxed(connector->polled);
  if ((int64_t)(seen - count) < 0) return false;
  connector->seen = acquires ? gpu_load_acquire(connector->polled) : seen;
  return true;
}

TUTTI_INLINE char *slot_of(const tutti_gpu_schedule *schedule, const tutti_gpu_connector *connector) {
  return connector->slots + connector->step % TUTTI_FIFO_SLOTS * (uint64_t)schedule->slot_bytes;
}

/* A source needs its next slot filled, and a target needs room. */
TUTTI_INLINE bool fifo_is_ready(const tutti_gpu_schedule *schedule, tutti_gpu_connector *connector, bool is_source) {
  const bool is_simple = schedule->protocol == TUTTI_GPU_SIMPLE;
  if (is_source && !is_simple) return ll_slot_has_begun(schedule, slot_of(schedule, connector), connector->step);
  return has_reached(connector, connector->step + 1 - (is_source ? 0 : TUTTI_FIFO_SLOTS), is_simple);
}

/* Tells the peer that `count` slots are filled, or emptied. The whole block must be done with them. LL and LL128 data
 * carries its own flags, and a receiver that has checked the flags has read the data, so those credits need no
 * ordering. */
TUTTI_INLINE void fifo_post(const tutti_gpu_schedule *schedule, const tutti_gpu_connector *connector, bool is_source,
                            uint64_t count) {
  if (schedule->protocol == TUTTI_GPU_SIMPLE) {
    if (connector->flush) gpu_flush(connector->flush);
    gpu_store_release(connector->posted, count);
  } else if (is_source) {
    gpu_store_relaxed(connector->posted, count);
  }
}

/* Before the steps, the owner of a buffer sends its address to each accessor. After them, each accessor tells the owner
 * that it is done. Every rank signals before it waits. */
TUTTI_INLINE bool run_handshake(thread *self, const tutti_gpu_schedule *schedule, const tutti_gpu_step *handshake,
                                bool is_after) {
  const int count = gpu_uniform(handshake->sources + handshake->targets);
  GPU_ROLLED for (int i = gpu_thread(); i < count; i += thread_count(self)) {
    tutti_gpu_connector *connector = handshake->ends[i].connector;
    if ((i < handshake->sources) != is_after) continue;
    if (!is_after) {
      ((char **)connector->slots)[TUTTI_INPUT] = schedule->buffers[TUTTI_INPUT];
      ((char **)connector->slots)[TUTTI_OUTPUT] = schedule->buffers[TUTTI_OUTPUT];
    }
    gpu_store_release(connector->posted, ++connector->step);
  }
  if (!count) return vote_to_continue(self);
  gpu_barrier(); /* Lanes of a wave may run in lockstep, so none may spin while another has yet to signal. */
  GPU_ROLLED for (int i = gpu_thread(); i < count; i += thread_count(self)) {
    const tutti_gpu_end *end = &handshake->ends[i];
    spin wait = {0, 0, 0};
    if ((i < handshake->sources) == is_after) continue;
    while (!has_reached(end->connector, end->connector->step + !is_after, true) &&
           keep_waiting(self, &wait, &end->end.peer))
      continue;
  }
  return vote_to_continue(self);
}

#endif
