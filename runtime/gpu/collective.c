/* Turns a collective into work descriptors when it is loaded, and enqueues them when it starts. */
#include "runtime/gpu/collective.h"

#include "runtime/comm/dynamic_root.h"
#include "runtime/comm/packing.h"
#include "runtime/comm/ragged_all_to_all.h"
#include "runtime/gpu/bind_schedule.h"
#include "runtime/gpu/dma_collective.h"
#include "runtime/gpu/interprocess_link.h"
#include "runtime/gpu/kernel_work.h"
#include "runtime/gpu/local_thunks.h"

enum { CACHE_LINE = 128 };

/* The work descriptors of a ragged all-to-all, as kernels/ragged.h describes them. */
enum { PACK, EXCHANGE, VERIFY, DELIVER, RAGGED_DESCRIPTORS };

/* The work descriptors that check a dynamic root first, as runtime/comm/dynamic_root.h describes. */
enum { REDUCE_ROOTS, COMPARE_ROOTS, ROOT_DESCRIPTORS };

typedef struct operation {
  tutti_gpu_device *device;
  const tutti_gpu_launch_group *group;
  int stream;
  bool is_ragged;
  int work_count; /* One for each operand, unless it is ragged. */
  tutti_gpu_work *descriptors;
  uint64_t end;                        /* How many items had been enqueued after its last start. */
  const tutti_packing *packing;        /* NULL unless the collective is packed. */
  tutti_gpu_work *packing_descriptors; /* A copy for each input, then for each output. */
  tutti_gpu_work *root_descriptors;    /* NULL unless it has a dynamic root. */
  const tutti_gpu_bound_schedule *bound_schedule;
  int rank;
} operation;

static tutti_gpu_work *new_descriptors(tutti_arena *arena, int count) {
  char *room = tutti_arena_alloc(arena, (size_t)count + 1, sizeof(tutti_gpu_work));
  return (tutti_gpu_work *)(room + -(uintptr_t)room % _Alignof(tutti_gpu_work));
}

static tutti_gpu_work work_on(const tutti_gpu_bound_schedule *bound_schedule, int rank, tutti_chunking chunking,
                              tutti_gpu_arithmetic arithmetic) {
  tutti_gpu_schedule format = bound_schedule->format;
  format.channels = bound_schedule->ranks[rank];
  format.arithmetic = arithmetic;
  return tutti_gpu_schedule_work(format, chunking, bound_schedule->channels, bound_schedule->max_slice_bytes);
}

/* The sizes are known only at run time, so the slice size assumes that all ranks get equal parts. */
static tutti_error *make_ragged_descriptors(const tutti_call *call, const tutti_gpu_bound_schedule *bound_schedule,
                                            int rank, operation *self) {
  const tutti_gpu_arithmetic copy_only = tutti_gpu_arithmetic_for(TUTTI_U8, TUTTI_NO_REDUCER, TUTTI_NO_SCALE);
  const int ranks = call->pattern.size;
  tutti_ragged_tables tables = tutti_ragged_describe(call->thunk);
  const int64_t bytes = tables.entries * (int64_t)sizeof(tutti_ragged_transfer),
                data_bytes = call->thunk->inputs[TUTTI_RAGGED_DATA].size;
  if (tables.entries > INT32_MAX)
    return tutti_fail(TUTTI_ERROR_UNSUPPORTED, "a GPU takes tables of at most 2^31 entries");
  tutti_gpu_pool *pool = &self->device->device_set->pool;
  TUTTI_TRY(tutti_gpu_alloc(pool, self->device->gpu, TUTTI_DEVICE_MEMORY, bytes, (void **)&tables.outgoing));
  TUTTI_TRY(tutti_gpu_alloc(pool, self->device->gpu, TUTTI_DEVICE_MEMORY, bytes, (void **)&tables.incoming));
  self->descriptors[PACK] = (tutti_gpu_work){TUTTI_GPU_RAGGED_PACK, 1, .ragged = tables};
  self->descriptors[VERIFY] = (tutti_gpu_work){TUTTI_GPU_RAGGED_VERIFY, 1, .ragged = tables};
  self->descriptors[EXCHANGE] = work_on(bound_schedule, rank, (tutti_chunking){bytes / ranks, bytes}, copy_only);
  self->descriptors[EXCHANGE].schedule.buffers[TUTTI_INPUT] = (char *)tables.outgoing;
  self->descriptors[EXCHANGE].schedule.buffers[TUTTI_OUTPUT] = (char *)tables.incoming;
  self->descriptors[DELIVER] =
      work_on(bound_schedule, rank, (tutti_chunking){data_bytes / ranks, data_bytes}, copy_only);
  tutti_gpu_schedule *deliver = &self->descriptors[DELIVER].schedule;
  deliver->outgoing = tables.outgoing;
  deliver->incoming = tables.incoming;
  deliver->row_bytes = call->thunk->start.row_bytes;
  deliver->updates = (int)(tables.entries / ranks);
  deliver->ranks = ranks;
  return NULL;
}

static int stream_of(G_GNUC_UNUSED const tutti_plan *plan, const tutti_start *start) {
  return tutti_gpu_kernel_stream(start);
}

static tutti_error *make_packing_descriptors(const tutti_call *call, operation *self) {
  tutti_gpu_device_set *device_set = self->device->device_set;
  char **staging = &self->device->packing_memory[self->stream];
  const int count = call->thunk->input_count;
  if (!*staging)
    TUTTI_TRY(tutti_gpu_alloc(&device_set->pool, self->device->gpu, TUTTI_DEVICE_MEMORY,
                              tutti_packing_room(device_set->plan, call->thunk, stream_of), (void **)staging));
  self->packing = tutti_packing_of(device_set->arena, call);
  self->packing_descriptors = new_descriptors(device_set->arena, 2 * count);
  for (int i = 0; i < 2 * count; i++) {
    const tutti_packed_layout *place = &self->packing->layouts[i];
    const int64_t size = place->piece_bytes;
    const tutti_axis pieces = {place->pieces, i < count ? size : place->stride, i < count ? place->stride : size};
    TUTTI_TRY(tutti_gpu_transpose_work(self->device, &(tutti_transpose){8, 8, 2, {pieces, {size, 1, 1}}},
                                       place->pieces * size, &self->packing_descriptors[i]));
  }
  return NULL;
}

static tutti_error *make_root_descriptors(const tutti_root_check *check, const tutti_gpu_bound_schedule *bound_schedule,
                                          operation *self) {
  tutti_gpu_device_set *device_set = self->device->device_set;
  const tutti_chunking chunking = tutti_call_chunking(&check->call, 0, bound_schedule->chunks, CACHE_LINE);
  tutti_gpu_work *descriptors = self->root_descriptors = new_descriptors(device_set->arena, ROOT_DESCRIPTORS);
  descriptors[REDUCE_ROOTS] = work_on(bound_schedule, self->rank, chunking,
                                      tutti_gpu_arithmetic_for(TUTTI_S32, check->collective.reducer, TUTTI_NO_SCALE));
  char **highest = &descriptors[REDUCE_ROOTS].schedule.buffers[TUTTI_OUTPUT];
  TUTTI_TRY(tutti_gpu_alloc(&device_set->pool, self->device->gpu, TUTTI_DEVICE_MEMORY, chunking.total_bytes,
                            (void **)highest));
  descriptors[COMPARE_ROOTS] =
      (tutti_gpu_work){TUTTI_GPU_COMPARE_ROOTS, 1, .roots = {NULL, (const int32_t *)*highest, self->work_count}};
  return NULL;
}

static tutti_error *make_descriptors(const tutti_call *call, const tutti_gpu_bound_schedule *bound_schedule, int rank,
                                     operation *self) {
  if (self->is_ragged && bound_schedule) return make_ragged_descriptors(call, bound_schedule, rank, self);
  for (int i = 0; i < self->work_count; i++) {
    const tutti_chunking chunking = tutti_call_chunking(
        call, i, bound_schedule ? bound_schedule->chunks : self->group->dma_steps->chunks, CACHE_LINE);
    self->descriptors[i] =
        bound_schedule
            ? work_on(bound_schedule, rank, chunking,
                      tutti_gpu_arithmetic_for(call->thunk->start.types[i], call->collective->reducer,
                                               tutti_call_scale(call)))
            : (tutti_gpu_work){.schedule = {.chunk_bytes = chunking.chunk_bytes, .total_bytes = chunking.total_bytes}};
  }
  return call->collective->is_packed ? make_packing_descriptors(call, self) : NULL;
}

/* A reproducible reduction must be one-shot or two-shot. A one-shot step has a source for each rank and one target. */
static const char *advice_for_too_many_ranks(const tutti_plan *plan, const tutti_pattern *pattern) {
  if (!plan->is_reproducible || !tutti_op_reduces(pattern->op)) return "use ring or tree for so many ranks";
  return pattern->size < TUTTI_GPU_MAX_ENDS ? "use one-shot, the only reproducible algorithm for so many ranks"
                                            : "no reproducible algorithm runs so many ranks on GPUs, so use smaller "
                                              "groups, or ring or tree in a plan that is not reproducible";
}

tutti_error *tutti_gpu_prepare(tutti_call *call, tutti_operation **out_operations) {
  tutti_device *const *first_local = call->devices;
  while (!*first_local) first_local++;
  tutti_gpu_device_set *device_set = ((tutti_gpu_device *)*first_local)->device_set;
  const int size = call->pattern.size;
  tutti_gpu_launch_group *group = tutti_arena_new(device_set->arena, tutti_gpu_launch_group, 1);
  *group = (tutti_gpu_launch_group){call->thunk,
                                    ((tutti_gpu_communicator *)call->communicator)->key,
                                    tutti_arena_copy(device_set->arena, call->devices, (size_t)size, sizeof(void *)),
                                    call->signature,
                                    NULL,
                                    NULL};
  const tutti_gpu_bound_schedule *bound_schedule = NULL, *check_schedule = NULL;
  const char *advice = advice_for_too_many_ranks(device_set->plan, &call->pattern);
  TUTTI_TRY(tutti_gpu_consider_dma(call, group));
  if (!group->dma_steps)
    TUTTI_TRY(tutti_gpu_get_bound_schedule(call, MIN(call->collective->channels, device_set->max_channels), advice,
                                           &bound_schedule));
  tutti_root_check check;
  if (call->pattern.has_dynamic_root) {
    tutti_root_check_init(&check, call);
    TUTTI_TRY(tutti_gpu_get_bound_schedule(&check.call, 1, advice, &check_schedule));
  }
  TUTTI_TRY(tutti_gpu_register_proxy_op((tutti_gpu_communicator *)call->communicator, device_set->local->proxy));
  group->steps = bound_schedule ? (const void *)bound_schedule : group->dma_steps;
  const bool is_ragged = call->pattern.op == TUTTI_RAGGED_ALL_TO_ALL;
  const int stream = bound_schedule ? tutti_gpu_kernel_stream(&call->thunk->start) : TUTTI_DMA_STREAM,
            count = is_ragged ? RAGGED_DESCRIPTORS : tutti_call_operands(call);
  for (int rank = 0; rank < size; rank++) {
    if (!group->devices[rank]) continue;
    operation *self = tutti_arena_new(device_set->arena, operation, 1);
    *self = (operation){group->devices[rank],
                        group,
                        stream,
                        is_ragged,
                        count,
                        .descriptors = new_descriptors(device_set->arena, count),
                        .bound_schedule = bound_schedule,
                        .rank = rank};
    out_operations[rank] = (tutti_operation *)self;
    TUTTI_TRY(make_descriptors(call, bound_schedule, rank, self));
    if (check_schedule) TUTTI_TRY(make_root_descriptors(&check, check_schedule, self));
  }
  return NULL;
}

static void bind_work(const operation *self, int index, char *const *bases, tutti_gpu_work *work) {
  const tutti_thunk *thunk = self->group->thunk;
  const int operand = self->is_ragged ? TUTTI_RAGGED_DATA : index;
  if (work->kind != TUTTI_GPU_SCHEDULE) {
    tutti_ragged_bind(&work->ragged, thunk, bases);
  } else if (self->packing) {
    work->schedule.buffers[TUTTI_INPUT] = self->device->packing_memory[self->stream];
    work->schedule.buffers[TUTTI_OUTPUT] = work->schedule.buffers[TUTTI_INPUT] + self->packing->output_offset;
  } else if (!self->is_ragged || index == DELIVER) {
    work->schedule.buffers[TUTTI_INPUT] = tutti_slice_address(bases, thunk->inputs[operand]);
    work->schedule.buffers[TUTTI_OUTPUT] = tutti_slice_address(bases, thunk->outputs[operand]);
  }
}

/* Enqueues the copies into or out of the staging buffer. The first one waits for the buffer's previous user. */
static tutti_error *enqueue_packing(const operation *self, char *const *bases, bool are_inputs) {
  const tutti_thunk *thunk = self->group->thunk;
  const int first = are_inputs ? 0 : thunk->input_count;
  for (int i = first; i < first + thunk->input_count; i++) {
    char *own = tutti_slice_address(bases, *tutti_thunk_slice(thunk, i)),
         *staged = self->device->packing_memory[self->stream] + self->packing->layouts[i].offset;
    tutti_gpu_work_item *item;
    TUTTI_TRY(tutti_gpu_enqueue(self->device, self->stream, (tutti_gpu_work_tag){.name = thunk->name}, &item));
    item->work = self->packing_descriptors[i];
    item->work.transpose.from = are_inputs ? own : staged;
    item->work.transpose.to = are_inputs ? staged : own;
    item->is_independent = i > first;
  }
  return NULL;
}

static tutti_error *enqueue_root_check(const operation *self, char *const *bases, tutti_gpu_work_tag tag) {
  char *own = tutti_slice_address(bases, tutti_start_roots(self->group->thunk));
  tutti_gpu_work_item *item;
  TUTTI_TRY(tutti_gpu_enqueue(self->device, self->stream, tag, &item));
  item->work = self->root_descriptors[REDUCE_ROOTS];
  item->work.schedule.buffers[TUTTI_INPUT] = own;
  item->needs_group = true;
  TUTTI_TRY(tutti_gpu_enqueue(self->device, self->stream, tag, &item));
  item->work = self->root_descriptors[COMPARE_ROOTS];
  item->work.roots.own = (const int32_t *)own;
  item->is_independent = false;
  return NULL;
}

/* The operands of a collective are independent, but each stage of a ragged all-to-all depends on the previous one. */
tutti_error *tutti_gpu_start(tutti_operation *opaque, char *const *bases, const int32_t *roots, uint64_t seq_num) {
  operation *self = (operation *)opaque;
  const tutti_gpu_work_tag tag = {self->group->thunk->name, self->group, seq_num};
  if (self->root_descriptors) TUTTI_TRY(enqueue_root_check(self, bases, tag));
  if (self->packing) TUTTI_TRY(enqueue_packing(self, bases, true));
  for (int i = 0; i < self->work_count; i++) {
    tutti_gpu_work_item *item;
    TUTTI_TRY(tutti_gpu_enqueue(self->device, self->stream, tag, &item));
    item->work = self->descriptors[i];
    item->needs_group = item->work.kind == TUTTI_GPU_SCHEDULE;
    if (i > 0 || self->packing) item->is_independent = !self->is_ragged && !self->packing;
    if (self->root_descriptors) {
      item->work.schedule.channels = tutti_gpu_channels(self->bound_schedule, self->rank, roots[i]);
      item->is_independent = i > 0;
    }
    bind_work(self, i, bases, &item->work);
  }
  if (self->packing) TUTTI_TRY(enqueue_packing(self, bases, false));
  self->end = self->device->queues[self->stream].enqueued;
  return NULL;
}

/* This does not block: it makes later items depend on the operation. */
tutti_error *tutti_gpu_finish(tutti_operation *opaque) {
  const operation *self = (const operation *)opaque;
  self->device->joined[self->stream] = MAX(self->device->joined[self->stream], self->end);
  return NULL;
}
