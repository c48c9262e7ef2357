#include "tools/common/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* glibc allows no higher threshold. */
enum { MMAP_THRESHOLD = 32 << 20, RESERVED_BYTES = MMAP_THRESHOLD - (1 << 20) };

/* All of these calls are only hints. The reserve takes no memory until it is used. */
void cli_prepare_heap(void) {
  mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
  mallopt(M_TRIM_THRESHOLD, 2 * MMAP_THRESHOLD);
  char *reserve = malloc(RESERVED_BYTES);
  if (reserve) madvise(reserve - (uintptr_t)reserve % (uintptr_t)getpagesize(), RESERVED_BYTES, MADV_HUGEPAGE);
  free(reserve);
}
