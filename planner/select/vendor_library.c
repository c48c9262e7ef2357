/* Decides which library a plan leads with, and prices its step again with tutti's algorithms. */
#include "planner/select/vendor_library.h"

#include "planner/select/reselect.h"
#include "thunks/sim/simulation.h"

static bool is_only_in_tutti(tutti_algorithm algorithm) {
  return algorithm == TUTTI_ONE_SHOT || algorithm == TUTTI_TWO_SHOT || algorithm == TUTTI_HIERARCHICAL ||
         algorithm == TUTTI_HALVING_DOUBLING;
}

bool tutti_leads_with_vendor_library(const tutti_module *module, const tutti_plan_options *options) {
  bool needs_tutti = options->reproducible || is_only_in_tutti(options->algorithm);
  for (int i = 0; i < options->forced_count; i++) needs_tutti |= is_only_in_tutti(options->forced[i].algorithm);
  const bool has_gpus = options->topology->cores == 0;
  return options->prefer_vendor_library && !module->is_tutti_json && has_gpus && !needs_tutti;
}

double tutti_step_with_own_algorithms(const tutti_plan *plan, const tutti_plan_options *options) {
  if (!plan->collective_count && !plan->transfer_count) return plan->step.time_us;
  tutti_plan_options own = *options;
  own.library = TUTTI_LIBRARY_TUTTI;
  g_autoptr(tutti_plan) priced = tutti_plan_derive(plan);
  tutti_reselect_algorithms(priced, &own);
  return tutti_simulate_time_us(priced);
}
