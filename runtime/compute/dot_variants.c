/* scaled-dot and ragged-dot, as plain dots of operands that are prepared in the scratch. */
#include "runtime/compute/compilers.h"

tutti_error *tutti_compile_as_dot(tutti_evaluator *evaluator, tutti_compute_op op, const tutti_shape *left,
                                  const tutti_shape *right, const tutti_shape *result,
                                  tutti_compiled_op *out_compiled) {
  op.shape = result;
  op.operand_count = 2;
  op.operand_shapes = tutti_arena_copy(evaluator->arena, (const tutti_shape *[]){left, right}, 2, sizeof(void *));
  *out_compiled = (tutti_compiled_op){.op = tutti_arena_copy(evaluator->arena, &op, 1, sizeof op)};
  return tutti_compile_dot(evaluator, out_compiled);
}

static void run_dot(const tutti_compiled_op *dot, const tutti_frame *frame, const char *left, const char *right,
                    char *result) {
  dot->run(dot, &(tutti_frame){(const char *[]){left, right}, &result, .scratch = frame->scratch});
}

typedef struct scaled_dot {
  tutti_compiled_op dot;
  int64_t scaled[2]; /* In the scratch. */
} scaled_dot;

/* Each scale applies to one block of its operand. */
static void scale_operand(const tutti_compute_op *op, const tutti_frame *frame, int side, tutti_type type,
                          char *scaled) {
  const tutti_shape *array = op->operand_shapes[side], *scales = op->operand_shapes[2 + side];
  for (int64_t i = 0; i < array->elements; i++) {
    int64_t block = 0;
    for (int64_t k = scales->rank - 1, rest = i, stride = 1; k >= 0;
         rest /= array->dims[k], stride *= scales->dims[k--])
      block += rest % array->dims[k] / (array->dims[k] / scales->dims[k]) * stride;
    double value, scale;
    tutti_elements_convert(array->type, frame->inputs[side] + i * tutti_type_size(array->type), TUTTI_F64,
                           (char *)&value, 1);
    tutti_elements_convert(scales->type, frame->inputs[2 + side] + block * tutti_type_size(scales->type), TUTTI_F64,
                           (char *)&scale, 1);
    tutti_numbers_store(type, &(tutti_number){.f = value * scale}, scaled, i, 1);
  }
}

static void run_scaled_dot(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const scaled_dot *params = compiled->params;
  for (int side = 0; side < 2; side++)
    scale_operand(compiled->op, frame, side, params->dot.op->operand_shapes[side]->type,
                  frame->scratch + params->scaled[side]);
  run_dot(&params->dot, frame, frame->scratch + params->scaled[0], frame->scratch + params->scaled[1],
          frame->outputs[0]);
}

tutti_error *tutti_compile_scaled_dot(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, 4, false));
  REQUIRE(tutti_kind_of(op->shape->type) == TUTTI_KIND_FLOAT, "a result of floats");
  const tutti_shape *scaled[2];
  for (int side = 0; side < 2; side++) {
    const tutti_shape *array = op->operand_shapes[side], *scales = op->operand_shapes[2 + side];
    for (int i = 0; i < scales->rank; i++)
      REQUIRE(scales->rank == array->rank && scales->dims[i] && array->dims[i] % scales->dims[i] == 0,
              "operand %d to have a scale for each block of operand %d", 2 + side, side);
    scaled[side] = tutti_shape_of_dims(evaluator->arena, tutti_matmul_type(op->shape->type), tutti_dims_of(array));
  }
  scaled_dot *params = NEW_PARAMS(scaled_dot);
  TUTTI_TRY(tutti_compile_as_dot(evaluator, *op, scaled[0], scaled[1], op->shape, &params->dot));
  compiled->scratch_bytes = params->dot.scratch_bytes;
  for (int side = 0; side < 2; side++)
    params->scaled[side] = tutti_reserve(&compiled->scratch_bytes, scaled[side]->bytes);
  compiled->run = run_scaled_dot;
  return NULL;
}

/* Each group is a dot of its own, whose left side is zero outside the group. If the ragged dimension is contracted, the
 * result has a slice for each group. Otherwise the right side has, and the groups' results are added. */
typedef struct ragged_dot {
  tutti_compiled_op dot;
  int64_t groups;
  tutti_loops left; /* Its arrays are the group sizes, and the index along the ragged dimension. */
  bool adds;
  tutti_transpose slice;          /* Takes one group's part of the right side. */
  int64_t slice_step;             /* In bytes. */
  int64_t masked, right, product; /* In the scratch. */
} ragged_dot;

static void mask_left(const tutti_compiled_op *compiled, const tutti_frame *frame, int64_t group) {
  const ragged_dot *params = compiled->params;
  const tutti_shape *const *operands = compiled->op->operand_shapes;
  const int size = tutti_type_size(operands[0]->type);
  char *masked = memset(frame->scratch + params->masked, 0, (size_t)tutti_plain_bytes(operands[0]));
  tutti_loop_index element = {0};
  for (int64_t i = 0, sizes = -1, start = 0, end = 0; i < params->left.iterations;
       i++, tutti_next_iteration(&params->left, &element)) {
    if (sizes != element.at[0]) {
      sizes = element.at[0];
      end = 0;
      for (int64_t k = 0; k <= group; k++) {
        const int64_t length = tutti_index_at(operands[2]->type, frame->inputs[2], sizes + k);
        start = end;
        end = MIN(end + CLAMP(length, 0, params->left.iterations), params->left.iterations);
      }
    }
    if (element.at[1] >= start && element.at[1] < end)
      memcpy(masked + i * size, frame->inputs[0] + i * size, (size_t)size);
  }
}

static void run_ragged_dot(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const ragged_dot *params = compiled->params;
  const tutti_shape *part = params->dot.op->shape;
  char *masked = frame->scratch + params->masked, *right = frame->scratch + params->right,
       *product = frame->scratch + params->product;
  memset(frame->outputs[0], 0, (size_t)tutti_plain_bytes(compiled->op->shape));
  for (int64_t group = 0; group < params->groups; group++) {
    mask_left(compiled, frame, group);
    if (!params->adds) {
      run_dot(&params->dot, frame, masked, frame->inputs[1], frame->outputs[0] + group * tutti_plain_bytes(part));
      continue;
    }
    tutti_eval_transpose(&params->slice, frame->inputs[1] + group * params->slice_step, right);
    run_dot(&params->dot, frame, masked, right, product);
    tutti_combine(&(tutti_combiner){1, {part->type}, .op = TUTTI_OPCODE_ADD}, frame, 0, (const char *[]){product}, 0,
                  part->elements);
  }
}

/* The group sizes may differ along the batch dimensions, and along the earlier dimensions of the ragged one's kind. */
static tutti_error *plan_mask(const tutti_compute_op *op, const tutti_dot_dimensions *own, int64_t ragged,
                              ragged_dot *params) {
  const tutti_shape *left = op->operand_shapes[0], *sizes = op->operand_shapes[2];
  REQUIRE(tutti_type_is_index(sizes->type) && sizes->rank > 0, "operand 2 to be lists of integers");
  tutti_dims outer = own->batch, steps = {0};
  for (int i = 0; params->adds && i < ragged; i++)
    if (!tutti_dims_have(&own->batch, i) && !tutti_dims_have(&own->contracting, i)) outer.at[outer.count++] = i;
  for (int i = 0; !params->adds && own->contracting.at[i] != ragged; i++)
    outer.at[outer.count++] = own->contracting.at[i];
  for (int i = 0; i < sizes->rank - 1; i++) {
    REQUIRE(outer.count == sizes->rank - 1 && sizes->dims[i] == left->dims[outer.at[i]],
            "one list of group sizes, or one for each batch");
    steps.at[outer.at[i]] = tutti_plain_strides(sizes).at[i];
  }
  params->left = TUTTI_NO_LOOPS;
  for (int i = 0; i < left->rank; i++) tutti_add_loop(&params->left, left->dims[i], steps.at[i], i == ragged, 0);
  return NULL;
}

/* A group's part keeps the group dimension, with size 1, so that the dimension numbers still hold. */
static tutti_error *compile_group(tutti_evaluator *evaluator, const tutti_compute_op *op,
                                  const tutti_dot_dimensions *dims, ragged_dot *params) {
  const tutti_shape *left = op->operand_shapes[0], *right = op->operand_shapes[1];
  tutti_dims part = tutti_dims_of(right), result = {0};
  if (params->adds) {
    const int64_t along = *dims[1].group.at;
    REQUIRE(dims[1].group.count == 1 && right->dims[along] == params->groups && op->shape->rank < TUTTI_MAX_RANK,
            "rhs_group_dims to name a dimension of %" PRId64 " groups", params->groups);
    part.at[along] = 1;
    const tutti_shape *whole = tutti_shape_of_dims(evaluator->arena, right->type, tutti_dims_of(right));
    right = tutti_shape_of_dims(evaluator->arena, right->type, part);
    params->slice = tutti_transpose_between(right, whole, right);
    params->slice_step = tutti_plain_strides(whole).at[along] * tutti_type_size(right->type);
    int place = left->rank - dims[0].contracting.count;
    for (int i = 0; i < along; i++)
      place += !tutti_dims_have(&dims[1].batch, i) && !tutti_dims_have(&dims[1].contracting, i);
    for (int i = 0; i <= op->shape->rank; i++) {
      if (i == place) result.at[result.count++] = 1;
      if (i < op->shape->rank) result.at[result.count++] = op->shape->dims[i];
    }
  } else {
    REQUIRE(op->shape->rank > 0 && op->shape->dims[0] == params->groups, "a result for each of the %" PRId64 " groups",
            params->groups);
    for (int i = 1; i < op->shape->rank; i++) result.at[result.count++] = op->shape->dims[i];
  }
  return tutti_compile_as_dot(evaluator, *op, left, right,
                              tutti_shape_of_dims(evaluator->arena, op->shape->type, result), &params->dot);
}

tutti_error *tutti_compile_ragged_dot(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, 3, false));
  const tutti_shape *left = op->operand_shapes[0], *sizes = op->operand_shapes[2];
  tutti_dot_dimensions dims[2] = {0};
  for (int side = 0; side < 2; side++) TUTTI_TRY(tutti_dot_dimensions_of(op, side, &dims[side]));
  const tutti_span *text = tutti_compute_op_attribute(op, "lhs_ragged_dims");
  tutti_dims ragged;
  TUTTI_TRY(tutti_attribute_dimensions(text ? text : tutti_compute_op_attribute(op, "ragged_dot_dimension_numbers"),
                                       text ? NULL : "lhs_ragged_dimensions", "lhs_ragged_dims", left->rank, &ragged));
  REQUIRE(ragged.count == 1, "one dimension in lhs_ragged_dims, found %d", ragged.count);
  if (tutti_dims_have(&dims->batch, *ragged.at)) /* Groups of batches change nothing. */
    return tutti_compile_as_dot(evaluator, *op, left, op->operand_shapes[1], op->shape, compiled);
  ragged_dot *params = NEW_PARAMS(ragged_dot);
  params->groups = sizes->rank ? sizes->dims[sizes->rank - 1] : 0;
  params->adds = !tutti_dims_have(&dims->contracting, *ragged.at);
  TUTTI_TRY(compile_group(evaluator, op, dims, params));
  TUTTI_TRY(plan_mask(op, dims, *ragged.at, params));
  compiled->scratch_bytes = params->dot.scratch_bytes;
  params->masked = tutti_reserve(&compiled->scratch_bytes, tutti_plain_bytes(left));
  params->right = tutti_reserve(&compiled->scratch_bytes, params->adds ? params->dot.op->operand_shapes[1]->bytes : 0);
  params->product = tutti_reserve(&compiled->scratch_bytes, params->adds ? tutti_plain_bytes(op->shape) : 0);
  compiled->run = run_ragged_dot;
  return NULL;
}
