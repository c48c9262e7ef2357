/* Point-to-point send and receive over the control connections, for the thread that runs an epoch. Also opens data
 * sockets. */
#include <poll.h>
#include <string.h>

#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

/* A signal handler can only set the abort flag, so sleeping threads poll it at this interval. */
enum { ABORT_POLL_MS = 20 };

void tutti_await_change(tutti_job *job) {
  const int64_t until_us = g_get_monotonic_time() + (int64_t)ABORT_POLL_MS * 1000;
  pthread_cond_timedwait(&job->changed, &job->lock,
                         &(struct timespec){until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000});
}

tutti_error *tutti_bad_message(const tutti_peer *sender) {
  return tutti_invalid("%s sent a malformed message", tutti_peer_label(sender).text);
}

void tutti_bootstrap_send(tutti_job *job, tutti_peer *to, uint64_t tag, const void *body, size_t bytes) {
  pthread_mutex_lock(&job->lock);
  tutti_control_send(job, to, TUTTI_CONTROL_DATA, tag, body, bytes);
  pthread_mutex_unlock(&job->lock);
}

static tutti_control_message *take_message(const tutti_job *job, tutti_peer *from, uint64_t tag) {
  for (GList *each = from->recv_queue.head; each; each = each->next) {
    tutti_control_message *message = each->data;
    if (message->header.kind != TUTTI_CONTROL_DATA || message->header.tag != tag ||
        !tutti_same_epoch(message->header.epoch, job->epoch.id))
      continue;
    g_queue_delete_link(&from->recv_queue, each);
    return message;
  }
  return NULL;
}

/* The timeout restarts while the peer works, or waits for a process that works: the peer's own waits are bounded. A
 * peer that is stuck in this epoch gets twice the timeout, so that it fails first and names the process that it
 * waits for. */
static tutti_error *check_peer_timeout(tutti_job *job, const tutti_peer *from, int64_t *since_us) {
  const bool has_begun = tutti_same_epoch(from->heartbeat.epoch, job->epoch.id);
  if (from->why_lost) tutti_abort_epoch(job, TUTTI_ERROR_LOST, from->why_lost, from);
  TUTTI_TRY(tutti_check_aborted(job->epoch.limits));
  *since_us = MAX(*since_us, from->working_us);
  if ((double)(g_get_monotonic_time() - *since_us) / G_USEC_PER_SEC < (1 + has_begun) * job->timeout_seconds)
    return NULL;
  return tutti_fail(TUTTI_ERROR_TIMEOUT,
                    has_begun ? "%s has not answered in twice the timeout of %g s"
                              : "%s is alive, but has not made the matching call after %g s",
                    tutti_peer_label(from).text, job->timeout_seconds);
}

static tutti_error *await_message(tutti_job *job, tutti_peer *from, uint64_t tag, tutti_control_message *out_message) {
  int64_t since_us = g_get_monotonic_time();
  tutti_error *error = NULL;
  g_autofree tutti_control_message *message = NULL;
  pthread_mutex_lock(&job->lock);
  tutti_control_connect(job, from);
  job->epoch.awaited = from;
  while (!(message = take_message(job, from, tag)) && !(error = check_peer_timeout(job, from, &since_us)))
    tutti_await_change(job);
  job->epoch.awaited = NULL;
  pthread_mutex_unlock(&job->lock);
  *out_message = message ? *message : (tutti_control_message){.socket = -1};
  return error;
}

tutti_error *tutti_bootstrap_recv(tutti_job *job, tutti_peer *from, uint64_t tag, GBytes **out_body) {
  tutti_control_message message;
  TUTTI_TRY(await_message(job, from, tag, &message));
  tutti_close(&message.socket);
  *out_body = message.body;
  return message.body ? NULL : tutti_bad_message(from);
}

tutti_error *tutti_bootstrap_recv_into(tutti_job *job, tutti_peer *from, uint64_t tag, void *to, size_t bytes) {
  g_autoptr(GBytes) body = NULL;
  TUTTI_TRY(tutti_bootstrap_recv(job, from, tag, &body));
  if (g_bytes_get_size(body) != bytes) return tutti_bad_message(from);
  if (bytes) memcpy(to, g_bytes_get_data(body, NULL), bytes);
  return NULL;
}

tutti_error *tutti_receive_socket(tutti_job *job, tutti_peer *from, uint64_t tag, int *out_socket) {
  tutti_control_message message;
  TUTTI_TRY(await_message(job, from, tag, &message));
  g_clear_pointer(&message.body, g_bytes_unref);
  *out_socket = message.socket;
  return message.socket >= 0 ? NULL : tutti_bad_message(from);
}

static tutti_error *send_handshake(const tutti_job *job, const tutti_peer *to, const tutti_control_handshake *handshake,
                                   int socket) {
  const int64_t deadline = tutti_deadline_us(job->timeout_seconds);
  for (size_t sent = 0; sent < sizeof *handshake;) {
    const ssize_t more =
        socket < 0 ? -1 : send(socket, (const char *)handshake + sent, sizeof *handshake - sent, MSG_NOSIGNAL);
    const int cause = more >= 0 ? 0 : !tutti_would_block() ? errno : g_get_monotonic_time() > deadline ? ETIMEDOUT : 0;
    if (cause)
      return tutti_fail(socket < 0 ? TUTTI_ERROR_RESOURCE : TUTTI_ERROR_LOST, "cannot connect to %s at %s: %s",
                        tutti_peer_label(to).text, tutti_address_label(&to->peer_info.address).text,
                        tutti_errno_label(cause).text);
    TUTTI_TRY(tutti_check_aborted(job->epoch.limits));
    if (more < 0) poll(&(struct pollfd){socket, POLLOUT, 0}, 1, ABORT_POLL_MS);
    sent += (size_t)MAX(more, 0);
  }
  return NULL;
}

tutti_error *tutti_send_socket(tutti_job *job, tutti_peer *to, uint64_t tag, int *out_socket) {
  const tutti_control_handshake handshake = {to->peer_info.token, job->epoch.id, tag, job->self->peer_info};
  *out_socket = tutti_connect(&to->peer_info.address);
  tutti_error *error = send_handshake(job, to, &handshake, *out_socket);
  if (error) tutti_close(out_socket);
  return error;
}
