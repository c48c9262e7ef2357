/* Reads XLA's HloModuleProto, alone or inside an HloProto, from binary protobuf or from protobuf JSON. */

#include "hlo_json/proto/json_stream.h"
#include "hlo_json/proto/proto.h"
#include "hlo_json/readers.h"

/* The high 32 bits of an instruction's id are its computation's id, and references may omit them. */
typedef struct id_entry {
  uint32_t id;
  guint index; /* In the list as written. */
  void *object;
} id_entry;

typedef struct reader {
  tutti_proto_reader shared;
  tutti_json_stream *stream;
  GArray *computations, *instructions; /* Of id_entry. `instructions` covers one computation, as does the next. */
  GArray *operand_ids;                 /* Those of each instruction in turn, with its control predecessors. */
  GHashTable *sequences;               /* By the computation's id. */
  GPtrArray *unknown_keys;
} reader;

static int compare_ids(const void *a, const void *b) {
  return TUTTI_COMPARE(((const id_entry *)a)->id, ((const id_entry *)b)->id);
}

static void add_id(GArray *table, int64_t id, void *object) {
  const id_entry entry = {(uint32_t)id, table->len, object};
  g_array_append_val(table, entry);
}

/* Prepares the table for find_by_id(). The ids usually ascend already. */
static tutti_error *sort_ids(GArray *table, const tutti_node *list) {
  const id_entry *entries = (id_entry *)table->data;
  guint sorted = 1;
  while (sorted < table->len && entries[sorted - 1].id < entries[sorted].id) sorted++;
  if (sorted >= table->len) return NULL;
  g_array_sort(table, compare_ids);
  for (guint i = 1; i < table->len; i++) {
    if (entries[i - 1].id != entries[i].id) continue;
    const tutti_node item = tutti_proto_item(list, entries[i].index);
    return tutti_node_locate(tutti_proto_field(&item, "id"),
                             tutti_invalid("expected a new id, found %u again", entries[i].id));
  }
  return NULL;
}

static tutti_error *find_by_id(const GArray *table, tutti_node node, int64_t id, const char *what, void *out_object) {
  const id_entry key = {.id = (uint32_t)id};
  const id_entry *found = id < 0 ? NULL : bsearch(&key, table->data, table->len, sizeof key, compare_ids);
  if (!found)
    return tutti_assume_error(
        tutti_node_locate(node, tutti_invalid("expected the id of %s, found %" PRId64, what, id)));
  *(void **)out_object = found->object;
  return NULL;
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

/* An operand may come later in the list, so link_operands() resolves the ids. */
static tutti_error *read_references(reader *reader, const tutti_node *node, const Tutti__Instruction *proto,
                                    tutti_instruction *instruction) {
  instruction->operand_count = (int)proto->n_operand_ids;
  instruction->predecessor_count = (int)proto->n_control_predecessor_ids;
  g_array_append_vals(reader->operand_ids, proto->operand_ids, (guint)proto->n_operand_ids);
  g_array_append_vals(reader->operand_ids, proto->control_predecessor_ids, (guint)proto->n_control_predecessor_ids);
  if (tutti_is_update_or_done(instruction)) return NULL; /* Older XLA repeats the start's callee. */
  const tutti_node list = tutti_proto_field(node, "called_computation_ids");
  for (size_t i = 0; i < proto->n_called_computation_ids; i++) {
    tutti_computation *callee;
    TUTTI_TRY(find_by_id(reader->computations, tutti_proto_item(&list, i), proto->called_computation_ids[i],
                         "a computation", &callee));
    tutti_instruction_add_callee(instruction, callee_role(instruction, i), callee);
  }
  return NULL;
}

static tutti_error *link_operands(const reader *reader, const tutti_node *list, const tutti_computation *computation) {
  guint next = 0;
  for (guint i = 0; i < computation->instructions->len; i++) {
    tutti_instruction *instruction = tutti_instruction_at(computation, i);
    const tutti_node item = tutti_proto_item(list, i), node = tutti_node_label(&item, instruction->name),
                     operands = tutti_proto_field(&node, "operand_ids"),
                     predecessors = tutti_proto_field(&node, "control_predecessor_ids");
    const size_t count = (size_t)instruction->operand_count, all = count + (size_t)instruction->predecessor_count;
    instruction->operands = tutti_arena_new(computation->module->arena, tutti_instruction *, all);
    for (size_t k = 0; k < all; k++)
      TUTTI_TRY(find_by_id(
          reader->instructions, k < count ? tutti_proto_item(&operands, k) : tutti_proto_item(&predecessors, k - count),
          g_array_index(reader->operand_ids, int64_t, next++), "an instruction", &instruction->operands[k]));
  }
  return NULL;
}

static tutti_error *read_fields(reader *reader, const tutti_node *node, const Tutti__Instruction *proto,
                                tutti_instruction *instruction) {
  tutti_proto_reader *shared = &reader->shared;
  TUTTI_TRY(tutti_proto_shape(shared, tutti_proto_field(node, "shape"), proto->shape, &instruction->shape));
  TUTTI_TRY(read_references(reader, node, proto, instruction));
  g_array_set_size(shared->attributes, 0);
  TUTTI_TRY(tutti_proto_add_attributes(shared, node, proto, instruction));
  TUTTI_TRY(tutti_node_locate(*node, tutti_proto_check_fields(shared, node, proto, reader->unknown_keys, instruction)));
  tutti_instruction_set_attributes(instruction, (void *)shared->attributes->data, shared->attributes->len);
  if (tutti_is_collective(instruction)) return tutti_proto_collective(shared, node, proto, instruction);
  if (instruction->kind == TUTTI_HLO_CONSTANT)
    return tutti_proto_literal(shared, tutti_proto_field(node, "literal"), proto->literal, instruction);
  const bool is_parameter = instruction->kind == TUTTI_HLO_PARAMETER;
  const int64_t number = is_parameter ? proto->parameter_number : proto->tuple_index;
  instruction->number = (int)number;
  return tutti_proto_check_int(tutti_proto_field(node, is_parameter ? "parameter_number" : "tuple_index"), number,
                               INT32_MAX);
}

static tutti_error *require_text(const tutti_node *message, const char *field, const char *text) {
  return *text ? NULL : tutti_node_expected(tutti_proto_field(message, field), "a string");
}

/* *out_json keeps the JSON that the message points into. */
static tutti_error *unpack_instruction(reader *reader, tutti_node *item, ProtobufCBinaryData bytes, json_t **out_json,
                                       const Tutti__Instruction **out_proto) {
  tutti_proto_pool *pool = reader->shared.pool;
  tutti_proto_pool_reset(pool);
  if (!pool->is_json) return tutti_proto_unpack(pool, *item, bytes, &tutti__instruction__descriptor, out_proto);
  TUTTI_TRY(tutti_json_stream_parse(reader->stream, (json_t *)bytes.data, out_json));
  item->json = *out_json;
  const char *name;
  TUTTI_TRY(tutti_node_string(tutti_node_key(item, "name"), &name));
  g_ptr_array_set_size(reader->unknown_keys, 0);
  return tutti_proto_from_json(pool, tutti_node_label(item, name), &tutti__instruction__descriptor,
                               reader->unknown_keys, out_proto);
}

static tutti_error *read_instruction(reader *reader, tutti_node item, ProtobufCBinaryData bytes,
                                     tutti_computation *computation) {
  g_autoptr(json_t) json = NULL;
  const Tutti__Instruction *proto;
  TUTTI_TRY(unpack_instruction(reader, &item, bytes, &json, &proto));
  TUTTI_TRY(require_text(&item, "name", proto->name));
  TUTTI_TRY(require_text(&item, "opcode", proto->opcode));
  tutti_instruction *instruction =
      tutti_computation_add(computation, tutti_arena_strdup(computation->module->arena, proto->name), proto->opcode);
  add_id(reader->instructions, proto->id, instruction);
  const tutti_node node = tutti_node_label(&item, instruction->name);
  return read_fields(reader, &node, proto, instruction);
}

/* HLO text lists instructions in schedule order, but the proto stores the schedule separately. */
static tutti_error *apply_schedule(const reader *reader, const tutti_node *node, const Tutti__Sequence *sequence,
                                   tutti_computation *computation) {
  const tutti_node schedule = tutti_node_label(node, "its schedule"),
                   ids = tutti_proto_field(&schedule, "instruction_ids");
  const guint count = computation->instructions->len;
  if (!sequence || !sequence->n_instruction_ids) return NULL;
  if (sequence->n_instruction_ids != count)
    return tutti_node_locate(ids, tutti_invalid("expected the %u instructions of %s, found %zu", count,
                                                computation->name, sequence->n_instruction_ids));
  for (guint i = 0; i < count; i++) {
    tutti_instruction *next;
    TUTTI_TRY(find_by_id(reader->instructions, tutti_proto_item(&ids, i), sequence->instruction_ids[i],
                         "an instruction", &next));
    if (next->index < (int)i)
      return tutti_node_locate(tutti_proto_item(&ids, i),
                               tutti_invalid("expected each instruction once, found %s again", next->name));
    tutti_instruction *displaced = tutti_instruction_at(computation, i);
    computation->instructions->items[displaced->index = next->index] = displaced;
    computation->instructions->items[next->index = (int)i] = next;
  }
  return NULL;
}

static tutti_error *read_computation(reader *reader, tutti_node node, const Tutti__Computation *proto,
                                     tutti_computation *computation) {
  const tutti_node list = tutti_proto_field(&node, "instructions");
  if (!proto->n_instructions) return tutti_node_expected(list, "a list of instructions");
  g_array_set_size(reader->instructions, 0);
  g_array_set_size(reader->operand_ids, 0);
  for (size_t i = 0; i < proto->n_instructions; i++)
    TUTTI_TRY(read_instruction(reader, tutti_proto_item(&list, i), proto->instructions[i], computation));
  TUTTI_TRY(sort_ids(reader->instructions, &list));
  TUTTI_TRY(link_operands(reader, &list, computation));
  TUTTI_TRY(find_by_id(reader->instructions, tutti_proto_field(&node, "root_id"), proto->root_id, "an instruction",
                       &computation->root));
  return apply_schedule(reader, &node, g_hash_table_lookup(reader->sequences, &proto->id), computation);
}

static tutti_error *read_header(reader *reader, const tutti_node *node, const Tutti__Module *proto) {
  tutti_module *module = reader->shared.module;
  const tutti_node counts = tutti_proto_field(node, "device_assignment"), list = tutti_proto_field(node, "payloads");
  if (*proto->name) module->name = tutti_arena_strdup(module->arena, proto->name);
  if (proto->device_assignment)
    module->grid = (tutti_grid){proto->device_assignment->replica_count, proto->device_assignment->computation_count};
  TUTTI_TRY(
      tutti_proto_check_int(tutti_proto_field(&counts, "replica_count"), module->grid.replicas, TUTTI_MAX_DEVICES));
  TUTTI_TRY(tutti_proto_check_int(tutti_proto_field(&counts, "computation_count"), module->grid.partitions,
                                  TUTTI_MAX_DEVICES));
  module->is_scheduled = proto->schedule && proto->schedule->n_sequences;
  for (size_t i = 0; module->is_scheduled && i < proto->schedule->n_sequences; i++)
    g_hash_table_insert(reader->sequences, &proto->schedule->sequences[i]->key, proto->schedule->sequences[i]->value);
  tutti_span *payloads = tutti_arena_new(module->arena, tutti_span, proto->n_payloads);
  for (size_t i = 0; i < proto->n_payloads; i++)
    TUTTI_TRY(tutti_proto_bytes(reader->shared.pool, tutti_proto_item(&list, i), proto->payloads[i], module->arena,
                                &payloads[i]));
  reader->shared.payloads = payloads;
  reader->shared.payload_count = proto->n_payloads;
  tutti_proto_read_tables(&reader->shared, proto);
  return NULL;
}

/* Binary protobuf that ends between two fields is still valid. The entry's name comes before the computations, and its
 * id after them. So without the id, which then reads as 0, another computation could pass for the entry. */
static bool has_lost_entry_id(const Tutti__Module *proto) {
  if (proto->entry_computation_id || !*proto->entry_computation_name) return false;
  for (size_t i = 0; i < proto->n_computations; i++)
    if (!proto->computations[i]->id) return !g_str_equal(proto->computations[i]->name, proto->entry_computation_name);
  return true;
}

static tutti_error *read_computations(reader *reader, const tutti_node *node, const Tutti__Module *proto) {
  tutti_module *module = reader->shared.module;
  const tutti_node list = tutti_proto_field(node, "computations");
  if (!proto->n_computations) return tutti_node_expected(list, "the computations of an HloModuleProto");
  if (!reader->shared.pool->is_json && has_lost_entry_id(proto))
    return tutti_node_locate(*node, tutti_invalid("the binary protobuf is cut off before the id of its entry, %.80s",
                                                  proto->entry_computation_name));
  for (size_t i = 0; i < proto->n_computations; i++) {
    const tutti_node item = tutti_proto_item(&list, i);
    TUTTI_TRY(require_text(&item, "name", proto->computations[i]->name));
    tutti_computation *computation =
        tutti_module_add(module, tutti_arena_strdup(module->arena, proto->computations[i]->name));
    computation->json_path = tutti_arena_printf(module->arena, "%s%scomputations[%zu].instructions",
                                                node->parent ? node->key : "", node->parent ? "." : "", i);
    add_id(reader->computations, proto->computations[i]->id, computation);
  }
  TUTTI_TRY(sort_ids(reader->computations, &list));
  for (size_t i = 0; i < proto->n_computations; i++)
    TUTTI_TRY(
        read_computation(reader, tutti_proto_item(&list, i), proto->computations[i], module->computations->pdata[i]));
  return find_by_id(reader->computations, tutti_proto_field(node, "entry_computation_id"), proto->entry_computation_id,
                    "a computation", &module->entry);
}

static tutti_error *read_module(tutti_module *module, const tutti_node *node, const Tutti__Module *proto, bool is_json,
                                tutti_json_stream *stream) {
  if (!proto) return tutti_node_expected(*node, "an HloModuleProto");
  g_auto(tutti_proto_pool) pool;
  tutti_proto_pool_init(&pool, is_json);
  g_autoptr(GHashTable) shapes = tutti_proto_cache_create(), groups = tutti_proto_cache_create(),
                        sequences = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GArray) attributes = g_array_new(FALSE, FALSE, sizeof(tutti_attribute)),
                    computations = g_array_new(FALSE, FALSE, sizeof(id_entry)),
                    instructions = g_array_new(FALSE, FALSE, sizeof(id_entry)),
                    operand_ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GPtrArray) unknown_keys = g_ptr_array_new();
  reader reader = {{module, &pool, shapes, groups, attributes, text, NULL, 0},
                   stream,
                   computations,
                   instructions,
                   operand_ids,
                   sequences,
                   unknown_keys};
  TUTTI_TRY(read_header(&reader, node, proto));
  return read_computations(&reader, node, proto);
}

tutti_error *tutti_read_proto_json(tutti_module *module, json_t *json, tutti_json_stream *stream) {
  const tutti_node root = tutti_node_root(json, module->file);
  const tutti_node inner = tutti_node_key(&root, json_object_get(json, "hlo_module") ? "hlo_module" : "hloModule");
  const tutti_node *node = inner.json ? &inner : &root;
  g_auto(tutti_proto_pool) pool;
  tutti_proto_pool_init(&pool, true);
  const Tutti__Module *proto;
  TUTTI_TRY(tutti_proto_from_json(&pool, *node, &tutti__module__descriptor, NULL, &proto));
  return read_module(module, node, proto, true, stream);
}

tutti_error *tutti_read_binary_proto(tutti_module *module, const char *bytes, size_t size, tutti_binary_format format) {
  const tutti_node root = tutti_node_root(NULL, module->file), inner = tutti_proto_field(&root, "hlo_module");
  g_auto(tutti_proto_pool) pool;
  tutti_proto_pool_init(&pool, false);
  void *message;
  TUTTI_TRY(tutti_proto_unpack(&pool, root, tutti_proto_wire(bytes, size),
                               format == TUTTI_BINARY_MODULE ? &tutti__module__descriptor
                               : format == TUTTI_BINARY_HLO  ? &tutti__hlo__descriptor
                                                             : &tutti__snapshot__descriptor,
                               &message));
  if (format == TUTTI_BINARY_MODULE) return read_module(module, &root, message, false, NULL);
  const Tutti__Hlo *hlo = format == TUTTI_BINARY_HLO ? message : ((Tutti__Snapshot *)message)->hlo;
  return read_module(module, &inner, hlo ? hlo->hlo_module : NULL, false, NULL);
}
