/* Checks data-dependent branches and loops. Such a scope is safe if every operation started in it also completes in it,
 * and all participants take the same path. A region is the events whose innermost data-dependent scope is the same. */
#include "planner/check/checks.h"

typedef struct region {
  const tutti_check_context *context;
  const tutti_scope *scope;
  const GArray *visits; /* Of the whole trace, one event for each op sequence and mask. */
  GHashTable *sums;     /* By op sequence and device: a digest of what it starts, and how many receives stay open. */
} region;

typedef struct sum {
  uint64_t started, open;
} sum;

static sum *sum_of(const region *region, int op_seq, int device) {
  sum *sums = g_hash_table_lookup(region->sums, GINT_TO_POINTER(op_seq));
  if (!sums)
    g_hash_table_insert(region->sums, GINT_TO_POINTER(op_seq), sums = g_new0(sum, region->context->store->devices));
  return &sums[device];
}

static void add_up(const region *region, int event) {
  const tutti_check_context *context = region->context;
  const int index = tutti_event_at(context->trace, event).thunk;
  const tutti_thunk *thunk = &context->plan->thunks[index];
  const tutti_op_seq *op_seq = tutti_op_seq_of(context->op_seqs, index);
  const tutti_mask mask = tutti_event_mask(context->trace, event);
  const uint64_t times = (uint64_t)tutti_event_at(context->trace, event).times;
  const uint64_t mark = op_seq->p2p ? 1 : tutti_start_signature(context->plan, thunk);
  for (int device = 0; device < context->store->devices; device++) {
    if (tutti_presence_in(mask, device) == TUTTI_ABSENT || !tutti_is_on_op_seq(op_seq, device)) continue;
    sum *own = sum_of(region, op_seq->p2p ? op_seq->ends[device].own : context->op_seqs->op_seq_of[index], device);
    const int64_t *bounds =
        op_seq->p2p ? tutti_bounds_of(&context->plan->transfers[thunk->transfer], op_seq->ends[device].pair) : NULL;
    own->open += times * ((thunk->kind == TUTTI_THUNK_RECV) - (thunk->kind == TUTTI_THUNK_RECV_DONE));
    if (thunk->kind != TUTTI_THUNK_RECV_DONE)
      own->started += times * tutti_hash_bytes(mark, bounds, bounds ? 2 * sizeof *bounds : 0);
  }
}

static bool enter_together(const tutti_scope *scope, int a, int b) {
  return scope->mask.classes->class_of[a] == scope->mask.classes->class_of[b];
}

/* The counter of a loop that is too long to unroll looks like data, so that loop is the real cause. A dependence on
 * data would have shown in the earlier trips. */
static const tutti_scope *responsible_scope(const region *region) {
  for (const tutti_scope *scope = region->scope; scope->outer != TUTTI_NONE;
       scope = tutti_scope_at(region->context->trace, scope->outer))
    if (scope->uncertainty == TUTTI_LOOP_TOO_LONG) return scope;
  return region->scope;
}

static const char *advise(const tutti_check_context *context, const tutti_scope *scope, bool take_same_path) {
  if (scope->uncertainty == TUTTI_LOOP_TOO_LONG)
    return tutti_format(context, "Check it with a smaller bound in the program, or with --trip-count %s=100.",
                        context->plan->thunks[scope->parent].name);
  return take_same_path
             ? "Start and finish each exchange within one branch or one trip, and make all its devices take part."
             : "Make the predicate equal on these devices, for instance by an all-reduce, or move the "
               "communication out from under it.";
}

static void warn(const region *region, int event, int device, int other) {
  const tutti_check_context *context = region->context;
  const tutti_scope *scope = responsible_scope(region);
  const tutti_thunk *parent = &context->plan->thunks[scope->parent];
  const bool take_same_path = enter_together(region->scope, device, other);
  const char *why = scope->uncertainty == TUTTI_LOOP_TOO_LONG ? "%s has too many trips to check"
                    : parent->kind != TUTTI_THUNK_WHILE
                        ? (take_same_path ? "they do not match within a branch of %s, which depends on data"
                                          : "the branch of %s depends on data that may differ between them")
                    : take_same_path ? "they do not match within a trip of %s, whose length depends on data"
                                     : "the length of %s depends on data that may differ between them";
  const char *message = tutti_format(context, "device %d may wait forever in %s for device %d: %s",
                                     tutti_id_of(context, device), tutti_format_event(context, event),
                                     tutti_id_of(context, other), tutti_format(context, why, parent->name));
  tutti_report_finding(context, event,
                       (tutti_finding){TUTTI_VERDICT_WARNING,
                                       scope->uncertainty == TUTTI_LOOP_TOO_LONG ? "long-loop" : "depends-on-data",
                                       .message = message, .advice = advise(context, scope, take_same_path)});
}

static bool is_uncertain(const region *region, int device) {
  return tutti_presence_in(region->scope->mask, device) == TUTTI_POSSIBLE;
}

/* The device that `device` may wait for forever, or TUTTI_NONE. */
static int unreliable_partner(const region *region, int thunk, int device) {
  const tutti_op_seq *op_seq = tutti_op_seq_of(region->context->op_seqs, thunk);
  const tutti_op_seq_end end = op_seq->ends[device];
  if (!is_uncertain(region, device) && !is_uncertain(region, end.partner)) return TUTTI_NONE;
  const sum own = *sum_of(region, end.own, device);
  const bool is_sound = enter_together(region->scope, device, end.partner) && !own.open && end.other != TUTTI_NONE &&
                        sum_of(region, end.other, end.partner)->started == own.started;
  return is_sound ? TUTTI_NONE : end.partner;
}

static int unreliable_member(const region *region, int thunk, int device) {
  const int op_seq = region->context->op_seqs->op_seq_of[thunk];
  const tutti_rank_map *rank_map = region->context->op_seqs->all[op_seq].rank_map;
  const int group = rank_map->group_of[device], *members = tutti_group(&rank_map->groups, group);
  for (const int *other = members; other < members + tutti_group_size(&rank_map->groups, group); other++)
    if ((is_uncertain(region, device) || is_uncertain(region, *other)) &&
        (!enter_together(region->scope, device, *other) ||
         sum_of(region, op_seq, device)->started != sum_of(region, op_seq, *other)->started))
      return *other;
  return TUTTI_NONE;
}

/* Whether `other` never reaches the op sequence, whatever the data. That is certain, so the other checks report it. */
static bool never_arrives(const region *region, int thunk, int device, int other) {
  const tutti_op_seqs *op_seqs = region->context->op_seqs;
  const tutti_op_seq *op_seq = tutti_op_seq_of(op_seqs, thunk);
  const int wanted = op_seq->p2p ? op_seq->ends[device].other : op_seqs->op_seq_of[thunk];
  region->context->store->work += region->visits->len / 4;
  for (guint i = 0; i < region->visits->len; i++) {
    const int event = g_array_index(region->visits, int, i),
              index = op_seqs->op_seq_of[tutti_event_at(region->context->trace, event).thunk];
    const tutti_op_seq *each = &op_seqs->all[index];
    if (tutti_is_on_op_seq(each, other) && (each->p2p ? each->ends[other].own : index) == wanted &&
        tutti_event_presence(region->context->trace, event, other) != TUTTI_ABSENT)
      return false;
  }
  return true;
}

/* Whether `other` starts fewer collectives on the op sequence than `device` certainly does. The other checks report
 * that too.
 */
static bool starts_fewer(const tutti_check_context *context, int op_seq, int device, int other) {
  int64_t own = 0, theirs = 0;
  context->store->work += context->trace->events->len / 4;
  for (int i = 0; i < (int)context->trace->events->len; i++) {
    const tutti_event event = tutti_event_at(context->trace, i);
    const tutti_mask mask = tutti_event_mask(context->trace, i);
    if (context->op_seqs->op_seq_of[event.thunk] != op_seq ||
        context->plan->thunks[event.thunk].kind != TUTTI_THUNK_START)
      continue;
    if (tutti_presence_in(mask, other) == TUTTI_POSSIBLE) return false;
    if (tutti_presence_in(mask, other) == TUTTI_CERTAIN) theirs = tutti_add_times(theirs, event.times);
    if (tutti_presence_in(mask, device) == TUTTI_CERTAIN) own = tutti_add_times(own, event.times);
  }
  return theirs < own;
}

static void check_event(const region *region, int event) {
  const tutti_check_context *context = region->context;
  const int thunk = tutti_event_at(context->trace, event).thunk;
  const tutti_op_seq *op_seq = tutti_op_seq_of(context->op_seqs, thunk);
  if (context->is_reported[op_seq->first_of_channel]) return;
  g_autofree bool *is_seen = g_new0(bool, op_seq->rank_map->groups.count);
  for (int device = 0; device < context->store->devices; device++) {
    if (tutti_event_presence(context->trace, event, device) == TUTTI_ABSENT || !tutti_is_on_op_seq(op_seq, device) ||
        is_seen[op_seq->rank_map->group_of[device]])
      continue;
    is_seen[op_seq->rank_map->group_of[device]] = !op_seq->p2p;
    const int other = (op_seq->p2p ? unreliable_partner : unreliable_member)(region, thunk, device);
    if (other == TUTTI_NONE || never_arrives(region, thunk, device, other)) continue;
    if (!starts_fewer(context, context->op_seqs->op_seq_of[thunk], device, other)) warn(region, event, device, other);
    return;
  }
}

/* An outer loop repeats a region, but it is checked only once. */
static void check_region(const tutti_check_context *context, int scope, const GArray *events, const GArray *visits,
                         GHashTable *seen) {
  const tutti_trace *trace = context->trace;
  const int *first = (const int *)events->data, *end = first + events->len;
  uint64_t digest = tutti_hash_mask(0, tutti_scope_at(trace, scope)->mask);
  for (const int *event = first; event < end; event++)
    digest = tutti_hash_mask(tutti_hash_int(tutti_hash_int(digest, (uint64_t)tutti_event_at(trace, *event).thunk),
                                            (uint64_t)tutti_event_at(trace, *event).times),
                             tutti_event_mask(trace, *event));
  if (!tutti_int64_set_add(seen, digest)) return;
  context->store->work += (int64_t)events->len * context->store->devices;
  if (!tutti_has_work_left(context)) return;
  g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  const region region = {context, tutti_scope_at(trace, scope), visits, sums};
  for (const int *event = first; event < end; event++) add_up(&region, *event);
  for (const int *event = first; event < end; event++) check_event(&region, *event);
}

static bool needs_check(const tutti_check_context *context, int event) {
  const tutti_thunk_kind kind = tutti_event_thunk(context->trace, event)->kind;
  const tutti_op_seq *op_seq = tutti_event_op_seq(context->trace, event);
  if (kind == TUTTI_THUNK_START)
    return !tutti_keeps_groups(context->store, tutti_event_mask(context->trace, event), op_seq);
  return kind != TUTTI_THUNK_DONE && kind != TUTTI_THUNK_SEND_DONE;
}

static GArray *list_visits(const tutti_trace *trace) {
  g_autoptr(GHashTable) seen = tutti_int64_table_new();
  GArray *visits = g_array_new(FALSE, FALSE, sizeof(int));
  for (int event = 0; event < (int)trace->events->len; event++) {
    const uint64_t digest = tutti_hash_mask((uint64_t)trace->op_seqs->op_seq_of[tutti_event_at(trace, event).thunk],
                                            tutti_event_mask(trace, event));
    if (tutti_int64_set_add(seen, digest)) g_array_append_val(visits, event);
  }
  return visits;
}

void tutti_check_uncertain_scopes(const tutti_check_context *context) {
  const tutti_trace *trace = context->trace;
  const int count = (int)trace->scopes->len;
  g_autofree int *region_of = g_new0(int, count); /* Scope 0 means no region. */
  g_autofree GArray **events_of = g_new0(GArray *, count);
  g_autoptr(GHashTable) seen = tutti_int64_table_new();
  for (int i = 1; i < count; i++)
    region_of[i] = tutti_scope_at(trace, i)->uncertainty ? i : region_of[tutti_scope_at(trace, i)->outer];
  for (int event = 0; event < (int)trace->events->len; event++) {
    const int region = region_of[tutti_event_at(trace, event).scope];
    if (!region || !needs_check(context, event)) continue;
    if (!events_of[region]) events_of[region] = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(events_of[region], event);
  }
  g_autoptr(GArray) visits = list_visits(trace);
  for (int i = 1; i < count; i++) {
    g_autoptr(GArray) events = events_of[i];
    if (events) check_region(context, i, events, visits, seen);
  }
}
