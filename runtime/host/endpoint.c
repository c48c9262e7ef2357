/* An endpoint is a worker with one rank, and a ticket is an operation. */
#include "runtime/host/endpoint.h"

#include "runtime/host/late_writes.h"

typedef struct endpoint {
  tutti_host_worker worker;
  tutti_host_rank *rank;
  tutti_host_layout layout;
  uint64_t polled_ticks;
  atomic_bool has_large_call; /* Since it was last idle. */
  bool is_cancelled;
} endpoint;

static tutti_error *open_endpoint(tutti_backend *backend, const tutti_endpoint_args *args,
                                  tutti_endpoint **out_endpoint) {
  TUTTI_TRY(tutti_host_reach_peers(args->communicator));
  endpoint *self = g_new0(endpoint, 1);
  tutti_host_worker_init(&self->worker, (tutti_host *)backend, args->limits);
  self->rank = tutti_host_rank_of(args->communicator, args->rank);
  self->layout = (tutti_host_layout){args->node_of, .has_dynamic_root = true, .is_public = true};
  tutti_host_layout_digest(&self->layout, args->communicator->size);
  *out_endpoint = (tutti_endpoint *)self;
  return NULL;
}

static void close_endpoint(tutti_endpoint *opaque) {
  tutti_host_worker_clear(&((endpoint *)opaque)->worker);
  g_free(opaque);
}

static tutti_host_op *create_op(endpoint *self, const tutti_comm_call *call, tutti_host_op *parent) {
  tutti_host_op *op = tutti_host_op_take(&self->worker), **last = &op->children;
  op->call = *call;
  op->rank = self->rank;
  op->layout = &self->layout;
  op->parent = parent;
  op->unfinished = call->transfer_count;
  for (int i = 0; i < call->transfer_count; i++) {
    *last = create_op(self, &call->transfers[i], op);
    last = &(*last)->next;
  }
  *last = NULL;
  if (call->bytes >= TUTTI_LARGE_CALL_BYTES) atomic_store_explicit(&self->has_large_call, true, memory_order_relaxed);
  return op;
}

static tutti_host_op *post_calls(endpoint *self, const tutti_comm_call *calls, int count) {
  tutti_host_op *op = count == 1 ? create_op(self, calls, NULL) : tutti_host_op_take(&self->worker);
  if (count == 1) {
    tutti_host_op_post(&self->worker, op);
    return op;
  }
  op->rank = NULL;
  op->unfinished = count;
  op->is_done = count == 0;
  for (int i = 0; i < count; i++) tutti_host_op_post(&self->worker, create_op(self, &calls[i], op));
  return op;
}

/* A short call does what it can at once, since its peers are waiting for that. */
static tutti_error *enqueue(tutti_endpoint *opaque, const tutti_comm_call *calls, int count, void *stream,
                            tutti_ticket **out_ticket) {
  endpoint *self = (endpoint *)opaque;
  tutti_host_worker *worker = &self->worker;
  if (stream) return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "the host back end has no streams, so expected NULL");
  pthread_mutex_lock(&worker->lock);
  if (!worker->busy) atomic_store_explicit(&self->has_large_call, false, memory_order_relaxed);
  tutti_host_op *op = self->is_cancelled ? NULL : post_calls(self, calls, count);
  if (!atomic_load_explicit(&self->has_large_call, memory_order_relaxed)) tutti_host_worker_progress(worker);
  tutti_error *error = op ? tutti_host_worker_check(worker) : tutti_check_aborted(worker->limits);
  *out_ticket = op && op->is_done ? NULL : (tutti_ticket *)op;
  if (op && op->is_done) tutti_host_op_release(worker, op);
  pthread_mutex_unlock(&worker->lock);
  return error;
}

static tutti_error *poll_ticket(tutti_endpoint *opaque, tutti_ticket *ticket, tutti_poll *out_poll) {
  endpoint *self = (endpoint *)opaque;
  tutti_host_worker *worker = &self->worker;
  tutti_host_op *op = (tutti_host_op *)ticket;
  tutti_host_worker_attend(worker);
  pthread_mutex_lock(&worker->lock);
  if (!op || !op->is_done) tutti_host_worker_progress(worker);
  *out_poll = (tutti_poll){op ? op->is_done : !worker->busy && !self->is_cancelled, worker->ticks != self->polled_ticks,
                           &self->rank->communicator->node->bell, .must_leave = worker->busy != NULL};
  self->polled_ticks = worker->ticks;
  if (op && op->is_done) tutti_host_op_release(worker, op);
  tutti_error *error = out_poll->is_done ? NULL : tutti_host_worker_check(worker);
  pthread_mutex_unlock(&worker->lock);
  return error;
}

static tutti_error *leave(tutti_endpoint *opaque) {
  endpoint *self = (endpoint *)opaque;
  TUTTI_TRY(tutti_host_worker_register(&self->worker));
  tutti_host_worker_leave(&self->worker, atomic_exchange_explicit(&self->has_large_call, false, memory_order_relaxed));
  return NULL;
}

static const tutti_host_op *blocking_op(const endpoint *self, const tutti_host_op *op) {
  const tutti_host_op *first = self->rank->first;
  if (op && op->rank) return op->call.kind >= TUTTI_CALL_SEND || !first ? op : first;
  const tutti_host_op *transfer = tutti_host_pending_transfer(self->rank, op);
  return transfer && (op || !first) ? transfer : first;
}

static tutti_stall stall(tutti_endpoint *opaque, tutti_ticket *ticket) {
  endpoint *self = (endpoint *)opaque;
  pthread_mutex_lock(&self->worker.lock);
  const tutti_host_op *op = blocking_op(self, (tutti_host_op *)ticket),
                      *child = op && op->unfinished ? tutti_host_pending_transfer(self->rank, op) : NULL;
  const tutti_stall found =
      op ? (tutti_stall){op->call.summary, (child ? child : op)->awaited_rank} : (tutti_stall){.awaited_rank = -1};
  pthread_mutex_unlock(&self->worker.lock);
  return found;
}

static void cancel(tutti_endpoint *opaque) {
  endpoint *self = (endpoint *)opaque;
  pthread_mutex_lock(&self->worker.lock);
  tutti_host_break(self->rank->communicator);
  if (!self->is_cancelled) tutti_host_prevent_late_writes(self->rank);
  self->is_cancelled = true;
  pthread_mutex_unlock(&self->worker.lock);
  tutti_host_worker_cancel(&self->worker);
}

static tutti_error *allocate(tutti_endpoint *opaque, int64_t bytes, void **out_address, void **out_handle) {
  tutti_host_pool pool = tutti_host_pool_create(((endpoint *)opaque)->worker.host);
  tutti_error *error = tutti_host_alloc(&pool, bytes, out_address);
  if (error) tutti_host_pool_clear(&pool);
  *out_handle = error ? NULL : g_memdup2(&pool, sizeof pool);
  return error;
}

static void free_region(G_GNUC_UNUSED tutti_backend *backend, void *handle) {
  tutti_host_pool_clear(handle);
  g_free(handle);
}

const tutti_endpoint_ops tutti_host_endpoint_ops = {
    .open = open_endpoint,
    .close = close_endpoint,
    .enqueue = enqueue,
    .poll = poll_ticket,
    .leave = leave,
    .stall = stall,
    .cancel = cancel,
    .allocate = allocate,
    .free_region = free_region,
};
