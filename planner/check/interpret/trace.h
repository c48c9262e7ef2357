/* The communication of one execution, as a list of events in program order. Each device executes a part of it. Where a
 * predicate is unknown, the trace has all that might happen: every branch, and enough trips of a loop to represent any
 * number. Of many trips that repeat it keeps a few, and one of those counts for the skipped ones too. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_TRACE_H
#define TUTTI_PLANNER_CHECK_INTERPRET_TRACE_H

#include "base/hash.h"
#include "planner/check/interpret/op_seqs.h"

/* Which devices reach a point. Each class but the two named ones may or may not reach it, but does so as a whole. */
typedef struct tutti_mask {
  const tutti_classes *classes;
  int absent, certain; /* Classes, or TUTTI_NONE. */
} tutti_mask;

typedef enum tutti_presence { TUTTI_ABSENT, TUTTI_CERTAIN, TUTTI_POSSIBLE } tutti_presence;
static inline tutti_presence tutti_presence_in(tutti_mask mask, int device) {
  const int cls = mask.classes->class_of[device];
  return cls == mask.absent ? TUTTI_ABSENT : cls == mask.certain ? TUTTI_CERTAIN : TUTTI_POSSIBLE;
}
static inline bool tutti_mask_is_certain(tutti_mask mask) {
  return mask.classes->count == (mask.absent != TUTTI_NONE) + (mask.certain != TUTTI_NONE);
}
/* The digest is valid only within one store. */
static inline uint64_t tutti_hash_mask(uint64_t digest, tutti_mask mask) {
  return tutti_hash_int(tutti_hash_int(tutti_hash_int(digest, (uintptr_t)mask.classes), (uint64_t)mask.absent),
                        (uint64_t)mask.certain);
}

typedef enum tutti_uncertainty {
  TUTTI_KNOWN_PREDICATE,
  TUTTI_DATA_DEPENDENT, /* The predicate depends on what the check cannot know. */
  TUTTI_LOOP_TOO_LONG,  /* The loop has more trips than the budget can unroll. */
} tutti_uncertainty;

/* A branch, or trips of a loop, that some devices of the enclosing scope may not take. */
typedef struct tutti_scope {
  int parent, outer; /* The thunk, and the enclosing scope. Both are TUTTI_NONE for scope 0, the program. */
  tutti_mask mask;
  tutti_uncertainty uncertainty;
} tutti_scope;

/* A start, a send, a receive, or a done. */
typedef struct tutti_event {
  int thunk, scope;
  int64_t times;  /* How many executions it stands for. */
  uint64_t roots; /* A digest of a start's dynamic roots if all are known, or else 0. */
} tutti_event;

/* Execution counts saturate at this value. */
#define TUTTI_INFINITE_COUNT INT64_MAX
static inline int64_t tutti_add_times(int64_t a, int64_t b) {
  return a > TUTTI_INFINITE_COUNT - b ? TUTTI_INFINITE_COUNT : a + b;
}

/* A dynamic root that is out of range, or that differs within a group. */
typedef struct tutti_root_fault {
  int event, operand;
  int device, other; /* The latter is TUTTI_NONE if the root is out of range. */
  int32_t root, other_root;
  bool is_certain; /* The device certainly gets there. */
} tutti_root_fault;

typedef struct tutti_endless_loop {
  int device;      /* One that never leaves it. */
  bool is_certain; /* That device certainly enters it. */
} tutti_endless_loop;

typedef enum tutti_decision_kind {
  TUTTI_DECISION_THUNK, /* One execution of a traced thunk. The other kinds are nested in it. */
  TUTTI_DECISION_BRANCH,
  TUTTI_DECISION_TRIP,
  TUTTI_DECISION_REST, /* It stands for `count` remaining trips, or for an unknown number if that is negative. */
  /* The last `number` trips, which may include skipped ones, happen `count` more times, or for ever if that is
   * negative. */
  TUTTI_DECISION_SKIP,
} tutti_decision_kind;

/* The control flow of all devices, as a tree in preorder. */
typedef struct tutti_decision {
  tutti_decision_kind kind;
  int number; /* The thunk, the branch, or a number of trips. */
  int end;    /* The index after those nested in it. */
  int64_t count;
  tutti_mask takers; /* Of a branch or a trip, among the devices that get here. */
} tutti_decision;

typedef struct tutti_trace {
  const tutti_op_seqs *op_seqs;
  GArray *events, *scopes;
  GArray *decisions;           /* Empty unless the options have traced thunks. */
  GArray *root_faults;         /* The first of each start, and its first certain one. */
  const char *unknown_roots;   /* The name of the first start whose roots are not all known, or NULL. */
  GHashTable *endless_loops;   /* From a thunk to its tutti_endless_loop. */
  GHashTable *undecided_loops; /* The unbounded loops that were not unrolled to their end. */
  int margin;                  /* From the options, or 0 if no trips were skipped. */
  int replicated_inputs;       /* How many inputs feed predicates and are declared replicated. */
  bool is_truncated;           /* The work limit was exceeded. */
} tutti_trace;

/* A callback for chosen compute thunks. It may read all of their inputs but the first. */
typedef struct tutti_interpreter tutti_interpreter;
typedef struct tutti_thunk_observer {
  const bool *is_observed; /* By thunk. */
  void (*observe)(void *context, tutti_interpreter *interp, const tutti_thunk *thunk);
  void *context;
} tutti_thunk_observer;

enum { TUTTI_LOOP_BUDGET = TUTTI_MAX_WORK / 8, TUTTI_DEFAULT_MARGIN = 4 };

typedef struct tutti_interpret_options {
  int64_t budget;     /* About this much work may go into unrolling, for all loops together. */
  int margin;         /* The trips that are kept before and after skipped ones. With 0, none are skipped. */
  bool has_all_loops; /* Interpret unbounded loops even if they do not communicate. */
  const tutti_thunk_observer *observer;
  const int *next_traced; /* As from tutti_find_traced_thunks(), or NULL. Those thunks are interpreted. */
} tutti_interpret_options;

/* The trace is truncated when the store's work exceeds TUTTI_MAX_WORK. */
tutti_trace tutti_interpret(const tutti_op_seqs *op_seqs, tutti_class_store *store, tutti_interpret_options options);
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
  return &trace->op_seqs->plan->thunks[tutti_event_at(trace, event).thunk];
}
static inline tutti_presence tutti_event_presence(const tutti_trace *trace, int event, int device) {
  return tutti_presence_in(tutti_event_mask(trace, event), device);
}
static inline const tutti_op_seq *tutti_event_op_seq(const tutti_trace *trace, int event) {
  return tutti_op_seq_of(trace->op_seqs, tutti_event_at(trace, event).thunk);
}
/* Whether each group of the op sequence gets there as a whole, or not at all. */
static inline bool tutti_keeps_groups(tutti_class_store *store, tutti_mask mask, const tutti_op_seq *op_seq) {
  return tutti_classes_meet(store, op_seq->rank_map->classes, mask.classes) == op_seq->rank_map->classes;
}

#endif
