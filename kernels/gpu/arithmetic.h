/* Arithmetic on the first `count` words of a tile, with the results that kernels/host/reduce_copy.h promises.
 *
 * `widening` is how many words each stored word becomes: 2 or 4 for the narrow floats, which work as f32. */
#ifndef TUTTI_KERNELS_GPU_ARITHMETIC_H
#define TUTTI_KERNELS_GPU_ARITHMETIC_H

#include "kernels/gpu/tile.h"

TUTTI_INLINE int widening_of(int format) { return format >= TUTTI_GPU_F8E4M3FN ? 4 : format >= TUTTI_GPU_F16 ? 2 : 1; }

TUTTI_INLINE uint64_t pair_at(const tile *data, int word) {
  return join_words(data->words[word], data->words[word + 1]);
}

TUTTI_INLINE void set_pair(tile *data, int word, uint64_t pair) {
  data->words[word] = (uint32_t)pair;
  data->words[word + 1] = (uint32_t)(pair >> 32);
}

TUTTI_INLINE uint32_t widen_code(uint32_t code, int format) {
  if (format == TUTTI_GPU_BF16) return code << 16;
  if (format == TUTTI_GPU_F8E4M3FN) return tutti_bits_of(tutti_widen(code, tutti_format_f8e4m3fn()));
  return tutti_bits_of(gpu_widen_f16(format == TUTTI_GPU_F16 ? code : code << 8)); /* e5m2 is the top of an f16. */
}

TUTTI_INLINE uint32_t narrow_code(uint32_t word, int format) {
  const float value = tutti_float_of(word);
  if (format == TUTTI_GPU_F16) return gpu_narrow_f16(value);
  return tutti_narrow(value, format == TUTTI_GPU_F8E5M2 ? tutti_format_f8e5m2() : tutti_format_f8e4m3fn());
}

TUTTI_INLINE void widen_as(tile *data, int count, int format) {
  const int widening = widening_of(format), bits = 32 / widening;
  GPU_UNROLL for (int i = count - 1; i >= 0; i--) {
    data->words[i] = widen_code(data->words[i / widening] >> i % widening * bits & ((1U << bits) - 1), format);
  }
}

TUTTI_INLINE void narrow_as(tile *data, int count, int format) {
  const int widening = widening_of(format), bits = 32 / widening;
  GPU_UNROLL for (int i = 0; i < count; i++) {
    const uint32_t code = narrow_code(data->words[i], format);
    data->words[i / widening] = (i % widening ? data->words[i / widening] : 0) | code << i % widening * bits;
  }
}

TUTTI_INLINE void narrow_to_bf16(tile *data, int count) {
  GPU_UNROLL for (int i = 0; i < count; i += 2) {
    data->words[i / 2] = gpu_narrow_bf16_pair(tutti_float_of(data->words[i]), tutti_float_of(data->words[i + 1]));
  }
}

TUTTI_INLINE void widen(tile *data, int count, int widening, int format) {
  if (widening == 2 && format == TUTTI_GPU_F16) widen_as(data, count, TUTTI_GPU_F16);
  if (widening == 2 && format != TUTTI_GPU_F16) widen_as(data, count, TUTTI_GPU_BF16);
  if (widening == 4 && format == TUTTI_GPU_F8E5M2) widen_as(data, count, TUTTI_GPU_F8E5M2);
  if (widening == 4 && format != TUTTI_GPU_F8E5M2) widen_as(data, count, TUTTI_GPU_F8E4M3FN);
}

/* Rounds to the stored type, and makes NaNs canonical. */
TUTTI_INLINE void narrow(tile *data, int count, int widening, int format) {
  if (widening == 2 && format == TUTTI_GPU_F16) narrow_as(data, count, TUTTI_GPU_F16);
  if (widening == 2 && format != TUTTI_GPU_F16) narrow_to_bf16(data, count);
  if (widening == 4 && format == TUTTI_GPU_F8E5M2) narrow_as(data, count, TUTTI_GPU_F8E5M2);
  if (widening == 4 && format != TUTTI_GPU_F8E5M2) narrow_as(data, count, TUTTI_GPU_F8E4M3FN);
  if (widening == 1 && format == TUTTI_GPU_F32) {
    GPU_UNROLL for (int i = 0; i < count; i++) data->words[i] = tutti_canonical_nan_f32(data->words[i]);
  }
  if (widening == 1 && format == TUTTI_GPU_F64) {
    GPU_UNROLL for (int i = 0; i < count; i += 2) set_pair(data, i, tutti_canonical_nan_f64(pair_at(data, i)));
  }
}

TUTTI_INLINE void scale(tile *data, int count, int widening, int format, double factor) {
  if (widening == 1 && format == TUTTI_GPU_F64) {
    GPU_UNROLL for (int i = 0; i < count; i += 2) {
      set_pair(data, i, tutti_bits_of_double(tutti_double_of(pair_at(data, i)) * factor));
    }
    return;
  }
  GPU_UNROLL for (int i = 0; i < count; i++) data->words[i] =
      tutti_bits_of(tutti_float_of(data->words[i]) * (float)factor);
}

/* Operations on one word, or on a pair of them. */

TUTTI_INLINE uint32_t combine_packed(uint32_t a, uint32_t b, int operation, int bits) {
  const uint32_t mask = UINT32_MAX >> (32 - bits);
  uint32_t result = 0;
  GPU_UNROLL for (int shift = 0; shift < 32; shift += bits) {
    const uint32_t x = a >> shift & mask, y = b >> shift & mask;
    result |= ((operation == TUTTI_GPU_SUM       ? x + y
                : operation == TUTTI_GPU_PRODUCT ? x * y
                : x < y                          ? x
                                                 : y) &
               mask)
              << shift;
  }
  return result;
}

TUTTI_INLINE uint32_t combine_word(uint32_t a, uint32_t b, int format, int operation) {
  if (operation >= TUTTI_GPU_AND) return operation == TUTTI_GPU_AND ? a & b : operation == TUTTI_GPU_OR ? a | b : a ^ b;
  if (format != TUTTI_GPU_F32) return combine_packed(a, b, operation, 8 << format);
  const float x = tutti_float_of(a), y = tutti_float_of(b);
  return tutti_bits_of(operation == TUTTI_GPU_SUM       ? x + y
                       : operation == TUTTI_GPU_PRODUCT ? x * y
                                                        : tutti_min_f32(x, y));
}

TUTTI_INLINE uint64_t combine_pair(uint64_t a, uint64_t b, int format, int operation) {
  if (format == TUTTI_GPU_U64)
    return operation == TUTTI_GPU_SUM ? a + b : operation == TUTTI_GPU_PRODUCT ? a * b : a < b ? a : b;
  const double x = tutti_double_of(a), y = tutti_double_of(b);
  return tutti_bits_of_double(operation == TUTTI_GPU_SUM       ? x + y
                              : operation == TUTTI_GPU_PRODUCT ? x * y
                                                               : tutti_min_f64(x, y));
}

TUTTI_INLINE void combine_as(tile *total, const tile *next, int count, int format, int operation, uint64_t xor_mask) {
  if (format == TUTTI_GPU_U64 || format == TUTTI_GPU_F64) {
    GPU_UNROLL for (int i = 0; i < count; i += 2) {
      set_pair(total, i,
               combine_pair(pair_at(total, i) ^ xor_mask, pair_at(next, i) ^ xor_mask, format, operation) ^ xor_mask);
    }
    return;
  }
  const uint32_t mask = (uint32_t)xor_mask;
  GPU_UNROLL for (int i = 0; i < count; i++) {
    total->words[i] = combine_word(total->words[i] ^ mask, next->words[i] ^ mask, format, operation) ^ mask;
  }
}

TUTTI_INLINE void multiply_c64(tile *total, const tile *next, int count) {
  GPU_UNROLL for (int i = 0; i < count; i += 2) {
    const float a = tutti_float_of(total->words[i]), b = tutti_float_of(total->words[i + 1]);
    const float c = tutti_float_of(next->words[i]), d = tutti_float_of(next->words[i + 1]);
    total->words[i] = tutti_bits_of(a * c - b * d);
    total->words[i + 1] = tutti_bits_of(a * d + b * c);
  }
}

TUTTI_INLINE void multiply_c128(tile *total, const tile *next, int count) {
  GPU_UNROLL for (int i = 0; i < count; i += 4) {
    const double a = tutti_double_of(pair_at(total, i)), b = tutti_double_of(pair_at(total, i + 2));
    const double c = tutti_double_of(pair_at(next, i)), d = tutti_double_of(pair_at(next, i + 2));
    set_pair(total, i, tutti_bits_of_double(a * c - b * d));
    set_pair(total, i + 2, tutti_bits_of_double(a * d + b * c));
  }
}

/* These two turn values into constants, so that no branch is left inside the unrolled loops. */
TUTTI_INLINE void combine_numbers(tile *total, const tile *next, int count, int format, int operation,
                                  uint64_t xor_mask) {
  if (operation == TUTTI_GPU_SUM)
    combine_as(total, next, count, format, TUTTI_GPU_SUM, 0);
  else if (operation == TUTTI_GPU_PRODUCT)
    combine_as(total, next, count, format, TUTTI_GPU_PRODUCT, 0);
  else
    combine_as(total, next, count, format, TUTTI_GPU_MIN, xor_mask);
}

TUTTI_INLINE void combine(tile *total, const tile *next, int count, int widening,
                          const tutti_gpu_arithmetic *arithmetic) {
  const int format = gpu_uniform(arithmetic->format), operation = gpu_uniform(arithmetic->operation);
  const uint64_t xor_mask = arithmetic->xor_mask;
  if (widening > 1 || (format == TUTTI_GPU_F32 && operation != TUTTI_GPU_COMPLEX_PRODUCT)) {
    combine_numbers(total, next, count, TUTTI_GPU_F32, operation, xor_mask);
    return;
  }
  switch (operation) {
    case TUTTI_GPU_AND: combine_as(total, next, count, TUTTI_GPU_U32, TUTTI_GPU_AND, 0); return;
    case TUTTI_GPU_OR: combine_as(total, next, count, TUTTI_GPU_U32, TUTTI_GPU_OR, 0); return;
    case TUTTI_GPU_XOR: combine_as(total, next, count, TUTTI_GPU_U32, TUTTI_GPU_XOR, 0); return;
    case TUTTI_GPU_COMPLEX_PRODUCT:
      if (format == TUTTI_GPU_F32) multiply_c64(total, next, count);
      if (format != TUTTI_GPU_F32) multiply_c128(total, next, count);
      return;
    default: break;
  }
  switch (format) {
    case TUTTI_GPU_U8: combine_numbers(total, next, count, TUTTI_GPU_U8, operation, xor_mask); return;
    case TUTTI_GPU_U16: combine_numbers(total, next, count, TUTTI_GPU_U16, operation, xor_mask); return;
    case TUTTI_GPU_U32: combine_numbers(total, next, count, TUTTI_GPU_U32, operation, xor_mask); return;
    case TUTTI_GPU_U64: combine_numbers(total, next, count, TUTTI_GPU_U64, operation, xor_mask); return;
    default: combine_numbers(total, next, count, TUTTI_GPU_F64, operation, xor_mask); return;
  }
}

#endif
