/* A pool of zeroed memory that threads and the host's other processes can share. It counts against the machine's
 * memory, and is freed as a whole. */
#ifndef TUTTI_RUNTIME_HOST_MEMORY_POOL_H
#define TUTTI_RUNTIME_HOST_MEMORY_POOL_H

#include "runtime/host/backend.h"

/* Processors fetch cache lines in pairs, so data that different threads write is kept this far apart. */
enum { TUTTI_CACHE_LINE_PAIR = 128 };

typedef struct tutti_host_pool {
  tutti_host *host;
  GArray *mappings;
  char *next;
  int64_t left;
} tutti_host_pool;

tutti_host_pool tutti_host_pool_create(tutti_host *host);
/* The memory is aligned and padded to TUTTI_CACHE_LINE_PAIR. */
TUTTI_MUST_USE tutti_error *tutti_host_alloc(tutti_host_pool *pool, int64_t bytes, void **out_memory);
void tutti_host_pool_clear(tutti_host_pool *pool);

#endif
