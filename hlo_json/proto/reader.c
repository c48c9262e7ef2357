/* Reads XLA's HloModuleProto from protobuf JSON, alone or inside an HloProto. */
#include <string.h>

#include "base/names.h"
#include "hlo_json/proto/json_stream.h"
#include "hlo_json/proto/proto.h"
#include "hlo_json/readers.h"
#include "hlo_json/verify/unknown_attributes.h"

typedef struct reader {
  tutti_module *module;
  GHashTable *computations, *instructions; /* By id. `instructions` covers one computation. */
  GHashTable *groups;
  tutti_node sequences;
  tutti_json_stream *stream;
  tutti_span *payloads;
  int64_t payload_count;
} reader;

/* The high 32 bits of an instruction's id are its computation's id, and references may omit them. */
static void *id_key(int64_t id) { return GUINT_TO_POINTER((guint)(id & UINT32_MAX)); }

static tutti_error *find_by_id(GHashTable *table, tutti_node node, const char *what, void **out_found) {
  int64_t id = 0;
  if (node.json) TUTTI_TRY(tutti_node_int(node, 0, INT64_MAX, &id));
  *out_found = g_hash_table_lookup(table, id_key(id));
  return *out_found ? NULL : tutti_node_expected(node, "the id of %s", what);
}

static tutti_error *add_by_id(GHashTable *table, const tutti_node *node, void *object) {
  int64_t id;
  TUTTI_TRY(tutti_proto_int(node, "id", INT64_MAX, &id));
  return g_hash_table_insert(table, id_key(id), object)
             ? NULL
             : tutti_node_expected(tutti_proto_field(node, "id"), "a new id");
}

/* The attribute under which HLO text names the callee at this position. */
static const char *callee_role(const tutti_instruction *instruction, size_t index) {
  switch (instruction->code) {
    case TUTTI_OPCODE_WHILE: return index ? "condition" : "body";
    case TUTTI_OPCODE_SELECT_AND_SCATTER: return index ? "scatter" : "select";
    case TUTTI_OPCODE_CONDITIONAL: return "branch_computations";
    case TUTTI_OPCODE_CUSTOM_CALL: return "called_computations";
    case TUTTI_OPCODE_FUSION:
    case TUTTI_OPCODE_ASYNC_START: return "calls";
    default: return "to_apply";
  }
}

static tutti_error *read_references(const reader *reader, const tutti_node *node, tutti_instruction *instruction) {
  const tutti_node operand_ids = tutti_proto_field(node, "operand_ids"),
                   callee_ids = tutti_proto_field(node, "called_computation_ids");
  size_t count;
  TUTTI_TRY(tutti_proto_list(operand_ids, &count));
  instruction->operand_count = (int)count;
  const tutti_node predecessors = tutti_proto_field(node, "control_predecessor_ids");
  instruction->predecessor_count = (int)json_array_size(predecessors.json);
  instruction->operands =
      tutti_arena_new(reader->module->arena, tutti_instruction *, count + (size_t)instruction->predecessor_count);
  for (size_t i = 0; i < count + (size_t)instruction->predecessor_count; i++)
    TUTTI_TRY(find_by_id(reader->instructions,
                         i < count ? tutti_node_item(&operand_ids, i) : tutti_node_item(&predecessors, i - count),
                         "an instruction", (void **)&instruction->operands[i]));
  if (tutti_is_update_or_done(instruction)) return NULL; /* Older XLA repeats the start's callee. */
  TUTTI_TRY(tutti_proto_list(callee_ids, &count));
  for (size_t i = 0; i < count; i++) {
    void *callee;
    TUTTI_TRY(find_by_id(reader->computations, tutti_node_item(&callee_ids, i), "a computation", &callee));
    tutti_instruction_add_callee(instruction, callee_role(instruction, i), callee);
  }
  return NULL;
}

/* Returns HLO text's name for a field. The result is valid until `buffer` changes. */
static const char *attribute_name(const char *key, const tutti_instruction *instruction, GString *buffer) {
  static const char *const renamed[][2] = {{"tuple_index", "index"},    {"comparison_direction", "direction"},
                                           {"comparison_type", "type"}, {"comparison_order", "order"},
                                           {"fusion_kind", "kind"},     {"gather_slice_sizes", "slice_sizes"}};
  g_string_truncate(buffer, 0);
  for (; *key; key++)
    g_string_append_c(g_ascii_isupper(*key) ? g_string_append_c(buffer, '_') : buffer, g_ascii_tolower(*key));
  for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++)
    if (strcmp(buffer->str, renamed[i][0]) == 0) return renamed[i][1];
  return tutti_is_collective(instruction) && strcmp(buffer->str, "dynamic_slice_sizes") == 0 ? "slice_sizes"
                                                                                             : buffer->str;
}

/* Newer XLA may keep the configuration in a payload, which holds either the bytes or an index into the module's. */
static tutti_error *store_backend_config(const reader *reader, const tutti_node *node, GArray *attributes) {
  const tutti_node payload = tutti_proto_field(node, "backend_config_payload");
  tutti_node bytes = tutti_proto_field(node, "backend_config");
  if (tutti_proto_field(&payload, "value").json) bytes = tutti_proto_field(&payload, "value");
  if (tutti_proto_field(&payload, "id").json) {
    int64_t id;
    TUTTI_TRY(tutti_proto_int(&payload, "id", INT32_MAX, &id));
    if (id >= reader->payload_count)
      return tutti_node_expected(tutti_proto_field(&payload, "id"), "the index of a payload");
    g_array_append_vals(attributes,
                        &(tutti_attribute){{"backend_config", strlen("backend_config")}, reader->payloads[id]}, 1);
    return NULL;
  }
  tutti_attribute config = {.name = {"backend_config", strlen("backend_config")}};
  if (bytes.json)
    TUTTI_TRY(
        tutti_node_base64(bytes, reader->module->arena, (const void **)&config.value.start, &config.value.length));
  if (config.value.length) g_array_append_val(attributes, config);
  return NULL;
}

static tutti_error *store_attributes(const reader *reader, const tutti_node *node, tutti_instruction *instruction) {
  static const char *const structure[] = {
      "name", "opcode", "shape", "id", "operand_ids", "called_computation_ids", "parameter_number", NULL};
  tutti_arena *arena = reader->module->arena;
  g_autoptr(GArray) attributes = g_array_new(FALSE, FALSE, sizeof(tutti_attribute));
  g_autoptr(GString) buffer = g_string_new(NULL);
  const char *key;
  json_t *value;
  json_object_foreach (node->json, key, value) {
    if (json_is_null(value) || (json_is_object(value) && !json_object_size(value)) ||
        (json_is_array(value) && !json_array_size(value)))
      continue;
    const char *name = attribute_name(key, instruction, buffer);
    if (tutti_name_index(structure, name) >= 0 ||
        (instruction->kind == TUTTI_HLO_CONSTANT && strcmp(name, "literal") == 0))
      continue;
    if (tutti_checks_attribute_names(instruction))
      TUTTI_TRY(tutti_node_locate(*node, tutti_proto_check_field(instruction, name, value)));
    if (name == buffer->str && strcmp(name, key) != 0 && tutti_node_key(node, name).json)
      return tutti_node_locate(*node,
                               tutti_invalid("duplicate key \"%.80s\", also spelled \"%.80s\"; keep one", name, key));
    if (strcmp(name, "backend_config") == 0 || strcmp(name, "backend_config_payload") == 0 ||
        (tutti_is_collective(instruction) && tutti_proto_is_default(value)))
      continue;
    tutti_proto_add_attributes(arena, instruction->code, name, tutti_node_key(node, key), attributes);
  }
  TUTTI_TRY(store_backend_config(reader, node, attributes));
  instruction->attribute_count = (int)attributes->len;
  instruction->attributes = tutti_arena_keep(arena, attributes);
  return NULL;
}

static tutti_error *read_instruction_fields(const reader *reader, const tutti_node *item,
                                            tutti_instruction *instruction) {
  const tutti_node node = tutti_node_label(item, instruction->name);
  TUTTI_TRY(tutti_proto_shape(tutti_proto_field(&node, "shape"), reader->module->arena, &instruction->shape));
  TUTTI_TRY(read_references(reader, &node, instruction));
  TUTTI_TRY(store_attributes(reader, &node, instruction));
  if (tutti_is_collective(instruction)) return tutti_proto_collective(&node, instruction, reader->groups);
  if (instruction->kind == TUTTI_HLO_CONSTANT)
    return tutti_proto_literal(tutti_proto_field(&node, "literal"), instruction);
  int64_t number;
  TUTTI_TRY(tutti_proto_int(&node, instruction->kind == TUTTI_HLO_PARAMETER ? "parameter_number" : "tuple_index",
                            INT32_MAX, &number));
  instruction->number = (int)number;
  return NULL;
}

/* HLO text lists instructions in schedule order, but the proto stores the schedule separately. */
static tutti_error *apply_schedule(const reader *reader, const tutti_node *node, tutti_computation *computation) {
  int64_t id;
  TUTTI_TRY(tutti_proto_int(node, "id", INT64_MAX, &id));
  g_autofree char *key = g_strdup_printf("%" PRId64, id);
  const tutti_node sequence = tutti_node_key(&reader->sequences, key),
                   ids = tutti_proto_field(&sequence, "instruction_ids");
  if (!ids.json) return NULL;
  const guint count = computation->instructions->len;
  if (json_array_size(ids.json) != count)
    return tutti_node_expected(ids, "the %u instructions of %s", count, computation->name);
  for (guint i = 0; i < count; i++) {
    tutti_instruction *next;
    TUTTI_TRY(find_by_id(reader->instructions, tutti_node_item(&ids, i), "an instruction", (void **)&next));
    if (next->index < (int)i) return tutti_node_expected(tutti_node_item(&ids, i), "each instruction once");
    tutti_instruction *displaced = tutti_instruction_at(computation, i);
    computation->instructions->pdata[displaced->index = next->index] = displaced;
    computation->instructions->pdata[next->index = (int)i] = next;
  }
  return NULL;
}

static bool are_known(const reader *reader, const json_t *ids) {
  int64_t id;
  for (size_t i = 0; i < json_array_size(ids); i++)
    if (!tutti_json_integer(json_array_get(ids, i), &id) || !g_hash_table_contains(reader->instructions, id_key(id)))
      return false;
  return true;
}

/* If the instruction refers to a later one, stores its JSON in *deferred for a second pass. */
static tutti_error *read_instruction(const reader *reader, tutti_node item, tutti_computation *computation,
                                     json_t **deferred) {
  g_autoptr(json_t) parsed = NULL;
  TUTTI_TRY(tutti_json_stream_parse(reader->stream, item.json, &parsed));
  item.json = parsed;
  const char *name, *opcode;
  TUTTI_TRY(tutti_node_text(tutti_proto_field(&item, "name"), reader->module->arena, &name));
  TUTTI_TRY(tutti_node_text(tutti_proto_field(&item, "opcode"), reader->module->arena, &opcode));
  tutti_instruction *instruction = tutti_computation_add(computation, name, opcode);
  TUTTI_TRY(add_by_id(reader->instructions, &item, instruction));
  if (are_known(reader, tutti_proto_field(&item, "operand_ids").json) &&
      are_known(reader, tutti_proto_field(&item, "control_predecessor_ids").json))
    return read_instruction_fields(reader, &item, instruction);
  *deferred = json_incref(item.json);
  return NULL;
}

static tutti_error *read_computation(const reader *reader, const tutti_node *node, tutti_computation *computation) {
  const tutti_node list = tutti_proto_field(node, "instructions");
  const size_t count = json_array_size(list.json);
  if (count == 0) return tutti_node_expected(list, "a list of instructions");
  g_hash_table_remove_all(reader->instructions);
  g_autoptr(GPtrArray) deferred = g_ptr_array_new_with_free_func(tutti_json_release);
  g_ptr_array_set_size(deferred, (gint)count);
  for (size_t i = 0; i < count; i++)
    TUTTI_TRY(read_instruction(reader, tutti_node_item(&list, i), computation, (json_t **)&deferred->pdata[i]));
  for (size_t i = 0; i < count; i++) {
    tutti_node item = tutti_node_item(&list, i);
    item.json = deferred->pdata[i];
    if (item.json) TUTTI_TRY(read_instruction_fields(reader, &item, tutti_instruction_at(computation, (guint)i)));
  }
  TUTTI_TRY(find_by_id(reader->instructions, tutti_proto_field(node, "root_id"), "an instruction",
                       (void **)&computation->root));
  return apply_schedule(reader, node, computation);
}

static tutti_error *read_header(tutti_module *module, const tutti_node *node) {
  const tutti_node name = tutti_proto_field(node, "name"), assignment = tutti_proto_field(node, "device_assignment");
  int64_t replicas, partitions;
  TUTTI_TRY(tutti_proto_int(&assignment, "replica_count", TUTTI_MAX_DEVICES, &replicas));
  TUTTI_TRY(tutti_proto_int(&assignment, "computation_count", TUTTI_MAX_DEVICES, &partitions));
  module->grid = (tutti_grid){(int)replicas, (int)partitions};
  return name.json ? tutti_node_text(name, module->arena, &module->name) : NULL;
}

static tutti_error *read_payloads(reader *reader, tutti_node list) {
  size_t count;
  TUTTI_TRY(tutti_proto_list(list, &count));
  reader->payload_count = (int64_t)count;
  reader->payloads = tutti_arena_new(reader->module->arena, tutti_span, count);
  for (size_t i = 0; i < count; i++)
    TUTTI_TRY(tutti_node_base64(tutti_node_item(&list, i), reader->module->arena,
                                (const void **)&reader->payloads[i].start, &reader->payloads[i].length));
  return NULL;
}

tutti_error *tutti_read_proto(tutti_module *module, json_t *json, tutti_json_stream *stream) {
  const tutti_node root = tutti_node_root(json, module->file), inner = tutti_proto_field(&root, "hlo_module");
  const tutti_node *node = inner.json ? &inner : &root;
  const tutti_node list = tutti_proto_field(node, "computations"), schedule = tutti_proto_field(node, "schedule");
  g_autoptr(GHashTable) computations = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) instructions = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  reader reader = {module,          computations, instructions, groups, tutti_proto_field(&schedule, "sequences"),
                   .stream = stream};
  size_t count;
  module->is_scheduled = json_object_size(reader.sequences.json) > 0;
  TUTTI_TRY(read_header(module, node));
  TUTTI_TRY(read_payloads(&reader, tutti_proto_field(node, "payloads")));
  tutti_proto_read_tables(module, node);
  TUTTI_TRY(tutti_node_list(list, &count));
  for (size_t i = 0; i < count; i++) {
    const tutti_node item = tutti_node_item(&list, i);
    const char *name;
    TUTTI_TRY(tutti_node_text(tutti_proto_field(&item, "name"), module->arena, &name));
    tutti_computation *computation = tutti_module_add(module, name);
    computation->json_path = tutti_arena_printf(module->arena, "%s%scomputations[%zu].instructions",
                                                inner.json ? inner.key : "", inner.json ? "." : "", i);
    TUTTI_TRY(add_by_id(computations, &item, computation));
  }
  for (size_t i = 0; i < count; i++) {
    const tutti_node item = tutti_node_item(&list, i);
    TUTTI_TRY(read_computation(&reader, &item, module->computations->pdata[i]));
  }
  return find_by_id(computations, tutti_proto_field(node, "entry_computation_id"), "a computation",
                    (void **)&module->entry);
}
