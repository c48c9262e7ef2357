#include "runtime/util/progress_table.h"

enum { LINE_PAIR = 128 };

/* A stride has a pair of lines to spare, wherever the words begin. */
tutti_logbook tutti_logbook_create(int devices, int requests) {
  const size_t stride = (sizeof(tutti_log) + (size_t)requests * sizeof(tutti_tally) + LINE_PAIR) / sizeof(uint64_t);
  return (tutti_logbook){g_malloc0_n((size_t)devices * stride, sizeof(uint64_t)), (size_t)devices, stride};
}

void tutti_logbook_clear(tutti_logbook *logbook) { g_free((void *)logbook->words); }

void tutti_logbook_reset(tutti_logbook *logbook) {
  for (size_t i = 0; i < logbook->devices * logbook->stride; i++) tutti_log_write(&logbook->words[i], 0);
}

void tutti_logbook_read(tutti_logbook *logbook, int first, int end, GBytes *report) {
  const size_t bytes = (size_t)(end - first) * logbook->stride * sizeof(uint64_t);
  if (bytes && g_bytes_get_size(report) == bytes)
    memcpy(tutti_log_of(logbook, first), g_bytes_get_data(report, NULL), bytes);
}
