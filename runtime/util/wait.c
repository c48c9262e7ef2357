/* The backoff of a polling wait, and its checks for aborts and timeouts. */
#include "runtime/util/wait.h"

#include <sched.h>
#include <time.h>

/* Sleepers are never woken, since that would put a fence and a check into every send. They sleep for a small share of
 * the time already waited instead, which bounds the delay that sleeping adds. */
enum { SPINS = 1000, YIELDS = 2000, SLEEP_SHARE = 16, MAX_SLEEP_US = 1000 };
enum { CHECKS_IN_A_TIMEOUT = 16 };
static const double most_seconds_between_checks = 0.25;

tutti_error *tutti_check_aborted(const tutti_wait_limits *limits) {
  return atomic_load_explicit(&limits->aborted, memory_order_relaxed)
             ? tutti_fail(TUTTI_ERROR_ABORTED, "the run was aborted")
             : NULL;
}

static bool has_passed(double seconds, int64_t since_us, int64_t now_us) {
  return (double)(now_us - since_us) > seconds * G_USEC_PER_SEC;
}

bool tutti_check_is_due(const tutti_wait_limits *limits, int64_t checked_us, int64_t now_us) {
  return has_passed(MIN(limits->timeout_seconds / CHECKS_IN_A_TIMEOUT, most_seconds_between_checks), checked_us,
                    now_us);
}

tutti_error *tutti_check_timeout(const tutti_wait_limits *limits, int64_t progress_us, int64_t now_us) {
  return has_passed(limits->timeout_seconds, progress_us, now_us)
             ? tutti_fail(TUTTI_ERROR_TIMEOUT, "no progress in %g s", limits->timeout_seconds)
             : NULL;
}

/* Another wait's recent check is good enough, unless this wait is about to time out. */
static tutti_error *consult_watchdog(tutti_wait *wait, const tutti_wait_limits *limits, int64_t now) {
  const bool is_late = has_passed(limits->timeout_seconds, wait->progress_us, now);
  if (!is_late && !tutti_check_is_due(limits, wait->checked_us, now)) return NULL;
  int64_t progress_us;
  TUTTI_TRY(limits->last_progress_us(limits->watchdog, wait->progress,
                                     is_late ? now : now - (now - wait->checked_us) / 2, &progress_us));
  wait->checked_us = now;
  wait->progress_us = MAX(wait->progress_us, progress_us);
  return NULL;
}

tutti_error *tutti_wait_more(tutti_wait *wait, const tutti_wait_limits *limits) {
  const int spins = limits->is_oversubscribed ? 0 : SPINS;
  if (wait->polls < spins) {
    wait->polls++;
    tutti_cpu_relax();
    return NULL;
  }
  TUTTI_TRY(tutti_check_aborted(limits));
  const int64_t now = g_get_monotonic_time();
  if (wait->polls == spins) wait->started_us = wait->checked_us = wait->progress_us = now;
  if (wait->progress && limits->last_progress_us) TUTTI_TRY(consult_watchdog(wait, limits, now));
  TUTTI_TRY(tutti_check_timeout(limits, wait->progress_us, now));
  if (wait->polls < spins + YIELDS) {
    wait->polls++;
    sched_yield();
  } else {
    g_usleep((gulong)MIN((now - wait->started_us) / SLEEP_SHARE, MAX_SLEEP_US));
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
