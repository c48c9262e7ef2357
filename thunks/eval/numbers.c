/* Loads, stores and converts blocks of elements. */
#include "thunks/eval/numbers.h"

#include <math.h>
#include <string.h>

#define LOAD(stored, member, value)                                \
  for (int64_t i = 0; i < count; i++) {                            \
    stored x;                                                      \
    memcpy(&x, array + (first + i) * (int64_t)sizeof x, sizeof x); \
    out_numbers[i].member = (value);                               \
  }                                                                \
  return
#define STORE(stored, value)                                                                           \
  for (int64_t i = 0; i < count; i++) {                                                                \
    const tutti_number x = numbers[i];                                                                 \
    memcpy(array + (first + i) * (int64_t)sizeof(stored), &(stored){(stored)(value)}, sizeof(stored)); \
  }                                                                                                    \
  return

typedef union float_bits {
  uint32_t bits;
  float value;
} float_bits;

/* XLA works on bf16 as f32, so it too rounds twice. */
static uint32_t to_bf16(double value) {
  const uint32_t bits = ((float_bits){.value = (float)value}).bits;
  return (isnan(value) ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

void tutti_numbers_load(tutti_type type, const char *array, int64_t first, int64_t count, tutti_number *out_numbers) {
  switch (type) {
    case TUTTI_PRED: LOAD(uint8_t, u, x != 0);
    case TUTTI_S8: LOAD(uint8_t, i, (x ^ 0x80) - 0x80);
    case TUTTI_U8: LOAD(uint8_t, u, x);
    case TUTTI_S32: LOAD(int32_t, i, x);
    case TUTTI_U32: LOAD(uint32_t, u, x);
    case TUTTI_S64:
    case TUTTI_U64:
    case TUTTI_F64: LOAD(uint64_t, u, x);
    case TUTTI_BF16: LOAD(uint16_t, f, ((float_bits){(uint32_t)x << 16}).value);
    case TUTTI_F32: LOAD(float, f, x);
    case TUTTI_C64: LOAD(float complex, c, x);
    case TUTTI_C128: LOAD(double complex, c, x);
    default: break;
  }
  for (int64_t i = 0; i < count; i++) {
    const char *element = array + (first + i) * tutti_type_size(type);
    if (tutti_kind_of(type) == TUTTI_KIND_FLOAT)
      out_numbers[i].f = tutti_type_load(type, element);
    else
      out_numbers[i].i = tutti_type_load_index(type, element);
  }
}

void tutti_numbers_store(tutti_type type, const tutti_number *numbers, char *array, int64_t first, int64_t count) {
  switch (type) {
    case TUTTI_PRED: STORE(uint8_t, x.u != 0);
    case TUTTI_S8:
    case TUTTI_U8: STORE(uint8_t, x.u);
    case TUTTI_S32:
    case TUTTI_U32: STORE(uint32_t, x.u);
    case TUTTI_S64:
    case TUTTI_U64:
    case TUTTI_F64: STORE(uint64_t, x.u);
    case TUTTI_BF16: STORE(uint16_t, to_bf16(x.f));
    case TUTTI_F32: STORE(float, x.f);
    case TUTTI_C64: STORE(float complex, x.c);
    case TUTTI_C128: STORE(double complex, x.c);
    default: break;
  }
  const int size = tutti_type_size(type);
  for (int64_t i = 0; i < count; i++) {
    if (tutti_kind_of(type) == TUTTI_KIND_FLOAT)
      tutti_type_store(type, numbers[i].f, array + (first + i) * size);
    else
      memcpy(array + (first + i) * size, &(uint64_t){numbers[i].u & UINT64_MAX >> (64 - tutti_type_bits(type))},
             (size_t)size);
  }
}

static void saturate(tutti_type type, tutti_number *numbers, int64_t count) {
  const bool is_signed = tutti_kind_of(type) == TUTTI_KIND_SIGNED;
  const int bits = tutti_type_bits(type) - is_signed;
  const uint64_t max = bits ? UINT64_MAX >> (64 - bits) : 0, min = is_signed ? ~max : 0;
  const double above = ldexp(1, bits), below = is_signed ? -above : 0;
  for (tutti_number *x = numbers; x < numbers + count; x++)
    x->u = isnan(x->f)     ? 0
           : x->f >= above ? max
           : x->f <= below ? min
           : is_signed     ? (uint64_t)(int64_t)x->f
                           : (uint64_t)x->f;
}

/* An integer goes straight to f32, since a stop at f64 would round it twice. */
static double integer_value(tutti_number x, bool is_signed, tutti_type to) {
  if (to == TUTTI_F32 || to == TUTTI_C64) return is_signed ? (float)x.i : (float)x.u;
  return is_signed ? (double)x.i : (double)x.u;
}

void tutti_numbers_convert(tutti_type from, tutti_type to, tutti_number *numbers, int64_t count) {
  const tutti_type_kind source = tutti_kind_of(from), target = tutti_kind_of(to);
  if (source == target || (source < TUTTI_KIND_FLOAT && target < TUTTI_KIND_FLOAT)) return;
  for (tutti_number *x = numbers; x < numbers + count; x++) {
    const double real = source == TUTTI_KIND_COMPLEX ? creal(x->c)
                        : source == TUTTI_KIND_FLOAT ? x->f
                                                     : integer_value(*x, source == TUTTI_KIND_SIGNED, to);
    if (target == TUTTI_KIND_COMPLEX)
      x->c = real;
    else if (target == TUTTI_KIND_PRED)
      x->u = real != 0;
    else
      x->f = real;
  }
  if (target == TUTTI_KIND_SIGNED || target == TUTTI_KIND_UNSIGNED) saturate(to, numbers, count);
}

void tutti_elements_convert(tutti_type from, const char *source, tutti_type to, char *target, int64_t count) {
  if (from == to) {
    memcpy(target, source, (size_t)(count * tutti_type_size(to)));
    return;
  }
  tutti_number block[TUTTI_BLOCK];
  for (int64_t first = 0; first < count; first += TUTTI_BLOCK) {
    const int64_t length = MIN(count - first, TUTTI_BLOCK);
    tutti_numbers_load(from, source, first, length, block);
    tutti_numbers_convert(from, to, block, length);
    tutti_numbers_store(to, block, target, first, length);
  }
}
