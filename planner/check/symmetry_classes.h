/* Devices in one symmetry class execute the same events, with partners of the same classes. They advance equally far,
 * so the checks look at only one of them. */
#ifndef TUTTI_PLANNER_CHECK_SYMMETRY_CLASSES_H
#define TUTTI_PLANNER_CHECK_SYMMETRY_CLASSES_H

#include "planner/check/interpret/trace.h"

const tutti_classes *tutti_find_symmetry_classes(const tutti_trace *trace, tutti_class_store *store);

#endif
