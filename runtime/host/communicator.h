/* The host's side of a clique: links between its ranks, made when a schedule first needs them, and bound schedules. */
#ifndef TUTTI_RUNTIME_HOST_COMMUNICATOR_H
#define TUTTI_RUNTIME_HOST_COMMUNICATOR_H

#include "runtime/host/coll_task.h"

/* One rank's operations in flight on the communicator. They share its links, so only the first may advance. */
typedef struct tutti_queue {
  alignas(TUTTI_LINE_PAIR) tutti_operation *first;
  tutti_operation *last;
  struct tutti_queue *next_busy; /* Of the same device. */
} tutti_queue;

struct tutti_communicator {
  tutti_host *host;
  const tutti_clique_key *key;
  tutti_conn_set *conn_set;
  tutti_queue *queues;  /* By rank. */
  tutti_pool pool;      /* For what ranks share. */
  tutti_arena **arenas; /* By rank, so that no two threads write one cache line. */
  GHashTable *links, *routes, *sprints;
};

TUTTI_MUST_USE tutti_error *tutti_host_connect(tutti_backend *backend, const tutti_clique_key *key,
                                               tutti_conn_set *conn_set, tutti_communicator *parent,
                                               tutti_communicator **out_communicator);
void tutti_host_disconnect(tutti_communicator *communicator);

/* Each list is by rank, and is filled in for those of this process. */
typedef struct tutti_host_route {
  tutti_root_classes *classes;
  tutti_cursor **cursors; /* One for each class. */
} tutti_host_route;

static inline tutti_cursor *tutti_host_cursor(const tutti_host_route *route, int rank, int root) {
  return route->cursors[rank] + tutti_root_class_of(&route->classes[rank], root);
}

/* Calls that differ only in their data get the same route. It may set the call's `why_simple`. */
TUTTI_MUST_USE tutti_error *tutti_host_find_route(tutti_call *call, const tutti_host_route **out_route);

/* What tutti_sprint_create() gives, shared among the passes that it serves. */
const tutti_move *tutti_host_sprint(tutti_communicator *communicator, int rank, tutti_cursor *cursor,
                                    const tutti_pass *pass);

/* The one FIFO, or wire, with these ends, lane of links and format, and the one mailbox with these ends. */
TUTTI_MUST_USE tutti_error *tutti_host_fifo_between(tutti_communicator *communicator, int from, int to, int link,
                                                    const tutti_fifo_format *format, tutti_bound_end *bound);
TUTTI_MUST_USE tutti_error *tutti_host_mailbox_between(tutti_communicator *communicator, int from, int to,
                                                       tutti_mailbox **out_mailbox);

#endif
