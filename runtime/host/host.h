/* The host back end: a thread for each device, with FIFOs and direct access in this process's memory. */
#ifndef TUTTI_RUNTIME_HOST_HOST_H
#define TUTTI_RUNTIME_HOST_HOST_H

#include "kernels/fold.h"
#include "runtime/backend.h"

/* Tests shrink these, so that small data takes many slices and flags wrap soon. */
typedef struct tutti_host_tuning {
  tutti_isa isa;
  int slot_bytes;         /* Of a FIFO slot on the wire; a multiple of 128. Large cliques use less. */
  int direct_slice_bytes; /* How much a direct step does before other collectives get a turn; a multiple of 128. */
  int ll_flag_bits;       /* 5 to 32. */
  int64_t cache_bytes;    /* A collective that touches more than this writes past the cache. */
} tutti_host_tuning;

tutti_host_tuning tutti_host_default_tuning(void);
tutti_backend *tutti_host_open(tutti_host_tuning tuning);

typedef struct tutti_host {
  tutti_backend base;
  tutti_host_tuning tuning;
  int64_t memory_bytes, mapped_bytes;
} tutti_host;

#endif
