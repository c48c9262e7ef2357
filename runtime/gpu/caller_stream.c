/* A caller's stream in place of the main one. */
#include "runtime/gpu/device_set.h"

/* Between runs every launch is complete, so none has to be ordered before the new stream's. */
void tutti_gpu_use_stream(tutti_fleet *opaque, int gpu, void *stream) {
  tutti_gpu_fleet *fleet = (tutti_gpu_fleet *)opaque;
  fleet->launchers[gpu][TUTTI_MAIN_STREAM].stream =
      stream ? stream : fleet->backend->cards[gpu].streams[TUTTI_MAIN_STREAM];
}

/* The host waits, rather than the other streams, since compute thunks and DMA engines read the inputs too. */
tutti_error *tutti_gpu_await_streams(tutti_fleet *opaque) {
  tutti_gpu_fleet *fleet = (tutti_gpu_fleet *)opaque;
  for (int gpu = 0; gpu < fleet->backend->driver->gpu_count; gpu++) {
    void *stream = fleet->launchers[gpu][TUTTI_MAIN_STREAM].stream;
    tutti_wait wait = {0};
    for (bool is_done = !stream || stream == fleet->backend->cards[gpu].streams[TUTTI_MAIN_STREAM]; !is_done;) {
      tutti_error *error = tutti_gpu_is_done(fleet->backend, gpu, TUTTI_STREAM, stream, &is_done);
      if (!error && !is_done) error = tutti_wait_more(&wait, fleet->watch);
      if (error) return tutti_error_prefix(error, "waiting for earlier work in your stream on GPU %d", gpu);
    }
  }
  return NULL;
}
