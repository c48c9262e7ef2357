/* map: applies a scalar computation to each element. */
#include "thunks/eval/compile.h"

static void run_map(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const tutti_compute_op *op = compiled->op;
  const tutti_compiled_op *callee = compiled->params;
  const char *inputs[TUTTI_MAX_COMBINED];
  for (int64_t i = 0; i < op->shape->elements; i++) {
    for (int k = 0; k < op->operand_count; k++)
      inputs[k] = frame->inputs[k] + i * tutti_type_size(op->operand_shapes[k]->type);
    char *output = frame->outputs[0] + i * tutti_type_size(op->shape->type);
    callee->run(callee, &(tutti_frame){inputs, &output, frame->scratch, frame->replica, frame->partition});
  }
}

tutti_error *tutti_compile_map(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, -1, false));
  REQUIRE(op->callee_count == 1 && op->operand_count <= TUTTI_MAX_COMBINED, "to_apply, and at most %d operands",
          TUTTI_MAX_COMBINED);
  const tutti_shape *scalars[TUTTI_MAX_COMBINED];
  for (int i = 0; i < op->operand_count; i++) {
    REQUIRE(tutti_same_dims(op->operand_shapes[i], op->shape), "operand %d to have the result's dimensions", i);
    scalars[i] = tutti_shape_scalar(evaluator->arena, op->operand_shapes[i]->type);
  }
  const tutti_compute_graph *graph = op->callees[0];
  TUTTI_TRY(tutti_within(tutti_check_result(graph->ops[graph->root].shape, op->shape->type, 0, NULL), graph->name));
  tutti_compiled_op *callee = NEW_PARAMS(tutti_compiled_op);
  TUTTI_TRY(tutti_compile_graph(evaluator, graph, scalars, op->operand_count, callee));
  *compiled = (tutti_compiled_op){run_map, op, callee, callee->scratch_bytes, callee->differs_by_device};
  return NULL;
}
