/* A clique on GPUs: links between its ranks, made when a route first needs them, and the routes. */
#ifndef TUTTI_RUNTIME_GPU_COMMUNICATOR_H
#define TUTTI_RUNTIME_GPU_COMMUNICATOR_H

#include "runtime/gpu/gpu.h"

typedef struct tutti_gpu_communicator {
  tutti_gpu *backend;
  const tutti_clique_key *key;
  tutti_gpu_pool pool;
  tutti_arena *arena;
  GHashTable *links, *routes;
  GArray *drafts;
} tutti_gpu_communicator;

TUTTI_MUST_USE tutti_error *tutti_gpu_connect(tutti_backend *base, const tutti_clique_key *key,
                                              tutti_communicator *parent, tutti_communicator **out_communicator);
void tutti_gpu_disconnect(tutti_communicator *opaque);

static inline int tutti_gpu_of_rank(const tutti_gpu_communicator *communicator, int rank) {
  return tutti_gpu_of(communicator->backend, communicator->key->devices[rank]);
}

/* Memory on a rank's GPU, and a zeroed draft of it to fill in. Publishing uploads all drafts, in few transfers. */
TUTTI_MUST_USE tutti_error *tutti_gpu_draft(tutti_gpu_communicator *communicator, int rank, size_t bytes,
                                            void **out_address, void **out_draft);
TUTTI_MUST_USE tutti_error *tutti_gpu_publish(tutti_gpu_communicator *communicator);

/* Links that differ in any of this are different links. A mailbox has no protocol. */
typedef struct tutti_gpu_link_key {
  int from, to, channel, link;
  tutti_protocol protocol;
  int slot_bytes;
} tutti_gpu_link_key;

TUTTI_MUST_USE tutti_error *tutti_gpu_port_of(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                              bool of_receiver, tutti_gpu_port **out_port);

#endif
