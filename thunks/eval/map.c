/* A computation of scalars, applied at each place of some arrays. */
#include "thunks/eval/compile.h"

static void run_map(const tutti_routine *routine, const tutti_frame *frame) {
  const tutti_term *term = routine->term;
  const tutti_routine *callee = routine->details;
  const char *inputs[TUTTI_MOST_COMBINED];
  for (int64_t i = 0; i < term->shape->elements; i++) {
    for (int k = 0; k < term->operand_count; k++)
      inputs[k] = frame->inputs[k] + i * tutti_type_size(term->operand_shapes[k]->type);
    char *output = frame->outputs[0] + i * tutti_type_size(term->shape->type);
    callee->run(callee, &(tutti_frame){inputs, &output, frame->scratch, frame->replica, frame->partition});
  }
}

tutti_error *tutti_compile_map(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_term *term = routine->term;
  TUTTI_TRY(tutti_check_arrays(term, -1, false));
  REQUIRE(term->callee_count == 1 && term->operand_count <= TUTTI_MOST_COMBINED, "to_apply, and at most %d operands",
          TUTTI_MOST_COMBINED);
  const tutti_shape *scalars[TUTTI_MOST_COMBINED];
  for (int i = 0; i < term->operand_count; i++) {
    REQUIRE(tutti_same_dims(term->operand_shapes[i], term->shape), "operand %d to have the result's dimensions", i);
    scalars[i] = tutti_shape_scalar(evaluator->arena, term->operand_shapes[i]->type);
  }
  const tutti_graph *graph = term->callees[0];
  TUTTI_TRY(tutti_within(tutti_check_result(graph->terms[graph->root].shape, term->shape->type, 0, NULL), graph->name));
  tutti_routine *callee = NEW_DETAILS(tutti_routine);
  TUTTI_TRY(tutti_compile_graph(evaluator, graph, scalars, term->operand_count, callee));
  *routine = (tutti_routine){run_map, term, callee, callee->scratch_bytes, callee->differs_by_device};
  return NULL;
}
