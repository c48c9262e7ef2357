/* Sets up GPU links across processes, by IPC or through the proxy, and runs the proxy's side of them. */
#include "runtime/gpu/interprocess_link.h"

#include "base/hash.h"

bool tutti_gpu_can_import(const tutti_gpu *backend, int from, int to) {
  return backend->shares_gpus && (from == to || (tutti_driver_link(backend->driver, from, to)->has_peer_memory &&
                                                 tutti_driver_link(backend->driver, to, from)->has_peer_memory));
}

/* Allocates this end's memory and sends its IPC handle to the peer. Each end polls its own memory, and the receiver
 * holds the slots. */
static tutti_error *export_to_peer(tutti_gpu_communicator *communicator, tutti_link_name name, int64_t slots_bytes,
                                   tutti_gpu_connector *staged) {
  const tutti_driver *driver = communicator->backend->driver;
  tutti_job *job = communicator->conn_set->job;
  const bool sends = tutti_is_local_rank(communicator->conn_set, name.from);
  const int from = tutti_gpu_of_rank(communicator, name.from), to = tutti_gpu_of_rank(communicator, name.to);
  tutti_gpu_import import = {
      .gpu = sends ? from : to, .bytes = TUTTI_GPU_PADDING + (sends ? slots_bytes : 0), .staged = staged};
  import.peer = tutti_conn_set_address(communicator->conn_set, name, &import.tag);
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, import.gpu, tutti_gpu_memory_between(driver, from, to),
                            TUTTI_GPU_PADDING + (sends ? 0 : slots_bytes), (void **)&staged->polled));
  if (sends)
    staged->flush = tutti_gpu_flush_between(driver, from, to);
  else
    staged->slots = (char *)staged->polled + TUTTI_GPU_PADDING;
  tutti_gpu_export export;
  TUTTI_TRY(tutti_gpu_export_memory(&communicator->pool, staged->polled, job->self->peer_info.incarnation, &export));
  tutti_bootstrap_send(job, import.peer, import.tag, &export, sizeof export);
  g_array_append_val(communicator->imports, import);
  return NULL;
}

static tutti_error *import_from_peer(tutti_gpu_communicator *communicator, const tutti_gpu_import *import) {
  tutti_gpu_export export;
  TUTTI_TRY(tutti_bootstrap_recv_into(communicator->conn_set->job, import->peer, import->tag, &export, sizeof export));
  if (!export.slab || export.offset % TUTTI_GPU_PADDING || export.offset > export.slab_bytes ||
      (uint64_t)import->bytes > export.slab_bytes - export.offset)
    return tutti_bad_message(import->peer);
  tutti_gpu_connector *staged = import->staged;
  TUTTI_TRY(tutti_gpu_import_memory(&communicator->pool, import->gpu, &export, (void **)&staged->posted));
  if (!staged->slots) staged->slots = (char *)staged->posted + TUTTI_GPU_PADDING;
  return NULL;
}

/* The sizes share a cache line with the counter that announces them. */
static tutti_error *add_proxy_link(tutti_gpu_communicator *communicator, tutti_link_name name, int slot_bytes,
                                   tutti_gpu_connector *staged) {
  const bool sends = tutti_is_local_rank(communicator->conn_set, name.from);
  char *memory;
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, tutti_gpu_of_rank(communicator, sends ? name.from : name.to),
                            TUTTI_HOST_MEMORY, 2 * (int64_t)TUTTI_GPU_PADDING + (int64_t)TUTTI_FIFO_SLOTS * slot_bytes,
                            (void **)&memory));
  uint64_t *posted = (uint64_t *)(memory + TUTTI_GPU_PADDING);
  *staged = (tutti_gpu_connector){.polled = (uint64_t *)memory,
                                  .posted = posted,
                                  .slots = (char *)posted + TUTTI_GPU_PADDING,
                                  .sizes = sends ? (uint32_t *)(posted + 1) : NULL};
  tutti_gpu_proxy_link proxy_link = {.connector = *staged};
  TUTTI_TRY(tutti_conn_set_add(communicator->conn_set, name, (size_t)slot_bytes, &proxy_link.conn));
  g_array_append_val(communicator->proxy_links, proxy_link);
  return NULL;
}

tutti_error *tutti_gpu_open_interprocess_link(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                              tutti_gpu_connector **out_connector) {
  const int kind[] = {key.channel, key.link, (int)key.protocol, key.slot_bytes};
  const tutti_link_name name = {key.from, key.to, tutti_hash_bytes(0, kind, sizeof kind), key.channel};
  tutti_gpu_connector *staged;
  TUTTI_TRY(tutti_gpu_stage_upload(communicator,
                                   tutti_is_local_rank(communicator->conn_set, key.from) ? key.from : key.to,
                                   sizeof *staged, (void **)out_connector, (void **)&staged));
  if (tutti_ranks_share_memory(communicator->conn_set, key.from, key.to) &&
      tutti_gpu_can_import(communicator->backend, tutti_gpu_of_rank(communicator, key.from),
                           tutti_gpu_of_rank(communicator, key.to)))
    return export_to_peer(communicator, name, (int64_t)TUTTI_FIFO_SLOTS * key.slot_bytes, staged);
  return add_proxy_link(communicator, name, key.slot_bytes, staged);
}

tutti_error *tutti_gpu_complete_interprocess_links(tutti_gpu_communicator *communicator) {
  for (guint i = 0; i < communicator->imports->len; i++)
    TUTTI_TRY(import_from_peer(communicator, &g_array_index(communicator->imports, tutti_gpu_import, i)));
  g_array_set_size(communicator->imports, 0);
  return tutti_conn_set_finish_setup(communicator->conn_set);
}

static bool proxy_send(tutti_conn *conn, tutti_gpu_connector *connector) {
  const size_t slot = connector->step % TUTTI_FIFO_SLOTS;
  if (__atomic_load_n(connector->posted, __ATOMIC_ACQUIRE) == connector->step || !conn->ops->claim(conn)) return false;
  conn->ops->send(conn, (tutti_message){{connector->sizes[slot], 0}, connector->slots + slot * conn->slot_bytes});
  return true;
}

static bool proxy_recv(tutti_conn *conn, tutti_gpu_connector *connector) {
  char *slot = connector->slots + connector->step % TUTTI_FIFO_SLOTS * conn->slot_bytes;
  tutti_message message;
  if (connector->step - __atomic_load_n(connector->posted, __ATOMIC_ACQUIRE) == TUTTI_FIFO_SLOTS ||
      !conn->ops->receive(conn, 0, slot, &message))
    return false;
  if (message.data != slot) memcpy(slot, message.data, message.header.bytes);
  conn->ops->release(conn);
  return true;
}

static tutti_error *proxy_progress(void *context, bool *progressed) {
  const GArray *proxy_links = ((tutti_gpu_communicator *)context)->proxy_links;
  for (guint i = 0; i < proxy_links->len; i++) {
    tutti_gpu_proxy_link *proxy_link = &g_array_index(proxy_links, tutti_gpu_proxy_link, i);
    if (proxy_link->conn->must_flush) proxy_link->conn->ops->flush(proxy_link->conn);
    if ((proxy_link->conn->is_sender ? proxy_send : proxy_recv)(proxy_link->conn, &proxy_link->connector)) {
      __atomic_store_n(proxy_link->connector.polled, ++proxy_link->connector.step, __ATOMIC_RELEASE);
      *progressed = true;
    }
    TUTTI_TRY(tutti_conn_check(proxy_link->conn));
  }
  return NULL;
}

tutti_error *tutti_gpu_register_proxy_op(tutti_gpu_communicator *communicator, tutti_proxy *proxy) {
  return communicator->proxy_links->len ? tutti_proxy_add(proxy, proxy_progress, communicator) : NULL;
}
