/* Loading a plan: memory, cliques, operations and threads exist on every device before the first thunk runs. */
#include "base/machine.h"
#include "runtime/pipe.h"
#include "tutti/text.h"

static int64_t bytes_of_each_device(const tutti_plan *plan, int64_t more) {
  const double sum = (double)tutti_plan_device_bytes(plan) + (double)tutti_pipes_staging_bytes(plan) + (double)more;
  return (int64_t)MIN(sum, (double)TUTTI_MAX_SHAPE_BYTES);
}

/* A share is left for FIFOs, and for the rest of the process. */
double tutti_runtime_room_for(tutti_runtime *runtime, const tutti_plan *plan) {
  const double share = 0.75;
  pthread_mutex_lock(&runtime->lock);
  const int64_t spare = runtime->backend->ops->spare_bytes(runtime->backend, tutti_grid_size(plan->grid));
  pthread_mutex_unlock(&runtime->lock);
  return share * (double)spare / (double)MAX(bytes_of_each_device(plan, 0), 1);
}

static tutti_error *take_workspace(const tutti_executable *executable, tutti_loaded_device *device) {
  const int64_t bytes = executable->workspace_bytes;
  if (bytes <= tutti_machine_memory() / tutti_grid_size(executable->plan->grid))
    device->workspace = g_try_malloc0((gsize)bytes + 1);
  return device->workspace
             ? NULL
             : tutti_fail(TUTTI_ERROR_RESOURCE,
                          "compute thunks need %s of the host's memory for each device, which is more than it has",
                          tutti_bytes_label(bytes).text);
}

static tutti_error *open_devices(tutti_executable *executable) {
  const tutti_plan *plan = executable->plan;
  tutti_backend *backend = executable->runtime->backend;
  const int count = tutti_grid_size(plan->grid);
  TUTTI_TRY(backend->ops->open_fleet(
      backend, plan, bytes_of_each_device(plan, backend->has_host_memory ? executable->workspace_bytes : 0),
      &executable->watch, &executable->fleet));
  executable->devices = g_new0(tutti_loaded_device, count);
  for (int i = 0; i < count; i++) {
    tutti_loaded_device *device = &executable->devices[i];
    device->bases = g_new0(char *, plan->allocation_count);
    device->prepared = g_new0(void *, plan->thunk_count);
    device->replica = (uint32_t)(i / plan->grid.partitions);
    device->partition = (uint32_t)(i % plan->grid.partitions);
    if (executable->workspace_bytes) TUTTI_TRY(take_workspace(executable, device));
    TUTTI_TRY(backend->ops->open_device(executable->fleet, i, device->bases, &device->device));
  }
  return NULL;
}

/* The index of the start's request, which is added if it is new. */
static guint request_for(tutti_executable *executable, const tutti_start *start) {
  const tutti_plan *plan = executable->plan;
  const tutti_clique_request wanted = {plan->group_sets[plan->collectives[start->collective].groups],
                                       tutti_stream_id(start->is_async, start->stream_kind), start->stream_kind, NULL};
  for (guint i = 0; i < executable->requests->len; i++) {
    const tutti_clique_request *known = &g_array_index(executable->requests, tutti_clique_request, i);
    if (known->groups == wanted.groups && known->stream_id == wanted.stream_id &&
        known->stream_kind == wanted.stream_kind)
      return i;
  }
  return g_array_append_val(executable->requests, wanted)->len - 1;
}

static tutti_error *prepare_group(tutti_executable *executable, int index, const tutti_clique *clique,
                                  const int *device_of) {
  const tutti_plan *plan = executable->plan;
  const tutti_thunk *thunk = &plan->thunks[index];
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  const int *ids = clique->key.devices, size = clique->key.size;
  g_autofree int *node_of = g_new(int, size), *source_of = g_new(int, size);
  g_autofree tutti_device **devices = g_new(tutti_device *, size);
  g_autofree tutti_operation **operations = g_new0(tutti_operation *, size);
  for (int rank = 0; rank < size; rank++) {
    node_of[rank] = ids[rank] / plan->devices_per_node;
    source_of[rank] = -1;
    devices[rank] = executable->devices[device_of[ids[rank]]].device;
  }
  for (int pair = 0; collective->pairs && pair < collective->pairs->count; pair++)
    source_of[tutti_group(collective->pairs, pair)[1]] = tutti_group(collective->pairs, pair)[0];
  const tutti_pattern pattern = {collective->op, tutti_algorithm_to_run(collective), size, .node_of = node_of,
                                 .source_of = source_of};
  tutti_call call = {thunk, collective, clique->communicator, pattern, devices, NULL};
  TUTTI_TRY(executable->runtime->backend->ops->prepare(&call, operations));
  if (call.why_simple) executable->why_simple[thunk->start.collective] = call.why_simple;
  for (int rank = 0; rank < size; rank++) executable->devices[device_of[ids[rank]]].prepared[index] = operations[rank];
  return NULL;
}

static tutti_error *prepare_thunk(tutti_executable *executable, int index, const int *device_of) {
  const tutti_thunk *thunk = &executable->plan->thunks[index];
  if (thunk->kind == TUTTI_THUNK_START) {
    const GPtrArray *cliques =
        g_array_index(executable->requests, tutti_clique_request, request_for(executable, &thunk->start)).cliques;
    for (guint i = 0; i < cliques->len; i++) TUTTI_TRY(prepare_group(executable, index, cliques->pdata[i], device_of));
    return NULL;
  }
  const bool is_move = thunk->kind >= TUTTI_THUNK_COPY && thunk->kind <= TUTTI_THUNK_PARTITION_ID;
  for (int i = 0; is_move && i < tutti_grid_size(executable->plan->grid); i++) {
    tutti_loaded_device *device = &executable->devices[i];
    const void *data = thunk->kind == TUTTI_THUNK_CONSTANT       ? thunk->data
                       : thunk->kind == TUTTI_THUNK_REPLICA_ID   ? &device->replica
                       : thunk->kind == TUTTI_THUNK_PARTITION_ID ? &device->partition
                                                                 : NULL;
    TUTTI_TRY(executable->runtime->backend->ops->prepare_move(device->device, thunk, data,
                                                              (const void **)&device->prepared[index]));
  }
  return NULL;
}

/* On the device's own thread, so that its pages are near it. No execution then pays for faulting them in, or for a
 * GPU's first launch. */
static tutti_error *touch_buffers(const tutti_executable *executable, tutti_loaded_device *device,
                                  G_GNUC_UNUSED int64_t repeat) {
  for (int i = 0; i < executable->plan->allocation_count; i++)
    TUTTI_TRY(executable->runtime->backend->ops->copy(device->device, "loading", device->bases[i], NULL,
                                                      executable->plan->allocations[i]));
  return NULL;
}

static tutti_error *initialize(tutti_executable *executable) {
  const tutti_plan *plan = executable->plan;
  tutti_runtime *runtime = executable->runtime;
  TUTTI_TRY(tutti_make_runnable(executable));
  TUTTI_TRY(tutti_within(open_devices(executable), plan->name));
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_START) request_for(executable, &plan->thunks[i].start);
  TUTTI_TRY(
      tutti_cliques_acquire(runtime->cliques, (void *)executable->requests->data, (int)executable->requests->len));
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &(int){0});
  for (int i = 0; i < plan->thunk_count; i++)
    TUTTI_TRY(tutti_within(prepare_thunk(executable, i, device_of), plan->thunks[i].name));
  TUTTI_TRY(tutti_within(tutti_pipes_connect(executable, device_of), plan->name));
  TUTTI_TRY(tutti_workers_create(tutti_grid_size(plan->grid), runtime->pin_threads, &executable->workers));
  return tutti_on_all_devices(executable, touch_buffers, 1);
}

static void clear_request(gpointer request) {
  g_clear_pointer(&((tutti_clique_request *)request)->cliques, g_ptr_array_unref);
}

tutti_error *tutti_executable_load(tutti_runtime *runtime, const tutti_plan *plan, tutti_executable **out_executable) {
  g_autoptr(tutti_executable) executable = g_new0(tutti_executable, 1);
  executable->runtime = runtime;
  executable->plan = plan;
  executable->watch.timeout_seconds = runtime->timeout_seconds;
  executable->watch.is_crowded = tutti_grid_size(plan->grid) > tutti_machine_cores();
  executable->arena = tutti_arena_create();
  executable->evaluator = tutti_evaluator_create();
  executable->computes = tutti_arena_new(executable->arena, const tutti_compute *, (size_t)plan->thunk_count);
  executable->why_simple = tutti_arena_new(executable->arena, const char *, (size_t)plan->collective_count);
  executable->pipes = g_ptr_array_new();
  executable->requests = g_array_new(FALSE, FALSE, sizeof(tutti_clique_request));
  g_array_set_clear_func(executable->requests, clear_request);
  pthread_mutex_lock(&runtime->lock);
  tutti_error *error = initialize(executable);
  pthread_mutex_unlock(&runtime->lock);
  *out_executable = error ? NULL : g_steal_pointer(&executable);
  return error;
}

tutti_protocol tutti_executable_protocol(const tutti_executable *executable, int collective, const char **out_why) {
  if (out_why) *out_why = executable->why_simple[collective];
  return executable->why_simple[collective] ? TUTTI_SIMPLE : executable->plan->collectives[collective].protocol;
}

void tutti_executable_free(tutti_executable *executable) {
  if (!executable) return;
  tutti_runtime *runtime = executable->runtime;
  tutti_workers_free(executable->workers);
  pthread_mutex_lock(&runtime->lock);
  if (executable->fleet) runtime->backend->ops->close_fleet(executable->fleet);
  for (int i = 0; executable->devices && i < tutti_grid_size(executable->plan->grid); i++) {
    g_free(executable->devices[i].bases);
    g_free(executable->devices[i].prepared);
    g_free(executable->devices[i].workspace);
  }
  g_array_unref(executable->requests);
  pthread_mutex_unlock(&runtime->lock);
  g_free(executable->devices);
  g_ptr_array_unref(executable->pipes);
  tutti_evaluator_free(executable->evaluator);
  tutti_arena_free(executable->arena);
  g_free(executable);
}
