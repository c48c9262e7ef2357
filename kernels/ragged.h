/* The tables of a ragged all-to-all, on the host and on GPUs.
 *
 * Each rank packs and checks its offsets and sizes. A plain all-to-all sends those to the receivers, which check them
 * against their own sizes. A rank may send several updates (ranges of rows) to each peer, and the schedule then runs
 * once for each update. */
#ifndef TUTTI_KERNELS_RAGGED_H
#define TUTTI_KERNELS_RAGGED_H

#include "kernels/inline.h"

/* In rows. */
typedef struct tutti_ragged_transfer {
  int64_t input_offset, size, output_offset;
} tutti_ragged_transfer;

enum { TUTTI_INPUT_OFFSETS, TUTTI_SEND_SIZES, TUTTI_OUTPUT_OFFSETS, TUTTI_RECEIVE_SIZES, TUTTI_TABLE_COUNT };

typedef struct tutti_ragged_tables {
  const char *tables[TUTTI_TABLE_COUNT];
  uint8_t entry_bytes[TUTTI_TABLE_COUNT];
  bool is_signed[TUTTI_TABLE_COUNT];
  int64_t entries, input_rows, output_rows;
  tutti_ragged_transfer *outgoing, *incoming; /* By rank, then by update. */
} tutti_ragged_tables;

typedef enum tutti_ragged_violation {
  TUTTI_RAGGED_VALID,
  TUTTI_RAGGED_BEYOND_INPUT,
  TUTTI_RAGGED_BEYOND_OUTPUT,
  TUTTI_RAGGED_OTHER_SIZE,
} tutti_ragged_violation;

typedef struct tutti_ragged_result {
  tutti_ragged_violation violation;
  int64_t entry, size;
  int64_t compared_with; /* The offset that the size goes with, or the size that the receiver expects. */
} tutti_ragged_result;

TUTTI_INLINE int64_t tutti_ragged_entry(const tutti_ragged_tables *tables, int table, int64_t entry) {
  const int bytes = tables->entry_bytes[table];
  const uint64_t sign = (uint64_t)tables->is_signed[table] << (8 * bytes - 1);
  uint64_t bits = 0;
  for (int i = 0; i < bytes; i++) bits |= (uint64_t)(uint8_t)tables->tables[table][entry * bytes + i] << 8 * i;
  return (int64_t)((bits ^ sign) - sign);
}

TUTTI_INLINE bool tutti_rows_fit(int64_t offset, int64_t size, int64_t rows) {
  return offset >= 0 && size >= 0 && offset <= rows && size <= rows - offset;
}

/* Fills an entry of `outgoing`. */
TUTTI_INLINE tutti_ragged_result tutti_ragged_pack(const tutti_ragged_tables *tables, int64_t entry) {
  const int64_t size = tutti_ragged_entry(tables, TUTTI_SEND_SIZES, entry);
  const int64_t from = size ? tutti_ragged_entry(tables, TUTTI_INPUT_OFFSETS, entry) : 0;
  const int64_t to = size ? tutti_ragged_entry(tables, TUTTI_OUTPUT_OFFSETS, entry) : 0;
  const tutti_ragged_transfer transfer = {from, size, to};
  tables->outgoing[entry] = transfer;
  const bool fits_input = tutti_rows_fit(from, size, tables->input_rows);
  const bool fits_output = tutti_rows_fit(to, size, tables->output_rows);
  const tutti_ragged_result result = {!fits_input   ? TUTTI_RAGGED_BEYOND_INPUT
                                      : fits_output ? TUTTI_RAGGED_VALID
                                                    : TUTTI_RAGGED_BEYOND_OUTPUT,
                                      entry, size, fits_input ? to : from};
  return result;
}

/* Checks an entry of `incoming` against the receiver's own table. */
TUTTI_INLINE tutti_ragged_result tutti_ragged_verify(const tutti_ragged_tables *tables, int64_t entry) {
  const int64_t size = tables->incoming[entry].size, expected = tutti_ragged_entry(tables, TUTTI_RECEIVE_SIZES, entry);
  const tutti_ragged_result result = {size == expected ? TUTTI_RAGGED_VALID : TUTTI_RAGGED_OTHER_SIZE, entry, size,
                                      expected};
  return result;
}

#endif
