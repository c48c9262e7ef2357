/* Compiles a short collective into a flat list of operations, and runs that list. */
#include "runtime/host/small_fast_path.h"

#include <string.h>

#include "runtime/util/wait.h"

enum { MAX_ENDS = 128 /* Of all steps together. */ };

/* The base is read when the operation runs, because each execution binds its buffers again. */
typedef struct buffer_ref {
  char *const *base;
  int64_t offset;
} buffer_ref;

struct tutti_flat_op {
  enum { SIGNAL, AWAIT, SEND, RECEIVE, COPY, REDUCE_COPY, END } kind;
  int phase;            /* Of a signal. */
  int sources, targets; /* How many of `refs` are sources, and how many targets. */
  size_t bytes;
  const tutti_bound_end *link;
  const buffer_ref *refs;
};

typedef struct builder {
  tutti_arena *arena;
  tutti_coll_task *task;
  const tutti_coll_args *args;
  GArray *ops;
} builder;

static void add_op(const builder *builder, tutti_flat_op op) {
  op.refs = tutti_arena_copy(builder->arena, op.refs, (size_t)op.sources + (size_t)op.targets, sizeof(buffer_ref));
  g_array_append_val(builder->ops, op);
}

static void add_handshake(const builder *builder, int phase) {
  const tutti_bound_handshake *handshake = &builder->task->handshakes[phase];
  for (int i = 0; i < handshake->signal_count; i++)
    add_op(builder, (tutti_flat_op){SIGNAL, phase, .link = &handshake->signal[i]});
  for (int i = 0; i < handshake->await_count; i++)
    add_op(builder, (tutti_flat_op){AWAIT, phase, .link = &handshake->await[i]});
}

static buffer_ref ref_of(const builder *builder, const tutti_bound_end *bound) {
  const tutti_end end = bound->end;
  if (end.buffer == TUTTI_SCRATCH) return (buffer_ref){&bound->scratch, 0};
  char *const *buffers = end.kind == TUTTI_END_LOCAL ? builder->task->buffers : bound->mailbox->known_buffers;
  return (buffer_ref){&buffers[end.buffer], end.chunk * builder->args->chunk_bytes};
}

/* Receives, then reduces, then sends. A single source is received directly into the first target, and copied from
 * there. */
static void add_step(const builder *builder, const tutti_bound_step *step, size_t bytes) {
  const tutti_bound_end *first_target = step->ends + step->sources, *end = first_target + step->targets;
  g_autofree buffer_ref *sources = g_new(buffer_ref, step->sources + step->targets + 1);
  buffer_ref *targets = sources + step->sources, bounce = {&builder->task->bounce, 0};
  int count = 0;
  for (const tutti_bound_end *bound = first_target; bound < end; bound++)
    if (!tutti_is_fifo(bound)) targets[count++] = ref_of(builder, bound);
  for (int i = 0; i < step->sources; i++) {
    const tutti_bound_end *bound = &step->ends[i];
    if (!tutti_is_fifo(bound)) {
      sources[i] = ref_of(builder, bound);
      continue;
    }
    sources[i] = step->sources == 1 && count ? targets[0] : (buffer_ref){bounce.base, i * builder->task->slice_bytes};
    if (step->sources == 1 && count) targets[0] = targets[--count];
    add_op(builder, (tutti_flat_op){RECEIVE, .targets = 1, bytes, bound, &sources[i]});
  }
  if (step->sources > 1 && !count) targets[count++] = bounce;
  const tutti_flat_op reduce_copy = {
      step->sources + count == 2 ? COPY : REDUCE_COPY, 0, step->sources, count, bytes, NULL, sources};
  if (step->sources > 1) add_op(builder, reduce_copy);
  for (const tutti_bound_end *bound = first_target; bound < end; bound++)
    if (tutti_is_fifo(bound))
      add_op(builder, (tutti_flat_op){SEND, .sources = 1, 0, bytes, bound, step->sources > 1 ? targets : sources});
  if (step->sources == 1 && count) add_op(builder, reduce_copy); /* After the sends, which peers are waiting for. */
}

static bool can_flatten(const tutti_coll_task *task, const tutti_bound_step *step) {
  for (int i = 0; i < step->sources + step->targets; i++)
    if (tutti_is_fifo(&step->ends[i]) && (step->ends[i].is_conn || task->format.protocol != TUTTI_LL128)) return false;
  return step->sources > 0;
}

const tutti_flat_op *tutti_flat_schedule_create(tutti_arena *arena, tutti_coll_task *task,
                                                const tutti_coll_args *args) {
  if (task->lane_count != 1 || args->chunk_bytes > task->slice_bytes) return NULL;
  int ends = 0;
  for (const tutti_bound_step *step = task->lanes->steps; step < task->lanes->end; step++)
    if ((ends += step->sources + step->targets) > MAX_ENDS || !can_flatten(task, step)) return NULL;
  g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(tutti_flat_op));
  const builder builder = {arena, task, args, ops};
  add_handshake(&builder, TUTTI_BEFORE);
  for (const tutti_bound_step *step = task->lanes->steps; step < task->lanes->end; step++)
    if (tutti_chunk_length(args, step->length_from) > 0)
      add_step(&builder, step, (size_t)tutti_chunk_length(args, step->length_from));
  add_handshake(&builder, TUTTI_AFTER);
  add_op(&builder, (tutti_flat_op){.kind = END});
  return tutti_arena_keep(arena, ops);
}

static inline char *address_of(buffer_ref at) { return *at.base + at.offset; }

static void reduce_copy(const tutti_coll_task *task, const tutti_coll_args *args, const tutti_flat_op *op) {
  for (int i = 0; i < op->sources; i++) task->sources[i] = address_of(op->refs[i]);
  for (int i = 0; i < op->targets; i++) task->targets[i] = address_of(op->refs[op->sources + i]);
  const tutti_reduce_copy_args all = {task->sources, task->targets, op->sources, op->targets, op->bytes, false};
  (op->sources == 1 ? args->copy : args->reduce)(&all, 0);
}

static inline bool receive(const tutti_coll_task *task, const tutti_flat_op *op) {
  tutti_host_fifo *fifo = op->link->fifo;
  const tutti_ll128_line *lines = tutti_fifo_slot(fifo, &task->format, fifo->received);
  if (!tutti_ll128_end_arrived(lines, op->bytes, fifo->received + 1) ||
      !tutti_ll128_unpack(lines, address_of(*op->refs), op->bytes, fifo->received + 1))
    return false;
  tutti_fifo_release(fifo);
  return true;
}

static inline bool try_op(tutti_coll_task *task, const tutti_coll_args *args, const tutti_flat_op *op) {
  switch (op->kind) {
    case SIGNAL: tutti_mailbox_signal(op->link->mailbox, op->phase, task->buffers, args->signature); return true;
    case AWAIT:
      return tutti_mailbox_poll(op->link->mailbox, op->phase) &&
             (op->phase == TUTTI_AFTER || tutti_coll_task_check_signature(task, args, op->link->mailbox->signature));
    case SEND:
      if (!tutti_fifo_has_room(op->link->fifo)) return false;
      tutti_fifo_send(op->link->fifo, &task->format, address_of(*op->refs), op->bytes, args->signature);
      return true;
    case RECEIVE: return receive(task, op);
    case COPY:
      if (address_of(op->refs[1]) != address_of(op->refs[0]))
        memcpy(address_of(op->refs[1]), address_of(op->refs[0]), op->bytes);
      return true;
    default: reduce_copy(task, args, op); return true;
  }
}

void tutti_flat_schedule_post(tutti_coll_task *task, const tutti_coll_args *args) {
  memcpy(task->buffers, args->buffers, sizeof task->buffers);
  task->next_op = args->flat_schedule;
  task->stage = TUTTI_COLL_STEPS;
}

bool tutti_flat_schedule_progress(tutti_coll_task *task, const tutti_coll_args *args, int spin_count) {
  const tutti_flat_op *const first = task->next_op, *op = first;
  while (op->kind != END) {
    if (try_op(task, args, op))
      op++;
    else if (spin_count-- > 0 && !task->other_signature)
      tutti_cpu_relax();
    else
      break;
  }
  if (op->kind == END)
    task->stage = TUTTI_COLL_DONE;
  else
    task->awaited_rank = op->link->end.peer;
  task->next_op = op;
  return op > first || op->kind == END;
}
