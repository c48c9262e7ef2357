/* A clique on the host back end: what the ranks of a node share, and the links between ranks, which are created on
 * first use. Setting up a link never waits for the other end. */
#ifndef TUTTI_RUNTIME_HOST_COMMUNICATOR_H
#define TUTTI_RUNTIME_HOST_COMMUNICATOR_H

#include "runtime/comm/step_binder.h"
#include "runtime/host/fifo.h"

typedef struct tutti_post {
  _Atomic uint64_t number; /* Counts the rank's posts. It is written last. */
  _Atomic uint32_t signature;
  atomic_bool needs_fifos; /* Peers must not access the buffers. */
  _Atomic uint64_t buffers[2];
} tutti_post;

/* One rank writes it, and all ranks of its node may read it. A post says that the rank has begun a collective. Posts
 * alternate between two places, since a rank may begin its next collective before all have read the last post. */
typedef struct tutti_mailbox {
  alignas(TUTTI_CACHE_LINE_PAIR) tutti_post posts[2];
  _Atomic uint64_t finished; /* The last post for which it has stopped accessing its peers' buffers. */
} tutti_mailbox;

typedef struct tutti_host_node {
  /* A rank that fails clears it before it gives its buffers back. Freed memory reads as 0 too. */
  alignas(TUTTI_CACHE_LINE_PAIR) _Atomic uint32_t is_intact;
  tutti_bell bell;
  tutti_mailbox mailboxes[]; /* By rank. */
} tutti_host_node;

/* This process's end of a link. Two ranks of the process share one. */
typedef struct tutti_host_link {
  tutti_link_name name;
  size_t slot_bytes;
  bool is_ready;
  uint64_t arrivals;     /* The job's count when it was last polled for. */
  tutti_host_fifo *fifo; /* NULL if the ranks share no memory. */
  tutti_conn *conn;
} tutti_host_link;

struct tutti_communicator {
  tutti_host *host;
  int size;
  const tutti_clique_key *key;
  tutti_conn_set *conn_set;
  tutti_host_node *node;
  bool spans_heaps;               /* Its node has several processes, so a buffer may be out of a peer's reach. */
  int local_count;                /* Of the ranks of this process. */
  size_t message_bytes;           /* The slot size for sends. Set it before the first one. */
  pthread_mutex_t lock;           /* Guards the rest. */
  struct tutti_host_rank **ranks; /* By rank. NULL until it is used. */
  tutti_host_pool pool;
  GHashTable *links;
};

TUTTI_MUST_USE tutti_error *tutti_host_connect(tutti_backend *backend, const tutti_clique_key *key,
                                               tutti_conn_set *conn_set, tutti_communicator *parent,
                                               tutti_communicator **out_communicator);
void tutti_host_disconnect(tutti_communicator *communicator);
/* Maps the heaps of the node's other processes. */
TUTTI_MUST_USE tutti_error *tutti_host_reach_peers(tutti_communicator *communicator);
/* Marks the clique as failed. Returns once no rank of this process accesses another's buffers. */
void tutti_host_break(tutti_communicator *communicator);
static inline bool tutti_host_is_intact(const tutti_communicator *communicator) {
  return atomic_load(&communicator->node->is_intact);
}

/* Zeroed memory that lasts as long as the communicator. */
TUTTI_MUST_USE tutti_error *tutti_host_take_memory(tutti_communicator *communicator, int64_t bytes, void **out_memory);
/* Finds a link, or begins to set it up. */
TUTTI_MUST_USE tutti_error *tutti_host_find_link(tutti_communicator *communicator, tutti_link_name name,
                                                 size_t slot_bytes, tutti_host_link **out_link);
/* Continues to set up a link that is not ready. */
TUTTI_MUST_USE tutti_error *tutti_host_poll_link(tutti_communicator *communicator, tutti_host_link *link);

#endif
