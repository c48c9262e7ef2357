/* Places an executable's devices on GPUs, checks that they fit, and allocates and maps their memory. */
#include "runtime/gpu/backend/plan_devices.h"

#include "base/hash.h"
#include "runtime/gpu/backend/plan_channels.h"
#include "runtime/gpu/windows.h"
#include "tutti/text.h"

typedef struct mapping {
  tutti_gpu_communicator *communicator;
  GArray *windows;
} mapping;

/* A start of the memcpy kind runs on the collective stream, where its kernel hands the copies to DMA engines. */
int tutti_gpu_kernel_stream(const tutti_start *start) {
  return tutti_stream_id(start->is_async,
                         start->stream_kind == TUTTI_STREAM_MEMCPY ? TUTTI_STREAM_COLLECTIVE : start->stream_kind);
}

static unsigned find_streams(const tutti_plan *plan) {
  unsigned streams = 1U << TUTTI_MAIN_STREAM;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    if (thunk->kind == TUTTI_THUNK_START) streams |= 1U << tutti_gpu_kernel_stream(&thunk->start);
  return streams;
}

static tutti_error *query_free_bytes(tutti_gpu *backend, int gpu, int64_t *out_bytes) {
  TUTTI_TRY(tutti_gpu_set_up(backend, gpu));
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(backend->driver, gpu, &guard));
  return backend->driver->ops->free_bytes(backend->driver, out_bytes);
}

/* In a job, it asks only the first GPU that this process would use. */
int64_t tutti_gpu_spare_bytes(tutti_backend *base, int devices) {
  tutti_gpu *backend = (tutti_gpu *)base;
  const int gpus = backend->driver->gpu_count, processes = backend->job->processes_on_host;
  const int first = tutti_block_start(MAX(processes, 1), devices, backend->place_on_host);
  int64_t least = INT64_MAX;
  for (int i = 0; i < (processes > 1 ? 1 : MIN(gpus, devices)); i++) {
    int64_t free = 0;
    tutti_error_free(query_free_bytes(backend, (first + i) % gpus, &free)); /* If it fails, the GPU counts as full. */
    least = MIN(least, free);
  }
  return processes > 1 ? least : least / tutti_divide_up(devices, gpus);
}

/* In a job, a device's place counts the devices before it on its host. A process outside the group is taken to have as
 * many as the first one in it, so that groups of equal shape stay apart. */
static void find_places(tutti_gpu_plan_devices *self, const tutti_process_group *group) {
  const int devices = tutti_grid_size(self->plan->grid);
  tutti_job *job = group->job;
  int id_count;
  g_free(tutti_plan_devices_by_id(self->plan, &id_count));
  self->places = g_new0(int, id_count);
  g_autoptr(GHashTable) taken = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autofree int *rank_of = g_new0(int, job->exchange.processes); /* From 1. */
  for (int i = 0; i < group->size; i++) rank_of[group->peers[i]->peer_info.process] = i + 1;
  TUTTI_LOCK(&job->lock);
  for (int process = 0; process < job->exchange.processes; process++) {
    const int rank = MAX(rank_of[process] - 1, 0), count = tutti_block_size(group->size, devices, rank);
    uint64_t *host = &(rank_of[process] ? group->peers[rank] : job->peers[process])->peer_info.host;
    const int first = GPOINTER_TO_INT(g_hash_table_lookup(taken, host));
    g_hash_table_insert(taken, host, GINT_TO_POINTER(first + count));
    for (int i = 0; rank_of[process] && i < count; i++) {
      const int id = tutti_plan_global_id(self->plan, tutti_block_start(group->size, devices, rank) + i);
      self->places[id] = job->exchange.processes > 1 ? first + i : id;
    }
  }
}

static tutti_error *check_room(tutti_gpu *backend, const tutti_gpu_device_set_args *args, int64_t bytes_each) {
  int devices[TUTTI_MAX_GPUS] = {0};
  for (int i = 0; i < args->count; i++) devices[args->gpus[i]]++;
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++) {
    if (devices[gpu] > 1 && args->local->process_group->size > 1)
      return tutti_fail(
          TUTTI_ERROR_RESOURCE,
          "across processes each device needs a GPU of its own, but %d of this process's would share GPU %d of %d",
          devices[gpu], gpu, backend->driver->gpu_count);
    if (!devices[gpu]) continue;
    int64_t free;
    TUTTI_TRY(query_free_bytes(backend, gpu, &free));
    tutti_gpu_release_retired(backend, bytes_each > free / devices[gpu] ? 2 : 0);
    TUTTI_TRY(query_free_bytes(backend, gpu, &free));
    if (bytes_each > free / devices[gpu])
      return tutti_fail(TUTTI_ERROR_RESOURCE, "buffers of %s on each of %d devices exceed the %s that GPU %d has free",
                        tutti_bytes_label(bytes_each).text, devices[gpu], tutti_bytes_label(free).text, gpu);
  }
  return NULL;
}

/* All ranks must use the same number of channels, and no two processes the same GPU. */
static tutti_error *agree_with_process_group(const tutti_gpu *backend, const tutti_gpu_device_set_args *args,
                                             int *max_channels) {
  const tutti_process_group *group = args->local->process_group;
  if (group->size == 1) return NULL;
  uint64_t own[1 + TUTTI_MAX_GPUS] = {(uint64_t)*max_channels}, other[1 + TUTTI_MAX_GPUS];
  for (int i = 0; i < args->count; i++) own[1 + i] = backend->driver->traits[args->gpus[i]].id;
  g_autoptr(GPtrArray) all = NULL;
  TUTTI_TRY(tutti_process_group_allgather(group, own, (size_t)(1 + args->count) * sizeof *own, &all));
  for (int rank = 0; rank < group->size; rank++) {
    const tutti_peer *peer = group->peers[rank], *self = group->peers[group->self];
    const int count =
        MIN(tutti_block_size(group->size, tutti_grid_size(args->local->plan->grid), rank), TUTTI_MAX_GPUS);
    TUTTI_TRY(tutti_read_contribution(all, rank, peer, other, (size_t)(1 + count) * sizeof *other));
    *max_channels = (int)CLAMP(*other, 1, (uint64_t)*max_channels);
    for (int i = 0; peer != self && peer->peer_info.host == self->peer_info.host && i < args->count * count; i++)
      if (own[1 + i / count] == other[1 + i % count])
        return tutti_gpu_shared_by(backend, args->gpus[i / count], self, peer);
  }
  return NULL;
}

static tutti_error *set_up(tutti_gpu_plan_devices *self, tutti_gpu *backend, const tutti_local_devices *local,
                           int64_t bytes_each) {
  g_autofree int *gpus = g_new(int, local->end - local->first);
  const tutti_gpu_device_set_args args = {local->end - local->first, gpus, find_streams(self->plan), local->limits,
                                          local};
  int max_channels = backend->tuning.channels;
  find_places(self, local->process_group);
  for (int i = 0; i < args.count; i++)
    gpus[i] = self->places[tutti_plan_global_id(self->plan, local->first + i)] % backend->driver->gpu_count;
  TUTTI_TRY(tutti_gpu_fit_channels(backend, &args, &max_channels));
  TUTTI_TRY(check_room(backend, &args, bytes_each));
  TUTTI_TRY(agree_with_process_group(backend, &args, &max_channels));
  TUTTI_TRY(tutti_gpu_device_set_init(&self->set, backend, &args, max_channels));
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++)
    for (int stream = 0; stream < TUTTI_GPU_STREAMS; stream++) {
      tutti_gpu_launcher *launcher = &self->set.launchers[gpu][stream];
      if (launcher->device_count) TUTTI_TRY(tutti_gpu_get_stream(backend, gpu, stream, &launcher->stream));
    }
  return NULL;
}

static void free_mapping(gpointer data) {
  g_array_unref(((mapping *)data)->windows);
  g_free(data);
}

tutti_error *tutti_gpu_open_device_set(tutti_backend *base, const tutti_local_devices *local, int64_t bytes_each,
                                       tutti_device_set **out_device_set) {
  tutti_gpu *backend = (tutti_gpu *)base;
  tutti_gpu_plan_devices *self = g_new0(tutti_gpu_plan_devices, 1);
  self->plan = local->plan;
  self->channels = g_ptr_array_new();
  self->mappings = g_ptr_array_new_with_free_func(free_mapping);
  for (int gpu = 0; gpu < backend->driver->gpu_count; gpu++) self->constants[gpu] = g_hash_table_new(NULL, NULL);
  tutti_error *error = set_up(self, backend, local, bytes_each);
  if (error) tutti_gpu_close_device_set((tutti_device_set *)self);
  *out_device_set = error ? NULL : (tutti_device_set *)self;
  return error;
}

void tutti_gpu_close_device_set(tutti_device_set *opaque) {
  tutti_gpu_plan_devices *self = (tutti_gpu_plan_devices *)opaque;
  if (self->set.backend) tutti_gpu_device_set_clear(&self->set);
  for (int gpu = 0; gpu < TUTTI_MAX_GPUS; gpu++) g_clear_pointer(&self->constants[gpu], g_hash_table_unref);
  g_ptr_array_unref(self->mappings);
  g_free(self->places);
  g_ptr_array_unref(self->channels);
  g_free(self);
}

tutti_error *tutti_gpu_open_device(tutti_device_set *opaque, int index, char **out_bases, tutti_device **out_device) {
  tutti_gpu_plan_devices *self = (tutti_gpu_plan_devices *)opaque;
  tutti_gpu_device *device = &self->set.devices[index - self->set.local->first];
  *out_device = (tutti_device *)device;
  for (int i = 0; i < self->plan->allocation_count; i++)
    TUTTI_TRY(tutti_gpu_alloc(&self->set.pool, device->gpu, TUTTI_DEVICE_MEMORY, self->plan->allocations[i],
                              (void **)&out_bases[i]));
  return NULL;
}

tutti_error *tutti_gpu_communicator_for(tutti_gpu_plan_devices *self, tutti_communicator *clique,
                                        tutti_gpu_communicator **out_communicator) {
  const tutti_clique_key *key = ((tutti_gpu_clique *)clique)->key;
  g_autofree int *gpus = g_new(int, key->size);
  uint64_t placement = 0;
  for (int rank = 0; rank < key->size; rank++) {
    placement = tutti_hash_int(placement, (uint64_t)self->places[key->devices[rank]]);
    gpus[rank] = self->places[key->devices[rank]] % self->set.backend->driver->gpu_count;
  }
  TUTTI_TRY(tutti_gpu_get_communicator((tutti_gpu_clique *)clique, gpus, placement, out_communicator));
  tutti_gpu_serve_links(&self->set, *out_communicator);
  return NULL;
}

const GArray *tutti_gpu_windows_for(tutti_gpu_plan_devices *self, tutti_gpu_communicator *communicator) {
  for (guint i = 0; i < self->mappings->len; i++) {
    const mapping *known = self->mappings->pdata[i];
    if (known->communicator == communicator) return known->windows;
  }
  const mapping added = {communicator, g_array_new(FALSE, FALSE, sizeof(tutti_gpu_window))};
  g_ptr_array_add(self->mappings, g_memdup2(&added, sizeof added));
  return added.windows;
}

/* Each slab of the pool becomes a window of the ranks on its GPU. */
tutti_error *tutti_gpu_finish_load(tutti_device_set *opaque) {
  tutti_gpu_plan_devices *self = (tutti_gpu_plan_devices *)opaque;
  for (guint i = 0; i < self->mappings->len; i++) {
    const mapping *each = self->mappings->pdata[i];
    for (int rank = 0; rank < each->communicator->key->size; rank++) {
      tutti_gpu_window window = {.rank = rank};
      for (guint next = 0;
           tutti_gpu_is_local(each->communicator, rank) &&
           tutti_gpu_next_slab(&self->set.pool, each->communicator->gpus[rank], &next, &window.start, &window.bytes);)
        g_array_append_val(each->windows, window);
    }
    tutti_gpu_share_with_ranks(each->communicator, &self->set.pool, ++each->communicator->mapped_loads);
    TUTTI_TRY(tutti_gpu_map_windows(each->communicator, each->windows, &self->set.pool));
  }
  return tutti_gpu_complete_channels(self);
}
