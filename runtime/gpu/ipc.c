/* Exports GPU memory to other processes, imports theirs, and frees it only when they have closed it. */
#include <string.h>

#include "runtime/gpu/context.h"

typedef struct import {
  int gpu, references;
  tutti_gpu_export export;
  void *memory;
} import;

tutti_error *tutti_gpu_export_range(tutti_gpu *backend, int gpu, const void *start, int64_t bytes,
                                    tutti_gpu_export *out_export) {
  tutti_driver *driver = backend->driver;
  tutti_memory_handle handle;
  void *slab;
  int64_t slab_bytes;
  *out_export = (tutti_gpu_export){0};
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(driver, gpu, &guard));
  TUTTI_TRY(driver->ops->find_allocation(driver, start, &slab, &slab_bytes));
  const int64_t offset = (const char *)start - (const char *)slab;
  if (bytes > slab_bytes - offset) return tutti_invalid("the range at %p is not within one allocation", start);
  TUTTI_TRY(driver->ops->export_memory(driver, slab, &handle));
  *out_export = (tutti_gpu_export){handle, backend->job->self->peer_info.incarnation, (uintptr_t)slab,
                                   (uint64_t)slab_bytes, (uint64_t)offset};
  return NULL;
}

/* The address alone would not do, since a new allocation may have that of a freed one. */
static bool is_import_of(const import *known, int gpu, const tutti_gpu_export *export) {
  return known->gpu == gpu && known->export.owner == export->owner && known->export.slab == export->slab &&
         memcmp(&known->export.handle, &export->handle, sizeof export->handle) == 0;
}

static tutti_error *find_or_open(tutti_gpu *backend, int gpu, const tutti_gpu_export *export, import **out_import) {
  for (guint i = 0; i < backend->imports->len; i++) {
    *out_import = backend->imports->pdata[i];
    if (is_import_of(*out_import, gpu, export)) return NULL;
  }
import opened = {gpu, 0, * export, NULL };
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(backend->driver, gpu, &guard));
  TUTTI_TRY(backend->driver->ops->import_memory(backend->driver, &export->handle, &opened.memory));
  g_ptr_array_add(backend->imports, *out_import = g_memdup2(&opened, sizeof opened));
  return NULL;
}

tutti_error *tutti_gpu_import_memory(tutti_gpu_pool *pool, int gpu, const tutti_gpu_export *export, void **out_memory) {
  import *found = NULL;
  TUTTI_LOCK(&pool->backend->imports_lock);
  TUTTI_TRY(find_or_open(pool->backend, gpu, export, &found));
  if (!g_ptr_array_find(pool->imports, found, NULL)) {
    found->references++;
    g_ptr_array_add(pool->imports, found);
  }
  *out_memory = (char *)found->memory + export->offset;
  return NULL;
}

static void close_imports(tutti_gpu_pool *pool) {
  tutti_gpu *backend = pool->backend;
  TUTTI_LOCK(&backend->imports_lock);
  for (guint i = 0; i < pool->imports->len; i++) {
    import *each = pool->imports->pdata[i];
    if (--each->references) continue;
    g_auto(tutti_device_guard) guard = {0};
    tutti_error_free(tutti_device_guard_enter(backend->driver, each->gpu, &guard));
    if (!backend->is_stuck) backend->driver->ops->release_import(backend->driver, each->memory);
    g_ptr_array_remove_fast(backend->imports, each);
  }
  g_ptr_array_set_size(pool->imports, 0);
}

void tutti_gpu_pool_share(tutti_gpu_pool *pool, tutti_peer *peer, uint64_t key) {
  const tutti_envelope added = {&pool->backend->job->epoch, {key, 0}, peer, key | UINT64_C(1) << 63};
  if (!pool->sharers) pool->sharers = g_array_new(FALSE, FALSE, sizeof added);
  for (guint i = 0; i < pool->sharers->len; i++) {
    const tutti_envelope *known = &g_array_index(pool->sharers, tutti_envelope, i);
    if (known->peer == peer && known->tag == added.tag) return;
  }
  g_array_append_val(pool->sharers, added);
}

static bool is_mapped_elsewhere(tutti_gpu_pool *pool) {
  while (pool->sharers->len) {
    const tutti_envelope last = g_array_index(pool->sharers, tutti_envelope, pool->sharers->len - 1);
    bool has_arrived = false;
    if (tutti_envelope_has_arrived(last)) tutti_error_free(tutti_envelope_recv(last, &(char){0}, 1, &has_arrived));
    if (!has_arrived && !tutti_is_lost(pool->backend->job, last.peer->peer_info.incarnation)) return true;
    g_array_set_size(pool->sharers, pool->sharers->len - 1);
  }
  return false;
}

/* It has no back end if there is none. */
static tutti_gpu_pool take_unmapped(tutti_gpu *backend, bool *out_has_more) {
  tutti_gpu_pool found = {0};
  TUTTI_LOCK(&backend->imports_lock);
  for (guint i = 0; i < backend->retired->len && !found.backend; i++) {
    if (is_mapped_elsewhere(&g_array_index(backend->retired, tutti_gpu_pool, i))) continue;
    found = g_array_index(backend->retired, tutti_gpu_pool, i);
    g_array_remove_index(backend->retired, i);
  }
  *out_has_more = backend->retired->len > 0;
  return found;
}

void tutti_gpu_release_retired(tutti_gpu *backend, double seconds) {
  enum { PAUSE_US = 500 };
  const int64_t deadline_us = tutti_deadline_us(seconds);
  for (bool has_more = true; has_more;) {
    tutti_gpu_pool pool = take_unmapped(backend, &has_more);
    if (pool.backend)
      tutti_gpu_pool_release(&pool);
    else if (g_get_monotonic_time() >= deadline_us)
      return;
    else if (has_more)
      g_usleep(PAUSE_US);
  }
}

void tutti_gpu_pool_clear(tutti_gpu_pool *pool) {
  tutti_gpu *backend = pool->backend;
  close_imports(pool);
  if (!pool->sharers) {
    tutti_gpu_pool_release(pool);
    return;
  }
  for (guint i = 0; i < pool->sharers->len; i++)
    tutti_envelope_send(g_array_index(pool->sharers, tutti_envelope, i), "", 1);
  pthread_mutex_lock(&backend->imports_lock);
  g_array_append_val(backend->retired, *pool);
  pthread_mutex_unlock(&backend->imports_lock);
  tutti_gpu_release_retired(backend, 0);
}
