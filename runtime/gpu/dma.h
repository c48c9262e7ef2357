/* Large transfers that need no reduction: the host has DMA engines do a direct algorithm's steps, which leaves the
 * compute units free. It stands in for the handshakes by starting only when all ranks are ready, and counting an item
 * as taken only when all are finished. */
#ifndef TUTTI_RUNTIME_GPU_DMA_H
#define TUTTI_RUNTIME_GPU_DMA_H

#include "runtime/gpu/device_set.h"

/* If the call is for the engines, this sets the team's `copies` and gives each member engines. */
TUTTI_MUST_USE tutti_error *tutti_gpu_consider_dma(const tutti_call *call, tutti_gpu_team *team);
TUTTI_MUST_USE tutti_error *tutti_gpu_advance_dma(tutti_gpu_device_set *device_set, bool *moved, bool *is_busy);
/* Waits for the copies under way, whatever their outcome. */
void tutti_gpu_drain_dma(tutti_gpu_device *device, const tutti_wait_limits *limits);

#endif
