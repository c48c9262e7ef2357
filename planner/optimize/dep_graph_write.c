/* Writes a dependency graph back to its plan builder. */
#include "planner/analysis/call_graph_info.h"
#include "planner/optimize/dep_graph.h"

typedef struct usage {
  bool was_used, is_used;
  int64_t executions;
} usage;

static void count_start(usage *usage, int64_t runs) {
  usage->is_used = true;
  usage->executions = tutti_add_executions(usage->executions, runs, 1);
}

static void rename_buffers(const tutti_dep_graph *graph, tutti_slice *slices, int count) {
  for (int i = 0; i < count; i++) slices[i].buffer = tutti_buffer_for(graph, slices[i].buffer);
}

static void write_list(const tutti_dep_graph *graph, const GPtrArray *list, int64_t runs, usage *usages) {
  tutti_plan_builder *builder = graph->builder;
  for (guint i = 0; i < list->len; i++) {
    tutti_dep_node *node = list->pdata[i];
    const tutti_thunk *thunk = node->thunk;
    if (node->is_dropped) continue;
    node->position = (int)builder->thunks->len;
    if (node->is_control_dep) {
      const tutti_control_dep control_dep = {node->position, thunk->input_count, thunk->output_count, thunk->inputs};
      rename_buffers(graph, tutti_plan_builder_add_control_dep(builder, control_dep)->slices, control_dep.count);
      continue;
    }
    tutti_thunk *copy = tutti_plan_builder_add_copy(builder, thunk);
    rename_buffers(graph, copy->inputs, copy->input_count);
    rename_buffers(graph, copy->outputs, copy->output_count);
    if (node->start) copy->start_thunk = node->start->position;
    if (thunk->kind == TUTTI_THUNK_START) count_start(&usages[thunk->start.collective], runs);
    for (int k = 0; k < thunk->sequence_count; k++) {
      write_list(graph, node->bodies[k],
                 thunk->kind == TUTTI_THUNK_WHILE ? tutti_add_executions(0, runs, thunk->most_trips) : runs, usages);
      tutti_plan_builder_thunk(builder, node->position)->sequence_ends[k] = (int)builder->thunks->len;
    }
  }
}

static int by_original(gconstpointer a, gconstpointer b, gpointer originals) {
  return TUTTI_COMPARE(((const int *)originals)[*(const int *)a], ((const int *)originals)[*(const int *)b]);
}

/* Keeps the collectives that are still used. It also keeps those that never had a start, such as ones that became
 * copies. */
static void write_collectives(const tutti_dep_graph *graph, const usage *usages) {
  tutti_plan *plan = graph->builder->plan;
  g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(int));
  g_autofree int *new_index = g_new0(int, graph->collectives->len + 1);
  for (int i = 0; i < (int)graph->collectives->len; i++)
    if (usages[i].is_used || (i < plan->collective_count && !usages[i].was_used)) g_array_append_val(kept, i);
  g_array_sort_with_data(kept, by_original, graph->originals->data);
  tutti_collective *collectives = tutti_arena_new(plan->arena, tutti_collective, kept->len);
  for (guint i = 0; i < kept->len; i++) {
    const int old = g_array_index(kept, int, i);
    new_index[old] = (int)i;
    collectives[i] = g_array_index(graph->collectives, tutti_collective, old);
    if (usages[old].is_used) collectives[i].executions = usages[old].executions;
  }
  plan->collectives = collectives;
  plan->collective_count = (int)kept->len;
  for (int i = 0; i < (int)graph->builder->thunks->len; i++) {
    tutti_thunk *thunk = tutti_plan_builder_thunk(graph->builder, i);
    if (thunk->kind == TUTTI_THUNK_START) thunk->start.collective = new_index[thunk->start.collective];
  }
}

void tutti_dep_graph_write(const tutti_dep_graph *graph) {
  g_autofree usage *usages = g_new0(usage, graph->collectives->len + 1);
  for (int i = 0; i < (int)graph->source->thunks->len; i++) {
    const tutti_thunk *thunk = tutti_plan_builder_thunk(graph->source, i);
    if (thunk->kind == TUTTI_THUNK_START) usages[thunk->start.collective].was_used = true;
  }
  write_list(graph, graph->lists->pdata[0], 1, usages);
  write_collectives(graph, usages);
}
