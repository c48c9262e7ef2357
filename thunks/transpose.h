/* A copy that reorders elements: a change of layout, or the packing that a collective needs. */
#ifndef TUTTI_THUNKS_TRANSPOSE_H
#define TUTTI_THUNKS_TRANSPOSE_H

#include "base/hlo/shape.h"
#include "tutti/thunks.h"

typedef struct tutti_transpose {
  int from_bits, to_bits; /* Bits per element. They differ only if one side packs sub-byte elements. */
  int axis_count;
  tutti_axis axes[TUTTI_MAX_RANK + 1]; /* Major to minor. */
} tutti_transpose;

/* Copies an array with the dimensions of `dims_of` from the strides of one shape to those of another. */
tutti_transpose tutti_transpose_between(const tutti_shape *dims_of, const tutti_shape *from, const tutti_shape *to);
/* Copies it without the unused axes, so the copy must not be assigned as a whole. */
const tutti_transpose *tutti_transpose_keep(tutti_arena *arena, const tutti_transpose *transpose);
/* Adds an axis. */
void tutti_transpose_repeat(tutti_transpose *transpose, tutti_axis axis);
/* Splits an array along a dimension into `count` pieces, and stores them one after another. */
tutti_transpose tutti_transpose_to_pieces(const tutti_shape *whole, const tutti_shape *piece, int dimension, int count);
/* The reverse. */
tutti_transpose tutti_transpose_from_pieces(const tutti_shape *piece, const tutti_shape *whole, int dimension,
                                            int count);
/* Whether every element stays where it is. */
bool tutti_transpose_is_identity(const tutti_transpose *transpose);
/* Bytes up to the end of the last element read or written; -1 if that overflows. */
int64_t tutti_transpose_extent(const tutti_transpose *transpose, bool of_source);

#endif
