#include "runtime/transport/conn_set.h"

#include <unistd.h>

#include "base/hash.h"
#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"
#include "runtime/transport/shared_heap.h"
#include "thunks/algorithms/chunks.h"

enum { ALIGNMENT = 128 };

typedef struct named_socket {
  uint64_t tag;
  int socket;
} named_socket;

static void close_socket(void *data) {
  tutti_close(&((named_socket *)data)->socket);
  g_free(data);
}

/* Each transport joins processes that have something in common, so comparing all with one finds every kind of pair. */
tutti_wiring *tutti_wiring_create(tutti_job *job, uint64_t id, int size, const int *ids, tutti_peer *const *peers) {
  tutti_wiring *wiring = g_new(tutti_wiring, 1);
  *wiring = (tutti_wiring){job,
                           id,
                           g_memdup2(ids, (size_t)size * sizeof *ids),
                           g_memdup2(peers, (size_t)size * sizeof(tutti_peer *)),
                           .pairs = g_array_new(FALSE, FALSE, sizeof(int[2])),
                           .wires = g_ptr_array_new_with_free_func(tutti_wire_free),
                           .sockets = g_hash_table_new_full(g_int64_hash, g_int64_equal, close_socket, NULL),
                           .blocks = g_array_new(FALSE, FALSE, sizeof(tutti_heap_block))};
  for (int rank = 1; rank < size; rank++) {
    if (peers[rank] == peers[0]) continue;
    wiring->is_spread = true;
    wiring->has_network |= !tutti_share_memory(wiring, 0, rank);
    wiring->has_tcp |= tutti_transport_between(job, peers[0], peers[rank]) == TUTTI_TCP;
  }
  return wiring;
}

void tutti_wiring_free(tutti_wiring *wiring) {
  if (!wiring) return;
  g_ptr_array_unref(wiring->wires);
  g_hash_table_unref(wiring->sockets);
  for (guint i = 0; i < wiring->blocks->len; i++)
    tutti_heap_give_back(wiring->job->heap, g_array_index(wiring->blocks, tutti_heap_block, i));
  g_array_unref(wiring->blocks);
  g_array_unref(wiring->pairs);
  g_free(wiring->peers);
  g_free(wiring->ids);
  g_free(wiring);
}

bool tutti_share_memory(const tutti_wiring *wiring, int rank, int other_rank) {
  const tutti_peer *a = wiring->peers[rank], *b = wiring->peers[other_rank];
  return a == b || tutti_transport_between(wiring->job, a, b) == TUTTI_SHM;
}

/* The top bit keeps it apart from the small tags, and from 0. */
static uint64_t tag_for(const tutti_wiring *wiring, int from, int to, uint64_t kind) {
  return tutti_mix(tutti_mix(tutti_mix(wiring->id, kind), (uint64_t)from), (uint64_t)to) | UINT64_C(1) << 63;
}

/* Those who exchange data also keep watch on each other. */
tutti_peer *tutti_wiring_address(tutti_wiring *wiring, tutti_link_name link, uint64_t *out_tag) {
  const int own = tutti_is_here(wiring, link.from) ? link.from : link.to, other = link.from + link.to - own;
  g_array_append_vals(wiring->pairs, (int[]){wiring->ids[own], wiring->ids[other]}, 1);
  pthread_mutex_lock(&wiring->job->lock);
  tutti_call_peer(wiring->job, wiring->peers[other]);
  pthread_mutex_unlock(&wiring->job->lock);
  *out_tag = tag_for(wiring, link.from, link.to, link.kind);
  return wiring->peers[other];
}

static bool leads(const tutti_job *job, const tutti_peer *peer) { return job->self->card.process < peer->card.process; }

static tutti_error *take_shared(tutti_wiring *wiring, int64_t bytes, char **out_memory) {
  bytes = tutti_round_up(bytes, ALIGNMENT);
  if (bytes > wiring->spare_bytes) {
    tutti_heap_block block;
    TUTTI_TRY(tutti_heap_take(wiring->job->heap, bytes, &block));
    g_array_append_val(wiring->blocks, block);
    wiring->spare = block.start;
    wiring->spare_bytes = block.bytes;
  }
  *out_memory = wiring->spare;
  wiring->spare += bytes;
  wiring->spare_bytes -= bytes;
  return NULL;
}

static tutti_error *share(tutti_wiring *wiring, tutti_peer *peer, uint64_t tag, int64_t bytes, char **out_memory) {
  tutti_job *job = wiring->job;
  TUTTI_TRY(tutti_heap_visit(peer));
  uint64_t offset;
  if (leads(job, peer)) {
    TUTTI_TRY(take_shared(wiring, bytes, out_memory));
    offset = (uintptr_t)*out_memory - job->self->card.heap_address;
    tutti_send_letter(job, peer, tag, &offset, sizeof offset);
  } else {
    TUTTI_TRY(tutti_receive_into(job, peer, tag, &offset, sizeof offset));
    if (offset % ALIGNMENT || offset > peer->card.heap_bytes || (uint64_t)bytes > peer->card.heap_bytes - offset)
      return tutti_makes_no_sense(peer);
    *out_memory = peer->heap + offset;
  }
  /* Takes the page faults now, not inside a collective. */
  for (int64_t at = 0, page = sysconf(_SC_PAGESIZE); at < bytes; at += page) (void)((volatile char *)*out_memory)[at];
  return NULL;
}

tutti_error *tutti_wiring_share(tutti_wiring *wiring, tutti_link_name link, int64_t bytes, void **out_memory) {
  uint64_t tag;
  tutti_peer *peer = tutti_wiring_address(wiring, link, &tag);
  return share(wiring, peer, tag, bytes, (char **)out_memory);
}

/* Both ways share a socket, so that acknowledgements ride along with data. */
static tutti_error *find_socket(tutti_wiring *wiring, tutti_link_name link, tutti_peer *peer, int *out_socket) {
  const uint64_t tag = tag_for(wiring, MIN(link.from, link.to), MAX(link.from, link.to), link.kind);
  const named_socket *known = g_hash_table_lookup(wiring->sockets, &tag);
  *out_socket = known ? known->socket : -1;
  if (known) return NULL;
  TUTTI_TRY((leads(wiring->job, peer) ? tutti_send_socket : tutti_receive_socket)(wiring->job, peer, tag, out_socket));
  g_hash_table_add(wiring->sockets, g_memdup2(&(named_socket){tag, *out_socket}, sizeof(named_socket)));
  return NULL;
}

/* Where nodes have an adapter for each device, a device's place in its node is its id modulo their number. */
static tutti_error *open_wire(tutti_wiring *wiring, tutti_link_name link, tutti_wire base, tutti_wire **out_wire) {
  const tutti_transport transport = tutti_transport_between(wiring->job, wiring->job->self, base.peer);
  if (transport == TUTTI_VERBS) return tutti_verbs_wire(base, wiring->ids[link.from] + link.channel, out_wire);
  if (transport == TUTTI_TCP) {
    int socket;
    TUTTI_TRY(find_socket(wiring, link, base.peer, &socket));
    return tutti_tcp_wire(base, socket, out_wire);
  }
  char *shared = NULL;
  TUTTI_TRY(share(wiring, base.peer, base.tag, tutti_shm_wire_bytes(&base), &shared));
  *out_wire = tutti_shm_wire(base, shared);
  return NULL;
}

tutti_error *tutti_wiring_add(tutti_wiring *wiring, tutti_link_name link, size_t slot_bytes, tutti_wire **out_wire) {
  tutti_wire base = {.job = wiring->job, .slot_bytes = slot_bytes, .is_sender = tutti_is_here(wiring, link.from)};
  base.peer = tutti_wiring_address(wiring, link, &base.tag);
  *out_wire = NULL;
  tutti_error *error = open_wire(wiring, link, base, out_wire);
  if (!*out_wire) return error;
  (*out_wire)->traffic = tutti_byte_counter_open(wiring->job, base.peer,
                                                 wiring->ids[base.is_sender ? link.from : link.to], !base.is_sender);
  g_ptr_array_add(wiring->wires, *out_wire);
  return error;
}

tutti_error *tutti_wiring_settle(tutti_wiring *wiring) {
  while (wiring->settled < wiring->wires->len) {
    tutti_wire *wire = wiring->wires->pdata[wiring->settled++];
    if (wire->ops->settle) TUTTI_TRY(wire->ops->settle(wire));
  }
  return NULL;
}
