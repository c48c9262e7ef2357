/* Builds and simplifies strided copies. */
#include "thunks/transpose.h"

/* An insertion sort, since there are few axes. */
static void sort_major_first(tutti_axis *axes, int count) {
  for (int i = 1; i < count; i++) {
    const tutti_axis axis = axes[i];
    int at = i;
    for (; at > 0 && axes[at - 1].to_stride < axis.to_stride; at--) axes[at] = axes[at - 1];
    axes[at] = axis;
  }
}

/* Drops axes of size 1 and merges contiguous axes, so that equivalent copies compare equal. */
static void simplify(tutti_transpose *transpose) {
  tutti_axis *axes = transpose->axes;
  sort_major_first(axes, transpose->axis_count);
  int count = 0;
  for (int i = 0; i < transpose->axis_count; i++) {
    const tutti_axis axis = axes[i];
    if (axis.size == 0) {
      axes[0] = (tutti_axis){0, 1, 1};
      count = 1;
      break;
    }
    if (axis.size == 1) continue;
    if (count && axes[count - 1].from_stride == axis.size * axis.from_stride &&
        axes[count - 1].to_stride == axis.size * axis.to_stride)
      axes[count - 1] = (tutti_axis){axes[count - 1].size * axis.size, axis.from_stride, axis.to_stride};
    else
      axes[count++] = axis;
  }
  transpose->axis_count = count;
}

tutti_transpose tutti_transpose_between(const tutti_shape *dims_of, const tutti_shape *from, const tutti_shape *to) {
  int64_t from_strides[TUTTI_MAX_RANK], to_strides[TUTTI_MAX_RANK];
  tutti_shape_strides(from, from_strides);
  tutti_shape_strides(to, to_strides);
  tutti_transpose transpose; /* The unused axes are most of it, and stay unset. */
  transpose.from_bits = from->element_bits;
  transpose.to_bits = to->element_bits;
  transpose.axis_count = dims_of->rank;
  for (int i = 0; i < dims_of->rank; i++)
    transpose.axes[i] = (tutti_axis){dims_of->dims[i], from_strides[i], to_strides[i]};
  simplify(&transpose);
  return transpose;
}

const tutti_transpose *tutti_transpose_keep(tutti_arena *arena, const tutti_transpose *transpose) {
  return tutti_arena_copy(arena, transpose, 1,
                          offsetof(tutti_transpose, axes) + (size_t)transpose->axis_count * sizeof(tutti_axis));
}

void tutti_transpose_repeat(tutti_transpose *transpose, tutti_axis axis) {
  transpose->axes[transpose->axis_count++] = axis;
  simplify(transpose);
}

/* The stride between pieces in the array that they are cut from. */
static int64_t piece_stride(const tutti_shape *whole, const tutti_shape *piece, int dimension) {
  int64_t strides[TUTTI_MAX_RANK];
  tutti_shape_strides(whole, strides);
  return piece->dims[dimension] * strides[dimension];
}

tutti_transpose tutti_transpose_to_pieces(const tutti_shape *whole, const tutti_shape *piece, int dimension,
                                          int count) {
  tutti_transpose transpose = tutti_transpose_between(piece, whole, piece);
  tutti_transpose_repeat(&transpose, (tutti_axis){count, piece_stride(whole, piece, dimension), piece->elements});
  return transpose;
}

tutti_transpose tutti_transpose_from_pieces(const tutti_shape *piece, const tutti_shape *whole, int dimension,
                                            int count) {
  tutti_transpose transpose = tutti_transpose_between(piece, piece, whole);
  tutti_transpose_repeat(&transpose, (tutti_axis){count, piece->elements, piece_stride(whole, piece, dimension)});
  return transpose;
}

bool tutti_transpose_is_identity(const tutti_transpose *transpose) {
  const tutti_axis *first = transpose->axes;
  if (transpose->axis_count == 1 && first->size == 0) return true;
  return transpose->from_bits == transpose->to_bits &&
         (transpose->axis_count == 0 ||
          (transpose->axis_count == 1 && first->from_stride == 1 && first->to_stride == 1));
}

int64_t tutti_transpose_extent(const tutti_transpose *transpose, bool of_source) {
  int64_t elements = 1, span, bytes;
  for (int i = 0; i < transpose->axis_count; i++) {
    const tutti_axis *axis = &transpose->axes[i];
    if (axis->size == 0) return 0;
    if (__builtin_mul_overflow(axis->size - 1, of_source ? axis->from_stride : axis->to_stride, &span) ||
        __builtin_add_overflow(elements, span, &elements))
      return -1;
  }
  const int bits = of_source ? transpose->from_bits : transpose->to_bits;
  if (__builtin_mul_overflow(elements / 8, bits, &bytes) ||
      __builtin_add_overflow(bytes, (elements % 8 * bits + 7) / 8, &bytes))
    return -1;
  return bytes;
}
