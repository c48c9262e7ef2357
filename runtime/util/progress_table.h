/* Where each device has got to in a run. Each word of a log has one writer, and any thread may read it: that is how a
 * process tells the others where it hangs, or that it advances. */
#ifndef TUTTI_RUNTIME_UTIL_PROGRESS_TABLE_H
#define TUTTI_RUNTIME_UTIL_PROGRESS_TABLE_H

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/hash.h"

enum { TUTTI_UNKNOWN_PLACE, TUTTI_BEGINNING_PLACE, TUTTI_FINISHED_PLACE, TUTTI_FIRST_THUNK_PLACE };

/* The starts on one clique. */
typedef struct tutti_tally {
  _Atomic uint64_t count, chain; /* The chain is a digest of their marks, above 16 bits of the count. */
  _Atomic uint64_t last_thunk;
  /* For a GPU: 0 unless it waits on the clique; then 1, plus the turn if that needs all ranks. */
  _Atomic uint64_t awaited;
} tutti_tally;

typedef struct tutti_log {
  _Atomic uint64_t place, elapsed_ns;
  _Atomic uint64_t progress;      /* Grows with each thunk, and within a long one. */
  _Atomic uint64_t dispatched;    /* Grows while its thread sees the GPUs of its process advance. */
  _Atomic uint64_t is_evaluating; /* It is in one of the evaluator's routines, which all end. */
  /* The watchdog writes these two, and each tally's `awaited`. */
  _Atomic uint64_t traffic;    /* Bytes to and from other processes. */
  _Atomic uint64_t awaited_at; /* The progress at which the tallies' `awaited` held. */
  tutti_tally tallies[];       /* By clique request. */
} tutti_log;

typedef struct tutti_logbook {
  _Atomic uint64_t *words;
  size_t devices, stride; /* In words. Logs share no cache line. */
} tutti_logbook;

tutti_logbook tutti_logbook_create(int devices, int requests);
void tutti_logbook_clear(tutti_logbook *logbook);
/* Makes every place unknown, and every count 0. */
void tutti_logbook_reset(tutti_logbook *logbook);
/* Copies in another process's logs of those devices. It ignores a report of the wrong length. */
void tutti_logbook_read(tutti_logbook *logbook, int first, int end, GBytes *report);

static inline tutti_log *tutti_log_of(const tutti_logbook *logbook, int device) {
  return (tutti_log *)(logbook->words + (size_t)device * logbook->stride);
}

static inline void tutti_log_write(_Atomic uint64_t *word, uint64_t value) {
  atomic_store_explicit(word, value, memory_order_relaxed);
}

static inline void tutti_log_progress(tutti_log *log) {
  tutti_log_write(&log->progress, atomic_load_explicit(&log->progress, memory_order_relaxed) + 1);
}

/* Gives the start's turn. */
static inline uint64_t tutti_log_start(tutti_log *log, int request, int thunk, uint32_t mark) {
  tutti_tally *tally = &log->tallies[request];
  const uint64_t turn = tally->count + 1;
  tutti_log_write(&tally->count, turn);
  tutti_log_write(&tally->chain, tutti_mix(tally->chain, mark) << 16 | (uint16_t)turn);
  tutti_log_write(&tally->last_thunk, (uint64_t)thunk);
  return turn;
}

#endif
