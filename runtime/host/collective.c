/* Takes a collective through its stages: it compares the ranks' posts, picks a task, and runs that. */
#include <string.h>

#include "runtime/host/operation.h"
#include "runtime/host/small_fast_path.h"
#include "runtime/transport/shared_heap.h"

enum { CACHE_LINE = 64 };

static bool may_access_peers(const tutti_host_op *op) {
  const tutti_choice choice = op->call.choices[true];
  return op->call.kind == TUTTI_CALL_STEPS && choice.protocol == TUTTI_SIMPLE && op->rank->communicator->size > 1 &&
         tutti_algorithm_is_direct(choice.algorithm) &&
         !(op->layout->is_public && op->rank->communicator->conn_set->has_network);
}

/* Otherwise every buffer is within reach, and a rank reads only the posts of the ranks whose buffers it accesses. */
static bool reads_all_posts(const tutti_host_op *op) {
  return op->layout->is_public || op->rank->communicator->spans_heaps;
}

static bool is_in_heap(const tutti_host_op *op, const char *buffer) {
  const tutti_job *job = op->rank->communicator->conn_set->job;
  return !buffer || (tutti_heap_holds(job->self, (uintptr_t)buffer, 1) && !tutti_heap_may_be_detached(job, buffer));
}

/* Peers cannot reach private memory, and must not read a buffer that its owner overwrites meanwhile. */
static bool needs_fifos(const tutti_host_op *op) {
  const tutti_communicator *communicator = op->rank->communicator;
  char *const *buffers = op->args.buffers;
  const bool reads_what_it_writes =
      op->call.op == TUTTI_ALL_TO_ALL ||
      (op->call.op == TUTTI_ALL_REDUCE && op->call.choices[true].algorithm == TUTTI_ONE_SHOT);
  const bool is_private =
      communicator->spans_heaps && !(is_in_heap(op, buffers[TUTTI_INPUT]) && is_in_heap(op, buffers[TUTTI_OUTPUT]));
  return is_private || (op->layout->is_public && reads_what_it_writes && buffers[TUTTI_INPUT] == buffers[TUTTI_OUTPUT]);
}

static void post(tutti_host_op *op) {
  tutti_host_rank *rank = op->rank;
  tutti_post *own = &rank->communicator->node->mailboxes[rank->index].posts[++rank->post_count % 2];
  op->needs_fifos = needs_fifos(op);
  op->has_posted = true;
  op->posts_read = 0;
  atomic_store_explicit(&own->signature, (uint32_t)op->call.signature, memory_order_relaxed);
  atomic_store_explicit(&own->needs_fifos, op->needs_fifos, memory_order_relaxed);
  for (int i = 0; i < 2; i++)
    atomic_store_explicit(&own->buffers[i], (uintptr_t)op->args.buffers[i], memory_order_relaxed);
  atomic_store_explicit(&own->number, rank->post_count, memory_order_release);
}

static bool read_post(tutti_host_op *op, tutti_peer_view *view) {
  const uint64_t number = op->rank->post_count;
  const tutti_post *theirs = &view->mailbox->posts[number % 2];
  op->awaited_rank = view->rank;
  if (atomic_load_explicit(&theirs->number, memory_order_acquire) != number) return false;
  const uint32_t signature = atomic_load_explicit(&theirs->signature, memory_order_relaxed);
  if (signature != (uint32_t)op->call.signature) return op->other_signature = signature | 1, false;
  op->needs_fifos |= atomic_load_explicit(&theirs->needs_fifos, memory_order_relaxed);
  for (int i = 0; i < 2; i++)
    view->buffers[i] =
        GSIZE_TO_POINTER(atomic_load_explicit(&theirs->buffers[i], memory_order_relaxed) + (uint64_t)view->shift);
  return true;
}

static bool read_posts(tutti_host_op *op) {
  const bool reads_all = reads_all_posts(op);
  for (const int count = reads_all ? op->rank->neighbour_count : op->task->handshake.sources; op->posts_read < count;
       op->posts_read++) {
    const int i = op->posts_read;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): with no list of neighbours, their count is 0. */
    if (!read_post(op, reads_all ? op->rank->neighbours[i] : op->task->handshake.ends[i].link)) return false;
  }
  return true;
}

static inline tutti_error *find_task(tutti_host_op *op, const tutti_host_variant *variant, int root) {
  const uint64_t key = tutti_host_schedule_key(op->layout, variant);
  const tutti_host_schedule *const *recent = &op->rank->recent[key % TUTTI_RECENT_SCHEDULES];
  if (!*recent || (*recent)->key != key) TUTTI_TRY(tutti_host_find_schedule(op->rank, op->layout, variant));
  const tutti_root_classes *classes = &(*recent)->classes;
  op->task = (*recent)->tasks + (classes->count > 1 ? tutti_root_class_of(classes, root) : 0);
  return NULL;
}

static tutti_error *choose_task(tutti_host_op *op, bool has_peer_access) {
  const tutti_comm_call *call = &op->call;
  const tutti_host_variant variant = {call->op == TUTTI_RAGGED_ALL_TO_ALL ? TUTTI_ALL_TO_ALL : call->op,
                                      tutti_host_adapt_choice(op->rank->communicator, call->choices[has_peer_access]),
                                      has_peer_access};
  TUTTI_TRY(find_task(op, &variant, call->peer));
  tutti_coll_args *args = &op->args;
  args->chunk_bytes = op->table ? op->table->longest_bytes
                                : tutti_chunk_bytes(call->op, args->total_bytes, op->task->chunks, CACHE_LINE);
  op->is_direct = has_peer_access;
  return NULL;
}

static void set_args(tutti_host_op *op) {
  const tutti_comm_call *call = &op->call;
  const tutti_host *host = op->rank->communicator->host;
  const int64_t ranks = op->rank->communicator->size;
  const int64_t smaller =
      call->op == TUTTI_ALL_GATHER || call->op == TUTTI_REDUCE_SCATTER ? call->bytes : call->bytes * ranks;
  const bool scales = call->scale.before != 1 || call->scale.after != 1;
  op->args = (tutti_coll_args){.buffers = {(char *)call->input, call->output},
                               .total_bytes = call->bytes,
                               .table = op->table,
                               .reduce = host->reduce_kernels[call->type][call->reducer],
                               .copy = host->copy_kernel,
                               .scaled_sum = scales ? tutti_scaled_sum_kernel(host->tuning.isa, call->type) : NULL,
                               .scale = call->scale,
                               .signature = call->signature,
                               .bypass_cache = call->bytes * ranks + smaller > host->tuning.cache_bytes};
}

static void post_children(tutti_host_op *op) {
  for (tutti_host_op *child; (child = op->children);) {
    op->children = child->next;
    tutti_host_op_post(op->rank->worker, child);
  }
}

/* In place, a receive could overwrite what is still to be sent. */
static tutti_error *copy_inputs(tutti_host_op *op) {
  int64_t bytes = 0;
  for (const tutti_host_op *child = op->children; child; child = child->next)
    if (child->call.kind == TUTTI_CALL_SEND) bytes += child->call.bytes;
  TUTTI_TRY(tutti_host_op_allocate(op, bytes));
  char *next = op->temporary;
  for (tutti_host_op *child = op->children; child; child = child->next)
    if (child->call.kind == TUTTI_CALL_SEND && child->call.bytes) {
      child->call.input = memcpy(next, child->call.input, (size_t)child->call.bytes);
      next += child->call.bytes;
    }
  return NULL;
}

static tutti_error *begin(tutti_host_op *op) {
  const tutti_comm_call *call = &op->call;
  const tutti_communicator *communicator = op->rank->communicator;
  op->has_posted = op->is_direct = false;
  op->needs_check = op->layout->is_public && !call->depends_on_all && communicator->size > 1;
  if (call->kind != TUTTI_CALL_STEPS) {
    op->args.buffers[TUTTI_INPUT] = op->args.buffers[TUTTI_OUTPUT] = NULL;
    if (call->overwrites_input) TUTTI_TRY(copy_inputs(op));
    post_children(op);
    op->stage = TUTTI_STAGE_EXCHANGE;
    return NULL;
  }
  set_args(op);
  if (call->reducer && !op->args.reduce) TUTTI_TRY(tutti_widen_input(op));
  const bool may_access = may_access_peers(op);
  if (may_access || (op->needs_check && !communicator->conn_set->has_network)) post(op);
  const bool awaits_posts = may_access && !op->needs_fifos;
  op->stage = awaits_posts ? TUTTI_STAGE_BEFORE : TUTTI_STAGE_CONNECT;
  return awaits_posts && reads_all_posts(op) ? NULL : choose_task(op, awaits_posts);
}

static tutti_error *connect_task(tutti_host_op *op) {
  tutti_coll_task *task = op->task;
  bool is_ready = true;
  for (int i = 0; !task->is_connected && i < task->link_count; i++) {
    tutti_host_link *link = task->links[i];
    TUTTI_TRY(tutti_host_poll_link(op->rank->communicator, link));
    if (!link->is_ready) op->awaited_rank = link->name.from + link->name.to - op->rank->index;
    is_ready &= link->is_ready;
  }
  if (!is_ready) return NULL;
  task->is_connected = true;
  op->is_flat = tutti_flat_schedule_fits(task, &op->args);
  (op->is_flat ? tutti_flat_schedule_post : tutti_coll_task_post)(task, &op->args);
  op->stage = TUTTI_STAGE_STEPS;
  return NULL;
}

static tutti_error *run_steps(tutti_host_op *op, bool *progressed) {
  tutti_coll_task *task = op->task;
  tutti_host_rank *rank = op->rank;
  if (op->is_direct && !tutti_host_begin_access(rank)) return NULL;
  *progressed |=
      op->is_flat ? tutti_flat_schedule_progress(task, &op->args) : tutti_coll_task_progress(task, &op->args);
  if (op->is_direct) tutti_host_end_access(rank);
  op->awaited_rank = task->awaited_rank;
  op->other_signature = task->other_signature;
  if (task->failure) return g_steal_pointer(&task->failure);
  if (!task->is_done) return NULL;
  op->stage = op->is_direct ? TUTTI_STAGE_AFTER : TUTTI_STAGE_CHECK;
  op->accessors_finished = 0;
  if (op->is_direct)
    atomic_store_explicit(&rank->communicator->node->mailboxes[rank->index].finished, rank->post_count,
                          memory_order_release);
  return NULL;
}

static bool have_accessors_finished(tutti_host_op *op) {
  const tutti_bound_step *handshake = &op->task->handshake;
  for (; op->accessors_finished < handshake->targets; op->accessors_finished++) {
    const tutti_peer_view *view = handshake->ends[handshake->sources + op->accessors_finished].link;
    op->awaited_rank = view->rank;
    if (atomic_load_explicit(&view->mailbox->finished, memory_order_acquire) < op->rank->post_count) return false;
  }
  return true;
}

/* Across nodes, an all-reduce of one byte shows that all ranks have the same signature. */
static tutti_error *begin_check_across_nodes(tutti_host_op *op) {
  tutti_host_rank *rank = op->rank;
  const tutti_host *host = rank->communicator->host;
  const tutti_choice choice = {rank->communicator->size == 2 ? TUTTI_ONE_SHOT : TUTTI_TREE, TUTTI_SIMPLE, 1};
  op->needs_check = false;
  op->stage = TUTTI_STAGE_CONNECT;
  op->args = (tutti_coll_args){.buffers = {&rank->check_byte, &rank->check_byte},
                               .chunk_bytes = 1,
                               .total_bytes = 1,
                               .reduce = host->reduce_kernels[TUTTI_U8][TUTTI_OR],
                               .copy = host->copy_kernel,
                               .signature = op->call.signature};
  return find_task(op, &(tutti_host_variant){TUTTI_ALL_REDUCE, choice, false}, 0);
}

/* An exchange posts only now, so that no rank completes it unless all have had the right sizes. A result that depends
 * on all ranks shows that they agree and have read this rank's post, which saves a cache miss on theirs. */
static tutti_error *check(tutti_host_op *op) {
  if (op->needs_check && op->rank->communicator->conn_set->has_network) return begin_check_across_nodes(op);
  if (op->needs_check && !op->has_posted) post(op);
  if (!op->has_posted || op->call.depends_on_all || read_posts(op)) op->stage = TUTTI_STAGE_END;
  return NULL;
}

static tutti_error *run_stage(tutti_host_op *op, bool *progressed) {
  switch (op->stage) {
    case TUTTI_STAGE_BEGIN: return begin(op);
    case TUTTI_STAGE_BEFORE:
      if (!read_posts(op)) return NULL;
      op->stage = TUTTI_STAGE_CONNECT;
      return reads_all_posts(op) ? choose_task(op, !op->needs_fifos) : NULL;
    case TUTTI_STAGE_CONNECT: return connect_task(op);
    case TUTTI_STAGE_STEPS: return run_steps(op, progressed);
    case TUTTI_STAGE_AFTER:
      if (have_accessors_finished(op)) op->stage = TUTTI_STAGE_END;
      return NULL;
    case TUTTI_STAGE_EXCHANGE:
      if (!op->unfinished) op->stage = TUTTI_STAGE_CHECK;
      return NULL;
    default: return check(op);
  }
}

static void finish(tutti_host_op *op) {
  op->rank->first = op->next;
  tutti_host_op_complete(op);
}

static tutti_error *take_next_pass(tutti_host_op *op) {
  bool is_done = false;
  TUTTI_TRY(op->next_pass(op, &is_done));
  op->stage = TUTTI_STAGE_BEGIN;
  op->has_call = true;
  if (is_done) finish(op);
  return NULL;
}

tutti_error *tutti_host_progress_collective(tutti_host_op *op, bool *progressed) {
  tutti_host_rank *rank = op->rank;
  if (!op->has_call) TUTTI_TRY(take_next_pass(op));
  if (!rank->neighbours && reads_all_posts(op) && (op->layout->is_public || may_access_peers(op)))
    TUTTI_TRY(tutti_host_find_neighbours(rank));
  while (op->stage != TUTTI_STAGE_END) {
    const tutti_host_stage before = op->stage;
    if (op->other_signature || op->is_done) return NULL;
    TUTTI_TRY(run_stage(op, progressed));
    if (op->stage == before) return NULL;
    *progressed = true;
  }
  /* A peer that has failed may have reused a buffer while this rank read it. */
  if (!tutti_host_is_intact(rank->communicator)) return NULL;
  if (op->temporary && op->call.kind == TUTTI_CALL_STEPS) tutti_narrow_output(op);
  if (op->temporary) g_clear_pointer(&op->temporary, g_free);
  if (op->next_pass) return take_next_pass(op);
  finish(op);
  return NULL;
}
