#include "planner/check/compare.h"

#include "planner/check/interpret/control_slice.h"
#include "planner/check/messages.h"

typedef struct side {
  const char *label;
  const tutti_plan *plan;
  GArray *talkers; /* Its starts, sends and receives. */
  tutti_arena *arena;
  bool has_signatures; /* Both plans do. */
} side;

/* One respect in which two instructions can differ. Lists are told apart by the digest, since their text is cut. */
typedef struct trait {
  const char *text;
  uint64_t digest;
} trait;
enum { OPERATION, DATA, SIGNATURE, CHANNEL, GROUPS, PAIRS, REDUCTION, STREAM, EXECUTIONS, METHOD, TRAITS };
enum { LIST_WIDTH = 60 };

static bool talks(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_START || thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV;
}

static bool has_signatures(const tutti_plan *plan) {
  for (int i = 0; i < plan->collective_count; i++)
    if (!plan->collectives[i].signature) return false;
  for (int i = 0; i < plan->transfer_count; i++)
    if (!plan->transfers[i].signature) return false;
  return true;
}

static side side_of(tutti_labelled_plan labelled, tutti_arena *arena, GArray *talkers, bool with_signatures) {
  for (int i = 0; i < labelled.plan->thunk_count; i++)
    if (talks(&labelled.plan->thunks[i])) g_array_append_val(talkers, i);
  return (side){labelled.label, labelled.plan, talkers, arena, with_signatures};
}

#define TRAIT(side, ...) ((trait){tutti_arena_printf((side)->arena, __VA_ARGS__), 0})

static trait list_trait(const side *side, const tutti_groups *list, bool has_pairs) {
  if (!list) return TRAIT(side, "has no pairs");
  g_autofree char *text = (has_pairs ? tutti_pairs_to_text : tutti_groups_to_text)(list, LIST_WIDTH);
  const uint64_t shape = tutti_hash_bytes(0, list->starts, ((size_t)list->count + 1) * sizeof(int));
  return (trait){tutti_arena_printf(side->arena, "has the %s %s", has_pairs ? "pairs" : "groups", text),
                 tutti_hash_bytes(shape, list->ids, (size_t)tutti_groups_total(list) * sizeof(int))};
}

static trait executions_trait(const side *side, int64_t executions) {
  return executions == TUTTI_UNKNOWN_COUNT ? TRAIT(side, "is in a loop of unknown length")
         : executions == TUTTI_FOR_EVER    ? TRAIT(side, "runs for ever")
         : executions == 1                 ? TRAIT(side, "runs once")
                                           : TRAIT(side, "runs %" PRId64 " times", executions);
}

static void describe_start(const side *side, const tutti_thunk *thunk, trait *traits) {
  const tutti_collective *collective = &side->plan->collectives[thunk->start.collective];
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  g_autoptr(GString) data = g_string_new("takes");
  for (int i = 0; i < thunk->input_count; i++)
    g_string_append_printf(data, "%s %s[%" PRId64 "]", i ? "," : "", tutti_type_name(thunk->start.types[i]),
                           thunk->inputs[i].size / tutti_type_size(thunk->start.types[i]));
  traits[OPERATION] =
      TRAIT(side, "is %s%s", tutti_op_name(collective->op), collective->has_dynamic_root ? " with a dynamic root" : "");
  traits[DATA] = TRAIT(side, "%s", data->str);
  if (side->has_signatures) { /* A plan file without them has no channel ids either. */
    traits[SIGNATURE] = TRAIT(side, "is %s", collective->signature);
    traits[CHANNEL] = TRAIT(side, "has the channel id %" PRId64, collective->channel_id);
  }
  traits[GROUPS] = list_trait(side, side->plan->group_sets[collective->groups], false);
  traits[PAIRS] = list_trait(side, collective->pairs, true);
  const char *reducer = scale.is_mean ? "mean" : tutti_reducer_names[collective->reducer];
  traits[REDUCTION] = scale.before == 1 && scale.after == 1
                          ? TRAIT(side, "reduces by %s", reducer)
                          : TRAIT(side, "reduces by %s, scaled by %.17g and %.17g", reducer, scale.before, scale.after);
  traits[STREAM] = thunk->start.is_async
                       ? TRAIT(side, "is async, on the %s stream", tutti_stream_kind_names[thunk->start.stream_kind])
                       : TRAIT(side, "is synchronous");
  traits[EXECUTIONS] = executions_trait(side, collective->executions);
  traits[METHOD] = TRAIT(side, "runs by %s and %s on %d channels", tutti_algorithm_name(collective->algorithm),
                         tutti_protocol_name(collective->protocol), collective->channels);
}

static void describe_transfer(const side *side, const tutti_transfer *transfer, trait *traits) {
  const size_t bounds_bytes = transfer->bounds ? 2 * (size_t)transfer->pairs->count * sizeof(int64_t) : 0;
  traits[OPERATION] = TRAIT(side, "is %s on channel %" PRId64, transfer->is_send ? "send" : "recv", transfer->channel);
  traits[DATA] = TRAIT(side, "moves %" PRId64 " bytes", transfer->bytes);
  if (side->has_signatures) traits[SIGNATURE] = TRAIT(side, "moves %s", transfer->signature);
  traits[GROUPS] = list_trait(side, side->plan->group_sets[transfer->groups], false);
  traits[PAIRS] = list_trait(side, transfer->pairs, true);
  traits[EXECUTIONS] = executions_trait(side, transfer->executions);
  traits[METHOD] = (trait){transfer->bounds ? "has validation bounds" : "has no validation bounds",
                           tutti_hash_bytes(0, transfer->bounds, bounds_bytes)};
}

static void describe(const side *side, guint place, trait *traits) {
  const tutti_thunk *thunk = &side->plan->thunks[g_array_index(side->talkers, int, place)];
  if (thunk->kind == TUTTI_THUNK_START)
    describe_start(side, thunk, traits);
  else
    describe_transfer(side, &side->plan->transfers[thunk->transfer], traits);
}

static const char *name_at(const side *side, guint place) {
  return tutti_name_thunk(side->arena, side->plan, g_array_index(side->talkers, int, place));
}

static const char *const advice =
    "All hosts must compile the same program. Look for a shape, a flag or an order that depends on the host.";

static void report(const side *sides, guint place, const char *first, const char *second, tutti_findings *findings) {
  const side *blamed = place < sides[0].talkers->len ? &sides[0] : &sides[1];
  const char *message =
      tutti_arena_printf(blamed->arena, "%s and %s first differ at collective %u: in the first, %s; in the second, %s",
                         sides[0].label, sides[1].label, place + 1, first, second);
  tutti_findings_blame(
      findings, blamed->plan, g_array_index(blamed->talkers, int, place),
      (tutti_finding){TUTTI_VERDICT_ERROR, "different-programs", .message = message, .advice = advice});
}

static bool differ_at(const side *sides, guint place, tutti_findings *findings) {
  trait traits[2][TRAITS] = {0};
  const char *told[2] = {"there is none", "there is none"};
  for (int i = 0; i < 2; i++)
    if (place < sides[i].talkers->len) describe(&sides[i], place, traits[i]);
  int which = 0;
  while (which < TRAITS && g_strcmp0(traits[0][which].text, traits[1][which].text) == 0 &&
         traits[0][which].digest == traits[1][which].digest)
    which++;
  if (which == TRAITS) return false;
  const bool read_alike = g_strcmp0(traits[0][which].text, traits[1][which].text) == 0;
  for (int i = 0; i < 2; i++)
    if (traits[i][which].text)
      told[i] = tutti_arena_printf(sides[i].arena, "%s %s", name_at(&sides[i], place),
                                   i && read_alike ? "has others" : traits[i][which].text);
  report(sides, place, told[0], told[1], findings);
  return true;
}

/* The next event from `event` on that is no done, or the count of events. */
static int next_talk(const tutti_trace *trace, int event) {
  while (event < (int)trace->events->len && !talks(tutti_event_thunk(trace, event))) event++;
  return event;
}

static int compare_thunks(gconstpointer a, gconstpointer b) { return tutti_ints_compare(a, b, 1); }

static guint place_of(const side *side, const tutti_trace *trace, int event) {
  guint place = G_MAXUINT;
  if (event < (int)trace->events->len)
    g_array_binary_search(side->talkers, &(int){tutti_event_at(trace, event).thunk}, compare_thunks, &place);
  return place;
}

static tutti_presence presence_at(const tutti_trace *trace, int event, bool is_there, int device) {
  return is_there ? tutti_presence_in(tutti_event_mask(trace, event), device) : TUTTI_ABSENT;
}

static bool is_doubted(const tutti_trace *trace, int event) {
  return event < (int)trace->events->len && !tutti_mask_is_certain(tutti_event_mask(trace, event));
}

static int64_t times_at(const tutti_trace *trace, int event) {
  return event < (int)trace->events->len ? tutti_event_at(trace, event).times : 1;
}

static void report_steering(const side *sides, guint place, int device, int side_that_comes, tutti_findings *findings) {
  const char *told[2];
  for (int i = 0; i < 2; i++)
    told[i] = tutti_arena_printf(sides->arena, "device %d %s %s", tutti_plan_global_id(sides->plan, device),
                                 i == side_that_comes ? "goes on to" : "does not go on to", name_at(&sides[i], place));
  report(sides, place, told[0], told[1], findings);
}

/* Of the way that the communication is nested, and of all that feeds the predicates. Copies depend on buffers alone. */
static uint64_t digest_of_steering(const tutti_links *links, tutti_arena *arena) {
  const tutti_plan *plan = links->plan;
  const tutti_relevance relevance = tutti_find_relevance(links, NULL, false, arena);
  g_autofree uint64_t *of_graphs = g_new0(uint64_t, plan->graph_count + 1);
  g_autofree int *talks_before = g_new0(int, plan->thunk_count + 1);
  for (int i = 0; i < plan->thunk_count; i++) talks_before[i + 1] = talks_before[i] + talks(&plan->thunks[i]);
  uint64_t digest = 0;
  for (int i = relevance.next_to_visit[0]; i < plan->thunk_count; i = relevance.next_to_visit[i + 1]) {
    const tutti_thunk *thunk = &plan->thunks[i];
    for (int k = 0; thunk->input_count && k < thunk->sequence_count; k++)
      digest += tutti_hash_int(tutti_hash_int((uint64_t)k, (uint64_t)talks_before[i]),
                               (uint64_t)talks_before[thunk->sequence_ends[k]]);
    if (tutti_thunk_has_compute_op(thunk)) digest += tutti_compute_op_digest(thunk->compute_op, of_graphs);
    if (thunk->kind == TUTTI_THUNK_CONSTANT && thunk->data)
      digest += tutti_hash_bytes(0, thunk->data, (size_t)thunk->outputs->size);
  }
  return digest;
}

static void compare_steering(const side *sides, const tutti_trace *traces, guint place, tutti_findings *findings) {
  if (digest_of_steering(traces[0].links, sides->arena) == digest_of_steering(traces[1].links, sides->arena)) return;
  const char *message = tutti_arena_printf(sides->arena,
                                           "%s and %s may part at collective %u, %s, or later: they compute their "
                                           "predicates or roots differently, or put other things under them",
                                           sides[0].label, sides[1].label, place + 1, name_at(sides, place));
  tutti_findings_blame(
      findings, sides->plan, g_array_index(sides->talkers, int, place),
      (tutti_finding){TUTTI_VERDICT_WARNING, "different-predicates", .message = message, .advice = advice});
}

/* For events at one place that the same devices reach. Gives false if the roots are not known to be equal. */
static bool compare_roots(const side *sides, const tutti_trace *traces, const int *at, guint place,
                          tutti_findings *findings) {
  if (!tutti_thunk_has_roots(tutti_event_thunk(traces, at[0]), sides->plan->collectives)) return true;
  const uint64_t first = tutti_event_at(&traces[0], at[0]).roots, second = tutti_event_at(&traces[1], at[1]).roots;
  if (!first || !second)
    compare_steering(sides, traces, place, findings);
  else if (first != second)
    report(sides, place, tutti_arena_printf(sides->arena, "%s has one root", name_at(&sides[0], place)),
           tutti_arena_printf(sides->arena, "%s has another", name_at(&sides[1], place)), findings);
  return first && first == second;
}

/* The instructions are alike, but a constant may steer devices differently. */
static void compare_traces(const side *sides, const tutti_trace *traces, int devices, tutti_findings *findings) {
  for (int at[2] = {0};; at[0]++, at[1]++) {
    guint places[2];
    for (int i = 0; i < 2; i++) places[i] = place_of(&sides[i], &traces[i], at[i] = next_talk(&traces[i], at[i]));
    const guint place = MIN(places[0], places[1]);
    if (place == G_MAXUINT) return;
    if (is_doubted(&traces[0], at[0]) || is_doubted(&traces[1], at[1]) ||
        times_at(&traces[0], at[0]) != times_at(&traces[1], at[1])) {
      compare_steering(sides, traces, place, findings);
      return;
    }
    if (places[0] == places[1] && tutti_mix_mask(0, tutti_event_mask(&traces[0], at[0])) ==
                                      tutti_mix_mask(0, tutti_event_mask(&traces[1], at[1]))) {
      if (compare_roots(sides, traces, at, place, findings)) continue;
      return;
    }
    for (int device = 0; device < devices; device++) {
      const tutti_presence first = presence_at(&traces[0], at[0], places[0] == place, device);
      if (first == presence_at(&traces[1], at[1], places[1] == place, device)) continue;
      report_steering(sides, place, device, first == TUTTI_ABSENT, findings);
      return;
    }
  }
}

/* By place: how often the device gets there, or -1 if data decides. The caller frees the list. */
static int64_t *count_arrivals(const side *side, const tutti_trace *trace, int device) {
  int64_t *counts = g_new0(int64_t, side->talkers->len);
  for (int event = next_talk(trace, 0); event < (int)trace->events->len; event = next_talk(trace, event + 1)) {
    const tutti_presence presence = presence_at(trace, event, true, device);
    int64_t *count = &counts[place_of(side, trace, event)];
    if (presence == TUTTI_ABSENT || *count < 0) continue;
    *count = presence == TUTTI_POSSIBLE ? -1 : tutti_add_times(*count, times_at(trace, event));
  }
  return counts;
}

/* Traces with skipped trips cannot be held side by side, but their counts can. */
static bool differ_in_counts(const side *sides, const tutti_trace *traces, tutti_class_store *store,
                             tutti_findings *findings) {
  if (!traces[0].margin && !traces[1].margin) return false;
  const tutti_classes *classes = store->one;
  for (int i = 0; i < 2; i++)
    for (guint k = 0; k < traces[i].scopes->len; k++)
      classes = tutti_classes_meet(store, classes, tutti_scope_at(&traces[i], (int)k)->mask.classes);
  for (const int *device = classes->first; device < classes->first + classes->count; device++) {
    g_autofree int64_t *first = count_arrivals(&sides[0], &traces[0], *device),
                       *second = count_arrivals(&sides[1], &traces[1], *device);
    for (guint place = 0; place < sides->talkers->len; place++) {
      if (first[place] == second[place] || first[place] < 0 || second[place] < 0) continue;
      const char *told[2];
      for (int i = 0; i < 2; i++)
        told[i] = tutti_arena_printf(sides->arena, "%s %s on device %d", name_at(&sides[i], place),
                                     executions_trait(sides, (i ? second : first)[place]).text,
                                     tutti_plan_global_id(sides->plan, *device));
      report(sides, place, told[0], told[1], findings);
      return true;
    }
  }
  return false;
}

/* Gives false if it is too much work. */
static bool compare_courses(const side *sides, tutti_findings *findings) {
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(sides->plan->grid));
  const tutti_follow_options options = {TUTTI_WORK_FOR_LOOPS, .margin = TUTTI_USUAL_MARGIN};
  tutti_links links[2];
  for (int i = 0; i < 2; i++)
    if (!tutti_links_lay(sides[i].plan, &store, TUTTI_MOST_WORK, &links[i])) return false;
  g_auto(tutti_trace) first = tutti_follow(&links[0], &store, options);
  g_auto(tutti_trace) second = tutti_follow(&links[1], &store, options);
  if (first.is_cut || second.is_cut) return false;
  const tutti_trace traces[] = {first, second};
  if (!differ_in_counts(sides, traces, &store, findings)) compare_traces(sides, traces, store.devices, findings);
  return true;
}

static void compare_pair(tutti_labelled_plan first, tutti_labelled_plan other, tutti_findings *findings) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(GArray) ours = g_array_new(FALSE, FALSE, sizeof(int)), theirs = g_array_new(FALSE, FALSE, sizeof(int));
  const bool both_have = has_signatures(first.plan) && has_signatures(other.plan);
  const side sides[] = {side_of(first, arena, ours, both_have), side_of(other, arena, theirs, both_have)};
  for (guint place = 0; place < MAX(ours->len, theirs->len); place++)
    if (differ_at(sides, place, findings)) return;
  if (ours->len && !both_have)
    tutti_findings_assume(findings,
                          tutti_arena_printf(arena, "%s and %s have equal shapes, which an older plan does not record",
                                             first.label, other.label));
  if (!ours->len ||
      (tutti_grid_size(first.plan->grid) == tutti_grid_size(other.plan->grid) && compare_courses(sides, findings)))
    return;
  tutti_findings_assume(
      findings, tutti_arena_printf(arena, "the branches and loops of %s and %s steer the devices alike", first.label,
                                   other.label));
}

/* Plans that differ only in these look equal. */
static void assume_what_is_not_recorded(const tutti_plan *plan, tutti_findings *findings) {
  if (plan->collective_count || plan->transfer_count)
    tutti_findings_assume(findings,
                          "the programs have equal tiles and dynamic dimensions, which a plan does not record");
  for (const tutti_collective *each = plan->collectives; each < plan->collectives + plan->collective_count; each++) {
    if (each->reducer != TUTTI_OTHER_REDUCER) continue;
    tutti_findings_assume(
        findings,
        tutti_arena_printf(findings->arena,
                           "the reducers that tutti does not recognise, such as that of %s, are equal in all programs",
                           each->name));
    return;
  }
}

void tutti_compare_plans(const tutti_labelled_plan *plans, int count, tutti_findings *findings) {
  for (int i = 1; i < count; i++) compare_pair(plans[0], plans[i], findings);
  if (count > 1 && tutti_findings_verdict(findings) != TUTTI_VERDICT_ERROR)
    assume_what_is_not_recorded(plans->plan, findings);
}
