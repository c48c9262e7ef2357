/* A record of the operations that the follower does in some trips of a loop. Played again with affine values, it tells
 * for how many more trips they would do the same. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_TAPE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_TAPE_H

#include "planner/check/interpret/abstract_value.h"
#include "planner/check/interpret/trace.h"
#include "thunks/eval/affine.h"

typedef enum tutti_taped_kind {
  TUTTI_TAPED_COMPUTE,
  TUTTI_TAPED_COPY,
  TUTTI_TAPED_COLLECTIVE,
  TUTTI_TAPED_PREDICATE,
  TUTTI_TAPED_TRANSFER, /* Its data feeds a predicate, and comes from a trip that the tape does not tell. */
  TUTTI_TAPED_START,    /* Of a recording. */
  TUTTI_TAPED_REPEATED, /* The same, of one that stands for skipped trips. It reaches to its TUTTI_TAPED_SKIP. */
  TUTTI_TAPED_SKIP,
} tutti_taped_kind;

typedef struct tutti_taped {
  tutti_taped_kind kind;
  int input_count, output_count;
  const tutti_slice *inputs, *outputs;
  const tutti_compute_op *op; /* NULL unless it can be evaluated, and goes from row-major arrays to one array. */
  const tutti_classes *own;   /* The devices whose ids it does not tell apart. NULL is all. */
  bool is_further_part;       /* Of the fusion before it, whose outputs it does not see. */
  /* The rest is the tape's. */
  bool is_piecewise; /* In the trips of a loop that has played it. */
  const tutti_spread *guard;
  guint first_value;
} tutti_taped;

typedef struct tutti_tape {
  GArray *entries;
  GPtrArray *values; /* The spreads of each entry's inputs, and then of its outputs. */
  int recordings;    /* Under way. Those of inner loops lie within those of outer ones. */
  int64_t transfers; /* How many have fed predicates, also outside recordings. */
  int64_t work;      /* The part of the store's that went into playing. */
  tutti_affine_evaluator *evaluator;
} tutti_tape;

tutti_tape tutti_tape_create(void);
void tutti_tape_clear(tutti_tape *tape);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_tape, tutti_tape_clear)

/* Gives the recording's first entry. */
guint tutti_tape_start(tutti_follower *follower);
void tutti_tape_stop(tutti_follower *follower, guint first, bool is_repeated);
/* Does nothing outside a recording. */
void tutti_tape_add(tutti_follower *follower, tutti_taped entry, const tutti_spread *const *values);

/* How the cells change each time that the recorded trips are repeated. */
typedef struct tutti_induction {
  tutti_affine_range range;     /* It counts repetitions, from the recorded one. In all, each predicate is the same. */
  const tutti_classes *classes; /* The devices whose known values are equal throughout. */
  tutti_affine *changes;        /* By cell and class, without values. */
  bool carries_irregular;       /* A known value that one trip leaves to the next is not affine. */
  uint64_t digest;              /* Of who did what, and of what was known. */
} tutti_induction;

/* `head` has the cells' values at the start of the recording. */
tutti_induction tutti_tape_play(tutti_follower *follower, guint first, const tutti_spread *const *head);
void tutti_induction_clear(tutti_induction *induction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_induction, tutti_induction_clear)

#endif
