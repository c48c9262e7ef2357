/* A set of pointers, for look-ups that happen once or more for each instruction. Unlike with a GHashTable, the key need
 * not be an item or a C string, and the comparison is inlined. Nothing is ever removed. */
#ifndef TUTTI_BASE_HASH_SET_H
#define TUTTI_BASE_HASH_SET_H

#include <glib.h>
#include <stdbool.h>

#include "base/hash.h"

/* All zeros is the empty set. */
typedef struct tutti_hash_set {
  uint32_t *hashes; /* 0 in a free slot. They are apart from the items, so that a search touches little memory. */
  void **items;
  size_t capacity, count;
} tutti_hash_set;

static inline uint32_t tutti_stored_hash(uint64_t hash) { return (uint32_t)hash | UINT32_C(1) << 31; }

/* Returns the item with this hash that matches `key`, or NULL. */
static inline void *tutti_hash_set_find(const tutti_hash_set *set, uint64_t hash,
                                        bool (*matches)(const void *item, const void *key), const void *key) {
  if (!set->count) return NULL;
  const uint32_t wanted = tutti_stored_hash(hash);
  for (size_t mask = set->capacity - 1, at = wanted & mask; set->hashes[at]; at = (at + 1) & mask)
    if (set->hashes[at] == wanted && matches(set->items[at], key)) return set->items[at];
  return NULL;
}

/* Adds an item that the set does not have yet. The set does not own it. */
void tutti_hash_set_add(tutti_hash_set *set, uint64_t hash, const void *item);
/* Leaves the empty set. */
void tutti_hash_set_clear(tutti_hash_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_hash_set, tutti_hash_set_clear)

#endif
