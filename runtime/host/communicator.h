/* A clique on the host back end: the links between its ranks, which are created on first use, and its bound
 * schedules. */
#ifndef TUTTI_RUNTIME_HOST_COMMUNICATOR_H
#define TUTTI_RUNTIME_HOST_COMMUNICATOR_H

#include "runtime/host/coll_task.h"

/* One rank's operations in flight on the communicator. They share its links, so only the first may progress. */
typedef struct tutti_progress_queue {
  alignas(TUTTI_CACHE_LINE_PAIR) tutti_operation *first;
  tutti_operation *last;
  struct tutti_progress_queue *next_busy; /* Of the same device. */
} tutti_progress_queue;

struct tutti_communicator {
  tutti_host *host;
  const tutti_clique_key *key;
  tutti_conn_set *conn_set;
  tutti_progress_queue *queues; /* By rank. */
  tutti_host_pool pool;         /* For what ranks share. */
  tutti_arena **arenas;         /* By rank, so that no two threads write one cache line. */
  GHashTable *links, *bound_schedules, *flat_schedules;
};

TUTTI_MUST_USE tutti_error *tutti_host_connect(tutti_backend *backend, const tutti_clique_key *key,
                                               tutti_conn_set *conn_set, tutti_communicator *parent,
                                               tutti_communicator **out_communicator);
void tutti_host_disconnect(tutti_communicator *communicator);

/* Each array is indexed by rank, and is filled in only for this process's ranks. */
typedef struct tutti_host_bound_schedule {
  tutti_root_classes *classes;
  tutti_coll_task **tasks; /* One for each class of roots. */
} tutti_host_bound_schedule;

static inline tutti_coll_task *tutti_host_task_for_root(const tutti_host_bound_schedule *bound_schedule, int rank,
                                                        int root) {
  return bound_schedule->tasks[rank] + tutti_root_class_of(&bound_schedule->classes[rank], root);
}

/* Calls that differ only in their data share a bound schedule. This may set the call's `why_simple`. */
TUTTI_MUST_USE tutti_error *tutti_host_get_bound_schedule(tutti_call *call,
                                                          const tutti_host_bound_schedule **out_schedule);

/* A cached result of tutti_flat_schedule_create(), or NULL if the task must take the general path. */
const tutti_flat_op *tutti_host_get_flat_schedule(tutti_communicator *communicator, int rank, tutti_coll_task *task,
                                                  const tutti_coll_args *args);

/* These find a link, or create it. A FIFO or connection is identified by its ranks, link number and format, and a
 * mailbox by its ranks. */
TUTTI_MUST_USE tutti_error *tutti_host_fifo_between(tutti_communicator *communicator, int from, int to, int link,
                                                    const tutti_fifo_format *format, tutti_bound_end *bound);
TUTTI_MUST_USE tutti_error *tutti_host_mailbox_between(tutti_communicator *communicator, int from, int to,
                                                       tutti_mailbox **out_mailbox);

#endif
