#include "cost_model/compute/memory_traffic.h"

#include "cost_model/compute/flops.h"

static double bytes_of(const tutti_shape *shape) {
  double bytes = tutti_shape_is_array(shape) ? (double)shape->bytes : 0;
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++) bytes += bytes_of(shape->members[i]);
  return bytes;
}

static bool updates_slice(const tutti_term *term) {
  return term->operand_count > 1 && tutti_term_is(term, TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE);
}

double tutti_bytes_read(const tutti_term *term, int operand) {
  const double whole = bytes_of(term->operand_shapes[operand]);
  if (operand > 0) return whole;
  if (tutti_term_is(term, TUTTI_OPCODE_SLICE) || tutti_term_is(term, TUTTI_OPCODE_DYNAMIC_SLICE) ||
      tutti_term_is(term, TUTTI_OPCODE_GATHER))
    return MIN(whole, bytes_of(term->shape));
  return updates_slice(term) ? 0 : whole;
}

/* Libraries get their workspace as a last result of plain bytes, and seldom touch much of it. */
static double workspace_bytes(const tutti_term *term) {
  if (!tutti_shape_is_tuple(term->shape) || term->shape->rank < 2 || !tutti_term_is(term, TUTTI_OPCODE_CUSTOM_CALL))
    return 0;
  const tutti_shape *last = term->shape->members[term->shape->rank - 1];
  return (last->type == TUTTI_S8 || last->type == TUTTI_U8) && last->rank == 1 ? (double)last->bytes : 0;
}

double tutti_bytes_written(const tutti_term *term) {
  return updates_slice(term) ? bytes_of(term->operand_shapes[1]) : bytes_of(term->shape) - workspace_bytes(term);
}

static const tutti_term *behind_bitcasts(const tutti_graph *graph, int index) {
  while (graph->terms[index].operand_count && tutti_term_is_bitcast(&graph->terms[index]))
    index = graph->terms[index].operands[0];
  return &graph->terms[index];
}

static double fusion_writes(const tutti_graph *graph) {
  const tutti_term *root = behind_bitcasts(graph, graph->root);
  if (!tutti_term_is(root, TUTTI_OPCODE_TUPLE)) return tutti_bytes_written(root);
  double bytes = 0;
  for (int i = 0; i < root->operand_count; i++) bytes += tutti_bytes_written(behind_bitcasts(graph, root->operands[i]));
  return bytes;
}

/* From the root back, each term asks its operands for the share of them that it needs. */
static double fusion_reads(const tutti_graph *graph) {
  g_autofree double *shares = g_new0(double, graph->term_count);
  double bytes = 0;
  shares[graph->root] = 1;
  for (int i = graph->term_count - 1; i >= 0; i--) {
    const tutti_term *term = &graph->terms[i];
    const double share = MIN(shares[i], 1);
    if (tutti_term_is(term, TUTTI_OPCODE_PARAMETER)) bytes += share * bytes_of(term->shape);
    for (int k = 0; k < term->operand_count; k++)
      shares[term->operands[k]] += share * tutti_bytes_read(term, k) / MAX(bytes_of(term->operand_shapes[k]), 1);
  }
  return bytes;
}

double tutti_term_traffic(const tutti_term *term) {
  if (term->callee_count && tutti_term_is(term, TUTTI_OPCODE_FUSION))
    return fusion_reads(term->callees[0]) + fusion_writes(term->callees[0]);
  double bytes = tutti_bytes_written(term);
  for (int i = 0; i < term->operand_count; i++) bytes += tutti_bytes_read(term, i);
  return bytes;
}
