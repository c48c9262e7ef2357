/* Liveness analysis: the range of thunk indices in which each buffer is live. */
#ifndef TUTTI_PLANNER_BUFFERS_LIVENESS_H
#define TUTTI_PLANNER_BUFFERS_LIVENESS_H

#include "thunks/plan.h"

typedef struct tutti_live_range {
  int first;     /* The first thunk that accesses it, or -1 if none does. */
  int end;       /* The last thunk at which it is live. That may be a done, or the end of a loop that uses it. */
  int last_use;  /* The last thunk that has it as an input or output. */
  int last_uses; /* How many times that thunk has it. */
  int scope;     /* The branch, loop condition or loop body in which it is defined. */
  int loops;     /* The loop depth of that scope. */
} tutti_live_range;

/* Returns the live range of each buffer, which the caller frees. `out_scopes` may be NULL, and gets each thunk's
 * scope. */
tutti_live_range *tutti_find_live_ranges(const tutti_thunk *thunks, int thunk_count, int buffer_count, int *out_scopes);

#endif
