#include "planner/optimize/dep_graph.h"

#include "base/hash.h"

typedef struct reader {
  tutti_outline *outline;
  const bool *may_change;
  tutti_item *items; /* By thunk. */
  tutti_liberty *of_graphs;
  int *fences_read;
} reader;

/* The least that it, or anything that it calls, has. */
static tutti_liberty liberty_of_term(const reader *reader, const tutti_compute_op *op) {
  const tutti_span *effect = tutti_compute_op_attribute(op, "custom_call_has_side_effect");
  if (effect && !tutti_span_is(*effect, "false")) return TUTTI_BARRIER;
  const bool stands_for_work = tutti_compute_op_is(op, TUTTI_OPCODE_COMPUTE);
  tutti_liberty liberty = tutti_compute_op_is_pure(op) && !stands_for_work ? TUTTI_PURE : TUTTI_MOVABLE;
  for (int i = 0; i < op->callee_count; i++) liberty = MAX(liberty, reader->of_graphs[op->callees[i]->index]);
  return liberty;
}

/* Callees come first. */
static void find_liberties_of_graphs(const reader *reader) {
  const tutti_plan *plan = reader->outline->draft->plan;
  for (int i = 0; i < plan->graph_count; i++)
    for (int k = 0; k < plan->graphs[i]->op_count; k++) {
      const tutti_liberty liberty = liberty_of_term(reader, &plan->graphs[i]->ops[k]);
      reader->of_graphs[i] = MAX(reader->of_graphs[i], liberty);
    }
}

static tutti_liberty liberty_of(const reader *reader, const tutti_item *item, bool is_fixed) {
  const tutti_thunk *thunk = &item->thunk;
  if (tutti_thunk_is_transfer(thunk) || thunk->kind == TUTTI_THUNK_HOST) return TUTTI_BARRIER;
  if (thunk->kind == TUTTI_THUNK_DONE) return item->start->liberty;
  if (thunk->kind == TUTTI_THUNK_START)
    return !is_fixed && reader->may_change[tutti_collective_of(reader->outline, item)->groups] ? TUTTI_PURE
                                                                                               : TUTTI_BARRIER;
  if (tutti_thunk_has_compute_op(thunk)) return liberty_of_term(reader, thunk->compute_op);
  for (const tutti_item *inner = item + 1; inner < reader->items + item->end; inner++)
    if (inner->liberty == TUTTI_BARRIER || inner->thunk.kind == TUTTI_THUNK_START) return TUTTI_BARRIER;
  return thunk->sequence_count ? TUTTI_MOVABLE : TUTTI_PURE;
}

static void read_fences(const reader *reader, int before, GPtrArray *list) {
  const tutti_draft *draft = reader->outline->draft;
  while (*reader->fences_read < (int)draft->fences->len &&
         tutti_draft_fence(draft, *reader->fences_read)->before <= before) {
    const tutti_fence *fence = tutti_draft_fence(draft, (*reader->fences_read)++);
    const tutti_item item = {
        {TUTTI_THUNK_CALL, NULL, fence->count, fence->written_count, fence->slices, .outputs = fence->slices},
        TUTTI_MOVABLE,
        before,
        before,
        .is_fence = true};
    g_ptr_array_add(list, tutti_arena_copy(reader->outline->arena, &item, 1, sizeof item));
  }
}

/* What is issued together, or on one stream, is fixed. */
static GPtrArray *read_list(const reader *reader, int first, int end, bool is_fixed) {
  const tutti_thunk *thunks = (const tutti_thunk *)reader->outline->draft->thunks->data;
  GPtrArray *list = g_ptr_array_new();
  g_ptr_array_add(reader->outline->lists, list);
  if (!is_fixed) g_ptr_array_add(reader->outline->sequences, list);
  for (int i = first; i < end; i = thunks[i].kind == TUTTI_THUNK_CALL ? i + 1 : tutti_thunk_after(thunks, i)) {
    read_fences(reader, i, list);
    if (thunks[i].kind == TUTTI_THUNK_CALL) continue;
    tutti_item *item = &reader->items[i];
    *item = (tutti_item){
        thunks[i], .first = i, .end = tutti_thunk_after(thunks, i),
        .held = tutti_arena_alloc(reader->outline->arena, (size_t)thunks[i].sequence_count, sizeof(void *))};
    if (tutti_thunk_is_done(&thunks[i]) && thunks[i].start_thunk >= 0) {
      item->start = &reader->items[thunks[i].start_thunk];
      item->start->done = item;
    }
    const bool fixes = thunks[i].kind == TUTTI_THUNK_GROUP || thunks[i].kind == TUTTI_THUNK_COMMAND_BUFFER;
    for (int k = 0; k < thunks[i].sequence_count; k++)
      item->held[k] =
          read_list(reader, tutti_sequence_start(thunks, i, k), thunks[i].sequence_ends[k], is_fixed || fixes);
    item->liberty = liberty_of(reader, item, is_fixed);
    g_ptr_array_add(list, item);
  }
  return list;
}

static int by_thunk(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const tutti_fence *)a)->before, ((const tutti_fence *)b)->before);
}

tutti_outline tutti_outline_read(tutti_draft *draft, const bool *may_change) {
  tutti_arena *arena = tutti_arena_create();
  tutti_outline outline = {draft,
                           arena,
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                           g_ptr_array_new(),
                           g_array_new(FALSE, FALSE, sizeof(tutti_collective)),
                           g_array_new(FALSE, FALSE, sizeof(int)),
                           tutti_arena_new(arena, int, draft->buffers->len),
                           (int)draft->buffers->len};
  g_array_append_vals(outline.collectives, draft->plan->collectives, (guint)draft->plan->collective_count);
  for (int i = 0; i < draft->plan->collective_count; i++) g_array_append_val(outline.origins, i);
  for (int i = 0; i < outline.old_buffer_count; i++) outline.buffer_for[i] = i;
  /* A call's own item stays zeroed, which would pass for a start. */
  tutti_item *items = tutti_arena_new(arena, tutti_item, draft->thunks->len);
  for (guint i = 0; i < draft->thunks->len; i++) items[i].thunk.kind = TUTTI_THUNK_CALL;
  g_array_sort(draft->fences, by_thunk);
  const reader reader = {&outline, may_change, items,
                         tutti_arena_new(arena, tutti_liberty, (size_t)draft->plan->graph_count), &(int){0}};
  find_liberties_of_graphs(&reader);
  read_list(&reader, 0, (int)draft->thunks->len, false);
  return outline;
}

void tutti_outline_clear(tutti_outline *outline) {
  g_ptr_array_unref(outline->lists);
  g_ptr_array_unref(outline->sequences);
  g_array_unref(outline->collectives);
  g_array_unref(outline->origins);
  tutti_arena_free(outline->arena);
}

void tutti_outline_recast(const tutti_outline *outline, tutti_item *start, tutti_collective collective) {
  const int origin = g_array_index(outline->origins, int, start->thunk.start.collective);
  start->thunk.start.collective = (int)outline->collectives->len;
  g_array_append_val(outline->collectives, collective);
  g_array_append_val(outline->origins, origin);
}

uint64_t tutti_manner_of(const tutti_outline *outline, const tutti_item *start) {
  const tutti_collective *collective = tutti_collective_of(outline, start);
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  /* Nothing says that two unknown reducers are the same. */
  const int unknown = collective->reducer == TUTTI_OTHER_REDUCER ? start->thunk.start.collective : 0;
  const double choices[] = {collective->op, collective->groups, collective->reducer, unknown,
                            scale.before,   scale.after,        scale.is_mean,       collective->has_dynamic_root};
  const uint64_t manner = tutti_hash_bytes(0, choices, sizeof choices);
  const tutti_groups *pairs = collective->pairs;
  return pairs ? tutti_hash_bytes(manner, pairs->ids, (size_t)tutti_groups_total(pairs) * sizeof(int)) : manner;
}

void tutti_visit_slices(const tutti_item *item, tutti_slice_visitor *visit, void *context) {
  const tutti_thunk *thunk = &item->thunk;
  if (item->start) tutti_visit_slices(item->start, visit, context);
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++)
    visit(context, *tutti_thunk_slice(thunk, i), i >= thunk->input_count);
  for (int k = 0; k < thunk->sequence_count; k++)
    for (guint i = 0; i < item->held[k]->len; i++) tutti_visit_slices(item->held[k]->pdata[i], visit, context);
}
