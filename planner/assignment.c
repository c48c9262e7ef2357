#include "planner/assignment.h"

#include "base/json.h"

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
  *out_assignment = g_new(tutti_assignment, 1);
  **out_assignment = (tutti_assignment){{ids->count, tutti_group_size(ids, 0)},
                                        g_memdup2(ids->ids, (size_t)tutti_groups_total(ids) * sizeof(int))};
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
