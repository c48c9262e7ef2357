/* Dead code elimination. It keeps the backward slice of the plan's inputs and outputs, and of every node that is not
 * pure. */
#include "planner/optimize/passes.h"
#include "thunks/def_use.h"

int tutti_eliminate_dead_code(const tutti_dep_graph *graph) {
  const int buffers = (int)graph->builder->buffers->len;
  g_autoptr(GPtrArray) nodes = g_ptr_array_new();
  for (guint list = 0; list < graph->lists->len; list++) {
    const GPtrArray *all = graph->lists->pdata[list];
    for (tutti_dep_node **node = (tutti_dep_node **)all->pdata; node < (tutti_dep_node **)all->pdata + all->len; node++)
      if (!(*node)->is_dropped && (*node)->thunk->kind != TUTTI_THUNK_DONE) g_ptr_array_add(nodes, *node);
  }
  g_auto(tutti_def_use) slice = tutti_def_use_create((int)nodes->len, buffers);
  for (int i = 0; i < (int)nodes->len; i++) {
    tutti_def_use_add_outputs(&slice, tutti_dep_node_at(nodes, i)->thunk, i);
    if (tutti_dep_node_at(nodes, i)->mobility != TUTTI_PURE) tutti_def_use_reach(&slice, i);
  }
  for (int buffer = 0; buffer < buffers; buffer++)
    if (tutti_plan_builder_buffer(graph->builder, buffer)->allocation != TUTTI_TEMPORARY)
      tutti_def_use_need(&slice, tutti_buffer_for(graph, buffer));
  for (int i; (i = tutti_def_use_next(&slice)) >= 0;) {
    const tutti_thunk *thunk = tutti_dep_node_at(nodes, i)->thunk;
    for (int k = 0; k < thunk->input_count; k++)
      tutti_def_use_need(&slice, tutti_buffer_for(graph, thunk->inputs[k].buffer));
  }
  int dropped = 0;
  for (int i = 0; i < (int)nodes->len; i++) {
    tutti_dep_node *node = tutti_dep_node_at(nodes, i);
    if (tutti_is_movable_start(node)) dropped += node->done->is_dropped = !slice.is_reached[i];
    node->is_dropped = !slice.is_reached[i];
  }
  return dropped;
}
