/* The bytes that one kernel reads from device memory and writes to it. */
#ifndef TUTTI_COST_MODEL_COMPUTE_MEMORY_TRAFFIC_H
#define TUTTI_COST_MODEL_COMPUTE_MEMORY_TRAFFIC_H

#include "thunks/compute_op.h"

/* A bitcast, tiled or not. It moves no data. */
static inline bool tutti_compute_op_is_bitcast(const tutti_compute_op *op) {
  return tutti_compute_op_is(op, TUTTI_OPCODE_BITCAST) || tutti_compute_op_is(op, TUTTI_OPCODE_BITCAST_OF_TILES);
}

double tutti_compute_op_traffic(const tutti_compute_op *op);

/* The reads and writes of an op that is not a fusion. A slice reads only its result, and an in-place update touches
 * only the updated part. */
double tutti_bytes_read(const tutti_compute_op *op, int operand);
double tutti_bytes_written(const tutti_compute_op *op);

#endif
