/* Elementwise arithmetic, with XLA's answers where C has none: for dividing by zero, or shifting too far. */
#include <math.h>
#include <string.h>

#include "thunks/eval/numbers.h"

bool tutti_scalar_op_commutes(tutti_opcode op) { return tutti_reducer_of_opcode(op) != TUTTI_OTHER_REDUCER; }

static bool gives_real(tutti_opcode code) {
  return code == TUTTI_OPCODE_ABS || code == TUTTI_OPCODE_REAL || code == TUTTI_OPCODE_IMAG;
}

tutti_type tutti_scalar_result_type(tutti_opcode op, tutti_type operands) {
  if (op == TUTTI_OPCODE_IS_FINITE) return TUTTI_PRED;
  if (op == TUTTI_OPCODE_COMPLEX) return operands == TUTTI_F64 ? TUTTI_C128 : TUTTI_C64;
  if (!gives_real(op) || tutti_kind_of(operands) != TUTTI_KIND_COMPLEX) return operands;
  return operands == TUTTI_C64 ? TUTTI_F32 : TUTTI_F64;
}

static uint64_t integer_power(uint64_t base, uint64_t exponent, bool is_signed) {
  if (is_signed && (int64_t)exponent < 0)
    return base == 1 || (base == UINT64_MAX && exponent % 2 == 0) ? 1 : base == UINT64_MAX ? base : 0;
  uint64_t result = 1;
  for (; exponent; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1;
  return result;
}

/* The choice of operation stays outside the loop. */
#define EACH(member, type, result)                                       \
  for (int64_t i = 0; i < count; i++) {                                  \
    G_GNUC_UNUSED const type a = values[i].member, b = others[i].member; \
    values[i].member = (result);                                         \
  }                                                                      \
  return
#define INTEGERS(result) EACH(u, uint64_t, result)
#define FLOATS(result) EACH(f, double, result)

static uint64_t signed_quotient(uint64_t a, uint64_t b) {
  return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

/* The upper half of a product of twice the width. A negative factor counts 2^64 too much as an unsigned one. */
static uint64_t high_product(uint64_t a, uint64_t b, int bits, bool is_signed) {
  if (bits < 64) return is_signed ? (uint64_t)((int64_t)(a * b) >> bits) : a * b >> bits;
  const uint64_t high = (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
  return is_signed ? high - (a >> 63) * b - (b >> 63) * a : high;
}

static void on_integers(tutti_opcode code, int bits, bool is_signed, tutti_number *values, const tutti_number *others,
                        int64_t count) {
  const uint64_t mask = UINT64_MAX >> (64 - bits), top = UINT64_C(1) << (bits - 1);
  const uint64_t sign = is_signed ? UINT64_C(1) << 63 : 0; /* Flipping it makes the order unsigned. */
  switch (code) {
    case TUTTI_OPCODE_ADD: INTEGERS(a + b);
    case TUTTI_OPCODE_SUBTRACT: INTEGERS(a - b);
    case TUTTI_OPCODE_MULTIPLY: INTEGERS(a * b);
    case TUTTI_OPCODE_MULHI: INTEGERS(high_product(a, b, bits, is_signed));
    case TUTTI_OPCODE_DIVIDE: INTEGERS(!b ? UINT64_MAX : !is_signed ? a / b : signed_quotient(a, b));
    case TUTTI_OPCODE_REMAINDER: INTEGERS(!b ? a : !is_signed ? a % b : a - signed_quotient(a, b) * b);
    case TUTTI_OPCODE_POWER: INTEGERS(integer_power(a, b, is_signed));
    case TUTTI_OPCODE_MINIMUM: INTEGERS((a ^ sign) < (b ^ sign) ? a : b);
    case TUTTI_OPCODE_MAXIMUM: INTEGERS((a ^ sign) > (b ^ sign) ? a : b);
    case TUTTI_OPCODE_AND: INTEGERS(a & b);
    case TUTTI_OPCODE_OR: INTEGERS(a | b);
    case TUTTI_OPCODE_XOR: INTEGERS(a ^ b);
    case TUTTI_OPCODE_NOT: INTEGERS(~a & (is_signed ? UINT64_MAX : mask));
    case TUTTI_OPCODE_SHIFT_LEFT: INTEGERS(b < (uint64_t)bits ? a << b : 0);
    case TUTTI_OPCODE_SHIFT_RIGHT_LOGICAL: INTEGERS(b < (uint64_t)bits ? (a & mask) >> b : 0);
    case TUTTI_OPCODE_SHIFT_RIGHT_ARITHMETIC: INTEGERS((uint64_t)((int64_t)(((a & mask) ^ top) - top) >> MIN(b, 63)));
    case TUTTI_OPCODE_POPCNT: INTEGERS((uint64_t)__builtin_popcountll(a & mask));
    case TUTTI_OPCODE_COUNT_LEADING_ZEROS:
      INTEGERS((uint64_t)(a & mask ? __builtin_clzll(a & mask) - (64 - bits) : bits));
    case TUTTI_OPCODE_NEGATE: INTEGERS(-a);
    case TUTTI_OPCODE_ABS: INTEGERS(a & sign ? -a : a);
    default: INTEGERS(a & sign ? UINT64_MAX : a != 0);
  }
}

static double float_minimum(double a, double b) { return isnan(a) || a < b || (a == b && signbit(a)) ? a : b; }

static void on_floats(tutti_opcode code, tutti_number *values, const tutti_number *others, int64_t count) {
  static double (*const unary[])(double) = {[TUTTI_OPCODE_ABS] = fabs,
                                            [TUTTI_OPCODE_CEIL] = ceil,
                                            [TUTTI_OPCODE_FLOOR] = floor,
                                            [TUTTI_OPCODE_ROUND_NEAREST_AFZ] = round,
                                            [TUTTI_OPCODE_ROUND_NEAREST_EVEN] = nearbyint,
                                            [TUTTI_OPCODE_SQRT] = sqrt,
                                            [TUTTI_OPCODE_CBRT] = cbrt,
                                            [TUTTI_OPCODE_EXPONENTIAL] = exp,
                                            [TUTTI_OPCODE_EXPONENTIAL_MINUS_ONE] = expm1,
                                            [TUTTI_OPCODE_LOG] = log,
                                            [TUTTI_OPCODE_LOG_PLUS_ONE] = log1p,
                                            [TUTTI_OPCODE_ERF] = erf,
                                            [TUTTI_OPCODE_SINE] = sin,
                                            [TUTTI_OPCODE_COSINE] = cos,
                                            [TUTTI_OPCODE_TAN] = tan,
                                            [TUTTI_OPCODE_SINH] = sinh,
                                            [TUTTI_OPCODE_COSH] = cosh,
                                            [TUTTI_OPCODE_TANH] = tanh,
                                            [TUTTI_OPCODE_ASIN] = asin,
                                            [TUTTI_OPCODE_ACOS] = acos,
                                            [TUTTI_OPCODE_ASINH] = asinh,
                                            [TUTTI_OPCODE_ACOSH] = acosh,
                                            [TUTTI_OPCODE_ATANH] = atanh,
                                            [TUTTI_OPCODE_ATAN] = atan,
                                            [TUTTI_OPCODE_EXP2] = exp2,
                                            [TUTTI_OPCODE_LOG2] = log2};
  switch (code) {
    case TUTTI_OPCODE_ADD: FLOATS(a + b);
    case TUTTI_OPCODE_SUBTRACT: FLOATS(a - b);
    case TUTTI_OPCODE_MULTIPLY: FLOATS(a * b);
    case TUTTI_OPCODE_DIVIDE: FLOATS(a / b);
    case TUTTI_OPCODE_REMAINDER: FLOATS(fmod(a, b));
    case TUTTI_OPCODE_POWER: FLOATS(pow(a, b));
    case TUTTI_OPCODE_MINIMUM: FLOATS(float_minimum(a, b));
    case TUTTI_OPCODE_MAXIMUM: FLOATS(-float_minimum(-a, -b));
    case TUTTI_OPCODE_ATAN2: FLOATS(atan2(a, b));
    case TUTTI_OPCODE_NEGATE: FLOATS(-a);
    case TUTTI_OPCODE_SIGN: FLOATS(a > 0 ? 1 : a < 0 ? -1 : a);
    case TUTTI_OPCODE_RSQRT: FLOATS(1 / sqrt(a));
    case TUTTI_OPCODE_LOGISTIC: FLOATS(1 / (1 + exp(-a)));
    case TUTTI_OPCODE_REAL: FLOATS(a);
    case TUTTI_OPCODE_IMAG: FLOATS(0);
    default: FLOATS(unary[code](a));
  }
}

/* Near 0, cexp(a) - 1 and clog(1 + a) would lose the digits of the real part. */
static double complex complex_expm1(double complex a) {
  const double x = creal(a), y = cimag(a);
  return cabs(a) < 0.5 ? __builtin_complex(expm1(x) * cos(y) - 2 * sin(y / 2) * sin(y / 2), exp(x) * sin(y))
                       : cexp(a) - 1;
}

static double complex complex_log1p(double complex a) {
  const double x = creal(a), y = cimag(a);
  return cabs(a) < 0.5 ? __builtin_complex(log1p(x * (2 + x) + y * y) / 2, atan2(y, 1 + x)) : clog(1 + a);
}

static double complex on_complex(tutti_opcode code, double complex a, double complex b) {
  switch (code) {
    case TUTTI_OPCODE_ADD: return a + b;
    case TUTTI_OPCODE_SUBTRACT: return a - b;
    case TUTTI_OPCODE_MULTIPLY: return a * b;
    case TUTTI_OPCODE_DIVIDE: return a / b;
    case TUTTI_OPCODE_POWER: return b == 0 ? 1 : cpow(a, b);
    case TUTTI_OPCODE_ATAN2: return -I * clog((b + I * a) / csqrt(a * a + b * b));
    case TUTTI_OPCODE_NEGATE: return -a;
    case TUTTI_OPCODE_SIGN: return a == 0 ? a : a / cabs(a);
    case TUTTI_OPCODE_SQRT: return csqrt(a);
    case TUTTI_OPCODE_RSQRT: return 1 / csqrt(a);
    case TUTTI_OPCODE_EXPONENTIAL: return cexp(a);
    case TUTTI_OPCODE_EXPONENTIAL_MINUS_ONE: return complex_expm1(a);
    case TUTTI_OPCODE_LOG: return clog(a);
    case TUTTI_OPCODE_LOG_PLUS_ONE: return complex_log1p(a);
    case TUTTI_OPCODE_LOGISTIC: return 1 / (1 + cexp(-a));
    case TUTTI_OPCODE_SINE: return csin(a);
    case TUTTI_OPCODE_COSINE: return ccos(a);
    case TUTTI_OPCODE_TAN: return ctan(a);
    default: return ctanh(a);
  }
}

/* The ops that take or return complex numbers, or return a pred. */
static tutti_number on_others(tutti_opcode code, tutti_number a, tutti_number b) {
  switch (code) {
    case TUTTI_OPCODE_IS_FINITE: return (tutti_number){.u = isfinite(a.f) != 0};
    case TUTTI_OPCODE_COMPLEX: memcpy(&a, (double[]){a.f, b.f}, sizeof a); return a;
    case TUTTI_OPCODE_ABS: return (tutti_number){.f = cabs(a.c)};
    case TUTTI_OPCODE_REAL: return (tutti_number){.f = creal(a.c)};
    case TUTTI_OPCODE_IMAG: return (tutti_number){.f = cimag(a.c)};
    default: return (tutti_number){.c = on_complex(code, a.c, b.c)};
  }
}

void tutti_scalar_apply(tutti_opcode code, tutti_type type, tutti_number *values, const tutti_number *others,
                        int64_t count) {
  const tutti_type_kind kind = tutti_kind_of(type);
  if (kind < TUTTI_KIND_FLOAT)
    on_integers(code, kind == TUTTI_KIND_PRED ? 1 : tutti_type_bits(type), kind == TUTTI_KIND_SIGNED, values, others,
                count);
  else if (kind == TUTTI_KIND_FLOAT && code != TUTTI_OPCODE_IS_FINITE && code != TUTTI_OPCODE_COMPLEX)
    on_floats(code, values, others, count);
  else
    for (int64_t i = 0; i < count; i++) values[i] = on_others(code, values[i], others[i]);
}
