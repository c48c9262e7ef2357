/* The entry points of the hang check. They interpret a plan into a trace, and run the checks on that. */
#include "base/float_mode.h"
#include "hlo_json/opcode_spelling.h"
#include "planner/check/ambiguity.h"
#include "planner/check/checks.h"
#include "planner/check/compare.h"
#include "planner/check/symmetry_classes.h"
#include "planner/check/termination.h"
#include "thunks/print/comparison.h"

static tutti_findings *check_rank_traces(tutti_check_context context, const tutti_classes *symmetry,
                                         bool with_possible_events, bool *is_decided) {
  g_autofree bool *is_reported = g_memdup2(context.is_reported, (gsize)context.op_seqs->count + 1);
  context.is_reported = is_reported;
  context.findings = tutti_findings_create();
  g_auto(tutti_rank_traces) ranks = tutti_rank_traces_create(&context, symmetry, with_possible_events);
  if (!ranks.by_class) return context.findings;
  *is_decided &= tutti_check_skipped_trips(&context, &ranks);
  tutti_check_collective_matching(&context, &ranks);
  tutti_check_p2p_matching(&context, &ranks);
  *is_decided &= tutti_check_wait_cycles(&context, &ranks);
  return context.findings;
}

static bool has_possible_events(const tutti_trace *trace) {
  for (guint i = 0; i < trace->events->len; i++)
    if (!tutti_mask_is_certain(tutti_event_mask(trace, (int)i))) return true;
  return false;
}

/* A fault is certain if it shows both when no possible event happens and when all of them do. */
static void merge_findings(const tutti_check_context *context, const tutti_findings *found,
                           const tutti_findings *otherwise) {
  for (int i = 0; i < tutti_findings_count(found); i++) {
    tutti_finding finding = tutti_findings_at(found, i);
    if (otherwise && !tutti_findings_match(otherwise, finding)) {
      finding.severity = TUTTI_VERDICT_WARNING;
      finding.message = tutti_format(context, "for some inputs, %s", finding.message);
    }
    tutti_findings_add(context->findings, finding);
  }
}

/* Returns false if skipped trips leave a channel undecided. */
static bool run_checks(const tutti_check_context *context) {
  bool is_decided = true;
  const tutti_classes *symmetry = tutti_find_symmetry_classes(context->trace, context->store);
  tutti_check_uncertain_scopes(context);
  tutti_check_dynamic_roots(context);
  g_autoptr(tutti_findings) without_possible = check_rank_traces(*context, symmetry, false, &is_decided);
  g_autoptr(tutti_findings) with_possible =
      has_possible_events(context->trace) ? check_rank_traces(*context, symmetry, true, &is_decided) : NULL;
  merge_findings(context, without_possible, with_possible);
  if (with_possible) merge_findings(context, with_possible, without_possible);
  if (tutti_findings_verdict(context->findings) != TUTTI_VERDICT_ERROR) tutti_check_look_alikes(context);
  if (context->trace->replicated_inputs)
    tutti_findings_assume(context->findings,
                          "the inputs that the program declares replicated are equal across devices");
  return is_decided;
}

/* Returns NULL if the work limit is exceeded, or if other options may decide more. */
static tutti_findings *attempt(const tutti_plan *plan, tutti_interpret_options options, bool *out_is_over_limit) {
  *out_is_over_limit = true;
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  tutti_op_seqs op_seqs;
  if (!tutti_op_seqs_build(plan, &store, &op_seqs)) return NULL;
  g_auto(tutti_trace) trace = tutti_interpret(&op_seqs, &store, options);
  if (trace.is_truncated) return NULL;
  g_autofree bool *is_reported = g_new0(bool, op_seqs.count + 1);
  g_autoptr(tutti_findings) findings = tutti_findings_create();
  const tutti_check_context context = {plan, &op_seqs, &trace, &store, is_reported, findings};
  const bool is_decided = run_checks(&context) || tutti_findings_verdict(findings) == TUTTI_VERDICT_ERROR;
  *out_is_over_limit = !tutti_has_work_left(&context);
  return is_decided && !*out_is_over_limit ? g_steal_pointer(&findings) : NULL;
}

/* Whether all devices start the same collectives in the same order, and none sends or receives. */
static bool runs_in_lockstep(const tutti_plan *plan) {
  for (int i = 0, predicated_until = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (tutti_thunk_is_transfer(thunk) || (thunk->kind == TUTTI_THUNK_START && i < predicated_until)) return false;
    if (thunk->sequence_count && thunk->input_count)
      predicated_until = MAX(predicated_until, tutti_thunk_after(plan->thunks, i));
  }
  return true;
}

static bool has_dynamic_roots(const tutti_plan *plan) {
  for (int i = 0; i < plan->collective_count; i++)
    if (plan->collectives[i].has_dynamic_root) return true;
  return false;
}

static bool has_bounds(const tutti_plan *plan) {
  for (int i = 0; i < plan->transfer_count; i++)
    if (plan->transfers[i].bounds) return true;
  return false;
}

static tutti_findings *report_too_large(const tutti_plan *plan) {
  tutti_findings *findings = tutti_findings_create();
  tutti_findings_add(findings, (tutti_finding){TUTTI_VERDICT_WARNING, "too-large", plan->name,
                                               .message = "the program is too large to check, so it is not known "
                                                          "whether it can hang",
                                               .advice = "Check it on fewer devices, or in parts."});
  tutti_presume_ambiguous(plan, findings);
  return findings;
}

/* Most loops are safe for any number of trips, and the first attempt shows that without unrolling them. Validation
 * bounds and dynamic roots may differ from trip to trip, so they need unrolling. A wider margin aligns the skipped
 * trips of partners whose loops are offset by a few trips. */
static tutti_findings *check_communication(const tutti_plan *plan) {
  static const tutti_interpret_options attempts[] = {{TUTTI_LOOP_BUDGET, .margin = TUTTI_DEFAULT_MARGIN},
                                                     {TUTTI_LOOP_BUDGET, .margin = 23},
                                                     {TUTTI_LOOP_BUDGET, .margin = 251},
                                                     {TUTTI_LOOP_BUDGET, .margin = 1021},
                                                     {.budget = TUTTI_LOOP_BUDGET},
                                                     {.budget = TUTTI_LOOP_BUDGET / 256}};
  if (runs_in_lockstep(plan) && !has_dynamic_roots(plan)) return tutti_findings_create();
  g_autoptr(tutti_findings) quick = attempt(plan, (tutti_interpret_options){0}, &(bool){false});
  if (!quick) return report_too_large(plan);
  if (!tutti_findings_count(quick) && !has_bounds(plan) && !has_dynamic_roots(plan)) return g_steal_pointer(&quick);
  tutti_findings *findings = NULL;
  bool is_over_limit = false;
  for (size_t i = 0; !findings && i < G_N_ELEMENTS(attempts); i++)
    if (!is_over_limit || i + 1 == G_N_ELEMENTS(attempts)) findings = attempt(plan, attempts[i], &is_over_limit);
  return findings ? findings : g_steal_pointer(&quick);
}

/* Whether a thunk may block in a handler: a send with no pairs, an infeed, or a callback to the host. */
static bool may_block_in_handler(const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_COMPUTE) return thunk->kind == TUTTI_THUNK_HOST;
  const tutti_compute_op *op = thunk->compute_op;
  return tutti_compute_op_is(op, TUTTI_OPCODE_SEND) || tutti_compute_op_is(op, TUTTI_OPCODE_RECV) ||
         tutti_compute_op_attribute(op, "replica_groups") || tutti_compute_op_attribute(op, "source_target_pairs") ||
         tutti_target_names_collective(tutti_compute_op_attribute(op, "custom_call_target")) ||
         tutti_attribute_is(tutti_compute_op_attribute(op, "custom_call_has_side_effect"), NULL, "true");
}

static void assume_that_handlers_finish(const tutti_plan *plan, tutti_findings *findings) {
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    if (!may_block_in_handler(thunk)) continue;
    tutti_findings_assume(
        findings, tutti_arena_printf(findings->arena,
                                     "%s, whose communication tutti cannot analyze, finishes, as do any others like it",
                                     thunk->name));
    return;
  }
}

tutti_findings *tutti_plan_find_hangs(const tutti_plan *plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  tutti_findings *findings = check_communication(plan);
  tutti_check_termination(plan, findings);
  assume_that_handlers_finish(plan, findings);
  if (plan->unknown_attributes)
    tutti_findings_assume(
        findings, tutti_arena_printf(findings->arena, "unknown attributes do not change which devices communicate (%s)",
                                     plan->unknown_attributes));
  return findings;
}

/* Programs that communicate alike may still wait at different places, so each is checked. */
tutti_error *tutti_plans_find_hangs(const tutti_labelled_plan *plans, int count, tutti_findings **out_findings) {
  *out_findings = NULL;
  TUTTI_TRY(tutti_check_labelled_plans(plans, count));
  tutti_findings *findings = *out_findings = tutti_findings_create();
  tutti_compare_plans(plans, count, findings);
  for (int i = 0; i < count; i++) {
    g_autoptr(tutti_findings) own = tutti_plan_find_hangs(plans[i].plan);
    for (int k = 0; k < tutti_findings_count(own); k++) {
      tutti_finding finding = tutti_findings_at(own, k);
      if (i) finding.message = tutti_arena_printf(own->arena, "in %s, %s", plans[i].label, finding.message);
      tutti_findings_add(findings, finding);
    }
    tutti_findings_note_ambiguity(findings, own->ambiguity);
    if (own->assumption && !(findings->assumption && strstr(findings->assumption, own->assumption)))
      tutti_findings_assume(findings, own->assumption);
  }
  return NULL;
}
