/* Integer scalars that are affine in the trip of a loop, and for how many trips an operation keeps them so. With this
 * the planner and the hang check count a loop's trips without running them. A float counter counts as the integer of
 * its bits. */
#ifndef TUTTI_THUNKS_EVAL_AFFINE_H
#define TUTTI_THUNKS_EVAL_AFFINE_H

#include "thunks/eval/eval.h"

/* In trip t it is value + t * step, and wraps around at the width of its type. A step of 0 is an invariant, which may
 * be any array. */
typedef struct tutti_affine {
  uint64_t value, step;
  bool has_value;    /* It is known, and has at most 8 bytes. */
  bool is_irregular; /* It changes in some other way. */
  const void *array; /* The row-major bytes of a larger invariant, or NULL. */
} tutti_affine;

static inline bool tutti_affine_varies(tutti_affine affine) { return affine.step || affine.is_irregular; }
/* `bytes` is NULL if they are unknown. It borrows those of a large array. */
tutti_affine tutti_affine_invariant(const void *bytes, int64_t size);
/* The affine value that goes from `first` to `second` in one trip. It is irregular if they differ and exceed 8
 * bytes. */
tutti_affine tutti_affine_through(const void *first, const void *second, int64_t size);
void tutti_affine_advance(void *bytes, int64_t size, uint64_t step, uint64_t trips);

#define TUTTI_ALL_TRIPS UINT64_MAX

/* The trips for which the affine results of some operations are valid. */
typedef struct tutti_affine_range {
  uint64_t trips;    /* They are valid below this trip. It is 1 or more, or TUTTI_ALL_TRIPS. */
  uint64_t period;   /* A remainder or a quotient would hold for longer if this many trips were taken as one. */
  bool is_piecewise; /* Something that varies went into a comparison, or into another operation that is not linear. */
} tutti_affine_range;
#define TUTTI_WHOLE_RANGE ((tutti_affine_range){TUTTI_ALL_TRIPS, 1, false})
void tutti_affine_range_narrow(tutti_affine_range *range, tutti_affine_range other);

typedef struct tutti_affine_evaluator tutti_affine_evaluator;
tutti_affine_evaluator *tutti_affine_evaluator_create(void);
void tutti_affine_evaluator_free(tutti_affine_evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_affine_evaluator, tutti_affine_evaluator_free)

typedef struct tutti_affine_frame {
  tutti_affine_evaluator *evaluator;
  uint32_t replica, partition;
  tutti_affine_range range;
  /* The range ends when an operand wraps around or passes a bound, even if the result stays. So if it holds for two
   * values of a counter, it also does for those between them. */
  bool is_convex;
  bool refuses_products; /* A factor may vary in a way that its step does not show. */
} tutti_affine_frame;

/* Applies `op` to affine operands, and narrows the frame's range. `op` must outlive the evaluator. */
tutti_affine tutti_affine_apply(tutti_affine_frame *frame, const tutti_compute_op *op, const tutti_affine *operands);

#endif
