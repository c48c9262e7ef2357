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
  X(MINIMUM, "minimum", 2, P | Z | F) X(MAXIMUM, "maximum", 2, P | Z | F) X(ATAN2, "atan2", 2, F | C) \
  X(AND, "and", 2, P | Z) X(OR, "or", 2, P | Z) X(XOR, "xor", 2, P | Z) X(NOT, "not", 1, P | Z) \
  X(SHIFT_LEFT, "shift-left", 2, Z) X(SHIFT_LOGICAL, "shift-right-logical", 2, Z) \
  X(SHIFT_ARITHMETIC, "shift-right-arithmetic", 2, Z) X(POPCNT, "popcnt", 1, Z) X(CLZ, "count-leading-zeros", 1, Z) \
  X(NEGATE, "negate", 1, Z | F | C) X(ABS, "abs", 1, Z | F | C) X(SIGN, "sign", 1, Z | F | C) X(CEIL, "ceil", 1, F) \
  X(FLOOR, "floor", 1, F) X(ROUND_AWAY, "round-nearest-afz", 1, F) X(ROUND_EVEN, "round-nearest-even", 1, F) \
  X(SQRT, "sqrt", 1, F | C) X(RSQRT, "rsqrt", 1, F | C) X(CBRT, "cbrt", 1, F) X(EXP, "exponential", 1, F | C) \
  X(EXPM1, "exponential-minus-one", 1, F | C) X(LOG, "log", 1, F | C) X(LOG1P, "log-plus-one", 1, F | C) \
  X(LOGISTIC, "logistic", 1, F | C) X(ERF, "erf", 1, F) X(SIN, "sine", 1, F | C) X(COS, "cosine", 1, F | C) \
  X(TAN, "tan", 1, F | C) X(SINH, "sinh", 1, F) X(COSH, "cosh", 1, F) X(TANH, "tanh", 1, F | C) X(ASIN, "asin", 1, F) \
  X(ACOS, "acos", 1, F) X(ASINH, "asinh", 1, F) X(ACOSH, "acosh", 1, F) X(ATANH, "atanh", 1, F) \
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

bool tutti_scalar_op_commutes(const tutti_scalar_op *op) {
  const int code = op->code;
  return code == ADD || code == MULTIPLY || code == MINIMUM || code == MAXIMUM || code == AND || code == OR ||
         code == XOR;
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

static void on_integers(int code, int bits, bool is_signed, tutti_number *values, const tutti_number *others,
                        int64_t count) {
  const uint64_t mask = UINT64_MAX >> (64 - bits), top = UINT64_C(1) << (bits - 1);
  const uint64_t sign = is_signed ? UINT64_C(1) << 63 : 0; /* Flipping it makes the order unsigned. */
  switch (code) {
    case ADD: INTEGERS(a + b);
    case SUBTRACT: INTEGERS(a - b);
    case MULTIPLY: INTEGERS(a * b);
    case DIVIDE: INTEGERS(!b ? UINT64_MAX : !is_signed ? a / b : signed_quotient(a, b));
    case REMAINDER: INTEGERS(!b ? a : !is_signed ? a % b : a - signed_quotient(a, b) * b);
    case POWER: INTEGERS(integer_power(a, b, is_signed));
    case MINIMUM: INTEGERS((a ^ sign) < (b ^ sign) ? a : b);
    case MAXIMUM: INTEGERS((a ^ sign) > (b ^ sign) ? a : b);
    case AND: INTEGERS(a & b);
    case OR: INTEGERS(a | b);
    case XOR: INTEGERS(a ^ b);
    case NOT: INTEGERS(~a & (is_signed ? UINT64_MAX : mask));
    case SHIFT_LEFT: INTEGERS(b < (uint64_t)bits ? a << b : 0);
    case SHIFT_LOGICAL: INTEGERS(b < (uint64_t)bits ? (a & mask) >> b : 0);
    case SHIFT_ARITHMETIC: INTEGERS((uint64_t)((int64_t)(((a & mask) ^ top) - top) >> MIN(b, 63)));
    case POPCNT: INTEGERS((uint64_t)__builtin_popcountll(a & mask));
    case CLZ: INTEGERS((uint64_t)(a & mask ? __builtin_clzll(a & mask) - (64 - bits) : bits));
    case NEGATE: INTEGERS(-a);
    case ABS: INTEGERS(a & sign ? -a : a);
    default: INTEGERS(a & sign ? UINT64_MAX : a != 0);
  }
}

static double least(double a, double b) { return isnan(a) || a < b || (a == b && signbit(a)) ? a : b; }

static void on_floats(int code, tutti_number *values, const tutti_number *others, int64_t count) {
  static double (*const unary[])(double) = {
      [ABS] = fabs,    [CEIL] = ceil,   [FLOOR] = floor, [ROUND_AWAY] = round, [ROUND_EVEN] = nearbyint,
      [SQRT] = sqrt,   [CBRT] = cbrt,   [EXP] = exp,     [EXPM1] = expm1,      [LOG] = log,
      [LOG1P] = log1p, [ERF] = erf,     [SIN] = sin,     [COS] = cos,          [TAN] = tan,
      [SINH] = sinh,   [COSH] = cosh,   [TANH] = tanh,   [ASIN] = asin,        [ACOS] = acos,
      [ASINH] = asinh, [ACOSH] = acosh, [ATANH] = atanh};
  switch (code) {
    case ADD: FLOATS(a + b);
    case SUBTRACT: FLOATS(a - b);
    case MULTIPLY: FLOATS(a * b);
    case DIVIDE: FLOATS(a / b);
    case REMAINDER: FLOATS(fmod(a, b));
    case POWER: FLOATS(pow(a, b));
    case MINIMUM: FLOATS(least(a, b));
    case MAXIMUM: FLOATS(-least(-a, -b));
    case ATAN2: FLOATS(atan2(a, b));
    case NEGATE: FLOATS(-a);
    case SIGN: FLOATS(a > 0 ? 1 : a < 0 ? -1 : a);
    case RSQRT: FLOATS(1 / sqrt(a));
    case LOGISTIC: FLOATS(1 / (1 + exp(-a)));
    case REAL: FLOATS(a);
    case IMAG: FLOATS(0);
    default: FLOATS(unary[code](a));
  }
}

static double complex on_complex(int code, double complex a, double complex b) {
  switch (code) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case POWER: return b == 0 ? 1 : cpow(a, b);
    case ATAN2: return -I * clog((b + I * a) / csqrt(a * a + b * b));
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

/* Those that take or give complex numbers, or give a pred. */
static tutti_number on_others(int code, tutti_number a, tutti_number b) {
  switch (code) {
    case IS_FINITE: return (tutti_number){.u = isfinite(a.f) != 0};
    case COMPLEX: memcpy(&a, (double[]){a.f, b.f}, sizeof a); return a;
    case ABS: return (tutti_number){.f = cabs(a.c)};
    case REAL: return (tutti_number){.f = creal(a.c)};
    case IMAG: return (tutti_number){.f = cimag(a.c)};
    default: return (tutti_number){.c = on_complex(code, a.c, b.c)};
  }
}

void tutti_scalar_apply(const tutti_scalar_op *op, tutti_type type, tutti_number *values, const tutti_number *others,
                        int64_t count) {
  const tutti_type_kind kind = tutti_kind_of(type);
  const int code = op->code;
  if (kind < TUTTI_KIND_FLOAT)
    on_integers(code, kind == TUTTI_KIND_PRED ? 1 : tutti_type_bits(type), kind == TUTTI_KIND_SIGNED, values, others,
                count);
  else if (kind == TUTTI_KIND_FLOAT && code != IS_FINITE && code != COMPLEX)
    on_floats(code, values, others, count);
  else
    for (int64_t i = 0; i < count; i++) values[i] = on_others(code, values[i], others[i]);
}
