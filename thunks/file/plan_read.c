/* Reads the plan file. It checks every index, and tutti_plan_verify() then checks consistency. */
#include <string.h>

#include "base/float_mode.h"
#include "base/json/json.h"
#include "base/json/skim.h"
#include "thunks/comm/staging.h"
#include "thunks/file/compute_op_file.h"
#include "thunks/file/measured_json.h"
#include "thunks/file/mesh_json.h"
#include "thunks/file/savings_json.h"
#include "thunks/sim/timing_json.h"

bool tutti_plan_is_saved(const char *text, size_t size) { return tutti_json_has_key(text, size, "thunks"); }

enum { MAX_BUFFERS = 1 << 27 };

/* Each of these fills one item of a list. */
typedef tutti_error *item_reader(tutti_plan *plan, tutti_node node, void *item);

static tutti_error *read_list(tutti_plan *plan, tutti_node node, size_t item_size, item_reader *read, void *out_items,
                              int *out_count) {
  size_t count;
  TUTTI_TRY(tutti_node_list(node, &count));
  char *items = tutti_arena_alloc(plan->arena, count, item_size);
  memcpy(out_items, &items, sizeof items);
  *out_count = (int)count;
  for (size_t i = 0; i < count; i++) TUTTI_TRY(read(plan, tutti_node_item(&node, i), items + i * item_size));
  return NULL;
}

static tutti_error *read_index(tutti_node node, int count, int *out_index) {
  return count ? tutti_node_int32(node, 0, count - 1, out_index)
               : tutti_node_expected(node, "no index into an empty list");
}

/* These two leave the value unchanged if the key is absent. */
static tutti_error *read_optional_text(tutti_plan *plan, const tutti_node *object, const char *key, const char **text) {
  const tutti_node node = tutti_node_key(object, key);
  return node.json ? tutti_node_text(node, plan->arena, text) : NULL;
}

static tutti_error *read_optional_bool(const tutti_node *object, const char *key, bool *value) {
  const tutti_node node = tutti_node_key(object, key);
  return node.json ? tutti_node_bool(node, value) : NULL;
}

static tutti_error *read_triple(tutti_node node, int64_t *values) {
  int count;
  TUTTI_TRY(tutti_node_ints(node, 0, TUTTI_MAX_SHAPE_BYTES, 3, values, &count));
  return count == 3 ? NULL : tutti_node_expected(node, "three numbers");
}

static tutti_error *read_text(tutti_plan *plan, tutti_node node, void *item) {
  return tutti_node_text(node, plan->arena, item);
}

static tutti_error *read_group_set(tutti_plan *plan, tutti_node node, void *item) {
  return tutti_node_groups(node, plan->arena, item);
}

static tutti_error *read_allocation(G_GNUC_UNUSED tutti_plan *plan, tutti_node node, void *item) {
  return tutti_node_int(tutti_node_key(&node, "bytes"), 0, TUTTI_MAX_SHAPE_BYTES, item);
}

static tutti_error *read_is_on_host(G_GNUC_UNUSED tutti_plan *plan, tutti_node node, void *item) {
  return read_optional_bool(&node, "host", item);
}

static tutti_error *read_type(G_GNUC_UNUSED tutti_plan *plan, tutti_node node, void *item) {
  const char *name;
  TUTTI_TRY(tutti_node_string(node, &name));
  return tutti_node_locate(node, tutti_type_parse(name, item));
}

static tutti_error *read_location(tutti_plan *plan, const tutti_node *node, tutti_source_location *location) {
  const tutti_node line = tutti_node_key(node, "line");
  TUTTI_TRY(read_optional_text(plan, node, "op_name", &location->op_name));
  TUTTI_TRY(read_optional_text(plan, node, "source", &location->source));
  return line.json ? tutti_node_int32(line, 1, INT32_MAX, &location->line) : NULL;
}

static tutti_error *read_port(tutti_plan *plan, tutti_node node, void *item) {
  tutti_port *port = item;
  TUTTI_TRY(tutti_node_shape(tutti_node_key(&node, "shape"), plan->arena, &port->shape));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "allocation"), plan->outputs ? 0 : TUTTI_UNUSED_PORT,
                             plan->allocation_count - 1, &port->allocation));
  TUTTI_TRY(read_optional_bool(&node, "same_on_replicas", &port->replication.across_replicas));
  TUTTI_TRY(read_optional_bool(&node, "same_on_partitions", &port->replication.across_partitions));
  TUTTI_TRY(read_optional_bool(&node, "same_on_some_partitions", &port->replication.across_some_partitions));
  TUTTI_TRY(read_optional_text(plan, &node, "name", &port->name));
  TUTTI_TRY(read_location(plan, &node, &port->location));
  if (!tutti_shape_is_array(port->shape)) return tutti_node_expected(node, "an array");
  if (port->allocation >= 0 && port->shape->bytes != plan->allocations[port->allocation])
    return tutti_node_expected(node, "an array that fills its allocation of %" PRId64 " bytes",
                               plan->allocations[port->allocation]);
  return NULL;
}

static tutti_error *read_slice(tutti_plan *plan, tutti_node node, void *item) {
  tutti_slice *slice = item;
  int64_t values[4];
  int count;
  TUTTI_TRY(tutti_node_ints(node, 0, TUTTI_MAX_SHAPE_BYTES, 4, values, &count));
  if (count != 4) return tutti_node_expected(node, "an allocation, an offset, a size and a buffer");
  TUTTI_TRY(read_index(tutti_node_item(&node, 3), MAX_BUFFERS, &slice->buffer));
  plan->buffer_count = MAX(plan->buffer_count, slice->buffer + 1);
  TUTTI_TRY(read_index(tutti_node_item(&node, 0), plan->allocation_count, &slice->allocation));
  slice->offset = values[1];
  slice->size = values[2];
  const int64_t bytes = plan->allocations[slice->allocation];
  if (slice->size > bytes - slice->offset)
    return tutti_node_expected(node, "a slice within the allocation's %" PRId64 " bytes", bytes);
  return NULL;
}

/* An absent count is TUTTI_UNKNOWN_COUNT. */
static tutti_error *read_count(tutti_node node, int64_t *out_count) {
  *out_count = TUTTI_UNKNOWN_COUNT;
  return node.json ? tutti_node_int(node, 0, INT64_MAX, out_count) : NULL;
}

static tutti_error *read_bound(G_GNUC_UNUSED tutti_plan *plan, tutti_node node, void *item) {
  return tutti_node_int(node, 0, INT64_MAX, item);
}

static tutti_error *read_transfer(tutti_plan *plan, tutti_node node, void *item) {
  tutti_transfer *transfer = item;
  const tutti_node bounds = tutti_node_key(&node, "bounds");
  int direction, count;
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "name"), plan->arena, &transfer->name));
  TUTTI_TRY(tutti_node_name(tutti_node_key(&node, "op"), "op", (const char *[]){"recv", "send", NULL}, &direction));
  transfer->is_send = direction;
  TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "channel"), 0, INT64_MAX, &transfer->channel));
  TUTTI_TRY(tutti_node_name(tutti_node_key(&node, "stream_kind"), "stream kind", tutti_stream_kind_names,
                            (int *)&transfer->stream_kind));
  TUTTI_TRY(read_index(tutti_node_key(&node, "groups"), plan->group_set_count, &transfer->groups));
  TUTTI_TRY(tutti_node_groups(tutti_node_key(&node, "pairs"), plan->arena, &transfer->pairs));
  if (bounds.json) TUTTI_TRY(read_list(plan, bounds, sizeof(int64_t), read_bound, &transfer->bounds, &count));
  if (bounds.json && count != 2 * transfer->pairs->count)
    return tutti_node_expected(bounds, "two numbers for each pair");
  TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "bytes"), 0, INT64_MAX, &transfer->bytes));
  TUTTI_TRY(read_count(tutti_node_key(&node, "executions"), &transfer->executions));
  transfer->carried_with = -1;
  if (tutti_node_key(&node, "carried_with").json)
    TUTTI_TRY(read_index(tutti_node_key(&node, "carried_with"), (int)node.index + 1, &transfer->carried_with));
  TUTTI_TRY(read_optional_text(plan, &node, "signature", &transfer->signature));
  TUTTI_TRY(read_location(plan, &node, &transfer->location));
  TUTTI_TRY(tutti_traffic_bytes_read(node, &transfer->traffic));
  return tutti_node_number(tutti_node_key(&node, "time_us"), &transfer->time_us);
}

static tutti_error *read_graph(tutti_plan *plan, tutti_node node, void *item) {
  return tutti_graph_read(node, plan->arena, (tutti_graphs){plan->graphs, (int)node.index}, item);
}

static tutti_error *read_op(tutti_plan *plan, tutti_node node, tutti_collective *collective) {
  TUTTI_TRY(tutti_node_text(node, plan->arena, &collective->opcode));
  g_autofree char *base = g_strdup(collective->opcode);
  if (g_str_has_suffix(base, "-start")) *strrchr(base, '-') = '\0';
  return tutti_node_locate(node, tutti_op_parse(base, &collective->op));
}

static tutti_error *read_collective(tutti_plan *plan, tutti_node node, void *item) {
  tutti_collective *collective = item;
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "name"), plan->arena, &collective->name));
  TUTTI_TRY(read_op(plan, tutti_node_key(&node, "op"), collective));
  TUTTI_TRY(tutti_node_name(tutti_node_key(&node, "group_mode"), "group mode", tutti_group_mode_names,
                            (int *)&collective->mode));
  TUTTI_TRY(read_index(tutti_node_key(&node, "groups"), plan->group_set_count, &collective->groups));
  if (tutti_node_key(&node, "channel_id").json)
    TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "channel_id"), 0, INT64_MAX, &collective->channel_id));
  if (collective->op == TUTTI_PERMUTE)
    TUTTI_TRY(tutti_node_groups(tutti_node_key(&node, "pairs"), plan->arena, &collective->pairs));
  if (tutti_op_reduces(collective->op))
    TUTTI_TRY(
        tutti_node_name(tutti_node_key(&node, "reducer"), "reducer", tutti_reducer_names, (int *)&collective->reducer));
  bool is_mean = false;
  TUTTI_TRY(read_optional_bool(&node, "mean", &is_mean));
  TUTTI_TRY(tutti_node_scale(node, is_mean, plan->arena, &collective->scale));
  TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "bytes"), 0, INT64_MAX, &collective->bytes));
  TUTTI_TRY(read_optional_bool(&node, "has_dynamic_root", &collective->has_dynamic_root));
  TUTTI_TRY(read_optional_bool(&node, "packed", &collective->is_packed));
  if (tutti_node_key(&node, "members").json)
    TUTTI_TRY(read_list(plan, tutti_node_key(&node, "members"), sizeof(char *), read_text, &collective->members,
                        &collective->member_count));
  TUTTI_TRY(read_count(tutti_node_key(&node, "executions"), &collective->executions));
  TUTTI_TRY(read_optional_text(plan, &node, "signature", &collective->signature));
  TUTTI_TRY(read_location(plan, &node, &collective->location));
  TUTTI_TRY(tutti_traffic_bytes_read(node, &collective->traffic));
  TUTTI_TRY(tutti_node_name(tutti_node_key(&node, "algorithm"), "algorithm", tutti_algorithm_names,
                            (int *)&collective->algorithm));
  TUTTI_TRY(tutti_node_name(tutti_node_key(&node, "protocol"), "protocol", tutti_protocol_names,
                            (int *)&collective->protocol));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "channels"), 1, TUTTI_MAX_CHANNELS, &collective->channels));
  return tutti_node_number(tutti_node_key(&node, "time_us"), &collective->time_us);
}

static bool can_pack(const tutti_collective *collective, const tutti_thunk *thunk) {
  int64_t room[2] = {TUTTI_MAX_PACKED_BYTES, TUTTI_MAX_PACKED_BYTES};
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++) {
    const bool is_output = i >= thunk->input_count;
    room[is_output] -= tutti_thunk_slice(thunk, i)->size;
    if (room[is_output] < 0 || (!is_output && thunk->start.types[i] != thunk->start.types[0])) return false;
  }
  return collective->op != TUTTI_RAGGED_ALL_TO_ALL;
}

static tutti_error *read_start(tutti_plan *plan, tutti_node node, tutti_thunk *thunk) {
  tutti_start *start = &thunk->start;
  TUTTI_TRY(read_index(tutti_node_key(&node, "collective"), plan->collective_count, &start->collective));
  TUTTI_TRY(tutti_node_bool(tutti_node_key(&node, "async"), &start->is_async));
  int stream_kind = 0;
  TUTTI_TRY(
      tutti_node_name(tutti_node_key(&node, "stream_kind"), "stream kind", tutti_stream_kind_names, &stream_kind));
  start->stream_kind = (tutti_stream_kind)stream_kind;
  const tutti_node types = tutti_node_key(&node, "types"), row_bytes = tutti_node_key(&node, "row_bytes");
  int count;
  TUTTI_TRY(read_list(plan, types, sizeof(tutti_type), read_type, &start->types, &count));
  if (count != thunk->input_count)
    return tutti_node_expected(types, "a type for each of the %d inputs", thunk->input_count);
  if (plan->collectives[start->collective].is_packed && !can_pack(&plan->collectives[start->collective], thunk))
    return tutti_node_expected(types, "one type, at most 1 GiB and no ragged operands, since the collective is packed");
  return row_bytes.json ? tutti_node_int(row_bytes, 0, TUTTI_MAX_SHAPE_BYTES, &start->row_bytes) : NULL;
}

static tutti_error *read_transpose(tutti_plan *plan, tutti_node node, tutti_thunk *thunk) {
  tutti_transpose *transpose = tutti_arena_new(plan->arena, tutti_transpose, 1);
  thunk->transpose = transpose;
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "from_bits"), 1, 128, &transpose->from_bits));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "to_bits"), 1, 128, &transpose->to_bits));
  const tutti_node axes = tutti_node_key(&node, "axes");
  size_t count;
  TUTTI_TRY(tutti_node_list(axes, &count));
  if (count > G_N_ELEMENTS(transpose->axes))
    return tutti_node_expected(axes, "at most %zu axes", G_N_ELEMENTS(transpose->axes));
  for (size_t i = 0; i < count; i++) {
    int64_t values[3];
    TUTTI_TRY(read_triple(tutti_node_item(&axes, i), values));
    transpose->axes[transpose->axis_count++] = (tutti_axis){values[0], values[1], values[2]};
  }
  return NULL;
}

static tutti_error *read_constant(tutti_plan *plan, tutti_node data, tutti_thunk *thunk) {
  size_t size = 0;
  if (!data.json) return NULL;
  TUTTI_TRY(tutti_node_base64(data, plan->arena, &thunk->data, &size));
  if (thunk->output_count == 1 && (int64_t)size == thunk->outputs[0].size) return NULL;
  return tutti_node_expected(data, "as many bytes as the one output has");
}

static tutti_error *read_sequence_end(tutti_plan *plan, tutti_node node, void *item) {
  return read_index(node, plan->thunk_count + 1, item);
}

static tutti_error *read_references(tutti_plan *plan, const tutti_node *node, tutti_thunk *thunk) {
  const tutti_node ends = tutti_node_key(node, "sequence_ends"), start = tutti_node_key(node, "start");
  if (ends.json)
    TUTTI_TRY(read_list(plan, ends, sizeof(int), read_sequence_end, &thunk->sequence_ends, &thunk->sequence_count));
  if (tutti_thunk_is_transfer(thunk))
    TUTTI_TRY(read_index(tutti_node_key(node, "transfer"), plan->transfer_count, &thunk->transfer));
  if (!tutti_thunk_is_done(thunk)) return NULL;
  thunk->start_thunk = -1;
  return start.json || thunk->kind != TUTTI_THUNK_RECV_DONE ? read_index(start, plan->thunk_count, &thunk->start_thunk)
                                                            : NULL;
}

static tutti_error *read_thunk(tutti_plan *plan, tutti_node node, void *item) {
  tutti_thunk *thunk = item;
  TUTTI_TRY(
      tutti_node_name(tutti_node_key(&node, "kind"), "kind of thunk", tutti_thunk_kind_names, (int *)&thunk->kind));
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "name"), plan->arena, &thunk->name));
  const tutti_node inputs = tutti_node_key(&node, "inputs"), outputs = tutti_node_key(&node, "outputs");
  if (inputs.json)
    TUTTI_TRY(read_list(plan, inputs, sizeof(tutti_slice), read_slice, &thunk->inputs, &thunk->input_count));
  if (outputs.json)
    TUTTI_TRY(read_list(plan, outputs, sizeof(tutti_slice), read_slice, &thunk->outputs, &thunk->output_count));
  TUTTI_TRY(read_references(plan, &node, thunk));
  TUTTI_TRY(tutti_compute_cost_read(node, thunk));
  TUTTI_TRY(tutti_events_read(node, thunk));
  tutti_source_location location = {0};
  TUTTI_TRY(read_location(plan, &node, &location));
  const tutti_op_metadata metadata = {location.op_name, location.source};
  if (metadata.op_name || metadata.source)
    thunk->metadata = tutti_arena_copy(plan->arena, &metadata, 1, sizeof metadata);
  thunk->line = location.line;
  if (tutti_thunk_has_compute_op(thunk)) {
    tutti_compute_op *op = tutti_arena_new(plan->arena, tutti_compute_op, 1);
    op->name = thunk->name;
    thunk->compute_op = op;
    return tutti_compute_op_read(node, plan->arena, (tutti_graphs){plan->graphs, plan->graph_count}, op);
  }
  switch (thunk->kind) {
    case TUTTI_THUNK_START: return read_start(plan, node, thunk);
    case TUTTI_THUNK_TRANSPOSE: return read_transpose(plan, node, thunk);
    case TUTTI_THUNK_CONSTANT: return read_constant(plan, tutti_node_key(&node, "data"), thunk);
    case TUTTI_THUNK_WHILE: return read_count(tutti_node_key(&node, "most_trips"), &thunk->most_trips);
    default: return NULL;
  }
}

static tutti_error *read_devices(tutti_plan *plan, const tutti_node *root) {
  tutti_grid *grid = &plan->grid;
  TUTTI_TRY(tutti_node_int32(tutti_node_key(root, "replicas"), 1, TUTTI_MAX_DEVICES, &grid->replicas));
  TUTTI_TRY(
      tutti_node_int32(tutti_node_key(root, "partitions"), 1, TUTTI_MAX_DEVICES / grid->replicas, &grid->partitions));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(root, "devices_per_node"), 1, TUTTI_MAX_DEVICES, &plan->devices_per_node));
  const tutti_node assignment = tutti_node_key(root, "device_assignment");
  if (!assignment.json) return NULL;
  const tutti_groups *ids;
  TUTTI_TRY(tutti_node_groups(assignment, plan->arena, &ids));
  if (ids->count != grid->replicas || !tutti_groups_are_even(ids) || tutti_group_size(ids, 0) != grid->partitions)
    return tutti_node_expected(assignment, "%d lists of %d ids", grid->replicas, grid->partitions);
  plan->global_ids = ids->ids;
  return NULL;
}

static tutti_error *read_version(const tutti_node *root) {
  int format, version;
  TUTTI_TRY(
      tutti_node_name(tutti_node_key(root, "format"), "format", (const char *[]){TUTTI_PLAN_FORMAT, NULL}, &format));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(root, "version"), 1, INT32_MAX, &version));
  if (version <= TUTTI_PLAN_VERSION) return NULL;
  return tutti_invalid(
      "%s: the plan is of version %d, and this tutti reads up to version %d; upgrade tutti, or plan the "
      "program again",
      root->key, version, TUTTI_PLAN_VERSION);
}

static tutti_error *read_plan(tutti_plan *plan, const tutti_node *root) {
  const struct {
    const char *key;
    size_t item_size;
    item_reader *read;
    void *items;
    int *count;
  } lists[] = {
      {"notes", sizeof(char *), read_text, &plan->notes, &plan->note_count},
      {"group_sets", sizeof(void *), read_group_set, &plan->group_sets, &plan->group_set_count},
      {"collectives", sizeof(tutti_collective), read_collective, &plan->collectives, &plan->collective_count},
      {"transfers", sizeof(tutti_transfer), read_transfer, &plan->transfers, &plan->transfer_count},
      {"graphs", sizeof(void *), read_graph, &plan->graphs, &plan->graph_count},
      {"allocations", sizeof(int64_t), read_allocation, &plan->allocations, &plan->allocation_count},
      {"allocations", sizeof(bool), read_is_on_host, &plan->is_on_host, &plan->allocation_count},
      {"inputs", sizeof(tutti_port), read_port, &plan->inputs, &plan->input_count},
      {"outputs", sizeof(tutti_port), read_port, &plan->outputs, &plan->output_count},
      {"thunks", sizeof(tutti_thunk), read_thunk, &plan->thunks, &plan->thunk_count},
  };
  TUTTI_TRY(read_version(root));
  TUTTI_TRY(read_devices(plan, root));
  TUTTI_TRY(tutti_mesh_read(tutti_node_key(root, "mesh"), plan));
  TUTTI_TRY(tutti_node_text(tutti_node_key(root, "name"), plan->arena, &plan->name));
  TUTTI_TRY(tutti_node_text(tutti_node_key(root, "topology"), plan->arena, &plan->topology));
  TUTTI_TRY(tutti_node_name(tutti_node_key(root, "library"), "library", tutti_library_names, (int *)&plan->library));
  TUTTI_TRY(read_optional_bool(root, "rccl", &plan->has_rccl));
  if (tutti_node_key(root, "tutti_step_time_us").json)
    TUTTI_TRY(tutti_node_number(tutti_node_key(root, "tutti_step_time_us"), &plan->tutti_step_us));
  TUTTI_TRY(read_optional_bool(root, "reproducible", &plan->is_reproducible));
  TUTTI_TRY(read_optional_text(plan, root, "warning", &plan->warning));
  TUTTI_TRY(read_optional_text(plan, root, "ambiguity", &plan->ambiguity));
  TUTTI_TRY(read_optional_text(plan, root, "refusal", &plan->refusal));
  TUTTI_TRY(read_optional_text(plan, root, "unknown_attributes", &plan->unknown_attributes));
  TUTTI_TRY(tutti_savings_read(tutti_node_key(root, "optimization"), plan));
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    TUTTI_TRY(read_list(plan, tutti_node_key(root, lists[i].key), lists[i].item_size, lists[i].read, lists[i].items,
                        lists[i].count));
  TUTTI_TRY(tutti_within(tutti_plan_verify(plan), root->key));
  TUTTI_TRY(tutti_measured_read(root, plan));
  plan->staging_bytes = tutti_plan_count_staging(plan);
  return tutti_step_read(root, plan);
}

tutti_error *tutti_plan_parse(const char *text, size_t size, const char *file, tutti_plan **out_plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_plan = NULL;
  if (!file) file = "plan";
  g_autoptr(json_t) json = NULL;
  TUTTI_TRY(tutti_json_load(text, size, file, &json));
  g_autoptr(tutti_plan) plan = tutti_plan_create_empty();
  const tutti_node root = tutti_node_root(json, file);
  TUTTI_TRY(read_plan(plan, &root));
  *out_plan = g_steal_pointer(&plan);
  return NULL;
}
