/* Shape inference for array operations, as in XLA's parser. It checks only what the shape depends on. The evaluator
 * checks the rest. */
#include <string.h>

#include "base/hlo/conv_dimensions.h"
#include "hlo_json/verify/infer.h"

typedef tutti_error *rule(const tutti_instruction *instruction, const tutti_shape **out_shape);

static const tutti_shape *operand(const tutti_instruction *instruction, int index) {
  return instruction->operands[index]->shape;
}

static tutti_error *insert(tutti_dims *dims, int position, int64_t size) {
  if (dims->count == TUTTI_MAX_RANK)
    return tutti_invalid("the shape has more than the limit of %d dimensions", TUTTI_MAX_RANK);
  memmove(dims->at + position + 1, dims->at + position, (size_t)(dims->count++ - position) * sizeof *dims->at);
  dims->at[position] = size;
  return NULL;
}

static tutti_error *append(tutti_dims *dims, int64_t size) { return insert(dims, dims->count, size); }

static tutti_error *make_array(const tutti_instruction *instruction, tutti_type type, const tutti_dims *dims,
                               const tutti_shape **out_shape) {
  return tutti_shape_array(tutti_arena_of(instruction),
                           (tutti_array_spec){.type = type, .rank = dims->count, .dims = dims->at}, out_shape);
}

/* A single result is not wrapped in a tuple. */
static tutti_error *make_results(const tutti_instruction *instruction, const tutti_shape *const *results, int count,
                                 const tutti_shape **out_shape) {
  *out_shape = results[0];
  return count == 1 ? NULL : tutti_shape_tuple(tutti_arena_of(instruction), results, count, out_shape);
}

static tutti_error *read_dimensions(const tutti_instruction *instruction, const char *name, int rank,
                                    tutti_dims *out_list) {
  return tutti_attribute_dimensions(tutti_instruction_attribute(instruction, name), NULL, name, rank, out_list);
}

static tutti_error *read_dimension(const tutti_instruction *instruction, int *out_dimension) {
  tutti_dims list;
  TUTTI_TRY(read_dimensions(instruction, "dimensions", operand(instruction, 0)->rank, &list));
  *out_dimension = list.count ? (int)list.at[0] : 0;
  return list.count == 1 ? NULL : tutti_invalid("dimensions: expected one, found %d", list.count);
}

static tutti_error *find_result_of_callee(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_computation *callee = tutti_instruction_callee(instruction, "to_apply");
  if (!callee) return tutti_invalid("expected the attribute to_apply, found none");
  *out_shape = callee->root->shape;
  return NULL;
}

static tutti_type component_type(tutti_type type) {
  return type == TUTTI_C64 ? TUTTI_F32 : type == TUTTI_C128 ? TUTTI_F64 : type;
}

static tutti_type complex_of(tutti_type part) { return part == TUTTI_F64 ? TUTTI_C128 : TUTTI_C64; }

static tutti_error *infer_retyped(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *first = operand(instruction, 0), *scalar;
  tutti_type type = component_type(first->type);
  if (instruction->code == TUTTI_OPCODE_COMPARE || instruction->code == TUTTI_OPCODE_IS_FINITE) type = TUTTI_PRED;
  if (instruction->code == TUTTI_OPCODE_COMPLEX) type = complex_of(type);
  if (instruction->code == TUTTI_OPCODE_MAP) {
    TUTTI_TRY(find_result_of_callee(instruction, &scalar));
    if (!tutti_shape_is_array(scalar)) return tutti_invalid("to_apply: expected a computation that gives a scalar");
    type = scalar->type;
  }
  *out_shape = first;
  return type == first->type ? NULL : make_array(instruction, type, (tutti_dims[]){tutti_dims_of(first)}, out_shape);
}

static tutti_error *infer_as_first(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  *out_shape = operand(instruction, 0);
  return NULL;
}

static tutti_error *infer_as_second(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  *out_shape = operand(instruction, 1);
  return NULL;
}

static tutti_error *infer_size(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  return make_array(instruction, TUTTI_S32, &(tutti_dims){0}, out_shape);
}

static tutti_error *infer_batch_norm(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *features = operand(instruction, 1);
  return make_results(instruction, (const tutti_shape *[]){operand(instruction, 0), features, features}, 3, out_shape);
}

/* A sort returns all of its operands' shapes, and a scatter those before its indices. */
static tutti_error *infer_as_operands(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const int count = instruction->operand_count / (instruction->code == TUTTI_OPCODE_SORT ? 1 : 2);
  g_autofree const tutti_shape **results = g_new0(const tutti_shape *, count);
  for (int i = 0; i < count; i++) results[i] = operand(instruction, i);
  return make_results(instruction, results, count, out_shape);
}

/* The sizes of new dimensions are unknown, so XLA's rule gives a valid shape only for a scalar. */
static tutti_error *infer_broadcast(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *from = operand(instruction, 0);
  *out_shape = from->rank ? NULL : from;
  return NULL;
}

static tutti_error *infer_transpose(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *from = operand(instruction, 0);
  tutti_dims dims;
  TUTTI_TRY(read_dimensions(instruction, "dimensions", from->rank, &dims));
  if (dims.count != from->rank) return tutti_invalid("dimensions: expected %d, found %d", from->rank, dims.count);
  for (int i = 0; i < dims.count; i++) dims.at[i] = from->dims[dims.at[i]];
  return make_array(instruction, from->type, &dims, out_shape);
}

/* Saturates, so that an overflow still exceeds the limit on shapes. */
static int64_t add_sizes(int64_t a, int64_t b) { return __builtin_add_overflow(a, b, &a) ? INT64_MAX : a; }

/* The extent of `size` elements that are `step` apart, plus the padding of both sides. */
static int64_t dilated_size(int64_t size, int64_t step, int64_t padding) {
  if (size && __builtin_mul_overflow(size - 1, step, &step)) return INT64_MAX;
  return add_sizes(size ? add_sizes(step, 1) : 0, padding);
}

static tutti_error *infer_concatenate(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  tutti_dims dims = tutti_dims_of(operand(instruction, 0));
  int along;
  TUTTI_TRY(read_dimension(instruction, &along));
  for (int i = 1; i < instruction->operand_count; i++) {
    if (operand(instruction, i)->rank != dims.count) return tutti_bad_operand(instruction, i, "the rank of operand 0");
    dims.at[along] = add_sizes(dims.at[along], operand(instruction, i)->dims[along]);
  }
  return make_array(instruction, operand(instruction, 0)->type, &dims, out_shape);
}

static tutti_error *infer_pad(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  tutti_dims dims = tutti_dims_of(operand(instruction, 0));
  tutti_padding padding[TUTTI_MAX_RANK];
  TUTTI_TRY(tutti_attribute_padding(tutti_instruction_attribute(instruction, "padding"), dims.count, padding));
  for (int i = 0; i < dims.count; i++) {
    dims.at[i] = dilated_size(dims.at[i], padding[i].interior + 1, padding[i].low + padding[i].high);
    if (dims.at[i] < 0) return tutti_invalid("padding: expected to leave dimension %d a size of 0 or more", i);
  }
  return make_array(instruction, operand(instruction, 0)->type, &dims, out_shape);
}

static int64_t window_count(int64_t size, const tutti_window *window) {
  const int64_t padded = dilated_size(size, window->base_dilation, window->low + window->high),
                extent = dilated_size(window->size, window->window_dilation, 0);
  return padded < extent ? 0 : (padded - extent) / window->stride + 1;
}

/* The reducer's result type decides. The initial values, which are the second half of the operands, may be less
 * precise. */
static tutti_type reduced_type(const tutti_instruction *instruction, int index) {
  const tutti_computation *reducer = tutti_instruction_callee(instruction, "to_apply");
  const tutti_shape *result = reducer ? reducer->root->shape : NULL;
  if (result && tutti_shape_is_tuple(result)) result = index < result->rank ? result->members[index] : NULL;
  if (!result || !tutti_shape_is_array(result)) result = operand(instruction, instruction->operand_count / 2 + index);
  return result->type;
}

static tutti_error *infer_reduction(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *from = operand(instruction, 0);
  tutti_dims dims = {0}, reduced = {0};
  tutti_window window[TUTTI_MAX_RANK];
  const bool has_window = instruction->code == TUTTI_OPCODE_REDUCE_WINDOW;
  TUTTI_TRY(has_window ? tutti_attribute_window(tutti_instruction_attribute(instruction, "window"), from->rank, window)
                       : read_dimensions(instruction, "dimensions", from->rank, &reduced));
  for (int i = 0; i < from->rank; i++)
    if (!tutti_dims_have(&reduced, i))
      dims.at[dims.count++] = has_window ? window_count(from->dims[i], &window[i]) : from->dims[i];
  const int count = instruction->operand_count / 2;
  g_autofree const tutti_shape **results = g_new0(const tutti_shape *, count);
  for (int i = 0; i < count; i++) TUTTI_TRY(make_array(instruction, reduced_type(instruction, i), &dims, &results[i]));
  return make_results(instruction, results, count, out_shape);
}

/* A dot or convolution has the more precise of its operands' types. */
static tutti_type matmul_result_type(const tutti_instruction *instruction) {
  const tutti_type left = operand(instruction, 0)->type, right = operand(instruction, 1)->type;
  if (tutti_kind_of(left) != tutti_kind_of(right) && MAX(tutti_kind_of(left), tutti_kind_of(right)) >= TUTTI_KIND_FLOAT)
    return tutti_kind_of(left) > tutti_kind_of(right) ? left : right;
  if (tutti_type_bits(left) != tutti_type_bits(right))
    return tutti_type_bits(left) > tutti_type_bits(right) ? left : right;
  const bool has_more_range = right == TUTTI_BF16 || right == TUTTI_F8E5M2 || tutti_kind_of(right) == TUTTI_KIND_SIGNED;
  return has_more_range ? right : left;
}

/* A ragged dot that contracts its ragged dimension gives a product for each group. */
static tutti_error *append_groups(const tutti_instruction *dot, const tutti_dot_dimensions *left, tutti_dims *dims) {
  tutti_dims ragged;
  TUTTI_TRY(read_dimensions(dot, "lhs_ragged_dims", operand(dot, 0)->rank, &ragged));
  if (!ragged.count || !tutti_dims_have(&left->contracting, ragged.at[0])) return NULL;
  const tutti_shape *sizes = operand(dot, 2);
  return sizes->rank ? append(dims, sizes->dims[sizes->rank - 1]) : tutti_bad_operand(dot, 2, "the sizes of groups");
}

static tutti_error *infer_dot(const tutti_instruction *dot, const tutti_shape **out_shape) {
  /* In tutti JSON, a forgotten attribute must not be read as an outer product. */
  if (dot->parent->json_path && !tutti_instruction_attribute(dot, "lhs_contracting_dims")) return NULL;
  tutti_dims dims = {0};
  for (int side = 0; side < 2; side++) {
    const tutti_shape *array = operand(dot, side);
    tutti_dot_dimensions own;
    TUTTI_TRY(tutti_attribute_dot_dimensions(dot->attributes, dot->attribute_count, NULL, side, array->rank, &own));
    if (side == 0 && dot->code == TUTTI_OPCODE_RAGGED_DOT) TUTTI_TRY(append_groups(dot, &own, &dims));
    for (int i = 0; side == 0 && i < own.batch.count; i++) TUTTI_TRY(append(&dims, array->dims[own.batch.at[i]]));
    for (int i = 0; i < array->rank; i++)
      if (!tutti_dims_have(&own.batch, i) && !tutti_dims_have(&own.contracting, i) && !tutti_dims_have(&own.group, i))
        TUTTI_TRY(append(&dims, array->dims[i]));
  }
  return make_array(dot, matmul_result_type(dot), &dims, out_shape);
}

static tutti_error *infer_convolution(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *input = operand(instruction, TUTTI_CONV_INPUT), *kernel = operand(instruction, TUTTI_CONV_KERNEL);
  tutti_conv_dimensions numbers[TUTTI_CONV_ARRAYS];
  TUTTI_TRY(tutti_attribute_conv_dimensions(instruction->attributes, instruction->attribute_count,
                                            (int[]){input->rank, kernel->rank, input->rank}, numbers));
  const tutti_conv_dimensions *in = &numbers[TUTTI_CONV_INPUT], *out = &numbers[TUTTI_CONV_OUTPUT];
  if (in->spatial.count != input->rank - 2) return tutti_invalid("dim_labels: found a stray label '?'");
  tutti_window window[TUTTI_MAX_RANK];
  TUTTI_TRY(tutti_attribute_window(tutti_instruction_attribute(instruction, "window"), in->spatial.count, window));
  int64_t batch_groups = 1;
  TUTTI_TRY(tutti_attribute_int(tutti_instruction_attribute(instruction, "batch_group_count"), NULL, 1, INT64_MAX,
                                &batch_groups));
  tutti_dims dims = {input->rank, {0}};
  dims.at[out->batch] = input->dims[in->batch] / batch_groups;
  dims.at[out->feature] = kernel->dims[numbers[TUTTI_CONV_KERNEL].batch];
  for (int i = 0; i < in->spatial.count; i++)
    dims.at[out->spatial.at[i]] = window_count(input->dims[in->spatial.at[i]], &window[i]);
  return make_array(instruction, matmul_result_type(instruction), &dims, out_shape);
}

static tutti_error *infer_gather(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *from = operand(instruction, 0), *indices = operand(instruction, 1);
  tutti_dims offsets, collapsed, batching, sizes, dims = {0};
  int64_t index_vector = 0;
  TUTTI_TRY(read_dimensions(instruction, "offset_dims", TUTTI_MAX_RANK, &offsets));
  TUTTI_TRY(read_dimensions(instruction, "collapsed_slice_dims", from->rank, &collapsed));
  TUTTI_TRY(read_dimensions(instruction, "operand_batching_dims", from->rank, &batching));
  TUTTI_TRY(tutti_attribute_list(tutti_instruction_attribute(instruction, "slice_sizes"), NULL, &sizes));
  TUTTI_TRY(tutti_attribute_int(tutti_instruction_attribute(instruction, "index_vector_dim"), NULL, 0, indices->rank,
                                &index_vector));
  for (int i = 0; i < indices->rank; i++)
    if (i != index_vector) dims.at[dims.count++] = indices->dims[i];
  int placed = 0;
  for (int i = 0; i < sizes.count; i++) {
    if (tutti_dims_have(&collapsed, i) || tutti_dims_have(&batching, i)) continue;
    if (placed == offsets.count || offsets.at[placed] > dims.count)
      return tutti_invalid("offset_dims: expected a place in the result for dimension %d of the slices", i);
    TUTTI_TRY(insert(&dims, (int)offsets.at[placed++], sizes.at[i]));
  }
  return make_array(instruction, from->type, &dims, out_shape);
}

static tutti_error *infer_top_k(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  tutti_dims dims = tutti_dims_of(operand(instruction, 0));
  const tutti_shape *results[2];
  if (!dims.count) return tutti_bad_operand(instruction, 0, "an array with a dimension");
  int64_t *last = &dims.at[dims.count - 1];
  TUTTI_TRY(
      tutti_within(tutti_attribute_int(tutti_instruction_attribute(instruction, "k"), NULL, 0, *last, last), "k"));
  TUTTI_TRY(make_array(instruction, operand(instruction, 0)->type, &dims, &results[0]));
  TUTTI_TRY(make_array(instruction, TUTTI_S32, &dims, &results[1]));
  return make_results(instruction, results, 2, out_shape);
}

static tutti_error *infer_fft(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *from = *out_shape = operand(instruction, 0);
  const tutti_span *kind = tutti_instruction_attribute(instruction, "fft_type");
  const bool is_forward = tutti_attribute_is(kind, NULL, "RFFT");
  if (!is_forward && !tutti_attribute_is(kind, NULL, "IRFFT")) return NULL;
  tutti_dims dims = tutti_dims_of(from), lengths;
  TUTTI_TRY(tutti_attribute_list(tutti_instruction_attribute(instruction, "fft_length"), NULL, &lengths));
  if (!lengths.count || lengths.count > dims.count)
    return tutti_invalid("fft_length: expected 1 to %d lengths, found %d", dims.count, lengths.count);
  const int64_t length = lengths.at[lengths.count - 1];
  dims.at[dims.count - 1] = is_forward && length ? length / 2 + 1 : length;
  return make_array(instruction, is_forward ? complex_of(from->type) : component_type(from->type), &dims, out_shape);
}

/* The body gives one step of each output, and then the carries. */
static tutti_error *infer_scan(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_shape *step;
  int along;
  int64_t carries = 0;
  TUTTI_TRY(find_result_of_callee(instruction, &step));
  TUTTI_TRY(read_dimension(instruction, &along));
  TUTTI_TRY(tutti_attribute_int(tutti_instruction_attribute(instruction, "num_carries"), NULL, 0, INT32_MAX, &carries));
  tutti_arena *arena = tutti_arena_of(instruction);
  const bool is_tuple = tutti_shape_is_tuple(step);
  const int count = is_tuple ? step->rank : 1;
  const tutti_shape **results =
      tutti_arena_copy(arena, is_tuple ? step->members : &step, (size_t)count, sizeof(void *));
  for (int i = 0; i + carries < count; i++) {
    if (!tutti_shape_is_array(results[i]) || along > results[i]->rank)
      return tutti_invalid("to_apply: expected result %d to be an array of at least %d dimensions", i, along);
    tutti_dims dims = tutti_dims_of(results[i]);
    TUTTI_TRY(insert(&dims, along, operand(instruction, 0)->dims[along]));
    TUTTI_TRY(make_array(instruction, results[i]->type, &dims, &results[i]));
  }
  return is_tuple ? tutti_shape_tuple(arena, results, count, out_shape)
                  : make_results(instruction, results, 1, out_shape);
}

static const struct {
  rule *infer;
  int min_operands;
} rules[TUTTI_OPCODE_COUNT] = {
    [TUTTI_OPCODE_ABS] = {infer_retyped, 1},
    [TUTTI_OPCODE_BATCH_NORM_GRAD] = {infer_batch_norm, 5},
    [TUTTI_OPCODE_BATCH_NORM_INFERENCE] = {infer_as_first, 5},
    [TUTTI_OPCODE_BATCH_NORM_TRAINING] = {infer_batch_norm, 3},
    [TUTTI_OPCODE_BROADCAST] = {infer_broadcast, 1},
    [TUTTI_OPCODE_CHOLESKY] = {infer_as_first, 1},
    [TUTTI_OPCODE_CLAMP] = {infer_as_second, 3},
    [TUTTI_OPCODE_COMPARE] = {infer_retyped, 2},
    [TUTTI_OPCODE_COMPLEX] = {infer_retyped, 2},
    [TUTTI_OPCODE_CONCATENATE] = {infer_concatenate, 1},
    [TUTTI_OPCODE_CONVOLUTION] = {infer_convolution, 2},
    [TUTTI_OPCODE_DOT] = {infer_dot, 2},
    [TUTTI_OPCODE_FFT] = {infer_fft, 1},
    [TUTTI_OPCODE_GATHER] = {infer_gather, 2},
    [TUTTI_OPCODE_GET_DIMENSION_SIZE] = {infer_size, 1},
    [TUTTI_OPCODE_IMAG] = {infer_retyped, 1},
    [TUTTI_OPCODE_IS_FINITE] = {infer_retyped, 1},
    [TUTTI_OPCODE_MAP] = {infer_retyped, 1},
    [TUTTI_OPCODE_PAD] = {infer_pad, 2},
    [TUTTI_OPCODE_RAGGED_DOT] = {infer_dot, 3},
    [TUTTI_OPCODE_REAL] = {infer_retyped, 1},
    [TUTTI_OPCODE_REDUCE] = {infer_reduction, 2},
    [TUTTI_OPCODE_REDUCE_WINDOW] = {infer_reduction, 2},
    [TUTTI_OPCODE_REVERSE] = {infer_as_first, 1},
    [TUTTI_OPCODE_SCALED_DOT] = {infer_dot, 4},
    [TUTTI_OPCODE_SCAN] = {infer_scan, 1},
    [TUTTI_OPCODE_SCATTER] = {infer_as_operands, 3},
    [TUTTI_OPCODE_SELECT_AND_SCATTER] = {infer_as_first, 3},
    [TUTTI_OPCODE_SET_DIMENSION_SIZE] = {infer_as_first, 2},
    [TUTTI_OPCODE_SHUFFLE] = {infer_as_first, 1},
    [TUTTI_OPCODE_SORT] = {infer_as_operands, 1},
    [TUTTI_OPCODE_TOPK] = {infer_top_k, 1},
    [TUTTI_OPCODE_TRANSPOSE] = {infer_transpose, 1},
    [TUTTI_OPCODE_TRIANGULAR_SOLVE] = {infer_as_second, 2},
};

tutti_error *tutti_infer_array(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const int count = instruction->operand_count, min = rules[instruction->code].min_operands;
  if (!rules[instruction->code].infer) {
    if (count && tutti_opcode_has(instruction->code, TUTTI_TRAIT_SAME_SHAPE))
      *out_shape = operand(instruction, count - 1);
    return NULL;
  }
  if (count < min) return tutti_expect_operands(instruction, min);
  for (int i = 0; i < count; i++)
    if (!tutti_shape_is_array(operand(instruction, i))) return tutti_bad_operand(instruction, i, "an array");
  return rules[instruction->code].infer(instruction, out_shape);
}
