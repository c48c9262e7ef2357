#include "runtime/bootstrap/control_message.h"

#include <string.h>
#include <sys/eventfd.h>

void tutti_control_message_free(void *data) {
  tutti_control_message *control_message = data;
  g_clear_pointer(&control_message->body, g_bytes_unref);
  tutti_close(&control_message->socket);
  g_free(control_message);
}

void tutti_ring_doorbell(const tutti_job *job) { eventfd_write(job->doorbell, 1); }

static void stop_sending(tutti_peer *peer) {
  tutti_close(&peer->outgoing);
  g_queue_clear_full(&peer->outbox, (GDestroyNotify)g_bytes_unref);
}

void tutti_hang_up(tutti_peer *peer) {
  stop_sending(peer);
  tutti_close(&peer->incoming);
}

static void note_unreachable(tutti_peer *peer) {
  peer->why_unreachable = errno;
  peer->unreachable_since_us = g_get_monotonic_time();
  stop_sending(peer);
}

bool tutti_flush_post(tutti_peer *peer) {
  bool has_sent = false;
  while (peer->outbox.length) {
    size_t bytes;
    const char *data = g_bytes_get_data(peer->outbox.head->data, &bytes);
    const ssize_t sent = send(peer->outgoing, data + peer->sent_bytes, bytes - peer->sent_bytes, MSG_NOSIGNAL);
    if (sent < 0 && !tutti_would_block()) note_unreachable(peer);
    has_sent |= sent > 0;
    if (sent < 0 || (peer->sent_bytes += (size_t)sent) < bytes) break;
    g_bytes_unref(g_queue_pop_head(&peer->outbox));
    peer->sent_bytes = 0;
  }
  return has_sent;
}

void tutti_call_peer(tutti_job *job, tutti_peer *peer) {
  if (peer->is_called || peer->why_lost || peer == job->self) return;
  peer->outgoing = tutti_dial(&peer->peer_info.address);
  if (peer->outgoing < 0 && tutti_is_out_of_files(errno)) {
    tutti_raise_resource_alarm(job, "cannot open a connection", errno); /* The peer is not to blame. */
    return;
  }
  peer->is_called = true;
  peer->quiet_since_us = g_get_monotonic_time();
  const tutti_hello hello = {peer->peer_info.token, .caller = job->self->peer_info};
  if (peer->outgoing < 0)
    note_unreachable(peer);
  else
    g_queue_push_tail(&peer->outbox, g_bytes_new(&hello, sizeof hello));
  tutti_flush_post(peer);
  tutti_ring_doorbell(job);
}

void tutti_post(tutti_job *job, tutti_peer *peer, tutti_frame_kind kind, uint64_t tag, const void *body, size_t bytes) {
  tutti_call_peer(job, peer);
  if (peer->outgoing < 0) return;
  tutti_envelope *frame = g_malloc(sizeof *frame + bytes);
  *frame = (tutti_envelope){kind, (uint32_t)bytes, job->task.id, tag};
  if (bytes) memcpy(frame + 1, body, bytes);
  g_queue_push_tail(&peer->outbox, g_bytes_new_take(frame, sizeof *frame + bytes));
  tutti_flush_post(peer);
  if (peer->outbox.length || peer->outgoing < 0) tutti_ring_doorbell(job);
}

GBytes *tutti_task_report(const tutti_task_state *task) {
  if (!task->process_group) return task->last_report ? g_bytes_ref(task->last_report) : g_bytes_new(NULL, 0);
  uint64_t *words = g_new(uint64_t, task->report_words);
  for (size_t i = 0; i < task->report_words; i++)
    words[i] = atomic_load_explicit(&task->report[i], memory_order_acquire);
  return g_bytes_new_take(words, task->report_words * sizeof *words);
}

/* Only a cycle of waits can make it as large as the job. */
static int distance_from_work(const tutti_job *job) {
  const tutti_task_state *task = &job->task;
  if (!task->process_group) return atomic_load(&job->has_copied_data) ? 0 : TUTTI_FAR_FROM_WORK;
  if (!task->awaited) return 0;
  return task->awaited->distance < job->exchange.processes ? task->awaited->distance + 1 : TUTTI_FAR_FROM_WORK;
}

void tutti_post_beat(tutti_job *job, tutti_peer *peer) {
  g_autoptr(GBytes) report = tutti_task_report(&job->task);
  tutti_post(job, peer, TUTTI_FRAME_BEAT, (uint64_t)distance_from_work(job), g_bytes_get_data(report, NULL),
             g_bytes_get_size(report));
}
