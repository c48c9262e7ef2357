/* What the passes made of a plan whose options asked for them. docs/optimize.md describes each. */
#ifndef TUTTI_OPTIMIZE_H
#define TUTTI_OPTIMIZE_H

#include "tutti/plan.h"

/* Times are predicted, for one execution. */
typedef struct tutti_saving {
  const char *pass;
  int collectives; /* That it changed. */
  double saved_us;
  uint64_t reserved[4];
} tutti_saving;

typedef struct tutti_optimization {
  double time_before_us, exposed_before_us; /* Those of tutti_step_time, in the unoptimized plan. */
  int64_t peak_before_bytes, memory_limit;
  double unlimited_time_us; /* What the passes reach with no limit, and the peak that this takes. */
  int64_t unlimited_peak_bytes;
  int pass_count; /* In the order in which they ran. */
  uint64_t reserved[4];
} tutti_optimization;

/* NULL if the plan is not optimized. It lives as long as the plan, as does the name of a pass. */
TUTTI_API const tutti_optimization *tutti_plan_optimization(const tutti_plan *plan);
/* `pass` must be below the count that tutti_plan_optimization() gives. */
TUTTI_API tutti_saving tutti_plan_saving(const tutti_plan *plan, int pass);
/* The same for people; empty if the plan is not optimized. Release the text with tutti_text_free(). */
TUTTI_API char *tutti_plan_to_savings(const tutti_plan *plan);

#endif
