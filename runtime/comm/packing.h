/* A packed collective runs once for all of its operands, which are copied side by side into staging memory and back.
 * Where an operand has a piece for each rank, all pieces of one rank lie together. */
#ifndef TUTTI_RUNTIME_COMM_PACKING_H
#define TUTTI_RUNTIME_COMM_PACKING_H

#include "runtime/comm/collective_call.h"

/* Where one input or output lies in the staging. In its own buffer, its pieces follow each other. */
typedef struct tutti_packed_layout {
  int pieces;
  int64_t piece_bytes, offset, stride;
} tutti_packed_layout;

typedef struct tutti_packing {
  int64_t output_offset;              /* Where the packed outputs begin. The inputs come first. */
  const tutti_packed_layout *layouts; /* In the order of tutti_thunk_slice(). */
} tutti_packing;

const tutti_packing *tutti_packing_of(tutti_arena *arena, const tutti_call *call);
/* Returns equal values for starts that a back end runs one after another. Starts in the same tutti_packing_queue()
 * must get the same value. */
typedef int tutti_queue_finder(const tutti_plan *plan, const tutti_start *start);
/* The staging bytes of the largest packed collective in the queue of `start`. All in that queue can share one
 * buffer. */
int64_t tutti_packing_room(const tutti_plan *plan, const tutti_thunk *start, tutti_queue_finder *queue_of);

#endif
