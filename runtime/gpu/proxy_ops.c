/* What the proxy does for a device set: it forwards FIFOs over connections, and runs the copies that blocks ask for on
 * DMA engines. That leaves the compute units free, and needs no peer's address on the host. */
#include "runtime/gpu/interprocess_link.h"
#include "runtime/gpu/kernel_launcher.h"

struct tutti_gpu_dma {
  tutti_gpu_dma_fifo *fifo;
  int gpu;
  void *engines[TUTTI_GPU_DMA_ENGINES];
  uint64_t started;
};

static tutti_error *start_copies(tutti_driver *driver, tutti_gpu_dma *dma, tutti_gpu_proxy_pass *pass) {
  for (; dma->started < __atomic_load_n(&dma->fifo->posted, __ATOMIC_ACQUIRE); dma->started++) {
    const tutti_gpu_dma_copy *copy = &dma->fifo->copies[dma->started % TUTTI_GPU_DMA_ENGINES];
    g_auto(tutti_device_guard) guard = {0};
    TUTTI_TRY(tutti_device_guard_enter(driver, dma->gpu, &guard));
    TUTTI_TRY(driver->ops->start_dma(driver, dma->engines[dma->started % TUTTI_GPU_DMA_ENGINES], copy->to, copy->to_gpu,
                                     copy->from, copy->from_gpu, copy->bytes));
    pass->has_moved = true;
  }
  return NULL;
}

static tutti_error *complete_copies(tutti_gpu *backend, const tutti_gpu_dma *dma, tutti_gpu_proxy_pass *pass) {
  for (uint64_t done = dma->fifo->completed; done < dma->started;) {
    bool is_done;
    TUTTI_TRY(
        tutti_gpu_is_done(backend, dma->gpu, TUTTI_DMA_ENGINE, dma->engines[done % TUTTI_GPU_DMA_ENGINES], &is_done));
    if (!is_done) break;
    __atomic_store_n(&dma->fifo->completed, ++done, __ATOMIC_RELEASE);
    pass->has_moved = true;
  }
  return NULL;
}

static tutti_error *serve(tutti_gpu_device_set *device_set, tutti_gpu_proxy_pass *pass) {
  for (guint i = 0; i < device_set->dmas->len; i++) {
    TUTTI_TRY(start_copies(device_set->backend->driver, device_set->dmas->pdata[i], pass));
    TUTTI_TRY(complete_copies(device_set->backend, device_set->dmas->pdata[i], pass));
  }
  for (guint i = 0; i < device_set->communicators->len; i++)
    TUTTI_TRY(tutti_gpu_progress_links(device_set->communicators->pdata[i], pass));
  return NULL;
}

/* The kernels' state is read first, so that nothing they posted before they ended is missed. */
static void progress_device_set(void *context, tutti_gpu_proxy_pass *pass) {
  tutti_gpu_device_set *device_set = context;
  if (device_set->limits->aborted) tutti_gpu_set_abort_flag(device_set);
  if (tutti_gpu_is_aborted(device_set)) return;
  pass->is_busy |= device_set->needs_proxy && tutti_gpu_has_running_kernels(device_set);
  tutti_error *error = serve(device_set, pass);
  if (!error) return;
  device_set->proxy_error = error;
  tutti_gpu_set_abort_flag(device_set);
}

tutti_error *tutti_gpu_join_proxy(tutti_gpu_device_set *device_set) {
  return tutti_gpu_proxy_add(device_set->backend->proxy, progress_device_set, device_set);
}

void tutti_gpu_serve_links(tutti_gpu_device_set *device_set, tutti_gpu_communicator *communicator) {
  if (communicator->reach.needs_no_proxy || g_ptr_array_find(device_set->communicators, communicator, NULL)) return;
  tutti_gpu_proxy_pause(device_set->backend->proxy);
  g_ptr_array_add(device_set->communicators, communicator);
  device_set->needs_proxy = true;
  tutti_gpu_proxy_resume(device_set->backend->proxy);
}

int tutti_gpu_unsent_target(const tutti_gpu_device_set *device_set) {
  if (!device_set->communicators->len) return -1;
  int target = -1;
  tutti_gpu_proxy_pause(device_set->backend->proxy);
  for (guint i = 0; i < device_set->communicators->len && target < 0; i++)
    target = tutti_gpu_target_with_data(device_set->communicators->pdata[i]);
  tutti_gpu_proxy_resume(device_set->backend->proxy);
  return target;
}

tutti_error *tutti_gpu_get_dma_fifo(tutti_gpu_device *device, int stream, tutti_gpu_dma_fifo **out_fifo) {
  tutti_gpu_device_set *device_set = device->device_set;
  tutti_gpu_queue *queue = &device->queues[stream];
  if (!queue->dma_fifo) {
    tutti_gpu_dma *dma = tutti_arena_new(device_set->arena, tutti_gpu_dma, 1);
    dma->gpu = device->gpu;
    TUTTI_TRY(tutti_gpu_alloc(&device_set->pool, dma->gpu, TUTTI_HOST_MEMORY, sizeof *dma->fifo, (void **)&dma->fifo));
    for (int i = 0; i < TUTTI_GPU_DMA_ENGINES; i++)
      TUTTI_TRY(tutti_gpu_create(&device_set->pool, dma->gpu, TUTTI_DMA_ENGINE, &dma->engines[i]));
    tutti_gpu_proxy_pause(device_set->backend->proxy);
    g_ptr_array_add(device_set->dmas, dma);
    device_set->needs_proxy = true;
    tutti_gpu_proxy_resume(device_set->backend->proxy);
    queue->dma_fifo = dma->fifo;
  }
  *out_fifo = queue->dma_fifo;
  return NULL;
}

/* The pause waits for a pass that began before the abort. Later ones leave the device set alone. */
void tutti_gpu_drain_dma(tutti_gpu_device_set *device_set, const tutti_wait_limits *limits) {
  tutti_gpu *backend = device_set->backend;
  tutti_gpu_proxy_pause(backend->proxy);
  tutti_gpu_proxy_resume(backend->proxy);
  for (guint i = 0; i < device_set->dmas->len; i++) {
    const tutti_gpu_dma *dma = device_set->dmas->pdata[i];
    for (uint64_t copy = dma->fifo->completed; copy < dma->started && !backend->is_stuck; copy++)
      tutti_error_free(
          tutti_gpu_drain(backend, dma->gpu, TUTTI_DMA_ENGINE, dma->engines[copy % TUTTI_GPU_DMA_ENGINES], limits));
  }
}
