/* Finds induction variables. The interpreter logs the operations of a few trips of a loop. Replaying that log with
 * affine values tells for how many more trips they behave the same. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_INDUCTION_H
#define TUTTI_PLANNER_CHECK_INTERPRET_INDUCTION_H

#include "planner/check/interpret/abstract_value.h"
#include "planner/check/interpret/trace.h"
#include "thunks/eval/affine.h"

typedef enum tutti_logged_op_kind {
  TUTTI_LOGGED_COMPUTE,
  TUTTI_LOGGED_COPY,
  TUTTI_LOGGED_COLLECTIVE,
  TUTTI_LOGGED_PREDICATE,
  TUTTI_LOGGED_TRANSFER, /* Its data feeds a predicate, and may come from a trip outside the log. */
  TUTTI_LOGGED_START,    /* Of a recording. */
  TUTTI_LOGGED_REPEATED, /* The start of a recording that stands for skipped trips, up to its SKIP. */
  TUTTI_LOGGED_SKIP,
} tutti_logged_op_kind;

/* A long period is recorded as an outer loop, whose own trips are skipped as those of an inner one. */
typedef enum tutti_recording_level { TUTTI_FLAT, TUTTI_OUTER, TUTTI_INNER } tutti_recording_level;

typedef struct tutti_logged_op {
  tutti_logged_op_kind kind;
  int input_count, output_count;
  const tutti_slice *inputs, *outputs;
  const tutti_compute_op *op; /* NULL unless it can be evaluated and maps row-major arrays to one array. */
  const tutti_classes *own;   /* The classes within which device ids do not matter to it. NULL is one class. */
  bool is_further_part;       /* Another output of the previous entry's fusion, with the same inputs. */
  /* The log fills in the rest. */
  tutti_recording_level level; /* Of a recording that starts here. */
  bool is_piecewise;           /* In the counter of a loop that has replayed it. */
  const tutti_abstract_value *guard;
  guint first_value;
} tutti_logged_op;

typedef struct tutti_op_log {
  GArray *entries;
  GPtrArray *values; /* The values of each entry's inputs, and then of its outputs. */
  int recordings;    /* How many are active. Those of inner loops nest in those of outer ones. */
  int64_t transfers; /* How many have fed predicates, also outside recordings. */
  int64_t work;      /* The part of the store's work that went into replaying. */
  tutti_affine_evaluator *evaluator;
} tutti_op_log;

tutti_op_log tutti_op_log_create(void);
void tutti_op_log_clear(tutti_op_log *op_log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_op_log, tutti_op_log_clear)

/* Starts a recording, and returns its first entry. */
guint tutti_op_log_start(tutti_interpreter *interp, tutti_recording_level level);
void tutti_op_log_stop(tutti_interpreter *interp, guint first, bool is_repeated);
/* Does nothing outside a recording. */
void tutti_op_log_add(tutti_interpreter *interp, tutti_logged_op entry, const tutti_abstract_value *const *values);

/* How the tracked buffers change each time that the recorded trips are repeated. */
typedef struct tutti_induction {
  tutti_affine_range range;     /* The repetitions, from the recorded one, in which no predicate changes. */
  const tutti_classes *classes; /* The devices whose known values are equal throughout. */
  tutti_affine *changes;        /* By tracked buffer and class, without values. */
  bool carries_irregular;       /* A known loop-carried value is not affine. */
  uint64_t digest;              /* Of the guards, and of which values were known. */
} tutti_induction;

/* `head` has the tracked buffers' values at the start of the recording. */
tutti_induction tutti_find_induction(tutti_interpreter *interp, guint first, const tutti_abstract_value *const *head);
void tutti_induction_clear(tutti_induction *induction);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_induction, tutti_induction_clear)

#endif
