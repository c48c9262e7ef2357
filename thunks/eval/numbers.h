/* Elements of any type as numbers of four kinds, and the arithmetic on those. */
#ifndef TUTTI_THUNKS_EVAL_NUMBERS_H
#define TUTTI_THUNKS_EVAL_NUMBERS_H

#include <complex.h>

#include "base/hlo/opcode.h"

/* Sums, products, quotients and roots of f32 come out of a double exactly as they would of an f32. */
typedef union tutti_number {
  int64_t i;  /* A signed integer. */
  uint64_t u; /* An unsigned one, or a pred. */
  double f;
  double complex c;
} tutti_number;

/* The block size: large enough to amortize the dispatch on type and opcode, and small enough for the stack. */
enum { TUTTI_BLOCK = 128 };

/* These take `count` elements of an array, from element `first` on. Integers wrap. */
void tutti_numbers_load(tutti_type type, const char *array, int64_t first, int64_t count, tutti_number *out_numbers);
void tutti_numbers_store(tutti_type type, const tutti_number *numbers, char *array, int64_t first, int64_t count);
/* Follows HLO's convert: floats are truncated toward zero and saturate, and NaN becomes 0. */
void tutti_numbers_convert(tutti_type from, tutti_type to, tutti_number *numbers, int64_t count);
/* The same, from one array to another. */
void tutti_elements_convert(tutti_type from, const char *source, tutti_type to, char *target, int64_t count);

/* It puts floats in the order -NaN, -inf, -0, +0, inf, NaN. */
static inline int64_t tutti_total_order_key(tutti_number value) { return value.i < 0 ? value.i ^ INT64_MAX : value.i; }

/* 0 if the opcode is not elementwise arithmetic. */
static inline int tutti_scalar_operands(tutti_opcode op) {
  return tutti_opcode_has(op, TUTTI_TRAIT_BINARY) ? 2 : tutti_opcode_has(op, TUTTI_TRAIT_UNARY);
}
/* Whether a reduction may apply it in any order. */
bool tutti_scalar_op_commutes(tutti_opcode op);
tutti_type tutti_scalar_result_type(tutti_opcode op, tutti_type operands);
/* Computes values[i] = code(values[i], others[i]). */
void tutti_scalar_apply(tutti_opcode code, tutti_type type, tutti_number *values, const tutti_number *others,
                        int64_t count);

#endif
