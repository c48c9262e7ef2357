/* A clique on GPUs: links between its ranks, made when a route first needs them, and the routes. */
#ifndef TUTTI_RUNTIME_GPU_COMMUNICATOR_H
#define TUTTI_RUNTIME_GPU_COMMUNICATOR_H

#include "runtime/gpu/context.h"

typedef struct tutti_gpu_communicator {
  tutti_gpu *backend;
  const tutti_clique_key *key;
  tutti_conn_set *conn_set;
  tutti_gpu_pool pool;
  tutti_arena *arena;
  GHashTable *links, *routes;
  GArray *drafts;
  GArray *imports; /* Links whose other end's memory is yet to be opened. */
  GArray *relays;
} tutti_gpu_communicator;

TUTTI_MUST_USE tutti_error *tutti_gpu_connect(tutti_backend *base, const tutti_clique_key *key,
                                              tutti_conn_set *conn_set, tutti_communicator *parent,
                                              tutti_communicator **out_communicator);
void tutti_gpu_disconnect(tutti_communicator *opaque);

static inline int tutti_gpu_of_rank(const tutti_gpu_communicator *communicator, int rank) {
  return tutti_gpu_of(communicator->backend, communicator->key->devices[rank]);
}

/* Memory on a rank's GPU, and a zeroed draft of it to fill in. Publishing uploads all drafts, in few transfers. */
TUTTI_MUST_USE tutti_error *tutti_gpu_draft(tutti_gpu_communicator *communicator, int rank, size_t bytes,
                                            void **out_address, void **out_draft);
TUTTI_MUST_USE tutti_error *tutti_gpu_publish(tutti_gpu_communicator *communicator);

/* For the counters and slots of a link between two GPUs. */
tutti_memory_kind tutti_gpu_memory_between(const tutti_driver *driver, int from, int to);
/* What a port's `flush` must be. */
uint32_t *tutti_gpu_flush_between(const tutti_driver *driver, int from, int to);
/* Counters have lines to themselves, and slots begin on one. It is also what the pool rounds up to. */
enum { TUTTI_GPU_PADDING = 256 };

/* Links that differ in any of this are different links. A mailbox has no protocol. */
typedef struct tutti_gpu_link_key {
  int from, to, channel, link;
  tutti_protocol protocol;
  int slot_bytes;
} tutti_gpu_link_key;

TUTTI_MUST_USE tutti_error *tutti_gpu_port_of(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                              bool of_receiver, tutti_gpu_port **out_port);

#endif
