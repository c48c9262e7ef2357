#include <string.h>

#include "runtime/gpu/context.h"
#include "tutti/text.h"

enum { ALIGNMENT = 256, SMALLEST_SLAB = 64 << 10, LARGEST_SLAB = 64 << 20 };

typedef struct holding {
  int gpu;
  bool is_memory;
  int kind; /* Of memory, or of object. */
  void *handle;
  int64_t bytes, used;
  uint64_t owner, slab; /* Not 0 if it is imported. */
} holding;

tutti_gpu_pool tutti_gpu_pool_create(tutti_gpu *backend) {
  return (tutti_gpu_pool){backend, g_array_new(FALSE, FALSE, sizeof(holding))};
}

static tutti_error *acquire(tutti_gpu_pool *pool, holding wanted, holding **out_holding) {
  tutti_driver *driver = pool->backend->driver;
  g_auto(tutti_visit) visit = {0};
  TUTTI_TRY(tutti_visit_gpu(driver, wanted.gpu, &visit));
  TUTTI_TRY(wanted.is_memory ? driver->ops->allocate(driver, wanted.kind, wanted.bytes, &wanted.handle)
                             : driver->ops->create(driver, wanted.kind, &wanted.handle));
  g_array_append_val(pool->holdings, wanted);
  *out_holding = &g_array_index(pool->holdings, holding, pool->holdings->len - 1);
  return NULL;
}

/* A slab counts as full until it is zeroed. */
static tutti_error *add_slab(tutti_gpu_pool *pool, int gpu, tutti_memory_kind kind, int64_t bytes, holding **out_slab) {
  tutti_error *error = acquire(pool, (holding){gpu, true, kind, .bytes = bytes, .used = bytes}, out_slab);
  if (error)
    return tutti_surely(tutti_error_prefix(error, "allocating %s %s GPU %d", tutti_bytes_label(bytes).text,
                                           kind == TUTTI_HOST_MEMORY ? "of pinned memory for" : "on", gpu));
  if (kind == TUTTI_HOST_MEMORY)
    memset((*out_slab)->handle, 0, (size_t)bytes);
  else
    TUTTI_TRY(tutti_gpu_zero(pool->backend, gpu, (*out_slab)->handle, bytes));
  (*out_slab)->used = 0;
  return NULL;
}

/* Drivers allocate slowly, so small requests share slabs, each as large as all before it. */
tutti_error *tutti_gpu_take(tutti_gpu_pool *pool, int gpu, tutti_memory_kind kind, int64_t bytes, void **out_memory) {
  bytes = tutti_round_up(MAX(bytes, 1), ALIGNMENT);
  holding *slab = NULL;
  int64_t held = 0;
  for (guint i = 0; i < pool->holdings->len && !slab; i++) {
    holding *each = &g_array_index(pool->holdings, holding, i);
    if (!each->is_memory || each->gpu != gpu || each->kind != (int)kind) continue;
    held += each->bytes;
    if (bytes <= each->bytes - each->used) slab = each;
  }
  if (!slab) TUTTI_TRY(add_slab(pool, gpu, kind, MAX(bytes, CLAMP(held, SMALLEST_SLAB, LARGEST_SLAB)), &slab));
  *out_memory = (char *)slab->handle + slab->used;
  slab->used += bytes;
  return NULL;
}

static const holding *slab_of(const tutti_gpu_pool *pool, const void *memory) {
  const holding *slab = (const holding *)pool->holdings->data;
  while ((uintptr_t)memory - (uintptr_t)slab->handle >= (uintptr_t)slab->bytes) slab++;
  return slab;
}

const char *tutti_gpu_slab_end(const tutti_gpu_pool *pool, const void *memory) {
  const holding *slab = slab_of(pool, memory);
  return (const char *)slab->handle + slab->bytes;
}

tutti_error *tutti_gpu_export_memory(const tutti_gpu_pool *pool, const void *memory, uint64_t owner,
                                     tutti_gpu_export *out_export) {
  tutti_driver *driver = pool->backend->driver;
  const holding *slab = slab_of(pool, memory);
  *out_export = (tutti_gpu_export){
      .owner = owner, (uintptr_t)slab->handle, (uint64_t)slab->bytes, (uintptr_t)memory - (uintptr_t)slab->handle};
  g_auto(tutti_visit) visit = {0};
  TUTTI_TRY(tutti_visit_gpu(driver, slab->gpu, &visit));
  return driver->ops->export_memory(driver, slab->handle, &out_export->handle);
}

tutti_error *tutti_gpu_import_memory(tutti_gpu_pool *pool, int gpu, const tutti_gpu_export *export, void **out_memory) {
  tutti_driver *driver = pool->backend->driver;
  holding import = {gpu, .owner = export->owner, .slab = export->slab};
  for (guint i = 0; i < pool->holdings->len; i++) {
    const holding *each = &g_array_index(pool->holdings, holding, i);
    if (each->gpu == gpu && each->owner == import.owner && each->slab == import.slab) import.handle = each->handle;
  }
  if (!import.handle) {
    g_auto(tutti_visit) visit = {0};
    TUTTI_TRY(tutti_visit_gpu(driver, gpu, &visit));
    TUTTI_TRY(driver->ops->import_memory(driver, &export->handle, &import.handle));
    g_array_append_val(pool->holdings, import);
  }
  *out_memory = (char *)import.handle + export->offset;
  return NULL;
}

tutti_error *tutti_gpu_keep(tutti_gpu_pool *pool, int gpu, const void *data, int64_t bytes, const void **out_copy) {
  void *copy;
  TUTTI_TRY(tutti_gpu_take(pool, gpu, TUTTI_DEVICE_MEMORY, bytes, &copy));
  TUTTI_TRY(tutti_gpu_upload(pool->backend, gpu, copy, data, bytes));
  *out_copy = copy;
  return NULL;
}

tutti_error *tutti_gpu_create(tutti_gpu_pool *pool, int gpu, tutti_object_kind kind, void **out_object) {
  holding *made;
  TUTTI_TRY(acquire(pool, (holding){gpu, false, .kind = kind}, &made));
  *out_object = made->handle;
  return NULL;
}

static void give_back(tutti_driver *driver, const holding *each) {
  g_auto(tutti_visit) visit = {0};
  tutti_error_free(
      tutti_visit_gpu(driver, each->gpu, &visit)); /* A handle names its GPU, so it is worth trying anyway. */
  if (each->slab)
    driver->ops->release_import(driver, each->handle);
  else if (each->is_memory)
    driver->ops->release(driver, each->kind, each->handle);
  else
    driver->ops->destroy(driver, each->kind, each->handle);
}

void tutti_gpu_pool_clear(tutti_gpu_pool *pool) {
  for (guint i = pool->holdings->len; i > 0 && !pool->backend->is_stuck; i--)
    give_back(pool->backend->driver, &g_array_index(pool->holdings, holding, i - 1));
  g_array_unref(pool->holdings);
}
