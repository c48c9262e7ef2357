/* Finds the traced thunks, and writes, reads and checks the devices' paths. */
#include "thunks/sim/paths.h"

/* Marks the traced thunks with 1, and returns whether there are any. */
static bool mark_traced(const tutti_thunk *thunks, int first, int end, int *marks) {
  bool has_any = false;
  for (int i = first; i < end; i = tutti_thunk_after(thunks, i)) {
    if (!thunks[i].sequence_count) continue;
    const bool is_loop = thunks[i].kind == TUTTI_THUNK_WHILE;
    const bool has_inner = mark_traced(thunks, tutti_sequence_start(thunks, i, is_loop ? TUTTI_BODY : 0),
                                       tutti_thunk_after(thunks, i), marks);
    marks[i] = thunks[i].input_count || (is_loop && has_inner);
    has_any |= marks[i] || has_inner;
  }
  return has_any;
}

int *tutti_find_traced_thunks(const tutti_plan *plan) {
  int *next = g_new0(int, plan->thunk_count + 1);
  mark_traced(plan->thunks, 0, plan->thunk_count, next);
  next[plan->thunk_count] = plan->thunk_count;
  for (int i = plan->thunk_count - 1; i >= 0; i--) next[i] = next[i] ? i : next[i + 1];
  return next;
}

json_t *tutti_paths_to_json(const tutti_plan *plan) {
  const tutti_paths *paths = plan->paths;
  json_t *list = json_array(), *path_of = json_array();
  for (const tutti_path *path = paths->all; path < paths->all + paths->count; path++) {
    json_t *entries = json_array();
    for (int i = 0; i < path->length; i++) json_array_append_new(entries, json_integer(path->entries[i]));
    json_array_append_new(list, entries);
  }
  for (int device = 0; device < tutti_grid_size(plan->grid); device++)
    json_array_append_new(path_of, json_integer(paths->path_of[device]));
  return json_pack("{sososi}", "paths", list, "path_of", path_of, "unknown_loops", paths->unknown_loops);
}

typedef struct reader {
  const tutti_thunk *thunks;
  const int *next_traced;
  const tutti_node *list;
  int64_t *entries;
  size_t count, at;
} reader;

static tutti_error *take(reader *reader, int64_t min, int64_t max, int64_t *out_value) {
  TUTTI_TRY(tutti_node_int(tutti_node_item(reader->list, reader->at), min, max, out_value));
  reader->entries[reader->at++] = *out_value;
  return NULL;
}

static tutti_error *read_sequence(reader *reader, int first, int end);

static tutti_error *read_runs(reader *reader, int loop, bool is_in_period) {
  for (int64_t repeats, trips;;) {
    TUTTI_TRY(take(reader, 0, INT64_MAX, &repeats));
    if (!repeats) return NULL;
    TUTTI_TRY(take(reader, is_in_period, TUTTI_MAX_TRIPS_IN_RUN, &trips));
    if (!trips) {
      TUTTI_TRY(take(reader, 1, INT32_MAX, &(int64_t){0}));
      /* A period has at least one run. */
      TUTTI_TRY(tutti_node_int(tutti_node_item(reader->list, reader->at), 1, INT64_MAX, &repeats));
      TUTTI_TRY(read_runs(reader, loop, true));
    }
    while (trips--) TUTTI_TRY(read_sequence(reader, loop + 1, tutti_thunk_after(reader->thunks, loop)));
  }
}

static tutti_error *read_branch(reader *reader, int conditional) {
  const tutti_thunk *thunk = &reader->thunks[conditional];
  int64_t branch;
  TUTTI_TRY(take(reader, 0, thunk->sequence_count - 1, &branch));
  return read_sequence(reader, tutti_sequence_start(reader->thunks, conditional, (int)branch),
                       thunk->sequence_ends[branch]);
}

static tutti_error *read_sequence(reader *reader, int first, int end) {
  for (int i = reader->next_traced[first]; i < end; i = reader->next_traced[tutti_thunk_after(reader->thunks, i)])
    TUTTI_TRY(reader->thunks[i].kind == TUTTI_THUNK_WHILE ? read_runs(reader, i, false) : read_branch(reader, i));
  return NULL;
}

static tutti_error *read_path(tutti_node list, tutti_plan *plan, const int *next_traced, tutti_path *out_path) {
  reader reader = {plan->thunks, next_traced, .list = &list};
  TUTTI_TRY(tutti_node_list(list, &reader.count));
  reader.entries = tutti_arena_new(plan->arena, int64_t, reader.count);
  TUTTI_TRY(read_sequence(&reader, 0, plan->thunk_count));
  *out_path = (tutti_path){(int)reader.at, reader.entries};
  return reader.at == reader.count ? NULL : tutti_node_expected(list, "%zu entries", reader.at);
}

tutti_error *tutti_paths_read(tutti_node object, tutti_plan *plan) {
  if (!object.json) return NULL;
  TUTTI_TRY(tutti_node_object(object));
  const tutti_node list = tutti_node_key(&object, "paths"), indices = tutti_node_key(&object, "path_of");
  const int devices = tutti_grid_size(plan->grid);
  size_t count, listed;
  TUTTI_TRY(tutti_node_list(list, &count));
  TUTTI_TRY(tutti_node_list(indices, &listed));
  if (!count || count > (size_t)devices) return tutti_node_expected(list, "1 to %d paths", devices);
  if (listed != (size_t)devices) return tutti_node_expected(indices, "a path for each of the %d devices", devices);
  g_autofree int *next_traced = tutti_find_traced_thunks(plan);
  tutti_path *all = tutti_arena_new(plan->arena, tutti_path, count);
  int *path_of = tutti_arena_new(plan->arena, int, listed);
  tutti_paths paths = {(int)count, all, .path_of = path_of};
  for (size_t i = 0; i < count; i++) TUTTI_TRY(read_path(tutti_node_item(&list, i), plan, next_traced, &all[i]));
  for (size_t i = 0; i < listed; i++)
    TUTTI_TRY(tutti_node_int32(tutti_node_item(&indices, i), 0, paths.count - 1, &path_of[i]));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&object, "unknown_loops"), 0, plan->thunk_count, &paths.unknown_loops));
  plan->paths = tutti_arena_copy(plan->arena, &paths, 1, sizeof paths);
  return NULL;
}
