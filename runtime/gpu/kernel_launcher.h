/* One stream of one GPU: its work FIFO, its launches, and what their blocks report. */
#ifndef TUTTI_RUNTIME_GPU_KERNEL_LAUNCHER_H
#define TUTTI_RUNTIME_GPU_KERNEL_LAUNCHER_H

#include "runtime/gpu/device_set.h"

static inline tutti_gpu_launcher *tutti_gpu_launcher_of(const tutti_gpu_device *device, int stream) {
  return &device->device_set->launchers[device->gpu][stream];
}

static inline tutti_gpu_report *tutti_gpu_report_of(const tutti_gpu_launcher *launcher, int row, int channel) {
  return &launcher->next.reports[row * launcher->next.max_channels + channel];
}

static inline tutti_gpu_work_tag *tutti_gpu_tag_at(const tutti_gpu_device *device, int stream, uint64_t position) {
  return &device->queues[stream].tags[position % (2 * (uint64_t)tutti_gpu_launcher_of(device, stream)->next.capacity)];
}

/* How many launches of the stream cover the device's first `items`, which must be dispatched. If a later item has
 * reused the ring's entry, the oldest entry stands in. The answer may then be too high, which is safe. */
static inline uint64_t tutti_gpu_launches_for(const tutti_gpu_device *device, int stream, uint64_t items) {
  const tutti_gpu_queue *queue = &device->queues[stream];
  const uint64_t length = (uint64_t)device->device_set->backend->tuning.queue_length;
  if (!items) return 0;
  return queue->launches[(items + length > queue->dispatched ? items - 1 : queue->dispatched) & (length - 1)];
}

/* Whether one more launch, of up to a queue's length, would fit. */
bool tutti_gpu_has_room(tutti_gpu_launcher *launcher);
/* Moves the device's first item into the next launch. */
void tutti_gpu_dispatch_item(tutti_gpu_device *device, int stream);
/* Launches the dispatched items, if there are any. */
TUTTI_MUST_USE tutti_error *tutti_gpu_launch_dispatched(tutti_gpu_device_set *device_set, int gpu, int stream);
/* Counts the launches that have finished. */
TUTTI_MUST_USE tutti_error *tutti_gpu_poll_launches(tutti_gpu_device_set *device_set, tutti_gpu_launcher *launcher,
                                                    bool *progressed);
/* The event of a launch, which is counted from 1. */
static inline void *tutti_gpu_event_of(const tutti_gpu_launcher *launcher, uint64_t launch) {
  return launcher->in_flight[(launch - 1) % (uint64_t)launcher->next.capacity].event;
}
/* Makes later launches go to another stream, after the earlier ones. */
TUTTI_MUST_USE tutti_error *tutti_gpu_switch_stream(tutti_driver *driver, tutti_gpu_launcher *launcher, void *stream);
/* It reads only the blocks' reports, so any thread may call it. */
bool tutti_gpu_has_running_kernels(const tutti_gpu_device_set *device_set);
/* A sum that changes whenever a block reports anything. */
uint64_t tutti_gpu_report_checksum(const tutti_gpu_launcher *launcher);

#endif
