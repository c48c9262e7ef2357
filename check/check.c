/* From a plan to its findings. */
#include "base/float_mode.h"
#include "check/compare.h"
#include "check/judges.h"
#include "check/kinds.h"
#include "thunks/comparison.h"

enum { WORK_FOR_LOOPS = TUTTI_MOST_WORK / 8, SHORTENING = 16 };

static tutti_findings *judge_scripts(tutti_hearing hearing, const tutti_classes *kinds, bool with_possible_events) {
  g_autofree bool *is_settled = g_memdup2(hearing.is_settled, (gsize)hearing.links->count + 1);
  hearing.is_settled = is_settled;
  hearing.findings = tutti_findings_create();
  g_auto(tutti_cast) cast = tutti_cast_create(&hearing, kinds, with_possible_events);
  if (!cast.scripts) return hearing.findings;
  tutti_judge_cliques(&hearing, &cast);
  tutti_judge_pipes(&hearing, &cast);
  tutti_judge_order(&hearing, &cast);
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

static void warn_of_endless_loops(const tutti_hearing *hearing) {
  for (int i = 0; i < hearing->plan->thunk_count; i++)
    if (g_hash_table_contains(hearing->trace->endless_loops, GINT_TO_POINTER(i)))
      tutti_findings_blame(hearing->findings, hearing->plan, i,
                           (tutti_finding){TUTTI_VERDICT_WARNING, "endless-loop",
                                           .message = tutti_phrase(hearing, "a device that enters %s never leaves it",
                                                                   hearing->plan->thunks[i].name),
                                           .advice = "Its body changes nothing that its condition reads."});
}

static void judge(const tutti_hearing *hearing) {
  const tutti_classes *kinds = tutti_find_kinds(hearing->trace, hearing->store);
  tutti_judge_doubts(hearing);
  g_autoptr(tutti_findings) least = judge_scripts(*hearing, kinds, false);
  g_autoptr(tutti_findings) most = has_possible_events(hearing->trace) ? judge_scripts(*hearing, kinds, true) : NULL;
  weigh(hearing, least, most);
  if (most) weigh(hearing, most, least);
  warn_of_endless_loops(hearing);
  if (hearing->trace->shared_inputs)
    tutti_findings_assume(hearing->findings,
                          "the inputs that the program declares replicated are equal across devices");
}

/* NULL if it is too much work. */
static tutti_findings *attempt(const tutti_plan *plan, int64_t work_for_loops) {
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  tutti_links links;
  if (!tutti_links_lay(plan, &store, TUTTI_MOST_WORK, &links)) return NULL;
  g_auto(tutti_trace) trace = tutti_follow(&links, &store, NULL, work_for_loops, TUTTI_MOST_WORK);
  if (trace.is_cut) return NULL;
  g_autofree bool *is_settled = g_new0(bool, links.count + 1);
  g_autoptr(tutti_findings) findings = tutti_findings_create();
  const tutti_hearing hearing = {plan, &links, &trace, &store, TUTTI_MOST_WORK, is_settled, findings};
  judge(&hearing);
  return tutti_has_work_left(&hearing) ? g_steal_pointer(&findings) : NULL;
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
  return findings;
}

/* Most loops are safe for any number of trips, which shows without following one. Validation bounds single out trips,
 * so they need following. */
static tutti_findings *follow_and_judge(const tutti_plan *plan) {
  if (keeps_step(plan)) return tutti_findings_create();
  g_autoptr(tutti_findings) quick = attempt(plan, 0);
  if (!quick) return give_up(plan);
  if (!tutti_findings_count(quick) && !has_bounds(plan)) return g_steal_pointer(&quick);
  tutti_findings *findings = attempt(plan, WORK_FOR_LOOPS);
  if (!findings) findings = attempt(plan, WORK_FOR_LOOPS / SHORTENING / SHORTENING);
  return findings ? findings : g_steal_pointer(&quick);
}

/* The planner leaves these to a handler, such as a send with no pairs. */
static void assume_that_handlers_finish(const tutti_plan *plan, tutti_findings *findings) {
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++) {
    if (thunk->kind != TUTTI_THUNK_COMPUTE) continue;
    if (!tutti_term_is(thunk->term, TUTTI_OPCODE_SEND) && !tutti_term_is(thunk->term, TUTTI_OPCODE_RECV) &&
        !tutti_term_attribute(thunk->term, "replica_groups") &&
        !tutti_term_attribute(thunk->term, "source_target_pairs"))
      continue;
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
  assume_that_handlers_finish(plan, findings);
  return findings;
}

/* Programs that communicate alike may still wait at different places, so each is checked. */
tutti_error *tutti_plans_find_hangs(const tutti_labelled_plan *plans, int count, tutti_findings **out_findings) {
  *out_findings = NULL;
  TUTTI_TRY(tutti_check_labelled_plans(plans, count));
  tutti_findings *findings = *out_findings = tutti_findings_create();
  for (int i = 1; i < count; i++) tutti_compare_plans(plans[0], plans[i], WORK_FOR_LOOPS, TUTTI_MOST_WORK, findings);
  for (int i = 0; i < count; i++) {
    g_autoptr(tutti_findings) own = tutti_plan_find_hangs(plans[i].plan);
    for (int k = 0; k < tutti_findings_count(own); k++) {
      tutti_finding finding = tutti_findings_at(own, k);
      if (i) finding.message = tutti_arena_printf(own->arena, "in %s, %s", plans[i].label, finding.message);
      tutti_findings_add(findings, finding);
    }
    if (own->assumption && !findings->assumption) tutti_findings_assume(findings, own->assumption);
  }
  return NULL;
}
