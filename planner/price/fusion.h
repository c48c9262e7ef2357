/* Estimates how a compiler would fuse the thunks of an unfused plan. This affects only the predicted times, not the
 * thunks. */
#ifndef TUTTI_PLANNER_PRICE_FUSION_H
#define TUTTI_PLANNER_PRICE_FUSION_H

#include "thunks/plan.h"

typedef struct tutti_fused {
  enum {
    TUTTI_NOT_FUSED,
    TUTTI_FUSED_AWAY, /* Its users recompute it. */
    TUTTI_FUSED_ROOT, /* The root of a kernel that moves `bytes`. */
  } role;
  tutti_type operand_type; /* For a dot whose operands are only widened for it, their 8-bit type. Else 0. */
  double bytes;
} tutti_fused;

/* Returns one entry per thunk. The caller frees the array. */
tutti_fused *tutti_fuse_thunks(const tutti_plan *plan);

#endif
