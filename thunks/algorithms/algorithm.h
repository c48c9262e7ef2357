/* The collective algorithms. Each has steps, which are proved and run, and a closed form for its traffic, which the
 * cost model uses. */
#ifndef TUTTI_THUNKS_ALGORITHMS_ALGORITHM_H
#define TUTTI_THUNKS_ALGORITHMS_ALGORITHM_H

#include <stdint.h>

#include "thunks/algorithms/steps.h"
#include "tutti/collective.h"

bool tutti_algorithm_supports(tutti_algorithm algorithm, tutti_op op);
/* Whether its steps access peers' buffers directly. They do under the Simple protocol, and use FIFOs under the
 * others. */
bool tutti_algorithm_is_direct(tutti_algorithm algorithm);
/* Whether each result is a single reduction of the original inputs in rank order, if it reduces at all. The tests prove
 * this. */
bool tutti_algorithm_is_reproducible(tutti_algorithm algorithm, tutti_op op);

/* One group's collective. The arrays have an entry for each rank. */
typedef struct tutti_pattern {
  tutti_op op;
  tutti_algorithm algorithm;
  int size;
  int channel;          /* Channels start their rings and trees at different ranks of a node, to use all of its NICs. */
  const int *node_of;   /* NULL: all ranks are on one node. */
  const int *memory_of; /* Ranks with equal values can access each other's buffers. NULL: none can. */
  const int *source_of; /* For a permute: the source of each rank, or -1. */
  /* With a dynamic root, the ring or trees have the same links for every root, so all roots share the FIFOs. */
  bool has_dynamic_root;
  int root; /* 0 unless it is dynamic. */
} tutti_pattern;

typedef struct tutti_schedules {
  int size;
  int chunks; /* In the larger of a rank's input and output. */
  tutti_schedule ranks[];
} tutti_schedules;

/* The algorithm must serve the operation. These complete the schedules of the wanted ranks, or of all if `is_wanted` is
 * NULL, or of one. The memory for one is linear in the number of ranks. */
tutti_schedules *tutti_schedules_create(const tutti_pattern *pattern, const bool *is_wanted);
tutti_schedules *tutti_schedules_create_for(const tutti_pattern *pattern, int rank);
void tutti_schedules_free(tutti_schedules *schedules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_schedules, tutti_schedules_free)

/* The number of rings through a node's ranks that share no link of a mesh. Channels take them in turn. */
int tutti_ring_count(int ranks);

/* How one group is spread over nodes. */
typedef struct tutti_placement {
  int ranks, nodes;
  int ranks_per_node; /* On the fullest node. */
} tutti_placement;

/* The traffic of one collective, in chunks, for the busiest rank or node. A reduce is limited by its receivers, so it
 * counts what is received instead of what is sent. The numbers are exact for evenly filled nodes, except that
 * halving-doubling may be off by a hop or two if the rank count is not a power of two, and that the pivot's hops across
 * nodes are an upper bound. */
typedef struct tutti_traffic {
  int64_t chunks;
  int64_t hops_inside, hops_between; /* On the longest chain of dependent transfers. */
  int64_t sent;                      /* By a rank, to anyone. */
  int64_t sent_inside;               /* By a rank, to its own node. */
  int64_t sent_between;              /* By a whole node, to other nodes. */
  int64_t touched;                   /* Read or written by a rank's steps. */
} tutti_traffic;

/* `has_peer_access` says that the ranks of a node can access each other's buffers. There must be two ranks or more. */
tutti_traffic tutti_algorithm_traffic(tutti_algorithm algorithm, tutti_op op, tutti_placement placement,
                                      bool has_peer_access);
/* The same with a dynamic root, for the root that makes the most work. */
tutti_traffic tutti_dynamic_root_traffic(tutti_algorithm algorithm, tutti_op op, tutti_placement placement,
                                         bool has_peer_access);

/* Before a collective with a dynamic root, its ranks compare their roots by an all-reduce with this algorithm. */
static inline tutti_algorithm tutti_root_check_algorithm(tutti_algorithm algorithm) {
  return tutti_algorithm_is_direct(algorithm) ? TUTTI_ONE_SHOT : TUTTI_TREE;
}

#endif
