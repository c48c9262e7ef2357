/* Open addressing with linear probing, in a table that is at most three quarters full. */
#include "base/hash_set.h"

enum { FIRST_CAPACITY = 16 };

static void place(const tutti_hash_set *set, uint32_t hash, void *item) {
  const size_t mask = set->capacity - 1;
  size_t at = hash & mask;
  while (set->hashes[at]) at = (at + 1) & mask;
  set->hashes[at] = hash;
  set->items[at] = item;
}

/* One allocation holds the items and then the hashes. */
static void grow(tutti_hash_set *set) {
  const tutti_hash_set old = *set;
  set->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
  set->items = g_malloc_n(set->capacity, sizeof *set->items + sizeof *set->hashes);
  set->hashes = memset(set->items + set->capacity, 0, set->capacity * sizeof *set->hashes);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.hashes[i]) place(set, old.hashes[i], old.items[i]);
  g_free(old.items);
}

void tutti_hash_set_add(tutti_hash_set *set, uint64_t hash, const void *item) {
  if (++set->count > set->capacity / 4 * 3) grow(set);
  place(set, tutti_stored_hash(hash), (void *)item);
}

void tutti_hash_set_clear(tutti_hash_set *set) {
  g_free(set->items);
  *set = (tutti_hash_set){0};
}
