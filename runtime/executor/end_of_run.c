/* Ends a run with one small all-reduce among the processes, so that none reports success unless all have finished and
 * agree. It has the two levels of the bootstrap all-gather, and so needs no other connections.
 *
 * Each set of values that must be equal enters a checksum with weights that add up to 0. Only if the total is not 0, or
 * if the run was timed or traced, do the processes exchange their whole tables. */
#include "runtime/executor/executable.h"

enum { MESSAGE_BYTES = 128 };

typedef struct outcome {
  uint64_t checksum, slowest_ns;
} outcome;

/* A process that this one exchanges outcomes with. */
typedef struct partner {
  bool is_leader;
  outcome theirs;
  tutti_host_op send, receive;
} partner;

struct tutti_run_end {
  tutti_own_clique clique;
  tutti_host_worker worker;
  bool is_leader;
  int partner_count;
  partner *partners;
  uint64_t *weights; /* By local device, then by clique request. */
};

static uint64_t weight_of(uint64_t set, int member, int size) {
  return (tutti_hash_int(set, 1) | 1) * (member ? 1 : 1 - (uint64_t)size);
}

static void weigh_cliques(const tutti_executable *executable, uint64_t *weights) {
  const guint requests = executable->requests->len;
  for (guint request = 0; request < requests; request++) {
    const tutti_groups *groups = g_array_index(executable->requests, tutti_clique_request, request).groups;
    for (int group = 0; group < groups->count; group++)
      for (int rank = 0, size = tutti_group_size(groups, group); rank < size; rank++) {
        const int device = executable->device_of[tutti_group(groups, group)[rank]];
        if (tutti_is_local_device(executable, device))
          weights[(size_t)(device - executable->local.first) * requests + request] =
              weight_of((uint64_t)(request + 1) << 32 | (uint64_t)group, rank, size);
      }
  }
}

static tutti_error *connect_partners(tutti_executable *executable, tutti_run_end *self) {
  const tutti_process_group *group = executable->process_group;
  tutti_host_rank *rank = tutti_host_rank_of(self->clique.communicator, group->self);
  const int own_leader = tutti_process_group_leader_of(group, group->self);
  g_autoptr(GArray) partners = g_array_new(FALSE, FALSE, sizeof(partner));
  self->is_leader = own_leader == group->self;
  for (int i = 0; i < group->size; i++) {
    const int leader = tutti_process_group_leader_of(group, i);
    if (i == group->self || !(self->is_leader ? leader == i || leader == group->self : i == own_leader)) continue;
    const partner each = {
        leader == i, .send = {{TUTTI_CALL_SEND, .type = TUTTI_U8, .peer = i, .bytes = sizeof(outcome)}, .rank = rank},
        .receive = {{TUTTI_CALL_RECV, .type = TUTTI_U8, .peer = i, .bytes = sizeof(outcome)}, .rank = rank}};
    g_array_append_val(partners, each);
    TUTTI_TRY(tutti_host_connect_peer(rank, i));
  }
  self->partner_count = (int)partners->len;
  self->partners = tutti_arena_keep(executable->arena, partners);
  return tutti_host_await_links(self->clique.communicator);
}

tutti_error *tutti_run_end_create(tutti_executable *executable) {
  const tutti_process_group *group = executable->process_group;
  if (group->size == 1) return NULL;
  tutti_run_end *self = executable->run_end = tutti_arena_new(executable->arena, tutti_run_end, 1);
  tutti_host_worker_init(&self->worker, (tutti_host *)executable->runtime->host, &executable->limits);
  self->weights =
      tutti_arena_new(executable->arena, uint64_t,
                      (size_t)(executable->local.end - executable->local.first) * executable->requests->len);
  weigh_cliques(executable, self->weights);
  g_autofree int *ids = g_new(int, group->size);
  for (int i = 0; i < group->size; i++) ids[i] = -1; /* Its traffic is no device's progress. */
  TUTTI_TRY(
      tutti_own_clique_open(executable, executable->runtime->host, group->size, ids, group->peers, &self->clique));
  self->clique.communicator->message_bytes = MESSAGE_BYTES;
  return connect_partners(executable, self);
}

void tutti_run_end_free(tutti_executable *executable) {
  if (!executable->run_end) return;
  tutti_host_worker_clear(&executable->run_end->worker);
  tutti_own_clique_close(executable, &executable->run_end->clique);
}

/* A process that has left may have sent its outcome first, on another connection. */
static tutti_error *check_partner(const tutti_executable *executable, tutti_peer *peer, int64_t *since_us) {
  tutti_job *job = executable->runtime->job;
  TUTTI_LOCK(&job->lock);
  job->epoch.awaited = peer;
  const bool may_be_on_its_way = peer->has_left && g_get_monotonic_time() < peer->quiet_since_us + job->heartbeat_us;
  tutti_error *error = tutti_check_same_call(executable->process_group);
  if (!error && !may_be_on_its_way) error = tutti_check_awaited(&job->epoch, peer, since_us);
  return error;
}

static tutti_error *await_op(const tutti_executable *executable, const tutti_host_op *op) {
  tutti_run_end *self = executable->run_end;
  for (tutti_wait wait = {.bell = &self->clique.communicator->node->bell}; !op->is_done;) {
    tutti_host_worker_progress(&self->worker);
    if (op->is_done) break;
    TUTTI_TRY(tutti_host_worker_check(&self->worker));
    if (tutti_wait_spin(&wait, &executable->limits)) continue;
    TUTTI_TRY(check_partner(executable, executable->process_group->peers[op->call.peer], &wait.progress_us));
    tutti_wait_pause(&wait);
  }
  return NULL;
}

static tutti_error *send_to(const tutti_executable *executable, bool leaders, const outcome *own) {
  tutti_run_end *self = executable->run_end;
  for (partner *each = self->partners; each < self->partners + self->partner_count; each++) {
    if (each->is_leader != leaders) continue;
    each->send.call.input = (const char *)own;
    tutti_host_op_post(&self->worker, &each->send);
    TUTTI_TRY(await_op(executable, &each->send));
  }
  return NULL;
}

static tutti_error *add_from(const tutti_executable *executable, bool leaders, outcome *total) {
  tutti_run_end *self = executable->run_end;
  for (partner *each = self->partners; each < self->partners + self->partner_count; each++) {
    if (each->is_leader != leaders) continue;
    each->receive.call.output = (char *)&each->theirs;
    tutti_host_op_post(&self->worker, &each->receive);
    TUTTI_TRY(await_op(executable, &each->receive));
    *total = (outcome){total->checksum + each->theirs.checksum, MAX(total->slowest_ns, each->theirs.slowest_ns)};
  }
  return NULL;
}

static tutti_error *all_reduce(const tutti_executable *executable, outcome *total) {
  TUTTI_TRY(add_from(executable, false, total));
  TUTTI_TRY(send_to(executable, true, total));
  if (!executable->run_end->is_leader) *total = (outcome){0};
  TUTTI_TRY(add_from(executable, true, total));
  return send_to(executable, false, total);
}

static uint64_t own_checksum(const tutti_executable *executable) {
  const tutti_process_group *group = executable->process_group;
  const uint64_t *weight = executable->run_end->weights;
  uint64_t checksum =
      weight_of(0, group->self, group->size) * tutti_hash_bytes(0, &group->epoch->call, sizeof group->epoch->call);
  for (int i = executable->local.first; i < executable->local.end; i++)
    for (guint request = 0; request < executable->requests->len; request++) {
      const tutti_op_count *op_count = &executable->devices[i].progress->op_counts[request];
      checksum += *weight++ * tutti_hash_int(op_count->hash, op_count->count);
    }
  return checksum;
}

tutti_error *tutti_end_run(tutti_executable *executable, int64_t began_ns, uint64_t *out_slowest_ns) {
  outcome total = {0};
  for (int i = executable->local.first; i < executable->local.end; i++)
    total.slowest_ns = MAX(total.slowest_ns, executable->devices[i].progress->elapsed_ns);
  if (executable->run_end) {
    total.checksum = own_checksum(executable);
    TUTTI_TRY(all_reduce(executable, &total));
  }
  *out_slowest_ns = total.slowest_ns;
  if (executable->run_end && !total.checksum && !executable->devices->timers && !executable->devices->recording)
    return NULL;
  if (total.checksum) TUTTI_TRY(tutti_compare_calls(executable->process_group));
  TUTTI_TRY(tutti_share_results(executable, began_ns));
  return tutti_check_agreement(executable, NULL);
}
