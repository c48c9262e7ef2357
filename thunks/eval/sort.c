/* sort, topk and the TopK custom call. All merge-sort a list of indices, which is stable and safe for any comparator.
 */
#include "thunks/eval/compile.h"

typedef struct sort_params {
  bool (*goes_before)(const tutti_compiled_op *compiled, const tutti_frame *frame, int64_t a, int64_t b);
  tutti_compiled_op comparator;
  tutti_loops rows;
  int64_t length, stride;
  bool wants_smallest;
  int64_t indices, spare, keys, arguments; /* In the scratch, after the comparator's own. */
} sort_params;

static bool run_comparator(const tutti_compiled_op *compiled, const tutti_frame *frame, int64_t a, int64_t b) {
  const sort_params *params = compiled->params;
  const char **inputs = (const char **)(frame->scratch + params->arguments);
  char answer = 0;
  for (int i = 0; i < 2 * compiled->op->operand_count; i++)
    inputs[i] = frame->inputs[i / 2] + (i % 2 ? b : a) * tutti_type_size(compiled->op->operand_shapes[i / 2]->type);
  params->comparator.run(&params->comparator,
                         &(tutti_frame){inputs, (char *[]){&answer}, frame->scratch, frame->replica, frame->partition});
  return answer;
}

static void sort_indices(const tutti_compiled_op *compiled, const tutti_frame *frame, int64_t *indices, int64_t *spare,
                         int64_t count) {
  const sort_params *params = compiled->params;
  if (count < 2) return;
  const int64_t half = count / 2;
  sort_indices(compiled, frame, indices, spare, half);
  sort_indices(compiled, frame, indices + half, spare, count - half);
  memcpy(spare, indices, (size_t)half * sizeof *indices);
  for (int64_t left = 0, right = half, next = 0; left < half; next++)
    indices[next] = right < count && params->goes_before(compiled, frame, indices[right], spare[left])
                        ? indices[right++]
                        : spare[left++];
}

static void run_sort(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const sort_params *params = compiled->params;
  int64_t *indices = (int64_t *)(frame->scratch + params->indices);
  tutti_loop_index row = {0};
  for (int64_t r = 0; params->length && r < params->rows.iterations; r++, tutti_next_iteration(&params->rows, &row)) {
    for (int64_t i = 0; i < params->length; i++) indices[i] = *row.at + i * params->stride;
    sort_indices(compiled, frame, indices, (int64_t *)(frame->scratch + params->spare), params->length);
    for (int k = 0; k < compiled->op->operand_count; k++) {
      const int size = tutti_type_size(compiled->op->operand_shapes[k]->type);
      for (int64_t i = 0; i < params->length; i++)
        memcpy(frame->outputs[k] + (*row.at + i * params->stride) * size, frame->inputs[k] + indices[i] * size,
               (size_t)size);
    }
  }
}

static void reserve_indices(tutti_compiled_op *compiled, sort_params *params) {
  params->indices = tutti_reserve(&compiled->scratch_bytes, params->length * (int64_t)sizeof(int64_t));
  params->spare = tutti_reserve(&compiled->scratch_bytes, params->length * (int64_t)sizeof(int64_t));
}

tutti_error *tutti_compile_sort(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, -1, true));
  REQUIRE(op->callee_count == 1, "the attribute to_apply, found none");
  const tutti_shape *first = op->operand_shapes[0];
  const tutti_shape **scalars = tutti_arena_new(evaluator->arena, const tutti_shape *, 2 * (size_t)op->operand_count);
  for (int i = 0; i < 2 * op->operand_count; i++) {
    const tutti_shape *operand = op->operand_shapes[i / 2];
    REQUIRE(tutti_same_dims(operand, first), "operands of equal dimensions");
    TUTTI_TRY(
        tutti_check_result(tutti_result_of(op, op->operand_count, i / 2), operand->type, first->rank, first->dims));
    scalars[i] = tutti_shape_scalar(evaluator->arena, operand->type);
  }
  tutti_dims along, strides = tutti_plain_strides(first);
  TUTTI_TRY(tutti_compute_op_dimensions(op, "dimensions", first->rank, &along));
  REQUIRE(along.count == 1, "one dimension, found %d", along.count);
  sort_params *params = NEW_PARAMS(sort_params);
  *params = (sort_params){run_comparator, .rows = TUTTI_NO_LOOPS, .length = first->dims[*along.at],
                          .stride = strides.at[*along.at]};
  for (int i = 0; i < first->rank; i++)
    if (i != *along.at) tutti_add_loop(&params->rows, first->dims[i], strides.at[i], 0, 0);
  const tutti_compute_graph *graph = op->callees[0];
  TUTTI_TRY(tutti_within(tutti_check_result(graph->ops[graph->root].shape, TUTTI_PRED, 0, NULL), graph->name));
  TUTTI_TRY(tutti_compile_graph(evaluator, graph, scalars, 2 * op->operand_count, &params->comparator));
  *compiled =
      (tutti_compiled_op){run_sort, op, params, params->comparator.scratch_bytes, params->comparator.differs_by_device};
  reserve_indices(compiled, params);
  params->arguments = tutti_reserve(&compiled->scratch_bytes, 2 * (int64_t)sizeof(char *) * op->operand_count);
  return NULL;
}

static bool has_better_key(const tutti_compiled_op *compiled, const tutti_frame *frame, int64_t a, int64_t b) {
  const sort_params *params = compiled->params;
  const int64_t *keys = (const int64_t *)(frame->scratch + params->keys);
  return params->wants_smallest ? keys[a] < keys[b] : keys[a] > keys[b];
}

static void run_top_k(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const sort_params *params = compiled->params;
  const tutti_shape *values = compiled->op->shape->members[0];
  const tutti_type_kind kind = tutti_kind_of(values->type);
  const int64_t k = values->dims[values->rank - 1], size = tutti_type_size(values->type);
  int64_t *indices = (int64_t *)(frame->scratch + params->indices), *keys = (int64_t *)(frame->scratch + params->keys);
  for (int64_t row = 0; row * k < values->elements; row++) {
    for (int64_t i = 0; i < params->length; i++) {
      tutti_number value;
      tutti_numbers_load(values->type, frame->inputs[0], row * params->length + i, 1, &value);
      keys[i] = kind == TUTTI_KIND_FLOAT    ? tutti_total_order_key(value)
                : kind == TUTTI_KIND_SIGNED ? value.i
                                            : value.i ^ INT64_MIN;
      indices[i] = i;
    }
    sort_indices(compiled, frame, indices, (int64_t *)(frame->scratch + params->spare), params->length);
    for (int64_t i = 0; i < k; i++) {
      memcpy(frame->outputs[0] + (row * k + i) * size, frame->inputs[0] + (row * params->length + indices[i]) * size,
             (size_t)size);
      tutti_numbers_store(TUTTI_S32, &(tutti_number){.i = indices[i]}, frame->outputs[1], row * k + i, 1);
    }
  }
}

/* Returns the k largest or smallest values of each row, and their indices. XLA creates the call only from a descending
 * sort, so the comparator is not run. */
tutti_error *tutti_compile_top_k(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, 1, true));
  const tutti_shape *array = op->operand_shapes[0], *values = tutti_result_of(op, 2, 0);
  REQUIRE(array->rank > 0 && tutti_kind_of(array->type) != TUTTI_KIND_COMPLEX, "rows of real numbers");
  REQUIRE(values && values->rank == array->rank, "a tuple of values and indices, of the operand's rank");
  const int last = array->rank - 1;
  tutti_dims dims = tutti_dims_of(array);
  dims.at[last] = MIN(values->dims[last], array->dims[last]);
  for (int i = 0; i < 2; i++)
    TUTTI_TRY(tutti_check_result(tutti_result_of(op, 2, i), i ? TUTTI_S32 : array->type, dims.count, dims.at));
  sort_params *params = NEW_PARAMS(sort_params);
  *params =
      (sort_params){has_better_key, .length = array->dims[last],
                    .wants_smallest = tutti_attribute_is(tutti_compute_op_attribute(op, "largest"), NULL, "false")};
  reserve_indices(compiled, params);
  params->keys = tutti_reserve(&compiled->scratch_bytes, params->length * (int64_t)sizeof(int64_t));
  compiled->run = run_top_k;
  return NULL;
}
