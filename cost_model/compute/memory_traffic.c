/* Counts the bytes that an op or a fusion reads and writes. */
#include "cost_model/compute/memory_traffic.h"

static double bytes_of(const tutti_shape *shape) {
  double bytes = tutti_shape_is_array(shape) ? (double)shape->bytes : 0;
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++) bytes += bytes_of(shape->members[i]);
  return bytes;
}

static bool updates_slice(const tutti_compute_op *op) {
  return op->operand_count > 1 && tutti_compute_op_is(op, TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE);
}

static bool takes_slice(const tutti_compute_op *op) {
  return tutti_compute_op_is(op, TUTTI_OPCODE_SLICE) || tutti_compute_op_is(op, TUTTI_OPCODE_DYNAMIC_SLICE) ||
         tutti_compute_op_is(op, TUTTI_OPCODE_GATHER);
}

double tutti_bytes_read(const tutti_compute_op *op, int operand) {
  const double whole = bytes_of(op->operand_shapes[operand]);
  if (operand > 0) return whole;
  if (takes_slice(op)) return MIN(whole, bytes_of(op->shape));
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

/* What a fused graph writes, and the share of each parameter that it reads. */
typedef struct graph_traffic {
  double written;
  int share_count;
  double shares[]; /* By parameter number. */
} graph_traffic;

static graph_traffic *traffic_of(const tutti_compute_graph *graph, GHashTable **cache);

static bool runs_graph(const tutti_compute_op *op) {
  return op->callee_count &&
         (tutti_compute_op_is(op, TUTTI_OPCODE_FUSION) || tutti_compute_op_is(op, TUTTI_OPCODE_CALL));
}

/* Returns NULL unless the op runs a graph. Nested fusions may share one, so `cache` keeps each graph's traffic. */
static const graph_traffic *nested_traffic(const tutti_compute_op *op, GHashTable **cache) {
  if (!runs_graph(op)) return NULL;
  if (!*cache) *cache = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  graph_traffic *traffic = g_hash_table_lookup(*cache, op->callees[0]);
  if (traffic) return traffic;
  traffic = traffic_of(op->callees[0], cache);
  g_hash_table_insert(*cache, (void *)op->callees[0], traffic);
  return traffic;
}

static double written_by(const tutti_compute_op *op, GHashTable **cache) {
  const graph_traffic *nested = nested_traffic(op, cache);
  return nested ? nested->written : tutti_bytes_written(op);
}

static double share_read(const tutti_compute_op *op, const graph_traffic *nested, int operand) {
  if (nested) return operand < nested->share_count ? nested->shares[operand] : 0;
  return tutti_bytes_read(op, operand) / MAX(bytes_of(op->operand_shapes[operand]), 1);
}

static double graph_writes(const tutti_compute_graph *graph, GHashTable **cache) {
  const tutti_compute_op *root = skip_bitcasts(graph, graph->root);
  if (!tutti_compute_op_is(root, TUTTI_OPCODE_TUPLE)) return written_by(root, cache);
  double bytes = 0;
  for (int i = 0; i < root->operand_count; i++) bytes += written_by(skip_bitcasts(graph, root->operands[i]), cache);
  return bytes;
}

/* Walks back from the root, and propagates the fraction of each operand that is read. The caller frees the result. */
static graph_traffic *traffic_of(const tutti_compute_graph *graph, GHashTable **cache) {
  graph_traffic *traffic = g_malloc0(sizeof *traffic + (size_t)graph->op_count * sizeof(double));
  traffic->written = graph_writes(graph, cache);
  traffic->share_count = graph->op_count;
  g_autofree double *shares = g_new0(double, graph->op_count);
  shares[graph->root] = 1;
  for (int i = graph->op_count - 1; i >= 0; i--) {
    const tutti_compute_op *op = &graph->ops[i];
    const double share = MIN(shares[i], 1);
    if (tutti_compute_op_is(op, TUTTI_OPCODE_PARAMETER) && op->number >= 0 && op->number < graph->op_count)
      traffic->shares[op->number] = share;
    const graph_traffic *nested = nested_traffic(op, cache);
    for (int k = 0; k < op->operand_count; k++) shares[op->operands[k]] += share * share_read(op, nested, k);
  }
  return traffic;
}

double tutti_compute_op_traffic(const tutti_compute_op *op) {
  g_autoptr(GHashTable) cache = NULL;
  g_autofree graph_traffic *nested = runs_graph(op) ? traffic_of(op->callees[0], &cache) : NULL;
  double bytes = nested ? nested->written : tutti_bytes_written(op);
  for (int i = 0; i < op->operand_count; i++)
    bytes += nested ? share_read(op, nested, i) * bytes_of(op->operand_shapes[i]) : tutti_bytes_read(op, i);
  return bytes;
}
