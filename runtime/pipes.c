/* Lays the pipes of a plan. */
#include "runtime/pipe.h"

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

static void attach_ends(tutti_executable *executable, GHashTable *known, int index, const int *device_of) {
  const tutti_transfer *transfer = &executable->plan->transfers[index];
  const tutti_groups *groups = executable->plan->group_sets[transfer->groups];
  for (int group = 0; group < groups->count; group++)
    for (int pair = 0; pair < transfer->pairs->count; pair++) {
      const int *ids = tutti_group(groups, group), *ranks = tutti_group(transfer->pairs, pair);
      const tutti_pipe key = {transfer->channel, device_of[ids[ranks[0]]], .target = device_of[ids[ranks[1]]]};
      tutti_pipe *pipe = g_hash_table_lookup(known, &key);
      if (!pipe) {
        g_hash_table_add(known, pipe = tutti_arena_copy(executable->arena, &key, 1, sizeof key));
        g_ptr_array_add(executable->pipes, pipe);
      }
      executable->devices[transfer->is_send ? pipe->source : pipe->target].ends[index] =
          (tutti_pipe_end){pipe, .bounds = transfer->bounds ? transfer->bounds + 2 * (size_t)pair : NULL};
    }
}

static tutti_error *equip(tutti_executable *executable, tutti_pipe *pipe) {
  const tutti_backend_ops *ops = executable->runtime->backend->ops;
  tutti_device *source = executable->devices[pipe->source].device, *target = executable->devices[pipe->target].device;
  pipe->is_direct = ops->reaches(target, source);
  pipe->parcels = tutti_arena_new(executable->arena, tutti_parcel, (size_t)pipe->capacity);
  pipe->open = tutti_arena_new(executable->arena, tutti_ticket, (size_t)pipe->capacity);
  for (int i = 0; i < pipe->capacity; i++)
    TUTTI_TRY(ops->take_staging(source, target, pipe->most_bytes, &pipe->parcels[i].staging));
  return NULL;
}

tutti_error *tutti_pipes_connect(tutti_executable *executable, const int *device_of) {
  const tutti_plan *plan = executable->plan;
  tutti_loaded_device *devices = executable->devices, *end = devices + tutti_grid_size(plan->grid);
  g_autoptr(GHashTable) known = g_hash_table_new(hash_pipe, is_same_pipe);
  for (tutti_loaded_device *device = devices; device < end; device++)
    device->ends = tutti_arena_new(executable->arena, tutti_pipe_end, (size_t)plan->transfer_count);
  for (int i = 0; i < plan->transfer_count; i++) attach_ends(executable, known, i, device_of);
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    for (const tutti_loaded_device *device = devices; takes_a_parcel(thunk) && device < end; device++) {
      tutti_pipe *pipe = device->ends[thunk->transfer].pipe;
      if (pipe) pipe->capacity++;
      if (pipe && thunk->input_count) pipe->most_bytes = MAX(pipe->most_bytes, thunk->inputs->size);
    }
  for (guint i = 0; i < executable->pipes->len; i++) TUTTI_TRY(equip(executable, executable->pipes->pdata[i]));
  return NULL;
}
