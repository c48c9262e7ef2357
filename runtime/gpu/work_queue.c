/* A device's side of its work queues. An executable's threads enqueue without a lock, because none dispatches while any
 * runs. */
#include <string.h>

#include "runtime/gpu/bind_schedule.h"
#include "runtime/gpu/device_set.h"
#include "runtime/gpu/kernel_work.h"

enum { BYTES_PER_CHANNEL = 16 << 10 };

/* The sleep needs no timeout, because the dispatcher checks the deadline and the abort flag for all threads. */
static tutti_error *block_in_run(tutti_gpu_device *device, int need) {
  tutti_gpu_device_set *device_set = device->device_set;
  TUTTI_LOCK(&device_set->lock);
  device_set->running--;
  device->need = need;
  while (device->need != TUTTI_NEEDS_NOTHING && !device_set->has_failed) {
    if (device_set->running) {
      pthread_cond_wait(&device_set->changed, &device_set->lock);
      continue;
    }
    tutti_error *cause = tutti_gpu_dispatch(device);
    if (cause) tutti_gpu_fail(device_set, device, cause);
    pthread_cond_broadcast(&device_set->changed);
  }
  TUTTI_TRY(g_steal_pointer(&device->error));
  return device_set->has_failed ? tutti_fail(TUTTI_ERROR_ABORTED, "the run was aborted") : NULL;
}

/* It asks the driver about earlier launches only if they leave no room. */
static tutti_error *block_in_call(tutti_gpu_device *device, int need) {
  tutti_gpu_device_set *device_set = device->device_set;
  for (tutti_wait wait = {0};;) {
    bool progressed = false;
    TUTTI_TRY(tutti_gpu_launch_ready(device_set, &progressed));
    if (tutti_gpu_need_is_met(device, need, true)) return NULL;
    TUTTI_TRY(tutti_gpu_poll(device_set, &progressed, &(bool){false}));
    if (progressed) wait = (tutti_wait){0};
    pthread_mutex_unlock(&device_set->lock);
    tutti_error *error = tutti_wait_more(&wait, device_set->limits);
    pthread_mutex_lock(&device_set->lock);
    TUTTI_TRY(tutti_within(error, "waiting for earlier calls to leave the GPU's work FIFO"));
  }
}

tutti_error *tutti_gpu_block_until(tutti_gpu_device *device, int need) {
  return device->device_set->local ? block_in_run(device, need) : block_in_call(device, need);
}

/* An item of the main stream depends on the previous one. An item of another stream depends on all earlier items of the
 * main stream, but on those of its own stream only if a done has waited for them. */
tutti_error *tutti_gpu_enqueue(tutti_gpu_device *device, int stream, tutti_gpu_work_tag tag,
                               tutti_gpu_work_item **out_item) {
  tutti_gpu_queue *queue = &device->queues[stream];
  if (queue->enqueued - queue->dispatched == (uint64_t)device->device_set->backend->tuning.queue_length)
    TUTTI_TRY(tutti_gpu_block_until(device, stream));
  const bool is_main = stream == TUTTI_MAIN_STREAM;
  const tutti_gpu_work_item *previous = queue->enqueued ? tutti_gpu_item_at(device, stream, queue->enqueued - 1) : NULL;
  tutti_gpu_work_item *item = *out_item = tutti_gpu_item_at(device, stream, queue->enqueued);
  item->tag = tag;
  item->needs_group = false;
  item->starts_launch = is_main && device->has_forked;
  memset(item->follows, 0, sizeof item->follows);
  memcpy(item->deps, device->joined, sizeof item->deps);
  item->deps[TUTTI_MAIN_STREAM] = device->queues[TUTTI_MAIN_STREAM].enqueued;
  item->is_independent = previous && item->deps[stream] == previous->deps[stream];
  for (int other = 0; previous && other < TUTTI_GPU_STREAMS; other++)
    item->starts_launch |= other != stream && item->deps[other] != previous->deps[other];
  device->has_forked = !is_main;
  queue->enqueued++;
  return NULL;
}

void tutti_gpu_communicates(tutti_gpu_device *device, int stream, tutti_gpu_work_item *item, const void *steps) {
  item->steps = steps;
  item->needs_group = item->tag.group->is_in_set;
  if (item->needs_group) return;
  for (int other = 0; other < TUTTI_GPU_STREAMS; other++) item->follows[other] = device->queues[other].ordered;
  device->queues[stream].ordered = device->queues[stream].enqueued;
}

tutti_error *tutti_gpu_enqueue_work(tutti_gpu_device *device, const char *name, tutti_gpu_work work) {
  tutti_gpu_work_item *item;
  TUTTI_TRY(tutti_gpu_enqueue(device, TUTTI_MAIN_STREAM, (tutti_gpu_work_tag){.name = name}, &item));
  item->work = work;
  return NULL;
}

int tutti_gpu_channels_for(const tutti_gpu_device *device, int64_t bytes) {
  return (int)CLAMP(bytes / BYTES_PER_CHANNEL, 1, device->device_set->max_channels);
}

tutti_error *tutti_gpu_copy(tutti_device *opaque, const char *name, char *to, const char *from, int64_t bytes) {
  tutti_gpu_device *device = (tutti_gpu_device *)opaque;
  const tutti_gpu *backend = device->device_set->backend;
  const tutti_gpu_context *context = &backend->contexts[device->gpu];
  const tutti_gpu_schedule copy = {from ? context->copy_channels : context->clear_channels,
                                   .buffers = {(char *)from, to}, .arithmetic = {.element_bytes = 1}};
  if (!bytes) return NULL;
  return tutti_gpu_enqueue_work(
      device, name,
      tutti_gpu_schedule_work(copy, (tutti_chunking){bytes, bytes}, tutti_gpu_channels_for(device, bytes),
                              tutti_gpu_direct_slice(backend)));
}
