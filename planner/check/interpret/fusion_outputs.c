/* Builds a fusion for one output by removing the ops that the output does not need. */
#include "planner/check/interpret/fusion_outputs.h"

static bool is_parameter(const tutti_compute_op *op) { return tutti_compute_op_is(op, TUTTI_OPCODE_PARAMETER); }

bool tutti_can_split(const tutti_thunk *thunk) {
  if (thunk->kind != TUTTI_THUNK_COMPUTE || thunk->output_count < 2) return false;
  const tutti_compute_op *op = thunk->compute_op;
  if (!tutti_compute_op_is(op, TUTTI_OPCODE_FUSION) || op->callee_count != 1 ||
      op->operand_count != thunk->input_count || !tutti_shape_is_tuple(op->shape) ||
      op->shape->rank != thunk->output_count)
    return false;
  for (int i = 0; i < thunk->input_count + thunk->output_count; i++)
    if (!tutti_shape_is_array(i < thunk->input_count ? op->operand_shapes[i]
                                                     : op->shape->members[i - thunk->input_count]))
      return false;
  const tutti_compute_graph *graph = *op->callees;
  for (const tutti_compute_op *each = graph->ops; each < graph->ops + graph->op_count; each++)
    if (is_parameter(each) && each->number >= thunk->input_count) return false;
  const tutti_compute_op *root = &graph->ops[graph->root];
  return tutti_compute_op_is(root, TUTTI_OPCODE_TUPLE) && root->operand_count == thunk->output_count;
}

/* The ops that `root` needs. Parameters keep their numbers. */
static GArray *prune(tutti_arena *arena, const tutti_compute_graph *graph, int root) {
  g_autofree bool *is_needed = g_new0(bool, root + 1);
  g_autofree int *new_index = g_new0(int, root + 1);
  is_needed[root] = true;
  for (int i = root; i >= 0; i--)
    for (int k = 0; is_needed[i] && k < graph->ops[i].operand_count; k++) is_needed[graph->ops[i].operands[k]] = true;
  GArray *ops = g_array_new(FALSE, FALSE, sizeof(tutti_compute_op));
  for (int i = 0; i <= root; i++) {
    if (!is_needed[i]) continue;
    tutti_compute_op op = graph->ops[i];
    int *operands = tutti_arena_new(arena, int, (size_t)op.operand_count);
    for (int k = 0; k < op.operand_count; k++) operands[k] = new_index[op.operands[k]];
    op.operands = operands;
    new_index[i] = (int)ops->len;
    g_array_append_val(ops, op);
  }
  return ops;
}

const tutti_thunk *tutti_part_of_fusion(tutti_arena *arena, const tutti_thunk *thunk, int output) {
  tutti_compute_op op = *thunk->compute_op;
  tutti_compute_graph graph = **op.callees;
  g_autoptr(GArray) ops = prune(arena, &graph, graph.ops[graph.root].operands[output]);
  const tutti_shape **shapes = tutti_arena_alloc(arena, ops->len, sizeof(void *));
  tutti_thunk part = {thunk->kind,
                      thunk->name,
                      0,
                      1,
                      tutti_arena_new(arena, tutti_slice, ops->len),
                      .outputs = &thunk->outputs[output]};
  for (tutti_compute_op *each = (tutti_compute_op *)ops->data; each < (tutti_compute_op *)ops->data + ops->len;
       each++) {
    if (!is_parameter(each)) continue;
    shapes[part.input_count] = op.operand_shapes[each->number];
    part.inputs[part.input_count] = thunk->inputs[each->number];
    each->number = part.input_count++;
  }
  graph.op_count = (int)ops->len;
  graph.root = graph.op_count - 1;
  graph.ops = tutti_arena_keep(arena, ops);
  const tutti_compute_graph *callee = tutti_arena_copy(arena, &graph, 1, sizeof graph);
  op.callees = tutti_arena_copy(arena, &callee, 1, sizeof(void *));
  op.shape = op.shape->members[output];
  op.operand_count = part.input_count;
  op.operand_shapes = shapes;
  part.compute_op = tutti_arena_copy(arena, &op, 1, sizeof op);
  return tutti_arena_copy(arena, &part, 1, sizeof part);
}
