/* sort and the TopK custom call, both by a merge sort of places that is stable whatever the comparator does. */
#include "thunks/eval/compile.h"

typedef struct sorting {
  bool (*goes_before)(const tutti_routine *routine, const tutti_frame *frame, int64_t a, int64_t b);
  tutti_routine comparator;
  tutti_loops rows;
  int64_t length, stride;
  int64_t places, spare, keys; /* In the scratch, after the comparator's own. */
} sorting;

static bool comparator_says(const tutti_routine *routine, const tutti_frame *frame, int64_t a, int64_t b) {
  const sorting *plan = routine->details;
  const char *inputs[2 * TUTTI_MOST_COMBINED];
  char answer = 0;
  for (int i = 0; i < 2 * routine->op->operand_count; i++)
    inputs[i] = frame->inputs[i / 2] + (i % 2 ? b : a) * tutti_type_size(routine->op->operand_shapes[i / 2]->type);
  plan->comparator.run(&plan->comparator,
                       &(tutti_frame){inputs, (char *[]){&answer}, frame->scratch, frame->replica, frame->partition});
  return answer;
}

static void sort_places(const tutti_routine *routine, const tutti_frame *frame, int64_t *places, int64_t *spare,
                        int64_t count) {
  const sorting *plan = routine->details;
  if (count < 2) return;
  const int64_t half = count / 2;
  sort_places(routine, frame, places, spare, half);
  sort_places(routine, frame, places + half, spare, count - half);
  memcpy(spare, places, (size_t)half * sizeof *places);
  for (int64_t left = 0, right = half, next = 0; left < half; next++)
    places[next] = right < count && plan->goes_before(routine, frame, places[right], spare[left]) ? places[right++]
                                                                                                  : spare[left++];
}

static void run_sort(const tutti_routine *routine, const tutti_frame *frame) {
  const sorting *plan = routine->details;
  int64_t *places = (int64_t *)(frame->scratch + plan->places);
  tutti_odometer row = {0};
  for (int64_t r = 0; plan->length && r < plan->rows.turns; r++, tutti_turn(&plan->rows, &row)) {
    for (int64_t i = 0; i < plan->length; i++) places[i] = *row.at + i * plan->stride;
    sort_places(routine, frame, places, (int64_t *)(frame->scratch + plan->spare), plan->length);
    for (int k = 0; k < routine->op->operand_count; k++) {
      const int size = tutti_type_size(routine->op->operand_shapes[k]->type);
      for (int64_t i = 0; i < plan->length; i++)
        memcpy(frame->outputs[k] + (*row.at + i * plan->stride) * size, frame->inputs[k] + places[i] * size,
               (size_t)size);
    }
  }
}

static void reserve_places(tutti_routine *routine, sorting *plan) {
  plan->places = tutti_reserve(&routine->scratch_bytes, plan->length * (int64_t)sizeof(int64_t));
  plan->spare = tutti_reserve(&routine->scratch_bytes, plan->length * (int64_t)sizeof(int64_t));
}

tutti_error *tutti_compile_sort(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_compute_op *op = routine->op;
  TUTTI_TRY(tutti_check_arrays(op, -1, true));
  REQUIRE(op->callee_count == 1 && op->operand_count <= TUTTI_MOST_COMBINED, "to_apply, and at most %d operands",
          TUTTI_MOST_COMBINED);
  const tutti_shape *first = op->operand_shapes[0], *scalars[2 * TUTTI_MOST_COMBINED];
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
  sorting *plan = NEW_DETAILS(sorting);
  *plan = (sorting){comparator_says, .rows = TUTTI_NO_LOOPS, .length = first->dims[*along.at],
                    .stride = strides.at[*along.at]};
  for (int i = 0; i < first->rank; i++)
    if (i != *along.at) tutti_add_loop(&plan->rows, first->dims[i], strides.at[i], 0, 0);
  const tutti_compute_graph *graph = op->callees[0];
  TUTTI_TRY(tutti_within(tutti_check_result(graph->ops[graph->root].shape, TUTTI_PRED, 0, NULL), graph->name));
  TUTTI_TRY(tutti_compile_graph(evaluator, graph, scalars, 2 * op->operand_count, &plan->comparator));
  *routine = (tutti_routine){run_sort, op, plan, plan->comparator.scratch_bytes, plan->comparator.differs_by_device};
  reserve_places(routine, plan);
  return NULL;
}

static bool is_greater(const tutti_routine *routine, const tutti_frame *frame, int64_t a, int64_t b) {
  const sorting *plan = routine->details;
  const int64_t *keys = (const int64_t *)(frame->scratch + plan->keys);
  return keys[a] > keys[b];
}

static void run_top_k(const tutti_routine *routine, const tutti_frame *frame) {
  const sorting *plan = routine->details;
  const tutti_shape *values = routine->op->shape->members[0];
  const int64_t k = values->dims[values->rank - 1], size = tutti_type_size(values->type);
  int64_t *places = (int64_t *)(frame->scratch + plan->places), *keys = (int64_t *)(frame->scratch + plan->keys);
  for (int64_t row = 0; row * k < values->elements; row++) {
    for (int64_t i = 0; i < plan->length; i++) {
      tutti_number value;
      tutti_numbers_load(values->type, frame->inputs[0], row * plan->length + i, 1, &value);
      keys[i] = tutti_total_order_key(value);
      places[i] = i;
    }
    sort_places(routine, frame, places, (int64_t *)(frame->scratch + plan->spare), plan->length);
    for (int64_t i = 0; i < k; i++) {
      memcpy(frame->outputs[0] + (row * k + i) * size, frame->inputs[0] + (row * plan->length + places[i]) * size,
             (size_t)size);
      tutti_numbers_store(TUTTI_S32, &(tutti_number){.i = places[i]}, frame->outputs[1], row * k + i, 1);
    }
  }
}

/* The largest of each row, and their indices. XLA makes this call only of a descending sort, so its comparator is not
 * run. */
tutti_error *tutti_compile_top_k(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_compute_op *op = routine->op;
  TUTTI_TRY(tutti_check_arrays(op, 1, true));
  const tutti_shape *array = op->operand_shapes[0], *values = tutti_result_of(op, 2, 0);
  REQUIRE(array->rank > 0 && tutti_kind_of(array->type) == TUTTI_KIND_FLOAT, "rows of floats");
  REQUIRE(values && values->rank == array->rank, "a tuple of values and indices, of the operand's rank");
  const int last = array->rank - 1;
  tutti_dims dims = tutti_dims_of(array);
  dims.at[last] = MIN(values->dims[last], array->dims[last]);
  for (int i = 0; i < 2; i++)
    TUTTI_TRY(tutti_check_result(tutti_result_of(op, 2, i), i ? TUTTI_S32 : array->type, dims.count, dims.at));
  sorting *plan = NEW_DETAILS(sorting);
  *plan = (sorting){is_greater, .length = array->dims[last]};
  reserve_places(routine, plan);
  plan->keys = tutti_reserve(&routine->scratch_bytes, plan->length * (int64_t)sizeof(int64_t));
  routine->run = run_top_k;
  return NULL;
}
