/* The timing simulation, which needs only the plan. It times one device's thunks, and visits each a fixed number of
 * times whatever the trip counts. If the plan has paths, the totals come from thunks/sim/class_run.h instead. */
#ifndef TUTTI_THUNKS_SIM_SIMULATION_H
#define TUTTI_THUNKS_SIM_SIMULATION_H

#include "thunks/plan.h"

/* One trip, or the longest branch. */
typedef struct tutti_body_timing {
  int first, end; /* Its thunks. */
  int last;       /* The last thunk on their critical path, or -1. */
  double time_us;
  double lost_us; /* The part of that time that is due to slowed compute. */
  int64_t trips;
} tutti_body_timing;

/* The timing of one thunk. Times are relative to the start of the enclosing trip or branch, or else of the step. */
typedef struct tutti_thunk_timing {
  double begin_us, end_us; /* On its own stream. */
  double wait_us;          /* How long the compute stream is idle just before it. */
  int awaited;             /* The start or send that the compute stream waits for. */
  int previous;            /* The thunk whose end let this one begin, or -1. */
  double slowdown_us;      /* How much longer it takes because communication overlaps it. */
  tutti_body_timing body;  /* For a loop or a conditional. */
  double runs;             /* Executions per step, on the device that the totals are for. */
  double critical_us;      /* Its part of the critical path, over all runs. */
  double critical_runs;    /* How many runs are on that path, on whichever device. */
} tutti_thunk_timing;

/* The totals of one collective or send over the step. */
typedef struct tutti_collective_timing {
  double runs, exposed_us;
} tutti_collective_timing;

typedef struct tutti_class_run tutti_class_run;
typedef enum tutti_run_outcome {
  TUTTI_RUN_EXACT,
  TUTTI_RUN_ESTIMATED, /* Some loop was extrapolated before it had reached a steady state. */
  TUTTI_RUN_DEADLOCKED,
  TUTTI_RUN_TOO_LARGE,
} tutti_run_outcome;

typedef struct tutti_simulation {
  tutti_step_time step;
  tutti_thunk_timing *thunk_timings;           /* By thunk. */
  tutti_collective_timing *collective_timings; /* By collective, then by transfer. */
  tutti_class_run *classes;                    /* NULL unless the plan has paths, and their run has ended. */
  tutti_run_outcome outcome;
} tutti_simulation;

/* The plan must pass tutti_plan_verify(). */
tutti_simulation tutti_simulate(const tutti_plan *plan);
void tutti_simulation_clear(tutti_simulation *simulation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_simulation, tutti_simulation_clear)
/* Returns only the totals. */
tutti_step_time tutti_simulate_step(const tutti_plan *plan);
/* Returns only the step time, which is faster. */
double tutti_simulate_time_us(const tutti_plan *plan);

/* The indices of the thunks on the critical path, by descending time. The caller releases the array. */
GArray *tutti_longest_critical(const tutti_plan *plan, const tutti_simulation *simulation);

/* That of a start or a send. */
tutti_collective_timing *tutti_collective_timing_of(const tutti_plan *plan, const tutti_simulation *simulation,
                                                    int index);
/* These add to the totals. */
void tutti_count_runs(const tutti_plan *plan, tutti_simulation *simulation, int index, double runs);
void tutti_count_wait(const tutti_plan *plan, tutti_simulation *simulation, int awaited, double runs, double time_us);
/* Nested loops can multiply beyond any double. */
static inline double tutti_capped(double value) { return value < 1e100 ? value : 1e100; }

/* How many trips of a loop a timeline shows, if it has room for `room`. Where those would be less than a hundredth of
 * the loop, a few tell as much. */
static inline int64_t tutti_shown_trips(int64_t trips, int64_t room) {
  enum { FEW = 20 };
  return MIN(trips / 100 > room ? FEW : trips, room);
}

/* Whether its time counts as communication. */
static inline bool tutti_thunk_moves_data(const tutti_thunk *thunk) {
  return tutti_thunk_is_communication(thunk) || tutti_thunk_crosses_host_link(thunk);
}
static inline bool tutti_thunk_is_loop_or_branch(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_WHILE || thunk->kind == TUTTI_THUNK_CONDITIONAL;
}
/* The next thunk of the same trip or branch. It skips the body of a loop or conditional, and enters any other body. */
static inline int tutti_next_in_trip(const tutti_thunk *thunks, int index) {
  return tutti_thunk_is_loop_or_branch(&thunks[index]) ? tutti_thunk_after(thunks, index) : index + 1;
}
/* The thunk's stream, numbered as by tutti_stream_id(). */
int tutti_thunk_stream(const tutti_plan *plan, const tutti_thunk *thunk);
/* The time of one execution, if nothing overlaps it. */
double tutti_thunk_time_us(const tutti_plan *plan, const tutti_thunk *thunk);
/* How many channels a thunk's communication runs on. Each takes a processor from compute. */
int tutti_thunk_channels(const tutti_plan *plan, const tutti_thunk *thunk);

#endif
