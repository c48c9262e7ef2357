/* The algorithms: each as steps, which are proved and run, and in closed form, which is all that planning needs. */
#ifndef TUTTI_THUNKS_ALGORITHMS_ALGORITHM_H
#define TUTTI_THUNKS_ALGORITHMS_ALGORITHM_H

#include <stdint.h>

#include "thunks/algorithms/steps.h"
#include "tutti/collective.h"

bool tutti_algorithm_serves(tutti_algorithm algorithm, tutti_op op);
/* Whether its steps reach into peers' buffers. They do so under the Simple protocol, and use FIFOs under the others. */
bool tutti_algorithm_is_direct(tutti_algorithm algorithm);
/* Whether each result is one fold of the unreduced inputs in rank order, or no fold at all. The checker proves it. */
bool tutti_algorithm_is_reproducible(tutti_algorithm algorithm, tutti_op op);

/* One group's collective. The arrays have an entry for each rank. */
typedef struct tutti_pattern {
  tutti_op op;
  tutti_algorithm algorithm;
  int size;
  int channel;          /* Channels start their rings and trees at different ranks of a node, to use all of its NICs. */
  const int *node_of;   /* NULL: all ranks are on one node. */
  const int *memory_of; /* Ranks with equal values can reach each other's buffers. NULL: none can. */
  const int *source_of; /* For a permute: who sends to each rank, or -1. */
  /* The ranks of a dynamic root's ring or trees are linked alike for every root, so all roots share the FIFOs. */
  bool has_dynamic_root;
  int root; /* 0 unless it is dynamic. */
} tutti_pattern;

typedef struct tutti_schedules {
  int size;
  int chunks; /* In the larger of a rank's input and output. */
  tutti_schedule ranks[];
} tutti_schedules;

/* The algorithm must serve the operation. */
tutti_schedules *tutti_schedules_create(const tutti_pattern *pattern);
/* Leaves all but that rank's incomplete, and so takes memory in proportion to the ranks and not to their square. */
tutti_schedules *tutti_schedules_create_for(const tutti_pattern *pattern, int rank);
void tutti_schedules_free(tutti_schedules *schedules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_schedules, tutti_schedules_free)

/* Channels also walk a node's ranks in different strides, so that they use different links of a mesh. This is how many
 * strides there are. */
int tutti_ring_strides(int ranks);

/* Where one group sits. */
typedef struct tutti_placement {
  int ranks, nodes;
  int ranks_per_node; /* On the fullest node. */
} tutti_placement;

/* The work of one collective. Amounts are in chunks, for whichever rank or node has the most. A reduce is held up by
 * its receivers, so for it they count what is received in place of what is sent. They are exact where the nodes are
 * evenly filled, but for a hop or two in halving-doubling where the ranks are no power of two. */
typedef struct tutti_traffic {
  int64_t chunks;
  int64_t hops_inside, hops_between; /* On the longest chain of transfers that wait for each other. */
  int64_t sent;                      /* By a rank, to anyone. */
  int64_t sent_inside;               /* By a rank, to its own node. */
  int64_t sent_between;              /* By a whole node, to other nodes. */
  int64_t touched;                   /* Read or written by a rank's steps. */
} tutti_traffic;

/* `mapped` says that the ranks of a node can reach each other's buffers. There must be two ranks or more. */
tutti_traffic tutti_algorithm_traffic(tutti_algorithm algorithm, tutti_op op, tutti_placement placement, bool mapped);
/* The same with a dynamic root, for the root that makes the most work. */
tutti_traffic tutti_dynamic_root_traffic(tutti_algorithm algorithm, tutti_op op, tutti_placement placement,
                                         bool mapped);

/* Before a collective with a dynamic root, its ranks compare their roots by an all-reduce with this algorithm. */
static inline tutti_algorithm tutti_root_check_algorithm(tutti_algorithm algorithm) {
  return tutti_algorithm_is_direct(algorithm) ? TUTTI_ONE_SHOT : TUTTI_TREE;
}

#endif
