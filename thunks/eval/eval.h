/* The one interpreter of ordinary operations. It aims to be right and reasonably quick, not to be a compiler.
 *
 * Values are arrays, row-major with whole bytes an element, and a tuple is its arrays in order. Compiling checks all
 * shapes and attributes, so running cannot fail, allocates nothing, and stays within its arrays whatever they hold. */
#ifndef TUTTI_THUNKS_EVAL_EVAL_H
#define TUTTI_THUNKS_EVAL_EVAL_H

#include "thunks/compute_op.h"

typedef struct tutti_evaluator tutti_evaluator; /* Owns what it compiles. */

/* One run of a routine. No output may overlap an input. */
typedef struct tutti_frame {
  const char *const *inputs;
  char *const *outputs;
  char *scratch; /* Aligned to 16 bytes. */
  uint32_t replica, partition;
} tutti_frame;

/* A compiled term. Threads may share one. */
typedef struct tutti_routine tutti_routine;
struct tutti_routine {
  void (*run)(const tutti_routine *routine, const tutti_frame *frame);
  const tutti_compute_op *op;
  const void *details;
  int64_t scratch_bytes;
  bool differs_by_device; /* Even on equal inputs. */
};

tutti_evaluator *tutti_evaluator_create(void);
void tutti_evaluator_free(tutti_evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_evaluator, tutti_evaluator_free)

#define TUTTI_VALUES_LEFT_OUT "the program leaves out a constant's values, which --xla_dump_large_constants would keep"

/* The error is TUTTI_ERROR_UNSUPPORTED for what it does not know, and then the same for all that lack the same thing.
 */
TUTTI_MUST_USE tutti_error *tutti_eval_compile(tutti_evaluator *evaluator, const tutti_compute_op *op,
                                               tutti_routine *out_routine);

#endif
