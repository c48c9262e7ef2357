/* The identity of a communicator: which devices, in which order, for which stream, in which life of their processes. */
#ifndef TUTTI_THUNKS_CLIQUE_KEY_H
#define TUTTI_THUNKS_CLIQUE_KEY_H

#include <stdint.h>

#include "base/groups.h"

typedef enum tutti_stream_kind {
  TUTTI_STREAM_COLLECTIVE,
  TUTTI_STREAM_P2P0,
  TUTTI_STREAM_P2P1,
  TUTTI_STREAM_MEMCPY,
  TUTTI_STREAM_KINDS
} tutti_stream_kind;
extern const char *const tutti_stream_kind_names[];

/* Synchronous work shares stream 0 with compute; each kind of asynchronous work has a stream of its own. */
static inline int tutti_stream_id(bool is_async, tutti_stream_kind kind) { return is_async ? (int)kind + 1 : 0; }

/* A view: the arrays belong to whoever made the key, usually an arena. */
typedef struct tutti_clique_key {
  int size;
  const int *devices; /* Global ids in rank order. */
  int local_count;    /* How many of them this process drives. */
  int stream_id;
  tutti_stream_kind stream_kind;
  const tutti_groups *participants; /* All groups of the same collective, from tutti_canonical_groups(); or NULL. */
  int root;                         /* The device that hands out the clique's id, or -1. */
  int incarnation_count;
  const uint64_t *incarnations; /* Of the members' processes: ascending and distinct. */
} tutti_clique_key;

/* Sorts each group, then the groups by their first members, so that the way they were written does not count. */
const tutti_groups *tutti_canonical_groups(tutti_arena *arena, const tutti_groups *groups);
/* A copy in `arena`, with its incarnations sorted and made distinct. */
tutti_clique_key tutti_clique_key_clone(tutti_arena *arena, const tutti_clique_key *key);

/* A total order over every field: 0 exactly when the keys are equal. Unlike XLA's, it leaves no field out. */
int tutti_clique_key_compare(const tutti_clique_key *a, const tutti_clique_key *b);
bool tutti_clique_key_equal(const tutti_clique_key *a, const tutti_clique_key *b);
guint tutti_clique_key_hash(const tutti_clique_key *key);
/* Same stream id, and every device and incarnation of `key` is also in `other`, in any order. */
bool tutti_clique_key_is_subset(const tutti_clique_key *key, const tutti_clique_key *other);
/* Number `index` of `count` keys (at most the size) that differ only in their roots, which are spread evenly over the
 * ranks. A large clique uses them to share the work of meeting. It borrows the arrays of `key`. */
tutti_clique_key tutti_clique_key_sub_key(const tutti_clique_key *key, int index, int count);
/* The caller frees the text. */
char *tutti_clique_key_to_text(const tutti_clique_key *key);

#endif
