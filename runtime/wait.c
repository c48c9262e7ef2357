#include "runtime/wait.h"

#include <sched.h>
#include <time.h>

/* Sleepers are never woken, since that would put a fence and a check into every send. They sleep for a small share of
 * the time already waited instead, which bounds the delay that sleeping adds. */
enum { SPINS = 1000, YIELDS = 2000, SLEEP_SHARE = 16, LONGEST_SLEEP_US = 1000 };
enum { CHECKS_IN_A_TIMEOUT = 16 };

tutti_error *tutti_check_aborted(const tutti_watch *watch) {
  return atomic_load_explicit(&watch->aborted, memory_order_relaxed)
             ? tutti_fail(TUTTI_ERROR_ABORTED, "the run was aborted")
             : NULL;
}

static bool has_timed_out(tutti_wait *wait, const tutti_watch *watch, int64_t now) {
  const double timeout_us = watch->timeout_seconds * G_USEC_PER_SEC, period_us = timeout_us / CHECKS_IN_A_TIMEOUT;
  const bool is_late = (double)(now - wait->progress_us) > timeout_us;
  if (!wait->log || !watch->last_progress_us) return is_late;
  if (!is_late && (double)(now - wait->checked_us) < period_us) return false;
  const int64_t progress_us =
      watch->last_progress_us(watch->watchdog, wait->log, is_late ? now : now - (int64_t)period_us / 2);
  wait->checked_us = now;
  wait->progress_us = MAX(wait->progress_us, progress_us);
  return (double)(now - wait->progress_us) > timeout_us;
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
  if (wait->turns == spins) wait->started_us = wait->checked_us = wait->progress_us = now;
  if (has_timed_out(wait, watch, now))
    return tutti_fail(TUTTI_ERROR_TIMEOUT, "no progress in %g s", watch->timeout_seconds);
  if (wait->turns < spins + YIELDS) {
    wait->turns++;
    sched_yield();
  } else {
    g_usleep((gulong)MIN((now - wait->started_us) / SLEEP_SHARE, LONGEST_SLEEP_US));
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
