/* scan: runs a computation on each slice along a dimension, and carries state from one slice to the next. The operands
 * are the inputs and then the initial carries, and the results are the outputs and then the final carries. */
#include "runtime/compute/compilers.h"

/* An argument or a result of the computation. */
typedef struct part {
  const tutti_shape *shape;
  int64_t at;  /* In the scratch. */
  int64_t run; /* The bytes of a slice that are contiguous in the whole array. */
} part;

typedef struct scan {
  tutti_compiled_op body;
  int inputs, outputs, carries;
  int64_t length;
  bool is_reverse;
  part arguments[TUTTI_MAX_COMBINED], results[TUTTI_MAX_COMBINED];
} scan;

/* The offset in the whole array of byte `at` of a slice. */
static int64_t whole_offset(const scan *params, const part *slice, int64_t index, int64_t at) {
  return at * params->length + index * slice->run;
}

static void run_scan(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const scan *params = compiled->params;
  char *arguments[TUTTI_MAX_COMBINED] = {0}, *results[TUTTI_MAX_COMBINED] = {0};
  for (int i = 0; i < params->inputs; i++) arguments[i] = frame->scratch + params->arguments[i].at;
  for (int i = 0; i < params->outputs + params->carries; i++) results[i] = frame->scratch + params->results[i].at;
  for (int i = 0; i < params->carries; i++)
    arguments[params->inputs + i] = memcpy(frame->outputs[params->outputs + i], frame->inputs[params->inputs + i],
                                           (size_t)tutti_plain_bytes(params->arguments[params->inputs + i].shape));
  for (int64_t step = 0; step < params->length; step++) {
    const int64_t index = params->is_reverse ? params->length - 1 - step : step;
    for (const part *each = params->arguments; each < params->arguments + params->inputs; each++)
      for (int64_t at = 0; at < tutti_plain_bytes(each->shape); at += each->run)
        memcpy(frame->scratch + each->at + at,
               frame->inputs[each - params->arguments] + whole_offset(params, each, index, at), (size_t)each->run);
    params->body.run(&params->body, &(tutti_frame){(const char *const *)arguments, results, frame->scratch,
                                                   frame->replica, frame->partition});
    for (int i = 0; i < params->outputs + params->carries; i++) {
      const part *each = &params->results[i];
      for (int64_t at = 0; at < tutti_plain_bytes(each->shape); at += each->run)
        memcpy(frame->outputs[i] + (i < params->outputs ? whole_offset(params, each, index, at) : 0), results[i] + at,
               (size_t)each->run);
    }
  }
}

static tutti_error *slice_of(tutti_evaluator *evaluator, const tutti_shape *whole, int64_t dimension, int64_t length,
                             part *out_slice) {
  REQUIRE(whole->rank > dimension && whole->dims[dimension] == length, "inputs and outputs of %" PRId64 " slices",
          length);
  tutti_dims dims = {0};
  for (int i = 0; i < whole->rank; i++)
    if (i != dimension) dims.at[dims.count++] = whole->dims[i];
  *out_slice = (part){tutti_shape_of_dims(evaluator->arena, whole->type, dims),
                      .run = tutti_plain_strides(whole).at[dimension] * tutti_type_size(whole->type)};
  return NULL;
}

static tutti_error *plan_results(tutti_evaluator *evaluator, tutti_compiled_op *compiled, int64_t dimension,
                                 scan *params) {
  const tutti_compute_op *op = compiled->op, *root = &op->callees[0]->ops[op->callees[0]->root];
  for (int i = 0; i < op->shape->leaves; i++) {
    const tutti_shape *whole = tutti_result_of(op, op->shape->leaves, i);
    REQUIRE(whole, "a tuple of arrays");
    part *each = &params->results[i];
    if (i < params->outputs) {
      TUTTI_TRY(slice_of(evaluator, whole, dimension, params->length, each));
    } else {
      *each = (part){whole, .run = tutti_plain_bytes(whole)};
      REQUIRE(tutti_shape_compatible(whole, op->operand_shapes[params->inputs + i - params->outputs]),
              "result %d to have the shape of its carry", i);
    }
    TUTTI_TRY(tutti_within(tutti_check_result(tutti_result_of(root, op->shape->leaves, i), each->shape->type,
                                              each->shape->rank, each->shape->dims),
                           op->callees[0]->name));
    each->at = tutti_reserve(&compiled->scratch_bytes, tutti_plain_bytes(each->shape));
  }
  return NULL;
}

tutti_error *tutti_compile_scan(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, -1, true));
  REQUIRE(
      op->callee_count == 1 && op->shape->leaves > 0 && MAX(op->operand_count, op->shape->leaves) <= TUTTI_MAX_COMBINED,
      "to_apply, and 1 to %d operands and results", TUTTI_MAX_COMBINED);
  int64_t carries;
  tutti_dims along;
  TUTTI_TRY(tutti_compute_op_int(op, "num_carries", MIN(op->operand_count - 1, op->shape->leaves), &carries));
  TUTTI_TRY(tutti_compute_op_dimensions(op, "dimensions", op->operand_shapes[0]->rank, &along));
  REQUIRE(along.count == 1, "one dimension, found %d", along.count);
  scan *params = NEW_PARAMS(scan);
  *params = (scan){.inputs = op->operand_count - (int)carries,
                   .outputs = op->shape->leaves - (int)carries,
                   .carries = (int)carries,
                   .length = op->operand_shapes[0]->dims[*along.at],
                   .is_reverse = tutti_option_flag(op, NULL, "is_reverse")};
  const tutti_shape *shapes[TUTTI_MAX_COMBINED];
  for (int i = 0; i < op->operand_count; i++) {
    params->arguments[i].shape = op->operand_shapes[i];
    if (i < params->inputs)
      TUTTI_TRY(slice_of(evaluator, op->operand_shapes[i], *along.at, params->length, &params->arguments[i]));
    shapes[i] = params->arguments[i].shape;
  }
  TUTTI_TRY(tutti_compile_graph(evaluator, op->callees[0], shapes, op->operand_count, &params->body));
  *compiled = (tutti_compiled_op){run_scan, op, params, params->body.scratch_bytes, params->body.differs_by_device};
  for (int i = 0; i < params->inputs; i++)
    params->arguments[i].at = tutti_reserve(&compiled->scratch_bytes, tutti_plain_bytes(shapes[i]));
  return plan_results(evaluator, compiled, *along.at, params);
}
