/* The watchdog gives each device a time of last progress: when its entry in the progress table last changed, or else
 * a time inherited from the devices that it waits for. Times are only copied, never advanced, so a cycle of waits
 * times out. */
#include "runtime/executor/watchdog.h"

#include "runtime/executor/executable.h"

typedef struct history {
  uint64_t count; /* Its ticks plus its traffic, at the last check. */
  int64_t progress_us;
  uint64_t late_work;
  /* For a GPU. */
  uint64_t dispatched;
  int64_t dispatched_us;
  bool is_idle; /* Known only of this process's devices. */
} history;

struct tutti_watchdog {
  tutti_executable *executable;
  pthread_mutex_t lock;
  int64_t checked_us;
  int64_t late_work_us;          /* When a process that has yet to begin the run was last known to be working. */
  tutti_progress_table snapshot; /* Made at the first check, as are the histories. */
  history *histories;            /* By device. */
};

static bool dispatches_per_process(const tutti_executable *executable) {
  return executable->runtime->backend->ops->list_pending != NULL;
}

/* The value of tutti_op_count.awaited for that start. A permute or a broadcast can end before all ranks have
 * arrived. */
static uint64_t awaited_for(const tutti_plan *plan, tutti_start_instance start) {
  const bool needs_all = plan->collectives[start.thunk->start.collective].op <= TUTTI_RAGGED_ALL_TO_ALL;
  return 1 + (needs_all ? start.seq_num : 0);
}

/* A GPU lags behind its device's thread, so the thread's pc does not tell what it waits for. Returns whether it is
 * idle. */
static bool publish_pending(const tutti_executable *executable, const tutti_loaded_device *device) {
  g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(tutti_start_instance));
  const bool is_idle = executable->runtime->backend->ops->list_pending(device->device, pending);
  for (guint request = 0; request < executable->requests->len; request++) {
    uint64_t awaited = 0;
    for (const tutti_start_instance *start = (tutti_start_instance *)pending->data;
         start && start < (tutti_start_instance *)pending->data + pending->len; start++)
      if (!start->partner && executable->starts[start->thunk - executable->plan->thunks].request == (int)request)
        awaited = awaited_for(executable->plan, *start);
    tutti_progress_write(&device->progress->op_counts[request].awaited, awaited);
  }
  tutti_start_instance transfer = {0};
  for (guint i = 0; pending->data && i < pending->len; i++)
    if (g_array_index(pending, tutti_start_instance, i).partner)
      transfer = g_array_index(pending, tutti_start_instance, i);
  tutti_progress_write(&device->progress->partner, (uint64_t)transfer.partner);
  tutti_progress_write(
      &device->progress->transfer_pc,
      transfer.thunk ? TUTTI_PC_FIRST_THUNK + (uint64_t)(transfer.thunk - executable->plan->thunks) : 0);
  tutti_progress_write(&device->progress->awaited_at, device->progress->ticks);
  return is_idle;
}

static void take_snapshot(tutti_watchdog *self) {
  const tutti_executable *executable = self->executable;
  const tutti_process_group *process_group = executable->process_group;
  const size_t stride = self->snapshot.stride;
  const int first = executable->local.first, end = executable->local.end;
  tutti_progress_table_reset(&self->snapshot, 0, (int)self->snapshot.devices);
  for (int i = first; i < end; i++) {
    const tutti_loaded_device *device = &executable->devices[i];
    if (process_group->size > 1)
      tutti_progress_write(&device->progress->traffic,
                           tutti_device_traffic(process_group->job, tutti_plan_global_id(executable->plan, i)));
    if (dispatches_per_process(executable)) self->histories[i].is_idle = publish_pending(executable, device);
  }
  for (size_t word = (size_t)first * stride; word < (size_t)end * stride; word++)
    tutti_progress_write(&self->snapshot.words[word], executable->progress_table.words[word]);
  if (process_group->size == 1) return;
  g_autofree GBytes **reports = g_new0(GBytes *, process_group->size);
  tutti_latest_reports(process_group, reports);
  tutti_apply_reports(process_group, reports, &self->snapshot);
}

static const tutti_thunk *current_thunk(const tutti_watchdog *self, int device) {
  const tutti_plan *plan = self->executable->plan;
  const uint64_t index = tutti_progress_of(&self->snapshot, device)->pc - TUTTI_PC_FIRST_THUNK;
  return index < (uint64_t)plan->thunk_count ? &plan->thunks[index] : NULL;
}

/* Work that always ends, however long it takes. A GPU's copies report their own progress. */
static bool is_in_finite_work(const tutti_watchdog *self, int device) {
  const tutti_thunk *thunk = current_thunk(self, device);
  const bool is_move = thunk && thunk->kind >= TUTTI_THUNK_COPY && thunk->kind <= TUTTI_THUNK_PARTITION_ID;
  return tutti_progress_of(&self->snapshot, device)->is_evaluating ||
         (is_move && !dispatches_per_process(self->executable));
}

/* Encoded like tutti_op_count.awaited. */
static uint64_t awaited_on(const tutti_watchdog *self, int device, int request) {
  const tutti_executable *executable = self->executable;
  const tutti_progress *progress = tutti_progress_of(&self->snapshot, device);
  const tutti_op_count *op_count = &progress->op_counts[request];
  if (dispatches_per_process(executable)) return progress->awaited_at == progress->ticks ? op_count->awaited : 0;
  const tutti_thunk *done = current_thunk(self, device);
  if (!done || done->kind != TUTTI_THUNK_DONE || executable->starts[done->start_thunk].request != request) return 0;
  const uint64_t seq_num = op_count->last_thunk == (uint64_t)done->start_thunk ? op_count->count : 0;
  return awaited_for(executable->plan,
                     (tutti_start_instance){&executable->plan->thunks[done->start_thunk], .seq_num = seq_num});
}

static bool inherit(tutti_watchdog *self, int device, int64_t progress_us) {
  if (progress_us <= self->histories[device].progress_us) return false;
  self->histories[device].progress_us = progress_us;
  return true;
}

/* A rank that needs all others depends on each of those that are furthest behind, so the slowest of them counts.
 * Otherwise any rank of the group may be the one that it waits for. */
static bool inherit_in_group(tutti_watchdog *self, int request, const int *ids, int size) {
  const int *device_of = self->executable->device_of;
  uint64_t fewest_starts = UINT64_MAX;
  int64_t latest_us = 0, straggler_us = 0;
  for (int rank = 0; rank < size; rank++) {
    const uint64_t starts = tutti_progress_of(&self->snapshot, device_of[ids[rank]])->op_counts[request].count;
    const int64_t progress_us = self->histories[device_of[ids[rank]]].progress_us;
    latest_us = MAX(latest_us, progress_us);
    if (starts <= fewest_starts) straggler_us = starts < fewest_starts ? progress_us : MIN(straggler_us, progress_us);
    fewest_starts = MIN(fewest_starts, starts);
  }
  bool changed = false;
  for (int rank = 0; rank < size; rank++) {
    const uint64_t awaited = awaited_on(self, device_of[ids[rank]], request);
    if (awaited) changed |= inherit(self, device_of[ids[rank]], fewest_starts < awaited - 1 ? straggler_us : latest_us);
  }
  return changed;
}

static bool inherit_from_partner(tutti_watchdog *self, int device) {
  const uint64_t partner = tutti_progress_of(&self->snapshot, device)->partner - 1;
  return partner < self->snapshot.devices && inherit(self, device, self->histories[partner].progress_us);
}

/* Nothing is launched for any device of a process until the threads of all have blocked, and launches are shared. */
static bool inherit_in_process(tutti_watchdog *self, int group_rank) {
  const int processes = self->executable->process_group->size, devices = (int)self->snapshot.devices;
  const int first = tutti_block_start(processes, devices, group_rank),
            end = tutti_block_start(processes, devices, group_rank + 1);
  int64_t latest_us = 0;
  bool changed = false;
  for (int i = first; i < end; i++)
    latest_us = MAX(latest_us, MAX(self->histories[i].progress_us, self->histories[i].dispatched_us));
  for (int i = first; i < end; i++) changed |= !self->histories[i].is_idle && inherit(self, i, latest_us);
  return changed;
}

static bool propagate(tutti_watchdog *self) {
  const tutti_executable *executable = self->executable;
  bool changed = false;
  for (int i = 0; i < (int)self->snapshot.devices; i++) changed |= inherit_from_partner(self, i);
  for (guint request = 0; request < executable->requests->len; request++) {
    const tutti_groups *groups = g_array_index(executable->requests, tutti_clique_request, request).groups;
    for (int group = 0; group < groups->count; group++)
      changed |= inherit_in_group(self, (int)request, tutti_group(groups, group), tutti_group_size(groups, group));
  }
  for (int group_rank = 0; dispatches_per_process(executable) && group_rank < executable->process_group->size;
       group_rank++)
    changed |= inherit_in_process(self, group_rank);
  return changed;
}

/* A run begins without waiting for the other processes. None of them can complete it before this one's devices have, so
 * one that has left is missing. */
static tutti_error *check_processes(tutti_watchdog *self) {
  const tutti_executable *executable = self->executable;
  const tutti_process_group *process_group = executable->process_group;
  if (process_group->size == 1) return NULL;
  bool is_late_one_working = false;
  pthread_mutex_lock(&process_group->job->lock);
  tutti_error *error = tutti_check_same_call(process_group);
  for (int i = 0; i < process_group->size; i++) {
    const tutti_peer *peer = process_group->peers[i];
    if (peer->has_left) tutti_abort_epoch(process_group->epoch, TUTTI_ERROR_LOST, peer->why_lost, peer);
    is_late_one_working |= tutti_is_late(process_group, i) && peer->working_us > self->checked_us;
  }
  pthread_mutex_unlock(&process_group->job->lock);
  if (is_late_one_working) atomic_fetch_add(&executable->devices[executable->local.first].progress->late_work, 1);
  return error;
}

static tutti_error *check(tutti_watchdog *self, int64_t now_us) {
  const int devices = (int)self->executable->progress_table.devices;
  if (!self->histories) {
    self->histories = g_new0(history, devices);
    self->snapshot = tutti_progress_table_create(devices, (int)self->executable->requests->len);
  }
  TUTTI_TRY(check_processes(self));
  take_snapshot(self);
  for (int i = 0; i < devices; i++) {
    const tutti_progress *progress = tutti_progress_of(&self->snapshot, i);
    const uint64_t count = progress->ticks + progress->traffic;
    history *past = &self->histories[i];
    if (count != past->count || is_in_finite_work(self, i)) past->progress_us = now_us;
    if (progress->dispatched != past->dispatched) past->dispatched_us = now_us;
    if (progress->late_work != past->late_work) self->late_work_us = now_us;
    past->late_work = progress->late_work;
    past->count = count;
    past->dispatched = progress->dispatched;
  }
  for (int i = 0; i < devices; i++)
    if (tutti_progress_of(&self->snapshot, i)->pc == TUTTI_PC_UNKNOWN) inherit(self, i, self->late_work_us);
  while (propagate(self)) {
  }
  self->checked_us = now_us;
  return tutti_check_agreement(self->executable, &self->snapshot);
}

/* Devices that wait at the same time share a check. */
static tutti_error *last_progress_us(tutti_watchdog *self, const tutti_progress *progress, int64_t checked_since_us,
                                     int64_t *out_us) {
  const tutti_progress_table *progress_table = &self->executable->progress_table;
  TUTTI_LOCK(&self->lock);
  tutti_error *error =
      !self->histories || self->checked_us < checked_since_us ? check(self, g_get_monotonic_time()) : NULL;
  *out_us = self->histories[(size_t)(&progress->pc - progress_table->words) / progress_table->stride].progress_us;
  return error;
}

tutti_watchdog *tutti_watchdog_create(tutti_executable *executable) {
  tutti_watchdog *self = g_new0(tutti_watchdog, 1);
  self->executable = executable;
  pthread_mutex_init(&self->lock, NULL);
  executable->limits.last_progress_us = last_progress_us;
  return self;
}

void tutti_watchdog_free(tutti_watchdog *watchdog) {
  pthread_mutex_destroy(&watchdog->lock);
  tutti_progress_table_clear(&watchdog->snapshot);
  g_free(watchdog->histories);
  g_free(watchdog);
}
