/* Floats as bits, and the rules by which every kernel treats NaNs and zeros alike. */
#ifndef TUTTI_KERNELS_FLOAT_BITS_H
#define TUTTI_KERNELS_FLOAT_BITS_H

#include "kernels/inline.h"

enum { TUTTI_F32_MANTISSA = 23, TUTTI_F32_BIAS = 127, TUTTI_F32_INFINITY = 0x7F800000, TUTTI_F32_NAN = 0x7FC00000 };

#define TUTTI_REINTERPRET(name, from, to) \
  TUTTI_INLINE to name(from value) {      \
    union {                               \
      from given;                         \
      to wanted;                          \
    } both = {value};                     \
    return both.wanted;                   \
  }
TUTTI_REINTERPRET(tutti_bits_of, float, uint32_t)
TUTTI_REINTERPRET(tutti_float_of, uint32_t, float)
TUTTI_REINTERPRET(tutti_bits_of_double, double, uint64_t)
TUTTI_REINTERPRET(tutti_double_of, uint64_t, double)

/* A comparison yields its second operand on a tie or a NaN. ORing the results of both orders keeps -0 and any NaN. */
TUTTI_INLINE float tutti_min_f32(float a, float b) {
  return tutti_float_of(tutti_bits_of(a < b ? a : b) | tutti_bits_of(b < a ? b : a));
}
TUTTI_INLINE double tutti_min_f64(double a, double b) {
  return tutti_double_of(tutti_bits_of_double(a < b ? a : b) | tutti_bits_of_double(b < a ? b : a));
}

/* These replace any NaN with the canonical one. They work on bits, because a compiler may treat all NaNs as the
 * same. */
TUTTI_INLINE uint32_t tutti_canonical_nan_f32(uint32_t bits) {
  return (int32_t)(bits & INT32_MAX) > TUTTI_F32_INFINITY ? (uint32_t)TUTTI_F32_NAN : bits;
}
TUTTI_INLINE uint64_t tutti_canonical_nan_f64(uint64_t bits) {
  return (int64_t)(bits & INT64_MAX) > INT64_C(0x7FF) << 52 ? UINT64_C(0x7FF8) << 48 : bits;
}

#endif
