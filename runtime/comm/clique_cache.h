/* The cache of cliques, and the rules that keep all ranks in step when they acquire them. */
#ifndef TUTTI_RUNTIME_COMM_CLIQUE_CACHE_H
#define TUTTI_RUNTIME_COMM_CLIQUE_CACHE_H

#include "base/logger.h"
#include "runtime/comm/backend.h"

typedef struct tutti_clique {
  tutti_clique_key key;
  tutti_conn_set *conn_set;
  tutti_communicator *communicator;
  guint agreed_links; /* How many of the conn set's links were made by loads that succeeded. */
  int number, parent; /* In order of creation, from 1: its own, and that of the clique it was split from, or 0. */
  bool is_broken;     /* A run failed on it, so its ranks may disagree about what was sent. */
  tutti_arena *arena;
  tutti_backend *backend;
} tutti_clique;

typedef struct tutti_clique_cache tutti_clique_cache;

/* The cliques of one set of groups on one stream, which all of their devices acquire at the same moment. */
typedef struct tutti_clique_request {
  const tutti_groups *groups;
  int stream_id;
  tutti_stream_kind stream_kind;
  /* The result: a reference for each group with a local rank. The caller releases the array, even on failure. */
  GPtrArray *cliques;
} tutti_clique_request;

tutti_clique_cache *tutti_clique_cache_create(tutti_backend *backend, tutti_job *job, const tutti_logger *logger);
void tutti_clique_cache_free(tutti_clique_cache *cache);

/* Acquires in an order that is the same on every rank: more devices first, so that small cliques can be split from
 * large ones, then lower stream ids, then as listed. `owner_of` gives the process of each global id. */
TUTTI_MUST_USE tutti_error *tutti_cliques_acquire(tutti_clique_cache *cache, tutti_peer *const *owner_of,
                                                  tutti_clique_request *requests, int count);
/* Marks it as broken and drops it from the cache. */
void tutti_clique_break(tutti_clique_cache *cache, tutti_clique *clique);
/* Breaks those whose keys have the incarnation of a lost process. */
void tutti_cliques_drop_lost(tutti_clique_cache *cache);
/* A line for each. The caller frees the text. */
char *tutti_cliques_to_text(const tutti_clique_cache *cache);

#endif
