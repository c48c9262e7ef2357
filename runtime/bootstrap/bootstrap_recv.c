/* What comes in from other processes. */
#include <string.h>

#include "runtime/bootstrap/control_message.h"

enum { READ_BYTES = 256 << 10 };

static tutti_control_message *keep(tutti_job *job, tutti_peer *peer, tutti_control_message control_message) {
  g_queue_push_tail(&peer->inbox, g_memdup2(&control_message, sizeof control_message));
  pthread_cond_broadcast(&job->changed);
  return peer->inbox.tail->data;
}

/* An unknown incarnation that has the token is a restarted process, so the one before it is gone. */
static tutti_peer *recognize(tutti_job *job, const tutti_peer_info *peer_info) {
  if (peer_info->version != TUTTI_JOB_VERSION ||
      memcmp(peer_info->settings, job->self->peer_info.settings, sizeof peer_info->settings) != 0 ||
      peer_info->process < 0 || peer_info->process >= job->exchange.processes ||
      peer_info->process == job->self->peer_info.process)
    return NULL;
  tutti_peer *peer = tutti_peer_find(job, peer_info->incarnation), *former = job->peers[peer_info->process];
  if (peer) return peer->why_lost || peer == job->self ? NULL : peer;
  tutti_lose(job, former, g_strdup_printf("%s has been restarted", tutti_peer_label(former).text));
  return tutti_peer_add(job, peer_info);
}

void tutti_welcome(tutti_job *job, const tutti_hello *hello, int socket) {
  tutti_peer *peer = recognize(job, &hello->caller);
  if (!peer || (!hello->wire && peer->incoming >= 0)) {
    tutti_close(&socket);
  } else if (hello->wire) {
    keep(job, peer, (tutti_control_message){{TUTTI_FRAME_CONTROL_MESSAGE, 0, hello->task, hello->wire}, NULL, socket});
  } else {
    peer->incoming = socket;
    tutti_call_peer(job, peer);
  }
}

static void hear_alarm(tutti_job *job, tutti_peer *peer, const tutti_control_message *alarm) {
  if (tutti_same_task(alarm->frame.task, job->task.id)) tutti_pass_on_alarm(job, alarm);
  tutti_peer *lost = tutti_peer_find(job, alarm->frame.tag);
  if (!lost) return;
  g_autofree char *raw = g_strndup((const char *)g_bytes_get_data(alarm->body, NULL) + 1, alarm->frame.bytes - 1);
  g_autofree char *text = tutti_printable(raw);
  if (lost == job->self)
    tutti_lose(job, peer, g_strdup_printf("%s has given this process up: %s", tutti_peer_label(peer).text, text));
  else
    tutti_lose(job, lost, g_steal_pointer(&text));
}

static void note_distance(tutti_peer *peer, int distance) {
  peer->distance = distance;
  if (distance < TUTTI_FAR_FROM_WORK) peer->near_work_us = peer->quiet_since_us;
}

/* A change is passed on at once, or it would take a heartbeat for each process in a chain of waits. */
static void hear_beat(tutti_job *job, tutti_peer *peer, tutti_envelope frame, const guint8 *body) {
  const int distance = (int)MIN(frame.tag, TUTTI_FAR_FROM_WORK);
  if (peer == job->task.awaited && distance != peer->distance)
    job->next_beat_us = MIN(job->next_beat_us, peer->quiet_since_us);
  note_distance(peer, distance);
  g_clear_pointer(&peer->beat.report, g_bytes_unref);
  peer->beat = (tutti_beat){frame.task, g_bytes_new(body, frame.bytes), peer->quiet_since_us};
  pthread_cond_broadcast(&job->changed);
}

/* Gives false if the frame makes no sense. */
static bool handle(tutti_job *job, tutti_peer *peer, tutti_envelope frame, const guint8 *body) {
  switch (frame.kind) {
    case TUTTI_FRAME_CONTROL_MESSAGE:
      keep(job, peer, (tutti_control_message){frame, g_bytes_new(body, frame.bytes), -1});
      return true;
    case TUTTI_FRAME_ASK: tutti_post_beat(job, peer); return true;
    case TUTTI_FRAME_BEAT: hear_beat(job, peer, frame, body); return true;
    case TUTTI_FRAME_ASK_RELAY: tutti_relay_reports(job, peer, frame); return true;
    case TUTTI_FRAME_RELAYED: tutti_keep_relayed_report(job, frame, body); return true;
    case TUTTI_FRAME_ALARM:
      if (frame.bytes)
        hear_alarm(job, peer, keep(job, peer, (tutti_control_message){frame, g_bytes_new(body, frame.bytes), -1}));
      return frame.bytes > 0;
    case TUTTI_FRAME_GOODBYE: /* No alarm: it may well have done its part of the task. */
      peer->why_lost = g_strdup_printf("%s has left the job", tutti_peer_label(peer).text);
      tutti_hang_up(peer);
      pthread_cond_broadcast(&job->changed);
      return true;
    default: return false;
  }
}

/* The bytes of a letter stand in for the heartbeats that are queued behind it. */
static void handle_whole_frames(tutti_job *job, tutti_peer *peer) {
  GByteArray *unread = peer->unread;
  guint used = 0;
  for (tutti_envelope frame; !peer->why_lost && unread->len - used >= sizeof frame;
       used += (guint)sizeof frame + frame.bytes) {
    memcpy(&frame, unread->data + used, sizeof frame);
    if (frame.kind == TUTTI_FRAME_CONTROL_MESSAGE) note_distance(peer, 0);
    if (frame.bytes <= TUTTI_LONGEST_FRAME && unread->len - used - sizeof frame < frame.bytes) break;
    if (frame.bytes > TUTTI_LONGEST_FRAME || !handle(job, peer, frame, unread->data + used + sizeof frame))
      tutti_lose(job, peer, g_strdup_printf("%s sent a message that makes no sense", tutti_peer_label(peer).text));
  }
  g_byte_array_remove_range(unread, 0, peer->why_lost ? unread->len : used);
}

/* Memory grows only with what has come, whatever length a frame claims. */
void tutti_read_post(tutti_job *job, tutti_peer *peer) {
  const guint had = peer->unread->len;
  const ssize_t got =
      recv(peer->incoming, g_byte_array_set_size(peer->unread, had + READ_BYTES)->data + had, READ_BYTES, 0);
  const bool has_ended = got == 0 || (got < 0 && !tutti_would_block());
  g_byte_array_set_size(peer->unread, had + (guint)MAX(got, 0));
  if (has_ended) tutti_lose(job, peer, g_strdup_printf("%s has died", tutti_peer_label(peer).text));
  if (got <= 0) return;
  peer->quiet_since_us = g_get_monotonic_time();
  handle_whole_frames(job, peer);
}
