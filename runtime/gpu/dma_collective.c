/* Decides whether DMA engines run a collective, and issues and polls their copies. */
#include "runtime/gpu/dma_collective.h"

#include "runtime/gpu/bind_schedule.h"

enum { ENGINES = 8 /* For each device: enough for a copy on every link of a node. */ };

struct tutti_gpu_dma {
  void *engines[ENGINES];
  bool is_busy[ENGINES];
  const tutti_gpu_launch_group *group; /* NULL between items. */
  int rank, target;                    /* `target` is an index within the step. */
  guint step;
};

static bool is_wanted(const tutti_call *call) {
  const tutti_gpu_communicator *communicator = (const tutti_gpu_communicator *)call->communicator;
  const tutti_gpu_tuning *tuning = &communicator->backend->tuning;
  if (tuning->dma) return tuning->dma == TUTTI_GPU_ON;
  if (call->thunk->start.stream_kind == TUTTI_STREAM_MEMCPY) return true;
  bool spans_gpus = false, is_large = true;
  for (int rank = 1; rank < call->pattern.size; rank++)
    spans_gpus |= tutti_gpu_of_rank(communicator, rank) != tutti_gpu_of_rank(communicator, 0);
  for (int i = 0; i < call->thunk->input_count; i++)
    is_large &= call->thunk->inputs[i].size / (call->pattern.op == TUTTI_ALL_TO_ALL ? call->pattern.size : 1) >=
                tuning->dma_bytes;
  return spans_gpus && is_large;
}

/* An engine cannot write zeros, which a permute needs for a rank without a sender. It cannot compare roots either. */
static bool is_possible(const tutti_call *call) {
  const tutti_pattern *pattern = &call->pattern;
  for (int rank = 0; pattern->op == TUTTI_PERMUTE && rank < pattern->size; rank++)
    if (pattern->source_of[rank] < 0) return false;
  return !tutti_op_reduces(pattern->op) && pattern->op != TUTTI_RAGGED_ALL_TO_ALL && !call->collective->is_packed &&
         !pattern->has_dynamic_root && tutti_algorithm_is_direct(pattern->algorithm) &&
         call->collective->protocol == TUTTI_SIMPLE &&
         tutti_gpu_all_have_direct_access((const tutti_gpu_communicator *)call->communicator);
}

static tutti_error *create_engines(tutti_gpu_device *device) {
  tutti_gpu_device_set *device_set = device->device_set;
  if (device->dma) return NULL;
  device->dma = tutti_arena_new(device_set->arena, tutti_gpu_dma, 1);
  device->queues[TUTTI_DMA_STREAM].items = g_new(tutti_gpu_work_item, device_set->backend->tuning.queue_length);
  for (int i = 0; i < ENGINES; i++)
    TUTTI_TRY(tutti_gpu_create(&device_set->pool, device->gpu, TUTTI_DMA_ENGINE, &device->dma->engines[i]));
  return NULL;
}

tutti_error *tutti_gpu_consider_dma(const tutti_call *call, tutti_gpu_launch_group *group) {
  if (!is_wanted(call) || !is_possible(call)) return NULL;
  g_autofree int *one_memory = g_new0(int, call->pattern.size);
  tutti_pattern pattern = call->pattern;
  pattern.memory_of = one_memory;
  GHashTable *known = group->devices[0]->device_set->schedules;
  g_autoptr(GBytes) identity = tutti_call_identity(call, TUTTI_SIMPLE, 1);
  if (!g_hash_table_contains(known, identity))
    g_hash_table_insert(known, g_bytes_ref(identity), tutti_schedules_create(&pattern));
  group->dma_steps = g_hash_table_lookup(known, identity);
  for (int rank = 0; rank < pattern.size; rank++) TUTTI_TRY(create_engines(group->devices[rank]));
  return NULL;
}

static const tutti_gpu_schedule *schedule_of(const tutti_gpu_device *device) {
  return &tutti_gpu_item_at(device, TUTTI_DMA_STREAM, device->queues[TUTTI_DMA_STREAM].dispatched)->work.schedule;
}

static const tutti_lane *lane_of(const tutti_gpu_dma *dma) { return dma->group->dma_steps->ranks[dma->rank].lanes; }

static const tutti_gpu_device *owner_of(const tutti_gpu_dma *dma, tutti_end end) {
  return dma->group->devices[end.kind == TUTTI_END_LOCAL ? dma->rank : end.peer];
}

static char *address_of(const tutti_gpu_dma *dma, tutti_end end) {
  const tutti_gpu_schedule *schedule = schedule_of(owner_of(dma, end));
  return schedule->buffers[end.buffer] + end.chunk * schedule->chunk_bytes;
}

static tutti_error *start_next_copy(tutti_gpu_device *device, int engine) {
  tutti_gpu_dma *dma = device->dma;
  tutti_driver *driver = device->device_set->backend->driver;
  const tutti_gpu_schedule *schedule = schedule_of(device);
  const tutti_step *step = tutti_lane_step(lane_of(dma), dma->step);
  const tutti_end from = tutti_step_ends(lane_of(dma), step)[0],
                  to = tutti_step_ends(lane_of(dma), step)[1 + dma->target];
  const int64_t bytes =
      MIN(schedule->chunk_bytes,
          schedule->total_bytes - tutti_step_length_end(lane_of(dma), step).chunk * schedule->chunk_bytes);
  dma->target = (dma->target + 1) % step->targets;
  dma->step += dma->target == 0;
  if (bytes <= 0) return NULL;
  g_auto(tutti_device_guard) guard = {0};
  TUTTI_TRY(tutti_device_guard_enter(driver, device->gpu, &guard));
  TUTTI_TRY(driver->ops->start_dma(driver, dma->engines[engine], address_of(dma, to), owner_of(dma, to)->gpu,
                                   address_of(dma, from), owner_of(dma, from)->gpu, bytes));
  dma->is_busy[engine] = true;
  return NULL;
}

static tutti_error *progress_engines(tutti_gpu_device *device, bool *progressed, bool *is_finished) {
  tutti_gpu_dma *dma = device->dma;
  for (int i = 0; i < ENGINES; i++) {
    bool is_done = false;
    if (dma->is_busy[i])
      TUTTI_TRY(
          tutti_gpu_is_done(device->device_set->backend, device->gpu, TUTTI_DMA_ENGINE, dma->engines[i], &is_done));
    dma->is_busy[i] &= !is_done;
    *progressed |= is_done;
    while (!dma->is_busy[i] && dma->step < lane_of(dma)->steps->len) TUTTI_TRY(start_next_copy(device, i));
    *is_finished &= !dma->is_busy[i];
  }
  return NULL;
}

static void try_to_begin(tutti_gpu_device *device, bool *progressed) {
  const tutti_gpu_work_item *item = tutti_gpu_ready_item(device, TUTTI_DMA_STREAM);
  const tutti_gpu_launch_group *group = item ? item->tag.group : NULL;
  if (!group || tutti_gpu_missing_rank(item, TUTTI_DMA_STREAM) >= 0) return;
  for (int rank = 0; rank < group->key->size; rank++) {
    tutti_gpu_dma *dma = group->devices[rank]->dma;
    dma->group = group;
    dma->rank = rank;
    dma->step = 0;
  }
  *progressed = true;
}

tutti_error *tutti_gpu_progress_dma(tutti_gpu_device_set *device_set, bool *progressed, bool *is_busy) {
  for (tutti_gpu_device *device = device_set->devices; device < device_set->devices + device_set->device_count;
       device++) {
    if (device->dma && !device->dma->group) try_to_begin(device, progressed);
    if (!device->dma || !device->dma->group || device->dma->rank != 0) continue;
    const tutti_gpu_launch_group *group = device->dma->group;
    bool is_finished = true;
    for (int rank = 0; rank < group->key->size; rank++)
      TUTTI_TRY(progress_engines(group->devices[rank], progressed, &is_finished));
    for (int rank = 0; is_finished && rank < group->key->size; rank++) {
      group->devices[rank]->dma->group = NULL;
      group->devices[rank]->queues[TUTTI_DMA_STREAM].dispatched++;
    }
    *progressed |= is_finished;
    *is_busy = true;
  }
  return NULL;
}

void tutti_gpu_drain_dma(tutti_gpu_device *device, const tutti_wait_limits *limits) {
  tutti_gpu *backend = device->device_set->backend;
  for (int i = 0; device->dma && i < ENGINES && !backend->is_stuck; i++)
    if (device->dma->is_busy[i])
      tutti_error_free(tutti_gpu_drain(backend, device->gpu, TUTTI_DMA_ENGINE, device->dma->engines[i], limits));
}
