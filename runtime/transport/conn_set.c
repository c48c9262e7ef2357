/* Opens the conns of a conn set, each on the transport that its two processes have. */
#include "runtime/transport/conn_set.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/hash.h"
#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"
#include "runtime/transport/shared_heap.h"
#include "thunks/algorithms/chunks.h"

enum { ALIGNMENT = 128 };

/* Shared memory for the receiver, who must lower its count of users even if it never takes the offer. */
typedef struct offer {
  uint64_t magic, offset;
} offer;
static const uint64_t offer_magic = UINT64_C(0x726566666F6D6873);

static bool is_valid_offer(const tutti_peer *owner, offer given, int64_t bytes) {
  return given.magic == offer_magic && given.offset % ALIGNMENT == 0 &&
         tutti_heap_holds(owner, owner->peer_info.heap_address + given.offset, ALIGNMENT + bytes);
}

static void decline_offer(const tutti_peer *owner, const tutti_control_message *message) {
  offer given;
  if (!owner->heap || !message->body || g_bytes_get_size(message->body) != sizeof given) return;
  memcpy(&given, g_bytes_get_data(message->body, NULL), sizeof given);
  if (is_valid_offer(owner, given, 0)) atomic_fetch_sub((atomic_int *)(owner->heap + given.offset), 1);
}

/* The caller holds the job's lock. */
static void drop_messages(tutti_peer *peer, const uint64_t *ids, uint64_t count) {
  for (GList *next, *each = peer->recv_queue.head; each; each = next) {
    next = each->next;
    uint64_t i = 0;
    while (i < count && ids[i] != ((tutti_control_message *)each->data)->header.epoch.group) i++;
    if (i == count) continue;
    decline_offer(peer, each->data);
    tutti_control_message_free(each->data);
    g_queue_delete_link(&peer->recv_queue, each);
  }
}

void tutti_retire_messages(tutti_job *job, uint64_t id) {
  TUTTI_LOCK(&job->lock);
  job->retired_ids[job->retired_count++ % TUTTI_RETIRED_IDS] = id;
  for (guint i = 0; i < job->incarnations->len; i++)
    drop_messages(job->incarnations->pdata[i], job->retired_ids, MIN(job->retired_count, TUTTI_RETIRED_IDS));
}

typedef struct named_socket {
  uint64_t tag;
  int socket;
} named_socket;

static void close_socket(void *data) {
  tutti_close(&((named_socket *)data)->socket);
  g_free(data);
}

/* A transport connects processes that share a host or a fabric, so comparing every rank with rank 0 finds every kind
 * of pair. */
tutti_conn_set *tutti_conn_set_create(tutti_epoch *epoch, uint64_t id, int size, const int *ids,
                                      tutti_peer *const *peers) {
  tutti_job *job = epoch->job;
  tutti_conn_set *conn_set = g_new(tutti_conn_set, 1);
  *conn_set = (tutti_conn_set){job,
                               epoch,
                               PTHREAD_MUTEX_INITIALIZER,
                               size,
                               .id = id,
                               .ids = g_memdup2(ids, (size_t)size * sizeof *ids),
                               .peers = g_memdup2(peers, (size_t)size * sizeof(tutti_peer *)),
                               .pairs = g_array_new(FALSE, FALSE, sizeof(int[2])),
                               .conns = g_ptr_array_new_with_free_func(tutti_conn_free),
                               .unsettled = g_ptr_array_new(),
                               .sockets = g_hash_table_new_full(g_int64_hash, g_int64_equal, close_socket, NULL),
                               .blocks = g_array_new(FALSE, FALSE, sizeof(tutti_heap_block)),
                               .offered = g_ptr_array_new(),
                               .accepted = g_ptr_array_new()};
  tutti_hold_heaps(job, peers, size);
  for (int rank = 1; rank < size; rank++) {
    if (peers[rank] == peers[0]) continue;
    conn_set->is_multi_process = true;
    conn_set->has_network |= !tutti_ranks_share_memory(conn_set, 0, rank);
    conn_set->has_tcp |= tutti_transport_between(job, peers[0], peers[rank]) == TUTTI_TCP;
  }
  return conn_set;
}

static void release_memory(tutti_conn_set *conn_set) {
  tutti_job *job = conn_set->job;
  for (guint i = 0; i < conn_set->accepted->len; i++) atomic_fetch_sub((atomic_int *)conn_set->accepted->pdata[i], 1);
  if (conn_set->has_failed && conn_set->blocks->len) {
    tutti_heap_quarantine(job->heap);
    g_ptr_array_set_size(conn_set->offered, 0);
  }
  if (conn_set->blocks->len)
    tutti_heap_release_later(job->heap, g_array_ref(conn_set->blocks), g_ptr_array_ref(conn_set->offered));
  tutti_release_heaps(job, conn_set->peers, conn_set->size);
}

void tutti_conn_set_free(tutti_conn_set *conn_set) {
  if (!conn_set) return;
  for (guint i = 0; conn_set->has_failed && i < conn_set->conns->len; i++)
    tutti_conn_fail(conn_set->conns->pdata[i], TUTTI_ERROR_ABORTED, "its clique has failed");
  g_ptr_array_unref(conn_set->conns);
  g_ptr_array_unref(conn_set->unsettled);
  g_hash_table_unref(conn_set->sockets);
  pthread_mutex_lock(&conn_set->job->lock);
  for (int rank = 0; conn_set->is_multi_process && rank < conn_set->size; rank++)
    drop_messages(conn_set->peers[rank], &conn_set->id, 1);
  pthread_mutex_unlock(&conn_set->job->lock);
  release_memory(conn_set);
  g_array_unref(conn_set->blocks);
  g_ptr_array_unref(conn_set->offered);
  g_ptr_array_unref(conn_set->accepted);
  g_array_unref(conn_set->pairs);
  g_free(conn_set->peers);
  g_free(conn_set->ids);
  g_free(conn_set);
}

bool tutti_ranks_share_memory(const tutti_conn_set *conn_set, int rank, int other_rank) {
  const tutti_peer *a = conn_set->peers[rank], *b = conn_set->peers[other_rank];
  return a == b || tutti_transport_between(conn_set->job, a, b) == TUTTI_SHM;
}

/* The top bit keeps it apart from the small tags, and from 0. */
static uint64_t tag_for(const tutti_conn_set *conn_set, int from, int to, uint64_t kind) {
  return tutti_hash_int(tutti_hash_int(tutti_hash_int(conn_set->id, kind), (uint64_t)from), (uint64_t)to) | UINT64_C(1)
                                                                                                                << 63;
}

/* A link may be requested in different epochs at its two ends, so its messages bear the set's id instead. */
static tutti_envelope envelope_for(const tutti_conn_set *conn_set, tutti_peer *peer, uint64_t tag) {
  return (tutti_envelope){conn_set->epoch, {conn_set->id, 0}, peer, tag};
}

static tutti_envelope envelope_of(const tutti_conn_set *conn_set, tutti_link_name link) {
  return envelope_for(conn_set, conn_set->peers[tutti_is_local_rank(conn_set, link.from) ? link.to : link.from],
                      tag_for(conn_set, link.from, link.to, link.kind));
}

/* Processes that exchange data also open a control connection, so each notices if the other dies. */
tutti_peer *tutti_conn_set_address(tutti_conn_set *conn_set, tutti_link_name link, uint64_t *out_tag) {
  const int own = tutti_is_local_rank(conn_set, link.from) ? link.from : link.to, other = link.from + link.to - own;
  pthread_mutex_lock(&conn_set->job->lock);
  g_array_append_vals(conn_set->pairs, (int[]){conn_set->ids[own], conn_set->ids[other]}, 1);
  tutti_control_connect(conn_set->job, conn_set->peers[other]);
  pthread_mutex_unlock(&conn_set->job->lock);
  *out_tag = tag_for(conn_set, link.from, link.to, link.kind);
  return conn_set->peers[other];
}

void tutti_conn_set_send(tutti_conn_set *conn_set, tutti_peer *to, uint64_t tag, const void *body, size_t bytes) {
  tutti_envelope_send(envelope_for(conn_set, to, tag), body, bytes);
}

tutti_error *tutti_conn_set_recv(tutti_conn_set *conn_set, tutti_peer *from, uint64_t tag, void *body, size_t bytes) {
  return tutti_envelope_recv(envelope_for(conn_set, from, tag), body, bytes, NULL);
}

static bool is_opener(const tutti_conn_set *conn_set, tutti_link_name link) {
  if (link.kind == TUTTI_MESSAGE_LINK) return tutti_is_local_rank(conn_set, link.from);
  return conn_set->job->self->peer_info.process < envelope_of(conn_set, link).peer->peer_info.process;
}

static tutti_error *take_shared(tutti_conn_set *conn_set, int64_t bytes, char **out_memory) {
  bytes = tutti_round_up(bytes, ALIGNMENT);
  if (bytes > conn_set->spare_bytes) {
    tutti_heap_block block;
    TUTTI_TRY(tutti_heap_alloc(conn_set->job->heap, bytes, &block));
    g_array_append_val(conn_set->blocks, block);
    conn_set->spare = block.start;
    conn_set->spare_bytes = block.bytes;
  }
  *out_memory = conn_set->spare;
  conn_set->spare += bytes;
  conn_set->spare_bytes -= bytes;
  return NULL;
}

/* Takes the page faults now, not inside a collective. It is only a hint. */
static void touch(char *memory, int64_t bytes) {
  enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, of Linux 5.14. */
  const size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
  madvise(memory - before, before + (size_t)bytes, POPULATE_WRITE);
}

/* Shared memory follows the count of its users. */
static tutti_error *create_shared(tutti_conn_set *conn_set, int64_t bytes, int users, char **out_memory) {
  char *start = NULL;
  TUTTI_TRY(take_shared(conn_set, ALIGNMENT + bytes, &start));
  atomic_store((atomic_int *)start, users);
  g_ptr_array_add(conn_set->offered, start);
  *out_memory = start + ALIGNMENT;
  touch(start, ALIGNMENT + bytes);
  return NULL;
}

static void offer_shared(tutti_envelope envelope, const char *memory) {
  const uint64_t offset = (uintptr_t)memory - ALIGNMENT - envelope.epoch->job->self->peer_info.heap_address;
  tutti_envelope_send(envelope, &(offer){offer_magic, offset}, sizeof(offer));
}

static tutti_error *accept_shared(tutti_conn_set *conn_set, tutti_envelope envelope, int64_t bytes, char **out_memory) {
  tutti_peer *peer = envelope.peer;
  offer given;
  TUTTI_TRY(tutti_envelope_recv(envelope, &given, sizeof given, NULL));
  if (!is_valid_offer(peer, given, bytes)) return tutti_bad_message(peer);
  TUTTI_TRY(tutti_heap_map_peer(conn_set->job, peer));
  g_ptr_array_add(conn_set->accepted, peer->heap + given.offset);
  *out_memory = peer->heap + given.offset + ALIGNMENT;
  touch(*out_memory, bytes);
  return NULL;
}

static tutti_error *share(tutti_conn_set *conn_set, tutti_link_name link, int64_t bytes, char **out_memory) {
  if (!is_opener(conn_set, link)) return accept_shared(conn_set, envelope_of(conn_set, link), bytes, out_memory);
  TUTTI_TRY(create_shared(conn_set, bytes, 1, out_memory));
  offer_shared(envelope_of(conn_set, link), *out_memory);
  return NULL;
}

tutti_error *tutti_conn_set_share(tutti_conn_set *conn_set, tutti_link_name link, int64_t bytes, void **out_memory) {
  *out_memory = NULL;
  if (!is_opener(conn_set, link) && !tutti_envelope_has_arrived(envelope_of(conn_set, link))) return NULL;
  tutti_conn_set_address(conn_set, link, &(uint64_t){0});
  TUTTI_LOCK(&conn_set->lock);
  return share(conn_set, link, bytes, (char **)out_memory);
}

tutti_error *tutti_conn_set_share_on_node(tutti_conn_set *conn_set, int64_t bytes, uint32_t first_word,
                                          void **out_memory) {
  tutti_peer *self = conn_set->job->self;
  g_autoptr(GPtrArray) sharers = g_ptr_array_new();
  for (tutti_peer **peer = conn_set->peers; peer < conn_set->peers + conn_set->size; peer++)
    if ((*peer == self || tutti_transport_between(conn_set->job, self, *peer) == TUTTI_SHM) &&
        !g_ptr_array_find(sharers, *peer, NULL))
      g_ptr_array_add(sharers, *peer);
  const uint64_t tag = tag_for(conn_set, -1, -1, 0);
  if (sharers->pdata[0] != self)
    return accept_shared(conn_set, envelope_for(conn_set, sharers->pdata[0], tag), bytes, (char **)out_memory);
  TUTTI_TRY(create_shared(conn_set, bytes, (int)sharers->len - 1, (char **)out_memory));
  atomic_store((_Atomic uint32_t *)*out_memory, first_word);
  for (guint i = 1; i < sharers->len; i++) offer_shared(envelope_for(conn_set, sharers->pdata[i], tag), *out_memory);
  return NULL;
}

/* Both directions share a socket if they have the same opener, so that acknowledgements are piggybacked on data. */
static tutti_envelope socket_envelope(const tutti_conn_set *conn_set, tutti_link_name link) {
  if (link.kind != TUTTI_MESSAGE_LINK && link.from > link.to)
    link = (tutti_link_name){link.to, link.from, .kind = link.kind};
  return envelope_of(conn_set, link);
}

static tutti_error *find_socket(tutti_conn_set *conn_set, tutti_link_name link, int *out_socket) {
  const tutti_envelope envelope = socket_envelope(conn_set, link);
  const named_socket *known = g_hash_table_lookup(conn_set->sockets, &envelope.tag);
  *out_socket = known ? known->socket : -1;
  if (known) return NULL;
  TUTTI_TRY(is_opener(conn_set, link) ? tutti_send_socket(envelope, out_socket)
                                      : tutti_receive_socket(envelope, out_socket));
  g_hash_table_add(conn_set->sockets, g_memdup2(&(named_socket){envelope.tag, *out_socket}, sizeof(named_socket)));
  return NULL;
}

/* Where nodes have an adapter for each device, a device's rail is its id modulo the number of adapters. */
static tutti_error *open_conn(tutti_conn_set *conn_set, tutti_link_name link, tutti_conn base, tutti_conn **out_conn) {
  const tutti_transport transport = tutti_transport_between(conn_set->job, conn_set->job->self, base.peer);
  if (transport == TUTTI_VERBS) return tutti_verbs_conn(base, conn_set->ids[link.from] + link.channel, out_conn);
  if (transport == TUTTI_TCP) {
    int socket;
    TUTTI_TRY(find_socket(conn_set, link, &socket));
    return tutti_tcp_conn(base, socket, out_conn);
  }
  char *shared = NULL;
  TUTTI_TRY(share(conn_set, link, tutti_shm_conn_bytes(&base), &shared));
  *out_conn = tutti_shm_conn(base, shared);
  return NULL;
}

/* The caller holds the set's lock. */
static tutti_error *add_conn(tutti_conn_set *conn_set, tutti_link_name link, size_t slot_bytes, tutti_conn **out_conn) {
  tutti_conn base = {.job = conn_set->job,
                     .peer = tutti_conn_set_address(conn_set, link, &(uint64_t){0}),
                     .envelope = envelope_of(conn_set, link),
                     .slot_bytes = slot_bytes,
                     .is_sender = tutti_is_local_rank(conn_set, link.from)};
  *out_conn = NULL;
  tutti_error *error = open_conn(conn_set, link, base, out_conn);
  if (!*out_conn) return error;
  (*out_conn)->traffic = tutti_byte_counter_open(conn_set->job, base.peer,
                                                 conn_set->ids[base.is_sender ? link.from : link.to], !base.is_sender);
  g_ptr_array_add(conn_set->conns, *out_conn);
  return error;
}

tutti_error *tutti_conn_set_add(tutti_conn_set *conn_set, tutti_link_name link, size_t slot_bytes,
                                tutti_conn **out_conn) {
  TUTTI_LOCK(&conn_set->lock);
  tutti_error *error = add_conn(conn_set, link, slot_bytes, out_conn);
  if (!error && *out_conn && (*out_conn)->ops->settle) g_ptr_array_add(conn_set->unsettled, *out_conn);
  return error;
}

static bool can_add_at_once(const tutti_conn_set *conn_set, tutti_link_name link) {
  const tutti_envelope envelope = envelope_of(conn_set, link), of_socket = socket_envelope(conn_set, link);
  const tutti_transport transport = tutti_transport_between(conn_set->job, conn_set->job->self, envelope.peer);
  if (transport == TUTTI_VERBS ? tutti_is_local_rank(conn_set, link.from) : is_opener(conn_set, link)) return true;
  if (transport != TUTTI_TCP) return tutti_envelope_has_arrived(envelope);
  return g_hash_table_contains(conn_set->sockets, &of_socket.tag) || tutti_envelope_has_arrived(of_socket);
}

tutti_error *tutti_conn_set_poll(tutti_conn_set *conn_set, tutti_link_name link, size_t slot_bytes, tutti_conn **conn,
                                 bool *out_is_ready) {
  pthread_mutex_lock(&conn_set->lock);
  tutti_error *error = !*conn && can_add_at_once(conn_set, link) ? add_conn(conn_set, link, slot_bytes, conn) : NULL;
  pthread_mutex_unlock(&conn_set->lock);
  *out_is_ready = !error && *conn;
  return *out_is_ready && (*conn)->ops->settle ? (*conn)->ops->settle(*conn, out_is_ready) : error;
}

/* A sender waits for its receiver's answer, so the receivers go first. */
tutti_error *tutti_conn_set_finish_setup(tutti_conn_set *conn_set) {
  pthread_mutex_lock(&conn_set->lock);
  g_autoptr(GPtrArray) unsettled = conn_set->unsettled;
  conn_set->unsettled = g_ptr_array_new();
  pthread_mutex_unlock(&conn_set->lock);
  for (int senders = 0; senders < 2; senders++)
    for (guint i = 0; i < unsettled->len; i++) {
      tutti_conn *conn = unsettled->pdata[i];
      if (conn->is_sender == senders) TUTTI_TRY(conn->ops->settle(conn, NULL));
    }
  return NULL;
}
