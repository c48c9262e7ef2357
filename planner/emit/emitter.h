/* The pass that turns the entry computation, and all that it calls, into thunks over buffers.
 *
 * Values never change, so tuples, reshapes and bitcasts only rename memory. A value remembers the layout that it is
 * really in, and is transposed only when something needs another. It copies freely into ports and the state of loops,
 * and buffers.c drops the copies that need not be. */
#ifndef TUTTI_PLANNER_EMIT_EMITTER_H
#define TUTTI_PLANNER_EMIT_EMITTER_H

#include "planner/analysis/call_graph_info.h"
#include "planner/analysis/compute_ops.h"
#include "planner/buffers/plan_builder.h"

/* Fills an empty draft, and its plan's graphs and ports. The plan's collectives must be chosen. */
void tutti_emit_thunks(const tutti_module *module, const tutti_survey *survey, tutti_draft *draft);

/* The rest is shared by the files of this pass. */

/* A send or a receive that has begun. */
typedef struct tutti_origin {
  int transfer;
  const void *walk; /* Only there is `thunk` sure to be the one that a done finishes. */
  int thunk;
  bool is_open; /* It has had no done. */
  struct tutti_origin *next;
} tutti_origin;

/* An asynchronous operation whose state passes through other instructions. */
typedef struct tutti_carried tutti_carried;

typedef struct tutti_value {
  const tutti_shape *shape; /* An array. */
  tutti_slice slice;
  tutti_origin *origin;            /* If it is part of a transfer under way, which has no memory. */
  const struct tutti_value *sizes; /* If it is a dynamic array: one for each dimension. */
  bool is_received;                /* By an async-done, which leaves nothing for a recv-done to do. */
  int carried_leaf;
  tutti_carried *carried; /* If it is a placeholder for that leaf of the operation's result. */
} tutti_value;

typedef struct tutti_emitter {
  tutti_plan *plan;
  tutti_draft *draft;
  const tutti_survey *survey;
  tutti_op_converter *ops;
  tutti_arena *scratch;
  GArray *operands;    /* Room for the values of one term. */
  const char *name;    /* Of the instruction being emitted. */
  int command_buffers; /* How many are around it. */
  tutti_slice rng_state;
  bool has_sizes; /* Some array so far is dynamic. Until then emit_dynamic.c has nothing to do. */
} tutti_emitter;

tutti_value *tutti_new_values(tutti_emitter *emitter, size_t count);
const tutti_shape **tutti_leaf_shapes(tutti_emitter *emitter, const tutti_shape *shape);
/* Each with a new buffer. */
tutti_value *tutti_fresh_leaves(tutti_emitter *emitter, const tutti_shape *shape);
/* The value, with memory even if it is part of a transfer. */
tutti_value tutti_solid(tutti_emitter *emitter, tutti_value value);

tutti_slice tutti_emit_buffer(tutti_emitter *emitter, int64_t size);
/* The thunk is valid until the next one is emitted. */
tutti_thunk *tutti_emit(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                        const tutti_slice *outputs, int output_count);
/* A thunk that holds what is emitted next, until its last sequence is ended. Gives its index. */
int tutti_emit_holder(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                      int sequences);
void tutti_end_sequence(tutti_emitter *emitter, int holder, int sequence);
/* `operands` and `results` are the leaves that the term's shapes call for. */
void tutti_emit_compute_op(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_compute_op *op,
                           const tutti_value *operands, const tutti_value *results);
/* Gives each target the value of its source, as if all at once. */
void tutti_emit_assignments(tutti_emitter *emitter, const tutti_value *sources, const tutti_value *targets, int count);
/* emit_dynamic.c. The first gives new buffers for sizes to the targets whose sources are dynamic. The second makes both
 * lists longer by the sizes to assign, and gives the new count. */
void tutti_make_room_for_sizes(tutti_emitter *emitter, const tutti_value *sources, tutti_value *targets, int count);
int tutti_append_sizes(tutti_emitter *emitter, const tutti_value **sources, const tutti_value **targets, int count);
/* A copy thunk if the elements keep their order, else a transpose. */
void tutti_emit_move(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from, tutti_slice to);
/* The same into a new buffer of `size` bytes, or nothing at all if the elements keep their order. */
tutti_slice tutti_emit_reordered(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from,
                                 int64_t size);
/* The value in the layout of `shape`: in a new buffer, or only if it is not so already. */
tutti_value tutti_emit_copy(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape);
tutti_value tutti_emit_in_layout(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape);

/* The value as another float type, if it is not of that type already. */
tutti_value tutti_emit_in_type(tutti_emitter *emitter, tutti_value value, tutti_type type);

/* A collective between its start and its done. */
typedef struct tutti_in_flight tutti_in_flight;
/* Packs the operands. `start` has the collective's index and its stream. `operands` has a value for each of the
 * instruction's, and may be overwritten. */
tutti_in_flight *tutti_stage_start(tutti_emitter *emitter, const tutti_instruction *collective, tutti_value *operands,
                                   tutti_start start);
const tutti_in_flight *tutti_issue_start(tutti_emitter *emitter, tutti_in_flight *in_flight);
/* Gives the leaves of the result. */
const tutti_value *tutti_emit_done(tutti_emitter *emitter, const tutti_in_flight *in_flight);

#endif
