/* A plan's thunks before buffer assignment. Here a slice's offset is relative to its buffer, not to an allocation. */
#ifndef TUTTI_PLANNER_BUFFERS_PLAN_BUILDER_H
#define TUTTI_PLANNER_BUFFERS_PLAN_BUILDER_H

#include "thunks/liveness.h"

enum { TUTTI_TEMPORARY = -1 };

typedef struct tutti_logical_buffer {
  int64_t size;
  int allocation; /* Its own allocation, if it is a port or must persist between executions. Else TUTTI_TEMPORARY. */
  bool is_on_host;
} tutti_logical_buffer;

/* A control dependency: an order that the program requires, though no data flow implies it. It is not a thunk, but the
 * optimizer treats it as one that reads all its slices and writes the first `written_count`. */
typedef struct tutti_control_dep {
  int before; /* The index of the thunk that it precedes. */
  int count, written_count;
  tutti_slice *slices;
} tutti_control_dep;

typedef struct tutti_plan_builder {
  tutti_plan *plan;
  GArray *thunks, *buffers, *allocations, *control_deps;
  bool is_coalesced;
  bool is_compiled; /* The module is scheduled and has fusions, so XLA's rules for buffers apply. */
} tutti_plan_builder;

tutti_plan_builder tutti_plan_builder_begin(tutti_plan *plan);
/* These make a builder with the buffers of `source`, and with its thunks or with none. Its plan is derived from that of
 * `source`, and the caller frees it. */
tutti_plan_builder tutti_plan_builder_copy(const tutti_plan_builder *source);
tutti_plan_builder tutti_plan_builder_copy_buffers(const tutti_plan_builder *source);
/* Moves the thunks into the plan. */
void tutti_plan_builder_finish(tutti_plan_builder *builder);
void tutti_plan_builder_clear(tutti_plan_builder *builder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_plan_builder, tutti_plan_builder_clear)

static inline tutti_thunk *tutti_plan_builder_thunk(const tutti_plan_builder *builder, int index) {
  return &g_array_index(builder->thunks, tutti_thunk, index);
}
static inline tutti_logical_buffer *tutti_plan_builder_buffer(const tutti_plan_builder *builder, int index) {
  return &g_array_index(builder->buffers, tutti_logical_buffer, index);
}

static inline tutti_control_dep *tutti_plan_builder_control_dep(const tutti_plan_builder *builder, int index) {
  return &g_array_index(builder->control_deps, tutti_control_dep, index);
}

/* Adds a temporary, and returns a slice that covers it. */
tutti_slice tutti_plan_builder_add_buffer(tutti_plan_builder *builder, int64_t size);
/* Gives a buffer its own allocation, and returns that. */
int tutti_plan_builder_pin(tutti_plan_builder *builder, int buffer);
/* Appends a thunk. The pointer is valid until the next one is added. `name` must live as long as the plan. */
tutti_thunk *tutti_plan_builder_add(tutti_plan_builder *builder, tutti_thunk_kind kind, const char *name,
                                    const tutti_slice *inputs, int input_count, const tutti_slice *outputs,
                                    int output_count);
/* These append a copy that has its own slices. */
tutti_thunk *tutti_plan_builder_add_copy(tutti_plan_builder *builder, const tutti_thunk *thunk);
tutti_control_dep *tutti_plan_builder_add_control_dep(tutti_plan_builder *builder, tutti_control_dep control_dep);
/* Updates the references between thunks after they have moved. new_index[i] is the new index of thunk i, or of its
 * successor if it was removed. */
void tutti_plan_builder_renumber(tutti_plan_builder *builder, const int *new_index);

/* The plan's ports must be set. An input that no output aliases is never dead, since a run must not write it. */
tutti_liveness tutti_plan_builder_liveness(const tutti_plan_builder *builder);

/* coalesce.c: removes unnecessary copies. Afterwards a buffer may hold several values, one after another. */
void tutti_coalesce_buffers(tutti_plan_builder *builder);

#endif
