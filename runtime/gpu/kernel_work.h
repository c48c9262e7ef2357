/* Fills in the works that the kernel takes. */
#ifndef TUTTI_RUNTIME_GPU_KERNEL_WORK_H
#define TUTTI_RUNTIME_GPU_KERNEL_WORK_H

#include "kernels/gpu/work.h"
#include "runtime/comm/collective_call.h"

/* The type must be one that the host can reduce that way. With no reducer, any type is only moved. */
tutti_gpu_arithmetic tutti_gpu_arithmetic_for(tutti_type type, tutti_reducer reducer, tutti_scale scale);

/* Spreads the chunks over up to `channels` blocks. `format` has the channels' steps and the FIFOs' format. */
tutti_gpu_work tutti_gpu_schedule_work(tutti_gpu_schedule format, tutti_chunking cut, int channels,
                                       int most_slice_bytes);

#endif
