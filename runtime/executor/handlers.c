/* Registers and looks up the handlers of opcodes and custom-call targets. */
#include "runtime/executor/handlers.h"

#include <string.h>

#include "runtime/executor/executable.h"

tutti_handlers tutti_handlers_create(void) {
  return (tutti_handlers){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
}

void tutti_handlers_clear(tutti_handlers *handlers) {
  g_hash_table_unref(handlers->by_opcode);
  g_hash_table_unref(handlers->by_target);
}

tutti_callback tutti_handlers_find(const tutti_handlers *handlers, const char *opcode, const char *target) {
  const tutti_callback *found = target ? g_hash_table_lookup(handlers->by_target, target) : NULL;
  if (!found) found = g_hash_table_lookup(handlers->by_opcode, opcode);
  return found ? *found : (tutti_callback){0};
}

static void set_handler(tutti_runtime *runtime, GHashTable *table, const char *key, tutti_callback callback) {
  TUTTI_LOCK(&runtime->lock);
  if (callback.handler)
    g_hash_table_insert(table, g_strdup(key), g_memdup2(&callback, sizeof callback));
  else
    g_hash_table_remove(table, key);
}

void tutti_runtime_handle_opcode(tutti_runtime *runtime, const char *opcode, tutti_handler *handler, void *context) {
  set_handler(runtime, runtime->handlers.by_opcode, opcode, (tutti_callback){handler, context, false});
}

void tutti_runtime_handle_target(tutti_runtime *runtime, const char *target, tutti_handler *handler, void *context) {
  set_handler(runtime, runtime->handlers.by_target, target, (tutti_callback){handler, context, false});
}

void tutti_runtime_handle_opcode_on_device(tutti_runtime *runtime, const char *opcode, tutti_handler *handler,
                                           void *context) {
  set_handler(runtime, runtime->handlers.by_opcode, opcode, (tutti_callback){handler, context, true});
}

void tutti_runtime_handle_target_on_device(tutti_runtime *runtime, const char *target, tutti_handler *handler,
                                           void *context) {
  set_handler(runtime, runtime->handlers.by_target, target, (tutti_callback){handler, context, true});
}

const char *tutti_task_attribute(const tutti_task *task, const char *name) {
  for (int i = 0; i < task->attribute_count; i++)
    if (strcmp(task->attribute_names[i], name) == 0) return task->attribute_values[i];
  return NULL;
}
