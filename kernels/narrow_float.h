/* Conversions between f32 and the narrow floats that can be reduced. They only select, never branch, so that loops
 * over them vectorise. Narrowing rounds to nearest even, and makes every NaN canonical. */
#ifndef TUTTI_KERNELS_NARROW_FLOAT_H
#define TUTTI_KERNELS_NARROW_FLOAT_H

#include "kernels/float_bits.h"

enum { TUTTI_F16_NAN = 0x7E00 };

typedef struct tutti_narrow_format {
  int bits, mantissa, bias;
  int32_t overflow; /* What too large a value becomes: infinity, or NaN in a format without it. */
  int32_t nan;
} tutti_narrow_format;

TUTTI_INLINE tutti_narrow_format tutti_format_f16(void) {
  const tutti_narrow_format format = {16, 10, 15, 0x7C00, TUTTI_F16_NAN};
  return format;
}
TUTTI_INLINE tutti_narrow_format tutti_format_f8e5m2(void) {
  const tutti_narrow_format format = {8, 2, 15, 0x7C, 0x7E};
  return format;
}
TUTTI_INLINE tutti_narrow_format tutti_format_f8e4m3fn(void) {
  const tutti_narrow_format format = {8, 3, 7, 0x7F, 0x7F};
  return format;
}

/* The bits of the float whose last place is worth one subnormal step of the format. Adding it rounds to such steps. */
TUTTI_INLINE uint32_t tutti_subnormal_anchor(tutti_narrow_format format) {
  return (uint32_t)(TUTTI_F32_BIAS + 1 - format.bias - format.mantissa + TUTTI_F32_MANTISSA) << TUTTI_F32_MANTISSA;
}

TUTTI_INLINE uint32_t tutti_select(bool condition, uint32_t yes, uint32_t no) {
  const uint32_t mask = 0U - condition;
  return (yes & mask) | (no & ~mask);
}

TUTTI_INLINE float tutti_widen(uint32_t code, tutti_narrow_format format) {
  const uint32_t magnitude = code & ((1U << (format.bits - 1)) - 1), anchor = tutti_subnormal_anchor(format);
  const uint32_t normal = (magnitude << (TUTTI_F32_MANTISSA - format.mantissa)) +
                          ((uint32_t)(TUTTI_F32_BIAS - format.bias) << TUTTI_F32_MANTISSA);
  const uint32_t subnormal = tutti_bits_of(tutti_float_of(anchor + magnitude) - tutti_float_of(anchor));
  const uint32_t special = tutti_select((int32_t)magnitude >= format.overflow, TUTTI_F32_INFINITY, 0);
  return tutti_float_of(tutti_select(magnitude >> format.mantissa, normal, subnormal) | special |
                        (code ^ magnitude) << (32 - format.bits));
}

TUTTI_INLINE uint32_t tutti_narrow(float value, tutti_narrow_format format) {
  const int dropped = TUTTI_F32_MANTISSA - format.mantissa, rebias = TUTTI_F32_BIAS - format.bias;
  const uint32_t bits = tutti_bits_of(value), magnitude = bits & INT32_MAX, anchor = tutti_subnormal_anchor(format);
  const uint32_t normal = ((magnitude + (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1)) >> dropped) -
                          ((uint32_t)rebias << format.mantissa);
  const uint32_t subnormal = tutti_bits_of(tutti_float_of(magnitude) + tutti_float_of(anchor)) - anchor;
  const int32_t code =
      (int32_t)tutti_select((int32_t)magnitude < (rebias + 1) << TUTTI_F32_MANTISSA, subnormal, normal);
  const uint32_t clamped = (uint32_t)(code < format.overflow ? code : format.overflow);
  const bool is_nan = (int32_t)magnitude > TUTTI_F32_INFINITY || clamped == (uint32_t)format.nan;
  return tutti_select(is_nan, (uint32_t)format.nan, clamped | (bits ^ magnitude) >> (32 - format.bits));
}

/* bf16 is the upper half of an f32. */
TUTTI_INLINE uint32_t tutti_narrow_bf16(float value) {
  const uint32_t bits = tutti_bits_of(value);
  return tutti_select((int32_t)(bits & INT32_MAX) > TUTTI_F32_INFINITY, TUTTI_F32_NAN,
                      bits + 0x7FFF + (bits >> 16 & 1)) >>
         16;
}

#endif
