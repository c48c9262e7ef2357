/* Shape inference for tuples, reshapes and asynchronous operations, and the dispatch to the other rules. */
#include "hlo_json/verify/infer.h"

#include <string.h>

#include "base/names.h"
#include "hlo_json/opcode_spelling.h"
#include "hlo_json/verify/async_chains.h"

tutti_error *tutti_expect_operands(const tutti_instruction *instruction, int count) {
  if (instruction->operand_count == count) return NULL;
  return tutti_invalid("expected %d operand%s of %s, found %d", count, tutti_plural(count), instruction->opcode,
                       instruction->operand_count);
}

tutti_error *tutti_expect_shape(const char *what, const tutti_shape *expected, const tutti_shape *found) {
  if (tutti_shape_compatible(expected, found)) return NULL;
  g_autofree char *expected_text = tutti_shape_to_text(expected), *found_text = tutti_shape_to_text(found);
  return tutti_invalid("%s: expected %.200s, found %.200s", what, expected_text, found_text);
}

tutti_error *tutti_bad_operand(const tutti_instruction *instruction, int index, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *what = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *found = tutti_shape_to_text(instruction->operands[index]->shape);
  return tutti_invalid("operand %d (%s): expected %s, found %.200s", index, instruction->operands[index]->name, what,
                       found);
}

static tutti_error *tuple_of_operands(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  g_autofree const tutti_shape **members = g_new(const tutti_shape *, instruction->operand_count);
  for (int i = 0; i < instruction->operand_count; i++) members[i] = instruction->operands[i]->shape;
  return tutti_shape_tuple(tutti_arena_of(instruction), members, instruction->operand_count, out_shape);
}

tutti_error *tutti_wrap_start_shape(const tutti_instruction *start, const tutti_shape *result,
                                    const tutti_shape **out_shape) {
  const bool is_dedicated_opcode =
      start->kind == TUTTI_HLO_COLLECTIVE_START && tutti_has_dedicated_async_opcode(start->collective->op);
  *out_shape = result;
  if (is_dedicated_opcode && start->collective->op == TUTTI_ALL_REDUCE) return NULL;
  const tutti_shape *members[] = {NULL, result};
  if (is_dedicated_opcode && start->operand_count == 1)
    members[0] = start->operands[0]->shape;
  else
    TUTTI_TRY(tuple_of_operands(start, &members[0]));
  return tutti_shape_tuple(tutti_arena_of(start), members, 2, out_shape);
}

static tutti_error *infer_tuple_element(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(instruction, 1));
  const tutti_shape *tuple = instruction->operands[0]->shape;
  if (!tutti_shape_is_tuple(tuple) || instruction->number >= tuple->rank)
    return tutti_bad_operand(instruction, 0, "a tuple with a member at index %d", instruction->number);
  *out_shape = tuple->members[instruction->number];
  return NULL;
}

static tutti_error *check_reshape(const tutti_instruction *instruction) {
  TUTTI_TRY(tutti_expect_operands(instruction, 1));
  const tutti_shape *from = instruction->operands[0]->shape, *to = instruction->shape;
  if (!to) return NULL;
  if (!tutti_shape_is_array(from) || !tutti_shape_is_array(to))
    return tutti_bad_operand(instruction, 0, "an array that becomes an array");
  if (instruction->kind == TUTTI_HLO_RESHAPE && (from->type != to->type || from->elements != to->elements))
    return tutti_invalid("shape: expected the operand's %" PRId64 " elements of %s, found %" PRId64 " of %s",
                         from->elements, tutti_type_name(from->type), to->elements, tutti_type_name(to->type));
  /* Tiling adds padding, so a tiled bitcast may change the size. */
  if (instruction->kind == TUTTI_HLO_BITCAST && from->bytes != to->bytes && !from->tiled && !to->tiled)
    return tutti_invalid("shape: expected the operand's %" PRId64 " bytes, found %" PRId64, from->bytes, to->bytes);
  return NULL;
}

tutti_error *tutti_infer_call(const tutti_instruction *instruction, const tutti_computation *callee,
                              const tutti_shape **out_shape) {
  if (instruction->operand_count != callee->parameter_count)
    return tutti_invalid("expected %d operands, as %s has parameters, found %d", callee->parameter_count, callee->name,
                         instruction->operand_count);
  for (int i = 0; i < callee->parameter_count; i++)
    TUTTI_TRY(tutti_expect_shape(instruction->operands[i]->name, callee->parameters[i]->shape,
                                 instruction->operands[i]->shape));
  *out_shape = callee->root->shape;
  return NULL;
}

static tutti_error *infer_async_start(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  if (tutti_is_call_or_fusion_start(instruction))
    return tutti_infer_call(instruction, instruction->callees->computation, out_shape);
  if (!tutti_instruction_is(instruction, TUTTI_OPCODE_ASYNC_START)) return NULL;
  const tutti_computation *callee = tutti_instruction_callee(instruction, "calls");
  return callee && instruction->callee_count == 1 ? tutti_infer_call(instruction, callee, out_shape)
                                                  : tutti_invalid("expected the attribute calls, found none");
}

/* An update or done continues the start of the same name. async-update and async-done also continue any shorthand. */
static tutti_error *infer_update_or_done(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  TUTTI_TRY(tutti_expect_operands(instruction, 1));
  const tutti_instruction *start = tutti_async_producer(instruction);
  const int stem = (int)(strrchr(instruction->opcode, '-') - instruction->opcode);
  const bool is_async = tutti_is_start(start) || start->kind == TUTTI_HLO_ASYNC_UPDATE;
  const bool is_dedicated_opcode =
      start->kind == TUTTI_HLO_COLLECTIVE_START && tutti_has_dedicated_async_opcode(start->collective->op);
  const bool same_stem = is_async && strrchr(start->opcode, '-') - start->opcode == stem &&
                         strncmp(start->opcode, instruction->opcode, (size_t)stem) == 0;
  if (!same_stem && !(is_async && !is_dedicated_opcode &&
                      (instruction->code == TUTTI_OPCODE_ASYNC_UPDATE || instruction->code == TUTTI_OPCODE_ASYNC_DONE)))
    return tutti_invalid("operand 0 (%s): expected %.*s-start, found %s", instruction->operands[0]->name, stem,
                         instruction->opcode, start->opcode);
  if (is_dedicated_opcode && instruction->kind != TUTTI_HLO_DONE)
    return tutti_invalid("expected the done of %s, which has no updates", start->name);
  const tutti_shape *state = *out_shape = instruction->operands[0]->shape;
  if (start->code == TUTTI_OPCODE_ALL_REDUCE_START) return NULL;
  if (!tutti_shape_is_tuple(state) || state->rank < 2)
    return tutti_bad_operand(instruction, 0, "a tuple of the operands and the result");
  if (instruction->kind == TUTTI_HLO_DONE) *out_shape = state->members[1];
  return NULL;
}

tutti_error *tutti_infer_shape(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  *out_shape = NULL;
  switch (instruction->kind) {
    case TUTTI_HLO_PARAMETER:
    case TUTTI_HLO_CONSTANT: return tutti_expect_operands(instruction, 0);
    case TUTTI_HLO_TUPLE: return tuple_of_operands(instruction, out_shape);
    case TUTTI_HLO_GET_TUPLE_ELEMENT: return infer_tuple_element(instruction, out_shape);
    case TUTTI_HLO_COPY:
      TUTTI_TRY(tutti_expect_operands(instruction, 1));
      *out_shape = instruction->operands[0]->shape;
      return NULL;
    case TUTTI_HLO_RESHAPE:
    case TUTTI_HLO_BITCAST: return check_reshape(instruction);
    case TUTTI_HLO_REPLICA_ID:
    case TUTTI_HLO_PARTITION_ID:
      *out_shape = tutti_shape_scalar(tutti_arena_of(instruction), TUTTI_U32);
      return tutti_expect_operands(instruction, 0);
    case TUTTI_HLO_COLLECTIVE:
    case TUTTI_HLO_COLLECTIVE_START: return tutti_infer_collective(instruction, out_shape);
    case TUTTI_HLO_ASYNC_START: return infer_async_start(instruction, out_shape);
    case TUTTI_HLO_ASYNC_UPDATE:
    case TUTTI_HLO_DONE: return infer_update_or_done(instruction, out_shape);
    case TUTTI_HLO_SEND:
    case TUTTI_HLO_RECV:
    case TUTTI_HLO_OTHER: break;
  }
  TUTTI_TRY(tutti_infer_control(instruction, out_shape));
  return instruction->shape || *out_shape ? NULL : tutti_infer_array(instruction, out_shape);
}
