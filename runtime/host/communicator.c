#include "runtime/host/communicator.h"

#include <string.h>

/* Threads of one process need no introductions, so there is nothing to inherit from a parent. */
tutti_error *tutti_host_connect(tutti_backend *backend, const tutti_clique_key *key,
                                G_GNUC_UNUSED tutti_communicator *parent, tutti_communicator **out_communicator) {
  tutti_communicator *communicator = g_new(tutti_communicator, 1);
  *communicator = (tutti_communicator){
      .host = (tutti_host *)backend,
      .key = key,
      .pool = tutti_pool_create((tutti_host *)backend),
      .arenas = g_new(tutti_arena *, key->size),
      .links = g_hash_table_new(NULL, NULL),
      .routes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL)};
  for (int rank = 0; rank < key->size; rank++) communicator->arenas[rank] = tutti_arena_create();
  *out_communicator = communicator;
  tutti_error *error =
      tutti_pool_take(&communicator->pool, key->size * (int64_t)sizeof(tutti_queue), (void **)&communicator->queues);
  if (error) g_clear_pointer(out_communicator, tutti_host_disconnect);
  return error;
}

void tutti_host_disconnect(tutti_communicator *communicator) {
  for (int rank = 0; rank < communicator->key->size; rank++) tutti_arena_free(communicator->arenas[rank]);
  g_free(communicator->arenas);
  g_hash_table_unref(communicator->links);
  g_hash_table_unref(communicator->routes);
  tutti_pool_clear(&communicator->pool);
  g_free(communicator);
}

/* `kind` tells apart the links between the same two ranks. */
static tutti_error *find_link(tutti_communicator *communicator, int from, int to, int kind, size_t bytes,
                              void **out_link) {
  const guint size = (guint)communicator->key->size;
  void *key = GUINT_TO_POINTER(((guint)kind * size + (guint)from) * size + (guint)to);
  *out_link = g_hash_table_lookup(communicator->links, key);
  if (*out_link) return NULL;
  TUTTI_TRY(tutti_pool_take(&communicator->pool, (int64_t)bytes, out_link));
  memset(*out_link, 0, bytes); /* Takes the page faults now, not inside a collective. */
  g_hash_table_insert(communicator->links, key, *out_link);
  return NULL;
}

tutti_error *tutti_host_fifo_between(tutti_communicator *communicator, int from, int to, int link,
                                     const tutti_fifo_format *format, tutti_host_fifo **out_fifo) {
  return find_link(communicator, from, to, link * TUTTI_NO_PROTOCOL + (int)format->protocol,
                   sizeof(tutti_host_fifo) + TUTTI_FIFO_SLOTS * format->slot_bytes, (void **)out_fifo);
}

tutti_error *tutti_host_mailbox_between(tutti_communicator *communicator, int from, int to,
                                        tutti_mailbox **out_mailbox) {
  return find_link(communicator, from, to, TUTTI_PROTOCOL_AUTO, sizeof(tutti_mailbox), (void **)out_mailbox);
}
