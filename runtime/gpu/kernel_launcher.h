/* One stream of one GPU: its work FIFO, its launches, and what their blocks report. */
#ifndef TUTTI_RUNTIME_GPU_KERNEL_LAUNCHER_H
#define TUTTI_RUNTIME_GPU_KERNEL_LAUNCHER_H

#include "runtime/gpu/device_set.h"

static inline tutti_gpu_launcher *tutti_gpu_launcher_of(const tutti_gpu_device *device, int stream) {
  return &device->device_set->launchers[device->gpu][stream];
}

static inline tutti_gpu_report *tutti_gpu_report_of(const tutti_gpu_launcher *launcher, int row, int channel) {
  return &launcher->next.reports[row * launcher->next.most_channels + channel];
}

static inline tutti_gpu_label *tutti_gpu_label_at(const tutti_gpu_device *device, int stream, uint64_t position) {
  return &device->queues[stream]
              .labels[position % (2 * (uint64_t)tutti_gpu_launcher_of(device, stream)->next.capacity)];
}

/* How many launches of the stream cover the device's first `items`, which have been taken. If a later item has had the
 * last one's place, it is more than need be. */
static inline uint64_t tutti_gpu_launches_for(const tutti_gpu_device *device, int stream, uint64_t items) {
  const tutti_gpu_queue *queue = &device->queues[stream];
  return items ? queue->launches[tutti_gpu_item_at(device, stream, items - 1) - queue->items] : 0;
}

/* Whether one more launch, of up to a queue's length, would fit. */
bool tutti_gpu_has_room(const tutti_gpu_launcher *launcher);
/* Moves the device's first item into the next launch. */
void tutti_gpu_take_item(tutti_gpu_device *device, int stream);
/* Launches what has been taken, if anything. */
TUTTI_MUST_USE tutti_error *tutti_gpu_launch_taken(tutti_gpu_device_set *device_set, int gpu, int stream);
/* Notes the launches that have finished. */
TUTTI_MUST_USE tutti_error *tutti_gpu_poll_launches(tutti_gpu_device_set *device_set, tutti_gpu_launcher *launcher,
                                                    bool *moved);
/* Changes whenever a block reports anything. */
uint64_t tutti_gpu_signs_of_life(const tutti_gpu_launcher *launcher);

#endif
