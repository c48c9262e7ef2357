/* Progress reports: how a process learns where the other processes' devices are. Heartbeats carry the reports of
 * connected peers. The leaders relay the rest on request, so that a long wait opens no new connection. */
#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

/* A shared reference would do, but the thread sanitizer cannot see GLib count it. */
static GBytes *copy_report(const tutti_job *job, const tutti_peer *peer) {
  GBytes *report = tutti_same_epoch(peer->heartbeat.epoch, job->epoch.id) ? peer->heartbeat.report : NULL;
  return report ? g_bytes_new(g_bytes_get_data(report, NULL), g_bytes_get_size(report)) : NULL;
}

void tutti_request_reports(const tutti_process_group *group, const bool *is_wanted, GBytes **out_reports) {
  tutti_job *job = group->job;
  const int64_t asked_us = g_get_monotonic_time();
  TUTTI_LOCK(&job->lock);
  for (int i = 0; i < group->size; i++)
    if (is_wanted[i]) tutti_control_send(job, group->peers[i], TUTTI_CONTROL_PING, 0, NULL, 0);
  for (int i = 0; i < group->size; i++) {
    const tutti_peer *peer = group->peers[i];
    while (is_wanted[i] && !peer->why_lost && peer->heartbeat.received_us < asked_us &&
           g_get_monotonic_time() < asked_us + job->heartbeat_us)
      tutti_await_change(job);
    out_reports[i] = is_wanted[i] ? copy_report(job, peer) : NULL;
  }
}

/* A process asks its leader, and a leader asks the other leaders. */
static void request_relay(const tutti_process_group *group) {
  tutti_job *job = group->job;
  const int64_t now = g_get_monotonic_time();
  const int own_leader = tutti_process_group_leader_of(group, group->self);
  if (now < job->epoch.next_relay_us || tutti_process_group_leader_of(group, 1) == 1) return;
  job->epoch.next_relay_us = now + job->heartbeat_us / 2;
  for (int i = 0; i < group->size; i++)
    if (i != group->self &&
        (own_leader == group->self ? tutti_process_group_leader_of(group, i) == i : i == own_leader))
      tutti_control_send(job, group->peers[i], TUTTI_CONTROL_RELAY_REQUEST, (uint64_t)group->self, NULL, 0);
}

void tutti_latest_reports(const tutti_process_group *group, GBytes **out_reports) {
  TUTTI_LOCK(&group->job->lock);
  request_relay(group);
  for (int i = 0; i < group->size; i++) out_reports[i] = copy_report(group->job, group->peers[i]);
}

/* The peer whose group rank is in the tag, or NULL if the message is from another epoch. */
static tutti_peer *tagged_peer(const tutti_job *job, tutti_control_header header) {
  const tutti_process_group *group = job->epoch.group;
  return group && tutti_same_epoch(header.epoch, job->epoch.id) && header.tag < (uint64_t)group->size
             ? group->peers[header.tag]
             : NULL;
}

/* Another leader gets only the reports of this leader's own followers, so no report travels in a circle. */
void tutti_relay_reports(tutti_job *job, tutti_peer *requester, tutti_control_header request) {
  const tutti_peer *named = tagged_peer(job, request);
  if (!named || named != requester) return;
  const tutti_process_group *group = job->epoch.group;
  const bool is_follower = tutti_process_group_leader_of(group, (int)request.tag) == group->self;
  if (is_follower) request_relay(group);
  if (requester->send_queue.length) return; /* Earlier messages are still queued. */
  for (int i = 0; i < group->size; i++) {
    if (group->peers[i] == requester || !(is_follower || tutti_process_group_leader_of(group, i) == group->self))
      continue;
    g_autoptr(GBytes) report = copy_report(job, group->peers[i]);
    if (report)
      tutti_control_send(job, requester, TUTTI_CONTROL_RELAYED_REPORT, (uint64_t)i, g_bytes_get_data(report, NULL),
                         g_bytes_get_size(report));
  }
}

/* A connected peer's own heartbeats are more recent. */
void tutti_keep_relayed_report(tutti_job *job, tutti_control_header header, const void *body) {
  tutti_peer *peer = tagged_peer(job, header);
  if (!peer || peer == job->self || peer->recv_socket >= 0) return;
  g_clear_pointer(&peer->heartbeat.report, g_bytes_unref);
  peer->heartbeat.epoch = header.epoch;
  peer->heartbeat.report = g_bytes_new(body, header.bytes);
}
