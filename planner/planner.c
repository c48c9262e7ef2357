/* From module to plan: the passes in order, and notes on what was assumed or left out. */
#include "base/names.h"
#include "cost_model/model.h"
#include "planner/assignment.h"
#include "planner/choose.h"
#include "planner/emitter.h"

static G_GNUC_PRINTF(2, 3) void add_note(tutti_plan *plan, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *note = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  const char **notes = tutti_arena_new(plan->arena, const char *, (size_t)plan->note_count + 1);
  for (int i = 0; i < plan->note_count; i++) notes[i] = plan->notes[i];
  notes[plan->note_count++] = tutti_arena_strdup(plan->arena, note);
  plan->notes = notes;
}

static void total_up(tutti_plan *plan, tutti_algorithm wanted) {
  int unknown = 0, free_choices = 0, unpriced = 0;
  for (const tutti_collective *collective = plan->collectives; collective < plan->collectives + plan->collective_count;
       collective++) {
    plan->step_time_us += collective->time_us * (double)tutti_counted_executions(collective);
    unknown += collective->executions == TUTTI_UNKNOWN_COUNT;
    free_choices += wanted && collective->algorithm != wanted && collective->algorithm != TUTTI_COPY;
  }
  for (int i = 0; i < plan->thunk_count; i++) unpriced += plan->thunks[i].kind == TUTTI_THUNK_COMPUTE;
  if (free_choices)
    add_note(plan, "%s does not apply to %d collective%s, which chose freely", tutti_algorithm_name(wanted),
             free_choices, tutti_plural(free_choices));
  if (unknown)
    add_note(plan, "the total counts once %d collective%s in loops that state no trip count", unknown,
             tutti_plural(unknown));
  if (unpriced)
    add_note(plan, "the total leaves out %d instruction%s that tutti keeps without interpreting", unpriced,
             tutti_plural(unpriced));
}

static tutti_error *adopt_devices(tutti_plan *plan, const tutti_module *module, const tutti_assignment *assignment) {
  const tutti_grid grid = module->grid;
  if (assignment->grid.replicas != grid.replicas || assignment->grid.partitions != grid.partitions)
    return tutti_invalid("%s: expected a device assignment of %d replicas x %d partitions, found %d x %d", module->file,
                         grid.replicas, grid.partitions, assignment->grid.replicas, assignment->grid.partitions);
  plan->grid = grid;
  if (assignment->global_ids)
    plan->global_ids =
        tutti_arena_copy(plan->arena, assignment->global_ids, (size_t)tutti_grid_size(grid), sizeof(int));
  if (module->grid_is_inferred)
    add_note(plan, "the device counts are inferred from the collectives; --replicas and --partitions set them");
  return NULL;
}

tutti_error *tutti_plan_create(const tutti_module *module, const tutti_plan_options *options, tutti_plan **out_plan) {
  *out_plan = NULL;
  tutti_plan_options complete = options ? *options : (tutti_plan_options){0};
  TUTTI_TRY(tutti_wishes_check(complete.library, complete.algorithm, complete.protocol));
  g_autoptr(tutti_plan) plan = tutti_plan_create_empty();
  g_autoptr(tutti_topology) assumed = NULL;
  if (!complete.topology) {
    TUTTI_TRY(tutti_topology_load(TUTTI_DEFAULT_TOPOLOGY, &assumed));
    complete.topology = assumed;
    add_note(plan, "times assume the %s preset; --topology picks another", assumed->name);
  }
  const tutti_assignment in_order = {module->grid, NULL};
  if (!complete.assignment) complete.assignment = &in_order;
  TUTTI_TRY(adopt_devices(plan, module, complete.assignment));
  plan->name = tutti_arena_strdup(plan->arena, module->name);
  plan->topology = tutti_arena_strdup(plan->arena, complete.topology->name);
  plan->devices_per_node = complete.topology->devices_per_node;
  plan->library = complete.library;
  g_autoptr(GHashTable) index_of = g_hash_table_new(NULL, NULL);
  TUTTI_TRY(tutti_choose_collectives(module, &complete, plan, index_of));
  TUTTI_TRY(tutti_emit_thunks(module, index_of, plan));
  total_up(plan, complete.algorithm);
  *out_plan = g_steal_pointer(&plan);
  return NULL;
}
