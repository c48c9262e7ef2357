#include "eval/numbers.h"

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
    case TUTTI_S32: LOAD(int32_t, i, x);
    case TUTTI_U32: LOAD(uint32_t, u, x);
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
    case TUTTI_S32:
    case TUTTI_U32: STORE(uint32_t, x.u);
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

static tutti_number saturated(double value, tutti_type type) {
  const bool is_signed = tutti_kind_of(type) == TUTTI_KIND_SIGNED;
  const int bits = tutti_type_bits(type) - is_signed;
  const uint64_t most = bits ? UINT64_MAX >> (64 - bits) : 0;
  if (isnan(value)) return (tutti_number){0};
  if (value >= ldexp(1, bits)) return (tutti_number){.u = most};
  if (value <= (is_signed ? -ldexp(1, bits) : 0)) return (tutti_number){.u = is_signed ? ~most : 0};
  return is_signed ? (tutti_number){.i = (int64_t)value} : (tutti_number){.u = (uint64_t)value};
}

tutti_number tutti_number_convert(tutti_number value, tutti_type from, tutti_type to) {
  const tutti_type_kind source = tutti_kind_of(from), target = tutti_kind_of(to);
  if (source == target || (source < TUTTI_KIND_FLOAT && target < TUTTI_KIND_FLOAT)) return value;
  const bool is_signed = source == TUTTI_KIND_SIGNED;
  const double real = source == TUTTI_KIND_COMPLEX ? creal(value.c)
                      : source == TUTTI_KIND_FLOAT ? value.f
                      : to == TUTTI_F32            ? (is_signed ? (float)value.i : (float)value.u)
                      : is_signed                  ? (double)value.i
                                                   : (double)value.u;
  if (target == TUTTI_KIND_COMPLEX) return (tutti_number){.c = real};
  if (target == TUTTI_KIND_FLOAT) return (tutti_number){.f = real};
  return target == TUTTI_KIND_PRED ? (tutti_number){.u = real != 0} : saturated(real, to);
}
