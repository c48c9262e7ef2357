/* Writes the plan file. Each list item has its own line, so that two plans diff well. */
#include "base/float_mode.h"
#include "base/json/json.h"
#include "thunks/file/breakdown_json.h"
#include "thunks/file/compute_op_file.h"
#include "thunks/file/measured_json.h"
#include "thunks/file/mesh_json.h"
#include "thunks/file/savings_json.h"
#include "thunks/sim/paths.h"
#include "thunks/sim/timing_json.h"

static json_t *ints_json(const int *values, int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++) json_array_append_new(list, json_integer(values[i]));
  return list;
}

static json_t *triple_json(int64_t a, int64_t b, int64_t c) {
  return json_pack("[III]", (json_int_t)a, (json_int_t)b, (json_int_t)c);
}

static json_t *slices_json(const tutti_slice *slices, int count) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++)
    json_array_append_new(list, json_pack("[iIIi]", slices[i].allocation, (json_int_t)slices[i].offset,
                                          (json_int_t)slices[i].size, slices[i].buffer));
  return list;
}

static json_t *port_json(const tutti_port *port) {
  g_autofree char *shape = tutti_shape_to_text(port->shape);
  json_t *json = json_pack("{sssiso*so*so*}", "shape", shape, "allocation", port->allocation, "same_on_replicas",
                           port->replication.across_replicas ? json_true() : NULL, "same_on_partitions",
                           port->replication.across_partitions ? json_true() : NULL, "same_on_some_partitions",
                           port->replication.across_some_partitions ? json_true() : NULL);
  if (port->name) json_object_set_new(json, "name", tutti_json_text(port->name));
  return tutti_json_with_location(json, port->location);
}

static void describe_start(json_t *json, const tutti_thunk *thunk) {
  json_t *types = json_array();
  for (int i = 0; i < thunk->input_count; i++)
    json_array_append_new(types, json_string(tutti_type_name(thunk->start.types[i])));
  json_object_update_new(json,
                         json_pack("{sisbssso}", "collective", thunk->start.collective, "async", thunk->start.is_async,
                                   "stream_kind", tutti_stream_kind_names[thunk->start.stream_kind], "types", types));
  if (thunk->start.row_bytes) json_object_set_new(json, "row_bytes", json_integer(thunk->start.row_bytes));
}

static void describe_transpose(json_t *json, const tutti_transpose *transpose) {
  json_t *axes = json_array();
  for (const tutti_axis *axis = transpose->axes; axis < transpose->axes + transpose->axis_count; axis++)
    json_array_append_new(axes, triple_json(axis->size, axis->from_stride, axis->to_stride));
  json_object_update_new(
      json, json_pack("{sisiso}", "from_bits", transpose->from_bits, "to_bits", transpose->to_bits, "axes", axes));
}

/* Each of these returns item `index` of one of the plan's lists. */
typedef json_t *item_writer(const tutti_plan *plan, int index);

static json_t *note_json(const tutti_plan *plan, int index) { return tutti_json_text(plan->notes[index]); }
static json_t *group_set_json(const tutti_plan *plan, int index) {
  return tutti_groups_to_json(plan->group_sets[index]);
}
static json_t *allocation_json(const tutti_plan *plan, int index) {
  return json_pack("{sIso*}", "bytes", (json_int_t)plan->allocations[index], "host",
                   tutti_allocation_is_on_host(plan, index) ? json_true() : NULL);
}
static json_t *input_json(const tutti_plan *plan, int index) { return port_json(&plan->inputs[index]); }
static json_t *output_json(const tutti_plan *plan, int index) { return port_json(&plan->outputs[index]); }

static json_t *replica_json(const tutti_plan *plan, int index) {
  return ints_json(plan->global_ids + (ptrdiff_t)index * plan->grid.partitions, plan->grid.partitions);
}

static json_t *count_json(int64_t count) { return count < 0 ? json_null() : json_integer(count); }

static json_t *transfer_json(const tutti_plan *plan, int index) {
  const tutti_transfer *transfer = &plan->transfers[index];
  json_t *json = json_pack("{sosssIsssisosIsosf}", "name", tutti_json_text(transfer->name), "op",
                           transfer->is_send ? "send" : "recv", "channel", (json_int_t)transfer->channel, "stream_kind",
                           tutti_stream_kind_names[transfer->stream_kind], "groups", transfer->groups, "pairs",
                           tutti_groups_to_json(transfer->pairs), "bytes", (json_int_t)transfer->bytes, "executions",
                           count_json(transfer->executions), "time_us", transfer->time_us);
  if (transfer->bounds) json_object_set_new(json, "bounds", json_array());
  for (int i = 0; transfer->bounds && i < 2 * transfer->pairs->count; i++)
    json_array_append_new(json_object_get(json, "bounds"), json_integer(transfer->bounds[i]));
  if (!transfer->is_send && transfer->carried_with >= 0)
    json_object_set_new(json, "carried_with", json_integer(transfer->carried_with));
  tutti_measured_describe(json, tutti_measured_communication(plan, plan->collective_count + index));
  tutti_traffic_bytes_describe(json, transfer->traffic);
  tutti_axes_describe(json, plan, transfer->groups, transfer->pairs);
  if (transfer->signature) json_object_set_new(json, "signature", tutti_json_text(transfer->signature));
  return tutti_json_with_location(json, transfer->location);
}

static json_t *graph_json(const tutti_plan *plan, int index) { return tutti_graph_to_json(plan->graphs[index]); }

static json_t *collective_json(const tutti_plan *plan, int index) {
  const tutti_collective *collective = &plan->collectives[index];
  json_t *json = json_object();
  json_object_set_new(json, "name", tutti_json_text(collective->name));
  json_object_set_new(json, "op", tutti_json_text(collective->opcode));
  json_object_set_new(json, "group_mode", json_string(tutti_group_mode_names[collective->mode]));
  json_object_set_new(json, "groups", json_integer(collective->groups));
  tutti_axes_describe(json, plan, collective->groups, collective->pairs);
  if (collective->channel_id) json_object_set_new(json, "channel_id", json_integer(collective->channel_id));
  if (collective->pairs) json_object_set_new(json, "pairs", tutti_groups_to_json(collective->pairs));
  if (collective->reducer) json_object_set_new(json, "reducer", json_string(tutti_reducer_names[collective->reducer]));
  const tutti_scale *scale = collective->scale;
  if (scale)
    json_object_update_new(
        json, json_pack("{sfsfsb}", "prescale", scale->before, "postscale", scale->after, "mean", scale->is_mean));
  if (collective->has_dynamic_root) json_object_set_new(json, "has_dynamic_root", json_true());
  json_object_set_new(json, "bytes", json_integer(collective->bytes));
  if (collective->is_packed) json_object_set_new(json, "packed", json_true());
  if (collective->member_count) json_object_set_new(json, "members", json_array());
  for (int i = 0; i < collective->member_count; i++)
    json_array_append_new(json_object_get(json, "members"), tutti_json_text(collective->members[i]));
  json_object_set_new(json, "executions", count_json(collective->executions));
  json_object_set_new(json, "algorithm", json_string(tutti_algorithm_name(collective->algorithm)));
  json_object_set_new(json, "executable", json_boolean(tutti_algorithm_is_executable(collective->algorithm)));
  json_object_set_new(json, "protocol", json_string(tutti_protocol_name(collective->protocol)));
  json_object_set_new(json, "channels", json_integer(collective->channels));
  json_object_set_new(json, "time_us", json_real(collective->time_us));
  tutti_measured_describe(json, tutti_measured_communication(plan, index));
  tutti_traffic_bytes_describe(json, collective->traffic);
  if (collective->signature) json_object_set_new(json, "signature", tutti_json_text(collective->signature));
  return tutti_json_with_location(json, collective->location);
}

static json_t *thunk_json(const tutti_plan *plan, int index) {
  const tutti_thunk *thunk = &plan->thunks[index];
  json_t *json = json_pack("{ssso}", "kind", tutti_thunk_kind_names[thunk->kind], "name", tutti_json_text(thunk->name));
  if (thunk->input_count) json_object_set_new(json, "inputs", slices_json(thunk->inputs, thunk->input_count));
  if (thunk->output_count) json_object_set_new(json, "outputs", slices_json(thunk->outputs, thunk->output_count));
  if (thunk->kind == TUTTI_THUNK_START) describe_start(json, thunk);
  if (tutti_thunk_is_done(thunk)) json_object_set_new(json, "start", count_json(thunk->start_thunk));
  if (tutti_thunk_is_transfer(thunk)) json_object_set_new(json, "transfer", json_integer(thunk->transfer));
  if (thunk->sequence_count)
    json_object_set_new(json, "sequence_ends", ints_json(thunk->sequence_ends, thunk->sequence_count));
  if (thunk->kind == TUTTI_THUNK_WHILE) json_object_set_new(json, "most_trips", count_json(thunk->most_trips));
  if (thunk->kind == TUTTI_THUNK_TRANSPOSE) describe_transpose(json, thunk->transpose);
  tutti_compute_cost_describe(json, thunk->compute_cost);
  tutti_events_describe(json, thunk);
  tutti_measured_describe(json, tutti_plan_measured_thunk(plan, index));
  if (tutti_thunk_has_compute_op(thunk)) tutti_compute_op_describe(json, thunk->compute_op);
  if (thunk->kind == TUTTI_THUNK_CONSTANT) {
    g_autofree char *data = thunk->data ? g_base64_encode(thunk->data, (gsize)thunk->outputs[0].size) : NULL;
    json_object_set_new(json, "data", data ? json_string(data) : json_null());
  }
  return tutti_json_with_location(json, tutti_own_location(thunk));
}

static void append_value(GString *text, json_t *value) {
  tutti_json_append(text, value, 0);
  json_decref(value);
}

static void append_field(GString *text, const char *key, json_t *value) {
  g_string_append_printf(text, "%s\n  \"%s\": ", text->len ? "," : "{", key);
  if (value) append_value(text, value);
}

static void append_item(GString *text, int index, json_t *item) {
  append_value(g_string_append(text, index ? ",\n    " : "[\n    "), item);
}
static void end_list(GString *text, int count) { g_string_append(text, count ? "\n  ]" : "[]"); }

static void append_list(GString *text, const char *key, const tutti_plan *plan, int count, item_writer *item) {
  append_field(text, key, NULL);
  for (int i = 0; i < count; i++) append_item(text, i, item(plan, i));
  end_list(text, count);
}

static void append_breakdown(GString *text, const tutti_plan *plan, const tutti_simulation *simulation) {
  enum { MAX_ITEMS = 100 };
  g_autoptr(tutti_breakdown) breakdown = tutti_break_down(plan, simulation);
  append_field(text, "flop_utilization", json_real(breakdown->info.flop_utilization));
  append_field(text, "compute_by_source", NULL);
  for (int i = 0; i < MIN(breakdown->info.sources, MAX_ITEMS); i++)
    append_item(text, i, tutti_source_time_to_json(&breakdown->sources[i]));
  end_list(text, breakdown->info.sources);
  append_field(text, "memory", tutti_memory_to_json(&breakdown->info));
  append_field(text, "buffers_at_peak", NULL);
  for (int i = 0; i < MIN(breakdown->info.buffers, MAX_ITEMS); i++)
    append_item(text, i, tutti_live_buffer_to_json(&breakdown->buffers[i]));
  end_list(text, breakdown->info.buffers);
}

char *tutti_plan_to_json(const tutti_plan *plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  GString *text = g_string_new(NULL);
  append_field(text, "format", json_string(TUTTI_PLAN_FORMAT));
  append_field(text, "version", json_integer(TUTTI_PLAN_VERSION));
  append_field(text, "name", tutti_json_text(plan->name));
  append_field(text, "replicas", json_integer(plan->grid.replicas));
  append_field(text, "partitions", json_integer(plan->grid.partitions));
  if (plan->global_ids) append_list(text, "device_assignment", plan, plan->grid.replicas, replica_json);
  if (plan->mesh.axis_count) append_field(text, "mesh", tutti_mesh_to_json(&plan->mesh));
  append_field(text, "topology", tutti_json_text(plan->topology));
  append_field(text, "devices_per_node", json_integer(plan->devices_per_node));
  append_field(text, "library", json_string(tutti_library_name(plan->library)));
  if (plan->library == TUTTI_LIBRARY_NCCL) append_field(text, "rccl", json_boolean(plan->has_rccl));
  append_field(text, "reproducible", json_boolean(plan->is_reproducible));
  append_field(text, "scheduled", json_boolean(plan->is_scheduled));
  append_field(text, "overlap", tutti_contention_to_json(plan->contention));
  append_field(text, "step_time_us", json_real(plan->step.time_us));
  if (plan->tutti_step_us > 0) append_field(text, "tutti_step_time_us", json_real(plan->tutti_step_us));
  append_field(text, "step", tutti_step_to_json(&plan->step));
  append_field(text, "peak_bytes", json_integer(tutti_plan_device_bytes(plan)));
  append_field(text, "host_bytes", json_integer(tutti_plan_host_bytes(plan)));
  append_field(text, "memory_bytes", json_integer(plan->memory_bytes));
  if (plan->optimization) append_field(text, "optimization", tutti_savings_to_json(plan));
  if (plan->warning) append_field(text, "warning", tutti_json_text(plan->warning));
  if (plan->ambiguity) append_field(text, "ambiguity", tutti_json_text(plan->ambiguity));
  if (plan->refusal) append_field(text, "refusal", tutti_json_text(plan->refusal));
  if (plan->unknown_attributes) append_field(text, "unknown_attributes", tutti_json_text(plan->unknown_attributes));
  append_list(text, "notes", plan, plan->note_count, note_json);
  append_list(text, "group_sets", plan, plan->group_set_count, group_set_json);
  append_list(text, "collectives", plan, plan->collective_count, collective_json);
  append_list(text, "transfers", plan, plan->transfer_count, transfer_json);
  append_list(text, "graphs", plan, plan->graph_count, graph_json);
  append_list(text, "allocations", plan, plan->allocation_count, allocation_json);
  append_list(text, "inputs", plan, plan->input_count, input_json);
  append_list(text, "outputs", plan, plan->output_count, output_json);
  append_list(text, "thunks", plan, plan->thunk_count, thunk_json);
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  if (plan->paths && plan->paths->count) append_field(text, "control_flow", tutti_paths_to_json(plan));
  if (simulation.classes) append_field(text, "device_classes", tutti_classes_to_json(plan, simulation.classes));
  append_field(text, "exposed_us", tutti_exposure_to_json(plan, &simulation));
  if (plan->mesh.axis_count) append_field(text, "axis_totals", tutti_axis_totals_to_json(plan, &simulation));
  append_field(text, "critical_path", tutti_critical_path_to_json(plan, &simulation));
  append_breakdown(text, plan, &simulation);
  if (plan->measured) {
    append_field(text, "profile", NULL);
    tutti_append_profile_json(text, plan, &simulation);
  }
  return g_string_free(g_string_append(text, "\n}\n"), FALSE);
}
