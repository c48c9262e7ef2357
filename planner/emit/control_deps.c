/* Turns control predecessors and opt-barriers into control dependencies between buffers. */
#include "planner/emit/visitor.h"

/* Adds the instruction's result, and everything else that its thunks write. */
static void add_written(const tutti_visitor *visitor, const tutti_instruction *instruction, GArray *slices) {
  const tutti_emitted *emitted = &visitor->emitted[instruction->index];
  const tutti_value *leaves = tutti_leaves_of(visitor, instruction);
  for (int i = 0; leaves && i < instruction->shape->leaves; i++)
    if (leaves[i].slice.size) g_array_append_val(slices, leaves[i].slice);
  for (int i = emitted->first_thunk; i < emitted->end_thunk; i++) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(visitor->emitter->builder, i);
    g_array_append_vals(slices, thunk->outputs, (guint)thunk->output_count);
  }
}

void tutti_emit_control_dep(const tutti_visitor *visitor, const tutti_instruction *instruction) {
  g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(tutti_slice));
  add_written(visitor, instruction, slices);
  const int written_count = (int)slices->len;
  for (int i = 0; i < instruction->predecessor_count; i++)
    add_written(visitor, instruction->operands[instruction->operand_count + i], slices);
  const tutti_control_dep control_dep = {visitor->emitted[instruction->index].first_thunk, (int)slices->len,
                                         written_count, tutti_arena_keep(visitor->emitter->plan->arena, slices)};
  g_array_append_val(visitor->emitter->builder->control_deps, control_dep);
}
