/* A clique key identifies a communicator, as in XLA: its devices in rank order, its stream, and the incarnations of its
 * processes. No module or plan is needed. All calls are thread-safe. */
#ifndef TUTTI_CLIQUE_KEY_H
#define TUTTI_CLIQUE_KEY_H

#include "tutti/groups.h"

typedef enum tutti_stream_kind {
  TUTTI_STREAM_COLLECTIVE,
  TUTTI_STREAM_P2P0,
  TUTTI_STREAM_P2P1,
  TUTTI_STREAM_MEMCPY,
} tutti_stream_kind;

/* Returns the stream of an operation. Synchronous operations share stream 0 with compute. Each kind of asynchronous
 * operation has its own stream. */
static inline int tutti_stream_id(bool is_async, tutti_stream_kind kind) { return is_async ? (int)kind + 1 : 0; }

typedef struct tutti_clique_key {
  /* The number of devices. At least 1. */
  int size;
  const int *devices; /* Their global ids, in rank order. */
  int local_count;    /* How many of them belong to this process. */
  int stream_id;
  tutti_stream_kind stream_kind;
  const tutti_groups *participants; /* All groups of the collective that the clique belongs to, or NULL. */
  bool has_root;
  int root; /* The element of `devices` that distributes the clique's id. 0 unless `has_root`. */
  int incarnation_count;
  /* Identify the current run of each member process, so that a restart changes the key. */
  const uint64_t *incarnations;
  uint64_t reserved[4];
} tutti_clique_key;

/* Validates and copies `parts`. It sorts the participants and incarnations, so their order does not affect comparisons.
 * The calls below accept only keys made by this function. Release *out_key with tutti_clique_key_free(); on failure it
 * is NULL. */
TUTTI_API tutti_error *tutti_clique_key_create(const tutti_clique_key *parts, tutti_clique_key **out_key);
TUTTI_API void tutti_clique_key_free(tutti_clique_key *key);

/* Orders keys, as strcmp() does strings. Unlike XLA, it compares every field, so it returns 0 only for equal keys. */
TUTTI_API int tutti_clique_key_compare(const tutti_clique_key *a, const tutti_clique_key *b);
TUTTI_API bool tutti_clique_key_equal(const tutti_clique_key *a, const tutti_clique_key *b);
/* Equal keys have equal hashes. The value may change between releases. */
TUTTI_API unsigned tutti_clique_key_hash(const tutti_clique_key *key);
/* Returns whether both keys have the same stream id, and `other` has every device and incarnation of `key`, in any
 * order. */
TUTTI_API bool tutti_clique_key_is_subset(const tutti_clique_key *key, const tutti_clique_key *other);
/* Returns the sub-key number `index` out of `count`. Sub-keys differ only in their roots, which are spaced evenly over
 * the ranks, so that several ranks can share the bootstrap of a large clique. `count` must not exceed the key's size.
 * The result borrows the arrays of `key`; do not free it. */
TUTTI_API tutti_clique_key tutti_clique_key_sub_key(const tutti_clique_key *key, int index, int count);
/* Formats a key for people. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_clique_key_to_text(const tutti_clique_key *key);

#endif
