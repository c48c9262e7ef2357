/* Turns a communicator's collective into work items. */
#include "base/hash.h"
#include "runtime/gpu/backend/endpoint.h"
#include "runtime/gpu/bind_schedule.h"
#include "runtime/gpu/kernel_work.h"
#include "runtime/gpu/windows.h"

enum { MOST_ONE_SHOT_RANKS = 8, MEAN_SCRATCH_BYTES = 16 << 20 };

static const char name[] = "a collective";

static tutti_error *enqueue_steps(tutti_gpu_endpoint *self, const tutti_comm_call *call,
                                  const tutti_gpu_bound_schedule *steps, tutti_gpu_work work, bool uses_dma) {
  TUTTI_LOCK(&self->device->device_set->lock);
  if (uses_dma) TUTTI_TRY(tutti_gpu_get_dma_fifo(self->device, TUTTI_MAIN_STREAM, &work.schedule.dma));
  tutti_gpu_work_item *item;
  TUTTI_TRY(tutti_gpu_enqueue(self->device, TUTTI_MAIN_STREAM,
                              (tutti_gpu_work_tag){name, self->group, .summary = call->summary}, &item));
  item->work = work;
  tutti_gpu_communicates(self->device, TUTTI_MAIN_STREAM, item, steps);
  return NULL;
}

static tutti_chunking chunking_of(tutti_op op, int64_t bytes, const tutti_gpu_bound_schedule *steps) {
  return (tutti_chunking){tutti_chunk_bytes(op, bytes, steps->chunks, TUTTI_GPU_CACHE_LINE), bytes};
}

static tutti_error *bind_steps(const tutti_gpu_endpoint *self, tutti_op op, tutti_choice choice, bool has_windows,
                               const tutti_gpu_bound_schedule **out_steps) {
  const tutti_gpu_schedule_args args = {{op, choice.algorithm, self->communicator->key->size,
                                         .node_of = self->args.node_of, .has_dynamic_root = tutti_op_has_root(op)},
                                        choice.protocol,
                                        MIN(choice.channels, self->max_channels),
                                        has_windows,
                                        true,
                                        "use ring or tree for so many ranks"};
  return tutti_gpu_get_bound_schedule(self->communicator, args, out_steps);
}

/* An all-reduce of one spare word. It completes only when all ranks have begun a call with this signature. */
static tutti_error *enqueue_barrier(tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  const tutti_choice choice = {self->communicator->key->size <= MOST_ONE_SHOT_RANKS ? TUTTI_ONE_SHOT : TUTTI_TREE,
                               TUTTI_LL, 1};
  const tutti_gpu_bound_schedule *steps;
  TUTTI_TRY(bind_steps(self, TUTTI_ALL_REDUCE, choice, false, &steps));
  tutti_gpu_work work =
      tutti_gpu_bound_work(steps, self->args.rank, chunking_of(TUTTI_ALL_REDUCE, sizeof(uint32_t), steps),
                           tutti_gpu_arithmetic_for(TUTTI_U32, TUTTI_OR, TUTTI_NO_SCALE), ~call->signature);
  work.schedule.buffers[TUTTI_INPUT] = self->device->spare + TUTTI_GPU_VECTOR_BYTES;
  work.schedule.buffers[TUTTI_OUTPUT] = work.schedule.buffers[TUTTI_INPUT] + TUTTI_GPU_VECTOR_BYTES;
  return enqueue_steps(self, call, steps, work, false);
}

/* Earlier calls may still use a smaller one, so that stays. Doubling bounds the waste. */
static tutti_error *grow_scratch(tutti_gpu_endpoint *self, int64_t bytes) {
  if (bytes <= self->scratch_bytes) return NULL;
  bytes = MAX(bytes, 2 * self->scratch_bytes);
  TUTTI_TRY(tutti_gpu_alloc(&self->pool, self->device->gpu, TUTTI_DEVICE_MEMORY, bytes, (void **)&self->scratch));
  self->scratch_bytes = bytes;
  return NULL;
}

static tutti_error *copy_to_scratch(tutti_gpu_endpoint *self, const char *from, int64_t bytes) {
  TUTTI_TRY(grow_scratch(self, bytes));
  TUTTI_LOCK(&self->device->device_set->lock);
  return tutti_gpu_copy((tutti_device *)self->device, NULL, self->scratch, from, bytes);
}

/* In a one-shot all-reduce or an all-to-all in place, peers would read an input that its owner already overwrites. */
static tutti_error *enqueue_algorithm(tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  const tutti_gpu_communicator *communicator = self->communicator;
  const int size = communicator->key->size, rank = self->args.rank;
  const bool has_access = communicator->reach.has_direct_access && (self->has_registered || !communicator->spans_gpus);
  const tutti_choice choice = call->choices[has_access];
  const tutti_gpu_bound_schedule *steps;
  TUTTI_TRY(bind_steps(self, call->op, choice, has_access, &steps));
  tutti_gpu_work work =
      tutti_gpu_bound_work(steps, rank, chunking_of(call->op, call->bytes, steps),
                           tutti_gpu_arithmetic_for(call->type, call->reducer, call->scale), call->signature);
  if (tutti_op_has_root(call->op)) tutti_gpu_set_root(steps, rank, call->peer, &work);
  const bool is_staged =
      call->input == call->output &&
      (call->op == TUTTI_ALL_TO_ALL || (call->op == TUTTI_ALL_REDUCE && choice.algorithm == TUTTI_ONE_SHOT));
  if (is_staged) TUTTI_TRY(copy_to_scratch(self, call->input, call->bytes));
  work.schedule.buffers[TUTTI_INPUT] = is_staged ? self->scratch : (char *)call->input;
  work.schedule.buffers[TUTTI_OUTPUT] = call->output;
  const int64_t part = call->bytes / size, unless_root = rank == call->peer ? call->bytes : 0;
  const int64_t input_bytes = call->op == TUTTI_ALL_GATHER  ? part
                              : call->op == TUTTI_BROADCAST ? unless_root
                                                            : call->bytes,
                output_bytes = call->op == TUTTI_REDUCE_SCATTER ? part
                               : call->op == TUTTI_REDUCE       ? unless_root
                                                                : call->bytes;
  tutti_gpu_locate_buffers(self->windows, rank, input_bytes, output_bytes, &work.schedule);
  return enqueue_steps(
      self, call, steps, work,
      tutti_gpu_wants_dma(communicator, steps, call->op, call->op == TUTTI_BROADCAST ? call->bytes : part));
}

static tutti_comm_call transfer_of(const tutti_comm_call *call, int peer, const char *input, char *output,
                                   int64_t bytes) {
  return (tutti_comm_call){input ? TUTTI_CALL_SEND : TUTTI_CALL_RECV,
                           .peer = peer,
                           .input = input,
                           .output = output,
                           .bytes = bytes,
                           .summary = call->summary};
}

static tutti_error *enqueue_piece_of_mean(tutti_gpu_endpoint *self, const tutti_comm_call *call, int64_t offset,
                                          int64_t bytes) {
  const int size = self->communicator->key->size;
  const int64_t stride = call->op == TUTTI_REDUCE_SCATTER ? call->bytes / size : 0;
  const bool has_output = call->op != TUTTI_REDUCE || self->args.rank == call->peer;
  g_autofree tutti_comm_call *transfers = g_new(tutti_comm_call, 2 * size);
  int count = 0;
  if (has_output) TUTTI_TRY(grow_scratch(self, size * bytes));
  for (int peer = 0; peer < size; peer++) {
    if (call->op != TUTTI_REDUCE || peer == call->peer)
      transfers[count++] = transfer_of(call, peer, call->input + peer * stride + offset, NULL, bytes);
    if (has_output) transfers[count++] = transfer_of(call, peer, NULL, self->scratch + peer * bytes, bytes);
  }
  TUTTI_TRY(tutti_gpu_enqueue_transfers(self, TUTTI_GPU_COLLECTIVE_PIPES, transfers, count));
  if (!has_output) return NULL;
  const tutti_gpu_mean mean = {self->scratch,
                               call->output + offset,
                               (int)bytes,
                               size,
                               (int)tutti_type_size(call->type),
                               tutti_kind_of(call->type) == TUTTI_KIND_SIGNED};
  TUTTI_LOCK(&self->device->device_set->lock);
  return tutti_gpu_enqueue_work(
      self->device, NULL,
      (tutti_gpu_work){TUTTI_GPU_INTEGER_MEAN, (uint8_t)tutti_gpu_channels_for(self->device, size * bytes),
                       .mean = mean});
}

/* A partial sum would not fit the type. So each rank gathers all inputs for its output, a piece at a time. */
static tutti_error *enqueue_integer_mean(tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  const int size = self->communicator->key->size;
  const int64_t bytes = call->op == TUTTI_REDUCE_SCATTER ? call->bytes / size : call->bytes,
                piece = tutti_round_up(tutti_divide_up(MEAN_SCRATCH_BYTES, size), TUTTI_GPU_VECTOR_BYTES);
  for (int64_t offset = 0; offset < bytes; offset += piece)
    TUTTI_TRY(enqueue_piece_of_mean(self, call, offset, MIN(piece, bytes - offset)));
  return NULL;
}

/* If receives could overwrite what is yet to be sent, the sends read a copy. */
static tutti_error *enqueue_exchange(tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  uintptr_t start = UINTPTR_MAX, end = 0;
  for (const tutti_comm_call *each = call->transfers; each < call->transfers + call->transfer_count; each++) {
    if (each->kind != TUTTI_CALL_SEND || !each->bytes) continue;
    start = MIN(start, (uintptr_t)each->input);
    end = MAX(end, (uintptr_t)each->input + (uint64_t)each->bytes);
  }
  const bool is_staged = call->overwrites_input && start < end;
  if (is_staged) TUTTI_TRY(copy_to_scratch(self, (const char *)start, (int64_t)(end - start)));
  g_autofree tutti_comm_call *transfers = g_memdup2(call->transfers, (size_t)call->transfer_count * sizeof *transfers);
  for (tutti_comm_call *each = transfers; each < transfers + call->transfer_count; each++) {
    if (is_staged && each->kind == TUTTI_CALL_SEND && each->bytes)
      each->input = self->scratch + ((uintptr_t)each->input - start);
    each->summary = call->summary;
    each->status = NULL;
    each->tag = 0;
  }
  return tutti_gpu_enqueue_transfers(self, TUTTI_GPU_COLLECTIVE_PIPES, transfers, call->transfer_count);
}

/* The first call of a kind may connect links. That waits for the peers, and would only time out if they disagreed. */
static tutti_error *agree_if_new(tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  if (!self->communicator->conn_set->is_multi_process) return NULL;
  const uint64_t choices =
      call->kind == TUTTI_CALL_STEPS ? tutti_hash_bytes(0, call->choices, sizeof call->choices) : 0;
  const uint64_t kind =
      tutti_hash_int(tutti_hash_int(choices, call->summary.what), 2 * call->kind + self->has_registered);
  return g_hash_table_add(self->kinds_seen, GSIZE_TO_POINTER(kind)) ? self->args.agree(self->args.context, call) : NULL;
}

/* Steps check the signature of all that they receive, and the dispatcher compares those of one device set. Anything
 * else needs a barrier first. */
tutti_error *tutti_gpu_enqueue_collective(tutti_gpu_endpoint *self, const tutti_comm_call *call) {
  const bool has_steps = call->kind == TUTTI_CALL_STEPS && call->reducer != TUTTI_MEAN;
  TUTTI_TRY(agree_if_new(self, call));
  if (!has_steps || !(call->depends_on_all || self->group->is_in_set)) TUTTI_TRY(enqueue_barrier(self, call));
  if (has_steps) return enqueue_algorithm(self, call);
  if (call->kind == TUTTI_CALL_STEPS) return enqueue_integer_mean(self, call);
  return call->kind == TUTTI_CALL_EXCHANGE ? enqueue_exchange(self, call) : NULL;
}
