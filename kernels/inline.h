/* For functions that the host's compiler and the GPU compilers all build, in what C11 and C++ have in common. */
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
