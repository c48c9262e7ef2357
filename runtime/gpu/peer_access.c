/* Finds out what the ranks of a new communicator can reach. Processes of one host tell each other their GPUs, and try
 * IPC once. Whatever fails there goes through the proxy. */
#include "runtime/gpu/communicator.h"

enum { NETWORK_CHANNELS = 8 /* Every GPU has room for so many, and one proxy thread cannot feed more. */ };

typedef struct gpu_info {
  uint64_t gpu_id;
  tutti_gpu_export probe; /* It has no slab if the export failed. */
} gpu_info;

/* Other processes send these, so they hold no bool. */
typedef struct access_info {
  int32_t use_ipc, max_channels, has_direct_access, allows_ll128, needs_no_proxy;
} access_info;

tutti_error *tutti_gpu_shared_by(const tutti_gpu *backend, int gpu, const tutti_peer *own, const tutti_peer *other) {
  const char *address = backend->driver->gpus[gpu].pci_address;
  return tutti_fail(TUTTI_ERROR_RESOURCE,
                    "%s and %s would share GPU %d of %d%s%s, and their kernels would wait for each other; give each "
                    "device of a host a GPU of its own",
                    tutti_peer_label(own).text, tutti_peer_label(other).text, gpu, backend->driver->gpu_count,
                    *address ? " at " : "", address);
}

static bool is_neighbour(const tutti_gpu_communicator *communicator, int rank) {
  const tutti_conn_set *conn_set = communicator->conn_set;
  return !tutti_gpu_is_local(communicator, rank) &&
         conn_set->peers[rank]->peer_info.host == conn_set->job->self->peer_info.host;
}

/* Takes the error. */
static void warn_of_ipc(tutti_gpu *backend, tutti_error *error) {
  const char *advice = backend->driver->ipc_advice;
  if (!atomic_exchange(&backend->has_warned_of_ipc, true))
    tutti_logger_printf(&backend->logger, TUTTI_LOG_WARNING,
                        "GPU data between the processes of this host goes through host memory, because %s%s%s",
                        tutti_error_message(error), advice ? "; " : "", advice ? advice : "");
  tutti_error_free(error);
}

static tutti_error *send_gpu_info(tutti_gpu_communicator *communicator, int rank) {
  tutti_gpu *backend = communicator->backend;
  const int gpu = communicator->gpus[rank];
  gpu_info own = {.gpu_id = backend->driver->traits[gpu].id};
  void *memory = NULL;
  for (int peer = 0; peer < communicator->key->size; peer++) {
    if (!is_neighbour(communicator, peer)) continue;
    if (!memory && tutti_ranks_share_memory(communicator->conn_set, rank, peer)) {
      TUTTI_TRY(
          tutti_gpu_alloc(&communicator->pool, gpu, tutti_gpu_memory_between(backend->driver, gpu, gpu), 1, &memory));
      tutti_error *error = tutti_gpu_export_range(backend, gpu, memory, 1, &own.probe);
      if (error) warn_of_ipc(backend, error);
    }
    tutti_gpu_send_to_rank(communicator, TUTTI_GPU_ABOUT_ACCESS, rank, peer, &own, sizeof own);
  }
  /* Without an export of its own, a rank imports nothing either. */
  communicator->use_ipc[rank][rank] = own.probe.slab != 0;
  return NULL;
}

static void narrow_reach(tutti_gpu_communicator *communicator, int from, int to) {
  communicator->reach.has_direct_access &=
      tutti_driver_link(communicator->backend->driver, from, to)->has_direct_access;
  communicator->reach.allows_ll128 &= tutti_gpu_allows_ll128(communicator->backend, from, to);
}

static tutti_error *receive_gpu_info(tutti_gpu_communicator *communicator, int rank, int peer) {
  tutti_gpu *backend = communicator->backend;
  const tutti_driver *driver = backend->driver;
  const int gpu = communicator->gpus[rank];
  gpu_info other;
  TUTTI_TRY(tutti_gpu_recv_from_rank(communicator, TUTTI_GPU_ABOUT_ACCESS, peer, rank, &other, sizeof other));
  int theirs = driver->gpu_count - 1;
  while (theirs >= 0 && driver->traits[theirs].id != other.gpu_id) theirs--;
  if (theirs == gpu)
    return tutti_gpu_shared_by(backend, gpu, communicator->conn_set->peers[rank], communicator->conn_set->peers[peer]);
  communicator->gpus[peer] = theirs;
  bool *use_ipc = &communicator->use_ipc[rank][peer];
  *use_ipc = theirs >= 0 && other.probe.slab && communicator->use_ipc[rank][rank] &&
             tutti_driver_link(driver, gpu, theirs)->has_peer_memory &&
             tutti_driver_link(driver, theirs, gpu)->has_peer_memory;
  tutti_error *error =
      *use_ipc ? tutti_gpu_import_memory(&communicator->pool, gpu, &other.probe, &(void *){NULL}) : NULL;
  if (error) warn_of_ipc(backend, error);
  *use_ipc &= !error;
  communicator->reach.needs_no_proxy &= *use_ipc;
  if (*use_ipc) narrow_reach(communicator, gpu, theirs);
  return NULL;
}

static tutti_error *send_access(tutti_gpu_communicator *communicator, int rank, int peer) {
  const tutti_gpu_reach *reach = &communicator->reach;
  const access_info own = {communicator->use_ipc[rank][peer], reach->max_channels, reach->has_direct_access,
                           reach->allows_ll128, reach->needs_no_proxy};
  tutti_gpu_send_to_rank(communicator, TUTTI_GPU_ABOUT_ACCESS, rank, peer, &own, sizeof own);
  return NULL;
}

static tutti_error *receive_access(tutti_gpu_communicator *communicator, int rank, int peer) {
  tutti_gpu_reach *reach = &communicator->reach;
  access_info other;
  TUTTI_TRY(tutti_gpu_recv_from_rank(communicator, TUTTI_GPU_ABOUT_ACCESS, peer, rank, &other, sizeof other));
  communicator->use_ipc[rank][peer] &= other.use_ipc != 0;
  *reach = (tutti_gpu_reach){CLAMP(other.max_channels, 1, reach->max_channels),
                             reach->has_direct_access && other.has_direct_access,
                             reach->allows_ll128 && other.allows_ll128, reach->needs_no_proxy && other.needs_no_proxy};
  return NULL;
}

static tutti_error *for_each_neighbour(tutti_gpu_communicator *communicator,
                                       tutti_error *(*visit)(tutti_gpu_communicator *, int rank, int peer)) {
  const int size = communicator->key->size;
  for (int rank = 0; rank < size; rank++)
    for (int peer = 0; communicator->use_ipc[rank] && peer < size; peer++)
      if (is_neighbour(communicator, peer)) TUTTI_TRY(visit(communicator, rank, peer));
  return NULL;
}

static void find_own_reach(tutti_gpu_communicator *communicator) {
  const tutti_gpu *backend = communicator->backend;
  const bool has_network = communicator->conn_set->has_network;
  bool is_used[TUTTI_MAX_GPUS] = {0};
  communicator->reach =
      (tutti_gpu_reach){has_network ? MIN(backend->tuning.channels, NETWORK_CHANNELS) : backend->tuning.channels, true,
                        true, !has_network};
  communicator->spans_gpus = communicator->conn_set->is_multi_process;
  for (int rank = 0; rank < communicator->key->size; rank++)
    if (tutti_gpu_is_local(communicator, rank)) is_used[communicator->gpus[rank]] = true;
  for (int from = 0; from < TUTTI_MAX_GPUS; from++) {
    if (!is_used[from]) continue;
    if (!has_network)
      communicator->reach.max_channels =
          MIN(communicator->reach.max_channels, backend->driver->traits[from].resident_blocks);
    for (int to = 0; to < TUTTI_MAX_GPUS; to++) {
      if (is_used[to]) narrow_reach(communicator, from, to);
      communicator->spans_gpus |= is_used[to] && to != from;
    }
  }
}

/* Without a network every rank hears from every other. With one, no rank has direct access or LL128 anyway. */
tutti_error *tutti_gpu_find_peer_access(tutti_gpu_communicator *communicator) {
  const size_t size = (size_t)communicator->key->size;
  find_own_reach(communicator);
  communicator->use_ipc = tutti_arena_new(communicator->arena, bool *, size);
  for (int rank = 0; communicator->conn_set->is_multi_process && rank < (int)size; rank++) {
    if (!tutti_gpu_is_local(communicator, rank)) continue;
    communicator->use_ipc[rank] = tutti_arena_new(communicator->arena, bool, size);
    TUTTI_TRY(send_gpu_info(communicator, rank));
  }
  TUTTI_TRY(for_each_neighbour(communicator, receive_gpu_info));
  TUTTI_TRY(for_each_neighbour(communicator, send_access));
  TUTTI_TRY(for_each_neighbour(communicator, receive_access));
  communicator->reach.has_direct_access &= communicator->reach.needs_no_proxy;
  return NULL;
}
