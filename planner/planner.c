/* tutti_plan_create(): runs the planner's passes in order, from a module to a plan. */
#include "base/float_mode.h"
#include "base/logger.h"
#include "base/names.h"
#include "cost_model/model.h"
#include "hlo_json/verify/unknown_attributes.h"
#include "planner/analysis/expansion.h"
#include "planner/buffers/buffer_assignment.h"
#include "planner/check/ambiguity.h"
#include "planner/emit/emitter.h"
#include "planner/notes.h"
#include "planner/optimize/optimize.h"
#include "planner/price/cpu_module.h"
#include "planner/price/price.h"
#include "planner/select/device_assignment.h"
#include "planner/select/select_algorithm.h"
#include "planner/select/vendor_library.h"
#include "planner/warnings.h"
#include "thunks/mesh.h"

static tutti_error *set_devices(tutti_plan *plan, const tutti_module *module, const tutti_assignment *assignment) {
  const tutti_grid grid = module->grid;
  if (assignment->grid.replicas != grid.replicas || assignment->grid.partitions != grid.partitions)
    return tutti_invalid("%s: expected a device assignment of %d replicas x %d partitions, found %d x %d", module->file,
                         grid.replicas, grid.partitions, assignment->grid.replicas, assignment->grid.partitions);
  plan->grid = grid;
  if (assignment->global_ids)
    plan->global_ids =
        tutti_arena_copy(plan->arena, assignment->global_ids, (size_t)tutti_grid_size(grid), sizeof(int));
  return NULL;
}

static tutti_error *check_options(const tutti_plan_options *options) {
  TUTTI_TRY(TUTTI_CHECK_RESERVED(options));
  TUTTI_TRY(tutti_overrides_check(options->library, options->algorithm, options->protocol));
  TUTTI_TRY(TUTTI_CHECK_RESERVED(&options->logger));
  for (int i = 0; i < options->trip_count_count; i++) TUTTI_TRY(TUTTI_CHECK_RESERVED(&options->trip_counts[i]));
  for (int i = 0; i < options->forced_count; i++) {
    TUTTI_TRY(TUTTI_CHECK_RESERVED(&options->forced[i]));
    if (!options->forced[i].collective) return tutti_invalid("forced[%d]: expected a collective's name, found NULL", i);
    TUTTI_TRY(tutti_overrides_check(options->library, options->forced[i].algorithm, options->protocol));
  }
  if (options->memory_limit >= 0) return NULL;
  return tutti_invalid("expected a memory limit of 0 or more bytes, found %" PRId64, options->memory_limit);
}

/* Assigns buffers and predicts times. `*plan` is the builder's plan, which the optimizer replaces. */
static tutti_error *finish(tutti_plan_builder *builder, const tutti_plan_options *options, tutti_plan **plan) {
  if (!options->optimize) {
    TUTTI_TRY(tutti_assign_buffers(builder));
    return tutti_price_step(*plan, options->topology);
  }
  tutti_plan *optimized;
  TUTTI_TRY(tutti_optimize(builder, options, &optimized));
  tutti_plan_free(*plan);
  *plan = optimized;
  return NULL;
}

/* The runtime library has no hang check, so the plan records the ambiguity for it. */
static void note_ambiguity(tutti_plan *plan) {
  if (!tutti_may_be_ambiguous(plan)) return;
  g_autoptr(tutti_findings) findings = tutti_plan_find_hangs(plan);
  if (findings->ambiguity) plan->ambiguity = tutti_arena_strdup(plan->arena, findings->ambiguity);
}

static void log_decisions(const tutti_plan *plan, const tutti_logger *logger) {
  if (plan->warning) tutti_logger_printf(logger, TUTTI_LOG_WARNING, "%s: %s", plan->name, plan->warning);
  for (int i = 0; i < plan->note_count; i++)
    tutti_logger_printf(logger, TUTTI_LOG_INFO, "%s: %s", plan->name, plan->notes[i]);
  for (const tutti_collective *each = plan->collectives; each < plan->collectives + plan->collective_count; each++)
    tutti_logger_printf(logger, TUTTI_LOG_DEBUG, "%s: %s: %s of %" PRId64 " bytes takes %s and %s on %d channel%s",
                        plan->name, each->name, each->opcode, each->bytes, tutti_algorithm_name(each->algorithm),
                        tutti_protocol_name(each->protocol), each->channels, tutti_plural(each->channels));
}

tutti_error *tutti_plan_create(const tutti_module *module, const tutti_plan_options *options, tutti_plan **out_plan) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_plan = NULL;
  tutti_plan_options complete = options ? *options : (tutti_plan_options){0};
  TUTTI_TRY(check_options(&complete));
  g_autoptr(tutti_plan) plan = tutti_plan_create_empty();
  g_autoptr(tutti_topology) assumed = NULL;
  TUTTI_TRY(tutti_topology_or_default(&complete.topology, &assumed));
  const tutti_assignment in_order = {module->grid, NULL};
  if (!complete.assignment) complete.assignment = &in_order;
  TUTTI_TRY(set_devices(plan, module, complete.assignment));
  TUTTI_TRY(tutti_within(tutti_plan_set_mesh(plan, complete.mesh), module->file));
  plan->name = tutti_arena_strdup(plan->arena, module->name);
  plan->topology = tutti_arena_strdup(plan->arena, complete.topology->name);
  plan->devices_per_node = complete.topology->devices_per_node;
  const bool is_vendor_first = tutti_leads_with_vendor_library(module, &complete);
  plan->library = complete.library = is_vendor_first ? TUTTI_LIBRARY_NCCL : complete.library;
  plan->has_rccl = tutti_topology_has_rccl(complete.topology);
  plan->is_reproducible = complete.reproducible;
  plan->is_compiled_for_cpu = complete.topology->cores == 0 && tutti_is_compiled_for_cpu(module);
  plan->is_scheduled = module->is_scheduled && !plan->is_compiled_for_cpu;
  tutti_arena_retain(plan->arena, module->arena); /* Names, shapes and attributes are not copied. */
  g_auto(tutti_call_graph_info) call_graph = {0};
  TUTTI_TRY(tutti_analyze_call_graph(module, &complete, &call_graph));
  TUTTI_TRY(tutti_within(tutti_check_expansion(module, &call_graph, complete.optimize), module->file));
  TUTTI_TRY(tutti_select_algorithms(module, &complete, &call_graph, plan));
  g_auto(tutti_plan_builder) builder = tutti_plan_builder_begin(plan);
  tutti_emit_thunks(module, &call_graph, &builder);
  plan->unknown_attributes = tutti_list_unknown_attributes(module, plan->arena);
  plan->warning = tutti_module_warning(plan, module);
  TUTTI_TRY(tutti_within(finish(&builder, &complete, &plan), module->file));
  if (is_vendor_first) plan->tutti_step_us = tutti_step_with_own_algorithms(plan, &complete);
  tutti_write_notes(plan, module, &call_graph, assumed != NULL, &complete);
  note_ambiguity(plan);
  log_decisions(plan, &complete.logger);
  *out_plan = g_steal_pointer(&plan);
  return NULL;
}
