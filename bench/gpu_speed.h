/* The all-reduce of 8 ranks on one GPU, beside that GPU's own copy. */
#ifndef TUTTI_BENCH_GPU_SPEED_H
#define TUTTI_BENCH_GPU_SPEED_H

#include <stdbool.h>
#include <stdint.h>

/* Prints a table up to that size. Gives false, having said why, if a run failed or was wrong. */
bool measure_gpu_speed(const char *backend, int64_t most_bytes);

#endif
