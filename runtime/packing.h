/* A packed collective runs once for all of its operands, which are copied side by side into staging memory and back.
 * Where an operand has a piece for each rank, all pieces of one rank lie together. */
#ifndef TUTTI_RUNTIME_PACKING_H
#define TUTTI_RUNTIME_PACKING_H

#include "runtime/call.h"

/* Where one input or output lies in the staging. In its own buffer, its pieces follow each other. */
typedef struct tutti_packed_place {
  int pieces;
  int64_t piece_bytes, offset, stride;
} tutti_packed_place;

typedef struct tutti_packing {
  int64_t output_offset;            /* Where the packed outputs begin. The inputs come first. */
  const tutti_packed_place *places; /* In the order of tutti_thunk_slice(). */
} tutti_packing;

const tutti_packing *tutti_packing_of(tutti_arena *arena, const tutti_call *call);
/* Enough for any one packed collective of the plan, so those that run one after another can share it. */
int64_t tutti_packing_room(const tutti_plan *plan);

#endif
