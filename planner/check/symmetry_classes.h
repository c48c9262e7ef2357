/* Devices of one kind do the same, with partners of the same kinds. So they get equally far, and one stands for all. */
#ifndef TUTTI_PLANNER_CHECK_SYMMETRY_CLASSES_H
#define TUTTI_PLANNER_CHECK_SYMMETRY_CLASSES_H

#include "planner/check/interpret/trace.h"

const tutti_classes *tutti_find_kinds(const tutti_trace *trace, tutti_class_store *store);

#endif
