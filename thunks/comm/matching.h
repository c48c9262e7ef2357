/* Which sends match which receives. The runtime, the hang check and the simulation all use this.
 *
 * XLA:GPU matches the transfers of a pair of devices in order, whatever their channel ids. tutti does the same once it
 * has shown that the ids cannot match. Otherwise each id is a channel, so that none queues behind another. */
#ifndef TUTTI_THUNKS_COMM_MATCHING_H
#define TUTTI_THUNKS_COMM_MATCHING_H

#include "thunks/plan.h"

enum { TUTTI_SEVERAL_IDS = -1 };

/* Sends and receives that match in order. Each group of the set has one such channel between the two ranks. */
typedef struct tutti_p2p_channel {
  int groups, source, target;
  int64_t id;        /* The channel id of its transfers, or TUTTI_SEVERAL_IDS. */
  int capacity;      /* The limit on sends, or receives, in flight: one per send and recv thunk. */
  int64_t max_bytes; /* The size of the largest send. */
} tutti_p2p_channel;

typedef struct tutti_matching {
  tutti_arena *arena; /* Owns the arrays below. */
  int channel_count;
  const tutti_p2p_channel *channels;
  const int *const *channel_of; /* By transfer and pair. */
  /* By transfer: the first transfer of its connected component, where shared channels connect transfers. */
  const int *component_of;
  /* By transfer. A recv-done that names no start completes the oldest pending receive of its queue. */
  const int *queue_of;
} tutti_matching;

/* Takes time linear in the thunks and the pairs of the plan, plus a bounded amount to count transfers. */
tutti_matching tutti_match_transfers(const tutti_plan *plan);
void tutti_matching_clear(tutti_matching *matching);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_matching, tutti_matching_clear)

/* For each transfer, how often `device` executes its send or its recv-done, or TUTTI_UNKNOWN_COUNT if data decides.
 * Takes the thunks that it visits off *budget, and returns NULL if that runs out. It is in transfer_counts.c. */
const int64_t *tutti_count_transfers(const tutti_plan *plan, int device, tutti_arena *arena, int64_t *budget);

static inline int64_t tutti_add_counts(int64_t a, int64_t b) {
  return MIN(a, b) >= 0 && a <= INT64_MAX - b ? a + b : TUTTI_UNKNOWN_COUNT;
}

/* " on channel 3", or nothing if it has several ids. */
const char *tutti_p2p_channel_suffix(tutti_arena *arena, const tutti_p2p_channel *channel);

#endif
