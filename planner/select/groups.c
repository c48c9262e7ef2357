/* Expands replica groups to devices, under each group mode. */
#include "planner/select/groups.h"

typedef struct resolver {
  const tutti_groups *written;
  tutti_group_mode mode;
  const tutti_assignment *assignment;
  tutti_groups_builder *builder;
} resolver;

/* Two modes repeat each written group: once per partition, or once per replica. */
static int copies_of(tutti_group_mode mode, tutti_grid grid) {
  return mode == TUTTI_CROSS_REPLICA ? grid.partitions : mode == TUTTI_CROSS_PARTITION ? grid.replicas : 1;
}

static void add_devices_of_id(const resolver *resolver, int id, int copy) {
  const int partitions = resolver->assignment->grid.partitions;
  int first = id, count = 1;
  switch (resolver->mode) {
    case TUTTI_CROSS_REPLICA: first = id * partitions + copy; break;
    case TUTTI_CROSS_PARTITION: first = copy * partitions + id; break;
    case TUTTI_CROSS_REPLICA_AND_PARTITION: first = id * partitions, count = partitions; break;
    case TUTTI_FLATTENED_ID: break;
  }
  for (int device = first; device < first + count; device++)
    tutti_groups_add(resolver->builder, tutti_global_id(resolver->assignment, device));
}

static void add_group(const resolver *resolver, int group, int copy) {
  const tutti_groups *written = resolver->written;
  const int size =
      written ? tutti_group_size(written, group) : tutti_mode_id_count(resolver->mode, resolver->assignment->grid);
  for (int i = 0; i < size; i++) add_devices_of_id(resolver, written ? tutti_group(written, group)[i] : i, copy);
  tutti_groups_end_group(resolver->builder);
}

const tutti_groups *tutti_resolve_groups(tutti_arena *arena, const tutti_groups *written, tutti_group_mode mode,
                                         const tutti_assignment *assignment) {
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  const resolver resolver = {written, mode, assignment, &builder};
  for (int group = 0; group < (written ? written->count : 1); group++)
    for (int copy = 0; copy < copies_of(mode, assignment->grid); copy++) add_group(&resolver, group, copy);
  return tutti_groups_finish(&builder, arena);
}

static int group_holding(const tutti_groups *written, int id) {
  for (int group = 0; written && group < written->count; group++)
    for (int i = 0; i < tutti_group_size(written, group); i++)
      if (tutti_group(written, group)[i] == id) return group;
  return written ? -1 : 0;
}

const tutti_groups *tutti_resolve_group_of(tutti_arena *arena, const tutti_groups *written, tutti_group_mode mode,
                                           const tutti_assignment *assignment, int global_id) {
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  const int device = tutti_device_of(assignment, global_id);
  const int replica = device / assignment->grid.partitions, partition = device % assignment->grid.partitions;
  const int id = mode == TUTTI_FLATTENED_ID ? device : mode == TUTTI_CROSS_PARTITION ? partition : replica;
  const int group = device < 0 ? -1 : group_holding(written, id);
  if (group >= 0)
    add_group(&(resolver){written, mode, assignment, &builder}, group,
              mode == TUTTI_CROSS_PARTITION ? replica : partition);
  return tutti_groups_finish(&builder, arena);
}

bool tutti_groups_orthogonal(const tutti_groups *a, const tutti_groups *b) {
  if (!tutti_groups_are_even(a) || !tutti_groups_are_even(b) || tutti_groups_largest(a) != b->count ||
      tutti_groups_largest(b) != a->count)
    return false;
  for (int i = 0; i < a->count; i++)
    for (int j = 0; j < b->count; j++)
      if (tutti_group(a, i)[j] != tutti_group(b, j)[i]) return false;
  return true;
}
