/* Creating, comparing, hashing and printing clique keys. */
#include "thunks/clique_key.h"

#include <inttypes.h>
#include <stdlib.h>

const char *const tutti_stream_kind_names[] = {"collective", "p2p0", "p2p1", "memcpy", NULL};

static int compare_incarnations(const void *a, const void *b) {
  return TUTTI_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int by_first_member(gconstpointer a, gconstpointer b, gpointer groups) {
  return tutti_ascending_ints(tutti_group(groups, *(const int *)a), tutti_group(groups, *(const int *)b));
}

const tutti_groups *tutti_canonical_groups(tutti_arena *arena, const tutti_groups *groups) {
  g_autofree int *ids = g_memdup2(groups->ids, (size_t)tutti_groups_total(groups) * sizeof(int));
  g_autofree int *order = g_new(int, groups->count);
  tutti_groups sorted = {groups->count, groups->starts, ids};
  for (int group = 0; group < groups->count; group++) {
    qsort(ids + groups->starts[group], (size_t)tutti_group_size(groups, group), sizeof(int), tutti_ascending_ints);
    order[group] = group;
  }
  g_qsort_with_data(order, groups->count, sizeof(int), by_first_member, &sorted);
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  for (int i = 0; i < groups->count; i++) {
    g_array_append_vals(builder.ids, tutti_group(&sorted, order[i]), (guint)tutti_group_size(&sorted, order[i]));
    tutti_groups_end_group(&builder);
  }
  return tutti_groups_finish(&builder, arena);
}

tutti_clique_key tutti_clique_key_clone(tutti_arena *arena, const tutti_clique_key *key) {
  tutti_clique_key clone = *key;
  clone.devices = tutti_arena_copy(arena, key->devices, (size_t)key->size, sizeof(int));
  if (key->participants) clone.participants = tutti_groups_clone(arena, key->participants);
  uint64_t *incarnations = tutti_arena_copy(arena, key->incarnations, (size_t)key->incarnation_count, sizeof(uint64_t));
  qsort(incarnations, (size_t)key->incarnation_count, sizeof(uint64_t), compare_incarnations);
  clone.incarnations = incarnations;
  clone.incarnation_count = 0;
  for (int i = 0; i < key->incarnation_count; i++)
    if (i == 0 || incarnations[i] != incarnations[clone.incarnation_count - 1])
      incarnations[clone.incarnation_count++] = incarnations[i];
  return clone;
}

typedef struct owned_key {
  tutti_clique_key key;
  tutti_arena *arena;
} owned_key;

static tutti_error *check_parts(const tutti_clique_key *parts) {
  TUTTI_TRY(TUTTI_CHECK_RESERVED(parts));
  TUTTI_TRY(
      tutti_within(tutti_groups_check_view(&(tutti_groups){1, (int[]){0, parts->size}, parts->devices}), "devices"));
  if (parts->participants) TUTTI_TRY(tutti_within(tutti_groups_check_view(parts->participants), "participants"));
  if (parts->local_count < 0 || parts->local_count > parts->size || parts->incarnation_count < 0 ||
      (unsigned)parts->stream_kind >= TUTTI_STREAM_KINDS)
    return tutti_invalid("expected a local count of 0 to %d, 0 or more incarnations, and a stream kind", parts->size);
  if (!parts->has_root) return parts->root ? tutti_invalid("expected has_root beside the root %d", parts->root) : NULL;
  for (int rank = 0; rank < parts->size; rank++)
    if (parts->devices[rank] == parts->root) return NULL;
  return tutti_invalid("expected a root among the devices, found %d", parts->root);
}

tutti_error *tutti_clique_key_create(const tutti_clique_key *parts, tutti_clique_key **out_key) {
  *out_key = NULL;
  TUTTI_TRY(check_parts(parts));
  tutti_arena *arena = tutti_arena_create();
  tutti_clique_key canonical = *parts;
  if (parts->participants) canonical.participants = tutti_canonical_groups(arena, parts->participants);
  *out_key =
      tutti_arena_copy(arena, &(owned_key){tutti_clique_key_clone(arena, &canonical), arena}, 1, sizeof(owned_key));
  return NULL;
}

void tutti_clique_key_free(tutti_clique_key *key) {
  if (key) tutti_arena_free(((owned_key *)key)->arena);
}

enum { SCALARS = 7 };
typedef struct scalars {
  int values[SCALARS];
} scalars;

static scalars scalars_of(const tutti_clique_key *key) {
  return (scalars){{key->size, key->has_root ? key->root : -1, key->local_count, key->stream_id, (int)key->stream_kind,
                    key->incarnation_count, key->participants != NULL}};
}

int tutti_clique_key_compare(const tutti_clique_key *a, const tutti_clique_key *b) {
  int order = a->size == b->size ? tutti_ints_compare(a->devices, b->devices, a->size) : 0;
  if (!order) order = tutti_ints_compare(scalars_of(a).values, scalars_of(b).values, SCALARS);
  for (int i = 0; !order && i < a->incarnation_count; i++)
    order = TUTTI_COMPARE(a->incarnations[i], b->incarnations[i]);
  return order || !a->participants ? order : tutti_groups_compare(a->participants, b->participants);
}

bool tutti_clique_key_equal(const tutti_clique_key *a, const tutti_clique_key *b) {
  return tutti_clique_key_compare(a, b) == 0;
}

guint tutti_clique_key_hash(const tutti_clique_key *key) {
  guint hash = key->participants ? tutti_groups_hash(key->participants) : 1;
  for (int i = 0; i < key->incarnation_count; i++) hash = hash * 31 + g_int64_hash(&key->incarnations[i]);
  return tutti_ints_hash(tutti_ints_hash(hash, scalars_of(key).values, SCALARS), key->devices, key->size);
}

bool tutti_clique_key_is_subset(const tutti_clique_key *key, const tutti_clique_key *other) {
  if (key->stream_id != other->stream_id || key->size > other->size) return false;
  for (int i = 0; i < key->incarnation_count; i++)
    if (!other->incarnation_count || !bsearch(&key->incarnations[i], other->incarnations,
                                              (size_t)other->incarnation_count, sizeof(uint64_t), compare_incarnations))
      return false;
  g_autofree int *sorted = g_memdup2(other->devices, (size_t)other->size * sizeof(int));
  qsort(sorted, (size_t)other->size, sizeof(int), tutti_ascending_ints);
  for (int rank = 0; rank < key->size; rank++)
    if (!bsearch(&key->devices[rank], sorted, (size_t)other->size, sizeof(int), tutti_ascending_ints)) return false;
  return true;
}

tutti_clique_key tutti_clique_key_sub_key(const tutti_clique_key *key, int index, int count) {
  tutti_clique_key sub_key = *key;
  sub_key.has_root = true;
  sub_key.root = key->devices[index * (key->size / count) + MIN(index, key->size % count)];
  return sub_key;
}

char *tutti_clique_key_to_text(const tutti_clique_key *key) {
  enum { MAX_DEVICES = 16, GROUPS_WIDTH = 48 };
  GString *text = g_string_new("devices=[");
  for (int rank = 0; rank < MIN(key->size, MAX_DEVICES); rank++)
    g_string_append_printf(text, "%s%d", rank ? "," : "", key->devices[rank]);
  if (key->size > MAX_DEVICES) g_string_append_printf(text, ",... %d in all", key->size);
  g_string_append_printf(text, "] local=%d stream=%d:%s", key->local_count, key->stream_id,
                         tutti_stream_kind_names[key->stream_kind]);
  if (key->participants) {
    g_autofree char *groups = tutti_groups_to_text(key->participants, GROUPS_WIDTH);
    g_string_append_printf(text, " groups=%s", groups);
  }
  if (key->has_root) g_string_append_printf(text, " root=%d", key->root);
  for (int i = 0; i < key->incarnation_count; i++)
    g_string_append_printf(text, "%s%" PRIx64, i ? "," : " incarnations=", key->incarnations[i]);
  return g_string_free(text, FALSE);
}
