/* Copies that reorder elements. Neighbouring threads write neighbouring pieces. */
#ifndef TUTTI_KERNELS_GPU_TRANSPOSE_H
#define TUTTI_KERNELS_GPU_TRANSPOSE_H

#include "kernels/gpu/block.h"
#include "kernels/gpu/tile.h"

TUTTI_INLINE void move_bits(const tutti_gpu_transpose *job, uint64_t from, uint64_t to) {
  GPU_ROLLED for (int bit = 0; bit < job->to_bits; bit++) {
    const uint64_t source = from * job->from_bits + bit, target = to * job->to_bits + bit;
    const uint32_t value = bit < job->from_bits ? (uint8_t)job->from[source / 8] >> source % 8 & 1 : 0;
    gpu_merge_bits(job->to + target / 8, 1U << target % 8, value << target % 8);
  }
}

TUTTI_INLINE void move_piece(const tutti_gpu_transpose *job, uint64_t piece, uint64_t pieces_per_row, int unit) {
  uint64_t row = piece / pieces_per_row, from = piece % pieces_per_row * unit, to = from;
  GPU_ROLLED for (const tutti_gpu_axis *axis = job->axes; axis < job->axes + job->axis_count; axis++) {
    const uint64_t index = row % (uint64_t)axis->size;
    row /= (uint64_t)axis->size;
    from += index * axis->from_stride;
    to += index * axis->to_stride;
  }
  if (job->to_bits)
    move_bits(job, from, to);
  else
    store_some(job->to + to, unit, load_some(job->from + from, unit));
}

TUTTI_INLINE void run_transpose(thread *self, const tutti_gpu_transpose *job, int channels) {
  const uint32_t bits = (uint32_t)((uintptr_t)job->from | (uintptr_t)job->to | job->alignment | VECTOR_BYTES);
  const int unit = (int)(bits & -bits);
  const uint64_t pieces_per_row = (uint64_t)job->row_bytes / unit, pieces = pieces_per_row * job->rows;
  const uint64_t stride = (uint64_t)channels * thread_count(self);
  uint32_t rounds = 0;
  GPU_ROLLED for (uint64_t first = (uint64_t)self->shared->channel * thread_count(self); first < pieces;
                  first += stride) {
    if (first + gpu_thread() < pieces) move_piece(job, first + gpu_thread(), pieces_per_row, unit);
    beat(self);
    if (++rounds % STEPS_PER_BEAT == 0 && !all_go_on(self)) return;
  }
  all_go_on(self);
}

#endif
