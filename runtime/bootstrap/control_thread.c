/* The thread that keeps a process in touch while its other threads work, or hang. */
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "base/c_locale.h"
#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

enum { MOST_CALLERS = 64, LEAST_SILENCE_US = 250000 };
/* A process that has just ended may refuse a call while its last words still wait to be accepted. */
enum { GRACE_US = 100000 };
/* Of the timeout. The rest is for finding out where everyone was. */
static const double silent_share = 0.75;

/* A connection whose hello is not yet complete. */
typedef struct caller {
  int socket;
  size_t bytes;
  tutti_hello hello;
} caller;

typedef struct postman {
  tutti_job *job;
  caller callers[MOST_CALLERS];
  unsigned accepted;
  int accept_failure; /* An errno while a call waits for a file, or else 0. */
  GArray *files;      /* Of struct pollfd: the doorbell, the listener, the callers, then two for each of `watched`. */
  GArray *open_files; /* Those of them that are not -1. */
  GPtrArray *watched; /* Peers. */
} postman;

enum { DOORBELL, LISTENER, FIRST_CALLER, FIRST_PEER = FIRST_CALLER + MOST_CALLERS };

/* Takes as long however many bytes match. */
static bool is_same_token(const tutti_token *a, const tutti_token *b) {
  unsigned difference = 0;
  for (size_t i = 0; i < sizeof a->bytes; i++) difference |= a->bytes[i] ^ b->bytes[i];
  return difference == 0;
}

/* Nothing is read beyond the token until that has proved right. */
static void hear_caller(tutti_job *job, caller *caller) {
  while (caller->bytes < sizeof caller->hello) {
    const size_t goal = caller->bytes < sizeof(tutti_token) ? sizeof(tutti_token) : sizeof caller->hello;
    const ssize_t got = recv(caller->socket, (char *)&caller->hello + caller->bytes, goal - caller->bytes, 0);
    if (got < 0 && tutti_would_block()) return;
    caller->bytes += (size_t)MAX(got, 0);
    if (got <= 0 ||
        (caller->bytes == sizeof(tutti_token) && !is_same_token(&caller->hello.token, &job->self->peer_info.token))) {
      tutti_close(&caller->socket);
      return;
    }
  }
  tutti_welcome(job, &caller->hello, caller->socket);
  caller->socket = -1;
}

/* A member's hello comes with its call, so those that linger and are pushed out are strangers. */
static void accept_callers(postman *self) {
  for (int turn = 0; turn < MOST_CALLERS; turn++) {
    caller new = {.socket = tutti_accept(self->job->listener)};
    if (new.socket < 0) {
      /* Without a spare file, accept() fails even if nobody calls. */
      const int cause = errno;
      const bool is_lacking =
          tutti_is_out_of_files(cause) && poll(&(struct pollfd){self->job->listener, POLLIN, 0}, 1, 0) > 0;
      self->accept_failure = is_lacking ? cause : 0;
      return;
    }
    hear_caller(self->job, &new);
    if (new.socket < 0) continue;
    caller *place = &self->callers[self->accepted++ % MOST_CALLERS];
    tutti_close(&place->socket);
    *place = new;
  }
}

static void watch_file(postman *self, int file, short events) {
  const struct pollfd watched = {file, events, 0};
  g_array_append_val(self->files, watched);
}

static void list_files(postman *self) {
  const tutti_job *job = self->job;
  g_array_set_size(self->files, 0);
  g_ptr_array_set_size(self->watched, 0);
  watch_file(self, job->doorbell, POLLIN);
  watch_file(self, self->accept_failure ? -1 : job->listener, POLLIN);
  for (int i = 0; i < MOST_CALLERS; i++) watch_file(self, self->callers[i].socket, POLLIN);
  for (guint i = 0; i < job->incarnations->len; i++) {
    tutti_peer *peer = job->incarnations->pdata[i];
    if (!peer->is_called || peer->why_lost) continue;
    g_ptr_array_add(self->watched, peer);
    watch_file(self, peer->incoming, POLLIN);
    watch_file(self, peer->outbox.length ? peer->outgoing : -1, POLLOUT);
  }
}

/* poll() refuses more entries than the limit on open files, even if they are unused. Gives an errno, or 0. */
static int poll_files(postman *self, int milliseconds) {
  struct pollfd *files = (struct pollfd *)self->files->data;
  g_array_set_size(self->open_files, 0);
  for (guint i = 0; i < self->files->len; i++)
    if (files[i].fd >= 0) g_array_append_val(self->open_files, files[i]);
  struct pollfd *polled = (struct pollfd *)self->open_files->data;
  if (poll(polled, self->open_files->len, milliseconds) < 0 && errno != EINTR) {
    const int cause = errno == EINVAL ? EMFILE : errno;
    g_usleep((gulong)milliseconds * 1000);
    return cause;
  }
  for (guint i = 0; i < self->files->len; i++)
    if (files[i].fd >= 0) files[i].revents = polled++->revents;
  return 0;
}

static void serve_files(postman *self) {
  const struct pollfd *files = (const struct pollfd *)self->files->data;
  if (files[DOORBELL].revents) eventfd_read(self->job->doorbell, &(eventfd_t){0});
  for (int i = 0; i < MOST_CALLERS; i++)
    if (files[FIRST_CALLER + i].revents) hear_caller(self->job, &self->callers[i]);
  if (files[LISTENER].revents || self->accept_failure) accept_callers(self);
  for (guint i = 0; i < self->watched->len; i++) {
    tutti_peer *peer = self->watched->pdata[i];
    if (files[FIRST_PEER + 2 * i].revents && peer->incoming >= 0) tutti_read_post(self->job, peer);
    /* A socket takes bytes long before it polls as writable. */
    const bool is_leaving = self->job->leave_by_us && !self->job->task.alarm;
    if ((files[FIRST_PEER + 2 * i + 1].revents || is_leaving) && tutti_flush_post(peer) && is_leaving)
      self->job->leave_by_us = tutti_deadline_us(self->job->timeout_seconds);
  }
}

/* Silence counts only during a task, so a process may rest in a debugger between two. */
static void check_on(tutti_job *job, tutti_peer *peer, int64_t now) {
  TUTTI_IN_C_LOCALE;
  const double silence_us = MAX(silent_share * job->timeout_seconds * G_USEC_PER_SEC, LEAST_SILENCE_US);
  if (peer->why_unreachable && peer->incoming < 0 && now - peer->unreachable_since_us > GRACE_US)
    tutti_lose(job, peer,
               g_strdup_printf("%s cannot be reached at %s: %s", tutti_peer_label(peer).text,
                               tutti_address_label(&peer->peer_info.address).text, g_strerror(peer->why_unreachable)));
  else if ((double)(now - peer->quiet_since_us) > silence_us && tutti_task_needs(&job->task, peer))
    tutti_lose(
        job, peer,
        g_strdup_printf("%s has been silent for %.2g s: it is stopped, or %s is cut off", tutti_peer_label(peer).text,
                        silence_us / G_USEC_PER_SEC, tutti_address_label(&peer->peer_info.address).text));
}

/* On a congested link, data may get through while heartbeats do not. */
static bool has_sent_data(tutti_peer *peer) {
  const uint64_t before = peer->traffic_seen;
  peer->traffic_seen = tutti_traffic_from(peer);
  return peer->traffic_seen > before;
}

/* If this thread is very late, it was this process that stood still, and the others' silence proves nothing. */
static void keep_time(postman *self) {
  tutti_job *job = self->job;
  const int64_t now = g_get_monotonic_time();
  const bool is_due = now >= job->next_beat_us, stood_still = now > job->next_beat_us + 2 * job->beat_us + GRACE_US;
  if (is_due) job->next_beat_us = now + job->beat_us;
  for (guint i = 0; i < self->watched->len; i++) {
    tutti_peer *peer = self->watched->pdata[i];
    if (stood_still || (is_due && has_sent_data(peer))) peer->quiet_since_us = now;
    if (is_due && !peer->outbox.length) tutti_post_beat(job, peer);
    check_on(job, peer, now);
  }
  if (is_due) atomic_store(&job->has_copied_data, false);
  if (self->accept_failure) tutti_raise_resource_alarm(job, "cannot accept a connection", self->accept_failure);
}

static bool may_leave(const tutti_job *job) {
  if (!job->leave_by_us) return false;
  for (guint i = 0; i < job->incarnations->len; i++)
    if (((tutti_peer *)job->incarnations->pdata[i])->outbox.length) return g_get_monotonic_time() > job->leave_by_us;
  return true;
}

static void *make_rounds(void *data) {
  tutti_job *job = data;
  g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                    open_files = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
  g_autoptr(GPtrArray) watched = g_ptr_array_new();
  postman self = {job, .files = files, .open_files = open_files, .watched = watched};
  for (int i = 0; i < MOST_CALLERS; i++) self.callers[i].socket = -1;
  pthread_mutex_lock(&job->lock);
  while (!may_leave(job)) {
    list_files(&self);
    const int64_t sleep_us = CLAMP(job->next_beat_us - g_get_monotonic_time(), 0, GRACE_US);
    pthread_mutex_unlock(&job->lock);
    const int failure = poll_files(&self, (int)(sleep_us / 1000) + 1);
    pthread_mutex_lock(&job->lock);
    if (failure) tutti_raise_resource_alarm(job, "cannot poll the connections", failure);
    serve_files(&self);
    keep_time(&self);
  }
  pthread_mutex_unlock(&job->lock);
  for (int i = 0; i < MOST_CALLERS; i++) tutti_close(&self.callers[i].socket);
  return NULL;
}

tutti_error *tutti_postman_start(tutti_job *job) {
  job->next_beat_us = g_get_monotonic_time();
  job->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int failure = job->doorbell < 0 ? errno : 0;
  sigset_t all, former; /* Signals are the embedder's business. */
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &former);
  if (!failure) failure = pthread_create(&job->thread, NULL, make_rounds, job);
  pthread_sigmask(SIG_SETMASK, &former, NULL);
  job->has_thread = !failure;
  return failure
             ? tutti_fail(TUTTI_ERROR_RESOURCE, "cannot start the job's thread: %s", tutti_errno_label(failure).text)
             : NULL;
}

/* Others may yet need what is in the outboxes, unless the task failed. The deadline moves while bytes leave. */
void tutti_postman_stop(tutti_job *job) {
  if (!job->has_thread) return;
  pthread_mutex_lock(&job->lock);
  for (guint i = 0; i < job->incarnations->len; i++) {
    tutti_peer *peer = job->incarnations->pdata[i];
    if (peer->is_called) tutti_post(job, peer, TUTTI_FRAME_GOODBYE, 0, NULL, 0);
  }
  job->leave_by_us = tutti_deadline_us(job->task.alarm ? (double)job->beat_us / G_USEC_PER_SEC : job->timeout_seconds);
  tutti_ring_doorbell(job);
  pthread_mutex_unlock(&job->lock);
  pthread_join(job->thread, NULL);
}
