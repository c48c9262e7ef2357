/* Exact conversion between doubles and any narrow float. It is for literals and checks; kernels have fast forms. */
#ifndef TUTTI_BASE_HLO_MINIFLOAT_H
#define TUTTI_BASE_HLO_MINIFLOAT_H

#include <stdint.h>

typedef struct tutti_float_format {
  int bits, mantissa_bits, bias;
  enum {
    TUTTI_FLOAT_IEEE,              /* The top exponent holds infinity and NaN. */
    TUTTI_FLOAT_LAST_IS_NAN,       /* "fn": no infinity, so overflow gives NaN. */
    TUTTI_FLOAT_MINUS_ZERO_IS_NAN, /* "fnuz": likewise, and one zero. */
    TUTTI_FLOAT_FINITE,            /* Every code is a number, so overflow saturates. */
    TUTTI_FLOAT_POWER_OF_TWO,      /* No sign, mantissa or zero. */
  } style;
} tutti_float_format;

uint32_t tutti_float_encode(const tutti_float_format *format, double value);
double tutti_float_decode(const tutti_float_format *format, uint32_t code);

#endif
