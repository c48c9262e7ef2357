/* Building, comparing and validating groups of ids. */
#include "base/hlo/groups.h"

#include "base/limits.h"

const tutti_groups *tutti_groups_even(tutti_arena *arena, int count, int size, const int *ids) {
  int *starts = tutti_arena_new(arena, int, (size_t)count + 1);
  for (int group = 0; group <= count; group++) starts[group] = group * size;
  return tutti_arena_copy(arena, &(tutti_groups){count, starts, ids}, 1, sizeof(tutti_groups));
}

const tutti_groups *tutti_groups_clone(tutti_arena *arena, const tutti_groups *groups) {
  tutti_groups *clone = tutti_arena_new(arena, tutti_groups, 1);
  clone->count = groups->count;
  clone->starts = tutti_arena_copy(arena, groups->starts, (size_t)groups->count + 1, sizeof(int));
  clone->ids = tutti_arena_copy(arena, groups->ids, (size_t)tutti_groups_total(groups), sizeof(int));
  return clone;
}

int tutti_groups_largest(const tutti_groups *groups) {
  int largest = 0;
  for (int group = 0; group < groups->count; group++) largest = MAX(largest, tutti_group_size(groups, group));
  return largest;
}

bool tutti_groups_are_even(const tutti_groups *groups) {
  return (gint64)tutti_groups_largest(groups) * groups->count == tutti_groups_total(groups);
}

int tutti_ints_compare(const int *a, const int *b, int count) {
  for (int i = 0; i < count; i++)
    if (a[i] != b[i]) return TUTTI_COMPARE(a[i], b[i]);
  return 0;
}

guint tutti_ints_hash(guint seed, const int *values, int count) {
  for (int i = 0; i < count; i++) seed = (seed ^ (guint)values[i]) * 16777619U; /* FNV-1a, a word at a time. */
  return seed;
}

int tutti_groups_compare(const tutti_groups *a, const tutti_groups *b) {
  if (a == b) return 0;
  if (a->count != b->count) return TUTTI_COMPARE(a->count, b->count);
  const int by_sizes = tutti_ints_compare(a->starts, b->starts, a->count + 1);
  return by_sizes ? by_sizes : tutti_ints_compare(a->ids, b->ids, tutti_groups_total(a));
}

guint tutti_groups_hash(const tutti_groups *groups) {
  return tutti_ints_hash(tutti_ints_hash(1, groups->starts, groups->count + 1), groups->ids,
                         tutti_groups_total(groups));
}

tutti_error *tutti_pairs_check(const tutti_groups *pairs, int id_count, const char *attribute, const char *noun) {
  g_autofree int *used_by = g_new0(int, 2 * (size_t)id_count);
  for (int pair = 0; pair < pairs->count; pair++) {
    if (tutti_group_size(pairs, pair) != 2)
      return tutti_invalid("%s[%d]: expected a source and a target, found %d ids", attribute, pair,
                           tutti_group_size(pairs, pair));
    for (int side = 0; side < 2; side++) {
      const int id = tutti_group(pairs, pair)[side];
      if (id >= id_count)
        return tutti_invalid("%s[%d][%d]: expected a %s in 0..%d, found %d", attribute, pair, side, noun, id_count - 1,
                             id);
      int *earlier = &used_by[2 * id + side];
      if (*earlier)
        return tutti_invalid("%s[%d]: expected each %s to be a %s once, found %d here and in pair %d", attribute, pair,
                             noun, side ? "target" : "source", id, *earlier - 1);
      *earlier = pair + 1;
    }
  }
  return NULL;
}

tutti_groups_builder tutti_groups_begin(void) {
  tutti_groups_builder builder = {g_array_new(FALSE, FALSE, sizeof(int)), g_array_new(FALSE, FALSE, sizeof(int))};
  tutti_groups_end_group(&builder);
  return builder;
}

void tutti_groups_add(tutti_groups_builder *builder, int id) { g_array_append_val(builder->ids, id); }

void tutti_groups_end_group(tutti_groups_builder *builder) {
  const int end = (int)builder->ids->len;
  g_array_append_val(builder->starts, end);
}

const tutti_groups *tutti_groups_finish(tutti_groups_builder *builder, tutti_arena *arena) {
  const tutti_groups view = {(int)builder->starts->len - 1, (void *)builder->starts->data, (void *)builder->ids->data};
  return tutti_groups_clone(arena, &view);
}

void tutti_groups_builder_clear(tutti_groups_builder *builder) {
  g_array_unref(builder->starts);
  g_array_unref(builder->ids);
}

tutti_error *tutti_groups_check_view(const tutti_groups *groups) {
  if (groups->count < 0 || !groups->starts || groups->starts[0] != 0)
    return tutti_invalid("expected 0 or more groups, of which the first starts at 0");
  for (int group = 0; group < groups->count; group++)
    if (groups->starts[group + 1] <= groups->starts[group])
      return tutti_invalid("group %d: expected at least one id, found none", group);
  for (int i = 0; i < tutti_groups_total(groups); i++)
    if (groups->ids[i] < 0 || groups->ids[i] >= TUTTI_MAX_DEVICES)
      return tutti_invalid("expected ids in 0..%d, found %d", TUTTI_MAX_DEVICES - 1, groups->ids[i]);
  return NULL;
}
