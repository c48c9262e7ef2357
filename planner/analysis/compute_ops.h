/* Converts instructions to compute ops. These share the module's shapes and text, so their arena must retain the
 * module's. */
#ifndef TUTTI_PLANNER_ANALYSIS_COMPUTE_OPS_H
#define TUTTI_PLANNER_ANALYSIS_COMPUTE_OPS_H

#include "hlo_json/module.h"
#include "thunks/compute_op.h"

typedef struct tutti_op_converter {
  tutti_arena *arena;
  GPtrArray *graphs;                    /* The graphs converted so far, callees first. */
  const tutti_compute_graph **graph_of; /* By computation index. */
  tutti_hash_set shared;                /* The ops of tutti_shared_op_of(). */
} tutti_op_converter;

tutti_op_converter tutti_op_converter_init(const tutti_module *module, tutti_arena *arena);
void tutti_op_converter_clear(tutti_op_converter *ops);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_op_converter, tutti_op_converter_clear)

/* Returns a new op, which the caller may change. */
tutti_compute_op *tutti_compute_op_of(tutti_op_converter *ops, const tutti_instruction *instruction);
/* Instructions that differ only in their names, their metadata and the values that they read may get the same op. */
const tutti_compute_op *tutti_shared_op_of(tutti_op_converter *ops, const tutti_instruction *instruction);

#endif
