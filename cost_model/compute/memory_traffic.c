/* Counts the bytes that an op or a fusion reads and writes. */
#include "cost_model/compute/memory_traffic.h"

#include "cost_model/compute/flops.h"

static double bytes_of(const tutti_shape *shape) {
  double bytes = tutti_shape_is_array(shape) ? (double)shape->bytes : 0;
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++) bytes += bytes_of(shape->members[i]);
  return bytes;
}

static bool updates_slice(const tutti_compute_op *op) {
  return op->operand_count > 1 && tutti_compute_op_is(op, TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE);
}

double tutti_bytes_read(const tutti_compute_op *op, int operand) {
  const double whole = bytes_of(op->operand_shapes[operand]);
  if (operand > 0) return whole;
  if (tutti_compute_op_is(op, TUTTI_OPCODE_SLICE) || tutti_compute_op_is(op, TUTTI_OPCODE_DYNAMIC_SLICE) ||
      tutti_compute_op_is(op, TUTTI_OPCODE_GATHER))
    return MIN(whole, bytes_of(op->shape));
  return updates_slice(op) ? 0 : whole;
}

/* A library call's workspace is its last result, a byte array. It seldom touches much of it. */
static double workspace_bytes(const tutti_compute_op *op) {
  if (!tutti_shape_is_tuple(op->shape) || op->shape->rank < 2 || !tutti_compute_op_is(op, TUTTI_OPCODE_CUSTOM_CALL))
    return 0;
  const tutti_shape *last = op->shape->members[op->shape->rank - 1];
  return (last->type == TUTTI_S8 || last->type == TUTTI_U8) && last->rank == 1 ? (double)last->bytes : 0;
}

double tutti_bytes_written(const tutti_compute_op *op) {
  return updates_slice(op) ? bytes_of(op->operand_shapes[1]) : bytes_of(op->shape) - workspace_bytes(op);
}

static const tutti_compute_op *skip_bitcasts(const tutti_compute_graph *graph, int index) {
  while (graph->ops[index].operand_count && tutti_compute_op_is_bitcast(&graph->ops[index]))
    index = graph->ops[index].operands[0];
  return &graph->ops[index];
}

static double fusion_writes(const tutti_compute_graph *graph) {
  const tutti_compute_op *root = skip_bitcasts(graph, graph->root);
  if (!tutti_compute_op_is(root, TUTTI_OPCODE_TUPLE)) return tutti_bytes_written(root);
  double bytes = 0;
  for (int i = 0; i < root->operand_count; i++) bytes += tutti_bytes_written(skip_bitcasts(graph, root->operands[i]));
  return bytes;
}

/* Walks back from the root, and propagates the fraction of each operand that is read. */
static double fusion_reads(const tutti_compute_graph *graph) {
  g_autofree double *shares = g_new0(double, graph->op_count);
  double bytes = 0;
  shares[graph->root] = 1;
  for (int i = graph->op_count - 1; i >= 0; i--) {
    const tutti_compute_op *op = &graph->ops[i];
    const double share = MIN(shares[i], 1);
    if (tutti_compute_op_is(op, TUTTI_OPCODE_PARAMETER)) bytes += share * bytes_of(op->shape);
    for (int k = 0; k < op->operand_count; k++)
      shares[op->operands[k]] += share * tutti_bytes_read(op, k) / MAX(bytes_of(op->operand_shapes[k]), 1);
  }
  return bytes;
}

double tutti_compute_op_traffic(const tutti_compute_op *op) {
  if (op->callee_count && tutti_compute_op_is(op, TUTTI_OPCODE_FUSION))
    return fusion_reads(op->callees[0]) + fusion_writes(op->callees[0]);
  double bytes = tutti_bytes_written(op);
  for (int i = 0; i < op->operand_count; i++) bytes += tutti_bytes_read(op, i);
  return bytes;
}
