/* Rank traces: the events of a trace that one device of each symmetry class executes, with their sequence numbers. */
#ifndef TUTTI_PLANNER_CHECK_RANK_TRACES_H
#define TUTTI_PLANNER_CHECK_RANK_TRACES_H

#include "planner/check/interpret/seq_nums.h"
#include "planner/check/messages.h"

typedef struct tutti_rank_event {
  int event;
  int op_seq; /* For a transfer, the first op sequence at its end of the channel. */
  int seq_num;
} tutti_rank_event;

typedef struct tutti_rank_events {
  const tutti_rank_event *all;
  int count;
} tutti_rank_events;

static inline int64_t tutti_times_at(const tutti_check_context *context, tutti_rank_events entries, int position) {
  return tutti_event_at(context->trace, entries.all[position].event).times;
}
/* Includes the executions in skipped trips. */
int64_t tutti_count_executions(const tutti_check_context *context, tutti_rank_events entries);

typedef struct tutti_rank_trace {
  tutti_rank_events in_order;
  const tutti_rank_events *started, *finished; /* By op sequence. `started` is ordered by sequence number. */
} tutti_rank_trace;

typedef struct tutti_rank_traces {
  tutti_arena *arena;
  const tutti_classes *symmetry;
  const tutti_rank_trace *by_class; /* By symmetry class. */
} tutti_rank_traces;

/* Leaves out the channels that have a finding. `by_class` is NULL if the work limit is exceeded. */
tutti_rank_traces tutti_rank_traces_create(const tutti_check_context *context, const tutti_classes *symmetry,
                                           bool with_possible_events);
void tutti_rank_traces_clear(tutti_rank_traces *ranks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_rank_traces, tutti_rank_traces_clear)

static inline const tutti_rank_trace *tutti_rank_trace_of(const tutti_rank_traces *ranks, int device) {
  return &ranks->by_class[ranks->symmetry->class_of[device]];
}

#endif
