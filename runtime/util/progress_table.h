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

typedef struct tutti_progress {
  _Atomic uint64_t place, elapsed_ns;
  _Atomic uint64_t progress;      /* Grows with each thunk, and within a long one. */
  _Atomic uint64_t dispatched;    /* Grows while its thread sees the GPUs of its process advance. */
  _Atomic uint64_t is_evaluating; /* It is in one of the evaluator's routines, which all end. */
  /* The watchdog writes these two, and each tally's `awaited`. */
  _Atomic uint64_t traffic;    /* Bytes to and from other processes. */
  _Atomic uint64_t awaited_at; /* The progress at which the tallies' `awaited` held. */
  tutti_tally tallies[];       /* By clique request. */
} tutti_progress;

typedef struct tutti_progress_table {
  _Atomic uint64_t *words;
  size_t devices, stride; /* In words. Logs share no cache line. */
} tutti_progress_table;

tutti_progress_table tutti_progress_table_create(int devices, int requests);
void tutti_progress_table_clear(tutti_progress_table *progress_table);
/* Makes every place unknown, and every count 0. */
void tutti_progress_table_reset(tutti_progress_table *progress_table);
/* Copies in another process's logs of those devices. It ignores a report of the wrong length. */
void tutti_progress_table_read(tutti_progress_table *progress_table, int first, int end, GBytes *report);

static inline tutti_progress *tutti_progress_of(const tutti_progress_table *progress_table, int device) {
  return (tutti_progress *)(progress_table->words + (size_t)device * progress_table->stride);
}

static inline void tutti_progress_write(_Atomic uint64_t *word, uint64_t value) {
  atomic_store_explicit(word, value, memory_order_relaxed);
}

static inline void tutti_log_progress(tutti_progress *log) {
  tutti_progress_write(&log->progress, atomic_load_explicit(&log->progress, memory_order_relaxed) + 1);
}

/* Gives the start's turn. */
static inline uint64_t tutti_progress_start(tutti_progress *log, int request, int thunk, uint32_t mark) {
  tutti_tally *tally = &log->tallies[request];
  const uint64_t turn = tally->count + 1;
  tutti_progress_write(&tally->count, turn);
  tutti_progress_write(&tally->chain, tutti_hash_int(tally->chain, mark) << 16 | (uint16_t)turn);
  tutti_progress_write(&tally->last_thunk, (uint64_t)thunk);
  return turn;
}

#endif
