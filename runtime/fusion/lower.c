/* Turns an op, which the interpreter has checked, into an expression. */
#include "runtime/fusion/expression.h"
#include "thunks/eval/compiled_params.h"

static tutti_expr *view_of(tutti_fuser *fuser, tutti_expr *operand, const tutti_transpose *copy, int64_t base) {
  return tutti_expr_view(fuser, operand, copy->axes, copy->axis_count, base);
}

static tutti_expr *apply(tutti_fuser *fuser, tutti_elementwise params, tutti_type result, int64_t elements,
                         tutti_expr *const *operands, int count) {
  return tutti_expr_new(
      fuser,
      (tutti_expr){TUTTI_EXPR_ELEMENTWISE, tutti_type_size(result), elements, .params = TUTTI_KEEP(fuser, params)},
      operands, count);
}

/* NULL if there is no kernel. bf16 and f16 are computed in f32, and rounded after each op. */
static tutti_expr *apply_kernel(tutti_fuser *fuser, tutti_opcode code, int variant, tutti_type type, tutti_type result,
                                tutti_expr *const *operands, int count) {
  const tutti_type working = type == TUTTI_BF16 || type == TUTTI_F16 ? TUTTI_F32 : type;
  const tutti_type computed = result == type ? working : result;
  const tutti_elementwise params = {.kernel = tutti_find_elementwise(fuser->isa, code, working, variant)->run};
  if (!params.kernel) return NULL;
  tutti_expr *widened[TUTTI_MAX_COMBINED] = {0};
  for (int i = 0; i < count; i++) widened[i] = tutti_expr_convert(fuser, operands[i], type, working);
  return tutti_expr_convert(fuser, apply(fuser, params, computed, operands[0]->elements, widened, count), computed,
                            result);
}

static tutti_expr *with_kernels(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr *const *operands) {
  static const tutti_type words[17] = {[1] = TUTTI_U8, [2] = TUTTI_U16, [4] = TUTTI_U32, [8] = TUTTI_U64};
  const tutti_compute_op *op = compiled->op;
  const tutti_type type = op->operand_shapes[0]->type, result = op->shape->type;
  if (op->code == TUTTI_OPCODE_SELECT) {
    const tutti_type word = words[tutti_type_size(result)];
    return apply_kernel(fuser, op->code, 0, word, word, operands, 3);
  }
  if (op->code == TUTTI_OPCODE_CLAMP) {
    tutti_expr *raised = apply_kernel(fuser, TUTTI_OPCODE_MAXIMUM, 0, type, type, operands, 2);
    return raised ? apply_kernel(fuser, TUTTI_OPCODE_MINIMUM, 0, type, type, (tutti_expr *[]){raised, operands[2]}, 2)
                  : NULL;
  }
  return apply_kernel(fuser, op->code, op->code == TUTTI_OPCODE_COMPARE ? tutti_compare_direction(compiled) : 0, type,
                      result, operands, op->operand_count);
}

static tutti_expr *elementwise(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr **operands) {
  const tutti_compute_op *op = compiled->op;
  for (int i = 0; i < op->operand_count; i++) /* A select and a clamp may have scalars. */
    if (!op->operand_shapes[i]->rank)
      operands[i] = tutti_expr_view(fuser, operands[i], &(tutti_axis){op->shape->elements, 0, 0}, 1, 0);
  tutti_expr *result = with_kernels(fuser, compiled, operands);
  return result ? result
                : apply(fuser, (tutti_elementwise){.routine = *compiled}, op->shape->type, operands[0]->elements,
                        operands, op->operand_count);
}

static tutti_expr *positions(tutti_fuser *fuser, tutti_type type, int64_t count) {
  return tutti_expr_new(fuser, (tutti_expr){TUTTI_EXPR_POSITION, tutti_type_size(type), .elements = count}, NULL, 0);
}

static tutti_expr *iota(tutti_fuser *fuser, const tutti_shape *result, int64_t dimension) {
  const tutti_type type = result->dims[dimension] <= INT32_MAX ? TUTTI_S32 : TUTTI_S64;
  tutti_axis axes[TUTTI_MAX_RANK];
  for (int i = 0; i < result->rank; i++) axes[i] = (tutti_axis){result->dims[i], i == dimension, 0};
  return tutti_expr_view(fuser,
                         tutti_expr_convert(fuser, positions(fuser, type, result->dims[dimension]), type, result->type),
                         axes, result->rank, 0);
}

/* The view of the window of a dynamic-slice or a dynamic-update-slice. Its starts are the op's last operands. */
static const tutti_index_map *window_map(tutti_fuser *fuser, const tutti_compute_op *op, const tutti_shape *window,
                                         tutti_expr *const *operands, tutti_dynamic_start *all_starts) {
  const tutti_shape *whole = op->operand_shapes[0];
  const tutti_dims strides = tutti_plain_strides(whole);
  tutti_dynamic_start *starts = tutti_arena_new(fuser->evaluator->arena, tutti_dynamic_start, (size_t)whole->rank);
  tutti_axis axes[TUTTI_MAX_RANK];
  int count = 0;
  for (int i = 0, at = op->operand_count - whole->rank; i < whole->rank; i++, at++) {
    axes[i] = (tutti_axis){window->dims[i], strides.at[i], 0};
    all_starts[i] = (tutti_dynamic_start){tutti_expr_materialize(fuser, operands[at]), op->operand_shapes[at]->type,
                                          whole->dims[i] - window->dims[i], strides.at[i]};
    if (all_starts[i].max) starts[count++] = all_starts[i];
  }
  tutti_index_map *map = tutti_view_map(fuser, axes, whole->rank, 0);
  map->starts = starts, map->start_count = count;
  return map;
}

static tutti_expr *dynamic_update_slice(tutti_fuser *fuser, const tutti_compute_op *op, tutti_expr *const *operands) {
  const tutti_shape *update = op->operand_shapes[1];
  const tutti_dims inside = tutti_plain_strides(update), outside = tutti_plain_strides(op->shape);
  tutti_dynamic_start *starts = tutti_arena_new(fuser->evaluator->arena, tutti_dynamic_start, (size_t)update->rank);
  tutti_map_axis *axes = tutti_arena_new(fuser->evaluator->arena, tutti_map_axis, (size_t)update->rank);
  const tutti_index_map *window = window_map(fuser, op, update, operands, starts);
  for (int i = 0; i < update->rank; i++)
    axes[i] = (tutti_map_axis){op->shape->dims[i], {inside.at[i], outside.at[i]}, 0, update->dims[i], 1};
  const tutti_index_map map = {update->rank, update->rank, true, {0}, axes, starts};
  tutti_expr *result = tutti_expr_move(fuser, TUTTI_KEEP(fuser, map), operands[1], operands[0]);
  result->updated = window;
  return result;
}

/* A balanced tree of pairs. Each array is taken as `rows` rows. */
static tutti_expr *concatenate(tutti_fuser *fuser, tutti_expr *const *operands, int count, int64_t rows) {
  if (count == 1) return operands[0];
  tutti_expr *left = concatenate(fuser, operands, count / 2, rows),
             *right = concatenate(fuser, operands + count / 2, count - count / 2, rows);
  const int64_t first = left->elements / rows, second = right->elements / rows;
  const tutti_map_axis axes[] = {{rows, {first, second}, 0, rows, 1}, {first + second, {1, 1}, 0, first, 1}};
  const tutti_index_map map = {2, 0, true, {0, -first}, TUTTI_KEEP(fuser, axes), NULL};
  return tutti_expr_move(fuser, TUTTI_KEEP(fuser, map), left, right);
}

static tutti_expr *lower_concatenate(tutti_fuser *fuser, const tutti_compute_op *op, tutti_expr *const *operands) {
  tutti_dims along;
  g_autoptr(tutti_error) error = tutti_compute_op_dimensions(op, "dimensions", op->shape->rank, &along);
  int64_t rows = 1;
  for (int i = 0; !error && i < *along.at; i++) rows *= op->shape->dims[i];
  return error ? NULL : concatenate(fuser, operands, op->operand_count, rows);
}

static tutti_expr *pad(tutti_fuser *fuser, const tutti_compute_op *op, tutti_expr *const *operands) {
  tutti_padding padding[TUTTI_MAX_RANK];
  g_autoptr(tutti_error) error =
      tutti_attribute_padding(tutti_compute_op_attribute(op, "padding"), op->shape->rank, padding);
  return error ? NULL : tutti_expr_pad(fuser, operands[0], operands[1], op->operand_shapes[0], padding);
}

/* The copy that gives each element of a gather's result its offset in the operand or the indices. */
static tutti_transpose gather_offsets(const tutti_indexing *indexing, int array) {
  tutti_transpose copy = {0};
  tutti_transpose_repeat(&copy, (tutti_axis){indexing->run, array == TUTTI_IN_OPERAND, 1});
  for (int part = 0; part < 2; part++) {
    const tutti_loops *loops = part ? &indexing->vectors : &indexing->window;
    for (int i = 0; i < loops->count; i++)
      copy.axes[copy.axis_count++] =
          (tutti_axis){loops->each[i].size, loops->each[i].strides[array], loops->each[i].strides[TUTTI_IN_OTHER]};
  }
  if (copy.axis_count) tutti_transpose_repeat(&copy, copy.axes[--copy.axis_count]); /* This sorts them. */
  return copy;
}

static tutti_expr *gather(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr *const *operands) {
  const tutti_indexing *indexing = compiled->params;
  const tutti_transpose in_operand = gather_offsets(indexing, TUTTI_IN_OPERAND),
                        in_indices = gather_offsets(indexing, TUTTI_IN_INDICES);
  tutti_gathering params = {.is_unsigned = indexing->indices->type == TUTTI_U64};
  tutti_expr *inputs[TUTTI_MAX_RANK + 2],
      *starts = tutti_expr_convert(fuser, operands[1], indexing->indices->type, TUTTI_S64);
  int count = 0;
  inputs[count++] = view_of(fuser, positions(fuser, TUTTI_S64, operands[0]->elements), &in_operand, 0);
  for (int i = 0; i < indexing->targets.count; i++) {
    params.max_starts[i] = indexing->max_start.at[indexing->targets.at[i]];
    params.strides[i] = indexing->strides.at[indexing->targets.at[i]];
    inputs[count++] = view_of(fuser, starts, &in_indices, i * indexing->index_stride);
  }
  inputs[count++] = operands[0];
  return tutti_expr_new(
      fuser,
      (tutti_expr){TUTTI_EXPR_GATHER, operands[0]->size, inputs[0]->elements, .params = TUTTI_KEEP(fuser, params)},
      inputs, count);
}

/* To the operand's layout, and then from the result's. */
static tutti_expr *bitcast(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr *operand) {
  if (operand->size != tutti_type_size(compiled->op->shape->type)) return NULL;
  if (tutti_only_copies(compiled)) return operand;
  const tutti_transpose *moves = compiled->params;
  if (moves[0].to_bits < 8 || moves[1].from_bits < 8) return NULL;
  return view_of(fuser, view_of(fuser, operand, &moves[0], 0), &moves[1], 0);
}

static tutti_expr *lower(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr **operands) {
  const tutti_compute_op *op = compiled->op;
  const tutti_strided_copy *strided = compiled->params;
  tutti_dynamic_start starts[TUTTI_MAX_RANK];
  switch (op->code) {
    case TUTTI_OPCODE_BITCAST:
    case TUTTI_OPCODE_BITCAST_CONVERT:
    case TUTTI_OPCODE_COPY:
    case TUTTI_OPCODE_RESHAPE: return bitcast(fuser, compiled, operands[0]);
    case TUTTI_OPCODE_BROADCAST:
    case TUTTI_OPCODE_REVERSE:
    case TUTTI_OPCODE_SLICE:
    case TUTTI_OPCODE_TRANSPOSE: return view_of(fuser, operands[0], &strided->copy, strided->from);
    case TUTTI_OPCODE_CONCATENATE: return lower_concatenate(fuser, op, operands);
    case TUTTI_OPCODE_CONVERT:
      return tutti_expr_convert(fuser, operands[0], op->operand_shapes[0]->type, op->shape->type);
    case TUTTI_OPCODE_DYNAMIC_SLICE:
      return tutti_expr_move(fuser, window_map(fuser, op, op->shape, operands, starts), operands[0], NULL);
    case TUTTI_OPCODE_DYNAMIC_UPDATE_SLICE: return dynamic_update_slice(fuser, op, operands);
    case TUTTI_OPCODE_GATHER: return gather(fuser, compiled, operands);
    case TUTTI_OPCODE_IOTA: return iota(fuser, op->shape, *(const int64_t *)compiled->params);
    case TUTTI_OPCODE_PAD: return pad(fuser, op, operands);
    case TUTTI_OPCODE_CLAMP:
    case TUTTI_OPCODE_COMPARE:
    case TUTTI_OPCODE_FMA:
    case TUTTI_OPCODE_MAP:
    case TUTTI_OPCODE_REDUCE_PRECISION:
    case TUTTI_OPCODE_SELECT:
    case TUTTI_OPCODE_STOCHASTIC_CONVERT: return elementwise(fuser, compiled, operands);
    default: return tutti_scalar_operands(op->code) ? elementwise(fuser, compiled, operands) : NULL;
  }
}

bool tutti_lower_op(tutti_fuser *fuser, const tutti_compiled_op *compiled, tutti_expr **operands,
                    tutti_expr **out_results) {
  const tutti_compute_op *op = compiled->op;
  if (op->code == TUTTI_OPCODE_REDUCE || op->code == TUTTI_OPCODE_REDUCE_WINDOW)
    return !tutti_is_prefix_scan(compiled) && tutti_lower_reduce(fuser, op, operands, out_results);
  if (!tutti_shape_is_array(op->shape)) return false;
  /* Nothing reads an empty array. */
  *out_results = op->shape->elements ? lower(fuser, compiled, operands)
                                     : tutti_expr_stored(fuser, (tutti_stored){TUTTI_STORED_CONSTANT, .data = ""},
                                                         tutti_type_size(op->shape->type), 0);
  return *out_results;
}
