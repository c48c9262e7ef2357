/* Which sends match which receives. The runtime, the hang check and the simulation all go by this.
 *
 * XLA:GPU matches the transfers of a pair of devices in order, whatever their channel ids. tutti keeps each id of a
 * pair apart wherever the sends and receives of that id could match each other, so that none queues behind another. */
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

/* It takes time linear in the thunks and the pairs of the plan. */
tutti_matching tutti_match_transfers(const tutti_plan *plan);
void tutti_matching_clear(tutti_matching *matching);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_matching, tutti_matching_clear)

/* " on channel 3", or nothing if it has several ids. */
const char *tutti_p2p_channel_suffix(tutti_arena *arena, const tutti_p2p_channel *channel);

#endif
