/* Creates a host communicator, and the FIFOs and connections between its ranks. */
#include "runtime/host/communicator.h"

#include <string.h>

#include "runtime/host/operation.h"
#include "runtime/transport/shared_heap.h"

static tutti_error *create_node(tutti_communicator *communicator) {
  const int64_t bytes = (int64_t)(sizeof(tutti_host_node) + (size_t)communicator->size * sizeof(tutti_mailbox));
  if (communicator->spans_heaps)
    return tutti_conn_set_share_on_node(communicator->conn_set, bytes, true, (void **)&communicator->node);
  TUTTI_TRY(tutti_host_alloc(&communicator->pool, bytes, (void **)&communicator->node));
  atomic_store(&communicator->node->is_intact, true);
  return NULL;
}

/* The bootstrap has already exchanged all addresses, so a split needs nothing from its parent. */
tutti_error *tutti_host_connect(tutti_backend *backend, const tutti_clique_key *key, tutti_conn_set *conn_set,
                                G_GNUC_UNUSED tutti_communicator *parent, tutti_communicator **out_communicator) {
  tutti_host *host = (tutti_host *)backend;
  tutti_job *job = conn_set->job;
  tutti_communicator *communicator = *out_communicator = g_new(tutti_communicator, 1);
  *communicator = (tutti_communicator){host,
                                       conn_set->size,
                                       key,
                                       conn_set,
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .ranks = g_new0(tutti_host_rank *, conn_set->size),
                                       .pool = tutti_host_pool_create(host),
                                       .links = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
  for (tutti_peer **peer = conn_set->peers; peer < conn_set->peers + conn_set->size; peer++) {
    communicator->local_count += *peer == job->self;
    communicator->spans_heaps |= *peer != job->self && tutti_transport_between(job, job->self, *peer) == TUTTI_SHM;
  }
  tutti_error *error = create_node(communicator);
  if (error) g_clear_pointer(out_communicator, tutti_host_disconnect);
  return error;
}

void tutti_host_disconnect(tutti_communicator *communicator) {
  for (int rank = 0; rank < communicator->size; rank++) tutti_host_rank_free(communicator->ranks[rank]);
  g_free(communicator->ranks);
  g_hash_table_unref(communicator->links);
  tutti_host_pool_clear(&communicator->pool);
  g_free(communicator);
}

tutti_error *tutti_host_reach_peers(tutti_communicator *communicator) {
  const tutti_conn_set *conn_set = communicator->conn_set;
  if (!communicator->spans_heaps) return NULL;
  for (int rank = 0; rank < communicator->size; rank++) {
    tutti_peer *peer = conn_set->peers[rank];
    if (tutti_is_local_rank(conn_set, rank) || (rank && peer == conn_set->peers[rank - 1]) ||
        tutti_transport_between(conn_set->job, conn_set->job->self, peer) != TUTTI_SHM)
      continue;
    TUTTI_TRY(tutti_heap_map_peer(conn_set->job, peer));
  }
  return NULL;
}

void tutti_host_break(tutti_communicator *communicator) {
  atomic_store(&communicator->node->is_intact, false);
  tutti_bell_wake(&communicator->node->bell);
  for (int index = 0; index < communicator->size; index++) {
    pthread_mutex_lock(&communicator->lock);
    const tutti_host_rank *rank = communicator->ranks[index];
    pthread_mutex_unlock(&communicator->lock);
    while (rank && atomic_load(&rank->is_accessing_peers)) sched_yield();
  }
}

tutti_error *tutti_host_take_memory(tutti_communicator *communicator, int64_t bytes, void **out_memory) {
  pthread_mutex_lock(&communicator->lock);
  tutti_error *error = tutti_host_alloc(&communicator->pool, bytes, out_memory);
  pthread_mutex_unlock(&communicator->lock);
  return error;
}

static int64_t fifo_bytes(const tutti_host_link *link) {
  return (int64_t)(sizeof(tutti_host_fifo) + TUTTI_FIFO_SLOTS * link->slot_bytes);
}

static tutti_error *set_up_link(tutti_communicator *communicator, tutti_host_link *link) {
  tutti_conn_set *conn_set = communicator->conn_set;
  const tutti_link_name name = link->name;
  link->arrivals = atomic_load(&conn_set->job->arrivals);
  if (!tutti_ranks_share_memory(conn_set, name.from, name.to))
    return tutti_conn_set_poll(conn_set, name, link->slot_bytes, &link->conn, &link->is_ready);
  if (conn_set->peers[name.from] != conn_set->peers[name.to]) {
    TUTTI_TRY(tutti_conn_set_share(conn_set, name, fifo_bytes(link), (void **)&link->fifo));
  } else {
    TUTTI_TRY(tutti_host_alloc(&communicator->pool, fifo_bytes(link), (void **)&link->fifo));
    memset(link->fifo, 0, (size_t)fifo_bytes(link)); /* Takes the page faults now, not inside a collective. */
  }
  link->is_ready = link->fifo != NULL;
  return NULL;
}

tutti_error *tutti_host_poll_link(tutti_communicator *communicator, tutti_host_link *link) {
  const bool has_news = link->arrivals != atomic_load(&communicator->conn_set->job->arrivals);
  return has_news && !link->is_ready ? set_up_link(communicator, link) : NULL;
}

tutti_error *tutti_host_find_link(tutti_communicator *communicator, tutti_link_name name, size_t slot_bytes,
                                  tutti_host_link **out_link) {
  const gsize size = (gsize)communicator->size;
  void *key = GSIZE_TO_POINTER((name.kind * size + (gsize)name.from) * size + (gsize)name.to);
  tutti_error *error = NULL;
  pthread_mutex_lock(&communicator->lock);
  *out_link = g_hash_table_lookup(communicator->links, key);
  if (!*out_link) {
    *out_link = g_memdup2(&(tutti_host_link){name, .slot_bytes = slot_bytes}, sizeof(tutti_host_link));
    g_hash_table_insert(communicator->links, key, *out_link);
    error = set_up_link(communicator, *out_link);
    if (error) g_hash_table_remove(communicator->links, key);
  }
  pthread_mutex_unlock(&communicator->lock);
  return error;
}
