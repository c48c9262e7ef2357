/* The public accessors for a plan's buffers, thunks, transfers and savings. */
#include "thunks/plan.h"

int64_t tutti_plan_allocation_bytes(const tutti_plan *plan, int allocation) { return plan->allocations[allocation]; }

static tutti_storage storage_of(const tutti_port *port) {
  return (tutti_storage){port->allocation, port->shape->bytes, port->shape->minor_to_major,
                         .element_bits = port->shape->element_bits};
}

tutti_storage tutti_plan_input_storage(const tutti_plan *plan, int input) { return storage_of(&plan->inputs[input]); }
tutti_storage tutti_plan_output_storage(const tutti_plan *plan, int output) {
  return storage_of(&plan->outputs[output]);
}

const char *tutti_thunk_kind_name(tutti_thunk_kind kind) { return tutti_enum_name(tutti_thunk_kind_names, kind); }

tutti_thunk_info tutti_plan_thunk(const tutti_plan *plan, int thunk) {
  const tutti_thunk *own = &plan->thunks[thunk];
  tutti_thunk_info info = {own->kind,
                           own->name,
                           own->input_count,
                           own->output_count,
                           own->inputs,
                           own->outputs,
                           own->sequence_count,
                           own->sequence_ends,
                           tutti_thunk_after(plan->thunks, thunk),
                           own->compute_cost.time_us,
                           .collective = -1,
                           .transfer = tutti_thunk_is_transfer(own) ? own->transfer : -1,
                           .start = tutti_thunk_is_done(own) ? own->start_thunk : -1,
                           .opcode = tutti_thunk_has_compute_op(own) ? own->compute_op->opcode : NULL};
  switch (own->kind) {
    case TUTTI_THUNK_START:
      info.collective = own->start.collective;
      info.is_async = own->start.is_async;
      info.stream_kind = own->start.stream_kind;
      info.types = own->start.types;
      info.row_bytes = own->start.row_bytes;
      break;
    case TUTTI_THUNK_TRANSPOSE:
      info.axis_count = own->transpose->axis_count;
      info.axes = own->transpose->axes;
      info.from_bits = own->transpose->from_bits;
      info.to_bits = own->transpose->to_bits;
      break;
    case TUTTI_THUNK_DONE: info.collective = plan->thunks[own->start_thunk].start.collective; break;
    case TUTTI_THUNK_WHILE: info.most_trips = own->most_trips; break;
    case TUTTI_THUNK_CONSTANT: info.data = own->data; break;
    default: break;
  }
  return info;
}

char *tutti_plan_thunk_shape(const tutti_plan *plan, int thunk, int operand) {
  const tutti_thunk *own = &plan->thunks[thunk];
  if (!tutti_thunk_has_compute_op(own) || operand < -1 || operand >= own->compute_op->operand_count) return NULL;
  return tutti_shape_to_text(operand < 0 ? own->compute_op->shape : own->compute_op->operand_shapes[operand]);
}

char *tutti_plan_thunk_attribute(const tutti_plan *plan, int thunk, const char *name) {
  const tutti_thunk *own = &plan->thunks[thunk];
  return tutti_thunk_has_compute_op(own) ? tutti_attribute_text(tutti_compute_op_attribute(own->compute_op, name))
                                         : NULL;
}

char *tutti_plan_thunk_attribute_name(const tutti_plan *plan, int thunk, int index) {
  const tutti_thunk *own = &plan->thunks[thunk];
  if (!tutti_thunk_has_compute_op(own) || index < 0 || index >= own->compute_op->attribute_count) return NULL;
  return g_strndup(own->compute_op->attributes[index].name.start, own->compute_op->attributes[index].name.length);
}

tutti_error *tutti_plan_clique_key(const tutti_plan *plan, int thunk, int device, tutti_clique_key **out_key) {
  *out_key = NULL;
  if (thunk < 0 || thunk >= plan->thunk_count || plan->thunks[thunk].kind != TUTTI_THUNK_START)
    return tutti_invalid("expected the index of a start thunk, found %d", thunk);
  const tutti_start *start = &plan->thunks[thunk].start;
  const tutti_groups *groups = plan->group_sets[plan->collectives[start->collective].groups];
  int group, rank;
  TUTTI_TRY(tutti_plan_find_rank(plan, &plan->collectives[start->collective], device, &group, &rank));
  const tutti_clique_key parts = {tutti_group_size(groups, group), tutti_group(groups, group),
                                  .stream_id = tutti_stream_id(start->is_async, start->stream_kind),
                                  .stream_kind = start->stream_kind, .participants = groups};
  return tutti_clique_key_create(&parts, out_key);
}

tutti_transfer_info tutti_plan_transfer(const tutti_plan *plan, int transfer) {
  const tutti_transfer *own = &plan->transfers[transfer];
  return (tutti_transfer_info){
      own->name,  own->is_send,         own->channel, own->bytes, plan->group_sets[own->groups],
      own->pairs, .bounds = own->bounds};
}

const tutti_optimization *tutti_plan_optimization(const tutti_plan *plan) { return plan->optimization; }

tutti_saving tutti_plan_saving(const tutti_plan *plan, int pass) { return plan->savings[pass]; }
