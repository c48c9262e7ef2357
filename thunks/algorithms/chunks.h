/* How the operands of a start are cut into chunks, for the back ends and for callers who lower steps themselves. */
#ifndef TUTTI_THUNKS_ALGORITHMS_CHUNKS_H
#define TUTTI_THUNKS_ALGORITHMS_CHUNKS_H

#include "thunks/plan.h"

enum { TUTTI_MAX_ELEMENT_BYTES = 16 };

/* Chunks follow each other up to the total, so the last ones may be short or empty. */
typedef struct tutti_chunking {
  int64_t chunk_bytes, total_bytes;
} tutti_chunking;

/* If the operation leaves the chunk size free, it is rounded so that two ranks do not write the same cache line of
 * `line_bytes`, unless the data is tiny. */
tutti_chunking tutti_chunk_operand(const tutti_collective *collective, const tutti_thunk *start, int operand,
                                   int chunks, int line_bytes);

/* The same for `total` bytes. */
static inline int64_t tutti_chunk_bytes(tutti_op op, int64_t total, int chunks, int line_bytes) {
  const int64_t chunk = chunks == 1 ? total : tutti_divide_up(total, chunks);
  if (!tutti_op_is_elementwise(op)) return chunk;
  return chunk < line_bytes ? tutti_round_up(chunk, TUTTI_MAX_ELEMENT_BYTES) : tutti_round_up(chunk, line_bytes);
}

#endif
