/* A dynamic root must be a rank of its group, and the same for the whole group. */
#include <string.h>

#include "planner/check/checks.h"
#include "planner/check/interpret/interpreter.h"

/* Gives false if it is unknown. */
static bool read_root(tutti_follower *follower, const tutti_thunk *start, int operand, int device, int32_t *out_root) {
  const tutti_datum roots = tutti_spread_at(tutti_cell_read(follower, tutti_start_roots(start)), device);
  if (!tutti_is_known(roots) || start->start.types[start->output_count] != TUTTI_S32) return false;
  memcpy(out_root, tutti_datum_bytes(follower->spreads, roots) + (size_t)operand * sizeof *out_root, sizeof *out_root);
  return true;
}

static int group_size_of(const tutti_seating *seating, int device) {
  return tutti_group_size(&seating->groups, seating->group_of[device]);
}

static bool is_rank(const tutti_seating *seating, int device, int32_t root) {
  return root >= 0 && root < group_size_of(seating, device);
}

int tutti_known_root(tutti_follower *follower, int index, int operand, int device) {
  const tutti_thunk *start = &follower->plan->thunks[index];
  if (!tutti_thunk_has_roots(start, follower->plan->collectives)) return 0;
  int32_t root;
  return read_root(follower, start, operand, device, &root) &&
                 is_rank(tutti_link_of(follower->links, index)->seating, device, root)
             ? root
             : TUTTI_NOBODY;
}

static void note_fault(tutti_follower *follower, tutti_root_fault fault) {
  enum { MOST_FAULTS = 64 };
  tutti_trace *trace = follower->trace;
  const tutti_mask mask = tutti_current_mask(follower);
  fault.event = (int)trace->events->len - 1;
  fault.is_certain = tutti_presence_in(mask, fault.device) == TUTTI_CERTAIN;
  int as_certain = 0;
  for (guint i = 0; i < trace->root_faults->len; i++) {
    const tutti_root_fault *known = &g_array_index(trace->root_faults, tutti_root_fault, i);
    if (known->is_certain < fault.is_certain) continue;
    if (++as_certain == MOST_FAULTS || tutti_event_thunk(trace, known->event) == tutti_event_thunk(trace, fault.event))
      return;
  }
  g_array_append_val(trace->root_faults, fault);
}

void tutti_follow_roots(tutti_follower *follower, int index, bool meets_itself) {
  const tutti_thunk *start = &follower->plan->thunks[index];
  const tutti_seating *seating = tutti_link_of(follower->links, index)->seating;
  const tutti_mask mask = tutti_current_mask(follower);
  const tutti_spread *roots = tutti_cell_read(follower, tutti_start_roots(start));
  /* As with a predicate, trips are skipped only while it stays the same. */
  tutti_tape_add(follower, (tutti_taped){TUTTI_TAPED_PREDICATE, 1, 0, .inputs = start->inputs + start->output_count},
                 &roots);
  const tutti_classes *classes = tutti_classes_meet(
      follower->classes, roots->classes, tutti_classes_meet(follower->classes, seating->classes, mask.classes));
  g_autofree int *first_known = g_new0(int, seating->groups.count); /* A device of each group, plus one. */
  bool are_all_known = meets_itself;
  uint64_t digest = 0;
  for (const int *device = classes->first; device < classes->first + classes->count; device++) {
    const int group = seating->group_of[*device];
    if (group == TUTTI_NOBODY || tutti_presence_in(mask, *device) == TUTTI_ABSENT) continue;
    for (int i = 0; i < start->output_count; i++) {
      tutti_root_fault fault = {.operand = i, .device = *device, .other = TUTTI_NOBODY};
      if (!read_root(follower, start, i, *device, &fault.root)) {
        are_all_known = false;
        break;
      }
      if (!first_known[group]) first_known[group] = *device + 1;
      if (first_known[group] == *device + 1) digest = tutti_hash_int(digest, (uint64_t)fault.root);
      if (is_rank(seating, *device, fault.root)) {
        fault.other = first_known[group] - 1;
        read_root(follower, start, i, fault.other, &fault.other_root);
        if (!meets_itself || fault.other_root == fault.root) continue;
      }
      note_fault(follower, fault);
    }
  }
  follower->classes->work += (int64_t)classes->count * start->output_count;
  if (are_all_known)
    g_array_index(follower->trace->events, tutti_event, follower->trace->events->len - 1).roots = digest | 1;
  if (!are_all_known && !follower->trace->unknown_roots) follower->trace->unknown_roots = start->name;
}

static tutti_finding describe(const tutti_hearing *hearing, const tutti_root_fault *fault) {
  const tutti_seating *seating =
      tutti_link_of(hearing->links, tutti_event_at(hearing->trace, fault->event).thunk)->seating;
  const char *operand = tutti_event_thunk(hearing->trace, fault->event)->output_count > 1
                            ? tutti_phrase(hearing, "operand %d of ", fault->operand)
                            : "";
  const char *own =
      tutti_phrase(hearing, "%sdevice %d gives %s%s the root %d", fault->is_certain ? "" : "if the data leads there, ",
                   tutti_id_of(hearing, fault->device), operand, tutti_name_event(hearing, fault->event), fault->root);
  const tutti_verdict severity = fault->is_certain ? TUTTI_VERDICT_ERROR : TUTTI_VERDICT_WARNING;
  if (fault->other == TUTTI_NOBODY)
    return (tutti_finding){
        severity, "root-out-of-range",
        .message = tutti_phrase(hearing, "%s, but the ranks of its group are 0 to %d", own,
                                group_size_of(seating, fault->device) - 1),
        .advice = "A root is a position in the group, counted from 0. It is not a replica or a device id."};
  return (tutti_finding){severity, "different-roots",
                         .message = tutti_phrase(hearing, "%s, but device %d of its group gives %d", own,
                                                 tutti_id_of(hearing, fault->other), fault->other_root),
                         .advice = "Compute the root from values that are equal across the group."};
}

/* Only the first finding of an instruction is kept, so the certain ones go first. */
void tutti_judge_roots(const tutti_hearing *hearing) {
  const tutti_trace *trace = hearing->trace;
  for (int is_certain = true; is_certain >= 0; is_certain--)
    for (guint i = 0; i < trace->root_faults->len; i++) {
      const tutti_root_fault *fault = &g_array_index(trace->root_faults, tutti_root_fault, i);
      if (fault->is_certain == is_certain)
        tutti_findings_blame(hearing->findings, hearing->plan, tutti_event_at(trace, fault->event).thunk,
                             describe(hearing, fault));
    }
  if (trace->unknown_roots)
    tutti_findings_assume(hearing->findings, tutti_phrase(hearing,
                                                          "the dynamic roots that tutti cannot work out, such as those "
                                                          "of %s, are in range and equal within each group",
                                                          trace->unknown_roots));
}
