/* Look-alikes are collectives on the same groups that no rank can tell apart. They meet in the order of their starts,
 * which is chance where the program allows another order. */
#ifndef TUTTI_PLANNER_CHECK_AMBIGUITY_H
#define TUTTI_PLANNER_CHECK_AMBIGUITY_H

#include "planner/check/messages.h"

/* Warns of look-alikes that could pair in more than one way, and notes the first in the findings. */
void tutti_judge_look_alikes(const tutti_hearing *hearing);
/* False if the thunks alone show that there is nothing to warn of. */
bool tutti_may_be_ambiguous(const tutti_plan *plan);
/* For a plan that is too large to check: reports it as ambiguous if it may be. */
void tutti_presume_ambiguous(const tutti_plan *plan, tutti_findings *findings);

#endif
