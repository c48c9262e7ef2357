/* A communicator's regions on GPUs: memory that it allocates, and memory that it makes windows of. */
#include "runtime/gpu/backend/endpoint.h"
#include "runtime/gpu/windows.h"

/* The user and the endpoint each have a reference, since either may go first. */
typedef struct region {
  tutti_gpu_pool pool; /* It has no back end if the region is a registration. */
  atomic_bool is_freed;
} region;

tutti_error *tutti_gpu_allocate_region(tutti_endpoint *opaque, int64_t bytes, void **out_address, void **out_handle) {
  const tutti_gpu_endpoint *self = (tutti_gpu_endpoint *)opaque;
  region *made = *out_handle = g_atomic_rc_box_new0(region);
  made->pool = tutti_gpu_pool_create(self->communicator->backend);
  tutti_error *error = tutti_gpu_alloc(&made->pool, self->device->gpu, TUTTI_DEVICE_MEMORY, bytes, out_address);
  if (error) tutti_gpu_free_region(NULL, g_steal_pointer(out_handle));
  return error;
}

void tutti_gpu_free_region(G_GNUC_UNUSED tutti_backend *backend, void *handle) {
  region *gone = handle;
  if (gone->pool.backend) tutti_gpu_pool_clear(&gone->pool);
  gone->is_freed = true;
  g_atomic_rc_box_release(gone);
}

void tutti_gpu_forget_freed_windows(tutti_gpu_endpoint *self) {
  for (guint i = self->regions->len; i > 0; i--) {
    if (!((region *)self->regions->pdata[i - 1])->is_freed) continue;
    g_ptr_array_remove_index(self->regions, i - 1);
    g_array_remove_index(self->windows, i - 1);
  }
}

static tutti_error *await_earlier_calls(const tutti_gpu_endpoint *self) {
  TUTTI_LOCK(&self->device->device_set->lock);
  return tutti_gpu_block_until(self->device, TUTTI_NEEDS_END);
}

/* Ranks end their registrations at different times. So each new one maps all that are left into a new pool, and
 * clearing the old pool unmaps the rest. Earlier calls may still use that. */
static tutti_error *map_windows_again(tutti_gpu_endpoint *self) {
  if (self->communicator->conn_set->is_multi_process) TUTTI_TRY(await_earlier_calls(self));
  tutti_gpu_pool old = self->window_pool;
  self->window_pool = tutti_gpu_pool_create(old.backend);
  tutti_error *error = tutti_gpu_map_windows(self->communicator, self->windows, &self->window_pool);
  tutti_gpu_pool_clear(&old);
  return error;
}

tutti_error *tutti_gpu_register_region(tutti_endpoint *opaque, void *address, int64_t bytes, void **out_handle) {
  tutti_gpu_endpoint *self = (tutti_gpu_endpoint *)opaque;
  TUTTI_LOCK(&self->lock);
  region *made = g_atomic_rc_box_new0(region);
  tutti_gpu_forget_freed_windows(self);
  if (bytes) {
    g_array_append_vals(self->windows, &(tutti_gpu_window){self->args.rank, address, .bytes = bytes}, 1);
    g_ptr_array_add(self->regions, g_atomic_rc_box_acquire(made));
  }
  self->has_registered = true;
  tutti_error *error = map_windows_again(self);
  if (error) tutti_gpu_free_region(NULL, made);
  *out_handle = error ? NULL : made;
  return error;
}
