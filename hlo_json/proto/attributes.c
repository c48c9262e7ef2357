/* Writes the fields of an instruction as the attributes of HLO text, so that later code reads only one syntax. Like
 * XLA's printer, it leaves out those that have their defaults. */
#include "hlo_json/proto/attribute_writer.h"

static void put_alias(writer *writer, const int64_t *output, size_t output_rank, int64_t operand, const int64_t *input,
                      size_t input_rank) {
  put(writer, writer->text->len ? ", " : "{");
  put_ints(writer, output, output_rank);
  put_int(writer, ": (", operand);
  put(writer, ", ");
  put_ints(writer, input, input_rank);
  put(writer, ")");
}

static tutti_error *add_operand_layouts(writer *writer, tutti_node list, const Tutti__Instruction *proto) {
  put(writer, "{");
  for (size_t i = 0; i < proto->n_operand_shapes_with_layout; i++) {
    const tutti_shape *shape;
    TUTTI_TRY(tutti_proto_shape(writer, tutti_proto_item(&list, i), proto->operand_shapes_with_layout[i], &shape));
    g_autofree char *text = tutti_shape_to_full_text(shape);
    g_string_append(g_string_append(writer->text, i ? ", " : ""), text);
    if (tutti_shape_is_array(shape) && shape->rank && !strchr(text, '{'))
      put_ints(writer, shape->minor_to_major, (size_t)shape->rank);
  }
  add_word(writer, "operand_layout_constraints", "}");
  return NULL;
}

static tutti_error *add_call_attributes(writer *writer, const tutti_node *node, const Tutti__Instruction *proto,
                                        tutti_opcode code) {
  add_word(writer, "kind", proto->fusion_kind);
  add_flag(writer, "is_composite", proto->is_composite);
  if (*proto->custom_call_target) {
    put_quoted(writer, "", proto->custom_call_target);
    add(writer, "custom_call_target");
  }
  if (proto->constrain_layout && code == TUTTI_OPCODE_CUSTOM_CALL)
    TUTTI_TRY(add_operand_layouts(writer, tutti_proto_field(node, "operand_shapes_with_layout"), proto));
  else
    add_flag(writer, "constrain_layout", proto->constrain_layout);
  add_flag(writer, "custom_call_has_side_effect", proto->custom_call_has_side_effect);
  for (size_t i = 0; i < proto->n_output_operand_aliasing; i++) {
    const Tutti__OperandAlias *alias = proto->output_operand_aliasing[i];
    put_alias(writer, LIST(alias, output_shape_index), alias->operand_index, LIST(alias, operand_shape_index));
  }
  if (proto->n_output_operand_aliasing) add_word(writer, "output_to_operand_aliasing", "}");
  if (code != TUTTI_OPCODE_CUSTOM_CALL) return NULL;
  if (proto->custom_call_schedule)
    add_enum(writer, "schedule", &tutti__custom_call_schedule__descriptor, (int)proto->custom_call_schedule, false);
  if (proto->custom_call_api_version != TUTTI__API_VERSION__API_VERSION_ORIGINAL)
    add_enum(writer, "api_version", &tutti__api_version__descriptor, (int)proto->custom_call_api_version, false);
  return NULL;
}

/* A collective has its groups and pairs as numbers. Of another opcode, the planner asks only whether it has groups. */
static void add_communication_attributes(writer *writer, const Tutti__Instruction *proto, bool is_collective) {
  if (proto->channel_id) add_int(writer, "channel_id", proto->channel_id);
  add_flag(writer, "is_host_transfer", proto->is_host_transfer);
  if (*proto->async_execution_thread && strcmp(proto->async_execution_thread, "main") != 0) {
    put_quoted(writer, "", proto->async_execution_thread);
    add(writer, "async_execution_thread");
  }
  if (is_collective && !proto->n_dynamic_slice_sizes) return; /* An in-place permute is planned as compute. */
  if (proto->n_replica_groups || proto->collective_device_list || proto->mesh_axes_replica_group_list ||
      proto->iota_collective_device_list)
    add_word(writer, "replica_groups", "{...}");
  for (size_t i = 0; i < proto->n_source_target_pairs; i++) {
    put(writer, i ? "," : "{");
    put_ints(writer, (int64_t[]){proto->source_target_pairs[i]->source, proto->source_target_pairs[i]->target}, 2);
  }
  if (proto->n_source_target_pairs) add_word(writer, "source_target_pairs", "}");
}

/* Puts only the words that hlo_json/replication.c reads. A sharding by named axes leaves `type` at its default. */
static void put_sharding(writer *writer, const Tutti__Sharding *sharding) {
  put(writer, sharding->named_sharding                                             ? "{mesh}"
              : sharding->type == TUTTI__SHARDED__TYPE__REPLICATED                 ? "{replicated}"
              : sharding->replicate_on_last_tile_dim || sharding->n_last_tile_dims ? "{devices last_tile_dims}"
              : sharding->type == TUTTI__SHARDED__TYPE__OTHER                      ? "{devices}"
                                                                                   : "{}");
}

static tutti_error *add_sharding(writer *writer, tutti_node node, const Tutti__Sharding *sharding) {
  const tutti_node list = tutti_proto_field(&node, "tuple_shardings");
  for (size_t i = 0; i < sharding->n_tuple_shardings; i++) {
    const Tutti__Sharding *member;
    TUTTI_TRY(tutti_proto_unpack(writer->pool, tutti_proto_item(&list, i), sharding->tuple_shardings[i],
                                 &tutti__sharding__descriptor, &member));
    put(writer, i ? ", " : "{");
    put_sharding(writer, member);
  }
  if (sharding->n_tuple_shardings)
    put(writer, "}");
  else
    put_sharding(writer, sharding);
  add(writer, "sharding");
  return NULL;
}

static void add_replication(writer *writer, const protobuf_c_boolean *is_replicated, size_t count) {
  for (size_t i = 0; i < count; i++) {
    put(writer, i ? "," : "{");
    put(writer, is_replicated[i] ? "true" : "false");
  }
  if (count) add_word(writer, "parameter_replication", "}");
}

static int compare_keys(const void *a, const void *b) {
  return strcmp((*(Tutti__StringEntry *const *)a)->key, (*(Tutti__StringEntry *const *)b)->key);
}

/* A map's order on the wire differs from run to run. */
static void add_frontend_attributes(writer *writer, Tutti__StringEntry **entries, size_t count) {
  if (!count) return;
  qsort(entries, count, sizeof(void *), compare_keys);
  for (size_t i = 0; i < count; i++) {
    g_string_append(g_string_append(writer->text, i ? "," : "{"), entries[i]->key);
    put_quoted(writer, "=", entries[i]->value);
  }
  add_word(writer, "frontend_attributes", "}");
}

static void add_metadata(writer *writer, const Tutti__Metadata *metadata) {
  if (*metadata->op_name) put_quoted(writer, " op_name=", metadata->op_name);
  if (*metadata->source_file) put_quoted(writer, " source_file=", metadata->source_file);
  if (metadata->source_line) put_int(writer, " source_line=", metadata->source_line);
  if (metadata->stack_frame_id) put_int(writer, " stack_frame_id=", metadata->stack_frame_id);
  if (!writer->text->len) return;
  writer->text->str[0] = '{';
  add_word(writer, "metadata", "}");
}

static tutti_error *add_bytes(writer *writer, tutti_node field, const char *name, ProtobufCBinaryData bytes) {
  if (!bytes.len) return NULL;
  g_autoptr(tutti_arena) decoded = writer->pool->is_json ? tutti_arena_create() : NULL;
  tutti_span value = {(const char *)bytes.data, bytes.len};
  if (decoded) TUTTI_TRY(tutti_proto_bytes(writer->pool, field, bytes, decoded, &value));
  if (value.length) add_span(writer, name, tutti_module_intern(writer->module, value));
  return NULL;
}

/* Newer XLA may keep the configuration in a payload, which holds either the bytes or an index into the module's. */
static tutti_error *add_backend_config(writer *writer, const tutti_node *node, const Tutti__Instruction *proto) {
  const Tutti__Payload *payload = proto->backend_config_payload;
  const tutti_node payload_node = tutti_proto_field(node, "backend_config_payload");
  if (!payload || !payload->source_case)
    return add_bytes(writer, tutti_proto_field(node, "backend_config"), "backend_config", proto->backend_config);
  if (payload->source_case == TUTTI__PAYLOAD__SOURCE_VALUE)
    return add_bytes(writer, tutti_proto_field(&payload_node, "value"), "backend_config", payload->value);
  if ((uint64_t)payload->id >= writer->payload_count)
    return tutti_node_locate(tutti_proto_field(&payload_node, "id"),
                             tutti_invalid("expected the index of a payload, found %" PRId64, payload->id));
  if (writer->payloads[payload->id].length) add_span(writer, "backend_config", writer->payloads[payload->id]);
  return NULL;
}

tutti_error *tutti_proto_add_attributes(tutti_proto_reader *reader, const tutti_node *node,
                                        const Tutti__Instruction *proto, const tutti_instruction *instruction) {
  tutti_proto_add_op_attributes(reader, proto, instruction);
  TUTTI_TRY(add_call_attributes(reader, node, proto, instruction->code));
  add_communication_attributes(reader, proto, tutti_is_collective(instruction));
  TUTTI_TRY(add_bytes(reader, tutti_proto_field(node, "infeed_config"), "infeed_config", proto->infeed_config));
  TUTTI_TRY(add_bytes(reader, tutti_proto_field(node, "outfeed_config"), "outfeed_config", proto->outfeed_config));
  if (proto->parameter_replication)
    add_replication(reader, LIST(proto->parameter_replication, replicated_at_leaf_buffers));
  if (proto->frontend_attributes) add_frontend_attributes(reader, LIST(proto->frontend_attributes, map));
  TUTTI_TRY(add_backend_config(reader, node, proto));
  /* A plan keeps all attributes but these two, and needs no copy of the list if they come last. */
  if (proto->metadata) add_metadata(reader, proto->metadata);
  return proto->sharding ? add_sharding(reader, tutti_proto_field(node, "sharding"), proto->sharding) : NULL;
}

static void add_row(writer *writer, int table) {
  const tutti_span row = take_text(writer);
  g_array_append_val(writer->module->source_tables[table], row);
}

static void read_stack_frames(writer *writer, const Tutti__StackFrames *index) {
  for (size_t i = 0; i < index->n_file_names; i++) {
    put_quoted(writer, "", index->file_names[i]);
    add_row(writer, TUTTI_FILE_NAMES);
  }
  for (size_t i = 0; i < index->n_file_locations; i++) {
    put_int(writer, "{file_name_id=", index->file_locations[i]->file_name_id);
    put_int(writer, " line=", index->file_locations[i]->line);
    put(writer, "}");
    add_row(writer, TUTTI_FILE_LOCATIONS);
  }
  for (size_t i = 0; i < index->n_stack_frames; i++) {
    put_int(writer, "{file_location_id=", index->stack_frames[i]->file_location_id);
    put(writer, "}");
    add_row(writer, TUTTI_STACK_FRAMES);
  }
}

void tutti_proto_read_tables(tutti_proto_reader *reader, const Tutti__Module *proto) {
  if (proto->stack_frame_index) read_stack_frames(reader, proto->stack_frame_index);
  const Tutti__Aliases *aliases = proto->input_output_alias;
  if (!aliases || !aliases->n_entries) return;
  for (size_t i = 0; i < aliases->n_entries; i++) {
    const Tutti__Alias *alias = aliases->entries[i];
    put_alias(reader, LIST(alias, output_shape_index), alias->parameter_number, LIST(alias, parameter_shape_index));
  }
  put(reader, "}");
  reader->module->alias_text = take_text(reader).start;
}
