/* A fusion as expressions, while it is compiled. An expression is a flat array whose elements are computed on demand.
 */
#ifndef TUTTI_RUNTIME_FUSION_EXPRESSION_H
#define TUTTI_RUNTIME_FUSION_EXPRESSION_H

#include "runtime/fusion/program.h"

typedef enum tutti_expr_kind {
  TUTTI_EXPR_STORED,
  TUTTI_EXPR_POSITION,    /* 0, 1, 2 and so on. */
  TUTTI_EXPR_ELEMENTWISE, /* Its params are a tutti_elementwise. */
  TUTTI_EXPR_MOVE,        /* Its params are a tutti_index_map. Without a box, it is a view of its one operand. */
  TUTTI_EXPR_GATHER,      /* Of its last operand. The others are the inputs of tutti_block_gather(). */
  TUTTI_EXPR_ARGUMENT,    /* Of a reducer that runs on whole blocks. */
  TUTTI_EXPR_REDUCE       /* Result `index` of a tutti_reduction. The initial values come before the arrays. */
} tutti_expr_kind;

typedef struct tutti_expr tutti_expr;
struct tutti_expr {
  tutti_expr_kind kind;
  int size; /* Of an element. */
  int64_t elements;
  const void *params;
  int operand_count, index, depth;
  bool is_emitted;
  tutti_expr **operands;
  tutti_stored *stored;           /* Set once a stage has computed all of it. */
  tutti_expr **reducer;           /* With `body_combines`: the totals and the values that it takes, and its results. */
  const tutti_index_map *updated; /* For a dynamic-update-slice: where the update goes. */
};

typedef struct tutti_fuser {
  tutti_evaluator *evaluator;
  tutti_arena *temporary; /* Holds what the compiled fusion does not need. */
  tutti_isa isa;
  GArray *stages, *accesses;
  GPtrArray *scratch_arrays; /* Their slots. */
  int64_t stage_scratch, op_count, expr_count, instruction_count;
} tutti_fuser;

#define TUTTI_KEEP(fuser, value) tutti_arena_copy((fuser)->evaluator->arena, &(value), 1, sizeof(value))

/* expression.c */

tutti_expr *tutti_expr_new(tutti_fuser *fuser, tutti_expr fields, tutti_expr *const *operands, int count);
tutti_expr *tutti_expr_stored(tutti_fuser *fuser, tutti_stored array, int size, int64_t elements);
tutti_expr *tutti_expr_convert(tutti_fuser *fuser, tutti_expr *operand, tutti_type from, tutti_type to);
tutti_expr *tutti_expr_move(tutti_fuser *fuser, const tutti_index_map *map, tutti_expr *inside, tutti_expr *outside);
/* The view with those axes, major first, whose `from_stride` steps through the operand. */
tutti_expr *tutti_expr_view(tutti_fuser *fuser, tutti_expr *operand, const tutti_axis *axes, int count, int64_t base);
tutti_expr *tutti_expr_pad(tutti_fuser *fuser, tutti_expr *operand, tutti_expr *value, const tutti_shape *array,
                           const tutti_padding *padding);

/* index_map.c */

tutti_index_map *tutti_view_map(tutti_fuser *fuser, const tutti_axis *axes, int count, int64_t base);
/* The view that applies `outer` and then `inner`, or NULL if that is not affine. */
const tutti_index_map *tutti_compose_maps(tutti_fuser *fuser, const tutti_index_map *outer,
                                          const tutti_index_map *inner);
bool tutti_maps_are_equal(const tutti_index_map *a, const tutti_index_map *b);
bool tutti_map_is_identity(const tutti_index_map *map);

/* lower.c and lower_reduce.c. They return false for an op that must run on whole arrays. */

bool tutti_lower_op(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr **operands,
                    tutti_expr **out_results);
bool tutti_lower_reduce(tutti_fuser *fuser, const tutti_compute_op *op, tutti_expr **operands,
                        tutti_expr **out_results);

/* loop.c */

/* Adds a loop that stores expressions of equal length. With a `map`, there is one, and it goes to those positions. */
void tutti_add_loop_stage(tutti_fuser *fuser, tutti_expr *const *values, tutti_stored *const *targets, int count,
                          const tutti_index_map *map);

/* stages.c */

/* Appends the stage, and takes the accesses as its own. */
void tutti_add_stage(tutti_fuser *fuser, const tutti_stage *stage, GArray *accesses, int64_t scratch_bytes);
/* Computes the whole expression into the scratch, unless it is stored already. */
tutti_stored *tutti_expr_materialize(tutti_fuser *fuser, tutti_expr *value);
void tutti_add_routine_stage(tutti_fuser *fuser, const tutti_compiled_op *routine, tutti_expr **operands, int count,
                             tutti_expr **out_results);
void tutti_store_outputs(tutti_fuser *fuser, tutti_expr **results, int count);
/* Gives each slot its offset, and returns the bytes that all need. */
int64_t tutti_assign_slots(const GPtrArray *slots);

#endif
