/* The steps of a collective: what one rank does, independent of the transport. They are the same steps that the runtime
 * executes.
 *
 * The larger of a rank's input and output is divided into chunks. The smaller is either one chunk, or divided into as
 * many. A step reduces its sources in order, and writes the result to all its targets. With no source, it writes zeros.
 * Its sources and targets are called its ends.
 *
 * A lane is a list of steps. Lanes run independently of each other. A chunk is divided into slices that fit a FIFO
 * slot, and the lane is repeated for each slice. A step's size is that of the slice in its first local end; if that is
 * empty, the step is skipped.
 *
 * If a start thunk has several operands, all steps run for each operand in turn, and each operand has its own chunks.
 * With a dynamic root, the thunk's last input is not an operand. It holds each operand's root, and the steps depend on
 * the root.
 *
 * A packed collective first copies its inputs into one contiguous input, with no padding. It runs the steps once, and
 * then copies its outputs out of one contiguous output. Some arrays have a piece for each rank: the input of a
 * reduce-scatter, the output of an all-gather, and both of an all-to-all. Their packed form has all operands' pieces
 * for rank 0, then all for rank 1, and so on.
 *
 * The chunks of a ragged all-to-all come from its last four inputs: input_offsets, send_sizes, output_offsets and
 * recv_sizes. These count rows of `row_bytes`, and have n entries for each rank. The steps run n times. In pass k,
 * input chunk r is send_sizes[r * n + k] rows, starting at input_offsets[r * n + k]. On rank r it becomes the output
 * chunk with the sender's rank, starting at the sender's output_offsets[r * n + k]. The ranks must therefore exchange
 * their tables first. */
#ifndef TUTTI_STEPS_H
#define TUTTI_STEPS_H

#include "tutti/plan.h"
#include "tutti/step_end.h"

typedef struct tutti_steps tutti_steps; /* Immutable, so threads may share one. It may outlive its plan. */

typedef struct tutti_steps_options {
  int channel; /* Must be below the collective's `channels`. Each channel handles its own share of the slices. */
  bool has_peer_memory; /* Ranks on one node can access each other's buffers. If false, all data uses FIFOs. */
  /* The alignment for tutti_steps_chunk(), a multiple of 16. 0 means 64, as on the host. GPUs use 128. */
  int line_bytes;
  int64_t root; /* The root's rank, if the collective has a dynamic root. Otherwise it must be 0. */
  uint64_t reserved[7];
} tutti_steps_options;

/* The arrays in the structs below live as long as the steps. */
typedef struct tutti_ranks {
  int count;
  const int *ranks;
} tutti_ranks;

typedef struct tutti_steps_info {
  int rank, size;     /* The device's rank, and the size of its group. */
  const int *devices; /* The group's global ids, by rank. */
  int chunks, lanes;
  int step_counts[TUTTI_MAX_LANES];
  /* With peer memory, the ranks to signal and then to wait for, before the first step and after the last. */
  tutti_ranks signal_before, await_before, signal_after, await_after;
  uint64_t reserved[4];
} tutti_steps_info;

typedef struct tutti_step_info {
  int source_count, target_count;
  const tutti_end *sources, *targets;
  uint64_t reserved[4];
} tutti_step_info;

/* Generates the steps of one device in one of the plan's collectives. `device` is replica * partitions + partition, and
 * `options` may be NULL.
 *
 * Fails if the device is in none of the collective's groups, if its group has more than 4,096 ranks, or if the
 * algorithm is TUTTI_COPY. Thread-safe. Release *out_steps with tutti_steps_free(); on failure it is NULL. */
TUTTI_API tutti_error *tutti_plan_steps(const tutti_plan *plan, int collective, int device,
                                        const tutti_steps_options *options, tutti_steps **out_steps);
TUTTI_API tutti_steps_info tutti_steps_describe(const tutti_steps *steps);
/* Returns one step. `lane` and `step` must be below the counts in tutti_steps_describe(). */
TUTTI_API tutti_step_info tutti_steps_at(const tutti_steps *steps, int lane, int step);

typedef struct tutti_chunk {
  int64_t offset, bytes; /* Within the input or output. The last chunks may be short or empty. */
} tutti_chunk;

/* Returns the byte range of a chunk of one operand. `thunk` must be a start thunk of the steps' collective, which must
 * not be ragged. `operand` must be below the thunk's output count, or 0 if the collective is packed.
 *
 * The chunks of an all-reduce, broadcast or reduce are aligned to `line_bytes`, or to 16 bytes if they are shorter than
 * that. The chunks of other collectives follow from the shapes. */
TUTTI_API tutti_chunk tutti_steps_chunk(const tutti_steps *steps, const tutti_plan *plan, int thunk, int operand,
                                        int chunk);
TUTTI_API void tutti_steps_free(tutti_steps *steps);

#endif
