/* The interpreter records the decisions of all devices together. Each device's path is its part of them. Where data
 * decides, a path takes the longest branch, and one more trip of a loop. */
#include "planner/price/device_paths.h"

#include <string.h>

#include "planner/check/interpret/trace.h"
#include "thunks/sim/paths.h"
#include "thunks/sim/simulation.h"

enum { MAX_PROJECTED = 1 << 24, MAX_ENTRIES = 1 << 21 };

typedef struct projector {
  const tutti_plan *plan;
  const tutti_decision *decisions;
  const tutti_thunk_timing *timings;
  GArray *entries;
  GHashTable *unknown_loops;
  bool knows_more; /* Than one device's simulation assumes. */
  int device;
  int64_t work;
} projector;

static void add_entry(const projector *projector, int64_t entry) { g_array_append_val(projector->entries, entry); }

static tutti_presence presence_in(const projector *projector, int decision) {
  return tutti_presence_in(projector->decisions[decision].takers, projector->device);
}

static void project_sequence(projector *projector, int first, int end);

static void project_nested(projector *projector, int decision) {
  project_sequence(projector, decision + 1, projector->decisions[decision].end);
}

static void project_conditional(projector *projector, int visit) {
  const tutti_decision *decisions = projector->decisions;
  const int thunk = decisions[visit].number;
  int taken = visit + 1, best = -1;
  for (int i = visit + 1; i < decisions[visit].end; i = decisions[i].end) {
    const tutti_presence presence = presence_in(projector, i);
    const bool is_longest =
        projector->plan->thunks[thunk].sequence_ends[decisions[i].number] == projector->timings[thunk].body.end &&
        tutti_sequence_start(projector->plan->thunks, thunk, decisions[i].number) ==
            projector->timings[thunk].body.first;
    const int rank = presence == TUTTI_CERTAIN ? 3 : presence == TUTTI_POSSIBLE ? 1 + is_longest : 0;
    projector->knows_more |= presence == TUTTI_ABSENT ? is_longest : presence == TUTTI_CERTAIN && !is_longest;
    projector->work++;
    if (rank > best) taken = i, best = rank;
  }
  add_entry(projector, decisions[taken].number);
  project_nested(projector, taken);
}

/* Appends a run of the given trips. It joins the run at *last_run, if that has the same trips. */
static void add_run(projector *projector, const int *trips, int count, int64_t repeats, int *last_run) {
  const int run = (int)projector->entries->len;
  add_entry(projector, repeats);
  add_entry(projector, count);
  for (int i = 0; i < count; i++) project_nested(projector, trips[i]);
  projector->work += count;
  int64_t *entries = (int64_t *)projector->entries->data;
  const int length = (int)projector->entries->len - run;
  if (*last_run >= 0 && run - *last_run == length && entries[*last_run] <= INT64_MAX - repeats &&
      memcmp(entries + *last_run + 1, entries + run + 1, (size_t)(length - 1) * sizeof *entries) == 0) {
    entries[*last_run] += repeats;
    g_array_set_size(projector->entries, (guint)run);
  } else {
    *last_run = run;
  }
}

static int64_t trips_of(const tutti_decision *decision) {
  return decision->kind == TUTTI_DECISION_SKIP ? decision->number * decision->count : 1;
}

/* Appends the last of the decisions in `steps`, which are the trips and skips of a loop so far. */
static void add_step(projector *projector, const int *steps, int count, int *last_run) {
  const tutti_decision *step = &projector->decisions[steps[count - 1]];
  if (step->kind != TUTTI_DECISION_SKIP) {
    add_run(projector, &steps[count - 1], 1, MAX(step->count, 1), last_run);
    return;
  }
  int first = count - 1;
  for (int64_t trips = 0; trips < step->number;) trips += trips_of(&projector->decisions[steps[--first]]);
  if (count - 1 - first == step->number && step->number <= TUTTI_MAX_TRIPS_IN_RUN) {
    add_run(projector, steps + first, step->number, step->count, last_run);
    return;
  }
  add_entry(projector, step->count);
  add_entry(projector, 0);
  add_entry(projector, step->number);
  for (int end = first + 1, inner_run = -1; end < count; end++) add_step(projector, steps, end, &inner_run);
  add_entry(projector, 0);
  *last_run = -1;
}

/* Whether the device takes a loop for ever. */
static bool is_endless(const projector *projector, int visit) {
  for (int i = visit + 1; i < projector->decisions[visit].end; i = projector->decisions[i].end) {
    if (presence_in(projector, i) == TUTTI_ABSENT) return false;
    if (projector->decisions[i].kind == TUTTI_DECISION_SKIP && projector->decisions[i].count < 0) return true;
  }
  return false;
}

static void project_loop(projector *projector, int visit) {
  const tutti_decision *decisions = projector->decisions;
  g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(int));
  bool is_unknown = is_endless(projector, visit);
  int last_run = -1;
  for (int i = visit + 1; i < decisions[visit].end && presence_in(projector, i) != TUTTI_ABSENT; i = decisions[i].end) {
    g_array_append_val(steps, i);
    add_step(projector, (const int *)steps->data, (int)steps->len, &last_run);
    is_unknown |= decisions[i].count < 0;
    if (is_unknown) break;
  }
  add_entry(projector, 0);
  if (is_unknown) g_hash_table_add(projector->unknown_loops, GINT_TO_POINTER(decisions[visit].number));
  projector->knows_more |=
      projector->plan->thunks[decisions[visit].number].input_count && (!is_unknown || steps->len > 1);
}

static void project_sequence(projector *projector, int first, int end) {
  for (int i = first; i < end && projector->work++ < MAX_PROJECTED; i = projector->decisions[i].end)
    (projector->plan->thunks[projector->decisions[i].number].kind == TUTTI_THUNK_WHILE
         ? project_loop
         : project_conditional)(projector, i);
}

/* Devices share a class if every decision treats them alike. */
static const tutti_classes *classify(tutti_class_store *store, const GArray *decisions) {
  g_autofree uint64_t *labels = g_new0(uint64_t, store->devices);
  g_autoptr(GHashTable) seen = tutti_int64_table_new();
  for (guint i = 0; i < decisions->len; i++) {
    const tutti_mask takers = g_array_index(decisions, tutti_decision, i).takers;
    if (takers.classes->count == 1 || !tutti_int64_set_add(seen, tutti_hash_mask(0, takers))) continue;
    for (int device = 0; device < store->devices; device++)
      labels[device] = tutti_hash_int(labels[device], tutti_presence_in(takers, device));
  }
  return tutti_classes_by(store, labels);
}

/* Returns false if the paths are too long. Classes with equal paths get one. */
static bool project_classes(projector *projector, const tutti_classes *classes, int decision_count,
                            tutti_paths *out_paths) {
  tutti_arena *arena = projector->plan->arena;
  const int devices = tutti_grid_size(projector->plan->grid);
  tutti_path *all = tutti_arena_new(arena, tutti_path, (size_t)classes->count);
  int *path_of = tutti_arena_new(arena, int, (size_t)devices), count = 0;
  g_autoptr(GHashTable) index_of = g_hash_table_new(NULL, NULL);
  for (int cls = 0, total = 0; cls < classes->count; cls++) {
    GArray *entries = g_array_set_size(projector->entries, 0);
    projector->device = classes->first[cls];
    project_sequence(projector, 0, decision_count);
    if (projector->work >= MAX_PROJECTED || total + entries->len > MAX_ENTRIES) return false;
    void *digest = GSIZE_TO_POINTER(tutti_hash_bytes(0, entries->data, entries->len * sizeof(int64_t)));
    if (!g_hash_table_contains(index_of, digest)) {
      all[count] =
          (tutti_path){(int)entries->len, tutti_arena_copy(arena, entries->data, entries->len, sizeof(int64_t))};
      g_hash_table_insert(index_of, digest, GINT_TO_POINTER(count++));
      total += (int)entries->len;
    }
    path_of[projector->device] = GPOINTER_TO_INT(g_hash_table_lookup(index_of, digest));
  }
  for (int device = 0; device < devices; device++) path_of[device] = path_of[classes->first[classes->class_of[device]]];
  *out_paths = (tutti_paths){count, all, path_of, .unknown_loops = (int)g_hash_table_size(projector->unknown_loops)};
  return true;
}

static bool has_long_loop(const tutti_trace *trace) {
  for (int i = 0; i < (int)trace->scopes->len; i++)
    if (tutti_scope_at(trace, i)->uncertainty == TUTTI_LOOP_TOO_LONG) return true;
  return false;
}

/* Returns false if the plan is too large. */
static bool find_paths(const tutti_plan *plan, const int *next_traced, tutti_paths *out_paths, bool *out_knows_more) {
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(plan->grid));
  g_autoptr(GArray) entries = g_array_sized_new(FALSE, FALSE, sizeof(int64_t), 1);
  g_autoptr(GHashTable) unknown_loops = g_hash_table_new(NULL, NULL);
  projector projector = {plan, .entries = entries, .unknown_loops = unknown_loops};
  if (*next_traced == plan->thunk_count) return project_classes(&projector, store.one, 0, out_paths);
  tutti_op_seqs op_seqs;
  if (!tutti_op_seqs_build(plan, &store, &op_seqs)) return false;
  g_auto(tutti_trace) trace = tutti_interpret(
      &op_seqs, &store, (tutti_interpret_options){TUTTI_LOOP_BUDGET, TUTTI_DEFAULT_MARGIN, .next_traced = next_traced});
  if (trace.is_truncated) return false;
  g_auto(tutti_simulation) one_device = tutti_simulate(plan);
  projector.timings = one_device.thunk_timings;
  projector.decisions = (tutti_decision *)trace.decisions->data;
  if (!project_classes(&projector, classify(&store, trace.decisions), (int)trace.decisions->len, out_paths))
    return false;
  if (has_long_loop(&trace))
    out_paths->shortfall =
        "a long loop follows no pattern that tutti finds, so its later trips count as if data decided them";
  *out_knows_more = projector.knows_more || out_paths->count > 1;
  return true;
}

static const char *shortfall_of(tutti_run_outcome outcome) {
  switch (outcome) {
    case TUTTI_RUN_EXACT: return NULL;
    case TUTTI_RUN_ESTIMATED:
      return "a long loop reached no steady state, so its other trips take the mean time of those simulated";
    case TUTTI_RUN_DEADLOCKED:
      return "the simulated devices wait for each other for ever, so the step time is that of one device that waits "
             "for none; "
             "tutti check says whether the program hangs";
    case TUTTI_RUN_TOO_LARGE: break;
  }
  return "the devices differ in too many ways to simulate each, so the step time is that of one device that waits for "
         "none";
}

static bool waits_across_sequences(const tutti_plan *plan) {
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    if (thunk->records_event || tutti_thunk_is_transfer(thunk)) return true;
  return false;
}

void tutti_simulate_devices(tutti_plan *plan) {
  plan->paths = NULL;
  g_autofree int *next_traced = tutti_find_traced_thunks(plan);
  const bool waits = waits_across_sequences(plan);
  if (!waits && *next_traced == plan->thunk_count) {
    plan->step = tutti_simulate_step(plan);
    return;
  }
  tutti_paths *paths = tutti_arena_new(plan->arena, tutti_paths, 1);
  bool knows_more = false;
  if (!find_paths(plan, next_traced, paths, &knows_more)) paths->shortfall = shortfall_of(TUTTI_RUN_TOO_LARGE);
  if (!waits && !knows_more) paths->count = 0;
  plan->paths = paths;
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  plan->step = simulation.step;
  if (simulation.outcome != TUTTI_RUN_EXACT) paths->shortfall = shortfall_of(simulation.outcome);
  if (!simulation.classes) paths->count = 0;
}
