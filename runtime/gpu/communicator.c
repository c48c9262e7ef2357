/* Creates a GPU communicator and the links between its ranks, and uploads their descriptions to the GPUs. */
#include "runtime/gpu/communicator.h"

#include "base/hash.h"
#include "runtime/gpu/interprocess_link.h"

typedef struct staged_upload {
  int gpu;
  char *address;
  GBytes *contents;
} staged_upload;

static void clear_upload(gpointer each) { g_bytes_unref(((staged_upload *)each)->contents); }

static GHashTable *table_by_bytes(void) {
  return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

static void free_communicator(gpointer data) {
  tutti_gpu_communicator *communicator = data;
  g_array_unref(communicator->staged_uploads);
  g_array_unref(communicator->imports);
  g_array_unref(communicator->proxy_links);
  g_array_unref(communicator->new_proxy_links);
  g_hash_table_unref(communicator->links);
  g_hash_table_unref(communicator->cache);
  tutti_arena_free(communicator->arena);
  tutti_gpu_pool_clear(&communicator->pool);
  pthread_mutex_destroy(&communicator->cache_lock);
  pthread_mutex_destroy(&communicator->setup_lock);
  g_free(communicator);
}

static tutti_gpu_communicator *create_communicator(const tutti_gpu_clique *clique, const int *gpus,
                                                   uint64_t placement) {
  tutti_gpu_communicator *communicator = g_new(tutti_gpu_communicator, 1);
  *communicator = (tutti_gpu_communicator){clique->backend,
                                           clique->key,
                                           clique->conn_set,
                                           placement,
                                           .proxy_links = g_array_new(FALSE, FALSE, sizeof(tutti_gpu_proxy_link)),
                                           .cache = table_by_bytes(),
                                           .pool = tutti_gpu_pool_create(clique->backend),
                                           .arena = tutti_arena_create(),
                                           .links = table_by_bytes(),
                                           .staged_uploads = g_array_new(FALSE, FALSE, sizeof(staged_upload)),
                                           .imports = g_array_new(FALSE, FALSE, sizeof(tutti_gpu_import)),
                                           .new_proxy_links = g_array_new(FALSE, FALSE, sizeof(tutti_gpu_proxy_link))};
  pthread_mutex_init(&communicator->cache_lock, NULL);
  pthread_mutex_init(&communicator->setup_lock, NULL);
  g_array_set_clear_func(communicator->staged_uploads, clear_upload);
  communicator->gpus = tutti_arena_new(communicator->arena, int, (size_t)clique->key->size);
  for (int rank = 0; rank < clique->key->size; rank++)
    communicator->gpus[rank] = tutti_gpu_is_local(communicator, rank) ? gpus[rank] : -1;
  return communicator;
}

/* The bootstrap has already exchanged all addresses, so a split needs nothing from its parent. */
tutti_error *tutti_gpu_connect(tutti_backend *base, const tutti_clique_key *key, tutti_conn_set *conn_set,
                               G_GNUC_UNUSED tutti_communicator *parent, tutti_communicator **out_communicator) {
  tutti_gpu_clique *clique = g_new(tutti_gpu_clique, 1);
  *clique = (tutti_gpu_clique){(tutti_gpu *)base, key, conn_set,
                               .communicators = g_ptr_array_new_with_free_func(free_communicator)};
  pthread_mutex_init(&clique->lock, NULL);
  *out_communicator = (tutti_communicator *)clique;
  return NULL;
}

void tutti_gpu_disconnect(tutti_communicator *opaque) {
  tutti_gpu_clique *clique = (tutti_gpu_clique *)opaque;
  if (clique->client) clique->free_client(clique->client);
  g_ptr_array_unref(clique->communicators);
  pthread_mutex_destroy(&clique->lock);
  g_free(clique);
}

tutti_error *tutti_gpu_get_communicator(tutti_gpu_clique *clique, const int *gpus, uint64_t placement,
                                        tutti_gpu_communicator **out_communicator) {
  for (guint i = 0; i < clique->communicators->len; i++) {
    *out_communicator = clique->communicators->pdata[i];
    if ((*out_communicator)->placement == placement) return NULL;
  }
  *out_communicator = create_communicator(clique, gpus, placement);
  tutti_error *error = tutti_gpu_find_peer_access(*out_communicator);
  if (error) g_clear_pointer(out_communicator, free_communicator);
  TUTTI_TRY(error);
  tutti_gpu_share_with_ranks(*out_communicator, &(*out_communicator)->pool, 0);
  g_ptr_array_add(clique->communicators, *out_communicator);
  return NULL;
}

void tutti_gpu_share_with_ranks(const tutti_gpu_communicator *communicator, tutti_gpu_pool *pool, uint64_t serial) {
  const tutti_conn_set *conn_set = communicator->conn_set;
  const uint64_t key = tutti_hash_int(tutti_hash_int(conn_set->id, communicator->placement), serial);
  for (int rank = 0; rank < communicator->key->size; rank++)
    for (int peer = 0; communicator->use_ipc[rank] && peer < communicator->key->size; peer++)
      if (!tutti_gpu_is_local(communicator, peer) && communicator->use_ipc[rank][peer])
        tutti_gpu_pool_share(pool, conn_set->peers[peer], key);
}

static tutti_peer *address_of(tutti_gpu_communicator *communicator, tutti_gpu_subject subject, int from, int to,
                              uint64_t *out_tag) {
  const tutti_link_name name = {from, to, tutti_hash_int(communicator->placement, subject), 0};
  return tutti_conn_set_address(communicator->conn_set, name, out_tag);
}

void tutti_gpu_send_to_rank(tutti_gpu_communicator *communicator, tutti_gpu_subject subject, int from, int to,
                            const void *body, size_t bytes) {
  uint64_t tag;
  tutti_peer *peer = address_of(communicator, subject, from, to, &tag);
  tutti_conn_set_send(communicator->conn_set, peer, tag, body, bytes);
}

tutti_error *tutti_gpu_recv_from_rank(tutti_gpu_communicator *communicator, tutti_gpu_subject subject, int from, int to,
                                      void *body, size_t bytes) {
  uint64_t tag;
  tutti_peer *peer = address_of(communicator, subject, from, to, &tag);
  return tutti_conn_set_recv(communicator->conn_set, peer, tag, body, bytes);
}

static const void *find_in_cache(tutti_gpu_communicator *communicator, GBytes *key) {
  TUTTI_LOCK(&communicator->cache_lock);
  return g_hash_table_lookup(communicator->cache, key);
}

void tutti_gpu_add_to_cache(tutti_gpu_communicator *communicator, GBytes *key, const void *made) {
  TUTTI_LOCK(&communicator->cache_lock);
  g_hash_table_insert(communicator->cache, g_bytes_ref(key), (void *)made);
}

static tutti_error *make_and_cache(tutti_gpu_communicator *communicator, GBytes *key, tutti_gpu_maker *make,
                                   const void *args, const void **out_made) {
  TUTTI_TRY(make(communicator, args, out_made));
  TUTTI_TRY(tutti_gpu_flush_uploads(communicator));
  tutti_gpu_add_to_cache(communicator, key, *out_made);
  return NULL;
}

/* The thread that has the lock may make this first, and then wait for a kernel that needs this thread's launch. */
tutti_error *tutti_gpu_find_or_make(tutti_gpu_communicator *communicator, GBytes *key, tutti_gpu_maker *make,
                                    const void *args, const void **out_made) {
  enum { RETRY_US = 50 };
  while (!(*out_made = find_in_cache(communicator, key))) {
    if (pthread_mutex_trylock(&communicator->setup_lock) != 0) {
      g_usleep(RETRY_US);
      continue;
    }
    tutti_error *error =
        find_in_cache(communicator, key) ? NULL : make_and_cache(communicator, key, make, args, out_made);
    pthread_mutex_unlock(&communicator->setup_lock);
    TUTTI_TRY(error);
  }
  return NULL;
}

tutti_error *tutti_gpu_stage_upload(tutti_gpu_communicator *communicator, int rank, size_t bytes, void **out_address,
                                    void **out_host_copy) {
  const int gpu = communicator->gpus[rank];
  bytes = (size_t)tutti_round_up((int64_t)MAX(bytes, 1), TUTTI_GPU_PADDING);
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, gpu, TUTTI_DEVICE_MEMORY, (int64_t)bytes, out_address));
  *out_host_copy = g_malloc0(bytes);
  const staged_upload added = {gpu, *out_address, g_bytes_new_take(*out_host_copy, bytes)};
  g_array_append_val(communicator->staged_uploads, added);
  return NULL;
}

static int by_address(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE((uintptr_t)((const staged_upload *)a)->address, (uintptr_t)((const staged_upload *)b)->address);
}

/* Adjacent uploads are merged, except across two slabs: a driver refuses a copy that spans allocations. */
tutti_error *tutti_gpu_flush_uploads(tutti_gpu_communicator *communicator) {
  TUTTI_TRY(tutti_gpu_complete_interprocess_links(communicator));
  GArray *staged_uploads = communicator->staged_uploads;
  g_array_sort(staged_uploads, by_address);
  for (guint next = 0; next < staged_uploads->len;) {
    const staged_upload *first = &g_array_index(staged_uploads, staged_upload, next);
    const char *limit = tutti_gpu_slab_end(&communicator->pool, first->address);
    g_autoptr(GByteArray) run = g_byte_array_new();
    for (const staged_upload *each = first;
         next < staged_uploads->len && each->address == first->address + run->len && each->address != limit;
         each++, next++)
      g_byte_array_append(run, g_bytes_get_data(each->contents, NULL), (guint)g_bytes_get_size(each->contents));
    TUTTI_TRY(tutti_gpu_upload(communicator->backend, first->gpu, first->address, run->data, run->len));
  }
  g_array_set_size(staged_uploads, 0);
  return NULL;
}

tutti_memory_kind tutti_gpu_memory_between(const tutti_driver *driver, int from, int to) {
  if (from == to) return driver->traits[to].has_link_memory ? TUTTI_LINK_MEMORY : TUTTI_DEVICE_MEMORY;
  return tutti_driver_link(driver, from, to)->has_peer_memory ? TUTTI_LINK_MEMORY : TUTTI_HOST_MEMORY;
}

uint32_t *tutti_gpu_flush_between(const tutti_driver *driver, int from, int to) {
  return tutti_driver_link(driver, from, to)->needs_flush ? driver->traits[to].flush_register : NULL;
}

static tutti_error *create_link(tutti_gpu_communicator *communicator, tutti_gpu_link_key key,
                                tutti_gpu_connector **connectors) {
  if (communicator->conn_set->peers[key.link.from] != communicator->conn_set->peers[key.link.to])
    return tutti_gpu_open_interprocess_link(communicator, key,
                                            &connectors[tutti_is_local_rank(communicator->conn_set, key.link.to)]);
  const tutti_driver *driver = communicator->backend->driver;
  const int from = communicator->gpus[key.link.from], to = communicator->gpus[key.link.to];
  const tutti_memory_kind kind = tutti_gpu_memory_between(driver, from, to);
  const int64_t slot_bytes = tutti_gpu_slots_bytes(key);
  void *head, *tail, *sender, *receiver;
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, from, kind, sizeof(uint64_t), &head));
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, to, kind, TUTTI_GPU_PADDING + slot_bytes, &tail));
  TUTTI_TRY(tutti_gpu_stage_upload(communicator, key.link.from, sizeof(tutti_gpu_connector),
                                   (void **)&connectors[false], &sender));
  TUTTI_TRY(tutti_gpu_stage_upload(communicator, key.link.to, sizeof(tutti_gpu_connector), (void **)&connectors[true],
                                   &receiver));
  char *slots = (char *)tail + TUTTI_GPU_PADDING;
  uint32_t *flush = tutti_gpu_flush_between(driver, from, to);
  *(tutti_gpu_connector *)sender =
      (tutti_gpu_connector){.polled = head, .posted = tail, .slots = slots, .flush = flush};
  *(tutti_gpu_connector *)receiver = (tutti_gpu_connector){.polled = tail, .posted = head, .slots = slots};
  return NULL;
}

tutti_error *tutti_gpu_get_connector(tutti_gpu_communicator *communicator, tutti_gpu_link_key key, bool of_receiver,
                                     tutti_gpu_connector **out_connector) {
  g_autoptr(GBytes) identity = g_bytes_new(&key, sizeof key);
  tutti_gpu_connector **connectors = g_hash_table_lookup(communicator->links, identity);
  if (!connectors) {
    connectors = tutti_arena_new(communicator->arena, tutti_gpu_connector *, 2);
    TUTTI_TRY(create_link(communicator, key, connectors));
    g_hash_table_insert(communicator->links, g_steal_pointer(&identity), connectors);
  }
  *out_connector = connectors[of_receiver];
  return NULL;
}
