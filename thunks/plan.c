/* The plan's lifetime, its public summary accessors, and queries that several layers share. */
#include "thunks/plan.h"

#include "base/hash.h"

const char *const tutti_thunk_kind_names[] = {"start",
                                              "done",
                                              "copy",
                                              "transpose",
                                              "zero",
                                              "constant",
                                              "replica-id",
                                              "partition-id",
                                              "send",
                                              "send-done",
                                              "recv",
                                              "recv-done",
                                              "while",
                                              "conditional",
                                              "call",
                                              "command-buffer",
                                              "group",
                                              "compute",
                                              "host",
                                              "pad-to-static",
                                              "slice-to-dynamic",
                                              "rng-state",
                                              NULL};

const char *const tutti_compute_cost_kind_names[] = {"none",     "memory",  "stated",    "matmul", "attention",
                                                     "unpriced", "to-host", "from-host", NULL};

tutti_plan *tutti_plan_create_empty(void) {
  tutti_arena *arena = tutti_arena_create();
  tutti_plan *plan = tutti_arena_new(arena, tutti_plan, 1);
  plan->arena = arena;
  return plan;
}

tutti_plan *tutti_plan_derive(const tutti_plan *source) {
  tutti_arena *arena = tutti_arena_create();
  tutti_plan *plan = tutti_arena_copy(arena, source, 1, sizeof *source);
  plan->arena = arena;
  tutti_arena_retain(arena, source->arena);
  return plan;
}

void tutti_plan_free(tutti_plan *plan) {
  if (plan) tutti_arena_free(plan->arena);
}

int *tutti_plan_devices_by_id(const tutti_plan *plan, int *out_count) {
  const int devices = tutti_grid_size(plan->grid);
  int count = 1;
  for (int device = 0; device < devices; device++) count = MAX(count, tutti_plan_global_id(plan, device) + 1);
  int *device_of = g_new(int, count);
  for (int id = 0; id < count; id++) device_of[id] = -1;
  for (int device = 0; device < devices; device++) device_of[tutti_plan_global_id(plan, device)] = device;
  *out_count = count;
  return device_of;
}

int tutti_plan_node_count(const tutti_plan *plan) {
  int id_count, nodes = 0;
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &id_count);
  for (int id = 0, last = -1; id < id_count; id++) {
    if (device_of[id] < 0 || id / plan->devices_per_node == last) continue;
    last = id / plan->devices_per_node;
    nodes++;
  }
  return nodes;
}

char *tutti_thunk_operation(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_START) return g_strdup(tutti_op_name(plan->collectives[thunk->start.collective].op));
  if (!tutti_thunk_has_compute_op(thunk)) return g_strdup(tutti_thunk_kind_names[thunk->kind]);
  char *target = tutti_attribute_text(tutti_compute_op_attribute(thunk->compute_op, "custom_call_target"));
  return target ? target : g_strdup(thunk->compute_op->opcode);
}

tutti_step_time tutti_plan_step_time(const tutti_plan *plan) { return plan->step; }

tutti_plan_info tutti_plan_describe(const tutti_plan *plan) {
  int sends = 0;
  for (int i = 0; i < plan->transfer_count; i++) sends += plan->transfers[i].is_send;
  return (tutti_plan_info){plan->name,
                           plan->grid.replicas,
                           plan->grid.partitions,
                           plan->input_count,
                           plan->output_count,
                           plan->collective_count,
                           sends,
                           plan->step.time_us,
                           tutti_plan_device_bytes(plan),
                           plan->warning,
                           plan->note_count,
                           plan->notes,
                           plan->is_reproducible,
                           plan->thunk_count,
                           plan->allocation_count,
                           .transfers = plan->transfer_count,
                           .first_fallback = plan->first_fallback,
                           .fallback_count = plan->fallback_count,
                           .host_bytes = tutti_plan_host_bytes(plan),
                           .library_name = tutti_plan_library_name(plan),
                           .tutti_step_time_us = plan->tutti_step_us};
}

int tutti_plan_device_id(const tutti_plan *plan, int device) { return tutti_plan_global_id(plan, device); }

tutti_array_info tutti_plan_input(const tutti_plan *plan, int index) {
  return tutti_shape_describe(plan->inputs[index].shape);
}

int tutti_plan_input_origin(const tutti_plan *plan, int index, int device) {
  const tutti_replication replication = plan->inputs[index].replication;
  const int partition = device % plan->grid.partitions;
  return (replication.across_replicas ? 0 : device - partition) +
         (replication.across_partitions || replication.across_some_partitions ? 0 : partition);
}

tutti_array_info tutti_plan_output(const tutti_plan *plan, int index) {
  return tutti_shape_describe(plan->outputs[index].shape);
}

int tutti_plan_nth_send(const tutti_plan *plan, int nth) {
  int index = 0;
  while (!plan->transfers[index].is_send || nth--) index++;
  return index;
}

static tutti_collective as_permute(const tutti_transfer *send) {
  return (tutti_collective){send->name,
                            .op = TUTTI_PERMUTE,
                            .mode = send->channel ? TUTTI_CROSS_PARTITION : TUTTI_CROSS_REPLICA,
                            .groups = send->groups,
                            .pairs = send->pairs,
                            .bytes = send->bytes,
                            .executions = send->executions,
                            .algorithm = TUTTI_DIRECT,
                            .protocol = TUTTI_NO_PROTOCOL,
                            .channels = 1,
                            .time_us = send->time_us,
                            .location = send->location,
                            .traffic = send->traffic};
}

tutti_collective_info tutti_plan_collective(const tutti_plan *plan, int index) {
  const tutti_collective own =
      index < plan->collective_count
          ? plan->collectives[index]
          : as_permute(&plan->transfers[tutti_plan_nth_send(plan, index - plan->collective_count)]);
  const tutti_scale scale = own.scale ? *own.scale : TUTTI_NO_SCALE;
  return (tutti_collective_info){own.name,
                                 own.op,
                                 own.bytes,
                                 own.algorithm,
                                 own.protocol,
                                 own.time_us,
                                 own.traffic.bytes_inside,
                                 own.traffic.bytes_between,
                                 own.channels,
                                 own.executions,
                                 own.mode,
                                 plan->group_sets[own.groups],
                                 own.pairs,
                                 own.reducer,
                                 scale.before,
                                 scale.after,
                                 scale.is_mean,
                                 own.is_packed,
                                 own.location.op_name,
                                 own.location.source,
                                 .has_dynamic_root = own.has_dynamic_root};
}

tutti_error *tutti_plan_find_rank(const tutti_plan *plan, const tutti_collective *collective, int device,
                                  int *out_group, int *out_rank) {
  if (device < 0 || device >= tutti_grid_size(plan->grid))
    return tutti_invalid("expected a device in 0..%d, found %d", tutti_grid_size(plan->grid) - 1, device);
  const tutti_groups *groups = plan->group_sets[collective->groups];
  for (*out_group = 0; *out_group < groups->count; ++*out_group)
    for (*out_rank = 0; *out_rank < tutti_group_size(groups, *out_group); ++*out_rank)
      if (tutti_group(groups, *out_group)[*out_rank] == tutti_plan_global_id(plan, device)) return NULL;
  return tutti_invalid("device %d is in no group of %s", device, collective->name);
}

static int64_t add_allocations(const tutti_plan *plan, bool is_on_host, int64_t bytes) {
  for (int i = 0; i < plan->allocation_count; i++)
    if (tutti_allocation_is_on_host(plan, i) == is_on_host)
      bytes += MIN(plan->allocations[i], TUTTI_MAX_SHAPE_BYTES - bytes);
  return bytes;
}

int64_t tutti_plan_device_bytes(const tutti_plan *plan) { return add_allocations(plan, false, plan->staging_bytes); }
int64_t tutti_plan_host_bytes(const tutti_plan *plan) { return add_allocations(plan, true, 0); }

uint32_t tutti_start_signature(const tutti_plan *plan, const tutti_thunk *thunk) {
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  const double fields[] = {collective->op,
                           tutti_algorithm_to_run(collective),
                           collective->protocol,
                           collective->channels,
                           collective->reducer,
                           scale.before,
                           scale.after,
                           scale.is_mean,
                           (double)thunk->start.row_bytes};
  uint64_t hash = tutti_hash_bytes((uint64_t)collective->channel_id, fields, sizeof fields);
  if (collective->pairs)
    hash = tutti_hash_bytes(hash, collective->pairs->ids, (size_t)tutti_groups_total(collective->pairs) * sizeof(int));
  if (collective->signature) hash = tutti_hash_text(hash, collective->signature);
  if (collective->has_dynamic_root) hash = tutti_hash_int(hash, 'r');
  if (collective->is_packed) hash = tutti_hash_int(hash, true);
  for (int i = 0; i < thunk->input_count; i++) hash = tutti_hash_int(hash, (uint64_t)thunk->inputs[i].size);
  for (int i = 0; i < thunk->output_count; i++)
    hash = tutti_hash_int(tutti_hash_int(hash, (uint64_t)thunk->outputs[i].size), thunk->start.types[i]);
  return (uint32_t)hash | 1;
}

tutti_source_location tutti_thunk_location(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_DONE) thunk = &plan->thunks[thunk->start_thunk];
  if (thunk->kind == TUTTI_THUNK_START) return plan->collectives[thunk->start.collective].location;
  if (tutti_thunk_is_transfer(thunk)) return plan->transfers[thunk->transfer].location;
  return tutti_own_location(thunk);
}
