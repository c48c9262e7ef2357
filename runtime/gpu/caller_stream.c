/* Runs an executable on the caller's stream instead of the back end's main stream. */
#include "runtime/gpu/device_set.h"

/* All launches are complete between runs, so the new stream need not wait for the old one. */
void tutti_gpu_use_stream(tutti_device_set *opaque, int gpu, void *stream) {
  tutti_gpu_device_set *device_set = (tutti_gpu_device_set *)opaque;
  device_set->launchers[gpu][TUTTI_MAIN_STREAM].stream =
      stream ? stream : device_set->backend->contexts[gpu].streams[TUTTI_MAIN_STREAM];
}

/* The host waits, rather than the other streams, because compute thunks and DMA engines also read the inputs. */
tutti_error *tutti_gpu_await_streams(tutti_device_set *opaque) {
  tutti_gpu_device_set *device_set = (tutti_gpu_device_set *)opaque;
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++) {
    void *stream = device_set->launchers[gpu][TUTTI_MAIN_STREAM].stream;
    tutti_wait wait = {0};
    for (bool is_done = !stream || stream == device_set->backend->contexts[gpu].streams[TUTTI_MAIN_STREAM]; !is_done;) {
      tutti_error *error = tutti_gpu_is_done(device_set->backend, gpu, TUTTI_STREAM, stream, &is_done);
      if (!error && !is_done) error = tutti_wait_more(&wait, device_set->limits);
      if (error) return tutti_error_prefix(error, "waiting for earlier work in your stream on GPU %d", gpu);
    }
  }
  return NULL;
}
