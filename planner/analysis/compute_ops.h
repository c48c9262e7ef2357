/* From instructions to terms. These share the module's shapes and text, so their arena must retain the module's. */
#ifndef TUTTI_PLANNER_ANALYSIS_COMPUTE_OPS_H
#define TUTTI_PLANNER_ANALYSIS_COMPUTE_OPS_H

#include "hlo_json/module.h"
#include "thunks/compute_op.h"

typedef struct tutti_terms {
  tutti_arena *arena;
  GPtrArray *graphs;            /* Those that were called so far, callees first. */
  const tutti_graph **graph_of; /* By computation index. */
} tutti_terms;

tutti_terms tutti_terms_begin(const tutti_module *module, tutti_arena *arena);
void tutti_terms_clear(tutti_terms *terms);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_terms, tutti_terms_clear)

tutti_term *tutti_term_of(tutti_terms *terms, const tutti_instruction *instruction);

#endif
