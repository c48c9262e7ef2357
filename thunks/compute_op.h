/* The body of a compute thunk: ordinary operations, with their shapes and attributes, as plain data. */
#ifndef TUTTI_THUNKS_COMPUTE_OP_H
#define TUTTI_THUNKS_COMPUTE_OP_H

#include "base/hlo/attribute.h"
#include "base/hlo/opcode.h"
#include "base/hlo/shape.h"
#include "base/names.h"

typedef struct tutti_compute_graph tutti_compute_graph;

/* One operation. Nothing says that it is well formed until something compiles it. */
typedef struct tutti_compute_op {
  const char *name, *opcode;
  const tutti_shape *shape;
  int operand_count, attribute_count, callee_count;
  int number; /* Of a parameter, or the index of a get-tuple-element. */
  const tutti_shape *const *operand_shapes;
  const int *operands; /* Earlier terms of its graph. Those of a thunk's own term are the thunk's inputs. */
  const tutti_attribute *attributes;
  const tutti_compute_graph *const *callees;
  const void *data; /* Of a constant array: row-major, or NULL if the program left the values out. */
  tutti_opcode code;
} tutti_compute_op;

/* What a fusion or a reducer computes. */
struct tutti_compute_graph {
  const char *name;
  int index; /* In the plan's graphs, where callees come first. */
  int depth; /* Of the calls below it. */
  int op_count, root;
  const tutti_compute_op *ops;
};

static inline bool tutti_compute_op_is(const tutti_compute_op *op, tutti_opcode code) { return op->code == code; }
static inline const tutti_span *tutti_compute_op_attribute(const tutti_compute_op *op, const char *name) {
  return tutti_attribute_find(op->attributes, op->attribute_count, name);
}
/* An absent number is 0. */
TUTTI_MUST_USE static inline tutti_error *tutti_compute_op_int(const tutti_compute_op *op, const char *name,
                                                               int64_t most, int64_t *out_number) {
  *out_number = 0;
  return tutti_within(tutti_attribute_int(tutti_compute_op_attribute(op, name), NULL, 0, most, out_number), name);
}
TUTTI_MUST_USE static inline tutti_error *tutti_compute_op_dimensions(const tutti_compute_op *op, const char *name,
                                                                      int rank, tutti_dims *out_list) {
  return tutti_attribute_dimensions(tutti_compute_op_attribute(op, name), NULL, name, rank, out_list);
}

/* Whether equal operands give equal results, and nothing else comes of it. Its callees are not looked at. */
bool tutti_compute_op_is_pure(const tutti_compute_op *op);
/* Equal for terms that compute the same, whatever they are called. `of_graphs` remembers, by index, and begins as
 * zeros. */
uint64_t tutti_compute_op_digest(const tutti_compute_op *op, uint64_t *of_graphs);

#endif
