/* Batched matrix products. Both sides are first packed into a working type, as [batch][free][contracted] and
 * [batch][contracted][free], so that the inner loop runs along rows. */
#include "eval/compile.h"

typedef void multiplier(const void *left, const void *right, void *row, int64_t depth, int64_t columns);

typedef struct dot {
  tutti_loops packing[2];
  int64_t batches, rows, depth, columns;
  tutti_type working;
  multiplier *multiply;
  int64_t packed[2], row; /* In the scratch. */
} dot;

#define MULTIPLIER(name, type)                                                                       \
  static void name(const void *left, const void *right, void *row, int64_t depth, int64_t columns) { \
    type *restrict totals = memset(row, 0, (size_t)columns * sizeof(type));                          \
    for (int64_t k = 0; k < depth; k++) {                                                            \
      const type factor = ((const type *)left)[k], *line = (const type *)right + k * columns;        \
      for (int64_t j = 0; j < columns; j++) totals[j] += factor * line[j];                           \
    }                                                                                                \
  }
MULTIPLIER(multiply_f32, float)
MULTIPLIER(multiply_f64, double)
MULTIPLIER(multiply_u64, uint64_t)
MULTIPLIER(multiply_c128, double complex)

static void convert_one(tutti_type from, const char *source, int64_t at, tutti_type to, char *target, int64_t place) {
  tutti_number value;
  tutti_numbers_load(from, source, at, 1, &value);
  value = tutti_number_convert(value, from, to);
  tutti_numbers_store(to, &value, target, place, 1);
}

static void run_dot(const tutti_routine *routine, const tutti_frame *frame) {
  const dot *plan = routine->details;
  const int64_t size = tutti_type_size(plan->working);
  for (int side = 0; side < 2; side++) {
    tutti_odometer place = {0};
    for (int64_t i = 0; i < plan->packing[side].turns; i++, tutti_turn(&plan->packing[side], &place))
      convert_one(routine->term->operand_shapes[side]->type, frame->inputs[side], *place.at, plan->working,
                  frame->scratch + plan->packed[side], i);
  }
  for (int64_t row = 0; plan->columns && row < plan->batches * plan->rows; row++) {
    plan->multiply(frame->scratch + plan->packed[0] + row * plan->depth * size,
                   frame->scratch + plan->packed[1] + row / plan->rows * plan->depth * plan->columns * size,
                   frame->scratch + plan->row, plan->depth, plan->columns);
    for (int64_t j = 0; j < plan->columns; j++)
      convert_one(plan->working, frame->scratch + plan->row, j, routine->term->shape->type, frame->outputs[0],
                  row * plan->columns + j);
  }
}

typedef struct side {
  const tutti_shape *shape;
  tutti_dims batch, contracted, free;
} side;

static tutti_error *read_side(const tutti_term *term, int index, side *own) {
  const tutti_shape *shape = own->shape = term->operand_shapes[index];
  TUTTI_TRY(tutti_read_dimensions(term, index ? "rhs_batch_dims" : "lhs_batch_dims", shape->rank, &own->batch));
  TUTTI_TRY(tutti_read_dimensions(term, index ? "rhs_contracting_dims" : "lhs_contracting_dims", shape->rank,
                                  &own->contracted));
  for (int i = 0; i < shape->rank; i++)
    if (!tutti_dims_have(&own->batch, i) && !tutti_dims_have(&own->contracted, i)) own->free.at[own->free.count++] = i;
  REQUIRE(own->batch.count + own->contracted.count + own->free.count == shape->rank,
          "no dimension to be both batched and contracted");
  return NULL;
}

/* Adds loops over those dimensions, and gives how many turns they make. */
static int64_t add_loops(tutti_loops *loops, const tutti_shape *shape, const tutti_dims *which) {
  const tutti_dims strides = tutti_plain_strides(shape);
  int64_t turns = 1;
  for (int i = 0; i < which->count; turns *= shape->dims[which->at[i++]])
    tutti_add_loop(loops, shape->dims[which->at[i]], strides.at[which->at[i]], 0, 0);
  return turns;
}

static bool sizes_agree(const side *sides, const tutti_dims *left, const tutti_dims *right) {
  for (int i = 0; left->count == right->count && i < left->count; i++)
    if (sides[0].shape->dims[left->at[i]] != sides[1].shape->dims[right->at[i]]) return false;
  return left->count == right->count;
}

static tutti_error *check_sides(const tutti_term *term, const side *sides) {
  REQUIRE(sizes_agree(sides, &sides[0].batch, &sides[1].batch) &&
              sizes_agree(sides, &sides[0].contracted, &sides[1].contracted),
          "batched and contracted dimensions of equal sizes on both sides");
  int64_t dims[2 * TUTTI_MAX_RANK];
  int rank = 0;
  for (int i = 0; i < sides->batch.count; i++) dims[rank++] = sides->shape->dims[sides->batch.at[i]];
  for (const side *each = sides; each < sides + 2; each++)
    for (int i = 0; i < each->free.count; i++) dims[rank++] = each->shape->dims[each->free.at[i]];
  return tutti_check_result(term->shape, term->shape->type, rank, dims);
}

tutti_error *tutti_compile_dot(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_term *term = routine->term;
  TUTTI_TRY(tutti_check_arrays(term, 2, false));
  side sides[2] = {0};
  for (int i = 0; i < 2; i++) TUTTI_TRY(read_side(term, i, &sides[i]));
  TUTTI_TRY(check_sides(term, sides));
  dot *plan = NEW_DETAILS(dot);
  plan->packing[0] = plan->packing[1] = TUTTI_NO_LOOPS;
  for (int i = 0; i < 2; i++) plan->batches = add_loops(&plan->packing[i], sides[i].shape, &sides[i].batch);
  plan->rows = add_loops(&plan->packing[0], sides[0].shape, &sides[0].free);
  for (int i = 0; i < 2; i++) plan->depth = add_loops(&plan->packing[i], sides[i].shape, &sides[i].contracted);
  plan->columns = add_loops(&plan->packing[1], sides[1].shape, &sides[1].free);
  const tutti_type_kind kind = tutti_kind_of(term->shape->type);
  plan->working = kind < TUTTI_KIND_FLOAT          ? TUTTI_S64
                  : kind == TUTTI_KIND_COMPLEX     ? TUTTI_C128
                  : term->shape->type == TUTTI_F64 ? TUTTI_F64
                                                   : TUTTI_F32;
  plan->multiply = plan->working == TUTTI_S64    ? multiply_u64
                   : plan->working == TUTTI_C128 ? multiply_c128
                   : plan->working == TUTTI_F64  ? multiply_f64
                                                 : multiply_f32;
  for (int i = 0; i < 2; i++)
    plan->packed[i] = tutti_reserve(&routine->scratch_bytes, sides[i].shape->elements * tutti_type_size(plan->working));
  plan->row = tutti_reserve(&routine->scratch_bytes,
                            MIN(plan->columns, term->shape->elements) * tutti_type_size(plan->working));
  routine->run = run_dot;
  return NULL;
}
