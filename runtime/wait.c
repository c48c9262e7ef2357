#include "runtime/wait.h"

#include <sched.h>
#include <time.h>

/* Sleepers are never woken, since that would put a fence and a check into every send. They sleep for a small share of
 * the time already waited instead, which bounds the delay that sleeping adds. */
enum { SPINS = 1000, YIELDS = 2000, SLEEP_SHARE = 16, LONGEST_SLEEP_US = 1000 };

tutti_error *tutti_check_aborted(const tutti_watch *watch) {
  return atomic_load_explicit(&watch->aborted, memory_order_relaxed)
             ? tutti_fail(TUTTI_ERROR_ABORTED, "the run was aborted")
             : NULL;
}

tutti_error *tutti_wait_more(tutti_wait *wait, const tutti_watch *watch) {
  const int spins = watch->is_crowded ? 0 : SPINS;
  if (wait->turns < spins) {
    wait->turns++;
    tutti_relax();
    return NULL;
  }
  TUTTI_TRY(tutti_check_aborted(watch));
  const int64_t now = g_get_monotonic_time();
  if (wait->turns == spins) wait->started_us = now;
  const int64_t waited = now - wait->started_us;
  if ((double)waited > watch->timeout_seconds * G_USEC_PER_SEC)
    return tutti_fail(TUTTI_ERROR_TIMEOUT, "no progress in %g s", watch->timeout_seconds);
  if (wait->turns < spins + YIELDS) {
    wait->turns++;
    sched_yield();
  } else {
    g_usleep((gulong)MIN(waited / SLEEP_SHARE, LONGEST_SLEEP_US));
  }
  return NULL;
}

int64_t tutti_deadline_us(double seconds) {
  return g_get_monotonic_time() + (int64_t)MIN(seconds * G_USEC_PER_SEC, 0x1p62);
}

int64_t tutti_now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
