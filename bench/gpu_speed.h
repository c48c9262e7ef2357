/* The all-reduce of 8 ranks on one GPU, beside that GPU's own copy. */
#ifndef TUTTI_BENCH_GPU_SPEED_H
#define TUTTI_BENCH_GPU_SPEED_H

#include <stdbool.h>
#include <stdint.h>

/* Prints a table up to that size. If a run fails or is wrong, it prints why and returns false. */
bool measure_gpu_speed(const char *backend, int64_t most_bytes);

#endif
