/* The qualifiers for functions that both the host and GPU compilers build. Such code must be valid as C11 and as
 * C++. */
#ifndef TUTTI_KERNELS_INLINE_H
#define TUTTI_KERNELS_INLINE_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__HIP__) || defined(__CUDACC__)
#define TUTTI_INLINE static inline __attribute__((device, always_inline))
#else
#define TUTTI_INLINE static inline __attribute__((always_inline))
#endif

#endif
