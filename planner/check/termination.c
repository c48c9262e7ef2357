/* Interprets all unbounded loops, including those that do not communicate, and reports those that never end. */
#include "planner/check/termination.h"

#include "planner/check/interpret/control_slice.h"

static void interpret_loops(const tutti_plan *plan, tutti_termination *loops) {
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  tutti_op_seqs op_seqs;
  if (!tutti_op_seqs_build(plan, &store, &op_seqs)) return;
  g_auto(tutti_trace) trace = tutti_interpret(
      &op_seqs, &store, (tutti_interpret_options){TUTTI_LOOP_BUDGET, TUTTI_DEFAULT_MARGIN, .has_all_loops = true});
  for (int i = 0; !trace.is_truncated && i < plan->thunk_count; i++) {
    const tutti_endless_loop *endless = g_hash_table_lookup(trace.endless_loops, GINT_TO_POINTER(i));
    if (endless)
      loops[i] = (tutti_termination){TUTTI_NEVER_ENDS, *endless};
    else if (!g_hash_table_contains(trace.undecided_loops, GINT_TO_POINTER(i)))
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
  if (has_any) interpret_loops(plan, loops);
  return loops;
}

/* No timeout ends such a loop, so it is an error unless data may keep the devices out of it. */
static void report(const tutti_plan *plan, int loop, tutti_endless_loop endless, tutti_findings *findings) {
  const char *name = plan->thunks[loop].name;
  g_autofree char *message =
      g_strdup_printf("%sdevice %d enters %s and never leaves it", endless.is_certain ? "" : "for some inputs, ",
                      tutti_plan_global_id(plan, endless.device), name);
  g_autofree char *advice = g_strdup_printf(
      "Its condition stays true. Look for a counter that does not move, or that steps over its bound. To run a fixed "
      "number of trips, give --trip-count %s=N.",
      name);
  tutti_findings_add_at(findings, plan, loop,
                        (tutti_finding){endless.is_certain ? TUTTI_VERDICT_ERROR : TUTTI_VERDICT_WARNING,
                                        "endless-loop", .message = message, .advice = advice});
}

/* Adds the names of those that may not end to `names`. */
static void report_loops(const tutti_plan *plan, GPtrArray *names, tutti_findings *findings) {
  g_autofree tutti_termination *loops = tutti_plan_termination(plan);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal); /* Each call of a loop has a thunk. */
  /* Only the first finding of an instruction is kept, so the certain ones go first. */
  for (int i = 0; i < plan->thunk_count; i++)
    if (loops[i].endless.is_certain) report(plan, i, loops[i].endless, findings);
  for (int i = 0; i < plan->thunk_count; i++) {
    if (loops[i].ending == TUTTI_NEVER_ENDS && !loops[i].endless.is_certain)
      report(plan, i, loops[i].endless, findings);
    if (loops[i].ending == TUTTI_MAY_NOT_END && g_hash_table_add(seen, (void *)plan->thunks[i].name))
      g_ptr_array_add(names, (void *)plan->thunks[i].name);
  }
}

void tutti_check_termination(const tutti_plan *plan, tutti_findings *findings) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  int first = 0;
  while (first < plan->thunk_count && !tutti_is_unbounded_loop(&plan->thunks[first])) first++;
  if (first < plan->thunk_count) report_loops(plan, names, findings);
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
