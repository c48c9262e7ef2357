/* reduce and reduce-window, of one array or of several at once. */
#include "thunks/eval/compile.h"

typedef struct reduction {
  tutti_combiner combiner;
  tutti_loops results, window;
  int64_t result_run, window_run;     /* Neighbouring elements, which those loops leave out. One of the two is 1. */
  tutti_window steps[TUTTI_MAX_RANK]; /* Of a reduce-window. */
} reduction;

static void start_total(const tutti_combiner *combiner, const tutti_frame *frame, int64_t result) {
  for (int i = 0; i < combiner->count; i++) {
    const int size = tutti_type_size(combiner->types[i]);
    memcpy(frame->outputs[i] + result * size, frame->inputs[combiner->count + i], (size_t)size);
  }
}

/* Folds `length` neighbours into the total, by halves. */
static void fold_run(const tutti_combiner *combiner, const char *array, int64_t first, int64_t length,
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

/* `count` neighbouring results, whose windows start at `first`. A float total stays a double to the end, which is at
 * least as exact as XLA's tree of partial sums. */
static void fold_windows(const reduction *plan, const tutti_frame *frame, int64_t first, int64_t result,
                         int64_t count) {
  const tutti_type type = *plan->combiner.types;
  tutti_number totals[TUTTI_BLOCK], next[TUTTI_BLOCK];
  tutti_numbers_load(type, frame->inputs[1], 0, 1, totals);
  for (int i = 1; i < count; i++) totals[i] = totals[0];
  tutti_odometer inner = {0};
  for (int64_t i = 0; i < plan->window.turns; i++, tutti_turn(&plan->window, &inner)) {
    if (count == 1) {
      fold_run(&plan->combiner, frame->inputs[0], first + *inner.at, plan->window_run, totals);
    } else {
      tutti_numbers_load(type, frame->inputs[0], first + *inner.at, count, next);
      tutti_scalar_apply(plan->combiner.op, type, totals, next, count);
    }
  }
  tutti_numbers_store(type, totals, frame->outputs[0], result, count);
}

static void run_commuting_reduce(const tutti_routine *routine, const tutti_frame *frame) {
  const reduction *plan = routine->details;
  tutti_odometer outer = {0};
  for (int64_t row = 0; row < plan->results.turns; row++, tutti_turn(&plan->results, &outer))
    for (int64_t i = 0; i < plan->result_run; i += TUTTI_BLOCK)
      fold_windows(plan, frame, *outer.at + i, row * plan->result_run + i, MIN(plan->result_run - i, TUTTI_BLOCK));
}

static void run_reduce(const tutti_routine *routine, const tutti_frame *frame) {
  const reduction *plan = routine->details;
  tutti_odometer outer = {0}, inner = {0};
  for (int64_t result = 0; result < plan->results.turns; result++, tutti_turn(&plan->results, &outer)) {
    start_total(&plan->combiner, frame, result);
    for (int64_t i = 0; i < plan->window.turns; i++, tutti_turn(&plan->window, &inner))
      tutti_combine(&plan->combiner, frame, result, frame->inputs, *outer.at + *inner.at, 1);
  }
}

static tutti_error *begin(tutti_evaluator *evaluator, tutti_routine *routine, reduction **out_plan) {
  const tutti_compute_op *op = routine->op;
  const int count = op->operand_count / 2;
  TUTTI_TRY(tutti_check_arrays(op, MAX(2 * count, 2), true));
  for (int i = 0; i < count; i++) {
    const tutti_shape *array = op->operand_shapes[i], *initial = op->operand_shapes[count + i];
    REQUIRE(tutti_same_dims(array, op->operand_shapes[0]), "arrays of equal dimensions");
    REQUIRE(initial->type == array->type && !initial->rank, "operand %d to be a scalar of %s", count + i,
            tutti_type_name(array->type));
  }
  reduction *plan = *out_plan = NEW_DETAILS(reduction);
  plan->results = plan->window = TUTTI_NO_LOOPS;
  return tutti_compile_combiner(evaluator, routine, count, &plan->combiner);
}

static tutti_error *check_results(const tutti_compute_op *op, const reduction *plan, const tutti_dims *dims) {
  for (int i = 0; i < plan->combiner.count; i++)
    TUTTI_TRY(tutti_check_result(tutti_result_of(op, plan->combiner.count, i), plan->combiner.types[i], dims->count,
                                 dims->at));
  return NULL;
}

tutti_error *tutti_compile_reduce(tutti_evaluator *evaluator, tutti_routine *routine) {
  reduction *plan;
  TUTTI_TRY(begin(evaluator, routine, &plan));
  const tutti_shape *array = routine->op->operand_shapes[0];
  tutti_dims reduced, kept = {0}, strides = tutti_plain_strides(array);
  TUTTI_TRY(tutti_compute_op_dimensions(routine->op, "dimensions", array->rank, &reduced));
  for (int i = 0; i < array->rank; i++) {
    tutti_add_loop(tutti_dims_have(&reduced, i) ? &plan->window : &plan->results, array->dims[i], strides.at[i], 0, 0);
    if (!tutti_dims_have(&reduced, i)) kept.at[kept.count++] = array->dims[i];
  }
  routine->run = run_reduce;
  if (plan->combiner.op && tutti_scalar_op_commutes(plan->combiner.op)) {
    plan->result_run = tutti_take_run(&plan->results, 1);
    plan->window_run = tutti_take_run(&plan->window, 1);
    routine->run = run_commuting_reduce;
  }
  return check_results(routine->op, plan, &kept);
}

/* Where that place of that result's window is in the array, or -1 if it is padding or a hole. */
static int64_t place_in_array(const reduction *plan, const tutti_shape *array, const int64_t *result,
                              const int64_t *within) {
  int64_t offset = 0;
  for (int i = 0; i < array->rank; i++) {
    const int64_t spread =
        result[i] * plan->steps[i].stride + within[i] * plan->steps[i].window_dilation - plan->steps[i].low;
    const int64_t dilation = plan->steps[i].base_dilation, index = dilation > 1 ? spread / dilation : spread;
    if (spread < 0 || index * dilation != spread || index >= array->dims[i]) return -1;
    offset = offset * array->dims[i] + index;
  }
  return offset;
}

static void run_reduce_window(const tutti_routine *routine, const tutti_frame *frame) {
  const reduction *plan = routine->details;
  tutti_odometer outer = {0}, inner = {0};
  for (int64_t result = 0; result < plan->results.turns; result++, tutti_turn(&plan->results, &outer)) {
    start_total(&plan->combiner, frame, result);
    for (int64_t i = 0; i < plan->window.turns; i++, tutti_turn(&plan->window, &inner)) {
      const int64_t place = place_in_array(plan, routine->op->operand_shapes[0], outer.index, inner.index);
      if (place >= 0) tutti_combine(&plan->combiner, frame, result, frame->inputs, place, 1);
    }
  }
}

tutti_error *tutti_compile_reduce_window(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_compute_op *op = routine->op;
  reduction *plan;
  TUTTI_TRY(begin(evaluator, routine, &plan));
  const tutti_shape *array = op->operand_shapes[0];
  TUTTI_TRY(tutti_attribute_window(tutti_compute_op_attribute(op, "window"), array->rank, plan->steps));
  tutti_dims dims = {array->rank, {0}};
  for (int i = 0; i < array->rank; i++) {
    const int64_t spread = (array->dims[i] ? (array->dims[i] - 1) * plan->steps[i].base_dilation + 1 : 0) +
                           plan->steps[i].low + plan->steps[i].high;
    const int64_t window = (plan->steps[i].size - 1) * plan->steps[i].window_dilation + 1;
    dims.at[i] = spread < window ? 0 : (spread - window) / plan->steps[i].stride + 1;
    REQUIRE(plan->window.turns <= INT32_MAX, "a window of at most 2^31 elements");
    tutti_add_loop(&plan->window, plan->steps[i].size, 0, 0, 0);
  }
  TUTTI_TRY(check_results(op, plan, &dims));
  for (int i = 0; i < array->rank; i++) tutti_add_loop(&plan->results, dims.at[i], 0, 0, 0);
  routine->run = run_reduce_window;
  return NULL;
}
