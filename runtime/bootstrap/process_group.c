#include "runtime/bootstrap/process_group.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "runtime/bootstrap/control_message.h"

static tutti_error *check_list(const tutti_job *job, const int *processes, int count) {
  g_autofree bool *is_listed = g_new0(bool, job->exchange.processes);
  for (int i = 0; i < count; i++) {
    if (processes[i] < 0 || processes[i] >= job->exchange.processes)
      return tutti_invalid("expected a process in 0..%d, found %d", job->exchange.processes - 1, processes[i]);
    if (is_listed[processes[i]]) return tutti_invalid("process %d is listed twice", processes[i]);
    is_listed[processes[i]] = true;
  }
  return is_listed[job->exchange.process] ? NULL
                                          : tutti_invalid("this process, %d, is not listed", job->exchange.process);
}

tutti_error *tutti_process_group_create(tutti_job *job, const int *processes, int count,
                                        tutti_process_group **out_process_group) {
  if (processes) TUTTI_TRY(check_list(job, processes, count));
  const int size = processes ? count : job->exchange.processes;
  tutti_process_group *process_group = *out_process_group =
      g_malloc0(sizeof *process_group + (size_t)size * sizeof(tutti_peer *));
  *process_group = (tutti_process_group){job, .size = size};
  for (int i = 0; i < size; i++) {
    const int process = processes ? processes[i] : i;
    tutti_job_look_for(job, process);
    pthread_mutex_lock(&job->lock);
    process_group->members[i] = job->peers[process];
    pthread_mutex_unlock(&job->lock);
    if (process_group->members[i] == job->self) process_group->self = i;
    process_group->name = tutti_hash_int(process_group->name, process_group->members[i]->peer_info.incarnation);
  }
  return NULL;
}

bool tutti_is_lost(tutti_job *job, uint64_t incarnation) {
  pthread_mutex_lock(&job->lock);
  const bool is_lost = tutti_peer_find(job, incarnation)->why_lost != NULL;
  pthread_mutex_unlock(&job->lock);
  return is_lost;
}

/* Drops what earlier tasks left unread, and sounds an alarm that came early. */
static void sort_inbox(tutti_job *job, tutti_peer *member) {
  const tutti_task_id id = job->task.id;
  for (GList *next, *each = member->inbox.head; each; each = next) {
    const tutti_control_message *control_message = each->data;
    next = each->next;
    if (control_message->frame.kind == TUTTI_FRAME_ALARM && tutti_same_task(control_message->frame.task, id))
      tutti_pass_on_alarm(job, control_message);
    if (control_message->frame.task.process_group != id.process_group ||
        control_message->frame.task.serial >= id.serial)
      continue;
    tutti_control_message_free(each->data);
    g_queue_delete_link(&member->inbox, each);
  }
}

static uint64_t next_serial(tutti_job *job, uint64_t process_group) {
  tutti_task_id *last = g_hash_table_lookup(job->serials, &process_group);
  if (!last) g_hash_table_add(job->serials, last = g_memdup2(&(tutti_task_id){process_group, 0}, sizeof *last));
  return ++last->serial;
}

/* The connections of a meeting join all members, so an alarm finds its way even before the first one. */
tutti_error *tutti_process_group_begin(const tutti_process_group *process_group, tutti_wait_limits *limits,
                                       const _Atomic uint64_t *report, size_t report_words) {
  tutti_job *job = process_group->job;
  if (process_group->size == 1) return NULL;
  pthread_mutex_lock(&job->lock);
  tutti_error_free(job->task.alarm);
  g_clear_pointer(&job->task.last_report, g_bytes_unref);
  job->task = (tutti_task_state){process_group,
                                 {process_group->name, next_serial(job, process_group->name)},
                                 limits,
                                 report,
                                 .report_words = report_words};
  const int own_root = tutti_process_group_root_of(process_group, process_group->self);
  for (int i = 0; i < process_group->size; i++) {
    const int root = tutti_process_group_root_of(process_group, i);
    if (i == own_root || (own_root == process_group->self && (root == i || root == process_group->self)))
      tutti_call_peer(job, process_group->members[i]);
    process_group->members[i]->quiet_since_us = g_get_monotonic_time();
  }
  for (int i = 0; i < process_group->size; i++) sort_inbox(job, process_group->members[i]);
  for (int i = 0; i < process_group->size; i++)
    if (process_group->members[i]->why_lost)
      tutti_raise_alarm(job, TUTTI_ERROR_LOST, process_group->members[i]->why_lost, process_group->members[i]);
  const bool has_failed = job->task.alarm != NULL;
  pthread_mutex_unlock(&job->lock);
  return has_failed ? tutti_check_aborted(limits) : NULL;
}

/* A connection for data may break a moment before the news of why. */
tutti_error *tutti_process_group_first_cause(const tutti_process_group *process_group, tutti_error *error,
                                             bool *out_is_first_hand) {
  tutti_job *job = process_group->job;
  *out_is_first_hand = true;
  if (!error || process_group->size == 1 || tutti_is_from_callback(error)) return error;
  const tutti_code code = tutti_error_code(error);
  const int64_t deadline = g_get_monotonic_time() + job->beat_us;
  pthread_mutex_lock(&job->lock);
  while (code == TUTTI_ERROR_LOST && !job->task.alarm && g_get_monotonic_time() < deadline) tutti_await_change(job);
  if (job->task.alarm && (code == TUTTI_ERROR_ABORTED || code == TUTTI_ERROR_LOST)) {
    *out_is_first_hand = job->task.is_about_loss;
    tutti_error_free(error);
    error = tutti_error_create(tutti_error_code(job->task.alarm), tutti_error_message(job->task.alarm));
  }
  pthread_mutex_unlock(&job->lock);
  return error;
}

/* A dead process's memory lasts as long as anyone maps it. No crew that has it will begin a task again. */
static void release_lost_heaps(tutti_job *job) {
  for (guint i = 0; i < job->incarnations->len; i++) {
    tutti_peer *peer = job->incarnations->pdata[i];
    if (peer->why_lost && peer->heap) munmap(g_steal_pointer(&peer->heap), peer->peer_info.heap_bytes);
  }
}

tutti_error *tutti_process_group_end(const tutti_process_group *process_group, tutti_error *error) {
  tutti_job *job = process_group->job;
  if (process_group->size == 1) return error;
  g_autofree char *text =
      error ? g_strdup_printf("%s: %s", tutti_peer_label(job->self).text, tutti_error_message(error)) : NULL;
  pthread_mutex_lock(&job->lock);
  if (error) tutti_raise_alarm(job, tutti_error_code(error), text, NULL);
  job->task.last_report = tutti_task_report(&job->task);
  job->task.process_group = NULL;
  release_lost_heaps(job);
  pthread_mutex_unlock(&job->lock);
  return error;
}
