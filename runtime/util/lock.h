/* Scoped locks and timed waits, on POSIX threads. The thread sanitizer cannot see GLib's locks. */
#ifndef TUTTI_RUNTIME_UTIL_LOCK_H
#define TUTTI_RUNTIME_UTIL_LOCK_H

#include <glib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef pthread_mutex_t tutti_held_lock;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_held_lock, pthread_mutex_unlock)
/* Holds the mutex until the end of the block. */
#define TUTTI_LOCK(mutex) G_GNUC_UNUSED g_autoptr(tutti_held_lock) held = (pthread_mutex_lock(mutex), (mutex))

static inline void tutti_cond_init_monotonic(pthread_cond_t *cond) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(cond, &attributes);
  pthread_condattr_destroy(&attributes);
}

/* For such a condition variable. The deadline is on GLib's monotonic clock. Returns false once it has passed. */
static inline bool tutti_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline_us) {
  const struct timespec until = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};
  return pthread_cond_timedwait(cond, mutex, &until) == 0;
}

#endif
