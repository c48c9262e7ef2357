/* Turns a start thunk into the passes of an operation, usually one for each operand, and waits for them. */
#include "runtime/host/start_thunk.h"

#include <string.h>

#include "runtime/comm/dynamic_root.h"
#include "runtime/comm/packing.h"
#include "runtime/host/ragged_all_to_all.h"
#include "thunks/comm/staging.h"

/* Only the first operation of a queue runs, so its packed operations share one staging buffer. */
typedef struct tutti_packing_memory {
  int queue;
  char *staging;
  struct tutti_packing_memory *next;
} tutti_packing_memory;

/* With a dynamic root, the first pass all-reduces the ranks' roots by max, to check that they agree. */
typedef struct dynamic_root {
  tutti_comm_call check;
  int32_t *own, *highest; /* For each operand. */
} dynamic_root;

struct tutti_operation {
  tutti_host_op op;
  tutti_device *device;
  const tutti_thunk *thunk;
  tutti_comm_call *calls; /* One for each operand, without its buffers. A ragged all-to-all has one for all passes. */
  int64_t pass_count;
  tutti_ragged *ragged;
  dynamic_root *root;           /* NULL unless the root is dynamic. */
  const tutti_packing *packing; /* NULL unless the collective is packed. */
  char *staging;
  char *const *bases;
  uint64_t seq_num;
  int64_t passes_begun; /* -1 until the check of a dynamic root has begun. */
};

/* A buffer that peers cannot reach takes the same algorithm through FIFOs. */
static tutti_comm_call call_for(const tutti_call *call, int operand) {
  const tutti_collective *collective = call->collective;
  const tutti_choice choice = tutti_host_adapt_choice(
      call->communicator, (tutti_choice){call->pattern.algorithm, collective->protocol, collective->channels});
  return (tutti_comm_call){.op = call->pattern.op,
                           .type = call->thunk->start.types[operand],
                           .reducer = collective->reducer,
                           .scale = tutti_call_scale(call),
                           .bytes = tutti_call_chunking(call, operand, 1, 1).total_bytes,
                           .choices = {choice, choice},
                           .signature = call->signature};
}

static tutti_error *bind_ahead(const tutti_call *call, const tutti_host_layout *layout) {
  const tutti_comm_call first = call_for(call, 0);
  const tutti_choice choice = first.choices[0];
  const bool is_direct =
      choice.protocol == TUTTI_SIMPLE && tutti_algorithm_is_direct(choice.algorithm) && call->pattern.size > 1;
  return tutti_host_bind_ahead(
      call->communicator, layout,
      (tutti_host_variant){first.op == TUTTI_RAGGED_ALL_TO_ALL ? TUTTI_ALL_TO_ALL : first.op, choice, is_direct});
}

static const tutti_host_layout *layout_of(tutti_arena *arena, const tutti_pattern *pattern) {
  const size_t size = (size_t)pattern->size;
  tutti_host_layout layout = {tutti_arena_copy(arena, pattern->node_of, size, sizeof(int)),
                              tutti_arena_copy(arena, pattern->source_of, size, sizeof(int)),
                              .has_dynamic_root = pattern->has_dynamic_root};
  tutti_host_layout_digest(&layout, pattern->size);
  return tutti_arena_copy(arena, &layout, 1, sizeof layout);
}

static int packing_queue_of(const tutti_plan *plan, const tutti_start *start) {
  return tutti_packing_queue(&plan->collectives[start->collective], start);
}

static tutti_error *prepare_packing(const tutti_call *call, tutti_operation *operation) {
  tutti_device *device = operation->device;
  const int queue = packing_queue_of(device->plan, &call->thunk->start);
  tutti_packing_memory *memory = device->packing_memories;
  while (memory && memory->queue != queue) memory = memory->next;
  if (!memory) {
    memory = tutti_arena_new(device->arena, tutti_packing_memory, 1);
    *memory = (tutti_packing_memory){queue, NULL, device->packing_memories};
    const int64_t room = tutti_packing_room(device->plan, call->thunk, packing_queue_of);
    TUTTI_TRY(tutti_host_alloc(&device->pool, room, (void **)&memory->staging));
    memset(memory->staging, 0, (size_t)room); /* Else page faults would cancel the gain from packing. */
    device->packing_memories = memory;
  }
  operation->packing = tutti_packing_of(device->arena, call);
  operation->staging = memory->staging;
  return NULL;
}

static tutti_error *prepare_root(const tutti_call *call, tutti_operation *operation) {
  tutti_root_check check;
  tutti_root_check_init(&check, call);
  TUTTI_TRY(bind_ahead(&check.call, operation->op.layout));
  dynamic_root *root = operation->root = tutti_arena_new(operation->device->arena, dynamic_root, 1);
  root->check = call_for(&check.call, 0);
  TUTTI_TRY(tutti_host_alloc(&operation->device->pool, root->check.bytes, (void **)&root->own));
  TUTTI_TRY(tutti_host_alloc(&operation->device->pool, root->check.bytes, (void **)&root->highest));
  root->check.input = (char *)root->own;
  root->check.output = (char *)root->highest;
  return NULL;
}

/* Copies the inputs into the staging buffer, or the outputs out of it. */
static void copy_packed(const tutti_operation *operation, bool are_inputs) {
  const int count = operation->thunk->input_count;
  const tutti_slice *slices = are_inputs ? operation->thunk->inputs : operation->thunk->outputs;
  const tutti_packed_layout *place = operation->packing->layouts + (are_inputs ? 0 : count);
  for (int i = 0; i < count; i++, place++)
    for (int piece = 0; piece < place->pieces && place->piece_bytes; piece++) {
      char *own = tutti_slice_address(operation->bases, slices[i]) + piece * place->piece_bytes,
           *staged = operation->staging + place->offset + piece * place->stride;
      memcpy(are_inputs ? staged : own, are_inputs ? own : staged, (size_t)place->piece_bytes);
    }
}

/* Fails before any data moves if the ranks disagree on a root. */
static tutti_error *compare_roots(const tutti_operation *operation) {
  const dynamic_root *root = operation->root;
  const tutti_host_rank *rank = operation->op.rank;
  for (int i = 0; i < operation->pass_count; i++)
    if (root->own[i] != root->highest[i])
      return tutti_roots_differ(rank->communicator->key, rank->index, i, root->own[i], root->highest[i]);
  return NULL;
}

static tutti_error *next_pass(tutti_host_op *op, bool *out_is_done) {
  tutti_operation *operation = (tutti_operation *)op;
  const int64_t index = operation->passes_begun++;
  *out_is_done = index == operation->pass_count;
  if (operation->packing && index >= 0) copy_packed(operation, !*out_is_done);
  if (*out_is_done) return NULL;
  if (operation->root && index < 0) {
    op->call = operation->root->check;
    return NULL;
  }
  if (operation->root || operation->pass_count > 1) op->call = operation->calls[operation->ragged ? 0 : index];
  if (operation->ragged) return tutti_ragged_pass(operation->ragged, operation->bases, index, op);
  if (operation->root && index == 0) TUTTI_TRY(compare_roots(operation));
  if (operation->root) op->call.peer = operation->root->own[index];
  op->call.input =
      operation->packing ? operation->staging : tutti_slice_address(operation->bases, operation->thunk->inputs[index]);
  op->call.output = operation->packing ? operation->staging + operation->packing->output_offset
                                       : tutti_slice_address(operation->bases, operation->thunk->outputs[index]);
  return NULL;
}

static tutti_error *prepare_rank(const tutti_call *call, int rank, const tutti_host_layout *layout,
                                 tutti_operation **out_operation) {
  tutti_device *device = call->devices[rank];
  const int count = tutti_call_operands(call);
  tutti_operation *operation = *out_operation = tutti_arena_new(device->arena, tutti_operation, 1);
  *operation = (tutti_operation){
      {.rank = tutti_host_rank_of(call->communicator, rank), .layout = layout, .next_pass = next_pass},
      device,
      call->thunk,
      tutti_arena_new(device->arena, tutti_comm_call, (size_t)count),
      .pass_count = count};
  for (int i = 0; i < count; i++) operation->op.call = operation->calls[i] = call_for(call, i);
  if (call->pattern.has_dynamic_root) TUTTI_TRY(prepare_root(call, operation));
  if (call->collective->is_packed) TUTTI_TRY(prepare_packing(call, operation));
  if (call->collective->op == TUTTI_RAGGED_ALL_TO_ALL)
    TUTTI_TRY(tutti_ragged_create(&device->pool, call->thunk, call->pattern.size, &operation->ragged,
                                  &operation->pass_count));
  return call->thunk->start.is_async ? tutti_host_worker_register(&device->worker) : NULL;
}

tutti_error *tutti_host_prepare(tutti_call *call, tutti_operation **out_operations) {
  const tutti_host_layout *layout = NULL;
  if (call->communicator->conn_set->has_network && call->collective->protocol != TUTTI_SIMPLE)
    call->why_simple = TUTTI_NETWORK_IS_SIMPLE;
  for (int rank = 0; rank < call->pattern.size; rank++) {
    if (!call->devices[rank]) continue;
    if (!layout) TUTTI_TRY(bind_ahead(call, layout = layout_of(call->devices[rank]->arena, &call->pattern)));
    TUTTI_TRY(prepare_rank(call, rank, layout, &out_operations[rank]));
  }
  return NULL;
}

tutti_error *tutti_host_start(tutti_operation *operation, char *const *bases, const int32_t *roots, uint64_t seq_num) {
  tutti_host_worker *worker = &operation->device->worker;
  tutti_host_worker_lock(worker);
  operation->device->has_large_start =
      (worker->busy && operation->device->has_large_start) || operation->calls->bytes >= TUTTI_LARGE_CALL_BYTES;
  operation->bases = bases;
  operation->seq_num = seq_num;
  operation->passes_begun = operation->root ? -1 : 0;
  if (operation->root) memcpy(operation->root->own, roots, (size_t)operation->pass_count * sizeof *roots);
  tutti_host_op_post(worker, &operation->op);
  tutti_host_worker_unlock(worker);
  return NULL;
}

static const char *name_of_signature(const tutti_plan *plan, uint32_t signature) {
  for (const tutti_thunk *thunk = plan->thunks; thunk < plan->thunks + plan->thunk_count; thunk++)
    if (thunk->kind == TUTTI_THUNK_START && tutti_start_signature(plan, thunk) == signature) return thunk->name;
  return "another collective";
}

static tutti_error *describe_failure(tutti_device *device) {
  const tutti_operation *operation = (const tutti_operation *)device->worker.failed_op;
  tutti_error *error = tutti_host_worker_check(&device->worker);
  if (!operation) return error;
  device->stalled_in = (tutti_start_instance){operation->thunk, .seq_num = operation->seq_num};
  if (error) return tutti_within(error, operation->thunk->name);
  const tutti_clique_key *key = operation->op.rank->communicator->key;
  g_autofree char *clique = tutti_clique_key_to_text(key);
  return tutti_invalid("%s: the ranks of clique %s disagree: device %d is in %s", operation->thunk->name, clique,
                       key->devices[operation->op.awaited_rank],
                       name_of_signature(device->plan, operation->op.other_signature));
}

static tutti_error *describe_wait_error(const tutti_operation *operation, tutti_error *error) {
  tutti_host_worker *worker = &operation->device->worker;
  tutti_host_worker_lock(worker);
  const tutti_operation *first = operation->op.is_done ? operation : (const tutti_operation *)operation->op.rank->first;
  const int awaited_rank = MAX(first->op.awaited_rank, 0);
  tutti_host_worker_unlock(worker);
  operation->device->stalled_in = (tutti_start_instance){first->thunk, .seq_num = first->seq_num};
  if (tutti_error_code(error) != TUTTI_ERROR_TIMEOUT) return tutti_error_prefix(error, "%s", operation->thunk->name);
  const tutti_clique_key *key = first->op.rank->communicator->key;
  g_autofree char *clique = tutti_clique_key_to_text(key);
  return tutti_error_prefix(error, "%s: waiting for device %d in clique %s", first->thunk->name,
                            key->devices[awaited_rank], clique);
}

/* `awaited` may be NULL. */
static inline tutti_error *poll_device(tutti_device *device, const tutti_host_op *awaited, tutti_wait *wait,
                                       tutti_poll *out_poll) {
  tutti_host_worker *worker = &device->worker;
  tutti_host_worker_attend(worker);
  tutti_host_worker_lock(worker);
  out_poll->has_progressed = !(awaited && awaited->is_done) && tutti_host_worker_progress(worker);
  out_poll->is_done = awaited && awaited->is_done;
  out_poll->must_leave = worker->busy != NULL;
  if (worker->busy) wait->bell = &(awaited ? awaited->rank : worker->busy)->communicator->node->bell;
  tutti_error *error = worker->failure || worker->failed_op ? describe_failure(device) : NULL;
  tutti_host_worker_unlock(worker);
  if (out_poll->has_progressed) tutti_wait_restart(wait);
  return error;
}

/* The device goes on to its next thunk, which may take long. */
static void leave(tutti_device *device) {
  tutti_host_worker_leave(&device->worker, device->has_large_start);
  device->has_large_start = false;
}

tutti_error *tutti_host_finish(tutti_operation *operation) {
  tutti_device *device = operation->device;
  for (tutti_wait wait = {.progress = device->progress};;) {
    tutti_poll poll;
    TUTTI_TRY(poll_device(device, &operation->op, &wait, &poll));
    if (poll.is_done && poll.must_leave) leave(device);
    if (poll.is_done) return NULL;
    tutti_error *error = poll.has_progressed ? NULL : tutti_wait_more(&wait, device->worker.limits);
    if (error) return describe_wait_error(operation, error);
  }
}

/* Without a condition it polls once, which starts short collectives. The progress thread takes over from there. */
tutti_error *tutti_host_wait(tutti_device *device, const tutti_condition *condition) {
  for (tutti_wait wait = {.progress = device->progress};;) {
    tutti_poll poll;
    TUTTI_TRY(poll_device(device, NULL, &wait, &poll));
    if (!condition || condition->holds(condition->context)) {
      if (poll.must_leave) leave(device);
      return NULL;
    }
    if (!poll.has_progressed) TUTTI_TRY(tutti_wait_more(&wait, device->worker.limits));
  }
}
