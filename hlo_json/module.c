/* Creates a module, adds computations and instructions to it, and answers queries about them. */
#include "hlo_json/module.h"

#include <string.h>

#include "hlo_json/opcode_spelling.h"

static void clear_computation(void *computation) {
  tutti_instruction_list *list = ((tutti_computation *)computation)->instructions;
  if (list->items != list->first) g_free(list->items);
}

static void append(tutti_instruction_list *list, tutti_instruction *instruction) {
  if (list->len >= G_N_ELEMENTS(list->first) &&
      (list->len & (list->len - 1)) == 0) { /* It is full at each power of two. */
    const bool is_first = list->items == list->first;
    list->items = g_renew(void *, is_first ? NULL : list->items, 2 * (size_t)list->len);
    if (is_first) memcpy(list->items, list->first, sizeof list->first);
  }
  list->items[list->len++] = instruction;
}

tutti_module *tutti_module_create(const char *file) {
  tutti_arena *arena = tutti_arena_create();
  tutti_module *module = tutti_arena_new(arena, tutti_module, 1);
  *module = (tutti_module){.arena = arena,
                           .file = tutti_arena_strdup(arena, file),
                           .name = "program",
                           .computations = g_ptr_array_new_with_free_func(clear_computation)};
  for (int i = 0; i < TUTTI_SOURCE_TABLES; i++)
    module->source_tables[i] = g_array_new(FALSE, FALSE, sizeof(tutti_span));
  return module;
}

int tutti_module_device_count(const tutti_module *module) { return tutti_grid_size(module->grid); }

void tutti_module_free(tutti_module *module) {
  if (!module) return;
  tutti_hash_set_clear(&module->opcodes);
  tutti_hash_set_clear(&module->interned);
  g_clear_pointer(&module->unknown_attributes, g_hash_table_unref);
  g_ptr_array_unref(module->computations);
  for (int i = 0; i < TUTTI_SOURCE_TABLES; i++) g_array_unref(module->source_tables[i]);
  tutti_arena_free(module->arena);
}

tutti_computation *tutti_module_add(tutti_module *module, const char *name) {
  tutti_computation *computation = tutti_arena_new(module->arena, tutti_computation, 1);
  *computation = (tutti_computation){.name = name,
                                     .module = module,
                                     .index = (int)module->computations->len,
                                     .instructions = tutti_arena_new(module->arena, tutti_instruction_list, 1)};
  computation->instructions->items = computation->instructions->first;
  g_ptr_array_add(module->computations, computation);
  return computation;
}

static bool is_in_kebab_case(const char *word) {
  while (g_ascii_islower(*word) || g_ascii_isdigit(*word) || *word == '-') word++;
  return !*word;
}

typedef struct opcode_info {
  tutti_span spelling;
  const char *opcode;
  tutti_opcode code, stem;
  tutti_hlo_kind kind;
  tutti_op op;
} opcode_info;

static bool is_spelled(const void *info, const void *spelling) {
  return tutti_spans_equal(((const opcode_info *)info)->spelling, *(const tutti_span *)spelling);
}

static const opcode_info *lookup_opcode(tutti_module *module, tutti_span spelling) {
  const uint64_t hash = tutti_hash_bytes(0, spelling.start, spelling.length);
  opcode_info *found = tutti_hash_set_find(&module->opcodes, hash, is_spelled, &spelling);
  if (found) return found;
  char *key = tutti_arena_strndup(module->arena, spelling.start, spelling.length);
  found = tutti_arena_new(module->arena, opcode_info, 1);
  found->spelling = (tutti_span){key, spelling.length};
  found->opcode = is_in_kebab_case(key) ? key : tutti_opcode_canonicalize(module->arena, key);
  found->code = tutti_opcode_named(found->opcode);
  found->stem = tutti_opcode_stem(found->opcode);
  found->kind = tutti_opcode_classify(found->opcode, &found->op);
  tutti_hash_set_add(&module->opcodes, hash, found);
  return found;
}

static tutti_instruction *add_instruction(tutti_computation *computation, const char *name, const opcode_info *info) {
  tutti_arena *arena = computation->module->arena;
  tutti_instruction *instruction = tutti_arena_new(arena, tutti_instruction, 1);
  instruction->name = name;
  instruction->opcode = info->opcode;
  instruction->code = info->code;
  instruction->stem = info->stem;
  instruction->kind = info->kind;
  instruction->parent = computation;
  instruction->index = instruction->line = (int)computation->instructions->len;
  if (tutti_is_collective(instruction)) {
    instruction->collective = tutti_arena_new(arena, tutti_hlo_collective, 1);
    *instruction->collective = (tutti_hlo_collective){.op = info->op, .dimension = -1};
  }
  append(computation->instructions, instruction);
  return instruction;
}

tutti_instruction *tutti_computation_add(tutti_computation *computation, const char *name, const char *opcode) {
  return add_instruction(computation, name, lookup_opcode(computation->module, (tutti_span){opcode, strlen(opcode)}));
}

tutti_instruction *tutti_computation_add_like(tutti_computation *computation, const char *name,
                                              const tutti_instruction *model) {
  const opcode_info info = {.opcode = model->opcode,
                            model->code,
                            model->stem,
                            model->kind,
                            tutti_is_collective(model) ? model->collective->op : 0};
  tutti_instruction *instruction = add_instruction(computation, name, &info);
  instruction->shape = model->shape;
  return instruction;
}

typedef struct interned {
  size_t length;
  char bytes[];
} interned;

static tutti_span bytes_of(const interned *copy) { return (tutti_span){copy->bytes, copy->length}; }

static bool is_copy_of(const void *copy, const void *bytes) {
  return tutti_spans_equal(bytes_of(copy), *(const tutti_span *)bytes);
}

tutti_span tutti_module_intern(tutti_module *module, tutti_span bytes) {
  const uint64_t hash = tutti_hash_bytes(0, bytes.start, bytes.length);
  interned *copy = tutti_hash_set_find(&module->interned, hash, is_copy_of, &bytes);
  if (copy) return bytes_of(copy);
  copy = tutti_arena_alloc(module->arena, sizeof *copy + bytes.length + 1, 1);
  memcpy(copy->bytes, bytes.start, copy->length = bytes.length);
  tutti_hash_set_add(&module->interned, hash, copy);
  return bytes_of(copy);
}

void tutti_instruction_set_attributes(tutti_instruction *instruction, const tutti_attribute *attributes, guint count) {
  const tutti_span list = {(const char *)attributes, count * sizeof *attributes};
  instruction->attribute_count = (int)count;
  instruction->attributes = count ? (const void *)tutti_module_intern(instruction->parent->module, list).start : NULL;
}

void tutti_instruction_set_operands(tutti_instruction *instruction, void *const *operands, guint count) {
  instruction->operand_count = (int)count;
  instruction->operands = tutti_arena_copy(tutti_arena_of(instruction), operands, count, sizeof(void *));
}

void tutti_instruction_add_callee(tutti_instruction *instruction, const char *role, tutti_computation *callee) {
  const size_t count = (size_t)instruction->callee_count++;
  if ((count & (count - 1)) == 0) { /* The capacity doubles at each power of two. */
    tutti_callee *callees = tutti_arena_new(tutti_arena_of(instruction), tutti_callee, MAX(2 * count, 1));
    instruction->callees = count ? memcpy(callees, instruction->callees, count * sizeof *callees) : callees;
  }
  instruction->callees[count] = (tutti_callee){role, callee};
}

tutti_error *tutti_literal_allocate(tutti_module *module, const tutti_shape *shape, tutti_literal *literal,
                                    char **out_data) {
  literal->shape = tutti_shape_plain(module->arena, shape);
  module->constant_bytes += literal->shape->bytes;
  if (module->constant_bytes > TUTTI_MAX_CONSTANT_BYTES)
    return tutti_invalid("the constants are larger than the limit of 256 MiB in all");
  literal->data = *out_data = tutti_arena_alloc(module->arena, (size_t)literal->shape->bytes, 1);
  return NULL;
}

tutti_error *tutti_module_count_group_ids(tutti_module *module, const tutti_groups *groups) {
  module->group_ids += groups ? tutti_groups_total(groups) : 0;
  if (module->group_ids <= TUTTI_MAX_GROUP_IDS) return NULL;
  return tutti_invalid("the distinct groups hold more than the limit of 2^26 ids in all");
}

char *tutti_frontend_attribute(const tutti_instruction *instruction, const char *key) {
  return tutti_attribute_member(tutti_instruction_attribute(instruction, "frontend_attributes"), key);
}

bool tutti_is_host_transfer(const tutti_instruction *instruction) {
  return tutti_attribute_is(tutti_instruction_attribute(instruction, "is_host_transfer"), NULL, "true");
}

bool tutti_is_call_or_fusion_start(const tutti_instruction *start) {
  return start->callee_count == 1 && start->kind == TUTTI_HLO_ASYNC_START &&
         (start->stem == TUTTI_OPCODE_CALL || start->stem == TUTTI_OPCODE_FUSION);
}

const tutti_shape *tutti_transferred_shape(const tutti_instruction *instruction) {
  const tutti_shape *shape = instruction->shape;
  return tutti_shape_is_tuple(shape) && shape->rank ? shape->members[0] : shape;
}

const tutti_computation *tutti_conditional_branch(const tutti_instruction *conditional, int index) {
  if (strcmp(conditional->callees[index].role, "branch_computations") == 0)
    return conditional->callees[index].computation;
  return index < 2 ? tutti_instruction_callee(conditional, index ? "false_computation" : "true_computation") : NULL;
}

const tutti_computation *tutti_instruction_callee(const tutti_instruction *instruction, const char *role) {
  for (int i = 0; i < instruction->callee_count; i++)
    if (strcmp(instruction->callees[i].role, role) == 0) return instruction->callees[i].computation;
  return NULL;
}

const tutti_instruction *tutti_wrapped_collective(const tutti_instruction *start) {
  const tutti_computation *body =
      tutti_instruction_is(start, TUTTI_OPCODE_ASYNC_START) ? tutti_instruction_callee(start, "calls") : NULL;
  const bool is_alone = body && (int)body->instructions->len == body->parameter_count + 1;
  return is_alone && body->root->kind == TUTTI_HLO_COLLECTIVE ? body->root : NULL;
}

tutti_group_mode tutti_collective_mode(const tutti_hlo_collective *collective) {
  return tutti_group_mode_of(collective->op, collective->has_channel, collective->use_global_device_ids);
}

const tutti_shape *tutti_result_shape(const tutti_instruction *instruction) {
  const tutti_shape *shape = instruction->shape;
  if (instruction->kind == TUTTI_HLO_COLLECTIVE || tutti_instruction_is(instruction, TUTTI_OPCODE_ALL_REDUCE_START))
    return shape;
  return shape && tutti_shape_is_tuple(shape) && shape->rank >= 2 ? shape->members[1] : NULL;
}

tutti_error *tutti_instruction_locate(const tutti_instruction *instruction, tutti_error *error) {
  if (!error) return NULL;
  const char *file = instruction->parent->module->file, *path = instruction->parent->json_path;
  if (path) return tutti_error_prefix(error, "%s: %s[%d]: %s", file, path, instruction->line, instruction->name);
  return tutti_error_prefix(error, "%s:%d:%d: %s", file, instruction->line, instruction->column, instruction->name);
}
