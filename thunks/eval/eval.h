/* The evaluator: the interpreter for compute ops. It aims to be correct and reasonably fast, not to be a compiler.
 *
 * Arrays are row-major with no sub-byte packing, and a tuple is its arrays in order. Compiling checks all shapes and
 * attributes, so running cannot fail, allocates nothing, and stays in bounds for any data. */
#ifndef TUTTI_THUNKS_EVAL_EVAL_H
#define TUTTI_THUNKS_EVAL_EVAL_H

#include "thunks/compute_op.h"

typedef struct tutti_evaluator tutti_evaluator; /* Owns what it compiles. */

/* The arguments of one run of a compiled op. No output may overlap an input. */
typedef struct tutti_frame {
  const char *const *inputs;
  char *const *outputs;
  char *scratch; /* Aligned to 16 bytes. */
  uint32_t replica, partition;
} tutti_frame;

/* A compiled op. Threads may share one. */
typedef struct tutti_compiled_op tutti_compiled_op;
struct tutti_compiled_op {
  void (*run)(const tutti_compiled_op *compiled, const tutti_frame *frame);
  const tutti_compute_op *op;
  const void *params;
  int64_t scratch_bytes;
  bool differs_by_device; /* The result depends on the replica or partition id. */
};

tutti_evaluator *tutti_evaluator_create(void);
void tutti_evaluator_free(tutti_evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_evaluator, tutti_evaluator_free)

#define TUTTI_ELIDED_CONSTANT_MESSAGE \
  "the program leaves out a constant's values, which --xla_dump_large_constants would keep"

/* An unsupported op gives TUTTI_ERROR_UNSUPPORTED. Ops that lack the same feature get the same message. */
TUTTI_MUST_USE tutti_error *tutti_eval_compile(tutti_evaluator *evaluator, const tutti_compute_op *op,
                                               tutti_compiled_op *out_compiled);

#endif
