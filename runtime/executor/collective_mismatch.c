/* Checks from the progress table that all ranks of each clique start the same collectives. */
#include "runtime/executor/executable.h"

const char *tutti_last_start_name(const tutti_plan *plan, const tutti_op_count *op_count) {
  return op_count->count && op_count->last_thunk < (uint64_t)plan->thunk_count ? plan->thunks[op_count->last_thunk].name
                                                                               : "none";
}

/* An entry that is being written may pair a new count with an old hash. */
static bool is_consistent(const tutti_op_count *op_count) {
  return (uint16_t)op_count->hash == (uint16_t)op_count->count;
}

/* During a run, ranks can be compared only where their counts are equal. The waiting ranks are the furthest ahead. */
static tutti_error *check_group(const tutti_executable *executable, const tutti_progress_table *progress_table,
                                bool have_finished, guint request, const int *ids, int size) {
  const tutti_op_count *first = &tutti_progress_of(progress_table, executable->device_of[ids[0]])->op_counts[request];
  for (int rank = 1, first_id = ids[0]; rank < size; rank++) {
    const tutti_op_count *other =
        &tutti_progress_of(progress_table, executable->device_of[ids[rank]])->op_counts[request];
    if (other->count == first->count && other->hash == first->hash) continue;
    if (have_finished || (other->count == first->count && is_consistent(first) && is_consistent(other)))
      return tutti_invalid("the ranks of a clique disagree, so the results are invalid: device %d started %" PRIu64
                           " collectives on it, ending with %s, but device %d started %" PRIu64 "%s, ending with %s",
                           first_id, first->count, tutti_last_start_name(executable->plan, first), ids[rank],
                           other->count, other->count == first->count ? " that are not all the same" : "",
                           tutti_last_start_name(executable->plan, other));
    if (other->count > first->count) first = other, first_id = ids[rank];
  }
  return NULL;
}

/* A device that is past its last thunk starts nothing more, so its count is final. If another rank has started more,
 * the run is certain to fail, whatever is still queued or in flight. */
static tutti_error *check_finished_ranks(const tutti_executable *executable, const tutti_progress_table *snapshot,
                                         guint request, const int *ids, int size) {
  uint64_t fewest = UINT64_MAX, most = 0;
  int finished_id = -1, waiting_id = -1;
  for (int rank = 0; rank < size; rank++) {
    const tutti_progress *progress = tutti_progress_of(snapshot, executable->device_of[ids[rank]]);
    const uint64_t count = progress->op_counts[request].count;
    if (progress->pc == TUTTI_PC_FINISHED && count < fewest) fewest = count, finished_id = ids[rank];
    if (count > most) most = count, waiting_id = ids[rank];
  }
  if (most <= fewest) return NULL;
  return tutti_fail(TUTTI_ERROR_TIMEOUT,
                    "device %d has finished its run without joining device %d in collective number %" PRIu64
                    " of their clique",
                    finished_id, waiting_id, fewest + 1);
}

tutti_error *tutti_check_agreement(const tutti_executable *executable, const tutti_progress_table *snapshot) {
  for (guint i = 0; i < executable->requests->len; i++) {
    const tutti_groups *groups = g_array_index(executable->requests, tutti_clique_request, i).groups;
    for (int group = 0; group < groups->count; group++) {
      const int *ids = tutti_group(groups, group), size = tutti_group_size(groups, group);
      TUTTI_TRY(check_group(executable, snapshot ? snapshot : &executable->progress_table, !snapshot, i, ids, size));
      if (snapshot) TUTTI_TRY(check_finished_ranks(executable, snapshot, i, ids, size));
    }
  }
  return NULL;
}
