/* The kernels that a compiler would make of an unfused plan. They are only priced; the thunks stay as they are. */
#ifndef TUTTI_PLANNER_PRICE_FUSION_H
#define TUTTI_PLANNER_PRICE_FUSION_H

#include "thunks/plan.h"

typedef struct tutti_fused {
  enum {
    TUTTI_NOT_FUSED,
    TUTTI_FUSED_AWAY, /* Its users compute it as they go. */
    TUTTI_FUSED_ROOT, /* It ends a kernel that moves `bytes`. */
  } role;
  double bytes;
  tutti_type operand_type; /* Of a dot whose operands are only widened for it: their 8-bit type. Else 0. */
} tutti_fused;

/* One for each thunk. The caller frees the list. */
tutti_fused *tutti_fuse_thunks(const tutti_plan *plan);

#endif
