/* The optimizer's form of a program: a tree of lists of nodes, which passes can reorder within their dependencies.
 * Plain calls are inlined. */
#ifndef TUTTI_PLANNER_OPTIMIZE_DEP_GRAPH_H
#define TUTTI_PLANNER_OPTIMIZE_DEP_GRAPH_H

#include "planner/buffers/plan_builder.h"

typedef enum tutti_mobility {
  TUTTI_PURE,    /* May be moved, removed, or replaced by an equal node. */
  TUTTI_MOVABLE, /* May only be moved. */
  TUTTI_BARRIER, /* Stays in place, and no collective moves across it. */
} tutti_mobility;

typedef struct tutti_dep_node tutti_dep_node;
struct tutti_dep_node {
  const tutti_thunk *thunk;     /* To change it, call tutti_edit_thunk(). */
  int first, end;               /* Its range of thunks in the source. A new node has the range of what it replaces. */
  tutti_dep_node *start, *done; /* The start of a done, and the done of a start. */
  GPtrArray **bodies;           /* For each sequence of the thunk, its list of nodes. */
  tutti_mobility mobility;
  bool is_dropped, is_control_dep; /* A control dependency uses only the slices of `thunk`. */
  /* Its index in its list, set by tutti_find_deps(). tutti_dep_graph_write() sets it to its new thunk index. */
  int position;
  int dep_count;
  tutti_dep_node **deps; /* The nodes that must come before it. */
};

/* The last write of a buffer, and the reads since. */
typedef struct tutti_access_history {
  tutti_dep_node *writer;
  GSList *readers;
} tutti_access_history;

typedef struct tutti_dep_graph {
  const tutti_plan_builder *source;
  tutti_plan_builder *builder; /* It has no thunks until the graph is written. Passes may add buffers to it. */
  tutti_arena *arena;
  GPtrArray *lists;     /* All lists. The first is the entry computation. */
  GPtrArray *sequences; /* The lists that passes may change. */
  GArray *collectives;  /* The plan's collectives, followed by new ones. */
  GArray *originals;    /* For each collective, the original whose position it takes in the plan. */
  int *buffer_for;      /* For each original buffer, the buffer that replaces it, or itself. */
  int old_buffer_count;
  tutti_access_history *histories; /* By original buffer. Empty outside tutti_find_deps(). */
} tutti_dep_graph;

/* `builder` must have the buffers of `source`. `may_change` is indexed by group set. Collectives on a set for which it
 * is false become barriers. */
tutti_dep_graph tutti_dep_graph_read(const tutti_plan_builder *source, tutti_plan_builder *builder,
                                     const bool *may_change);
/* Gives the builder the graph's thunks, and its plan the collectives that they use. */
void tutti_dep_graph_write(const tutti_dep_graph *graph);
void tutti_dep_graph_clear(tutti_dep_graph *graph);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_dep_graph, tutti_dep_graph_clear)

static inline tutti_dep_node *tutti_dep_node_at(const GPtrArray *list, int position) { return list->pdata[position]; }
static inline const tutti_collective *tutti_collective_of(const tutti_dep_graph *graph, const tutti_dep_node *start) {
  return &g_array_index(graph->collectives, tutti_collective, start->thunk->start.collective);
}
static inline bool tutti_is_movable_start(const tutti_dep_node *node) {
  return node->thunk->kind == TUTTI_THUNK_START && node->mobility != TUTTI_BARRIER && !node->is_dropped;
}
static inline bool tutti_is_movable_done(const tutti_dep_node *node) {
  return node->thunk->kind == TUTTI_THUNK_DONE && node->mobility != TUTTI_BARRIER;
}
static inline int tutti_buffer_for(const tutti_dep_graph *graph, int buffer) {
  return buffer < graph->old_buffer_count ? graph->buffer_for[buffer] : buffer;
}
/* Gives the node its own copy of its thunk and slices, and returns that. */
tutti_thunk *tutti_edit_thunk(const tutti_dep_graph *graph, tutti_dep_node *node);
/* Adds `collective` to the graph, and makes `start` use it. */
void tutti_dep_graph_set_collective(const tutti_dep_graph *graph, tutti_dep_node *start, tutti_collective collective);
/* Returns a hash that is equal for starts that would compute the same result from the same operands. */
uint64_t tutti_op_key(const tutti_dep_graph *graph, const tutti_dep_node *start);

/* Calls `visit` for each slice that the node reads, then for each that it writes, then for those of its bodies. A done
 * also has the slices of its start. */
typedef void tutti_slice_visitor(void *context, tutti_slice slice, bool writes);
void tutti_visit_slices(const tutti_dep_node *node, tutti_slice_visitor *visit, void *context);

/* dependencies.c: removes the dropped nodes from a list, and sets the position and deps of the others. */
void tutti_find_deps(const tutti_dep_graph *graph, GPtrArray *list);

#endif
