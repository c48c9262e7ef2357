/* Hash tables whose keys are 64-bit integers, such as digests. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_INT64_TABLE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_INT64_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The table frees its keys. */
static inline GHashTable *tutti_int64_table_new(void) {
  return g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}
/* Returns false if the set has the key already. */
static inline bool tutti_int64_set_add(GHashTable *set, uint64_t key) {
  return !g_hash_table_contains(set, &key) && g_hash_table_add(set, g_memdup2(&key, sizeof key));
}

#endif
