/* Reads tutti JSON. It uses HLO's opcodes and attribute names, and may leave shapes and reducers to be inferred. */
#include <string.h>

#include "base/names.h"
#include "hlo_json/group_forms.h"
#include "hlo_json/json/keys.h"
#include "hlo_json/opcode_spelling.h"
#include "hlo_json/readers.h"

typedef struct reader {
  tutti_module *module;
  GHashTable *computations, *instructions, *groups; /* Keyed by name, name and JSON text. */
  int parameters;                                   /* Seen so far in this computation. */
} reader;

static int by_text(const void *a, const void *b) { return strcmp(*(const char *const *)a, *(const char *const *)b); }

static tutti_error *find_by_name(GHashTable *table, tutti_node node, const char *what, void **out_found) {
  const char *name;
  TUTTI_TRY(tutti_node_string(node, &name));
  *out_found = g_hash_table_lookup(table, name);
  if (*out_found) return NULL;
  guint count;
  g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(table, &count);
  qsort(names, count, sizeof *names, by_text);
  return tutti_node_locate(node, tutti_unknown_name(what, names, name));
}

static tutti_error *read_groups(const reader *reader, tutti_node node, const tutti_groups **out_groups) {
  g_autofree char *spelling = tutti_json_to_text(node.json);
  if (g_hash_table_lookup_extended(reader->groups, spelling, NULL, (void **)out_groups)) return NULL;
  if (json_is_string(node.json)) {
    tutti_scanner scanner = tutti_scan_string(json_string_value(node.json));
    TUTTI_TRY(tutti_node_locate(node, tutti_groups_scan(&scanner, reader->module->arena, out_groups)));
    TUTTI_TRY(tutti_node_locate(node, tutti_scan_end(&scanner)));
  } else {
    TUTTI_TRY(tutti_node_groups(node, reader->module->arena, out_groups));
  }
  g_hash_table_insert(reader->groups, g_steal_pointer(&spelling), (void *)*out_groups);
  return tutti_node_locate(node, tutti_module_count_group_ids(reader->module, *out_groups));
}

static tutti_error *read_collective(const reader *reader, const tutti_node *node, tutti_hlo_collective *collective) {
  const tutti_node groups = tutti_node_key(node, "replica_groups"), pairs = tutti_node_key(node, "source_target_pairs");
  const tutti_node channel = tutti_node_key(node, "channel_id"),
                   global_ids = tutti_node_key(node, "use_global_device_ids");
  const tutti_node dimensions = tutti_node_key(node, "dimensions");
  if (groups.json) TUTTI_TRY(read_groups(reader, groups, &collective->groups));
  if (collective->groups && collective->groups->count == 0) collective->groups = NULL;
  if (pairs.json) TUTTI_TRY(read_groups(reader, pairs, &collective->pairs));
  collective->has_channel = channel.json != NULL;
  if (channel.json) TUTTI_TRY(tutti_node_int(channel, 0, INT64_MAX, &collective->channel_id));
  if (global_ids.json) TUTTI_TRY(tutti_node_bool(global_ids, &collective->use_global_device_ids));
  const tutti_node dynamic_root = tutti_node_key(node, "has_dynamic_root");
  if (dynamic_root.json) TUTTI_TRY(tutti_node_bool(dynamic_root, &collective->has_dynamic_root));
  if (!dimensions.json) return NULL;
  if (json_array_size(dimensions.json) != 1)
    return tutti_node_expected(dimensions, "a list of one dimension, such as [0]");
  return tutti_node_int32(tutti_node_item(&dimensions, 0), 0, TUTTI_MAX_RANK, &collective->dimension);
}

static tutti_error *read_reducer(const tutti_node *node, tutti_instruction *instruction, bool *out_is_mean) {
  static const char *const names[] = {"sum", "product", "min", "max", "and", "or", "xor", "mean", NULL};
  const tutti_node reduce = tutti_node_key(node, "reduce");
  if (!reduce.json) return NULL;
  if (tutti_node_key(node, "to_apply").json)
    return tutti_node_locate(*node, tutti_invalid("expected either reduce or to_apply, found both"));
  const tutti_reducer by_opcode =
      tutti_reducer_of_opcode(tutti_opcode_spelled(json_is_string(reduce.json) ? json_string_value(reduce.json) : ""));
  int index = (int)by_opcode - TUTTI_SUM;
  if (by_opcode == TUTTI_OTHER_REDUCER) TUTTI_TRY(tutti_node_name(reduce, "reducer", names, &index));
  const bool is_mean = strcmp(names[index], "mean") == 0;
  if (is_mean && !tutti_is_collective(instruction))
    return tutti_node_expected(reduce, "a reducer other than mean, which is for collectives");
  instruction->reducer = tutti_opcode_of_reducer((tutti_reducer)(TUTTI_SUM + (is_mean ? 0 : index)));
  *out_is_mean = is_mean;
  return NULL;
}

static tutti_error *read_references(const reader *reader, const tutti_node *node, tutti_instruction *instruction) {
  const tutti_node operands = tutti_node_key(node, "operands");
  size_t count = 0;
  if (operands.json) TUTTI_TRY(tutti_node_list(operands, &count));
  instruction->operand_count = (int)count;
  const tutti_node predecessors = tutti_node_key(node, "control-predecessors");
  size_t others = 0;
  if (predecessors.json) TUTTI_TRY(tutti_node_list(predecessors, &others));
  instruction->predecessor_count = (int)others;
  instruction->operands = tutti_arena_new(reader->module->arena, tutti_instruction *, count + others);
  for (size_t i = 0; i < count + others; i++)
    TUTTI_TRY(find_by_name(reader->instructions,
                           i < count ? tutti_node_item(&operands, i) : tutti_node_item(&predecessors, i - count),
                           "instruction", (void **)&instruction->operands[i]));
  for (const char *const *role = tutti_callee_roles; *role; role++) {
    const tutti_node names = tutti_node_key(node, *role);
    const bool is_list = json_is_array(names.json);
    for (size_t i = 0; i < (is_list ? json_array_size(names.json) : names.json != NULL); i++) {
      void *callee;
      TUTTI_TRY(
          find_by_name(reader->computations, is_list ? tutti_node_item(&names, i) : names, "computation", &callee));
      tutti_instruction_add_callee(instruction, *role, callee);
    }
  }
  return NULL;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const tutti_attribute *)a)->name.start, ((const tutti_attribute *)b)->name.start);
}

/* Sorts the attributes, because the order of JSON keys must not affect the plan. */
static void store_attributes(tutti_arena *arena, json_t *json, tutti_instruction *instruction) {
  static const char *const structure[] = {"name", "op", "shape", "operands", "value", NULL};
  tutti_attribute *attributes = tutti_arena_new(arena, tutti_attribute, json_object_size(json));
  instruction->attributes = attributes;
  const char *key;
  json_t *value;
  json_object_foreach (json, key, value) {
    if (!json_is_null(value) && tutti_name_index(structure, key) < 0)
      attributes[instruction->attribute_count++] = tutti_attribute_from_json(arena, key, value);
  }
  qsort(attributes, (size_t)instruction->attribute_count, sizeof *attributes, by_name);
}

static tutti_error *read_instruction_fields(reader *reader, const tutti_node *item, tutti_instruction *instruction) {
  const tutti_node node = tutti_node_label(item, instruction->name);
  TUTTI_TRY(tutti_check_instruction_keys(node, instruction));
  const tutti_node shape = tutti_node_key(&node, "shape"), number = tutti_node_key(&node, "parameter_number");
  const tutti_node trip_count = tutti_node_key(&node, "trip_count");
  if (shape.json || instruction->kind == TUTTI_HLO_CONSTANT)
    TUTTI_TRY(tutti_node_shape(shape, reader->module->arena, &instruction->shape));
  if (trip_count.json) TUTTI_TRY(tutti_node_int(trip_count, 0, INT64_MAX, &(int64_t){0}));
  TUTTI_TRY(read_references(reader, &node, instruction));
  bool is_mean = false;
  TUTTI_TRY(read_reducer(&node, instruction, &is_mean));
  if (tutti_is_collective(instruction))
    TUTTI_TRY(tutti_node_scale(node, is_mean, reader->module->arena, &instruction->collective->scale));
  store_attributes(reader->module->arena, node.json, instruction);
  if (tutti_is_collective(instruction)) return read_collective(reader, &node, instruction->collective);
  switch (instruction->kind) {
    case TUTTI_HLO_CONSTANT: return tutti_literal_from_json(tutti_node_key(&node, "value"), instruction);
    case TUTTI_HLO_GET_TUPLE_ELEMENT:
      return tutti_node_int32(tutti_node_key(&node, "index"), 0, INT32_MAX, &instruction->number);
    case TUTTI_HLO_PARAMETER:
      instruction->number = reader->parameters++;
      return number.json ? tutti_node_int32(number, 0, INT32_MAX, &instruction->number) : NULL;
    default: return NULL;
  }
}

static tutti_error *declare(const reader *reader, const tutti_node *item, tutti_computation *computation) {
  tutti_arena *arena = reader->module->arena;
  const char *name, *opcode;
  if (!json_object_get(item->json, "name") || !json_object_get(item->json, "op"))
    TUTTI_TRY(tutti_node_respell(*item, (const char *[]){"name", "op", NULL}));
  TUTTI_TRY(tutti_node_text(tutti_node_key(item, "name"), arena, &name));
  const tutti_node node = tutti_node_label(item, name), op = tutti_node_key(&node, "op");
  if (!op.json) return tutti_node_expected(op, "an opcode such as \"all-reduce\"");
  TUTTI_TRY(tutti_node_text(op, arena, &opcode));
  if (!tutti_opcode_exists(opcode)) {
    opcode = tutti_opcode_canonicalize(arena, opcode);
    if (!tutti_opcode_exists(opcode))
      return tutti_node_locate(op, tutti_unknown_name("opcode", tutti_opcode_names, opcode));
  }
  const tutti_instruction *duplicate = g_hash_table_lookup(reader->instructions, name);
  if (duplicate)
    return tutti_node_locate(node,
                             tutti_invalid("expected a new name, found that of instruction %d", duplicate->index));
  computation->root = tutti_computation_add(computation, name, opcode);
  g_hash_table_insert(reader->instructions, (void *)name, computation->root);
  return NULL;
}

/* The last instruction is the root. If it has a user, the list is unordered, and the root is the instruction without
 * users. */
static tutti_error *find_root(tutti_node list, tutti_computation *computation) {
  const guint count = computation->instructions->len;
  g_autofree bool *is_used = g_new0(bool, count);
  for (guint i = 0; i < count; i++) {
    const tutti_instruction *user = tutti_instruction_at(computation, i);
    for (int k = 0; k < user->operand_count; k++) is_used[user->operands[k]->index] = true;
  }
  if (!is_used[count - 1]) return NULL;
  const tutti_instruction *last = computation->root;
  for (guint i = 0; i < count; i++) {
    tutti_instruction *unused = tutti_instruction_at(computation, i);
    if (is_used[i] || unused->kind == TUTTI_HLO_PARAMETER || unused->kind == TUTTI_HLO_CONSTANT) continue;
    if (computation->root != last)
      return tutti_node_locate(
          list, tutti_invalid("the last instruction, %s, is an operand, and both %s and %s could be the result; put "
                              "the result last",
                              last->name, computation->root->name, unused->name));
    computation->root = unused;
  }
  return NULL;
}

static tutti_error *read_computation(reader *reader, tutti_node list, tutti_computation *computation) {
  const size_t count = json_array_size(list.json);
  if (count == 0) return tutti_node_expected(list, "a list of instructions");
  g_hash_table_remove_all(reader->instructions);
  reader->parameters = 0;
  for (size_t i = 0; i < count; i++) {
    const tutti_node item = tutti_node_item(&list, i);
    TUTTI_TRY(declare(reader, &item, computation));
  }
  for (size_t i = 0; i < count; i++) {
    const tutti_node item = tutti_node_item(&list, i);
    TUTTI_TRY(read_instruction_fields(reader, &item, tutti_instruction_at(computation, (guint)i)));
  }
  return find_root(list, computation);
}

static tutti_error *read_header(tutti_module *module, const tutti_node *root) {
  TUTTI_TRY(tutti_node_only_keys(*root, (const char *[]){"name", "replicas", "partitions", "instructions",
                                                         "computations", "input_output_alias", NULL}));
  const tutti_node aliases = tutti_node_key(root, "input_output_alias");
  if (aliases.json) TUTTI_TRY(tutti_node_text(aliases, module->arena, &module->alias_text));
  const tutti_node name = tutti_node_key(root, "name"), replicas = tutti_node_key(root, "replicas"),
                   partitions = tutti_node_key(root, "partitions");
  if (name.json) TUTTI_TRY(tutti_node_text(name, module->arena, &module->name));
  if (replicas.json) TUTTI_TRY(tutti_node_int32(replicas, 1, TUTTI_MAX_DEVICES, &module->grid.replicas));
  return partitions.json ? tutti_node_int32(partitions, 1, TUTTI_MAX_DEVICES, &module->grid.partitions) : NULL;
}

tutti_error *tutti_read_tutti_json(tutti_module *module, json_t *json) {
  module->is_tutti_json = true;
  const tutti_node root = tutti_node_root(json, module->file);
  module->is_scheduled = true;
  TUTTI_TRY(read_header(module, &root));
  const tutti_node named = tutti_node_key(&root, "computations");
  if (named.json) TUTTI_TRY(tutti_node_object(named));
  g_autoptr(GHashTable) computations = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) instructions = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  reader reader = {module, computations, instructions, groups, 0};
  const char *name;
  json_t *list;
  json_object_foreach (named.json, name, list) {
    tutti_computation *computation = tutti_module_add(module, tutti_arena_strdup(module->arena, name));
    computation->json_path = tutti_arena_printf(module->arena, "computations.%s", name);
    g_hash_table_insert(computations, (void *)computation->name, computation);
  }
  for (guint i = 0; i < module->computations->len; i++) {
    tutti_computation *computation = module->computations->pdata[i];
    TUTTI_TRY(read_computation(&reader, tutti_node_key(&named, computation->name), computation));
  }
  module->entry = tutti_module_add(module, module->name);
  module->entry->json_path = "instructions";
  return read_computation(&reader, tutti_node_key(&root, "instructions"), module->entry);
}
