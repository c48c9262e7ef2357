/* Runs the GPU kernel on the CPU, with a thread for each GPU thread. */
#ifndef TUTTI_KERNELS_GPU_SIMT_H
#define TUTTI_KERNELS_GPU_SIMT_H

#include "kernels/gpu/work.h"

enum { TUTTI_SIMT_SHARED_BYTES = 16 << 10 };

typedef struct tutti_simt_grid {
  int blocks, threads;
  int wave;            /* It divides `threads`. */
  uint32_t delay_seed; /* Unless 0, threads stall at random around every flag and barrier. */
} tutti_simt_grid;

/* Threads that are kept from one launch to the next. One launch at a time. */
typedef struct tutti_simt_pool tutti_simt_pool;
tutti_simt_pool *tutti_simt_pool_create(void);
void tutti_simt_pool_free(tutti_simt_pool *pool);

/* Runs the kernel to completion and returns 0. If a thread cannot be created, it runs nothing and returns the errno. */
int tutti_simt_run(tutti_simt_pool *pool, tutti_simt_grid grid, const tutti_gpu_launch *launch);

/* The kernel, and the intrinsics that it calls. */
void tutti_collectives(tutti_gpu_launch launch);
int tutti_simt_thread(void);
int tutti_simt_block(void);
void *tutti_simt_shared(void);
void tutti_simt_barrier(void);
bool tutti_simt_wave_any(bool vote);
void tutti_simt_pause(void);
void tutti_simt_random_delay(void);
uint64_t tutti_simt_nanoseconds(void);

#endif
