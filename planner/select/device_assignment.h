/* The device assignment: the global id of each device. */
#ifndef TUTTI_PLANNER_SELECT_DEVICE_ASSIGNMENT_H
#define TUTTI_PLANNER_SELECT_DEVICE_ASSIGNMENT_H

#include "base/error.h"
#include "base/hlo/collective.h"
#include "tutti/plan.h"

struct tutti_assignment {
  tutti_grid grid;
  int *global_ids; /* Indexed by replica * partitions + partition. NULL gives device d the id d. */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_assignment, tutti_assignment_free)

static inline int tutti_global_id(const tutti_assignment *assignment, int device) {
  return assignment->global_ids ? assignment->global_ids[device] : device;
}
/* Returns the device that has this global id, or -1. */
int tutti_device_of(const tutti_assignment *assignment, int global_id);

#endif
