/* A symbolic checker of schedules. It runs one slice of all ranks' schedules, with a chunk and a set of ranks in place
 * of data. Vector clocks order each pair of conflicting accesses. One such run is a proof:
 *
 * - For all interleavings, since each FIFO has one sending and one receiving lane, and no lane chooses what to await.
 * - For any number of slices, since each leaves all FIFOs empty, and different slices touch different memory. Scratch
 *   is reused, but its one lane writes before it reads.
 * - For deeper FIFOs, since credits carry no vector clock.
 * - For chunks of unequal length, since each must stay in its own place. A step with no bytes in a slice is thus
 *   skipped at both ends, which only removes waits. */
#ifndef TUTTI_TESTS_THUNKS_PROVE_H
#define TUTTI_TESTS_THUNKS_PROVE_H

#include "base/error.h"
#include "thunks/algorithms/algorithm.h"

enum { TUTTI_MAX_PROVED_RANKS = 128 };

typedef struct tutti_proof_options {
  int fifo_slots;
  bool in_place; /* The smaller of input and output is the rank's own part of the larger. */
} tutti_proof_options;

/* The longest chain of transfers that the run met: the most crossings between nodes, then the most hops inside. */
typedef struct tutti_path {
  int hops_between, hops_inside;
} tutti_path;

/* Proves, for every interleaving and any number of slices, that
 * - each output chunk gets exactly the right inputs, once each, and a total is scaled once, when it is whole;
 * - if the pattern's algorithm counts as reproducible, each total is one step's reduction of the inputs in rank order;
 * - no rank waits forever, and no message or signal is left over;
 * - no chunk is written while another rank or lane may read or write it, counting the caller, who owns the buffers up
 *   to the start and from the return on.
 * The error describes the first violation. `out_path` may be NULL. */
TUTTI_MUST_USE tutti_error *tutti_prove(const tutti_pattern *pattern, const tutti_schedules *schedules,
                                        tutti_proof_options options, tutti_path *out_path);

#endif
