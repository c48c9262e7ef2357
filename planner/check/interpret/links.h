/* Who talks to whom in a plan: its cliques and its pipes, as the runtime would lay them. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_LINKS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_LINKS_H

#include "planner/check/interpret/device_classes.h"
#include "thunks/matching.h"

enum { TUTTI_NOBODY = -1 };

/* A group set, with the indices of devices for their global ids. */
typedef struct tutti_seating {
  tutti_groups groups;
  const int *group_of, *rank_of; /* By device; TUTTI_NOBODY outside all groups. */
  const tutti_classes *classes;  /* One for each group, and for each device outside. */
  const tutti_classes *ranks;    /* One for each rank. */
} tutti_seating;

/* A device's end of a pipe. Routes share a pipe where the matching gives them one channel. */
typedef struct tutti_link_end {
  int partner, pair, channel;
  int own, other; /* The first link that reaches this end of the pipe, and the other end. The latter may be missing. */
  int capacity;   /* How many sends, or receives, can be under way. */
} tutti_link_end;

/* Everything on a link happens in order. It is the cliques of one group set and stream, or else a route: the sends,
 * or the receives, that have one channel id and the same pairs. */
typedef struct tutti_link {
  const tutti_seating *seating;
  int stream;
  const tutti_transfer *route; /* NULL for cliques. */
  tutti_link_end *ends;        /* Of a route, by device. */
  int first_of_channel;        /* The first route that shared pipes connect it to. Cliques give their own index. */
} tutti_link;

typedef struct tutti_links {
  const tutti_plan *plan;
  int count;
  const tutti_link *all;
  const int *link_of;           /* By thunk; TUTTI_NOBODY for those that do not talk. */
  const int *const *sources_of; /* By collective: for a permute, each rank's source or TUTTI_NOBODY. */
  tutti_matching matching;
} tutti_links;

/* They live in the store. Gives false if that is more work than `most_work`. */
bool tutti_links_lay(const tutti_plan *plan, tutti_class_store *store, int64_t most_work, tutti_links *out_links);

static inline const tutti_link *tutti_link_of(const tutti_links *links, int thunk) {
  return &links->all[links->link_of[thunk]];
}
/* Whether each device of a start waits for only one other. With a dynamic root, all first compare their roots. */
static inline bool tutti_is_directed(const tutti_plan *plan, int start) {
  const tutti_collective *collective = &plan->collectives[plan->thunks[start].start.collective];
  return collective->op == TUTTI_PERMUTE || (collective->op == TUTTI_BROADCAST && !collective->has_dynamic_root);
}
/* The device whose data `device` gets in a permute or a broadcast, or TUTTI_NOBODY. */
int tutti_source_in(const tutti_links *links, int start, int device);
/* Whether the device talks to anybody on the link. */
bool tutti_is_on_link(const tutti_link *link, int device);

#endif
