/* How long one execution of a plan takes, and ways to show it. docs/step-time.md has the model. All are thread-safe. */
#ifndef TUTTI_STEP_TIME_H
#define TUTTI_STEP_TIME_H

#include "tutti/plan.h"

/* Of one device, with each loop's trips multiplied in, and the dearest branch of each conditional. */
typedef struct tutti_step_time {
  double time_us; /* In the plan's order: compute_us + exposed_us. */
  double compute_us, communication_us;
  double exposed_us;                                     /* In which compute waits for communication. */
  double overlapped_us, serial_us;                       /* If the two overlapped fully, and if they never did. */
  double critical_compute_us, critical_communication_us; /* The parts of the critical path. */
  double flops, matmul_flops, attention_flops;           /* The first includes what a program states itself. */
  double memory_traffic_bytes;
  double bytes_inside, bytes_between; /* The sums of those of tutti_candidate. */
  int unpriced_thunks;                /* They count with their memory traffic alone. */
  int unknown_loops;                  /* They count with one trip. */
  bool is_scheduled; /* If not, XLA has yet to choose the order, and the step lies between overlapped and serial. */
  uint64_t reserved[8];
} tutti_step_time;

TUTTI_API tutti_step_time tutti_plan_step_time(const tutti_plan *plan);

/* Release the texts below with tutti_text_free(). */

/* The predicted timeline as Chrome trace JSON, which Perfetto opens. If that would be too long, each loop shows only
 * its first trips; *out_most_trips, if wanted, says how many, and is 0 if nothing is cut. */
TUTTI_API char *tutti_plan_to_trace(const tutti_plan *plan, int64_t *out_most_trips);

/* One HTML page that needs no other file. `topology` is the one that was planned for, and gives the curves. If it is
 * NULL, the preset that the plan names stands in; if there is none, the curves are left out. */
TUTTI_API char *tutti_plan_to_report(const tutti_plan *plan, const tutti_topology *topology);

/* Plans of one module side by side, each under its label. They fail if the plans' collectives differ, other than by
 * optimizing. */
typedef struct tutti_labelled_plan {
  const char *label; /* Needed, as is the plan. */
  const tutti_plan *plan;
  uint64_t reserved[4];
} tutti_labelled_plan;
TUTTI_API tutti_error *tutti_comparison_to_table(const tutti_labelled_plan *plans, int count, char **out_text);
TUTTI_API tutti_error *tutti_comparison_to_json(const tutti_labelled_plan *plans, int count, char **out_text);

#endif
