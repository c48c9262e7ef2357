/* Records unknown attributes, and lists those that could affect communication. */
#include "hlo_json/verify/unknown_attributes.h"

#include <string.h>

#include "hlo_json/verify/async_chains.h"

enum { MAX_LIST_LENGTH = 200 };

static bool is_send_or_recv(const tutti_instruction *instruction) {
  return instruction->stem == TUTTI_OPCODE_SEND || instruction->stem == TUTTI_OPCODE_RECV;
}

bool tutti_checks_attribute_names(const tutti_instruction *instruction) {
  if (tutti_is_collective(instruction) || is_send_or_recv(instruction)) return true;
  if (!tutti_is_start(instruction) && !tutti_is_update_or_done(instruction)) return false;
  switch (instruction->stem) {
    case TUTTI_OPCODE_UNKNOWN: return instruction->code != TUTTI_OPCODE_UNKNOWN; /* async-start, -update or -done. */
    case TUTTI_OPCODE_CALL:
    case TUTTI_OPCODE_CONDITIONAL:
    case TUTTI_OPCODE_FUSION:
    case TUTTI_OPCODE_WHILE: return true;
    default: return tutti_name_index(tutti_op_names, tutti_opcode_name(instruction->stem)) >= 0;
  }
}

/* An instruction that is rewritten may move, but its name does not. */
static const char *unknown_names(const tutti_instruction *instruction) {
  return instruction->has_unknown_attributes
             ? g_hash_table_lookup(instruction->parent->module->unknown_attributes, instruction->name)
             : NULL;
}

tutti_error *tutti_add_unknown_attribute(tutti_instruction *instruction, const char *what, const char *const *known,
                                         const char *name) {
  if (tutti_nearest_name(known, name)) return tutti_unknown_name(what, known, name);
  tutti_module *module = instruction->parent->module;
  const char *list = unknown_names(instruction);
  if (list && strlen(list) >= MAX_LIST_LENGTH) return NULL;
  if (!module->unknown_attributes) module->unknown_attributes = g_hash_table_new(NULL, NULL);
  instruction->has_unknown_attributes = true;
  g_hash_table_insert(module->unknown_attributes, (void *)instruction->name,
                      tutti_arena_printf(module->arena, "%s%s\"%.80s\"", list ? list : "", list ? " and " : "", name));
  return NULL;
}

tutti_error *tutti_append_unknown_attributes(const tutti_instruction *instruction, tutti_error *error) {
  if (!error || !instruction->has_unknown_attributes) return error;
  g_autoptr(tutti_error) cause = error;
  return tutti_invalid("%s; it also has unknown attributes: %s", tutti_error_message(cause),
                       unknown_names(instruction));
}

/* `callee_communicates` has a flag for each computation. */
static bool communicates(const tutti_instruction *instruction, const bool *callee_communicates) {
  if (tutti_is_update_or_done(instruction)) return false; /* Its start decides. */
  if (tutti_is_collective(instruction)) return true;
  if (is_send_or_recv(instruction)) return !tutti_is_host_transfer(instruction);
  for (int i = 0; i < instruction->callee_count; i++)
    if (callee_communicates[instruction->callees[i].computation->index]) return true;
  return false;
}

static bool *find_communicating_computations(const tutti_module *module) {
  bool *flags = g_new0(bool, module->computations->len);
  for (guint c = 0; c < module->computations->len; c++) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; !flags[c] && i < computation->instructions->len; i++)
      flags[c] = communicates(tutti_instruction_at(computation, i), flags);
  }
  return flags;
}

static const tutti_instruction *start_of(const tutti_instruction *instruction) {
  while (tutti_is_update_or_done(instruction)) instruction = tutti_async_producer(instruction);
  return instruction;
}

const char *tutti_list_unknown_attributes(const tutti_module *module, tutti_arena *arena) {
  if (!module->unknown_attributes) return NULL;
  g_autofree bool *callee_communicates = find_communicating_computations(module);
  g_autofree bool *is_reached = g_new0(bool, module->computations->len);
  g_autoptr(GString) list = g_string_new(NULL);
  int unlisted = 0;
  is_reached[module->entry->index] = true;
  for (int c = module->entry->index; c >= 0; c--) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; is_reached[c] && i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      for (int k = 0; k < each->callee_count; k++) is_reached[each->callees[k].computation->index] = true;
      if (!each->has_unknown_attributes || !communicates(start_of(each), callee_communicates)) continue;
      if (list->len < MAX_LIST_LENGTH)
        g_string_append_printf(list, "%s%s on %s", list->len ? ", " : "", unknown_names(each), each->name);
      else
        unlisted++;
    }
  }
  if (unlisted) g_string_append_printf(list, ", and others on %d more", unlisted);
  return list->len ? tutti_arena_strdup(arena, list->str) : NULL;
}
