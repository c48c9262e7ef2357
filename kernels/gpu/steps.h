/* Runs one channel of a schedule: the steps of thunks/algorithms/steps.h, whatever the algorithm. */
#ifndef TUTTI_KERNELS_GPU_STEPS_H
#define TUTTI_KERNELS_GPU_STEPS_H

#include "kernels/gpu/link.h"
#include "kernels/gpu/reduce_copy.h"

typedef struct pass {
  const tutti_gpu_schedule *schedule;
  const tutti_gpu_channel *channel;
  int number;
  int64_t longest; /* Of its chunks. */
} pass;

TUTTI_INLINE const tutti_ragged_transfer *transfer_of(const pass *run, tutti_end end) {
  const tutti_gpu_schedule *schedule = run->schedule;
  const bool is_ours = end.kind == TUTTI_END_LOCAL && end.buffer == TUTTI_INPUT;
  const int64_t rank = end.kind == TUTTI_END_LOCAL ? end.chunk : end.peer;
  return (is_ours ? schedule->outgoing : schedule->incoming) + rank * schedule->passes + run->number;
}

TUTTI_INLINE int64_t chunk_start(const pass *run, tutti_end end) {
  if (!run->schedule->outgoing) return end.chunk * run->schedule->chunk_bytes;
  const tutti_ragged_transfer *transfer = transfer_of(run, end);
  return (end.buffer == TUTTI_INPUT ? transfer->input_offset : transfer->output_offset) * run->schedule->row_bytes;
}

TUTTI_INLINE int64_t longest_chunk(const tutti_gpu_schedule *schedule, int number) {
  if (!schedule->outgoing) return schedule->chunk_bytes;
  int64_t rows = 0;
  GPU_ROLLED for (int64_t i = number; i < (int64_t)schedule->ranks * schedule->passes; i += schedule->passes) {
    if (schedule->outgoing[i].size > rows) rows = schedule->outgoing[i].size;
    if (schedule->incoming[i].size > rows) rows = schedule->incoming[i].size;
  }
  return rows * schedule->row_bytes;
}

/* How much the step moves in the slice at `offset`, which may be nothing. */
TUTTI_INLINE int step_bytes(const pass *run, const tutti_gpu_step *step, int64_t offset) {
  const tutti_gpu_schedule *schedule = run->schedule;
  const int64_t rest = schedule->total_bytes - step->measure.chunk * schedule->chunk_bytes;
  const int64_t length = schedule->outgoing             ? transfer_of(run, step->measure)->size * schedule->row_bytes
                         : rest < schedule->chunk_bytes ? rest
                                                        : schedule->chunk_bytes;
  return length <= offset                          ? 0
         : length - offset < schedule->slice_bytes ? (int)(length - offset)
                                                   : schedule->slice_bytes;
}

/* The first end that the lane's next step would wait for, or NULL. */
TUTTI_INLINE const tutti_gpu_end *obstacle_of(const pass *run, int lane, cursor at) {
  const tutti_gpu_step *step = &run->channel->lanes[lane].steps[at.step];
  if (!step_bytes(run, step, at.offset)) return NULL;
  GPU_ROLLED for (int i = 0; i < step->sources + step->targets; i++) {
    const tutti_gpu_end *end = &step->ends[i];
    if (end->end.kind == TUTTI_END_FIFO && !fifo_is_ready(run->schedule, end->port, i < step->sources)) return end;
  }
  return NULL;
}

/* Lanes must not hold each other up, so the leader looks at each in turn for one that can take a step. */
TUTTI_INLINE void choose_lane(thread *self, const pass *run) {
  block_memory *shared = self->shared;
  spin wait = {0, 0, 0};
  GPU_ROLLED for (int lane = shared->chosen_lane;;) {
    lane = lane + 1 < run->channel->lane_count ? lane + 1 : 0;
    if (shared->cursors[lane].offset >= run->longest) continue;
    const tutti_gpu_end *obstacle = obstacle_of(run, lane, shared->cursors[lane]);
    if (obstacle && keep_waiting(self, &wait, &obstacle->end.peer)) continue;
    shared->chosen_lane = lane;
    return;
  }
}

TUTTI_INLINE char *slice_address(const pass *run, const tutti_gpu_end *bound, int64_t offset) {
  const tutti_end end = bound->end;
  if (end.buffer == TUTTI_SCRATCH) return run->channel->scratch + (int64_t)end.chunk * run->schedule->slot_bytes;
  char *buffer =
      end.kind == TUTTI_END_LOCAL ? run->schedule->buffers[end.buffer] : ((char **)bound->port->slots)[end.buffer];
  return buffer + chunk_start(run, end) + offset;
}

/* Waits until the end can be used, and tells the block where it is. Threads wait for lines as they read them. */
TUTTI_INLINE void open_one_end(thread *self, const pass *run, const tutti_gpu_step *step, int index, int64_t offset,
                               int bytes) {
  const tutti_gpu_schedule *schedule = run->schedule;
  const tutti_gpu_end *bound = &step->ends[index];
  const tutti_end end = bound->end;
  tutti_gpu_port *port = bound->port;
  open_end *open = &self->shared->ends[index];
  if (end.kind != TUTTI_END_FIFO) {
    open->address = slice_address(run, bound, offset);
    self->shared->traits[index] = end.buffer == TUTTI_INPUT ? IS_INPUT : 0;
    return;
  }
  const bool is_source = index < step->sources, is_wire = schedule->protocol != TUTTI_GPU_SIMPLE;
  spin wait = {0, 0, 0};
  while (!(is_source && is_wire) && !fifo_is_ready(schedule, port, is_source) &&
         keep_waiting(self, &wait, &bound->end.peer))
    continue;
  open->address = slot_of(schedule, port);
  if (port->sizes) port->sizes[port->step % TUTTI_FIFO_SLOTS] = (uint32_t)bytes;
  open->step = port->step++;
  self->shared->traits[index] = is_wire ? IS_WIRE : 0;
}

/* Takes the lane's next step, and says whether that was its last. Cursors are read before the first barrier, and
 * written before the second, which also lets any thread of a later step read what this one has written. */
TUTTI_INLINE bool take_step(thread *self, const pass *run, int lane, int channels) {
  cursor at = self->shared->cursors[lane];
  const tutti_gpu_step *step = &run->channel->lanes[lane].steps[at.step];
  const int bytes = gpu_uniform(step_bytes(run, step, at.offset)),
            ends = gpu_uniform(bytes ? step->sources + step->targets : 0);
  GPU_ROLLED for (int i = gpu_thread(); i < ends; i += thread_count(self))
      open_one_end(self, run, step, i, at.offset, bytes);
  if (!all_go_on(self)) return false;
  if (++at.step == run->channel->lanes[lane].step_count) {
    at.step = 0;
    at.offset += (int64_t)channels * run->schedule->slice_bytes;
  }
  if (leads()) self->shared->cursors[lane] = at;
  const bool is_last = gpu_uniform(at.offset >= run->longest);
  if (bytes) fold_slice(self, run->schedule, step, bytes);
  beat(self);
  if (!all_go_on(self)) return false;
  GPU_ROLLED for (int i = gpu_thread(); i < ends; i += thread_count(self)) {
    if (step->ends[i].end.kind == TUTTI_END_FIFO)
      fifo_post(run->schedule, step->ends[i].port, i < step->sources, self->shared->ends[i].step + 1);
  }
  return is_last;
}

TUTTI_INLINE void run_pass(thread *self, const tutti_gpu_schedule *schedule, int number, int channels) {
  const pass run = {schedule, &schedule->channels[self->shared->channel], number, longest_chunk(schedule, number)};
  const cursor start = {(int64_t)self->shared->channel * schedule->slice_bytes, 0};
  const int lanes = gpu_uniform(run.channel->lane_count);
  const tutti_gpu_step *visits = &run.channel->visits;
  if (gpu_thread() < TUTTI_MAX_LANES) self->shared->cursors[gpu_thread()] = start;
  if (!shake_hands(self, schedule, visits, false)) return;
  GPU_ROLLED for (int unfinished = gpu_uniform(start.offset < run.longest ? lanes : 0); unfinished;) {
    if (lanes > 1 && leads()) choose_lane(self, &run);
    if (lanes > 1 && !all_go_on(self)) return;
    unfinished -= take_step(self, &run, lanes > 1 ? self->shared->chosen_lane : 0, channels);
    if (has_stopped(self)) return;
  }
  if (gpu_uniform(visits->sources + visits->targets)) shake_hands(self, schedule, visits, true);
}

TUTTI_INLINE void run_schedule(thread *self, const tutti_gpu_schedule *schedule, int channels) {
  GPU_ROLLED for (int number = 0; number < gpu_uniform(schedule->passes) && !has_stopped(self); number++) {
    run_pass(self, schedule, number, channels);
  }
}

#endif
