/* The thunk emitter. It lowers the entry computation and its callees to thunks over buffers.
 *
 * Values are immutable, so tuples, reshapes and bitcasts only alias memory. A value records its actual layout, and is
 * transposed only when a user needs another. The emitter always copies into ports and loop state, and
 * planner/buffers/coalesce.c removes the unnecessary copies. */
#ifndef TUTTI_PLANNER_EMIT_EMITTER_H
#define TUTTI_PLANNER_EMIT_EMITTER_H

#include "planner/analysis/call_graph_info.h"
#include "planner/analysis/compute_ops.h"
#include "planner/analysis/locator.h"
#include "planner/buffers/plan_builder.h"

/* Fills an empty builder, and its plan's compute graphs and ports. The plan's algorithms must already be selected. */
void tutti_emit_thunks(const tutti_module *module, const tutti_call_graph_info *call_graph,
                       tutti_plan_builder *builder);

/* The rest of this header is internal to the emitter. */

/* A send or receive that has been posted. */
typedef struct tutti_pending_transfer {
  int transfer;
  const void *visitor; /* The visitor that posted it. Only there is a done sure to complete `thunk`. */
  int thunk;
  bool is_open; /* No done has been emitted for it. */
  struct tutti_pending_transfer *next;
} tutti_pending_transfer;

/* An async operation whose state passes through other instructions. */
typedef struct tutti_carried tutti_carried;

/* One array of an instruction's result. */
typedef struct tutti_value {
  const tutti_shape *shape; /* Never a tuple. */
  tutti_slice slice;
  tutti_pending_transfer *pending; /* Set if it is part of a pending transfer. It then has no buffer. */
  const struct tutti_value *sizes; /* For a dynamic array, by dimension. See dynamic_sizes.h. */
  int event;                       /* It is the result in an async state, whose done awaits this event; or 0. */
  int carried_leaf : 31;
  bool is_received : 1;   /* An async-done has received it, so a recv-done has nothing left to do. */
  tutti_carried *carried; /* Set if it is a placeholder for leaf `carried_leaf` of that operation's result. */
} tutti_value;

typedef struct tutti_emitter {
  tutti_plan *plan;
  tutti_plan_builder *builder;
  const tutti_call_graph_info *call_graph;
  tutti_op_converter *ops;
  tutti_locator *locator;
  tutti_arena *scratch;
  GArray *operands;    /* Scratch space for the operands of one compute op. */
  const char *name;    /* The name of the instruction being emitted. */
  int command_buffers; /* How many command buffers enclose it. */
  GArray *events;      /* By event: the earlier one that it is merged with, or itself. */
  tutti_slice rng_state;
} tutti_emitter;

tutti_value *tutti_new_values(tutti_emitter *emitter, size_t count);
const tutti_shape **tutti_leaf_shapes(tutti_emitter *emitter, const tutti_shape *shape);
/* These return a value with a new buffer for each leaf of the shape. */
tutti_value tutti_allocate_array(tutti_emitter *emitter, const tutti_shape *array);
tutti_value *tutti_allocate_leaves(tutti_emitter *emitter, const tutti_shape *shape);
/* Returns the value itself, or a buffer of zeros if it is a pending transfer, which has no buffer. */
tutti_value tutti_materialize(tutti_emitter *emitter, tutti_value value);

tutti_slice tutti_emit_buffer(tutti_emitter *emitter, int64_t size);
/* Appends a thunk. The pointer is valid until the next one is emitted. */
tutti_thunk *tutti_emit(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                        const tutti_slice *outputs, int output_count);
/* Appends a thunk that contains the following ones, until its last sequence is ended. Returns its index. */
int tutti_emit_parent(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                      int sequences);
void tutti_end_sequence(tutti_emitter *emitter, int parent, int sequence);
/* `operands` and `results` have one value for each leaf of the op's shapes. */
void tutti_emit_compute_op(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_compute_op *op,
                           const tutti_value *operands, const tutti_value *results);
/* Emits a parallel copy: each target gets the value that its source had before any was written. */
void tutti_emit_assignments(tutti_emitter *emitter, const tutti_value *sources, const tutti_value *targets, int count);
/* dynamic_sizes.c. Appends the sizes of dynamic targets to both lists, and returns the new count. */
int tutti_append_sizes(tutti_emitter *emitter, const tutti_value **sources, const tutti_value **targets, int count);
/* Emits a copy if the elements keep their order, and otherwise a transpose. */
void tutti_emit_move(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from, tutti_slice to);
/* Transposes into a new buffer of `size` bytes. Returns `from` if the elements keep their order. */
tutti_slice tutti_emit_reordered(tutti_emitter *emitter, const tutti_transpose *transpose, tutti_slice from,
                                 int64_t size);
/* Return the value in the layout of `shape`. The first always copies, and the second only if the layout differs. */
tutti_value tutti_emit_copy(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape);
tutti_value tutti_emit_in_layout(tutti_emitter *emitter, tutti_value value, const tutti_shape *shape);

/* A collective between its start and its done. */
typedef struct tutti_in_flight tutti_in_flight;
/* Packs the operands, and prepares the start thunk for tutti_issue_start(). `start` has the collective's index and
 * stream. `operands` has a value for each operand, and may be overwritten. */
tutti_in_flight *tutti_stage_start(tutti_emitter *emitter, const tutti_instruction *collective, tutti_value *operands,
                                   tutti_start start);
const tutti_in_flight *tutti_issue_start(tutti_emitter *emitter, tutti_in_flight *in_flight);
/* Emits the done, and returns the leaves of the result. */
const tutti_value *tutti_emit_done(tutti_emitter *emitter, const tutti_in_flight *in_flight);

#endif
