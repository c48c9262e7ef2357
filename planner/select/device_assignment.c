/* Creates, parses and validates device assignments. */
#include "planner/select/device_assignment.h"

#include "base/json/json.h"

static tutti_error *check_ids(const tutti_node *root, const tutti_groups *ids) {
  if (ids->count == 0 || tutti_group_size(ids, 0) == 0)
    return tutti_node_expected(*root, "a list of global ids for each replica");
  g_autofree bool *taken = g_new0(bool, TUTTI_MAX_DEVICES);
  for (int replica = 0; replica < ids->count; replica++) {
    const tutti_node row = tutti_node_item(root, (size_t)replica);
    if (tutti_group_size(ids, replica) != tutti_group_size(ids, 0))
      return tutti_node_expected(row, "%d ids, as the first replica has", tutti_group_size(ids, 0));
    for (int partition = 0; partition < tutti_group_size(ids, 0); partition++) {
      const int id = tutti_group(ids, replica)[partition];
      if (taken[id])
        return tutti_node_expected(tutti_node_item(&row, (size_t)partition), "an id that no other device has");
      taken[id] = true;
    }
  }
  return NULL;
}

tutti_error *tutti_assignment_parse(const char *text, size_t size, const char *file,
                                    tutti_assignment **out_assignment) {
  *out_assignment = NULL;
  if (!file) file = "device assignment";
  g_autoptr(json_t) json = NULL;
  TUTTI_TRY(tutti_json_load(text, size, file, &json));
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  const tutti_node root = tutti_node_root(json, file);
  const tutti_groups *ids;
  TUTTI_TRY(tutti_node_groups(root, arena, &ids));
  TUTTI_TRY(check_ids(&root, ids));
  return tutti_assignment_create(ids->count, tutti_group_size(ids, 0), ids->ids, out_assignment);
}

tutti_error *tutti_assignment_create(int replicas, int partitions, const int *global_ids,
                                     tutti_assignment **out_assignment) {
  *out_assignment = NULL;
  if (replicas < 1 || partitions < 1 || replicas > TUTTI_MAX_DEVICES / partitions)
    return tutti_invalid("expected 1 to 2^20 devices, found %d replicas x %d partitions", replicas, partitions);
  const int count = replicas * partitions;
  g_autofree bool *is_taken = global_ids ? g_new0(bool, TUTTI_MAX_DEVICES) : NULL;
  for (int i = 0; global_ids && i < count; is_taken[global_ids[i++]] = true)
    if (global_ids[i] < 0 || global_ids[i] >= TUTTI_MAX_DEVICES || is_taken[global_ids[i]])
      return tutti_invalid("global_ids[%d]: expected an id in 0..%d that no other device has, found %d", i,
                           TUTTI_MAX_DEVICES - 1, global_ids[i]);
  *out_assignment = g_new(tutti_assignment, 1);
  **out_assignment = (tutti_assignment){{replicas, partitions}, g_memdup2(global_ids, (size_t)count * sizeof(int))};
  return NULL;
}

int tutti_device_of(const tutti_assignment *assignment, int global_id) {
  for (int device = 0; device < tutti_grid_size(assignment->grid); device++)
    if (tutti_global_id(assignment, device) == global_id) return device;
  return -1;
}

int tutti_assignment_replicas(const tutti_assignment *assignment) { return assignment->grid.replicas; }

int tutti_assignment_partitions(const tutti_assignment *assignment) { return assignment->grid.partitions; }

void tutti_assignment_free(tutti_assignment *assignment) {
  if (!assignment) return;
  g_free(assignment->global_ids);
  g_free(assignment);
}
