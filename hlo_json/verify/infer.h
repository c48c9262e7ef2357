/* Shape inference: checks each opcode's operands and attributes, and computes the shape that follows from them. */
#ifndef TUTTI_HLO_JSON_VERIFY_INFER_H
#define TUTTI_HLO_JSON_VERIFY_INFER_H

#include "hlo_json/module.h"

/* The operands must have shapes. *out_shape is NULL if the shape cannot be inferred. For a start it is the shape of the
 * done's result. */
TUTTI_MUST_USE tutti_error *tutti_infer_shape(const tutti_instruction *instruction, const tutti_shape **out_shape);
TUTTI_MUST_USE tutti_error *tutti_infer_collective(const tutti_instruction *instruction, const tutti_shape **out_shape);
/* The full shape of a start whose done gives `result`. */
TUTTI_MUST_USE tutti_error *tutti_wrap_start_shape(const tutti_instruction *start, const tutti_shape *result,
                                                   const tutti_shape **out_shape);

TUTTI_MUST_USE tutti_error *tutti_expect_operands(const tutti_instruction *instruction, int count);
/* Fails with "WHAT: expected f32[4], found f32[5]" unless the shapes are compatible. */
TUTTI_MUST_USE tutti_error *tutti_expect_shape(const char *what, const tutti_shape *expected, const tutti_shape *found);
/* Fails with "operand 1 (x): expected WHAT, found f32[5]". */
TUTTI_ALWAYS_FAILS tutti_error *tutti_bad_operand(const tutti_instruction *instruction, int index, const char *format,
                                                  ...) G_GNUC_PRINTF(3, 4);

TUTTI_MUST_USE tutti_error *tutti_infer_call(const tutti_instruction *instruction, const tutti_computation *callee,
                                             const tutti_shape **out_shape);
/* Leaves *out_shape unchanged for an opcode that it has no rule for. */
TUTTI_MUST_USE tutti_error *tutti_infer_control(const tutti_instruction *instruction, const tutti_shape **out_shape);
/* The same for array operations. It is called only for an instruction that states no shape. */
TUTTI_MUST_USE tutti_error *tutti_infer_array(const tutti_instruction *instruction, const tutti_shape **out_shape);

#endif
