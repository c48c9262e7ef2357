/* Kernels in plain C, as short loops over a block that compilers vectorise. They are the reference for the others. */
#include <math.h>
#include <string.h>

#include "kernels/host/kernel_table.h"
#include "kernels/narrow_float.h"

enum { BLOCK_ELEMENTS = 256, COPY_BLOCK_BYTES = 8192 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* For each type: TYPE_stored is its form in memory and TYPE_wide in the accumulator. Both conversions are of `x`. */
#define ELEMENT(type, stored, wide, to_wide, to_stored)           \
  typedef stored type##_stored;                                   \
  typedef wide type##_wide;                                       \
  TUTTI_INLINE stored type##_narrow(wide x) { return to_stored; } \
  TUTTI_INLINE wide type##_load(const char *from) {               \
    stored x;                                                     \
    memcpy(&x, from, sizeof x);                                   \
    return to_wide;                                               \
  }                                                               \
  TUTTI_INLINE void type##_store(char *to, wide total) {          \
    const stored x = type##_narrow(total);                        \
    memcpy(to, &x, sizeof x);                                     \
  }
#define OPERATION(type, name, result) \
  TUTTI_INLINE type##_wide type##_##name##_of(type##_wide a, type##_wide b) { return result; }

#define INTEGER(type, c_type)         \
  ELEMENT(type, c_type, c_type, x, x) \
  OPERATION(type, min, a < b ? a : b) \
  OPERATION(type, max, a > b ? a : b)
#define INTEGERS(bits)                             \
  INTEGER(s##bits, int##bits##_t)                  \
  INTEGER(u##bits, uint##bits##_t)                 \
  OPERATION(u##bits, sum, (uint##bits##_t)(a + b)) \
  OPERATION(u##bits, product, (uint##bits##_t)(1U * a * b))
INTEGERS(8)
INTEGERS(16)
INTEGERS(32)
INTEGERS(64)
OPERATION(u8, bit_and, (a & b))
OPERATION(u8, bit_or, (a | b))
OPERATION(u8, bit_xor, (a ^ b))

#define FLOAT(type, stored, wide, to_wide, to_stored, least) \
  ELEMENT(type, stored, wide, to_wide, to_stored)            \
  OPERATION(type, sum, a + b)                                \
  OPERATION(type, product, (a * b))                          \
  OPERATION(type, min, least(a, b))                          \
  OPERATION(type, max, -least(-a, -b))
FLOAT(f64, double, double, x, isnan(x) ? (double)NAN : x, tutti_min_f64)
FLOAT(f32, float, float, x, isnan(x) ? NAN : x, tutti_min_f32)
FLOAT(bf16, uint16_t, float, tutti_float_of((uint32_t)x << 16), (uint16_t)tutti_narrow_bf16(x), tutti_min_f32)
FLOAT(f16, uint16_t, float, tutti_widen(x, tutti_format_f16()), (uint16_t)tutti_narrow(x, tutti_format_f16()),
      tutti_min_f32)
FLOAT(f8e5m2, uint8_t, float, tutti_widen(x, tutti_format_f8e5m2()), (uint8_t)tutti_narrow(x, tutti_format_f8e5m2()),
      tutti_min_f32)
FLOAT(f8e4m3fn, uint8_t, float, tutti_widen(x, tutti_format_f8e4m3fn()),
      (uint8_t)tutti_narrow(x, tutti_format_f8e4m3fn()), tutti_min_f32)

#define COMPLEX(type, part)                                                                             \
  typedef struct type {                                                                                 \
    part##_wide re, im;                                                                                 \
  } type##_pair;                                                                                        \
  ELEMENT(type, type##_pair, type##_pair, x, ((type##_pair){part##_narrow(x.re), part##_narrow(x.im)})) \
  OPERATION(type, product, ((type##_pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}))
COMPLEX(c64, f32)
COMPLEX(c128, f64)

#define KERNEL(type, operation)                                                                            \
  static void type##_##operation(const tutti_reduce_copy_args *args, size_t offset) {                      \
    const size_t size = sizeof(type##_stored);                                                             \
    type##_wide totals[BLOCK_ELEMENTS];                                                                    \
    for (size_t count; offset < args->bytes; offset += count * size) {                                     \
      count = smaller((args->bytes - offset) / size, BLOCK_ELEMENTS);                                      \
      for (size_t i = 0; i < count; i++) totals[i] = type##_load(args->sources[0] + offset + i * size);    \
      for (int s = 1; s < args->source_count; s++) {                                                       \
        const char *source = args->sources[s] + offset;                                                    \
        for (size_t i = 0; i < count; i++)                                                                 \
          totals[i] = type##_##operation##_of(totals[i], type##_load(source + i * size));                  \
      }                                                                                                    \
      char *first = args->targets[0] + offset;                                                             \
      for (size_t i = 0; i < count; i++) type##_store(first + i * size, totals[i]);                        \
      for (int t = 1; t < args->target_count; t++) memcpy(args->targets[t] + offset, first, count * size); \
    }                                                                                                      \
  }
TUTTI_FLOAT_KERNELS(KERNEL)
TUTTI_INTEGER_KERNELS(KERNEL)
KERNEL(c64, product)
KERNEL(c128, product)

/* With several targets, a block at a time keeps the source in the nearest cache. */
static void any_copy(const tutti_reduce_copy_args *args, size_t offset) {
  const size_t block = args->target_count == 1 ? args->bytes : COPY_BLOCK_BYTES;
  for (; offset < args->bytes; offset += block)
    for (int t = 0; t < args->target_count; t++)
      memmove(args->targets[t] + offset, args->sources[0] + offset, smaller(args->bytes - offset, block));
}

#define SCALED_SUM(type, name)                                                                                         \
  static void type##_##name(const tutti_reduce_copy_args *args, const tutti_reduce_scale *scale, size_t offset) {      \
    const size_t size = sizeof(type##_stored);                                                                         \
    const type##_wide before = (type##_wide)scale->before, after = (type##_wide)scale->after;                          \
    type##_wide totals[BLOCK_ELEMENTS] = {0};                                                                          \
    char scaled[BLOCK_ELEMENTS * sizeof(type##_stored)];                                                               \
    for (size_t count; offset < args->bytes; offset += count * size) {                                                 \
      count = smaller((args->bytes - offset) / size, BLOCK_ELEMENTS);                                                  \
      for (int s = 0; s < args->source_count; s++) {                                                                   \
        const char *source = args->sources[s] + offset;                                                                \
        if (scale->is_input[s] && before != 1) {                                                                       \
          for (size_t i = 0; i < count; i++) type##_store(scaled + i * size, type##_load(source + i * size) * before); \
          source = scaled;                                                                                             \
        }                                                                                                              \
        for (size_t i = 0; i < count; i++) totals[i] = (s ? totals[i] : -0.0F) + type##_load(source + i * size);       \
      }                                                                                                                \
      for (size_t i = 0; i < count; i++) type##_store(scaled + i * size, totals[i] * after);                           \
      for (int t = 0; t < args->target_count; t++) memcpy(args->targets[t] + offset, scaled, count * size);            \
    }                                                                                                                  \
  }
TUTTI_SCALED_KERNELS(SCALED_SUM)

#define ENTRY(type, operation) .type##_##operation = type##_##operation,
const tutti_kernel_table tutti_portable_kernels = {TUTTI_ALL_KERNELS(ENTRY) TUTTI_SCALED_KERNELS(ENTRY)};
