/* Opens the host back end: its options, its devices' memory, and the thunks that stay on one device. */
#include "runtime/host/backend.h"

#include <string.h>
#include <unistd.h>

#include "base/machine.h"
#include "runtime/host/endpoint.h"
#include "runtime/host/progress_thread.h"
#include "runtime/host/start_thunk.h"
#include "runtime/util/key_value_options.h"
#include "thunks/eval/transpose.h"
#include "tutti/text.h"

enum { MAX_DEVICES = 1024 };

struct tutti_device_set {
  tutti_host *host;
  const tutti_local_devices *local;
  GPtrArray *devices;
};

static void close_host(tutti_backend *backend) {
  tutti_progress_thread_free(((tutti_host *)backend)->progress_thread);
  g_free(backend);
}

static char *topology(G_GNUC_UNUSED const tutti_backend *backend, G_GNUC_UNUSED int devices) {
  return g_strdup("{\"extends\": \"host\", \"name\": \"host\"}");
}

static void close_device(gpointer data) {
  tutti_device *device = data;
  tutti_host_worker_clear(&device->worker);
  tutti_host_pool_clear(&device->pool);
  tutti_arena_free(device->arena);
}

static int64_t spare_bytes(tutti_backend *backend, int devices) {
  const tutti_host *host = (tutti_host *)backend;
  return (host->cpu.memory_bytes - host->mapped_bytes) / devices;
}

static tutti_error *open_device_set(tutti_backend *backend, const tutti_local_devices *local, int64_t bytes_each,
                                    tutti_device_set **out_device_set) {
  tutti_host *host = (tutti_host *)backend;
  const int devices = MAX(local->devices_on_host, 1);
  if (local->end - local->first > MAX_DEVICES)
    return tutti_fail(TUTTI_ERROR_RESOURCE, "the host back end runs at most %d devices, a thread each, not %d",
                      MAX_DEVICES, local->end - local->first);
  if (bytes_each > spare_bytes(backend, devices))
    return tutti_fail(TUTTI_ERROR_RESOURCE, "buffers of %s on each of %d devices exceed this machine's %s of memory",
                      tutti_bytes_label(bytes_each).text, devices, tutti_bytes_label(host->cpu.memory_bytes).text);
  *out_device_set = g_new(tutti_device_set, 1);
  **out_device_set = (tutti_device_set){host, local, g_ptr_array_new_with_free_func(close_device)};
  return NULL;
}

static void close_device_set(tutti_device_set *device_set) {
  g_ptr_array_unref(device_set->devices);
  g_free(device_set);
}

static tutti_error *open_device(tutti_device_set *device_set, int index, char **out_bases, tutti_device **out_device) {
  tutti_arena *arena = tutti_arena_create();
  tutti_device *device = *out_device = tutti_arena_new(arena, tutti_device, 1);
  *device = (tutti_device){device_set->local->plan, tutti_progress_of(device_set->local->progress_table, index),
                           tutti_host_pool_create(device_set->host), .arena = arena};
  tutti_host_worker_init(&device->worker, device_set->host, device_set->local->limits);
  g_ptr_array_add(device_set->devices, device);
  for (int i = 0; i < device->plan->allocation_count; i++)
    TUTTI_TRY(tutti_host_alloc(&device->pool, device->plan->allocations[i], (void **)&out_bases[i]));
  return NULL;
}

static tutti_error *prepare_local_thunk(G_GNUC_UNUSED tutti_device *device, G_GNUC_UNUSED const tutti_thunk *thunk,
                                        const void *data, const void **out_prepared) {
  *out_prepared = data;
  return NULL;
}

static tutti_error *take_staging(tutti_device *device, int64_t bytes, char **out_memory) {
  return tutti_host_alloc(&device->pool, bytes, (void **)out_memory);
}

static tutti_start_instance stalled_in(const tutti_device *device) { return device->stalled_in; }

static tutti_error *write_memory(G_GNUC_UNUSED tutti_device *device, char *to, const void *from, int64_t bytes) {
  if (bytes) memcpy(to, from, (size_t)bytes);
  return NULL;
}

static tutti_error *read_memory(tutti_device *device, void *to, const char *from, int64_t bytes) {
  return write_memory(device, to, from, bytes);
}

static tutti_error *run_local_thunk(tutti_device *device, const tutti_thunk *thunk, const void *prepared,
                                    char *const *bases) {
  if (thunk->outputs[0].size >= TUTTI_LARGE_CALL_BYTES) TUTTI_TRY(tutti_host_wait(device, NULL));
  char *to = tutti_slice_address(bases, thunk->outputs[0]);
  const char *from = prepared ? prepared : tutti_slice_address(bases, thunk->inputs[0]);
  if (thunk->kind == TUTTI_THUNK_TRANSPOSE)
    tutti_eval_transpose(thunk->transpose, from, to);
  else
    memmove(to, from, (size_t)thunk->outputs[0].size);
  return NULL;
}

static tutti_error *copy(tutti_device *device, G_GNUC_UNUSED const char *name, char *to, const char *from,
                         int64_t bytes) {
  if (from) return write_memory(device, to, from, bytes);
  memset(to, 0, (size_t)bytes);
  return NULL;
}

/* A run needs no setup and no final wait. After a failure, its pending operations must let go of their buffers. */
static void begin(G_GNUC_UNUSED tutti_device *device) {}
static tutti_error *end(tutti_device *device) {
  tutti_host_worker_attend(&device->worker);
  if (atomic_load_explicit(&device->worker.limits->aborted, memory_order_relaxed))
    tutti_host_worker_cancel(&device->worker);
  return NULL;
}

static const tutti_backend_ops host_ops = {
    .close = close_host,
    .topology = topology,
    .connect = tutti_host_connect,
    .disconnect = tutti_host_disconnect,
    .spare_bytes = spare_bytes,
    .open_device_set = open_device_set,
    .close_device_set = close_device_set,
    .open_device = open_device,
    .prepare = tutti_host_prepare,
    .prepare_move = prepare_local_thunk,
    .take_staging = take_staging,
    .stalled_in = stalled_in,
    .write = write_memory,
    .read = read_memory,
    .begin = begin,
    .start = tutti_host_start,
    .finish = tutti_host_finish,
    .move = run_local_thunk,
    .copy = copy,
    .wait = tutti_host_wait,
    .end = end,
};

static tutti_error *read_tuning(const char *const *texts, tutti_host_tuning *tuning) {
  enum { ASSUMED_CACHE = 32 << 20 };
  const int64_t cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
  static const char *const off_on[] = {"off", "on", NULL};
  int simd = true;
  /* A processor with several cache domains reports their total size, but a thread sees only one of them. */
  *tuning = (tutti_host_tuning){.slot_bytes = 32 << 10,
                                .ll_flag_bits = 32,
                                .cache_bytes = cache > 0 ? (int)MIN(cache, ASSUMED_CACHE) : ASSUMED_CACHE,
                                .flat_schedule = true};
  const tutti_setting settings[] = {
      {"slot_bytes", &tuning->slot_bytes, TUTTI_CACHE_LINE_PAIR, 16 << 20, TUTTI_CACHE_LINE_PAIR, NULL},
      {"ll_flag_bits", &tuning->ll_flag_bits, 5, 32, 1, NULL},
      {"cache_bytes", &tuning->cache_bytes, 0, INT32_MAX, 1, NULL},
      {"simd", &simd, .choices = off_on},
      {"flat_schedule", &tuning->flat_schedule, .choices = off_on},
  };
  TUTTI_TRY(tutti_settings_read(texts, settings, G_N_ELEMENTS(settings)));
  tuning->isa = simd ? tutti_best_isa() : TUTTI_ISA_PORTABLE;
  return NULL;
}

tutti_error *tutti_host_open(const tutti_runtime_options *options, tutti_job *job, tutti_backend **out_backend) {
  static const tutti_link_info local = {"local", .has_peer_memory = true, .has_direct_access = true,
                                        .keeps_lines = true};
  static const char *const isa_names[] = {"portable", "avx2", "avx512"};
  tutti_host_tuning tuning;
  TUTTI_TRY(read_tuning(options->backend_options, &tuning));
  tutti_host *host = g_new(tutti_host, 1);
  *host = (tutti_host){{&host_ops, 1, &host->cpu, &local, true, &tutti_host_endpoint_ops},
                       tuning,
                       {"CPU", isa_names[tuning.isa], "", tutti_machine_memory(), tutti_machine_cores(), .wave = 1},
                       0,
                       job->heap,
                       tutti_progress_thread_create(),
                       .copy_kernel = tutti_copy_kernel(tuning.isa)};
  for (int type = 0; type < TUTTI_TYPE_COUNT; type++)
    for (tutti_reducer reducer = TUTTI_SUM; reducer < TUTTI_OTHER_REDUCER; reducer++)
      host->reduce_kernels[type][reducer] = tutti_reduce_kernel(tuning.isa, (tutti_type)type, reducer);
  *out_backend = &host->base;
  return NULL;
}
