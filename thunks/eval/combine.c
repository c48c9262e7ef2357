/* Applies the to_apply computation of a reduce or a scatter. */
#include "thunks/eval/compile.h"

/* The opcode, if the graph is one binary op on its first and second parameters. */
static tutti_opcode only_operation(const tutti_compute_graph *graph) {
  const tutti_compute_op *root = &graph->ops[graph->root];
  if (!tutti_opcode_has(root->code, TUTTI_TRAIT_BINARY)) return TUTTI_OPCODE_UNKNOWN;
  for (int i = 0; i < root->operand_count; i++) {
    const tutti_compute_op *operand = &graph->ops[root->operands[i]];
    if (!tutti_compute_op_is(operand, TUTTI_OPCODE_PARAMETER) || operand->number != i) return TUTTI_OPCODE_UNKNOWN;
  }
  return root->code;
}

tutti_error *tutti_compile_combiner(tutti_evaluator *evaluator, tutti_compiled_op *compiled, int count,
                                    tutti_combiner *out_combiner) {
  const tutti_compute_op *op = compiled->op;
  REQUIRE(op->callee_count == 1, "the attribute to_apply, found none");
  REQUIRE(count <= TUTTI_MAX_COMBINED, "at most %d arrays, found %d", TUTTI_MAX_COMBINED, count);
  const tutti_compute_graph *graph = op->callees[0];
  const tutti_shape *scalars[2 * TUTTI_MAX_COMBINED];
  out_combiner->count = count;
  for (int i = 0; i < count; i++) {
    out_combiner->types[i] = op->operand_shapes[i]->type;
    scalars[i] = scalars[count + i] = tutti_shape_scalar(evaluator->arena, out_combiner->types[i]);
    TUTTI_TRY(tutti_within(
        tutti_check_result(tutti_result_of(&graph->ops[graph->root], count, i), out_combiner->types[i], 0, NULL),
        graph->name));
  }
  TUTTI_TRY(tutti_compile_graph(evaluator, graph, scalars, 2 * count, &out_combiner->compiled));
  out_combiner->op = only_operation(graph);
  compiled->scratch_bytes = out_combiner->compiled.scratch_bytes;
  compiled->differs_by_device = out_combiner->compiled.differs_by_device;
  return NULL;
}

static void combine_block(const tutti_combiner *combiner, char *totals, int64_t to, const char *values, int64_t from,
                          int64_t length) {
  tutti_number sums[TUTTI_BLOCK], next[TUTTI_BLOCK];
  tutti_numbers_load(*combiner->types, totals, to, length, sums);
  tutti_numbers_load(*combiner->types, values, from, length, next);
  tutti_scalar_apply(combiner->op, *combiner->types, sums, next, length);
  tutti_numbers_store(*combiner->types, sums, totals, to, length);
}

static void combine_one(const tutti_combiner *combiner, const tutti_frame *frame, int64_t to, const char *const *values,
                        int64_t from) {
  tutti_number before[TUTTI_MAX_COMBINED];
  const char *inputs[2 * TUTTI_MAX_COMBINED];
  char *outputs[TUTTI_MAX_COMBINED];
  for (int i = 0; i < combiner->count; i++) {
    const int size = tutti_type_size(combiner->types[i]);
    outputs[i] = frame->outputs[i] + to * size;
    inputs[i] = memcpy(&before[i], outputs[i], (size_t)size);
    inputs[combiner->count + i] = values[i] + from * size;
  }
  combiner->compiled.run(&combiner->compiled,
                         &(tutti_frame){inputs, outputs, frame->scratch, frame->replica, frame->partition});
}

void tutti_combine(const tutti_combiner *combiner, const tutti_frame *frame, int64_t to, const char *const *values,
                   int64_t from, int64_t length) {
  for (int64_t i = 0; i < length; i += combiner->op ? TUTTI_BLOCK : 1) {
    if (combiner->op)
      combine_block(combiner, frame->outputs[0], to + i, values[0], from + i, MIN(length - i, TUTTI_BLOCK));
    else
      combine_one(combiner, frame, to + i, values, from + i);
  }
}
