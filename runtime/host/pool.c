#include "runtime/host/pool.h"

#include <errno.h>
#include <sys/mman.h>

#include "tutti/text.h"

enum { SMALLEST_MAPPING = 64 << 10, HUGE_PAGE = 2 << 20 };

typedef struct mapping {
  void *start;
  int64_t bytes;
} mapping;

tutti_pool tutti_pool_create(tutti_host *host) {
  return (tutti_pool){.host = host, .mappings = g_array_new(FALSE, FALSE, sizeof(mapping))};
}

static tutti_error *grow(tutti_pool *pool, int64_t needed) {
  tutti_host *host = pool->host;
  const bool is_huge = needed >= HUGE_PAGE;
  /* Mappings double at first, which keeps their number low without wasting much on a small clique. */
  const int64_t bytes = is_huge ? tutti_round_up(needed, HUGE_PAGE) + HUGE_PAGE
                                : MAX(needed, (int64_t)SMALLEST_MAPPING << MIN(pool->mappings->len, 10));
  if (bytes > host->cpu.memory_bytes - host->mapped_bytes)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "buffers and FIFOs need more than this machine's %s of memory",
                      tutti_bytes_label(host->cpu.memory_bytes).text);
  const mapping added = {mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes};
  if (added.start == MAP_FAILED)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot map %s: %s", tutti_bytes_label(bytes).text, g_strerror(errno));
  g_array_append_val(pool->mappings, added);
  host->mapped_bytes += bytes;
  const int64_t skipped = is_huge ? (int64_t)(-(uintptr_t)added.start % HUGE_PAGE) : 0;
  pool->next = (char *)added.start + skipped;
  pool->left = bytes - skipped;
  if (is_huge) madvise(pool->next, (size_t)pool->left, MADV_HUGEPAGE); /* Only a hint. */
  return NULL;
}

tutti_error *tutti_pool_take(tutti_pool *pool, int64_t bytes, void **out_memory) {
  bytes = tutti_round_up(MAX(bytes, 1), TUTTI_LINE_PAIR);
  if (bytes > pool->left) TUTTI_TRY(grow(pool, bytes));
  *out_memory = pool->next;
  pool->next += bytes;
  pool->left -= bytes;
  return NULL;
}

void tutti_pool_clear(tutti_pool *pool) {
  for (guint i = 0; i < pool->mappings->len; i++) {
    const mapping each = g_array_index(pool->mappings, mapping, i);
    munmap(each.start, (size_t)each.bytes);
    pool->host->mapped_bytes -= each.bytes;
  }
  g_array_unref(pool->mappings);
}
