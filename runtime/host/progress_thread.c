/* The progress thread polls while operations advance. It naps while callers come and go, so that they need not wake
 * it, and parks once they have stayed away for a while. */
#include "runtime/host/progress_thread.h"

#include <signal.h>

#include "runtime/host/operation.h"
#include "runtime/util/thread_pool.h"

enum { NAP_US = 500, NAPS_BEFORE_PARKING = 40, PARK_US = 10 * G_USEC_PER_SEC };
/* It shares a core with the caller's compute, so it stops yielding soon after the last progress. */
enum { EAGER_US = 200, SLEEP_SHARE = 8 };

struct tutti_progress_thread {
  pthread_mutex_t lock;
  atomic_int lock_waiters; /* The thread lets them go first. */
  GPtrArray *workers;
  tutti_workers *pool;
  tutti_bell bell;
  atomic_bool is_parked, must_stop;
};

typedef enum activity { IDLE, WAITING, PROGRESSING } activity;

static activity serve(tutti_host_worker *worker) {
  if (!atomic_load(&worker->is_unattended)) return IDLE;
  if (pthread_mutex_trylock(&worker->lock) != 0) return WAITING;
  const bool may_run = !worker->failure && !atomic_load(&worker->limits->aborted);
  const bool progressed = may_run && tutti_host_worker_progress(worker), is_busy = may_run && worker->busy;
  pthread_mutex_unlock(&worker->lock);
  return progressed ? PROGRESSING : is_busy ? WAITING : IDLE;
}

static activity serve_all(tutti_progress_thread *self) {
  while (atomic_load(&self->lock_waiters)) sched_yield();
  activity most = IDLE;
  pthread_mutex_lock(&self->lock);
  for (guint i = 0; i < self->workers->len; i++) {
    const activity each = serve(self->workers->pdata[i]);
    most = MAX(most, each);
  }
  pthread_mutex_unlock(&self->lock);
  return most;
}

static void run(void *context, G_GNUC_UNUSED int index) {
  tutti_progress_thread *self = context;
  int64_t active_us = 0;
  for (int naps = 0;;) {
    const bool parks = naps >= NAPS_BEFORE_PARKING;
    atomic_store(&self->is_parked, parks);
    atomic_store(&self->bell.is_armed, true);
    if (atomic_load(&self->must_stop)) return;
    const activity found = serve_all(self);
    const int64_t now = g_get_monotonic_time();
    if (found == PROGRESSING || (found == WAITING && naps)) active_us = now;
    naps = found == IDLE ? MIN(naps + 1, NAPS_BEFORE_PARKING) : 0;
    if (found == IDLE)
      tutti_bell_sleep(&self->bell, parks ? PARK_US : NAP_US);
    else if (now - active_us > EAGER_US)
      tutti_bell_sleep(&self->bell, MIN((now - active_us) / SLEEP_SHARE, 2 * (int64_t)NAP_US));
    else if (found == WAITING)
      sched_yield();
    if (!atomic_load(&self->bell.is_armed)) naps = 1;
  }
}

tutti_progress_thread *tutti_progress_thread_create(void) {
  tutti_progress_thread *self = g_new(tutti_progress_thread, 1);
  *self = (tutti_progress_thread){PTHREAD_MUTEX_INITIALIZER, .workers = g_ptr_array_new()};
  return self;
}

void tutti_progress_thread_free(tutti_progress_thread *thread) {
  atomic_store(&thread->must_stop, true);
  tutti_bell_wake(&thread->bell);
  if (thread->pool) tutti_workers_await(thread->pool);
  tutti_workers_free(thread->pool);
  g_ptr_array_unref(thread->workers);
  g_free(thread);
}

static void lock_workers(tutti_progress_thread *self) {
  atomic_fetch_add(&self->lock_waiters, 1);
  pthread_mutex_lock(&self->lock);
  atomic_fetch_sub(&self->lock_waiters, 1);
}

/* Signals are left to the application's threads. */
static tutti_error *start(tutti_progress_thread *self) {
  sigset_t all, former;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  tutti_error *error = tutti_workers_create(1, &self->pool);
  pthread_sigmask(SIG_SETMASK, &former, NULL);
  if (!error) tutti_workers_post(self->pool, run, self);
  return tutti_within(error, "the progress thread");
}

tutti_error *tutti_host_worker_register(tutti_host_worker *worker) {
  tutti_progress_thread *self = worker->host->progress_thread;
  if (atomic_load(&worker->is_registered)) return NULL;
  lock_workers(self);
  tutti_error *error = self->pool ? NULL : start(self);
  if (!error && !atomic_exchange(&worker->is_registered, true)) g_ptr_array_add(self->workers, worker);
  pthread_mutex_unlock(&self->lock);
  return error;
}

void tutti_host_worker_unregister(tutti_host_worker *worker) {
  tutti_progress_thread *self = worker->host->progress_thread;
  if (!atomic_exchange(&worker->is_registered, false)) return;
  lock_workers(self);
  g_ptr_array_remove_fast(self->workers, worker);
  pthread_mutex_unlock(&self->lock);
}

void tutti_host_worker_leave(tutti_host_worker *worker, bool is_large) {
  tutti_progress_thread *self = worker->host->progress_thread;
  atomic_store(&worker->is_unattended, true);
  if (is_large || atomic_load(&self->is_parked)) tutti_bell_wake(&self->bell);
}
