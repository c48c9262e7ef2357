/* A scope that depends on data does no harm if all that it begins ends within it, among devices that enter it together.
 * Events count for the nearest such scope around them. */
#include "planner/check/checks.h"

typedef struct region {
  const tutti_hearing *hearing;
  const tutti_scope *scope;
  const GArray *visits; /* Of the whole trace, one event for each link and mask. */
  GHashTable *sums; /* By link: for each device, a digest of what it begins, and how many receives it leaves open. */
} region;

typedef struct sum {
  uint64_t begun, open;
} sum;

static sum *sum_of(const region *region, int link, int device) {
  sum *sums = g_hash_table_lookup(region->sums, GINT_TO_POINTER(link));
  if (!sums)
    g_hash_table_insert(region->sums, GINT_TO_POINTER(link), sums = g_new0(sum, region->hearing->store->devices));
  return &sums[device];
}

static void add_up(const region *region, int event) {
  const tutti_hearing *hearing = region->hearing;
  const int index = tutti_event_at(hearing->trace, event).thunk;
  const tutti_thunk *thunk = &hearing->plan->thunks[index];
  const tutti_link *link = tutti_link_of(hearing->links, index);
  const tutti_mask mask = tutti_event_mask(hearing->trace, event);
  const uint64_t times = (uint64_t)tutti_event_at(hearing->trace, event).times;
  const uint64_t mark = link->route ? 1 : tutti_start_signature(hearing->plan, thunk);
  for (int device = 0; device < hearing->store->devices; device++) {
    if (tutti_presence_in(mask, device) == TUTTI_ABSENT || !tutti_is_on_link(link, device)) continue;
    sum *own = sum_of(region, link->route ? link->ends[device].own : hearing->links->link_of[index], device);
    const int64_t *bounds =
        link->route ? tutti_bounds_of(&hearing->plan->transfers[thunk->transfer], link->ends[device].pair) : NULL;
    own->open += times * ((thunk->kind == TUTTI_THUNK_RECV) - (thunk->kind == TUTTI_THUNK_RECV_DONE));
    if (thunk->kind != TUTTI_THUNK_RECV_DONE)
      own->begun += times * tutti_hash_bytes(mark, bounds, bounds ? 2 * sizeof *bounds : 0);
  }
}

static bool enter_together(const tutti_scope *scope, int a, int b) {
  return scope->mask.classes->class_of[a] == scope->mask.classes->class_of[b];
}

/* Once a loop is too long to follow, its counter passes for data. Real data would have shown in the trips before. */
static const tutti_scope *scope_to_blame(const region *region) {
  for (const tutti_scope *scope = region->scope; scope->outer != TUTTI_NOBODY;
       scope = tutti_scope_at(region->hearing->trace, scope->outer))
    if (scope->doubt == TUTTI_DOUBT_OF_LENGTH) return scope;
  return region->scope;
}

static const char *advise(const tutti_hearing *hearing, const tutti_scope *scope, bool go_alike) {
  if (scope->doubt == TUTTI_DOUBT_OF_LENGTH)
    return tutti_phrase(hearing, "Check it with a smaller bound in the program, or with --trip-count %s=100.",
                        hearing->plan->thunks[scope->holder].name);
  return go_alike ? "Keep each exchange whole within one branch or one trip, and make all its devices take part."
                  : "Make the predicate equal on these devices, for instance by an all-reduce, or move the "
                    "communication out from under it.";
}

static void warn(const region *region, int event, int device, int other) {
  const tutti_hearing *hearing = region->hearing;
  const tutti_scope *scope = scope_to_blame(region);
  const tutti_thunk *holder = &hearing->plan->thunks[scope->holder];
  const bool go_alike = enter_together(region->scope, device, other);
  const char *why = scope->doubt == TUTTI_DOUBT_OF_LENGTH ? "%s has too many trips to follow them all"
                    : holder->kind != TUTTI_THUNK_WHILE
                        ? (go_alike ? "they do not match within a branch of %s, which depends on data"
                                    : "the branch of %s depends on data that may differ between them")
                    : go_alike ? "they do not match within a trip of %s, whose length depends on data"
                               : "the length of %s depends on data that may differ between them";
  const char *message = tutti_phrase(hearing, "device %d may wait in %s for device %d in vain: %s",
                                     tutti_id_of(hearing, device), tutti_name_event(hearing, event),
                                     tutti_id_of(hearing, other), tutti_phrase(hearing, why, holder->name));
  tutti_accuse(
      hearing, event,
      (tutti_finding){TUTTI_VERDICT_WARNING, scope->doubt == TUTTI_DOUBT_OF_LENGTH ? "long-loop" : "depends-on-data",
                      .message = message, .advice = advise(hearing, scope, go_alike)});
}

static bool is_doubted(const region *region, int device) {
  return tutti_presence_in(region->scope->mask, device) == TUTTI_POSSIBLE;
}

/* The device that `device` may wait for in vain, or TUTTI_NOBODY. */
static int unreliable_partner(const region *region, int thunk, int device) {
  const tutti_link *link = tutti_link_of(region->hearing->links, thunk);
  const tutti_link_end end = link->ends[device];
  if (!is_doubted(region, device) && !is_doubted(region, end.partner)) return TUTTI_NOBODY;
  const sum own = *sum_of(region, end.own, device);
  const bool is_sound = enter_together(region->scope, device, end.partner) && !own.open && end.other != TUTTI_NOBODY &&
                        sum_of(region, end.other, end.partner)->begun == own.begun;
  return is_sound ? TUTTI_NOBODY : end.partner;
}

static int unreliable_member(const region *region, int thunk, int device) {
  const int link = region->hearing->links->link_of[thunk];
  const tutti_seating *seating = region->hearing->links->all[link].seating;
  const int group = seating->group_of[device], *members = tutti_group(&seating->groups, group);
  for (const int *other = members; other < members + tutti_group_size(&seating->groups, group); other++)
    if ((is_doubted(region, device) || is_doubted(region, *other)) &&
        (!enter_together(region->scope, device, *other) ||
         sum_of(region, link, device)->begun != sum_of(region, link, *other)->begun))
      return *other;
  return TUTTI_NOBODY;
}

/* From everything on the link, whatever the data. That is no matter of doubt, and is left to the other judges. */
static bool stays_away(const region *region, int thunk, int device, int other) {
  const tutti_links *links = region->hearing->links;
  const tutti_link *link = tutti_link_of(links, thunk);
  const int wanted = link->route ? link->ends[device].other : links->link_of[thunk];
  region->hearing->store->work += region->visits->len / 4;
  for (guint i = 0; i < region->visits->len; i++) {
    const int event = g_array_index(region->visits, int, i),
              index = links->link_of[tutti_event_at(region->hearing->trace, event).thunk];
    const tutti_link *each = &links->all[index];
    if (tutti_is_on_link(each, other) && (each->route ? each->ends[other].own : index) == wanted &&
        tutti_presence_in(tutti_event_mask(region->hearing->trace, event), other) != TUTTI_ABSENT)
      return false;
  }
  return true;
}

/* Whether `other` begins fewer collectives on the link than `device` has certainly begun, whatever the rest of the
 * trace holds for `device`. That too is left to the other judges. */
static bool falls_short(const tutti_hearing *hearing, int link, int device, int other) {
  int64_t own = 0, theirs = 0;
  hearing->store->work += hearing->trace->events->len / 4;
  for (int i = 0; i < (int)hearing->trace->events->len; i++) {
    const tutti_event event = tutti_event_at(hearing->trace, i);
    const tutti_mask mask = tutti_event_mask(hearing->trace, i);
    if (hearing->links->link_of[event.thunk] != link || hearing->plan->thunks[event.thunk].kind != TUTTI_THUNK_START)
      continue;
    if (tutti_presence_in(mask, other) == TUTTI_POSSIBLE) return false;
    if (tutti_presence_in(mask, other) == TUTTI_CERTAIN) theirs = tutti_add_times(theirs, event.times);
    if (tutti_presence_in(mask, device) == TUTTI_CERTAIN) own = tutti_add_times(own, event.times);
  }
  return theirs < own;
}

static void examine_event(const region *region, int event) {
  const tutti_hearing *hearing = region->hearing;
  const int thunk = tutti_event_at(hearing->trace, event).thunk;
  const tutti_link *link = tutti_link_of(hearing->links, thunk);
  if (hearing->is_settled[link->first_of_channel]) return;
  g_autofree bool *is_seen = g_new0(bool, link->seating->groups.count);
  for (int device = 0; device < hearing->store->devices; device++) {
    if (tutti_presence_in(tutti_event_mask(hearing->trace, event), device) == TUTTI_ABSENT ||
        !tutti_is_on_link(link, device) || is_seen[link->seating->group_of[device]])
      continue;
    is_seen[link->seating->group_of[device]] = !link->route;
    const int other = (link->route ? unreliable_partner : unreliable_member)(region, thunk, device);
    if (other == TUTTI_NOBODY || stays_away(region, thunk, device, other)) continue;
    if (!falls_short(hearing, hearing->links->link_of[thunk], device, other)) warn(region, event, device, other);
    return;
  }
}

/* Trips of an outer loop repeat a region, which is examined once. */
static void examine(const tutti_hearing *hearing, int scope, const GArray *events, const GArray *visits,
                    GHashTable *seen) {
  const tutti_trace *trace = hearing->trace;
  const int *first = (const int *)events->data, *end = first + events->len;
  uint64_t digest = tutti_mix_mask(0, tutti_scope_at(trace, scope)->mask);
  for (const int *event = first; event < end; event++)
    digest = tutti_mix_mask(tutti_hash_int(tutti_hash_int(digest, (uint64_t)tutti_event_at(trace, *event).thunk),
                                           (uint64_t)tutti_event_at(trace, *event).times),
                            tutti_event_mask(trace, *event));
  if (!g_hash_table_add(seen, g_memdup2(&digest, sizeof digest))) return;
  hearing->store->work += (int64_t)events->len * hearing->store->devices;
  if (!tutti_has_work_left(hearing)) return;
  g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  const region region = {hearing, tutti_scope_at(trace, scope), visits, sums};
  for (const int *event = first; event < end; event++) add_up(&region, *event);
  for (const int *event = first; event < end; event++) examine_event(&region, *event);
}

static bool needs_examining(const tutti_hearing *hearing, int event) {
  const tutti_thunk_kind kind = tutti_event_thunk(hearing->trace, event)->kind;
  const tutti_link *link = tutti_link_of(hearing->links, tutti_event_at(hearing->trace, event).thunk);
  if (kind == TUTTI_THUNK_START)
    return !tutti_keeps_groups(hearing->store, tutti_event_mask(hearing->trace, event), link);
  return kind != TUTTI_THUNK_DONE && kind != TUTTI_THUNK_SEND_DONE;
}

static GArray *list_visits(const tutti_trace *trace) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  GArray *visits = g_array_new(FALSE, FALSE, sizeof(int));
  for (int event = 0; event < (int)trace->events->len; event++) {
    const uint64_t digest = tutti_mix_mask((uint64_t)trace->links->link_of[tutti_event_at(trace, event).thunk],
                                           tutti_event_mask(trace, event));
    if (g_hash_table_contains(seen, &digest)) continue;
    g_hash_table_add(seen, g_memdup2(&digest, sizeof digest));
    g_array_append_val(visits, event);
  }
  return visits;
}

void tutti_judge_doubts(const tutti_hearing *hearing) {
  const tutti_trace *trace = hearing->trace;
  const int count = (int)trace->scopes->len;
  g_autofree int *region_of = g_new0(int, count); /* The first scope stands for none. */
  g_autofree GArray **events_of = g_new0(GArray *, count);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  for (int i = 1; i < count; i++)
    region_of[i] = tutti_scope_at(trace, i)->doubt ? i : region_of[tutti_scope_at(trace, i)->outer];
  for (int event = 0; event < (int)trace->events->len; event++) {
    const int region = region_of[tutti_event_at(trace, event).scope];
    if (!region || !needs_examining(hearing, event)) continue;
    if (!events_of[region]) events_of[region] = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(events_of[region], event);
  }
  g_autoptr(GArray) visits = list_visits(trace);
  for (int i = 1; i < count; i++) {
    g_autoptr(GArray) events = events_of[i];
    if (events) examine(hearing, i, events, visits, seen);
  }
}
