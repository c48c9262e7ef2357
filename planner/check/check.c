/* From a plan to its findings. */
#include "base/float_mode.h"
#include "planner/check/ambiguity.h"
#include "planner/check/checks.h"
#include "planner/check/compare.h"
#include "planner/check/symmetry_classes.h"
#include "planner/check/termination.h"
#include "thunks/print/comparison.h"

static tutti_findings *judge_scripts(tutti_hearing hearing, const tutti_classes *kinds, bool with_possible_events,
                                     bool *is_decided) {
  g_autofree bool *is_settled = g_memdup2(hearing.is_settled, (gsize)hearing.links->count + 1);
  hearing.is_settled = is_settled;
  hearing.findings = tutti_findings_create();
  g_auto(tutti_cast) cast = tutti_cast_create(&hearing, kinds, with_possible_events);
  if (!cast.scripts) return hearing.findings;
  *is_decided &= tutti_judge_skips(&hearing, &cast);
  tutti_judge_cliques(&hearing, &cast);
  tutti_judge_pipes(&hearing, &cast);
  *is_decided &= tutti_judge_order(&hearing, &cast);
  return hearing.findings;
}

static bool has_possible_events(const tutti_trace *trace) {
  for (guint i = 0; i < trace->events->len; i++)
    if (!tutti_mask_is_certain(tutti_event_mask(trace, (int)i))) return true;
  return false;
}

/* A fault is certain if it is there whether none of the possible events happen, or all. */
static void weigh(const tutti_hearing *hearing, const tutti_findings *found, const tutti_findings *otherwise) {
  for (int i = 0; i < tutti_findings_count(found); i++) {
    tutti_finding finding = tutti_findings_at(found, i);
    if (otherwise && !tutti_findings_match(otherwise, finding)) {
      finding.severity = TUTTI_VERDICT_WARNING;
      finding.message = tutti_phrase(hearing, "if the data leads there, %s", finding.message);
    }
    tutti_findings_add(hearing->findings, finding);
  }
}

/* Gives false if the trips that were skipped leave a channel undecided. */
static bool judge(const tutti_hearing *hearing) {
  bool is_decided = true;
  const tutti_classes *kinds = tutti_find_kinds(hearing->trace, hearing->store);
  tutti_judge_doubts(hearing);
  tutti_judge_roots(hearing);
  g_autoptr(tutti_findings) least = judge_scripts(*hearing, kinds, false, &is_decided);
  g_autoptr(tutti_findings) most =
      has_possible_events(hearing->trace) ? judge_scripts(*hearing, kinds, true, &is_decided) : NULL;
  weigh(hearing, least, most);
  if (most) weigh(hearing, most, least);
  if (tutti_findings_verdict(hearing->findings) != TUTTI_VERDICT_ERROR) tutti_judge_look_alikes(hearing);
  if (hearing->trace->shared_inputs)
    tutti_findings_assume(hearing->findings,
                          "the inputs that the program declares replicated are equal across devices");
  return is_decided;
}

/* NULL if it is too much work, or if other options may decide more. */
static tutti_findings *attempt(const tutti_plan *plan, tutti_follow_options options, bool *out_is_too_much) {
  *out_is_too_much = true;
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  tutti_links links;
  if (!tutti_links_lay(plan, &store, TUTTI_MOST_WORK, &links)) return NULL;
  g_auto(tutti_trace) trace = tutti_follow(&links, &store, options);
  if (trace.is_cut) return NULL;
  g_autofree bool *is_settled = g_new0(bool, links.count + 1);
  g_autoptr(tutti_findings) findings = tutti_findings_create();
  const tutti_hearing hearing = {plan, &links, &trace, &store, TUTTI_MOST_WORK, is_settled, findings};
  const bool is_decided = judge(&hearing) || tutti_findings_verdict(findings) == TUTTI_VERDICT_ERROR;
  *out_is_too_much = !tutti_has_work_left(&hearing);
  return is_decided && !*out_is_too_much ? g_steal_pointer(&findings) : NULL;
}

/* Then all devices begin the same collectives in the same order. */
static bool keeps_step(const tutti_plan *plan) {
  for (int i = 0, undecided_until = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (tutti_thunk_is_transfer(thunk) || (thunk->kind == TUTTI_THUNK_START && i < undecided_until)) return false;
    if (thunk->sequence_count && thunk->input_count)
      undecided_until = MAX(undecided_until, tutti_thunk_after(plan->thunks, i));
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

static tutti_findings *give_up(const tutti_plan *plan) {
  tutti_findings *findings = tutti_findings_create();
  tutti_findings_add(findings, (tutti_finding){TUTTI_VERDICT_WARNING, "too-large", plan->name,
                                               .message = "the program is too large to follow, so it is not known "
                                                          "whether it can hang",
                                               .advice = "Check it on fewer devices, or in parts."});
  tutti_presume_ambiguous(plan, findings);
  return findings;
}

/* Most loops are safe for any number of trips, which shows without following one. Validation bounds single out trips,
 * and a dynamic root may change with each, so they need following. Wider margins bring the skips of partners together
 * whose loops are some trips apart. */
static tutti_findings *follow_and_judge(const tutti_plan *plan) {
  static const tutti_follow_options attempts[] = {{TUTTI_WORK_FOR_LOOPS, .margin = TUTTI_USUAL_MARGIN},
                                                  {TUTTI_WORK_FOR_LOOPS, .margin = 23},
                                                  {TUTTI_WORK_FOR_LOOPS, .margin = 251},
                                                  {TUTTI_WORK_FOR_LOOPS, .margin = 1021},
                                                  {.allowance = TUTTI_WORK_FOR_LOOPS},
                                                  {.allowance = TUTTI_WORK_FOR_LOOPS / 256}};
  if (keeps_step(plan) && !has_dynamic_roots(plan)) return tutti_findings_create();
  g_autoptr(tutti_findings) quick = attempt(plan, (tutti_follow_options){0}, &(bool){false});
  if (!quick) return give_up(plan);
  if (!tutti_findings_count(quick) && !has_bounds(plan) && !has_dynamic_roots(plan)) return g_steal_pointer(&quick);
  tutti_findings *findings = NULL;
  bool is_too_much = false;
  for (size_t i = 0; !findings && i < G_N_ELEMENTS(attempts); i++)
    if (!is_too_much || i + 1 == G_N_ELEMENTS(attempts)) findings = attempt(plan, attempts[i], &is_too_much);
  return findings ? findings : g_steal_pointer(&quick);
}

/* The planner leaves these to a handler: a send with no pairs, an infeed, or a callback to the host. */
static bool may_wait_unseen(const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_COMPUTE) return thunk->kind == TUTTI_THUNK_HOST;
  const tutti_compute_op *op = thunk->compute_op;
  return tutti_compute_op_is(op, TUTTI_OPCODE_SEND) || tutti_compute_op_is(op, TUTTI_OPCODE_RECV) ||
         tutti_compute_op_attribute(op, "replica_groups") || tutti_compute_op_attribute(op, "source_target_pairs") ||
         tutti_attribute_is(tutti_compute_op_attribute(op, "custom_call_has_side_effect"), NULL, "true");
}

static void assume_that_handlers_finish(const tutti_plan *plan, tutti_findings *findings) {
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    if (!may_wait_unseen(thunk)) continue;
    tutti_findings_assume(
        findings, tutti_arena_printf(findings->arena,
                                     "%s, whose communication tutti cannot follow, finishes, as do any others like it",
                                     thunk->name));
    return;
  }
}

tutti_findings *tutti_plan_find_hangs(const tutti_plan *plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  tutti_findings *findings = follow_and_judge(plan);
  tutti_check_termination(plan, findings);
  assume_that_handlers_finish(plan, findings);
  if (plan->unknown_attributes)
    tutti_findings_assume(findings,
                          tutti_arena_printf(findings->arena, "unknown attributes do not change who talks (%s)",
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
