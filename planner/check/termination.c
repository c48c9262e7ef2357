#include "planner/check/termination.h"

#include "planner/check/interpret/control_slice.h"
#include "planner/check/interpret/trace.h"

static void follow_loops(const tutti_plan *plan, tutti_termination *loops) {
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  tutti_links links;
  if (!tutti_links_lay(plan, &store, TUTTI_MOST_WORK, &links)) return;
  g_auto(tutti_trace) trace = tutti_follow(
      &links, &store, (tutti_follow_options){TUTTI_WORK_FOR_LOOPS, TUTTI_USUAL_MARGIN, .has_all_loops = true});
  for (int i = 0; !trace.is_cut && i < plan->thunk_count; i++) {
    void *device;
    if (g_hash_table_lookup_extended(trace.endless_loops, GINT_TO_POINTER(i), NULL, &device))
      loops[i] = (tutti_termination){TUTTI_NEVER_ENDS, GPOINTER_TO_INT(device)};
    else if (!g_hash_table_contains(trace.open_loops, GINT_TO_POINTER(i)))
      loops[i].ending = TUTTI_ENDS;
  }
}

tutti_termination *tutti_plan_termination(const tutti_plan *plan) {
  tutti_termination *loops = g_new0(tutti_termination, plan->thunk_count + 1);
  bool has_any = false;
  for (int i = 0; i < plan->thunk_count; i++) {
    if (!tutti_is_unbounded_loop(&plan->thunks[i])) continue;
    loops[i].ending = TUTTI_MAY_NOT_END;
    has_any = true;
  }
  if (has_any) follow_loops(plan, loops);
  return loops;
}

static void warn(const tutti_plan *plan, int loop, int device, tutti_findings *findings) {
  g_autofree char *message = g_strdup_printf("once device %d enters %s, it never leaves it",
                                             tutti_plan_global_id(plan, device), plan->thunks[loop].name);
  tutti_findings_blame(findings, plan, loop,
                       (tutti_finding){TUTTI_VERDICT_WARNING, "endless-loop", .message = message,
                                       .advice = "Its condition stays true. Look for a counter that does not move, or "
                                                 "that steps over its bound."});
}

void tutti_check_termination(const tutti_plan *plan, tutti_findings *findings) {
  g_autofree tutti_termination *loops = tutti_plan_termination(plan);
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal); /* Each call of a loop has a thunk. */
  for (int i = 0; i < plan->thunk_count; i++) {
    if (loops[i].ending == TUTTI_NEVER_ENDS) warn(plan, i, loops[i].device, findings);
    if (loops[i].ending == TUTTI_MAY_NOT_END && g_hash_table_add(seen, (void *)plan->thunks[i].name))
      g_ptr_array_add(names, (void *)plan->thunks[i].name);
  }
  /* A loop in a reducer or a comparator has no thunk. */
  for (const tutti_compute_graph *const *graph = plan->graphs; graph < plan->graphs + plan->graph_count; graph++)
    for (const tutti_compute_op *op = (*graph)->ops; op < (*graph)->ops + (*graph)->op_count; op++)
      if (tutti_compute_op_is(op, TUTTI_OPCODE_WHILE)) g_ptr_array_add(names, (void *)op->name);
  if (!names->len) return;
  g_autoptr(GString) text = g_string_new(names->len == 1 ? "the loop" : "the loops");
  for (guint i = 0; i < names->len; i++)
    g_string_append_printf(text, "%s %s", !i ? "" : i + 1 < names->len ? "," : " and", (char *)names->pdata[i]);
  tutti_findings_assume(findings, g_string_append(text, names->len == 1 ? " ends" : " end")->str);
}
