/* Takes all devices through a plan in step, to make its trace. A thunk is visited once for all of them, and a value is
 * computed once for each class of devices that have equal operands. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_INTERPRETER_H
#define TUTTI_PLANNER_CHECK_INTERPRET_INTERPRETER_H

#include "planner/check/interpret/abstract_value.h"
#include "planner/check/interpret/control_slice.h"
#include "planner/check/interpret/seq_nums.h"
#include "planner/check/interpret/tape.h"
#include "planner/check/interpret/trace.h"
#include "thunks/eval/affine.h"

typedef struct tutti_recipe tutti_recipe;

/* How far the ranks of a link's cliques are from being in step. */
typedef struct tutti_drift {
  int64_t *extra; /* By device: the collectives that it began without all of its group. NULL until there is one. */
  bool is_apart, is_blurred; /* The latter is for good: nobody knows what will meet what. Channels have it too. */
} tutti_drift;

struct tutti_follower {
  const tutti_plan *plan;
  const tutti_links *links;
  tutti_class_store *classes;
  tutti_spread_store *spreads;
  tutti_evaluator *evaluator;
  tutti_relevance relevance;
  tutti_follow_options options;
  tutti_recipe **recipes; /* By thunk. */
  GHashTable *traits;     /* Of graphs. */
  tutti_tape *tape;
  GHashTable *mail; /* The known data of sends, by pipe and number. It lasts from one pass to the next. */

  /* The rest belongs to one pass. */
  tutti_trace *trace;
  int64_t work_before;
  const tutti_spread **values; /* By cell. */
  const tutti_spread *guard;   /* Whether a device is here. The values of those that are not do not count. */
  int scope;
  tutti_drift *drifts;     /* By link. */
  tutti_tickets *tickets;  /* By device. */
  GHashTable *sealed_mail; /* The symbols of sends. */
  GHashTable *awaited;     /* The mail that was asked for before it was sent. */
  bool has_learned_late;   /* Some of that has come, so another pass would know more. */
};

/* What the loops' allowance counts. */
static inline int64_t tutti_work_of_following(const tutti_follower *follower) {
  return follower->classes->work - follower->tape->work;
}
static inline tutti_mask tutti_current_mask(const tutti_follower *follower) {
  return tutti_scope_at(follower->trace, follower->scope)->mask;
}

/* cells.c */
void tutti_cells_begin(tutti_follower *follower);
const tutti_spread *tutti_cell_read(tutti_follower *follower, tutti_slice slice);
/* Does nothing to a buffer that feeds no predicate. */
void tutti_cell_write(tutti_follower *follower, tutti_slice slice, const tutti_spread *value);
/* The caller frees the list. */
const tutti_spread **tutti_cells_copy(const tutti_follower *follower);
void tutti_cells_restore(tutti_follower *follower, const tutti_spread *const *values);
/* Puts the values of the devices `where` into a list, which is made with those of all if it is NULL. */
void tutti_cells_save(tutti_follower *follower, const tutti_spread *where, const tutti_spread ***saved);
/* The devices that agree in the ids asked for. */
const tutti_classes *tutti_classes_by_ids(tutti_follower *follower, bool by_replica, bool by_partition);

/* follow_control.c */
void tutti_follow_sequence(tutti_follower *follower, int first, int end);
void tutti_follow_held(tutti_follower *follower, int holder, int sequence);
/* A loop goes on where it takes its first sequence. */
const tutti_spread *tutti_who_takes(tutti_follower *follower, int holder, int branch);
/* On every device that may be here. */
bool tutti_is_known_here(tutti_follower *follower, const tutti_spread *pred);
/* Its mask comes from `guard`. */
void tutti_enter_scope(tutti_follower *follower, tutti_scope scope, const tutti_spread *guard);

/* accelerate.c */
typedef struct tutti_accelerator tutti_accelerator; /* For one execution of a loop. */
tutti_accelerator *tutti_accelerator_create(tutti_follower *follower);
void tutti_accelerator_free(tutti_accelerator *accelerator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_accelerator, tutti_accelerator_free)
/* To be called before each trip. Gives how many trips it has skipped, or TUTTI_ALL_TRIPS if the loop never ends.
 * `trips_left` is negative without a bound, and `work_left` is what the loop has for following trips. */
uint64_t tutti_accelerate(tutti_accelerator *accelerator, int64_t trips_left, int64_t work_left);

/* Each has a file of its name. */
void tutti_follow_loop(tutti_follower *follower, int index);
void tutti_follow_compute(tutti_follower *follower, int index);
void tutti_follow_collective(tutti_follower *follower, int index);
void tutti_follow_transfer(tutti_follower *follower, int index);

/* roots.c */
/* For the start of the last event: notes the faults of its dynamic roots. Ranks are compared only if it `meets_itself`.
 */
void tutti_follow_roots(tutti_follower *follower, int index, bool meets_itself);
/* The root that the device gives one operand of a broadcast or a reduce. TUTTI_NOBODY unless it is known and in range.
 */
int tutti_known_root(tutti_follower *follower, int index, int operand, int device);

#endif
