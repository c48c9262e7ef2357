/* Compute ops and graphs in the plan file. */
#ifndef TUTTI_THUNKS_FILE_COMPUTE_OP_FILE_H
#define TUTTI_THUNKS_FILE_COMPUTE_OP_FILE_H

#include "base/json/json.h"
#include "thunks/compute_op.h"

/* Adds all but the name to `json`. */
void tutti_compute_op_describe(json_t *json, const tutti_compute_op *op);
json_t *tutti_graph_to_json(const tutti_compute_graph *graph);

/* The graphs that an op may call. */
typedef struct tutti_graphs {
  const tutti_compute_graph *const *each;
  int count;
} tutti_graphs;

/* Reads a thunk's own op. The caller sets its name. */
TUTTI_MUST_USE tutti_error *tutti_compute_op_read(tutti_node node, tutti_arena *arena, tutti_graphs callable,
                                                  tutti_compute_op *op);
/* A graph may call only earlier graphs. */
TUTTI_MUST_USE tutti_error *tutti_graph_read(tutti_node node, tutti_arena *arena, tutti_graphs earlier,
                                             const tutti_compute_graph **out_graph);

#endif
