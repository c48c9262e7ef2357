/* Executing a loaded plan, with a thread for each device. */
#include "runtime/pipe.h"

typedef struct execution {
  tutti_executable *executable;
  tutti_device_job *job;
  int64_t repeat;
  atomic_int arrived;
} execution;

static tutti_error *wait_for_all(execution *execution) {
  tutti_wait wait = {0};
  atomic_fetch_add(&execution->arrived, 1);
  while (atomic_load(&execution->arrived) < tutti_grid_size(execution->executable->plan->grid))
    TUTTI_TRY(tutti_within(tutti_wait_more(&wait, &execution->executable->watch), "waiting for all devices to begin"));
  return NULL;
}

/* One failure aborts all else, so an abort is only its echo. Takes both errors. */
static tutti_error *first_cause(tutti_error *earlier, tutti_error *later) {
  const bool is_later = !earlier || (later && tutti_error_code(earlier) == TUTTI_ERROR_ABORTED &&
                                     tutti_error_code(later) != TUTTI_ERROR_ABORTED);
  tutti_error_free(is_later ? earlier : later);
  return is_later ? later : earlier;
}

static void run_device(void *context, int index) {
  execution *execution = context;
  tutti_executable *executable = execution->executable;
  tutti_loaded_device *device = &executable->devices[index];
  const tutti_backend_ops *ops = executable->runtime->backend->ops;
  ops->begin(device->device);
  tutti_error *error = wait_for_all(execution);
  const int64_t started = tutti_now_ns();
  if (!error) error = execution->job(executable, device, execution->repeat);
  if (error) tutti_executable_abort(executable);
  device->error = first_cause(error, ops->end(device->device));
  device->elapsed_us = (double)(tutti_now_ns() - started) / 1e3;
}

tutti_error *tutti_on_all_devices(tutti_executable *executable, tutti_device_job *job, int64_t repeat) {
  tutti_workers_run(executable->workers, run_device, &(execution){executable, job, repeat, 0});
  tutti_error *cause = NULL;
  for (int i = 0; i < tutti_grid_size(executable->plan->grid); i++) {
    tutti_error *error = g_steal_pointer(&executable->devices[i].error);
    if (error)
      cause = first_cause(cause, tutti_error_prefix(error, "device %d", tutti_plan_global_id(executable->plan, i)));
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
  tutti_error *error = tutti_on_all_devices(executable, tutti_run_thunks, repeat);
  if (!error) error = tutti_pipes_check_empty(executable);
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

void tutti_executable_time_collectives(tutti_executable *executable) {
  for (int i = 0; i < tutti_grid_size(executable->plan->grid); i++)
    if (!executable->devices[i].stopwatches)
      executable->devices[i].stopwatches =
          tutti_arena_new(executable->arena, tutti_stopwatch,
                          (size_t)executable->plan->collective_count + (size_t)executable->plan->transfer_count);
}

tutti_timing tutti_executable_timing(const tutti_executable *executable, int collective) {
  const int count = executable->plan->collective_count;
  const int index = collective < count ? collective : count + tutti_plan_nth_send(executable->plan, collective - count);
  tutti_timing timing = {0};
  int64_t executions = 0;
  for (int i = 0; executable->devices->stopwatches && i < tutti_grid_size(executable->plan->grid); i++) {
    const tutti_stopwatch stopwatch = executable->devices[i].stopwatches[index];
    timing.executions = MAX(timing.executions, stopwatch.executions);
    timing.time_us += (double)stopwatch.total_ns / 1e3;
    executions += stopwatch.executions;
  }
  timing.time_us /= (double)MAX(executions, 1);
  return timing;
}

void tutti_executable_abort(tutti_executable *executable) { atomic_store(&executable->watch.aborted, true); }
