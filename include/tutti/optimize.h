/* The results of the optimizer, for a plan that was created with the `optimize` option.
 * docs/reference/optimizer.md describes the passes. */
#ifndef TUTTI_OPTIMIZE_H
#define TUTTI_OPTIMIZE_H

#include "tutti/plan.h"

/* What one pass achieved. */
typedef struct tutti_saving {
  const char *pass;
  int collectives; /* How many collectives it changed. */
  /* The predicted time that it saves in one execution of the plan. */
  double saved_us;
  uint64_t reserved[4];
} tutti_saving;

typedef struct tutti_optimization {
  double time_before_us, exposed_before_us; /* time_us and exposed_us of the unoptimized plan's tutti_step_time. */
  /* The unoptimized peak memory, and the limit that applied. */
  int64_t peak_before_bytes, memory_limit;
  double unlimited_time_us; /* The step time and peak memory that the passes reach without a memory limit. */
  int64_t unlimited_peak_bytes;
  int pass_count; /* For tutti_plan_saving(). */
  uint64_t reserved[4];
} tutti_optimization;

/* Returns NULL if the plan is not optimized. The result lives as long as the plan. */
TUTTI_API const tutti_optimization *tutti_plan_optimization(const tutti_plan *plan);
/* Returns what one pass achieved. Passes are numbered in the order in which they ran, and `pass` must be below
 * pass_count. The name lives as long as the plan. */
TUTTI_API tutti_saving tutti_plan_saving(const tutti_plan *plan, int pass);
/* Formats the savings for people. The text is empty if the plan is not optimized. Release it with tutti_text_free(). */
TUTTI_API char *tutti_plan_to_savings(const tutti_plan *plan);

#endif
