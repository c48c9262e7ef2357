/* Loads a plan: creates the memory, cliques, operations and threads of every device before the first thunk runs. */
#include "base/float_mode.h"
#include "base/hash.h"
#include "base/machine.h"
#include "runtime/executor/transfers.h"
#include "runtime/executor/watchdog.h"
#include "thunks/algorithms/plan_steps.h"
#include "tutti/text.h"

static int64_t bytes_of_each_device(const tutti_plan *plan, int64_t more) {
  const double sum = (double)tutti_plan_device_bytes(plan) + (double)more;
  return (int64_t)MIN(sum, (double)TUTTI_MAX_SHAPE_BYTES);
}

/* Part of the memory is left for FIFOs and for the rest of the process. */
double tutti_runtime_room_for(tutti_runtime *runtime, const tutti_plan *plan) {
  const double share = 0.75;
  TUTTI_LOCK(&runtime->lock);
  const int64_t spare = runtime->backend->ops->spare_bytes(
      runtime->backend, tutti_most_devices_on_a_host(runtime->job, tutti_grid_size(plan->grid)));
  return share * (double)spare / (double)MAX(bytes_of_each_device(plan, 0), 1);
}

static tutti_error *allocate_workspace(const tutti_executable *executable, tutti_loaded_device *device) {
  const int64_t bytes = executable->workspace_bytes;
  if (bytes <= tutti_machine_memory() / executable->local.devices_on_host)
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
  TUTTI_TRY(backend->ops->open_device_set(
      backend, &executable->local,
      bytes_of_each_device(plan, backend->has_host_memory ? executable->workspace_bytes : 0), &executable->device_set));
  for (int i = executable->local.first; i < executable->local.end; i++) {
    tutti_loaded_device *device = &executable->devices[i];
    device->bases = g_new0(char *, plan->allocation_count);
    device->prepared = g_new0(void *, plan->thunk_count);
    device->replica = (uint32_t)(i / plan->grid.partitions);
    device->partition = (uint32_t)(i % plan->grid.partitions);
    if (executable->workspace_bytes) TUTTI_TRY(allocate_workspace(executable, device));
    TUTTI_TRY(backend->ops->open_device(executable->device_set, i, device->bases, &device->device));
  }
  return NULL;
}

/* The index of the start's request, which is added if it is new. */
static int request_for(tutti_executable *executable, const tutti_start *start) {
  const tutti_plan *plan = executable->plan;
  const tutti_clique_request wanted = {plan->group_sets[plan->collectives[start->collective].groups],
                                       tutti_stream_id(start->is_async, start->stream_kind), start->stream_kind, NULL};
  for (guint i = 0; i < executable->requests->len; i++) {
    const tutti_clique_request *known = &g_array_index(executable->requests, tutti_clique_request, i);
    if (known->groups == wanted.groups && known->stream_id == wanted.stream_id &&
        known->stream_kind == wanted.stream_kind)
      return (int)i;
  }
  return (int)g_array_append_val(executable->requests, wanted)->len - 1;
}

static void allocate_roots(const tutti_plan *plan, tutti_loaded_device *device) {
  int most = 0;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    if (thunk->kind == TUTTI_THUNK_START) most = MAX(most, thunk->output_count);
  device->roots = g_new(int32_t, most);
  device->group_sizes = g_new0(int, plan->thunk_count);
}

static tutti_error *prepare_group(tutti_executable *executable, int index, const tutti_clique *clique) {
  const int *device_of = executable->device_of;
  const tutti_plan *plan = executable->plan;
  const tutti_thunk *thunk = &plan->thunks[index];
  const tutti_collective *collective = &plan->collectives[thunk->start.collective];
  const int *ids = clique->key.devices, size = clique->key.size;
  g_autofree tutti_device **devices = g_new(tutti_device *, size);
  g_autofree tutti_operation **operations = g_new0(tutti_operation *, size);
  for (int rank = 0; rank < size; rank++) devices[rank] = executable->devices[device_of[ids[rank]]].device;
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  const tutti_pattern pattern = tutti_plan_pattern(plan, collective, ids, size, scratch);
  tutti_call call = {thunk, collective, clique->communicator, pattern, devices, executable->starts[index].signature,
                     NULL};
  TUTTI_TRY(executable->runtime->backend->ops->prepare(&call, operations));
  if (call.why_simple) executable->why_simple[thunk->start.collective] = call.why_simple;
  for (int rank = 0; rank < size; rank++) {
    if (!devices[rank]) continue;
    tutti_loaded_device *device = &executable->devices[device_of[ids[rank]]];
    device->prepared[index] = operations[rank];
    if (!collective->has_dynamic_root) continue;
    if (!device->roots) allocate_roots(plan, device);
    device->group_sizes[index] = size;
  }
  return NULL;
}

static tutti_error *prepare_thunk(tutti_executable *executable, int index) {
  const tutti_thunk *thunk = &executable->plan->thunks[index];
  if (thunk->kind == TUTTI_THUNK_START) {
    const GPtrArray *cliques =
        g_array_index(executable->requests, tutti_clique_request, executable->starts[index].request).cliques;
    for (guint i = 0; i < cliques->len; i++) TUTTI_TRY(prepare_group(executable, index, cliques->pdata[i]));
    return NULL;
  }
  const bool is_move = thunk->kind >= TUTTI_THUNK_COPY && thunk->kind <= TUTTI_THUNK_PARTITION_ID;
  for (int i = executable->local.first; is_move && i < executable->local.end; i++) {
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

/* Runs on the device's own thread, so that first touch puts the pages on its NUMA node. No execution then pays for
 * page faults or for a GPU's first launch. */
static tutti_error *touch_buffers(const tutti_executable *executable, tutti_loaded_device *device,
                                  G_GNUC_UNUSED int64_t repeat) {
  for (int i = 0; i < executable->plan->allocation_count; i++)
    TUTTI_TRY(executable->runtime->backend->ops->copy(device->device, "loading", device->bases[i], NULL,
                                                      executable->plan->allocations[i]));
  return NULL;
}

static tutti_error *acquire_cliques(tutti_executable *executable, int id_count) {
  g_autofree tutti_peer **owner_of = g_new0(tutti_peer *, id_count);
  for (int i = 0; i < tutti_grid_size(executable->plan->grid); i++)
    owner_of[tutti_plan_global_id(executable->plan, i)] =
        executable->process_group->peers[executable->devices[i].group_rank];
  return tutti_cliques_acquire(executable->runtime->cliques, owner_of, (void *)executable->requests->data,
                               (int)executable->requests->len);
}

/* The caller's thread runs a lone host device itself, which saves two hand-offs in each run. A handler is promised a
 * thread with a known stack. */
static tutti_error *start_threads(tutti_executable *executable) {
  const tutti_runtime *runtime = executable->runtime;
  const int count = executable->local.end - executable->local.first;
  if (count == 1 && runtime->backend == runtime->host && !runtime->pin_threads && !executable->has_handler) return NULL;
  TUTTI_TRY(tutti_workers_create(count, &executable->workers));
  if (runtime->pin_threads) tutti_workers_pin(executable->workers, tutti_cores_taken(executable));
  return NULL;
}

static tutti_error *initialize(tutti_executable *executable, int id_count) {
  const tutti_plan *plan = executable->plan;
  TUTTI_TRY(tutti_make_runnable(executable));
  TUTTI_TRY(tutti_within(open_devices(executable), plan->name));
  TUTTI_TRY(acquire_cliques(executable, id_count));
  for (int i = 0; i < plan->thunk_count; i++)
    TUTTI_TRY(tutti_within(prepare_thunk(executable, i), plan->thunks[i].name));
  TUTTI_TRY(tutti_within(tutti_transfers_connect(executable), plan->name));
  TUTTI_TRY(tutti_within(tutti_run_end_create(executable), plan->name));
  const tutti_backend_ops *ops = executable->runtime->backend->ops;
  if (ops->finish_load) TUTTI_TRY(tutti_within(ops->finish_load(executable->device_set), plan->name));
  TUTTI_TRY(start_threads(executable));
  TUTTI_TRY(tutti_on_all_devices(executable, touch_buffers, 1, &(int){0}));
  return tutti_share_connections(executable);
}

static void clear_request(gpointer request) {
  g_clear_pointer(&((tutti_clique_request *)request)->cliques, g_ptr_array_unref);
}

/* Does the part of loading that needs neither the back end nor another process. Takes the process group. */
static tutti_executable *create_executable(tutti_runtime *runtime, const tutti_plan *plan,
                                           tutti_process_group *process_group) {
  tutti_executable *executable = g_new0(tutti_executable, 1);
  executable->runtime = runtime;
  executable->plan = plan;
  executable->process_group = process_group;
  executable->limits.timeout_seconds = runtime->timeout_seconds;
  executable->limits.watchdog = tutti_watchdog_create(executable);
  executable->arena = tutti_arena_create();
  executable->evaluator = tutti_evaluator_create();
  executable->computes = tutti_arena_new(executable->arena, const tutti_compute *, (size_t)plan->thunk_count);
  executable->why_simple = tutti_arena_new(executable->arena, const char *, (size_t)plan->collective_count);
  executable->starts = tutti_arena_new(executable->arena, tutti_start_info, (size_t)plan->thunk_count);
  executable->connections = g_hash_table_new(NULL, NULL);
  executable->requests = g_array_new(FALSE, FALSE, sizeof(tutti_clique_request));
  g_array_set_clear_func(executable->requests, clear_request);
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_START)
      executable->starts[i] = (tutti_start_info){request_for(executable, &plan->thunks[i].start),
                                                 tutti_start_signature(plan, &plan->thunks[i])};
  executable->devices = g_new0(tutti_loaded_device, tutti_grid_size(plan->grid));
  executable->progress_table = tutti_progress_table_create(tutti_grid_size(plan->grid), (int)executable->requests->len);
  for (int i = 0; i < tutti_grid_size(plan->grid); i++)
    executable->devices[i].progress = tutti_progress_of(&executable->progress_table, i);
  tutti_place_devices(executable);
  return executable;
}

static uint64_t digest_of(const tutti_plan *plan) {
  g_autofree char *json = tutti_plan_to_json(plan);
  return tutti_hash_text(0, json);
}

/* A load that fails may leave links that only one end knows of. */
static void commit_cliques(const tutti_executable *executable, bool has_failed) {
  for (guint i = 0; i < executable->requests->len; i++) {
    const GPtrArray *cliques = g_array_index(executable->requests, tutti_clique_request, i).cliques;
    for (guint k = 0; cliques && k < cliques->len; k++) {
      tutti_clique *clique = cliques->pdata[k];
      if (has_failed && clique->agreed_links != clique->conn_set->pairs->len)
        tutti_clique_break(executable->runtime->cliques, clique);
      clique->agreed_links = clique->conn_set->pairs->len;
    }
  }
}

/* Logs only the first fallback of each kind, since a plan may have thousands. */
static void log_fallbacks(const tutti_executable *executable) {
  const tutti_logger *logger = &executable->runtime->logger;
  bool has_logged_ring = false, has_logged_simple = false;
  for (int i = 0; i < executable->plan->collective_count; i++) {
    const tutti_collective *planned = &executable->plan->collectives[i];
    const bool takes_ring = !tutti_algorithm_is_executable(planned->algorithm);
    if (takes_ring && !has_logged_ring)
      tutti_logger_printf(logger, TUTTI_LOG_WARNING,
                          "ring is used instead of %s, first in %s, because tutti cannot reduce in a switch",
                          tutti_algorithm_name(planned->algorithm), planned->name);
    if (executable->why_simple[i] && !has_logged_simple)
      tutti_logger_printf(logger, TUTTI_LOG_WARNING, "simple is used instead of %s, first in %s, because %s",
                          tutti_protocol_name(planned->protocol), planned->name, executable->why_simple[i]);
    has_logged_ring |= takes_ring;
    has_logged_simple |= executable->why_simple[i] != NULL;
  }
}

tutti_error *tutti_executable_load_on(tutti_runtime *runtime, const tutti_plan *plan, const int *processes,
                                      int process_count, tutti_executable **out_executable) {
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  *out_executable = NULL;
  tutti_process_group *process_group;
  TUTTI_TRY(tutti_process_group_create(runtime->job, processes, process_count, &process_group));
  g_autoptr(tutti_executable) executable = create_executable(runtime, plan, process_group);
  int id_count;
  executable->device_of = tutti_plan_devices_by_id(plan, &id_count);
  tutti_error *error = tutti_epoch_begin(
      executable, (tutti_call_signature){TUTTI_LOAD, .subject = process_group->size > 1 ? digest_of(plan) : 0});
  executable->id = runtime->job->epoch.id;
  if (!error) error = initialize(executable, id_count);
  executable->has_failed = error != NULL;
  commit_cliques(executable, error != NULL);
  TUTTI_TRY(tutti_epoch_end(executable, error, -1));
  log_fallbacks(executable);
  *out_executable = g_steal_pointer(&executable);
  return NULL;
}

tutti_error *tutti_executable_load(tutti_runtime *runtime, const tutti_plan *plan, tutti_executable **out_executable) {
  return tutti_executable_load_on(runtime, plan, NULL, 0, out_executable);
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
  if (executable->device_set) runtime->backend->ops->close_device_set(executable->device_set);
  for (int i = executable->local.first; i < executable->local.end; i++) {
    g_free(executable->devices[i].bases);
    g_free(executable->devices[i].prepared);
    g_free(executable->devices[i].roots);
    g_free(executable->devices[i].group_sizes);
    g_free(executable->devices[i].workspace);
    g_clear_pointer(&executable->devices[i].channel_ends, g_ptr_array_unref);
  }
  g_array_unref(executable->requests);
  tutti_own_clique_close(executable, &executable->transfer_clique);
  tutti_run_end_free(executable);
  pthread_mutex_unlock(&runtime->lock);
  g_free(executable->devices);
  g_free(executable->device_of);
  g_free(executable->process_group);
  g_hash_table_unref(executable->connections);
  tutti_watchdog_free(executable->limits.watchdog);
  tutti_progress_table_clear(&executable->progress_table);
  tutti_evaluator_free(executable->evaluator);
  tutti_arena_free(executable->arena);
  g_free(executable);
}
