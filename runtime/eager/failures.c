/* Breaks a communicator, and words its errors. */
#include <errno.h>

#include "runtime/eager/comm.h"
#include "runtime/transport/shared_heap.h"

const char *tutti_comm_function_name(tutti_comm_function function) {
  static const char *const names[TUTTI_COMM_FUNCTIONS] = {
      "all-reduce", "reduce", "reduce-scatter", "broadcast",         "gather",  "scatter", "all-gather",
      "all-to-all", "send",   "receive",        "uneven all-to-all", "barrier", "split",   "register"};
  return function < TUTTI_COMM_FUNCTIONS ? names[function] : "an unknown call";
}

char *tutti_describe_call(const tutti_call_summary *call) {
  const tutti_comm_function function = (uint8_t)call->what;
  const char *type = tutti_type_name((tutti_type)(uint8_t)(call->what >> 8));
  const int peer = (int)(int32_t)(call->what >> 32);
  GString *text = g_string_new(tutti_comm_function_name(function));
  if (function <= TUTTI_COMM_REDUCE_SCATTER)
    g_string_append_printf(text, " (%s)", tutti_reducer_name((tutti_reducer)(uint8_t)(call->what >> 16)));
  if (function <= TUTTI_COMM_RECV) g_string_append_printf(text, " of %" PRId64 " x %s", call->count, type);
  if (function == TUTTI_COMM_ALL_TO_ALL_V) g_string_append_printf(text, " of %s", type);
  if (function == TUTTI_COMM_REDUCE || (function >= TUTTI_COMM_BROADCAST && function <= TUTTI_COMM_SCATTER))
    g_string_append_printf(text, " with root %d", peer);
  if (function != TUTTI_COMM_SEND && function != TUTTI_COMM_RECV) return g_string_free(text, FALSE);
  g_string_append_printf(text, peer < 0 ? " %s any rank" : " %s rank %d", function == TUTTI_COMM_SEND ? "to" : "from",
                         peer);
  g_string_append_printf(text, call->tag < 0 ? " with any tag" : " with tag %" PRId64, call->tag);
  return g_string_free(text, FALSE);
}

char *tutti_comm_rank_label(const tutti_comm_clique *clique, int rank) {
  return clique->is_local ? g_strdup_printf("rank %d", rank)
                          : g_strdup_printf("rank %d, %s,", rank, tutti_peer_label(tutti_comm_peer(clique, rank)).text);
}

void tutti_comm_clique_fail(tutti_comm_clique *clique, tutti_error *error, const tutti_peer *lost) {
  tutti_job *job = clique->runtime->job;
  pthread_mutex_lock(&job->lock);
  if (!atomic_load(&clique->limits.aborted))
    tutti_abort_epoch(&clique->epoch, tutti_error_code(error), tutti_error_message(error), lost);
  pthread_mutex_unlock(&job->lock);
  tutti_error_free(error);
}

/* An abort flag with no failure was set on request. */
tutti_error *tutti_comm_clique_failure(tutti_comm_clique *clique) {
  tutti_job *job = clique->runtime->job;
  g_autofree char *rank = tutti_comm_rank_label(clique, atomic_load(&clique->aborted_by));
  g_autofree char *on_request = g_strconcat(rank, " has aborted the communicator", NULL);
  TUTTI_LOCK(&job->lock);
  tutti_abort_epoch(&clique->epoch, TUTTI_ERROR_ABORTED, on_request, NULL);
  tutti_error *error = tutti_error_copy(clique->epoch.failure);
  return clique->options.name ? tutti_error_prefix(error, "communicator %s", clique->options.name) : error;
}

int tutti_comm_dead_rank(const tutti_comm_clique *clique) {
  for (int rank = 0; rank < clique->group->size; rank++)
    if (clique->group->peers[rank]->why_lost && !clique->group->peers[rank]->has_left) return rank;
  return -1;
}

/* A rank that has freed the communicator or left the job: the awaited one, or else the only one. Otherwise -1. */
static int departed_rank(const tutti_comm_clique *clique, int awaited) {
  int found = -1, count = 0;
  for (int rank = 0; rank < clique->size; rank++) {
    if (!clique->epoch.statuses[rank].has_closed && !clique->group->peers[rank]->why_lost) continue;
    if (rank == awaited) return rank;
    found = rank;
    count++;
  }
  return count == 1 ? found : -1;
}

/* A connection may break just before the news that explains why. A rank that has failed sends its abort notice before
 * it answers that it is gone. */
static tutti_error *find_root_cause(const tutti_comm *comm, tutti_error *error, const tutti_peer **out_lost) {
  tutti_comm_clique *clique = comm->clique;
  tutti_job *job = clique->runtime->job;
  const int awaited = comm->planes->ops->stall(comm->planes->endpoint, NULL).awaited_rank;
  const int64_t deadline_us = g_get_monotonic_time() + job->heartbeat_us / 2;
  int dead = -1, departed = -1;
  TUTTI_LOCK(&job->lock);
  for (int rank = 0; rank < clique->size; rank++)
    if (clique->group->peers[rank]->is_connected) tutti_request_status(&clique->epoch, rank);
  while (!clique->epoch.failure && (dead = tutti_comm_dead_rank(clique)) < 0 &&
         (departed = departed_rank(clique, awaited)) < 0 && g_get_monotonic_time() < deadline_us)
    tutti_await_change(job);
  if (dead >= 0) {
    *out_lost = clique->group->peers[dead];
    tutti_error_free(error);
    error = tutti_fail(TUTTI_ERROR_LOST, "rank %d is lost: %s", dead, (*out_lost)->why_lost);
  }
  return dead < 0 && departed >= 0 ? tutti_error_prefix(error, "rank %d has freed the communicator", departed) : error;
}

tutti_error *tutti_comm_fail(tutti_comm *comm, tutti_error *error) {
  tutti_comm_clique *clique = comm->clique;
  const tutti_peer *lost = NULL;
  if (!error) TUTTI_TRY(tutti_check_not_inherited(clique->runtime->job));
  if (error && tutti_error_code(error) == TUTTI_ERROR_LOST && !clique->is_local)
    error = find_root_cause(comm, error, &lost);
  if (error) tutti_comm_clique_fail(clique, error, lost);
  atomic_store(&comm->is_cancelled, true);
  for (int plane = 0; plane < clique->plane_count; plane++)
    if (comm->planes[plane].endpoint) comm->planes[plane].ops->cancel(comm->planes[plane].endpoint);
  /* A stopped peer may resume and write to a region. */
  if (!clique->is_local) tutti_heap_quarantine(clique->runtime->job->heap);
  return tutti_comm_clique_failure(clique);
}

void tutti_comm_abort(tutti_comm *comm) {
  tutti_comm_clique *clique = comm->clique;
  atomic_store(&clique->aborted_by, comm->rank);
  atomic_store(&clique->limits.aborted, true);
  const int former_errno = errno;
  if (clique->group->size > 1) tutti_control_thread_wake(clique->runtime->job);
  errno = former_errno;
}
