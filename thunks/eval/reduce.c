/* reduce and reduce-window, of one array or of several at once. */
#include "thunks/eval/compile.h"

typedef struct reduction {
  tutti_combiner combiner;
  tutti_loops results, window;
  int64_t result_run, window_run;     /* Contiguous runs, which those loops exclude. One of the two is 1. */
  tutti_window steps[TUTTI_MAX_RANK]; /* For a reduce-window. */
  int scanned;                        /* The dimension of a prefix scan. */
} reduction;

static void start_total(const tutti_combiner *combiner, const tutti_frame *frame, int64_t result) {
  for (int i = 0; i < combiner->count; i++) {
    const int size = tutti_type_size(combiner->types[i]);
    memcpy(frame->outputs[i] + result * size, frame->inputs[combiner->count + i], (size_t)size);
  }
}

/* Reduces `length` contiguous elements into the total, as a tree. */
static void reduce_contiguous(const tutti_combiner *combiner, const char *array, int64_t first, int64_t length,
                              tutti_number *total) {
  tutti_number block[TUTTI_BLOCK];
  for (int64_t done = 0; done < length; done += TUTTI_BLOCK) {
    int64_t count = MIN(length - done, TUTTI_BLOCK);
    tutti_numbers_load(*combiner->types, array, first + done, count, block);
    for (; count > 1; count -= count / 2)
      tutti_scalar_apply(combiner->op, *combiner->types, block, block + count - count / 2, count / 2);
    tutti_scalar_apply(combiner->op, *combiner->types, total, block, 1);
  }
}

/* Computes `count` adjacent results, whose windows start at `first`. A float total stays a double to the end, which is
 * at least as exact as XLA's tree of partial sums. */
static void reduce_windows(const reduction *params, const tutti_frame *frame, int64_t first, int64_t result,
                           int64_t count) {
  const tutti_type type = *params->combiner.types;
  tutti_number totals[TUTTI_BLOCK], next[TUTTI_BLOCK];
  tutti_numbers_load(type, frame->inputs[1], 0, 1, totals);
  for (int i = 1; i < count; i++) totals[i] = totals[0];
  tutti_loop_index inner = {0};
  for (int64_t i = 0; i < params->window.iterations; i++, tutti_next_iteration(&params->window, &inner)) {
    if (count == 1) {
      reduce_contiguous(&params->combiner, frame->inputs[0], first + *inner.at, params->window_run, totals);
    } else {
      tutti_numbers_load(type, frame->inputs[0], first + *inner.at, count, next);
      tutti_scalar_apply(params->combiner.op, type, totals, next, count);
    }
  }
  tutti_numbers_store(type, totals, frame->outputs[0], result, count);
}

static void run_commuting_reduce(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const reduction *params = compiled->params;
  tutti_loop_index outer = {0};
  for (int64_t row = 0; row < params->results.iterations; row++, tutti_next_iteration(&params->results, &outer))
    for (int64_t i = 0; i < params->result_run; i += TUTTI_BLOCK)
      reduce_windows(params, frame, *outer.at + i, row * params->result_run + i,
                     MIN(params->result_run - i, TUTTI_BLOCK));
}

static void run_reduce(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const reduction *params = compiled->params;
  tutti_loop_index outer = {0}, inner = {0};
  for (int64_t result = 0; result < params->results.iterations;
       result++, tutti_next_iteration(&params->results, &outer)) {
    start_total(&params->combiner, frame, result);
    for (int64_t i = 0; i < params->window.iterations; i++, tutti_next_iteration(&params->window, &inner))
      tutti_combine(&params->combiner, frame, result, frame->inputs, *outer.at + *inner.at, 1);
  }
}

static tutti_error *begin(tutti_evaluator *evaluator, tutti_compiled_op *compiled, reduction **out_params) {
  const tutti_compute_op *op = compiled->op;
  const int count = op->operand_count / 2;
  TUTTI_TRY(tutti_check_arrays(op, MAX(2 * count, 2), true));
  for (int i = 0; i < count; i++) {
    const tutti_shape *array = op->operand_shapes[i], *initial = op->operand_shapes[count + i];
    REQUIRE(tutti_same_dims(array, op->operand_shapes[0]), "arrays of equal dimensions");
    REQUIRE(initial->type == array->type && !initial->rank, "operand %d to be a scalar of %s", count + i,
            tutti_type_name(array->type));
  }
  reduction *params = *out_params = NEW_PARAMS(reduction);
  params->results = params->window = TUTTI_NO_LOOPS;
  return tutti_compile_combiner(evaluator, compiled, count, &params->combiner);
}

static tutti_error *check_results(const tutti_compute_op *op, const reduction *params, const tutti_dims *dims) {
  for (int i = 0; i < params->combiner.count; i++)
    TUTTI_TRY(tutti_check_result(tutti_result_of(op, params->combiner.count, i), params->combiner.types[i], dims->count,
                                 dims->at));
  return NULL;
}

tutti_error *tutti_compile_reduce(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  reduction *params;
  TUTTI_TRY(begin(evaluator, compiled, &params));
  const tutti_shape *array = compiled->op->operand_shapes[0];
  tutti_dims reduced, kept = {0}, strides = tutti_plain_strides(array);
  TUTTI_TRY(tutti_compute_op_dimensions(compiled->op, "dimensions", array->rank, &reduced));
  for (int i = 0; i < array->rank; i++) {
    tutti_add_loop(tutti_dims_have(&reduced, i) ? &params->window : &params->results, array->dims[i], strides.at[i], 0,
                   0);
    if (!tutti_dims_have(&reduced, i)) kept.at[kept.count++] = array->dims[i];
  }
  compiled->run = run_reduce;
  if (params->combiner.op && tutti_scalar_op_commutes(params->combiner.op)) {
    params->result_run = tutti_take_contiguous(&params->results, 1);
    params->window_run = tutti_take_contiguous(&params->window, 1);
    compiled->run = run_commuting_reduce;
  }
  return check_results(compiled->op, params, &kept);
}

int64_t tutti_window_count(const tutti_window *window, int64_t size) {
  const int64_t dilated = (size ? (size - 1) * window->base_dilation + 1 : 0) + window->low + window->high;
  const int64_t span = (window->size - 1) * window->window_dilation + 1;
  return dilated < span ? 0 : (dilated - span) / window->stride + 1;
}

int64_t tutti_window_offset(const tutti_window *windows, const tutti_shape *array, const int64_t *position,
                            const int64_t *within) {
  int64_t offset = 0;
  for (int i = 0; i < array->rank; i++) {
    const int64_t index = tutti_window_index(&windows[i], array->dims[i], position[i], within[i]);
    if (index < 0) return -1;
    offset = offset * array->dims[i] + index;
  }
  return offset;
}

static void run_reduce_window(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const reduction *params = compiled->params;
  tutti_loop_index outer = {0}, inner = {0};
  for (int64_t result = 0; result < params->results.iterations;
       result++, tutti_next_iteration(&params->results, &outer)) {
    start_total(&params->combiner, frame, result);
    for (int64_t i = 0; i < params->window.iterations; i++, tutti_next_iteration(&params->window, &inner)) {
      const int64_t offset =
          tutti_window_offset(params->steps, compiled->op->operand_shapes[0], outer.index, inner.index);
      if (offset >= 0) tutti_combine(&params->combiner, frame, result, frame->inputs, offset, 1);
    }
  }
}

/* JAX writes cumsum, cumprod, cummin and cummax as windows that span a whole dimension, which would take quadratic
 * time. Returns that dimension, or -1. Short windows are faster in a fusion's blocks. */
static int scanned_dimension(const reduction *params, const tutti_shape *array) {
  enum { MIN_LENGTH = 64 };
  int scanned = -1;
  for (int i = 0; i < array->rank; i++) {
    const tutti_window *window = &params->steps[i];
    if (window->stride != 1 || window->base_dilation != 1 || window->window_dilation != 1 ||
        MIN(window->low, window->high) != 0 || MAX(window->low, window->high) != window->size - 1)
      return -1;
    if (window->size == 1) continue;
    if (scanned >= 0 || window->size != array->dims[i] || window->size < MIN_LENGTH) return -1;
    scanned = i;
  }
  return params->combiner.op && tutti_scalar_op_commutes(params->combiner.op) ? scanned : -1;
}

static void run_prefix_scan(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const reduction *params = compiled->params;
  const tutti_shape *array = compiled->op->operand_shapes[0];
  const int64_t length = array->dims[params->scanned], stride = tutti_plain_strides(array).at[params->scanned];
  const bool is_reversed = params->steps[params->scanned].high > 0;
  tutti_number totals[TUTTI_BLOCK], next[TUTTI_BLOCK];
  for (int64_t outer = 0; outer < array->elements; outer += length * stride)
    for (int64_t inner = 0; inner < stride; inner += TUTTI_BLOCK) {
      const int64_t count = MIN(stride - inner, TUTTI_BLOCK);
      for (int i = 0; i < count; i++) tutti_numbers_load(array->type, frame->inputs[1], 0, 1, &totals[i]);
      for (int64_t step = 0; step < length; step++) {
        const int64_t first = outer + (is_reversed ? length - 1 - step : step) * stride + inner;
        tutti_numbers_load(array->type, frame->inputs[0], first, count, next);
        tutti_scalar_apply(params->combiner.op, array->type, totals, next, count);
        tutti_numbers_store(array->type, totals, frame->outputs[0], first, count);
      }
    }
}

bool tutti_is_prefix_scan(const tutti_compiled_op *compiled) { return compiled->run == run_prefix_scan; }

tutti_error *tutti_compile_reduce_window(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  reduction *params;
  TUTTI_TRY(begin(evaluator, compiled, &params));
  const tutti_shape *array = op->operand_shapes[0];
  TUTTI_TRY(tutti_attribute_window(tutti_compute_op_attribute(op, "window"), array->rank, params->steps));
  tutti_dims dims = {array->rank, {0}};
  for (int i = 0; i < array->rank; i++) {
    dims.at[i] = tutti_window_count(&params->steps[i], array->dims[i]);
    REQUIRE(params->window.iterations <= INT32_MAX, "a window of at most 2^31 elements");
    tutti_add_loop(&params->window, params->steps[i].size, 0, 0, 0);
  }
  TUTTI_TRY(check_results(op, params, &dims));
  for (int i = 0; i < array->rank; i++) tutti_add_loop(&params->results, dims.at[i], 0, 0, 0);
  params->scanned = scanned_dimension(params, array);
  compiled->run = params->scanned < 0 ? run_reduce_window : run_prefix_scan;
  return NULL;
}
