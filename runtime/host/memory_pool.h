/* Zeroed memory that threads, and the host's other processes, share, counted against the machine's and released all at
 * once. */
#ifndef TUTTI_RUNTIME_HOST_MEMORY_POOL_H
#define TUTTI_RUNTIME_HOST_MEMORY_POOL_H

#include "runtime/host/backend.h"

/* Two cache lines, since processors fetch them in pairs. What one thread writes keeps this far from all else. */
enum { TUTTI_LINE_PAIR = 128 };

typedef struct tutti_pool {
  tutti_host *host;
  GArray *mappings;
  char *next;
  int64_t left;
} tutti_pool;

tutti_pool tutti_pool_create(tutti_host *host);
/* The memory is aligned and padded to TUTTI_LINE_PAIR. */
TUTTI_MUST_USE tutti_error *tutti_pool_take(tutti_pool *pool, int64_t bytes, void **out_memory);
void tutti_pool_clear(tutti_pool *pool);

#endif
