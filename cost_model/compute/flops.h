/* The floating-point operations of one term, counting a multiply and an add as two. Only products of matrices count:
 * beside its memory traffic, the arithmetic of anything else takes no time. */
#ifndef TUTTI_COST_MODEL_COMPUTE_FLOPS_H
#define TUTTI_COST_MODEL_COMPUTE_FLOPS_H

#include "thunks/plan.h"

typedef struct tutti_flops {
  tutti_compute_cost_kind
      kind; /* TUTTI_COMPUTE_COST_UNPRICED if the term is unknown, or its shapes and attributes disagree. */
  double count;
  tutti_type type; /* Of the wider operand. */
} tutti_flops;
#define TUTTI_UNKNOWN_FLOPS ((tutti_flops){.kind = TUTTI_COMPUTE_COST_UNPRICED})

/* Not of a fusion, whose terms must be asked one by one. */
tutti_flops tutti_compute_op_flops(const tutti_compute_op *op);

/* attention.c and convolution.c. `target` is that of a custom call, or else empty. */
tutti_flops tutti_attention_flops(const tutti_compute_op *op, const char *target);
tutti_flops tutti_convolution_flops(const tutti_compute_op *op, const char *target);
/* That many multiply-adds of elements of the two arrays. */
tutti_flops tutti_products(double count, const tutti_shape *left, const tutti_shape *right);

/* The shape itself, or a tuple's first member if that is an array; else NULL. */
static inline const tutti_shape *tutti_first_array(const tutti_shape *shape) {
  while (tutti_shape_is_tuple(shape) && shape->rank) shape = shape->members[0];
  return tutti_shape_is_array(shape) ? shape : NULL;
}
/* NULL unless the term has such an operand, and it is an array. */
static inline const tutti_shape *tutti_array_operand(const tutti_compute_op *op, int index) {
  return index < op->operand_count && tutti_shape_is_array(op->operand_shapes[index]) ? op->operand_shapes[index]
                                                                                      : NULL;
}

#endif
