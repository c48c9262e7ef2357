/* Emits the entry computation, and creates the plan's input and output ports. */
#include "hlo_json/replication.h"
#include "planner/emit/dynamic_sizes.h"
#include "planner/emit/visitor.h"

static tutti_value *add_inputs(tutti_emitter *emitter, const tutti_computation *entry) {
  g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(tutti_value));
  g_autoptr(GArray) sharing = g_array_new(FALSE, FALSE, sizeof(tutti_replication));
  for (int i = 0; i < entry->parameter_count; i++) {
    const tutti_shape *shape = entry->parameters[i]->shape;
    g_autofree tutti_replication *declared = tutti_parameter_replication(entry->parameters[i]);
    g_array_append_vals(values, tutti_allocate_leaves(emitter, shape), (guint)shape->leaves);
    g_array_append_vals(sharing, declared, (guint)shape->leaves);
  }
  tutti_value *inputs = tutti_arena_keep(emitter->scratch, values);
  tutti_port *ports = tutti_arena_new(emitter->plan->arena, tutti_port, values->len);
  for (int number = 0, i = 0; number < entry->parameter_count; number++) {
    const tutti_instruction *parameter = entry->parameters[number];
    const tutti_source_location location = tutti_locate(emitter->locator, parameter);
    for (const int end = i + parameter->shape->leaves; i < end; i++)
      ports[i] = (tutti_port){inputs[i].shape, tutti_plan_builder_pin(emitter->builder, inputs[i].slice.buffer),
                              g_array_index(sharing, tutti_replication, i), parameter->name, location};
  }
  emitter->plan->input_count = (int)values->len;
  emitter->plan->inputs = ports;
  return inputs;
}

static void add_outputs(tutti_emitter *emitter, const tutti_module *module, const tutti_value *inputs,
                        const tutti_value *results) {
  const tutti_shape *shape = module->entry->root->shape, **shapes = tutti_leaf_shapes(emitter, shape);
  tutti_port *ports = tutti_arena_new(emitter->plan->arena, tutti_port, (size_t)shape->leaves);
  tutti_value *outputs = tutti_new_values(emitter, (size_t)shape->leaves);
  for (int i = 0; i < shape->leaves; i++) {
    const int input = module->aliased_inputs[i];
    outputs[i] =
        input < 0 ? *tutti_allocate_leaves(emitter, shapes[i]) : (tutti_value){shapes[i], .slice = inputs[input].slice};
    ports[i] = (tutti_port){shapes[i],
                            .allocation = input < 0 ? tutti_plan_builder_pin(emitter->builder, outputs[i].slice.buffer)
                                                    : emitter->plan->inputs[input].allocation};
  }
  emitter->name = module->entry->root->name;
  tutti_value *padded = tutti_arena_copy(emitter->scratch, results, (size_t)shape->leaves, sizeof *results);
  for (tutti_value *each = padded; each < padded + shape->leaves; each++) {
    if (!each->sizes) continue;
    *each = tutti_emit_masked(emitter, *each, UINT64_MAX, (tutti_value){0});
    each->sizes = NULL;
    emitter->plan->has_padded_result = true;
  }
  tutti_emit_assignments(emitter, padded, outputs, shape->leaves);
  if (module->tiled_alias && !emitter->plan->refusal)
    emitter->plan->refusal =
        tutti_arena_printf(emitter->plan->arena,
                           "%s: input_output_alias gives its place to a result of another shape or layout, "
                           "which depends on tiles that tutti does not keep",
                           module->tiled_alias->name);
  emitter->plan->output_count = shape->leaves;
  emitter->plan->outputs = ports;
}

/* Sizes the two largest allocations at once, since growing them would leave gaps in the heap. */
static void reserve_for(const tutti_emitter *emitter, const tutti_computation *entry) {
  guint thunks = 0;
  for (guint i = 0; i < entry->instructions->len; i++) {
    const tutti_instruction *each = tutti_instruction_at(entry, i);
    thunks += each->kind == TUTTI_HLO_OTHER || each->kind == TUTTI_HLO_COPY || tutti_is_collective(each);
  }
  g_array_set_size(g_array_set_size(emitter->builder->thunks, thunks), 0);
  tutti_arena_reserve(emitter->scratch,
                      entry->instructions->len * sizeof(tutti_emitted) + thunks * sizeof(tutti_value));
}

void tutti_emit_thunks(const tutti_module *module, const tutti_call_graph_info *call_graph,
                       tutti_plan_builder *builder) {
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  tutti_plan *plan = builder->plan;
  g_auto(tutti_op_converter) ops = tutti_op_converter_init(module, plan->arena);
  g_autoptr(GArray) operands = g_array_sized_new(FALSE, FALSE, sizeof(tutti_value), 1);
  g_autoptr(GArray) events = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(int)), 1);
  g_auto(tutti_locator) locator = tutti_locator_init(module, plan->arena);
  tutti_emitter emitter = {plan, builder, call_graph, &ops, &locator, scratch, .operands = operands, .events = events};
  reserve_for(&emitter, module->entry);
  const tutti_value *inputs = add_inputs(&emitter, module->entry);
  add_outputs(&emitter, module, inputs, tutti_visitor_finish(tutti_visitor_begin(&emitter, module->entry, inputs)));
  tutti_number_events(&emitter);
  plan->graph_count = (int)ops.graphs->len;
  plan->graphs = tutti_arena_copy(plan->arena, ops.graphs->pdata, ops.graphs->len, sizeof(void *));
}
