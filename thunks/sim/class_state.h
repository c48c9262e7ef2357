/* The state of a class run in progress. A class runs until it needs a time that another has not reached yet. The
 * results do not depend on the order in which classes run, so their clocks may be far apart. */
#ifndef TUTTI_THUNKS_SIM_CLASS_STATE_H
#define TUTTI_THUNKS_SIM_CLASS_STATE_H

#include "thunks/sim/class_run.h"
#include "thunks/sim/streams.h"

/* A time, and the span that ends at it or -1. */
typedef struct tutti_stamp {
  double us;
  int span;
} tutti_stamp;

typedef struct tutti_sim_rendezvous {
  tutti_stamp latest;
  GArray *arrived; /* Of classes. */
} tutti_sim_rendezvous;

typedef struct tutti_sim_channel {
  int index, sender, receiver;
  int unused_slots;
  GArray *messages; /* Of stamps: when each arrives. */
  GArray *credits;  /* Of stamps: when the receiver freed each of the slots that are free again. */
} tutti_sim_channel;

/* How many executions of a transfer come before its validation bounds, and how many are left within them. */
typedef struct tutti_sim_bounds {
  int64_t before, within;
} tutti_sim_bounds;

/* A collective, a send, a receive or a host copy that has not been awaited. */
typedef struct tutti_sim_op {
  int thunk, span, stream;
  int event;           /* The one that it has recorded, or 0. */
  int rendezvous_left; /* -1 until its stream reaches it. */
  bool is_timed;       /* `ready` is final. */
  tutti_stamp ready;   /* When it can begin on all of its devices, were there no contention. */
  tutti_stream_ticket ticket;
  tutti_sim_channel *channel; /* NULL for a receive that does not take place. */
} tutti_sim_op;

typedef struct tutti_history tutti_history;

/* A branch, or a run of a loop's trips. A long period is a run whose repeats consist of runs, in the next frame. */
typedef struct tutti_sim_frame {
  int thunk, end, span;
  int first_entry, trips, trips_left; /* Of one repeat. */
  bool is_period, is_in_period;
  int64_t repeats_left;   /* With the current one. */
  int64_t serial;         /* Tells the runs apart. */
  int64_t work_before;    /* The simulator's when the current repeat began. */
  tutti_history *history; /* May be NULL. */
} tutti_sim_frame;

typedef struct tutti_sim_class {
  int index, pc;
  const int64_t *entries; /* Of its path. */
  int entry;
  int last;       /* The span that ends at its current time. */
  bool is_issued; /* The synchronous start at `pc` is among its ops. */
  bool is_queued, has_ended;
  int64_t detail; /* The thunks in its spans. */
  tutti_streams streams;
  tutti_stamp collectives_end[TUTTI_CLOCKED_STREAMS], sends_end[TUTTI_CLOCKED_STREAMS]; /* With no contention. */
  GArray *frames, *ops;
} tutti_sim_class;

typedef struct tutti_class_simulator {
  const tutti_plan *plan;
  tutti_class_run *run;
  const tutti_thunk_timing *timings;
  const int *next_traced;
  tutti_sim_class *classes;
  GQueue runnable;
  GPtrArray *rendezvous, *channels, *bounds;
  GHashTable *by_key; /* Finds the items of those lists. */
  int64_t detail;     /* For each class. */
  int64_t work, serial;
  int64_t work_budget; /* Beyond this much work, loops are extrapolated as they are. */
  int64_t ramp_work;   /* It does not count against the budget. */
  /* For steady_state.c. */
  GArray *margins;
  GPtrArray *histories;
  int64_t snapshot_work, snapshot_size;
  double rounding_us; /* A bound on the rounding error that extrapolation has multiplied. */
} tutti_class_simulator;

static inline int tutti_add_span(tutti_class_simulator *simulator, tutti_sim_span span) {
  span.weight = 1;
  g_array_append_val(simulator->run->spans, span);
  return (int)simulator->run->spans->len - 1;
}

/* class_communication.c */
/* Executes the thunk at the class's `pc`, which is not compute. Returns false if it must wait for another class. */
bool tutti_sim_communicate(tutti_class_simulator *simulator, tutti_sim_class *cls);
/* Passes the class's collectives to their rendezvous, as far as its streams have got. */
void tutti_sim_advance_collectives(tutti_class_simulator *simulator, tutti_sim_class *cls);
/* Awaits what is still in flight at the end of the step. Returns false if it must wait for another class. */
bool tutti_sim_drain(tutti_class_simulator *simulator, tutti_sim_class *cls);
void tutti_sim_wake(tutti_class_simulator *simulator, int cls);

/* steady_state.c */
/* Call it before each repeat of a run. It may advance all classes, and leaves at least this repeat. */
void tutti_skip_steady_state(tutti_class_simulator *simulator, tutti_sim_class *cls, tutti_sim_frame *frame);
void tutti_forget_history(tutti_class_simulator *simulator, tutti_sim_frame *frame);

#endif
