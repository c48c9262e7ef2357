/* A lower bound for an f32 all-reduce on two threads. Between two barriers, each thread sums one half with AVX2 and
 * writes it to both outputs. It is timed with plain and with streaming stores, and reports the faster.
 *
 * Usage: bare_loop BATCH_MS BYTES...
 *
 * Sizes must be multiples of 64 bytes. The output has the same format as that of collective_loop. */
#include <immintrin.h>
#include <pthread.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#include "bench/timing.h"

enum { RANKS = 2, LANES = 8 };

typedef struct rank {
  alignas(128) atomic_long barrier_count;
  alignas(128) struct job *job;
  int index;
  float *input, *output;
  double mean_us;
} rank;

typedef struct job {
  rank ranks[RANKS];
  size_t count;
  long repeat;
  bool streams;
} job;

static void barrier(rank *self) {
  const long generation = atomic_load_explicit(&self->barrier_count, memory_order_relaxed) + 1;
  atomic_store_explicit(&self->barrier_count, generation, memory_order_release);
  while (atomic_load_explicit(&self->job->ranks[1 - self->index].barrier_count, memory_order_acquire) < generation)
    _mm_pause();
}

static void sum_half(const job *job, int index) {
  const float *a = job->ranks[0].input, *b = job->ranks[1].input;
  float *own = job->ranks[index].output, *other = job->ranks[1 - index].output;
  const size_t half = job->count / RANKS, first = (size_t)index * half;
  if (job->streams) {
    for (size_t i = first; i < first + half; i += LANES) {
      const __m256 sum = _mm256_load_ps(a + i) + _mm256_load_ps(b + i);
      _mm256_stream_ps(own + i, sum);
      _mm256_stream_ps(other + i, sum);
    }
    _mm_sfence();
    return;
  }
  for (size_t i = first; i < first + half; i += LANES) {
    const __m256 sum = _mm256_load_ps(a + i) + _mm256_load_ps(b + i);
    _mm256_store_ps(own + i, sum);
    _mm256_store_ps(other + i, sum);
  }
}

static void pin_to_allowed_core(int nth) {
  cpu_set_t allowed, one;
  CPU_ZERO(&one);
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int core = 0; core < CPU_SETSIZE; core++)
    if (CPU_ISSET(core, &allowed) && nth-- == 0) CPU_SET(core, &one);
  pthread_setaffinity_np(pthread_self(), sizeof one, &one);
}

static void *run_rank(void *data) {
  rank *self = data;
  const long repeat = self->job->repeat;
  pin_to_allowed_core(self->index);
  barrier(self);
  const double started = peer_now_us();
  for (long i = 0; i < repeat; i++) {
    barrier(self);
    sum_half(self->job, self->index);
    barrier(self);
  }
  self->mean_us = (peer_now_us() - started) / (double)repeat;
  return NULL;
}

static double time_batch(void *context, long repeat) {
  job *job = context;
  pthread_t threads[RANKS];
  job->repeat = repeat;
  for (int i = 0; i < RANKS; i++)
    if (pthread_create(&threads[i], NULL, run_rank, &job->ranks[i]) != 0) abort();
  for (int i = 0; i < RANKS; i++) pthread_join(threads[i], NULL);
  return fmax(job->ranks[0].mean_us, job->ranks[1].mean_us);
}

static void run_size(size_t bytes, double batch_us) {
  job job = {.count = bytes / sizeof(float)};
  for (int r = 0; r < RANKS; r++) {
    job.ranks[r] = (rank){.job = &job, .index = r, .input = peer_allocate(bytes), .output = peer_allocate(bytes)};
    for (size_t i = 0; i < job.count; i++) job.ranks[r].input[i] = peer_input(r, i);
  }
  double time_us = INFINITY;
  long wrong = 0;
  for (int streams = 0; streams <= 1; streams++) {
    job.streams = streams;
    for (size_t i = 0; i < job.count; i++) job.ranks[0].output[i] = job.ranks[1].output[i] = -1;
    time_us = fmin(time_us, peer_measure(time_batch, &job, batch_us));
    for (size_t i = 0; i < job.count; i++)
      for (int r = 0; r < RANKS; r++) wrong += job.ranks[r].output[i] != peer_sum(RANKS, i);
  }
  peer_report(bytes, time_us, wrong);
  for (int r = 0; r < RANKS; r++) free(job.ranks[r].input), free(job.ranks[r].output);
}

int main(int count, char **arguments) {
  for (int i = 2; i < count; i++) run_size(strtoul(arguments[i], NULL, 10), 1000 * strtod(arguments[1], NULL));
  return 0;
}
