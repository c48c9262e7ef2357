/* Infers axes from strides. The devices of one group differ only in some digits, and each run of such digits begins and
 * ends at an axis's boundary. */
#include "planner/place/axes.h"

#include "base/hash.h"
#include "base/union_find.h"

static void connect_devices(int *parents, int a, int b) {
  a = tutti_find_root(parents, a);
  b = tutti_find_root(parents, b);
  parents[MAX(a, b)] = MIN(a, b);
}

static const int *find_components(const tutti_plan *plan, const int *device_of, tutti_participants each,
                                  tutti_arena *arena) {
  const tutti_groups *groups = plan->group_sets[each.set];
  const int devices = tutti_grid_size(plan->grid);
  int *parents = tutti_arena_new(arena, int, (size_t)devices);
  for (int device = 0; device < devices; device++) parents[device] = device;
  for (int group = 0; group < groups->count; group++) {
    const int *ids = tutti_group(groups, group);
    for (int i = 0; i < (each.pairs ? each.pairs->count : tutti_group_size(groups, group)); i++) {
      const int *ranks = each.pairs ? tutti_group(each.pairs, i) : (const int[]){0, i};
      connect_devices(parents, device_of[ids[ranks[0]]], device_of[ids[ranks[1]]]);
    }
  }
  for (int device = 0; device < devices; device++) parents[device] = tutti_find_root(parents, device);
  return parents;
}

static void add_participants(GArray *list, GHashTable *index_of, tutti_participants added, int64_t executions) {
  uint64_t digest = tutti_hash_int(0, (uint64_t)added.set);
  if (added.pairs)
    digest = tutti_hash_bytes(digest, added.pairs->ids, (size_t)tutti_groups_total(added.pairs) * sizeof(int));
  added.time_us *= executions == TUTTI_UNKNOWN_COUNT ? 1 : (double)executions;
  const guint number = GPOINTER_TO_UINT(g_hash_table_lookup(index_of, GSIZE_TO_POINTER(digest)));
  if (number)
    g_array_index(list, tutti_participants, number - 1).time_us += added.time_us;
  else
    g_hash_table_insert(index_of, GSIZE_TO_POINTER(digest), GUINT_TO_POINTER(g_array_append_val(list, added)->len));
}

static int longest_first(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const tutti_participants *)b)->time_us, ((const tutti_participants *)a)->time_us);
}

GArray *tutti_list_participants(const tutti_plan *plan, tutti_arena *arena) {
  GArray *list = g_array_new(FALSE, FALSE, sizeof(tutti_participants));
  g_autoptr(GHashTable) index_of = g_hash_table_new(NULL, NULL);
  for (const tutti_collective *each = plan->collectives; each < plan->collectives + plan->collective_count; each++)
    add_participants(list, index_of, (tutti_participants){each->groups, each->pairs, .time_us = each->time_us},
                     each->executions);
  for (const tutti_transfer *each = plan->transfers; each < plan->transfers + plan->transfer_count; each++)
    if (each->is_send)
      add_participants(list, index_of, (tutti_participants){each->groups, each->pairs, .time_us = each->time_us},
                       each->executions);
  g_array_sort(list, longest_first);
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &(int){0});
  for (guint i = 0; i < list->len; i++) {
    tutti_participants *each = &g_array_index(list, tutti_participants, i);
    each->component_of = find_components(plan, device_of, *each, arena);
  }
  return list;
}

/* Divides the axis that has this stride inside it, if the stride fits it. */
static void cut(tutti_digits *axes, int64_t stride) {
  for (int i = 0; i < axes->count; i++) {
    const tutti_digit whole = axes->all[i];
    const int64_t inner = stride / whole.stride;
    if (stride % whole.stride || inner <= 1 || inner >= whole.size || whole.size % inner) continue;
    for (int k = axes->count++; k > i; k--) axes->all[k] = axes->all[k - 1];
    axes->all[i] = (tutti_digit){whole.size / (int)inner, (int)stride};
    axes->all[i + 1].size = (int)inner;
    return;
  }
}

/* Reads the first component that has two devices or more. */
static void cut_along(tutti_digits *axes, const int *component_of, int devices) {
  int second = 0;
  while (second < devices && component_of[second] == second) second++;
  g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(int));
  for (int device = 0; second < devices && device < devices; device++)
    if (component_of[device] == component_of[second])
      g_array_append_vals(offsets, &(int){device - component_of[second]}, 1);
  for (size_t inner = 1, size; inner < offsets->len; inner *= size) {
    const int64_t stride = g_array_index(offsets, int, inner);
    for (size = 2; size * inner < offsets->len && g_array_index(offsets, int, size *inner) == (int64_t)size * stride;)
      size++;
    cut(axes, stride);
    cut(axes, stride * (int64_t)size);
  }
}

tutti_digits tutti_infer_axes(const tutti_plan *plan, const GArray *participants) {
  const int devices = tutti_grid_size(plan->grid);
  tutti_digits axes = {devices > 1, {{devices, 1}}};
  for (int i = plan->mesh.axis_count - 1, stride = 1; i >= 0; i--) cut(&axes, stride *= plan->mesh.axes[i].size);
  for (guint i = 0; i < participants->len; i++)
    cut_along(&axes, g_array_index(participants, tutti_participants, i).component_of, devices);
  return axes;
}
