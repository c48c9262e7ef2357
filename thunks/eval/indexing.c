/* gather and scatter. Each vector of indices picks a window of the operand, and pairs it with a window of the other
 * array, which is a gather's result or a scatter's updates. */
#include "thunks/eval/compile.h"

enum { IN_OPERAND, IN_OTHER, IN_INDICES };

typedef struct indexing {
  const tutti_shape *operand, *indices;
  tutti_loops vectors, window;
  tutti_dims targets;       /* The operand's dimension for each index of a vector. */
  tutti_dims strides, room; /* Of the operand: its strides, and the last start at which a window fits. */
  int64_t index_stride;
  int64_t run; /* Elements of a window that are neighbours in both arrays. The window's loops leave them out. */
  tutti_combiner combiner;
} indexing;

/* A gather's names for the same lists as a scatter's. */
typedef struct vocabulary {
  const char *window, *collapsed, *targets, *operand_batch, *indices_batch;
} vocabulary;

static tutti_error *plan_window(const tutti_compute_op *op, const vocabulary *names, const tutti_shape *other,
                                const tutti_dims *window, const tutti_dims *batched, indexing *plan) {
  const tutti_dims other_strides = tutti_plain_strides(other);
  tutti_dims collapsed;
  TUTTI_TRY(tutti_compute_op_dimensions(op, names->collapsed, plan->operand->rank, &collapsed));
  for (int i = 0; i < plan->operand->rank; i++) {
    int64_t size = 1;
    if (!tutti_dims_have(&collapsed, i) && !tutti_dims_have(batched, i)) {
      REQUIRE(plan->window.count < window->count, "more %s", names->window);
      const int64_t dimension = window->at[plan->window.count];
      tutti_add_loop(&plan->window, size = other->dims[dimension], plan->strides.at[i], other_strides.at[dimension], 0);
    }
    plan->room.at[i] = plan->operand->dims[i] - size;
    REQUIRE(plan->room.at[i] >= 0 || !other->elements, "windows that fit the operand along dimension %d", i);
  }
  REQUIRE(plan->window.count == window->count, "%d %s, found %d", plan->window.count, names->window, window->count);
  plan->run = tutti_take_run(&plan->window, 2);
  return NULL;
}

static tutti_error *plan_indexing(const tutti_compute_op *op, const vocabulary *names, const tutti_shape *indices,
                                  const tutti_shape *other, indexing *plan) {
  const tutti_shape *operand = op->operand_shapes[0];
  const tutti_dims other_strides = tutti_plain_strides(other), index_strides = tutti_plain_strides(indices);
  *plan = (indexing){operand, indices, TUTTI_NO_LOOPS, TUTTI_NO_LOOPS, .strides = tutti_plain_strides(operand)};
  tutti_dims window, operand_batch, indices_batch;
  int64_t along;
  TUTTI_TRY(tutti_compute_op_dimensions(op, names->window, other->rank, &window));
  TUTTI_TRY(tutti_compute_op_dimensions(op, names->targets, operand->rank, &plan->targets));
  TUTTI_TRY(tutti_compute_op_dimensions(op, names->operand_batch, operand->rank, &operand_batch));
  TUTTI_TRY(tutti_compute_op_dimensions(op, names->indices_batch, indices->rank, &indices_batch));
  TUTTI_TRY(tutti_compute_op_int(op, "index_vector_dim", indices->rank, &along));
  REQUIRE(tutti_type_is_index(indices->type), "integer indices, found %s", tutti_type_name(indices->type));
  REQUIRE(plan->targets.count == (along < indices->rank ? indices->dims[along] : 1),
          "%s to be as long as a vector of indices", names->targets);
  REQUIRE(operand_batch.count == indices_batch.count, "as many %s as %s", names->operand_batch, names->indices_batch);
  REQUIRE(other->rank - window.count == indices->rank - (along < indices->rank),
          "a dimension outside %s for each of the indices' own", names->window);
  plan->index_stride = along < indices->rank ? index_strides.at[along] : 0;
  for (int i = 0, source = 0; i < other->rank; i++) {
    if (tutti_dims_have(&window, i)) continue;
    source += source == along;
    REQUIRE(other->dims[i] == indices->dims[source], "%" PRId64 " windows along dimension %d, found %" PRId64,
            indices->dims[source], i, other->dims[i]);
    int64_t operand_stride = 0;
    for (int k = 0; k < indices_batch.count; k++) {
      if (indices_batch.at[k] != source) continue;
      REQUIRE(
          operand->dims[operand_batch.at[k]] == other->dims[i] && !tutti_dims_have(&plan->targets, operand_batch.at[k]),
          "batched dimensions of equal sizes, which no index picks from");
      operand_stride = plan->strides.at[operand_batch.at[k]];
    }
    tutti_add_loop(&plan->vectors, other->dims[i], operand_stride, other_strides.at[i], index_strides.at[source++]);
  }
  return plan_window(op, names, other, &window, &operand_batch, plan);
}

/* Where the window starts once it is moved inside the operand. *out_fits is false if it had to be moved. */
static int64_t start_of(const indexing *plan, const char *indices, const tutti_odometer *vector, bool *out_fits) {
  int64_t offset = vector->at[IN_OPERAND];
  *out_fits = true;
  for (int i = 0; i < plan->targets.count; i++) {
    const int64_t start = tutti_index_at(plan->indices->type, indices, vector->at[IN_INDICES] + i * plan->index_stride),
                  room = plan->room.at[plan->targets.at[i]];
    *out_fits &= start >= 0 && start <= room;
    offset += CLAMP(start, 0, room) * plan->strides.at[plan->targets.at[i]];
  }
  return offset;
}

static void run_gather(const tutti_routine *routine, const tutti_frame *frame) {
  const indexing *plan = routine->details;
  const int size = tutti_type_size(plan->operand->type);
  tutti_odometer vector = {0}, within = {0};
  for (int64_t v = 0; plan->window.turns && v < plan->vectors.turns; v++, tutti_turn(&plan->vectors, &vector)) {
    const int64_t start = start_of(plan, frame->inputs[1], &vector, &(bool){0});
    for (int64_t i = 0; i < plan->window.turns; i++, tutti_turn(&plan->window, &within))
      memcpy(frame->outputs[0] + (vector.at[IN_OTHER] + within.at[IN_OTHER]) * size,
             frame->inputs[0] + (start + within.at[IN_OPERAND]) * size, (size_t)(plan->run * size));
  }
}

tutti_error *tutti_compile_gather(tutti_evaluator *evaluator, tutti_routine *routine) {
  static const vocabulary names = {"offset_dims", "collapsed_slice_dims", "start_index_map", "operand_batching_dims",
                                   "start_indices_batching_dims"};
  const tutti_compute_op *op = routine->op;
  TUTTI_TRY(tutti_check_arrays(op, 2, false));
  TUTTI_TRY(tutti_check_result(op->shape, op->operand_shapes[0]->type, op->shape->rank, op->shape->dims));
  routine->run = run_gather;
  return plan_indexing(op, &names, op->operand_shapes[1], op->shape, NEW_DETAILS(indexing));
}

/* A window that does not fit is left out whole. */
static void run_scatter(const tutti_routine *routine, const tutti_frame *frame) {
  const indexing *plan = routine->details;
  const int count = plan->combiner.count;
  for (int i = 0; i < count; i++)
    memcpy(frame->outputs[i], frame->inputs[i], (size_t)tutti_plain_bytes(routine->op->operand_shapes[i]));
  tutti_odometer vector = {0}, within = {0};
  for (int64_t v = 0; plan->window.turns && v < plan->vectors.turns; v++, tutti_turn(&plan->vectors, &vector)) {
    bool fits;
    const int64_t start = start_of(plan, frame->inputs[count], &vector, &fits);
    for (int64_t i = 0; fits && i < plan->window.turns; i++, tutti_turn(&plan->window, &within))
      tutti_combine(&plan->combiner, frame, start + within.at[IN_OPERAND], frame->inputs + count + 1,
                    vector.at[IN_OTHER] + within.at[IN_OTHER], plan->run);
  }
}

tutti_error *tutti_compile_scatter(tutti_evaluator *evaluator, tutti_routine *routine) {
  static const vocabulary names = {"update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims",
                                   "input_batching_dims", "scatter_indices_batching_dims"};
  const tutti_compute_op *op = routine->op;
  const int count = MAX(op->operand_count / 2, 1);
  TUTTI_TRY(tutti_check_arrays(op, 2 * count + 1, true));
  const tutti_shape *const *operands = op->operand_shapes, *const *updates = operands + count + 1;
  for (int i = 0; i < count; i++) {
    REQUIRE(tutti_same_dims(operands[i], operands[0]) && tutti_same_dims(updates[i], updates[0]) &&
                updates[i]->type == operands[i]->type,
            "operands of equal dimensions, and updates likewise, each of its operand's type");
    TUTTI_TRY(
        tutti_check_result(tutti_result_of(op, count, i), operands[i]->type, operands[i]->rank, operands[i]->dims));
  }
  indexing *plan = NEW_DETAILS(indexing);
  TUTTI_TRY(plan_indexing(op, &names, operands[count], updates[0], plan));
  routine->run = run_scatter;
  return tutti_compile_combiner(evaluator, routine, count, &plan->combiner);
}
