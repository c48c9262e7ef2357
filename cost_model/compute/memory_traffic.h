/* The bytes that one kernel reads from device memory and writes to it. */
#ifndef TUTTI_COST_MODEL_COMPUTE_MEMORY_TRAFFIC_H
#define TUTTI_COST_MODEL_COMPUTE_MEMORY_TRAFFIC_H

#include "thunks/compute_op.h"

/* With or without tiles, it only gives memory another shape. */
static inline bool tutti_compute_op_is_bitcast(const tutti_compute_op *op) {
  return tutti_compute_op_is(op, TUTTI_OPCODE_BITCAST) || tutti_compute_op_is(op, TUTTI_OPCODE_BITCAST_OF_TILES);
}

double tutti_compute_op_traffic(const tutti_compute_op *op);

/* The parts of that for a term that is no fusion. A slice reads only what it gives, and an update in place touches
 * only what it changes. */
double tutti_bytes_read(const tutti_compute_op *op, int operand);
double tutti_bytes_written(const tutti_compute_op *op);

#endif
