/* The body of a compute thunk: ordinary operations, with their shapes and attributes, as plain data. */
#ifndef TUTTI_THUNKS_COMPUTE_OP_H
#define TUTTI_THUNKS_COMPUTE_OP_H

#include "base/hlo/attribute.h"
#include "base/hlo/opcode.h"
#include "base/hlo/shape.h"
#include "base/names.h"

typedef struct tutti_compute_graph tutti_compute_graph;

/* One operation. It is validated only when the evaluator compiles it. */
typedef struct tutti_compute_op {
  const char *name; /* Alike thunks may share one op, so call a thunk by its own name. */
  const char *opcode;
  const tutti_shape *shape;
  int operand_count, attribute_count, callee_count;
  int number; /* A parameter's number, or a get-tuple-element's index. */
  const tutti_shape *const *operand_shapes;
  const int *operands; /* Indices of earlier ops in its graph. A thunk's own op reads the thunk's inputs. */
  const tutti_attribute *attributes;
  const tutti_compute_graph *const *callees;
  const void *data; /* A constant's row-major values, or NULL if the dump elided them. */
  tutti_opcode code;
} tutti_compute_op;

/* What a fusion or a reducer computes. */
struct tutti_compute_graph {
  const char *name;
  int index; /* In the plan's graphs, where callees come first. */
  int depth; /* The nesting depth of its calls. */
  int op_count, root;
  const tutti_compute_op *ops;
};

static inline bool tutti_compute_op_is(const tutti_compute_op *op, tutti_opcode code) { return op->code == code; }
static inline const tutti_span *tutti_compute_op_attribute(const tutti_compute_op *op, const char *name) {
  return tutti_attribute_find(op->attributes, op->attribute_count, name);
}
/* An absent number is 0. */
TUTTI_MUST_USE static inline tutti_error *tutti_compute_op_int(const tutti_compute_op *op, const char *name,
                                                               int64_t max, int64_t *out_number) {
  *out_number = 0;
  return tutti_within(tutti_attribute_int(tutti_compute_op_attribute(op, name), NULL, 0, max, out_number), name);
}
TUTTI_MUST_USE static inline tutti_error *tutti_compute_op_dimensions(const tutti_compute_op *op, const char *name,
                                                                      int rank, tutti_dims *out_list) {
  return tutti_attribute_dimensions(tutti_compute_op_attribute(op, name), NULL, name, rank, out_list);
}

/* Whether it is deterministic and free of side effects. Its callees are not examined. */
bool tutti_compute_op_is_pure(const tutti_compute_op *op);
/* A structural hash that ignores names. `of_graphs` caches graph hashes by index, and starts as zeros. */
uint64_t tutti_compute_op_digest(const tutti_compute_op *op, uint64_t *of_graphs);

#endif
