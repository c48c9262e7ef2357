/* Finds out why a request makes no progress, from the statuses of the other ranks.
 *
 * No collective completes unless all ranks have the same signature. So ranks that disagree all stall in the collective
 * of the same number, whatever algorithms they have chosen. Each compares its call with that of the rank that it waits
 * for, and with that of the next rank. If any two differ, then so do two neighbours. */
#include "base/c_locale.h"
#include "runtime/eager/comm.h"

enum { FIRST_CHECK_US = 10000, MOST_US_BETWEEN_CHECKS = 250000, PAUSE_US = 1000000, MIN_SILENCE_US = 250000 };
/* A rank that is gone may have done its part, and its data may still be on the way. */
enum { MEMORY_GRACE_US = 5000, NETWORK_GRACE_US = 1000000 };
enum { MAX_NAMED = 8 };

typedef struct stall_check {
  tutti_request *request;
  tutti_comm_clique *clique;
  int rank;
  tutti_stall stall;
  int64_t now_us;
  const tutti_peer *lost;
} stall_check;

static tutti_peer_status status_of(const tutti_comm_clique *clique, int rank) {
  if (!clique->is_local) return clique->epoch.statuses[rank];
  tutti_peer_status status = {.received_us = INT64_MAX, .has_closed = atomic_load(&clique->statuses[rank].has_closed)};
  for (int i = 0; i < TUTTI_STATUS_WORDS; i++) status.words[i] = atomic_load(&clique->statuses[rank].words[i]);
  return status;
}

static tutti_error *compare_calls(const stall_check *self, int other) {
  const tutti_peer_status status = status_of(self->clique, other);
  const tutti_call_summary *own = &self->stall.summary;
  for (const uint64_t *words = status.words; words < status.words + TUTTI_STATUS_WORDS; words += TUTTI_AWAITED_CALL) {
    const tutti_call_summary theirs = {words[0], words[1], (int64_t)words[2], 0};
    if (words[0] != own->seq_num || words[3] != own->seq_num ||
        (theirs.what == own->what && theirs.count == own->count))
      continue;
    g_autofree char *first = tutti_describe_call(other < self->rank ? &theirs : own),
                    *second = tutti_describe_call(other < self->rank ? own : &theirs);
    return tutti_invalid("the ranks disagree on collective number %" PRIu64 ": rank %d calls %s, but rank %d calls %s",
                         own->seq_num, MIN(other, self->rank), first, MAX(other, self->rank), second);
  }
  return NULL;
}

static bool is_gone(const tutti_comm_clique *clique, int rank) {
  return status_of(clique, rank).has_closed || tutti_comm_peer(clique, rank)->why_lost;
}

/* The rank whose absence keeps the call from completing, or -1. A dead rank that is not awaited counts only for a
 * collective or a receive from any rank. */
static int missing_rank(const stall_check *self) {
  const tutti_comm_clique *clique = self->clique;
  const int awaited = self->stall.awaited_rank, dead = tutti_comm_dead_rank(clique);
  const bool is_collective = self->stall.summary.seq_num != 0;
  if (awaited >= 0 && is_gone(clique, awaited)) return awaited;
  if (dead >= 0 && (is_collective || awaited < 0)) return dead;
  int gone = -1, present = 0;
  for (int rank = 0; awaited < 0 && rank < clique->size; rank++)
    if (is_gone(clique, rank))
      gone = rank;
    else
      present += rank != self->rank;
  return is_collective || !present ? gone : -1;
}

static tutti_error *describe_loss(stall_check *self, int rank) {
  const tutti_peer *peer = tutti_comm_peer(self->clique, rank);
  g_autofree char *call = tutti_describe_call(&self->stall.summary), *label = tutti_comm_rank_label(self->clique, rank);
  self->lost = peer->why_lost && !peer->has_left ? peer : NULL;
  return peer->why_lost ? tutti_fail(TUTTI_ERROR_LOST, "rank %d is lost: %s; rank %d was in %s", rank, peer->why_lost,
                                     self->rank, call)
                        : tutti_fail(TUTTI_ERROR_LOST, "%s has freed the communicator; rank %d was in %s", label,
                                     self->rank, call);
}

static tutti_error *check_missing(stall_check *self) {
  const int rank = missing_rank(self);
  int64_t *gone_us = &self->request->gone_us;
  if (rank < 0 || !*gone_us) {
    *gone_us = rank < 0 ? 0 : self->now_us;
    return NULL;
  }
  const bool is_certain =
      rank == self->stall.awaited_rank && self->clique->node_of[rank] == self->clique->node_of[self->rank];
  return self->now_us - *gone_us > (is_certain ? MEMORY_GRACE_US : NETWORK_GRACE_US) ? describe_loss(self, rank) : NULL;
}

static void append_absent_ranks(GString *text, const stall_check *self) {
  const uint64_t seq_num = self->stall.summary.seq_num;
  int count = 0;
  for (int rank = 0; rank < self->clique->size; rank++) {
    const uint64_t begun = status_of(self->clique, rank).words[TUTTI_LAST_CALL];
    if (rank == self->rank || (seq_num ? begun >= seq_num : rank != self->stall.awaited_rank) || ++count > MAX_NAMED)
      continue;
    g_autofree char *label = tutti_comm_rank_label(self->clique, rank);
    g_string_append_printf(text, "; %s%s has begun %" PRIu64 " collectives", count == 1 ? "not arrived: " : "", label,
                           begun);
  }
  if (count > MAX_NAMED) g_string_append_printf(text, "; and %d more", count - MAX_NAMED);
  if (!count && seq_num) g_string_append(text, "; all ranks have begun it");
  if (!count && self->stall.awaited_rank >= 0)
    g_string_append_printf(text, ", and it waits for rank %d", self->stall.awaited_rank);
}

/* Every rank has been asked for its status for half of the timeout, so one that has not answered is stopped. */
static tutti_error *describe_timeout(stall_check *self, double timeout_seconds) {
  TUTTI_IN_C_LOCALE;
  const int64_t asked_us = self->request->asked_all_us;
  for (int rank = 0; !self->clique->is_local && rank < self->clique->size; rank++) {
    tutti_peer *peer = tutti_comm_peer(self->clique, rank);
    const int64_t silent_us = self->now_us - MAX(status_of(self->clique, rank).received_us, asked_us);
    if (rank != self->rank && !peer->why_lost && silent_us > MAX(MIN_SILENCE_US, (self->now_us - asked_us) * 3 / 4))
      tutti_mark_peer_lost(self->clique->runtime->job, peer,
                           tutti_describe_silence(peer, (double)silent_us / G_USEC_PER_SEC));
  }
  const int dead = tutti_comm_dead_rank(self->clique);
  if (dead >= 0) return describe_loss(self, dead);
  g_autofree char *call = tutti_describe_call(&self->stall.summary);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "rank %d made no progress for %g s in %s", self->rank, timeout_seconds, call);
  if (self->stall.summary.seq_num)
    g_string_append_printf(text, ", collective number %" PRIu64, self->stall.summary.seq_num);
  append_absent_ranks(text, self);
  return tutti_error_create(TUTTI_ERROR_TIMEOUT, text->str);
}

/* The caller holds the job's lock. */
static tutti_error *examine(stall_check *self, double timeout_seconds) {
  tutti_request *request = self->request;
  tutti_comm_clique *clique = self->clique;
  const double waited = (double)(self->now_us - request->wait.progress_us) / G_USEC_PER_SEC;
  if (!request->asked_all_us && waited >= timeout_seconds / 2) request->asked_all_us = self->now_us;
  for (int rank = 0; rank < clique->size; rank++) {
    if (rank == self->rank) continue;
    if (self->stall.summary.seq_num) TUTTI_TRY(compare_calls(self, rank));
    const bool is_wanted =
        request->asked_all_us || rank == self->stall.awaited_rank || rank == (self->rank + 1) % clique->size;
    if (is_wanted && !clique->is_local) tutti_request_status(&clique->epoch, rank);
  }
  TUTTI_TRY(check_missing(self));
  /* If this process was itself stopped, the answers may not have been read yet. */
  request->has_paused = !request->has_paused && (double)(self->now_us - request->wait.checked_us) >
                                                    MIN(PAUSE_US, timeout_seconds * G_USEC_PER_SEC / 4);
  const bool has_asked =
      request->asked_all_us && (double)(self->now_us - request->asked_all_us) / G_USEC_PER_SEC >= timeout_seconds / 3;
  return waited >= timeout_seconds && has_asked && !request->has_paused ? describe_timeout(self, timeout_seconds)
                                                                        : NULL;
}

void tutti_check_stall(tutti_request *request) {
  tutti_comm *comm = request->comm;
  tutti_wait *wait = &request->wait;
  const double timeout_seconds = atomic_load(&comm->timeout_seconds);
  const int64_t now_us = g_get_monotonic_time();
  const double interval_us =
      MIN((double)CLAMP((wait->checked_us - wait->started_us) / 2, FIRST_CHECK_US, MOST_US_BETWEEN_CHECKS),
          timeout_seconds * G_USEC_PER_SEC / 16);
  if ((double)(now_us - wait->checked_us) < interval_us) return;
  if (wait->checked_us == wait->started_us) request->asked_all_us = request->gone_us = 0;
  stall_check self = {request,    comm->clique,
                      comm->rank, request->plane->ops->stall(request->plane->endpoint, request->ticket),
                      now_us,     NULL};
  tutti_job *job = comm->clique->runtime->job;
  pthread_mutex_lock(&job->lock);
  if (self.stall.summary.seq_num) tutti_publish_call(&comm->status->words[TUTTI_AWAITED_CALL], &self.stall.summary);
  tutti_error *error = examine(&self, timeout_seconds);
  pthread_mutex_unlock(&job->lock);
  wait->checked_us = now_us;
  if (error) tutti_comm_clique_fail(comm->clique, error, self.lost);
}
