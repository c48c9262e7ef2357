/* Common subexpression elimination for collectives, by value numbering. A value's number is a hash of how it is
 * computed, so two operands can be equal without being the same buffer. The pass also removes dead collectives. */
#include "base/hash.h"
#include "planner/optimize/passes.h"

typedef struct value {
  uint64_t number;
  const GPtrArray *sequence; /* The number is valid only there. */
} value;

typedef struct value_numbering {
  const tutti_pass_context *pass;
  uint64_t *callee_hashes;
  value *values; /* By buffer: what was last written to it. */
  const GPtrArray *sequence;
  uint64_t hash; /* The hash of the current node. */
} value_numbering;

static uint64_t value_of(const value_numbering *value_numbering, tutti_slice slice) {
  const value known = value_numbering->values[slice.buffer];
  const uint64_t whole =
      known.sequence == value_numbering->sequence ? known.number : tutti_hash_int('b', (uint64_t)slice.buffer);
  return tutti_hash_int(tutti_hash_int(whole, (uint64_t)slice.offset), (uint64_t)slice.size);
}

static uint64_t hash_transpose(const tutti_transpose *transpose) {
  return tutti_hash_bytes(tutti_hash_int((uint64_t)transpose->from_bits << 8, (uint64_t)transpose->to_bits),
                          transpose->axes, (size_t)transpose->axis_count * sizeof *transpose->axes);
}

static uint64_t hash_operation(const value_numbering *value_numbering, const tutti_dep_node *node) {
  const tutti_dep_graph *graph = value_numbering->pass->graph;
  const tutti_thunk *thunk = node->thunk;
  const uint64_t unique = (uintptr_t)node;
  if (node->mobility != TUTTI_PURE) return unique;
  if (tutti_thunk_has_compute_op(thunk))
    return tutti_compute_op_digest(thunk->compute_op, value_numbering->callee_hashes);
  switch (thunk->kind) {
    case TUTTI_THUNK_TRANSPOSE: return hash_transpose(thunk->transpose);
    case TUTTI_THUNK_CONSTANT:
      return thunk->data ? tutti_hash_bytes(0, thunk->data, (size_t)thunk->outputs->size) : unique;
    case TUTTI_THUNK_START:
      if (tutti_collective_of(graph, node)->op == TUTTI_RAGGED_ALL_TO_ALL) return unique;
      return tutti_hash_bytes(tutti_op_key(graph, node), thunk->start.types,
                              (size_t)thunk->input_count * sizeof(tutti_type));
    default: return 0;
  }
}

/* A write to part of a buffer keeps the rest, so the new number also depends on the old one. */
static void number_output(void *context, tutti_slice slice, bool writes) {
  value_numbering *value_numbering = context;
  if (!writes) return;
  const bool is_whole =
      slice.size == tutti_plan_builder_buffer(value_numbering->pass->graph->builder, slice.buffer)->size;
  const bool is_fresh = value_numbering->values[slice.buffer].sequence != value_numbering->sequence;
  value_numbering->hash =
      tutti_hash_int(tutti_hash_int(value_numbering->hash, (uint64_t)slice.offset), (uint64_t)slice.size);
  const uint64_t number = is_whole || is_fresh
                              ? value_numbering->hash
                              : tutti_hash_int(value_numbering->hash, value_of(value_numbering, slice));
  value_numbering->values[slice.buffer] = (value){number, value_numbering->sequence};
}

/* Returns whether the budget allows the results of `first` to stay live as long as those of `second`. */
static bool extend_results(const tutti_pass_context *pass, const tutti_dep_node *first, const tutti_dep_node *second) {
  tutti_live_range *live_ranges = pass->budget->live_ranges;
  const tutti_slice *kept = first->thunk->outputs, *dropped = second->thunk->outputs;
  int from = second->first;
  double bytes = 0;
  for (int i = 0; i < first->thunk->output_count; i++) {
    from = MIN(from, live_ranges[kept[i].buffer].end + 1);
    bytes += (double)kept[i].size;
  }
  if (!tutti_memory_budget_allows(pass->budget, from, second->first, bytes)) return false;
  tutti_memory_budget_reserve(pass->budget, from, second->first, bytes);
  for (int i = 0; i < first->thunk->output_count; i++)
    live_ranges[kept[i].buffer].end = MAX(live_ranges[kept[i].buffer].end, live_ranges[dropped[i].buffer].end);
  return true;
}

static bool replace_with(const tutti_pass_context *pass, const tutti_dep_node *first, tutti_dep_node *second) {
  if (pass->budget->live_ranges && !extend_results(pass, first, second)) return false;
  for (int i = 0; i < first->thunk->output_count; i++)
    pass->graph->buffer_for[second->thunk->outputs[i].buffer] = first->thunk->outputs[i].buffer;
  return second->is_dropped = second->done->is_dropped = true;
}

static int drop_duplicates(value_numbering value_numbering) {
  const tutti_pass_context *pass = value_numbering.pass;
  const GPtrArray *sequence = value_numbering.sequence;
  g_autoptr(GHashTable) last_with = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  int dropped = 0;
  for (guint i = 0; i < sequence->len; i++) {
    tutti_dep_node *node = sequence->pdata[i];
    if (node->thunk->kind == TUTTI_THUNK_DONE) continue;
    uint64_t hash = tutti_hash_int(hash_operation(&value_numbering, node), node->thunk->kind);
    for (int k = 0; k < node->thunk->input_count; k++)
      hash = tutti_hash_int(hash, value_of(&value_numbering, node->thunk->inputs[k]));
    value_numbering.hash = hash;
    tutti_visit_slices(node, number_output, &value_numbering);
    if (!tutti_is_movable_start(node)) continue;
    const tutti_dep_node *equal = g_hash_table_lookup(last_with, &hash);
    if (equal && equal->done->first < node->done->first && replace_with(pass, equal, node))
      dropped++;
    else
      g_hash_table_replace(last_with, g_memdup2(&hash, sizeof hash), node);
  }
  return dropped;
}

/* Dead collectives are removed first, so that none is kept as the replacement for a live one. */
int tutti_eliminate_redundant_collectives(const tutti_pass_context *pass) {
  g_autofree uint64_t *callee_hashes = g_new0(uint64_t, pass->before->graph_count + 1);
  g_autofree value *values = g_new0(value, pass->graph->old_buffer_count + 1);
  const int dead = tutti_eliminate_dead_code(pass->graph);
  int duplicates = 0;
  for (guint i = 0; i < pass->graph->sequences->len; i++)
    duplicates += drop_duplicates((value_numbering){pass, callee_hashes, values, pass->graph->sequences->pdata[i], 0});
  return dead + duplicates + (duplicates ? tutti_eliminate_dead_code(pass->graph) : 0);
}
