/* A simulation written out in time, trip by trip, for showing it. */
#ifndef TUTTI_THUNKS_SIM_TIMELINE_H
#define TUTTI_THUNKS_SIM_TIMELINE_H

#include "thunks/sim/simulation.h"

typedef enum tutti_period_kind {
  TUTTI_PERIOD_COMPUTE,
  TUTTI_PERIOD_COMMUNICATION,
  TUTTI_PERIOD_WAIT,         /* Compute stands idle for `thunk`, which runs on another stream. */
  TUTTI_PERIOD_CONTROL_FLOW, /* A whole loop or conditional. */
  TUTTI_PERIOD_FOLDED,       /* The trips of a loop that are not written out. */
} tutti_period_kind;

typedef struct tutti_period {
  tutti_period_kind kind;
  int thunk;
  double begin_us, end_us;
  int64_t trips; /* Of the last two kinds. */
} tutti_period;

/* The periods of the step, or of one trip of the loop with index `loop` unless that is -1. Loops show as many trips as
 * keep the list within `most_periods`, but always one. *out_most_trips is 0 if all are shown. The caller releases the
 * array. */
GArray *tutti_timeline(const tutti_plan *plan, const tutti_simulation *simulation, int loop, int most_periods,
                       int64_t *out_most_trips);

#endif
