/* Reads the attributes of a collective from protobuf JSON, and checks the names of fields. */
#include "hlo_json/group_forms.h"
#include "hlo_json/proto/proto.h"
#include "hlo_json/verify/unknown_attributes.h"

bool tutti_proto_is_default(const json_t *value) {
  const char *text = json_string_value(value);
  return text ? !*text || strcmp(text, "0") == 0
              : json_is_false(value) || (json_is_number(value) && json_number_value(value) == 0);
}

tutti_error *tutti_proto_check_field(tutti_instruction *instruction, const char *name, const json_t *value) {
  /* clang-format off */
  static const char *const known[] = {
      "collective_device_list", "iota_collective_device_list", "mesh_axes_replica_group_list", "replica_groups",
      "source_target_pairs", "channel_id", "use_global_device_ids", "has_dynamic_root", "dimensions", "slice_sizes",
      "constrain_layout", "collective_op_group_mode", "control_predecessor_ids", "async_execution_thread",
      "output_operand_aliasing", "backend_config", "backend_config_payload", "frontend_attributes", "metadata",
      "async_group_id", "is_host_transfer", "original_value", "outer_dimension_partitions", "parameter_replication", "sharding",
      "statistics_viz", NULL};
  /* Enum fields of other opcodes. Their defaults are printed by name. */
  static const char *const unrelated[] = {
      "conv_kind", "convolution_kind", "custom_call_api_version", "custom_call_schedule", "distribution", "fft_type",
      "is_associative", "padding_type", "rng_algorithm", NULL};
  /* clang-format on */
  if (tutti_name_index(known, name) >= 0 || tutti_name_index(unrelated, name) >= 0) return NULL;
  if (tutti_proto_is_default(value) && !tutti_nearest_name(known, name)) return NULL;
  return tutti_add_unknown_attribute(instruction, "field", known, name);
}

static tutti_error *read_ids(tutti_node list, tutti_groups_builder *builder) {
  size_t count;
  TUTTI_TRY(tutti_proto_list(list, &count));
  for (size_t i = 0; i < count; i++) {
    int id;
    TUTTI_TRY(tutti_node_int32(tutti_node_item(&list, i), 0, TUTTI_MAX_DEVICES - 1, &id));
    tutti_groups_add(builder, id);
  }
  return NULL;
}

static tutti_error *add_group(const tutti_node *group, tutti_groups_builder *builder) {
  return read_ids(tutti_proto_field(group, "replica_ids"), builder);
}

static tutti_error *add_pair(const tutti_node *pair, tutti_groups_builder *builder) {
  for (int side = 0; side < 2; side++) {
    int64_t id;
    TUTTI_TRY(tutti_proto_int(pair, side ? "target" : "source", TUTTI_MAX_DEVICES - 1, &id));
    tutti_groups_add(builder, (int)id);
  }
  return NULL;
}

static tutti_error *read_lists(tutti_node list, tutti_error *(*add)(const tutti_node *, tutti_groups_builder *),
                               tutti_arena *arena, const tutti_groups **out_lists) {
  size_t count;
  TUTTI_TRY(tutti_proto_list(list, &count));
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  for (size_t i = 0; i < count; i++) {
    const tutti_node item = tutti_node_item(&list, i);
    TUTTI_TRY(tutti_node_object(item));
    TUTTI_TRY(add(&item, &builder));
    tutti_groups_end_group(&builder);
  }
  *out_lists = tutti_groups_finish(&builder, arena);
  return NULL;
}

static tutti_error *read_iota(const tutti_node *node, const char *dims, const char *permutation, tutti_iota *iota) {
  TUTTI_TRY(tutti_proto_ints(node, dims, iota->dims, &iota->rank));
  return tutti_proto_ints(node, permutation, iota->permutation, &iota->permutation_rank);
}

static tutti_error *read_iota_groups(tutti_node node, tutti_arena *arena, const tutti_groups **out_groups) {
  int64_t count, size;
  tutti_iota iota;
  TUTTI_TRY(tutti_proto_int(&node, "num_replica_groups", INT64_MAX, &count));
  TUTTI_TRY(tutti_proto_int(&node, "num_devices_per_group", INT64_MAX, &size));
  TUTTI_TRY(read_iota(&node, "iota_reshape_dims", "iota_transpose_perm", &iota));
  return tutti_node_locate(node, tutti_iota_groups(arena, count, size, &iota, out_groups));
}

static tutti_error *read_axis_count(tutti_node axes, int *out_count) {
  size_t count;
  TUTTI_TRY(tutti_proto_list(axes, &count));
  *out_count = (int)MIN(count, TUTTI_MAX_RANK);
  return count > TUTTI_MAX_RANK ? tutti_node_expected(axes, "at most %d axes", TUTTI_MAX_RANK) : NULL;
}

static tutti_error *read_mesh(tutti_node node, tutti_arena *arena, tutti_mesh *mesh) {
  const tutti_node axes = tutti_proto_field(&node, "axes"), transform = tutti_proto_field(&node, "iota_transform");
  TUTTI_TRY(read_axis_count(axes, &mesh->rank));
  for (int i = 0; i < mesh->rank; i++) {
    const tutti_node axis = tutti_node_item(&axes, (size_t)i);
    TUTTI_TRY(tutti_proto_int(&axis, "size", INT64_MAX, &mesh->sizes[i]));
  }
  g_auto(tutti_groups_builder) listed = tutti_groups_begin();
  TUTTI_TRY(read_ids(tutti_proto_field(&node, "device_ids"), &listed));
  mesh->id_count = (int)listed.ids->len;
  if (mesh->id_count) mesh->ids = tutti_arena_keep(arena, listed.ids);
  if (mesh->id_count || !transform.json) return NULL;
  tutti_iota iota;
  TUTTI_TRY(read_iota(&transform, "reshape_dims", "transpose_perm", &iota));
  return tutti_node_locate(transform, tutti_iota_ids(arena, &iota, &mesh->ids, &mesh->id_count));
}

static tutti_error *read_mesh_groups(tutti_node node, tutti_arena *arena, const tutti_groups **out_groups) {
  tutti_mesh mesh = {0};
  const tutti_node axes = tutti_proto_field(&node, "axes");
  TUTTI_TRY(read_mesh(tutti_proto_field(&node, "mesh"), arena, &mesh));
  TUTTI_TRY(read_axis_count(axes, &mesh.group_axis_count));
  for (int i = 0; i < mesh.group_axis_count; i++) {
    const tutti_node axis = tutti_node_item(&axes, (size_t)i), part = tutti_proto_field(&axis, "sub_axis_info");
    TUTTI_TRY(tutti_proto_int(&axis, "mesh_axis_index", INT64_MAX, &mesh.group_axes[i].axis));
    TUTTI_TRY(tutti_proto_int(&part, "pre_size", TUTTI_MAX_DEVICES, &mesh.group_axes[i].pre_size));
    TUTTI_TRY(tutti_proto_int(&part, "size", TUTTI_MAX_DEVICES, &mesh.group_axes[i].size));
  }
  return tutti_node_locate(node, tutti_mesh_groups(arena, &mesh, out_groups));
}

static tutti_error *read_explicit_groups(tutti_node list, tutti_arena *arena, const tutti_groups **out_groups) {
  return read_lists(list, add_group, arena, out_groups);
}

static tutti_error *read_groups(const tutti_node *node, tutti_module *module, GHashTable *group_cache,
                                const tutti_groups **out_groups) {
  const tutti_node device_list = tutti_proto_field(node, "collective_device_list");
  TUTTI_TRY(tutti_proto_message(device_list));
  const struct {
    tutti_node node;
    tutti_error *(*read)(tutti_node, tutti_arena *, const tutti_groups **);
  } forms[] = {{tutti_proto_field(node, "mesh_axes_replica_group_list"), read_mesh_groups},
               {tutti_proto_field(node, "iota_collective_device_list"), read_iota_groups},
               {tutti_proto_field(&device_list, "iota_replica_group_list"), read_iota_groups}, /* Older XLA. */
               {tutti_proto_field(&device_list, "replica_groups"), read_explicit_groups},
               {tutti_proto_field(node, "replica_groups"), read_explicit_groups}}; /* Older still. */
  for (size_t i = 0; !*out_groups && i < G_N_ELEMENTS(forms); i++) {
    if (!forms[i].node.json) continue;
    g_autofree char *spelling = tutti_json_to_text(forms[i].node.json);
    if (g_hash_table_lookup_extended(group_cache, spelling, NULL, (void **)out_groups)) continue;
    TUTTI_TRY(forms[i].read(forms[i].node, module->arena, out_groups));
    TUTTI_TRY(tutti_node_locate(forms[i].node, tutti_module_count_group_ids(module, *out_groups)));
    if ((*out_groups)->count == 0) *out_groups = NULL;
    g_hash_table_insert(group_cache, g_steal_pointer(&spelling), (void *)*out_groups);
  }
  return NULL;
}

tutti_error *tutti_proto_collective(const tutti_node *node, tutti_instruction *instruction, GHashTable *group_cache) {
  tutti_hlo_collective *collective = instruction->collective;
  tutti_arena *arena = tutti_arena_of(instruction);
  int64_t dimensions[TUTTI_MAX_RANK];
  int dimension_count;
  TUTTI_TRY(tutti_proto_int(node, "channel_id", INT64_MAX, &collective->channel_id));
  collective->has_channel = collective->channel_id > 0;
  const tutti_node global_ids = tutti_proto_field(node, "use_global_device_ids");
  if (global_ids.json) TUTTI_TRY(tutti_node_bool(global_ids, &collective->use_global_device_ids));
  const tutti_node dynamic_root = tutti_proto_field(node, "has_dynamic_root");
  if (dynamic_root.json) TUTTI_TRY(tutti_node_bool(dynamic_root, &collective->has_dynamic_root));
  TUTTI_TRY(tutti_proto_ints(node, "dimensions", dimensions, &dimension_count));
  if (dimension_count > 1 || (dimension_count && dimensions[0] > TUTTI_MAX_RANK))
    return tutti_node_expected(tutti_proto_field(node, "dimensions"), "one dimension of the operand");
  if (dimension_count) collective->dimension = (int)dimensions[0];
  if (collective->op == TUTTI_PERMUTE)
    return read_lists(tutti_proto_field(node, "source_target_pairs"), add_pair, arena, &collective->pairs);
  return read_groups(node, instruction->parent->module, group_cache, &collective->groups);
}
