#include "runtime/gpu/device_set.h"

#include "base/hash.h"
#include "tutti/text.h"

/* Should the host stop watching, a waiting block gives up after twice the timeout and a little more. */
static uint64_t patience_ns(const tutti_watch *watch) {
  return (uint64_t)MIN((2 * watch->timeout_seconds + 10) * 1e9, 0x1p62);
}

/* What DMA engines cannot do for the memcpy kind, a kernel does on the collective stream. */
int tutti_gpu_kernel_stream(const tutti_start *start) {
  return tutti_stream_id(start->is_async,
                         start->stream_kind == TUTTI_STREAM_MEMCPY ? TUTTI_STREAM_COLLECTIVE : start->stream_kind);
}

static int find_streams(const tutti_plan *plan, bool *is_used) {
  int count = is_used[TUTTI_MAIN_STREAM] = true;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    if (thunk->kind != TUTTI_THUNK_START) continue;
    count += !is_used[tutti_gpu_kernel_stream(&thunk->start)];
    is_used[tutti_gpu_kernel_stream(&thunk->start)] = true;
  }
  return count;
}

static tutti_error *ask_free_bytes(tutti_driver *driver, int gpu, int64_t *out_bytes) {
  g_auto(tutti_visit) visit = {0};
  TUTTI_TRY(tutti_visit_gpu(driver, gpu, &visit));
  return driver->ops->free_bytes(driver, out_bytes);
}

int64_t tutti_gpu_spare_bytes(tutti_backend *base, int devices) {
  tutti_driver *driver = ((tutti_gpu *)base)->driver;
  int64_t least = INT64_MAX;
  for (int gpu = 0; gpu < MIN(driver->gpu_count, devices); gpu++) {
    int64_t free = 0;
    tutti_error_free(ask_free_bytes(driver, gpu, &free)); /* A GPU that does not answer has no room. */
    least = MIN(least, free);
  }
  return least / tutti_divide_up(devices, driver->gpu_count);
}

/* Blocks wait for each other, so all that can be launched together must also fit together. */
static tutti_error *check_room(tutti_gpu_fleet *fleet, int gpu, int devices, int streams, int64_t bytes_each) {
  tutti_driver *driver = fleet->backend->driver;
  const int resident = driver->traits[gpu].resident_blocks;
  if (devices > 1 && fleet->share->crew->size > 1)
    return tutti_fail(
        TUTTI_ERROR_RESOURCE,
        "across processes each device needs a GPU of its own, but %d of this process's would share GPU %d of %d",
        devices, gpu, driver->gpu_count);
  if (devices > resident / streams)
    return tutti_fail(TUTTI_ERROR_RESOURCE,
                      "GPU %d runs %d blocks at once, too few for %d devices with %d stream%s each", gpu, resident,
                      devices, streams, streams == 1 ? "" : "s");
  fleet->most_channels = MIN(fleet->most_channels, resident / streams / devices);
  int64_t free;
  TUTTI_TRY(ask_free_bytes(driver, gpu, &free));
  if (bytes_each <= free / devices) return NULL;
  return tutti_fail(TUTTI_ERROR_RESOURCE, "buffers of %s on each of %d devices exceed the %s that GPU %d has free",
                    tutti_bytes_label(bytes_each).text, devices, tutti_bytes_label(free).text, gpu);
}

/* The FIFO holds two queues' worth, so that one launch can be filled while another runs. */
static tutti_error *open_launcher(tutti_gpu_fleet *fleet, int gpu, int stream, int devices) {
  tutti_gpu_launcher *launcher = &fleet->launchers[gpu][stream];
  tutti_gpu_launch *next = &launcher->next;
  *launcher = (tutti_gpu_launcher){gpu, devices, .stream = fleet->backend->cards[gpu].streams[stream]};
  *next = (tutti_gpu_launch){.control = fleet->control,
                             .patience_ns = patience_ns(fleet->watch),
                             .capacity = 2 * fleet->backend->tuning.queue_length,
                             .most_channels = fleet->most_channels,
                             .threads = fleet->backend->driver->threads};
  TUTTI_TRY(tutti_gpu_take(&fleet->pool, gpu, TUTTI_HOST_MEMORY,
                           (int64_t)sizeof *next->works * devices * next->capacity, (void **)&next->works));
  TUTTI_TRY(tutti_gpu_take(&fleet->pool, gpu, TUTTI_HOST_MEMORY,
                           (int64_t)sizeof *next->reports * devices * next->most_channels, (void **)&next->reports));
  TUTTI_TRY(tutti_gpu_take(&fleet->pool, gpu, TUTTI_DEVICE_MEMORY, (int64_t)sizeof *next->arrivals * devices,
                           (void **)&next->arrivals));
  for (int i = 0; i < TUTTI_LAUNCHES_IN_FLIGHT; i++)
    TUTTI_TRY(tutti_gpu_create(&fleet->pool, gpu, TUTTI_EVENT, &launcher->in_flight[i].event));
  return NULL;
}

static void place_devices(tutti_gpu_fleet *fleet, const bool *is_used) {
  const int length = fleet->backend->tuning.queue_length;
  int rows[TUTTI_MOST_GPUS] = {0};
  fleet->device_count = fleet->share->end - fleet->share->first;
  fleet->devices = g_new0(tutti_gpu_device, fleet->device_count);
  for (int i = 0; i < fleet->device_count; i++) {
    tutti_gpu_device *device = &fleet->devices[i];
    const int gpu = tutti_gpu_of(fleet->backend, tutti_plan_global_id(fleet->plan, fleet->share->first + i));
    const int row = rows[gpu]++;
    *device = (tutti_gpu_device){fleet, gpu, .need = TUTTI_NEEDS_NOTHING};
    for (int stream = 0; stream < TUTTI_KERNEL_STREAMS; stream++)
      if (is_used[stream])
        device->queues[stream] = (tutti_gpu_queue){g_new(tutti_gpu_item, length), g_new0(uint64_t, length), .row = row,
                                                   .labels = g_new0(tutti_gpu_label, 4 * length)};
  }
}

/* All ranks must cut their data alike, and they can reach each other's GPUs only if they number them alike. */
static tutti_error *agree_with_crew(tutti_gpu_fleet *fleet) {
  const tutti_crew *crew = fleet->share->crew;
  const tutti_driver *driver = fleet->backend->driver;
  struct {
    uint64_t most_channels, gpus;
  } own = {(uint64_t)fleet->most_channels, 0}, other;
  for (int gpu = 0; gpu < driver->gpu_count; gpu++) own.gpus = tutti_mix_text(own.gpus, driver->gpus[gpu].pci_address);
  g_autoptr(GPtrArray) all = NULL;
  TUTTI_TRY(tutti_crew_meet(crew, &own, sizeof own, &all));
  fleet->backend->shares_gpus = true;
  for (int i = 0; i < crew->size; i++) {
    TUTTI_TRY(tutti_read_contribution(all, i, crew->members[i], &other, sizeof other));
    fleet->most_channels = (int)CLAMP(other.most_channels, 1, (uint64_t)fleet->most_channels);
    int first = 0;
    while (crew->members[first]->card.host != crew->members[i]->card.host) first++;
    const uint64_t gpus = other.gpus;
    TUTTI_TRY(tutti_read_contribution(all, first, crew->members[first], &other, sizeof other));
    fleet->backend->shares_gpus &= gpus == other.gpus;
  }
  return NULL;
}

static tutti_error *set_up(tutti_gpu_fleet *fleet, int64_t bytes_each) {
  const int gpus = fleet->backend->driver->gpu_count;
  bool is_used[TUTTI_KERNEL_STREAMS] = {0};
  int devices[TUTTI_MOST_GPUS] = {0};
  const int streams = find_streams(fleet->plan, is_used);
  for (int i = fleet->share->first; i < fleet->share->end; i++)
    devices[tutti_gpu_of(fleet->backend, tutti_plan_global_id(fleet->plan, i))]++;
  for (int gpu = 0; gpu < gpus; gpu++)
    if (devices[gpu]) TUTTI_TRY(check_room(fleet, gpu, devices[gpu], streams, bytes_each));
  TUTTI_TRY(agree_with_crew(fleet));
  place_devices(fleet, is_used);
  if (!fleet->device_count) return NULL;
  TUTTI_TRY(tutti_gpu_take(&fleet->pool, fleet->devices->gpu, TUTTI_HOST_MEMORY, sizeof *fleet->control,
                           (void **)&fleet->control));
  for (int gpu = 0; gpu < gpus; gpu++)
    for (int stream = 0; devices[gpu] && stream < TUTTI_KERNEL_STREAMS; stream++)
      if (is_used[stream]) TUTTI_TRY(open_launcher(fleet, gpu, stream, devices[gpu]));
  return NULL;
}

tutti_error *tutti_gpu_open_fleet(tutti_backend *base, const tutti_portion *share, int64_t bytes_each,
                                  tutti_fleet **out_fleet) {
  tutti_gpu *backend = (tutti_gpu *)base;
  tutti_gpu_fleet *fleet = g_new(tutti_gpu_fleet, 1);
  *fleet = (tutti_gpu_fleet){backend,
                             share,
                             share->plan,
                             share->watch,
                             tutti_gpu_pool_create(backend),
                             tutti_arena_create(),
                             g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                                   (GDestroyNotify)tutti_schedules_free),
                             .most_channels = backend->tuning.channels,
                             .launchers = g_malloc0_n((gsize)backend->driver->gpu_count, sizeof *fleet->launchers)};
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++) fleet->constants[gpu] = g_hash_table_new(NULL, NULL);
  pthread_mutex_init(&fleet->lock, NULL);
  pthread_cond_init(&fleet->changed, NULL);
  tutti_error *error = set_up(fleet, bytes_each);
  if (error) tutti_gpu_close_fleet((tutti_fleet *)fleet);
  *out_fleet = error ? NULL : (tutti_fleet *)fleet;
  return error;
}

void tutti_gpu_close_fleet(tutti_fleet *opaque) {
  tutti_gpu_fleet *fleet = (tutti_gpu_fleet *)opaque;
  for (int i = 0; i < fleet->device_count; i++) {
    for (tutti_gpu_queue *queue = fleet->devices[i].queues; queue < fleet->devices[i].queues + TUTTI_GPU_STREAMS;
         queue++) {
      g_free(queue->items);
      g_free(queue->launches);
      g_free(queue->labels);
    }
    tutti_error_free(fleet->devices[i].error);
  }
  for (int gpu = 0; gpu < fleet->backend->driver->gpu_count; gpu++) g_hash_table_unref(fleet->constants[gpu]);
  tutti_gpu_pool_clear(&fleet->pool);
  pthread_cond_destroy(&fleet->changed);
  pthread_mutex_destroy(&fleet->lock);
  g_hash_table_unref(fleet->schedules);
  tutti_arena_free(fleet->arena);
  g_free(fleet->launchers);
  g_free(fleet->devices);
  g_free(fleet);
}

tutti_error *tutti_gpu_open_device(tutti_fleet *opaque, int index, char **out_bases, tutti_device **out_device) {
  tutti_gpu_fleet *fleet = (tutti_gpu_fleet *)opaque;
  tutti_gpu_device *device = &fleet->devices[index - fleet->share->first];
  *out_device = (tutti_device *)device;
  for (int i = 0; i < fleet->plan->allocation_count; i++)
    TUTTI_TRY(tutti_gpu_take(&fleet->pool, device->gpu, TUTTI_DEVICE_MEMORY, fleet->plan->allocations[i],
                             (void **)&out_bases[i]));
  return NULL;
}
