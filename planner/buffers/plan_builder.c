#include "planner/buffers/plan_builder.h"

tutti_draft tutti_draft_begin(tutti_plan *plan) {
  return (tutti_draft){plan,
                       g_array_new(FALSE, FALSE, sizeof(tutti_thunk)),
                       g_array_new(FALSE, FALSE, sizeof(tutti_draft_buffer)),
                       g_array_new(FALSE, FALSE, sizeof(int64_t)),
                       g_array_new(FALSE, FALSE, sizeof(tutti_fence)),
                       false};
}

tutti_draft tutti_draft_copy(const tutti_draft *source, tutti_plan *plan) {
  const tutti_draft draft = {plan,
                             g_array_copy(source->thunks),
                             g_array_copy(source->buffers),
                             g_array_copy(source->allocations),
                             g_array_copy(source->fences),
                             source->is_merged};
  for (int i = 0; i < (int)draft.thunks->len; i++) {
    tutti_thunk *thunk = tutti_draft_thunk(&draft, i);
    thunk->inputs = tutti_arena_copy(plan->arena, thunk->inputs, (size_t)thunk->input_count, sizeof(tutti_slice));
    thunk->outputs = tutti_arena_copy(plan->arena, thunk->outputs, (size_t)thunk->output_count, sizeof(tutti_slice));
    thunk->sequence_ends =
        tutti_arena_copy(plan->arena, thunk->sequence_ends, (size_t)thunk->sequence_count, sizeof(int));
  }
  for (int i = 0; i < (int)draft.fences->len; i++) {
    tutti_fence *fence = tutti_draft_fence(&draft, i);
    fence->slices = tutti_arena_copy(plan->arena, fence->slices, (size_t)fence->count, sizeof(tutti_slice));
  }
  return draft;
}

void tutti_draft_clear(tutti_draft *draft) {
  g_array_unref(draft->thunks);
  g_array_unref(draft->buffers);
  g_array_unref(draft->allocations);
  g_array_unref(draft->fences);
}

tutti_slice tutti_draft_add_buffer(tutti_draft *draft, int64_t size) {
  g_array_append_vals(draft->buffers, (&(tutti_draft_buffer){size, TUTTI_TEMPORARY}), 1);
  return (tutti_slice){.size = size, .buffer = (int)draft->buffers->len - 1};
}

int tutti_draft_pin(tutti_draft *draft, int buffer) {
  tutti_draft_buffer *pinned = tutti_draft_buffer_at(draft, buffer);
  return pinned->allocation = (int)g_array_append_val(draft->allocations, pinned->size)->len - 1;
}

tutti_thunk *tutti_draft_add(tutti_draft *draft, tutti_thunk_kind kind, const char *name, const tutti_slice *inputs,
                             int input_count, const tutti_slice *outputs, int output_count) {
  tutti_arena *arena = draft->plan->arena;
  const tutti_thunk thunk = {kind,
                             name,
                             input_count,
                             output_count,
                             tutti_arena_copy(arena, inputs, (size_t)input_count, sizeof *inputs),
                             .outputs = tutti_arena_copy(arena, outputs, (size_t)output_count, sizeof *outputs)};
  return tutti_draft_thunk(draft, (int)g_array_append_val(draft->thunks, thunk)->len - 1);
}

void tutti_draft_renumber(tutti_draft *draft, const int *new_index) {
  for (guint i = 0; i < draft->thunks->len; i++) {
    tutti_thunk *thunk = tutti_draft_thunk(draft, (int)i);
    for (int k = 0; k < thunk->sequence_count; k++) thunk->sequence_ends[k] = new_index[thunk->sequence_ends[k]];
    if (tutti_thunk_is_done(thunk) && thunk->start_thunk >= 0) thunk->start_thunk = new_index[thunk->start_thunk];
  }
  for (int i = 0; i < (int)draft->fences->len; i++)
    tutti_draft_fence(draft, i)->before = new_index[tutti_draft_fence(draft, i)->before];
}
