/* Checks that partners skip the same executions. The other checks see only the trips that the trace keeps. That is
 * sound if the skipped exchanges are complete, and repeat those around them. */
#include "planner/check/checks.h"

/* Whether both skip equally many executions, at positions within the margin of each other. */
static bool skip_alike(const tutti_check_context *context, tutti_rank_events a, tutti_rank_events b) {
  int64_t lead = 0;
  for (int position = 0, distance = 0; position < MAX(a.count, b.count); position++) {
    const int64_t first = position < a.count ? tutti_times_at(context, a, position) : 1,
                  second = position < b.count ? tutti_times_at(context, b, position) : 1;
    lead += first - second;
    distance = lead ? distance + (first == 1 && second == 1) : 0;
    if (distance > context->trace->margin / 2) return false;
  }
  return !lead;
}

/* Unequal counts are left to the other checks, which count the skipped executions too. */
static bool check_pair(const tutti_check_context *context, tutti_rank_events a, tutti_rank_events b,
                       bool must_be_equal) {
  const int64_t first = tutti_count_executions(context, a), second = tutti_count_executions(context, b);
  if (first != second && must_be_equal) return true;
  const bool is_endless = MAX(first, second) == TUTTI_INFINITE_COUNT;
  if (!is_endless && skip_alike(context, a, b)) return true;
  const int event = (a.count ? a : b).all->event, thunk = tutti_event_at(context->trace, event).thunk;
  if (is_endless && g_hash_table_size(context->trace->endless_loops)) {
    /* The endless loop is reported instead, and its kept trips need not agree. */
    context->is_reported[tutti_op_seq_of(context->op_seqs, thunk)->first_of_channel] |=
        must_be_equal && a.count != b.count;
    return true;
  }
  tutti_report_finding(
      context, event,
      (tutti_finding){TUTTI_VERDICT_WARNING, "long-loop",
                      .message = tutti_format(context,
                                              "it is not known whether %s can hang: it has too many executions "
                                              "to check, and the loops of its partners are not aligned",
                                              tutti_format_event(context, event)),
                      .advice = "Check it with smaller bounds in the program."});
  return false;
}

static bool check_device(const tutti_check_context *context, const tutti_rank_traces *ranks, int index, int device) {
  const tutti_op_seq *op_seq = &context->op_seqs->all[index];
  const tutti_rank_trace *own = tutti_rank_trace_of(ranks, device);
  if (!op_seq->p2p) {
    const int leader = *tutti_group(&op_seq->rank_map->groups, op_seq->rank_map->group_of[device]);
    return check_pair(context, own->started[index], tutti_rank_trace_of(ranks, leader)->started[index], true);
  }
  const tutti_op_seq_end end = op_seq->ends[device];
  if (end.own != index) return true;
  if (!op_seq->p2p->is_send) return check_pair(context, own->started[index], own->finished[index], false);
  return end.other == TUTTI_NONE ||
         check_pair(context, own->started[index], tutti_rank_trace_of(ranks, end.partner)->finished[end.other], true);
}

bool tutti_check_skipped_trips(const tutti_check_context *context, const tutti_rank_traces *ranks) {
  bool are_alike = true;
  for (int index = 0; context->trace->margin && index < context->op_seqs->count; index++) {
    const tutti_op_seq *op_seq = &context->op_seqs->all[index];
    for (int cls = 0; cls < ranks->symmetry->count && !context->is_reported[op_seq->first_of_channel]; cls++)
      if (tutti_is_on_op_seq(op_seq, ranks->symmetry->first[cls]))
        are_alike &= check_device(context, ranks, index, ranks->symmetry->first[cls]);
  }
  return are_alike;
}
