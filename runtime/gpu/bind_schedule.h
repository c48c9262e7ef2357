/* An algorithm's steps for every rank and channel, bound to links and laid out in GPU memory. */
#ifndef TUTTI_RUNTIME_GPU_BIND_SCHEDULE_H
#define TUTTI_RUNTIME_GPU_BIND_SCHEDULE_H

#include "runtime/gpu/communicator.h"

typedef struct tutti_gpu_route {
  int chunks, channels;
  int most_slice_bytes;
  tutti_gpu_schedule format; /* Only the fields that describe slots and lines are set. */
  /* These are by rank, and are filled in for those of this process. */
  tutti_root_classes *classes;
  const tutti_gpu_channel **ranks; /* Every channel of the first class of roots, then of the next. */
} tutti_gpu_route;

static inline const tutti_gpu_channel *tutti_gpu_channels(const tutti_gpu_route *route, int rank, int root) {
  return route->ranks[rank] + (size_t)route->channels * (size_t)tutti_root_class_of(&route->classes[rank], root);
}

/* Calls that differ only in their data get the same route. It may set the call's `why_simple`. If a step has too many
 * sources and targets, the error ends with `advice`. */
TUTTI_MUST_USE tutti_error *tutti_gpu_find_route(tutti_call *call, int channels, const char *advice,
                                                 const tutti_gpu_route **out_route);
/* Whether every rank can touch every other's buffers. */
bool tutti_gpu_is_one_memory(const tutti_gpu_communicator *communicator);

/* Makes the card's schedules for copying and clearing. */
TUTTI_MUST_USE tutti_error *tutti_gpu_make_local_routes(tutti_gpu *backend, int gpu);
/* How much a step that needs no FIFO does at a time. */
static inline int tutti_gpu_direct_slice(const tutti_gpu *backend) { return 4 * backend->tuning.slot_bytes; }

#endif
