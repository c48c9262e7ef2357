/* Counts the staging memory of packed collectives, sends and ragged all-to-alls. */
#include "thunks/comm/staging.h"

#include "thunks/comm/matching.h"

enum { ALIGNMENT = 128 };

int64_t tutti_packed_bytes(int64_t bytes) { return tutti_round_up(bytes, ALIGNMENT); }

int64_t tutti_packing_bytes(const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_START || !plan->collectives[thunk->start.collective].is_packed) return 0;
  return tutti_packed_bytes(tutti_slices_bytes(thunk->inputs, thunk->input_count)) +
         tutti_packed_bytes(tutti_slices_bytes(thunk->outputs, thunk->output_count));
}

int tutti_packing_queue(const tutti_collective *collective, const tutti_start *start) {
  return (collective->groups * TUTTI_STREAM_KINDS + (int)start->stream_kind) * 2 + start->is_async;
}

size_t tutti_packing_queue_count(const tutti_plan *plan) {
  return (size_t)plan->group_set_count * TUTTI_STREAM_KINDS * 2;
}

/* These sums are doubles, which cannot overflow, and are exact for any memory that exists. */
static double count_packing(const tutti_plan *plan) {
  g_autofree int64_t *max = g_new0(int64_t, tutti_packing_queue_count(plan) + 1);
  double bytes = 0;
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    const int64_t own = tutti_packing_bytes(plan, thunk);
    if (!own) continue;
    int64_t *shared = &max[tutti_packing_queue(&plan->collectives[thunk->start.collective], &thunk->start)];
    bytes += (double)MAX(own - *shared, 0);
    *shared = MAX(*shared, own);
  }
  return bytes;
}

/* Each start has one table of sends and one of receives. */
static double count_ragged_tables(const tutti_plan *plan) {
  double bytes = 0;
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->kind != TUTTI_THUNK_START || plan->collectives[thunk->start.collective].op != TUTTI_RAGGED_ALL_TO_ALL)
      continue;
    const int64_t entries =
        thunk->inputs[TUTTI_RAGGED_SEND_SIZES].size / tutti_type_size(thunk->start.types[TUTTI_RAGGED_SEND_SIZES]);
    bytes += 2 * (double)entries * TUTTI_RAGGED_ENTRY_BYTES;
  }
  return bytes;
}

/* A receiver needs its own buffers only if it cannot map the sender's. The plan does not know which, so both count. */
static double count_sends(const tutti_plan *plan) {
  if (!plan->transfer_count) return 0;
  g_auto(tutti_matching) matching = tutti_match_transfers(plan);
  double **by_rank = tutti_arena_new(matching.arena, double *, (size_t)plan->group_set_count);
  for (int i = 0; i < matching.channel_count; i++) {
    const tutti_p2p_channel *channel = &matching.channels[i];
    double **ranks = &by_rank[channel->groups];
    if (!*ranks)
      *ranks = tutti_arena_new(matching.arena, double, (size_t)tutti_groups_total(plan->group_sets[channel->groups]));
    const double bytes = (double)channel->max_bytes * channel->capacity;
    (*ranks)[channel->source] += bytes;
    if (channel->target != channel->source) (*ranks)[channel->target] += bytes;
  }
  int id_count;
  g_free(tutti_plan_devices_by_id(plan, &id_count));
  double *by_id = tutti_arena_new(matching.arena, double, (size_t)id_count), max = 0;
  for (int set = 0; set < plan->group_set_count; set++)
    for (int group = 0; by_rank[set] && group < plan->group_sets[set]->count; group++)
      for (int rank = 0; rank < tutti_group_size(plan->group_sets[set], group); rank++) {
        double *own = &by_id[tutti_group(plan->group_sets[set], group)[rank]];
        *own += by_rank[set][rank];
        max = MAX(max, *own);
      }
  return max;
}

int64_t tutti_plan_count_staging(const tutti_plan *plan) {
  const double bytes = count_packing(plan) + count_ragged_tables(plan) + count_sends(plan);
  return (int64_t)MIN(bytes, (double)TUTTI_MAX_SHAPE_BYTES);
}
