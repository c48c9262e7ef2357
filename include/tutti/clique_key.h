/* The identity of a communicator: which devices, in which order, for which stream, in which life of their processes.
 * It needs no program. All calls are thread-safe. */
#ifndef TUTTI_CLIQUE_KEY_H
#define TUTTI_CLIQUE_KEY_H

#include "tutti/groups.h"

typedef enum tutti_stream_kind {
  TUTTI_STREAM_COLLECTIVE,
  TUTTI_STREAM_P2P0,
  TUTTI_STREAM_P2P1,
  TUTTI_STREAM_MEMCPY,
} tutti_stream_kind;

/* Synchronous work shares stream 0 with compute; each kind of asynchronous work has a stream of its own. */
static inline int tutti_stream_id(bool is_async, tutti_stream_kind kind) { return is_async ? (int)kind + 1 : 0; }

typedef struct tutti_clique_key {
  int size;
  const int *devices; /* Global ids in rank order. At least one is needed. */
  int local_count;    /* How many of them this process drives. */
  int stream_id;
  tutti_stream_kind stream_kind;
  const tutti_groups *participants; /* All groups of the same collective, or NULL. */
  bool has_root;
  int root; /* The one of `devices` that hands out the clique's id. Without one, it is 0. */
  int incarnation_count;
  const uint64_t *incarnations; /* Of the members' processes. */
  uint64_t reserved[4];
} tutti_clique_key;

/* Checks and copies `parts`, and sorts its participants and incarnations, so that the way they were written does not
 * count. The calls below need keys that are made so. Release *out_key with tutti_clique_key_free(); on failure it is
 * NULL. */
TUTTI_API tutti_error *tutti_clique_key_create(const tutti_clique_key *parts, tutti_clique_key **out_key);
TUTTI_API void tutti_clique_key_free(tutti_clique_key *key);

/* A total order over every field: 0 exactly when the keys are equal. Unlike XLA's, it leaves no field out. */
TUTTI_API int tutti_clique_key_compare(const tutti_clique_key *a, const tutti_clique_key *b);
TUTTI_API bool tutti_clique_key_equal(const tutti_clique_key *a, const tutti_clique_key *b);
/* It may differ between releases. */
TUTTI_API unsigned tutti_clique_key_hash(const tutti_clique_key *key);
/* Same stream id, and every device and incarnation of `key` is also in `other`, in any order. */
TUTTI_API bool tutti_clique_key_is_subset(const tutti_clique_key *key, const tutti_clique_key *other);
/* Number `index` of `count` keys (at most the size) that differ only in their roots, which are spread evenly over the
 * ranks. A large clique uses them to share the work of meeting. It borrows the arrays of `key`, and is not freed. */
TUTTI_API tutti_clique_key tutti_clique_key_sub_key(const tutti_clique_key *key, int index, int count);
/* Release the text with tutti_text_free(). */
TUTTI_API char *tutti_clique_key_to_text(const tutti_clique_key *key);

#endif
