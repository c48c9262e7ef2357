/* Creates, copies and extends plan builders. */
#include "planner/buffers/plan_builder.h"

tutti_plan_builder tutti_plan_builder_begin(tutti_plan *plan) {
  return (tutti_plan_builder){plan,
                              g_array_new(FALSE, FALSE, sizeof(tutti_thunk)),
                              g_array_new(FALSE, FALSE, sizeof(tutti_logical_buffer)),
                              g_array_new(FALSE, FALSE, sizeof(int64_t)),
                              g_array_new(FALSE, FALSE, sizeof(tutti_control_dep)),
                              .is_coalesced = false};
}

tutti_plan_builder tutti_plan_builder_copy_buffers(const tutti_plan_builder *source) {
  return (tutti_plan_builder){tutti_plan_derive(source->plan),
                              g_array_sized_new(FALSE, FALSE, sizeof(tutti_thunk), source->thunks->len),
                              g_array_copy(source->buffers),
                              g_array_copy(source->allocations),
                              g_array_new(FALSE, FALSE, sizeof(tutti_control_dep)),
                              source->is_coalesced,
                              source->is_compiled};
}

tutti_thunk *tutti_plan_builder_add_copy(tutti_plan_builder *builder, const tutti_thunk *thunk) {
  tutti_arena *arena = builder->plan->arena;
  tutti_thunk *copy = tutti_plan_builder_thunk(builder, (int)g_array_append_vals(builder->thunks, thunk, 1)->len - 1);
  copy->inputs = tutti_arena_new(arena, tutti_slice, (size_t)thunk->input_count + (size_t)thunk->output_count);
  copy->outputs = copy->inputs + thunk->input_count;
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++) copy->inputs[i] = *tutti_thunk_slice(thunk, i);
  if (thunk->sequence_count)
    copy->sequence_ends = tutti_arena_copy(arena, thunk->sequence_ends, (size_t)thunk->sequence_count, sizeof(int));
  return copy;
}

tutti_control_dep *tutti_plan_builder_add_control_dep(tutti_plan_builder *builder, tutti_control_dep control_dep) {
  control_dep.slices =
      tutti_arena_copy(builder->plan->arena, control_dep.slices, (size_t)control_dep.count, sizeof(tutti_slice));
  return tutti_plan_builder_control_dep(builder, (int)g_array_append_val(builder->control_deps, control_dep)->len - 1);
}

tutti_plan_builder tutti_plan_builder_copy(const tutti_plan_builder *source) {
  tutti_plan_builder builder = tutti_plan_builder_copy_buffers(source);
  for (int i = 0; i < (int)source->thunks->len; i++)
    tutti_plan_builder_add_copy(&builder, tutti_plan_builder_thunk(source, i));
  for (int i = 0; i < (int)source->control_deps->len; i++)
    tutti_plan_builder_add_control_dep(&builder, *tutti_plan_builder_control_dep(source, i));
  return builder;
}

void tutti_plan_builder_finish(tutti_plan_builder *builder) {
  const size_t bytes = (builder->thunks->len + 1) * sizeof(tutti_thunk); /* The array has up to twice the room. */
  builder->plan->thunks =
      tutti_arena_adopt(builder->plan->arena, g_realloc(g_array_steal(builder->thunks, NULL), bytes));
}

void tutti_plan_builder_clear(tutti_plan_builder *builder) {
  g_array_unref(builder->thunks);
  g_array_unref(builder->buffers);
  g_array_unref(builder->allocations);
  g_array_unref(builder->control_deps);
}

tutti_slice tutti_plan_builder_add_buffer(tutti_plan_builder *builder, int64_t size) {
  g_array_append_vals(builder->buffers, (&(tutti_logical_buffer){size, .allocation = TUTTI_TEMPORARY}), 1);
  return (tutti_slice){.size = size, .buffer = (int)builder->buffers->len - 1};
}

int tutti_plan_builder_pin(tutti_plan_builder *builder, int buffer) {
  tutti_logical_buffer *pinned = tutti_plan_builder_buffer(builder, buffer);
  return pinned->allocation = (int)g_array_append_val(builder->allocations, pinned->size)->len - 1;
}

tutti_thunk *tutti_plan_builder_add(tutti_plan_builder *builder, tutti_thunk_kind kind, const char *name,
                                    const tutti_slice *inputs, int input_count, const tutti_slice *outputs,
                                    int output_count) {
  tutti_arena *arena = builder->plan->arena;
  const tutti_thunk thunk = {kind,
                             name,
                             input_count,
                             output_count,
                             tutti_arena_copy(arena, inputs, (size_t)input_count, sizeof *inputs),
                             .outputs = tutti_arena_copy(arena, outputs, (size_t)output_count, sizeof *outputs)};
  return tutti_plan_builder_thunk(builder, (int)g_array_append_val(builder->thunks, thunk)->len - 1);
}

void tutti_plan_builder_renumber(tutti_plan_builder *builder, const int *new_index) {
  for (guint i = 0; i < builder->thunks->len; i++) {
    tutti_thunk *thunk = tutti_plan_builder_thunk(builder, (int)i);
    for (int k = 0; k < thunk->sequence_count; k++) thunk->sequence_ends[k] = new_index[thunk->sequence_ends[k]];
    if (tutti_thunk_is_done(thunk) && thunk->start_thunk >= 0) thunk->start_thunk = new_index[thunk->start_thunk];
  }
  for (int i = 0; i < (int)builder->control_deps->len; i++)
    tutti_plan_builder_control_dep(builder, i)->before = new_index[tutti_plan_builder_control_dep(builder, i)->before];
}

tutti_liveness tutti_plan_builder_liveness(const tutti_plan_builder *builder) {
  const tutti_plan *plan = builder->plan;
  g_autofree tutti_buffer_facts *of_allocation = g_new0(tutti_buffer_facts, builder->allocations->len + 1);
  for (const tutti_port *port = plan->inputs; port < plan->inputs + plan->input_count; port++)
    if (port->allocation != TUTTI_UNUSED_PORT) of_allocation[port->allocation].is_live_in = true;
  for (int i = 0; i < plan->output_count; i++) of_allocation[plan->outputs[i].allocation].is_live_out = true;
  g_autofree tutti_buffer_facts *facts = g_new0(tutti_buffer_facts, builder->buffers->len + 1);
  for (int i = 0; i < (int)builder->buffers->len; i++) {
    const tutti_logical_buffer *buffer = tutti_plan_builder_buffer(builder, i);
    if (buffer->allocation != TUTTI_TEMPORARY) {
      facts[i] = of_allocation[buffer->allocation];
      facts[i].is_never_dead = !facts[i].is_live_out;
    }
    facts[i].size = buffer->size;
  }
  return tutti_find_liveness((tutti_thunk *)builder->thunks->data, (int)builder->thunks->len, facts,
                             (int)builder->buffers->len);
}
