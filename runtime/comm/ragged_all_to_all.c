/* Describes the offset and size tables of a ragged all-to-all, and words the errors found in them. */
#include "runtime/comm/ragged_all_to_all.h"

#include "thunks/comm/staging.h"

_Static_assert(sizeof(tutti_ragged_transfer) == TUTTI_RAGGED_ENTRY_BYTES, "the peak counts the tables");

static int64_t rows_of(const tutti_thunk *thunk, tutti_slice slice) {
  return thunk->start.row_bytes ? slice.size / thunk->start.row_bytes : INT64_MAX;
}

tutti_ragged_tables tutti_ragged_describe(const tutti_thunk *thunk) {
  tutti_ragged_tables tables = {.input_rows = rows_of(thunk, thunk->inputs[TUTTI_RAGGED_DATA]),
                                .output_rows = rows_of(thunk, thunk->outputs[0])};
  for (int i = 0; i < TUTTI_TABLE_COUNT; i++) {
    const tutti_type type = thunk->start.types[TUTTI_RAGGED_INPUT_OFFSETS + i];
    tables.entry_bytes[i] = (uint8_t)tutti_type_size(type);
    tables.is_signed[i] = tutti_kind_of(type) == TUTTI_KIND_SIGNED;
  }
  tables.entries = thunk->inputs[TUTTI_RAGGED_SEND_SIZES].size / tables.entry_bytes[TUTTI_SEND_SIZES];
  return tables;
}

void tutti_ragged_bind(tutti_ragged_tables *tables, const tutti_thunk *thunk, char *const *bases) {
  for (int i = 0; i < TUTTI_TABLE_COUNT; i++)
    tables->tables[i] = tutti_slice_address(bases, thunk->inputs[TUTTI_RAGGED_INPUT_OFFSETS + i]);
}

tutti_error *tutti_ragged_explain(tutti_ragged_result verdict, const tutti_ragged_tables *tables, int ranks) {
  if (!verdict.violation) return NULL;
  if (verdict.violation == TUTTI_RAGGED_OTHER_SIZE)
    return tutti_invalid("recv_sizes[%" PRId64 "]: expected the %" PRId64 " rows that rank %" PRId64
                         " sends, found %" PRId64,
                         verdict.entry, verdict.size, verdict.entry / (tables->entries / ranks), verdict.compared_with);
  const bool is_input = verdict.violation == TUTTI_RAGGED_BEYOND_INPUT;
  const char *buffer = is_input ? "input" : "output";
  return tutti_invalid("%s_offsets[%" PRId64 "] and send_sizes[%" PRId64 "]: expected rows within the %s's %" PRId64
                       ", found %" PRId64 " from row %" PRId64 " on",
                       buffer, verdict.entry, verdict.entry, buffer,
                       is_input ? tables->input_rows : tables->output_rows, verdict.size, verdict.compared_with);
}
