/* Runs large collectives without a reduction on DMA engines, which leaves the compute units free. The host issues the
 * steps of a direct algorithm as copies. It needs no handshakes, because it starts only when all ranks are ready, and
 * dequeues the item only when all have finished. */
#ifndef TUTTI_RUNTIME_GPU_DMA_COLLECTIVE_H
#define TUTTI_RUNTIME_GPU_DMA_COLLECTIVE_H

#include "runtime/gpu/device_set.h"

/* If DMA engines should run the call, this sets the group's `dma_steps` and creates engines for its devices. */
TUTTI_MUST_USE tutti_error *tutti_gpu_consider_dma(const tutti_call *call, tutti_gpu_launch_group *group);
TUTTI_MUST_USE tutti_error *tutti_gpu_progress_dma(tutti_gpu_device_set *device_set, bool *progressed, bool *is_busy);
/* Waits for the copies in flight, and ignores their errors. */
void tutti_gpu_drain_dma(tutti_gpu_device *device, const tutti_wait_limits *limits);

#endif
