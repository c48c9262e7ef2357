/* Compiles a short collective into a flat list of operations, and runs that list. */
#include "runtime/host/small_fast_path.h"

#include <string.h>

enum { MAX_ENDS = 128 /* Of all steps together. */ };
enum { SHORT_COPY_BYTES = 2048 /* Below this, memcpy() is quick wherever the buffers lie. */ };

/* The base is read when the operation runs, because each execution binds its buffers again. */
typedef struct buffer_ref {
  char *const *base;
  int64_t offset, chunk;
} buffer_ref;

struct tutti_flat_op {
  enum { SEND, RECEIVE, COPY, REDUCE_COPY, END } kind;
  int sources, targets; /* How many of `refs` are sources, and how many targets. */
  int64_t length_chunk; /* The chunk whose length it has. */
  const tutti_bound_end *link;
  const buffer_ref *refs;
};

typedef struct builder {
  tutti_arena *arena;
  tutti_coll_task *task;
  GArray *ops;
} builder;

static void add_op(const builder *builder, tutti_flat_op op) {
  op.refs = tutti_arena_copy(builder->arena, op.refs, (size_t)op.sources + (size_t)op.targets, sizeof(buffer_ref));
  g_array_append_val(builder->ops, op);
}

static buffer_ref ref_of(const builder *builder, const tutti_bound_end *bound) {
  const tutti_end end = bound->end;
  tutti_coll_task *task = builder->task;
  if (end.buffer == TUTTI_SCRATCH)
    return (buffer_ref){&task->lanes->scratch, end.chunk * (int64_t)task->format.slot_bytes, 0};
  char *const *buffers = end.kind == TUTTI_END_LOCAL ? task->buffers : ((tutti_peer_view *)bound->link)->buffers;
  return (buffer_ref){&buffers[end.buffer], 0, end.chunk};
}

/* Receives, then reduces, then sends. A single source is received directly into the first target, and copied from
 * there. */
static void add_step(const builder *builder, const tutti_bound_step *step) {
  const int64_t chunk = step->length_from.chunk;
  const tutti_bound_end *first_target = step->ends + step->sources, *end = first_target + step->targets;
  g_autofree buffer_ref *sources = g_new(buffer_ref, step->sources + step->targets + 1);
  buffer_ref *targets = sources + step->sources, bounce = {&builder->task->bounce, 0, 0};
  int count = 0;
  for (const tutti_bound_end *bound = first_target; bound < end; bound++)
    if (!tutti_is_fifo(bound)) targets[count++] = ref_of(builder, bound);
  for (int i = 0; i < step->sources; i++) {
    const tutti_bound_end *bound = &step->ends[i];
    if (!tutti_is_fifo(bound)) {
      sources[i] = ref_of(builder, bound);
      continue;
    }
    sources[i] =
        step->sources == 1 && count ? targets[0] : (buffer_ref){bounce.base, i * builder->task->slice_bytes, 0};
    if (step->sources == 1 && count) targets[0] = targets[--count];
    add_op(builder, (tutti_flat_op){RECEIVE, .targets = 1, chunk, bound, &sources[i]});
  }
  if (step->sources > 1 && !count) targets[count++] = bounce;
  const tutti_flat_op reduce_copy = {
      step->sources + count == 2 ? COPY : REDUCE_COPY, step->sources, count, chunk, NULL, sources};
  if (step->sources > 1) add_op(builder, reduce_copy);
  for (const tutti_bound_end *bound = first_target; bound < end; bound++)
    if (tutti_is_fifo(bound))
      add_op(builder, (tutti_flat_op){SEND, .sources = 1, 0, chunk, bound, step->sources > 1 ? targets : sources});
  if (step->sources == 1 && count) add_op(builder, reduce_copy); /* After the sends, which peers are waiting for. */
}

static bool can_flatten(const tutti_coll_task *task, const tutti_bound_step *step) {
  for (int i = 0; i < step->sources + step->targets; i++)
    if (tutti_is_fifo(&step->ends[i]) && task->format.protocol != TUTTI_LL128) return false;
  return step->sources > 0;
}

const tutti_flat_op *tutti_flat_schedule_create(tutti_arena *arena, tutti_coll_task *task) {
  if (task->lane_count != 1) return NULL;
  int ends = 0;
  for (const tutti_bound_step *step = task->lanes->steps; step < task->lanes->end; step++)
    if ((ends += step->sources + step->targets) > MAX_ENDS || !can_flatten(task, step)) return NULL;
  g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(tutti_flat_op));
  const builder builder = {arena, task, ops};
  for (const tutti_bound_step *step = task->lanes->steps; step < task->lanes->end; step++) add_step(&builder, step);
  add_op(&builder, (tutti_flat_op){.kind = END});
  return tutti_arena_keep(arena, ops);
}

static inline char *address_of(const tutti_coll_args *args, buffer_ref at) {
  return *at.base + at.offset + at.chunk * args->chunk_bytes;
}

static void reduce_copy(const tutti_coll_task *task, const tutti_coll_args *args, const tutti_flat_op *op,
                        size_t bytes) {
  for (int i = 0; i < op->sources; i++) task->sources[i] = address_of(args, op->refs[i]);
  for (int i = 0; i < op->targets; i++) task->targets[i] = address_of(args, op->refs[op->sources + i]);
  const tutti_reduce_copy_args all = {task->sources, task->targets, op->sources, op->targets, bytes, false};
  (op->sources == 1 ? args->copy : args->reduce)(&all, 0);
}

static inline bool receive(const tutti_coll_task *task, const tutti_coll_args *args, const tutti_flat_op *op,
                           size_t bytes) {
  tutti_host_fifo *fifo = tutti_link_of(op->link)->fifo;
  const tutti_ll128_line *lines = tutti_fifo_slot(fifo, &task->format, fifo->received);
  const uint64_t flag = tutti_ll128_flag(fifo->received, args->signature);
  /* Otherwise the other lines would be fetched only after the last, which doubles the latency. */
  for (size_t i = 0; (i + 1) * TUTTI_LL128_DATA < bytes; i++) __builtin_prefetch(lines + i);
  if (!tutti_ll128_end_arrived(lines, bytes, flag) ||
      !tutti_ll128_unpack(lines, address_of(args, *op->refs), bytes, flag))
    return false;
  tutti_fifo_release(fifo);
  return true;
}

static inline bool try_op(tutti_coll_task *task, const tutti_coll_args *args, const tutti_flat_op *op) {
  const int64_t length = MIN(args->chunk_bytes, args->total_bytes - op->length_chunk * args->chunk_bytes);
  const size_t bytes = (size_t)length;
  if (length <= 0) return true;
  switch (op->kind) {
    case SEND:
      if (!tutti_fifo_has_room(tutti_link_of(op->link)->fifo)) return false;
      tutti_fifo_send(tutti_link_of(op->link)->fifo, &task->format, address_of(args, *op->refs), bytes,
                      args->signature);
      return true;
    case RECEIVE: return receive(task, args, op, bytes);
    case COPY:
      if (address_of(args, op->refs[1]) == address_of(args, op->refs[0])) return true;
      if (bytes < SHORT_COPY_BYTES)
        memcpy(address_of(args, op->refs[1]), address_of(args, op->refs[0]), bytes);
      else
        reduce_copy(task, args, op, bytes);
      return true;
    default: reduce_copy(task, args, op, bytes); return true;
  }
}

void tutti_flat_schedule_post(tutti_coll_task *task, const tutti_coll_args *args) {
  memcpy(task->buffers, args->buffers, sizeof task->buffers);
  task->next_op = task->flat_schedule;
}

bool tutti_flat_schedule_progress(tutti_coll_task *task, const tutti_coll_args *args) {
  const tutti_flat_op *const first = task->next_op, *op = first;
  while (op->kind != END && try_op(task, args, op)) op++;
  task->is_done = op->kind == END;
  if (!task->is_done) task->awaited_rank = op->link->end.peer;
  task->next_op = op;
  return op > first;
}
