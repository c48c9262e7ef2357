/* A first-fit allocator over a memfd, and the mapping of peers' heaps. */
#include "runtime/transport/shared_heap.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/machine.h"
#include "thunks/algorithms/chunks.h"
#include "tutti/text.h"

enum { GRANULE = 64 << 10 /* The largest of the usual pages. */ };

typedef struct gap {
  int64_t start, end;
} gap;

/* Blocks that other processes may still be reading. */
typedef struct retired {
  GArray *blocks;
  GPtrArray *users;
} retired;

static void clear_retired(void *data) {
  g_array_unref(((retired *)data)->blocks);
  g_ptr_array_unref(((retired *)data)->users);
}

struct tutti_heap {
  int file, generation;
  char *start; /* Of its header. */
  int64_t bytes;
  GArray *gaps; /* Ascending, and never touching. */
  GArray *retired;
  GArray *detached; /* Of gap. */
  pthread_mutex_t lock;
};

static int64_t limit_of(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 ? (int64_t)MIN(limit.rlim_cur, (rlim_t)1 << 46) : INT64_MAX;
}

/* The mapping is aligned so that it can use huge pages. It is left out of core dumps, which would fill in every
 * page. */
static char *map_heap(int file, uint64_t bytes) {
  char *room = mmap(NULL, bytes + TUTTI_HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return NULL;
  const size_t skipped = -(uintptr_t)room % TUTTI_HUGE_PAGE;
  char *start = mmap(room + skipped, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE | MAP_FIXED, file, 0);
  if (start == MAP_FAILED) return munmap(room, bytes + TUTTI_HUGE_PAGE), NULL;
  if (skipped) munmap(room, skipped);
  munmap(start + bytes, TUTTI_HUGE_PAGE - skipped);
  madvise(start, bytes, MADV_DONTDUMP);
  return start;
}

/* The heap is larger than the memory, since gaps and quarantined blocks use up addresses. */
tutti_error *tutti_heap_create(tutti_peer_info *peer_info, int sharers, tutti_heap **out_heap) {
  const int64_t bytes =
      MIN(MIN(2 * tutti_machine_memory(), limit_of(RLIMIT_AS) / 2 / sharers), limit_of(RLIMIT_FSIZE)) / GRANULE *
      GRANULE;
  int file = memfd_create("tutti", MFD_CLOEXEC);
  char *start = file >= 0 && ftruncate(file, bytes) == 0 ? map_heap(file, (uint64_t)bytes) : NULL;
  if (!start) {
    tutti_close(&file);
    if (tutti_is_out_of_files(errno))
      return tutti_fail(TUTTI_ERROR_RESOURCE, "cannot set up shared memory: %s", tutti_errno_label(errno).text);
    return tutti_fail(TUTTI_ERROR_RESOURCE,
                      "cannot set up %s of addresses for shared memory: %s; the transport tcp needs none",
                      tutti_bytes_label(bytes).text, g_strerror(errno));
  }
  ((tutti_heap_header *)start)->incarnation = peer_info->incarnation;
  peer_info->heap_file = file;
  peer_info->heap_address = (uintptr_t)start;
  peer_info->heap_bytes = (uint64_t)bytes;
  *out_heap = g_new(tutti_heap, 1);
  **out_heap = (tutti_heap){file,
                            0,
                            start,
                            bytes,
                            g_array_new(FALSE, FALSE, sizeof(gap)),
                            g_array_new(FALSE, FALSE, sizeof(retired)),
                            g_array_new(FALSE, FALSE, sizeof(gap)),
                            PTHREAD_MUTEX_INITIALIZER};
  g_array_set_clear_func((*out_heap)->retired, clear_retired);
  g_array_append_vals((*out_heap)->gaps, &(gap){GRANULE, bytes}, 1);
  return NULL;
}

void tutti_heap_free(tutti_heap *heap) {
  if (!heap) return;
  munmap(heap->start, (size_t)heap->bytes);
  close(heap->file);
  g_array_unref(heap->gaps);
  g_array_unref(heap->retired);
  g_array_unref(heap->detached);
  g_free(heap);
}

static tutti_error *allocate(tutti_heap *heap, int64_t bytes, tutti_heap_block *out_block) {
  bytes = tutti_round_up(bytes, GRANULE);
  for (guint i = 0; i < heap->gaps->len; i++) {
    gap *each = &g_array_index(heap->gaps, gap, i);
    if (each->end - each->start < bytes) continue;
    *out_block = (tutti_heap_block){heap->start + each->start, bytes, heap->generation};
    each->start += bytes;
    if (each->start == each->end) g_array_remove_index(heap->gaps, i);
    return NULL;
  }
  return tutti_fail(TUTTI_ERROR_RESOURCE, "no room for %s more in %s of shared memory", tutti_bytes_label(bytes).text,
                    tutti_bytes_label(heap->bytes).text);
}

static void release(tutti_heap *heap, tutti_heap_block block) {
  gap freed = {block.start - heap->start, block.start - heap->start + block.bytes};
  if (heap->detached->len) madvise(block.start, (size_t)block.bytes, MADV_DONTNEED);
  if (fallocate(heap->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, freed.start, block.bytes) != 0 ||
      block.generation != heap->generation)
    return;
  guint index = 0;
  while (index < heap->gaps->len && g_array_index(heap->gaps, gap, index).end < freed.start) index++;
  while (index < heap->gaps->len && g_array_index(heap->gaps, gap, index).start <= freed.end) {
    const gap neighbour = g_array_index(heap->gaps, gap, index);
    freed = (gap){MIN(freed.start, neighbour.start), MAX(freed.end, neighbour.end)};
    g_array_remove_index(heap->gaps, index);
  }
  g_array_insert_val(heap->gaps, index, freed);
}

static void release_unused(tutti_heap *heap) {
  for (guint i = heap->retired->len; i-- > 0;) {
    const retired *each = &g_array_index(heap->retired, retired, i);
    guint unused = 0;
    while (unused < each->users->len && atomic_load((atomic_int *)each->users->pdata[unused]) == 0) unused++;
    if (unused < each->users->len) continue;
    for (guint k = 0; k < each->blocks->len; k++) release(heap, g_array_index(each->blocks, tutti_heap_block, k));
    g_array_remove_index_fast(heap->retired, i);
  }
}

tutti_error *tutti_heap_alloc(tutti_heap *heap, int64_t bytes, tutti_heap_block *out_block) {
  TUTTI_LOCK(&heap->lock);
  release_unused(heap);
  return allocate(heap, bytes, out_block);
}

void tutti_heap_release(tutti_heap *heap, tutti_heap_block block) {
  TUTTI_LOCK(&heap->lock);
  release(heap, block);
}

void tutti_heap_release_later(tutti_heap *heap, GArray *blocks, GPtrArray *users) {
  TUTTI_LOCK(&heap->lock);
  g_array_append_vals(heap->retired, &(retired){blocks, users}, 1);
  release_unused(heap);
}

void tutti_heap_quarantine(tutti_heap *heap) {
  if (!heap) return;
  TUTTI_LOCK(&heap->lock);
  heap->generation++;
}

/* A write makes the kernel copy the page, so nothing is lost that other threads write meanwhile. The ranges from
 * `index` on are skipped, since mapping them again would discard their copies. */
static void detach(tutti_heap *heap, gap range, guint index) {
  if (range.start >= range.end) return;
  if (index < heap->detached->len) {
    const gap done = g_array_index(heap->detached, gap, index);
    detach(heap, (gap){range.start, MIN(range.end, done.start)}, index + 1);
    detach(heap, (gap){MAX(range.start, done.end), range.end}, index + 1);
  } else if (mmap(heap->start + range.start, (size_t)(range.end - range.start), PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, heap->file, range.start) != MAP_FAILED) {
    for (int64_t at = range.start, page = sysconf(_SC_PAGESIZE); at < range.end; at += page)
      atomic_fetch_add((volatile atomic_char *)(heap->start + at), 0);
  }
}

void tutti_heap_detach(tutti_heap *heap, const char *start, int64_t bytes) {
  const uint64_t offset = (uintptr_t)start - (uintptr_t)heap->start;
  if (offset >= (uint64_t)heap->bytes) return;
  const int64_t page = sysconf(_SC_PAGESIZE);
  const gap range = {(int64_t)offset / page * page, tutti_round_up((int64_t)offset + bytes, page)};
  _Atomic uint64_t *shared_from = &((tutti_heap_header *)heap->start)->shared_from;
  TUTTI_LOCK(&heap->lock);
  atomic_store(shared_from, MAX(atomic_load(shared_from), (uintptr_t)heap->start + (uint64_t)range.end));
  heap->generation++;
  detach(heap, range, 0);
  g_array_append_val(heap->detached, range);
}

static char *path_of(const tutti_peer_info *peer_info) {
  return g_strdup_printf("/proc/%d/fd/%d", peer_info->pid, peer_info->heap_file);
}

bool tutti_heap_owner_has_exited(const tutti_peer *peer) {
  g_autofree char *path = path_of(&peer->peer_info);
  return access(path, F_OK) != 0;
}

/* Another process may have reused a dead peer's pid, so the file is verified to be the peer's. */
static char *map_peer(const tutti_peer_info *peer_info) {
  g_autofree char *path = path_of(peer_info);
  int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (file < 0) return NULL;
  struct stat status;
  uint64_t owner = 0;
  const bool is_peers = fstat(file, &status) == 0 && (uint64_t)status.st_size == peer_info->heap_bytes &&
                        pread(file, &owner, sizeof owner, 0) == sizeof owner && owner == peer_info->incarnation;
  errno = ENOENT;
  char *start = is_peers ? map_heap(file, peer_info->heap_bytes) : NULL;
  tutti_close(&file);
  return start;
}

tutti_error *tutti_heap_map_peer(tutti_job *job, tutti_peer *peer) {
  TUTTI_LOCK(&job->lock);
  if (!peer->heap) peer->heap = map_peer(&peer->peer_info);
  if (peer->heap) return NULL;
  const int cause = errno;
  return tutti_fail(cause == ENOENT ? TUTTI_ERROR_LOST : TUTTI_ERROR_RESOURCE, "cannot map the memory of %s: %s%s",
                    tutti_peer_label(peer).text, tutti_errno_label(cause).text,
                    tutti_is_out_of_files(cause) ? "" : "; the transport tcp needs none");
}
