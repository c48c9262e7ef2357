/* Polling waits. Each spins briefly, then yields, then sleeps. It fails on an abort or a timeout. */
#ifndef TUTTI_RUNTIME_UTIL_WAIT_H
#define TUTTI_RUNTIME_UTIL_WAIT_H

#include <stdatomic.h>

#include "base/error.h"
#include "runtime/util/progress_table.h"

typedef struct tutti_watchdog tutti_watchdog;

/* The abort flag and the timeout, shared by all waits of one executable. */
typedef struct tutti_wait_limits {
  atomic_bool aborted;
  double timeout_seconds;
  bool is_oversubscribed; /* There are more threads than cores, so spinning would only delay the awaited thread. */
  /* May be NULL. Returns when the device, or one that it waits for, last advanced, as of a check no older than
   * `checked_since_us`. The check fails if the ranks of a clique disagree, or if one has finished too early. */
  tutti_error *(*last_progress_us)(tutti_watchdog *watchdog, const tutti_progress *progress, int64_t checked_since_us,
                                   int64_t *out_us);
  tutti_watchdog *watchdog;
} tutti_wait_limits;

/* Initialize `progress`, and zero the rest. */
typedef struct tutti_wait {
  /* That of the waiting device. If NULL, the progress of other devices does not extend the wait. */
  tutti_progress *progress;
  int polls;
  int64_t started_us, checked_us, progress_us;
} tutti_wait;

/* The waiting thread calls this whenever it makes progress. */
static inline void tutti_wait_restart(tutti_wait *wait) {
  wait->polls = 0;
  if (wait->progress) tutti_progress_tick(wait->progress);
}

/* For each iteration of a spin loop. */
static inline void tutti_cpu_relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* Backs off once. Fails if the run is aborted, or if the timeout has passed with no progress. */
TUTTI_MUST_USE tutti_error *tutti_wait_more(tutti_wait *wait, const tutti_wait_limits *limits);
TUTTI_MUST_USE tutti_error *tutti_check_aborted(const tutti_wait_limits *limits);
/* For a caller that keeps its own deadline: whether to consult the watchdog again, and whether it has timed out. */
bool tutti_check_is_due(const tutti_wait_limits *limits, int64_t checked_us, int64_t now_us);
TUTTI_MUST_USE tutti_error *tutti_check_timeout(const tutti_wait_limits *limits, int64_t progress_us, int64_t now_us);

/* On GLib's monotonic clock. */
int64_t tutti_deadline_us(double seconds);
/* From an arbitrary start. */
int64_t tutti_now_ns(void);

#endif
