/* Derives the trip count of a loop whose condition depends only on constants and on scalars in its own state. */
#ifndef TUTTI_PLANNER_ANALYSIS_TRIP_COUNT_H
#define TUTTI_PLANNER_ANALYSIS_TRIP_COUNT_H

#include "hlo_json/module.h"

/* Returns -1 if the condition depends on anything else, if the loop never ends, or if it has more than 2^20 trips in
 * which its scalars are not affine. */
int64_t tutti_derive_trip_count(const tutti_instruction *loop);

#endif
