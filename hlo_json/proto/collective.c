/* Converts the groups, the pairs and the other attributes of a collective. */

#include "hlo_json/group_forms.h"
#include "hlo_json/proto/proto.h"

static tutti_error *add_id(tutti_node node, int64_t id, tutti_groups_builder *builder) {
  TUTTI_TRY(tutti_proto_check_int(node, id, TUTTI_MAX_DEVICES - 1));
  tutti_groups_add(builder, (int)id);
  return NULL;
}

static tutti_error *add_ids(tutti_node list, const int64_t *ids, size_t count, tutti_groups_builder *builder) {
  for (size_t i = 0; i < count; i++) TUTTI_TRY(add_id(tutti_proto_item(&list, i), ids[i], builder));
  return NULL;
}

static tutti_error *read_pairs(tutti_node list, const Tutti__Instruction *proto, tutti_arena *arena,
                               const tutti_groups **out_pairs) {
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  for (size_t i = 0; i < proto->n_source_target_pairs; i++) {
    const tutti_node item = tutti_proto_item(&list, i);
    TUTTI_TRY(add_id(tutti_proto_field(&item, "source"), proto->source_target_pairs[i]->source, &builder));
    TUTTI_TRY(add_id(tutti_proto_field(&item, "target"), proto->source_target_pairs[i]->target, &builder));
    tutti_groups_end_group(&builder);
  }
  *out_pairs = tutti_groups_finish(&builder, arena);
  return NULL;
}

static tutti_error *read_explicit_groups(tutti_node list, const Tutti__DeviceList *proto, tutti_arena *arena,
                                         const tutti_groups **out_groups) {
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  for (size_t i = 0; i < proto->n_replica_groups; i++) {
    const tutti_node item = tutti_proto_item(&list, i);
    const Tutti__Group *group = proto->replica_groups[i];
    TUTTI_TRY(add_ids(tutti_proto_field(&item, "replica_ids"), group->replica_ids, group->n_replica_ids, &builder));
    tutti_groups_end_group(&builder);
  }
  *out_groups = tutti_groups_finish(&builder, arena);
  return NULL;
}

static tutti_error *copy_dims(tutti_node node, const int64_t *values, size_t count, int64_t *out_values,
                              int *out_count) {
  TUTTI_TRY(tutti_proto_check_dims(node, values, count));
  for (*out_count = 0; *out_count < (int)count; ++*out_count) out_values[*out_count] = values[*out_count];
  return NULL;
}

static tutti_error *read_iota_groups(tutti_node node, const Tutti__IotaGroups *proto, tutti_arena *arena,
                                     const tutti_groups **out_groups) {
  const int64_t count = proto->num_replica_groups, size = proto->num_devices_per_group;
  tutti_iota iota;
  TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(&node, "num_replica_groups"), count, INT64_MAX));
  TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(&node, "num_devices_per_group"), size, INT64_MAX));
  TUTTI_TRY(copy_dims(tutti_proto_field(&node, "iota_reshape_dims"), proto->iota_reshape_dims,
                      proto->n_iota_reshape_dims, iota.dims, &iota.rank));
  TUTTI_TRY(copy_dims(tutti_proto_field(&node, "iota_transpose_perm"), proto->iota_transpose_perm,
                      proto->n_iota_transpose_perm, iota.permutation, &iota.permutation_rank));
  return tutti_node_locate(node, tutti_iota_groups(arena, count, size, &iota, out_groups));
}

static tutti_error *read_axis_count(tutti_node axes, size_t count, int *out_count) {
  *out_count = (int)MIN(count, TUTTI_MAX_RANK);
  if (count <= TUTTI_MAX_RANK) return NULL;
  return tutti_node_locate(axes, tutti_invalid("expected at most %d axes, found %zu", TUTTI_MAX_RANK, count));
}

static tutti_error *read_mesh(tutti_node node, const Tutti__Mesh *proto, tutti_arena *arena, tutti_mesh *mesh) {
  const tutti_node axes = tutti_proto_field(&node, "axes"), transform = tutti_proto_field(&node, "iota_transform");
  TUTTI_TRY(read_axis_count(axes, proto->n_axes, &mesh->rank));
  for (int i = 0; i < mesh->rank; i++) mesh->sizes[i] = proto->axes[i]->size;
  TUTTI_TRY(tutti_proto_check_dims(axes, mesh->sizes, (size_t)mesh->rank));
  g_auto(tutti_groups_builder) listed = tutti_groups_begin();
  TUTTI_TRY(add_ids(tutti_proto_field(&node, "device_ids"), proto->device_ids, proto->n_device_ids, &listed));
  mesh->id_count = (int)listed.ids->len;
  if (mesh->id_count) mesh->ids = tutti_arena_keep(arena, listed.ids);
  const Tutti__IotaTransform *given = proto->iota_transform;
  if (mesh->id_count || !given) return NULL;
  tutti_iota iota;
  TUTTI_TRY(copy_dims(tutti_proto_field(&transform, "reshape_dims"), given->reshape_dims, given->n_reshape_dims,
                      iota.dims, &iota.rank));
  TUTTI_TRY(copy_dims(tutti_proto_field(&transform, "transpose_perm"), given->transpose_perm, given->n_transpose_perm,
                      iota.permutation, &iota.permutation_rank));
  return tutti_node_locate(transform, tutti_iota_ids(arena, &iota, &mesh->ids, &mesh->id_count));
}

static tutti_error *read_mesh_groups(tutti_node node, const Tutti__MeshGroups *proto, tutti_arena *arena,
                                     const tutti_groups **out_groups) {
  tutti_mesh mesh = {0};
  const tutti_node axes = tutti_proto_field(&node, "axes");
  if (proto->mesh) TUTTI_TRY(read_mesh(tutti_proto_field(&node, "mesh"), proto->mesh, arena, &mesh));
  TUTTI_TRY(read_axis_count(axes, proto->n_axes, &mesh.group_axis_count));
  for (int i = 0; i < mesh.group_axis_count; i++) {
    const tutti_node item = tutti_proto_item(&axes, (size_t)i), part = tutti_proto_field(&item, "sub_axis_info");
    const Tutti__SubAxis *sub = proto->axes[i]->sub_axis_info;
    const tutti_mesh_axis axis = {proto->axes[i]->mesh_axis_index, sub ? sub->pre_size : 0, sub ? sub->size : 0};
    TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(&item, "mesh_axis_index"), axis.axis, INT64_MAX));
    TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(&part, "pre_size"), axis.pre_size, TUTTI_MAX_DEVICES));
    TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(&part, "size"), axis.size, TUTTI_MAX_DEVICES));
    mesh.group_axes[i] = axis;
  }
  return tutti_node_locate(node, tutti_mesh_groups(arena, &mesh, out_groups));
}

/* `*out_bytes` lives in the pool. It starts with `extra` bytes that are left for the caller. */
static tutti_error *pack(tutti_proto_pool *pool, const ProtobufCMessage *message, size_t extra,
                         ProtobufCBinaryData *out_bytes) {
  out_bytes->len = extra + protobuf_c_message_get_packed_size(message);
  out_bytes->data = tutti_proto_pool_alloc(pool, out_bytes->len);
  if (!out_bytes->data) return tutti_proto_out_of_memory();
  protobuf_c_message_pack(message, out_bytes->data + extra);
  return NULL;
}

/* A dump repeats a few groups thousands of times, so each distinct message is expanded once. */
static tutti_error *read_form(tutti_proto_reader *reader, tutti_node node, const void *message,
                              const tutti_groups **out_groups) {
  enum { EXPLICIT, IOTA, MESH };
  const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
  const uint8_t form = type == &tutti__mesh_groups__descriptor   ? MESH
                       : type == &tutti__iota_groups__descriptor ? IOTA
                                                                 : EXPLICIT;
  tutti_arena *arena = reader->module->arena;
  ProtobufCBinaryData key;
  TUTTI_TRY(pack(reader->pool, message, sizeof form, &key));
  key.data[0] = form;
  if (g_hash_table_lookup_extended(reader->groups, &key, NULL, (void **)out_groups)) return NULL;
  TUTTI_TRY(form == MESH   ? read_mesh_groups(node, message, arena, out_groups)
            : form == IOTA ? read_iota_groups(node, message, arena, out_groups)
                           : read_explicit_groups(node, message, arena, out_groups));
  TUTTI_TRY(tutti_node_locate(node, tutti_module_count_group_ids(reader->module, *out_groups)));
  if ((*out_groups)->count == 0) *out_groups = NULL;
  tutti_proto_cache_insert(reader->groups, key, *out_groups);
  return NULL;
}

/* See Field92 in hlo.proto. */
static tutti_error *find_iota_groups(tutti_proto_pool *pool, tutti_node node, const Tutti__Instruction *proto,
                                     const Tutti__IotaGroups **out_groups) {
  *out_groups = proto->iota_collective_device_list;
  for (unsigned i = 0; i < proto->base.n_unknown_fields; i++) {
    ProtobufCMessageUnknownField *field = &proto->base.unknown_fields[i];
    if (field->tag != tutti__field92__descriptor.fields->id || field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
      continue;
    const Tutti__Field92 alone = {{&tutti__field92__descriptor, 1, field}, NULL}, *unpacked;
    ProtobufCBinaryData bytes;
    TUTTI_TRY(pack(pool, &alone.base, 0, &bytes));
    TUTTI_TRY(tutti_proto_unpack(pool, node, bytes, &tutti__field92__descriptor, &unpacked));
    *out_groups = unpacked->iota_collective_device_list;
  }
  return NULL;
}

static tutti_error *read_groups(tutti_proto_reader *reader, const tutti_node *node, const Tutti__Instruction *proto,
                                const tutti_groups **out_groups) {
  const tutti_node list_node = tutti_proto_field(node, "collective_device_list"),
                   iota_node = tutti_proto_field(node, "iota_collective_device_list");
  const Tutti__DeviceList *list = proto->collective_device_list;
  Tutti__DeviceList bare = TUTTI__DEVICE_LIST__INIT;
  bare.n_replica_groups = proto->n_replica_groups;
  bare.replica_groups = proto->replica_groups;
  const Tutti__IotaGroups *iota;
  TUTTI_TRY(find_iota_groups(reader->pool, iota_node, proto, &iota));
  const struct {
    tutti_node node;
    const void *message;
  } forms[] = {{tutti_proto_field(node, "mesh_axes_replica_group_list"), proto->mesh_axes_replica_group_list},
               {iota_node, iota},
               {tutti_proto_field(&list_node, "iota_replica_group_list"), list ? list->iota_replica_group_list : NULL},
               {tutti_proto_field(&list_node, "replica_groups"), list},
               {tutti_proto_field(node, "replica_groups"), &bare}}; /* The oldest form. */
  for (size_t i = 0; !*out_groups && i < G_N_ELEMENTS(forms); i++)
    if (forms[i].message) TUTTI_TRY(read_form(reader, forms[i].node, forms[i].message, out_groups));
  return NULL;
}

tutti_error *tutti_proto_collective(tutti_proto_reader *reader, const tutti_node *node, const Tutti__Instruction *proto,
                                    tutti_instruction *instruction) {
  tutti_hlo_collective *collective = instruction->collective;
  TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(node, "channel_id"), proto->channel_id, INT64_MAX));
  collective->channel_id = proto->channel_id;
  collective->has_channel = proto->channel_id > 0;
  collective->use_global_device_ids = proto->use_global_device_ids;
  collective->has_dynamic_root =
      tutti_attribute_is(tutti_instruction_attribute(instruction, "has_dynamic_root"), NULL, "true");
  const tutti_node dimensions = tutti_proto_field(node, "dimensions");
  if (proto->n_dimensions > 1)
    return tutti_node_locate(dimensions,
                             tutti_invalid("expected one dimension of the operand, found %zu", proto->n_dimensions));
  if (proto->n_dimensions) {
    TUTTI_TRY(tutti_proto_check_int(dimensions, proto->dimensions[0], TUTTI_MAX_RANK));
    collective->dimension = (int)proto->dimensions[0];
  }
  if (collective->op != TUTTI_PERMUTE) return read_groups(reader, node, proto, &collective->groups);
  return read_pairs(tutti_proto_field(node, "source_target_pairs"), proto, reader->module->arena, &collective->pairs);
}
