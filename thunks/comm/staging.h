/* Staging memory: what communication needs beyond a plan's allocations, as far as it grows with the arrays. Peak memory
 * includes it, and the back ends allocate it with these functions. */
#ifndef TUTTI_THUNKS_COMM_STAGING_H
#define TUTTI_THUNKS_COMM_STAGING_H

#include "thunks/plan.h"

/* The size of one entry in the tables of a ragged all-to-all. */
enum { TUTTI_RAGGED_ENTRY_BYTES = 24 };

/* The aligned staging size for the inputs, or the outputs, of a packed collective. */
int64_t tutti_packed_bytes(int64_t bytes);
/* The staging for both; 0 for a thunk that packs nothing. */
int64_t tutti_packing_bytes(const tutti_plan *plan, const tutti_thunk *thunk);
/* Equal for starts on the same groups and stream. Those run one after another, so they share their staging. */
int tutti_packing_queue(const tutti_collective *collective, const tutti_start *start);
size_t tutti_packing_queue_count(const tutti_plan *plan);

/* The maximum over devices of the staging for packed collectives, sends and ragged all-to-alls, capped at 2^62. The
 * thunks must be valid, but their buffers need not be assigned. */
int64_t tutti_plan_count_staging(const tutti_plan *plan);

#endif
