#include "planner/optimize/optimize.h"

#include <math.h>
#include <string.h>

#include "planner/check/findings.h"
#include "planner/optimize/passes.h"
#include "planner/price/price.h"
#include "thunks/verify/plan_races.h"

#define NO_LIMIT INT64_MAX

/* The members of a bundle are all there at once, and need staging, which no program with a small peak has room for. So
 * combining may exceed the default limit by this. */
enum { SLACK_BYTES = 1 << 20 };

/* For all packings that are tried again, so that these add no more than a fixed time. */
enum { SPARE_STEPS = 1 << 23 };

enum { DROP, SCATTER, COMBINE, OVERLAP, PASSES };
static const struct pass {
  const char *name;
  int (*run)(const tutti_workbench *bench);
} passes[PASSES] = {{"drop", tutti_drop_collectives},
                    {"reduce-scatter", tutti_scatter_reductions},
                    {"combine", tutti_combine_collectives},
                    {"overlap", tutti_overlap_collectives}};

/* A draft, and the plan that it comes to. */
typedef struct version {
  tutti_draft draft; /* It owns its plan too. */
  tutti_plan *plan;
  tutti_saving savings[PASSES]; /* On the way to it. */
} version;

static void version_free(version *version) {
  tutti_plan_free(version->plan);
  tutti_plan_free(version->draft.plan);
  tutti_draft_clear(&version->draft);
  g_free(version);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(version, version_free)

static version *version_begin(const tutti_draft *source) {
  return g_memdup2(&(version){.draft = tutti_draft_copy(source, tutti_plan_derive(source->plan))}, sizeof(version));
}

static tutti_error *version_finish(version *version, const tutti_topology *topology, tutti_peak_goal *goal) {
  tutti_plan_free(version->plan);
  version->plan = tutti_plan_derive(version->draft.plan);
  g_auto(tutti_draft) copy = tutti_draft_copy(&version->draft, version->plan);
  TUTTI_TRY(tutti_draft_finish(&copy, goal));
  return tutti_price_step(version->plan, topology);
}

typedef struct optimizer {
  const tutti_plan_options *options;
  tutti_quotes *quotes;
  const tutti_optimizer_facts *insight;
  const tutti_findings *findings; /* Of the program as it came. */
  int64_t limit;
  int64_t *spare_steps;
} optimizer;

static tutti_error *finish_within(const optimizer *optimizer, version *version) {
  tutti_peak_goal goal = {optimizer->limit, *optimizer->spare_steps};
  tutti_error *error = version_finish(version, optimizer->options->topology, &goal);
  *optimizer->spare_steps = goal.spare_steps;
  return error;
}

/* Around a send, or a branch that parts the devices, another order of collectives can close a cycle of waits. */
static bool is_as_safe(const optimizer *optimizer, const tutti_plan *plan) {
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plan);
  g_autoptr(tutti_error) race = tutti_plan_check_races(plan);
  return !race && !findings->ambiguity == !optimizer->findings->ambiguity &&
         tutti_findings_verdict(findings) <= tutti_findings_verdict(optimizer->findings) &&
         tutti_findings_count(findings) <= tutti_findings_count(optimizer->findings);
}

/* NULL unless the step gets shorter, by more than the rounding of a sum in another order. A version within
 * the limit has been checked for hangs. */
static version *attempt(const optimizer *optimizer, const struct pass *pass, const version *current, double room) {
  g_autoptr(version) next = version_begin(&current->draft);
  if (pass == &passes[OVERLAP]) tutti_draft_merge(&next->draft);
  g_auto(tutti_headroom) headroom = tutti_headroom_create(&next->draft, room);
  g_auto(tutti_outline) outline = tutti_outline_read(&next->draft, optimizer->insight->may_change);
  const int changed = pass->run(&(tutti_workbench){&outline, &headroom, optimizer->options, optimizer->quotes,
                                                   optimizer->insight, current->plan});
  if (!changed) return NULL;
  memcpy(next->savings, current->savings, sizeof next->savings);
  next->savings[pass - passes].collectives = changed;
  tutti_outline_write(&outline);
  g_autoptr(tutti_error) too_large = finish_within(optimizer, next);
  const bool is_better = !too_large && next->plan->step.time_us < current->plan->step.time_us * (1 - 1e-12);
  const bool is_too_large = is_better && tutti_plan_device_bytes(next->plan) > optimizer->limit;
  return is_too_large || (is_better && is_as_safe(optimizer, next->plan)) ? g_steal_pointer(&next) : NULL;
}

/* A pass counts bytes but not the gaps between them, so it may need several tries, with less room in each. */
static version *attempt_within(const optimizer *optimizer, const struct pass *pass, const version *current) {
  enum { TRIES = 6 };
  const int64_t limit = optimizer->limit;
  double room = (double)(limit - tutti_plan_device_bytes(current->plan)), cut = 0;
  for (int i = 0; i < TRIES; i++) {
    g_autoptr(version) next = attempt(optimizer, pass, current, room - cut);
    if (!next || tutti_plan_device_bytes(next->plan) <= limit) return g_steal_pointer(&next);
    cut += fmax(cut, (double)(tutti_plan_device_bytes(next->plan) - limit));
  }
  return NULL;
}

/* NULL if the pass finds nothing better. */
static version *run_pass(optimizer optimizer, int pass, const version *current) {
  const bool has_slack = pass == COMBINE && !optimizer.options->memory_limit && optimizer.limit < NO_LIMIT;
  optimizer.limit = MAX(optimizer.limit + (has_slack ? SLACK_BYTES : 0), tutti_plan_device_bytes(current->plan));
  g_autoptr(version) unlimited = attempt(&optimizer, &passes[pass], current, INFINITY);
  version *next = !unlimited || tutti_plan_device_bytes(unlimited->plan) <= optimizer.limit
                      ? g_steal_pointer(&unlimited)
                      : attempt_within(&optimizer, &passes[pass], current);
  if (next) next->savings[pass].saved_us = current->plan->step.time_us - next->plan->step.time_us;
  return next;
}

/* Takes both versions, of which the second may be NULL. */
static version *quicker(version *first, version *second) {
  const bool is_second = second && second->plan->step.time_us < first->plan->step.time_us;
  if (second) version_free(is_second ? first : second);
  return is_second ? second : first;
}

/* A bundle waits for its last member, so it may cost more overlap than it saves latency. Both ways are tried. */
static tutti_error *run_passes(optimizer optimizer, const tutti_draft *draft, tutti_plan **out_plan) {
  g_autoptr(version) best = version_begin(draft);
  TUTTI_TRY(finish_within(&optimizer, best));
  for (int pass = 0; pass < PASSES; pass++) best->savings[pass].pass = passes[pass].name;
  best = quicker(best, run_pass(optimizer, DROP, best));
  best = quicker(best, run_pass(optimizer, SCATTER, best));
  version *combined = run_pass(optimizer, COMBINE, best);
  if (combined) combined = quicker(combined, run_pass(optimizer, OVERLAP, combined));
  best = quicker(best, run_pass(optimizer, OVERLAP, best));
  best = quicker(best, combined);
  *out_plan = g_steal_pointer(&best->plan);
  (*out_plan)->savings = tutti_arena_copy((*out_plan)->arena, best->savings, PASSES, sizeof *best->savings);
  return NULL;
}

/* It first ignores the limit. That often fits, and otherwise tells what the limit costs. */
tutti_error *tutti_optimize(const tutti_draft *draft, const tutti_plan_options *options, tutti_plan **out_plan) {
  g_autoptr(version) plain = version_begin(draft);
  TUTTI_TRY(version_finish(plain, options->topology, NULL));
  g_autoptr(tutti_quotes) quotes = tutti_quotes_create(options->topology);
  g_auto(tutti_optimizer_facts) insight = tutti_plan_optimizer_facts(plain->plan);
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plain->plan);
  const int64_t peak = tutti_plan_device_bytes(plain->plan),
                limit = options->memory_limit ? options->memory_limit : peak;
  int64_t spare_steps = SPARE_STEPS;
  g_autoptr(tutti_plan) unlimited = NULL;
  TUTTI_TRY(run_passes((optimizer){options, quotes, &insight, findings, NO_LIMIT, &spare_steps}, draft, &unlimited));
  tutti_optimization result = {
      plain->plan->step.time_us,          plain->plan->step.exposed_us, peak, limit, unlimited->step.time_us,
      tutti_plan_device_bytes(unlimited), .pass_count = PASSES};
  if (result.unlimited_peak_bytes <= limit)
    *out_plan = g_steal_pointer(&unlimited);
  else
    TUTTI_TRY(run_passes((optimizer){options, quotes, &insight, findings, limit, &spare_steps}, draft, out_plan));
  if (!options->memory_limit) result.memory_limit = MAX(peak, tutti_plan_device_bytes(*out_plan));
  (*out_plan)->optimization = tutti_arena_copy((*out_plan)->arena, &result, 1, sizeof result);
  return NULL;
}
