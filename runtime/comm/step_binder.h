/* Binds the steps of this process's ranks to links. It serves every back end, and a back end only opens the links. */
#ifndef TUTTI_RUNTIME_COMM_STEP_BINDER_H
#define TUTTI_RUNTIME_COMM_STEP_BINDER_H

#include "base/error.h"
#include "thunks/algorithms/root_classes.h"

enum { TUTTI_MAILBOX = -1 }; /* In place of a link's number: it carries a handshake, and the addresses of buffers. */

typedef struct tutti_link_key {
  int from, to, channel, link;
} tutti_link_key;

typedef struct tutti_bound_end {
  tutti_end end;
  void *link; /* NULL for a local end. For a peer's buffer, it is the mailbox from that peer. */
} tutti_bound_end;

typedef struct tutti_bound_step {
  const tutti_bound_end *ends; /* The sources, then the targets. */
  int sources, targets;
  tutti_end length_from; /* The local end that gives the step its length. */
  bool completes;        /* It is the last step of a reduction. */
  bool stays_cached;     /* A later step will soon read a buffer that it writes. */
  const bool *is_input;  /* For each source. */
} tutti_bound_step;

typedef struct tutti_bound_lane {
  int step_count, end_count;
  const tutti_bound_step *steps;
  const tutti_bound_end *ends; /* Of all its steps. */
  bool uses_scratch;
} tutti_bound_lane;

/* One rank's steps on one channel. */
typedef struct tutti_bound_channel {
  int rank, root_class, channel;
  int chunks;
  int lane_count; /* Of those that have steps. */
  tutti_bound_lane lanes[TUTTI_MAX_LANES];
  /* Its sources are the mailboxes from the ranks whose buffers it accesses, and its targets those to the ranks that
   * access its own. It runs before the steps, and in reverse after them. */
  tutti_bound_step handshake;
} tutti_bound_channel;

typedef struct tutti_step_binder {
  void *context;
  tutti_arena *arena;        /* For the steps and their ends. */
  bool only_root_has_output; /* For a reduce: the other ranks write no zeros. */
  /* Finds or creates the end of a link that belongs to `rank`. */
  tutti_error *(*open_link)(void *context, int rank, tutti_link_key key, void **out_link);
  /* Gets the channels of each class of roots of a rank in ascending order. */
  tutti_error *(*take_channel)(void *context, const tutti_bound_channel *channel);
} tutti_step_binder;

/* `classes` is by rank. The ranks that have none are not bound, and their steps are not built. */
TUTTI_MUST_USE tutti_error *tutti_bind_steps(tutti_pattern pattern, int channels, const tutti_root_classes *classes,
                                             const tutti_step_binder *binder);

#endif
