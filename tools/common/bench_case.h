/* One collective to be timed: its program, its inputs, and the check of its outputs. */
#ifndef TUTTI_TOOLS_COMMON_BENCH_CASE_H
#define TUTTI_TOOLS_COMMON_BENCH_CASE_H

#include "tools/common/cli.h"

typedef struct bench_case {
  tutti_op op;
  tutti_type type;
  int ranks;
  int64_t elements; /* In the larger of a rank's input and output. */
  bool is_in_place; /* Of an all-reduce: each result is the next input. */
  bool has_dynamic_root;
  int root;
} bench_case;

static inline bool bench_has_root(tutti_op op) { return op == TUTTI_BROADCAST || op == TUTTI_REDUCE; }

/* The largest case of at most `bytes`; it has no elements if there is none. */
bench_case bench_case_within(tutti_op op, tutti_type type, int ranks, int64_t bytes);
/* As tutti JSON. The caller frees the text. */
char *bench_program(const bench_case *each);
cli_status bench_fill(const bench_case *each, const tutti_runtime *runtime, const tutti_plan *plan,
                      tutti_executable *executable);
/* The first process counts for all. */
cli_status bench_count_wrong(const bench_case *each, const tutti_plan *plan, tutti_executable *executable,
                             int64_t *out_wrong);

typedef struct bench_result {
  tutti_collective_info collective; /* As it ran, and with no name. */
  const char *why_other_protocol;
  double time_us;
  int64_t wrong;
} bench_result;

/* Plans, loads, times and checks the case. It adds to `transports`, as cli_add_transports() does. */
cli_status bench_run(const bench_case *each, tutti_runtime *runtime, const tutti_plan_options *choices, double batch_us,
                     json_t *transports, bench_result *out_result);

#endif
