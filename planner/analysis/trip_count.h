/* Works out how often a loop turns, where its condition depends only on constants and on its own scalars. */
#ifndef TUTTI_PLANNER_ANALYSIS_TRIP_COUNT_H
#define TUTTI_PLANNER_ANALYSIS_TRIP_COUNT_H

#include "hlo_json/module.h"

/* -1 if it depends on anything else, never ends, or has more than 2^20 trips in which its scalars are not affine. */
int64_t tutti_derive_trip_count(const tutti_instruction *loop);

#endif
