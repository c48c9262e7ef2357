/* The memory that communication takes beside a plan's allocations, as far as it grows with the arrays. The peak counts
 * it, and the back ends size it by these functions. */
#ifndef TUTTI_THUNKS_STAGING_H
#define TUTTI_THUNKS_STAGING_H

#include "thunks/plan.h"

/* Of one transfer in the tables of a ragged all-to-all. */
enum { TUTTI_RAGGED_ENTRY_BYTES = 24 };

/* What the inputs of a packed collective take in its staging, or what its outputs take. */
int64_t tutti_packed_bytes(int64_t bytes);
/* Both together; 0 for a thunk that packs nothing. */
int64_t tutti_packing_bytes(const tutti_plan *plan, const tutti_thunk *thunk);
/* Equal for starts on the same groups and stream. Those run one after another, so they share their staging. */
int tutti_packing_queue(const tutti_collective *collective, const tutti_start *start);
size_t tutti_packing_queue_count(const tutti_plan *plan);

/* The most that any device needs for packed collectives, sends and ragged all-to-alls; at most 2^62. The plan's thunks
 * must be sound, but need not have their places. */
int64_t tutti_plan_count_staging(const tutti_plan *plan);

#endif
