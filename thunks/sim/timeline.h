/* A simulation unrolled trip by trip, for the report and the trace. */
#ifndef TUTTI_THUNKS_SIM_TIMELINE_H
#define TUTTI_THUNKS_SIM_TIMELINE_H

#include "thunks/sim/simulation.h"

typedef enum tutti_period_kind {
  TUTTI_PERIOD_COMPUTE,
  TUTTI_PERIOD_COMMUNICATION,
  TUTTI_PERIOD_WAIT,         /* Compute waits for `thunk`, which runs on another stream. */
  TUTTI_PERIOD_CONTROL_FLOW, /* A whole loop or conditional. */
  TUTTI_PERIOD_FOLDED,       /* The trips of a loop that are not unrolled. */
} tutti_period_kind;

typedef struct tutti_period {
  tutti_period_kind kind;
  int thunk;
  double begin_us, end_us;
  int64_t trips; /* For the last two kinds. */
} tutti_period;

/* Returns the periods of the step, or of one trip of the thunk `loop` if that is not -1. Loops show as many trips as
 * fit in `max_periods`, and at least one. *out_max_trips is 0 if all are shown. The caller releases the array. */
GArray *tutti_timeline(const tutti_plan *plan, const tutti_simulation *simulation, int loop, int max_periods,
                       int64_t *out_max_trips);

#endif
