/* Copies that reorder elements. Neighbouring threads write neighbouring pieces. */
#ifndef TUTTI_KERNELS_GPU_TRANSPOSE_H
#define TUTTI_KERNELS_GPU_TRANSPOSE_H

#include "kernels/gpu/block.h"
#include "kernels/gpu/tile.h"

TUTTI_INLINE void move_bits(const tutti_gpu_transpose *args, uint64_t from, uint64_t to) {
  GPU_ROLLED for (int bit = 0; bit < args->to_bits; bit++) {
    const uint64_t source = from * args->from_bits + bit, target = to * args->to_bits + bit;
    const uint32_t value = bit < args->from_bits ? (uint8_t)args->from[source / 8] >> source % 8 & 1 : 0;
    gpu_merge_bits(args->to + target / 8, 1U << target % 8, value << target % 8);
  }
}

TUTTI_INLINE void move_piece(const tutti_gpu_transpose *args, uint64_t piece, uint64_t pieces_per_row, int unit) {
  uint64_t row = piece / pieces_per_row, from = piece % pieces_per_row * unit, to = from;
  GPU_ROLLED for (const tutti_gpu_axis *axis = args->axes; axis < args->axes + args->axis_count; axis++) {
    const uint64_t index = row % (uint64_t)axis->size;
    row /= (uint64_t)axis->size;
    from += index * axis->from_stride;
    to += index * axis->to_stride;
  }
  if (args->to_bits)
    move_bits(args, from, to);
  else
    store_some(args->to + to, unit, load_some(args->from + from, unit));
}

TUTTI_INLINE void run_transpose(thread *self, const tutti_gpu_transpose *args, int channels) {
  const uint32_t bits = (uint32_t)((uintptr_t)args->from | (uintptr_t)args->to | args->alignment | VECTOR_BYTES);
  const int unit = (int)(bits & -bits);
  const uint64_t pieces_per_row = (uint64_t)args->row_bytes / unit, pieces = pieces_per_row * args->rows;
  const uint64_t stride = (uint64_t)channels * thread_count(self);
  uint32_t rounds = 0;
  GPU_ROLLED for (uint64_t first = (uint64_t)self->shared->channel * thread_count(self); first < pieces;
                  first += stride) {
    if (first + gpu_thread() < pieces) move_piece(args, first + gpu_thread(), pieces_per_row, unit);
    send_heartbeat(self);
    if (++rounds % STEPS_PER_HEARTBEAT == 0 && !vote_to_continue(self)) return;
  }
  vote_to_continue(self);
}

#endif
