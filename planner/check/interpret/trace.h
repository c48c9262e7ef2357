/* The communication of one execution: a list in the program's order, of which each device does a part. Where a
 * predicate is unknown it has all that might happen: every branch, and enough trips of a loop to stand for any number.
 * Of many trips that are known to be alike it keeps a few, and one of those counts for the skipped ones too. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_TRACE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_TRACE_H

#include "base/hash.h"
#include "planner/check/interpret/links.h"

/* Which devices get to a place. Those of any other class than the two named ones may or may not, but all alike. */
typedef struct tutti_mask {
  const tutti_classes *classes;
  int absent, certain; /* Classes, or TUTTI_NOBODY. */
} tutti_mask;

typedef enum tutti_presence { TUTTI_ABSENT, TUTTI_CERTAIN, TUTTI_POSSIBLE } tutti_presence;
static inline tutti_presence tutti_presence_in(tutti_mask mask, int device) {
  const int class = mask.classes->class_of[device];
  return class == mask.absent ? TUTTI_ABSENT : class == mask.certain ? TUTTI_CERTAIN : TUTTI_POSSIBLE;
}
static inline bool tutti_mask_is_certain(tutti_mask mask) {
  return mask.classes->count == (mask.absent != TUTTI_NOBODY) + (mask.certain != TUTTI_NOBODY);
}
/* Within one store. */
static inline uint64_t tutti_mix_mask(uint64_t digest, tutti_mask mask) {
  return tutti_hash_int(tutti_hash_int(tutti_hash_int(digest, (uintptr_t)mask.classes), (uint64_t)mask.absent),
                        (uint64_t)mask.certain);
}

typedef enum tutti_doubt {
  TUTTI_NO_DOUBT,
  TUTTI_DOUBT_OF_DATA,   /* The predicate depends on what the check cannot know. */
  TUTTI_DOUBT_OF_LENGTH, /* The loop goes on for longer than it is followed. */
} tutti_doubt;

/* A branch, or trips of a loop, that not all devices of the scope around it certainly take. */
typedef struct tutti_scope {
  int holder, outer; /* The thunk, and the index of that scope. Both are TUTTI_NOBODY for the first: the program. */
  tutti_mask mask;
  tutti_doubt doubt;
} tutti_scope;

/* A start, a send, a receive, or a done. */
typedef struct tutti_event {
  int thunk, scope;
  int64_t times;  /* How many executions it stands for. */
  uint64_t roots; /* A digest of a start's dynamic roots if all are known, or else 0. */
} tutti_event;

/* Counts of executions stop here. */
#define TUTTI_FOR_EVER INT64_MAX
static inline int64_t tutti_add_times(int64_t a, int64_t b) { return a > TUTTI_FOR_EVER - b ? TUTTI_FOR_EVER : a + b; }

/* A dynamic root that is out of range, or that differs within a group. */
typedef struct tutti_root_fault {
  int event, operand;
  int device, other; /* The latter is TUTTI_NOBODY if the root is out of range. */
  int32_t root, other_root;
  bool is_certain; /* The device certainly gets there. */
} tutti_root_fault;

typedef struct tutti_endless_loop {
  int device;      /* One that never leaves it. */
  bool is_certain; /* That device certainly enters it. */
} tutti_endless_loop;

typedef struct tutti_trace {
  const tutti_links *links;
  GArray *events, *scopes;
  GArray *root_faults;       /* The first of each start, and its first certain one. */
  const char *unknown_roots; /* The name of the first start whose roots are not all known, or NULL. */
  GHashTable *endless_loops; /* From a thunk to its tutti_endless_loop. */
  GHashTable *open_loops;    /* The thunks that were not followed to their end, and have no bound. */
  int margin;                /* That of the options, or 0 if no trips were skipped. */
  int shared_inputs;         /* How many that feed predicates are equal across devices by declaration alone. */
  bool is_cut;               /* The work ran out. */
} tutti_trace;

/* Compute thunks of which all inputs but the first are wanted, whenever the devices get there. */
typedef struct tutti_follower tutti_follower;
typedef struct tutti_thunk_observer {
  const bool *is_watched; /* By thunk. */
  void (*sight)(void *context, tutti_follower *follower, const tutti_thunk *thunk);
  void *context;
} tutti_thunk_observer;

/* A unit of work takes some tens of nanoseconds. */
enum { TUTTI_MOST_WORK = 32 << 20 };

enum { TUTTI_WORK_FOR_LOOPS = TUTTI_MOST_WORK / 8, TUTTI_USUAL_MARGIN = 4 };

typedef struct tutti_follow_options {
  int64_t allowance;  /* Loops share about this much work to be followed trip by trip. */
  int margin;         /* The trips that are kept before and after skipped ones. With 0, none are skipped. */
  bool has_all_loops; /* Those without a bound are followed even if they do not communicate. */
  const tutti_thunk_observer *watch;
} tutti_follow_options;

/* It is cut when the store's work passes TUTTI_MOST_WORK. */
tutti_trace tutti_follow(const tutti_links *links, tutti_class_store *store, tutti_follow_options options);
void tutti_trace_clear(tutti_trace *trace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_trace, tutti_trace_clear)

static inline tutti_event tutti_event_at(const tutti_trace *trace, int event) {
  return g_array_index(trace->events, tutti_event, event);
}
static inline tutti_scope *tutti_scope_at(const tutti_trace *trace, int scope) {
  return &g_array_index(trace->scopes, tutti_scope, scope);
}
static inline tutti_mask tutti_event_mask(const tutti_trace *trace, int event) {
  return tutti_scope_at(trace, tutti_event_at(trace, event).scope)->mask;
}
static inline const tutti_thunk *tutti_event_thunk(const tutti_trace *trace, int event) {
  return &trace->links->plan->thunks[tutti_event_at(trace, event).thunk];
}
/* Whether each group of the link gets there as a whole, or not at all. */
static inline bool tutti_keeps_groups(tutti_class_store *store, tutti_mask mask, const tutti_link *link) {
  return tutti_classes_meet(store, link->seating->classes, mask.classes) == link->seating->classes;
}

#endif
