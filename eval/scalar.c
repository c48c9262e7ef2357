/* Elementwise arithmetic, with XLA's answers where C has none: for dividing by zero, or shifting too far. */
#include <math.h>
#include <string.h>

#include "eval/numbers.h"

enum {
  P = 1 << TUTTI_KIND_PRED,
  Z = 1 << TUTTI_KIND_SIGNED | 1 << TUTTI_KIND_UNSIGNED,
  F = 1 << TUTTI_KIND_FLOAT,
  C = 1 << TUTTI_KIND_COMPLEX,
};

/* clang-format off */
#define OPERATIONS(X) \
  X(ADD, "add", 2, P | Z | F | C) X(SUBTRACT, "subtract", 2, Z | F | C) X(MULTIPLY, "multiply", 2, P | Z | F | C) \
  X(DIVIDE, "divide", 2, Z | F | C) X(REMAINDER, "remainder", 2, Z | F) X(POWER, "power", 2, Z | F | C) \
  X(MINIMUM, "minimum", 2, P | Z | F) X(MAXIMUM, "maximum", 2, P | Z | F) X(ATAN2, "atan2", 2, F) \
  X(AND, "and", 2, P | Z) X(OR, "or", 2, P | Z) X(XOR, "xor", 2, P | Z) X(NOT, "not", 1, P | Z) \
  X(SHIFT_LEFT, "shift-left", 2, Z) X(SHIFT_LOGICAL, "shift-right-logical", 2, Z) \
  X(SHIFT_ARITHMETIC, "shift-right-arithmetic", 2, Z) X(POPCNT, "popcnt", 1, Z) X(CLZ, "count-leading-zeros", 1, Z) \
  X(NEGATE, "negate", 1, Z | F | C) X(ABS, "abs", 1, Z | F | C) X(SIGN, "sign", 1, Z | F | C) \
  X(CEIL, "ceil", 1, F) X(FLOOR, "floor", 1, F) X(ROUND_AWAY, "round-nearest-afz", 1, F) \
  X(ROUND_EVEN, "round-nearest-even", 1, F) X(SQRT, "sqrt", 1, F | C) X(RSQRT, "rsqrt", 1, F | C) X(CBRT, "cbrt", 1, F) \
  X(EXP, "exponential", 1, F | C) X(EXPM1, "exponential-minus-one", 1, F | C) X(LOG, "log", 1, F | C) \
  X(LOG1P, "log-plus-one", 1, F | C) X(LOGISTIC, "logistic", 1, F | C) X(ERF, "erf", 1, F) X(SIN, "sine", 1, F | C) \
  X(COS, "cosine", 1, F | C) X(TAN, "tan", 1, F | C) X(SINH, "sinh", 1, F) X(COSH, "cosh", 1, F) X(TANH, "tanh", 1, F | C) \
  X(ASIN, "asin", 1, F) X(ACOS, "acos", 1, F) X(ASINH, "asinh", 1, F) X(ACOSH, "acosh", 1, F) X(ATANH, "atanh", 1, F) \
  X(IS_FINITE, "is-finite", 1, F) X(REAL, "real", 1, F | C) X(IMAG, "imag", 1, F | C) X(COMPLEX, "complex", 2, F)
/* clang-format on */

#define CODE(code, opcode, operands, kinds) code,
#define ROW(code, opcode, operands, kinds) {opcode, code, operands, kinds},
enum { OPERATIONS(CODE) };
static const tutti_scalar_op operations[] = {OPERATIONS(ROW)};

const tutti_scalar_op *tutti_scalar_op_named(const char *opcode) {
  for (size_t i = 0; i < G_N_ELEMENTS(operations); i++)
    if (strcmp(operations[i].opcode, opcode) == 0) return &operations[i];
  return NULL;
}

static bool gives_real(int code) { return code == ABS || code == REAL || code == IMAG; }

tutti_type tutti_scalar_result_type(const tutti_scalar_op *op, tutti_type operands) {
  if (op->code == IS_FINITE) return TUTTI_PRED;
  if (op->code == COMPLEX) return operands == TUTTI_F64 ? TUTTI_C128 : TUTTI_C64;
  if (!gives_real(op->code) || tutti_kind_of(operands) != TUTTI_KIND_COMPLEX) return operands;
  return operands == TUTTI_C64 ? TUTTI_F32 : TUTTI_F64;
}

static uint64_t integer_power(uint64_t base, uint64_t exponent, bool is_signed) {
  if (is_signed && (int64_t)exponent < 0)
    return base == 1 || (base == UINT64_MAX && exponent % 2 == 0) ? 1 : base == UINT64_MAX ? base : 0;
  uint64_t result = 1;
  for (; exponent; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1;
  return result;
}

static uint64_t on_integers(int code, uint64_t a, uint64_t b, int bits, bool is_signed) {
  const int64_t x = (int64_t)a, y = (int64_t)b;
  const uint64_t mask = UINT64_MAX >> (64 - bits), top = UINT64_C(1) << (bits - 1);
  switch (code) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return !b ? UINT64_MAX : !is_signed ? a / b : y == -1 ? -a : (uint64_t)(x / y);
    case REMAINDER: return !b ? a : !is_signed ? a % b : y == -1 ? 0 : (uint64_t)(x % y);
    case POWER: return integer_power(a, b, is_signed);
    case MINIMUM: return (is_signed ? x < y : a < b) ? a : b;
    case MAXIMUM: return (is_signed ? x > y : a > b) ? a : b;
    case AND: return a & b;
    case OR: return a | b;
    case XOR: return a ^ b;
    case NOT: return ~a & (is_signed ? UINT64_MAX : mask);
    case SHIFT_LEFT: return b < (uint64_t)bits ? a << b : 0;
    case SHIFT_LOGICAL: return b < (uint64_t)bits ? (a & mask) >> b : 0;
    case SHIFT_ARITHMETIC: return (uint64_t)((int64_t)(((a & mask) ^ top) - top) >> MIN(b, 63));
    case POPCNT: return (uint64_t)__builtin_popcountll(a & mask);
    case CLZ: return (uint64_t)(a & mask ? __builtin_clzll(a & mask) - (64 - bits) : bits);
    case NEGATE: return -a;
    case ABS: return is_signed && x < 0 ? -a : a;
    default: return is_signed && x < 0 ? UINT64_MAX : a != 0;
  }
}

static double least(double a, double b) { return isnan(a) || a < b || (a == b && signbit(a)) ? a : b; }

static double on_floats(int code, double a, double b) {
  static double (*const unary[])(double) = {
      [ABS] = fabs,    [CEIL] = ceil,   [FLOOR] = floor, [ROUND_AWAY] = round, [ROUND_EVEN] = nearbyint,
      [SQRT] = sqrt,   [CBRT] = cbrt,   [EXP] = exp,     [EXPM1] = expm1,      [LOG] = log,
      [LOG1P] = log1p, [ERF] = erf,     [SIN] = sin,     [COS] = cos,          [TAN] = tan,
      [SINH] = sinh,   [COSH] = cosh,   [TANH] = tanh,   [ASIN] = asin,        [ACOS] = acos,
      [ASINH] = asinh, [ACOSH] = acosh, [ATANH] = atanh};
  switch (code) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case REMAINDER: return fmod(a, b);
    case POWER: return pow(a, b);
    case MINIMUM: return least(a, b);
    case MAXIMUM: return -least(-a, -b);
    case ATAN2: return atan2(a, b);
    case NEGATE: return -a;
    case SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case RSQRT: return 1 / sqrt(a);
    case LOGISTIC: return 1 / (1 + exp(-a));
    case REAL: return a;
    case IMAG: return 0;
    default: return unary[code](a);
  }
}

static double complex on_complex(int code, double complex a, double complex b) {
  switch (code) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case POWER: return b == 0 ? 1 : cpow(a, b);
    case NEGATE: return -a;
    case SIGN: return a == 0 ? a : a / cabs(a);
    case SQRT: return csqrt(a);
    case RSQRT: return 1 / csqrt(a);
    case EXP: return cexp(a);
    case EXPM1: return cexp(a) - 1;
    case LOG: return clog(a);
    case LOG1P: return clog(1 + a);
    case LOGISTIC: return 1 / (1 + cexp(-a));
    case SIN: return csin(a);
    case COS: return ccos(a);
    case TAN: return ctan(a);
    default: return ctanh(a);
  }
}

void tutti_scalar_apply(const tutti_scalar_op *op, tutti_type type, tutti_number *values, const tutti_number *others,
                        int64_t count) {
  const tutti_type_kind kind = tutti_kind_of(type);
  const int code = op->code, bits = kind == TUTTI_KIND_PRED ? 1 : tutti_type_bits(type);
  for (tutti_number *a = values; a < values + count; a++, others++) {
    if (kind < TUTTI_KIND_FLOAT)
      a->u = on_integers(code, a->u, others->u, bits, kind == TUTTI_KIND_SIGNED);
    else if (code == IS_FINITE)
      a->u = isfinite(a->f) != 0;
    else if (code == COMPLEX)
      memcpy(a, (double[]){a->f, others->f}, sizeof *a);
    else if (kind == TUTTI_KIND_FLOAT)
      a->f = on_floats(code, a->f, others->f);
    else if (gives_real(code))
      a->f = code == ABS ? cabs(a->c) : code == REAL ? creal(a->c) : cimag(a->c);
    else
      a->c = on_complex(code, a->c, others->c);
  }
}
