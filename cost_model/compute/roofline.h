/* The time of a kernel: its launch, and the longer of its arithmetic and its memory traffic. */
#ifndef TUTTI_COST_MODEL_COMPUTE_ROOFLINE_H
#define TUTTI_COST_MODEL_COMPUTE_ROOFLINE_H

#include "cost_model/topology/topology.h"
#include "thunks/plan.h"

/* Fills in the effort's time. `type` is that of the operands of its FLOPs. */
tutti_compute_cost tutti_roofline(const tutti_topology *topology, tutti_compute_cost compute_cost, tutti_type type);

/* What packing adds to a collective of that many bytes: a copy in and a copy out, within its own launch. */
double tutti_packing_us(const tutti_topology *topology, int64_t bytes);

/* The effort of a term that is one kernel. Unless `operand_type` is 0, its products are of that type, whatever its
 * operands are. It fails only if the term states a figure that is none. */
TUTTI_MUST_USE tutti_error *tutti_price_compute_op(const tutti_topology *topology, const tutti_compute_op *op,
                                                   tutti_type operand_type, tutti_compute_cost *out_compute_cost);

#endif
