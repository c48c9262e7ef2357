/* One row of an nccl-tests table. It is printed in three pieces, as the work goes on, so other output may cut it up. */
#ifndef TUTTI_COST_MODEL_CALIBRATE_LOG_ROW_H
#define TUTTI_COST_MODEL_CALIBRATE_LOG_ROW_H

#include "cost_model/calibrate/benchmark_run.h"

/* What a table's header says of its rows. */
typedef struct tutti_log_columns {
  bool has_root, has_algorithm, counts_wrong;
  int to_in_place; /* From the first time to the one that counts. */
} tutti_log_columns;

typedef struct tutti_log_row {
  tutti_benchmark_row figures;
  double wrong; /* Elements, out of place or in place. */
  int numbers;  /* Read so far, from the root on. */
} tutti_log_row;

/* `words` are those of a line, and then NULL. Each of these says whether the line has a piece of a row. */
bool tutti_log_row_begin(tutti_log_columns columns, const char *const *words, tutti_log_row *out_row);
bool tutti_log_row_continue(tutti_log_columns columns, const char *const *words, tutti_log_row *row);
/* Whether the line has the figures of a row, even if not its beginning. */
bool tutti_log_row_has_figures(const char *const *words);
bool tutti_log_row_is_whole(tutti_log_columns columns, const tutti_log_row *row);
/* Whether the bytes and the time give the bandwidth, which shows that the pieces belong together. */
bool tutti_log_row_adds_up(const tutti_log_row *row);

#endif
