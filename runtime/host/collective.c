#include "runtime/host/collective.h"

#include <string.h>

#include "runtime/comm/dynamic_root.h"
#include "runtime/comm/packing.h"
#include "runtime/host/flat_schedule.h"
#include "runtime/host/ragged_all_to_all.h"
#include "thunks/staging.h"

/* Only the first operation of a queue runs, so all that are packed share one staging. */
typedef struct tutti_packing_memory {
  int queue;
  char *staging;
  struct tutti_packing_memory *next;
} tutti_packing_memory;

/* What an operation with a dynamic root has besides. Its first pass finds the highest of all ranks' roots. */
typedef struct dynamic_root {
  const tutti_host_route *route;
  int rank;
  tutti_cursor *check_cursor;
  tutti_pass check;
  int32_t *own, *highest; /* For each operand. */
} dynamic_root;

struct tutti_operation {
  tutti_device *device;
  const tutti_thunk *thunk;
  const tutti_clique_key *key;
  tutti_queue *queue;
  tutti_cursor *cursor;
  tutti_ragged *ragged;
  dynamic_root *root; /* NULL unless it has one. */
  int64_t pass_count;
  tutti_pass *passes;           /* One for each operand. A ragged all-to-all rewrites its only one. */
  const tutti_packing *packing; /* NULL unless the collective is packed. */
  char *staging;

  char *const *bases;
  uint64_t turn;
  int64_t passes_begun; /* -1 until the check of a dynamic root has begun. */
  tutti_pass *current;  /* NULL between passes. */
  bool is_done;
  tutti_operation *next; /* In the queue. */
};

static tutti_pass plan_pass(const tutti_call *call, int chunks, int operand) {
  enum { CACHE_LINE = 64 };
  const tutti_host_tuning *tuning = &call->communicator->host->tuning;
  const tutti_thunk *thunk = call->thunk;
  const tutti_chunking cut = tutti_call_chunking(call, operand, chunks, CACHE_LINE);
  return (tutti_pass){
      .chunk_bytes = cut.chunk_bytes,
      .total_bytes = cut.total_bytes,
      .reduce = tutti_reduce_kernel(tuning->isa, thunk->start.types[operand], call->collective->reducer),
      .copy = tutti_copy_kernel(tuning->isa),
      .scaled_sum = call->collective->scale ? tutti_scaled_sum_kernel(thunk->start.types[operand]) : NULL,
      .scale = tutti_call_scale(call),
      .mark = call->mark,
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
    TUTTI_TRY(tutti_pool_take(&device->pool, room, (void **)&memory->staging));
    memset(memory->staging, 0, (size_t)room); /* Else the first execution loses to page faults what packing saves. */
    device->packing_memories = memory;
  }
  operation->packing = tutti_packing_of(device->arena, call);
  operation->staging = memory->staging;
  return NULL;
}

static tutti_error *prepare_root(const tutti_call *call, const tutti_host_route *route, int rank,
                                 tutti_operation *operation) {
  tutti_root_check check;
  tutti_root_check_init(&check, call);
  const tutti_host_route *check_route;
  TUTTI_TRY(tutti_host_find_route(&check.call, &check_route));
  tutti_cursor *cursor = check_route->cursors[rank];
  dynamic_root *root = operation->root = tutti_arena_new(operation->device->arena, dynamic_root, 1);
  *root = (dynamic_root){route, rank, cursor, .check = plan_pass(&check.call, cursor->chunks, 0)};
  root->check.sprint = tutti_host_sprint(call->communicator, rank, cursor, &root->check);
  TUTTI_TRY(tutti_pool_take(&operation->device->pool, root->check.total_bytes, (void **)&root->own));
  TUTTI_TRY(tutti_pool_take(&operation->device->pool, root->check.total_bytes, (void **)&root->highest));
  root->check.buffers[TUTTI_INPUT] = (char *)root->own;
  root->check.buffers[TUTTI_OUTPUT] = (char *)root->highest;
  return NULL;
}

tutti_error *tutti_host_prepare(tutti_call *call, tutti_operation **out_operations) {
  const tutti_clique_key *key = call->communicator->key;
  const tutti_thunk *thunk = call->thunk;
  const int count = tutti_call_operands(call);
  const tutti_host_route *route;
  TUTTI_TRY(tutti_host_find_route(call, &route));
  for (int rank = 0; rank < key->size; rank++) {
    if (!call->devices[rank]) continue;
    tutti_arena *arena = call->devices[rank]->arena;
    tutti_operation *operation = out_operations[rank] = tutti_arena_new(arena, tutti_operation, 1);
    *operation = (tutti_operation){.device = call->devices[rank],
                                   .thunk = thunk,
                                   .key = key,
                                   .queue = &call->communicator->queues[rank],
                                   .cursor = route->cursors[rank],
                                   .pass_count = count,
                                   .passes = tutti_arena_new(arena, tutti_pass, (size_t)count)};
    for (int i = 0; i < count; i++) {
      tutti_pass *pass = &operation->passes[i];
      *pass = plan_pass(call, operation->cursor->chunks, i);
      if (call->collective->op != TUTTI_RAGGED_ALL_TO_ALL && !call->pattern.has_dynamic_root)
        pass->sprint = tutti_host_sprint(call->communicator, rank, operation->cursor, pass);
    }
    if (call->pattern.has_dynamic_root) TUTTI_TRY(prepare_root(call, route, rank, operation));
    if (call->collective->is_packed) TUTTI_TRY(prepare_packing(call, operation));
    if (call->collective->op == TUTTI_RAGGED_ALL_TO_ALL)
      TUTTI_TRY(
          tutti_ragged_create(&operation->device->pool, thunk, key->size, &operation->ragged, &operation->pass_count));
  }
  return NULL;
}

tutti_error *tutti_host_start(tutti_operation *operation, char *const *bases, const int32_t *roots, uint64_t turn) {
  tutti_queue *queue = operation->queue;
  operation->bases = bases;
  operation->turn = turn;
  operation->passes_begun = operation->root ? -1 : 0;
  if (operation->root) memcpy(operation->root->own, roots, (size_t)operation->pass_count * sizeof *roots);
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

/* Into the staging, or out of it. */
static void move_packed(const tutti_operation *operation, bool are_inputs) {
  const int count = operation->thunk->input_count;
  const tutti_slice *slices = are_inputs ? operation->thunk->inputs : operation->thunk->outputs;
  const tutti_packed_place *place = operation->packing->places + (are_inputs ? 0 : count);
  for (int i = 0; i < count; i++, place++)
    for (int piece = 0; piece < place->pieces && place->piece_bytes; piece++) {
      char *own = tutti_slice_address(operation->bases, slices[i]) + piece * place->piece_bytes,
           *staged = operation->staging + place->offset + piece * place->stride;
      memcpy(are_inputs ? staged : own, are_inputs ? own : staged, (size_t)place->piece_bytes);
    }
}

/* No data moves unless all roots are the highest. */
static tutti_error *choose_cursor(tutti_operation *operation, int operand) {
  const dynamic_root *root = operation->root;
  for (int i = 0; operand == 0 && i < operation->pass_count; i++)
    if (root->own[i] != root->highest[i])
      return tutti_within(tutti_roots_differ(operation->key, root->rank, i, root->own[i], root->highest[i]),
                          operation->thunk->name);
  operation->cursor = tutti_host_cursor(root->route, root->rank, root->own[operand]);
  return NULL;
}

static tutti_error *bind_pass(tutti_operation *operation, int64_t index) {
  if (operation->root) TUTTI_TRY(choose_cursor(operation, (int)index));
  tutti_pass *pass = operation->current = &operation->passes[operation->ragged ? 0 : index];
  if (operation->ragged) {
    TUTTI_TRY(
        tutti_within(tutti_ragged_pass(operation->ragged, operation->bases, index, pass), operation->thunk->name));
  } else if (operation->packing) {
    move_packed(operation, true);
    pass->buffers[TUTTI_INPUT] = operation->staging;
    pass->buffers[TUTTI_OUTPUT] = operation->staging + operation->packing->output_offset;
  } else {
    pass->buffers[TUTTI_INPUT] = tutti_slice_address(operation->bases, operation->thunk->inputs[index]);
    pass->buffers[TUTTI_OUTPUT] = tutti_slice_address(operation->bases, operation->thunk->outputs[index]);
  }
  return NULL;
}

static tutti_error *begin_pass(tutti_operation *operation) {
  const int64_t index = operation->passes_begun++;
  if (index < 0) {
    operation->cursor = operation->root->check_cursor;
    operation->current = &operation->root->check;
  } else {
    TUTTI_TRY(bind_pass(operation, index));
  }
  (operation->current->sprint ? tutti_sprint_begin : tutti_cursor_begin)(operation->cursor, operation->current);
  return NULL;
}

static tutti_error *explain_trouble(const tutti_operation *operation) {
  const tutti_cursor *cursor = operation->cursor;
  const tutti_plan *plan = operation->device->plan;
  operation->device->stalled_in = (tutti_start_instance){operation->thunk, operation->turn};
  if (!cursor->other_mark) return tutti_within(tutti_wire_check(cursor->broken_wire), operation->thunk->name);
  const char *other = "another collective";
  for (int i = plan->thunk_count - 1; i >= 0; i--)
    if (plan->thunks[i].kind == TUTTI_THUNK_START &&
        tutti_start_signature(plan, &plan->thunks[i]) == cursor->other_mark)
      other = plan->thunks[i].name;
  g_autofree char *clique = tutti_clique_key_to_text(operation->key);
  return tutti_invalid("%s: the ranks of clique %s disagree: device %d is in %s", operation->thunk->name, clique,
                       operation->key->devices[cursor->awaited_rank], other);
}

static inline tutti_error *advance_queue(tutti_queue *queue, int patience, bool *moved) {
  tutti_operation *operation = queue->first;
  if (!operation->current) TUTTI_TRY(begin_pass(operation));
  const tutti_pass *pass = operation->current;
  *moved |= pass->sprint ? tutti_sprint_advance(operation->cursor, pass, patience)
                         : tutti_cursor_advance(operation->cursor, pass);
  if (operation->cursor->other_mark || operation->cursor->broken_wire) return explain_trouble(operation);
  if (operation->cursor->stage != TUTTI_CURSOR_DONE) return NULL;
  if (operation->packing) move_packed(operation, false);
  operation->current = NULL;
  operation->is_done = operation->passes_begun == operation->pass_count;
  if (operation->is_done) queue->first = operation->next;
  return NULL;
}

static tutti_error *explain_wait(const tutti_operation *operation, tutti_error *error) {
  const tutti_operation *first = operation->queue->first;
  operation->device->stalled_in = (tutti_start_instance){first->thunk, first->turn};
  if (tutti_error_code(error) != TUTTI_ERROR_TIMEOUT) return tutti_error_prefix(error, "%s", operation->thunk->name);
  g_autofree char *clique = tutti_clique_key_to_text(first->key);
  return tutti_error_prefix(error, "%s: waiting for device %d in clique %s", first->thunk->name,
                            first->key->devices[first->cursor->awaited_rank], clique);
}

static inline tutti_error *advance_all(tutti_device *device, int patience, bool *moved) {
  for (tutti_queue **place = &device->busy; *place;) {
    tutti_queue *queue = *place;
    TUTTI_TRY(advance_queue(queue, patience, moved));
    if (queue->first)
      place = &queue->next_busy;
    else
      *place = queue->next_busy;
  }
  return NULL;
}

tutti_error *tutti_host_finish(tutti_operation *operation) {
  enum { PATIENCE = 64 };
  tutti_device *device = operation->device;
  tutti_wait wait = {.log = device->log};
  while (!operation->is_done) {
    const bool can_linger = !wait.turns && !device->busy->next_busy && !device->limits->is_crowded;
    bool moved = false;
    TUTTI_TRY(advance_all(device, can_linger ? PATIENCE : 0, &moved));
    tutti_error *error = moved ? NULL : tutti_wait_more(&wait, device->limits);
    if (error) return explain_wait(operation, error);
    if (moved) tutti_wait_restart(&wait);
  }
  return NULL;
}

/* Even with nothing to wait for, collectives go as far as they can, so that peers are not held up by what comes next.
 */
tutti_error *tutti_host_wait(tutti_device *device, const tutti_condition *condition) {
  for (tutti_wait wait = {.log = device->log};;) {
    bool moved = false;
    TUTTI_TRY(advance_all(device, 0, &moved));
    if (condition ? condition->holds(condition->context) : !moved) return NULL;
    if (moved)
      tutti_wait_restart(&wait);
    else
      TUTTI_TRY(tutti_wait_more(&wait, device->limits));
  }
}
