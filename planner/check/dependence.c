/* A forward must-analysis. It tracks the set of buffers whose values are derived from the earlier thunk, and intersects
 * the sets where paths join. Values that only pass side by side through a thunk do not depend on each other. */
#include "planner/check/dependence.h"

typedef struct query {
  const tutti_thunk *thunks;
  int earlier, later;
  int64_t *work, max_work;
  bool is_answered, answer;
} query;

static void propagate(query *query, int first, int end, GHashTable *derived);

static bool has_buffer(GHashTable *derived, tutti_slice slice) {
  return g_hash_table_contains(derived, GINT_TO_POINTER(slice.buffer));
}

/* These can carry independent values, so their result counts as derived only if all of their operands are. */
static bool bundles_values(const tutti_compute_op *op) {
  if (op->code == TUTTI_OPCODE_FUSION || op->code == TUTTI_OPCODE_CALL) return tutti_shape_is_tuple(op->shape);
  return op->code == TUTTI_OPCODE_TUPLE || op->code == TUTTI_OPCODE_OPT_BARRIER || op->code == TUTTI_OPCODE_WHILE ||
         op->code == TUTTI_OPCODE_CONDITIONAL;
}

static bool is_derived(const tutti_compute_op *op, int derived_operands, int operands) {
  return derived_operands && (derived_operands == operands || !op || !bundles_values(op));
}

/* Returns false unless the thunk is a fusion of arrays. */
static bool propagate_fusion(const query *query, const tutti_thunk *thunk, GHashTable *derived, bool *out_outputs) {
  const tutti_compute_op *fusion = thunk->compute_op;
  if (fusion->code != TUTTI_OPCODE_FUSION || fusion->callee_count != 1 || fusion->operand_count != thunk->input_count)
    return false;
  for (int i = 0; i < fusion->operand_count; i++)
    if (!tutti_shape_is_array(fusion->operand_shapes[i])) return false;
  const tutti_compute_graph *graph = *fusion->callees;
  g_autofree bool *by_op = g_new0(bool, graph->op_count);
  for (int i = 0; i < graph->op_count; i++) {
    const tutti_compute_op *op = &graph->ops[i];
    int count = 0;
    for (int k = 0; k < op->operand_count; k++) count += by_op[op->operands[k]];
    by_op[i] = op->code == TUTTI_OPCODE_PARAMETER
                   ? op->number < thunk->input_count && has_buffer(derived, thunk->inputs[op->number])
                   : is_derived(op, count, op->operand_count);
  }
  *query->work += graph->op_count / 4;
  const tutti_compute_op *root = &graph->ops[graph->root];
  const bool is_flat =
      root->code == TUTTI_OPCODE_TUPLE && root->shape->depth == 1 && root->operand_count == thunk->output_count;
  for (int i = 0; i < thunk->output_count; i++) out_outputs[i] = by_op[is_flat ? root->operands[i] : graph->root];
  return true;
}

static void propagate_thunk(const query *query, int index, int derived_inputs, GHashTable *derived) {
  const tutti_thunk *thunk = &query->thunks[index];
  const tutti_compute_op *op = tutti_thunk_has_compute_op(thunk) ? thunk->compute_op : NULL;
  const bool is_per_operand = thunk->kind == TUTTI_THUNK_START && thunk->output_count > 1;
  g_autofree bool *outputs = g_new0(bool, thunk->output_count + 1);
  if (!derived_inputs || !op || !propagate_fusion(query, thunk, derived, outputs))
    for (int i = 0; i < thunk->output_count; i++)
      outputs[i] = index == query->earlier || (is_per_operand ? has_buffer(derived, thunk->inputs[i])
                                                              : is_derived(op, derived_inputs, thunk->input_count));
  for (int i = 0; i < thunk->output_count; i++) {
    if (outputs[i])
      g_hash_table_add(derived, GINT_TO_POINTER(thunk->outputs[i].buffer));
    else
      g_hash_table_remove(derived, GINT_TO_POINTER(thunk->outputs[i].buffer));
  }
}

static gboolean is_missing_from(void *buffer, G_GNUC_UNUSED void *value, void *set) {
  return !g_hash_table_contains(set, buffer);
}

static void add_to(void *buffer, G_GNUC_UNUSED void *value, void *set) { g_hash_table_add(set, buffer); }

static GHashTable *propagate_copy(query *query, int first, int end, GHashTable *derived) {
  GHashTable *copy = g_hash_table_new(NULL, NULL);
  g_hash_table_foreach(derived, add_to, copy);
  *query->work += g_hash_table_size(derived);
  propagate(query, first, end, copy);
  return copy;
}

static bool is_in(int thunk, int first, int end) { return first <= thunk && thunk < end; }

/* A branch that has the thunk `target` is the one that is taken. */
static void propagate_conditional(query *query, int index, int target, GHashTable *derived) {
  const tutti_thunk *thunk = &query->thunks[index];
  for (int k = 0; k < thunk->sequence_count; k++) {
    const int first = tutti_sequence_start(query->thunks, index, k);
    if (!is_in(target, first, thunk->sequence_ends[k])) continue;
    propagate(query, first, thunk->sequence_ends[k], derived);
    return;
  }
  g_autoptr(GHashTable) common = propagate_copy(query, index + 1, *thunk->sequence_ends, derived);
  for (int k = 1; k < thunk->sequence_count; k++) {
    g_autoptr(GHashTable) own = propagate_copy(query, thunk->sequence_ends[k - 1], thunk->sequence_ends[k], derived);
    g_hash_table_foreach_remove(common, is_missing_from, own);
  }
  g_hash_table_remove_all(derived);
  g_hash_table_foreach(common, add_to, derived);
}

/* It keeps what is derived after any number of trips. A trip that has the thunk `target` is known to happen. */
static void propagate_loop(query *query, int index, int target, GHashTable *derived) {
  const tutti_thunk *thunk = &query->thunks[index];
  const int end = tutti_thunk_after(query->thunks, index);
  if (is_in(target, index, end) || (!thunk->input_count && thunk->most_trips > 0))
    propagate(query, index + 1, end, derived);
  for (bool has_shrunk = true; has_shrunk && !query->is_answered;) {
    g_autoptr(GHashTable) next = propagate_copy(query, index + 1, end, derived);
    has_shrunk = g_hash_table_foreach_remove(derived, is_missing_from, next);
  }
}

static void propagate(query *query, int first, int end, GHashTable *derived) {
  for (int i = first; i < end && !query->is_answered; i = tutti_thunk_after(query->thunks, i)) {
    const tutti_thunk *thunk = &query->thunks[i];
    const int after = tutti_thunk_after(query->thunks, i);
    const bool is_before = i <= query->earlier && !g_hash_table_size(derived);
    if (is_before && after <= query->earlier) continue;
    int derived_inputs = 0;
    for (int k = 0; k < thunk->input_count; k++) derived_inputs += has_buffer(derived, thunk->inputs[k]);
    /* The input of a conditional or a loop is its predicate, on which all that it contains depends. */
    query->answer = derived_inputs && is_in(query->later, i, after);
    query->is_answered = query->answer || i == query->later || ++*query->work > query->max_work;
    if (query->is_answered) return;
    const int target = is_before ? query->earlier : query->later;
    if (thunk->kind == TUTTI_THUNK_CONDITIONAL)
      propagate_conditional(query, i, target, derived);
    else if (thunk->kind == TUTTI_THUNK_WHILE)
      propagate_loop(query, i, target, derived);
    else if (thunk->sequence_count)
      propagate(query, i + 1, after, derived);
    else
      propagate_thunk(query, i, derived_inputs, derived);
  }
}

bool tutti_must_depend_on(const tutti_plan *plan, int later, int earlier, int64_t *work, int64_t max_work) {
  g_autoptr(GHashTable) derived = g_hash_table_new(NULL, NULL);
  query query = {plan->thunks, earlier, later, work, .max_work = max_work};
  propagate(&query, 0, plan->thunk_count, derived);
  return query.answer;
}
