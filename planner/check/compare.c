/* Compares plans in two steps: their communication thunks one by one, and then their traces. */
#include "planner/check/compare.h"

#include "planner/check/interpret/control_slice.h"
#include "planner/check/messages.h"

typedef struct side {
  const char *label;
  const tutti_plan *plan;
  GArray *operations; /* Its starts, sends and receives. */
  tutti_arena *arena;
  bool has_signatures; /* Both plans do. */
} side;

/* One property in which two instructions can differ. The text of a list is truncated, so its digest is compared too. */
typedef struct property {
  const char *text;
  uint64_t digest;
} property;
enum { OPERATION, DATA, SIGNATURE, CHANNEL, GROUPS, PAIRS, REDUCTION, STREAM, EXECUTIONS, METHOD, PROPERTIES };
enum { LIST_WIDTH = 60 };

static bool is_operation(const tutti_thunk *thunk) {
  return thunk->kind == TUTTI_THUNK_START || thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV;
}

static bool has_signatures(const tutti_plan *plan) {
  for (int i = 0; i < plan->collective_count; i++)
    if (!plan->collectives[i].signature) return false;
  for (int i = 0; i < plan->transfer_count; i++)
    if (!plan->transfers[i].signature) return false;
  return true;
}

static side side_of(tutti_labelled_plan labelled, tutti_arena *arena, GArray *operations, bool with_signatures) {
  for (int i = 0; i < labelled.plan->thunk_count; i++)
    if (is_operation(&labelled.plan->thunks[i])) g_array_append_val(operations, i);
  return (side){labelled.label, labelled.plan, operations, arena, with_signatures};
}

#define PROPERTY(side, ...) ((property){tutti_arena_printf((side)->arena, __VA_ARGS__), 0})

static property list_property(const side *side, const tutti_groups *list, bool has_pairs) {
  if (!list) return PROPERTY(side, "has no pairs");
  g_autofree char *text = (has_pairs ? tutti_pairs_to_text : tutti_groups_to_text)(list, LIST_WIDTH);
  const uint64_t shape = tutti_hash_bytes(0, list->starts, ((size_t)list->count + 1) * sizeof(int));
  return (property){tutti_arena_printf(side->arena, "has the %s %s", has_pairs ? "pairs" : "groups", text),
                    tutti_hash_bytes(shape, list->ids, (size_t)tutti_groups_total(list) * sizeof(int))};
}

static property executions_property(const side *side, int64_t executions) {
  return executions == TUTTI_UNKNOWN_COUNT    ? PROPERTY(side, "is in a loop of unknown length")
         : executions == TUTTI_INFINITE_COUNT ? PROPERTY(side, "runs forever")
         : executions == 1                    ? PROPERTY(side, "runs once")
                                              : PROPERTY(side, "runs %" PRId64 " times", executions);
}

static void describe_start(const side *side, const tutti_thunk *thunk, property *properties) {
  const tutti_collective *collective = &side->plan->collectives[thunk->start.collective];
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  g_autoptr(GString) data = g_string_new("takes");
  for (int i = 0; i < thunk->input_count; i++)
    g_string_append_printf(data, "%s %s[%" PRId64 "]", i ? "," : "", tutti_type_name(thunk->start.types[i]),
                           thunk->inputs[i].size / tutti_type_size(thunk->start.types[i]));
  properties[OPERATION] = PROPERTY(side, "is %s%s", tutti_op_name(collective->op),
                                   collective->has_dynamic_root ? " with a dynamic root" : "");
  properties[DATA] = PROPERTY(side, "%s", data->str);
  if (side->has_signatures) { /* A plan file without them has no channel ids either. */
    properties[SIGNATURE] = PROPERTY(side, "is %s", collective->signature);
    properties[CHANNEL] = PROPERTY(side, "has the channel id %" PRId64, collective->channel_id);
  }
  properties[GROUPS] = list_property(side, side->plan->group_sets[collective->groups], false);
  properties[PAIRS] = list_property(side, collective->pairs, true);
  const char *reducer = scale.is_mean ? "mean" : tutti_reducer_names[collective->reducer];
  properties[REDUCTION] =
      scale.before == 1 && scale.after == 1
          ? PROPERTY(side, "reduces by %s", reducer)
          : PROPERTY(side, "reduces by %s, scaled by %.17g and %.17g", reducer, scale.before, scale.after);
  properties[STREAM] = thunk->start.is_async ? PROPERTY(side, "is async, on the %s stream",
                                                        tutti_stream_kind_names[thunk->start.stream_kind])
                                             : PROPERTY(side, "is synchronous");
  properties[EXECUTIONS] = executions_property(side, collective->executions);
  properties[METHOD] = PROPERTY(side, "runs by %s and %s on %d channels", tutti_algorithm_name(collective->algorithm),
                                tutti_protocol_name(collective->protocol), collective->channels);
}

static void describe_transfer(const side *side, const tutti_transfer *transfer, property *properties) {
  const size_t bounds_bytes = transfer->bounds ? 2 * (size_t)transfer->pairs->count * sizeof(int64_t) : 0;
  properties[OPERATION] =
      PROPERTY(side, "is %s on channel %" PRId64, transfer->is_send ? "send" : "recv", transfer->channel);
  properties[DATA] = PROPERTY(side, "moves %" PRId64 " bytes", transfer->bytes);
  if (side->has_signatures) properties[SIGNATURE] = PROPERTY(side, "moves %s", transfer->signature);
  properties[GROUPS] = list_property(side, side->plan->group_sets[transfer->groups], false);
  properties[PAIRS] = list_property(side, transfer->pairs, true);
  properties[EXECUTIONS] = executions_property(side, transfer->executions);
  properties[METHOD] = (property){transfer->bounds ? "has validation bounds" : "has no validation bounds",
                                  tutti_hash_bytes(0, transfer->bounds, bounds_bytes)};
}

static void describe(const side *side, guint position, property *properties) {
  const tutti_thunk *thunk = &side->plan->thunks[g_array_index(side->operations, int, position)];
  if (thunk->kind == TUTTI_THUNK_START)
    describe_start(side, thunk, properties);
  else
    describe_transfer(side, &side->plan->transfers[thunk->transfer], properties);
}

static const char *name_at(const side *side, guint position) {
  return tutti_format_thunk(side->arena, side->plan, g_array_index(side->operations, int, position));
}

static const char *const advice =
    "All hosts must compile the same program. Look for a shape, a flag or an order that depends on the host.";

static void report(const side *sides, guint position, const char *first, const char *second, tutti_findings *findings) {
  const side *reported = position < sides[0].operations->len ? &sides[0] : &sides[1];
  const char *message = tutti_arena_printf(
      reported->arena, "%s and %s first differ at collective %u: in the first, %s; in the second, %s", sides[0].label,
      sides[1].label, position + 1, first, second);
  tutti_findings_add_at(
      findings, reported->plan, g_array_index(reported->operations, int, position),
      (tutti_finding){TUTTI_VERDICT_ERROR, "different-programs", .message = message, .advice = advice});
}

static bool differ_at(const side *sides, guint position, tutti_findings *findings) {
  property properties[2][PROPERTIES] = {0};
  const char *descriptions[2] = {"there is none", "there is none"};
  for (int i = 0; i < 2; i++)
    if (position < sides[i].operations->len) describe(&sides[i], position, properties[i]);
  int which = 0;
  while (which < PROPERTIES && g_strcmp0(properties[0][which].text, properties[1][which].text) == 0 &&
         properties[0][which].digest == properties[1][which].digest)
    which++;
  if (which == PROPERTIES) return false;
  const bool has_equal_text = g_strcmp0(properties[0][which].text, properties[1][which].text) == 0;
  for (int i = 0; i < 2; i++)
    if (properties[i][which].text)
      descriptions[i] = tutti_arena_printf(sides[i].arena, "%s %s", name_at(&sides[i], position),
                                           i && has_equal_text ? "has different ones" : properties[i][which].text);
  report(sides, position, descriptions[0], descriptions[1], findings);
  return true;
}

/* The first event from `event` on that is not a done, or the number of events. */
static int next_operation(const tutti_trace *trace, int event) {
  while (event < (int)trace->events->len && !is_operation(tutti_event_thunk(trace, event))) event++;
  return event;
}

static int compare_thunks(gconstpointer a, gconstpointer b) { return tutti_ints_compare(a, b, 1); }

static guint position_of(const side *side, const tutti_trace *trace, int event) {
  guint position = G_MAXUINT;
  if (event < (int)trace->events->len)
    g_array_binary_search(side->operations, &(int){tutti_event_at(trace, event).thunk}, compare_thunks, &position);
  return position;
}

static tutti_presence presence_at(const tutti_trace *trace, int event, bool is_there, int device) {
  return is_there ? tutti_event_presence(trace, event, device) : TUTTI_ABSENT;
}

static bool is_uncertain(const tutti_trace *trace, int event) {
  return event < (int)trace->events->len && !tutti_mask_is_certain(tutti_event_mask(trace, event));
}

static int64_t times_at(const tutti_trace *trace, int event) {
  return event < (int)trace->events->len ? tutti_event_at(trace, event).times : 1;
}

static void report_divergence(const side *sides, guint position, int device, int reaching_side,
                              tutti_findings *findings) {
  const char *descriptions[2];
  for (int i = 0; i < 2; i++)
    descriptions[i] =
        tutti_arena_printf(sides->arena, "device %d %s %s", tutti_plan_global_id(sides->plan, device),
                           i == reaching_side ? "reaches" : "does not reach", name_at(&sides[i], position));
  report(sides, position, descriptions[0], descriptions[1], findings);
}

/* A digest of how the communication is nested, and of all that feeds the predicates. Copies are left out, since they
 * depend only on buffer assignment. */
static uint64_t digest_of_predicates(const tutti_op_seqs *op_seqs, tutti_arena *arena) {
  const tutti_plan *plan = op_seqs->plan;
  const tutti_control_slice control_slice = tutti_find_control_slice(op_seqs, &(tutti_interpret_options){0}, arena);
  g_autofree uint64_t *of_graphs = g_new0(uint64_t, plan->graph_count + 1);
  g_autofree int *operations_before = g_new0(int, plan->thunk_count + 1);
  for (int i = 0; i < plan->thunk_count; i++)
    operations_before[i + 1] = operations_before[i] + is_operation(&plan->thunks[i]);
  uint64_t digest = 0;
  for (int i = control_slice.next_to_visit[0]; i < plan->thunk_count; i = control_slice.next_to_visit[i + 1]) {
    const tutti_thunk *thunk = &plan->thunks[i];
    for (int k = 0; thunk->input_count && k < thunk->sequence_count; k++)
      digest += tutti_hash_int(tutti_hash_int((uint64_t)k, (uint64_t)operations_before[i]),
                               (uint64_t)operations_before[thunk->sequence_ends[k]]);
    if (tutti_thunk_has_compute_op(thunk)) digest += tutti_compute_op_digest(thunk->compute_op, of_graphs);
    if (thunk->kind == TUTTI_THUNK_CONSTANT && thunk->data)
      digest += tutti_hash_bytes(0, thunk->data, (size_t)thunk->outputs->size);
  }
  return digest;
}

static void compare_predicates(const side *sides, const tutti_trace *traces, guint position, tutti_findings *findings) {
  if (digest_of_predicates(traces[0].op_seqs, sides->arena) == digest_of_predicates(traces[1].op_seqs, sides->arena))
    return;
  const char *message = tutti_arena_printf(sides->arena,
                                           "%s and %s may diverge at collective %u, %s, or later: they compute their "
                                           "predicates or roots differently, or have other instructions under them",
                                           sides[0].label, sides[1].label, position + 1, name_at(sides, position));
  tutti_findings_add_at(
      findings, sides->plan, g_array_index(sides->operations, int, position),
      (tutti_finding){TUTTI_VERDICT_WARNING, "different-predicates", .message = message, .advice = advice});
}

/* Compares two events that have the same position and mask. Returns false unless their roots are known to be equal. */
static bool compare_roots(const side *sides, const tutti_trace *traces, const int *at, guint position,
                          tutti_findings *findings) {
  if (!tutti_thunk_has_roots(tutti_event_thunk(traces, at[0]), sides->plan->collectives)) return true;
  const uint64_t first = tutti_event_at(&traces[0], at[0]).roots, second = tutti_event_at(&traces[1], at[1]).roots;
  if (!first || !second)
    compare_predicates(sides, traces, position, findings);
  else if (first != second)
    report(sides, position, tutti_arena_printf(sides->arena, "%s has one root", name_at(&sides[0], position)),
           tutti_arena_printf(sides->arena, "%s has another", name_at(&sides[1], position)), findings);
  return first && first == second;
}

/* The instructions are equal, but a constant may still send devices down different paths. */
static void compare_traces(const side *sides, const tutti_trace *traces, int devices, tutti_findings *findings) {
  for (int at[2] = {0};; at[0]++, at[1]++) {
    guint positions[2];
    for (int i = 0; i < 2; i++)
      positions[i] = position_of(&sides[i], &traces[i], at[i] = next_operation(&traces[i], at[i]));
    const guint position = MIN(positions[0], positions[1]);
    if (position == G_MAXUINT) return;
    if (is_uncertain(&traces[0], at[0]) || is_uncertain(&traces[1], at[1]) ||
        times_at(&traces[0], at[0]) != times_at(&traces[1], at[1])) {
      compare_predicates(sides, traces, position, findings);
      return;
    }
    if (positions[0] == positions[1] && tutti_hash_mask(0, tutti_event_mask(&traces[0], at[0])) ==
                                            tutti_hash_mask(0, tutti_event_mask(&traces[1], at[1]))) {
      if (compare_roots(sides, traces, at, position, findings)) continue;
      return;
    }
    for (int device = 0; device < devices; device++) {
      const tutti_presence first = presence_at(&traces[0], at[0], positions[0] == position, device);
      if (first == presence_at(&traces[1], at[1], positions[1] == position, device)) continue;
      report_divergence(sides, position, device, first == TUTTI_ABSENT, findings);
      return;
    }
  }
}

/* By position: how often the device gets there, or -1 if data decides. The caller frees the list. */
static int64_t *count_arrivals(const side *side, const tutti_trace *trace, int device) {
  int64_t *counts = g_new0(int64_t, side->operations->len);
  for (int event = next_operation(trace, 0); event < (int)trace->events->len;
       event = next_operation(trace, event + 1)) {
    const tutti_presence presence = presence_at(trace, event, true, device);
    int64_t *count = &counts[position_of(side, trace, event)];
    if (presence == TUTTI_ABSENT || *count < 0) continue;
    *count = presence == TUTTI_POSSIBLE ? -1 : tutti_add_times(*count, times_at(trace, event));
  }
  return counts;
}

/* Traces with skipped trips cannot be compared event by event, but their counts can. */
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
    for (guint position = 0; position < sides->operations->len; position++) {
      if (first[position] == second[position] || first[position] < 0 || second[position] < 0) continue;
      const char *descriptions[2];
      for (int i = 0; i < 2; i++)
        descriptions[i] = tutti_arena_printf(sides->arena, "%s %s on device %d", name_at(&sides[i], position),
                                             executions_property(sides, (i ? second : first)[position]).text,
                                             tutti_plan_global_id(sides->plan, *device));
      report(sides, position, descriptions[0], descriptions[1], findings);
      return true;
    }
  }
  return false;
}

/* Returns false if the work limit is exceeded. */
static bool compare_control_flow(const side *sides, tutti_findings *findings) {
  g_auto(tutti_class_store) store = tutti_class_store_create(tutti_grid_size(sides->plan->grid));
  const tutti_interpret_options options = {TUTTI_LOOP_BUDGET, .margin = TUTTI_DEFAULT_MARGIN};
  tutti_op_seqs op_seqs[2];
  for (int i = 0; i < 2; i++)
    if (!tutti_op_seqs_build(sides[i].plan, &store, &op_seqs[i])) return false;
  g_auto(tutti_trace) first = tutti_interpret(&op_seqs[0], &store, options);
  g_auto(tutti_trace) second = tutti_interpret(&op_seqs[1], &store, options);
  if (first.is_truncated || second.is_truncated) return false;
  const tutti_trace traces[] = {first, second};
  if (!differ_in_counts(sides, traces, &store, findings)) compare_traces(sides, traces, store.devices, findings);
  return true;
}

static void compare_pair(tutti_labelled_plan first, tutti_labelled_plan other, tutti_findings *findings) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(GArray) ours = g_array_new(FALSE, FALSE, sizeof(int)), theirs = g_array_new(FALSE, FALSE, sizeof(int));
  const bool both_have = has_signatures(first.plan) && has_signatures(other.plan);
  const side sides[] = {side_of(first, arena, ours, both_have), side_of(other, arena, theirs, both_have)};
  for (guint position = 0; position < MAX(ours->len, theirs->len); position++)
    if (differ_at(sides, position, findings)) return;
  if (ours->len && !both_have)
    tutti_findings_assume(
        findings,
        tutti_arena_printf(arena, "%s and %s have equal shapes, which a plan file without signatures does not record",
                           first.label, other.label));
  if (!ours->len ||
      (tutti_grid_size(first.plan->grid) == tutti_grid_size(other.plan->grid) && compare_control_flow(sides, findings)))
    return;
  tutti_findings_assume(
      findings, tutti_arena_printf(arena, "the branches and loops of %s and %s send each device down the same path",
                                   first.label, other.label));
}

void tutti_compare_plans(const tutti_labelled_plan *plans, int count, tutti_findings *findings) {
  for (int i = 1; i < count; i++) compare_pair(plans[0], plans[i], findings);
}
