/* Packs buffers with known live ranges into one allocation, largest first, as XLA's heap simulator does. */
#ifndef TUTTI_PLANNER_BUFFERS_HEAP_PACKER_H
#define TUTTI_PLANNER_BUFFERS_HEAP_PACKER_H

#include "thunks/liveness.h"

typedef struct tutti_live_interval {
  int buffer;
  int first, last; /* The first and last thunk at which it is live. */
  int64_t size;    /* Must be positive. */
  int segment_count;
  int overflows; /* In how many packings it ended beyond the goal. Those with the most are placed first. */
  const tutti_live_segment *segments; /* Between them, other buffers may have its bytes. */
} tutti_live_interval;

/* Sorts `intervals`, and fills `offsets`, which is indexed by buffer. An interval that ends beyond `wanted_bytes`
 * counts an overflow, so that a retry may do better. Returns false if one ends beyond `most_bytes`. *out_steps is the
 * search work done, which is linear in the number of intervals. */
bool tutti_pack_intervals(GArray *intervals, int thunks, int64_t wanted_bytes, int64_t most_bytes, int64_t *offsets,
                          int64_t *out_steps);

#endif
