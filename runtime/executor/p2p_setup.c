/* Lays the pipes of a plan. */
#include "base/hash.h"
#include "runtime/executor/p2p_channel.h"
#include "runtime/transport/shared_heap.h"
#include "thunks/matching.h"

/* One for each group. */
static tutti_pipe *create_pipes(tutti_executable *executable, const tutti_matching *matching, int index) {
  const tutti_p2p_channel *channel = &matching->channels[index];
  const tutti_groups *groups = executable->plan->group_sets[channel->groups];
  const char *on_channel = tutti_p2p_channel_suffix(executable->arena, channel);
  tutti_pipe *pipes = tutti_arena_new(executable->arena, tutti_pipe, (size_t)groups->count);
  for (int group = 0; group < groups->count; group++) {
    const int *ids = tutti_group(groups, group);
    const int source = executable->device_of[ids[channel->source]],
              target = executable->device_of[ids[channel->target]];
    pipes[group] =
        (tutti_pipe){index, on_channel, source, target, channel->capacity, .most_bytes = channel->most_bytes};
    if (tutti_drives(executable, source) || tutti_drives(executable, target))
      g_ptr_array_add(executable->pipes, &pipes[group]);
  }
  return pipes;
}

static void attach_ends(tutti_executable *executable, const tutti_matching *matching, tutti_pipe *const *pipes_of,
                        int index) {
  const tutti_transfer *transfer = &executable->plan->transfers[index];
  for (int group = 0; group < executable->plan->group_sets[transfer->groups]->count; group++)
    for (int pair = 0; pair < transfer->pairs->count; pair++) {
      tutti_pipe *pipe = &pipes_of[matching->channel_of[index][pair]][group];
      executable->devices[transfer->is_send ? pipe->source : pipe->target].ends[index] =
          (tutti_pipe_end){pipe, .queue = matching->queue_of[index], .bounds = tutti_bounds_of(transfer, pair)};
    }
}

/* Its ranks are the indices of devices. */
static tutti_conn_set *create_conn_set(const tutti_executable *executable) {
  const int count = tutti_grid_size(executable->plan->grid);
  g_autofree int *ids = g_new(int, count);
  g_autofree tutti_peer **peers = g_new(tutti_peer *, count);
  for (int i = 0; i < count; i++) {
    ids[i] = tutti_plan_global_id(executable->plan, i);
    peers[i] = executable->process_group->members[executable->devices[i].member];
  }
  return tutti_conn_set_create(executable->runtime->job,
                               tutti_hash_int(executable->id.process_group, executable->id.serial), count, ids, peers);
}

static tutti_error *share_board(tutti_executable *executable, tutti_pipe *pipe, tutti_link_name link, size_t bytes) {
  TUTTI_TRY(tutti_conn_set_share(executable->pipe_conn_set, link, (int64_t)bytes, (void **)&pipe->board));
  const bool sends = tutti_drives(executable, pipe->source);
  tutti_loaded_device *device = &executable->devices[sends ? pipe->source : pipe->target];
  if (!device->announcements) device->announcements = g_ptr_array_new();
  g_ptr_array_add(device->announcements, (void *)&pipe->board->executions[sends ? TUTTI_SOURCE : TUTTI_TARGET]);
  if (!sends) pipe->shift = tutti_heap_shift(executable->pipe_conn_set->peers[pipe->source]);
  return NULL;
}

static tutti_error *equip(tutti_executable *executable, tutti_pipe *pipe) {
  const tutti_backend *backend = executable->runtime->backend;
  tutti_loaded_device *source = &executable->devices[pipe->source], *target = &executable->devices[pipe->target];
  const tutti_link_name link = {pipe->source, pipe->target, (uint64_t)pipe->channel, 0};
  const size_t bytes = sizeof(tutti_board) + (size_t)pipe->capacity * sizeof(tutti_parcel);
  const bool is_local = source->member == target->member;
  const bool is_shared =
      !is_local && backend->has_host_memory && tutti_share_memory(executable->pipe_conn_set, link.from, link.to);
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
  g_auto(tutti_matching) matching = tutti_match_transfers(plan);
  g_autofree tutti_pipe **pipes_of = g_new(tutti_pipe *, matching.channel_count + 1);
  for (tutti_loaded_device *device = devices; device < end; device++)
    device->ends = tutti_arena_new(executable->arena, tutti_pipe_end, (size_t)plan->transfer_count);
  for (int i = 0; i < matching.channel_count; i++) pipes_of[i] = create_pipes(executable, &matching, i);
  for (int i = 0; i < plan->transfer_count; i++) attach_ends(executable, &matching, pipes_of, i);
  executable->pipe_conn_set = create_conn_set(executable);
  for (guint i = 0; i < executable->pipes->len; i++) TUTTI_TRY(equip(executable, executable->pipes->pdata[i]));
  return tutti_conn_set_settle(executable->pipe_conn_set);
}
