#include "planner/check/ambiguity.h"

#include "planner/check/dependence.h"

enum { UNBALANCED = -1 };

/* Starts with one key, of at least two call sites. */
typedef struct look_alikes {
  const tutti_hearing *hearing;
  const tutti_link *link;
  uint64_t key;
  const uint64_t *keys; /* By thunk. */
  const GArray *events;
  GHashTable *orders; /* From two thunks to what is_ordered() says of them, plus one. */
} look_alikes;

/* By thunk: equal for look-alikes, and 0 for all others. Each call of a computation has thunks of its own, so thunks
 * stand for call sites. The stream is no part of the key, since a scheduler may make either of two look-alikes async.
 * The caller frees the list. */
static uint64_t *find_keys(const tutti_plan *plan) {
  uint64_t *keys = g_new0(uint64_t, plan->thunk_count + 1);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GHashTable) shared = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->kind != TUTTI_THUNK_START) continue;
    const uint64_t groups = (uint64_t)plan->collectives[thunk->start.collective].groups;
    keys[i] = tutti_hash_int(tutti_hash_int(0, groups), tutti_start_signature(plan, thunk)) | 1;
    if (!g_hash_table_add(seen, &keys[i])) g_hash_table_add(shared, g_memdup2(&keys[i], sizeof *keys));
  }
  for (int i = 0; i < plan->thunk_count; i++)
    if (keys[i] && !g_hash_table_contains(shared, &keys[i])) keys[i] = 0;
  return keys;
}

/* Finds the first look-alike that is under a predicate, and another with its key. Gives false if there is none. */
static bool find_predicated_pair(const tutti_plan *plan, int *out_first, int *out_second) {
  g_autofree uint64_t *keys = NULL;
  for (int i = 0, predicated_until = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->sequence_count && thunk->input_count)
      predicated_until = MAX(predicated_until, tutti_thunk_after(plan->thunks, i));
    if (thunk->kind != TUTTI_THUNK_START || i >= predicated_until) continue;
    if (!keys) keys = find_keys(plan);
    if (!keys[i]) continue;
    int other = 0;
    while (other == i || keys[other] != keys[i]) other++;
    *out_first = i, *out_second = other;
    return true;
  }
  return false;
}

bool tutti_may_be_ambiguous(const tutti_plan *plan) { return find_predicated_pair(plan, &(int){0}, &(int){0}); }

static void report(tutti_findings *findings, const tutti_plan *plan, int first, int second, const char *why) {
  tutti_arena *arena = findings->arena;
  const char *name = tutti_name_thunk(arena, plan, first);
  const char *both = plan->thunks[first].start.collective == plan->thunks[second].start.collective
                         ? tutti_arena_printf(arena, "two calls of %s", name)
                         : tutti_arena_printf(arena, "%s and %s", name, tutti_name_thunk(arena, plan, second));
  const char *message = tutti_arena_printf(arena, "%s look alike, and could pair in more than one way: %s", both, why);
  tutti_findings_note_ambiguity(findings, message);
  tutti_findings_blame(findings, plan, first,
                       (tutti_finding){TUTTI_VERDICT_WARNING, "look-alikes", .message = message,
                                       .advice = "Their data may be swapped. Give those that belong together a "
                                                 "channel_id of their own, or move them out of the branches."});
}

void tutti_presume_ambiguous(const tutti_plan *plan, tutti_findings *findings) {
  int first, second;
  if (find_predicated_pair(plan, &first, &second))
    report(findings, plan, first, second, "the program is too large to show that the devices reach them in one order");
}

static int event_at(const GArray *events, guint place) { return g_array_index(events, int, place); }
static int thunk_of(const look_alikes *set, int event) { return tutti_event_at(set->hearing->trace, event).thunk; }

static bool are_in_different_branches(const tutti_thunk *thunks, int earlier, int later) {
  for (int i = earlier - 1; i >= 0; i--)
    for (int k = 0; thunks[i].kind == TUTTI_THUNK_CONDITIONAL && k + 1 < thunks[i].sequence_count; k++)
      if (earlier < thunks[i].sequence_ends[k] && thunks[i].sequence_ends[k] <= later &&
          later < tutti_thunk_after(thunks, i))
        return true;
  return false;
}

/* Whether a device that starts `second` after `first` has no choice. One that does not simply follow in the list
 * belongs to a later trip. */
static bool is_ordered(const look_alikes *set, int first, int second) {
  const tutti_plan *plan = set->hearing->plan;
  if (second <= first) return true;
  const int64_t key = (int64_t)first * plan->thunk_count + second;
  const int known = GPOINTER_TO_INT(g_hash_table_lookup(set->orders, &key));
  if (known) return known - 1;
  set->hearing->store->work += first / 16;
  const bool answer = are_in_different_branches(plan->thunks, first, second) ||
                      tutti_must_depend_on(plan, second, first, &set->hearing->store->work, set->hearing->most_work);
  g_hash_table_insert(set->orders, g_memdup2(&key, sizeof key), GINT_TO_POINTER(answer + 1));
  return answer;
}

/* Gives true, for its callers to pass on. */
static bool warn(const look_alikes *set, int first, int second, const char *why) {
  report(set->hearing->findings, set->hearing->plan, first, second, why);
  return true;
}

/* Where the devices' ways are known. */

static GArray *events_of(const look_alikes *set, int device) {
  GArray *own = g_array_new(FALSE, FALSE, sizeof(int));
  for (guint i = 0; i < set->events->len; i++)
    if (tutti_presence_in(tutti_event_mask(set->hearing->trace, event_at(set->events, i)), device) != TUTTI_ABSENT)
      g_array_append_vals(own, &(int){event_at(set->events, i)}, 1);
  set->hearing->store->work += set->events->len / 4;
  return own;
}

/* Two meetings of different call sites leave no choice if both devices are through with one before the program gets
 * to the other, or if neither device could start the second first. */
static bool judge_devices(const look_alikes *set, int a, int b) {
  g_autoptr(GArray) ours = events_of(set, a), theirs = events_of(set, b);
  int before[2] = {TUTTI_NOBODY, TUTTI_NOBODY};
  for (guint i = 0; i < MIN(ours->len, theirs->len); i++) {
    const int now[2] = {event_at(ours, i), event_at(theirs, i)};
    if (thunk_of(set, now[0]) == thunk_of(set, now[1])) continue;
    for (int side = 0; side < 2 && MAX(before[0], before[1]) >= MIN(now[0], now[1]); side++) {
      const int first = thunk_of(set, before[side]), second = thunk_of(set, now[side]);
      if (is_ordered(set, first, second)) continue;
      return warn(
          set, first, second,
          tutti_phrase(set->hearing, "device %d does them where device %d does %s and %s",
                       tutti_id_of(set->hearing, side ? b : a), tutti_id_of(set->hearing, side ? a : b),
                       tutti_name_event(set->hearing, before[!side]), tutti_name_event(set->hearing, now[!side])));
    }
    before[0] = now[0], before[1] = now[1];
  }
  return false;
}

/* Each device is compared with the first of its group. `ways` are the classes of devices that go alike. */
static void judge_known_ways(const look_alikes *set, const tutti_classes *ways) {
  const tutti_seating *seating = set->link->seating;
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  for (int device = 0; device < set->hearing->store->devices && tutti_has_work_left(set->hearing); device++) {
    if (!tutti_is_on_link(set->link, device)) continue;
    const int first = *tutti_group(&seating->groups, seating->group_of[device]);
    const int64_t both = (int64_t)ways->class_of[first] * ways->count + ways->class_of[device];
    if (ways->class_of[first] != ways->class_of[device] && g_hash_table_add(seen, g_memdup2(&both, sizeof both)) &&
        judge_devices(set, first, device))
      return;
  }
}

/* Where data may part the devices of a group. */

static bool parts_by_data(const tutti_link *link, tutti_mask mask) {
  const tutti_groups *groups = &link->seating->groups;
  for (int group = 0; group < groups->count; group++)
    for (int i = groups->starts[group], seen = TUTTI_NOBODY; i < groups->starts[group + 1]; i++) {
      const int class = mask.classes->class_of[groups->ids[i]];
      if (class == mask.absent) continue;
      if (seen != TUTTI_NOBODY && seen != class) return true;
      seen = class;
    }
  return false;
}

/* How many look-alikes any way through these thunks starts, or UNBALANCED. */
static int64_t count_starts(const look_alikes *set, int first, int end) {
  const tutti_thunk *thunks = set->hearing->plan->thunks;
  int64_t total = 0;
  for (int i = first; i < end; i = tutti_thunk_after(thunks, i)) {
    int64_t own = set->keys[i] == set->key;
    for (int k = 0; k < thunks[i].sequence_count; k++) {
      const int64_t held = count_starts(set, tutti_sequence_start(thunks, i, k), thunks[i].sequence_ends[k]);
      const bool is_branch = thunks[i].kind == TUTTI_THUNK_CONDITIONAL;
      if (held == UNBALANCED || (is_branch ? k && held != own : held && thunks[i].input_count)) return UNBALANCED;
      own = is_branch ? held : own + held;
    }
    if (thunks[i].kind == TUTTI_THUNK_WHILE && __builtin_mul_overflow(own, MAX(thunks[i].most_trips, 0), &own))
      return UNBALANCED;
    if (__builtin_add_overflow(total, own, &total) || total > INT64_MAX / 2) return UNBALANCED;
  }
  return total;
}

/* One branch has look-alikes in no fixed order, and another has other ones. */
static bool judge_branches(const look_alikes *set, int conditional) {
  const tutti_thunk *thunks = set->hearing->plan->thunks;
  int unordered[2] = {TUTTI_NOBODY, TUTTI_NOBODY};
  int branches = 0; /* Those with look-alikes. */
  for (int k = 0; k < thunks[conditional].sequence_count; k++) {
    int last = TUTTI_NOBODY;
    for (int i = tutti_sequence_start(thunks, conditional, k); i < thunks[conditional].sequence_ends[k]; i++) {
      if (set->keys[i] != set->key) continue;
      if (last != TUTTI_NOBODY && unordered[0] == TUTTI_NOBODY && !is_ordered(set, last, i))
        unordered[0] = last, unordered[1] = i;
      last = i;
    }
    branches += last != TUTTI_NOBODY;
  }
  return branches > 1 && unordered[0] != TUTTI_NOBODY &&
         warn(set, unordered[0], unordered[1],
              tutti_phrase(set->hearing, "another branch of %s has more of them, and data may part the devices there",
                           thunks[conditional].name));
}

/* Judges the branches around the event that part a group. *out_holder is the innermost branch or loop in which some
 * devices may start more look-alikes than others, or TUTTI_NOBODY. `unbalanced` remembers that of each holder. */
static bool judge_holders(const look_alikes *set, int event, GHashTable *unbalanced, int *out_holder) {
  const tutti_hearing *hearing = set->hearing;
  *out_holder = TUTTI_NOBODY;
  for (const tutti_scope *scope = tutti_scope_at(hearing->trace, tutti_event_at(hearing->trace, event).scope);
       !tutti_keeps_groups(hearing->store, scope->mask, set->link);
       scope = tutti_scope_at(hearing->trace, scope->outer)) {
    const tutti_thunk *holder = &hearing->plan->thunks[scope->holder];
    if (!g_hash_table_contains(unbalanced, holder)) {
      const int end = tutti_thunk_after(hearing->plan->thunks, scope->holder);
      hearing->store->work += (end - scope->holder) / 4;
      g_hash_table_insert(unbalanced, (void *)holder,
                          GINT_TO_POINTER(count_starts(set, scope->holder, end) == UNBALANCED));
      if (holder->kind == TUTTI_THUNK_CONDITIONAL && judge_branches(set, scope->holder)) return true;
    }
    if (*out_holder == TUTTI_NOBODY && g_hash_table_lookup(unbalanced, holder)) *out_holder = scope->holder;
  }
  return false;
}

/* A device that starts more look-alikes in one place and fewer in another ends with the same count as the others, but
 * has met the wrong ones on the way. With only one such place the counts differ, and the run fails. */
static void judge_unknown_ways(const look_alikes *set) {
  g_autoptr(GHashTable) unbalanced = g_hash_table_new(NULL, NULL);
  int optional = TUTTI_NOBODY, its_holder = TUTTI_NOBODY, between = TUTTI_NOBODY;
  for (guint i = 0; i < set->events->len && tutti_has_work_left(set->hearing); i++) {
    const int thunk = thunk_of(set, event_at(set->events, i));
    int holder;
    if (judge_holders(set, event_at(set->events, i), unbalanced, &holder)) return;
    if (optional != TUTTI_NOBODY && holder != its_holder && optional != thunk) between = thunk;
    if (holder == TUTTI_NOBODY) continue;
    if (between != TUTTI_NOBODY) {
      warn(set, optional, between,
           tutti_phrase(set->hearing, "data may lead the devices through %s in different ways",
                        set->hearing->plan->thunks[its_holder].name));
      return;
    }
    optional = thunk, its_holder = holder;
  }
}

static void judge_set(const look_alikes *set) {
  tutti_class_store *store = set->hearing->store;
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  const tutti_classes *ways = store->one;
  for (guint i = 0; i < set->events->len && tutti_has_work_left(set->hearing); i++) {
    const tutti_mask mask = tutti_event_mask(set->hearing->trace, event_at(set->events, i));
    if (tutti_keeps_groups(store, mask, set->link) ||
        !g_hash_table_add(seen, g_memdup2(&(uint64_t){tutti_mix_mask(0, mask)}, sizeof(uint64_t))))
      continue;
    store->work += store->devices / 16;
    if (parts_by_data(set->link, mask)) {
      judge_unknown_ways(set);
      return;
    }
    ways = tutti_classes_meet(store, ways, mask.classes);
  }
  if (ways != store->one) judge_known_ways(set, ways);
}

void tutti_judge_look_alikes(const tutti_hearing *hearing) {
  g_autofree uint64_t *keys = find_keys(hearing->plan);
  g_autoptr(GHashTable) events_with = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (int event = 0; event < (int)hearing->trace->events->len; event++) {
    uint64_t *key = &keys[tutti_event_at(hearing->trace, event).thunk];
    if (!*key) continue;
    GArray *events = g_hash_table_lookup(events_with, key);
    if (!events) {
      g_ptr_array_add(lists, events = g_array_new(FALSE, FALSE, sizeof(int)));
      g_hash_table_insert(events_with, key, events);
    }
    g_array_append_val(events, event);
  }
  g_autoptr(GHashTable) orders = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  for (guint i = 0; i < lists->len; i++) {
    const int first = tutti_event_at(hearing->trace, event_at(lists->pdata[i], 0)).thunk;
    judge_set(
        &(look_alikes){hearing, tutti_link_of(hearing->links, first), keys[first], keys, lists->pdata[i], orders});
  }
}
