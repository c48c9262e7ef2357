/* Finds, before anything runs, all that cannot. */
#include "kernels/fold.h"
#include "runtime/runtime.h"

typedef struct obstacle {
  char *reason;
  const char *first_name;
  int count;
} obstacle;

static void clear_obstacle(gpointer data) { g_free(((obstacle *)data)->reason); }

static char *why_not(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_COMPUTE) /* A collective is kept only in a form that tutti does not interpret. */
    return g_strdup_printf("tutti has no way to run %s%s",
                           g_str_has_prefix(thunk->opcode, "collective-") ? "this form of " : "", thunk->opcode);
  if (thunk->kind == TUTTI_THUNK_CONSTANT && !thunk->data)
    return g_strdup("the program leaves out a constant's values, which its protobuf JSON would have");
  const tutti_reducer reducer =
      thunk->kind == TUTTI_THUNK_START ? plan->collectives[thunk->start.collective].reducer : TUTTI_NO_REDUCER;
  if (reducer == TUTTI_OTHER_REDUCER)
    return g_strdup("the reducer is not one sum, product, min, max, and, or or xor of its two parameters");
  for (int i = 0; reducer && i < thunk->input_count; i++)
    if (!tutti_reduce_kernel(TUTTI_ISA_PORTABLE, thunk->start.types[i], reducer))
      return g_strdup_printf("%s can be moved, but not reduced by %s", tutti_type_name(thunk->start.types[i]),
                             tutti_reducer_names[reducer]);
  return NULL;
}

tutti_error *tutti_check_runnable(const tutti_plan *plan) {
  g_autoptr(GArray) obstacles = g_array_new(FALSE, FALSE, sizeof(obstacle));
  g_autoptr(GHashTable) index_of = g_hash_table_new(g_str_hash, g_str_equal);
  g_array_set_clear_func(obstacles, clear_obstacle);
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    g_autofree char *reason = why_not(plan, thunk);
    if (!reason) continue;
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(index_of, reason));
    if (known) {
      g_array_index(obstacles, obstacle, known - 1).count++;
      continue;
    }
    const obstacle first = {g_steal_pointer(&reason), thunk->name, 1};
    g_hash_table_insert(index_of, first.reason, GUINT_TO_POINTER(g_array_append_val(obstacles, first)->len));
  }
  if (obstacles->len == 0) return NULL;
  g_autoptr(GString) list = g_string_new(NULL);
  for (guint i = 0; i < obstacles->len; i++) {
    const obstacle *each = &g_array_index(obstacles, obstacle, i);
    g_string_append_printf(list, "%s%s", i ? "; " : "", each->first_name);
    if (each->count > 1) g_string_append_printf(list, " and %d more", each->count - 1);
    g_string_append_printf(list, ": %s", each->reason);
  }
  return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "%s can be planned but not run: %s", plan->name, list->str);
}
