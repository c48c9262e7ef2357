/* How a process learns where the devices of the others are. Heartbeats carry the reports of those that it is connected
 * to. The roots relay the rest on request, so that a long wait opens no connection. */
#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

/* A shared reference would do, but the thread sanitizer cannot see GLib count it. */
static GBytes *copy_report(const tutti_job *job, const tutti_peer *peer) {
  GBytes *report = tutti_same_task(peer->beat.task, job->task.id) ? peer->beat.report : NULL;
  return report ? g_bytes_new(g_bytes_get_data(report, NULL), g_bytes_get_size(report)) : NULL;
}

void tutti_ask_for_reports(const tutti_process_group *process_group, const bool *is_wanted, GBytes **out_reports) {
  tutti_job *job = process_group->job;
  const int64_t asked_us = g_get_monotonic_time();
  pthread_mutex_lock(&job->lock);
  for (int i = 0; i < process_group->size; i++)
    if (is_wanted[i]) tutti_post(job, process_group->members[i], TUTTI_FRAME_ASK, 0, NULL, 0);
  for (int i = 0; i < process_group->size; i++) {
    const tutti_peer *member = process_group->members[i];
    while (is_wanted[i] && !member->why_lost && member->beat.heard_us < asked_us &&
           g_get_monotonic_time() < asked_us + job->beat_us)
      tutti_await_change(job);
    out_reports[i] = is_wanted[i] ? copy_report(job, member) : NULL;
  }
  pthread_mutex_unlock(&job->lock);
}

/* A member asks its root, and a root asks the other roots. */
static void request_relay(const tutti_process_group *process_group) {
  tutti_job *job = process_group->job;
  const int64_t now = g_get_monotonic_time();
  const int own_root = tutti_process_group_root_of(process_group, process_group->self);
  if (now < job->task.next_relay_us || tutti_process_group_root_of(process_group, 1) == 1) return;
  job->task.next_relay_us = now + job->beat_us / 2;
  for (int i = 0; i < process_group->size; i++)
    if (i != process_group->self &&
        (own_root == process_group->self ? tutti_process_group_root_of(process_group, i) == i : i == own_root))
      tutti_post(job, process_group->members[i], TUTTI_FRAME_ASK_RELAY, (uint64_t)process_group->self, NULL, 0);
}

void tutti_latest_reports(const tutti_process_group *process_group, GBytes **out_reports) {
  pthread_mutex_lock(&process_group->job->lock);
  request_relay(process_group);
  for (int i = 0; i < process_group->size; i++)
    out_reports[i] = copy_report(process_group->job, process_group->members[i]);
  pthread_mutex_unlock(&process_group->job->lock);
}

/* The member that the frame's tag names, or NULL if the frame is of another task. */
static tutti_peer *tagged_member(const tutti_job *job, tutti_envelope frame) {
  const tutti_process_group *process_group = job->task.process_group;
  return process_group && tutti_same_task(frame.task, job->task.id) && frame.tag < (uint64_t)process_group->size
             ? process_group->members[frame.tag]
             : NULL;
}

/* Another root gets only the reports of this one's own members, so none travels in a circle. */
void tutti_relay_reports(tutti_job *job, tutti_peer *asker, tutti_envelope request) {
  const tutti_peer *named = tagged_member(job, request);
  if (!named || named != asker) return;
  const tutti_process_group *process_group = job->task.process_group;
  const bool is_own_member = tutti_process_group_root_of(process_group, (int)request.tag) == process_group->self;
  if (is_own_member) request_relay(process_group);
  if (asker->outbox.length) return; /* The link has yet to take what was sent before. */
  for (int i = 0; i < process_group->size; i++) {
    if (process_group->members[i] == asker ||
        !(is_own_member || tutti_process_group_root_of(process_group, i) == process_group->self))
      continue;
    g_autoptr(GBytes) report = copy_report(job, process_group->members[i]);
    if (report)
      tutti_post(job, asker, TUTTI_FRAME_RELAYED, (uint64_t)i, g_bytes_get_data(report, NULL),
                 g_bytes_get_size(report));
  }
}

/* A member's own heartbeats are more recent. */
void tutti_keep_relayed_report(tutti_job *job, tutti_envelope frame, const void *body) {
  tutti_peer *member = tagged_member(job, frame);
  if (!member || member == job->self || member->incoming >= 0) return;
  g_clear_pointer(&member->beat.report, g_bytes_unref);
  member->beat.task = frame.task;
  member->beat.report = g_bytes_new(body, frame.bytes);
}
