#include "runtime/host/ragged.h"

/* In rows. */
typedef struct transfer {
  int64_t input_offset, size, output_offset;
} transfer;

struct tutti_ragged {
  const tutti_thunk *thunk;
  int ranks;
  int64_t slices; /* For each peer. */
  transfer *outgoing, *incoming;
  tutti_chunk_table table;
};

tutti_error *tutti_ragged_create(tutti_pool *pool, const tutti_thunk *thunk, int ranks, tutti_ragged **out_ragged,
                                 int64_t *out_passes) {
  const int64_t entries =
      thunk->inputs[TUTTI_RAGGED_SEND_SIZES].size / tutti_type_size(thunk->start.types[TUTTI_RAGGED_SEND_SIZES]);
  TUTTI_TRY(tutti_pool_take(pool, sizeof(tutti_ragged), (void **)out_ragged));
  tutti_ragged *ragged = *out_ragged;
  *ragged = (tutti_ragged){.thunk = thunk, .ranks = ranks, .slices = entries / ranks};
  *out_passes = 1 + ragged->slices;
  TUTTI_TRY(tutti_pool_take(pool, entries * (int64_t)sizeof(transfer), (void **)&ragged->outgoing));
  TUTTI_TRY(tutti_pool_take(pool, entries * (int64_t)sizeof(transfer), (void **)&ragged->incoming));
  for (int buffer = TUTTI_INPUT; buffer <= TUTTI_OUTPUT; buffer++)
    TUTTI_TRY(tutti_pool_take(pool, ranks * (int64_t)sizeof(tutti_extent), (void **)&ragged->table.own[buffer]));
  return tutti_pool_take(pool, ranks * (int64_t)sizeof(int64_t), (void **)&ragged->table.peer_input_offset);
}

static int64_t entry_of(const tutti_ragged *ragged, char *const *bases, int table, int64_t index) {
  const tutti_type type = ragged->thunk->start.types[table];
  return tutti_type_load_index(
      type, tutti_slice_address(bases, ragged->thunk->inputs[table]) + index * tutti_type_size(type));
}

static tutti_error *check_rows(const tutti_ragged *ragged, const char *buffer, tutti_slice slice, int64_t index,
                               int64_t offset, int64_t size) {
  const int64_t row_bytes = ragged->thunk->start.row_bytes, rows = row_bytes ? slice.size / row_bytes : INT64_MAX;
  if (offset >= 0 && size >= 0 && offset <= rows && size <= rows - offset) return NULL;
  return tutti_invalid("%s_offsets[%" PRId64 "] and send_sizes[%" PRId64 "]: expected rows within the %s's %" PRId64
                       ", found %" PRId64 " from row %" PRId64 " on",
                       buffer, index, index, buffer, rows, size, offset);
}

static tutti_error *exchange_tables(tutti_ragged *ragged, char *const *bases, tutti_pass *pass) {
  for (int64_t i = 0; i < ragged->slices * ragged->ranks; i++) {
    transfer *each = &ragged->outgoing[i];
    *each = (transfer){entry_of(ragged, bases, TUTTI_RAGGED_INPUT_OFFSETS, i),
                       entry_of(ragged, bases, TUTTI_RAGGED_SEND_SIZES, i),
                       entry_of(ragged, bases, TUTTI_RAGGED_OUTPUT_OFFSETS, i)};
    if (each->size == 0) *each = (transfer){0};
    TUTTI_TRY(check_rows(ragged, "input", ragged->thunk->inputs[TUTTI_RAGGED_DATA], i, each->input_offset, each->size));
    TUTTI_TRY(check_rows(ragged, "output", ragged->thunk->outputs[0], i, each->output_offset, each->size));
  }
  pass->buffers[TUTTI_INPUT] = (char *)ragged->outgoing;
  pass->buffers[TUTTI_OUTPUT] = (char *)ragged->incoming;
  pass->chunk_bytes = ragged->slices * (int64_t)sizeof(transfer);
  pass->total_bytes = ragged->ranks * pass->chunk_bytes;
  pass->table = NULL;
  return NULL;
}

tutti_error *tutti_ragged_pass(tutti_ragged *ragged, char *const *bases, int64_t index, tutti_pass *pass) {
  if (index == 0) return exchange_tables(ragged, bases, pass);
  const int64_t row_bytes = ragged->thunk->start.row_bytes;
  pass->buffers[TUTTI_INPUT] = tutti_slice_address(bases, ragged->thunk->inputs[TUTTI_RAGGED_DATA]);
  pass->buffers[TUTTI_OUTPUT] = tutti_slice_address(bases, ragged->thunk->outputs[0]);
  pass->table = &ragged->table;
  pass->chunk_bytes = 0;
  for (int peer = 0; peer < ragged->ranks; peer++) {
    const int64_t i = peer * ragged->slices + index - 1,
                  expected = entry_of(ragged, bases, TUTTI_RAGGED_RECEIVE_SIZES, i);
    const transfer out = ragged->outgoing[i], in = ragged->incoming[i];
    if (in.size != expected)
      return tutti_invalid("recv_sizes[%" PRId64 "]: expected the %" PRId64 " rows that rank %d sends, found %" PRId64,
                           i, in.size, peer, expected);
    ragged->table.own[TUTTI_INPUT][peer] = (tutti_extent){out.input_offset * row_bytes, out.size * row_bytes};
    ragged->table.own[TUTTI_OUTPUT][peer] = (tutti_extent){in.output_offset * row_bytes, in.size * row_bytes};
    ragged->table.peer_input_offset[peer] = in.input_offset * row_bytes;
    pass->chunk_bytes = MAX(pass->chunk_bytes, MAX(in.size, out.size) * row_bytes);
  }
  return NULL;
}
