/* Builds the dependency graph from a plan builder's thunks. */
#include "planner/optimize/dep_graph.h"

#include "base/hash.h"

typedef struct reader {
  tutti_dep_graph *graph;
  const bool *may_change;
  tutti_dep_node *nodes; /* By thunk. That of an inlined call is empty. */
  tutti_mobility *callee_mobility;
  int *control_deps_read;
} reader;

/* Returns the most restrictive mobility of the op and of everything that it calls. */
static tutti_mobility mobility_of_op(const reader *reader, const tutti_compute_op *op) {
  const tutti_span *effect = tutti_compute_op_attribute(op, "custom_call_has_side_effect");
  if (effect && !tutti_span_is(*effect, "false")) return TUTTI_BARRIER;
  const bool is_placeholder = tutti_compute_op_is(op, TUTTI_OPCODE_COMPUTE);
  tutti_mobility mobility = tutti_compute_op_is_pure(op) && !is_placeholder ? TUTTI_PURE : TUTTI_MOVABLE;
  for (int i = 0; i < op->callee_count; i++) mobility = MAX(mobility, reader->callee_mobility[op->callees[i]->index]);
  return mobility;
}

/* The plan lists callees before their callers, so one pass is enough. */
static void find_callee_mobility(const reader *reader) {
  const tutti_plan *plan = reader->graph->builder->plan;
  for (int i = 0; i < plan->graph_count; i++)
    for (int k = 0; k < plan->graphs[i]->op_count; k++) {
      const tutti_mobility mobility = mobility_of_op(reader, &plan->graphs[i]->ops[k]);
      reader->callee_mobility[i] = MAX(reader->callee_mobility[i], mobility);
    }
}

static tutti_mobility mobility_of(const reader *reader, const tutti_dep_node *node, bool is_fixed) {
  const tutti_thunk *thunk = node->thunk;
  if (tutti_thunk_is_transfer(thunk) || thunk->kind == TUTTI_THUNK_HOST || thunk->awaits_event) return TUTTI_BARRIER;
  if (node->start) return node->start->mobility;
  if (thunk->kind == TUTTI_THUNK_START)
    return !is_fixed && reader->may_change[tutti_collective_of(reader->graph, node)->groups] ? TUTTI_PURE
                                                                                             : TUTTI_BARRIER;
  if (tutti_thunk_has_compute_op(thunk)) return mobility_of_op(reader, thunk->compute_op);
  for (const tutti_dep_node *inner = node + 1; inner < reader->nodes + node->end; inner++)
    if (inner->mobility == TUTTI_BARRIER || (inner->thunk && inner->thunk->kind == TUTTI_THUNK_START))
      return TUTTI_BARRIER;
  return thunk->sequence_count ? TUTTI_MOVABLE : TUTTI_PURE;
}

static void read_control_deps(const reader *reader, int before, GPtrArray *list) {
  const tutti_plan_builder *builder = reader->graph->source;
  while (*reader->control_deps_read < (int)builder->control_deps->len &&
         tutti_plan_builder_control_dep(builder, *reader->control_deps_read)->before <= before) {
    const tutti_control_dep *control_dep = tutti_plan_builder_control_dep(builder, (*reader->control_deps_read)++);
    const tutti_thunk thunk = {.kind = TUTTI_THUNK_CALL,
                               .input_count = control_dep->count,
                               .output_count = control_dep->written_count,
                               .inputs = control_dep->slices,
                               .outputs = control_dep->slices};
    const tutti_dep_node node = {tutti_arena_copy(reader->graph->arena, &thunk, 1, sizeof thunk), before, before,
                                 .mobility = TUTTI_MOVABLE, .is_control_dep = true};
    g_ptr_array_add(list, tutti_arena_copy(reader->graph->arena, &node, 1, sizeof node));
  }
}

static bool is_inlined(const tutti_thunk *thunk) { return thunk->kind == TUTTI_THUNK_CALL && !thunk->awaits_event; }

/* `is_fixed` is true inside a group or a command buffer, whose thunks must not be reordered. */
static GPtrArray *read_list(const reader *reader, int first, int end, bool is_fixed) {
  const tutti_thunk *thunks = (const tutti_thunk *)reader->graph->source->thunks->data;
  GPtrArray *list = g_ptr_array_new();
  g_ptr_array_add(reader->graph->lists, list);
  if (!is_fixed) g_ptr_array_add(reader->graph->sequences, list);
  for (int i = first; i < end; i = is_inlined(&thunks[i]) ? i + 1 : tutti_thunk_after(thunks, i)) {
    read_control_deps(reader, i, list);
    if (is_inlined(&thunks[i])) continue;
    tutti_dep_node *node = &reader->nodes[i];
    *node = (tutti_dep_node){&thunks[i], i, .end = tutti_thunk_after(thunks, i)};
    if (thunks[i].sequence_count)
      node->bodies = tutti_arena_alloc(reader->graph->arena, (size_t)thunks[i].sequence_count, sizeof(void *));
    if (tutti_thunk_is_done(&thunks[i]) && thunks[i].start_thunk >= 0) {
      node->start = &reader->nodes[thunks[i].start_thunk];
      node->start->done = node;
    }
    const bool fixes = thunks[i].kind == TUTTI_THUNK_GROUP || thunks[i].kind == TUTTI_THUNK_COMMAND_BUFFER;
    for (int k = 0; k < thunks[i].sequence_count; k++)
      node->bodies[k] =
          read_list(reader, tutti_sequence_start(thunks, i, k), thunks[i].sequence_ends[k], is_fixed || fixes);
    node->mobility = mobility_of(reader, node, is_fixed);
    g_ptr_array_add(list, node);
  }
  return list;
}

static int by_thunk(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const tutti_control_dep *)a)->before, ((const tutti_control_dep *)b)->before);
}

tutti_dep_graph tutti_dep_graph_read(const tutti_plan_builder *source, tutti_plan_builder *builder,
                                     const bool *may_change) {
  tutti_arena *arena = tutti_arena_create();
  tutti_dep_graph graph = {source,
                           builder,
                           arena,
                           g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                           g_ptr_array_new(),
                           g_array_new(FALSE, FALSE, sizeof(tutti_collective)),
                           g_array_new(FALSE, FALSE, sizeof(int)),
                           tutti_arena_new(arena, int, builder->buffers->len),
                           (int)builder->buffers->len,
                           tutti_arena_new(arena, tutti_access_history, builder->buffers->len)};
  g_array_append_vals(graph.collectives, builder->plan->collectives, (guint)builder->plan->collective_count);
  for (int i = 0; i < builder->plan->collective_count; i++) g_array_append_val(graph.originals, i);
  for (int i = 0; i < graph.old_buffer_count; i++) graph.buffer_for[i] = i;
  tutti_dep_node *nodes = tutti_arena_new(arena, tutti_dep_node, source->thunks->len);
  g_array_sort(source->control_deps, by_thunk);
  const reader reader = {&graph, may_change, nodes,
                         tutti_arena_new(arena, tutti_mobility, (size_t)builder->plan->graph_count), &(int){0}};
  find_callee_mobility(&reader);
  read_list(&reader, 0, (int)source->thunks->len, false);
  return graph;
}

void tutti_dep_graph_clear(tutti_dep_graph *graph) {
  g_ptr_array_unref(graph->lists);
  g_ptr_array_unref(graph->sequences);
  g_array_unref(graph->collectives);
  g_array_unref(graph->originals);
  tutti_arena_free(graph->arena);
}

tutti_thunk *tutti_edit_thunk(const tutti_dep_graph *graph, tutti_dep_node *node) {
  tutti_thunk *thunk = tutti_arena_copy(graph->arena, node->thunk, 1, sizeof *thunk);
  thunk->inputs = tutti_arena_copy(graph->arena, thunk->inputs, (size_t)thunk->input_count, sizeof(tutti_slice));
  thunk->outputs = tutti_arena_copy(graph->arena, thunk->outputs, (size_t)thunk->output_count, sizeof(tutti_slice));
  node->thunk = thunk;
  return thunk;
}

void tutti_dep_graph_set_collective(const tutti_dep_graph *graph, tutti_dep_node *start, tutti_collective collective) {
  const int original = g_array_index(graph->originals, int, start->thunk->start.collective);
  tutti_edit_thunk(graph, start)->start.collective = (int)graph->collectives->len;
  g_array_append_val(graph->collectives, collective);
  g_array_append_val(graph->originals, original);
}

uint64_t tutti_op_key(const tutti_dep_graph *graph, const tutti_dep_node *start) {
  const tutti_collective *collective = tutti_collective_of(graph, start);
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  /* Two unrecognised reducers may differ, so each gets its own key. */
  const int unknown = collective->reducer == TUTTI_OTHER_REDUCER ? start->thunk->start.collective : 0;
  const double fields[] = {collective->op, collective->groups, collective->reducer, unknown,
                           scale.before,   scale.after,        scale.is_mean,       collective->has_dynamic_root};
  const uint64_t key = tutti_hash_bytes(0, fields, sizeof fields);
  const tutti_groups *pairs = collective->pairs;
  return pairs ? tutti_hash_bytes(key, pairs->ids, (size_t)tutti_groups_total(pairs) * sizeof(int)) : key;
}

void tutti_visit_slices(const tutti_dep_node *node, tutti_slice_visitor *visit, void *context) {
  const tutti_thunk *thunk = node->thunk;
  if (node->start) tutti_visit_slices(node->start, visit, context);
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++)
    visit(context, *tutti_thunk_slice(thunk, i), i >= thunk->input_count);
  for (int k = 0; k < thunk->sequence_count; k++)
    for (guint i = 0; i < node->bodies[k]->len; i++) tutti_visit_slices(node->bodies[k]->pdata[i], visit, context);
}
