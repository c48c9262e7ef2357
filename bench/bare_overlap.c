/* An upper bound for the overlap of a rank that is pinned to one core. The caller hands some arithmetic to a second
 * thread on that core, sleeps as long as the arithmetic takes, and waits for it. No other rank and no data are
 * involved.
 *
 * Usage: bare_overlap BATCH_MS MICROSECONDS...
 *
 * For each length of work it prints the share that is not hidden, as the loop OVERLAP of collective_loop.c does. */
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/prctl.h>

#include "bench/timing.h"

typedef struct job {
  sem_t started, finished;
  long steps;
  struct timespec sleep;
  bool hands_over;
} job;

static void work(long steps) {
  for (unsigned long value = 1; steps-- > 0; value *= value) __asm__ volatile("" : "+r"(value));
}

static void *serve(void *context) {
  for (job *job = context; sem_wait(&job->started) == 0; sem_post(&job->finished)) work(job->steps);
  return NULL;
}

static double time_work(void *context, long repeat) {
  const double started_us = peer_now_us();
  work(repeat * ((job *)context)->steps);
  return (peer_now_us() - started_us) / (double)repeat;
}

static double time_sleeps(void *context, long repeat) {
  job *job = context;
  const double started_us = peer_now_us();
  for (long i = 0; i < repeat; i++) {
    if (job->hands_over) sem_post(&job->started);
    nanosleep(&job->sleep, NULL);
    if (job->hands_over) sem_wait(&job->finished);
  }
  return (peer_now_us() - started_us) / (double)repeat;
}

int main(int count, char **arguments) {
  enum { BATCH_MS = 1, LENGTHS, TRIAL_STEPS = 10000 };
  static job job;
  pthread_t thread;
  peer_pin(0);
  prctl(PR_SET_TIMERSLACK, 1);
  if (sem_init(&job.started, 0, 0) || sem_init(&job.finished, 0, 0) || pthread_create(&thread, NULL, serve, &job))
    abort();
  for (int i = LENGTHS; i < count; i++) {
    const double batch_us = 1000 * strtod(arguments[BATCH_MS], NULL), work_us = strtod(arguments[i], NULL);
    const long work_ns = lround(1000 * work_us);
    job.steps = TRIAL_STEPS;
    job.steps = lround(TRIAL_STEPS * work_us / peer_measure(time_work, &job, batch_us));
    job.sleep = (struct timespec){work_ns / 1000000000, work_ns % 1000000000};
    job.hands_over = false;
    const double sleep_us = peer_measure(time_sleeps, &job, batch_us);
    job.hands_over = true;
    printf("%f\n", (peer_measure(time_sleeps, &job, batch_us) - sleep_us) / work_us);
  }
  return 0;
}
