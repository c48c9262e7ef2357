/* Counts one device's operations on each op sequence, and tracks its open receives. */
#include "planner/check/interpret/seq_nums.h"

#include "planner/check/interpret/trace.h"

typedef enum counter_kind { STARTED_ON_OP_SEQ, OPEN_ON_OP_SEQ, NUMBER_OF_THUNK, COUNTER_KINDS } counter_kind;

typedef struct receive {
  int thunk, op_seq, seq_num;
} receive;

tutti_seq_nums tutti_seq_nums_create(const tutti_op_seqs *op_seqs, int device) {
  return (tutti_seq_nums){op_seqs, device, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                          g_array_new(FALSE, FALSE, sizeof(receive))};
}

void tutti_seq_nums_clear(tutti_seq_nums *seq_nums) {
  g_hash_table_unref(seq_nums->counts);
  g_hash_table_unref(seq_nums->executions);
  g_array_unref(seq_nums->open);
}

static void *key_of(counter_kind counter_kind, int index) {
  return GSIZE_TO_POINTER((gsize)index * COUNTER_KINDS + counter_kind);
}

static int get(const tutti_seq_nums *seq_nums, counter_kind counter_kind, int index) {
  return GPOINTER_TO_INT(g_hash_table_lookup(seq_nums->counts, key_of(counter_kind, index)));
}

static int set(const tutti_seq_nums *seq_nums, counter_kind counter_kind, int index, int value) {
  g_hash_table_insert(seq_nums->counts, key_of(counter_kind, index), GINT_TO_POINTER(value));
  return value;
}

/* Returns the previous count. */
static int add(const tutti_seq_nums *seq_nums, counter_kind counter_kind, int index, int change) {
  return set(seq_nums, counter_kind, index, get(seq_nums, counter_kind, index) + change) - change;
}

/* Returns the previous count. */
static int64_t add_executions(const tutti_seq_nums *seq_nums, int transfer, int64_t times) {
  const int64_t before =
      (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(seq_nums->executions, GINT_TO_POINTER(transfer)));
  g_hash_table_insert(seq_nums->executions, GINT_TO_POINTER(transfer),
                      GSIZE_TO_POINTER(tutti_add_times(before, times)));
  return before;
}

static int start_transfer(const tutti_seq_nums *seq_nums, int transfer, tutti_op_seq_end end, int64_t times) {
  const int64_t *bounds = tutti_bounds_of(&seq_nums->op_seqs->plan->transfers[transfer], end.pair);
  if (bounds && !tutti_is_within(bounds, add_executions(seq_nums, transfer, times))) return TUTTI_SKIPPED;
  return add(seq_nums, STARTED_ON_OP_SEQ, end.own, 1);
}

static int start_receive(const tutti_seq_nums *seq_nums, int thunk, tutti_op_seq_end end, int64_t times) {
  if (add(seq_nums, OPEN_ON_OP_SEQ, end.own, 1) >= end.capacity) return TUTTI_CHANNEL_IS_FULL;
  const receive opened = {thunk, end.own,
                          start_transfer(seq_nums, seq_nums->op_seqs->plan->thunks[thunk].transfer, end, times)};
  g_array_append_val(seq_nums->open, opened);
  return opened.seq_num;
}

/* A done finishes the newest execution of the receive that it names, or else the oldest receive of its queue. */
static int finish_receive(const tutti_seq_nums *seq_nums, const tutti_thunk *done, tutti_op_seq_end end) {
  const int start = done->start_thunk, *queue_of = seq_nums->op_seqs->matching.queue_of;
  for (guint i = 0; i < seq_nums->open->len; i++) {
    const guint position = start < 0 ? i : seq_nums->open->len - 1 - i;
    const receive each = g_array_index(seq_nums->open, receive, position);
    const bool is_in_queue = queue_of[seq_nums->op_seqs->plan->thunks[each.thunk].transfer] == queue_of[done->transfer];
    if (each.op_seq != end.own || (start < 0 ? !is_in_queue : each.thunk != start)) continue;
    g_array_remove_index(seq_nums->open, position);
    add(seq_nums, OPEN_ON_OP_SEQ, end.own, -1);
    return each.seq_num;
  }
  return TUTTI_NO_RECEIVE;
}

int tutti_next_seq_num(tutti_seq_nums *seq_nums, int thunk, int64_t times) {
  const tutti_thunk *each = &seq_nums->op_seqs->plan->thunks[thunk];
  const tutti_op_seq *op_seq = tutti_op_seq_of(seq_nums->op_seqs, thunk);
  if (!tutti_is_on_op_seq(op_seq, seq_nums->device)) return TUTTI_SKIPPED;
  switch (each->kind) {
    case TUTTI_THUNK_START:
      return set(seq_nums, NUMBER_OF_THUNK, thunk,
                 add(seq_nums, STARTED_ON_OP_SEQ, seq_nums->op_seqs->op_seq_of[thunk], 1));
    case TUTTI_THUNK_SEND:
      return set(seq_nums, NUMBER_OF_THUNK, thunk,
                 start_transfer(seq_nums, each->transfer, op_seq->ends[seq_nums->device], times));
    case TUTTI_THUNK_RECV: return start_receive(seq_nums, thunk, op_seq->ends[seq_nums->device], times);
    case TUTTI_THUNK_RECV_DONE: return finish_receive(seq_nums, each, op_seq->ends[seq_nums->device]);
    default: return get(seq_nums, NUMBER_OF_THUNK, each->start_thunk);
  }
}
