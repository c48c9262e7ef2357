/* The simulation with a clock for each class of alike devices. Classes wait for each other in collectives and in
 * transfers. Once a loop reaches a steady state, its other trips are extrapolated. */
#ifndef TUTTI_THUNKS_SIM_CLASS_RUN_H
#define TUTTI_THUNKS_SIM_CLASS_RUN_H

#include "thunks/sim/simulation.h"
#include "thunks/sim/symmetry.h"

typedef enum tutti_sim_span_kind {
  TUTTI_SPAN_COMPUTE, /* Consecutive thunks that neither communicate nor branch. */
  TUTTI_SPAN_COMMUNICATION,
  TUTTI_SPAN_WAIT, /* For the communication of `thunk`. */
  TUTTI_SPAN_CONTROL_FLOW,
  TUTTI_SPAN_SKIPPED, /* Extrapolated trips. */
} tutti_sim_span_kind;

/* What one class does for a while. */
typedef struct tutti_sim_span {
  tutti_sim_span_kind kind;
  int cls, thunk;
  int previous; /* The span, of any class, whose end let this one begin; or -1. */
  double begin_us, end_us;
  double weight; /* How many executions it stands for. */
  union {
    double peer_wait_us; /* The first part of a wait, before the data moves. */
    double trips;        /* For a loop, and for skipped trips. */
  };
} tutti_sim_span;

/* The thunks of a compute span. */
typedef struct tutti_compute_block {
  int end;
  double time_us; /* Alone. */
} tutti_compute_block;

typedef struct tutti_class_totals {
  int devices;
  int last; /* Its last span on the critical path to its end, or -1. */
  double compute_us, peer_wait_us, end_us;
} tutti_class_totals;

struct tutti_class_run {
  tutti_run_outcome outcome; /* The rest is valid only if the run has ended. */
  tutti_symmetry symmetry;
  GArray *spans;               /* Each class's are in the order in which it issues them. */
  tutti_compute_block *blocks; /* By first thunk. */
  tutti_class_totals *totals;  /* By class. */
  int busiest;                 /* The class that computes most. */
};

/* The plan must have paths. `timings` are those of one device, and decide what the paths leave open. No trip is skipped
 * before the classes have `detail` thunks in their spans, or a loop has had its tutti_shown_trips(). */
tutti_class_run *tutti_run_classes(const tutti_plan *plan, const tutti_thunk_timing *timings, int detail);
void tutti_class_run_free(tutti_class_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_class_run, tutti_class_run_free)

static inline bool tutti_class_run_has_ended(const tutti_class_run *run) { return run->outcome <= TUTTI_RUN_ESTIMATED; }
static inline tutti_sim_span *tutti_span_at(const tutti_class_run *run, int index) {
  return &g_array_index(run->spans, tutti_sim_span, index);
}

/* How long the class waits for others, with the time from its own end to that of the step. */
static inline double tutti_class_idle_us(const tutti_class_run *run, int cls, const tutti_step_time *step) {
  const double idle_us = run->totals[cls].peer_wait_us + (step->time_us - run->totals[cls].end_us);
  return idle_us > 1e-9 * step->time_us ? idle_us : 0;
}
/* The class for a row of a table, which spreads at most `rows` rows from the first class to the last. */
static inline int tutti_sampled_class(const tutti_class_run *run, int row, int rows) {
  return run->symmetry.count <= rows ? row : (int)((int64_t)row * (run->symmetry.count - 1) / (rows - 1));
}

/* class_totals.c */
/* Fills in the simulation's totals from its class run. */
void tutti_count_class_run(const tutti_plan *plan, tutti_simulation *simulation);
/* Such as "devices 0-7, 16-23 and 48 more". The caller frees the text. */
char *tutti_class_name(const tutti_class_run *run, int cls, int max_ranges);

#endif
