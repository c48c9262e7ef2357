/* The dispatcher: decides which work items can be launched, and when a blocked device can continue. */
#include "runtime/gpu/kernel_launcher.h"

enum { POLL_INTERVAL_US = 1000 };

bool tutti_gpu_are_complete(const tutti_gpu_device *device, int stream, uint64_t items) {
  return device->queues[stream].dispatched >= items &&
         tutti_gpu_launches_for(device, stream, items) <= tutti_gpu_launcher_of(device, stream)->finished;
}

/* A kernel can wait for another through an event, so its dependencies need only be dispatched. What is dispatched for
 * one stream is launched before another stream's turn. */
const tutti_gpu_work_item *tutti_gpu_ready_item(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_queue *queue = &device->queues[stream];
  if (queue->dispatched == queue->enqueued) return NULL;
  const tutti_gpu_work_item *item = tutti_gpu_item_at(device, stream, queue->dispatched);
  for (int other = 0; other < TUTTI_GPU_STREAMS; other++)
    if (device->queues[other].dispatched < MAX(item->deps[other], item->follows[other])) return NULL;
  return item->starts_launch && queue->count ? NULL : item;
}

/* This does not compare thunks, because ranks in different branches reach one collective through different thunks. */
static bool is_same_collective(const tutti_gpu_work_item *a, const tutti_gpu_work_item *b) {
  return b && b->needs_group && a->steps == b->steps && a->work.schedule.signature == b->work.schedule.signature &&
         a->work.schedule.total_bytes == b->work.schedule.total_bytes;
}

/* If none is missing, the set's `partners` are the devices whose ready items are launched together. */
int tutti_gpu_missing_rank(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_work_item *item = tutti_gpu_ready_item(device, stream);
  GPtrArray *partners = device->device_set->partners;
  if (item->needs_group && item->tag.transfer) return tutti_gpu_find_partners((tutti_gpu_device *)device, partners);
  g_ptr_array_set_size(partners, 0);
  if (!item->needs_group) g_ptr_array_add(partners, (void *)device);
  for (int rank = 0; item->needs_group && rank < item->tag.group->key->size; rank++) {
    tutti_gpu_device *other = item->tag.group->devices[rank];
    if (!is_same_collective(item, tutti_gpu_ready_item(other, stream))) return rank;
    g_ptr_array_add(partners, other);
  }
  return -1;
}

static bool dispatch_next(tutti_gpu_device *device, int stream, const bool *has_room) {
  if (!tutti_gpu_ready_item(device, stream) || tutti_gpu_missing_rank(device, stream) >= 0) return false;
  const GPtrArray *partners = device->device_set->partners;
  for (guint i = 0; i < partners->len; i++)
    if (!has_room[((tutti_gpu_device *)partners->pdata[i])->gpu]) return false;
  for (guint i = 0; i < partners->len; i++) tutti_gpu_dispatch_item(partners->pdata[i], stream);
  return true;
}

/* Launches all ready items, in one kernel on each GPU. A GPU with a full FIFO must not delay the others: it may be
 * waiting for a process that waits for one of them. */
static tutti_error *launch_stream(tutti_gpu_device_set *device_set, int stream, bool *progressed) {
  const int gpus = device_set->backend->driver->gpu_count;
  bool has_room[TUTTI_MAX_GPUS];
  for (int gpu = 0; gpu < gpus; gpu++)
    has_room[gpu] =
        device_set->launchers[gpu][stream].device_count && tutti_gpu_has_room(&device_set->launchers[gpu][stream]);
  for (bool any_dispatched = true; any_dispatched;) {
    any_dispatched = false;
    for (int i = 0; i < device_set->device_count; i++)
      while (dispatch_next(&device_set->devices[i], stream, has_room)) any_dispatched = *progressed = true;
  }
  for (int gpu = 0; gpu < gpus; gpu++) TUTTI_TRY(tutti_gpu_launch_dispatched(device_set, gpu, stream));
  return NULL;
}

tutti_error *tutti_gpu_launch_ready(tutti_gpu_device_set *device_set, bool *progressed) {
  for (bool has_launched = true; has_launched; *progressed |= has_launched) {
    has_launched = false;
    for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
      TUTTI_TRY(launch_stream(device_set, stream, &has_launched));
  }
  return NULL;
}

/* Waking a thread costs more than an item does. So it sleeps until its queue is half empty, unless nothing is in
 * flight. */
bool tutti_gpu_need_is_met(const tutti_gpu_device *device, int need, bool is_idle) {
  const tutti_gpu_queue *queues = device->queues;
  if (need >= 0) {
    const uint64_t length = (uint64_t)device->device_set->backend->tuning.queue_length;
    const uint64_t waiting = queues[need].enqueued - queues[need].dispatched;
    return is_idle ? waiting < length : waiting <= length / 2;
  }
  if (need == TUTTI_NEEDS_LAUNCHES) return queues[TUTTI_MAIN_STREAM].dispatched == queues[TUTTI_MAIN_STREAM].enqueued;
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
    const bool needs_all = stream == TUTTI_MAIN_STREAM || need == TUTTI_NEEDS_END;
    if (!tutti_gpu_are_complete(device, stream, needs_all ? queues[stream].enqueued : device->joined[stream]))
      return false;
  }
  return need != TUTTI_NEEDS_END || tutti_gpu_unsent_target(device->device_set) < 0;
}

static bool release_devices(tutti_gpu_device_set *device_set, bool is_idle) {
  bool released = false;
  for (tutti_gpu_device *device = device_set->devices; device < device_set->devices + device_set->device_count;
       device++) {
    if (device->need == TUTTI_NEEDS_NOTHING || !tutti_gpu_need_is_met(device, device->need, is_idle)) continue;
    device_set->running += device->need != TUTTI_NEEDS_END;
    device->need = TUTTI_NEEDS_NOTHING;
    released = true;
  }
  return released;
}

/* Sends the host's heartbeat and reads the blocks' reports. It does so rarely, because reading takes cache lines from
 * the GPUs. */
static bool blocks_made_progress(tutti_gpu_device_set *device_set) {
  const int64_t now = g_get_monotonic_time();
  if (now < device_set->reports_due_us) return false;
  const uint64_t before = device_set->report_checksum;
  device_set->reports_due_us = now + POLL_INTERVAL_US;
  device_set->report_checksum = 0;
  __atomic_fetch_add(&device_set->control->host_heartbeat, 1, __ATOMIC_RELAXED);
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++)
    for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
      device_set->report_checksum += tutti_gpu_report_checksum(&device_set->launchers[gpu][stream]);
  return device_set->report_checksum != before;
}

/* A block that aborts sets the flag before its launch ends, so the flag is read after the events. */
tutti_error *tutti_gpu_poll(tutti_gpu_device_set *device_set, bool *progressed, bool *is_busy) {
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++)
    for (tutti_gpu_launcher *launcher = device_set->launchers[gpu];
         launcher < device_set->launchers[gpu] + TUTTI_GPU_STREAMS; launcher++) {
      TUTTI_TRY(tutti_gpu_poll_launches(device_set, launcher, progressed));
      *is_busy |= launcher->finished < launcher->launched;
    }
  *progressed |= blocks_made_progress(device_set);
  const bool is_aborted = tutti_gpu_is_aborted(device_set);
  TUTTI_TRY(tutti_error_copy(device_set->proxy_error));
  TUTTI_TRY(tutti_check_aborted(device_set->limits));
  return is_aborted ? tutti_fail(TUTTI_ERROR_TIMEOUT, "a kernel timed out, because the host's heartbeat stopped")
                    : NULL;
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
    if (!tutti_gpu_are_complete(device, stream, device->queues[stream].dispatched)) return false;
    if (item && tutti_gpu_missing_rank(device, stream) < 0) return false;
  }
  return device->need == TUTTI_NEEDS_NOTHING || !tutti_gpu_need_is_met(device, device->need, true);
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

/* Progress here is that of the whole process, so it does not count as progress of the dispatcher's own device. */
tutti_error *tutti_gpu_dispatch(tutti_gpu_device *dispatcher) {
  tutti_gpu_device_set *device_set = dispatcher->device_set;
  tutti_wait wait = {.progress = progress_of(dispatcher)};
  for (;;) {
    bool progressed = false, is_busy = false;
    TUTTI_TRY(tutti_gpu_poll(device_set, &progressed, &is_busy));
    TUTTI_TRY(tutti_gpu_launch_ready(device_set, &progressed));
    const int64_t now = g_get_monotonic_time();
    TUTTI_TRY(check_idle_devices(device_set, now));
    if (release_devices(device_set, !progressed && !is_busy)) return NULL;
    if (progressed) {
      wait.polls = 0;
      tutti_progress_write(&wait.progress->dispatched, wait.progress->dispatched + 1);
    } else {
      TUTTI_TRY(tutti_wait_more(&wait, device_set->limits));
    }
  }
}
