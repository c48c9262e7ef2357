#include "hlo_json/unknown_attributes.h"

#include <string.h>

enum { LONGEST_LIST = 200 };

tutti_error *tutti_add_unknown_attribute(tutti_instruction *collective, const char *what, const char *const *known,
                                         const char *name) {
  if (tutti_nearest_name(known, name)) return tutti_unknown_name(what, known, name);
  const char **list = &collective->collective->unknown_attributes;
  if (!*list || strlen(*list) < LONGEST_LIST)
    *list = tutti_arena_printf(collective->parent->module->arena, "%s%s\"%.80s\"", *list ? *list : "",
                               *list ? " and " : "", name);
  return NULL;
}

tutti_error *tutti_mention_unknown_attributes(const tutti_instruction *instruction, tutti_error *error) {
  if (!error || !tutti_is_collective(instruction) || !instruction->collective->unknown_attributes) return error;
  g_autoptr(tutti_error) cause = error;
  return tutti_invalid("%s; it also has unknown attributes: %s", tutti_error_message(cause),
                       instruction->collective->unknown_attributes);
}

const char *tutti_list_unknown_attributes(const tutti_module *module, tutti_arena *arena) {
  g_autofree bool *is_reached = g_new0(bool, module->computations->len);
  g_autoptr(GString) list = g_string_new(NULL);
  int unlisted = 0;
  is_reached[module->entry->index] = true;
  for (int c = module->entry->index; c >= 0; c--) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; is_reached[c] && i < computation->instructions->len; i++) {
      const tutti_instruction *each = tutti_instruction_at(computation, i);
      for (int k = 0; k < each->callee_count; k++) is_reached[each->callees[k].computation->index] = true;
      if (!tutti_is_collective(each) || !each->collective->unknown_attributes) continue;
      if (list->len < LONGEST_LIST)
        g_string_append_printf(list, "%s%s on %s", list->len ? ", " : "", each->collective->unknown_attributes,
                               each->name);
      else
        unlisted++;
    }
  }
  if (unlisted) g_string_append_printf(list, ", and others on %d more", unlisted);
  return list->len ? tutti_arena_strdup(arena, list->str) : NULL;
}
