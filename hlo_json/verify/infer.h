/* The rules of each opcode: what its operands and attributes must be, and the shape that follows from them. */
#ifndef TUTTI_HLO_JSON_VERIFY_INFER_H
#define TUTTI_HLO_JSON_VERIFY_INFER_H

#include "hlo_json/module.h"

/* The operands must have their shapes. *out_shape is NULL where only the instruction itself can say. For a start it is
 * the final shape, without the start's wrapping. */
TUTTI_MUST_USE tutti_error *tutti_infer_shape(const tutti_instruction *instruction, const tutti_shape **out_shape);
TUTTI_MUST_USE tutti_error *tutti_infer_collective(const tutti_instruction *instruction, const tutti_shape **out_shape);
/* The whole shape of a start whose final shape is `result`. */
TUTTI_MUST_USE tutti_error *tutti_wrap_start_shape(const tutti_instruction *start, const tutti_shape *result,
                                                   const tutti_shape **out_shape);

TUTTI_MUST_USE tutti_error *tutti_expect_operands(const tutti_instruction *instruction, int count);
/* "WHAT: expected f32[4], found f32[5]" unless the two are compatible. */
TUTTI_MUST_USE tutti_error *tutti_expect_shape(const char *what, const tutti_shape *expected, const tutti_shape *found);
/* "operand 1 (x): expected WHAT, found f32[5]". */
TUTTI_ALWAYS_FAILS tutti_error *tutti_bad_operand(const tutti_instruction *instruction, int index, const char *format,
                                                  ...) G_GNUC_PRINTF(3, 4);

TUTTI_MUST_USE tutti_error *tutti_infer_call(const tutti_instruction *instruction, const tutti_computation *callee,
                                             const tutti_shape **out_shape);
/* It leaves *out_shape as it is for an opcode that it has no rule for. */
TUTTI_MUST_USE tutti_error *tutti_infer_control(const tutti_instruction *instruction, const tutti_shape **out_shape);
/* Likewise, for an instruction that states no shape. */
TUTTI_MUST_USE tutti_error *tutti_infer_array(const tutti_instruction *instruction, const tutti_shape **out_shape);

#endif
