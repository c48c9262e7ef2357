/* Creates a host communicator, and the FIFOs, mailboxes and connections between its ranks. */
#include "runtime/host/communicator.h"

#include <string.h>

#include "runtime/transport/shared_heap.h"

/* The bootstrap has already exchanged all addresses, so a split needs nothing from its parent. */
tutti_error *tutti_host_connect(tutti_backend *backend, const tutti_clique_key *key, tutti_conn_set *conn_set,
                                G_GNUC_UNUSED tutti_communicator *parent, tutti_communicator **out_communicator) {
  tutti_communicator *communicator = g_new(tutti_communicator, 1);
  *communicator = (tutti_communicator){
      .host = (tutti_host *)backend,
      .key = key,
      .conn_set = conn_set,
      .pool = tutti_host_pool_create((tutti_host *)backend),
      .arenas = g_new(tutti_arena *, key->size),
      .links = g_hash_table_new(NULL, NULL),
      .bound_schedules = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
      .flat_schedules = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
  for (int rank = 0; rank < key->size; rank++) communicator->arenas[rank] = tutti_arena_create();
  *out_communicator = communicator;
  tutti_error *error = tutti_host_alloc(&communicator->pool, key->size * (int64_t)sizeof(tutti_progress_queue),
                                        (void **)&communicator->queues);
  if (error) g_clear_pointer(out_communicator, tutti_host_disconnect);
  return error;
}

void tutti_host_disconnect(tutti_communicator *communicator) {
  for (int rank = 0; rank < communicator->key->size; rank++) tutti_arena_free(communicator->arenas[rank]);
  g_free(communicator->arenas);
  g_hash_table_unref(communicator->links);
  g_hash_table_unref(communicator->bound_schedules);
  g_hash_table_unref(communicator->flat_schedules);
  tutti_host_pool_clear(&communicator->pool);
  g_free(communicator);
}

/* `bytes` is the size of the shared memory or, for ranks that share none, of a slot of their connection. */
static tutti_error *create_link(tutti_communicator *communicator, tutti_link_name name, size_t bytes, void **out_link) {
  tutti_conn_set *conn_set = communicator->conn_set;
  if (!tutti_ranks_share_memory(conn_set, name.from, name.to))
    return tutti_conn_set_add(conn_set, name, bytes, (tutti_conn **)out_link);
  if (conn_set->peers[name.from] != conn_set->peers[name.to])
    return tutti_conn_set_share(conn_set, name, (int64_t)bytes, out_link);
  TUTTI_TRY(tutti_host_alloc(&communicator->pool, (int64_t)bytes, out_link));
  memset(*out_link, 0, bytes); /* Takes the page faults now, not inside a collective. */
  return NULL;
}

static tutti_error *find_link(tutti_communicator *communicator, tutti_link_name name, size_t bytes, void **out_link) {
  const gsize size = (gsize)communicator->key->size;
  void *key = GSIZE_TO_POINTER((name.kind * size + (gsize)name.from) * size + (gsize)name.to);
  *out_link = g_hash_table_lookup(communicator->links, key);
  if (*out_link) return NULL;
  TUTTI_TRY(create_link(communicator, name, bytes, out_link));
  g_hash_table_insert(communicator->links, key, *out_link);
  return NULL;
}

tutti_error *tutti_host_fifo_between(tutti_communicator *communicator, int from, int to, int link,
                                     const tutti_fifo_format *format, tutti_bound_end *bound) {
  const tutti_link_name name = {from, to, (uint64_t)link * TUTTI_NO_PROTOCOL + format->protocol,
                                link / TUTTI_MAX_LINKS};
  bound->is_conn = !tutti_ranks_share_memory(communicator->conn_set, from, to);
  return bound->is_conn ? find_link(communicator, name, format->slot_bytes, (void **)&bound->conn)
                        : find_link(communicator, name, sizeof(tutti_host_fifo) + TUTTI_FIFO_SLOTS * format->slot_bytes,
                                    (void **)&bound->fifo);
}

tutti_error *tutti_host_mailbox_between(tutti_communicator *communicator, int from, int to,
                                        tutti_mailbox **out_mailbox) {
  TUTTI_TRY(find_link(communicator, (tutti_link_name){from, to, TUTTI_PROTOCOL_AUTO, 0}, sizeof(tutti_mailbox),
                      (void **)out_mailbox));
  if (!tutti_is_local_rank(communicator->conn_set, from))
    (*out_mailbox)->address_offset = tutti_heap_shift(communicator->conn_set->peers[from]);
  return NULL;
}
