/* The interface between the evaluator and the files that compile its ops. */
#ifndef TUTTI_THUNKS_EVAL_COMPILE_H
#define TUTTI_THUNKS_EVAL_COMPILE_H

#include <string.h>

#include "thunks/eval/eval.h"
#include "thunks/eval/matmul.h"
#include "thunks/eval/numbers.h"
#include "thunks/eval/transpose.h"

/* On entry `compiled->op` is set. A compiler validates the op, and fills in the other fields. */
typedef tutti_error *tutti_compiler(tutti_evaluator *evaluator, tutti_compiled_op *compiled);

typedef void tutti_convert_fn(const char *const *input, char *output, int64_t count);

/* What the runtime adds to the evaluator, and the planner does without. A function may be NULL, or return NULL. */
typedef struct tutti_eval_extension {
  tutti_compiler *(*find_compiler)(const tutti_compute_op *op);
  tutti_matmul_fn *(*find_matmul)(const tutti_matmul *product); /* What it finds needs no scratch. */
  tutti_convert_fn *(*find_convert)(tutti_type from, tutti_type to);
} tutti_eval_extension;

struct tutti_evaluator {
  tutti_arena *arena;
  GHashTable *graphs; /* Maps a graph to its compiled form. */
  tutti_eval_extension extension;
};

tutti_compiler tutti_compile_elementwise, tutti_compile_compare, tutti_compile_convert, tutti_compile_select,
    tutti_compile_clamp, tutti_compile_reduce_precision, tutti_compile_iota;
tutti_compiler tutti_compile_broadcast, tutti_compile_transpose, tutti_compile_reverse, tutti_compile_slice,
    tutti_compile_dynamic_slice, tutti_compile_dynamic_update_slice, tutti_compile_concatenate, tutti_compile_pad,
    tutti_compile_reshape, tutti_compile_bitcast;
tutti_compiler tutti_compile_dot, tutti_compile_reduce, tutti_compile_reduce_window, tutti_compile_gather,
    tutti_compile_scatter, tutti_compile_sort, tutti_compile_top_k;
tutti_compiler tutti_compile_call, tutti_compile_map, tutti_compile_id, tutti_compile_rng_state, tutti_compile_resize;

/* Whether its result has the bytes of its one operand. */
bool tutti_only_copies(const tutti_compiled_op *compiled);

/* Compiles a call of the graph with those argument shapes. The result's `op` is NULL. */
TUTTI_MUST_USE tutti_error *tutti_compile_graph(tutti_evaluator *evaluator, const tutti_compute_graph *graph,
                                                const tutti_shape *const *arguments, int count,
                                                tutti_compiled_op *out_compiled);

#define NEW_PARAMS(type) ((type *)(compiled->params = tutti_arena_new(evaluator->arena, type, 1)))
#define REQUIRE(condition, ...)                                      \
  do {                                                               \
    if (!(condition)) return tutti_invalid("expected " __VA_ARGS__); \
  } while (0)

/* Reserves part of the scratch, and returns its offset. The total saturates instead of overflowing. */
static inline int64_t tutti_reserve(int64_t *total, int64_t bytes) {
  const int64_t offset = *total;
  *total = MIN(offset + (MIN(bytes, INT64_C(1) << 60) + 15) / 16 * 16, INT64_C(1) << 60);
  return offset;
}

/* checks.c */

/* Checks for `count` operands, or one or more if it is negative. They must be arrays. So must the result, unless
 * `may_give_tuple` is set. */
TUTTI_MUST_USE tutti_error *tutti_check_arrays(const tutti_compute_op *op, int count, bool may_give_tuple);
TUTTI_MUST_USE tutti_error *tutti_check_result(const tutti_shape *result, tutti_type type, int rank,
                                               const int64_t *dims);
/* Result `index` of an op that returns `count` arrays, in a tuple if there are several. NULL for any other shape. */
const tutti_shape *tutti_result_of(const tutti_compute_op *op, int count, int index);
tutti_dims tutti_plain_strides(const tutti_shape *array);

/* Nested loops that move through up to three arrays at once. */
enum { TUTTI_LOOP_ARRAYS = 3 };
typedef struct tutti_loops {
  int count;
  int64_t iterations; /* The product of the sizes. */
  struct {
    int64_t size, strides[TUTTI_LOOP_ARRAYS];
  } each[TUTTI_MAX_RANK];
} tutti_loops;
#define TUTTI_NO_LOOPS ((tutti_loops){.iterations = 1})

/* A position in a loop nest. It starts as zeros, and wraps to zeros after the last iteration. */
typedef struct tutti_loop_index {
  int64_t at[TUTTI_LOOP_ARRAYS], index[TUTTI_MAX_RANK];
} tutti_loop_index;

static inline void tutti_add_loop(tutti_loops *loops, int64_t size, int64_t first, int64_t second, int64_t third) {
  loops->each[loops->count].size = size;
  memcpy(loops->each[loops->count++].strides, (int64_t[]){first, second, third}, sizeof loops->each->strides);
  loops->iterations *= size;
}

/* Removes the innermost loops that are contiguous in the first `arrays` arrays, and returns their iteration count. */
int64_t tutti_take_contiguous(tutti_loops *loops, int arrays);

static inline void tutti_next_iteration(const tutti_loops *loops, tutti_loop_index *position) {
  for (int i = loops->count - 1; i >= 0; i--) {
    const bool wraps = ++position->index[i] == loops->each[i].size;
    for (int k = 0; k < TUTTI_LOOP_ARRAYS; k++)
      position->at[k] += loops->each[i].strides[k] * (wraps ? 1 - loops->each[i].size : 1);
    if (!wraps) return;
    position->index[i] = 0;
  }
}

/* Loads an index of any integer type, saturating at INT64_MAX. */
static inline int64_t tutti_index_at(tutti_type type, const char *array, int64_t element) {
  const int64_t value = tutti_type_load_index(type, array + element * tutti_type_size(type));
  return value < 0 && tutti_kind_of(type) == TUTTI_KIND_UNSIGNED ? INT64_MAX : value;
}

/* packing.c */

typedef struct tutti_operand_packing tutti_operand_packing;
/* The copy that puts an array's dimensions in that order, major first, or else the copy that undoes it. */
tutti_transpose tutti_reordering(const tutti_shape *array, const tutti_dims *order, bool is_inverse);
/* Plans to reorder and convert an array, and reserves the scratch for that. A NULL `order` keeps the order. The result
 * is NULL if there is nothing to do. */
const tutti_operand_packing *tutti_plan_packing(tutti_evaluator *evaluator, const tutti_shape *array,
                                                const tutti_dims *order, tutti_type type, int64_t *scratch_bytes);
/* Returns the packed array, which may be `array` itself. */
const char *tutti_pack(const tutti_operand_packing *packing, const char *array, char *scratch);

/* movement.c. Reads the start, the limit and the stride of a slice along each dimension. */
TUTTI_MUST_USE tutti_error *tutti_slice_ranges(const tutti_compute_op *op, int64_t (*out_ranges)[3]);

/* dot.c. It also reads the dimension numbers of a ragged dot, and of a library's custom call. */
TUTTI_MUST_USE tutti_error *tutti_dot_dimensions_of(const tutti_compute_op *op, int operand,
                                                    tutti_dot_dimensions *out_dimensions);

/* reduce.c: the windows of a reduce-window, a select-and-scatter or a convolution. */

/* How many windows fit along a dimension of that size. */
int64_t tutti_window_count(const tutti_window *window, int64_t size);
/* The index of element `within` of window `position`, or -1 if it is padding or a hole of the dilation. */
static inline int64_t tutti_window_index(const tutti_window *window, int64_t size, int64_t position, int64_t within) {
  const int64_t dilated = position * window->stride + within * window->window_dilation - window->low;
  const int64_t index = window->base_dilation > 1 ? dilated / window->base_dilation : dilated;
  return dilated < 0 || index * window->base_dilation != dilated || index >= size ? -1 : index;
}
/* The same along all dimensions, as an offset into the array. */
int64_t tutti_window_offset(const tutti_window *windows, const tutti_shape *array, const int64_t *position,
                            const int64_t *within);
/* Whether the op is a reduce-window that runs in linear time, as a prefix scan. */
bool tutti_is_prefix_scan(const tutti_compiled_op *compiled);

/* combine.c: the computation of a reduction or a scatter, on one element of each of some arrays. */

enum { TUTTI_MAX_COMBINED = 32 };

typedef struct tutti_combiner {
  int count;
  tutti_type types[TUTTI_MAX_COMBINED];
  tutti_opcode op; /* Set if the computation is a single op. Otherwise `compiled` runs. */
  tutti_compiled_op compiled;
} tutti_combiner;

/* The arrays are the op's first `count` operands. It sets the scratch size and device dependence of `compiled`. */
TUTTI_MUST_USE tutti_error *tutti_compile_combiner(tutti_evaluator *evaluator, tutti_compiled_op *compiled, int count,
                                                   tutti_combiner *out_combiner);
/* Reduces `length` elements of each of `values`, starting at `from`, into the frame's outputs, starting at `to`. */
void tutti_combine(const tutti_combiner *combiner, const tutti_frame *frame, int64_t to, const char *const *values,
                   int64_t from, int64_t length);

#endif
