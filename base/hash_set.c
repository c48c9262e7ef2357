/* Open addressing with linear probing, in a table that is at most three quarters full. */
#include "base/hash_set.h"

enum { FIRST_CAPACITY = 16 };

static void place(const tutti_hash_set *set, struct tutti_hash_slot slot) {
  size_t at = slot.hash;
  while (set->slots[at & (set->capacity - 1)].item) at++;
  set->slots[at & (set->capacity - 1)] = slot;
}

static void grow(tutti_hash_set *set) {
  const tutti_hash_set old = *set;
  set->capacity = MAX(2 * old.capacity, FIRST_CAPACITY);
  set->slots = g_new0(struct tutti_hash_slot, set->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].item) place(set, old.slots[i]);
  g_free(old.slots);
}

void tutti_hash_set_add(tutti_hash_set *set, uint64_t hash, const void *item) {
  if (++set->count > set->capacity / 4 * 3) grow(set);
  place(set, (struct tutti_hash_slot){hash, (void *)item});
}

void tutti_hash_set_clear(tutti_hash_set *set) {
  g_free(set->slots);
  *set = (tutti_hash_set){0};
}
