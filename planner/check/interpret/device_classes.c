/* Interns partitions of the devices, and memoizes the operations on them. */
#include "planner/check/interpret/device_classes.h"

#include "base/hash.h"

static guint hash_label(gconstpointer label) { return (guint)tutti_hash_int(0, *(const uint64_t *)label); }

/* Numbers the labels in order of first appearance, and returns how many are distinct. */
static int number_labels(const uint64_t *labels, int count, int *out_numbers) {
  g_autoptr(GHashTable) first_with = g_hash_table_new(hash_label, g_int64_equal);
  int distinct = 0;
  for (int i = 0; i < count; i++) {
    const uint64_t *first = g_hash_table_lookup(first_with, &labels[i]);
    if (!first) g_hash_table_add(first_with, (void *)&labels[i]);
    out_numbers[i] = first ? out_numbers[first - labels] : distinct++;
  }
  return distinct;
}

static GHashTable *table_by_bytes(void) {
  return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

tutti_class_store tutti_class_store_create(int devices) {
  tutti_class_store store = {tutti_arena_create(), devices, .interned = table_by_bytes(), .memoized = table_by_bytes()};
  g_autofree uint64_t *labels = g_new0(uint64_t, devices);
  store.one = tutti_classes_by(&store, labels);
  for (int device = 0; device < devices; device++) labels[device] = (uint64_t)device;
  store.each = tutti_classes_by(&store, labels);
  return store;
}

void tutti_class_store_clear(tutti_class_store *store) {
  g_hash_table_unref(store->interned);
  g_hash_table_unref(store->memoized);
  tutti_arena_free(store->arena);
}

const tutti_classes *tutti_classes_by(tutti_class_store *store, const uint64_t *labels) {
  int *class_of = g_new(int, store->devices);
  const int count = number_labels(labels, store->devices, class_of);
  g_autoptr(GBytes) key = g_bytes_new_take(class_of, (gsize)store->devices * sizeof *class_of);
  store->work += store->devices;
  tutti_classes *classes = g_hash_table_lookup(store->interned, key);
  if (classes) return classes;
  int *first = tutti_arena_new(store->arena, int, (size_t)count);
  for (int device = store->devices - 1; device >= 0; device--) first[class_of[device]] = device;
  classes = tutti_arena_copy(store->arena, &(tutti_classes){count, class_of, first}, 1, sizeof *classes);
  g_hash_table_insert(store->interned, g_steal_pointer(&key), classes);
  return classes;
}

/* Frees the labels. */
static const tutti_classes *memoize(tutti_class_store *store, GBytes *key, uint64_t *labels) {
  const tutti_classes *classes = tutti_classes_by(store, labels);
  g_hash_table_insert(store->memoized, g_bytes_ref(key), (void *)classes);
  g_free(labels);
  return classes;
}

const tutti_classes *tutti_classes_meet(tutti_class_store *store, const tutti_classes *a, const tutti_classes *b) {
  if (a == b || a == store->each || b == store->one) return a;
  if (b == store->each || a == store->one) return b;
  g_autoptr(GBytes) key = g_bytes_new((const void *[]){"meet", a, b}, 3 * sizeof(void *));
  const tutti_classes *known = g_hash_table_lookup(store->memoized, key);
  if (known) return known;
  uint64_t *labels = g_new(uint64_t, store->devices);
  for (int device = 0; device < store->devices; device++)
    labels[device] = (uint64_t)a->class_of[device] * (uint64_t)b->count + (uint64_t)b->class_of[device];
  return memoize(store, key, labels);
}

const tutti_classes *tutti_classes_join(tutti_class_store *store, const tutti_classes *classes,
                                        const uint64_t *labels) {
  if (classes == store->one) return classes;
  g_autofree int *joined = g_new(int, classes->count);
  const int count = number_labels(labels, classes->count, joined);
  store->work += classes->count;
  if (count == 1 || count == classes->count) return count == 1 ? store->one : classes;
  GByteArray *parts = g_byte_array_new();
  g_byte_array_append(parts, (const guint8 *)(const void *[]){"join", classes}, 2 * sizeof(void *));
  g_byte_array_append(parts, (const guint8 *)joined, (guint)classes->count * sizeof *joined);
  g_autoptr(GBytes) key = g_byte_array_free_to_bytes(parts);
  const tutti_classes *known = g_hash_table_lookup(store->memoized, key);
  if (known) return known;
  uint64_t *by_device = g_new(uint64_t, store->devices);
  for (int device = 0; device < store->devices; device++)
    by_device[device] = (uint64_t)joined[classes->class_of[device]];
  return memoize(store, key, by_device);
}

const tutti_classes *tutti_classes_of_groups(tutti_class_store *store, const tutti_classes *groups, const int *rank_of,
                                             const tutti_classes *classes) {
  g_autoptr(GBytes) key = g_bytes_new((const void *[]){"groups", rank_of, classes}, 3 * sizeof(void *));
  const tutti_classes *known = g_hash_table_lookup(store->memoized, key);
  if (known) return known;
  g_autofree uint64_t *digests = g_new0(uint64_t, groups->count);
  for (int device = 0; device < store->devices; device++)
    digests[groups->class_of[device]] +=
        tutti_hash_int(tutti_hash_int(0, (uint64_t)rank_of[device]), (uint64_t)classes->class_of[device]);
  uint64_t *labels = g_new(uint64_t, store->devices);
  for (int device = 0; device < store->devices; device++) labels[device] = digests[groups->class_of[device]];
  return memoize(store, key, labels);
}
