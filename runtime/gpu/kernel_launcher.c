/* Fills a stream's work FIFO, launches the kernel on it, and polls for completion. */
#include "runtime/gpu/kernel_launcher.h"

static bool has_fetched(const tutti_gpu_launcher *launcher, int channels, uint64_t position) {
  for (int row = 0; row < launcher->device_count; row++)
    for (int channel = 0; channel < channels; channel++)
      if (__atomic_load_n(&tutti_gpu_report_of(launcher, row, channel)->fetched, __ATOMIC_ACQUIRE) < position)
        return false;
  return true;
}

/* Launches differ in their number of blocks, so each one's acknowledgements are checked separately. */
bool tutti_gpu_has_room(const tutti_gpu_launcher *launcher) {
  if (launcher->launched - launcher->finished == TUTTI_LAUNCHES_IN_FLIGHT) return false;
  const uint64_t half = (uint64_t)launcher->next.capacity / 2;
  const uint64_t reused_below = launcher->next.first - MIN(half, launcher->next.first);
  for (uint64_t launch = launcher->finished; launch < launcher->launched; launch++) {
    const int slot = (int)(launch % TUTTI_LAUNCHES_IN_FLIGHT);
    if (launcher->in_flight[slot].first >= reused_below) break;
    if (!has_fetched(launcher, launcher->in_flight[slot].channels, MIN(launcher->in_flight[slot].end, reused_below)))
      return false;
  }
  return true;
}

static tutti_gpu_work *append_work(tutti_gpu_device *device, int stream, tutti_gpu_work_tag tag) {
  tutti_gpu_queue *queue = &device->queues[stream];
  tutti_gpu_launch *next = &tutti_gpu_launcher_of(device, stream)->next;
  const uint64_t position = next->first + (uint64_t)queue->count++;
  next->count = MAX(next->count, queue->count);
  *tutti_gpu_tag_at(device, stream, position) = tag;
  return (tutti_gpu_work *)&next
      ->descriptors[(int64_t)queue->row * next->capacity + (int64_t)(position % (uint64_t)next->capacity)];
}

/* No fence is needed while only one block has worked since the last fence, because a block runs its work descriptors in
 * order. */
static bool needs_fence(tutti_gpu_queue *queue, const tutti_gpu_work_item *item) {
  queue->fence_pending |= queue->count > 0 && !item->is_independent;
  queue->unfenced_channels = MAX(queue->unfenced_channels, item->work.channels);
  if (!queue->fence_pending || queue->unfenced_channels == 1) return false;
  queue->fence_pending = false;
  queue->unfenced_channels = item->work.channels;
  return true;
}

void tutti_gpu_dispatch_item(tutti_gpu_device *device, int stream) {
  tutti_gpu_queue *queue = &device->queues[stream];
  tutti_gpu_launcher *launcher = tutti_gpu_launcher_of(device, stream);
  tutti_gpu_work_item *item = tutti_gpu_item_at(device, stream, queue->dispatched++);
  item->work.is_fenced = needs_fence(queue, item);
  *append_work(device, stream, item->tag) = item->work;
  queue->launches[item - queue->items] = launcher->launched + 1;
  launcher->follows_dma |= item->deps[TUTTI_DMA_STREAM] > queue->dma_seen;
  queue->dma_seen = item->deps[TUTTI_DMA_STREAM];
  launcher->next.channels = MAX(launcher->next.channels, item->work.channels);
  for (int other = 0; other < TUTTI_KERNEL_STREAMS; other++)
    if (other != stream)
      launcher->wanted[other] = MAX(launcher->wanted[other], tutti_gpu_launches_for(device, other, item->deps[other]));
}

/* Pads the rows of devices that have fewer work descriptors than the others. */
static void pad_rows(tutti_gpu_device_set *device_set, int gpu, int stream) {
  for (tutti_gpu_device *device = device_set->devices; device < device_set->devices + device_set->device_count;
       device++) {
    if (device->gpu != gpu) continue;
    tutti_gpu_queue *queue = &device->queues[stream];
    while (queue->count < device_set->launchers[gpu][stream].next.count)
      *append_work(device, stream, (tutti_gpu_work_tag){0}) = (tutti_gpu_work){0};
    queue->count = queue->unfenced_channels = 0;
    queue->fence_pending = false;
  }
}

static tutti_error *await_other_streams(tutti_gpu_device_set *device_set, tutti_gpu_launcher *launcher) {
  tutti_driver *driver = device_set->backend->driver;
  for (int stream = 0; stream < TUTTI_KERNEL_STREAMS; stream++) {
    const tutti_gpu_launcher *other = &device_set->launchers[launcher->gpu][stream];
    const uint64_t wanted = launcher->wanted[stream];
    if (wanted <= launcher->awaited[stream] || wanted <= other->finished) continue;
    TUTTI_TRY(
        driver->ops->await(driver, launcher->stream, other->in_flight[(wanted - 1) % TUTTI_LAUNCHES_IN_FLIGHT].event));
    launcher->awaited[stream] = wanted;
  }
  return NULL;
}

tutti_error *tutti_gpu_launch_dispatched(tutti_gpu_device_set *device_set, int gpu, int stream) {
  tutti_driver *driver = device_set->backend->driver;
  tutti_gpu_launcher *launcher = &device_set->launchers[gpu][stream];
  tutti_gpu_launch *next = &launcher->next;
  if (!next->count) return NULL;
  pad_rows(device_set, gpu, stream);
  const int slot = (int)(launcher->launched % TUTTI_LAUNCHES_IN_FLIGHT);
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(driver, gpu, &guard));
  TUTTI_TRY(await_other_streams(device_set, launcher));
  /* Recording an event makes the driver issue a system-scope fence, which drops cached copies of what DMA wrote. */
  if (launcher->follows_dma) TUTTI_TRY(driver->ops->record(driver, launcher->stream, launcher->in_flight[slot].event));
  launcher->follows_dma = false;
  TUTTI_TRY(driver->ops->launch(driver, gpu, launcher->stream, launcher->device_count * next->channels, next));
  TUTTI_TRY(driver->ops->record(driver, launcher->stream, launcher->in_flight[slot].event));
  launcher->in_flight[slot].first = next->first;
  launcher->in_flight[slot].channels = next->channels;
  launcher->launched++;
  launcher->in_flight[slot].end = next->first += (uint64_t)next->count;
  next->count = next->channels = 0;
  return NULL;
}

tutti_error *tutti_gpu_poll_launches(tutti_gpu_device_set *device_set, tutti_gpu_launcher *launcher, bool *progressed) {
  while (launcher->finished < launcher->launched) {
    bool is_done;
    TUTTI_TRY(tutti_gpu_is_done(device_set->backend, launcher->gpu, TUTTI_EVENT,
                                launcher->in_flight[launcher->finished % TUTTI_LAUNCHES_IN_FLIGHT].event, &is_done));
    if (!is_done) break;
    launcher->finished++;
    *progressed = true;
  }
  return NULL;
}

uint64_t tutti_gpu_report_checksum(const tutti_gpu_launcher *launcher) {
  uint64_t sum = 0;
  for (int i = 0; launcher->finished < launcher->launched && i < launcher->device_count * launcher->next.max_channels;
       i++) {
    const tutti_gpu_report *report = &launcher->next.reports[i];
    sum += __atomic_load_n(&report->heartbeat, __ATOMIC_RELAXED);
    for (int entry = 0; entry < TUTTI_GPU_TRACE_LENGTH; entry++)
      sum += __atomic_load_n(&report->trace[entry], __ATOMIC_RELAXED);
  }
  return sum;
}
