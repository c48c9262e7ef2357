/* Host kernels that reduce or copy any number of sources into any number of targets, at any alignment.
 *
 * Every instruction set gives the same bits: sources are reduced in order, narrow floats accumulate in f32 and round
 * once, min and max order -0 below +0, and a NaN anywhere gives the type's canonical NaN. */
#ifndef TUTTI_KERNELS_HOST_REDUCE_COPY_H
#define TUTTI_KERNELS_HOST_REDUCE_COPY_H

#include <stddef.h>

#include "base/hlo/collective.h"
#include "tutti/types.h"

typedef struct tutti_reduce_copy_args {
  const char *const *sources;
  char *const *targets; /* A target may be one of the sources, but may not overlap one in part. */
  int source_count, target_count;
  size_t bytes;
  bool bypass_cache; /* A hint that the targets are too large to stay cached. */
} tutti_reduce_copy_args;

/* Processes the bytes from `offset` on. It needs at least one source and one target. */
typedef void tutti_reduce_copy_fn(const tutti_reduce_copy_args *args, size_t offset);

/* Each includes those before it. */
typedef enum tutti_isa { TUTTI_ISA_PORTABLE, TUTTI_ISA_AVX2, TUTTI_ISA_AVX512_BF16 } tutti_isa;
/* The best that this processor has. */
tutti_isa tutti_best_isa(void);

/* NULL if the type cannot be reduced that way. */
tutti_reduce_copy_fn *tutti_reduce_kernel(tutti_isa isa, tutti_type type, tutti_reducer reducer);
/* A sum that scales the sources that are inputs, and the total. */
typedef struct tutti_reduce_scale {
  const bool *is_input; /* For each source. */
  double before, after;
} tutti_reduce_scale;
typedef void tutti_scaled_sum_fn(const tutti_reduce_copy_args *args, const tutti_reduce_scale *scale, size_t offset);
/* NULL unless the type is a float, or complex, and can be summed. */
tutti_scaled_sum_fn *tutti_scaled_sum_kernel(tutti_isa isa, tutti_type type);

/* Copies the first source. */
tutti_reduce_copy_fn *tutti_copy_kernel(tutti_isa isa);

#endif
