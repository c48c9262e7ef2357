#include "planner/optimize/hoist.h"

/* Enough to undo a change to the headroom. */
typedef struct change {
  int buffer, old_first, end;
  double bytes;
} change;

typedef struct move {
  const tutti_hoist *hoist;
  int to; /* The frontier's thunk. */
  GArray *changes;
} move;

static void add_touch(void *touches, tutti_slice slice, G_GNUC_UNUSED bool writes) { ((int *)touches)[slice.buffer]++; }
static void remove_touch(void *touches, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  ((int *)touches)[slice.buffer]--;
}

tutti_hoist tutti_hoist_begin(const tutti_headroom *headroom, const GPtrArray *list, int *touches) {
  for (guint i = 0; i < list->len; i++) tutti_visit_slices(list->pdata[i], add_touch, touches);
  return (tutti_hoist){headroom, list, g_ptr_array_new(), 0, g_new0(bool, list->len + 1), touches};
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

static void take(const move *move, int buffer, int end, double sign) {
  const tutti_headroom *headroom = move->hoist->headroom;
  const change change = {buffer, headroom->lives[buffer].first, end, sign * tutti_temporary_bytes(headroom, buffer)};
  tutti_headroom_take(headroom, move->to, end, change.bytes);
  g_array_append_val(move->changes, change);
}

static void begin_life(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  const move *move = context;
  tutti_life *life = &move->hoist->headroom->lives[slice.buffer];
  if (life->first <= move->to) return;
  take(move, slice.buffer, life->first, 1);
  life->first = move->to;
}

/* What came from outside the list may be needed again there. */
static void end_life(void *context, tutti_slice slice, G_GNUC_UNUSED bool writes) {
  const move *move = context;
  const GPtrArray *list = move->hoist->list;
  const tutti_life *life = &move->hoist->headroom->lives[slice.buffer];
  if (--move->hoist->touches[slice.buffer] == 0 && life->first >= tutti_item_at(list, 0)->first &&
      life->end < tutti_item_at(list, (int)list->len - 1)->end)
    take(move, slice.buffer, life->end + 1, -1);
}

static void undo(const move *move, const GPtrArray *cone) {
  const tutti_headroom *headroom = move->hoist->headroom;
  for (guint i = move->changes->len; i-- > 0;) {
    const change change = g_array_index(move->changes, struct change, i);
    tutti_headroom_take(headroom, move->to, change.end, -change.bytes);
    headroom->lives[change.buffer].first = change.old_first;
  }
  for (guint i = 0; i < cone->len; i++) tutti_visit_slices(cone->pdata[i], add_touch, move->hoist->touches);
}

bool tutti_place_early(tutti_hoist *hoist, const GPtrArray *cone) {
  g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(change));
  move move = {hoist, tutti_item_at(hoist->list, hoist->frontier)->first, changes};
  bool fits = true;
  for (guint i = 0; i < cone->len; i++) {
    tutti_visit_slices(cone->pdata[i], begin_life, &move);
    fits &= tutti_headroom_at(hoist->headroom, move.to, move.to + 1) >= 0;
    tutti_visit_slices(cone->pdata[i], end_life, &move);
  }
  if (!fits || tutti_headroom_at(hoist->headroom, move.to, tutti_item_at(cone, (int)cone->len - 1)->first) < 0) {
    undo(&move, cone);
    return false;
  }
  for (guint i = 0; i < cone->len; i++) place(hoist, cone->pdata[i]);
  return true;
}
