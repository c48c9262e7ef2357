/* Encodes and decodes floats narrower than f32. */
#include "base/hlo/minifloat.h"

#include <math.h>

static uint32_t sign_bit(const tutti_float_format *format) { return 1U << (format->bits - 1); }
static uint32_t infinity(const tutti_float_format *format) { return sign_bit(format) - (1U << format->mantissa_bits); }

static uint32_t encode_power_of_two(const tutti_float_format *format, double value) {
  const uint32_t nan = (1U << format->bits) - 1;
  if (!isfinite(value) || value <= 0) return nan;
  int exponent;
  const double fraction = frexp(value, &exponent);
  return (uint32_t)fmin(fmax(exponent - (fraction < 0.75) + format->bias, 0), nan);
}

/* The encoding of a magnitude with an unbounded exponent. Rounding up carries into the exponent by itself. */
static double unbounded_code(const tutti_float_format *format, double magnitude) {
  if (magnitude == 0 || isinf(magnitude)) return magnitude;
  const int min = 1 - format->bias;
  const int exponent = ilogb(magnitude) > min ? ilogb(magnitude) : min;
  return ldexp(exponent - min, format->mantissa_bits) + nearbyint(ldexp(magnitude, format->mantissa_bits - exponent));
}

uint32_t tutti_float_encode(const tutti_float_format *format, double value) {
  if (format->style == TUTTI_FLOAT_POWER_OF_TWO) return encode_power_of_two(format, value);
  const uint32_t sign = signbit(value) ? sign_bit(format) : 0, last = sign_bit(format) - 1;
  const double code = isnan(value) ? INFINITY : unbounded_code(format, fabs(value));
  if (format->style == TUTTI_FLOAT_MINUS_ZERO_IS_NAN)
    return code > last ? sign_bit(format) : code == 0 ? 0 : sign | (uint32_t)code;
  if (format->style != TUTTI_FLOAT_IEEE) return sign | (uint32_t)fmin(code, last);
  if (isnan(value)) return sign | infinity(format) | 1U << (format->mantissa_bits - 1);
  return sign | (uint32_t)fmin(code, infinity(format));
}

double tutti_float_decode(const tutti_float_format *format, uint32_t code) {
  if (format->style == TUTTI_FLOAT_POWER_OF_TWO)
    return code == (1U << format->bits) - 1 ? NAN : ldexp(1, (int)code - format->bias);
  const uint32_t magnitude = code & (sign_bit(format) - 1), one = 1U << format->mantissa_bits;
  const double sign = code & sign_bit(format) ? -1 : 1;
  if (format->style == TUTTI_FLOAT_IEEE && magnitude >= infinity(format))
    return magnitude == infinity(format) ? sign * INFINITY : NAN;
  if (format->style == TUTTI_FLOAT_LAST_IS_NAN && magnitude == sign_bit(format) - 1) return NAN;
  if (format->style == TUTTI_FLOAT_MINUS_ZERO_IS_NAN && code == sign_bit(format)) return NAN;
  const int exponent = (int)(magnitude >> format->mantissa_bits);
  if (exponent == 0) return sign * ldexp(magnitude, 1 - format->bias - format->mantissa_bits);
  return sign * ldexp(one + magnitude % one, exponent - format->bias - format->mantissa_bits);
}
