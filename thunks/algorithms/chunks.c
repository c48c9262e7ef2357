/* Computes the chunk size of a collective's operand. */
#include "thunks/algorithms/chunks.h"

tutti_chunking tutti_chunk_operand(const tutti_collective *collective, const tutti_thunk *start, int operand,
                                   int chunks, int line_bytes) {
  const int count = collective->is_packed ? start->input_count : 1;
  const int64_t total =
      MAX(tutti_slices_bytes(start->inputs + operand, count), tutti_slices_bytes(start->outputs + operand, count));
  const int64_t chunk = tutti_divide_up(total, chunks);
  if (!tutti_op_is_elementwise(collective->op)) return (tutti_chunking){chunk, total};
  return (tutti_chunking){tutti_round_up(chunk, chunk < line_bytes ? TUTTI_MAX_ELEMENT_BYTES : line_bytes), total};
}
