/* The part of a plan that decides who talks when: the control flow around its communication, and all that feeds the
 * predicates of that. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_CONTROL_SLICE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_CONTROL_SLICE_H

#include "planner/check/interpret/links.h"

/* A buffer that feeds a predicate. It reaches from the first to the last byte of its slices. */
typedef struct tutti_cell {
  int allocation;
  int64_t offset, size;
} tutti_cell;

typedef struct tutti_relevance {
  const bool *feeds;         /* By thunk: the data that it makes or sends feeds a predicate. */
  const bool *channel_feeds; /* Likewise, by the first link of a channel. */
  const int *next_to_visit;  /* From each thunk on, the first that talks, feeds, or holds one that does. */
  const int *cell_of;        /* By buffer, plus one. */
  int cell_count;
  const tutti_cell *cells;
} tutti_relevance;

static inline bool tutti_is_unbounded_loop(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_WHILE && thunk->most_trips < 0;
}

/* The inputs of watched thunks, but for their first, count as predicates. `is_watched` may be NULL. With
 * `has_all_loops`, so do the conditions of all loops without a bound. */
tutti_relevance tutti_find_relevance(const tutti_links *links, const bool *is_watched, bool has_all_loops,
                                     tutti_arena *arena);

#endif
