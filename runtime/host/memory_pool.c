/* A bump allocator over anonymous mappings, or over the heap that a host's processes share. */
#include "runtime/host/memory_pool.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/machine.h"
#include "runtime/transport/shared_heap.h"
#include "tutti/text.h"

enum { MIN_MAPPING_BYTES = 64 << 10 };

tutti_host_pool tutti_host_pool_create(tutti_host *host) {
  return (tutti_host_pool){.host = host, .mappings = g_array_new(FALSE, FALSE, sizeof(tutti_heap_block))};
}

static tutti_error *map(const tutti_host *host, int64_t bytes, tutti_heap_block *out_block) {
  if (host->heap) return tutti_heap_alloc(host->heap, bytes, out_block);
  *out_block = (tutti_heap_block){mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                  bytes, 0};
  if (out_block->start != MAP_FAILED) return NULL;
  return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot map %s: %s", tutti_bytes_label(bytes).text, g_strerror(errno));
}

/* Both calls are only hints. For shared memory most systems ignore MADV_HUGEPAGE, but will collapse a page that has
 * been touched. That commits the memory at once, on this thread's NUMA node rather than the device's. */
static void ask_for_huge_pages(const tutti_host *host, char *start, int64_t bytes) {
  enum { COLLAPSE = 25 }; /* MADV_COLLAPSE, of Linux 6.1. */
  madvise(start, (size_t)bytes, MADV_HUGEPAGE);
  for (char *page = start; host->heap && page + TUTTI_HUGE_PAGE <= start + bytes; page += TUTTI_HUGE_PAGE) {
    *(volatile char *)page = 0;
    if (madvise(page, TUTTI_HUGE_PAGE, COLLAPSE) != 0) break;
  }
}

static tutti_error *grow(tutti_host_pool *pool, int64_t needed) {
  tutti_host *host = pool->host;
  const bool is_huge = needed >= TUTTI_HUGE_PAGE;
  /* Mappings double at first, which keeps their number low without wasting much on a small clique. */
  const int64_t bytes = is_huge ? tutti_round_up(needed, TUTTI_HUGE_PAGE) + TUTTI_HUGE_PAGE
                                : MAX(needed, (int64_t)MIN_MAPPING_BYTES << MIN(pool->mappings->len, 10));
  if (bytes > host->cpu.memory_bytes - host->mapped_bytes)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "buffers and FIFOs need more than this machine's %s of memory",
                      tutti_bytes_label(host->cpu.memory_bytes).text);
  tutti_heap_block added;
  TUTTI_TRY(map(host, bytes, &added));
  g_array_append_val(pool->mappings, added);
  host->mapped_bytes += added.bytes;
  const int64_t skipped = is_huge ? (int64_t)(-(uintptr_t)added.start % TUTTI_HUGE_PAGE) : 0;
  pool->next = added.start + skipped;
  pool->left = added.bytes - skipped;
  if (is_huge) ask_for_huge_pages(host, pool->next, pool->left);
  return NULL;
}

tutti_error *tutti_host_alloc(tutti_host_pool *pool, int64_t bytes, void **out_memory) {
  bytes = tutti_round_up(MAX(bytes, 1), TUTTI_CACHE_LINE_PAIR);
  if (bytes > pool->left) TUTTI_TRY(grow(pool, bytes));
  *out_memory = pool->next;
  pool->next += bytes;
  pool->left -= bytes;
  return NULL;
}

void tutti_host_pool_clear(tutti_host_pool *pool) {
  for (guint i = 0; i < pool->mappings->len; i++) {
    const tutti_heap_block each = g_array_index(pool->mappings, tutti_heap_block, i);
    if (pool->host->heap)
      tutti_heap_release(pool->host->heap, each);
    else
      munmap(each.start, (size_t)each.bytes);
    pool->host->mapped_bytes -= each.bytes;
  }
  g_array_unref(pool->mappings);
}
