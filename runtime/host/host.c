#include "runtime/host/host.h"

#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "eval/convert.h"
#include "eval/transpose.h"
#include "runtime/host/operation.h"
#include "tutti/text.h"

enum { MOST_DEVICES = 1024 };

tutti_host_tuning tutti_host_default_tuning(void) {
  enum { ASSUMED_CACHE = 32 << 20 };
  const int64_t cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
  /* A processor with several cache domains reports their sum, of which a thread sees one. */
  return (tutti_host_tuning){.isa = tutti_best_isa(),
                             .slot_bytes = 32 << 10,
                             .direct_slice_bytes = 256 << 10,
                             .ll_flag_bits = 32,
                             .cache_bytes = cache > 0 ? MIN(cache, ASSUMED_CACHE) : ASSUMED_CACHE};
}

static void close_host(tutti_backend *backend) { g_free(backend); }

static bool can_reduce(const tutti_backend *backend, tutti_type type, tutti_reducer reducer) {
  return tutti_reduce_kernel(((const tutti_host *)backend)->tuning.isa, type, reducer) != NULL;
}

static tutti_error *check_capacity(const tutti_backend *backend, int devices, double bytes_each) {
  const tutti_host *host = (const tutti_host *)backend;
  if (devices > MOST_DEVICES)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "the host back end runs at most %d devices, a thread each, not %d",
                      MOST_DEVICES, devices);
  if (bytes_each * devices <= (double)(host->memory_bytes - host->mapped_bytes)) return NULL;
  return tutti_fail(TUTTI_ERROR_RESOURCE, "buffers of %s on each of %d devices exceed this machine's %s of memory",
                    tutti_bytes_label((int64_t)MIN(bytes_each, 0x1p62)).text, devices,
                    tutti_bytes_label(host->memory_bytes).text);
}

static void close_device(tutti_device *device) {
  tutti_pool_clear(&device->pool);
  tutti_arena_free(device->arena);
}

static tutti_error *open_device(tutti_backend *backend, const tutti_plan *plan, const tutti_watch *watch,
                                char **out_bases, tutti_device **out_device) {
  tutti_arena *arena = tutti_arena_create();
  tutti_device *device = tutti_arena_new(arena, tutti_device, 1);
  *device = (tutti_device){(tutti_host *)backend, watch, tutti_pool_create((tutti_host *)backend), arena, NULL};
  tutti_error *error = NULL;
  for (int i = 0; !error && i < plan->allocation_count; i++)
    error = tutti_pool_take(&device->pool, plan->allocations[i], (void **)&out_bases[i]);
  if (error) g_clear_pointer(&device, close_device);
  *out_device = device;
  return error;
}

static void write_memory(G_GNUC_UNUSED tutti_device *device, char *to, const void *from, int64_t bytes) {
  if (from)
    memcpy(to, from, (size_t)bytes);
  else
    memset(to, 0, (size_t)bytes);
}

static void read_memory(G_GNUC_UNUSED tutti_device *device, void *to, const char *from, int64_t bytes) {
  if (bytes) memcpy(to, from, (size_t)bytes);
}

static void copy_memory(G_GNUC_UNUSED tutti_device *device, char *to, const char *from, int64_t bytes) {
  memmove(to, from, (size_t)bytes);
}

static void transpose_memory(G_GNUC_UNUSED tutti_device *device, char *to, const char *from,
                             const tutti_transpose *transpose) {
  tutti_eval_transpose(transpose, from, to);
}

static void convert_memory(G_GNUC_UNUSED tutti_device *device, char *to, const char *from, tutti_conversion conversion,
                           int64_t to_bytes) {
  tutti_eval_convert(conversion, from, to, to_bytes);
}

static const tutti_backend_ops host_ops = {
    .name = "host",
    .close = close_host,
    .can_reduce = can_reduce,
    .check_capacity = check_capacity,
    .connect = tutti_host_connect,
    .disconnect = tutti_host_disconnect,
    .open_device = open_device,
    .close_device = close_device,
    .prepare = tutti_host_prepare,
    .start = tutti_host_start,
    .finish = tutti_host_finish,
    .write = write_memory,
    .read = read_memory,
    .copy = copy_memory,
    .transpose = transpose_memory,
    .convert = convert_memory,
};

tutti_backend *tutti_host_open(tutti_host_tuning tuning) {
  tutti_host *host = g_new(tutti_host, 1);
  *host = (tutti_host){{&host_ops}, tuning, tutti_machine_memory(), 0};
  return &host->base;
}
