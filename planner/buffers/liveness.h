/* From when to when each buffer is needed, in thunk indices. */
#ifndef TUTTI_PLANNER_BUFFERS_LIVENESS_H
#define TUTTI_PLANNER_BUFFERS_LIVENESS_H

#include "thunks/plan.h"

typedef struct tutti_life {
  int first;     /* -1 if nothing touches it. */
  int end;       /* It lasts through this thunk, which covers a done, and the end of a loop that it comes into. */
  int last_use;  /* The last thunk that names it. */
  int last_uses; /* How often that one does. */
  int scope;     /* The branch, or the part of a loop, in which it begins. */
  int loops;     /* How many loops are around that. */
} tutti_life;

/* `out_scopes`, unless NULL, gets each thunk's scope. The caller frees the list. */
tutti_life *tutti_find_lives(const tutti_thunk *thunks, int thunk_count, int buffer_count, int *out_scopes);

#endif
