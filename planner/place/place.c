/* tutti_place(): plans a program once, and prices that plan's communication again for each candidate. */
#include <string.h>

#include "base/float_mode.h"
#include "base/hash.h"
#include "cost_model/topology/topology.h"
#include "planner/place/candidates.h"
#include "planner/place/mesh_placement.h"
#include "planner/select/device_assignment.h"
#include "planner/select/group_placement.h"
#include "planner/select/reselect.h"
#include "thunks/sim/class_run.h"

/* The search ends after this much work, so that its result is repeatable. A unit takes some nanoseconds. */
#define MAX_WORK (INT64_C(1) << 31)
enum { WORK_PER_DEVICE = 4, WORK_PER_THUNK = 32, WORK_PER_SPAN = 64 };
/* A smaller gain is rounding, or not worth a change. */
#define MIN_GAIN 1e-9

typedef struct search {
  const tutti_plan *plan; /* In the default order. */
  const tutti_plan_options *options;
  const GArray *participants;
  const int *device_of; /* By the plan's ids. */
  tutti_slots slots;
  GHashTable *seen; /* The digests of the candidates that have been priced. */
  int64_t work;
  double best_us;
  int *best_ids; /* By device. */
  bool has_digits;
  tutti_digits digits;
} search;

static const tutti_groups *move_groups(tutti_arena *arena, const search *search, const tutti_groups *groups,
                                       const int *ids) {
  int *moved = tutti_arena_new(arena, int, (size_t)tutti_groups_total(groups));
  for (int i = 0; i < tutti_groups_total(groups); i++) moved[i] = ids[search->device_of[groups->ids[i]]];
  return tutti_arena_copy(arena, &(tutti_groups){groups->count, groups->starts, moved}, 1, sizeof *groups);
}

/* Equal for candidates whose participants all lie alike on the nodes, and which therefore take the same time. */
static uint64_t digest_of(const search *search, const tutti_plan *plan) {
  uint64_t digest = 0;
  for (guint i = 0; i < search->participants->len; i++) {
    const tutti_participants each = g_array_index(search->participants, tutti_participants, i);
    g_autoptr(GArray) placements =
        each.pairs ? tutti_pair_placements(plan->group_sets[each.set], each.pairs, plan->devices_per_node)
                   : tutti_group_placements(plan->group_sets[each.set], plan->devices_per_node);
    digest = tutti_hash_bytes(digest, placements->data, placements->len * sizeof(tutti_group_placement));
  }
  return digest;
}

static double simulate(search *search, tutti_plan *plan) {
  tutti_plan_options options = *search->options;
  options.library = plan->library;
  options.assignment = &(tutti_assignment){plan->grid, (int *)plan->global_ids};
  tutti_reselect_algorithms(plan, &options);
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  search->work += WORK_PER_THUNK * (int64_t)plan->thunk_count;
  if (simulation.classes) search->work += WORK_PER_SPAN * (int64_t)simulation.classes->spans->len;
  return simulation.step.time_us;
}

static bool try_candidate(void *context, const int *device_in, const tutti_digits *digits) {
  search *search = context;
  const int devices = search->slots.count;
  g_autoptr(tutti_plan) plan = tutti_plan_derive(search->plan);
  int *ids = tutti_arena_new(plan->arena, int, (size_t)devices);
  for (int slot = 0; slot < devices; slot++) ids[device_in[slot]] = search->slots.ids[slot];
  const tutti_groups **group_sets = tutti_arena_new(plan->arena, const tutti_groups *, (size_t)plan->group_set_count);
  for (int set = 0; set < plan->group_set_count; set++)
    group_sets[set] = move_groups(plan->arena, search, plan->group_sets[set], ids);
  plan->global_ids = ids;
  plan->group_sets = group_sets;
  search->work += WORK_PER_DEVICE * (int64_t)devices * (1 + plan->group_set_count + search->participants->len);
  if (!g_hash_table_add(search->seen, GSIZE_TO_POINTER(digest_of(search, plan)))) return search->work < MAX_WORK;
  const double time_us = simulate(search, plan);
  if (time_us < search->best_us * (1 - MIN_GAIN)) {
    search->best_us = time_us;
    memcpy(search->best_ids, ids, (size_t)devices * sizeof *ids);
    search->has_digits = digits != NULL;
    if (digits) search->digits = *digits;
  }
  return search->work < MAX_WORK;
}

static int *ids_of(const tutti_plan *plan, tutti_arena *arena) {
  int *ids = tutti_arena_new(arena, int, (size_t)tutti_grid_size(plan->grid));
  for (int device = 0; device < tutti_grid_size(plan->grid); device++) ids[device] = tutti_plan_global_id(plan, device);
  return ids;
}

static bool counts_from_zero(const int *ids, int count) {
  for (int i = 0; i < count; i++)
    if (ids[i] != i) return false;
  return true;
}

/* The best candidate is planned afresh, so its time is the one that its assignment gives. That may differ from the
 * search's if the optimizer decides otherwise. Replaces *plan if it is faster. */
static tutti_error *confirm(const tutti_module *module, const search *search, tutti_plan **plan) {
  tutti_plan_options options = *search->options;
  options.assignment = &(tutti_assignment){search->plan->grid, search->best_ids};
  g_autoptr(tutti_plan) best = NULL;
  TUTTI_TRY(tutti_plan_create(module, &options, &best));
  if (best->step.time_us < search->plan->step.time_us * (1 - MIN_GAIN)) *plan = g_steal_pointer(&best);
  return NULL;
}

static tutti_mesh_placement *create_placement(tutti_plan *plan, const search *search) {
  tutti_mesh_placement *placement = tutti_arena_new(plan->arena, tutti_mesh_placement, 1);
  int *ids = ids_of(plan, plan->arena);
  placement->plan = plan;
  placement->info = (tutti_mesh_placement_info){
      tutti_arena_copy(plan->arena, &(tutti_assignment){plan->grid, ids}, 1, sizeof(tutti_assignment)),
      plan->grid.replicas,
      plan->grid.partitions,
      ids,
      plan->step.time_us,
      search->plan->step.time_us,
      (int)g_hash_table_size(search->seen),
      .warning = plan->warning};
  return placement;
}

tutti_error *tutti_place(const tutti_module *module, const tutti_plan_options *options,
                         tutti_mesh_placement **out_placement) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_placement = NULL;
  g_autoptr(tutti_plan) given = NULL;
  TUTTI_TRY(tutti_plan_create(module, options, &given));
  tutti_plan_options complete = options ? *options : (tutti_plan_options){0};
  g_autoptr(tutti_topology) assumed = NULL;
  TUTTI_TRY(tutti_topology_or_default(&complete.topology, &assumed));
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(GArray) participants = tutti_list_participants(given, arena);
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_autofree int *device_of = tutti_plan_devices_by_id(given, &(int){0});
  const int devices = tutti_grid_size(given->grid);
  int *slot_ids = ids_of(given, arena);
  qsort(slot_ids, (size_t)devices, sizeof *slot_ids, tutti_ascending_ints);
  search search = {given,
                   &complete,
                   participants,
                   device_of,
                   {devices, slot_ids, given->devices_per_node},
                   seen,
                   .best_us = given->step.time_us,
                   .best_ids = ids_of(given, arena)};
  g_hash_table_add(seen, GSIZE_TO_POINTER(digest_of(&search, given)));
  const tutti_digits axes = tutti_infer_axes(given, participants);
  tutti_visit_candidates(search.slots, &axes, participants, try_candidate, &search);
  tutti_plan *better = NULL;
  if (search.best_us < given->step.time_us) TUTTI_TRY(confirm(module, &search, &better));
  tutti_mesh_placement *placement = *out_placement =
      create_placement(better ? better : tutti_plan_derive(given), &search);
  const tutti_digits *digits =
      better && search.has_digits && counts_from_zero(slot_ids, devices) ? &search.digits : NULL;
  tutti_describe_mesh(placement, &axes, counts_from_zero(placement->info.global_ids, devices) ? &axes : digits);
  return NULL;
}

void tutti_mesh_placement_free(tutti_mesh_placement *placement) {
  if (placement) tutti_plan_free(placement->plan);
}

tutti_mesh_placement_info tutti_mesh_placement_describe(const tutti_mesh_placement *placement) {
  return placement->info;
}
