/* All devices of a group must begin the same collectives in the same order. */
#include "planner/check/checks.h"

typedef struct member {
  int device;
  tutti_cues starts;
} member;

typedef struct group {
  const tutti_hearing *hearing;
  const tutti_cast *cast;
  int link;
} group;

static member member_at(const group *group, int device) {
  return (member){device, tutti_script_of(group->cast, device)->begun[group->link]};
}

static int collective_at(const group *group, member member, int place) {
  return place < member.starts.count
             ? tutti_event_thunk(group->hearing->trace, member.starts.all[place].event)->start.collective
             : TUTTI_NOBODY;
}

static bool can_meet(const group *group, member a, member b, int place) {
  if (place >= MIN(a.starts.count, b.starts.count)) return false;
  const tutti_thunk *first = tutti_event_thunk(group->hearing->trace, a.starts.all[place].event),
                    *second = tutti_event_thunk(group->hearing->trace, b.starts.all[place].event);
  return first == second ||
         tutti_start_signature(group->hearing->plan, first) == tutti_start_signature(group->hearing->plan, second);
}

/* By collective, from `place` on. The caller frees the list. */
static int64_t *count_from(const group *group, member member, int place) {
  int64_t *counts = g_new0(int64_t, group->hearing->plan->collective_count);
  for (; place < member.starts.count; place++) {
    int64_t *count = &counts[collective_at(group, member, place)];
    *count = tutti_add_times(*count, tutti_times_of_cue(group->hearing, member.starts, place));
  }
  return counts;
}

/* Those of the group who are of the same kind as `late`, and so share its fault. */
static GArray *list_alike(const group *group, member late) {
  const tutti_seating *seating = group->hearing->links->all[group->link].seating;
  const int *kind_of = group->cast->kinds->class_of;
  GArray *devices = g_array_new(FALSE, FALSE, sizeof(int));
  for (int device = 0; device < group->hearing->store->devices; device++)
    if (seating->group_of[device] == seating->group_of[late.device] && kind_of[device] == kind_of[late.device])
      g_array_append_val(devices, device);
  return devices;
}

/* The first execution of the collective that `late` misses. */
static int missed_event(const group *group, member eager, member late, int place) {
  for (int i = place; i < eager.starts.count; i++)
    if (collective_at(group, eager, i) == collective_at(group, eager, place) &&
        tutti_presence_in(tutti_event_mask(group->hearing->trace, eager.starts.all[i].event), late.device) ==
            TUTTI_ABSENT)
      return eager.starts.all[i].event;
  return eager.starts.all[place].event;
}

/* Whether another link has the same operation, which a reader may take for the partner. */
static bool has_namesake(const tutti_hearing *hearing, int event) {
  const tutti_plan *plan = hearing->plan;
  const int own = tutti_event_at(hearing->trace, event).thunk;
  for (int i = 0; i < plan->thunk_count; i++)
    if (plan->thunks[i].kind == TUTTI_THUNK_START && hearing->links->link_of[i] != hearing->links->link_of[own] &&
        tutti_start_signature(plan, &plan->thunks[i]) == tutti_start_signature(plan, &plan->thunks[own]))
      return true;
  return false;
}

static const char *advise_absent(const tutti_hearing *hearing, int event, bool comes_at_times) {
  if (comes_at_times)
    return "Let the whole group get there equally often. A device with nothing to add can still take part, with zeros.";
  if (hearing->plan->collectives[tutti_event_thunk(hearing->trace, event)->start.collective].op == TUTTI_PERMUTE)
    return "A permute needs all devices, also those in no pair. Let all take part, or use send and recv.";
  return tutti_phrase(
      hearing, "Let the whole group take part, or list in replica_groups together only devices that go the same way.%s",
      has_namesake(hearing, event)
          ? " Two collectives meet only if all their groups are the same, and both or neither are async."
          : "");
}

/* Whether the device's count of the collective is open, because it may or may not get there. */
static bool may_do_more(const tutti_hearing *hearing, int event, int device) {
  for (int i = 0; i < (int)hearing->trace->events->len; i++)
    if (tutti_event_thunk(hearing->trace, i) == tutti_event_thunk(hearing->trace, event) &&
        tutti_presence_in(tutti_event_mask(hearing->trace, i), device) == TUTTI_POSSIBLE)
      return true;
  return false;
}

static void report_absence(const group *group, member eager, member late, int place) {
  const tutti_hearing *hearing = group->hearing;
  const int collective = collective_at(group, eager, place), event = missed_event(group, eager, late, place);
  g_autofree int64_t *of_late = count_from(group, late, 0), *of_eager = count_from(group, eager, 0);
  const int64_t theirs = of_late[collective], own = of_eager[collective];
  g_autoptr(GArray) absent = list_alike(group, late);
  const char *verb = absent->len == 1 ? "gets" : "get";
  const char *fault =
      theirs ? tutti_phrase(hearing, "%s there %s, not %s%s", verb, tutti_name_count(hearing, theirs),
                            tutti_name_count(hearing, own), may_do_more(hearing, event, eager.device) ? " or more" : "")
             : tutti_phrase(hearing, "never %s there", verb);
  const char *message =
      tutti_phrase(hearing, "device %d waits in %s for %s, which %s%s", tutti_id_of(hearing, eager.device),
                   tutti_name_event(hearing, event), tutti_name_devices(hearing, absent), fault,
                   tutti_explain_absence(hearing, event, late.device));
  tutti_accuse(hearing, event,
               (tutti_finding){TUTTI_VERDICT_ERROR, theirs ? "unequal-counts" : "partial-group", .message = message,
                               .advice = advise_absent(hearing, event, theirs)});
}

static const char *name_id(const tutti_hearing *hearing, int64_t id) {
  return id ? tutti_phrase(hearing, "%" PRId64, id) : "none";
}

/* Names the differences that are easy to overlook. */
static const char *explain_mismatch(const tutti_hearing *hearing, const tutti_collective *a,
                                    const tutti_collective *b) {
  if (a->channel_id != b->channel_id)
    return tutti_phrase(hearing, " Only those with the same channel_id meet, and these have %s and %s.",
                        name_id(hearing, a->channel_id), name_id(hearing, b->channel_id));
  if (a->op != b->op || !a->signature || !b->signature || g_str_equal(a->signature, b->signature)) return "";
  return tutti_phrase(hearing, " Only those with the same shapes and layouts meet, and these are %s and %s.",
                      a->signature, b->signature);
}

static void report_meeting(const group *group, member a, member b, int place) {
  const tutti_hearing *hearing = group->hearing;
  const int event = a.starts.all[place].event;
  const char *message = tutti_phrase(
      hearing, "device %d waits in %s for device %d, which is in %s instead%s", tutti_id_of(hearing, a.device),
      tutti_name_event(hearing, event), tutti_id_of(hearing, b.device),
      tutti_name_event(hearing, b.starts.all[place].event), tutti_explain_absence(hearing, event, b.device));
  const char *detail = explain_mismatch(hearing, &hearing->plan->collectives[collective_at(group, a, place)],
                                        &hearing->plan->collectives[collective_at(group, b, place)]);
  tutti_accuse(
      hearing, event,
      (tutti_finding){TUTTI_VERDICT_ERROR, "different-collectives", .message = message,
                      .advice = tutti_phrase(
                          hearing, "Let all devices of a group do the same collectives in the same order.%s", detail)});
}

/* Blames the first collective from `place` on that `eager` does more often. Gives false if there is none. */
static bool report_surplus(const group *group, member eager, member late, int place) {
  g_autofree int64_t *own = count_from(group, eager, place), *theirs = count_from(group, late, place);
  for (int i = place; i < eager.starts.count; i++) {
    if (own[collective_at(group, eager, i)] <= theirs[collective_at(group, eager, i)]) continue;
    report_absence(group, eager, late, i);
    return true;
  }
  return false;
}

static void compare(const group *group, member a, member b) {
  const int length = MAX(a.starts.count, b.starts.count);
  int parting = 0;
  while (parting < length && collective_at(group, a, parting) == collective_at(group, b, parting)) parting++;
  int clash = parting;
  while (clash < length && can_meet(group, a, b, clash)) clash++;
  /* Skipped trips may hide a surplus before the place where the two part. */
  const int64_t lead =
      tutti_count_executions(group->hearing, a.starts) - tutti_count_executions(group->hearing, b.starts);
  if (lead && report_surplus(group, lead > 0 ? a : b, lead > 0 ? b : a, group->hearing->trace->margin ? 0 : parting))
    return;
  if (clash < length) report_meeting(group, a, b, clash);
}

/* Every kind is compared with the first kind of its group. */
static void judge_link(const group *group) {
  const tutti_link *link = &group->hearing->links->all[group->link];
  const tutti_classes *kinds = group->cast->kinds;
  g_autofree int *leaders = g_new(int, link->seating->groups.count);
  for (int i = 0; i < link->seating->groups.count; i++) {
    const int *members = tutti_group(&link->seating->groups, i);
    leaders[i] = members[0];
    for (int rank = 1; rank < tutti_group_size(&link->seating->groups, i); rank++)
      if (kinds->class_of[members[rank]] < kinds->class_of[leaders[i]]) leaders[i] = members[rank];
  }
  for (int kind = 0; kind < kinds->count && !group->hearing->is_settled[group->link]; kind++) {
    if (!tutti_is_on_link(link, kinds->first[kind])) continue;
    const int leader = leaders[link->seating->group_of[kinds->first[kind]]];
    if (kinds->class_of[leader] != kind) compare(group, member_at(group, leader), member_at(group, kinds->first[kind]));
  }
}

void tutti_judge_cliques(const tutti_hearing *hearing, const tutti_cast *cast) {
  for (int link = 0; link < hearing->links->count; link++)
    if (!hearing->links->all[link].route) judge_link(&(group){hearing, cast, link});
}
