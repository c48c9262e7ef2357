/* The pass manager. */
#include "planner/optimize/optimize.h"

#include <math.h>
#include <string.h>

#include "planner/check/findings.h"
#include "planner/optimize/passes.h"
#include "planner/price/price.h"
#include "thunks/verify/plan_races.h"

#define NO_LIMIT INT64_MAX

/* A combined collective needs staging memory, and all its members' operands at once. A program with a small peak has no
 * room for that, so combining may exceed the default limit by this much. */
enum { SLACK_BYTES = 1 << 20 };

/* The search budget for all retries of buffer assignment, so that they add at most a fixed time. */
enum { SPARE_STEPS = 1 << 23 };

enum { DROP, SCATTER, COMBINE, OVERLAP, PASSES };
static const struct pass {
  const char *name;
  int (*run)(const tutti_pass_context *context);
} passes[PASSES] = {{"drop", tutti_eliminate_redundant_collectives},
                    {"reduce-scatter", tutti_create_reduce_scatters},
                    {"combine", tutti_combine_collectives},
                    {"overlap", tutti_hide_latency}};

/* One version of the program: its builder, and the finished plan made from that. */
typedef struct version {
  tutti_plan_builder builder; /* The version owns the builder's plan too. */
  tutti_plan *plan;
  tutti_saving savings[PASSES]; /* What each pass saved to reach this version. */
} version;

static void version_free(version *version) {
  tutti_plan_free(version->plan);
  tutti_plan_free(version->builder.plan);
  tutti_plan_builder_clear(&version->builder);
  g_free(version);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(version, version_free)

static version *version_begin(const tutti_plan_builder *source) {
  return g_memdup2(&(version){.builder = tutti_plan_builder_copy(source, tutti_plan_derive(source->plan))},
                   sizeof(version));
}

static tutti_error *version_finish(version *version, const tutti_topology *topology, tutti_peak_goal *goal) {
  tutti_plan_free(version->plan);
  version->plan = tutti_plan_derive(version->builder.plan);
  g_auto(tutti_plan_builder) copy = tutti_plan_builder_copy(&version->builder, version->plan);
  TUTTI_TRY(tutti_assign_buffers(&copy, goal));
  return tutti_price_step(version->plan, topology);
}

typedef struct optimizer {
  const tutti_plan_options *options;
  tutti_cost_cache *cost_cache;
  const tutti_optimizer_facts *facts;
  const tutti_findings *findings; /* For the unoptimized plan. */
  int64_t limit;
  int64_t *spare_steps;
} optimizer;

static tutti_error *finish_within(const optimizer *optimizer, version *version) {
  tutti_peak_goal goal = {optimizer->limit, *optimizer->spare_steps};
  tutti_error *error = version_finish(version, optimizer->options->topology, &goal);
  *optimizer->spare_steps = goal.spare_steps;
  return error;
}

/* Near a send, or a branch on which devices diverge, reordering collectives can create a deadlock. */
static bool is_as_safe(const optimizer *optimizer, const tutti_plan *plan) {
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plan);
  g_autoptr(tutti_error) race = tutti_plan_check_races(plan);
  return !race && !findings->ambiguity == !optimizer->findings->ambiguity &&
         tutti_findings_verdict(findings) <= tutti_findings_verdict(optimizer->findings) &&
         tutti_findings_count(findings) <= tutti_findings_count(optimizer->findings);
}

/* Runs one pass. Returns NULL unless the step time drops by more than rounding error. The result may exceed the memory
 * limit; if it does not, it has passed the hang check. */
static version *attempt(const optimizer *optimizer, const struct pass *pass, const version *current, double room) {
  g_autoptr(version) next = version_begin(&current->builder);
  if (pass == &passes[OVERLAP]) tutti_coalesce_buffers(&next->builder);
  g_auto(tutti_memory_budget) budget = tutti_memory_budget_create(&next->builder, room);
  g_auto(tutti_dep_graph) graph = tutti_dep_graph_read(&next->builder, optimizer->facts->may_change);
  const int changed = pass->run(&(tutti_pass_context){&graph, &budget, optimizer->options, optimizer->cost_cache,
                                                      optimizer->facts, current->plan});
  if (!changed) return NULL;
  memcpy(next->savings, current->savings, sizeof next->savings);
  next->savings[pass - passes].collectives = changed;
  tutti_dep_graph_write(&graph);
  g_autoptr(tutti_error) too_large = finish_within(optimizer, next);
  const bool is_better = !too_large && next->plan->step.time_us < current->plan->step.time_us * (1 - 1e-12);
  const bool is_too_large = is_better && tutti_plan_device_bytes(next->plan) > optimizer->limit;
  return is_too_large || (is_better && is_as_safe(optimizer, next->plan)) ? g_steal_pointer(&next) : NULL;
}

/* A pass ignores fragmentation, so it may exceed the limit. It is then retried with a smaller budget. */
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

/* Returns NULL if the pass finds nothing better. */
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

/* Returns the faster version and frees the other. `second` may be NULL. */
static version *keep_faster(version *first, version *second) {
  const bool is_second = second && second->plan->step.time_us < first->plan->step.time_us;
  if (second) version_free(is_second ? first : second);
  return is_second ? second : first;
}

/* A combined collective waits for its last member, which may cost more overlap than it saves in latency. So the
 * scheduler runs both with and without combining. */
static tutti_error *run_passes(optimizer optimizer, const tutti_plan_builder *builder, tutti_plan **out_plan) {
  g_autoptr(version) best = version_begin(builder);
  TUTTI_TRY(finish_within(&optimizer, best));
  for (int pass = 0; pass < PASSES; pass++) best->savings[pass].pass = passes[pass].name;
  best = keep_faster(best, run_pass(optimizer, DROP, best));
  best = keep_faster(best, run_pass(optimizer, SCATTER, best));
  version *combined = run_pass(optimizer, COMBINE, best);
  if (combined) combined = keep_faster(combined, run_pass(optimizer, OVERLAP, combined));
  best = keep_faster(best, run_pass(optimizer, OVERLAP, best));
  best = keep_faster(best, combined);
  *out_plan = g_steal_pointer(&best->plan);
  (*out_plan)->savings = tutti_arena_copy((*out_plan)->arena, best->savings, PASSES, sizeof *best->savings);
  return NULL;
}

/* The first attempt ignores the memory limit. Its result often fits, and otherwise shows what the limit costs. */
tutti_error *tutti_optimize(const tutti_plan_builder *builder, const tutti_plan_options *options,
                            tutti_plan **out_plan) {
  g_autoptr(version) unoptimized = version_begin(builder);
  TUTTI_TRY(version_finish(unoptimized, options->topology, NULL));
  g_autoptr(tutti_cost_cache) cost_cache = tutti_cost_cache_create(options->topology);
  g_auto(tutti_optimizer_facts) facts = tutti_plan_optimizer_facts(unoptimized->plan);
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(unoptimized->plan);
  const int64_t peak = tutti_plan_device_bytes(unoptimized->plan),
                limit = options->memory_limit ? options->memory_limit : peak;
  int64_t spare_steps = SPARE_STEPS;
  g_autoptr(tutti_plan) unlimited = NULL;
  TUTTI_TRY(
      run_passes((optimizer){options, cost_cache, &facts, findings, NO_LIMIT, &spare_steps}, builder, &unlimited));
  tutti_optimization result = {unoptimized->plan->step.time_us,
                               unoptimized->plan->step.exposed_us,
                               peak,
                               limit,
                               unlimited->step.time_us,
                               tutti_plan_device_bytes(unlimited),
                               .pass_count = PASSES};
  if (result.unlimited_peak_bytes <= limit)
    *out_plan = g_steal_pointer(&unlimited);
  else
    TUTTI_TRY(run_passes((optimizer){options, cost_cache, &facts, findings, limit, &spare_steps}, builder, out_plan));
  if (!options->memory_limit) result.memory_limit = MAX(peak, tutti_plan_device_bytes(*out_plan));
  (*out_plan)->optimization = tutti_arena_copy((*out_plan)->arena, &result, 1, sizeof result);
  return NULL;
}
