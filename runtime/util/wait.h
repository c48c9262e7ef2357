/* How every wait passes its time and comes to an end: it spins briefly, then yields, then sleeps. */
#ifndef TUTTI_RUNTIME_UTIL_WAIT_H
#define TUTTI_RUNTIME_UTIL_WAIT_H

#include <stdatomic.h>

#include "base/error.h"
#include "runtime/util/progress_table.h"

typedef struct tutti_watchdog tutti_watchdog;

/* What all waits of one executable watch. */
typedef struct tutti_wait_limits {
  atomic_bool aborted;
  double timeout_seconds;
  bool is_crowded; /* There are more threads than cores, so spinning would only keep the awaited one from running. */
  /* May be NULL. When the log's device, or one that it waits for, last advanced; by a check made since that time.
   * That check fails if the ranks of a clique are seen to disagree. */
  tutti_error *(*last_progress_us)(tutti_watchdog *watchdog, const tutti_progress *log, int64_t checked_since_us,
                                   int64_t *out_us);
  tutti_watchdog *watchdog;
} tutti_wait_limits;

/* Starts as zeros, but for the log. */
typedef struct tutti_wait {
  tutti_progress *log; /* Of the device that waits. With NULL, the progress of others does not prolong the wait. */
  int turns;
  int64_t started_us, checked_us, progress_us;
} tutti_wait;

/* For each sign of progress that the waiting thread sees itself. */
static inline void tutti_wait_restart(tutti_wait *wait) {
  wait->turns = 0;
  if (wait->log) tutti_log_progress(wait->log);
}

/* For each turn of a spin. */
static inline void tutti_cpu_relax(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* Lets a little time pass. Fails once the run is aborted, or the timeout has passed with no progress. */
TUTTI_MUST_USE tutti_error *tutti_wait_more(tutti_wait *wait, const tutti_wait_limits *limits);
TUTTI_MUST_USE tutti_error *tutti_check_aborted(const tutti_wait_limits *limits);
/* For one that keeps a deadline of its own: whether to consult the watchdog again, and whether the time is up. */
bool tutti_check_is_due(const tutti_wait_limits *limits, int64_t checked_us, int64_t now_us);
TUTTI_MUST_USE tutti_error *tutti_check_timeout(const tutti_wait_limits *limits, int64_t progress_us, int64_t now_us);

/* On GLib's monotonic clock. */
int64_t tutti_deadline_us(double seconds);
/* From an arbitrary start. */
int64_t tutti_now_ns(void);

#endif
