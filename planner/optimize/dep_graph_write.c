/* From an outline back to a draft. */
#include "planner/optimize/dep_graph.h"

typedef struct tally {
  bool was_used, is_used;
  int64_t executions;
} tally;

static int64_t times(int64_t a, int64_t b) {
  int64_t product;
  if (!a || !b) return 0;
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? TUTTI_UNKNOWN_COUNT : product;
}

static void count_start(tally *tally, int64_t runs) {
  tally->is_used = true;
  if (runs < 0 || tally->executions < 0 || __builtin_add_overflow(tally->executions, runs, &tally->executions))
    tally->executions = TUTTI_UNKNOWN_COUNT;
}

static void write_list(const tutti_outline *outline, const GPtrArray *list, int64_t runs, tally *tallies) {
  GArray *thunks = outline->draft->thunks;
  for (guint i = 0; i < list->len; i++) {
    tutti_item *item = list->pdata[i];
    tutti_thunk *thunk = &item->thunk;
    if (item->is_dropped) continue;
    item->place = (int)thunks->len;
    if (item->start) thunk->start_thunk = item->start->place;
    if (thunk->kind == TUTTI_THUNK_START) count_start(&tallies[thunk->start.collective], runs);
    for (int k = 0; k < thunk->input_count + thunk->output_count; k++) {
      int *buffer = &tutti_thunk_slice(thunk, k)->buffer;
      *buffer = tutti_buffer_for(outline, *buffer);
    }
    const tutti_fence fence = {item->place, thunk->input_count, thunk->output_count, thunk->inputs};
    if (item->is_fence)
      g_array_append_val(outline->draft->fences, fence);
    else
      g_array_append_vals(thunks, thunk, 1);
    for (int k = 0; k < thunk->sequence_count; k++) {
      write_list(outline, item->held[k], thunk->kind == TUTTI_THUNK_WHILE ? times(runs, thunk->most_trips) : runs,
                 tallies);
      thunk->sequence_ends[k] = (int)thunks->len;
    }
  }
}

static int by_origin(gconstpointer a, gconstpointer b, gpointer origins) {
  return TUTTI_COMPARE(((const int *)origins)[*(const int *)a], ((const int *)origins)[*(const int *)b]);
}

/* Those that never had a start stay, such as the ones that became copies. */
static void write_collectives(const tutti_outline *outline, const tally *tallies) {
  tutti_plan *plan = outline->draft->plan;
  g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(int));
  g_autofree int *new_index = g_new0(int, outline->collectives->len + 1);
  for (int i = 0; i < (int)outline->collectives->len; i++)
    if (tallies[i].is_used || (i < plan->collective_count && !tallies[i].was_used)) g_array_append_val(kept, i);
  g_array_sort_with_data(kept, by_origin, outline->origins->data);
  tutti_collective *collectives = tutti_arena_new(plan->arena, tutti_collective, kept->len);
  for (guint i = 0; i < kept->len; i++) {
    const int old = g_array_index(kept, int, i);
    new_index[old] = (int)i;
    collectives[i] = g_array_index(outline->collectives, tutti_collective, old);
    if (tallies[old].is_used) collectives[i].executions = tallies[old].executions;
  }
  plan->collectives = collectives;
  plan->collective_count = (int)kept->len;
  for (int i = 0; i < (int)outline->draft->thunks->len; i++) {
    tutti_thunk *thunk = tutti_draft_thunk(outline->draft, i);
    if (thunk->kind == TUTTI_THUNK_START) thunk->start.collective = new_index[thunk->start.collective];
  }
}

void tutti_outline_write(const tutti_outline *outline) {
  g_autofree tally *tallies = g_new0(tally, outline->collectives->len + 1);
  for (int i = 0; i < (int)outline->draft->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_draft_thunk(outline->draft, i);
    if (thunk->kind == TUTTI_THUNK_START) tallies[thunk->start.collective].was_used = true;
  }
  g_array_set_size(outline->draft->thunks, 0);
  g_array_set_size(outline->draft->fences, 0);
  write_list(outline, outline->lists->pdata[0], 1, tallies);
  write_collectives(outline, tallies);
}
