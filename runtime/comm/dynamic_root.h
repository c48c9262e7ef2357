/* Collectives with a dynamic root.
 *
 * The executor reads each device's roots and checks their range. The back end then all-reduces them by max, as the
 * first pass of the operation, and a rank whose own root is lower fails before it moves any data. So the ranks that go
 * on all have the same roots, and an asynchronous start still waits for no peer. */
#ifndef TUTTI_RUNTIME_COMM_DYNAMIC_ROOT_H
#define TUTTI_RUNTIME_COMM_DYNAMIC_ROOT_H

#include "runtime/comm/collective_call.h"

/* The all-reduce of a call's roots. Its call points into it. */
typedef struct tutti_root_check {
  tutti_call call;
  tutti_thunk thunk;
  tutti_collective collective;
} tutti_root_check;

void tutti_root_check_init(tutti_root_check *check, const tutti_call *call);

/* `device` is a global id. */
TUTTI_MUST_USE tutti_error *tutti_check_root_range(const int32_t *roots, int count, int ranks, int device);
TUTTI_ALWAYS_FAILS tutti_error *tutti_roots_differ(const tutti_clique_key *key, int rank, int operand, int32_t own,
                                                   int32_t highest);

#endif
