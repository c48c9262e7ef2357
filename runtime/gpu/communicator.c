/* Creates a GPU communicator and the links between its ranks, and uploads their descriptions to the GPUs. */
#include "runtime/gpu/communicator.h"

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

/* The bootstrap has already exchanged all addresses, so a split needs nothing from its parent. */
tutti_error *tutti_gpu_connect(tutti_backend *base, const tutti_clique_key *key, tutti_conn_set *conn_set,
                               G_GNUC_UNUSED tutti_communicator *parent, tutti_communicator **out_communicator) {
  tutti_gpu *backend = (tutti_gpu *)base;
  tutti_gpu_communicator *communicator = g_new(tutti_gpu_communicator, 1);
  *communicator = (tutti_gpu_communicator){backend,
                                           key,
                                           conn_set,
                                           tutti_gpu_pool_create(backend),
                                           tutti_arena_create(),
                                           table_by_bytes(),
                                           table_by_bytes(),
                                           g_array_new(FALSE, FALSE, sizeof(staged_upload)),
                                           g_array_new(FALSE, FALSE, sizeof(tutti_gpu_import)),
                                           g_array_new(FALSE, FALSE, sizeof(tutti_gpu_proxy_link))};
  g_array_set_clear_func(communicator->staged_uploads, clear_upload);
  *out_communicator = (tutti_communicator *)communicator;
  return NULL;
}

void tutti_gpu_disconnect(tutti_communicator *opaque) {
  tutti_gpu_communicator *communicator = (tutti_gpu_communicator *)opaque;
  g_array_unref(communicator->staged_uploads);
  g_array_unref(communicator->imports);
  g_array_unref(communicator->proxy_links);
  g_hash_table_unref(communicator->links);
  g_hash_table_unref(communicator->bound_schedules);
  tutti_arena_free(communicator->arena);
  tutti_gpu_pool_clear(&communicator->pool);
  g_free(communicator);
}

tutti_error *tutti_gpu_stage_upload(tutti_gpu_communicator *communicator, int rank, size_t bytes, void **out_address,
                                    void **out_host_copy) {
  const int gpu = tutti_gpu_of_rank(communicator, rank);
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
  if (communicator->conn_set->peers[key.from] != communicator->conn_set->peers[key.to])
    return tutti_gpu_open_interprocess_link(communicator, key,
                                            &connectors[tutti_is_local_rank(communicator->conn_set, key.to)]);
  const tutti_driver *driver = communicator->backend->driver;
  const int from = tutti_gpu_of_rank(communicator, key.from), to = tutti_gpu_of_rank(communicator, key.to);
  const tutti_memory_kind kind = tutti_gpu_memory_between(driver, from, to);
  const int64_t slot_bytes = key.protocol ? (int64_t)TUTTI_FIFO_SLOTS * key.slot_bytes : (int64_t)sizeof(char *[2]);
  void *head, *tail, *sender, *receiver;
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, from, kind, sizeof(uint64_t), &head));
  TUTTI_TRY(tutti_gpu_alloc(&communicator->pool, to, kind, TUTTI_GPU_PADDING + slot_bytes, &tail));
  TUTTI_TRY(tutti_gpu_stage_upload(communicator, key.from, sizeof(tutti_gpu_connector), (void **)&connectors[false],
                                   &sender));
  TUTTI_TRY(
      tutti_gpu_stage_upload(communicator, key.to, sizeof(tutti_gpu_connector), (void **)&connectors[true], &receiver));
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
