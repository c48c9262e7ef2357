/* Decides whether the loops of a plan terminate. */
#ifndef TUTTI_PLANNER_CHECK_TERMINATION_H
#define TUTTI_PLANNER_CHECK_TERMINATION_H

#include "planner/check/findings.h"
#include "planner/check/interpret/trace.h"

typedef enum tutti_ending { TUTTI_ENDS, TUTTI_MAY_NOT_END, TUTTI_NEVER_ENDS } tutti_ending;
typedef struct tutti_termination {
  tutti_ending ending;
  tutti_endless_loop endless; /* With TUTTI_NEVER_ENDS. */
} tutti_termination;

/* By thunk. The caller frees the list. */
tutti_termination *tutti_plan_termination(const tutti_plan *plan);
/* Reports each loop that never ends, and names the undecided ones in the assumption. */
void tutti_check_termination(const tutti_plan *plan, tutti_findings *findings);

#endif
