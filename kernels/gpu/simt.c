/* A thread pool that runs the GPU kernel, and the barriers and votes of its emulated blocks and waves. */
#include "kernels/gpu/simt.h"

#include <glib.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
  STACK_BYTES = 256 << 10,
  YIELDS = 8,
  SLEEP_STEP_US = 100,
  MAX_SLEEP_US = 5000,
  DELAY_ONE_IN = 64,
  MAX_DELAY_US = 200
};

typedef struct wave {
  pthread_barrier_t barrier;
  _Atomic uint64_t last_true_vote[2]; /* The latest vote in which a lane voted true. Votes alternate between the two. */
} wave;

typedef struct block {
  pthread_barrier_t barrier;
  alignas(TUTTI_GPU_VECTOR_BYTES) char shared[TUTTI_SIMT_SHARED_BYTES];
} block;

typedef struct lane {
  block *block;
  wave *wave;
  int id, block_id;
  uint32_t random, pauses;
  uint64_t votes;
} lane;

typedef struct worker {
  tutti_simt_pool *pool;
  pthread_t thread;
  sem_t start;
  lane lane;
} worker;

struct tutti_simt_pool {
  GPtrArray *workers;
  const tutti_gpu_launch *launch; /* NULL tells a woken worker to exit. */
  sem_t finished;
};

static _Thread_local lane *self;

int tutti_simt_thread(void) { return self->id; }
int tutti_simt_block(void) { return self->block_id; }
void *tutti_simt_shared(void) { return self->block->shared; }
uint64_t tutti_simt_nanoseconds(void) { return (uint64_t)g_get_monotonic_time() * 1000; }

/* Each thread has its own generator, because the lock of a shared one would order the threads and hide races. */
void tutti_simt_random_delay(void) {
  if (!self->random) return;
  self->random ^= self->random << 13;
  self->random ^= self->random >> 17;
  self->random ^= self->random << 5;
  if (self->random % DELAY_ONE_IN == 0) g_usleep(self->random / DELAY_ONE_IN % MAX_DELAY_US);
}

void tutti_simt_barrier(void) {
  pthread_barrier_wait(&self->block->barrier);
  self->pauses = 0;
  tutti_simt_random_delay();
}

bool tutti_simt_wave_any(bool vote) {
  const uint64_t number = ++self->votes;
  _Atomic uint64_t *last_true_vote = &self->wave->last_true_vote[number % 2];
  if (vote) atomic_store_explicit(last_true_vote, number, memory_order_relaxed);
  pthread_barrier_wait(&self->wave->barrier);
  return atomic_load_explicit(last_true_vote, memory_order_relaxed) == number;
}

/* Hundreds of threads may wait for the few that have work, so they back off. */
void tutti_simt_pause(void) {
  if (++self->pauses <= YIELDS)
    sched_yield();
  else
    g_usleep(MIN((self->pauses - YIELDS) * SLEEP_STEP_US, MAX_SLEEP_US));
}

static void wait_on(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0) continue; /* Interrupted by a signal. */
}

static void *run_worker(void *data) {
  worker *me = data;
  self = &me->lane;
  for (wait_on(&me->start); me->pool->launch; wait_on(&me->start)) {
    tutti_collectives(*me->pool->launch);
    sem_post(&me->pool->finished);
  }
  return NULL;
}

static int grow_pool(tutti_simt_pool *pool, int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int failure = 0;
  while ((int)pool->workers->len < count && !failure) {
    g_autofree worker *added = g_new0(worker, 1);
    added->pool = pool;
    sem_init(&added->start, 0, 0);
    failure = pthread_create(&added->thread, &attributes, run_worker, added);
    if (!failure) g_ptr_array_add(pool->workers, g_steal_pointer(&added));
  }
  pthread_attr_destroy(&attributes);
  return failure;
}

static void stop_worker(gpointer data) {
  worker *stopped = data;
  sem_post(&stopped->start);
  pthread_join(stopped->thread, NULL);
  sem_destroy(&stopped->start);
  g_free(stopped);
}

tutti_simt_pool *tutti_simt_pool_create(void) {
  tutti_simt_pool *pool = g_new0(tutti_simt_pool, 1);
  pool->workers = g_ptr_array_new_with_free_func(stop_worker);
  sem_init(&pool->finished, 0, 0);
  return pool;
}

void tutti_simt_pool_free(tutti_simt_pool *pool) {
  g_ptr_array_unref(pool->workers);
  sem_destroy(&pool->finished);
  g_free(pool);
}

static void run_lanes(tutti_simt_pool *pool, tutti_simt_grid grid, const tutti_gpu_launch *launch, block *blocks,
                      wave *waves) {
  const int count = grid.blocks * grid.threads;
  pool->launch = launch;
  for (int i = 0; i < count; i++) {
    worker *each = pool->workers->pdata[i];
    const uint32_t mixed = (grid.delay_seed + (uint32_t)launch->first * 40503U + (uint32_t)i) * 2654435761U;
    each->lane = (lane){&blocks[i / grid.threads], &waves[i / grid.wave], i % grid.threads, i / grid.threads,
                        .random = grid.delay_seed ? mixed | 1 : 0};
    sem_post(&each->start);
  }
  for (int i = 0; i < count; i++) wait_on(&pool->finished);
  pool->launch = NULL;
}

int tutti_simt_run(tutti_simt_pool *pool, tutti_simt_grid grid, const tutti_gpu_launch *launch) {
  const int count = grid.blocks * grid.threads, wave_count = count / grid.wave;
  const int failure = grow_pool(pool, count);
  if (failure) {
    g_ptr_array_set_size(pool->workers, 0); /* The rest of the process may need threads too. */
    return failure;
  }
  g_autofree block *blocks = g_new(block, grid.blocks);
  g_autofree wave *waves = g_new0(wave, wave_count);

  for (int i = 0; i < grid.blocks; i++) {
    pthread_barrier_init(&blocks[i].barrier, NULL, (unsigned)grid.threads);
    memset(blocks[i].shared, 0xA5, sizeof blocks[i].shared); /* A GPU does not clear it either. */
  }
  for (int i = 0; i < wave_count; i++) pthread_barrier_init(&waves[i].barrier, NULL, (unsigned)grid.wave);
  run_lanes(pool, grid, launch, blocks, waves);
  for (int i = 0; i < grid.blocks; i++) pthread_barrier_destroy(&blocks[i].barrier);
  for (int i = 0; i < wave_count; i++) pthread_barrier_destroy(&waves[i].barrier);
  return 0;
}
