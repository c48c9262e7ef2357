/* Reordering the elements of an array in host memory. */
#ifndef TUTTI_THUNKS_EVAL_TRANSPOSE_H
#define TUTTI_THUNKS_EVAL_TRANSPOSE_H

#include "thunks/transpose.h"

/* Packed elements fill each byte from its low bits up. */
void tutti_eval_transpose(const tutti_transpose *transpose, const void *from, void *to);
/* Copies an array between two layouts of its shape. */
void tutti_eval_relayout(const tutti_shape *from_shape, const void *from, const tutti_shape *to_shape, void *to);

#endif
