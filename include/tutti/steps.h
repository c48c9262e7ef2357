/* What one rank does in one collective, in terms that know no transport. These are the steps that tutti proves and
 * runs.
 *
 * The larger of a rank's input and output is cut into chunks, and the smaller is one chunk or as many. A step folds
 * its sources in order and writes the result to all of its targets; with no source it writes zeros. A lane is a list
 * of steps, which is repeated for each slice of a chunk that fits a FIFO slot. Lanes run independently. */
#ifndef TUTTI_STEPS_H
#define TUTTI_STEPS_H

#include "tutti/plan.h"
#include "tutti/step_end.h"

typedef struct tutti_steps tutti_steps; /* Immutable, so threads may share one. It outlives its plan. */

typedef struct tutti_steps_options {
  int channel;          /* Below the collective's count. Each takes its own share of the slices. */
  bool has_peer_memory; /* Ranks of one node can touch each other's buffers. Otherwise all goes through FIFOs. */
  uint64_t reserved[8];
} tutti_steps_options;

/* Arrays below live as long as the steps. */
typedef struct tutti_ranks {
  int count;
  const int *ranks;
} tutti_ranks;

typedef struct tutti_steps_info {
  int rank, size;     /* In its group. */
  const int *devices; /* The group's global ids, by rank. */
  int chunks, lanes;
  int step_counts[TUTTI_MAX_LANES];
  /* With peer memory: whom to signal and then to wait for, before the first step and after the last. */
  tutti_ranks signal_before, await_before, signal_after, await_after;
  uint64_t reserved[4];
} tutti_steps_info;

typedef struct tutti_step_info {
  int source_count, target_count;
  const tutti_end *sources, *targets;
  uint64_t reserved[4];
} tutti_step_info;

/* The steps of device replica * partitions + partition in one of the plan's collectives. It fails if the device is in
 * none of its groups, or if the algorithm is TUTTI_COPY. `options` may be NULL. Thread-safe. Release *out_steps with
 * tutti_steps_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_steps(const tutti_plan *plan, int collective, int device,
                                        const tutti_steps_options *options, tutti_steps **out_steps);
TUTTI_API tutti_steps_info tutti_steps_describe(const tutti_steps *steps);
/* The indices must be below the counts. */
TUTTI_API tutti_step_info tutti_steps_at(const tutti_steps *steps, int lane, int step);
TUTTI_API void tutti_steps_free(tutti_steps *steps);

#endif
