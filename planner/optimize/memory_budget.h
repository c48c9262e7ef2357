/* How much more memory there is room for at each thunk of a draft. It knows nothing of the gaps between buffers, so
 * the plan that comes of a pass is measured again. */
#ifndef TUTTI_PLANNER_OPTIMIZE_MEMORY_BUDGET_H
#define TUTTI_PLANNER_OPTIMIZE_MEMORY_BUDGET_H

#include "planner/buffers/liveness.h"
#include "planner/buffers/plan_builder.h"

typedef struct tutti_headroom {
  const tutti_draft *draft;
  tutti_life *lives;
  double limit;
  int leaves;
  double *most, *added; /* A segment tree of the bytes in use: the most below each node, and what all below share. */
} tutti_headroom;

/* `room` is what there is at the peak. It may be negative, or infinite. */
tutti_headroom tutti_headroom_create(const tutti_draft *draft, double room);
void tutti_headroom_clear(tutti_headroom *headroom);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_headroom, tutti_headroom_clear)

/* 0 for a buffer that is always there. */
double tutti_temporary_bytes(const tutti_headroom *headroom, int buffer);
/* These go from thunk `first` up to `end`. */
double tutti_headroom_at(const tutti_headroom *headroom, int first, int end);
bool tutti_headroom_allows(const tutti_headroom *headroom, int first, int end, double bytes);
void tutti_headroom_take(const tutti_headroom *headroom, int first, int end, double bytes);

#endif
