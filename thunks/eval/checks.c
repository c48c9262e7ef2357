/* Shape checks and stride helpers for compiling ops. */
#include "base/names.h"
#include "thunks/eval/compile.h"

/* Far beyond any memory, and small enough that offsets with padding and strides cannot overflow. */
static const int64_t max_elements = INT64_C(1) << 40;

/* An empty dimension counts as 1, because strides and loops still multiply the others. */
static bool is_array_within_limit(const tutti_shape *shape) {
  int64_t elements = 1;
  for (int i = 0; tutti_shape_is_array(shape) && i < shape->rank; i++)
    if (__builtin_mul_overflow(elements, MAX(shape->dims[i], 1), &elements) || elements > max_elements) return false;
  return tutti_shape_is_array(shape);
}

tutti_error *tutti_check_arrays(const tutti_compute_op *op, int count, bool may_give_tuple) {
  REQUIRE(count < 0 ? op->operand_count > 0 : op->operand_count == count, "%d operand%s%s, found %d",
          MAX(count, count < 0), tutti_plural(MAX(count, count < 0)), count < 0 ? " or more" : "", op->operand_count);
  for (int i = 0; i < op->operand_count; i++)
    REQUIRE(is_array_within_limit(op->operand_shapes[i]), "operand %d to be an array of at most 2^40 elements", i);
  REQUIRE(is_array_within_limit(op->shape) || (may_give_tuple && tutti_shape_is_tuple(op->shape)),
          "the result to be an array of at most 2^40 elements");
  return NULL;
}

tutti_error *tutti_check_result(const tutti_shape *result, tutti_type type, int rank, const int64_t *dims) {
  if (result && result->type == type && result->rank == rank &&
      (!rank || memcmp(result->dims, dims, (size_t)rank * sizeof *dims) == 0))
    return NULL;
  g_autoptr(GString) wanted = g_string_new(NULL);
  for (int i = 0; i < rank; i++) g_string_append_printf(wanted, "%s%" PRId64, i ? "," : "", dims[i]);
  g_autofree char *found = result ? tutti_shape_to_text(result) : g_strdup("none");
  return tutti_invalid("expected a result of %s[%s], found %.200s", tutti_type_name(type), wanted->str, found);
}

const tutti_shape *tutti_result_of(const tutti_compute_op *op, int count, int index) {
  if (!tutti_shape_is_tuple(op->shape)) return count == 1 ? op->shape : NULL;
  return op->shape->rank == count && is_array_within_limit(op->shape->members[index]) ? op->shape->members[index]
                                                                                      : NULL;
}

tutti_dims tutti_plain_strides(const tutti_shape *array) {
  tutti_dims strides = {array->rank, {0}};
  for (int64_t i = array->rank - 1, stride = 1; i >= 0; stride *= array->dims[i--]) strides.at[i] = stride;
  return strides;
}

int64_t tutti_take_contiguous(tutti_loops *loops, int arrays) {
  int64_t run = 1;
  for (; loops->iterations && loops->count; loops->count--) {
    const int64_t size = loops->each[loops->count - 1].size, *strides = loops->each[loops->count - 1].strides;
    for (int k = 0; k < arrays; k++)
      if (size > 1 && strides[k] != run) return run;
    run *= size;
    loops->iterations /= size;
  }
  return run;
}
