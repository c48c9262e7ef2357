/* How one process's failure reaches all that work with it. */
#include <string.h>

#include "runtime/bootstrap/control_message.h"
#include "runtime/bootstrap/process_group.h"

bool tutti_task_needs(const tutti_task_state *task, const tutti_peer *peer) {
  for (int i = 0; task->process_group && i < task->process_group->size; i++)
    if (task->process_group->members[i] == peer) return true;
  return false;
}

/* A lost peer is told too: if it was only stopped, it learns why it has been dropped. */
void tutti_raise_alarm(tutti_job *job, tutti_code code, const char *text, const tutti_peer *lost) {
  tutti_task_state *task = &job->task;
  if (!task->process_group || task->alarm) return;
  task->alarm = tutti_error_create(code, text);
  task->is_about_loss = lost != NULL;
  g_autofree char *body = g_strdup_printf("%c%s", code, text);
  for (int i = 0; i < task->process_group->size; i++) {
    tutti_peer *member = task->process_group->members[i];
    if (!member->is_called) continue;
    tutti_post_beat(job, member);
    tutti_post(job, member, TUTTI_FRAME_ALARM, lost ? lost->peer_info.incarnation : 0, body, strlen(body));
  }
  atomic_store(&task->limits->aborted, true);
  pthread_cond_broadcast(&job->changed);
}

void tutti_raise_resource_alarm(tutti_job *job, const char *what, int cause) {
  g_autofree char *text =
      g_strdup_printf("%s: %s: %s", tutti_peer_label(job->self).text, what, tutti_errno_label(cause).text);
  tutti_raise_alarm(job, TUTTI_ERROR_RESOURCE, text, NULL);
}

void tutti_pass_on_alarm(tutti_job *job, const tutti_control_message *alarm) {
  const char *body = g_bytes_get_data(alarm->body, NULL);
  g_autofree char *text = g_strndup(body + 1, alarm->frame.bytes - 1);
  const tutti_peer *lost = tutti_peer_find(job, alarm->frame.tag);
  if (lost == job->self) {
    g_autofree char *reason = text;
    text = g_strconcat("the others have given this process up: ", reason, NULL);
  }
  tutti_raise_alarm(job, (tutti_code)CLAMP(body[0], TUTTI_ERROR_INVALID, TUTTI_ERROR_LOST), text,
                    lost == job->self ? NULL : lost);
}

void tutti_lose(tutti_job *job, tutti_peer *peer, char *why) {
  if (peer->why_lost) {
    g_free(why);
    return;
  }
  if (tutti_task_needs(&job->task, peer)) tutti_raise_alarm(job, TUTTI_ERROR_LOST, why, peer);
  peer->why_lost = why;
  tutti_hang_up(peer);
  pthread_cond_broadcast(&job->changed);
}
