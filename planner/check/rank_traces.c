/* Projects a trace onto one device of each symmetry class. */
#include "planner/check/rank_traces.h"

enum { WORK_PER_EVENT = 2 };

int64_t tutti_count_executions(const tutti_check_context *context, tutti_rank_events entries) {
  if (!context->trace->margin) return entries.count;
  int64_t count = 0;
  for (int i = 0; i < entries.count; i++) count = tutti_add_times(count, tutti_times_at(context, entries, i));
  return count;
}

static tutti_rank_events project_trace(const tutti_check_context *context, tutti_arena *arena, int device,
                                       bool with_possible_events) {
  g_auto(tutti_seq_nums) seq_nums = tutti_seq_nums_create(context->op_seqs, device);
  g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(tutti_rank_event));
  for (int event = 0; event < (int)context->trace->events->len; event++) {
    const tutti_presence presence = tutti_event_presence(context->trace, event, device);
    const int thunk = tutti_event_at(context->trace, event).thunk;
    const tutti_op_seq *op_seq = tutti_op_seq_of(context->op_seqs, thunk);
    if (presence == TUTTI_ABSENT || (presence == TUTTI_POSSIBLE && !with_possible_events) ||
        context->is_reported[op_seq->first_of_channel])
      continue;
    const tutti_rank_event entry = {event, op_seq->p2p ? op_seq->ends[device].own : context->op_seqs->op_seq_of[thunk],
                                    tutti_next_seq_num(&seq_nums, thunk, tutti_event_at(context->trace, event).times)};
    if (entry.seq_num != TUTTI_SKIPPED) g_array_append_val(entries, entry);
  }
  context->store->work +=
      context->trace->events->len / 8 + (int64_t)entries->len * WORK_PER_EVENT + context->op_seqs->count;
  return (tutti_rank_events){tutti_arena_keep(arena, entries), (int)entries->len};
}

static const tutti_rank_events *sort_by_op_seq(const tutti_check_context *context, tutti_arena *arena,
                                               tutti_rank_events entries, bool of_dones) {
  tutti_rank_events *lists = tutti_arena_new(arena, tutti_rank_events, (size_t)context->op_seqs->count);
  g_autofree tutti_rank_event **next = g_new0(tutti_rank_event *, context->op_seqs->count);
  for (const tutti_rank_event *entry = entries.all; entry < entries.all + entries.count; entry++)
    lists[entry->op_seq].count += tutti_thunk_is_done(tutti_event_thunk(context->trace, entry->event)) == of_dones;
  for (int i = 0; i < context->op_seqs->count; i++)
    lists[i].all = next[i] = tutti_arena_new(arena, tutti_rank_event, (size_t)lists[i].count);
  for (const tutti_rank_event *entry = entries.all; entry < entries.all + entries.count; entry++)
    if (tutti_thunk_is_done(tutti_event_thunk(context->trace, entry->event)) == of_dones)
      *next[entry->op_seq]++ = *entry;
  return lists;
}

tutti_rank_traces tutti_rank_traces_create(const tutti_check_context *context, const tutti_classes *symmetry,
                                           bool with_possible_events) {
  tutti_arena *arena = tutti_arena_create();
  tutti_rank_trace *by_class = tutti_arena_new(arena, tutti_rank_trace, (size_t)symmetry->count);
  for (int cls = 0; cls < symmetry->count && tutti_has_work_left(context); cls++) {
    const tutti_rank_events entries = project_trace(context, arena, symmetry->first[cls], with_possible_events);
    by_class[cls] = (tutti_rank_trace){entries, sort_by_op_seq(context, arena, entries, false),
                                       sort_by_op_seq(context, arena, entries, true)};
  }
  return (tutti_rank_traces){arena, symmetry, tutti_has_work_left(context) ? by_class : NULL};
}

void tutti_rank_traces_clear(tutti_rank_traces *ranks) { tutti_arena_free(ranks->arena); }
