#include "planner/optimize/optimize.h"

#include <math.h>

#include "check/findings.h"
#include "planner/optimize/passes.h"
#include "planner/price.h"
#include "thunks/plan_races.h"

#define NO_LIMIT INT64_MAX

static const struct pass {
  const char *name;
  int (*run)(const tutti_workbench *bench);
  bool wants_merged_buffers;
  int64_t slack_bytes; /* Over the default limit. */
} passes[] = {
    {"drop", tutti_drop_collectives, false, 0},
    {"reduce-scatter", tutti_scatter_reductions, false, 0},
    /* The members of a bundle are all there at once, which no program with a small peak has room for. */
    {"combine", tutti_combine_collectives, false, 1 << 20},
    {"overlap", tutti_overlap_collectives, true, 0},
};

/* A draft, and the plan that it comes to. */
typedef struct version {
  tutti_draft draft; /* It owns its plan too. */
  tutti_plan *plan;
  int changed; /* By the pass that made it. */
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

static tutti_error *version_finish(version *version, const tutti_topology *topology, int64_t wanted_peak) {
  tutti_plan_free(version->plan);
  version->plan = tutti_plan_derive(version->draft.plan);
  g_auto(tutti_draft) copy = tutti_draft_copy(&version->draft, version->plan);
  TUTTI_TRY(tutti_draft_finish(&copy, wanted_peak));
  return tutti_price_step(version->plan, topology);
}

typedef struct optimizer {
  const tutti_plan_options *options;
  const tutti_insight *insight;
  const tutti_findings *findings; /* Of the program as it came. */
  int64_t limit;
} optimizer;

/* Around a send, or a branch that parts the devices, another order of collectives can close a cycle of waits. */
static bool is_as_safe(const optimizer *optimizer, const tutti_plan *plan) {
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plan);
  g_autoptr(tutti_error) race = tutti_plan_check_races(plan);
  return !race && tutti_findings_verdict(findings) <= tutti_findings_verdict(optimizer->findings) &&
         tutti_findings_count(findings) <= tutti_findings_count(optimizer->findings);
}

/* NULL unless the step gets shorter, by more than the rounding of a sum in another order. */
static version *attempt(const optimizer *optimizer, const struct pass *pass, const version *current, double room) {
  g_autoptr(version) next = version_begin(&current->draft);
  if (pass->wants_merged_buffers) tutti_draft_merge(&next->draft);
  g_auto(tutti_headroom) headroom = tutti_headroom_create(&next->draft, room);
  g_auto(tutti_outline) outline = tutti_outline_read(&next->draft, optimizer->insight->may_change);
  next->changed =
      pass->run(&(tutti_workbench){&outline, &headroom, optimizer->options, optimizer->insight, current->plan});
  if (!next->changed) return NULL;
  tutti_outline_write(&outline);
  g_autoptr(tutti_error) too_large = version_finish(next, optimizer->options->topology, optimizer->limit);
  const bool is_better = !too_large && next->plan->step.time_us < current->plan->step.time_us * (1 - 1e-12);
  return is_better && is_as_safe(optimizer, next->plan) ? g_steal_pointer(&next) : NULL;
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

/* Replaces *current, if the pass finds something better. */
static tutti_saving run_pass(const optimizer *optimizer, const struct pass *pass, version **current) {
  g_autoptr(version) unlimited = attempt(optimizer, pass, *current, INFINITY);
  version *next = !unlimited || tutti_plan_device_bytes(unlimited->plan) <= optimizer->limit
                      ? g_steal_pointer(&unlimited)
                      : attempt_within(optimizer, pass, *current);
  if (!next) return (tutti_saving){.pass = pass->name};
  const tutti_saving saving = {pass->name, next->changed, (*current)->plan->step.time_us - next->plan->step.time_us};
  version_free(*current);
  *current = next;
  return saving;
}

static tutti_error *run_passes(optimizer optimizer, const tutti_draft *draft, tutti_plan **out_plan) {
  const int64_t limit = optimizer.limit;
  const bool has_slack = !optimizer.options->memory_limit && limit < NO_LIMIT;
  g_autoptr(version) current = version_begin(draft);
  TUTTI_TRY(version_finish(current, optimizer.options->topology, limit));
  tutti_saving savings[G_N_ELEMENTS(passes)];
  for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) {
    optimizer.limit = MAX(limit + (has_slack ? passes[i].slack_bytes : 0), tutti_plan_device_bytes(current->plan));
    savings[i] = run_pass(&optimizer, &passes[i], &current);
  }
  *out_plan = g_steal_pointer(&current->plan);
  (*out_plan)->savings = tutti_arena_copy((*out_plan)->arena, savings, G_N_ELEMENTS(savings), sizeof *savings);
  return NULL;
}

/* It first ignores the limit. That often fits, and otherwise tells what the limit costs. */
tutti_error *tutti_optimize(const tutti_draft *draft, const tutti_plan_options *options, tutti_plan **out_plan) {
  g_autoptr(version) plain = version_begin(draft);
  TUTTI_TRY(version_finish(plain, options->topology, TUTTI_ANY_PEAK));
  g_auto(tutti_insight) insight = tutti_plan_insight(plain->plan);
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plain->plan);
  const int64_t peak = tutti_plan_device_bytes(plain->plan),
                limit = options->memory_limit ? options->memory_limit : peak;
  g_autoptr(tutti_plan) unlimited = NULL;
  TUTTI_TRY(run_passes((optimizer){options, &insight, findings, NO_LIMIT}, draft, &unlimited));
  tutti_optimization result = {
      plain->plan->step.time_us,          plain->plan->step.exposed_us, peak, limit, unlimited->step.time_us,
      tutti_plan_device_bytes(unlimited), G_N_ELEMENTS(passes)};
  if (result.unlimited_peak_bytes <= limit)
    *out_plan = g_steal_pointer(&unlimited);
  else
    TUTTI_TRY(run_passes((optimizer){options, &insight, findings, limit}, draft, out_plan));
  if (!options->memory_limit) result.memory_limit = MAX(peak, tutti_plan_device_bytes(*out_plan));
  (*out_plan)->optimization = tutti_arena_copy((*out_plan)->arena, &result, 1, sizeof result);
  return NULL;
}
