/* The pass manager. Most versions of a program are only compared by their step time. So it packs a version only when
 * its peak matters, and checks only the one that wins. */
#include "planner/optimize/optimize.h"

#include <math.h>
#include <string.h>

#include "planner/buffers/buffer_assignment.h"
#include "planner/check/findings.h"
#include "planner/optimize/passes.h"
#include "planner/price/device_paths.h"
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

/* One version of the program. It owns the plans of its builders. */
typedef struct version version;
struct version {
  tutti_plan_builder uncoalesced; /* Empty in the first version, and once only `overlap` can follow. */
  tutti_plan_builder builder;     /* Its plan is priced. */
  tutti_buffer_assignment *assignment;
  tutti_saving savings[PASSES]; /* What each pass saved to reach this version. */
  /* What each pass makes of it without a memory limit, or NULL. A search with a limit tries that first. */
  version *unlimited[PASSES];
  bool is_tried[PASSES];
};

static void clear_with_plan(tutti_plan_builder *builder) {
  if (!builder->thunks) return;
  tutti_plan_free(builder->plan);
  tutti_plan_builder_clear(builder);
}

static void version_free(version *version) {
  tutti_buffer_assignment_free(version->assignment);
  clear_with_plan(&version->builder);
  clear_with_plan(&version->uncoalesced);
  g_free(version);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(version, version_free)

static double step_us(const version *version) { return version->builder.plan->step.time_us; }
/* The version must have been packed in some way. */
static int64_t peak_of(const version *version) { return tutti_plan_device_bytes(version->builder.plan); }
static int64_t packed_peak_of(const version *version) {
  tutti_pack_tightly(version->assignment);
  return peak_of(version);
}

typedef struct optimizer {
  const tutti_plan_options *options;
  const tutti_plan_builder *emitted;
  version *first;
  GPtrArray *versions;
  tutti_cost_cache *cost_cache;
  const tutti_optimizer_facts *facts;
  tutti_findings *findings; /* For the first version. NULL until they are needed. */
  int64_t limit, spare_steps;
  bool checks_each_pass;
} optimizer;

/* Near a send, or a branch on which devices diverge, reordering collectives can create a deadlock. */
static bool is_as_safe(optimizer *optimizer, const version *version) {
  if (!optimizer->findings) optimizer->findings = tutti_plan_find_hangs(optimizer->first->builder.plan);
  tutti_pack_tightly(version->assignment);
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(version->builder.plan);
  g_autoptr(tutti_error) race = tutti_plan_check_races(version->builder.plan);
  return !race && !findings->ambiguity == !optimizer->findings->ambiguity &&
         tutti_findings_verdict(findings) <= tutti_findings_verdict(optimizer->findings) &&
         tutti_findings_count(findings) <= tutti_findings_count(optimizer->findings);
}

/* Makes a builder with the pass's result, unless that changes no collective. Returns how many it changes. */
static int rewrite(const optimizer *optimizer, int pass, const version *current, double room,
                   tutti_plan_builder *out_builder) {
  const tutti_plan_builder *source = pass == OVERLAP               ? &current->builder
                                     : current == optimizer->first ? optimizer->emitted
                                                                   : &current->uncoalesced;
  *out_builder = tutti_plan_builder_copy_buffers(source);
  g_auto(tutti_memory_budget) budget = tutti_memory_budget_create(source, room);
  g_auto(tutti_dep_graph) graph = tutti_dep_graph_read(source, out_builder, optimizer->facts->may_change);
  const int changed = passes[pass].run(&(tutti_pass_context){&graph, &budget, optimizer->options, optimizer->cost_cache,
                                                             optimizer->facts, current->builder.plan});
  if (changed) tutti_dep_graph_write(&graph);
  if (pass == OVERLAP) tutti_remove_offsets(current->assignment, out_builder);
  return changed;
}

static tutti_error *finish(const optimizer *optimizer, version *version, bool has_compute_costs) {
  TUTTI_TRY(tutti_buffer_assignment_create(&version->builder, &version->assignment));
  if (!has_compute_costs) return tutti_price_step(version->builder.plan, optimizer->options->topology);
  tutti_simulate_devices(version->builder.plan);
  return NULL;
}

/* Runs one pass. Returns NULL unless the step time drops by more than rounding error. The result may exceed the memory
 * limit. */
static version *attempt(const optimizer *optimizer, int pass, const version *current, double room) {
  g_autoptr(version) next = g_new0(version, 1);
  const int changed = rewrite(optimizer, pass, current, room, &next->builder);
  if (!changed) return NULL;
  if (pass < COMBINE) {
    next->uncoalesced = next->builder;
    next->builder = tutti_plan_builder_copy(&next->uncoalesced);
  }
  g_autoptr(tutti_error) too_large = finish(optimizer, next, pass == OVERLAP);
  if (too_large || step_us(next) >= step_us(current) * (1 - 1e-12)) return NULL;
  memcpy(next->savings, current->savings, sizeof next->savings);
  next->savings[pass].collectives = changed;
  next->savings[pass].saved_us = step_us(current) - step_us(next);
  return g_steal_pointer(&next);
}

static version *keep(const optimizer *optimizer, version *version) {
  if (version) g_ptr_array_add(optimizer->versions, version);
  return version;
}

/* A pass ignores fragmentation, so it may exceed the limit. It is then retried with a smaller budget. */
static version *attempt_within(optimizer *optimizer, int pass, const version *current, int64_t limit) {
  enum { TRIES = 6 };
  double room = (double)(limit - packed_peak_of(current)), cut = 0;
  for (int i = 0; i < TRIES; i++) {
    g_autoptr(version) next = attempt(optimizer, pass, current, room - cut);
    if (!next || tutti_pack_within(next->assignment, limit, &optimizer->spare_steps))
      return keep(optimizer, g_steal_pointer(&next));
    cut += fmax(cut, (double)(packed_peak_of(next) - limit));
  }
  return NULL;
}

/* Returns `unlimited` if that fits, or else what the pass achieves within the limit. That may be NULL. */
static version *keep_within_limit(optimizer *optimizer, int pass, const version *current, version *unlimited) {
  int64_t limit = optimizer->limit + (pass == COMBINE && !optimizer->options->memory_limit ? SLACK_BYTES : 0);
  if (peak_of(current) > limit) limit = MAX(limit, packed_peak_of(current));
  return tutti_pack_within(unlimited->assignment, limit, &optimizer->spare_steps)
             ? unlimited
             : attempt_within(optimizer, pass, current, limit);
}

/* Returns `current` if the pass finds nothing better. The limit only holds a pass back, so there is no search within it
 * if even the result without it loses to `rival`, which may be NULL. */
static version *run_pass(optimizer *optimizer, int pass, version *current, const version *rival) {
  if (!current->is_tried[pass]) current->unlimited[pass] = keep(optimizer, attempt(optimizer, pass, current, INFINITY));
  current->is_tried[pass] = true;
  version *next = current->unlimited[pass];
  if (!next || (rival && step_us(next) > step_us(rival))) return current;
  if (optimizer->limit < NO_LIMIT) next = keep_within_limit(optimizer, pass, current, next);
  return next && (!optimizer->checks_each_pass || is_as_safe(optimizer, next)) ? next : current;
}

/* A combined collective waits for its last member, which may cost more overlap than it saves in latency. So the
 * scheduler runs both with and without combining. */
static version *run_passes(optimizer *optimizer) {
  version *reduced = run_pass(optimizer, SCATTER, run_pass(optimizer, DROP, optimizer->first, NULL), NULL);
  version *combined = run_pass(optimizer, COMBINE, reduced, NULL);
  if (combined == reduced) return run_pass(optimizer, OVERLAP, reduced, NULL);
  combined = run_pass(optimizer, OVERLAP, combined, NULL);
  if (tutti_least_step_us(reduced->builder.plan) > step_us(combined)) return combined;
  version *separate = run_pass(optimizer, OVERLAP, reduced, combined);
  return step_us(combined) < step_us(separate) ? combined : separate;
}

/* If the winner fails the checks, a second search discards each pass whose result does. */
static version *search(optimizer *optimizer, int64_t limit) {
  optimizer->limit = limit;
  tutti_pack_within(optimizer->first->assignment, limit, &optimizer->spare_steps);
  version *best = run_passes(optimizer);
  if (best != optimizer->first && !optimizer->checks_each_pass && !is_as_safe(optimizer, best)) {
    optimizer->checks_each_pass = true;
    best = run_passes(optimizer);
  }
  tutti_pack_tightly(best->assignment);
  return best;
}

/* The first search ignores the memory limit. Its result often fits, and otherwise shows what the limit costs. */
tutti_error *tutti_optimize(const tutti_plan_builder *builder, const tutti_plan_options *options,
                            tutti_plan **out_plan) {
  g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func((GDestroyNotify)version_free);
  g_autoptr(tutti_cost_cache) cost_cache = tutti_cost_cache_create(options->topology);
  version *first = g_new0(version, 1);
  optimizer optimizer = {options, builder, first, versions, cost_cache, .spare_steps = SPARE_STEPS};
  keep(&optimizer, first)->builder = tutti_plan_builder_copy(builder);
  TUTTI_TRY(finish(&optimizer, first, false));
  tutti_pack_as_compiler(first->assignment);
  for (int pass = 0; pass < PASSES; pass++) first->savings[pass].pass = passes[pass].name;
  g_auto(tutti_optimizer_facts) facts = tutti_plan_optimizer_facts(first->builder.plan);
  optimizer.facts = &facts;
  const int64_t peak = peak_of(first), limit = options->memory_limit ? options->memory_limit : peak;
  version *best = search(&optimizer, NO_LIMIT);
  tutti_optimization result = {
      step_us(first),      first->builder.plan->step.exposed_us, peak, limit, step_us(best), peak_of(best),
      .pass_count = PASSES};
  if (peak_of(best) > limit) best = search(&optimizer, limit);
  if (!options->memory_limit) result.memory_limit = MAX(peak, peak_of(best));
  tutti_findings_free(optimizer.findings);
  tutti_plan_builder_finish(&best->builder);
  tutti_plan *plan = *out_plan = g_steal_pointer(&best->builder.plan);
  plan->savings = tutti_arena_copy(plan->arena, best->savings, PASSES, sizeof *best->savings);
  plan->optimization = tutti_arena_copy(plan->arena, &result, 1, sizeof result);
  return NULL;
}
