/* Runs one channel of a schedule: the steps of thunks/algorithms/steps.h, whatever the algorithm. */
#ifndef TUTTI_KERNELS_GPU_STEPS_H
#define TUTTI_KERNELS_GPU_STEPS_H

#include "kernels/gpu/link.h"
#include "kernels/gpu/reduce_copy.h"

typedef struct channel_run {
  const tutti_gpu_schedule *schedule;
  const tutti_gpu_channel *channel;
  int update;
  int64_t longest; /* Of its chunks. */
} channel_run;

TUTTI_INLINE const tutti_ragged_transfer *transfer_of(const channel_run *run, tutti_end end) {
  const tutti_gpu_schedule *schedule = run->schedule;
  const bool is_ours = end.kind == TUTTI_END_LOCAL && end.buffer == TUTTI_INPUT;
  const int64_t rank = end.kind == TUTTI_END_LOCAL ? end.chunk : end.peer;
  return (is_ours ? schedule->outgoing : schedule->incoming) + rank * schedule->updates + run->update;
}

TUTTI_INLINE int64_t chunk_start(const channel_run *run, tutti_end end) {
  if (!run->schedule->outgoing) return end.chunk * run->schedule->chunk_bytes;
  const tutti_ragged_transfer *transfer = transfer_of(run, end);
  return (end.buffer == TUTTI_INPUT ? transfer->input_offset : transfer->output_offset) * run->schedule->row_bytes;
}

TUTTI_INLINE int64_t longest_chunk(const tutti_gpu_schedule *schedule, int update) {
  if (!schedule->outgoing) return schedule->chunk_bytes;
  int64_t rows = 0;
  GPU_ROLLED for (int64_t i = update; i < (int64_t)schedule->ranks * schedule->updates; i += schedule->updates) {
    if (schedule->outgoing[i].size > rows) rows = schedule->outgoing[i].size;
    if (schedule->incoming[i].size > rows) rows = schedule->incoming[i].size;
  }
  return rows * schedule->row_bytes;
}

/* How much the step moves in the slice at `offset`, which may be nothing. */
TUTTI_INLINE int step_bytes(const channel_run *run, const tutti_gpu_step *step, int64_t offset) {
  const tutti_gpu_schedule *schedule = run->schedule;
  const int64_t rest = schedule->total_bytes - step->length_from.chunk * schedule->chunk_bytes;
  const int64_t length = schedule->outgoing ? transfer_of(run, step->length_from)->size * schedule->row_bytes
                         : rest < schedule->chunk_bytes ? rest
                                                        : schedule->chunk_bytes;
  return length <= offset                          ? 0
         : length - offset < schedule->slice_bytes ? (int)(length - offset)
                                                   : schedule->slice_bytes;
}

/* The first end that the lane's next step would wait for, or NULL. */
TUTTI_INLINE const tutti_gpu_end *first_blocked_end(const channel_run *run, int lane, lane_position at) {
  const tutti_gpu_step *step = &run->channel->lanes[lane].steps[at.step];
  if (!step_bytes(run, step, at.offset)) return NULL;
  GPU_ROLLED for (int i = 0; i < step->sources + step->targets; i++) {
    const tutti_gpu_end *end = &step->ends[i];
    if (end->end.kind == TUTTI_END_FIFO && !fifo_is_ready(run->schedule, end->connector, i < step->sources)) return end;
  }
  return NULL;
}

/* Lanes must not block each other, so the leader polls them round-robin for one that can take a step. */
TUTTI_INLINE void choose_lane(thread *self, const channel_run *run) {
  block_memory *shared = self->shared;
  spin wait = {0, 0, 0};
  GPU_ROLLED for (int lane = shared->chosen_lane;;) {
    lane = lane + 1 < run->channel->lane_count ? lane + 1 : 0;
    if (shared->positions[lane].offset >= run->longest) continue;
    const tutti_gpu_end *blocked = first_blocked_end(run, lane, shared->positions[lane]);
    if (blocked && keep_waiting(self, &wait, &blocked->end.peer)) continue;
    shared->chosen_lane = lane;
    return;
  }
}

TUTTI_INLINE char *slice_address(const channel_run *run, const tutti_gpu_end *bound, int64_t offset) {
  const tutti_end end = bound->end;
  if (end.buffer == TUTTI_SCRATCH) return run->channel->scratch + (int64_t)end.chunk * run->schedule->slot_bytes;
  char *buffer =
      end.kind == TUTTI_END_LOCAL ? run->schedule->buffers[end.buffer] : ((char **)bound->connector->slots)[end.buffer];
  return buffer + chunk_start(run, end) + offset;
}

/* Waits until the end is ready, and publishes its address to the block. LL and LL128 sources are instead polled as they
 * are read. */
TUTTI_INLINE void resolve_end(thread *self, const channel_run *run, const tutti_gpu_step *step, int index,
                              int64_t offset, int bytes) {
  const tutti_gpu_schedule *schedule = run->schedule;
  const tutti_gpu_end *bound = &step->ends[index];
  const tutti_end end = bound->end;
  tutti_gpu_connector *connector = bound->connector;
  resolved_end *resolved = &self->shared->ends[index];
  if (end.kind != TUTTI_END_FIFO) {
    resolved->address = slice_address(run, bound, offset);
    self->shared->end_flags[index] = end.buffer == TUTTI_INPUT ? IS_INPUT : 0;
    return;
  }
  const bool is_source = index < step->sources, is_ll = schedule->protocol != TUTTI_GPU_SIMPLE;
  spin wait = {0, 0, 0};
  while (!(is_source && is_ll) && !fifo_is_ready(schedule, connector, is_source) &&
         keep_waiting(self, &wait, &bound->end.peer))
    continue;
  resolved->address = slot_of(schedule, connector);
  if (connector->sizes) connector->sizes[connector->step % TUTTI_FIFO_SLOTS] = (uint32_t)bytes;
  resolved->step = connector->step++;
  self->shared->end_flags[index] = is_ll ? IS_LL : 0;
}

/* Runs the lane's next step, and returns whether it was the last. Positions are read before the first barrier and
 * written before the second. The second also makes this step's stores visible to all threads of later steps. */
TUTTI_INLINE bool take_step(thread *self, const channel_run *run, int lane, int channels) {
  lane_position at = self->shared->positions[lane];
  const tutti_gpu_step *step = &run->channel->lanes[lane].steps[at.step];
  const int bytes = gpu_uniform(step_bytes(run, step, at.offset)),
            ends = gpu_uniform(bytes ? step->sources + step->targets : 0);
  GPU_ROLLED for (int i = gpu_thread(); i < ends; i += thread_count(self))
      resolve_end(self, run, step, i, at.offset, bytes);
  if (!vote_to_continue(self)) return false;
  if (++at.step == run->channel->lanes[lane].step_count) {
    at.step = 0;
    at.offset += (int64_t)channels * run->schedule->slice_bytes;
  }
  if (is_leader()) self->shared->positions[lane] = at;
  const bool is_last = gpu_uniform(at.offset >= run->longest);
  if (bytes) reduce_copy_slice(self, run->schedule, step, bytes);
  send_heartbeat(self);
  if (!vote_to_continue(self)) return false;
  GPU_ROLLED for (int i = gpu_thread(); i < ends; i += thread_count(self)) {
    if (step->ends[i].end.kind == TUTTI_END_FIFO)
      fifo_post(run->schedule, step->ends[i].connector, i < step->sources, self->shared->ends[i].step + 1);
  }
  return is_last;
}

TUTTI_INLINE void run_channel(thread *self, const tutti_gpu_schedule *schedule, int update, int channels) {
  const channel_run run = {schedule, &schedule->channels[self->shared->channel], update,
                           longest_chunk(schedule, update)};
  const lane_position start = {(int64_t)self->shared->channel * schedule->slice_bytes, 0};
  const int lanes = gpu_uniform(run.channel->lane_count);
  const tutti_gpu_step *handshake = &run.channel->handshake;
  if (gpu_thread() < TUTTI_MAX_LANES) self->shared->positions[gpu_thread()] = start;
  if (!run_handshake(self, schedule, handshake, false)) return;
  GPU_ROLLED for (int unfinished = gpu_uniform(start.offset < run.longest ? lanes : 0); unfinished;) {
    if (lanes > 1 && is_leader()) choose_lane(self, &run);
    if (lanes > 1 && !vote_to_continue(self)) return;
    unfinished -= take_step(self, &run, lanes > 1 ? self->shared->chosen_lane : 0, channels);
    if (has_aborted(self)) return;
  }
  if (gpu_uniform(handshake->sources + handshake->targets)) run_handshake(self, schedule, handshake, true);
}

TUTTI_INLINE void run_schedule(thread *self, const tutti_gpu_schedule *schedule, int channels) {
  GPU_ROLLED for (int update = 0; update < gpu_uniform(schedule->updates) && !has_aborted(self); update++) {
    run_channel(self, schedule, update, channels);
  }
}

#endif
