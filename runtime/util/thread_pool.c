/* A thread pool on POSIX threads. GLib's threads cannot be pinned or given a stack size, and the thread sanitizer
 * cannot see their locks. */
#include "runtime/util/thread_pool.h"

#include <sched.h>
#include <sys/resource.h>

#include "base/float_mode.h"
#include "runtime/util/lock.h"

typedef struct worker {
  tutti_workers *workers;
  pthread_t thread;
} worker;

struct tutti_workers {
  pthread_mutex_t lock;
  pthread_cond_t posted, finished;
  tutti_worker_fn *function; /* NULL tells the threads to end. */
  void *context;
  uint64_t generation;
  int count, busy;
  worker each[];
};

static void *work(void *data) {
  tutti_workers *workers = ((worker *)data)->workers;
  tutti_reset_float_mode();
  pthread_mutex_lock(&workers->lock);
  for (uint64_t seen = 0;; seen++) {
    while (workers->generation == seen) pthread_cond_wait(&workers->posted, &workers->lock);
    if (!workers->function) break;
    pthread_mutex_unlock(&workers->lock);
    workers->function(workers->context, (int)((worker *)data - workers->each));
    pthread_mutex_lock(&workers->lock);
    if (--workers->busy == 0) pthread_cond_signal(&workers->finished);
  }
  pthread_mutex_unlock(&workers->lock);
  return NULL;
}

void tutti_workers_pin(const tutti_workers *workers, int taken) {
  cpu_set_t allowed, one;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < taken + workers->count) return;
  for (int core = 0, pinned = 0; pinned < workers->count; core++) {
    if (!CPU_ISSET(core, &allowed) || taken-- > 0) continue;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    pthread_setaffinity_np(workers->each[pinned++].thread, sizeof one, &one);
  }
}

/* Handlers expect the usual stack. It is only address space, but a limit on that must leave room for many devices. */
static size_t stack_bytes(int count) {
  enum { MIB = 1 << 20, USUAL_MIBS = 8, SHARE_OF_LIMIT = 8 };
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return MIB * (size_t)CLAMP(limit.rlim_cur / SHARE_OF_LIMIT / MIB / (rlim_t)MAX(count, 1), 1, USUAL_MIBS);
}

tutti_error *tutti_workers_create(int count, tutti_workers **out_workers) {
  tutti_workers *workers = g_malloc0(sizeof *workers + (size_t)count * sizeof(worker));
  pthread_mutex_init(&workers->lock, NULL);
  pthread_cond_init(&workers->posted, NULL);
  tutti_cond_init_monotonic(&workers->finished);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes(count));
  int failure = 0;
  while (workers->count < count && !failure) {
    worker *next = &workers->each[workers->count];
    next->workers = workers;
    failure = pthread_create(&next->thread, &attributes, work, next);
    workers->count += !failure;
  }
  pthread_attr_destroy(&attributes);
  if (failure) {
    tutti_error *error = tutti_fail(TUTTI_ERROR_RESOURCE, "cannot start thread %d of %d: %s", workers->count + 1, count,
                                    g_strerror(failure));
    tutti_workers_free(workers);
    return error;
  }
  *out_workers = workers;
  return NULL;
}

void tutti_workers_post(tutti_workers *workers, tutti_worker_fn *function, void *context) {
  TUTTI_LOCK(&workers->lock);
  workers->function = function;
  workers->context = context;
  workers->busy = function ? workers->count : 0;
  workers->generation++;
  pthread_cond_broadcast(&workers->posted);
}

void tutti_workers_await(tutti_workers *workers) {
  TUTTI_LOCK(&workers->lock);
  while (workers->busy) pthread_cond_wait(&workers->finished, &workers->lock);
}

bool tutti_workers_await_for(tutti_workers *workers, int seconds) {
  const int64_t deadline_us = g_get_monotonic_time() + (int64_t)seconds * G_USEC_PER_SEC;
  TUTTI_LOCK(&workers->lock);
  while (workers->busy && tutti_cond_wait_until(&workers->finished, &workers->lock, deadline_us)) continue;
  return !workers->busy;
}

void tutti_workers_free(tutti_workers *workers) {
  if (!workers) return;
  tutti_workers_post(workers, NULL, NULL);
  for (int i = 0; i < workers->count; i++) pthread_join(workers->each[i].thread, NULL);
  pthread_cond_destroy(&workers->finished);
  pthread_cond_destroy(&workers->posted);
  pthread_mutex_destroy(&workers->lock);
  g_free(workers);
}
