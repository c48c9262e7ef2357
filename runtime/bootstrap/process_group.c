/* Creates process groups, and begins and ends their epochs. */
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
                                        tutti_process_group **out_group) {
  if (processes) TUTTI_TRY(check_list(job, processes, count));
  const int size = processes ? count : job->exchange.processes;
  g_autofree tutti_peer **peers = g_new(tutti_peer *, size);
  for (int i = 0; i < size; i++) {
    const int process = processes ? processes[i] : i;
    tutti_job_check_restarted(job, process);
    pthread_mutex_lock(&job->lock);
    peers[i] = job->peers[process];
    pthread_mutex_unlock(&job->lock);
  }
  *out_group = tutti_process_group_of(job, peers, size);
  return NULL;
}

tutti_process_group *tutti_process_group_of(tutti_job *job, tutti_peer *const *peers, int size) {
  tutti_process_group *group = g_malloc0(sizeof *group + (size_t)size * sizeof(tutti_peer *));
  *group = (tutti_process_group){job, &job->epoch, .size = size};
  for (int i = 0; i < size; i++) {
    group->peers[i] = peers[i];
    if (peers[i] == job->self) group->self = i;
    group->id = tutti_hash_int(group->id, peers[i]->peer_info.incarnation);
  }
  return group;
}

bool tutti_is_lost(tutti_job *job, uint64_t incarnation) {
  TUTTI_LOCK(&job->lock);
  return tutti_peer_find(job, incarnation)->why_lost != NULL;
}

static void drop_earlier_messages(tutti_peer *peer, uint64_t group, uint64_t serial) {
  for (GList *next, *each = peer->recv_queue.head; each; each = next) {
    const tutti_epoch_id stamp = ((tutti_control_message *)each->data)->header.epoch;
    next = each->next;
    if (stamp.group != group || stamp.serial >= serial) continue;
    tutti_control_message_free(each->data);
    g_queue_delete_link(&peer->recv_queue, each);
  }
}

/* Drops what earlier epochs left unread, and acts on an abort notice that arrived before this epoch began. */
static void scan_recv_queue(tutti_epoch *epoch, tutti_peer *peer) {
  drop_earlier_messages(peer, epoch->id.group, epoch->id.serial);
  for (const GList *each = peer->recv_queue.head; each; each = each->next) {
    const tutti_control_message *message = each->data;
    if (message->header.kind == TUTTI_CONTROL_ABORT && tutti_same_epoch(message->header.epoch, epoch->id))
      tutti_forward_abort_notice(epoch, message);
  }
}

static uint64_t next_serial(tutti_job *job, uint64_t group) {
  tutti_epoch_id *last = g_hash_table_lookup(job->last_epochs, &group);
  if (!last) g_hash_table_add(job->last_epochs, last = g_memdup2(&(tutti_epoch_id){group, 0}, sizeof *last));
  return ++last->serial;
}

uint64_t tutti_next_serial(tutti_job *job, uint64_t id) {
  TUTTI_LOCK(&job->lock);
  return next_serial(job, id);
}

/* The all-gather's connections span the group. They are opened here, so that an abort notice reaches every process
 * even before the first all-gather. */
void tutti_epoch_start(tutti_epoch *epoch) {
  const tutti_process_group *group = epoch->group;
  const int own_leader = tutti_process_group_leader_of(group, group->self);
  for (int i = 0; i < group->size; i++) {
    const int leader = tutti_process_group_leader_of(group, i);
    if (i == own_leader || (own_leader == group->self && (leader == i || leader == group->self)))
      tutti_control_connect(epoch->job, group->peers[i]);
  }
  for (int i = 0; i < group->size; i++) scan_recv_queue(epoch, group->peers[i]);
  for (int i = 0; i < group->size; i++)
    if (group->peers[i]->why_lost) tutti_abort_epoch_with_loss(epoch, group->peers[i]);
}

tutti_error *tutti_process_group_begin_epoch(const tutti_process_group *group, tutti_wait_limits *limits,
                                             tutti_call_signature call, const _Atomic uint64_t *report,
                                             size_t report_words) {
  tutti_job *job = group->job;
  if (group->size == 1) return NULL;
  TUTTI_LOCK(&job->lock);
  tutti_error_free(job->epoch.failure);
  job->epoch =
      (tutti_epoch){job, group, {group->id, next_serial(job, group->id)}, limits, report, report_words, .call = call};
  tutti_epoch_start(&job->epoch);
  return job->epoch.failure ? tutti_check_aborted(limits) : NULL;
}

/* A data connection may break just before the abort notice that explains why. */
tutti_error *tutti_process_group_root_cause(const tutti_process_group *group, tutti_error *error,
                                            bool *out_is_first_hand) {
  tutti_job *job = group->job;
  *out_is_first_hand = true;
  if (!error || group->size == 1 || tutti_is_from_callback(error)) return error;
  const tutti_code code = tutti_error_code(error);
  const int64_t deadline = g_get_monotonic_time() + job->heartbeat_us;
  TUTTI_LOCK(&job->lock);
  const tutti_epoch *epoch = group->epoch;
  while (code == TUTTI_ERROR_LOST && !epoch->failure && g_get_monotonic_time() < deadline) tutti_await_change(job);
  if (epoch->failure && (code == TUTTI_ERROR_ABORTED || code == TUTTI_ERROR_LOST)) {
    *out_is_first_hand = epoch->is_peer_loss;
    tutti_error_free(error);
    error = tutti_error_copy(epoch->failure);
  }
  return error;
}

/* A dead process's memory stays allocated while anyone maps it. */
static void release_lost_heaps(tutti_job *job) {
  for (guint i = 0; i < job->incarnations->len; i++) {
    tutti_peer *peer = job->incarnations->pdata[i];
    if (peer->why_lost && peer->heap && !peer->heap_users)
      munmap(g_steal_pointer(&peer->heap), peer->peer_info.heap_bytes);
  }
}

void tutti_hold_heaps(tutti_job *job, tutti_peer *const *peers, int count) {
  TUTTI_LOCK(&job->lock);
  for (int i = 0; i < count; i++) peers[i]->heap_users++;
}

void tutti_release_heaps(tutti_job *job, tutti_peer *const *peers, int count) {
  TUTTI_LOCK(&job->lock);
  for (int i = 0; i < count; i++) peers[i]->heap_users--;
  release_lost_heaps(job);
}

tutti_error *tutti_process_group_end_epoch(const tutti_process_group *group, tutti_error *error) {
  tutti_job *job = group->job;
  if (group->size == 1) return error;
  g_autofree char *text =
      error ? g_strdup_printf("%s: %s", tutti_peer_label(job->self).text, tutti_error_message(error)) : NULL;
  TUTTI_LOCK(&job->lock);
  if (error) tutti_abort_epoch(&job->epoch, tutti_error_code(error), text, NULL);
  tutti_take_report(job);
  job->epoch.group = NULL;
  return error;
}
