/* Schedules nodes early, and accounts for the memory that this takes. */
#include "planner/optimize/reorder.h"

enum { STEPS_PER_QUERY = 16 };

/* A change in the live bytes, from the frontier up to thunk `end`. */
typedef struct change {
  int buffer, old_first, end;
  double bytes;
} change;

typedef struct move {
  tutti_reorder *reorder;
  int to; /* The index of the frontier's thunk. */
  GArray *changes;
  double bytes; /* The sum of the changes at the frontier. */
} move;

static void add_use(void *pending_uses, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  ((int *)pending_uses)[slice.buffer]++;
}
static void remove_use(void *pending_uses, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  ((int *)pending_uses)[slice.buffer]--;
}

tutti_reorder tutti_reorder_begin(const tutti_memory_budget *budget, const GPtrArray *list, int *pending_uses) {
  for (guint i = 0; budget->live_ranges && i < list->len; i++)
    tutti_visit_slices(list->pdata[i], add_use, pending_uses);
  return (tutti_reorder){budget, list, g_ptr_array_new(), 0, g_new0(bool, list->len + 1), pending_uses, 0};
}

void tutti_reorder_clear(tutti_reorder *reorder) {
  g_ptr_array_unref(reorder->scheduled);
  g_free(reorder->is_scheduled);
}

static void schedule(tutti_reorder *reorder, tutti_dep_node *node) {
  g_ptr_array_add(reorder->scheduled, node);
  reorder->is_scheduled[node->position] = true;
  while (reorder->is_scheduled[reorder->frontier]) reorder->frontier++;
}

void tutti_schedule_frontier(tutti_reorder *reorder) {
  tutti_dep_node *node = tutti_dep_node_at(reorder->list, reorder->frontier);
  if (reorder->budget->live_ranges) tutti_visit_slices(node, remove_use, reorder->pending_uses);
  schedule(reorder, node);
}

static void add_change(move *move, int buffer, int end, double sign) {
  const tutti_memory_budget *budget = move->reorder->budget;
  const change change = {buffer, budget->live_ranges[buffer].first, end, sign * tutti_temporary_bytes(budget, buffer)};
  if (end > move->to) move->bytes += change.bytes;
  g_array_append_val(move->changes, change);
}

static void extend_live_range(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  move *move = context;
  move->reorder->steps++;
  tutti_live_range *live = &move->reorder->budget->live_ranges[slice.buffer];
  if (live->first <= move->to) return;
  add_change(move, slice.buffer, live->first, 1);
  live->first = move->to;
}

/* A buffer that is live outside the list is not freed early, since it may be used again there. */
static void shorten_live_range(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  move *move = context;
  const GPtrArray *list = move->reorder->list;
  const tutti_live_range *live = &move->reorder->budget->live_ranges[slice.buffer];
  if (--move->reorder->pending_uses[slice.buffer] == 0 && live->first >= tutti_dep_node_at(list, 0)->first &&
      live->end < tutti_dep_node_at(list, (int)list->len - 1)->end)
    add_change(move, slice.buffer, live->end + 1, -1);
}

static void undo(const move *move, const GPtrArray *closure, guint visited) {
  for (guint i = move->changes->len; i-- > 0;) {
    const change change = g_array_index(move->changes, struct change, i);
    move->reorder->budget->live_ranges[change.buffer].first = change.old_first;
  }
  for (guint i = 0; i < visited; i++) tutti_visit_slices(closure->pdata[i], add_use, move->reorder->pending_uses);
}

static int by_end(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const change *)a)->end, ((const change *)b)->end);
}

/* Returns whether the budget allows the changes at every thunk up to `end`. It reserves nothing, because most moves
 * fail. */
static bool has_room_until(const move *move, int end) {
  g_autoptr(GArray) changes = g_array_sized_new(FALSE, FALSE, sizeof(change), move->changes->len + 1);
  g_array_append_vals(changes, move->changes->data, move->changes->len);
  g_array_append_vals(changes, &(change){.end = end}, 1);
  g_array_sort(changes, by_end);
  double bytes = move->bytes;
  int from = move->to;
  for (const change *each = (const change *)changes->data; from < end; each++) {
    const int until = MIN(each->end, end);
    move->reorder->steps += STEPS_PER_QUERY;
    if (from < until && bytes > tutti_memory_budget_available(move->reorder->budget, from, until)) return false;
    if (each->end > move->to) bytes -= each->bytes;
    from = MAX(from, until);
  }
  return true;
}

static bool reserve_memory(tutti_reorder *reorder, const GPtrArray *closure) {
  g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(change));
  move move = {reorder, tutti_dep_node_at(reorder->list, reorder->frontier)->first, changes, 0};
  const double room = tutti_memory_budget_available(reorder->budget, move.to, move.to + 1);
  reorder->steps += STEPS_PER_QUERY;
  bool fits = true;
  guint visited = 0;
  for (; fits && visited < closure->len; visited++) {
    tutti_visit_slices(closure->pdata[visited], extend_live_range, &move);
    fits = move.bytes <= room;
    tutti_visit_slices(closure->pdata[visited], shorten_live_range, &move);
  }
  if (!fits || !has_room_until(&move, tutti_dep_node_at(closure, (int)closure->len - 1)->first)) {
    undo(&move, closure, visited);
    return false;
  }
  for (guint i = 0; i < changes->len; i++) {
    const change each = g_array_index(changes, change, i);
    tutti_memory_budget_reserve(reorder->budget, move.to, each.end, each.bytes);
  }
  return true;
}

bool tutti_schedule_early(tutti_reorder *reorder, const GPtrArray *closure) {
  if (reorder->budget->live_ranges && !reserve_memory(reorder, closure)) return false;
  for (guint i = 0; i < closure->len; i++) schedule(reorder, closure->pdata[i]);
  return true;
}
