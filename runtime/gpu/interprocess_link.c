/* Sets up GPU links across processes, by IPC or through the proxy, and runs the proxy's side of them. */
#include "runtime/gpu/interprocess_link.h"

#include "base/hash.h"

/* Allocates this end's memory and sends its IPC handle to the peer. Each end polls its own memory, and the receiver
 * holds the slots. */
static tutti_error *export_to_peer(tutti_gpu_communicator *communicator, tutti_link_name name, int64_t slots_bytes,
                                   tutti_gpu_connector *staged) {
  const tutti_driver *driver = communicator->backend->driver;
  const bool sends = tutti_is_local_rank(communicator->conn_set, name.from);
  const int from = communicator->gpus[name.from], to = communicator->gpus[name.to];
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
  TUTTI_TRY(tutti_gpu_export_range(communicator->backend, import.gpu, staged->polled, 1, &export));
  tutti_conn_set_send(communicator->conn_set, import.peer, import.tag, &export, sizeof export);
  g_array_append_val(communicator->imports, import);
  return NULL;
}

static tutti_error *import_from_peer(tutti_gpu_communicator *communicator, const tutti_gpu_import *import) {
  tutti_gpu_export export;
  TUTTI_TRY(tutti_conn_set_recv(communicator->conn_set, import->peer, import->tag, &export, sizeof export));
  if (!export.slab || export.offset % TUTTI_GPU_PADDING || export.offset > export.slab_bytes ||
      (uint64_t)import->bytes > export.slab_bytes - export.offset)
    return tutti_bad_message(import->peer);
  tutti_gpu_connector *staged = import->staged;
  TUTTI_TRY(tutti_gpu_import_memory(&communicator->pool, import->gpu, &export, (void **)&staged->posted));
  if (!staged->slots) staged->slots = (char *)staged->posted + TUTTI_GPU_PADDING;
  return NULL;
}

static tutti_error *add_proxy_link(tutti_gpu_communicator *communicator, tutti_link_name name, int slot_bytes,
                                   tutti_gpu_connector *staged) {
  const bool sends = tutti_is_local_rank(communicator->conn_set, name.from);
  char *memory;
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, communicator->gpus[sends ? name.from : name.to], TUTTI_HOST_MEMORY,
                            2 * (int64_t)TUTTI_GPU_PADDING + (int64_t)TUTTI_FIFO_SLOTS * slot_bytes, (void **)&memory));
  uint64_t *posted = (uint64_t *)(memory + TUTTI_GPU_PADDING);
  *staged = (tutti_gpu_connector){.polled = (uint64_t *)memory,
                                  .posted = posted,
                                  .slots = (char *)posted + TUTTI_GPU_PADDING,
                                  .wanted = sends ? NULL : posted + 1};
  tutti_gpu_proxy_link proxy_link = {.connector = *staged, .target = name.to};
  TUTTI_TRY(tutti_conn_set_add(communicator->conn_set, name, (size_t)slot_bytes, &proxy_link.conn));
  g_array_append_val(communicator->new_proxy_links, proxy_link);
  return NULL;
}

tutti_error *tutti_gpu_open_interprocess_link(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                              tutti_gpu_connector **out_connector) {
  const int kind[] = {key.link.channel, key.link.link, (int)key.protocol, key.slot_bytes};
  const tutti_link_name name = {key.link.from, key.link.to,
                                tutti_hash_bytes(communicator->placement, kind, sizeof kind), key.link.channel};
  const int own = tutti_gpu_is_local(communicator, name.from) ? name.from : name.to;
  tutti_gpu_connector *staged;
  TUTTI_TRY(tutti_gpu_stage_upload(communicator, own, sizeof *staged, (void **)out_connector, (void **)&staged));
  if (communicator->use_ipc[own][name.from + name.to - own])
    return export_to_peer(communicator, name, tutti_gpu_slots_bytes(key), staged);
  return add_proxy_link(communicator, name, key.slot_bytes, staged);
}

tutti_error *tutti_gpu_complete_interprocess_links(tutti_gpu_communicator *communicator) {
  for (guint i = 0; i < communicator->imports->len; i++)
    TUTTI_TRY(import_from_peer(communicator, &g_array_index(communicator->imports, tutti_gpu_import, i)));
  g_array_set_size(communicator->imports, 0);
  GArray *added = communicator->new_proxy_links;
  if (!added->len) return NULL;
  TUTTI_TRY(tutti_conn_set_finish_setup(communicator->conn_set));
  tutti_gpu_proxy_pause(communicator->backend->proxy);
  g_array_append_vals(communicator->proxy_links, added->data, added->len);
  tutti_gpu_proxy_resume(communicator->backend->proxy);
  g_array_set_size(added, 0);
  return NULL;
}

static bool has_data(const tutti_gpu_proxy_link *link) {
  return link->conn->is_sender &&
         (link->conn->must_flush || __atomic_load_n(link->connector.posted, __ATOMIC_ACQUIRE) != link->connector.step);
}

static bool proxy_send(tutti_gpu_proxy_link *link) {
  tutti_conn *conn = link->conn;
  const tutti_gpu_connector *connector = &link->connector;
  if (__atomic_load_n(connector->posted, __ATOMIC_ACQUIRE) == connector->step || !conn->ops->claim(conn)) return false;
  const tutti_gpu_header *header = tutti_gpu_header_of(connector, connector->step);
  const char *slot = connector->slots + connector->step % TUTTI_FIFO_SLOTS * conn->slot_bytes;
  const uint64_t signature = (uint64_t)header->signature_high << 32 | header->signature_low;
  conn->ops->send(
      conn, (tutti_message){{.bytes = header->size_and_flag >> TUTTI_GPU_FLAG_BITS, .signature = signature}, slot});
  return true;
}

static bool proxy_recv(tutti_gpu_proxy_link *link) {
  tutti_conn *conn = link->conn;
  const tutti_gpu_connector *connector = &link->connector;
  char *slot = connector->slots + connector->step % TUTTI_FIFO_SLOTS * conn->slot_bytes;
  tutti_message message;
  if (connector->step - __atomic_load_n(connector->posted, __ATOMIC_ACQUIRE) == TUTTI_FIFO_SLOTS ||
      !conn->ops->receive(conn, 0, slot, &message))
    return false;
  if (message.data != slot) memcpy(slot, message.data, message.header.bytes);
  /* A kernel that has given up its wait still loads the header, and ignores it. */
  const tutti_gpu_header header =
      tutti_gpu_make_header(message.header.signature, message.header.bytes, connector->step);
  uint64_t halves[2], *target = (uint64_t *)tutti_gpu_header_of(connector, connector->step);
  memcpy(halves, &header, sizeof halves);
  for (int i = 0; i < 2; i++) __atomic_store_n(&target[i], halves[i], __ATOMIC_RELAXED);
  conn->ops->release(conn);
  return true;
}

tutti_error *tutti_gpu_progress_links(tutti_gpu_communicator *communicator, tutti_gpu_proxy_pass *pass) {
  for (guint i = 0; i < communicator->proxy_links->len; i++) {
    tutti_gpu_proxy_link *link = &g_array_index(communicator->proxy_links, tutti_gpu_proxy_link, i);
    tutti_conn *conn = link->conn;
    tutti_gpu_connector *connector = &link->connector;
    if (conn->must_flush && !conn->failure) conn->ops->flush(conn);
    if ((conn->is_sender ? proxy_send : proxy_recv)(link)) {
      __atomic_store_n(connector->polled, ++connector->step, __ATOMIC_RELEASE);
      pass->has_moved = true;
    }
    if (has_data(link) || (connector->wanted && __atomic_load_n(connector->wanted, __ATOMIC_RELAXED) > connector->step))
      TUTTI_TRY(tutti_conn_check(conn));
    pass->is_busy |= has_data(link) || (conn->must_flush && !conn->failure);
  }
  return NULL;
}

int tutti_gpu_target_with_data(const tutti_gpu_communicator *communicator) {
  for (guint i = 0; i < communicator->proxy_links->len; i++) {
    const tutti_gpu_proxy_link *link = &g_array_index(communicator->proxy_links, tutti_gpu_proxy_link, i);
    if (has_data(link)) return link->target;
  }
  return -1;
}
