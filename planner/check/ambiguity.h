/* Look-alikes are collectives on the same groups that no rank can tell apart. They match in the order of their starts,
 * so their data may be swapped if the program allows more than one order. */
#ifndef TUTTI_PLANNER_CHECK_AMBIGUITY_H
#define TUTTI_PLANNER_CHECK_AMBIGUITY_H

#include "planner/check/messages.h"

/* Warns of look-alikes that could pair in more than one way, and records the first as the findings' ambiguity. */
void tutti_check_look_alikes(const tutti_check_context *context);
/* A quick test that needs no trace. False means that the plan is not ambiguous. */
bool tutti_may_be_ambiguous(const tutti_plan *plan);
/* For a plan that is too large to check: reports it as ambiguous if it may be. */
void tutti_presume_ambiguous(const tutti_plan *plan, tutti_findings *findings);

#endif
