#include "planner/optimize/hoist.h"

#include <math.h>

enum { STEPS_OF_A_QUERY = 16 };

/* More bytes in use, or fewer, from the frontier up to thunk `end`. */
typedef struct change {
  int buffer, old_first, end;
  double bytes;
} change;

typedef struct move {
  tutti_hoist *hoist;
  int to; /* The frontier's thunk. */
  GArray *changes;
  double bytes; /* Their sum at the frontier. */
} move;

static void add_touch(void *touches, tutti_slice slice, G_GNUC_UNUSED bool writes) { ((int *)touches)[slice.buffer]++; }
static void remove_touch(void *touches, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  ((int *)touches)[slice.buffer]--;
}

tutti_hoist tutti_hoist_begin(const tutti_headroom *headroom, const GPtrArray *list, int *touches) {
  for (guint i = 0; i < list->len; i++) tutti_visit_slices(list->pdata[i], add_touch, touches);
  return (tutti_hoist){headroom, list, g_ptr_array_new(), 0, g_new0(bool, list->len + 1), touches, 0};
}

void tutti_hoist_clear(tutti_hoist *hoist) {
  g_ptr_array_unref(hoist->placed);
  g_free(hoist->is_placed);
}

static void place(tutti_hoist *hoist, tutti_item *item) {
  g_ptr_array_add(hoist->placed, item);
  hoist->is_placed[item->place] = true;
  while (hoist->is_placed[hoist->frontier]) hoist->frontier++;
}

void tutti_place_frontier(tutti_hoist *hoist) {
  tutti_item *item = tutti_item_at(hoist->list, hoist->frontier);
  tutti_visit_slices(item, remove_touch, hoist->touches);
  place(hoist, item);
}

static void add_change(move *move, int buffer, int end, double sign) {
  const tutti_headroom *headroom = move->hoist->headroom;
  const change change = {buffer, headroom->lives[buffer].first, end, sign * tutti_temporary_bytes(headroom, buffer)};
  if (end > move->to) move->bytes += change.bytes;
  g_array_append_val(move->changes, change);
}

static void begin_life(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  move *move = context;
  move->hoist->steps++;
  tutti_life *life = &move->hoist->headroom->lives[slice.buffer];
  if (life->first <= move->to) return;
  add_change(move, slice.buffer, life->first, 1);
  life->first = move->to;
}

/* What came from outside the list may be needed again there. */
static void end_life(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  move *move = context;
  const GPtrArray *list = move->hoist->list;
  const tutti_life *life = &move->hoist->headroom->lives[slice.buffer];
  if (--move->hoist->touches[slice.buffer] == 0 && life->first >= tutti_item_at(list, 0)->first &&
      life->end < tutti_item_at(list, (int)list->len - 1)->end)
    add_change(move, slice.buffer, life->end + 1, -1);
}

static void undo(const move *move, const GPtrArray *cone, guint visited) {
  for (guint i = move->changes->len; i-- > 0;) {
    const change change = g_array_index(move->changes, struct change, i);
    move->hoist->headroom->lives[change.buffer].first = change.old_first;
  }
  for (guint i = 0; i < visited; i++) tutti_visit_slices(cone->pdata[i], add_touch, move->hoist->touches);
}

static int by_end(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const change *)a)->end, ((const change *)b)->end);
}

/* Whether there is room for the changes at every thunk up to `end`. Most moves fail, so nothing is taken yet. */
static bool has_room_until(const move *move, int end) {
  g_autoptr(GArray) changes = g_array_sized_new(FALSE, FALSE, sizeof(change), move->changes->len + 1);
  g_array_append_vals(changes, move->changes->data, move->changes->len);
  g_array_append_vals(changes, &(change){.end = end}, 1);
  g_array_sort(changes, by_end);
  double bytes = move->bytes;
  int from = move->to;
  for (const change *each = (const change *)changes->data; from < end; each++) {
    const int until = MIN(each->end, end);
    move->hoist->steps += STEPS_OF_A_QUERY;
    if (from < until && bytes > tutti_headroom_at(move->hoist->headroom, from, until)) return false;
    if (each->end > move->to) bytes -= each->bytes;
    from = MAX(from, until);
  }
  return true;
}

static bool take_room(tutti_hoist *hoist, const GPtrArray *cone) {
  g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(change));
  move move = {hoist, tutti_item_at(hoist->list, hoist->frontier)->first, changes, 0};
  const double room = tutti_headroom_at(hoist->headroom, move.to, move.to + 1);
  hoist->steps += STEPS_OF_A_QUERY;
  bool fits = true;
  guint visited = 0;
  for (; fits && visited < cone->len; visited++) {
    tutti_visit_slices(cone->pdata[visited], begin_life, &move);
    fits = move.bytes <= room;
    tutti_visit_slices(cone->pdata[visited], end_life, &move);
  }
  if (!fits || (isfinite(room) && !has_room_until(&move, tutti_item_at(cone, (int)cone->len - 1)->first))) {
    undo(&move, cone, visited);
    return false;
  }
  for (guint i = 0; i < changes->len; i++) {
    const change each = g_array_index(changes, change, i);
    tutti_headroom_take(hoist->headroom, move.to, each.end, each.bytes);
  }
  return true;
}

bool tutti_place_early(tutti_hoist *hoist, const GPtrArray *cone) {
  if (!take_room(hoist, cone)) return false;
  for (guint i = 0; i < cone->len; i++) place(hoist, cone->pdata[i]);
  return true;
}
