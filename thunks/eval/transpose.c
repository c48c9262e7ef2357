/* Runs a strided copy in host memory. */
#include "thunks/eval/transpose.h"

#include <string.h>

typedef struct copy {
  const tutti_transpose *transpose;
  const uint8_t *from;
  uint8_t *to;
} copy;

static inline void move_elements(const uint8_t *from, uint8_t *to, tutti_axis axis, int64_t size) {
  for (int64_t i = 0; i < axis.size; i++)
    memmove(to + i * axis.to_stride * size, from + i * axis.from_stride * size, (size_t)size);
}

static void move_bits(const copy *copy, int64_t from_index, int64_t to_index) {
  const int from_bits = copy->transpose->from_bits, to_bits = copy->transpose->to_bits;
  for (int bit = 0; bit < to_bits; bit++) {
    const int64_t from = from_index * from_bits + bit, to = to_index * to_bits + bit;
    const int value = bit < from_bits ? copy->from[from / 8] >> from % 8 & 1 : 0;
    copy->to[to / 8] = (uint8_t)((copy->to[to / 8] & ~(1 << to % 8)) | value << to % 8);
  }
}

static void move_row(const copy *copy, tutti_axis axis, int64_t from_index, int64_t to_index) {
  if (copy->transpose->from_bits < 8 || copy->transpose->to_bits < 8) {
    for (int64_t i = 0; i < axis.size; i++)
      move_bits(copy, from_index + i * axis.from_stride, to_index + i * axis.to_stride);
    return;
  }
  const int64_t size = copy->transpose->to_bits / 8;
  const uint8_t *from = copy->from + from_index * size;
  uint8_t *to = copy->to + to_index * size;
  if (axis.from_stride == 1 && axis.to_stride == 1) {
    memmove(to, from, (size_t)(axis.size * size));
    return;
  }
  switch (size) { /* A constant size turns the memmove into one load and one store. */
    case 1: move_elements(from, to, axis, 1); break;
    case 2: move_elements(from, to, axis, 2); break;
    case 4: move_elements(from, to, axis, 4); break;
    case 8: move_elements(from, to, axis, 8); break;
    default: move_elements(from, to, axis, size); break;
  }
}

static void move_from_axis(const copy *copy, int level, int64_t from_index, int64_t to_index) {
  const tutti_axis axis = copy->transpose->axes[level];
  if (level + 1 == copy->transpose->axis_count) {
    move_row(copy, axis, from_index, to_index);
    return;
  }
  for (int64_t i = 0; i < axis.size; i++)
    move_from_axis(copy, level + 1, from_index + i * axis.from_stride, to_index + i * axis.to_stride);
}

void tutti_eval_transpose(const tutti_transpose *transpose, const void *from, void *to) {
  const copy copy = {transpose, from, to};
  if (tutti_transpose_extent(transpose, false) == 0) return;
  if (transpose->axis_count == 0)
    move_row(&copy, (tutti_axis){1, 1, 1}, 0, 0);
  else
    move_from_axis(&copy, 0, 0, 0);
}

void tutti_eval_relayout(const tutti_shape *from_shape, const void *from, const tutti_shape *to_shape, void *to) {
  const tutti_transpose transpose = tutti_transpose_between(from_shape, from_shape, to_shape);
  tutti_eval_transpose(&transpose, from, to);
}
