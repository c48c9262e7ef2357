/* Whole programs whose results are small integers, so that a case is a row of a table. */
#ifndef TUTTI_TESTS_CONFORMANCE_PROGRAMS_H
#define TUTTI_TESTS_CONFORMANCE_PROGRAMS_H

#include "tests/conformance/conformance.h"

/* HLO text that a case may use: the reducer `sum`; and `me`, the replica id as an s32[], with `one`. */
#define SUM "sum { x = s32[] parameter(0) y = s32[] parameter(1) z = add(x, y) }\n"
#define ME "id = replica-id() me = s32[] convert(id) one = s32[] constant(1)\n"

typedef struct program_case {
  const char *name;
  int replicas;
  const char *text;
  const char *kinds;   /* Of some thunks that the plan must have in a row. */
  const char *results; /* All values of each device, as "1 2 | 3 4"; or else "!" and part of an error. */
} program_case;

/* Runs each as it is planned, from its plan file, and with its dead buffers poisoned. `cases` must last. */
void add_program_cases(const subject *subject, const char *folder, const program_case *cases, size_t count);
/* Executes twice, and gives the results in that form; in a job only the first process gets values, and the others
 * NULL. The caller frees the text. */
char *results_of(tutti_runtime *runtime, const tutti_plan *plan);

#endif
