/* Sets up a GPU and its streams when they are first needed. Each stream may take one of the few hardware queues that
 * all processes share. */
#include "runtime/gpu/bind_schedule.h"

tutti_error *tutti_gpu_set_up(tutti_gpu *backend, int gpu) {
  tutti_gpu_context *context = &backend->contexts[gpu];
  TUTTI_LOCK(&backend->lock);
  if (context->clear_channels) return NULL;
  TUTTI_TRY(backend->driver->ops->set_up(backend->driver, gpu));
  if (!context->transfer_buffer)
    TUTTI_TRY(tutti_gpu_alloc(&backend->pool, gpu, TUTTI_HOST_MEMORY, TUTTI_TRANSFER_BYTES,
                              (void **)&context->transfer_buffer));
  if (!context->transfer_stream)
    TUTTI_TRY(tutti_gpu_create(&backend->pool, gpu, TUTTI_STREAM, &context->transfer_stream));
  return tutti_gpu_make_local_schedules(backend, gpu);
}

tutti_error *tutti_gpu_get_stream(tutti_gpu *backend, int gpu, int stream, void **out_stream) {
  void **known = &backend->contexts[gpu].streams[stream];
  TUTTI_LOCK(&backend->lock);
  tutti_error *error = *known ? NULL : tutti_gpu_create(&backend->pool, gpu, TUTTI_STREAM, known);
  *out_stream = *known;
  return error;
}
