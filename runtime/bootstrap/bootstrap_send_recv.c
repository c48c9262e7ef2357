/* Point-to-point send and receive over the control connections, for the thread that runs an epoch. Also opens data
 * sockets. */
#include <poll.h>
#include <string.h>

#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

/* A signal handler can only set the abort flag, so sleeping threads poll it at this interval. */
enum { ABORT_POLL_MS = 20 };

void tutti_await_change(tutti_job *job) {
  tutti_cond_wait_until(&job->changed, &job->lock, g_get_monotonic_time() + (int64_t)ABORT_POLL_MS * 1000);
}

tutti_error *tutti_bad_message(const tutti_peer *sender) {
  return tutti_invalid("%s sent a malformed message", tutti_peer_label(sender).text);
}

void tutti_envelope_send(tutti_envelope envelope, const void *body, size_t bytes) {
  tutti_job *job = envelope.epoch->job;
  TUTTI_LOCK(&job->lock);
  tutti_control_send_in(job, envelope.stamp, envelope.peer, TUTTI_CONTROL_DATA, envelope.tag, body, bytes);
}

static GList *find_message(tutti_envelope envelope) {
  for (GList *each = envelope.peer->recv_queue.head; each; each = each->next) {
    const tutti_control_header *header = &((tutti_control_message *)each->data)->header;
    if (header->kind == TUTTI_CONTROL_DATA && header->tag == envelope.tag &&
        tutti_same_epoch(header->epoch, envelope.stamp))
      return each;
  }
  return NULL;
}

bool tutti_envelope_has_arrived(tutti_envelope envelope) {
  TUTTI_LOCK(&envelope.epoch->job->lock);
  return find_message(envelope) != NULL;
}

/* Heartbeats do not tell of lasting epochs, where only the all-gather's leaders wait for others. */
static bool may_be_waiting(const tutti_epoch *epoch, const tutti_peer *peer) {
  if (!epoch->statuses) return tutti_same_epoch(peer->heartbeat.epoch, epoch->id);
  const tutti_process_group *group = epoch->group;
  for (int i = 0; i + 1 < group->size; i++)
    if (group->peers[i] == peer) return tutti_process_group_leader_of(group, i + 1) == i;
  return false;
}

/* The timeout restarts while the peer works, or waits for a process that works: the peer's own waits are bounded. A
 * peer that is stuck in this epoch gets twice the timeout, so that it fails first and names the process that it
 * waits for. */
tutti_error *tutti_check_awaited(tutti_epoch *epoch, tutti_peer *peer, int64_t *since_us) {
  const bool has_begun = may_be_waiting(epoch, peer);
  const double timeout_seconds = epoch->limits->timeout_seconds;
  const int64_t now = g_get_monotonic_time();
  *since_us = MAX(*since_us, peer->working_us);
  const bool is_late = (double)(now - *since_us) / G_USEC_PER_SEC >= (1 + has_begun) * timeout_seconds;
  if (is_late && epoch->statuses && now - peer->quiet_since_us > 4 * epoch->job->heartbeat_us)
    tutti_mark_peer_lost(epoch->job, peer,
                         tutti_describe_silence(peer, (double)(now - peer->quiet_since_us) / G_USEC_PER_SEC));
  if (peer->why_lost) tutti_abort_epoch_with_loss(epoch, peer);
  TUTTI_TRY(tutti_check_aborted(epoch->limits));
  if (!is_late) return NULL;
  return tutti_fail(TUTTI_ERROR_TIMEOUT,
                    has_begun ? "%s has not answered in twice the timeout of %g s"
                              : "%s is alive, but has not made the matching call after %g s",
                    tutti_peer_label(peer).text, timeout_seconds);
}

tutti_error *tutti_await_arrival(tutti_epoch *epoch, tutti_peer *peer, uint64_t arrivals, int64_t *since_us) {
  tutti_job *job = epoch->job;
  TUTTI_LOCK(&job->lock);
  tutti_control_connect(job, peer);
  epoch->awaited = peer;
  const bool has_news = atomic_load(&job->arrivals) != arrivals;
  tutti_error *error = has_news ? NULL : tutti_check_awaited(epoch, peer, since_us);
  if (!has_news && !error) tutti_await_change(job);
  epoch->awaited = NULL;
  return error;
}

static tutti_error *take_message(tutti_envelope envelope, tutti_control_message *out_message, bool *out_has_arrived) {
  tutti_job *job = envelope.epoch->job;
  int64_t since_us = g_get_monotonic_time();
  tutti_error *error = NULL;
  pthread_mutex_lock(&job->lock);
  GList *found = find_message(envelope);
  if (!out_has_arrived) {
    tutti_control_connect(job, envelope.peer);
    envelope.epoch->awaited = envelope.peer;
    for (; !found && !(error = tutti_check_awaited(envelope.epoch, envelope.peer, &since_us));
         found = find_message(envelope))
      tutti_await_change(job);
    envelope.epoch->awaited = NULL;
  }
  g_autofree tutti_control_message *message = found ? found->data : NULL;
  if (found) g_queue_delete_link(&envelope.peer->recv_queue, found);
  pthread_mutex_unlock(&job->lock);
  *out_message = message ? *message : (tutti_control_message){.socket = -1};
  if (out_has_arrived) *out_has_arrived = message != NULL;
  return error;
}

tutti_error *tutti_envelope_recv_any(tutti_envelope envelope, GBytes **out_body) {
  tutti_control_message message;
  TUTTI_TRY(take_message(envelope, &message, NULL));
  tutti_close(&message.socket);
  *out_body = message.body;
  return message.body ? NULL : tutti_bad_message(envelope.peer);
}

tutti_error *tutti_envelope_recv(tutti_envelope envelope, void *to, size_t bytes, bool *out_has_arrived) {
  if (out_has_arrived && !(*out_has_arrived = tutti_envelope_has_arrived(envelope))) return NULL;
  tutti_control_message message;
  TUTTI_TRY(take_message(envelope, &message, out_has_arrived));
  tutti_close(&message.socket);
  g_autoptr(GBytes) body = message.body;
  if (!body || g_bytes_get_size(body) != bytes) return tutti_bad_message(envelope.peer);
  if (bytes) memcpy(to, g_bytes_get_data(body, NULL), bytes);
  return NULL;
}

void tutti_bootstrap_send(tutti_job *job, tutti_peer *to, uint64_t tag, const void *body, size_t bytes) {
  tutti_envelope_send((tutti_envelope){&job->epoch, job->epoch.id, to, tag}, body, bytes);
}

tutti_error *tutti_bootstrap_recv_into(tutti_job *job, tutti_peer *from, uint64_t tag, void *to, size_t bytes) {
  return tutti_envelope_recv((tutti_envelope){&job->epoch, job->epoch.id, from, tag}, to, bytes, NULL);
}

tutti_error *tutti_receive_socket(tutti_envelope envelope, int *out_socket) {
  tutti_control_message message;
  TUTTI_TRY(take_message(envelope, &message, NULL));
  g_clear_pointer(&message.body, g_bytes_unref);
  *out_socket = message.socket;
  return message.socket >= 0 ? NULL : tutti_bad_message(envelope.peer);
}

static tutti_error *send_handshake(const tutti_epoch *epoch, const tutti_peer *to,
                                   const tutti_control_handshake *handshake, int socket) {
  const int64_t deadline = tutti_deadline_us(epoch->limits->timeout_seconds);
  for (size_t sent = 0; sent < sizeof *handshake;) {
    const ssize_t more =
        socket < 0 ? -1 : send(socket, (const char *)handshake + sent, sizeof *handshake - sent, MSG_NOSIGNAL);
    const int cause = more >= 0 ? 0 : !tutti_would_block() ? errno : g_get_monotonic_time() > deadline ? ETIMEDOUT : 0;
    if (cause)
      return tutti_fail(socket < 0 ? TUTTI_ERROR_RESOURCE : TUTTI_ERROR_LOST, "cannot connect to %s at %s: %s",
                        tutti_peer_label(to).text, tutti_address_label(&to->peer_info.address).text,
                        tutti_errno_label(cause).text);
    TUTTI_TRY(tutti_check_aborted(epoch->limits));
    if (more < 0) poll(&(struct pollfd){socket, POLLOUT, 0}, 1, ABORT_POLL_MS);
    sent += (size_t)MAX(more, 0);
  }
  return NULL;
}

tutti_error *tutti_send_socket(tutti_envelope envelope, int *out_socket) {
  const tutti_peer *to = envelope.peer;
  const tutti_control_handshake handshake = {to->peer_info.token, envelope.stamp, envelope.tag,
                                             envelope.epoch->job->self->peer_info};
  *out_socket = tutti_connect(&to->peer_info.address);
  tutti_error *error = send_handshake(envelope.epoch, to, &handshake, *out_socket);
  if (error) tutti_close(out_socket);
  return error;
}
