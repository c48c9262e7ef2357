/* The timing method and the inputs of the loops that compare tutti with its baselines. */
#ifndef TUTTI_BENCH_TIMING_H
#define TUTTI_BENCH_TIMING_H

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { PEER_BATCHES = 5, PEER_HUGE_PAGE = 2 << 20, PEER_PERIOD = 1021 };

/* Aligned and on huge pages, as tutti's own buffers are. */
static inline float *peer_allocate(size_t bytes) {
  const size_t rounded = (bytes + PEER_HUGE_PAGE - 1) / PEER_HUGE_PAGE * PEER_HUGE_PAGE;
  float *memory = aligned_alloc(PEER_HUGE_PAGE, rounded);
  if (!memory) {
    perror("cannot allocate a buffer");
    exit(1);
  }
  if (bytes >= PEER_HUGE_PAGE) madvise(memory, rounded, MADV_HUGEPAGE);
  return memory;
}

static inline float peer_input(int rank, size_t index) { return (float)(index % PEER_PERIOD) + 2000.0F * (float)rank; }

static inline float peer_sum(int ranks, size_t index) {
  float sum = 0;
  for (int rank = 0; rank < ranks; rank++) sum += peer_input(rank, index);
  return sum;
}

static inline double peer_now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Pins this thread, and those that it starts later, to the nth of the cores that it may use. */
static inline void peer_pin(int nth) {
  cpu_set_t allowed, one;
  CPU_ZERO(&one);
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int core = 0; core < CPU_SETSIZE; core++)
    if (CPU_ISSET(core, &allowed) && nth-- == 0) CPU_SET(core, &one);
  sched_setaffinity(0, sizeof one, &one);
}

/* Runs `repeat` iterations, and returns the slowest rank's mean time in microseconds. */
typedef double peer_batch(void *context, long repeat);

static inline int peer_ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Returns the median over the batches. Each takes about `batch_us`, and one that is far too short does not count, since
 * it could fit between two time slices of a busy core. Three are enough if a single call is longer than a batch. */
static inline double peer_measure(peer_batch *batch, void *context, double batch_us) {
  double times[PEER_BATCHES], each_us = batch(context, 1);
  int count = 0;
  for (long repeat = 1; count < (repeat == 1 && count == 3 ? 3 : PEER_BATCHES);) {
    repeat = lround(fmin(fmax(batch_us / each_us, 1), 16 * (double)repeat));
    each_us = batch(context, repeat);
    if (each_us * (double)repeat >= batch_us / 2) times[count++] = each_us;
  }
  qsort(times, (size_t)count, sizeof *times, peer_ascending);
  return times[count / 2];
}

static inline void peer_report(size_t bytes, double time_us, long wrong) {
  printf("{\"bytes\": %zu, \"time_us\": %.6f, \"wrong\": %ld}\n", bytes, time_us, wrong);
  fflush(stdout);
}

#endif
