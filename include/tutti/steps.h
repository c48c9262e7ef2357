/* What one rank does in one collective, in terms that know no transport. These are the steps that tutti proves and
 * runs.
 *
 * The larger of a rank's input and output is cut into chunks, and the smaller is one chunk or as many. A step folds
 * its sources in order and writes the result to all of its targets; with no source it writes zeros. A lane is a list
 * of steps, which is repeated for each slice of a chunk that fits a FIFO slot. Lanes run independently. A step
 * moves as many bytes as the chunk of its first local end has in that slice, and is skipped if there are none.
 *
 * A start with several operands does all of the steps for each in turn, and each has chunks of its own. If the
 * collective has a dynamic root, its last input is no operand. It has the root of each, and the steps depend on that.
 *
 * If the collective is packed, its inputs are first copied side by side, with no padding, into one input, and its
 * outputs out of one output at the end. The steps are done once, on those two. Where an array has a piece for each rank
 * (the input of a reduce-scatter, the output of an all-gather, both of an all-to-all), the packed one has all operands'
 * pieces for rank 0, then all for rank 1, and so on.
 *
 * A ragged all-to-all takes its chunks from its last four inputs: input_offsets, send_sizes, output_offsets and
 * recv_sizes, which count rows of `row_bytes` and have n entries for each rank. The steps are done n times. In pass k,
 * input chunk r is the send_sizes[r * n + k] rows from input_offsets[r * n + k] on. It lands on rank r as the output
 * chunk of the sender's rank, from the sender's output_offsets[r * n + k] on, so ranks first exchange their tables. */
#ifndef TUTTI_STEPS_H
#define TUTTI_STEPS_H

#include "tutti/plan.h"
#include "tutti/step_end.h"

typedef struct tutti_steps tutti_steps; /* Immutable, so threads may share one. It outlives its plan. */

typedef struct tutti_steps_options {
  int channel;          /* Below the collective's count. Each takes its own share of the slices. */
  bool has_peer_memory; /* Ranks of one node can touch each other's buffers. Otherwise all goes through FIFOs. */
  int line_bytes;       /* For tutti_steps_chunk(): a multiple of 16. 0 is 64, as on the host; GPUs take 128. */
  int64_t root;         /* A rank of the group, if the collective has a dynamic root. Otherwise it must be 0. */
  uint64_t reserved[7];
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
 * none of its groups, if its group has more than 4,096 ranks, or if the algorithm is TUTTI_COPY. `options` may be NULL.
 * Thread-safe. Release *out_steps with tutti_steps_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_steps(const tutti_plan *plan, int collective, int device,
                                        const tutti_steps_options *options, tutti_steps **out_steps);
TUTTI_API tutti_steps_info tutti_steps_describe(const tutti_steps *steps);
/* The indices must be below the counts. */
TUTTI_API tutti_step_info tutti_steps_at(const tutti_steps *steps, int lane, int step);

typedef struct tutti_chunk {
  int64_t offset, bytes; /* From the start of the input or the output. The last chunks may be short or empty. */
} tutti_chunk;

/* Where a chunk of one operand lies. `thunk` is a start of the steps' collective, which is not ragged, and `operand` is
 * below its count of outputs, or 0 if it is packed. Chunks of an all-reduce, a broadcast or a reduce begin at
 * multiples of `line_bytes`, or of 16 if they are shorter than that; the others' follow from the shapes. */
TUTTI_API tutti_chunk tutti_steps_chunk(const tutti_steps *steps, const tutti_plan *plan, int thunk, int operand,
                                        int chunk);
TUTTI_API void tutti_steps_free(tutti_steps *steps);

#endif
