/* Formats the operand and result shapes of an instruction. */
#include "planner/emit/signature.h"

static GString *append_shape(GString *text, const tutti_shape *shape) {
  g_autofree char *own = tutti_shape_to_text(shape);
  return g_string_append(text, own);
}

const char *tutti_signature_of(tutti_arena *arena, const tutti_instruction *instruction) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (tutti_is_transfer(instruction))
    return tutti_arena_strdup(arena, append_shape(text, tutti_transferred_shape(instruction))->str);
  for (int i = 0; i < instruction->operand_count; i++)
    append_shape(g_string_append(text, i ? ", " : "("), instruction->operands[i]->shape);
  append_shape(g_string_append(text, ") -> "), tutti_final_shape(instruction));
  const tutti_hlo_collective *collective = instruction->collective;
  const bool has_dimension = collective->op == TUTTI_ALL_GATHER || collective->op == TUTTI_REDUCE_SCATTER ||
                             (collective->op == TUTTI_ALL_TO_ALL && collective->dimension >= 0);
  if (has_dimension) g_string_append_printf(text, ", dimensions={%d}", collective->dimension);
  return tutti_arena_strdup(arena, text->str);
}
