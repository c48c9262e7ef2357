/* Control predecessors and opt-barriers, in terms of buffers. */
#include "planner/emit/visitor.h"

/* Its result, and whatever its thunks write on the way. */
static void add_written(const tutti_walk *walk, const tutti_instruction *instruction, GArray *slices) {
  const tutti_outcome *outcome = &walk->outcomes[instruction->index];
  for (int i = 0; outcome->leaves && i < instruction->shape->leaves; i++)
    if (outcome->leaves[i].slice.size) g_array_append_val(slices, outcome->leaves[i].slice);
  for (int i = outcome->first_thunk; i < outcome->end_thunk; i++) {
    const tutti_thunk *thunk = tutti_draft_thunk(walk->emitter->draft, i);
    g_array_append_vals(slices, thunk->outputs, (guint)thunk->output_count);
  }
}

void tutti_emit_fence(const tutti_walk *walk, const tutti_instruction *instruction) {
  g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(tutti_slice));
  add_written(walk, instruction, slices);
  const int written_count = (int)slices->len;
  for (int i = 0; i < instruction->predecessor_count; i++)
    add_written(walk, instruction->operands[instruction->operand_count + i], slices);
  const tutti_fence fence = {walk->outcomes[instruction->index].first_thunk, (int)slices->len, written_count,
                             tutti_arena_keep(walk->emitter->plan->arena, slices)};
  g_array_append_val(walk->emitter->draft->fences, fence);
}
