/* Posts, advances and completes a worker's operations. */
#include "base/float_mode.h"
#include "runtime/host/operation.h"
#include "runtime/transport/shared_heap.h"
#include "tutti/text.h"

void tutti_host_worker_init(tutti_host_worker *worker, tutti_host *host, const tutti_wait_limits *limits) {
  *worker = (tutti_host_worker){host, limits, PTHREAD_MUTEX_INITIALIZER, .arena = tutti_arena_create()};
}

static void forget_operations(tutti_host_rank *rank) {
  tutti_host_break(rank->communicator);
  for (tutti_host_op *op = rank->first; op; op = op->next) g_clear_pointer(&op->temporary, g_free);
  g_clear_pointer(&rank->messages, tutti_host_messages_free);
  rank->first = NULL;
  rank->worker = NULL;
}

void tutti_host_worker_cancel(tutti_host_worker *worker) {
  pthread_mutex_lock(&worker->lock);
  for (; worker->busy; worker->busy = worker->busy->next_busy) forget_operations(worker->busy);
  pthread_mutex_unlock(&worker->lock);
}

void tutti_host_worker_clear(tutti_host_worker *worker) {
  tutti_host_worker_unregister(worker);
  tutti_host_worker_cancel(worker);
  tutti_error_free(worker->failure);
  tutti_arena_free(worker->arena);
  pthread_mutex_destroy(&worker->lock);
}

tutti_host_op *tutti_host_op_take(tutti_host_worker *worker) {
  tutti_host_op *op = worker->spare;
  if (!op) return tutti_arena_new(worker->arena, tutti_host_op, 1);
  worker->spare = op->next;
  op->parent = NULL;
  return op;
}

void tutti_host_op_release(tutti_host_worker *worker, tutti_host_op *op) {
  op->next = worker->spare;
  worker->spare = op;
}

tutti_error *tutti_host_op_allocate(tutti_host_op *op, int64_t bytes) {
  op->temporary = g_try_malloc((gsize)bytes + 1);
  return op->temporary ? NULL
                       : tutti_fail(TUTTI_ERROR_RESOURCE, "no memory for a temporary buffer of %s",
                                    tutti_bytes_label(bytes).text);
}

static void fail(tutti_host_worker *worker, tutti_error *error) {
  if (worker->failure)
    tutti_error_free(error);
  else
    worker->failure = error;
}

void tutti_host_op_post(tutti_host_worker *worker, tutti_host_op *op) {
  tutti_host_rank *rank = op->rank;
  if (!rank->worker) {
    rank->worker = worker;
    rank->next_busy = worker->busy;
    worker->busy = rank;
  }
  op->is_done = false;
  op->next = NULL;
  if (op->call.kind >= TUTTI_CALL_SEND) {
    fail(worker, tutti_host_post_transfer(op));
    return;
  }
  op->stage = TUTTI_STAGE_BEGIN;
  op->has_call = !op->next_pass;
  op->awaited_rank = -1;
  *(rank->first ? &rank->last->next : &rank->first) = op;
  rank->last = op;
}

/* A group has no rank, and is complete with its last child. */
void tutti_host_op_complete(tutti_host_op *op) {
  tutti_host_op *parent = op->parent;
  op->is_done = true;
  if (!parent) return;
  tutti_host_op_release(op->rank->worker, op);
  if (--parent->unfinished == 0 && !parent->rank) parent->is_done = true;
}

static tutti_error *progress_rank(tutti_host_rank *rank, bool *progressed) {
  if (!tutti_host_is_intact(rank->communicator)) return NULL; /* The abort notice follows. */
  tutti_host_op *op = rank->first;
  if (op) {
    tutti_error *error = tutti_host_progress_collective(op, progressed);
    if (error || op->other_signature) rank->worker->failed_op = op;
    TUTTI_TRY(error);
  }
  return rank->messages ? tutti_host_progress_transfers(rank, progressed) : NULL;
}

static bool progress_all(tutti_host_worker *worker) {
  bool any_progressed = false;
  for (tutti_host_rank **place = &worker->busy; *place && !worker->failure;) {
    tutti_host_rank *rank = *place;
    bool progressed = false;
    worker->failure = progress_rank(rank, &progressed);
    if (progressed) tutti_bell_ring(&rank->communicator->node->bell);
    any_progressed |= progressed;
    if (rank->first || worker->failure || (rank->messages && tutti_host_has_transfers(rank))) {
      place = &rank->next_busy;
    } else {
      *place = rank->next_busy;
      rank->worker = NULL;
    }
  }
  worker->ticks += any_progressed;
  return any_progressed;
}

bool tutti_host_worker_progress(tutti_host_worker *worker) {
  if (!worker->busy) return false;
  if (tutti_has_default_float_mode()) return progress_all(worker);
  TUTTI_IN_DEFAULT_FLOAT_MODE;
  return progress_all(worker);
}

tutti_error *tutti_host_worker_check(const tutti_host_worker *worker) { return tutti_error_copy(worker->failure); }

/* A rank that fails waits for these accesses: in tutti_host_break(), or for other processes in late_writes.c. */
bool tutti_host_begin_access(tutti_host_rank *rank) {
  if (rank->communicator->local_count > 1) atomic_store(&rank->is_accessing_peers, true);
  if (rank->communicator->spans_heaps)
    atomic_fetch_add(&tutti_own_heap_header(rank->communicator->conn_set->job)->accesses, 1);
  if (tutti_host_is_intact(rank->communicator)) return true;
  tutti_host_end_access(rank);
  return false;
}

void tutti_host_end_access(tutti_host_rank *rank) {
  if (rank->communicator->spans_heaps)
    atomic_fetch_sub(&tutti_own_heap_header(rank->communicator->conn_set->job)->accesses, 1);
  atomic_store_explicit(&rank->is_accessing_peers, false, memory_order_release);
}
