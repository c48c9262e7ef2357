/* Lower bounds for collectives on two threads: the same work between two barriers, with AVX2, and with no deadline or
 * abort flag. Each is timed with plain and with streaming stores, and reports the fastest.
 *
 * Usage: bare_loop WORK BATCH_MS BYTES...
 *
 * WORK is a name from `works`. Sizes must be multiples of 64 bytes. The output has the format of collective_loop.c. */
#include <immintrin.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "bench/timing.h"

enum { RANKS = 2, SLOTS = 8, SLOT_BYTES = 128 << 10, PAGE_BYTES = 4096 };
typedef __m256i vector;

typedef enum op { SUM_F32, SUM_BF16, ALL_GATHER, ALL_TO_ALL } op;

static const struct work {
  const char *name;
  op op;
  bool is_private; /* Buffers are on small pages, and what is for the peer goes through a FIFO. */
} works[] = {{"f32", SUM_F32, false},
             {"bf16", SUM_BF16, false},
             {"all-gather/shared", ALL_GATHER, false},
             {"all-gather/private", ALL_GATHER, true},
             {"all-to-all/shared", ALL_TO_ALL, false},
             {"all-to-all/private", ALL_TO_ALL, true}};

typedef struct rank {
  alignas(128) atomic_long barrier_count;
  alignas(128) struct job *job;
  int index;
  char *input, *output, *slots;
  double mean_us;
} rank;

typedef struct job {
  rank ranks[RANKS];
  struct work work;
  size_t half; /* Of a buffer's bytes. */
  long repeat;
  bool streams_outputs, streams_slots;
} job;

static long arrive(rank *self) {
  const long generation = atomic_load_explicit(&self->barrier_count, memory_order_relaxed) + 1;
  atomic_store_explicit(&self->barrier_count, generation, memory_order_release);
  return generation;
}

static void await_peer(const rank *self, long generation) {
  while (atomic_load_explicit(&self->job->ranks[1 - self->index].barrier_count, memory_order_acquire) < generation)
    _mm_pause();
}

static void barrier(rank *self) { await_peer(self, arrive(self)); }

static inline vector load(const char *from) { return _mm256_load_si256((const vector *)from); }

static inline void store(char *to, vector value, bool streams) {
  if (streams)
    _mm256_stream_si256((vector *)to, value);
  else
    _mm256_store_si256((vector *)to, value);
}

static inline vector add_f32(vector a, vector b) { return (vector)((__m256)a + (__m256)b); }

/* Rounds to nearest even. Unlike tutti, it does not look for NaNs. */
static inline vector add_bf16(vector a, vector b) {
  enum { ODD_WORDS = 0xAA };
  const vector high = _mm256_set1_epi32(-0x10000), odd = add_f32(a & high, b & high),
               even = add_f32(_mm256_slli_epi32(a, 16), _mm256_slli_epi32(b, 16));
  const vector kept = _mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, ODD_WORDS),
               dropped = _mm256_blend_epi16(even, _mm256_slli_epi32(odd, 16), ODD_WORDS),
               half = (kept & _mm256_set1_epi16(1)) | _mm256_set1_epi16(0x7FFE);
  return _mm256_add_epi16(kept, _mm256_srli_epi16(_mm256_avg_epu16(dropped, half), 15));
}

/* The compiler makes one loop for each value of the flags. */
static void sum_half(const job *job, int index) {
  const char *a = job->ranks[0].input, *b = job->ranks[1].input;
  char *own = job->ranks[index].output, *other = job->ranks[1 - index].output;
  const bool is_f32 = job->work.op == SUM_F32, streams = job->streams_outputs;
  for (size_t at = (size_t)index * job->half, end = at + job->half; at < end; at += sizeof(vector)) {
    const vector sum = is_f32 ? add_f32(load(a + at), load(b + at)) : add_bf16(load(a + at), load(b + at));
    store(own + at, sum, streams);
    store(other + at, sum, streams);
  }
  if (streams) _mm_sfence();
}

static void copy(char *to, const char *from, size_t bytes, bool streams) {
  for (size_t at = 0; at < bytes; at += sizeof(vector)) store(to + at, load(from + at), streams);
  if (streams) _mm_sfence();
}

/* Where the input has what is for that rank. */
static size_t input_offset(const job *job, int target) {
  return job->work.op == ALL_TO_ALL ? (size_t)target * job->half : 0;
}

static void exchange(rank *self) {
  const job *job = self->job;
  const rank *peer = &job->ranks[1 - self->index];
  for (size_t at = 0; at < job->half; at += SLOT_BYTES) {
    const size_t bytes = job->half - at < SLOT_BYTES ? job->half - at : SLOT_BYTES,
                 slot = at % (SLOTS * (size_t)SLOT_BYTES), own_place = (size_t)self->index * job->half + at;
    const char *for_peer = self->input + input_offset(job, peer->index) + at;
    if (job->work.is_private)
      copy(self->slots + slot, for_peer, bytes, job->streams_slots);
    else
      copy(peer->output + own_place, for_peer, bytes, job->streams_outputs);
    const long generation = job->work.is_private ? arrive(self) : 0;
    copy(self->output + own_place, self->input + input_offset(job, self->index) + at, bytes, job->streams_outputs);
    if (!job->work.is_private) continue;
    await_peer(self, generation);
    copy(self->output + (size_t)peer->index * job->half + at, peer->slots + slot, bytes, job->streams_outputs);
  }
}

static void *run_rank(void *data) {
  rank *self = data;
  const long repeat = self->job->repeat;
  peer_pin(self->index);
  barrier(self);
  const double started = peer_now_us();
  for (long i = 0; i < repeat; i++) {
    barrier(self);
    if (self->job->work.op <= SUM_BF16)
      sum_half(self->job, self->index);
    else
      exchange(self);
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

/* These are small integers, and so are their sums. Each is exact as an f32, and also as two bf16s of which one is 0. */
static float input_of(int rank, size_t index) { return (float)(index % 61 + 64 * (size_t)rank); }

static long count_wrong(const job *job, int target) {
  const float *output = (const float *)job->ranks[target].output;
  const size_t half = job->half / sizeof(float), first = input_offset(job, target) / sizeof(float);
  long wrong = 0;
  for (int source = 0; source < RANKS; source++)
    for (size_t i = 0, at = (size_t)source * half; i < half; i++, at++)
      wrong +=
          output[at] != (job->work.op <= SUM_BF16 ? input_of(0, at) + input_of(1, at) : input_of(source, first + i));
  return wrong;
}

static char *allocate(struct work work, size_t bytes) {
  void *memory =
      work.is_private ? aligned_alloc(PAGE_BYTES, (bytes / PAGE_BYTES + 1) * PAGE_BYTES) : peer_allocate(bytes);
  if (!memory) abort();
  return memory;
}

static void run_size(struct work work, size_t bytes, double batch_us) {
  job job = {.work = work, .half = bytes / RANKS};
  for (int r = 0; r < RANKS; r++) {
    job.ranks[r] = (rank){.job = &job,
                          .index = r,
                          .input = allocate(work, bytes),
                          .output = allocate(work, bytes),
                          .slots = allocate(work, SLOTS * (size_t)SLOT_BYTES)};
    for (size_t i = 0; i < bytes / sizeof(float); i++) ((float *)job.ranks[r].input)[i] = input_of(r, i);
  }
  double time_us = INFINITY;
  long wrong = 0;
  for (int streams = 0; streams < (work.is_private ? 4 : 2); streams++) {
    job.streams_outputs = streams % 2;
    job.streams_slots = streams / 2;
    for (int r = 0; r < RANKS; r++) memset(job.ranks[r].output, -1, bytes);
    time_us = fmin(time_us, peer_measure(time_batch, &job, batch_us));
    for (int r = 0; r < RANKS; r++) wrong += count_wrong(&job, r);
  }
  peer_report(bytes, time_us, wrong);
  for (int r = 0; r < RANKS; r++) free(job.ranks[r].input), free(job.ranks[r].output), free(job.ranks[r].slots);
}

int main(int count, char **arguments) {
  enum { WORK = 1, BATCH_MS, SIZES };
  for (const struct work *work = works; count > SIZES && work < works + sizeof works / sizeof *works; work++) {
    if (strcmp(work->name, arguments[WORK]) != 0) continue;
    for (int i = SIZES; i < count; i++)
      run_size(*work, strtoul(arguments[i], NULL, 10), 1000 * strtod(arguments[BATCH_MS], NULL));
    return 0;
  }
  fprintf(stderr, "usage: %s WORK BATCH_MS BYTES...\n", arguments[0]);
  return 2;
}
