/* Checks that a dynamic root is a rank of its group, and the same for the whole group. */
#include <string.h>

#include "planner/check/checks.h"
#include "planner/check/interpret/interpreter.h"

/* Returns false if the root is unknown. */
static bool read_root(tutti_interpreter *interp, const tutti_thunk *start, int operand, int device, int32_t *out_root) {
  const tutti_value_id roots = tutti_value_at(tutti_tracked_read(interp, tutti_start_roots(start)), device);
  if (!tutti_is_known(roots) || start->start.types[start->output_count] != TUTTI_S32) return false;
  memcpy(out_root, tutti_interned_bytes(interp->value_store, roots) + (size_t)operand * sizeof *out_root,
         sizeof *out_root);
  return true;
}

static int group_size_of(const tutti_rank_map *rank_map, int device) {
  return tutti_group_size(&rank_map->groups, rank_map->group_of[device]);
}

static bool is_rank(const tutti_rank_map *rank_map, int device, int32_t root) {
  return root >= 0 && root < group_size_of(rank_map, device);
}

int tutti_known_root(tutti_interpreter *interp, int index, int operand, int device) {
  const tutti_thunk *start = &interp->plan->thunks[index];
  if (!tutti_thunk_has_roots(start, interp->plan->collectives)) return 0;
  int32_t root;
  return read_root(interp, start, operand, device, &root) &&
                 is_rank(tutti_op_seq_of(interp->op_seqs, index)->rank_map, device, root)
             ? root
             : TUTTI_NONE;
}

static void note_fault(tutti_interpreter *interp, tutti_root_fault fault) {
  enum { MAX_FAULTS = 64 };
  tutti_trace *trace = interp->trace;
  const tutti_mask mask = tutti_current_mask(interp);
  fault.event = (int)trace->events->len - 1;
  fault.is_certain = tutti_presence_in(mask, fault.device) == TUTTI_CERTAIN;
  int as_certain = 0;
  for (guint i = 0; i < trace->root_faults->len; i++) {
    const tutti_root_fault *known = &g_array_index(trace->root_faults, tutti_root_fault, i);
    if (known->is_certain < fault.is_certain) continue;
    if (++as_certain == MAX_FAULTS || tutti_event_thunk(trace, known->event) == tutti_event_thunk(trace, fault.event))
      return;
  }
  g_array_append_val(trace->root_faults, fault);
}

void tutti_interpret_roots(tutti_interpreter *interp, int index, bool is_aligned) {
  const tutti_thunk *start = &interp->plan->thunks[index];
  const tutti_rank_map *rank_map = tutti_op_seq_of(interp->op_seqs, index)->rank_map;
  const tutti_mask mask = tutti_current_mask(interp);
  const tutti_abstract_value *roots = tutti_tracked_read(interp, tutti_start_roots(start));
  /* As with a predicate, trips may be skipped only while the root stays the same. */
  tutti_op_log_add(
      interp, (tutti_logged_op){TUTTI_LOGGED_PREDICATE, 1, 0, .inputs = start->inputs + start->output_count}, &roots);
  const tutti_classes *classes = tutti_classes_meet(
      interp->classes, roots->classes, tutti_classes_meet(interp->classes, rank_map->classes, mask.classes));
  g_autofree int *first_known = g_new0(int, rank_map->groups.count); /* A device of each group, plus one. */
  bool are_all_known = is_aligned;
  uint64_t digest = 0;
  for (const int *device = classes->first; device < classes->first + classes->count; device++) {
    const int group = rank_map->group_of[*device];
    if (group == TUTTI_NONE || tutti_presence_in(mask, *device) == TUTTI_ABSENT) continue;
    for (int i = 0; i < start->output_count; i++) {
      tutti_root_fault fault = {.operand = i, .device = *device, .other = TUTTI_NONE};
      if (!read_root(interp, start, i, *device, &fault.root)) {
        are_all_known = false;
        break;
      }
      if (!first_known[group]) first_known[group] = *device + 1;
      if (first_known[group] == *device + 1) digest = tutti_hash_int(digest, (uint64_t)fault.root);
      if (is_rank(rank_map, *device, fault.root)) {
        fault.other = first_known[group] - 1;
        read_root(interp, start, i, fault.other, &fault.other_root);
        if (!is_aligned || fault.other_root == fault.root) continue;
      }
      note_fault(interp, fault);
    }
  }
  interp->classes->work += (int64_t)classes->count * start->output_count;
  if (are_all_known)
    g_array_index(interp->trace->events, tutti_event, interp->trace->events->len - 1).roots = digest | 1;
  if (!are_all_known && !interp->trace->unknown_roots) interp->trace->unknown_roots = start->name;
}

static tutti_finding describe(const tutti_check_context *context, const tutti_root_fault *fault) {
  const tutti_rank_map *rank_map = tutti_event_op_seq(context->trace, fault->event)->rank_map;
  const char *operand = tutti_event_thunk(context->trace, fault->event)->output_count > 1
                            ? tutti_format(context, "operand %d of ", fault->operand)
                            : "";
  const char *own = tutti_format(context, "%sdevice %d gives %s%s the root %d",
                                 fault->is_certain ? "" : "for some inputs, ", tutti_id_of(context, fault->device),
                                 operand, tutti_format_event(context, fault->event), fault->root);
  const tutti_verdict severity = fault->is_certain ? TUTTI_VERDICT_ERROR : TUTTI_VERDICT_WARNING;
  if (fault->other == TUTTI_NONE)
    return (tutti_finding){
        severity, "root-out-of-range",
        .message = tutti_format(context, "%s, but the ranks of its group are 0 to %d", own,
                                group_size_of(rank_map, fault->device) - 1),
        .advice = "A root is a position in the group, counted from 0. It is not a replica or a device id."};
  return (tutti_finding){severity, "different-roots",
                         .message = tutti_format(context, "%s, but device %d of its group gives %d", own,
                                                 tutti_id_of(context, fault->other), fault->other_root),
                         .advice = "Compute the root from values that are equal across the group."};
}

/* Only the first finding of an instruction is kept, so the certain ones go first. */
void tutti_check_dynamic_roots(const tutti_check_context *context) {
  const tutti_trace *trace = context->trace;
  for (int is_certain = true; is_certain >= 0; is_certain--)
    for (guint i = 0; i < trace->root_faults->len; i++) {
      const tutti_root_fault *fault = &g_array_index(trace->root_faults, tutti_root_fault, i);
      if (fault->is_certain == is_certain)
        tutti_findings_add_at(context->findings, context->plan, tutti_event_at(trace, fault->event).thunk,
                              describe(context, fault));
    }
  if (trace->unknown_roots)
    tutti_findings_assume(context->findings, tutti_format(context,
                                                          "the dynamic roots that tutti cannot compute, such as those "
                                                          "of %s, are in range and equal within each group",
                                                          trace->unknown_roots));
}
