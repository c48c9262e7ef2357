/* Runs a bound schedule step by step: the general path of a host collective. */
#include "runtime/host/coll_task.h"

#include <string.h>

#include "runtime/host/link.h"

static char *chunk_address(const tutti_coll_args *args, const tutti_bound_end *bound) {
  const tutti_end end = bound->end;
  const bool is_local = end.kind == TUTTI_END_LOCAL;
  char *buffer = is_local ? args->buffers[end.buffer] : ((const tutti_peer_view *)bound->link)->buffers[end.buffer];
  if (!args->table) return buffer + end.chunk * args->chunk_bytes;
  return buffer +
         (is_local ? args->table->own[end.buffer][end.chunk].offset : args->table->peer_input_offset[end.peer]);
}

static char *slice_address(const tutti_coll_task *task, const tutti_host_lane *lane, const tutti_coll_args *args,
                           const tutti_bound_end *bound) {
  return bound->end.buffer == TUTTI_SCRATCH ? lane->scratch + (size_t)bound->end.chunk * task->format.slot_bytes
                                            : chunk_address(args, bound) + lane->offset;
}

static tutti_conn *conn_of(const tutti_bound_end *bound) {
  return tutti_is_fifo(bound) ? tutti_link_of(bound)->conn : NULL;
}

/* The task keeps a signature that is not this collective's, for the error message. */
static bool check_signature(tutti_coll_task *task, const tutti_coll_args *args, uint32_t signature) {
  if (signature != (uint32_t)args->signature) task->other_signature = signature | 1;
  return signature == (uint32_t)args->signature;
}

/* A step with one source receives directly into its first target, which saves a copy. */
static bool conn_has_message(tutti_coll_task *task, const tutti_host_lane *lane, int source,
                             const tutti_coll_args *args, size_t bytes) {
  const tutti_bound_step *step = lane->next;
  tutti_conn *conn = conn_of(&step->ends[source]);
  const tutti_bound_end *target = &step->ends[1], *end = target + step->targets;
  while (target < end && conn_of(target)) target++;
  char *destination =
      step->sources == 1 && target < end && !tutti_is_fifo(target) ? slice_address(task, lane, args, target) : NULL;
  tutti_message message;
  if (!conn->ops->receive(conn, (uint32_t)bytes, destination, &message) ||
      !check_signature(task, args, (uint32_t)message.header.signature))
    return false;
  task->sources[source] = message.data;
  return tutti_conn_has_length(conn, message, bytes);
}

static bool fifo_has_message(tutti_coll_task *task, tutti_host_fifo *fifo, const tutti_coll_args *args, size_t bytes) {
  uint64_t signature = args->signature;
  return tutti_fifo_has_message(fifo, &task->format, bytes, &signature) &&
         check_signature(task, args, (uint32_t)signature);
}

static bool has_room(tutti_coll_task *task, const tutti_host_link *link) {
  if (!link->conn) return tutti_fifo_has_room(link->fifo);
  task->bounce = link->conn->ops->claim(link->conn);
  return task->bounce != NULL;
}

static bool links_are_ready(tutti_coll_task *task, const tutti_host_lane *lane, const tutti_coll_args *args,
                            size_t bytes) {
  const tutti_bound_step *step = lane->next;
  for (int i = step->sources + step->targets - 1; i >= 0; i--) {
    const tutti_bound_end *bound = &step->ends[i];
    if (!tutti_is_fifo(bound)) continue;
    const tutti_host_link *link = tutti_link_of(bound);
    if (i >= step->sources ? has_room(task, link)
        : link->conn       ? conn_has_message(task, lane, i, args, bytes)
                           : fifo_has_message(task, link->fifo, args, bytes))
      continue;
    /* A full FIFO may only show that its receiver waits for another rank too. */
    if (task->awaited_rank < 0 || task->other_signature || lane->follows) task->awaited_rank = bound->end.peer;
    return false;
  }
  return true;
}

/* The Simple FIFO in memory that an end sends to, or NULL. */
static tutti_host_fifo *simple_fifo_of(const tutti_coll_task *task, const tutti_bound_end *bound) {
  return task->format.protocol == TUTTI_SIMPLE && tutti_is_fifo(bound) ? tutti_link_of(bound)->fifo : NULL;
}

/* What a step writes: first its buffers, and then its Simple slots. */
typedef struct target_list {
  int buffers, slots;
  tutti_store_mode *store_mode; /* Of the first slot. */
  bool sends;
} target_list;

static target_list gather_targets(tutti_coll_task *task, const tutti_host_lane *lane, const tutti_coll_args *args) {
  const tutti_bound_end *first = lane->next->ends + lane->next->sources, *end = first + lane->next->targets;
  target_list list = {0};
  for (const tutti_bound_end *bound = first; bound < end; bound++)
    if (!tutti_is_fifo(bound)) task->targets[list.buffers++] = slice_address(task, lane, args, bound);
  list.sends = list.buffers < lane->next->targets;
  for (const tutti_bound_end *bound = first; list.sends && bound < end; bound++) {
    tutti_host_fifo *fifo = simple_fifo_of(task, bound);
    if (fifo && !list.slots) list.store_mode = &fifo->store_mode;
    if (fifo) task->targets[list.buffers + list.slots++] = tutti_fifo_slot(fifo, &task->format, fifo->sent);
  }
  return list;
}

static bool gather_sources(tutti_coll_task *task, const tutti_host_lane *lane, const tutti_coll_args *args,
                           size_t bytes, char *bounce) {
  for (int i = 0; i < lane->next->sources; i++) {
    const tutti_bound_end *bound = &lane->next->ends[i];
    if (conn_of(bound)) continue;
    task->sources[i] = tutti_is_fifo(bound)
                           ? tutti_fifo_peek(tutti_link_of(bound)->fifo, &task->format, bounce, bytes, args->signature)
                           : slice_address(task, lane, args, bound);
    if (!task->sources[i]) return false;
    if (tutti_is_fifo(bound) && task->sources[i] == bounce) bounce += task->slice_bytes;
  }
  return true;
}

static bool needs_scaling(const tutti_bound_step *step, tutti_scale scale) {
  return (step->completes && scale.after != 1) || (scale.before != 1 && (step->sources > 1 || step->is_input[0]));
}

/* Reduces or copies one slice. Returns the address of the result. */
static const char *compute(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                           tutti_reduce_copy_args kernel_args) {
  const bool scales = args->scaled_sum && needs_scaling(step, args->scale);
  if (kernel_args.source_count == 1 && !scales) {
    if (kernel_args.target_count && kernel_args.targets[0] == kernel_args.sources[0])
      kernel_args.targets++, kernel_args.target_count--;
    if (kernel_args.target_count) args->copy(&kernel_args, 0);
    return kernel_args.sources[0];
  }
  if (kernel_args.target_count == 0) task->targets[kernel_args.target_count++] = task->bounce;
  if (scales)
    args->scaled_sum(&kernel_args,
                     &(tutti_reduce_scale){step->is_input, args->scale.before, step->completes ? args->scale.after : 1},
                     0);
  else if (kernel_args.source_count)
    args->reduce(&kernel_args, 0);
  for (int i = 0; kernel_args.source_count == 0 && i < kernel_args.target_count; i++)
    memset(kernel_args.targets[i], 0, kernel_args.bytes);
  return kernel_args.targets[0];
}

static void fill_slots(tutti_coll_task *task, const tutti_coll_args *args, target_list list, const char *result,
                       size_t bytes) {
  char *const *slots = task->targets + list.buffers;
  const int skipped = list.slots && *slots == result; /* It was received right into that slot. */
  if (list.slots > skipped)
    tutti_fill_slots(list.store_mode, args->copy,
                     (tutti_reduce_copy_args){&result, slots + skipped, 1, list.slots - skipped, bytes, false});
}

static void send_result(const tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                        const char *result, size_t bytes) {
  const tutti_bound_end *first_target = step->ends + step->sources;
  for (const tutti_bound_end *bound = first_target; bound < first_target + step->targets; bound++)
    if (conn_of(bound))
      conn_of(bound)->ops->send(conn_of(bound), (tutti_message){{(uint32_t)bytes, args->signature}, result});
    else if (tutti_is_fifo(bound))
      tutti_fifo_send(tutti_link_of(bound)->fifo, &task->format, result, bytes, args->signature);
}

/* A copy sends its source first, since peers wait for that. A reduction sends its first target, which must stay cached.
 * So its slots are a pass of their own if they take streaming stores. */
static void write_targets(tutti_coll_task *task, const tutti_bound_step *step, const tutti_coll_args *args,
                          target_list list, size_t bytes) {
  tutti_reduce_copy_args pass = {task->sources, task->targets, step->sources,
                                 list.buffers,  bytes,         args->bypass_cache && !step->stays_cached};
  if (!list.sends) {
    compute(task, step, args, pass);
  } else if (step->sources == 1 && !args->scaled_sum) {
    fill_slots(task, args, list, task->sources[0], bytes);
    send_result(task, step, args, task->sources[0], bytes);
    compute(task, step, args, pass);
  } else {
    const bool streams = list.slots && tutti_should_stream(list.store_mode, bytes), is_split = streams && list.buffers;
    pass.target_count += is_split ? 0 : list.slots;
    pass.bypass_cache = streams && !list.buffers;
    const char *result = compute(task, step, args, pass);
    if (is_split) fill_slots(task, args, list, result, bytes);
    send_result(task, step, args, result, bytes);
  }
}

/* Runs the lane's next step whole, or returns false if a link is not ready. */
static bool try_step(tutti_coll_task *task, const tutti_host_lane *lane, const tutti_coll_args *args) {
  const tutti_bound_step *step = lane->next;
  const int64_t left = tutti_chunk_length(args, step->length_from) - lane->offset;
  if (left <= 0) return true;
  const size_t bytes = (size_t)MIN(left, task->slice_bytes);
  if (!links_are_ready(task, lane, args, bytes)) return false;
  const target_list list = gather_targets(task, lane, args);
  /* A step with one source unpacks it directly into its first target. */
  if (!gather_sources(task, lane, args, bytes,
                      step->sources == 1 && list.buffers + list.slots ? task->targets[0] : task->bounce))
    return false;
  write_targets(task, step, args, list, bytes);
  for (const tutti_bound_end *bound = step->ends; bound < step->ends + step->sources; bound++)
    if (tutti_is_fifo(bound)) tutti_link_release(tutti_link_of(bound));
  return true;
}

static bool progress_lane(tutti_coll_task *task, tutti_host_lane *lane, const tutti_coll_args *args) {
  const tutti_bound_step *first = lane->next;
  while (lane->next < lane->end && try_step(task, lane, args)) lane->next++;
  if (lane->next < lane->end) return lane->next > first;
  lane->next = lane->steps;
  lane->offset += task->stride_bytes;
  return true;
}

void tutti_coll_task_post(tutti_coll_task *task, G_GNUC_UNUSED const tutti_coll_args *args) {
  for (int i = 0; i < task->lane_count; i++) task->lanes[i].offset = task->lanes[i].first_offset;
}

/* Returns whether the connections have nothing left to flush. */
static bool flush_conns(tutti_coll_task *task) {
  bool are_flushed = true;
  for (tutti_host_link **link = task->links; link < task->links + task->link_count; link++) {
    if (tutti_link_flush(*link)) continue;
    are_flushed = false;
    if (task->awaited_rank < 0) task->awaited_rank = (*link)->conn->is_sender ? (*link)->name.to : (*link)->name.from;
    if (!task->failure && !task->other_signature) task->failure = tutti_conn_check((*link)->conn);
  }
  return are_flushed;
}

/* A task is not done while a connection still buffers data, because its thread might never flush it. */
bool tutti_coll_task_progress(tutti_coll_task *task, const tutti_coll_args *args) {
  bool progressed = false, all_done = true;
  task->awaited_rank = -1;
  for (tutti_host_lane *lane = task->lanes; lane < task->lanes + task->lane_count; lane++) {
    const int64_t end = lane->follows ? MIN(lane[-1].offset, args->chunk_bytes) : args->chunk_bytes;
    if (lane->offset < end && !task->other_signature && !task->failure) progressed |= progress_lane(task, lane, args);
    all_done &= lane->offset >= args->chunk_bytes;
  }
  task->is_done = flush_conns(task) && all_done;
  return progressed;
}
