/* Checks that a device set fits its GPUs, and allocates its queues and work FIFOs. */
#include "runtime/gpu/device_set.h"

#include "base/names.h"

static int devices_on(const tutti_gpu_device_set_args *args, int gpu) {
  int count = 0;
  for (int i = 0; i < args->count; i++) count += args->gpus[i] == gpu;
  return count;
}

/* Blocks wait for each other, so all that can be launched together must be resident together. */
tutti_error *tutti_gpu_fit_channels(tutti_gpu *backend, const tutti_gpu_device_set_args *args, int *max_channels) {
  const int streams = __builtin_popcount(args->streams);
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++) {
    const int devices = devices_on(args, gpu);
    if (!devices) continue;
    TUTTI_TRY(tutti_gpu_set_up(backend, gpu));
    const int resident = backend->driver->traits[gpu].resident_blocks;
    if (devices > resident / streams)
      return tutti_fail(TUTTI_ERROR_RESOURCE,
                        "GPU %d runs %d blocks at once, too few for %d devices with %d stream%s each", gpu, resident,
                        devices, streams, tutti_plural(streams));
    *max_channels = MIN(*max_channels, resident / streams / devices);
  }
  return NULL;
}

/* The work FIFO is twice as long as a queue, so that one launch can be filled while another runs. */
static tutti_error *open_launcher(tutti_gpu_device_set *device_set, int gpu, int stream, int devices) {
  tutti_gpu_launcher *launcher = &device_set->launchers[gpu][stream];
  tutti_gpu_launch *next = &launcher->next;
  tutti_gpu_pool *pool = &device_set->pool;
  launcher->gpu = gpu;
  launcher->device_count = devices;
  *next = (tutti_gpu_launch){.control = device_set->control,
                             .capacity = 2 * device_set->backend->tuning.queue_length,
                             .max_channels = device_set->max_channels,
                             .threads = device_set->backend->driver->threads};
  launcher->in_flight = tutti_arena_new(device_set->arena, tutti_gpu_launch_record, (size_t)next->capacity);
  TUTTI_TRY(tutti_gpu_alloc(pool, gpu, TUTTI_HOST_MEMORY, (int64_t)sizeof *next->descriptors * devices * next->capacity,
                            (void **)&next->descriptors));
  TUTTI_TRY(tutti_gpu_alloc(pool, gpu, TUTTI_HOST_MEMORY, (int64_t)sizeof *next->reports * devices * next->max_channels,
                            (void **)&next->reports));
  TUTTI_TRY(tutti_gpu_alloc(pool, gpu, TUTTI_DEVICE_MEMORY, (int64_t)sizeof *next->arrivals * devices,
                            (void **)&next->arrivals));
  for (int i = 0; i < next->capacity; i++)
    TUTTI_TRY(tutti_gpu_create(pool, gpu, TUTTI_EVENT, &launcher->in_flight[i].event));
  return NULL;
}

static void create_devices(tutti_gpu_device_set *device_set, const tutti_gpu_device_set_args *args) {
  const int length = device_set->backend->tuning.queue_length;
  int rows[TUTTI_MAX_GPUS] = {0};
  for (int i = 0; i < args->count; i++) {
    tutti_gpu_device *device = &device_set->devices[i];
    const int row = rows[args->gpus[i]]++;
    *device = (tutti_gpu_device){device_set, args->gpus[i], .need = TUTTI_NEEDS_NOTHING};
    for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
      if (args->streams >> stream & 1)
        device->queues[stream] = (tutti_gpu_queue){g_new(tutti_gpu_work_item, length), g_new0(uint64_t, length),
                                                   .row = row, .tags = g_new0(tutti_gpu_work_tag, 4 * length)};
  }
}

tutti_error *tutti_gpu_device_set_init(tutti_gpu_device_set *device_set, tutti_gpu *backend,
                                       const tutti_gpu_device_set_args *args, int max_channels) {
  *device_set = (tutti_gpu_device_set){backend,
                                       args->local,
                                       args->limits,
                                       tutti_gpu_pool_create(backend),
                                       tutti_arena_create(),
                                       max_channels,
                                       args->count,
                                       g_new0(tutti_gpu_device, args->count),
                                       g_malloc0_n((gsize)backend->driver->gpu_count, sizeof *device_set->launchers),
                                       .dmas = g_ptr_array_new(),
                                       .communicators = g_ptr_array_new(),
                                       .partners = g_ptr_array_sized_new((guint)args->count)};
  pthread_mutex_init(&device_set->lock, NULL);
  pthread_cond_init(&device_set->changed, NULL);
  create_devices(device_set, args);
  if (!args->count) return NULL;
  TUTTI_TRY(tutti_gpu_alloc(&device_set->pool, *args->gpus, TUTTI_HOST_MEMORY, sizeof *device_set->control,
                            (void **)&device_set->control));
  for (int i = 0; i < args->count; i++)
    TUTTI_TRY(tutti_gpu_alloc(&device_set->pool, args->gpus[i], TUTTI_DEVICE_MEMORY, TUTTI_GPU_PADDING,
                              (void **)&device_set->devices[i].spare));
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++)
    for (int stream = 0, devices = devices_on(args, gpu); devices && stream < TUTTI_GPU_STREAMS; stream++)
      if (args->streams >> stream & 1) TUTTI_TRY(open_launcher(device_set, gpu, stream, devices));
  return tutti_gpu_join_proxy(device_set);
}

void tutti_gpu_device_set_clear(tutti_gpu_device_set *device_set) {
  tutti_gpu_proxy_remove(device_set->backend->proxy, device_set);
  for (tutti_gpu_device *device = device_set->devices; device < device_set->devices + device_set->device_count;
       device++) {
    for (tutti_gpu_queue *queue = device->queues; queue < device->queues + TUTTI_GPU_STREAMS; queue++) {
      g_free(queue->items);
      g_free(queue->launches);
      g_free(queue->tags);
    }
    tutti_error_free(device->error);
  }
  tutti_error_free(device_set->proxy_error);
  tutti_gpu_pool_clear(&device_set->pool);
  pthread_cond_destroy(&device_set->changed);
  pthread_mutex_destroy(&device_set->lock);
  g_ptr_array_unref(device_set->dmas);
  g_ptr_array_unref(device_set->communicators);
  g_ptr_array_unref(device_set->partners);
  tutti_arena_free(device_set->arena);
  g_free(device_set->launchers);
  g_free(device_set->devices);
}
