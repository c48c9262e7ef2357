/* Copies between the host and a GPU. They go through pinned memory, because with pageable memory the driver may block
 * without a limit. */
#include <string.h>

#include "runtime/gpu/context.h"

tutti_error *tutti_gpu_is_done(tutti_gpu *backend, int gpu, tutti_object_kind kind, void *object, bool *out_is_done) {
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(backend->driver, gpu, &guard));
  return backend->driver->ops->is_done(backend->driver, kind, object, out_is_done);
}

/* After a GPU fault nothing runs and every query fails. One failed query does not prove a fault, so this stops at the
 * second. */
tutti_error *tutti_gpu_drain(tutti_gpu *backend, int gpu, tutti_object_kind kind, void *object,
                             const tutti_wait_limits *limits) {
  g_autoptr(tutti_error) failure = NULL;
  tutti_wait wait = {0};
  for (bool is_done = false; !is_done;) {
    g_autoptr(tutti_error) error = tutti_gpu_is_done(backend, gpu, kind, object, &is_done);
    if (error && failure) break;
    if (error) failure = g_steal_pointer(&error);
    tutti_error *late = is_done ? NULL : tutti_wait_more(&wait, limits);
    if (!late) continue;
    backend->is_stuck = true;
    return tutti_error_prefix(late, "GPU %d does not respond", gpu);
  }
  return g_steal_pointer(&failure);
}

/* `from` is NULL for zeros. */
static tutti_error *copy_and_wait(tutti_gpu *backend, int gpu, void *to, const void *from, int64_t bytes) {
  tutti_driver *driver = backend->driver;
  void *stream = backend->contexts[gpu].transfer_stream;
  if (backend->is_stuck)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "a GPU has stopped responding, so this runtime can no longer be used");
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(driver, gpu, &guard));
  TUTTI_TRY(from ? driver->ops->copy(driver, stream, to, from, bytes) : driver->ops->zero(driver, stream, to, bytes));
  return tutti_gpu_drain(backend, gpu, TUTTI_STREAM, stream, &backend->transfer_limits);
}

static tutti_error *transfer(tutti_gpu *backend, int gpu, char *to, const char *from, int64_t bytes, bool is_upload) {
  char *buffer = backend->contexts[gpu].transfer_buffer;
  tutti_error *error = NULL;
  TUTTI_LOCK(&backend->contexts[gpu].transfer_lock);
  for (int64_t done = 0; done < bytes && !error; done += TUTTI_TRANSFER_BYTES) {
    const int64_t count = MIN(bytes - done, TUTTI_TRANSFER_BYTES);
    if (is_upload && !backend->is_stuck) memcpy(buffer, from + done, (size_t)count);
    error = copy_and_wait(backend, gpu, is_upload ? to + done : buffer, is_upload ? buffer : from + done, count);
    if (!is_upload && !error) memcpy(to + done, buffer, (size_t)count);
  }
  return error;
}

tutti_error *tutti_gpu_upload(tutti_gpu *backend, int gpu, void *to, const void *from, int64_t bytes) {
  return transfer(backend, gpu, to, from, bytes, true);
}

tutti_error *tutti_gpu_download(tutti_gpu *backend, int gpu, void *to, const void *from, int64_t bytes) {
  return transfer(backend, gpu, to, from, bytes, false);
}

tutti_error *tutti_gpu_zero(tutti_gpu *backend, int gpu, void *to, int64_t bytes) {
  TUTTI_LOCK(&backend->contexts[gpu].transfer_lock);
  return copy_and_wait(backend, gpu, to, NULL, bytes);
}
