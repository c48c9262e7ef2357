/* A simulation unrolled trip by trip, for the report and the trace. */
#ifndef TUTTI_THUNKS_SIM_TIMELINE_H
#define TUTTI_THUNKS_SIM_TIMELINE_H

#include "thunks/sim/simulation.h"

typedef enum tutti_period_kind {
  TUTTI_PERIOD_COMPUTE,
  TUTTI_PERIOD_COMMUNICATION,
  TUTTI_PERIOD_WAIT,         /* Compute waits for `thunk`, which runs on another stream. */
  TUTTI_PERIOD_PEER_WAIT,    /* Likewise, while no data moves because another device is late. */
  TUTTI_PERIOD_CONTROL_FLOW, /* A whole loop or conditional. */
  TUTTI_PERIOD_FOLDED,       /* The trips of a loop that are not unrolled. */
} tutti_period_kind;

typedef struct tutti_period {
  tutti_period_kind kind;
  int thunk;
  double begin_us, end_us;
  int64_t trips; /* For the last two kinds. */
} tutti_period;

static inline bool tutti_has_unknown_trips(const tutti_plan *plan, const tutti_thunk *loop) {
  return loop->most_trips < 0 && plan->step.unknown_loops;
}

/* For a simulation without classes. Returns the periods of the step, or of one trip of the thunk `loop` if that is not
 * -1. Loops show as many trips as fit in `max_periods`, and at least one. *out_max_trips is the most that one shows, or
 * 0 if all are shown. The caller releases the array. */
GArray *tutti_timeline(const tutti_plan *plan, const tutti_simulation *simulation, int loop, int max_periods,
                       int64_t *out_max_trips);

/* The timeline of each class of a class run. */
typedef struct tutti_class_timelines {
  tutti_class_run *own_run; /* One with more trips than the simulation's, or NULL. */
  const tutti_class_run *run;
  GPtrArray *periods; /* By class, arrays of periods. */
  int64_t max_trips;  /* The most trips that a loop with folded ones shows, or 0 if all are shown. */
  bool is_cut;        /* Some class's periods end early. */
} tutti_class_timelines;

/* The simulation must have classes. All of them together get about `max_periods`. */
tutti_class_timelines tutti_class_timelines_create(const tutti_plan *plan, const tutti_simulation *simulation,
                                                   int max_periods);
void tutti_class_timelines_clear(tutti_class_timelines *timelines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_class_timelines, tutti_class_timelines_clear)

#endif
