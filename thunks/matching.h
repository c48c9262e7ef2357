/* Which sends match which receives. The runtime, the hang check and the simulation all go by this.
 *
 * XLA:GPU matches the transfers of a pair of devices in order, whatever their channel ids. tutti does the same once it
 * has shown that the ids cannot match. Otherwise each id is a channel, so that none queues behind another. */
#ifndef TUTTI_THUNKS_MATCHING_H
#define TUTTI_THUNKS_MATCHING_H

#include "thunks/plan.h"

enum { TUTTI_SEVERAL_IDS = -1 };

/* Sends and receives that match in order. Each group of the set has one such channel between the two ranks. */
typedef struct tutti_p2p_channel {
  int groups, source, target;
  int64_t id;         /* The channel id of its transfers, or TUTTI_SEVERAL_IDS. */
  int capacity;       /* How many sends, or receives, can be under way: one for each send and receive thunk. */
  int64_t most_bytes; /* Of one send. */
} tutti_p2p_channel;

typedef struct tutti_matching {
  tutti_arena *arena; /* Holds the rest. */
  int channel_count;
  const tutti_p2p_channel *channels;
  const int *const *channel_of; /* By transfer and pair. */
  /* By transfer: the first of those that it is connected to by shared channels. */
  const int *component_of;
  /* By transfer. A receive's done that names no start finishes the oldest open receive of its own queue. */
  const int *queue_of;
} tutti_matching;

/* Takes time linear in the thunks and the pairs of the plan, plus a bounded amount to count transfers. */
tutti_matching tutti_match_transfers(const tutti_plan *plan);
void tutti_matching_clear(tutti_matching *matching);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_matching, tutti_matching_clear)

/* For each transfer, how often `device` executes its send or its recv-done, or TUTTI_UNKNOWN_COUNT if data decides.
 * Takes the thunks that it visits off *budget, and returns NULL if that runs out. It is in eval/transfer_counts.c. */
const int64_t *tutti_count_transfers(const tutti_plan *plan, int device, tutti_arena *arena, int64_t *budget);

static inline int64_t tutti_add_counts(int64_t a, int64_t b) {
  return MIN(a, b) >= 0 && a <= INT64_MAX - b ? a + b : TUTTI_UNKNOWN_COUNT;
}

/* " on channel 3", or nothing if it has several ids. */
const char *tutti_p2p_channel_suffix(tutti_arena *arena, const tutti_p2p_channel *channel);

#endif
