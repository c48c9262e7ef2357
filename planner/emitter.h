/* The second pass: turns the entry computation into thunks over buffers.
 *
 * Values never change, so tuples, reshapes and bitcasts only rename memory. A value remembers the layout that it is
 * really in, and is transposed only when something needs another. */
#ifndef TUTTI_PLANNER_EMITTER_H
#define TUTTI_PLANNER_EMITTER_H

#include "hlo_json/module.h"
#include "thunks/plan.h"

/* Fills the plan's thunks, allocations and ports. Its collectives must be chosen; `index_of` is from that pass. */
TUTTI_MUST_USE tutti_error *tutti_emit_thunks(const tutti_module *module, GHashTable *index_of, tutti_plan *plan);

/* The rest is shared by the files of this pass. */

typedef struct tutti_value {
  const tutti_shape *shape; /* An array. */
  tutti_slice slice;
} tutti_value;

typedef struct tutti_emitter {
  tutti_plan *plan;
  tutti_arena *scratch;
  GArray *thunks;
  GArray *buffer_sizes; /* Until buffers are assigned, a slice's `allocation` is an index into these. */
  const char *name;     /* Of the instruction being emitted. */
} tutti_emitter;

tutti_slice tutti_emit_buffer(tutti_emitter *emitter, int64_t size);
/* The thunk is valid until the next one is emitted. */
tutti_thunk *tutti_emit(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_slice *inputs, int input_count,
                        const tutti_slice *outputs, int output_count);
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
/* `start` has the collective's index and its stream. `operands` has a value for each of the instruction's, and may be
 * overwritten. */
tutti_in_flight *tutti_emit_start(tutti_emitter *emitter, const tutti_instruction *collective, tutti_value *operands,
                                  tutti_start start);
/* Gives the leaves of the result. */
const tutti_value *tutti_emit_done(tutti_emitter *emitter, const tutti_in_flight *in_flight);

/* Gives each input and output an allocation of its own, and all other buffers a place in one more. */
TUTTI_MUST_USE tutti_error *tutti_assign_buffers(tutti_emitter *emitter, const tutti_value *inputs, int input_count,
                                                 const tutti_value *results, const tutti_shape *result_shape);

#endif
