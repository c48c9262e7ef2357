/* Element types. */
#ifndef TUTTI_TYPES_H
#define TUTTI_TYPES_H

#include <stdbool.h>
#include <stdint.h>

#include "tutti/error.h"

/* The values are those of XLA's PrimitiveType. */
typedef enum tutti_type {
  TUTTI_PRED = 1,
  TUTTI_S8,
  TUTTI_S16,
  TUTTI_S32,
  TUTTI_S64,
  TUTTI_U8,
  TUTTI_U16,
  TUTTI_U32,
  TUTTI_U64,
  TUTTI_F16,
  TUTTI_F32,
  TUTTI_F64,
  TUTTI_TUPLE,
  TUTTI_OPAQUE,
  TUTTI_C64,
  TUTTI_BF16,
  TUTTI_TOKEN,
  TUTTI_C128,
  TUTTI_F8E5M2,
  TUTTI_F8E4M3FN,
  TUTTI_S4,
  TUTTI_U4,
  TUTTI_F8E4M3B11FNUZ,
  TUTTI_F8E5M2FNUZ,
  TUTTI_F8E4M3FNUZ,
  TUTTI_S2,
  TUTTI_U2,
  TUTTI_F8E4M3,
  TUTTI_F8E3M4,
  TUTTI_S1,
  TUTTI_U1,
  TUTTI_F4E2M1FN,
  TUTTI_F8E8M0FNU,
  TUTTI_F6E3M2FN = 35,
  TUTTI_F6E2M3FN,
} tutti_type;

/* HLO's spelling, such as "bf16". */
/* Convert between a type and its name in HLO, such as "bf16". */
TUTTI_API const char *tutti_type_name(tutti_type type);
TUTTI_API tutti_error *tutti_type_parse(const char *name, tutti_type *out_type);
/* Returns the bytes per element in the caller's arrays. There, a type of fewer than 8 bits takes the low bits of a
 * whole byte. Returns 0 for tuple, token and opaque. */
TUTTI_API int tutti_type_size(tutti_type type);
/* Writes `value` to `element` in the given type. Floats round to nearest even. Integers wrap around, and `value` must
 * then fit an int64_t. */
TUTTI_API void tutti_type_store(tutti_type type, double value, void *element);
/* Reads one element as a double. For a complex type, it returns the real part. */
TUTTI_API double tutti_type_load(tutti_type type, const void *element);

/* One device's input or output array, in the caller's layout: dense and row-major, with tutti_type_size() bytes per
 * element. */
typedef struct tutti_array_info {
  tutti_type type;
  int rank;
  const int64_t *dims;
  int64_t elements, bytes;
  uint64_t reserved[4];
} tutti_array_info;

#endif
