/* Loading a plan: memory, cliques, operations and threads exist on every device before the first thunk runs. */
#include "base/machine.h"
#include "runtime/runtime.h"

static tutti_error *open_devices(tutti_executable *executable) {
  const tutti_plan *plan = executable->plan;
  tutti_backend *backend = executable->runtime->backend;
  const int count = tutti_grid_size(plan->grid);
  double bytes = 0;
  for (int i = 0; i < plan->allocation_count; i++) bytes += (double)plan->allocations[i];
  TUTTI_TRY(tutti_within(backend->ops->check_capacity(backend, count, bytes), plan->name));
  executable->devices = g_new0(tutti_loaded_device, count);
  for (tutti_loaded_device *device = executable->devices; device < executable->devices + count; device++) {
    device->bases = g_new0(char *, plan->allocation_count);
    device->operations = g_new0(tutti_operation *, plan->thunk_count);
    TUTTI_TRY(backend->ops->open_device(backend, plan, &executable->watch, device->bases, &device->device));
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

static tutti_error *prepare_start(tutti_executable *executable, int index, const int *device_of) {
  const tutti_plan *plan = executable->plan;
  const tutti_thunk *thunk = &plan->thunks[index];
  const tutti_clique_request *request =
      &g_array_index(executable->requests, tutti_clique_request, request_for(executable, &thunk->start));
  const int most = tutti_groups_largest(request->groups);
  g_autofree int *node_of = g_new(int, most);
  g_autofree tutti_device **devices = g_new(tutti_device *, most);
  g_autofree tutti_operation **operations = g_new0(tutti_operation *, most);
  for (guint group = 0; group < request->cliques->len; group++) {
    const tutti_clique *clique = request->cliques->pdata[group];
    const int *ids = clique->key.devices, size = clique->key.size;
    for (int rank = 0; rank < size; rank++) {
      node_of[rank] = ids[rank] / plan->devices_per_node;
      devices[rank] = executable->devices[device_of[ids[rank]]].device;
    }
    const tutti_call call = {thunk, &plan->collectives[thunk->start.collective], clique->communicator, node_of,
                             devices};
    TUTTI_TRY(tutti_within(executable->runtime->backend->ops->prepare(&call, operations), thunk->name));
    for (int rank = 0; rank < size; rank++)
      executable->devices[device_of[ids[rank]]].operations[index] = operations[rank];
  }
  return NULL;
}

/* On the device's own thread, so that its pages are near it, and so that no execution pays for faulting them in. */
static void clear_buffers(void *context, int index) {
  const tutti_executable *executable = context;
  const tutti_loaded_device *device = &executable->devices[index];
  for (int i = 0; i < executable->plan->allocation_count; i++)
    executable->runtime->backend->ops->write(device->device, device->bases[i], NULL, executable->plan->allocations[i]);
}

static tutti_error *initialize(tutti_executable *executable) {
  const tutti_plan *plan = executable->plan;
  tutti_runtime *runtime = executable->runtime;
  TUTTI_TRY(tutti_check_runnable(plan, runtime->backend));
  TUTTI_TRY(open_devices(executable));
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_START) request_for(executable, &plan->thunks[i].start);
  TUTTI_TRY(
      tutti_cliques_acquire(runtime->cliques, (void *)executable->requests->data, (int)executable->requests->len));
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &(int){0});
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_START) TUTTI_TRY(prepare_start(executable, i, device_of));
  TUTTI_TRY(tutti_workers_create(tutti_grid_size(plan->grid), runtime->pin_threads, &executable->workers));
  tutti_workers_run(executable->workers, clear_buffers, executable);
  return NULL;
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
  executable->requests = g_array_new(FALSE, FALSE, sizeof(tutti_clique_request));
  g_array_set_clear_func(executable->requests, clear_request);
  pthread_mutex_lock(&runtime->lock);
  tutti_error *error = initialize(executable);
  pthread_mutex_unlock(&runtime->lock);
  *out_executable = error ? NULL : g_steal_pointer(&executable);
  return error;
}

void tutti_executable_free(tutti_executable *executable) {
  if (!executable) return;
  tutti_runtime *runtime = executable->runtime;
  tutti_workers_free(executable->workers);
  pthread_mutex_lock(&runtime->lock);
  for (int i = 0; executable->devices && i < tutti_grid_size(executable->plan->grid); i++) {
    if (executable->devices[i].device) runtime->backend->ops->close_device(executable->devices[i].device);
    g_free(executable->devices[i].bases);
    g_free(executable->devices[i].operations);
  }
  g_array_unref(executable->requests);
  pthread_mutex_unlock(&runtime->lock);
  g_free(executable->devices);
  g_free(executable);
}
