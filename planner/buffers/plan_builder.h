/* Thunks whose buffers have no places yet. A slice's offset is within its buffer. */
#ifndef TUTTI_PLANNER_BUFFERS_PLAN_BUILDER_H
#define TUTTI_PLANNER_BUFFERS_PLAN_BUILDER_H

#include "thunks/plan.h"

enum { TUTTI_TEMPORARY = -1 };

typedef struct tutti_draft_buffer {
  int64_t size;
  int allocation; /* Of a port, or of what must last from one execution to the next. Else TUTTI_TEMPORARY. */
} tutti_draft_buffer;

/* An order that the program asks for, and that no data implies. It is no thunk, but to the optimizer it reads all its
 * slices, and writes the first of them. */
typedef struct tutti_fence {
  int before; /* A thunk. */
  int count, written_count;
  tutti_slice *slices;
} tutti_fence;

typedef struct tutti_draft {
  tutti_plan *plan;
  GArray *thunks, *buffers, *allocations, *fences;
  bool is_merged;
} tutti_draft;

tutti_draft tutti_draft_begin(tutti_plan *plan);
/* A draft of `plan`, which must be derived from that of `source`. */
tutti_draft tutti_draft_copy(const tutti_draft *source, tutti_plan *plan);
void tutti_draft_clear(tutti_draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_draft, tutti_draft_clear)

static inline tutti_thunk *tutti_draft_thunk(const tutti_draft *draft, int index) {
  return &g_array_index(draft->thunks, tutti_thunk, index);
}
static inline tutti_draft_buffer *tutti_draft_buffer_at(const tutti_draft *draft, int index) {
  return &g_array_index(draft->buffers, tutti_draft_buffer, index);
}

static inline tutti_fence *tutti_draft_fence(const tutti_draft *draft, int index) {
  return &g_array_index(draft->fences, tutti_fence, index);
}

/* All of a new temporary. */
tutti_slice tutti_draft_add_buffer(tutti_draft *draft, int64_t size);
/* Gives a buffer an allocation of its own. */
int tutti_draft_pin(tutti_draft *draft, int buffer);
/* The thunk is valid until the next one is added. `name` must live as long as the plan. */
tutti_thunk *tutti_draft_add(tutti_draft *draft, tutti_thunk_kind kind, const char *name, const tutti_slice *inputs,
                             int input_count, const tutti_slice *outputs, int output_count);
/* Mends the thunks' references to each other, once what was at index i, or came next, has moved to new_index[i]. */
void tutti_draft_renumber(tutti_draft *draft, const int *new_index);

/* A peak to aim for. A packing that misses it is tried again, with up to half of the search steps that are left. */
typedef struct tutti_peak_goal {
  int64_t bytes, spare_steps;
} tutti_peak_goal;

/* buffers.c: drops the copies that need not be. Then a buffer may stand for several values, one after another. */
void tutti_draft_merge(tutti_draft *draft);
/* places.c: merges unless that is done, places the temporaries, and hands the plan its thunks and allocations. With a
 * goal it takes several times as long, and leaves fewer gaps. */
TUTTI_MUST_USE tutti_error *tutti_draft_finish(tutti_draft *draft, tutti_peak_goal *goal);

#endif
