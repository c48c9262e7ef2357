/* The judges of a trace, in the order in which they sit. Each has a file of its own. */
#ifndef TUTTI_PLANNER_CHECK_CHECKS_H
#define TUTTI_PLANNER_CHECK_CHECKS_H

#include "planner/check/rank_traces.h"

/* Warns of communication that may or may not happen, unless it does so for all who take part, and is whole in itself.
 */
void tutti_judge_doubts(const tutti_hearing *hearing);
/* Warns where partners skip different trips, which leaves their channel undecided. Then it gives false. */
bool tutti_judge_skips(const tutti_hearing *hearing, const tutti_cast *cast);
/* Finds the collectives that a group does not do alike. */
void tutti_judge_cliques(const tutti_hearing *hearing, const tutti_cast *cast);
/* Reports the dynamic roots that are out of range or that differ, and assumes that unknown ones are neither. */
void tutti_judge_roots(const tutti_hearing *hearing);
/* Finds the sends and receives that have no partner. */
void tutti_judge_pipes(const tutti_hearing *hearing, const tutti_cast *cast);
/* Plays the scripts, and finds who waits for whom if they stall. Gives false if skipped trips might fill staging
 * buffers that the kept ones do not. */
bool tutti_judge_order(const tutti_hearing *hearing, const tutti_cast *cast);

#endif
