/* An algorithm's steps for every rank and channel, bound to links and laid out in GPU memory. */
#ifndef TUTTI_RUNTIME_GPU_BIND_SCHEDULE_H
#define TUTTI_RUNTIME_GPU_BIND_SCHEDULE_H

#include "runtime/gpu/communicator.h"

typedef struct tutti_gpu_bound_schedule {
  int chunks, channels;
  int max_slice_bytes;
  tutti_gpu_schedule format; /* Only the fields that describe slots and lines are set. */
  /* These are indexed by rank, and are filled in only for this process's ranks. */
  tutti_root_classes *classes;
  const tutti_gpu_channel **ranks; /* Every channel of the first class of roots, then of the next. */
} tutti_gpu_bound_schedule;

static inline const tutti_gpu_channel *tutti_gpu_channels(const tutti_gpu_bound_schedule *bound_schedule, int rank,
                                                          int root) {
  return bound_schedule->ranks[rank] +
         (size_t)bound_schedule->channels * (size_t)tutti_root_class_of(&bound_schedule->classes[rank], root);
}

/* Calls that differ only in their data share a bound schedule. This may set the call's `why_simple`. If a step has too
 * many sources and targets, the error ends with `advice`. */
TUTTI_MUST_USE tutti_error *tutti_gpu_get_bound_schedule(tutti_call *call, int channels, const char *advice,
                                                         const tutti_gpu_bound_schedule **out_schedule);
/* Whether every rank has direct access to every other's buffers. */
bool tutti_gpu_all_have_direct_access(const tutti_gpu_communicator *communicator);

/* Creates a GPU's one-step schedules for copying and clearing. */
TUTTI_MUST_USE tutti_error *tutti_gpu_make_local_schedules(tutti_gpu *backend, int gpu);
/* The slice size of a step that uses no FIFO. */
static inline int tutti_gpu_direct_slice(const tutti_gpu *backend) { return 4 * backend->tuning.slot_bytes; }

#endif
