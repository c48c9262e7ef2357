/* Formats the operand and result shapes of an instruction. */
#include "planner/emit/signature.h"

#include "planner/analysis/compute_ops.h"

/* Equal for reducers that differ only in their names. */
static uint64_t digest_of_reducer(const tutti_instruction *instruction) {
  const tutti_module *module = instruction->parent->module;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_auto(tutti_op_converter) converter = tutti_op_converter_init(module, arena);
  const tutti_compute_graph *graph = *tutti_compute_op_of(&converter, instruction)->callees;
  g_autofree uint64_t *digests = g_new0(uint64_t, converter.graphs->len);
  const tutti_compute_op call = {
      .opcode = "call", .shape = graph->ops[graph->root].shape, .callee_count = 1, .callees = &graph};
  return tutti_compute_op_digest(&call, digests);
}

const char *tutti_signature_of(tutti_arena *arena, const tutti_instruction *instruction, tutti_reducer reducer) {
  g_autoptr(GString) text = g_string_sized_new(127);
  if (tutti_is_transfer(instruction))
    return tutti_arena_strdup(arena, tutti_append_full_shape(text, tutti_transferred_shape(instruction))->str);
  for (int i = 0; i < instruction->operand_count; i++)
    tutti_append_full_shape(g_string_append(text, i ? ", " : "("), instruction->operands[i]->shape);
  tutti_append_full_shape(g_string_append(text, ") -> "), tutti_result_shape(instruction));
  const tutti_hlo_collective *collective = instruction->collective;
  const bool has_dimension = collective->op == TUTTI_ALL_GATHER || collective->op == TUTTI_REDUCE_SCATTER ||
                             (collective->op == TUTTI_ALL_TO_ALL && collective->dimension >= 0);
  if (has_dimension) g_string_append_printf(text, ", dimensions={%d}", collective->dimension);
  if (reducer == TUTTI_OTHER_REDUCER)
    g_string_append_printf(text, ", to_apply=#%016" PRIx64, digest_of_reducer(instruction));
  return tutti_arena_strdup(arena, text->str);
}
