/* Which devices communicate in a plan: its cliques and its channels, as the runtime would set them up. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_OP_SEQS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_OP_SEQS_H

#include "planner/check/interpret/device_classes.h"
#include "planner/check/interpret/int64_table.h"
#include "thunks/comm/matching.h"

enum { TUTTI_NONE = -1 };

/* A group set, with device indices in place of global ids. */
typedef struct tutti_rank_map {
  tutti_groups groups;
  const int *group_of, *rank_of; /* By device; TUTTI_NONE outside all groups. */
  const tutti_classes *classes;  /* One for each group, and for each device outside. */
  const tutti_classes *ranks;    /* One for each rank. */
} tutti_rank_map;

/* A device's end of a channel. Several op sequences may share a channel. */
typedef struct tutti_op_seq_end {
  int partner, pair, channel;
  int own, other; /* The first op sequence at this end of the channel, and at the other end if it has one. */
  int capacity;   /* How many sends, or receives, can be under way. */
} tutti_op_seq_end;

/* An op sequence is a set of operations that happen in order: the collectives of one group set and stream, or the sends
 * or the receives with one channel id and the same pairs. */
typedef struct tutti_op_seq {
  const tutti_rank_map *rank_map;
  int stream;
  const tutti_transfer *p2p; /* NULL for collectives. */
  tutti_op_seq_end *ends;    /* By device, for sends and receives. */
  int first_of_channel;      /* The first op sequence that shared channels connect it to. For collectives, itself. */
} tutti_op_seq;

typedef struct tutti_op_seqs {
  const tutti_plan *plan;
  int count;
  const tutti_op_seq *all;
  const int *op_seq_of;         /* By thunk; TUTTI_NONE for those that do not communicate. */
  const int *const *sources_of; /* By collective: for a permute, each rank's source or TUTTI_NONE. */
  tutti_matching matching;
} tutti_op_seqs;

/* A unit of work takes some tens of nanoseconds. */
enum { TUTTI_MAX_WORK = 32 << 20 };

/* The op sequences live in the store's arena. Returns false if the work exceeds TUTTI_MAX_WORK. */
bool tutti_op_seqs_build(const tutti_plan *plan, tutti_class_store *store, tutti_op_seqs *out_op_seqs);

static inline const tutti_op_seq *tutti_op_seq_of(const tutti_op_seqs *op_seqs, int thunk) {
  return &op_seqs->all[op_seqs->op_seq_of[thunk]];
}
/* Whether each device of a start waits for only one other. With a dynamic root, all first compare their roots. */
static inline bool tutti_is_directed(const tutti_plan *plan, int start) {
  const tutti_collective *collective = &plan->collectives[plan->thunks[start].start.collective];
  return collective->op == TUTTI_PERMUTE || (collective->op == TUTTI_BROADCAST && !collective->has_dynamic_root);
}
/* The device whose data `device` gets in a permute or a broadcast, or TUTTI_NONE. */
int tutti_source_in(const tutti_op_seqs *op_seqs, int start, int device);
/* Whether the device has a partner on the op sequence. */
bool tutti_is_on_op_seq(const tutti_op_seq *op_seq, int device);

#endif
