/* The fast path for small collectives: a flat schedule, which is the steps of a task as a list of ready operations.
 *
 * The general path examines each step's ends as it goes, which takes longer than sending a cache line
 * to a peer. Both paths use the links in the same way, so each rank chooses independently. */
#ifndef TUTTI_RUNTIME_HOST_SMALL_FAST_PATH_H
#define TUTTI_RUNTIME_HOST_SMALL_FAST_PATH_H

#include "base/arena.h"
#include "runtime/host/coll_task.h"

/* Returns NULL unless the task has one lane with few steps, no step writes zeros, and all links use direct access or
 * LL128. The list depends on no size. */
const tutti_flat_op *tutti_flat_schedule_create(tutti_arena *arena, tutti_coll_task *task);
static inline bool tutti_flat_schedule_fits(const tutti_coll_task *task, const tutti_coll_args *args) {
  return task->flat_schedule && args->chunk_bytes <= task->slice_bytes && !args->scaled_sum && !args->table;
}
void tutti_flat_schedule_post(tutti_coll_task *task, const tutti_coll_args *args);
/* Like tutti_coll_task_progress(). */
bool tutti_flat_schedule_progress(tutti_coll_task *task, const tutti_coll_args *args);

#endif
