/* The bytes that one kernel reads from device memory and writes to it. */
#ifndef TUTTI_COST_MODEL_COMPUTE_MEMORY_TRAFFIC_H
#define TUTTI_COST_MODEL_COMPUTE_MEMORY_TRAFFIC_H

#include "thunks/compute_op.h"

/* With or without tiles, it only gives memory another shape. */
static inline bool tutti_term_is_bitcast(const tutti_term *term) {
  return tutti_term_is(term, TUTTI_OPCODE_BITCAST) || tutti_term_is(term, TUTTI_OPCODE_BITCAST_OF_TILES);
}

double tutti_term_traffic(const tutti_term *term);

/* The parts of that for a term that is no fusion. A slice reads only what it gives, and an update in place touches
 * only what it changes. */
double tutti_bytes_read(const tutti_term *term, int operand);
double tutti_bytes_written(const tutti_term *term);

#endif
