/* Gives sequence numbers to one device's operations on each op sequence, as the runtime would. Equal numbers match. */
#ifndef TUTTI_PLANNER_CHECK_INTERPRET_SEQ_NUMS_H
#define TUTTI_PLANNER_CHECK_INTERPRET_SEQ_NUMS_H

#include "planner/check/interpret/op_seqs.h"

enum {
  TUTTI_SKIPPED = -1,         /* The device has no partner, or is outside the validation bounds. */
  TUTTI_NO_RECEIVE = -2,      /* A done has no receive to finish. */
  TUTTI_CHANNEL_IS_FULL = -3, /* Too many receives have had no done. */
};

typedef struct tutti_seq_nums {
  const tutti_op_seqs *op_seqs;
  int device;
  GHashTable *counts;
  GHashTable *executions; /* By transfer with validation bounds. */
  GArray *open;           /* The receives that are under way, oldest first. */
} tutti_seq_nums;

tutti_seq_nums tutti_seq_nums_create(const tutti_op_seqs *op_seqs, int device);
void tutti_seq_nums_clear(tutti_seq_nums *seq_nums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_seq_nums, tutti_seq_nums_clear)

/* The next sequence number on the thunk's op sequence. A done gets that of the operation that it finishes. For
 * validation bounds the thunk counts as `times` executions, which include skipped trips. */
int tutti_next_seq_num(tutti_seq_nums *seq_nums, int thunk, int64_t times);

#endif
