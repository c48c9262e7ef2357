#include "runtime/util/progress_table.h"

enum { LINE_PAIR = 128 };

/* A stride has a pair of lines to spare, wherever the words begin. */
tutti_progress_table tutti_progress_table_create(int devices, int requests) {
  const size_t stride =
      (sizeof(tutti_progress) + (size_t)requests * sizeof(tutti_tally) + LINE_PAIR) / sizeof(uint64_t);
  return (tutti_progress_table){g_malloc0_n((size_t)devices * stride, sizeof(uint64_t)), (size_t)devices, stride};
}

void tutti_progress_table_clear(tutti_progress_table *progress_table) { g_free((void *)progress_table->words); }

void tutti_progress_table_reset(tutti_progress_table *progress_table) {
  for (size_t i = 0; i < progress_table->devices * progress_table->stride; i++)
    tutti_progress_write(&progress_table->words[i], 0);
}

void tutti_progress_table_read(tutti_progress_table *progress_table, int first, int end, GBytes *report) {
  const size_t bytes = (size_t)(end - first) * progress_table->stride * sizeof(uint64_t);
  if (bytes && g_bytes_get_size(report) == bytes)
    memcpy(tutti_progress_of(progress_table, first), g_bytes_get_data(report, NULL), bytes);
}
