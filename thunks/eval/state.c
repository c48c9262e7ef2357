/* Operations on what XLA's runtime keeps beside the data: a device's ids, the state of the random number generator, and
 * the sizes of a dynamic array. The planner makes the last two into operands and results. */
#include "thunks/eval/compile.h"

static void run_id(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  memcpy(frame->outputs[0], compiled->op->code == TUTTI_OPCODE_REPLICA_ID ? &frame->replica : &frame->partition,
         sizeof(uint32_t));
}

tutti_error *tutti_compile_id(G_GNUC_UNUSED tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  compiled->run = run_id;
  compiled->differs_by_device = true;
  return tutti_check_result(compiled->op->shape, TUTTI_U32, 0, NULL);
}

static void add_to_state(const char *state, uint64_t amount, char *out_sum) {
  uint64_t halves[2];
  memcpy(halves, state, sizeof halves);
  halves[1] += __builtin_add_overflow(halves[0], amount, &halves[0]);
  memcpy(out_sum, halves, sizeof halves);
}

/* Memory starts as zeros, so the stored value is the offset from XLA's initial state. */
static void run_rng_state(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  enum { FIRST_STATE = 0x7012395 };
  add_to_state(frame->inputs[0], FIRST_STATE, frame->outputs[0]);
  add_to_state(frame->inputs[0], (uint64_t) * (const int64_t *)compiled->params, frame->outputs[1]);
}

tutti_error *tutti_compile_rng_state(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, 1, true));
  const tutti_shape *state = op->operand_shapes[0];
  REQUIRE(tutti_plain_bytes(state) == 2 * sizeof(uint64_t), "a state of 128 bits");
  for (int i = 0; i < 2; i++)
    TUTTI_TRY(tutti_check_result(tutti_result_of(op, 2, i), state->type, state->rank, state->dims));
  compiled->run = run_rng_state;
  return tutti_compute_op_int(op, "delta", INT64_MAX, NEW_PARAMS(int64_t));
}

/* PadToStatic and SliceToDynamic. A dynamic array is stored at its bounds, with zeros beyond its sizes. Both ops take
 * and return the array and its sizes. Missing sizes default to the bounds. */
static void run_resize(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const tutti_shape *array = compiled->op->operand_shapes[0];
  const tutti_dims strides = tutti_plain_strides(array);
  tutti_transpose inside = {8 * tutti_type_size(array->type), 8 * tutti_type_size(array->type), array->rank, {{0}}};
  for (int i = 0; i < array->rank; i++) {
    const int64_t given =
        compiled->op->operand_count > 1 ? tutti_index_at(TUTTI_S32, frame->inputs[1 + i], 0) : array->dims[i];
    inside.axes[i] = (tutti_axis){CLAMP(given, 0, array->dims[i]), strides.at[i], strides.at[i]};
    memcpy(frame->outputs[1 + i], &(int32_t){(int32_t)inside.axes[i].size}, sizeof(int32_t));
  }
  memset(frame->outputs[0], 0, (size_t)tutti_plain_bytes(array));
  tutti_eval_transpose(&inside, frame->inputs[0], frame->outputs[0]);
}

tutti_error *tutti_compile_resize(G_GNUC_UNUSED tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, -1, true));
  const tutti_shape *array = op->operand_shapes[0];
  REQUIRE(op->operand_count == 1 || op->operand_count == 1 + array->rank, "a size for each of the %d dimensions",
          array->rank);
  for (int i = 1; i < op->operand_count; i++)
    REQUIRE(op->operand_shapes[i]->type == TUTTI_S32 && !op->operand_shapes[i]->rank, "operand %d to be s32[]", i);
  for (int i = 0; i <= array->rank; i++)
    TUTTI_TRY(tutti_check_result(tutti_result_of(op, 1 + array->rank, i), i ? TUTTI_S32 : array->type,
                                 i ? 0 : array->rank, array->dims));
  compiled->run = run_resize;
  return NULL;
}
