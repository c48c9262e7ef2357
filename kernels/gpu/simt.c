#include "kernels/gpu/simt.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum { STACK_BYTES = 256 << 10, YIELDS_PER_SLEEP = 16, SLEEP_US = 100, DELAY_ONE_IN = 64, LONGEST_DELAY_US = 200 };

typedef struct wave {
  pthread_barrier_t barrier;
  _Atomic uint64_t last_aye[2]; /* The latest vote in which a lane said yes. Votes alternate between the two. */
} wave;

typedef struct block {
  pthread_barrier_t barrier;
  alignas(TUTTI_GPU_VECTOR_BYTES) char shared[TUTTI_SIMT_SHARED_BYTES];
} block;

typedef struct gate {
  sem_t opened;
  const tutti_gpu_launch *launch; /* NULL calls it off. */
} gate;

typedef struct lane {
  pthread_t thread;
  gate *gate;
  block *block;
  wave *wave;
  int id, block_id;
  uint32_t random, pauses;
  uint64_t votes;
} lane;

static _Thread_local lane *self;

int tutti_simt_thread(void) { return self->id; }
int tutti_simt_block(void) { return self->block_id; }
void *tutti_simt_shared(void) { return self->block->shared; }
uint64_t tutti_simt_nanoseconds(void) { return (uint64_t)g_get_monotonic_time() * 1000; }

/* A generator of its own for each thread, since a shared one's lock would order them and hide races. */
void tutti_simt_dawdle(void) {
  if (!self->random) return;
  self->random ^= self->random << 13;
  self->random ^= self->random >> 17;
  self->random ^= self->random << 5;
  if (self->random % DELAY_ONE_IN == 0) g_usleep(self->random / DELAY_ONE_IN % LONGEST_DELAY_US);
}

void tutti_simt_barrier(void) {
  pthread_barrier_wait(&self->block->barrier);
  tutti_simt_dawdle();
}

bool tutti_simt_wave_any(bool vote) {
  const uint64_t number = ++self->votes;
  _Atomic uint64_t *last_aye = &self->wave->last_aye[number % 2];
  if (vote) atomic_store_explicit(last_aye, number, memory_order_relaxed);
  pthread_barrier_wait(&self->wave->barrier);
  return atomic_load_explicit(last_aye, memory_order_relaxed) == number;
}

void tutti_simt_pause(void) {
  if (++self->pauses % YIELDS_PER_SLEEP)
    sched_yield();
  else
    g_usleep(SLEEP_US);
}

static void *run_lane(void *data) {
  self = data;
  while (sem_wait(&self->gate->opened) != 0) continue; /* A signal came. */
  if (self->gate->launch) tutti_collectives(*self->gate->launch);
  return NULL;
}

/* No thread begins before all exist, since those that did would wait for the missing ones. */
static int run_lanes(lane *lanes, int count, const tutti_gpu_launch *launch) {
  gate gate;
  sem_init(&gate.opened, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int started = 0, failure = 0;
  while (started < count && !failure) {
    lanes[started].gate = &gate;
    failure = pthread_create(&lanes[started].thread, &attributes, run_lane, &lanes[started]);
    started += !failure;
  }
  pthread_attr_destroy(&attributes);
  gate.launch = failure ? NULL : launch;
  for (int i = 0; i < started; i++) sem_post(&gate.opened);
  for (int i = 0; i < started; i++) pthread_join(lanes[i].thread, NULL);
  sem_destroy(&gate.opened);
  return failure;
}

int tutti_simt_run(tutti_simt_grid grid, const tutti_gpu_launch *launch) {
  const int count = grid.blocks * grid.threads, wave_count = count / grid.wave;
  g_autofree block *blocks = g_new(block, grid.blocks);
  g_autofree wave *waves = g_new0(wave, wave_count);
  g_autofree lane *lanes = g_new(lane, count);
  for (int i = 0; i < grid.blocks; i++) {
    pthread_barrier_init(&blocks[i].barrier, NULL, (unsigned)grid.threads);
    memset(blocks[i].shared, 0xA5, sizeof blocks[i].shared); /* A GPU does not clear it either. */
  }
  for (int i = 0; i < wave_count; i++) pthread_barrier_init(&waves[i].barrier, NULL, (unsigned)grid.wave);
  for (int i = 0; i < count; i++) {
    const uint32_t mixed = (grid.delay_seed + (uint32_t)launch->first * 40503U + (uint32_t)i) * 2654435761U;
    lanes[i] = (lane){.block = &blocks[i / grid.threads],
                      .wave = &waves[i / grid.wave],
                      .id = i % grid.threads,
                      .block_id = i / grid.threads,
                      .random = grid.delay_seed ? mixed | 1 : 0};
  }
  const int failure = run_lanes(lanes, count, launch);
  for (int i = 0; i < grid.blocks; i++) pthread_barrier_destroy(&blocks[i].barrier);
  for (int i = 0; i < wave_count; i++) pthread_barrier_destroy(&waves[i].barrier);
  return failure;
}
