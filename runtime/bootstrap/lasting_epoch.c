/* The epochs of communicators. Each lasts as long as its communicator, beside any others. Their statuses travel only on
 * request, so an idle communicator costs nothing. */
#include <string.h>

#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

tutti_epoch *tutti_epoch_find(tutti_job *job, tutti_epoch_id id) {
  if (tutti_same_epoch(id, job->epoch.id)) return &job->epoch;
  for (guint i = 0; i < job->lasting_epochs->len; i++)
    if (tutti_same_epoch(id, ((tutti_epoch *)job->lasting_epochs->pdata[i])->id)) return job->lasting_epochs->pdata[i];
  return NULL;
}

void tutti_lasting_epoch_open(tutti_epoch *epoch, tutti_process_group *group, uint64_t id, tutti_wait_limits *limits,
                              const _Atomic uint64_t *status) {
  tutti_job *job = group->job;
  *epoch = (tutti_epoch){job, group, {id, 1}, limits, status, .report_words = TUTTI_STATUS_WORDS};
  epoch->statuses = g_new0(tutti_peer_status, group->size);
  group->epoch = epoch;
  TUTTI_LOCK(&job->lock);
  g_ptr_array_add(job->lasting_epochs, epoch);
  tutti_epoch_start(epoch);
  /* A stalled rank asks the next one for its status. If that has left by then, its goodbye must have had a way here. */
  tutti_control_connect(job, group->peers[(group->self + 1) % group->size]);
}

void tutti_lasting_epoch_close(tutti_epoch *epoch) {
  tutti_job *job = epoch->job;
  pthread_mutex_lock(&job->lock);
  g_ptr_array_remove_fast(job->lasting_epochs, epoch);
  pthread_mutex_unlock(&job->lock);
  tutti_error_free(epoch->failure);
  g_free(epoch->statuses);
}

void tutti_request_status(tutti_epoch *epoch, int group_rank) {
  tutti_peer *peer = epoch->group->peers[group_rank];
  if (peer != epoch->job->self && !peer->send_queue.length)
    tutti_control_send_in(epoch->job, epoch->id, peer, TUTTI_CONTROL_STATUS_REQUEST, (uint64_t)group_rank, NULL, 0);
}

void tutti_answer_status_request(tutti_job *job, tutti_peer *requester, tutti_control_header request) {
  const tutti_epoch *epoch = tutti_epoch_find(job, request.epoch);
  uint64_t words[TUTTI_STATUS_WORDS] = {0};
  const bool is_open = epoch && epoch->statuses;
  for (int i = 0; is_open && i < TUTTI_STATUS_WORDS; i++)
    words[i] = atomic_load_explicit(&epoch->report[i], memory_order_acquire);
  tutti_control_send_in(job, request.epoch, requester, TUTTI_CONTROL_STATUS, request.tag, words,
                        is_open ? sizeof words : 0);
}

void tutti_keep_status(tutti_job *job, const tutti_peer *sender, tutti_control_header header, const void *body) {
  const tutti_epoch *epoch = tutti_epoch_find(job, header.epoch);
  if (!epoch || !epoch->statuses || header.tag >= (uint64_t)epoch->group->size ||
      epoch->group->peers[header.tag] != sender)
    return;
  tutti_peer_status *status = &epoch->statuses[header.tag];
  status->received_us = sender->quiet_since_us;
  status->has_closed = header.bytes != sizeof status->words;
  if (!status->has_closed) memcpy(status->words, body, sizeof status->words);
}

/* A signal handler can only set the flag. */
void tutti_announce_aborts(tutti_job *job) {
  for (guint i = 0; i < job->lasting_epochs->len; i++) {
    tutti_epoch *epoch = job->lasting_epochs->pdata[i];
    if (epoch->failure || !atomic_load(&epoch->limits->aborted) || epoch->group->size == 1) continue;
    g_autofree char *text = g_strdup_printf("rank %d, %s, has aborted the communicator", epoch->group->self,
                                            tutti_peer_label(job->self).text);
    tutti_abort_epoch(epoch, TUTTI_ERROR_ABORTED, text, NULL);
  }
}
