/* Prepares, starts and finishes host collectives. An operation runs as a sequence of tasks, usually one for each
 * operand. */
#include "runtime/host/collective.h"

#include <string.h>

#include "runtime/comm/dynamic_root.h"
#include "runtime/comm/packing.h"
#include "runtime/host/ragged_all_to_all.h"
#include "runtime/host/small_fast_path.h"
#include "thunks/comm/staging.h"

/* Only the first operation of a queue runs, so its packed operations share one staging buffer. */
typedef struct tutti_packing_memory {
  int queue;
  char *staging;
  struct tutti_packing_memory *next;
} tutti_packing_memory;

/* The extra state for a dynamic root. The operation first all-reduces the ranks' roots by max, to check that they
 * agree. */
typedef struct dynamic_root {
  const tutti_host_bound_schedule *bound_schedule;
  int rank;
  tutti_coll_task *check_task;
  tutti_coll_args check;
  int32_t *own, *highest; /* For each operand. */
} dynamic_root;

struct tutti_operation {
  tutti_device *device;
  const tutti_thunk *thunk;
  const tutti_clique_key *key;
  tutti_progress_queue *queue;
  tutti_coll_task *task;
  tutti_ragged *ragged;
  dynamic_root *root; /* NULL unless the root is dynamic. */
  int64_t task_count;
  tutti_coll_args *args;        /* One for each operand. A ragged all-to-all rewrites its only one. */
  const tutti_packing *packing; /* NULL unless the collective is packed. */
  char *staging;

  char *const *bases;
  uint64_t seq_num;
  int64_t tasks_posted;     /* -1 until the check of a dynamic root is posted. */
  tutti_coll_args *current; /* NULL between tasks. */
  bool is_done;
  tutti_operation *next; /* In the queue. */
};

static tutti_coll_args make_args(const tutti_call *call, int chunks, int operand) {
  enum { CACHE_LINE = 64 };
  const tutti_host_tuning *tuning = &call->communicator->host->tuning;
  const tutti_thunk *thunk = call->thunk;
  const tutti_chunking chunking = tutti_call_chunking(call, operand, chunks, CACHE_LINE);
  return (tutti_coll_args){
      .chunk_bytes = chunking.chunk_bytes,
      .total_bytes = chunking.total_bytes,
      .reduce = tutti_reduce_kernel(tuning->isa, thunk->start.types[operand], call->collective->reducer),
      .copy = tutti_copy_kernel(tuning->isa),
      .scaled_sum = call->collective->scale ? tutti_scaled_sum_kernel(thunk->start.types[operand]) : NULL,
      .scale = tutti_call_scale(call),
      .signature = call->signature,
      .bypass_cache =
          (thunk->inputs[operand].size + thunk->outputs[operand].size) * call->pattern.size > tuning->cache_bytes};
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

static tutti_error *prepare_root(const tutti_call *call, const tutti_host_bound_schedule *bound_schedule, int rank,
                                 tutti_operation *operation) {
  tutti_root_check check;
  tutti_root_check_init(&check, call);
  const tutti_host_bound_schedule *check_schedule;
  TUTTI_TRY(tutti_host_get_bound_schedule(&check.call, &check_schedule));
  tutti_coll_task *task = check_schedule->tasks[rank];
  dynamic_root *root = operation->root = tutti_arena_new(operation->device->arena, dynamic_root, 1);
  *root = (dynamic_root){bound_schedule, rank, task, .check = make_args(&check.call, task->chunks, 0)};
  root->check.flat_schedule = tutti_host_get_flat_schedule(call->communicator, rank, task, &root->check);
  TUTTI_TRY(tutti_host_alloc(&operation->device->pool, root->check.total_bytes, (void **)&root->own));
  TUTTI_TRY(tutti_host_alloc(&operation->device->pool, root->check.total_bytes, (void **)&root->highest));
  root->check.buffers[TUTTI_INPUT] = (char *)root->own;
  root->check.buffers[TUTTI_OUTPUT] = (char *)root->highest;
  return NULL;
}

tutti_error *tutti_host_prepare(tutti_call *call, tutti_operation **out_operations) {
  const tutti_clique_key *key = call->communicator->key;
  const tutti_thunk *thunk = call->thunk;
  const int count = tutti_call_operands(call);
  const tutti_host_bound_schedule *bound_schedule;
  TUTTI_TRY(tutti_host_get_bound_schedule(call, &bound_schedule));
  for (int rank = 0; rank < key->size; rank++) {
    if (!call->devices[rank]) continue;
    tutti_arena *arena = call->devices[rank]->arena;
    tutti_operation *operation = out_operations[rank] = tutti_arena_new(arena, tutti_operation, 1);
    *operation = (tutti_operation){.device = call->devices[rank],
                                   .thunk = thunk,
                                   .key = key,
                                   .queue = &call->communicator->queues[rank],
                                   .task = bound_schedule->tasks[rank],
                                   .task_count = count,
                                   .args = tutti_arena_new(arena, tutti_coll_args, (size_t)count)};
    for (int i = 0; i < count; i++) {
      tutti_coll_args *args = &operation->args[i];
      *args = make_args(call, operation->task->chunks, i);
      if (call->collective->op != TUTTI_RAGGED_ALL_TO_ALL && !call->pattern.has_dynamic_root)
        args->flat_schedule = tutti_host_get_flat_schedule(call->communicator, rank, operation->task, args);
    }
    if (call->pattern.has_dynamic_root) TUTTI_TRY(prepare_root(call, bound_schedule, rank, operation));
    if (call->collective->is_packed) TUTTI_TRY(prepare_packing(call, operation));
    if (call->collective->op == TUTTI_RAGGED_ALL_TO_ALL)
      TUTTI_TRY(
          tutti_ragged_create(&operation->device->pool, thunk, key->size, &operation->ragged, &operation->task_count));
  }
  return NULL;
}

tutti_error *tutti_host_start(tutti_operation *operation, char *const *bases, const int32_t *roots, uint64_t seq_num) {
  tutti_progress_queue *queue = operation->queue;
  operation->bases = bases;
  operation->seq_num = seq_num;
  operation->tasks_posted = operation->root ? -1 : 0;
  if (operation->root) memcpy(operation->root->own, roots, (size_t)operation->task_count * sizeof *roots);
  operation->is_done = false;
  operation->next = NULL;
  if (queue->first) {
    queue->last->next = operation;
  } else {
    queue->first = operation;
    queue->next_busy = operation->device->busy;
    operation->device->busy = queue;
  }
  queue->last = operation;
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

/* Selects the task for the operand's root. Fails before any data moves if the ranks disagree on a root. */
static tutti_error *choose_task(tutti_operation *operation, int operand) {
  const dynamic_root *root = operation->root;
  for (int i = 0; operand == 0 && i < operation->task_count; i++)
    if (root->own[i] != root->highest[i])
      return tutti_within(tutti_roots_differ(operation->key, root->rank, i, root->own[i], root->highest[i]),
                          operation->thunk->name);
  operation->task = tutti_host_task_for_root(root->bound_schedule, root->rank, root->own[operand]);
  return NULL;
}

static tutti_error *bind_args(tutti_operation *operation, int64_t index) {
  if (operation->root) TUTTI_TRY(choose_task(operation, (int)index));
  tutti_coll_args *args = operation->current = &operation->args[operation->ragged ? 0 : index];
  if (operation->ragged) {
    TUTTI_TRY(
        tutti_within(tutti_ragged_task_args(operation->ragged, operation->bases, index, args), operation->thunk->name));
  } else if (operation->packing) {
    copy_packed(operation, true);
    args->buffers[TUTTI_INPUT] = operation->staging;
    args->buffers[TUTTI_OUTPUT] = operation->staging + operation->packing->output_offset;
  } else {
    args->buffers[TUTTI_INPUT] = tutti_slice_address(operation->bases, operation->thunk->inputs[index]);
    args->buffers[TUTTI_OUTPUT] = tutti_slice_address(operation->bases, operation->thunk->outputs[index]);
  }
  return NULL;
}

static tutti_error *post_next_task(tutti_operation *operation) {
  const int64_t index = operation->tasks_posted++;
  if (index < 0) {
    operation->task = operation->root->check_task;
    operation->current = &operation->root->check;
  } else {
    TUTTI_TRY(bind_args(operation, index));
  }
  (operation->current->flat_schedule ? tutti_flat_schedule_post : tutti_coll_task_post)(operation->task,
                                                                                        operation->current);
  return NULL;
}

static tutti_error *describe_failure(const tutti_operation *operation) {
  const tutti_coll_task *task = operation->task;
  const tutti_plan *plan = operation->device->plan;
  operation->device->stalled_in = (tutti_start_instance){operation->thunk, operation->seq_num};
  if (!task->other_signature) return tutti_within(tutti_conn_check(task->failed_conn), operation->thunk->name);
  const char *other = "another collective";
  for (int i = plan->thunk_count - 1; i >= 0; i--)
    if (plan->thunks[i].kind == TUTTI_THUNK_START &&
        tutti_start_signature(plan, &plan->thunks[i]) == task->other_signature)
      other = plan->thunks[i].name;
  g_autofree char *clique = tutti_clique_key_to_text(operation->key);
  return tutti_invalid("%s: the ranks of clique %s disagree: device %d is in %s", operation->thunk->name, clique,
                       operation->key->devices[task->awaited_rank], other);
}

static inline tutti_error *progress_queue(tutti_progress_queue *queue, int spin_count, bool *progressed) {
  tutti_operation *operation = queue->first;
  if (!operation->current) TUTTI_TRY(post_next_task(operation));
  const tutti_coll_args *args = operation->current;
  *progressed |= args->flat_schedule ? tutti_flat_schedule_progress(operation->task, args, spin_count)
                                     : tutti_coll_task_progress(operation->task, args);
  if (operation->task->other_signature || operation->task->failed_conn) return describe_failure(operation);
  if (operation->task->stage != TUTTI_COLL_DONE) return NULL;
  if (operation->packing) copy_packed(operation, false);
  operation->current = NULL;
  operation->is_done = operation->tasks_posted == operation->task_count;
  if (operation->is_done) queue->first = operation->next;
  return NULL;
}

static tutti_error *describe_wait_error(const tutti_operation *operation, tutti_error *error) {
  const tutti_operation *first = operation->queue->first;
  operation->device->stalled_in = (tutti_start_instance){first->thunk, first->seq_num};
  if (tutti_error_code(error) != TUTTI_ERROR_TIMEOUT) return tutti_error_prefix(error, "%s", operation->thunk->name);
  g_autofree char *clique = tutti_clique_key_to_text(first->key);
  return tutti_error_prefix(error, "%s: waiting for device %d in clique %s", first->thunk->name,
                            first->key->devices[first->task->awaited_rank], clique);
}

static inline tutti_error *progress_all(tutti_device *device, int spin_count, bool *progressed) {
  for (tutti_progress_queue **place = &device->busy; *place;) {
    tutti_progress_queue *queue = *place;
    TUTTI_TRY(progress_queue(queue, spin_count, progressed));
    if (queue->first)
      place = &queue->next_busy;
    else
      *place = queue->next_busy;
  }
  return NULL;
}

tutti_error *tutti_host_finish(tutti_operation *operation) {
  enum { SPIN_COUNT = 64 };
  tutti_device *device = operation->device;
  tutti_wait wait = {.progress = device->progress};
  while (!operation->is_done) {
    const bool may_spin = !wait.polls && !device->busy->next_busy && !device->limits->is_oversubscribed;
    bool progressed = false;
    TUTTI_TRY(progress_all(device, may_spin ? SPIN_COUNT : 0, &progressed));
    tutti_error *error = progressed ? NULL : tutti_wait_more(&wait, device->limits);
    if (error) return describe_wait_error(operation, error);
    if (progressed) tutti_wait_restart(&wait);
  }
  return NULL;
}

/* Even without a condition, collectives progress as far as they can, so that peers need not wait for this device's next
 * thunk. */
tutti_error *tutti_host_wait(tutti_device *device, const tutti_condition *condition) {
  for (tutti_wait wait = {.progress = device->progress};;) {
    bool progressed = false;
    TUTTI_TRY(progress_all(device, 0, &progressed));
    if (condition ? condition->holds(condition->context) : !progressed) return NULL;
    if (progressed)
      tutti_wait_restart(&wait);
    else
      TUTTI_TRY(tutti_wait_more(&wait, device->limits));
  }
}
