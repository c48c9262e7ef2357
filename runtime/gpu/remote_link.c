#include "runtime/gpu/remote_link.h"

#include "base/hash.h"

bool tutti_gpu_can_import(const tutti_gpu *backend, int from, int to) {
  return backend->shares_gpus && (from == to || (tutti_driver_link(backend->driver, from, to)->has_peer_memory &&
                                                 tutti_driver_link(backend->driver, to, from)->has_peer_memory));
}

/* Each end polls its own memory, and the slots are the receiver's. */
static tutti_error *offer_memory(tutti_gpu_communicator *communicator, tutti_link_name name, int64_t slots_bytes,
                                 tutti_gpu_port *draft) {
  const tutti_driver *driver = communicator->backend->driver;
  tutti_job *job = communicator->conn_set->job;
  const bool sends = tutti_is_local_rank(communicator->conn_set, name.from);
  const int from = tutti_gpu_of_rank(communicator, name.from), to = tutti_gpu_of_rank(communicator, name.to);
  tutti_gpu_import import = {
      .gpu = sends ? from : to, .bytes = TUTTI_GPU_PADDING + (sends ? slots_bytes : 0), .draft = draft};
  import.peer = tutti_conn_set_address(communicator->conn_set, name, &import.tag);
  TUTTI_TRY(tutti_gpu_take(&communicator->pool, import.gpu, tutti_gpu_memory_between(driver, from, to),
                           TUTTI_GPU_PADDING + (sends ? 0 : slots_bytes), (void **)&draft->polled));
  if (sends)
    draft->flush = tutti_gpu_flush_between(driver, from, to);
  else
    draft->slots = (char *)draft->polled + TUTTI_GPU_PADDING;
  tutti_gpu_export export;
  TUTTI_TRY(tutti_gpu_export_memory(&communicator->pool, draft->polled, job->self->peer_info.incarnation, &export));
  tutti_send_control_message(job, import.peer, import.tag, &export, sizeof export);
  g_array_append_val(communicator->imports, import);
  return NULL;
}

static tutti_error *open_memory(tutti_gpu_communicator *communicator, const tutti_gpu_import *import) {
  tutti_gpu_export export;
  TUTTI_TRY(tutti_receive_into(communicator->conn_set->job, import->peer, import->tag, &export, sizeof export));
  if (!export.slab || export.offset % TUTTI_GPU_PADDING || export.offset > export.slab_bytes ||
      (uint64_t)import->bytes > export.slab_bytes - export.offset)
    return tutti_bad_message(import->peer);
  tutti_gpu_port *draft = import->draft;
  TUTTI_TRY(tutti_gpu_import_memory(&communicator->pool, import->gpu, &export, (void **)&draft->posted));
  if (!draft->slots) draft->slots = (char *)draft->posted + TUTTI_GPU_PADDING;
  return NULL;
}

/* The sizes share a line with the counter that announces them. */
static tutti_error *add_relay(tutti_gpu_communicator *communicator, tutti_link_name name, int slot_bytes,
                              tutti_gpu_port *draft) {
  const bool sends = tutti_is_local_rank(communicator->conn_set, name.from);
  char *memory;
  TUTTI_TRY(tutti_gpu_take(&communicator->pool, tutti_gpu_of_rank(communicator, sends ? name.from : name.to),
                           TUTTI_HOST_MEMORY, 2 * (int64_t)TUTTI_GPU_PADDING + (int64_t)TUTTI_FIFO_SLOTS * slot_bytes,
                           (void **)&memory));
  uint64_t *posted = (uint64_t *)(memory + TUTTI_GPU_PADDING);
  *draft = (tutti_gpu_port){.polled = (uint64_t *)memory,
                            .posted = posted,
                            .slots = (char *)posted + TUTTI_GPU_PADDING,
                            .sizes = sends ? (uint32_t *)(posted + 1) : NULL};
  tutti_gpu_relay relay = {.port = *draft};
  TUTTI_TRY(tutti_conn_set_add(communicator->conn_set, name, (size_t)slot_bytes, &relay.wire));
  g_array_append_val(communicator->relays, relay);
  return NULL;
}

tutti_error *tutti_gpu_open_remote_link(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                        tutti_gpu_port **out_port) {
  const int kind[] = {key.channel, key.link, (int)key.protocol, key.slot_bytes};
  const tutti_link_name name = {key.from, key.to, tutti_hash_bytes(0, kind, sizeof kind), key.channel};
  tutti_gpu_port *draft;
  TUTTI_TRY(tutti_gpu_draft(communicator, tutti_is_local_rank(communicator->conn_set, key.from) ? key.from : key.to,
                            sizeof *draft, (void **)out_port, (void **)&draft));
  if (tutti_share_memory(communicator->conn_set, key.from, key.to) &&
      tutti_gpu_can_import(communicator->backend, tutti_gpu_of_rank(communicator, key.from),
                           tutti_gpu_of_rank(communicator, key.to)))
    return offer_memory(communicator, name, (int64_t)TUTTI_FIFO_SLOTS * key.slot_bytes, draft);
  return add_relay(communicator, name, key.slot_bytes, draft);
}

tutti_error *tutti_gpu_settle_remote_links(tutti_gpu_communicator *communicator) {
  for (guint i = 0; i < communicator->imports->len; i++)
    TUTTI_TRY(open_memory(communicator, &g_array_index(communicator->imports, tutti_gpu_import, i)));
  g_array_set_size(communicator->imports, 0);
  return tutti_conn_set_settle(communicator->conn_set);
}

static bool pass_on(tutti_wire *wire, tutti_gpu_port *port) {
  const size_t slot = port->step % TUTTI_FIFO_SLOTS;
  if (__atomic_load_n(port->posted, __ATOMIC_ACQUIRE) == port->step || !wire->ops->claim(wire)) return false;
  wire->ops->send(wire, (tutti_message){{port->sizes[slot], 0}, port->slots + slot * wire->slot_bytes});
  return true;
}

static bool bring_in(tutti_wire *wire, tutti_gpu_port *port) {
  char *place = port->slots + port->step % TUTTI_FIFO_SLOTS * wire->slot_bytes;
  tutti_message message;
  if (port->step - __atomic_load_n(port->posted, __ATOMIC_ACQUIRE) == TUTTI_FIFO_SLOTS ||
      !wire->ops->receive(wire, 0, place, &message))
    return false;
  if (message.data != place) memcpy(place, message.data, message.header.bytes);
  wire->ops->release(wire);
  return true;
}

static tutti_error *relay_all(void *context, bool *moved) {
  const GArray *relays = ((tutti_gpu_communicator *)context)->relays;
  for (guint i = 0; i < relays->len; i++) {
    tutti_gpu_relay *relay = &g_array_index(relays, tutti_gpu_relay, i);
    if (relay->wire->owes) relay->wire->ops->flush(relay->wire);
    if ((relay->wire->is_sender ? pass_on : bring_in)(relay->wire, &relay->port)) {
      __atomic_store_n(relay->port.polled, ++relay->port.step, __ATOMIC_RELEASE);
      *moved = true;
    }
    TUTTI_TRY(tutti_wire_check(relay->wire));
  }
  return NULL;
}

tutti_error *tutti_gpu_employ_proxy(tutti_gpu_communicator *communicator, tutti_proxy *proxy) {
  return communicator->relays->len ? tutti_proxy_add(proxy, relay_all, communicator) : NULL;
}
