/* Turns live segments into ranges of thunks in which no byte is counted twice. */
#include "thunks/breakdown/occupancy.h"

#include "base/hash_set.h"
#include "thunks/liveness.h"

/* Gives the buffers consecutive ids, in a copy of the plan. `old_ids` gets the id that each had. A replay or an edited
 * plan file may use only a few of very many. */
static tutti_plan *with_dense_ids(const tutti_plan *plan, GArray *old_ids) {
  tutti_plan *copy = tutti_plan_derive(plan);
  tutti_thunk *thunks = tutti_arena_copy(copy->arena, plan->thunks, (size_t)plan->thunk_count, sizeof *thunks);
  g_autoptr(GHashTable) new_ids = g_hash_table_new(NULL, NULL);
  for (tutti_thunk *thunk = thunks; thunk < thunks + plan->thunk_count; thunk++) {
    thunk->inputs = tutti_arena_copy(copy->arena, thunk->inputs, (size_t)thunk->input_count, sizeof(tutti_slice));
    thunk->outputs = tutti_arena_copy(copy->arena, thunk->outputs, (size_t)thunk->output_count, sizeof(tutti_slice));
    for (int i = 0; i < thunk->input_count + thunk->output_count; i++) {
      int *id = &tutti_thunk_slice(thunk, i)->buffer;
      if (!g_hash_table_contains(new_ids, GINT_TO_POINTER(*id)))
        g_hash_table_insert(new_ids, GINT_TO_POINTER(*id), GUINT_TO_POINTER(g_array_append_val(old_ids, *id)->len - 1));
      *id = GPOINTER_TO_INT(g_hash_table_lookup(new_ids, GINT_TO_POINTER(*id)));
    }
  }
  copy->thunks = thunks;
  copy->buffer_count = (int)old_ids->len;
  return copy;
}

static bool start_alike(const void *left, const void *right) {
  const tutti_occupancy *a = left, *b = right;
  return a->first == b->first && a->extent.allocation == b->extent.allocation && a->extent.offset == b->extent.offset;
}

static uint64_t hash_start(const tutti_occupancy *occupancy) {
  return tutti_hash_int(tutti_hash_int(0, (uint64_t)occupancy->first), (uint64_t)occupancy->extent.offset);
}

static void hand_over_in_place(const tutti_plan *plan, GArray *list) {
  tutti_occupancy *all = (tutti_occupancy *)list->data, *end = all + list->len;
  /* By thunk: one occupancy that begins there. Few thunks have others. */
  g_autofree const tutti_occupancy **beginning = g_new0(const tutti_occupancy *, plan->thunk_count + 1);
  g_auto(tutti_hash_set) others = {0};
  for (const tutti_occupancy *each = all; each < end; each++)
    if (!beginning[each->first])
      beginning[each->first] = each;
    else if (!tutti_hash_set_find(&others, hash_start(each), start_alike, each))
      tutti_hash_set_add(&others, hash_start(each), each);
  for (tutti_occupancy *each = all; each < end; each++) {
    const tutti_occupancy successor = {each->extent, .first = each->last};
    each->last -= each->first < each->last && beginning[each->last] &&
                  (start_alike(beginning[each->last], &successor) ||
                   tutti_hash_set_find(&others, hash_start(&successor), start_alike, &successor)) &&
                  plan->thunks[each->last].kind == TUTTI_THUNK_COMPUTE;
  }
}

GArray *tutti_list_occupancies(const tutti_plan *plan, const bool *is_counted) {
  enum { SPARSE = 64 };
  g_autoptr(GArray) old_ids = g_array_new(FALSE, FALSE, sizeof(int));
  g_autoptr(tutti_plan) dense = plan->buffer_count / SPARSE > plan->thunk_count ? with_dense_ids(plan, old_ids) : NULL;
  if (dense) plan = dense;
  g_autofree tutti_slice *extents = tutti_plan_buffer_extents(plan);
  g_auto(tutti_liveness) liveness = tutti_plan_liveness(plan, extents);
  GArray *list =
      g_array_sized_new(FALSE, FALSE, sizeof(tutti_occupancy), (guint)liveness.first_segment[plan->buffer_count] + 1);
  for (int buffer = 0; buffer < plan->buffer_count; buffer++) {
    if (!extents[buffer].size || !is_counted[extents[buffer].allocation]) continue;
    tutti_occupancy each = {extents[buffer], .last = -1};
    if (dense) each.extent.buffer = g_array_index(old_ids, int, buffer);
    for (int i = liveness.first_segment[buffer]; i < liveness.first_segment[buffer + 1]; i++) {
      each.first = MAX(tutti_thunk_at(liveness.segments[i].begin), each.last + 1);
      each.last = tutti_thunk_at(liveness.segments[i].end);
      if (each.first <= each.last) g_array_append_val(list, each);
    }
  }
  hand_over_in_place(plan, list);
  return list;
}
