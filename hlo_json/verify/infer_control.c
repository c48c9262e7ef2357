/* Shape inference for loops, conditionals, calls, sends and receives. */
#include "hlo_json/verify/infer.h"

static tutti_error *check_callee(const char *role, const tutti_computation *callee, const tutti_shape *argument,
                                 const tutti_shape *result) {
  if (!callee) return tutti_invalid("expected the attribute %s, found none", role);
  if (callee->parameter_count != 1)
    return tutti_invalid("%s: expected %s to have one parameter, found %d", role, callee->name,
                         callee->parameter_count);
  TUTTI_TRY(tutti_within(tutti_expect_shape("its parameter", argument, callee->parameters[0]->shape), callee->name));
  return tutti_within(tutti_expect_shape("its result", result, callee->root->shape), callee->name);
}

static tutti_error *infer_while(const tutti_instruction *loop, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(loop, 1));
  const tutti_computation *condition = tutti_instruction_callee(loop, "condition");
  *out_shape = loop->operands[0]->shape;
  const tutti_span *trips = tutti_instruction_attribute(loop, "trip_count");
  TUTTI_TRY(tutti_within(tutti_attribute_int(trips, NULL, 0, INT64_MAX, &(int64_t){0}), "trip_count"));
  if (condition || !trips)
    TUTTI_TRY(check_callee("condition", condition, *out_shape, tutti_shape_scalar(tutti_arena_of(loop), TUTTI_PRED)));
  return check_callee("body", tutti_instruction_callee(loop, "body"), *out_shape, *out_shape);
}

static tutti_error *infer_conditional(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const int count = instruction->callee_count;
  if (!count || !tutti_conditional_branch(instruction, 0))
    return tutti_invalid("expected branch_computations, or true_computation and false_computation");
  TUTTI_TRY(tutti_expect_operands(instruction, 1 + count));
  const tutti_shape *selector = instruction->operands[0]->shape;
  if (selector->rank || (selector->type != TUTTI_S32 && (selector->type != TUTTI_PRED || count != 2)))
    return tutti_bad_operand(instruction, 0, "s32[], or pred[] for two branches");
  *out_shape = tutti_conditional_branch(instruction, 0)->root->shape;
  for (int i = 0; i < count; i++)
    TUTTI_TRY(check_callee("false_computation", tutti_conditional_branch(instruction, i),
                           instruction->operands[1 + i]->shape, *out_shape));
  return NULL;
}

/* If the program omits tokens, a receive and its done have the data's shape. */
static tutti_error *infer_transfer(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  tutti_arena *arena = tutti_arena_of(instruction);
  const bool sends = instruction->stem == TUTTI_OPCODE_SEND;
  if (instruction->operand_count != sends) TUTTI_TRY(tutti_expect_operands(instruction, sends + 1));
  if (!sends && !instruction->shape) return NULL;
  const tutti_shape *data = sends ? instruction->operands[0]->shape : tutti_transferred_shape(instruction);
  if (instruction->kind != TUTTI_HLO_OTHER && !tutti_shape_is_array(data))
    return tutti_invalid("expected one array to transfer");
  if (!sends && !tutti_shape_is_tuple(instruction->shape)) return NULL;
  return tutti_shape_tuple(
      arena,
      (const tutti_shape *[]){data, tutti_shape_scalar(arena, TUTTI_U32), tutti_shape_scalar(arena, TUTTI_TOKEN)}, 3,
      out_shape);
}

static tutti_error *infer_transfer_done(const tutti_instruction *done, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(done, 1));
  const tutti_shape *start = done->operands[0]->shape, *token = tutti_shape_scalar(tutti_arena_of(done), TUTTI_TOKEN);
  *out_shape = done->stem == TUTTI_OPCODE_SEND ? token : start;
  if (done->stem == TUTTI_OPCODE_SEND || !tutti_shape_is_tuple(start)) return NULL;
  if (!start->rank) return tutti_bad_operand(done, 0, "a recv");
  return tutti_shape_tuple(tutti_arena_of(done), (const tutti_shape *[]){start->members[0], token}, 2, out_shape);
}

static tutti_error *infer_copy_start(const tutti_instruction *start, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(start, 1));
  const tutti_shape *operand = start->operands[0]->shape;
  return tutti_shape_tuple(
      tutti_arena_of(start),
      (const tutti_shape *[]){operand, operand, tutti_shape_scalar(tutti_arena_of(start), TUTTI_U32)}, 3, out_shape);
}

static tutti_error *infer_copy_done(const tutti_instruction *done, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(done, 1));
  const tutti_shape *start = done->operands[0]->shape;
  if (!tutti_shape_is_tuple(start) || !start->rank) return tutti_bad_operand(done, 0, "a copy-start");
  *out_shape = start->members[0];
  return NULL;
}

static tutti_error *infer_plain_call(const tutti_instruction *call, const tutti_shape **out_shape) {
  if (call->callee_count == 1) return tutti_infer_call(call, call->callees->computation, out_shape);
  return tutti_invalid("expected the attribute %s, with one computation",
                       call->code == TUTTI_OPCODE_CALL ? "to_apply" : "calls");
}

static tutti_error *infer_barrier(const tutti_instruction *barrier, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(barrier, tutti_instruction_is(barrier, TUTTI_OPCODE_ADD_DEPENDENCY) ? 2 : 1));
  *out_shape = barrier->operands[0]->shape;
  return NULL;
}

static tutti_error *infer_token(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  *out_shape = tutti_shape_scalar(tutti_arena_of(instruction), TUTTI_TOKEN);
  return NULL;
}

tutti_error *tutti_infer_control(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  static tutti_error *(*const rules[TUTTI_OPCODE_COUNT])(const tutti_instruction *, const tutti_shape **) = {
      [TUTTI_OPCODE_WHILE] = infer_while,
      [TUTTI_OPCODE_CONDITIONAL] = infer_conditional,
      [TUTTI_OPCODE_CALL] = infer_plain_call,
      [TUTTI_OPCODE_FUSION] = infer_plain_call,
      [TUTTI_OPCODE_SEND] = infer_transfer,
      [TUTTI_OPCODE_RECV] = infer_transfer,
      [TUTTI_OPCODE_SEND_DONE] = infer_transfer_done,
      [TUTTI_OPCODE_RECV_DONE] = infer_transfer_done,
      [TUTTI_OPCODE_COPY_START] = infer_copy_start,
      [TUTTI_OPCODE_COPY_DONE] = infer_copy_done,
      [TUTTI_OPCODE_OPT_BARRIER] = infer_barrier,
      [TUTTI_OPCODE_DOMAIN] = infer_barrier,
      [TUTTI_OPCODE_ADD_DEPENDENCY] = infer_barrier,
      [TUTTI_OPCODE_AFTER_ALL] = infer_token,
      [TUTTI_OPCODE_OUTFEED] = infer_token};
  return rules[instruction->code] ? rules[instruction->code](instruction, out_shape) : NULL;
}
