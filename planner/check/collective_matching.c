/* Checks that all devices of a group start the same collectives in the same order. */
#include "planner/check/checks.h"

typedef struct member {
  int device;
  tutti_rank_events starts;
} member;

typedef struct group {
  const tutti_check_context *context;
  const tutti_rank_traces *ranks;
  int op_seq;
} group;

static member member_at(const group *group, int device) {
  return (member){device, tutti_rank_trace_of(group->ranks, device)->started[group->op_seq]};
}

static int collective_at(const group *group, member member, int position) {
  return position < member.starts.count
             ? tutti_event_thunk(group->context->trace, member.starts.all[position].event)->start.collective
             : TUTTI_NONE;
}

static bool can_match(const group *group, member a, member b, int position) {
  if (position >= MIN(a.starts.count, b.starts.count)) return false;
  const tutti_thunk *first = tutti_event_thunk(group->context->trace, a.starts.all[position].event),
                    *second = tutti_event_thunk(group->context->trace, b.starts.all[position].event);
  return first == second ||
         tutti_start_signature(group->context->plan, first) == tutti_start_signature(group->context->plan, second);
}

/* Counts the executions of each collective from `position` on. The caller frees the list. */
static int64_t *count_from(const group *group, member member, int position) {
  int64_t *counts = g_new0(int64_t, group->context->plan->collective_count);
  for (; position < member.starts.count; position++) {
    int64_t *count = &counts[collective_at(group, member, position)];
    *count = tutti_add_times(*count, tutti_times_at(group->context, member.starts, position));
  }
  return counts;
}

/* The devices of the group that are in the symmetry class of `late`, and so share its fault. */
static GArray *list_symmetric(const group *group, member late) {
  const tutti_rank_map *rank_map = group->context->op_seqs->all[group->op_seq].rank_map;
  const int *class_of = group->ranks->symmetry->class_of;
  GArray *devices = g_array_new(FALSE, FALSE, sizeof(int));
  for (int device = 0; device < group->context->store->devices; device++)
    if (rank_map->group_of[device] == rank_map->group_of[late.device] && class_of[device] == class_of[late.device])
      g_array_append_val(devices, device);
  return devices;
}

/* The first execution of the collective that `late` misses. */
static int missed_event(const group *group, member eager, member late, int position) {
  for (int i = position; i < eager.starts.count; i++)
    if (collective_at(group, eager, i) == collective_at(group, eager, position) &&
        tutti_event_presence(group->context->trace, eager.starts.all[i].event, late.device) == TUTTI_ABSENT)
      return eager.starts.all[i].event;
  return eager.starts.all[position].event;
}

/* Whether another op sequence has the same operation, which a user may mistake for the partner. */
static bool has_equal_on_other_op_seq(const tutti_check_context *context, int event) {
  const tutti_plan *plan = context->plan;
  const int own = tutti_event_at(context->trace, event).thunk;
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_START &&
        context->op_seqs->op_seq_of[i] != context->op_seqs->op_seq_of[own] &&
        tutti_start_signature(plan, &plan->thunks[i]) == tutti_start_signature(plan, &plan->thunks[own]))
      return true;
  return false;
}

static const char *advise_absent(const tutti_check_context *context, int event, bool arrives_sometimes) {
  if (arrives_sometimes)
    return "Let the whole group get there equally often. A device with nothing to add can still take part, with zeros.";
  if (context->plan->collectives[tutti_event_thunk(context->trace, event)->start.collective].op == TUTTI_PERMUTE)
    return "A permute needs all devices, also those in no pair. Let all take part, or use send and recv.";
  return tutti_format(
      context,
      "Let the whole group take part, or list in replica_groups together only devices that take the same path.%s",
      has_equal_on_other_op_seq(context, event)
          ? " Two collectives meet only if all their groups are the same, and both or neither are async."
          : "");
}

/* Whether data may make the device execute the collective more often. */
static bool may_do_more(const tutti_check_context *context, int event, int device) {
  for (int i = 0; i < (int)context->trace->events->len; i++)
    if (tutti_event_thunk(context->trace, i) == tutti_event_thunk(context->trace, event) &&
        tutti_event_presence(context->trace, i, device) == TUTTI_POSSIBLE)
      return true;
  return false;
}

static void report_absence(const group *group, member eager, member late, int position) {
  const tutti_check_context *context = group->context;
  const int collective = collective_at(group, eager, position), event = missed_event(group, eager, late, position);
  g_autofree int64_t *of_late = count_from(group, late, 0), *of_eager = count_from(group, eager, 0);
  const int64_t theirs = of_late[collective], own = of_eager[collective];
  g_autoptr(GArray) absent = list_symmetric(group, late);
  const char *verb = absent->len == 1 ? "gets" : "get";
  const char *fault = theirs ? tutti_format(context, "%s there %s, not %s%s", verb, tutti_format_count(context, theirs),
                                            tutti_format_count(context, own),
                                            may_do_more(context, event, eager.device) ? " or more" : "")
                             : tutti_format(context, "never %s there", verb);
  const char *message =
      tutti_format(context, "device %d waits in %s for %s, which %s%s", tutti_id_of(context, eager.device),
                   tutti_format_event(context, event), tutti_format_devices(context, absent), fault,
                   tutti_explain_absence(context, event, late.device));
  tutti_report_finding(context, event,
                       (tutti_finding){TUTTI_VERDICT_ERROR, theirs ? "unequal-counts" : "partial-group",
                                       .message = message, .advice = advise_absent(context, event, theirs)});
}

static const char *format_id(const tutti_check_context *context, int64_t id) {
  return id ? tutti_format(context, "%" PRId64, id) : "none";
}

/* Names the differences that are easy to overlook. */
static const char *explain_mismatch(const tutti_check_context *context, const tutti_collective *a,
                                    const tutti_collective *b) {
  if (a->channel_id != b->channel_id)
    return tutti_format(context, " Only those with the same channel_id meet, and these have %s and %s.",
                        format_id(context, a->channel_id), format_id(context, b->channel_id));
  if (a->op != b->op || !a->signature || !b->signature || g_str_equal(a->signature, b->signature)) return "";
  return tutti_format(context, " Only those with the same shapes and layouts meet, and these are %s and %s.",
                      a->signature, b->signature);
}

static void report_mismatch(const group *group, member a, member b, int position) {
  const tutti_check_context *context = group->context;
  const int event = a.starts.all[position].event;
  const char *message = tutti_format(
      context, "device %d waits in %s for device %d, which is in %s instead%s", tutti_id_of(context, a.device),
      tutti_format_event(context, event), tutti_id_of(context, b.device),
      tutti_format_event(context, b.starts.all[position].event), tutti_explain_absence(context, event, b.device));
  const char *detail = explain_mismatch(context, &context->plan->collectives[collective_at(group, a, position)],
                                        &context->plan->collectives[collective_at(group, b, position)]);
  tutti_report_finding(
      context, event,
      (tutti_finding){TUTTI_VERDICT_ERROR, "different-collectives", .message = message,
                      .advice = tutti_format(
                          context, "Let all devices of a group do the same collectives in the same order.%s", detail)});
}

/* Reports the first collective from `position` on that `eager` executes more often. Returns false if there is none. */
static bool report_surplus(const group *group, member eager, member late, int position) {
  g_autofree int64_t *own = count_from(group, eager, position), *theirs = count_from(group, late, position);
  for (int i = position; i < eager.starts.count; i++) {
    if (own[collective_at(group, eager, i)] <= theirs[collective_at(group, eager, i)]) continue;
    report_absence(group, eager, late, i);
    return true;
  }
  return false;
}

static void compare(const group *group, member a, member b) {
  const int length = MAX(a.starts.count, b.starts.count);
  int first_difference = 0;
  while (first_difference < length &&
         collective_at(group, a, first_difference) == collective_at(group, b, first_difference))
    first_difference++;
  int first_mismatch = first_difference;
  while (first_mismatch < length && can_match(group, a, b, first_mismatch)) first_mismatch++;
  /* Skipped trips may hide a surplus before the first difference. */
  const int64_t lead =
      tutti_count_executions(group->context, a.starts) - tutti_count_executions(group->context, b.starts);
  if (lead &&
      report_surplus(group, lead > 0 ? a : b, lead > 0 ? b : a, group->context->trace->margin ? 0 : first_difference))
    return;
  if (first_mismatch < length) report_mismatch(group, a, b, first_mismatch);
}

/* Compares each symmetry class with the first class of its group. */
static void check_op_seq(const group *group) {
  const tutti_op_seq *op_seq = &group->context->op_seqs->all[group->op_seq];
  const tutti_classes *symmetry = group->ranks->symmetry;
  g_autofree int *leaders = g_new(int, op_seq->rank_map->groups.count);
  for (int i = 0; i < op_seq->rank_map->groups.count; i++) {
    const int *members = tutti_group(&op_seq->rank_map->groups, i);
    leaders[i] = members[0];
    for (int rank = 1; rank < tutti_group_size(&op_seq->rank_map->groups, i); rank++)
      if (symmetry->class_of[members[rank]] < symmetry->class_of[leaders[i]]) leaders[i] = members[rank];
  }
  for (int cls = 0; cls < symmetry->count && !group->context->is_reported[group->op_seq]; cls++) {
    if (!tutti_is_on_op_seq(op_seq, symmetry->first[cls])) continue;
    const int leader = leaders[op_seq->rank_map->group_of[symmetry->first[cls]]];
    if (symmetry->class_of[leader] != cls)
      compare(group, member_at(group, leader), member_at(group, symmetry->first[cls]));
  }
}

void tutti_check_collective_matching(const tutti_check_context *context, const tutti_rank_traces *ranks) {
  for (int op_seq = 0; op_seq < context->op_seqs->count; op_seq++)
    if (!context->op_seqs->all[op_seq].p2p) check_op_seq(&(group){context, ranks, op_seq});
}
