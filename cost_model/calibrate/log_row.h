/* Parses one row of an nccl-tests table. The benchmark prints it in three writes, so other output may split it. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_LOG_ROW_H
#define TUTTI_COST_MODEL_CALIBRATE_LOG_ROW_H

#include "cost_model/calibrate/benchmark_run.h"

/* The row layout that a table's header implies. */
typedef struct tutti_log_columns {
  bool has_root, has_algorithm, counts_wrong;
  int to_in_place; /* Columns from the out-of-place time to the in-place time. */
} tutti_log_columns;

typedef struct tutti_log_row {
  tutti_benchmark_row values;
  double wrong; /* Wrong elements, out of place plus in place. */
  int numbers;  /* The numbers read so far, from the root column on. */
} tutti_log_row;

/* `words` is a NULL-terminated list of a line's words. Both return whether the line has a part of a row. */
bool tutti_log_row_begin(tutti_log_columns columns, const char *const *words, tutti_log_row *out_row);
bool tutti_log_row_continue(tutti_log_columns columns, const char *const *words, tutti_log_row *row);
/* Whether the line has a row's times and bandwidths, even without the row's beginning. */
bool tutti_log_row_has_timings(const char *const *words);
bool tutti_log_row_is_complete(tutti_log_columns columns, const tutti_log_row *row);
/* Whether size over time matches the bandwidth, which shows that the parts belong to one row. */
bool tutti_log_row_is_consistent(const tutti_log_row *row);

#endif
