/* Lays the pipes of a plan. */
#include "base/hash.h"
#include "runtime/pipe.h"
#include "runtime/transport/heap.h"

static bool takes_a_parcel(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV;
}

int64_t tutti_pipes_staging_bytes(const tutti_plan *plan) {
  int64_t bytes = 0;
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    if (thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV_DONE)
      bytes += MIN(tutti_thunk_slice(thunk, 0)->size, TUTTI_MAX_SHAPE_BYTES - bytes);
  return bytes;
}

static guint hash_pipe(gconstpointer data) {
  const tutti_pipe *pipe = data;
  return (g_int64_hash(&pipe->channel) * 65599 + (guint)pipe->source) * 65599 + (guint)pipe->target;
}

static gboolean is_same_pipe(gconstpointer left, gconstpointer right) {
  const tutti_pipe *a = left, *b = right;
  return a->channel == b->channel && a->source == b->source && a->target == b->target;
}

static void attach_ends(tutti_executable *executable, GHashTable *known, int index) {
  const int *device_of = executable->device_of;
  const tutti_transfer *transfer = &executable->plan->transfers[index];
  const tutti_groups *groups = executable->plan->group_sets[transfer->groups];
  for (int group = 0; group < groups->count; group++)
    for (int pair = 0; pair < transfer->pairs->count; pair++) {
      const int *ids = tutti_group(groups, group), *ranks = tutti_group(transfer->pairs, pair);
      const tutti_pipe key = {transfer->channel, device_of[ids[ranks[0]]], .target = device_of[ids[ranks[1]]]};
      tutti_pipe *pipe = g_hash_table_lookup(known, &key);
      if (!pipe) {
        g_hash_table_add(known, pipe = tutti_arena_copy(executable->arena, &key, 1, sizeof key));
        if (tutti_drives(executable, pipe->source) || tutti_drives(executable, pipe->target))
          g_ptr_array_add(executable->pipes, pipe);
      }
      executable->devices[transfer->is_send ? pipe->source : pipe->target].ends[index] =
          (tutti_pipe_end){pipe, .bounds = tutti_bounds_of(transfer, pair)};
    }
}

/* Its ranks are the indices of devices. */
static tutti_wiring *create_wiring(const tutti_executable *executable) {
  const int count = tutti_grid_size(executable->plan->grid);
  g_autofree int *ids = g_new(int, count);
  g_autofree tutti_peer **peers = g_new(tutti_peer *, count);
  for (int i = 0; i < count; i++) {
    ids[i] = tutti_plan_global_id(executable->plan, i);
    peers[i] = executable->crew->members[executable->devices[i].member];
  }
  return tutti_wiring_create(executable->runtime->job, tutti_mix(executable->id.crew, executable->id.serial), count,
                             ids, peers);
}

static tutti_error *share_board(tutti_executable *executable, tutti_pipe *pipe, tutti_link_name link, size_t bytes) {
  TUTTI_TRY(tutti_wiring_share(executable->pipe_wiring, link, (int64_t)bytes, (void **)&pipe->board));
  const bool sends = tutti_drives(executable, pipe->source);
  tutti_loaded_device *device = &executable->devices[sends ? pipe->source : pipe->target];
  if (!device->announcements) device->announcements = g_ptr_array_new();
  g_ptr_array_add(device->announcements, (void *)&pipe->board->executions[sends ? TUTTI_SOURCE : TUTTI_TARGET]);
  if (!sends) pipe->shift = tutti_heap_shift(executable->pipe_wiring->peers[pipe->source]);
  return NULL;
}

static tutti_error *equip(tutti_executable *executable, tutti_pipe *pipe) {
  const tutti_backend *backend = executable->runtime->backend;
  tutti_loaded_device *source = &executable->devices[pipe->source], *target = &executable->devices[pipe->target];
  const tutti_link_name link = {pipe->source, pipe->target, (uint64_t)pipe->channel, 0};
  const size_t bytes = sizeof(tutti_board) + (size_t)pipe->capacity * sizeof(tutti_parcel);
  const bool is_local = source->member == target->member;
  const bool is_shared =
      !is_local && backend->has_host_memory && tutti_share_memory(executable->pipe_wiring, link.from, link.to);
  if (is_shared)
    TUTTI_TRY(share_board(executable, pipe, link, bytes));
  else
    pipe->board = tutti_arena_alloc(executable->arena, 1, bytes);
  pipe->executions[TUTTI_SOURCE] = source->device ? &source->executions : &pipe->board->executions[TUTTI_SOURCE];
  pipe->executions[TUTTI_TARGET] = target->device ? &target->executions : &pipe->board->executions[TUTTI_TARGET];
  pipe->is_direct = is_local ? backend->ops->reaches(target->device, source->device) : backend->has_host_memory;
  pipe->open = tutti_arena_new(executable->arena, tutti_ticket, (size_t)pipe->capacity);
  for (int i = 0; i < pipe->capacity && (source->device || !is_shared); i++)
    TUTTI_TRY(backend->ops->take_staging(source->device ? source->device : target->device,
                                         is_local ? target->device : NULL, pipe->most_bytes,
                                         &pipe->board->parcels[i].staging));
  return is_local || is_shared ? NULL : tutti_courier_hire(executable, pipe, link);
}

tutti_error *tutti_pipes_connect(tutti_executable *executable) {
  const tutti_plan *plan = executable->plan;
  tutti_loaded_device *devices = executable->devices, *end = devices + tutti_grid_size(plan->grid);
  g_autoptr(GHashTable) known = g_hash_table_new(hash_pipe, is_same_pipe);
  for (tutti_loaded_device *device = devices; device < end; device++)
    device->ends = tutti_arena_new(executable->arena, tutti_pipe_end, (size_t)plan->transfer_count);
  for (int i = 0; i < plan->transfer_count; i++) attach_ends(executable, known, i);
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    for (const tutti_loaded_device *device = devices; takes_a_parcel(thunk) && device < end; device++) {
      tutti_pipe *pipe = device->ends[thunk->transfer].pipe;
      if (pipe) pipe->capacity++;
      if (pipe && thunk->input_count) pipe->most_bytes = MAX(pipe->most_bytes, thunk->inputs->size);
    }
  executable->pipe_wiring = create_wiring(executable);
  for (guint i = 0; i < executable->pipes->len; i++) TUTTI_TRY(equip(executable, executable->pipes->pdata[i]));
  return tutti_wiring_settle(executable->pipe_wiring);
}
