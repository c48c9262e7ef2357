/* Finds look-alike collectives that could pair in more than one way. */
#include "planner/check/ambiguity.h"

#include "planner/check/dependence.h"

enum { UNBALANCED = -1 };

/* The starts that share one key. They come from at least two call sites. */
typedef struct look_alikes {
  const tutti_check_context *context;
  const tutti_op_seq *op_seq;
  uint64_t key;
  const uint64_t *keys; /* By thunk. */
  const GArray *events;
  GHashTable *orders; /* Caches is_ordered(), plus one, by pair of thunks. */
} look_alikes;

/* By thunk: equal for look-alikes, and 0 for all others. Each call of a computation has thunks of its own, so thunks
 * stand for call sites. The stream is no part of the key, since a scheduler may make either of two look-alikes async.
 * The caller frees the list. */
static uint64_t *find_keys(const tutti_plan *plan) {
  uint64_t *keys = g_new0(uint64_t, plan->thunk_count + 1);
  g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GHashTable) shared = tutti_int64_table_new();
  for (int i = 0; i < plan->thunk_count; i++) {
    const tutti_thunk *thunk = &plan->thunks[i];
    if (thunk->kind != TUTTI_THUNK_START) continue;
    const uint64_t groups = (uint64_t)plan->collectives[thunk->start.collective].groups;
    keys[i] = tutti_hash_int(tutti_hash_int(0, groups), tutti_start_signature(plan, thunk)) | 1;
    if (!g_hash_table_add(seen, &keys[i])) tutti_int64_set_add(shared, keys[i]);
  }
  for (int i = 0; i < plan->thunk_count; i++)
    if (keys[i] && !g_hash_table_contains(shared, &keys[i])) keys[i] = 0;
  return keys;
}

/* Finds the first look-alike that is under a predicate, and another with its key. Returns false if there is none. */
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
  const char *name = tutti_format_thunk(arena, plan, first);
  const char *both = plan->thunks[first].start.collective == plan->thunks[second].start.collective
                         ? tutti_arena_printf(arena, "two calls of %s", name)
                         : tutti_arena_printf(arena, "%s and %s", name, tutti_format_thunk(arena, plan, second));
  const char *message = tutti_arena_printf(arena, "%s look alike, and could pair in more than one way: %s", both, why);
  tutti_findings_note_ambiguity(findings, message);
  tutti_findings_add_at(findings, plan, first,
                        (tutti_finding){TUTTI_VERDICT_WARNING, "look-alikes", .message = message,
                                        .advice = "Their data may be swapped. Give those that belong together a "
                                                  "channel_id of their own, or move them out of the branches."});
}

void tutti_presume_ambiguous(const tutti_plan *plan, tutti_findings *findings) {
  int first, second;
  if (find_predicated_pair(plan, &first, &second))
    report(findings, plan, first, second, "the program is too large to show that the devices reach them in one order");
}

static int event_at(const GArray *events, guint position) { return g_array_index(events, int, position); }
static int thunk_of(const look_alikes *set, int event) { return tutti_event_at(set->context->trace, event).thunk; }

static bool are_in_different_branches(const tutti_thunk *thunks, int earlier, int later) {
  for (int i = earlier - 1; i >= 0; i--)
    for (int k = 0; thunks[i].kind == TUTTI_THUNK_CONDITIONAL && k + 1 < thunks[i].sequence_count; k++)
      if (earlier < thunks[i].sequence_ends[k] && thunks[i].sequence_ends[k] <= later &&
          later < tutti_thunk_after(thunks, i))
        return true;
  return false;
}

/* Whether the program forces `second` to start after `first`. If `second` is not later in the list, it belongs to a
 * later trip. */
static bool is_ordered(const look_alikes *set, int first, int second) {
  const tutti_plan *plan = set->context->plan;
  if (second <= first) return true;
  const int64_t key = (int64_t)first * plan->thunk_count + second;
  const int known = GPOINTER_TO_INT(g_hash_table_lookup(set->orders, &key));
  if (known) return known - 1;
  set->context->store->work += first / 16;
  const bool answer = are_in_different_branches(plan->thunks, first, second) ||
                      tutti_must_depend_on(plan, second, first, &set->context->store->work, TUTTI_MAX_WORK);
  g_hash_table_insert(set->orders, g_memdup2(&key, sizeof key), GINT_TO_POINTER(answer + 1));
  return answer;
}

/* Returns true, for its callers to pass on. */
static bool warn(const look_alikes *set, int first, int second, const char *why) {
  report(set->context->findings, set->context->plan, first, second, why);
  return true;
}

/* The case in which each device's path is known. */

static GArray *events_of(const look_alikes *set, int device) {
  GArray *own = g_array_new(FALSE, FALSE, sizeof(int));
  for (guint i = 0; i < set->events->len; i++)
    if (tutti_event_presence(set->context->trace, event_at(set->events, i), device) != TUTTI_ABSENT)
      g_array_append_vals(own, &(int){event_at(set->events, i)}, 1);
  set->context->store->work += set->events->len / 4;
  return own;
}

/* Two matches between different call sites are unambiguous if the first lies wholly before the second in the program,
 * or if neither device could start the second one first. */
static bool check_devices(const look_alikes *set, int a, int b) {
  g_autoptr(GArray) ours = events_of(set, a), theirs = events_of(set, b);
  int before[2] = {TUTTI_NONE, TUTTI_NONE};
  for (guint i = 0; i < MIN(ours->len, theirs->len); i++) {
    const int now[2] = {event_at(ours, i), event_at(theirs, i)};
    if (thunk_of(set, now[0]) == thunk_of(set, now[1])) continue;
    for (int side = 0; side < 2 && MAX(before[0], before[1]) >= MIN(now[0], now[1]); side++) {
      const int first = thunk_of(set, before[side]), second = thunk_of(set, now[side]);
      if (is_ordered(set, first, second)) continue;
      return warn(
          set, first, second,
          tutti_format(set->context, "device %d does them where device %d does %s and %s",
                       tutti_id_of(set->context, side ? b : a), tutti_id_of(set->context, side ? a : b),
                       tutti_format_event(set->context, before[!side]), tutti_format_event(set->context, now[!side])));
    }
    before[0] = now[0], before[1] = now[1];
  }
  return false;
}

/* Compares each device with the first of its group. `paths` are the classes of devices that take the same path. */
static void check_known_paths(const look_alikes *set, const tutti_classes *paths) {
  const tutti_rank_map *rank_map = set->op_seq->rank_map;
  g_autoptr(GHashTable) seen = tutti_int64_table_new();
  for (int device = 0; device < set->context->store->devices && tutti_has_work_left(set->context); device++) {
    if (!tutti_is_on_op_seq(set->op_seq, device)) continue;
    const int first = *tutti_group(&rank_map->groups, rank_map->group_of[device]);
    const int64_t both = (int64_t)paths->class_of[first] * paths->count + paths->class_of[device];
    if (paths->class_of[first] != paths->class_of[device] && tutti_int64_set_add(seen, both) &&
        check_devices(set, first, device))
      return;
  }
}

/* The case in which data may send the devices of a group down different paths. */

static bool diverges_by_data(const tutti_op_seq *op_seq, tutti_mask mask) {
  const tutti_groups *groups = &op_seq->rank_map->groups;
  for (int group = 0; group < groups->count; group++)
    for (int i = groups->starts[group], seen = TUTTI_NONE; i < groups->starts[group + 1]; i++) {
      const int cls = mask.classes->class_of[groups->ids[i]];
      if (cls == mask.absent) continue;
      if (seen != TUTTI_NONE && seen != cls) return true;
      seen = cls;
    }
  return false;
}

/* How many look-alikes every path through these thunks starts, or UNBALANCED if paths differ. */
static int64_t count_starts(const look_alikes *set, int first, int end) {
  const tutti_thunk *thunks = set->context->plan->thunks;
  int64_t total = 0;
  for (int i = first; i < end; i = tutti_thunk_after(thunks, i)) {
    int64_t own = set->keys[i] == set->key;
    for (int k = 0; k < thunks[i].sequence_count; k++) {
      const int64_t nested = count_starts(set, tutti_sequence_start(thunks, i, k), thunks[i].sequence_ends[k]);
      const bool is_branch = thunks[i].kind == TUTTI_THUNK_CONDITIONAL;
      if (nested == UNBALANCED || (is_branch ? k && nested != own : nested && thunks[i].input_count)) return UNBALANCED;
      own = is_branch ? nested : own + nested;
    }
    if (thunks[i].kind == TUTTI_THUNK_WHILE && __builtin_mul_overflow(own, MAX(thunks[i].most_trips, 0), &own))
      return UNBALANCED;
    if (__builtin_add_overflow(total, own, &total) || total > INT64_MAX / 2) return UNBALANCED;
  }
  return total;
}

/* Warns if one branch has look-alikes in no fixed order, and another branch has look-alikes too. */
static bool check_branches(const look_alikes *set, int conditional) {
  const tutti_thunk *thunks = set->context->plan->thunks;
  int unordered[2] = {TUTTI_NONE, TUTTI_NONE};
  int branches = 0; /* Those with look-alikes. */
  for (int k = 0; k < thunks[conditional].sequence_count; k++) {
    int last = TUTTI_NONE;
    for (int i = tutti_sequence_start(thunks, conditional, k); i < thunks[conditional].sequence_ends[k]; i++) {
      if (set->keys[i] != set->key) continue;
      if (last != TUTTI_NONE && unordered[0] == TUTTI_NONE && !is_ordered(set, last, i))
        unordered[0] = last, unordered[1] = i;
      last = i;
    }
    branches += last != TUTTI_NONE;
  }
  return branches > 1 && unordered[0] != TUTTI_NONE &&
         warn(set, unordered[0], unordered[1],
              tutti_format(set->context,
                           "another branch of %s has more of them, and devices may take different branches",
                           thunks[conditional].name));
}

/* Checks the enclosing branches at which a group diverges. *out_parent is the innermost branch or loop in which some
 * devices may start more look-alikes than others, or TUTTI_NONE. `unbalanced` caches that for each parent. */
static bool check_parents(const look_alikes *set, int event, GHashTable *unbalanced, int *out_parent) {
  const tutti_check_context *context = set->context;
  *out_parent = TUTTI_NONE;
  for (const tutti_scope *scope = tutti_scope_at(context->trace, tutti_event_at(context->trace, event).scope);
       !tutti_keeps_groups(context->store, scope->mask, set->op_seq);
       scope = tutti_scope_at(context->trace, scope->outer)) {
    const tutti_thunk *parent = &context->plan->thunks[scope->parent];
    if (!g_hash_table_contains(unbalanced, parent)) {
      const int end = tutti_thunk_after(context->plan->thunks, scope->parent);
      context->store->work += (end - scope->parent) / 4;
      g_hash_table_insert(unbalanced, (void *)parent,
                          GINT_TO_POINTER(count_starts(set, scope->parent, end) == UNBALANCED));
      if (parent->kind == TUTTI_THUNK_CONDITIONAL && check_branches(set, scope->parent)) return true;
    }
    if (*out_parent == TUTTI_NONE && g_hash_table_lookup(unbalanced, parent)) *out_parent = scope->parent;
  }
  return false;
}

/* A device that starts more look-alikes in one place and fewer in another ends with the same count as the others, but
 * has matched the wrong ones. With only one such place the counts differ, and the run fails. */
static void check_unknown_paths(const look_alikes *set) {
  g_autoptr(GHashTable) unbalanced = g_hash_table_new(NULL, NULL);
  int optional = TUTTI_NONE, its_parent = TUTTI_NONE, between = TUTTI_NONE;
  for (guint i = 0; i < set->events->len && tutti_has_work_left(set->context); i++) {
    const int thunk = thunk_of(set, event_at(set->events, i));
    int parent;
    if (check_parents(set, event_at(set->events, i), unbalanced, &parent)) return;
    if (optional != TUTTI_NONE && parent != its_parent && optional != thunk) between = thunk;
    if (parent == TUTTI_NONE) continue;
    if (between != TUTTI_NONE) {
      warn(set, optional, between,
           tutti_format(set->context, "data may send the devices down different paths in %s",
                        set->context->plan->thunks[its_parent].name));
      return;
    }
    optional = thunk, its_parent = parent;
  }
}

static void check_set(const look_alikes *set) {
  tutti_class_store *store = set->context->store;
  g_autoptr(GHashTable) seen = tutti_int64_table_new();
  const tutti_classes *paths = store->one;
  for (guint i = 0; i < set->events->len && tutti_has_work_left(set->context); i++) {
    const tutti_mask mask = tutti_event_mask(set->context->trace, event_at(set->events, i));
    if (tutti_keeps_groups(store, mask, set->op_seq) || !tutti_int64_set_add(seen, tutti_hash_mask(0, mask))) continue;
    store->work += store->devices / 16;
    if (diverges_by_data(set->op_seq, mask)) {
      check_unknown_paths(set);
      return;
    }
    paths = tutti_classes_meet(store, paths, mask.classes);
  }
  if (paths != store->one) check_known_paths(set, paths);
}

void tutti_check_look_alikes(const tutti_check_context *context) {
  g_autofree uint64_t *keys = find_keys(context->plan);
  g_autoptr(GHashTable) events_with = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (int event = 0; event < (int)context->trace->events->len; event++) {
    uint64_t *key = &keys[tutti_event_at(context->trace, event).thunk];
    if (!*key) continue;
    GArray *events = g_hash_table_lookup(events_with, key);
    if (!events) {
      g_ptr_array_add(lists, events = g_array_new(FALSE, FALSE, sizeof(int)));
      g_hash_table_insert(events_with, key, events);
    }
    g_array_append_val(events, event);
  }
  g_autoptr(GHashTable) orders = tutti_int64_table_new();
  for (guint i = 0; i < lists->len; i++) {
    const int first = tutti_event_at(context->trace, event_at(lists->pdata[i], 0)).thunk;
    check_set(
        &(look_alikes){context, tutti_op_seq_of(context->op_seqs, first), keys[first], keys, lists->pdata[i], orders});
  }
}
