/* The kernels that each instruction set defines. Types and reducers that compute the same bits share one. */
#ifndef TUTTI_KERNELS_HOST_KERNEL_TABLE_H
#define TUTTI_KERNELS_HOST_KERNEL_TABLE_H

#include "kernels/host/reduce_copy.h"

/* Each list calls X(type, operation) for every kernel of one family. */
#define TUTTI_FLOAT_OPERATIONS(X, type) X(type, sum) X(type, product) X(type, min) X(type, max)
#define TUTTI_FLOAT_TYPES(LIST, X) \
  LIST(X, f64) LIST(X, f32) LIST(X, f16) LIST(X, bf16) LIST(X, f8e4m3fn) LIST(X, f8e5m2)
#define TUTTI_FLOAT_KERNELS(X) TUTTI_FLOAT_TYPES(TUTTI_FLOAT_OPERATIONS, X)
#define TUTTI_SCALED_SUM(X, type) X(type, scaled_sum)
#define TUTTI_SCALED_KERNELS(X) TUTTI_FLOAT_TYPES(TUTTI_SCALED_SUM, X)
#define TUTTI_INTEGER_OPERATIONS(X, bits) \
  X(u##bits, sum) X(u##bits, product) X(u##bits, min) X(u##bits, max) X(s##bits, min) X(s##bits, max)
#define TUTTI_INTEGER_KERNELS(X)  \
  TUTTI_INTEGER_OPERATIONS(X, 8)  \
  TUTTI_INTEGER_OPERATIONS(X, 16) \
  TUTTI_INTEGER_OPERATIONS(X, 32) TUTTI_INTEGER_OPERATIONS(X, 64) X(u8, bit_and) X(u8, bit_or) X(u8, bit_xor)
#define TUTTI_ALL_KERNELS(X) \
  TUTTI_FLOAT_KERNELS(X) TUTTI_INTEGER_KERNELS(X) X(c64, product) X(c128, product) X(any, copy)

#define TUTTI_KERNEL_FIELD(type, operation) tutti_reduce_copy_fn *type##_##operation;
#define TUTTI_SCALED_FIELD(type, operation) tutti_scaled_sum_fn *type##_##operation;
typedef struct tutti_kernel_table {
  TUTTI_ALL_KERNELS(TUTTI_KERNEL_FIELD)
  TUTTI_SCALED_KERNELS(TUTTI_SCALED_FIELD)
} tutti_kernel_table;

extern const tutti_kernel_table tutti_portable_kernels, tutti_avx2_kernels;
tutti_reduce_copy_fn tutti_avx512_bf16_sum;

#endif
