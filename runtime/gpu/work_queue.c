/* A device thread's side of its work queues. It enqueues without a lock, because no thread dispatches while any
 * runs. */
#include <string.h>

#include "runtime/gpu/device_set.h"

void tutti_gpu_begin_run(tutti_device *opaque) {
  tutti_gpu_device_set *device_set = ((tutti_gpu_device *)opaque)->device_set;
  pthread_mutex_lock(&device_set->lock);
  device_set->running++;
  ((tutti_gpu_device *)opaque)->idle_since_us = 0;
  pthread_mutex_unlock(&device_set->lock);
}

/* The sleep needs no timeout, because the dispatcher checks the deadline and the abort flag for all threads. */
static tutti_error *block_until(tutti_gpu_device *device, int need, const tutti_condition *condition) {
  tutti_gpu_device_set *device_set = device->device_set;
  pthread_mutex_lock(&device_set->lock);
  device_set->running--;
  device->need = need;
  device->condition = condition;
  while (device->need != TUTTI_NEEDS_NOTHING && !device_set->has_failed) {
    if (device_set->running) {
      pthread_cond_wait(&device_set->changed, &device_set->lock);
      continue;
    }
    tutti_error *cause = tutti_gpu_dispatch(device);
    if (cause) tutti_gpu_fail(device_set, device, cause);
    pthread_cond_broadcast(&device_set->changed);
  }
  const bool has_failed = device_set->has_failed;
  tutti_error *error = g_steal_pointer(&device->error);
  pthread_mutex_unlock(&device_set->lock);
  return error || !has_failed ? error : tutti_fail(TUTTI_ERROR_ABORTED, "the run was aborted");
}

/* A start that is still queued is launched now, so that it overlaps what the host does next. */
tutti_error *tutti_gpu_wait(tutti_device *opaque, const tutti_condition *condition) {
  tutti_gpu_device *device = (tutti_gpu_device *)opaque;
  bool must_block = !tutti_gpu_has_results(device) || (condition && !condition->holds(condition->context));
  for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++)
    must_block |= device->queues[stream].dispatched < device->queues[stream].enqueued;
  return must_block ? block_until(device, TUTTI_NEEDS_RESULTS, condition) : NULL;
}

tutti_error *tutti_gpu_end_run(tutti_device *opaque) {
  return block_until((tutti_gpu_device *)opaque, TUTTI_NEEDS_END, NULL);
}

/* An item of the main stream depends on the previous one. An item of another stream depends on all earlier items of the
 * main stream, but on those of its own stream only if a done has waited for them. */
tutti_error *tutti_gpu_enqueue(tutti_gpu_device *device, int stream, tutti_gpu_work_tag tag,
                               tutti_gpu_work_item **out_item) {
  tutti_gpu_queue *queue = &device->queues[stream];
  if (queue->enqueued - queue->dispatched == (uint64_t)device->device_set->backend->tuning.queue_length)
    TUTTI_TRY(block_until(device, stream, NULL));
  const bool is_main = stream == TUTTI_MAIN_STREAM;
  const tutti_gpu_work_item *previous = queue->enqueued ? tutti_gpu_item_at(device, stream, queue->enqueued - 1) : NULL;
  tutti_gpu_work_item *item = *out_item = tutti_gpu_item_at(device, stream, queue->enqueued);
  item->tag = tag;
  item->needs_group = false;
  item->starts_launch = is_main && device->has_forked;
  memcpy(item->deps, device->joined, sizeof item->deps);
  item->deps[TUTTI_MAIN_STREAM] = device->queues[TUTTI_MAIN_STREAM].enqueued;
  item->is_independent = previous && item->deps[stream] == previous->deps[stream];
  for (int other = 0; previous && other < TUTTI_GPU_STREAMS; other++)
    item->starts_launch |= other != stream && item->deps[other] != previous->deps[other];
  device->has_forked = !is_main;
  queue->enqueued++;
  return NULL;
}
