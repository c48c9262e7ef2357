/* The baseline of the GPU benchmark: the driver's own copy within the first GPU. */
#ifndef TUTTI_BENCH_GPU_COPY_H
#define TUTTI_BENCH_GPU_COPY_H

#include "tutti/runtime.h"

/* Counts bytes read and bytes written, in the best of several batches. */
tutti_error *measure_gpu_copy(tutti_runtime *runtime, int64_t bytes, double *out_gb_per_s);

#endif
