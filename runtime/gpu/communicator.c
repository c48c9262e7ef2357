#include "runtime/gpu/communicator.h"

#include "runtime/gpu/remote_link.h"

typedef struct draft {
  int gpu;
  char *address;
  GBytes *contents;
} draft;

static void clear_draft(gpointer each) { g_bytes_unref(((draft *)each)->contents); }

static GHashTable *table_by_bytes(void) {
  return g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
}

/* The job has made all introductions, so there is nothing to inherit from a parent. */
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
                                           g_array_new(FALSE, FALSE, sizeof(draft)),
                                           g_array_new(FALSE, FALSE, sizeof(tutti_gpu_import)),
                                           g_array_new(FALSE, FALSE, sizeof(tutti_gpu_relay))};
  g_array_set_clear_func(communicator->drafts, clear_draft);
  *out_communicator = (tutti_communicator *)communicator;
  return NULL;
}

void tutti_gpu_disconnect(tutti_communicator *opaque) {
  tutti_gpu_communicator *communicator = (tutti_gpu_communicator *)opaque;
  g_array_unref(communicator->drafts);
  g_array_unref(communicator->imports);
  g_array_unref(communicator->relays);
  g_hash_table_unref(communicator->links);
  g_hash_table_unref(communicator->routes);
  tutti_arena_free(communicator->arena);
  tutti_gpu_pool_clear(&communicator->pool);
  g_free(communicator);
}

tutti_error *tutti_gpu_draft(tutti_gpu_communicator *communicator, int rank, size_t bytes, void **out_address,
                             void **out_draft) {
  const int gpu = tutti_gpu_of_rank(communicator, rank);
  bytes = (size_t)tutti_round_up((int64_t)MAX(bytes, 1), TUTTI_GPU_PADDING);
  TUTTI_TRY(tutti_gpu_take(&communicator->pool, gpu, TUTTI_DEVICE_MEMORY, (int64_t)bytes, out_address));
  *out_draft = g_malloc0(bytes);
  const draft added = {gpu, *out_address, g_bytes_new_take(*out_draft, bytes)};
  g_array_append_val(communicator->drafts, added);
  return NULL;
}

static int by_address(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE((uintptr_t)((const draft *)a)->address, (uintptr_t)((const draft *)b)->address);
}

/* Neighbours go up together, unless they are the ends of two slabs: a driver refuses a copy that spans allocations. */
tutti_error *tutti_gpu_publish(tutti_gpu_communicator *communicator) {
  TUTTI_TRY(tutti_gpu_settle_remote_links(communicator));
  GArray *drafts = communicator->drafts;
  g_array_sort(drafts, by_address);
  for (guint next = 0; next < drafts->len;) {
    const draft *first = &g_array_index(drafts, draft, next);
    const char *limit = tutti_gpu_slab_end(&communicator->pool, first->address);
    g_autoptr(GByteArray) run = g_byte_array_new();
    for (const draft *each = first;
         next < drafts->len && each->address == first->address + run->len && each->address != limit; each++, next++)
      g_byte_array_append(run, g_bytes_get_data(each->contents, NULL), (guint)g_bytes_get_size(each->contents));
    TUTTI_TRY(tutti_gpu_upload(communicator->backend, first->gpu, first->address, run->data, run->len));
  }
  g_array_set_size(drafts, 0);
  return NULL;
}

tutti_memory_kind tutti_gpu_memory_between(const tutti_driver *driver, int from, int to) {
  if (from == to) return driver->traits[to].has_link_memory ? TUTTI_LINK_MEMORY : TUTTI_DEVICE_MEMORY;
  return tutti_driver_link(driver, from, to)->has_peer_memory ? TUTTI_LINK_MEMORY : TUTTI_HOST_MEMORY;
}

uint32_t *tutti_gpu_flush_between(const tutti_driver *driver, int from, int to) {
  return tutti_driver_link(driver, from, to)->needs_flush ? driver->traits[to].flush_register : NULL;
}

static tutti_error *create_link(tutti_gpu_communicator *communicator, tutti_gpu_link_key key, tutti_gpu_port **ports) {
  if (communicator->conn_set->peers[key.from] != communicator->conn_set->peers[key.to])
    return tutti_gpu_open_remote_link(communicator, key, &ports[tutti_is_local_rank(communicator->conn_set, key.to)]);
  const tutti_driver *driver = communicator->backend->driver;
  const int from = tutti_gpu_of_rank(communicator, key.from), to = tutti_gpu_of_rank(communicator, key.to);
  const tutti_memory_kind kind = tutti_gpu_memory_between(driver, from, to);
  const int64_t slot_bytes = key.protocol ? (int64_t)TUTTI_FIFO_SLOTS * key.slot_bytes : (int64_t)sizeof(char *[2]);
  void *head, *tail, *sender, *receiver;
  TUTTI_TRY(tutti_gpu_take(&communicator->pool, from, kind, sizeof(uint64_t), &head));
  TUTTI_TRY(tutti_gpu_take(&communicator->pool, to, kind, TUTTI_GPU_PADDING + slot_bytes, &tail));
  TUTTI_TRY(tutti_gpu_draft(communicator, key.from, sizeof(tutti_gpu_port), (void **)&ports[false], &sender));
  TUTTI_TRY(tutti_gpu_draft(communicator, key.to, sizeof(tutti_gpu_port), (void **)&ports[true], &receiver));
  char *slots = (char *)tail + TUTTI_GPU_PADDING;
  uint32_t *flush = tutti_gpu_flush_between(driver, from, to);
  *(tutti_gpu_port *)sender = (tutti_gpu_port){.polled = head, .posted = tail, .slots = slots, .flush = flush};
  *(tutti_gpu_port *)receiver = (tutti_gpu_port){.polled = tail, .posted = head, .slots = slots};
  return NULL;
}

tutti_error *tutti_gpu_port_of(tutti_gpu_communicator *communicator, tutti_gpu_link_key key, bool of_receiver,
                               tutti_gpu_port **out_port) {
  g_autoptr(GBytes) identity = g_bytes_new(&key, sizeof key);
  tutti_gpu_port **ports = g_hash_table_lookup(communicator->links, identity);
  if (!ports) {
    ports = tutti_arena_new(communicator->arena, tutti_gpu_port *, 2);
    TUTTI_TRY(create_link(communicator, key, ports));
    g_hash_table_insert(communicator->links, g_steal_pointer(&identity), ports);
  }
  *out_port = ports[of_receiver];
  return NULL;
}
