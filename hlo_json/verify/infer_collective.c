/* Shape inference for collectives. Their groups are already verified. */
#include "base/names.h"
#include "hlo_json/verify/infer.h"

/* The number of devices in each group. */
static int64_t group_size_of(const tutti_instruction *instruction) {
  const tutti_hlo_collective *collective = instruction->collective;
  const tutti_grid grid = instruction->parent->module->grid;
  const tutti_group_mode mode = tutti_collective_mode(collective);
  const int64_t ids = collective->groups ? tutti_group_size(collective->groups, 0) : tutti_mode_id_count(mode, grid);
  return mode == TUTTI_CROSS_REPLICA_AND_PARTITION ? ids * grid.partitions : ids;
}

/* Checks the arithmetic of a reducer, since tutti runs it. Floats may differ in precision. */
static tutti_error *check_reducing_operation(const tutti_instruction *operation) {
  const tutti_reducer reducer = tutti_reducer_of_opcode(operation->code);
  if (reducer == TUTTI_OTHER_REDUCER) return NULL;
  TUTTI_TRY(tutti_expect_operands(operation, 2));
  const tutti_type type = operation->shape->type;
  const tutti_type_kind kind = tutti_kind_of(type);
  for (int i = 0; i < 2; i++) {
    const tutti_type found = operation->operands[i]->shape->type;
    if (found != type && (kind != TUTTI_KIND_FLOAT || tutti_kind_of(found) != kind))
      return tutti_bad_operand(operation, i, "%s", tutti_type_name(type));
  }
  if (reducer < TUTTI_AND || (kind != TUTTI_KIND_FLOAT && kind != TUTTI_KIND_COMPLEX)) return NULL;
  return tutti_invalid("expected pred or integers for %s, found %s", operation->opcode, tutti_type_name(type));
}

static tutti_error *check_reducer(const tutti_instruction *instruction, int operands) {
  const tutti_computation *reducer = tutti_instruction_callee(instruction, "to_apply");
  if (!reducer) return tutti_invalid("expected a reducer (to_apply, or \"reduce\" in tutti JSON), found none");
  if (reducer->parameter_count != 2)
    return tutti_invalid("to_apply: expected a computation of 2 parameters, found %s with %d", reducer->name,
                         reducer->parameter_count);
  const tutti_shape *shapes[] = {reducer->parameters[0]->shape, reducer->parameters[1]->shape, reducer->root->shape};
  for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
    if (!tutti_shape_is_array(shapes[i]) || shapes[i]->rank != 0) {
      g_autofree char *found = tutti_shape_to_text(shapes[i]);
      return tutti_invalid("to_apply: expected a computation of scalars, found %.200s in %s", found, reducer->name);
    }
  for (int i = 0; reducer->root->shape->type == TUTTI_PRED && i < operands; i++)
    if (instruction->operands[i]->shape->type != TUTTI_PRED)
      return tutti_bad_operand(instruction, i, "pred, which %s reduces", reducer->name);
  for (guint i = 0; i < reducer->instructions->len; i++) {
    tutti_error *error = check_reducing_operation(tutti_instruction_at(reducer, i));
    if (error) return tutti_error_prefix(error, "to_apply: %s", tutti_instruction_at(reducer, i)->name);
  }
  return NULL;
}

static tutti_error *infer_ragged(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  enum { DATA, OUTPUT, FIRST_TABLE, OPERANDS = 6 };
  TUTTI_TRY(tutti_expect_operands(instruction, OPERANDS));
  const tutti_shape *data = instruction->operands[DATA]->shape, *output = instruction->operands[OUTPUT]->shape;
  if (data->rank == 0) return tutti_bad_operand(instruction, DATA, "an array of rows");
  bool same_rows = output->type == data->type && output->rank == data->rank;
  for (int i = 1; same_rows && i < data->rank; i++) same_rows = data->dims[i] == output->dims[i];
  if (!same_rows) return tutti_bad_operand(instruction, OUTPUT, "rows like those of operand 0");
  const int64_t ranks = group_size_of(instruction), entries = instruction->operands[FIRST_TABLE]->shape->elements;
  for (int i = FIRST_TABLE; i < OPERANDS; i++) {
    const tutti_shape *table = instruction->operands[i]->shape;
    if (!tutti_type_is_index(table->type) || table->type != instruction->operands[FIRST_TABLE]->shape->type ||
        table->rank == 0 || table->elements != entries || entries % ranks != 0)
      return tutti_bad_operand(
          instruction, i,
          "integers, the same kind and number in all four tables, and as many for each of %" PRId64 " ranks", ranks);
  }
  *out_shape = output;
  return NULL;
}

static tutti_error *check_tuple_all_to_all(const tutti_instruction *instruction) {
  if (instruction->operand_count != group_size_of(instruction))
    return tutti_invalid("expected an operand for each of the group's %" PRId64
                         " devices, or one operand and dimensions; "
                         "found %d",
                         group_size_of(instruction), instruction->operand_count);
  for (int i = 1; i < instruction->operand_count; i++)
    if (!tutti_shape_compatible(instruction->operands[0]->shape, instruction->operands[i]->shape))
      return tutti_bad_operand(instruction, i, "the shape of operand 0");
  return NULL;
}

/* Infers the result for one operand of a collective that works along a dimension. */
static tutti_error *infer_along_dimension(const tutti_instruction *instruction, int index,
                                          const tutti_shape **out_shape) {
  const tutti_op op = instruction->collective->op;
  const tutti_shape *operand = instruction->operands[index]->shape;
  const int dimension = instruction->collective->dimension;
  if (dimension < 0) return tutti_invalid("expected the attribute dimensions, found none");
  if (dimension >= operand->rank)
    return tutti_bad_operand(instruction, index, "an array with a dimension %d", dimension);
  const int64_t ranks = group_size_of(instruction);
  int64_t size = operand->dims[dimension];
  if (op != TUTTI_ALL_GATHER && size % ranks != 0)
    return tutti_bad_operand(instruction, index, "dimension %d to split evenly among %" PRId64 " devices", dimension,
                             ranks);
  if (op == TUTTI_REDUCE_SCATTER) size /= ranks;
  if (op == TUTTI_ALL_GATHER && __builtin_mul_overflow(size, ranks, &size)) size = INT64_MAX;
  return tutti_shape_resize(tutti_arena_of(instruction), operand, dimension, size, out_shape);
}

/* XLA's mixed precision lets a reduction of one float type give another. */
static tutti_error *use_declared_precision(const tutti_instruction *instruction, int index,
                                           const tutti_shape **result) {
  const tutti_shape *declared = tutti_result_shape(instruction);
  if (declared && tutti_shape_is_tuple(declared)) declared = index < declared->rank ? declared->members[index] : NULL;
  if (!declared || tutti_kind_of(declared->type) != TUTTI_KIND_FLOAT ||
      tutti_kind_of((*result)->type) != TUTTI_KIND_FLOAT)
    return NULL;
  const tutti_array_spec spec = {.type = declared->type, .rank = (*result)->rank, .dims = (*result)->dims};
  return tutti_shape_array(tutti_arena_of(instruction), spec, result);
}

/* XLA's verifier ignores the type of a broadcast's roots. So other types than s32 are refused only at run time. */
static tutti_error *check_roots(const tutti_instruction *instruction, int count) {
  const tutti_shape *roots = instruction->operands[count]->shape;
  if (roots->elements == count && (roots->type == TUTTI_S32 || instruction->collective->op == TUTTI_BROADCAST))
    return NULL;
  return tutti_bad_operand(instruction, count,
                           "s32[%d], a root for each operand before it, since has_dynamic_root is true", count);
}

tutti_error *tutti_infer_collective(const tutti_instruction *instruction, const tutti_shape **out_shape) {
  const tutti_op op = instruction->collective->op;
  const bool has_roots = instruction->collective->has_dynamic_root;
  const int count = instruction->operand_count - has_roots;
  if (count <= 0)
    return has_roots ? tutti_invalid("has_dynamic_root: expected an operand and then its root, found %d operand%s",
                                     instruction->operand_count, tutti_plural(instruction->operand_count))
                     : tutti_invalid("expected an operand of %s, found none", instruction->opcode);
  for (int i = 0; i < instruction->operand_count; i++)
    if (!tutti_shape_is_array(instruction->operands[i]->shape)) return tutti_bad_operand(instruction, i, "an array");
  if (has_roots) TUTTI_TRY(check_roots(instruction, count));
  if (op == TUTTI_RAGGED_ALL_TO_ALL) return infer_ragged(instruction, out_shape);
  if (tutti_op_reduces(op)) TUTTI_TRY(check_reducer(instruction, count));
  const bool is_tuple_form = op == TUTTI_ALL_TO_ALL && instruction->collective->dimension < 0;
  if (op == TUTTI_ALL_TO_ALL)
    TUTTI_TRY(is_tuple_form ? check_tuple_all_to_all(instruction) : tutti_expect_operands(instruction, 1));
  g_autofree const tutti_shape **results = g_new0(const tutti_shape *, count);
  for (int i = 0; i < count; i++) {
    results[i] = instruction->operands[i]->shape;
    if (op == TUTTI_ALL_GATHER || op == TUTTI_REDUCE_SCATTER || (op == TUTTI_ALL_TO_ALL && !is_tuple_form))
      TUTTI_TRY(infer_along_dimension(instruction, i, &results[i]));
    if (tutti_op_reduces(op)) TUTTI_TRY(use_declared_precision(instruction, i, &results[i]));
  }
  *out_shape = results[0];
  return count == 1 && !is_tuple_form ? NULL
                                      : tutti_shape_tuple(tutti_arena_of(instruction), results, count, out_shape);
}
