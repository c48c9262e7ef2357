/* The plan's streams, followed in time. All devices run the same thunks, so one stands for all. It needs nothing but
 * the plan, and visits each thunk a fixed number of times, whatever the trip counts. */
#ifndef TUTTI_THUNKS_SIM_SIMULATION_H
#define TUTTI_THUNKS_SIM_SIMULATION_H

#include "thunks/plan.h"

/* Where one thunk lies. Times count from the beginning of the trip or branch around it, or else of the step. */
typedef struct tutti_thunk_timing {
  double begin_us, end_us; /* On its own stream. */
  double wait_us;          /* That the compute stream stands idle just before. */
  int awaited;             /* The start or send that it is idle for. */
  int previous;            /* The thunk whose end let this one begin, or -1. */
  struct {
    int first, end; /* A trip, or the dearest branch. */
    int last;       /* Where the longest path through those thunks ends, or -1. */
    double time_us;
    int64_t trips;
  } held;             /* Of a loop or a conditional. */
  double runs;        /* In the step: 0 in a branch that is not the dearest. */
  double critical_us; /* Its part of the critical path, over all runs. */
} tutti_thunk_timing;

/* What one collective or send comes to in the step. */
typedef struct tutti_collective_timing {
  double runs, exposed_us;
} tutti_collective_timing;

typedef struct tutti_simulation {
  tutti_step_time step;
  tutti_thunk_timing *slots;       /* By thunk. */
  tutti_collective_timing *shares; /* By collective, then by transfer. */
} tutti_simulation;

/* The plan must pass tutti_plan_verify(). */
tutti_simulation tutti_simulate(const tutti_plan *plan);
void tutti_simulation_clear(tutti_simulation *simulation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_simulation, tutti_simulation_clear)
/* The totals alone. */
tutti_step_time tutti_simulate_step(const tutti_plan *plan);

/* The indices of the thunks that have a part in the critical path, the longest first. The caller releases the array. */
GArray *tutti_longest_critical(const tutti_plan *plan, const tutti_simulation *simulation);

static inline bool tutti_thunk_is_loop_or_branch(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_WHILE || thunk->kind == TUTTI_THUNK_CONDITIONAL;
}
/* The next thunk of the same trip or branch: it steps over a loop or a conditional, and into any other holder. */
static inline int tutti_next_in_trip(const tutti_thunk *thunks, int index) {
  return tutti_thunk_is_loop_or_branch(&thunks[index]) ? tutti_thunk_after(thunks, index) : index + 1;
}
/* As tutti_stream_id() numbers them. */
int tutti_thunk_stream(const tutti_plan *plan, const tutti_thunk *thunk);

#endif
