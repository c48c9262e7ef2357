/* The memory of unpacked messages, and unpacking from the wire format. */
#include "hlo_json/proto/message.h"

#include <string.h>

#include "base/hash.h"
#include "base/machine.h"

/* If the list of blocks grew between them, it would split the free space that they leave. */
enum { BLOCK_BYTES = 1 << 16, EXPECTED_BLOCKS = 256, ALIGNMENT = 8 };

static void *allocate(void *pool, size_t size) { return tutti_proto_pool_alloc(pool, size); }

static void keep(void *pool, void *memory) { (void)pool, (void)memory; }

void tutti_proto_pool_init(tutti_proto_pool *pool, bool is_json) {
  *pool = (tutti_proto_pool){{allocate, keep, pool}, g_ptr_array_new_full(EXPECTED_BLOCKS, g_free), .is_json = is_json};
  g_ptr_array_add(pool->blocks, g_malloc(BLOCK_BYTES));
  tutti_proto_pool_reset(pool);
}

void tutti_proto_pool_reset(tutti_proto_pool *pool) {
  if (pool->blocks->len > 1) g_ptr_array_set_size(pool->blocks, 1);
  pool->next = pool->blocks->pdata[0];
  pool->end = pool->next + BLOCK_BYTES;
  pool->bytes = 0;
}

void tutti_proto_pool_clear(tutti_proto_pool *pool) { g_clear_pointer(&pool->blocks, g_ptr_array_unref); }

/* An empty message takes two bytes in a file, and a whole struct here. */
static bool is_full(tutti_proto_pool *pool) {
  enum { UNCHECKED_BYTES = 1 << 24 };
  if (pool->bytes > UNCHECKED_BYTES && !pool->max_bytes) pool->max_bytes = tutti_machine_memory() / 2;
  return pool->max_bytes && pool->bytes > pool->max_bytes;
}

void *tutti_proto_pool_alloc(tutti_proto_pool *pool, size_t size) {
  size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size <= (size_t)(pool->end - pool->next)) return (pool->next += size) - size;
  const bool is_large = size > BLOCK_BYTES / 4;
  pool->bytes += is_large ? (int64_t)size : BLOCK_BYTES;
  char *block = is_full(pool) ? NULL : g_try_malloc(is_large ? size : BLOCK_BYTES);
  if (!block) return pool->max_bytes = -1, NULL;
  g_ptr_array_add(pool->blocks, block);
  if (is_large) return block;
  pool->next = block + size;
  pool->end = block + BLOCK_BYTES;
  return block;
}

tutti_error *tutti_proto_unpack(tutti_proto_pool *pool, tutti_node node, ProtobufCBinaryData bytes,
                                const ProtobufCMessageDescriptor *type, void *out_message) {
  node.json = pool->is_json ? (json_t *)bytes.data : NULL;
  if (pool->is_json) return tutti_proto_from_json(pool, node, type, NULL, out_message);
  ProtobufCMessage *message = protobuf_c_message_unpack(type, &pool->allocator, bytes.len, bytes.data);
  *(void **)out_message = message;
  if (message) return NULL;
  return tutti_assume_error(tutti_node_locate(
      node, pool->max_bytes < 0
                ? tutti_proto_out_of_memory()
                : tutti_invalid("the binary protobuf is %s", node.parent ? "damaged" : "cut off or damaged")));
}

tutti_error *tutti_proto_bytes(const tutti_proto_pool *pool, tutti_node node, ProtobufCBinaryData bytes,
                               tutti_arena *arena, tutti_span *out_bytes) {
  *out_bytes = (tutti_span){"", 0};
  if (!bytes.len) return NULL;
  node.json = pool->is_json ? (json_t *)bytes.data : NULL;
  if (pool->is_json) return tutti_node_base64(node, arena, (const void **)&out_bytes->start, &out_bytes->length);
  *out_bytes = (tutti_span){tutti_arena_strndup(arena, (const char *)bytes.data, bytes.len), bytes.len};
  return NULL;
}

static guint hash_key(gconstpointer key) {
  const ProtobufCBinaryData *bytes = key;
  return (guint)tutti_hash_bytes(0, bytes->data, bytes->len);
}

static gboolean are_equal_keys(gconstpointer a, gconstpointer b) {
  const ProtobufCBinaryData *one = a, *other = b;
  return one->len == other->len && (!one->len || memcmp(one->data, other->data, one->len) == 0);
}

GHashTable *tutti_proto_cache_create(void) { return g_hash_table_new_full(hash_key, are_equal_keys, g_free, NULL); }

void tutti_proto_cache_insert(GHashTable *cache, ProtobufCBinaryData key, const void *value) {
  ProtobufCBinaryData *copy = g_malloc(sizeof key + key.len);
  *copy = tutti_proto_wire(key.len ? memcpy(copy + 1, key.data, key.len) : NULL, key.len);
  g_hash_table_insert(cache, copy, (void *)value);
}

tutti_error *tutti_proto_check_int(tutti_node node, int64_t value, int64_t max) {
  if (value >= 0 && value <= max) return NULL;
  return tutti_node_locate(node, max == INT64_MAX ? tutti_invalid("expected 0 or more, found %" PRId64, value)
                                                  : tutti_invalid("expected 0..%" PRId64 "%s, found %" PRId64, max,
                                                                  value > max ? tutti_limit_note(max) : "", value));
}

tutti_error *tutti_proto_check_dims(tutti_node node, const int64_t *values, size_t count) {
  if (count > TUTTI_MAX_RANK)
    return tutti_node_locate(node, tutti_invalid("expected at most %d numbers, found %zu", TUTTI_MAX_RANK, count));
  for (size_t i = 0; i < count; i++) TUTTI_TRY(tutti_proto_check_int(tutti_proto_item(&node, i), values[i], INT64_MAX));
  return NULL;
}
