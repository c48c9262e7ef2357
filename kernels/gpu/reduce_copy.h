/* The data of one step: the block folds one slice of the open sources, in order, into the open targets. */
#ifndef TUTTI_KERNELS_GPU_REDUCE_COPY_H
#define TUTTI_KERNELS_GPU_REDUCE_COPY_H

#include "kernels/gpu/arithmetic.h"
#include "kernels/gpu/ll_protocol.h"

typedef struct fold {
  const tutti_gpu_schedule *schedule;
  const tutti_gpu_end *ends;
  int sources, targets;
  int begin, end; /* In the slice. */
  bool computes, scales_after;
} fold;

/* A thread's place in the tiles of a fold. */
typedef struct walk {
  footprint place;
  line_part line;
} walk;

/* A thread's vectors are a constant distance apart, so that one address serves them all. */
TUTTI_INLINE walk begin_plain_walk(const fold *job, int unroll) {
  const int id = gpu_thread(), row = GPU_ROW_LANES * VECTOR_BYTES;
  const int first = job->begin + id / GPU_ROW_LANES * unroll * row + id % GPU_ROW_LANES * VECTOR_BYTES;
  const walk at = {{first, row, 2 * row, job->end}, {0, 0, 0, 0, false}};
  return at;
}

TUTTI_INLINE walk begin_ll128_walk(const thread *self, const fold *job) {
  enum { NOWHERE = 1 << 30 };
  const int lanes = job->schedule->line_lanes, shift = lanes == 4 ? 2 : 3, pairs = thread_count(self) >> shift;
  const int pair = gpu_thread() >> shift, lane = gpu_thread() & (lanes - 1), line_bytes = lanes * VECTOR_BYTES;
  const int pair_bytes = 2 * line_bytes - VECTOR_BYTES;
  const bool has_flag = lane == lanes - 1;
  const walk at = {
      {pair * pair_bytes + lane * VECTOR_BYTES, has_flag ? NOWHERE : line_bytes, pairs * pair_bytes, job->end},
      {pair * 2 * line_bytes + lane * VECTOR_BYTES, pairs * 2 * line_bytes, line_bytes, pair * pair_bytes, has_flag}};
  return at;
}

TUTTI_INLINE void walk_on(const thread *self, walk *at, int protocol, int unroll) {
  const int stride =
      protocol == TUTTI_GPU_LL128 ? unroll / 2 * at->place.to_next_pair : thread_count(self) * unroll * VECTOR_BYTES;
  at->place.first += stride;
  at->line.pair_start += stride;
  at->line.wire += unroll / 2 * at->line.to_next_pair;
}

/* Under LL128 a wave stays together for as long as any of its lanes has data. */
TUTTI_INLINE bool has_data(const walk *at, int protocol) {
  return protocol == TUTTI_GPU_LL128 ? gpu_wave_any(carries(at->line, at->place, 0)) : at->place.first < at->place.end;
}

TUTTI_INLINE bool receive(thread *self, const fold *job, int index, const walk *at, tile *data, int protocol,
                          int unroll) {
  const open_end from = self->shared->ends[index];
  if (protocol == TUTTI_GPU_SIMPLE || !(gpu_uniform(self->shared->traits[index]) & IS_WIRE)) {
    load_tile(data, from.address, at->place, unroll);
    return true;
  }
  const uint32_t ll_flag = tutti_ll_flag(from.step, job->schedule->ll_flag_mask);
  spin wait = {0, 0, 0};
  while (protocol == TUTTI_GPU_LL
             ? !try_receive_ll(data, from.address, at->place, ll_flag)
             : !try_receive_ll128(data, unroll, from.address, at->place, at->line, from.step + 1)) {
    const bool gives_up = !keep_waiting(self, &wait, &job->ends[index].end.peer);
    if (protocol == TUTTI_GPU_LL ? gives_up : gpu_wave_any(gives_up)) return false;
  }
  return true;
}

TUTTI_INLINE void send(const thread *self, const fold *job, int index, const walk *at, const tile *data, int protocol,
                       int unroll) {
  const open_end to = self->shared->ends[index];
  if (protocol == TUTTI_GPU_SIMPLE || !(gpu_uniform(self->shared->traits[index]) & IS_WIRE))
    store_tile(data, to.address, at->place, unroll);
  else if (protocol == TUTTI_GPU_LL)
    send_ll(data, to.address, at->place, tutti_ll_flag(to.step, job->schedule->ll_flag_mask));
  else
    send_ll128(data, unroll, to.address, at->place, at->line, to.step + 1);
}

/* An input that is scaled first is rounded too, as it would be if a peer had scaled and sent it. */
TUTTI_INLINE void take_in(tile *data, int count, int widening, const tutti_gpu_arithmetic *how, bool is_input) {
  GPU_ROLLED for (bool scales = gpu_uniform(is_input && how->scales_before);; scales = false) {
    widen(data, count, widening, gpu_uniform(how->format));
    if (!scales) return;
    scale(data, count, widening, gpu_uniform(how->format), how->scale_before);
    narrow(data, count, widening, gpu_uniform(how->format));
  }
}

TUTTI_INLINE void fold_tiles(thread *self, const fold *job, int protocol, int widening) {
  const int most = protocol == TUTTI_GPU_LL ? LL_UNROLL : protocol == TUTTI_GPU_LL128 ? LL128_UNROLL : SIMPLE_UNROLL;
  const int unroll = smaller(most, TILE_VECTORS / widening), count = unroll * VECTOR_WORDS * widening;
  const tutti_gpu_arithmetic *how = &job->schedule->arithmetic;
  walk at = protocol == TUTTI_GPU_LL128 ? begin_ll128_walk(self, job) : begin_plain_walk(job, unroll);
  GPU_ROLLED for (; has_data(&at, protocol); walk_on(self, &at, protocol, unroll)) {
    tile total = {{0}};
    GPU_ROLLED for (int source = 0; source < job->sources; source++) {
      at.place.end = gpu_uniform(job->end); /* Or each vector's bounds would be checked once, and kept in registers. */
      tile next = {{0}};
      if (!receive(self, job, source, &at, &next, protocol, unroll)) return;
      if (widening > 1 || job->computes) take_in(&next, count, widening, how, self->shared->traits[source] & IS_INPUT);
      if (source == 0)
        total = next;
      else
        combine(&total, &next, count, widening, how);
    }
    if (job->scales_after) scale(&total, count, widening, gpu_uniform(how->format), how->scale_after);
    if (widening > 1 || job->computes) narrow(&total, count, widening, gpu_uniform(how->format));
    GPU_ROLLED for (int target = job->sources; target < job->sources + job->targets; target++) {
      at.place.end = gpu_uniform(job->end);
      send(self, job, target, &at, &total, protocol, unroll);
    }
  }
}

TUTTI_INLINE void fold_by(thread *self, const fold *job, int protocol) {
  const int widening = gpu_uniform(job->computes ? widening_of(job->schedule->arithmetic.format) : 1);
  if (widening == 1)
    fold_tiles(self, job, protocol, 1);
  else if (widening == 2)
    fold_tiles(self, job, protocol, 2);
  else
    fold_tiles(self, job, protocol, 4);
}

/* Nearly all bytes that Simple moves are aligned, and are copied or summed as floats. These loops do only that, so they
 * check no bounds and choose no format. Each has 8 loads in flight, and a tile that divides a slot. */
enum { COPY_UNROLL = 8, SUM_UNROLL = 4 };

/* The first target is outside the loop, before which the compiler would wait for all of the loads. */
TUTTI_INLINE void store_to_all(const thread *self, const fold *job, const tile *data, footprint place, int unroll) {
  const open_end *to = &self->shared->ends[job->sources];
  store_whole_tile(data, to[0].address, place, unroll);
  GPU_ROLLED for (int i = 1; i < job->targets; i++) store_whole_tile(data, to[i].address, place, unroll);
}

TUTTI_INLINE void copy_rows(const thread *self, const fold *job) {
  const char *from = self->shared->ends[0].address;
  const int stride = thread_count(self) * COPY_UNROLL * VECTOR_BYTES;
  GPU_ROLLED for (footprint at = begin_plain_walk(job, COPY_UNROLL).place; at.first < at.end; at.first += stride) {
    tile data;
    load_whole_tile(&data, from, at, COPY_UNROLL);
    store_to_all(self, job, &data, at, COPY_UNROLL);
  }
}

/* Takes one or two sources, and loads both before it waits for either. */
TUTTI_INLINE void add_sources(tile *total, const open_end *from, int sources, footprint at, int format, bool begins) {
  const int widening = widening_of(format), count = SUM_UNROLL * VECTOR_WORDS * widening;
  tile next[2] = {{{0}}, {{0}}};
  GPU_UNROLL for (int i = 0; i < sources; i++) load_whole_tile(&next[i], from[i].address, at, SUM_UNROLL);
  GPU_UNROLL for (int i = 0; i < sources; i++) {
    widen(&next[i], count, widening, format);
    if (begins && i == 0)
      *total = next[i];
    else
      combine_as(total, &next[i], count, TUTTI_GPU_F32, TUTTI_GPU_SUM, 0);
  }
}

TUTTI_INLINE void sum_rows(const thread *self, const fold *job, int format) {
  const int widening = widening_of(format), count = SUM_UNROLL * VECTOR_WORDS * widening;
  const int stride = thread_count(self) * SUM_UNROLL * VECTOR_BYTES;
  const open_end *ends = self->shared->ends;
  GPU_ROLLED for (footprint at = begin_plain_walk(job, SUM_UNROLL).place; at.first < at.end; at.first += stride) {
    tile total;
    add_sources(&total, ends, 2, at, format, true);
    GPU_ROLLED for (int i = 2; i + 1 < job->sources; i += 2) add_sources(&total, &ends[i], 2, at, format, false);
    if (job->sources & 1) add_sources(&total, &ends[job->sources - 1], 1, at, format, false);
    if (job->scales_after) scale(&total, count, widening, format, job->schedule->arithmetic.scale_after);
    narrow(&total, count, widening, format);
    store_to_all(self, job, &total, at, SUM_UNROLL);
  }
}

TUTTI_INLINE bool all_are_aligned(const thread *self, const fold *job, int offset) {
  GPU_ROLLED for (int i = 0; i < job->sources + job->targets; i++) {
    if (gpu_uniform(!is_aligned(self->shared->ends[i].address + offset, VECTOR_BYTES))) return false;
  }
  return true;
}

/* Does the whole rows of tiles at the start of the job, if those loops can. Returns where the rest begins. */
TUTTI_INLINE int fold_rows(const thread *self, fold job) {
  const tutti_gpu_arithmetic *how = &job.schedule->arithmetic;
  const int row = GPU_ROW_LANES * VECTOR_BYTES * (job.computes ? SUM_UNROLL : COPY_UNROLL);
  job.end -= (job.end - job.begin) & (row - 1);
  if (job.end == job.begin || !job.sources || !job.targets || !all_are_aligned(self, &job, job.begin)) return job.begin;
  const bool sums = gpu_uniform(job.sources > 1 && how->operation == TUTTI_GPU_SUM && !how->scales_before);
  const int format = gpu_uniform(how->format);
  gpu_settle();
  if (!job.computes)
    copy_rows(self, &job);
  else if (sums && format == TUTTI_GPU_F32)
    sum_rows(self, &job, TUTTI_GPU_F32);
  else if (sums && format == TUTTI_GPU_BF16)
    sum_rows(self, &job, TUTTI_GPU_BF16);
  else if (sums && format == TUTTI_GPU_F16)
    sum_rows(self, &job, TUTTI_GPU_F16);
  else
    return job.begin;
  return job.end;
}

/* If all ends are equally far from a 16-byte boundary, the bytes up to it go first, and the rest as vectors. */
TUTTI_INLINE int head_of(const thread *self, const fold *job) {
  const int head = (int)(-(uintptr_t)self->shared->ends[0].address % VECTOR_BYTES);
  if (!head || head >= job->end || head & (job->schedule->arithmetic.element_bytes - 1)) return 0;
  return all_are_aligned(self, job, head) ? head : 0;
}

TUTTI_INLINE void fold_simple(thread *self, fold job) {
  const int bytes = job.end, head = gpu_uniform(head_of(self, &job));
  GPU_ROLLED for (job.end = head ? head : bytes; job.begin < bytes; job.begin = job.end, job.end = bytes) {
    job.begin = fold_rows(self, job);
    if (job.begin < job.end) fold_by(self, &job, TUTTI_GPU_SIMPLE);
  }
}

TUTTI_INLINE void fold_ll(thread *self, const fold *job) {
  const uint32_t mask = job->schedule->ll_flag_mask;
  fold_by(self, job, TUTTI_GPU_LL);
  GPU_ROLLED for (int i = job->sources; i < job->sources + job->targets; i++) {
    const open_end to = self->shared->ends[i];
    if (self->shared->traits[i] & IS_WIRE && tutti_ll_cleans(to.step, mask))
      clean_ll(self, to.address, job->schedule->slot_bytes, job->end, tutti_ll_flag(to.step, mask));
  }
}

/* A plain copy does no arithmetic, which would change the bits of a NaN. */
TUTTI_INLINE void fold_slice(thread *self, const tutti_gpu_schedule *schedule, const tutti_gpu_step *step, int bytes) {
  const tutti_gpu_arithmetic *how = &schedule->arithmetic;
  const bool scales_after = step->completes && how->scales_after;
  const bool computes = step->sources > 1 || scales_after || (how->scales_before && self->shared->traits[0] & IS_INPUT);
  const fold job = {schedule, step->ends, gpu_uniform(step->sources),  gpu_uniform(step->targets),
                    0,        bytes,      (bool)gpu_uniform(computes), (bool)gpu_uniform(scales_after)};
  const int protocol = gpu_uniform(schedule->protocol);
  if (protocol == TUTTI_GPU_SIMPLE)
    fold_simple(self, job);
  else if (protocol == TUTTI_GPU_LL)
    fold_ll(self, &job);
  else
    fold_by(self, &job, TUTTI_GPU_LL128);
}

#endif
