/* A backward slice of a list of thunks: those on which some roots depend. The caller marks the roots. For each thunk
 * that the search reaches, the caller then marks the buffers that it needs. */
#ifndef TUTTI_THUNKS_DEF_USE_H
#define TUTTI_THUNKS_DEF_USE_H

#include "thunks/plan.h"

/* A buffer may also stand for something else that thunks write, such as a channel. */
typedef struct tutti_def_use {
  tutti_arena *arena;
  GSList **writers; /* By buffer. Cleared once the buffer is needed. */
  bool *is_needed;  /* By buffer. */
  bool *is_reached; /* By thunk. */
  GArray *pending;
} tutti_def_use;

tutti_def_use tutti_def_use_create(int thunk_count, int buffer_count);
void tutti_def_use_clear(tutti_def_use *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_def_use, tutti_def_use_clear)

/* Add all writers before marking any buffer as needed. */
void tutti_def_use_add_writer(tutti_def_use *index, int buffer, int thunk);
void tutti_def_use_add_outputs(tutti_def_use *index, const tutti_thunk *thunk, int number);

void tutti_def_use_reach(tutti_def_use *index, int thunk);
/* These mark buffers as needed, and their writers as reached. */
void tutti_def_use_need(tutti_def_use *index, int buffer);
void tutti_def_use_need_slices(tutti_def_use *index, const tutti_slice *slices, int count);
/* Returns each reached thunk once, and then -1. */
int tutti_def_use_next(tutti_def_use *index);

#endif
