/* Finds the dependencies within a list. A node depends on the last writer of every buffer that it accesses, and on the
 * later readers of every buffer that it writes. A collective also depends on the last barrier.
 * The wait for an event names no buffer, so every node depends on the last one. */
#include "planner/optimize/dep_graph.h"

typedef struct dep_finder {
  tutti_arena *arena;
  tutti_access_history *histories;
  GPtrArray *touched; /* The histories that are not empty. */
  GPtrArray *deps;
  tutti_dep_node *node;
} dep_finder;

static void add_dep(const dep_finder *dep_finder, tutti_dep_node *other) {
  const GPtrArray *deps = dep_finder->deps;
  if (other && other != dep_finder->node && (!deps->len || deps->pdata[deps->len - 1] != other))
    g_ptr_array_add(dep_finder->deps, other);
}

static void record_access(void *context, tutti_slice slice, bool writes) {
  const dep_finder *dep_finder = context;
  tutti_access_history *past = &dep_finder->histories[slice.buffer];
  if (!past->writer && !past->readers) g_ptr_array_add(dep_finder->touched, past);
  add_dep(dep_finder, past->writer);
  for (const GSList *reader = past->readers; writes && reader; reader = reader->next) add_dep(dep_finder, reader->data);
  if (writes)
    *past = (tutti_access_history){dep_finder->node, NULL};
  else
    past->readers = tutti_arena_copy(dep_finder->arena, &(GSList){dep_finder->node, past->readers}, 1, sizeof(GSList));
}

void tutti_find_deps(const tutti_dep_graph *graph, GPtrArray *list) {
  g_autoptr(tutti_arena) scratch = tutti_arena_create();
  g_autoptr(GPtrArray) touched = g_ptr_array_new(), deps = g_ptr_array_new();
  tutti_dep_node *barrier = NULL, *wait = NULL;
  int count = 0;
  for (guint i = 0; i < list->len; i++) {
    tutti_dep_node *node = list->pdata[i];
    if (node->is_dropped) continue;
    dep_finder dep_finder = {scratch, graph->histories, touched, deps, node};
    g_ptr_array_set_size(deps, 0);
    tutti_visit_slices(node, record_access, &dep_finder);
    if (tutti_is_movable_start(node) || tutti_is_movable_done(node)) add_dep(&dep_finder, barrier);
    add_dep(&dep_finder, wait);
    if (node->mobility == TUTTI_BARRIER) barrier = node;
    if (node->thunk->awaits_event) wait = node;
    node->deps = tutti_arena_copy(graph->arena, deps->pdata, deps->len, sizeof(void *));
    node->dep_count = (int)deps->len;
    list->pdata[node->position = count++] = node;
  }
  g_ptr_array_set_size(list, count);
  for (guint i = 0; i < touched->len; i++) *(tutti_access_history *)touched->pdata[i] = (tutti_access_history){0};
}
