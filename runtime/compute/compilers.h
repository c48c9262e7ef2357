/* The functions that compile the runtime's own compute ops, and what they share. */
#ifndef TUTTI_RUNTIME_COMPUTE_COMPILERS_H
#define TUTTI_RUNTIME_COMPUTE_COMPILERS_H

#include "thunks/eval/compile.h"

tutti_compiler tutti_compile_convolution, tutti_compile_select_and_scatter, tutti_compile_fft, tutti_compile_scan,
    tutti_compile_conditional, tutti_compile_batch_norm, tutti_compile_fma, tutti_compile_stochastic_convert;
tutti_compiler tutti_compile_cholesky, tutti_compile_triangular_solve;
tutti_compiler tutti_compile_gemm_call, tutti_compile_cudnn_call, tutti_compile_ragged_dot, tutti_compile_scaled_dot;
tutti_compiler tutti_compile_rng_bit_generator, tutti_compile_rng;

/* options.c. An option is an attribute of HLO text, or else a member of the attribute `message`, which may be NULL.
 * Protobufs and custom calls have such messages. */

bool tutti_option_flag(const tutti_compute_op *op, const char *message, const char *name);
TUTTI_MUST_USE tutti_error *tutti_option_real(const tutti_compute_op *op, const char *message, const char *name,
                                              double otherwise, double *out_number);
/* An enum, by the name or the number of its value. `names` ends with NULL, and its first is the default. */
TUTTI_MUST_USE tutti_error *tutti_option_choice(const tutti_compute_op *op, const char *message, const char *name,
                                                const char *const *names, int *out_index);

/* dot_variants.c */

/* Compiles the op as a dot of arrays with those shapes. */
TUTTI_MUST_USE tutti_error *tutti_compile_as_dot(tutti_evaluator *evaluator, tutti_compute_op op,
                                                 const tutti_shape *left, const tutti_shape *right,
                                                 const tutti_shape *result, tutti_compiled_op *out_compiled);

#endif
