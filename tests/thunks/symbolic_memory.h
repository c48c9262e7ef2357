/* The checker's model of all ranks' buffers: what each chunk holds, and whether two accesses to it can overlap. */
#ifndef TUTTI_TESTS_THUNKS_SYMBOLIC_MEMORY_H
#define TUTTI_TESTS_THUNKS_SYMBOLIC_MEMORY_H

#include "base/arena.h"
#include "tests/thunks/prove.h"

/* The reduction of one input chunk over a set of ranks. Zeros are the reduction over the empty set. */
typedef struct tutti_symbol {
  int chunk;
  int completions;      /* How many steps treated it as a total, and so would scale it. */
  bool is_out_of_order; /* Some reduction had a source i that was not the input of rank i. */
  uint64_t ranks[TUTTI_MAX_PROVED_RANKS / 64];
} tutti_symbol;

/* A rank's caller and each of its lanes are independent actors. Ids number all callers, then all first lanes, and so
 * on. clock[a] is the last action of actor a that is known to have happened before. */
typedef struct tutti_actor {
  int id, rank;
  int *clock;
} tutti_actor;

typedef struct tutti_symbolic_memory tutti_symbolic_memory;

tutti_symbolic_memory *tutti_symbolic_memory_create(tutti_arena *arena, const tutti_pattern *pattern, int chunks,
                                                    bool in_place);
/* The caller fills its input before the collective, and afterwards checks its output and reuses both buffers. */
void tutti_symbolic_enter(tutti_symbolic_memory *memory, tutti_actor caller);
TUTTI_MUST_USE tutti_error *tutti_symbolic_leave(tutti_symbolic_memory *memory, tutti_actor caller);

/* `end` is local or a peer's. */
TUTTI_MUST_USE tutti_error *tutti_symbolic_read(tutti_symbolic_memory *memory, tutti_actor actor, tutti_end end,
                                                tutti_symbol *out_value);
TUTTI_MUST_USE tutti_error *tutti_symbolic_write(tutti_symbolic_memory *memory, tutti_actor actor, tutti_end end,
                                                 tutti_symbol value);
bool tutti_symbol_is_input_of(tutti_symbol symbol, int rank);
TUTTI_MUST_USE tutti_error *tutti_symbol_reduce(tutti_symbol *total, tutti_symbol more);

#endif
