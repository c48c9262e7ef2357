/* Collectives in flight on a host device. Whenever its thread waits for one, it progresses all of them. */
#ifndef TUTTI_RUNTIME_HOST_COLLECTIVE_H
#define TUTTI_RUNTIME_HOST_COLLECTIVE_H

#include "runtime/host/communicator.h"

struct tutti_device {
  const tutti_plan *plan;
  const tutti_wait_limits *limits;
  tutti_progress *progress;
  tutti_host_pool pool;       /* For the plan's allocations, and whatever else grows with them. */
  tutti_arena *arena;         /* For this struct and its operations. */
  tutti_progress_queue *busy; /* A list of the queues that are not empty. */
  tutti_start_instance stalled_in;
  struct tutti_packing_memory *packing_memories; /* A list. */
};

TUTTI_MUST_USE tutti_error *tutti_host_prepare(tutti_call *call, tutti_operation **out_operations);
TUTTI_MUST_USE tutti_error *tutti_host_start(tutti_operation *operation, char *const *bases, const int32_t *roots,
                                             uint64_t seq_num);
TUTTI_MUST_USE tutti_error *tutti_host_finish(tutti_operation *operation);
TUTTI_MUST_USE tutti_error *tutti_host_wait(tutti_device *device, const tutti_condition *condition);

#endif
