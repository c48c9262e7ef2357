/* One device's way through the thunks. */
#include "runtime/comm/dynamic_root.h"
#include "runtime/executor/compute_thunks.h"
#include "runtime/executor/p2p_channel.h"

typedef struct walker {
  const tutti_executable *executable;
  const tutti_backend_ops *ops;
  const tutti_thunk *thunks;
  const tutti_loaded_device *device;
} walker;

static tutti_error *run_sequence(const walker *walker, int first, int end);

static tutti_error *run_held(const walker *walker, int holder, int sequence) {
  return run_sequence(walker, tutti_sequence_start(walker->thunks, holder, sequence),
                      walker->thunks[holder].sequence_ends[sequence]);
}

static tutti_error *read_selector(const walker *walker, const tutti_thunk *thunk, int32_t *out_value) {
  union {
    uint8_t pred;
    int32_t index;
  } value;
  TUTTI_TRY(walker->ops->wait(walker->device->device, NULL));
  TUTTI_TRY(walker->ops->read(walker->device->device, &value,
                              tutti_slice_address(walker->device->bases, *thunk->inputs), thunk->inputs->size));
  *out_value = thunk->inputs->size == 1 ? value.pred != 0 : value.index;
  return NULL;
}

static tutti_error *run_while(const walker *walker, int index) {
  const tutti_thunk *loop = &walker->thunks[index];
  for (int64_t trip = 0; trip != loop->most_trips; trip++) {
    int32_t goes_on = true;
    TUTTI_TRY(tutti_check_aborted(&walker->executable->limits));
    TUTTI_TRY(run_held(walker, index, TUTTI_CONDITION));
    if (loop->input_count) TUTTI_TRY(read_selector(walker, loop, &goes_on));
    if (!goes_on) break;
    TUTTI_TRY(run_held(walker, index, TUTTI_BODY));
  }
  return NULL;
}

static tutti_error *run_conditional(const walker *walker, int index) {
  const tutti_thunk *thunk = &walker->thunks[index];
  int32_t branch;
  TUTTI_TRY(read_selector(walker, thunk, &branch));
  if (thunk->inputs->size == 1) branch = !branch;
  return run_held(walker, index, branch >= 0 && branch < thunk->sequence_count ? branch : thunk->sequence_count - 1);
}

static tutti_error *clear_outputs(const walker *walker, const tutti_thunk *thunk) {
  for (int i = 0; i < thunk->output_count; i++)
    TUTTI_TRY(walker->ops->copy(walker->device->device, thunk->name,
                                tutti_slice_address(walker->device->bases, thunk->outputs[i]), NULL,
                                thunk->outputs[i].size));
  return NULL;
}

/* A stopwatch sums the ends less the beginnings. A GPU is waited for, or only the queueing would be timed. */
static tutti_error *note_time(const walker *walker, int start, bool is_end) {
  TUTTI_TRY(walker->ops->wait(walker->device->device, NULL));
  tutti_stopwatch *stopwatch = &walker->device->stopwatches[walker->thunks[start].start.collective];
  stopwatch->total_ns += is_end ? tutti_now_ns() : -tutti_now_ns();
  stopwatch->executions += is_end;
  return NULL;
}

static tutti_error *read_roots(const walker *walker, int index) {
  const tutti_loaded_device *device = walker->device;
  const tutti_thunk *thunk = &walker->thunks[index];
  const tutti_slice roots = tutti_start_roots(thunk);
  TUTTI_TRY(walker->ops->wait(device->device, NULL));
  TUTTI_TRY(walker->ops->read(device->device, device->roots, tutti_slice_address(device->bases, roots), roots.size));
  const int id = tutti_plan_global_id(walker->executable->plan, (int)(device - walker->executable->devices));
  return tutti_within(tutti_check_root_range(device->roots, thunk->output_count, device->group_sizes[index], id),
                      thunk->name);
}

/* A device outside every group of a broadcast or a reduce gets zeros. */
static tutti_error *run_start(const walker *walker, int index) {
  const tutti_loaded_device *device = walker->device;
  if (!device->prepared[index]) return clear_outputs(walker, &walker->thunks[index]);
  if (device->stopwatches) TUTTI_TRY(note_time(walker, index, false));
  if (device->group_sizes && device->group_sizes[index]) TUTTI_TRY(read_roots(walker, index));
  const tutti_start_note *note = &walker->executable->starts[index];
  return walker->ops->start(device->prepared[index], device->bases, device->roots,
                            tutti_progress_start(device->log, note->request, index, note->mark));
}

static tutti_error *run_done(const walker *walker, int start) {
  if (!walker->device->prepared[start]) return NULL;
  TUTTI_TRY(walker->ops->finish(walker->device->prepared[start]));
  return walker->device->stopwatches ? note_time(walker, start, true) : NULL;
}

/* Groups and command buffers need nothing more, since a back end launches together what follows without a wait. */
static tutti_error *run_thunk(const walker *walker, int index) {
  const tutti_thunk *thunk = &walker->thunks[index];
  const tutti_loaded_device *device = walker->device;
  switch (thunk->kind) {
    case TUTTI_THUNK_START: return run_start(walker, index);
    case TUTTI_THUNK_DONE: return run_done(walker, thunk->start_thunk);
    case TUTTI_THUNK_ZERO: return clear_outputs(walker, thunk);
    case TUTTI_THUNK_WHILE: return run_while(walker, index);
    case TUTTI_THUNK_CONDITIONAL: return run_conditional(walker, index);
    default: break;
  }
  if (thunk->sequence_count) return run_held(walker, index, 0);
  if (tutti_thunk_is_transfer(thunk)) return tutti_pipe_run(walker->executable, device, index);
  if (tutti_thunk_has_compute_op(thunk))
    return tutti_compute_run(walker->executable, device, walker->executable->computes[index]);
  return walker->ops->move(device->device, thunk, device->prepared[index], device->bases);
}

/* A GPU is waited for, as with a stopwatch, except where a done will do so: a wait would break up a batch of starts. */
static tutti_error *end_record(const walker *walker, int index) {
  const tutti_thunk_kind kind = walker->thunks[index].kind;
  if (kind != TUTTI_THUNK_START && kind != TUTTI_THUNK_SEND && kind != TUTTI_THUNK_RECV && kind != TUTTI_THUNK_GROUP)
    TUTTI_TRY(walker->ops->wait(walker->device->device, NULL));
  tutti_record_end(walker->device->recording, walker->thunks, index);
  return NULL;
}

static tutti_error *run_sequence(const walker *walker, int first, int end) {
  tutti_recording *recording = walker->device->recording;
  for (int i = first; i < end; i = tutti_thunk_after(walker->thunks, i)) {
    tutti_progress_write(&walker->device->log->place, TUTTI_FIRST_THUNK_PLACE + (uint64_t)i);
    tutti_log_progress(walker->device->log);
    if (recording) tutti_record_begin(recording, i);
    TUTTI_TRY(run_thunk(walker, i));
    if (recording) TUTTI_TRY(end_record(walker, i));
  }
  return NULL;
}

tutti_error *tutti_run_thunks(const tutti_executable *executable, tutti_loaded_device *device, int64_t repeat) {
  const walker walker = {executable, executable->runtime->backend->ops, executable->plan->thunks, device};
  if (device->recording) device->recording->left_out = device->recording->count = 0;
  TUTTI_TRY(tutti_copy_bound(executable, device, true));
  for (; repeat > 0; repeat--) {
    TUTTI_TRY(tutti_check_aborted(&executable->limits));
    TUTTI_TRY(run_sequence(&walker, 0, executable->plan->thunk_count));
    atomic_store_explicit(&device->executions, device->executions + 1, memory_order_release);
    for (guint i = 0; device->announcements && i < device->announcements->len; i++)
      atomic_store((_Atomic int64_t *)device->announcements->pdata[i], device->executions);
  }
  TUTTI_TRY(tutti_copy_bound(executable, device, false));
  /* Readers load the pc first, so one that sees this value also sees the final counts. */
  atomic_store_explicit(&device->log->place, TUTTI_FINISHED_PLACE, memory_order_release);
  return NULL;
}
