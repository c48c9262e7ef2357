/* The host back end: a thread for each device, with FIFOs and direct access wherever ranks share memory. */
#ifndef TUTTI_RUNTIME_HOST_BACKEND_H
#define TUTTI_RUNTIME_HOST_BACKEND_H

#include "kernels/host/reduce_copy.h"
#include "runtime/comm/backend.h"

/* The back end's options. Tests shrink them, so that small data takes many slices and flags wrap soon. */
typedef struct tutti_host_tuning {
  tutti_isa isa;
  int slot_bytes; /* Of a FIFO slot, with its flags. Large cliques use less. */
  int ll_flag_bits;
  int cache_bytes;   /* A collective that touches more than this bypasses the cache. */
  int flat_schedule; /* If 0, short collectives take the general path too. */
} tutti_host_tuning;

typedef struct tutti_host {
  tutti_backend base;
  tutti_host_tuning tuning;
  tutti_processor_info cpu;
  _Atomic int64_t mapped_bytes;
  struct tutti_heap *heap; /* NULL if no other process maps this one's memory. */
  struct tutti_progress_thread *progress_thread;
  tutti_reduce_copy_fn *copy_kernel, *reduce_kernels[TUTTI_TYPE_COUNT][TUTTI_MEAN + 1];
} tutti_host;

tutti_backend_opener tutti_host_open;

#endif
