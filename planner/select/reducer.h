/* What a to_apply computation does. */
#ifndef TUTTI_PLANNER_SELECT_REDUCER_H
#define TUTTI_PLANNER_SELECT_REDUCER_H

#include "hlo_json/module.h"

/* `computation` has two scalar parameters. On pred, and is min and or is max. */
tutti_reducer tutti_recognise_reducer(const tutti_computation *computation);

#endif
