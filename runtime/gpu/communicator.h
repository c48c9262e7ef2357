/* A clique on GPUs: the links between its ranks, which are created on first use, and its bound schedules. */
#ifndef TUTTI_RUNTIME_GPU_COMMUNICATOR_H
#define TUTTI_RUNTIME_GPU_COMMUNICATOR_H

#include "runtime/gpu/context.h"

typedef struct tutti_gpu_communicator {
  tutti_gpu *backend;
  const tutti_clique_key *key;
  tutti_conn_set *conn_set;
  tutti_gpu_pool pool;
  tutti_arena *arena;
  GHashTable *links, *bound_schedules;
  GArray *staged_uploads;
  GArray *imports; /* Links whose peer's IPC handle has not been opened yet. */
  GArray *proxy_links;
} tutti_gpu_communicator;

TUTTI_MUST_USE tutti_error *tutti_gpu_connect(tutti_backend *base, const tutti_clique_key *key,
                                              tutti_conn_set *conn_set, tutti_communicator *parent,
                                              tutti_communicator **out_communicator);
void tutti_gpu_disconnect(tutti_communicator *opaque);

static inline int tutti_gpu_of_rank(const tutti_gpu_communicator *communicator, int rank) {
  return tutti_gpu_of(communicator->backend, communicator->key->devices[rank]);
}

/* Allocates memory on a rank's GPU, and a zeroed host copy for the caller to fill in. The flush uploads all such copies
 * in few transfers. */
TUTTI_MUST_USE tutti_error *tutti_gpu_stage_upload(tutti_gpu_communicator *communicator, int rank, size_t bytes,
                                                   void **out_address, void **out_host_copy);
TUTTI_MUST_USE tutti_error *tutti_gpu_flush_uploads(tutti_gpu_communicator *communicator);

/* The kind of memory for the counters and slots of a link between two GPUs. */
tutti_memory_kind tutti_gpu_memory_between(const tutti_driver *driver, int from, int to);
/* The HDP flush register that the sender's connector needs, or NULL. */
uint32_t *tutti_gpu_flush_between(const tutti_driver *driver, int from, int to);
/* Gives each counter its own cache line, and aligns the slots. The pool rounds sizes up to this too. */
enum { TUTTI_GPU_PADDING = 256 };

/* Identifies a link. A mailbox has no protocol. */
typedef struct tutti_gpu_link_key {
  int from, to, channel, link;
  tutti_protocol protocol;
  int slot_bytes;
} tutti_gpu_link_key;

TUTTI_MUST_USE tutti_error *tutti_gpu_get_connector(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                                    bool of_receiver, tutti_gpu_connector **out_connector);

#endif
