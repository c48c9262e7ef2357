/* The roofline model. A kernel takes its launch time plus the longer of its arithmetic and its memory traffic. */
#ifndef TUTTI_COST_MODEL_COMPUTE_ROOFLINE_H
#define TUTTI_COST_MODEL_COMPUTE_ROOFLINE_H

#include "cost_model/topology/topology.h"
#include "thunks/plan.h"

/* Returns the cost with its time filled in. `type` is the operand type of its FLOPs. */
tutti_compute_cost tutti_roofline(const tutti_topology *topology, tutti_compute_cost compute_cost, tutti_type type);

/* The time that packing adds to a collective: one copy in and one copy out, with no extra launch. */
double tutti_packing_us(const tutti_topology *topology, int64_t bytes);

/* Prices an op that runs as one kernel. A nonzero `operand_type` overrides the type of its matmuls. It fails only if
 * the op states an invalid cost. */
TUTTI_MUST_USE tutti_error *tutti_price_compute_op(const tutti_topology *topology, const tutti_compute_op *op,
                                                   tutti_type operand_type, tutti_compute_cost *out_compute_cost);

#endif
