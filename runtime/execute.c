/* Executing a loaded plan: each device's thread walks the thunks. */
#include <time.h>

#include "runtime/runtime.h"

typedef struct execution {
  tutti_executable *executable;
  int64_t repeat;
  atomic_int arrived;
} execution;

static char *address_of(const tutti_loaded_device *device, tutti_slice slice) {
  return tutti_slice_address(device->bases, slice);
}

static void start(const tutti_backend_ops *ops, const tutti_loaded_device *device, const tutti_thunk *thunk,
                  tutti_operation *operation) {
  if (operation) {
    ops->start(operation, device->bases);
    return;
  }
  for (int i = 0; i < thunk->output_count; i++) /* A device outside every group of a broadcast gets zeros. */
    ops->write(device->device, address_of(device, thunk->outputs[i]), NULL, thunk->outputs[i].size);
}

static tutti_error *run_thunks(const tutti_executable *executable, int index) {
  const tutti_plan *plan = executable->plan;
  const tutti_backend_ops *ops = executable->runtime->backend->ops;
  const tutti_loaded_device *device = &executable->devices[index];
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    switch (thunk->kind) {
      case TUTTI_THUNK_START: start(ops, device, thunk, device->operations[i]); break;
      case TUTTI_THUNK_DONE:
        if (device->operations[thunk->start_thunk]) TUTTI_TRY(ops->finish(device->operations[thunk->start_thunk]));
        break;
      case TUTTI_THUNK_COPY:
        ops->copy(device->device, address_of(device, *thunk->outputs), address_of(device, *thunk->inputs),
                  thunk->outputs->size);
        break;
      case TUTTI_THUNK_TRANSPOSE:
        ops->transpose(device->device, address_of(device, *thunk->outputs), address_of(device, *thunk->inputs),
                       thunk->transpose);
        break;
      case TUTTI_THUNK_CONVERT:
        ops->convert(device->device, address_of(device, *thunk->outputs), address_of(device, *thunk->inputs),
                     thunk->conversion, thunk->outputs->size);
        break;
      case TUTTI_THUNK_CONSTANT:
        ops->write(device->device, address_of(device, *thunk->outputs), thunk->data, thunk->outputs->size);
        break;
      case TUTTI_THUNK_REPLICA_ID:
      case TUTTI_THUNK_PARTITION_ID: {
        const int32_t id =
            thunk->kind == TUTTI_THUNK_REPLICA_ID ? index / plan->grid.partitions : index % plan->grid.partitions;
        ops->write(device->device, address_of(device, *thunk->outputs), &id, sizeof id);
        break;
      }
      case TUTTI_THUNK_COMPUTE: break; /* Loading refuses a plan that has one. */
    }
  }
  return NULL;
}

static double now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static tutti_error *run_and_time(execution *execution, int index) {
  tutti_executable *executable = execution->executable;
  tutti_wait wait = {0};
  atomic_fetch_add(&execution->arrived, 1); /* The clock starts once all threads are awake. */
  while (atomic_load(&execution->arrived) < tutti_grid_size(executable->plan->grid))
    TUTTI_TRY(tutti_within(tutti_wait_more(&wait, &executable->watch), "waiting for all devices to begin"));
  const double started = now_us();
  for (int64_t left = execution->repeat; left > 0; left--) {
    TUTTI_TRY(tutti_check_aborted(&executable->watch));
    TUTTI_TRY(run_thunks(executable, index));
  }
  executable->devices[index].elapsed_us = now_us() - started;
  return NULL;
}

static void run_device(void *context, int index) {
  tutti_executable *executable = ((execution *)context)->executable;
  executable->devices[index].error = run_and_time(context, index);
  if (executable->devices[index].error) tutti_executable_abort(executable);
}

/* One device's failure aborts the others, so theirs are only its echo. */
static tutti_error *take_first_cause(tutti_executable *executable) {
  tutti_error *cause = NULL;
  for (int i = 0; i < tutti_grid_size(executable->plan->grid); i++) {
    g_autoptr(tutti_error) error = g_steal_pointer(&executable->devices[i].error);
    if (!error ||
        (cause && (tutti_error_code(cause) != TUTTI_ERROR_ABORTED || tutti_error_code(error) == TUTTI_ERROR_ABORTED)))
      continue;
    tutti_error_free(cause);
    cause = tutti_error_prefix(g_steal_pointer(&error), "device %d", tutti_plan_global_id(executable->plan, i));
  }
  return cause;
}

static tutti_error *run_all_devices(tutti_executable *executable, int64_t repeat) {
  const tutti_clique_request *requests = (void *)executable->requests->data;
  for (guint i = 0; i < executable->requests->len; i++)
    for (guint group = 0; group < requests[i].cliques->len; group++)
      executable->has_failed |= ((tutti_clique *)requests[i].cliques->pdata[group])->is_broken;
  if (executable->has_failed)
    return tutti_fail(TUTTI_ERROR_ABORTED, "an earlier run failed on these devices; load the plan again");
  tutti_workers_run(executable->workers, run_device, &(execution){executable, repeat, 0});
  tutti_error *error = take_first_cause(executable);
  executable->has_failed = error != NULL;
  for (guint i = 0; error && i < executable->requests->len; i++)
    tutti_cliques_break(executable->runtime->cliques, &requests[i]);
  return error;
}

tutti_error *tutti_executable_run(tutti_executable *executable, int64_t repeat, double *out_time_us) {
  if (repeat < 1) return tutti_invalid("expected to repeat 1 time or more, found %" PRId64, repeat);
  pthread_mutex_lock(&executable->runtime->lock);
  tutti_error *error = run_all_devices(executable, repeat);
  pthread_mutex_unlock(&executable->runtime->lock);
  double slowest = 0;
  for (int i = 0; i < tutti_grid_size(executable->plan->grid); i++)
    slowest = MAX(slowest, executable->devices[i].elapsed_us);
  if (out_time_us) *out_time_us = error ? 0 : slowest / (double)repeat;
  return tutti_within(error, executable->plan->name);
}

void tutti_executable_abort(tutti_executable *executable) { atomic_store(&executable->watch.aborted, true); }
