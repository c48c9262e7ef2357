/* Tracks the sizes of dynamic arrays. SliceToDynamic sets them, and PadToStatic reads them. In between they are
 * separate values, and the plan is marked as unable to run if an instruction would lose them. An array without sizes
 * has its full, static size. */
#include <string.h>

#include "planner/emit/visitor.h"

static void refuse(tutti_emitter *emitter, const char *name, const char *cause) {
  tutti_plan *plan = emitter->plan;
  if (!plan->refusal)
    plan->refusal = tutti_arena_printf(plan->arena, "%s: %s would lose the size of a dynamic array", name, cause);
}

static tutti_value *allocate_sizes(tutti_emitter *emitter, int rank) {
  tutti_value *sizes = tutti_new_values(emitter, (size_t)rank);
  for (int i = 0; i < rank; i++)
    sizes[i] = *tutti_allocate_leaves(emitter, tutti_shape_scalar(emitter->plan->arena, TUTTI_S32));
  return sizes;
}

static const tutti_value *emit_bounds(tutti_emitter *emitter, const tutti_shape *array) {
  const tutti_value *sizes = allocate_sizes(emitter, array->rank);
  for (int i = 0; i < array->rank; i++)
    tutti_emit(emitter, TUTTI_THUNK_CONSTANT, NULL, 0, &sizes[i].slice, 1)->data =
        tutti_arena_copy(emitter->plan->arena, &(int32_t){(int32_t)array->dims[i]}, 1, sizeof(int32_t));
  return sizes;
}

void tutti_allocate_sizes(tutti_emitter *emitter, const tutti_value *sources, tutti_value *targets, int count) {
  for (int i = 0; emitter->has_sizes && i < count; i++)
    if (sources[i].sizes && !targets[i].sizes) targets[i].sizes = allocate_sizes(emitter, targets[i].shape->rank);
}

int tutti_append_sizes(tutti_emitter *emitter, const tutti_value **sources, const tutti_value **targets, int count) {
  g_autoptr(GArray) from = g_array_new(FALSE, FALSE, sizeof(tutti_value)),
                    to = g_array_new(FALSE, FALSE, sizeof(tutti_value));
  g_array_append_vals(from, *sources, (guint)count);
  g_array_append_vals(to, *targets, (guint)count);
  for (int i = 0; i < count; i++) {
    const tutti_value *source = &(*sources)[i], *target = &(*targets)[i];
    if (source->sizes && !target->sizes) refuse(emitter, emitter->name, "its result, which holds a full array,");
    if (!target->sizes) continue;
    const guint rank = (guint)target->shape->rank;
    g_array_append_vals(from, source->sizes ? source->sizes : emit_bounds(emitter, target->shape), rank);
    g_array_append_vals(to, target->sizes, rank);
  }
  *sources = tutti_arena_keep(emitter->scratch, from);
  *targets = tutti_arena_keep(emitter->scratch, to);
  return (int)to->len;
}

/* For an elementwise instruction, returns the sizes of its dynamic operands, if they all agree and the result has the
 * same dimensions. Otherwise returns NULL. */
static const tutti_value *elementwise_sizes(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  const tutti_opcode code = instruction->code;
  const tutti_shape *result = instruction->shape;
  const bool is_elementwise = tutti_opcode_has(code, TUTTI_TRAIT_UNARY | TUTTI_TRAIT_BINARY) ||
                              code == TUTTI_OPCODE_COMPARE || code == TUTTI_OPCODE_SELECT ||
                              code == TUTTI_OPCODE_CLAMP || code == TUTTI_OPCODE_CONVERT ||
                              code == TUTTI_OPCODE_REDUCE_PRECISION;
  const tutti_value *sizes = NULL;
  for (int i = 0; is_elementwise && tutti_shape_is_array(result) && i < instruction->operand_count; i++) {
    const tutti_shape *shape = instruction->operands[i]->shape;
    if (!tutti_shape_is_array(shape)) return NULL;
    const tutti_value *own = tutti_operand_leaves(visitor, instruction, i)->sizes;
    if (own && ((sizes && sizes != own) || shape->rank != result->rank ||
                memcmp(shape->dims, result->dims, (size_t)shape->rank * sizeof *shape->dims) != 0))
      return NULL;
    if (own) sizes = own;
  }
  return sizes;
}

void tutti_carry_sizes(tutti_visitor *visitor, const tutti_instruction *instruction) {
  const tutti_value *sizes = elementwise_sizes(visitor, instruction);
  if (!sizes) return;
  tutti_emitted *own = &visitor->emitted[instruction->index];
  tutti_value *result = tutti_arena_copy(visitor->emitter->scratch, own->leaves, 1, sizeof *result);
  result->sizes = sizes;
  own->leaves = result;
}

/* Instructions with callees pass here, because the callees are checked when they are visited. */
static bool keeps_sizes(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  if (instruction->kind == TUTTI_HLO_DONE || instruction->kind == TUTTI_HLO_ASYNC_UPDATE) return true;
  switch (tutti_is_call_or_fusion_start(instruction) ? instruction->stem : instruction->code) {
    case TUTTI_OPCODE_ADD_DEPENDENCY:
    case TUTTI_OPCODE_ASYNC_START:
    case TUTTI_OPCODE_CALL:
    case TUTTI_OPCODE_CONDITIONAL:
    case TUTTI_OPCODE_COPY:
    case TUTTI_OPCODE_COPY_DONE:
    case TUTTI_OPCODE_COPY_START:
    case TUTTI_OPCODE_DOMAIN:
    case TUTTI_OPCODE_GET_TUPLE_ELEMENT:
    case TUTTI_OPCODE_OPT_BARRIER:
    case TUTTI_OPCODE_TUPLE:
    case TUTTI_OPCODE_WHILE: return true;
    case TUTTI_OPCODE_FUSION:
      return visitor->emitter->call_graph->needs_thunks[instruction->callees->computation->index];
    case TUTTI_OPCODE_CUSTOM_CALL:
      return instruction->operand_count == 1 && tutti_shape_is_array(instruction->operands[0]->shape) &&
             tutti_attribute_is(tutti_instruction_attribute(instruction, "custom_call_target"), NULL, "PadToStatic");
    default: return elementwise_sizes(visitor, instruction) != NULL;
  }
}

static bool has_dynamic_operand(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  for (int i = 0; i < instruction->operand_count; i++) {
    const tutti_value *leaves = tutti_operand_leaves(visitor, instruction, i);
    for (int k = 0; leaves && k < instruction->operands[i]->shape->leaves; k++)
      if (leaves[k].sizes) return true;
  }
  return false;
}

void tutti_check_sizes(const tutti_visitor *visitor) {
  for (guint i = 0; i < visitor->computation->instructions->len; i++) {
    const tutti_instruction *each = tutti_instruction_at(visitor->computation, i);
    /* A handler cannot return the sizes that these opcodes set. */
    const bool sets = each->stem == TUTTI_OPCODE_SET_DIMENSION_SIZE || each->stem == TUTTI_OPCODE_DYNAMIC_RESHAPE;
    if (sets || (!keeps_sizes(visitor, each) && has_dynamic_operand(visitor, each)))
      refuse(visitor->emitter, each->name, each->opcode);
  }
}
