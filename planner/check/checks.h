/* The checks that run on a communication trace, in order. Each has its own file. */
#ifndef TUTTI_PLANNER_CHECK_CHECKS_H
#define TUTTI_PLANNER_CHECK_CHECKS_H

#include "planner/check/rank_traces.h"

/* Warns of communication under a data-dependent predicate, unless all participants take the same path and the exchange
 * completes there. */
void tutti_check_uncertain_scopes(const tutti_check_context *context);
/* Warns and returns false if partners skip different trips, which leaves their channel undecided. */
bool tutti_check_skipped_trips(const tutti_check_context *context, const tutti_rank_traces *ranks);
/* Reports groups whose devices do not start the same collectives in the same order. */
void tutti_check_collective_matching(const tutti_check_context *context, const tutti_rank_traces *ranks);
/* Reports dynamic roots that are out of range or differ within a group. Unknown ones are assumed to be valid. */
void tutti_check_dynamic_roots(const tutti_check_context *context);
/* Reports sends and receives that have no matching partner. */
void tutti_check_p2p_matching(const tutti_check_context *context, const tutti_rank_traces *ranks);
/* Simulates the rank traces, and reports a cycle of waits. Returns false if skipped trips might fill staging buffers
 * that the kept trips do not. */
bool tutti_check_wait_cycles(const tutti_check_context *context, const tutti_rank_traces *ranks);

#endif
