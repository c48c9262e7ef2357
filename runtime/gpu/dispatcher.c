/* The dispatcher: decides which work items can be launched, and when a blocked device can continue. */
#include "runtime/gpu/dma_collective.h"
#include "runtime/gpu/kernel_launcher.h"

enum { POLL_INTERVAL_US = 1000 };

static bool are_complete(const tutti_gpu_device *device, int stream, uint64_t items) {
  if (device->queues[stream].dispatched < items) return false;
  return stream == TUTTI_DMA_STREAM ||
         tutti_gpu_launches_for(device, stream, items) <= tutti_gpu_launcher_of(device, stream)->finished;
}

bool tutti_gpu_has_results(const tutti_gpu_device *device) {
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
    if (!are_complete(device, stream,
                      stream == TUTTI_MAIN_STREAM ? device->queues[stream].enqueued : device->joined[stream]))
      return false;
  return true;
}

/* A kernel can wait for another through an event, so its dependencies need only be dispatched. DMA has no events, so
 * its dependencies must be complete. */
const tutti_gpu_work_item *tutti_gpu_ready_item(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_queue *queue = &device->queues[stream];
  if (queue->dispatched == queue->enqueued) return NULL;
  const tutti_gpu_work_item *item = tutti_gpu_item_at(device, stream, queue->dispatched);
  for (int other = 0; other < TUTTI_GPU_STREAMS; other++)
    if (stream == TUTTI_DMA_STREAM ? !are_complete(device, other, item->deps[other])
                                   : device->queues[other].dispatched < item->deps[other])
      return NULL;
  return item->starts_launch && queue->count ? NULL : item;
}

/* This does not compare thunks, because ranks in different branches reach one collective through different thunks. */
static bool is_same_collective(const tutti_gpu_work_item *a, const tutti_gpu_work_item *b) {
  return a->tag.group->key == b->tag.group->key && a->tag.group->signature == b->tag.group->signature &&
         a->tag.group->steps == b->tag.group->steps && a->work.schedule.total_bytes == b->work.schedule.total_bytes;
}

int tutti_gpu_missing_rank(const tutti_gpu_work_item *item, int stream) {
  const tutti_gpu_launch_group *group = item->tag.group;
  for (int rank = 0; rank < group->key->size; rank++) {
    if (!group->devices[rank]) continue;
    const tutti_gpu_work_item *other = tutti_gpu_ready_item(group->devices[rank], stream);
    if (!other || !other->needs_group || !is_same_collective(item, other)) return rank;
  }
  return -1;
}

static bool dispatch_next(tutti_gpu_device *device, int stream, const bool *has_room) {
  const tutti_gpu_work_item *item = tutti_gpu_ready_item(device, stream);
  if (!item) return false;
  const tutti_gpu_launch_group *group = item->needs_group ? item->tag.group : NULL;
  if (group && tutti_gpu_missing_rank(item, stream) >= 0) return false;
  tutti_gpu_device *const *devices = group ? group->devices : &device;
  const int count = group ? group->key->size : 1;
  for (int rank = 0; rank < count; rank++)
    if (devices[rank] && !has_room[devices[rank]->gpu]) return false;
  for (int rank = 0; rank < count; rank++)
    if (devices[rank]) tutti_gpu_dispatch_item(devices[rank], stream);
  return true;
}

/* Launches all ready items, in one kernel on each GPU. A GPU with a full FIFO must not delay the others: it may be
 * waiting for a process that waits for one of them. */
static tutti_error *launch_stream(tutti_gpu_device_set *device_set, int stream, bool *progressed) {
  const int gpus = device_set->backend->driver->gpu_count;
  bool has_room[TUTTI_MAX_GPUS];
  for (int gpu = 0; gpu < gpus; gpu++) has_room[gpu] = tutti_gpu_has_room(&device_set->launchers[gpu][stream]);
  for (bool any_dispatched = true; any_dispatched;) {
    any_dispatched = false;
    for (int i = 0; i < device_set->device_count; i++)
      while (dispatch_next(&device_set->devices[i], stream, has_room)) any_dispatched = *progressed = true;
  }
  for (int gpu = 0; gpu < gpus; gpu++) TUTTI_TRY(tutti_gpu_launch_dispatched(device_set, gpu, stream));
  return NULL;
}

/* Waking a thread costs more than an item does. So it sleeps until its queue is half empty, unless nothing is in
 * flight. */
static bool need_is_met(const tutti_gpu_device *device, bool is_idle) {
  if (device->need >= 0) {
    const uint64_t length = (uint64_t)device->device_set->backend->tuning.queue_length;
    const uint64_t waiting = device->queues[device->need].enqueued - device->queues[device->need].dispatched;
    return is_idle ? waiting < length : waiting <= length / 2;
  }
  if (device->need == TUTTI_NEEDS_RESULTS)
    return tutti_gpu_has_results(device) &&
           (!device->condition || device->condition->holds(device->condition->context));
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
    if (!are_complete(device, stream, device->queues[stream].enqueued)) return false;
  return true;
}

static bool release_devices(tutti_gpu_device_set *device_set, bool is_idle) {
  bool released = false;
  for (tutti_gpu_device *device = device_set->devices; device < device_set->devices + device_set->device_count;
       device++) {
    if (device->need == TUTTI_NEEDS_NOTHING || !need_is_met(device, is_idle)) continue;
    device_set->running += device->need != TUTTI_NEEDS_END;
    device->need = TUTTI_NEEDS_NOTHING;
    released = true;
  }
  return released;
}

/* A block that aborts sets the flag before its launch ends, so the flag is read after the events. */
static tutti_error *advance(tutti_gpu_device_set *device_set, bool *progressed, bool *is_busy) {
  TUTTI_TRY(tutti_check_aborted(device_set->limits));
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++)
    for (tutti_gpu_launcher *launcher = device_set->launchers[gpu];
         launcher < device_set->launchers[gpu] + TUTTI_KERNEL_STREAMS; launcher++) {
      TUTTI_TRY(tutti_gpu_poll_launches(device_set, launcher, progressed));
      *is_busy |= launcher->finished < launcher->launched;
    }
  if (__atomic_load_n(&device_set->control->aborted, __ATOMIC_RELAXED))
    return tutti_fail(TUTTI_ERROR_TIMEOUT, "a kernel timed out, because the host's heartbeat stopped");
  TUTTI_TRY(tutti_gpu_progress_dma(device_set, progressed, is_busy));
  for (int stream = 0; stream < TUTTI_KERNEL_STREAMS; stream++)
    TUTTI_TRY(launch_stream(device_set, stream, progressed));
  return NULL;
}

/* Keeps kernels from timing out while the device threads compute. If a dispatcher holds the lock, it sends the
 * heartbeat itself, unless it is stuck in the driver. */
void tutti_gpu_heartbeat(tutti_device_set *opaque) {
  tutti_gpu_device_set *device_set = (tutti_gpu_device_set *)opaque;
  if (pthread_mutex_trylock(&device_set->lock) != 0) return;
  __atomic_fetch_add(&device_set->control->host_heartbeat, 1, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&device_set->lock);
}

bool tutti_gpu_is_idle(const tutti_gpu_device *device) {
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
    const tutti_gpu_work_item *item = tutti_gpu_ready_item(device, stream);
    if (!are_complete(device, stream, device->queues[stream].dispatched)) return false;
    if (item && (!item->needs_group || tutti_gpu_missing_rank(item, stream) < 0)) return false;
  }
  return device->need == TUTTI_NEEDS_NOTHING || !need_is_met(device, true);
}

static tutti_progress *progress_of(const tutti_gpu_device *device) {
  const tutti_gpu_device_set *device_set = device->device_set;
  return tutti_progress_of(device_set->local->progress_table,
                           device_set->local->first + (int)(device - device_set->devices));
}

/* Times out each idle device separately. The dispatcher's own wait would miss a deadlock among some devices while
 * others still supply work. */
static tutti_error *check_idle_devices(tutti_gpu_device_set *device_set, int64_t now) {
  const tutti_wait_limits *limits = device_set->limits;
  if (!tutti_check_is_due(limits, device_set->checked_us, now)) return NULL;
  device_set->checked_us = now;
  for (tutti_gpu_device *device = device_set->devices; device < device_set->devices + device_set->device_count;
       device++) {
    const bool waits = device->need != TUTTI_NEEDS_NOTHING && tutti_gpu_is_idle(device);
    if (!waits || !device->idle_since_us) {
      device->idle_since_us = waits ? now : 0;
      continue;
    }
    int64_t progress_us;
    TUTTI_TRY(limits->last_progress_us(limits->watchdog, progress_of(device), now, &progress_us));
    tutti_error *error = tutti_check_timeout(limits, MAX(device->idle_since_us, progress_us), now);
    if (error) device_set->stalled = device;
    if (error) return error;
  }
  return NULL;
}

typedef struct report_poll {
  int64_t next_us;
  uint64_t checksum;
} report_poll;

/* Sends the host's heartbeat and reads the blocks' reports. It does so rarely, because reading takes cache lines from
 * the GPUs. */
static bool blocks_made_progress(tutti_gpu_device_set *device_set, report_poll *report_poll, int64_t now) {
  if (now < report_poll->next_us) return false;
  const uint64_t before = report_poll->checksum;
  *report_poll = (struct report_poll){now + POLL_INTERVAL_US, 0};
  __atomic_fetch_add(&device_set->control->host_heartbeat, 1, __ATOMIC_RELAXED);
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++)
    for (int stream = 0; stream < TUTTI_KERNEL_STREAMS; stream++)
      report_poll->checksum += tutti_gpu_report_checksum(&device_set->launchers[gpu][stream]);
  return report_poll->checksum != before;
}

/* Progress here is that of the whole process, so it does not count as progress of the dispatcher's own device. */
tutti_error *tutti_gpu_dispatch(tutti_gpu_device *dispatcher) {
  tutti_gpu_device_set *device_set = dispatcher->device_set;
  tutti_wait wait = {.progress = progress_of(dispatcher)};
  report_poll report_poll = {0};
  for (;;) {
    bool progressed = false, is_busy = false;
    TUTTI_TRY(advance(device_set, &progressed, &is_busy));
    const int64_t now = g_get_monotonic_time();
    TUTTI_TRY(check_idle_devices(device_set, now));
    if (release_devices(device_set, !progressed && !is_busy)) return NULL;
    if (progressed || blocks_made_progress(device_set, &report_poll, now)) {
      wait.polls = 0;
      tutti_progress_write(&wait.progress->dispatched, wait.progress->dispatched + 1);
    } else {
      TUTTI_TRY(tutti_wait_more(&wait, device_set->limits));
    }
  }
}
