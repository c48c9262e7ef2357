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
  LONGEST_SLEEP_US = 5000,
  DELAY_ONE_IN = 64,
  LONGEST_DELAY_US = 200
};

typedef struct wave {
  pthread_barrier_t barrier;
  _Atomic uint64_t last_aye[2]; /* The latest vote in which a lane said yes. Votes alternate between the two. */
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

typedef struct member {
  tutti_simt_process_group *process_group;
  pthread_t thread;
  sem_t called;
  lane lane;
} member;

struct tutti_simt_process_group {
  GPtrArray *members;
  const tutti_gpu_launch *launch; /* NULL tells those who are called to end. */
  sem_t returned;
};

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
  self->pauses = 0;
  tutti_simt_dawdle();
}

bool tutti_simt_wave_any(bool vote) {
  const uint64_t number = ++self->votes;
  _Atomic uint64_t *last_aye = &self->wave->last_aye[number % 2];
  if (vote) atomic_store_explicit(last_aye, number, memory_order_relaxed);
  pthread_barrier_wait(&self->wave->barrier);
  return atomic_load_explicit(last_aye, memory_order_relaxed) == number;
}

/* Hundreds of threads may wait for the few that have work, so the longer they wait, the less often they look. */
void tutti_simt_pause(void) {
  if (++self->pauses <= YIELDS)
    sched_yield();
  else
    g_usleep(MIN((self->pauses - YIELDS) * SLEEP_STEP_US, LONGEST_SLEEP_US));
}

static void take(sem_t *semaphore) {
  while (sem_wait(semaphore) != 0) continue; /* A signal came. */
}

static void *serve(void *data) {
  member *me = data;
  self = &me->lane;
  for (take(&me->called); me->process_group->launch; take(&me->called)) {
    tutti_collectives(*me->process_group->launch);
    sem_post(&me->process_group->returned);
  }
  return NULL;
}

static int hire(tutti_simt_process_group *process_group, int count) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int failure = 0;
  while ((int)process_group->members->len < count && !failure) {
    g_autofree member *hired = g_new0(member, 1);
    hired->process_group = process_group;
    sem_init(&hired->called, 0, 0);
    failure = pthread_create(&hired->thread, &attributes, serve, hired);
    if (!failure) g_ptr_array_add(process_group->members, g_steal_pointer(&hired));
  }
  pthread_attr_destroy(&attributes);
  return failure;
}

static void dismiss(gpointer data) {
  member *leaving = data;
  sem_post(&leaving->called);
  pthread_join(leaving->thread, NULL);
  sem_destroy(&leaving->called);
  g_free(leaving);
}

tutti_simt_process_group *tutti_simt_process_group_create(void) {
  tutti_simt_process_group *process_group = g_new0(tutti_simt_process_group, 1);
  process_group->members = g_ptr_array_new_with_free_func(dismiss);
  sem_init(&process_group->returned, 0, 0);
  return process_group;
}

void tutti_simt_process_group_free(tutti_simt_process_group *process_group) {
  g_ptr_array_unref(process_group->members);
  sem_destroy(&process_group->returned);
  g_free(process_group);
}

static void run_lanes(tutti_simt_process_group *process_group, tutti_simt_grid grid, const tutti_gpu_launch *launch,
                      block *blocks, wave *waves) {
  const int count = grid.blocks * grid.threads;
  process_group->launch = launch;
  for (int i = 0; i < count; i++) {
    member *each = process_group->members->pdata[i];
    const uint32_t mixed = (grid.delay_seed + (uint32_t)launch->first * 40503U + (uint32_t)i) * 2654435761U;
    each->lane = (lane){&blocks[i / grid.threads], &waves[i / grid.wave], i % grid.threads, i / grid.threads,
                        .random = grid.delay_seed ? mixed | 1 : 0};
    sem_post(&each->called);
  }
  for (int i = 0; i < count; i++) take(&process_group->returned);
  process_group->launch = NULL;
}

int tutti_simt_run(tutti_simt_process_group *process_group, tutti_simt_grid grid, const tutti_gpu_launch *launch) {
  const int count = grid.blocks * grid.threads, wave_count = count / grid.wave;
  const int failure = hire(process_group, count);
  if (failure) {
    g_ptr_array_set_size(process_group->members, 0); /* The rest of the process may need threads too. */
    return failure;
  }
  g_autofree block *blocks = g_new(block, grid.blocks);
  g_autofree wave *waves = g_new0(wave, wave_count);

  for (int i = 0; i < grid.blocks; i++) {
    pthread_barrier_init(&blocks[i].barrier, NULL, (unsigned)grid.threads);
    memset(blocks[i].shared, 0xA5, sizeof blocks[i].shared); /* A GPU does not clear it either. */
  }
  for (int i = 0; i < wave_count; i++) pthread_barrier_init(&waves[i].barrier, NULL, (unsigned)grid.wave);
  run_lanes(process_group, grid, launch, blocks, waves);
  for (int i = 0; i < grid.blocks; i++) pthread_barrier_destroy(&blocks[i].barrier);
  for (int i = 0; i < wave_count; i++) pthread_barrier_destroy(&waves[i].barrier);
  return 0;
}
