/* A task's own thread writes to other processes, and waits for what they write. */
#include <poll.h>
#include <string.h>

#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

/* A signal handler can only set the watch's flag, so sleepers look at it this often. */
enum { GLANCE_MS = 20 };

void tutti_await_change(tutti_job *job) {
  const int64_t until_us = g_get_monotonic_time() + (int64_t)GLANCE_MS * 1000;
  pthread_cond_timedwait(&job->changed, &job->lock,
                         &(struct timespec){until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000});
}

tutti_error *tutti_bad_message(const tutti_peer *sender) {
  return tutti_invalid("%s sent a message that makes no sense", tutti_peer_label(sender).text);
}

void tutti_send_control_message(tutti_job *job, tutti_peer *to, uint64_t tag, const void *body, size_t bytes) {
  pthread_mutex_lock(&job->lock);
  tutti_post(job, to, TUTTI_FRAME_CONTROL_MESSAGE, tag, body, bytes);
  pthread_mutex_unlock(&job->lock);
}

static tutti_control_message *take_control_message(const tutti_job *job, tutti_peer *from, uint64_t tag) {
  for (GList *each = from->inbox.head; each; each = each->next) {
    tutti_control_message *control_message = each->data;
    if (control_message->frame.kind != TUTTI_FRAME_CONTROL_MESSAGE || control_message->frame.tag != tag ||
        !tutti_same_task(control_message->frame.task, job->task.id))
      continue;
    g_queue_delete_link(&from->inbox, each);
    return control_message;
  }
  return NULL;
}

/* A peer that is at work, or waits for one that is, may take its time: its own waits have an end. One that
 * waits in vain is given twice the timeout, so that it is the first to say for whom. */
static tutti_error *check_patience(tutti_job *job, const tutti_peer *from, int64_t *since_us) {
  const bool has_begun = tutti_same_task(from->beat.task, job->task.id);
  if (from->why_lost) tutti_raise_alarm(job, TUTTI_ERROR_LOST, from->why_lost, from);
  TUTTI_TRY(tutti_check_aborted(job->task.limits));
  *since_us = MAX(*since_us, from->near_work_us);
  if ((double)(g_get_monotonic_time() - *since_us) / G_USEC_PER_SEC < (1 + has_begun) * job->timeout_seconds)
    return NULL;
  return tutti_fail(TUTTI_ERROR_TIMEOUT,
                    has_begun ? "%s has not answered in twice %g s" : "%s is alive, but has not joined in after %g s",
                    tutti_peer_label(from).text, job->timeout_seconds);
}

static tutti_error *await_control_message(tutti_job *job, tutti_peer *from, uint64_t tag,
                                          tutti_control_message *out_control_message) {
  int64_t since_us = g_get_monotonic_time();
  tutti_error *error = NULL;
  g_autofree tutti_control_message *control_message = NULL;
  pthread_mutex_lock(&job->lock);
  tutti_call_peer(job, from);
  job->task.awaited = from;
  while (!(control_message = take_control_message(job, from, tag)) && !(error = check_patience(job, from, &since_us)))
    tutti_await_change(job);
  job->task.awaited = NULL;
  pthread_mutex_unlock(&job->lock);
  *out_control_message = control_message ? *control_message : (tutti_control_message){.socket = -1};
  return error;
}

tutti_error *tutti_receive_control_message(tutti_job *job, tutti_peer *from, uint64_t tag, GBytes **out_body) {
  tutti_control_message control_message;
  TUTTI_TRY(await_control_message(job, from, tag, &control_message));
  tutti_close(&control_message.socket);
  *out_body = control_message.body;
  return control_message.body ? NULL : tutti_bad_message(from);
}

tutti_error *tutti_receive_into(tutti_job *job, tutti_peer *from, uint64_t tag, void *to, size_t bytes) {
  g_autoptr(GBytes) body = NULL;
  TUTTI_TRY(tutti_receive_control_message(job, from, tag, &body));
  if (g_bytes_get_size(body) != bytes) return tutti_bad_message(from);
  if (bytes) memcpy(to, g_bytes_get_data(body, NULL), bytes);
  return NULL;
}

tutti_error *tutti_receive_socket(tutti_job *job, tutti_peer *from, uint64_t tag, int *out_socket) {
  tutti_control_message control_message;
  TUTTI_TRY(await_control_message(job, from, tag, &control_message));
  g_clear_pointer(&control_message.body, g_bytes_unref);
  *out_socket = control_message.socket;
  return control_message.socket >= 0 ? NULL : tutti_bad_message(from);
}

static tutti_error *say_hello(const tutti_job *job, const tutti_peer *to, const tutti_hello *hello, int socket) {
  const int64_t deadline = tutti_deadline_us(job->timeout_seconds);
  for (size_t sent = 0; sent < sizeof *hello;) {
    const ssize_t more = socket < 0 ? -1 : send(socket, (const char *)hello + sent, sizeof *hello - sent, MSG_NOSIGNAL);
    const int cause = more >= 0 ? 0 : !tutti_would_block() ? errno : g_get_monotonic_time() > deadline ? ETIMEDOUT : 0;
    if (cause)
      return tutti_fail(socket < 0 ? TUTTI_ERROR_RESOURCE : TUTTI_ERROR_LOST, "cannot connect to %s at %s: %s",
                        tutti_peer_label(to).text, tutti_address_label(&to->peer_info.address).text,
                        tutti_errno_label(cause).text);
    TUTTI_TRY(tutti_check_aborted(job->task.limits));
    if (more < 0) poll(&(struct pollfd){socket, POLLOUT, 0}, 1, GLANCE_MS);
    sent += (size_t)MAX(more, 0);
  }
  return NULL;
}

tutti_error *tutti_send_socket(tutti_job *job, tutti_peer *to, uint64_t tag, int *out_socket) {
  const tutti_hello hello = {to->peer_info.token, job->task.id, tag, job->self->peer_info};
  *out_socket = tutti_dial(&to->peer_info.address);
  tutti_error *error = say_hello(job, to, &hello, *out_socket);
  if (error) tutti_close(out_socket);
  return error;
}
