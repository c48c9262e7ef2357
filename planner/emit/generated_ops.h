/* Compute thunks that the program does not have, but that the emitter needs in order to lower an instruction. Their
 * results are row-major, and their sizes must be known to be within the limits. */
#ifndef TUTTI_PLANNER_EMIT_GENERATED_OPS_H
#define TUTTI_PLANNER_EMIT_GENERATED_OPS_H

#include "planner/emit/emitter.h"
#include "thunks/eval/compile.h"

#define TUTTI_DIMS(...) ((tutti_dims){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})
/* The last two arguments of the functions that take a list of values. */
#define TUTTI_VALUES(...) \
  (tutti_value[]){__VA_ARGS__}, (int)(sizeof((tutti_value[]){__VA_ARGS__}) / sizeof(tutti_value))

/* `attributes` is NULL, or has the form "name=value name=value". */
tutti_compute_op *tutti_generate_op(tutti_emitter *emitter, tutti_opcode code, const tutti_shape *shape,
                                    const char *attributes, const tutti_value *operands, int count);
/* Returns new buffers with the leaves of the op's result. */
tutti_value *tutti_emit_results(tutti_emitter *emitter, tutti_thunk_kind kind, const tutti_compute_op *op,
                                const tutti_value *operands);
/* The two above in one, for an op that gives an array. */
tutti_value tutti_emit_op(tutti_emitter *emitter, tutti_opcode code, const tutti_shape *shape, const char *attributes,
                          const tutti_value *operands, int count);

/* Converts the value, unless it has that type already. */
tutti_value tutti_emit_in_type(tutti_emitter *emitter, tutti_value value, tutti_type type);
/* The data must be in the plan's arena. */
tutti_value tutti_emit_data(tutti_emitter *emitter, const tutti_shape *shape, const void *data);
tutti_value tutti_emit_scalar(tutti_emitter *emitter, tutti_type type, double number);
static inline tutti_value tutti_emit_s32(tutti_emitter *emitter, int64_t number) {
  return tutti_emit_scalar(emitter, TUTTI_S32, (double)number);
}
/* Counts along one dimension, in s32. */
tutti_value tutti_emit_iota(tutti_emitter *emitter, tutti_dims dims, int dimension);
/* Repeats a scalar, or a vector that runs along `dimension`. */
tutti_value tutti_emit_broadcast(tutti_emitter *emitter, tutti_value value, tutti_dims dims, int dimension);
/* Elementwise arithmetic, or with `compare` whether a < b. Either operand may be a scalar. */
tutti_value tutti_emit_binary(tutti_emitter *emitter, tutti_opcode code, tutti_value a, tutti_value b);
/* The same bytes in row-major order, as an array of another shape. It may leave out the end. */
tutti_value tutti_emit_view(tutti_emitter *emitter, tutti_value value, int64_t first_byte, tutti_type type,
                            tutti_dims dims);

#endif
