/* A set of pointers, for look-ups that happen once or more for each instruction. Unlike with a GHashTable, the key need
 * not be an item or a C string, and the comparison is inlined. Nothing is ever removed. */
#ifndef TUTTI_BASE_HASH_SET_H
#define TUTTI_BASE_HASH_SET_H

#include <glib.h>
#include <stdbool.h>

#include "base/hash.h"

/* All zeros is the empty set. */
typedef struct tutti_hash_set {
  struct tutti_hash_slot {
    uint64_t hash;
    void *item; /* NULL if the slot is free. */
  } * slots;
  size_t capacity, count;
} tutti_hash_set;

/* Returns the item with this hash that matches `key`, or NULL. */
static inline void *tutti_hash_set_find(const tutti_hash_set *set, uint64_t hash,
                                        bool (*matches)(const void *item, const void *key), const void *key) {
  for (size_t at = hash; set->count; at++) {
    const struct tutti_hash_slot *slot = &set->slots[at & (set->capacity - 1)];
    if (!slot->item || (slot->hash == hash && matches(slot->item, key))) return slot->item;
  }
  return NULL;
}

/* Adds an item that the set does not have yet. The set does not own it. */
void tutti_hash_set_add(tutti_hash_set *set, uint64_t hash, const void *item);
/* Leaves the empty set. */
void tutti_hash_set_clear(tutti_hash_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_hash_set, tutti_hash_set_clear)

#endif
