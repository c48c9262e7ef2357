/* Groups the possible roots into classes by hashing the steps that each gives a rank. */
#include "thunks/algorithms/root_classes.h"

#include "base/hash.h"
#include "thunks/algorithms/generator.h"

static uint64_t mix_steps(uint64_t digest, const tutti_schedule *schedule) {
  for (const tutti_lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
    digest = tutti_hash_bytes(tutti_hash_int(digest, lane->steps->len), lane->steps->data,
                              lane->steps->len * sizeof(tutti_step));
    digest = tutti_hash_bytes(digest, lane->ends->data, lane->ends->len * sizeof(tutti_end));
  }
  return digest;
}

/* Mixes the rank's steps on the pattern's channel into the digest of each root. */
static void mix_channel(const tutti_pattern *pattern, int rank, uint64_t *digests) {
  g_autofree int *order = g_new0(int, pattern->size), *node_starts = g_new(int, pattern->size + 1);
  tutti_ordered_group group = tutti_order_group(pattern, order, node_starts);
  int position = 0;
  while (order[position] != rank) position++;
  tutti_schedule schedule;
  tutti_schedule_init(&schedule);
  for (group.root = 0; group.root < group.size; group.root++) {
    tutti_generator_of(pattern->algorithm, pattern->op)(&group, position, &schedule);
    digests[order[group.root]] = mix_steps(digests[order[group.root]], &schedule);
    while (schedule.lane_count) tutti_lane_clear(&schedule.lanes[--schedule.lane_count]);
  }
  tutti_schedule_clear(&schedule);
}

tutti_root_classes tutti_root_classes_find(tutti_arena *arena, const tutti_pattern *pattern, int channels, int rank) {
  const int roots = pattern->has_dynamic_root ? pattern->size : 1;
  g_autofree uint64_t *digests = g_new0(uint64_t, roots);
  if (roots == 1 || tutti_algorithm_is_direct(pattern->algorithm)) {
    for (int root = 0; root < roots; root++) digests[root] = (uint64_t)root;
  } else {
    tutti_pattern each = *pattern;
    for (each.channel = 0; each.channel < channels; each.channel++) mix_channel(&each, rank, digests);
  }
  g_autoptr(GHashTable) class_of = g_hash_table_new(g_int64_hash, g_int64_equal); /* Plus one. */
  g_autoptr(GArray) min_roots = g_array_new(FALSE, FALSE, sizeof(int));
  g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(tutti_root_range));
  for (int root = 0; root < roots; root++) {
    if (root && digests[root] == digests[root - 1]) continue;
    if (!g_hash_table_contains(class_of, &digests[root]))
      g_hash_table_insert(class_of, &digests[root], GUINT_TO_POINTER(g_array_append_val(min_roots, root)->len));
    const tutti_root_range range = {root, GPOINTER_TO_INT(g_hash_table_lookup(class_of, &digests[root])) - 1};
    g_array_append_val(ranges, range);
  }
  return (tutti_root_classes){(int)min_roots->len, (int)ranges->len, tutti_arena_keep(arena, min_roots),
                              tutti_arena_keep(arena, ranges)};
}

int tutti_root_class_of(const tutti_root_classes *classes, int root) {
  int first = 0;
  for (int end = classes->range_count; end - first > 1;) {
    const int middle = (first + end) / 2;
    *(classes->ranges[middle].first <= root ? &first : &end) = middle;
  }
  return classes->ranges[first].root_class;
}
