/* Decides which items may leave their queues, and when a blocked device may go on. */
#include "runtime/gpu/dma.h"
#include "runtime/gpu/kernel_launcher.h"

enum { LOOK_EVERY_US = 1000 };

static bool are_complete(const tutti_gpu_device *device, int stream, uint64_t items) {
  if (device->queues[stream].taken < items) return false;
  return stream == TUTTI_DMA_STREAM ||
         tutti_gpu_launches_for(device, stream, items) <= tutti_gpu_launcher_of(device, stream)->finished;
}

bool tutti_gpu_has_results(const tutti_gpu_device *device) {
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
    if (!are_complete(device, stream,
                      stream == TUTTI_MAIN_STREAM ? device->queues[stream].posted : device->joined[stream]))
      return false;
  return true;
}

/* A launch can wait for another through an event, so that one need only have been made. DMA has no events. */
const tutti_gpu_item *tutti_gpu_ready_item(const tutti_gpu_device *device, int stream) {
  const tutti_gpu_queue *queue = &device->queues[stream];
  if (queue->taken == queue->posted) return NULL;
  const tutti_gpu_item *item = tutti_gpu_item_at(device, stream, queue->taken);
  for (int other = 0; other < TUTTI_GPU_STREAMS; other++)
    if (stream == TUTTI_DMA_STREAM ? !are_complete(device, other, item->needs[other])
                                   : device->queues[other].taken < item->needs[other])
      return NULL;
  return item->starts_launch && queue->count ? NULL : item;
}

/* Ranks that took different branches meet in different thunks. */
static bool go_together(const tutti_gpu_item *a, const tutti_gpu_item *b) {
  return a->label.team->key == b->label.team->key && a->label.team->mark == b->label.team->mark &&
         a->label.team->steps == b->label.team->steps && a->work.schedule.total_bytes == b->work.schedule.total_bytes;
}

int tutti_gpu_missing_rank(const tutti_gpu_item *item, int stream) {
  const tutti_gpu_team *team = item->label.team;
  for (int rank = 0; rank < team->key->size; rank++) {
    if (!team->members[rank]) continue;
    const tutti_gpu_item *other = tutti_gpu_ready_item(team->members[rank], stream);
    if (!other || !other->needs_team || !go_together(item, other)) return rank;
  }
  return -1;
}

static bool take_next(tutti_gpu_device *device, int stream, const bool *has_room) {
  const tutti_gpu_item *item = tutti_gpu_ready_item(device, stream);
  if (!item) return false;
  const tutti_gpu_team *team = item->needs_team ? item->label.team : NULL;
  if (team && tutti_gpu_missing_rank(item, stream) >= 0) return false;
  tutti_gpu_device *const *members = team ? team->members : &device;
  const int count = team ? team->key->size : 1;
  for (int rank = 0; rank < count; rank++)
    if (members[rank] && !has_room[members[rank]->gpu]) return false;
  for (int rank = 0; rank < count; rank++)
    if (members[rank]) tutti_gpu_take_item(members[rank], stream);
  return true;
}

/* Makes one launch on each GPU, of all that can go. A full GPU holds up no other: it may be waiting for a process
 * that is waiting for that other. */
static tutti_error *launch_stream(tutti_gpu_device_set *device_set, int stream, bool *moved) {
  const int gpus = device_set->backend->driver->gpu_count;
  bool has_room[TUTTI_MOST_GPUS];
  for (int gpu = 0; gpu < gpus; gpu++) has_room[gpu] = tutti_gpu_has_room(&device_set->launchers[gpu][stream]);
  for (bool took = true; took;) {
    took = false;
    for (int i = 0; i < device_set->device_count; i++)
      while (take_next(&device_set->devices[i], stream, has_room)) took = *moved = true;
  }
  for (int gpu = 0; gpu < gpus; gpu++) TUTTI_TRY(tutti_gpu_launch_taken(device_set, gpu, stream));
  return NULL;
}

/* Waking a thread for each item would cost more than the item, so a queue must be half empty if that can be had. */
static bool need_is_met(const tutti_gpu_device *device, bool is_idle) {
  if (device->need >= 0) {
    const uint64_t length = (uint64_t)device->device_set->backend->tuning.queue_length;
    const uint64_t waiting = device->queues[device->need].posted - device->queues[device->need].taken;
    return is_idle ? waiting < length : waiting <= length / 2;
  }
  if (device->need == TUTTI_NEEDS_RESULTS)
    return tutti_gpu_has_results(device) &&
           (!device->condition || device->condition->holds(device->condition->context));
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
    if (!are_complete(device, stream, device->queues[stream].posted)) return false;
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

/* A block that gives up sets the flag before its launch ends, so the flag is read after the events. */
static tutti_error *advance(tutti_gpu_device_set *device_set, bool *moved, bool *is_busy) {
  TUTTI_TRY(tutti_check_aborted(device_set->limits));
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++)
    for (tutti_gpu_launcher *launcher = device_set->launchers[gpu];
         launcher < device_set->launchers[gpu] + TUTTI_KERNEL_STREAMS; launcher++) {
      TUTTI_TRY(tutti_gpu_poll_launches(device_set, launcher, moved));
      *is_busy |= launcher->finished < launcher->launched;
    }
  if (__atomic_load_n(&device_set->control->aborted, __ATOMIC_RELAXED))
    return tutti_fail(TUTTI_ERROR_TIMEOUT, "a kernel gave up, as the host was not keeping watch");
  TUTTI_TRY(tutti_gpu_advance_dma(device_set, moved, is_busy));
  for (int stream = 0; stream < TUTTI_KERNEL_STREAMS; stream++) TUTTI_TRY(launch_stream(device_set, stream, moved));
  return NULL;
}

/* Kernels must not give up while the threads compute. A dispatcher holds the lock, and gives the pulse itself unless
 * it is stuck in the driver. */
void tutti_gpu_heartbeat(tutti_device_set *opaque) {
  tutti_gpu_device_set *device_set = (tutti_gpu_device_set *)opaque;
  if (pthread_mutex_trylock(&device_set->lock) != 0) return;
  __atomic_fetch_add(&device_set->control->pulse, 1, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&device_set->lock);
}

bool tutti_gpu_is_idle(const tutti_gpu_device *device) {
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
    const tutti_gpu_item *item = tutti_gpu_ready_item(device, stream);
    if (!are_complete(device, stream, device->queues[stream].taken)) return false;
    if (item && (!item->needs_team || tutti_gpu_missing_rank(item, stream) < 0)) return false;
  }
  return device->need == TUTTI_NEEDS_NOTHING || !need_is_met(device, true);
}

static tutti_progress *log_of(const tutti_gpu_device *device) {
  const tutti_gpu_device_set *device_set = device->device_set;
  return tutti_progress_of(device_set->share->progress_table,
                           device_set->share->first + (int)(device - device_set->devices));
}

/* The dispatcher's own wait cannot show a deadlock of some devices, for as long as it has work from the others. */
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
    TUTTI_TRY(limits->last_progress_us(limits->watchdog, log_of(device), now, &progress_us));
    tutti_error *error = tutti_check_timeout(limits, MAX(device->idle_since_us, progress_us), now);
    if (error) device_set->stalled = device;
    if (error) return error;
  }
  return NULL;
}

typedef struct lookout {
  int64_t next_us;
  uint64_t signs;
} lookout;

/* Reading reports takes their cache lines from the GPUs, so it is done seldom. */
static bool sees_life(tutti_gpu_device_set *device_set, lookout *lookout, int64_t now) {
  if (now < lookout->next_us) return false;
  const uint64_t before = lookout->signs;
  *lookout = (struct lookout){now + LOOK_EVERY_US, 0};
  __atomic_fetch_add(&device_set->control->pulse, 1, __ATOMIC_RELAXED);
  for (int gpu = 0; gpu < device_set->backend->driver->gpu_count; gpu++)
    for (int stream = 0; stream < TUTTI_KERNEL_STREAMS; stream++)
      lookout->signs += tutti_gpu_signs_of_life(&device_set->launchers[gpu][stream]);
  return lookout->signs != before;
}

/* What moves is the progress of the process, not of the dispatcher's own device. */
tutti_error *tutti_gpu_dispatch(tutti_gpu_device *dispatcher) {
  tutti_gpu_device_set *device_set = dispatcher->device_set;
  tutti_wait wait = {.log = log_of(dispatcher)};
  lookout lookout = {0};
  for (;;) {
    bool moved = false, is_busy = false;
    TUTTI_TRY(advance(device_set, &moved, &is_busy));
    const int64_t now = g_get_monotonic_time();
    TUTTI_TRY(check_idle_devices(device_set, now));
    if (release_devices(device_set, !moved && !is_busy)) return NULL;
    if (moved || sees_life(device_set, &lookout, now)) {
      wait.turns = 0;
      tutti_progress_write(&wait.log->dispatched, wait.log->dispatched + 1);
    } else {
      TUTTI_TRY(tutti_wait_more(&wait, device_set->limits));
    }
  }
}
