/* Whether the loops of a plan end. */
#ifndef TUTTI_PLANNER_CHECK_TERMINATION_H
#define TUTTI_PLANNER_CHECK_TERMINATION_H

#include "planner/check/findings.h"

typedef enum tutti_ending { TUTTI_ENDS, TUTTI_MAY_NOT_END, TUTTI_NEVER_ENDS } tutti_ending;
typedef struct tutti_termination {
  tutti_ending ending;
  int device; /* One that never leaves. */
} tutti_termination;

/* By thunk. The caller frees the list. */
tutti_termination *tutti_plan_termination(const tutti_plan *plan);
/* Warns of each loop that never ends, and assumes by name that the undecided ones do. */
void tutti_check_termination(const tutti_plan *plan, tutti_findings *findings);

#endif
