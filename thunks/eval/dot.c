/* Batched matrix products. Both sides are first packed into a working type, as [batch][free][contracted] and
 * [batch][contracted][free]. The product is made a tile at a time, whose totals stay in registers, from a panel of the
 * right side that stays in the cache. Each total is summed in the order of the contracted dimensions. */
#include "thunks/eval/compile.h"

enum { TILE_ROWS = 4, TILE_BYTES = 32 };

/* The panel is `depth` lines of TILE_BYTES, and the tile is TILE_ROWS of those. */
typedef void multiplier(const char *const *rows, const char *panel, int64_t depth, char *out_tile);

typedef struct dot {
  tutti_transpose packing[2];
  int64_t batches, rows, depth, columns;
  tutti_type working;
  multiplier *multiply;
  int64_t packed[2], unconverted, panel; /* In the scratch. */
} dot;

/* `half` holds half a line: it is as wide as the vectors that every processor has. */
#define MULTIPLIER(name, type, half)                                                            \
  static void name(const char *const *rows, const char *panel, int64_t depth, char *out_tile) { \
    typedef half lanes;                                                                         \
    lanes totals[TILE_ROWS][2] = {0};                                                           \
    for (int64_t k = 0; k < depth; k++) {                                                       \
      const lanes *line = (const lanes *)panel + 2 * k;                                         \
      _Pragma("GCC unroll 4") for (int i = 0; i < TILE_ROWS; i++) {                             \
        totals[i][0] += ((const type *)rows[i])[k] * line[0];                                   \
        totals[i][1] += ((const type *)rows[i])[k] * line[1];                                   \
      }                                                                                         \
    }                                                                                           \
    memcpy(out_tile, totals, sizeof totals);                                                    \
  }
#define VECTOR __attribute__((vector_size(TILE_BYTES / 2)))
MULTIPLIER(multiply_f32, float, float VECTOR)
MULTIPLIER(multiply_f64, double, double VECTOR)
MULTIPLIER(multiply_u64, uint64_t, uint64_t VECTOR)
MULTIPLIER(multiply_c128, double complex, double complex)

static void pack(const tutti_routine *routine, const tutti_frame *frame, int side) {
  const dot *plan = routine->details;
  const tutti_shape *operand = routine->op->operand_shapes[side];
  char *packed = frame->scratch + plan->packed[side], *unconverted = frame->scratch + plan->unconverted;
  tutti_eval_transpose(&plan->packing[side], frame->inputs[side],
                       operand->type == plan->working ? packed : unconverted);
  if (operand->type != plan->working)
    tutti_elements_convert(operand->type, unconverted, plan->working, packed, operand->elements);
}

/* The columns of one product from `column` on, as far as a tile reaches. */
static void multiply_panel(const tutti_routine *routine, const tutti_frame *frame, int64_t batch, int64_t column) {
  const dot *plan = routine->details;
  const tutti_type type = routine->op->shape->type;
  const int64_t size = tutti_type_size(plan->working), width = MIN(plan->columns - column, TILE_BYTES / size);
  const int64_t end = (batch + 1) * plan->rows;
  char *panel = memset(frame->scratch + plan->panel, 0, (size_t)plan->depth * TILE_BYTES);
  for (int64_t k = 0; k < plan->depth; k++)
    memcpy(panel + k * TILE_BYTES,
           frame->scratch + plan->packed[1] + ((batch * plan->depth + k) * plan->columns + column) * size,
           (size_t)(width * size));
  for (int64_t row = batch * plan->rows; row < end; row += TILE_ROWS) {
    const char *rows[TILE_ROWS];
    char tile[TILE_ROWS * TILE_BYTES];
    for (int i = 0; i < TILE_ROWS; i++)
      rows[i] = frame->scratch + plan->packed[0] + MIN(row + i, end - 1) * plan->depth * size;
    plan->multiply(rows, panel, plan->depth, tile);
    for (int64_t i = 0; i < MIN(end - row, TILE_ROWS); i++)
      tutti_elements_convert(plan->working, tile + i * TILE_BYTES, type,
                             frame->outputs[0] + ((row + i) * plan->columns + column) * tutti_type_size(type), width);
  }
}

static void run_dot(const tutti_routine *routine, const tutti_frame *frame) {
  const dot *plan = routine->details;
  if (!routine->op->shape->elements) return;
  for (int side = 0; side < 2; side++) pack(routine, frame, side);
  for (int64_t batch = 0; batch < plan->batches; batch++)
    for (int64_t column = 0; column < plan->columns; column += TILE_BYTES / tutti_type_size(plan->working))
      multiply_panel(routine, frame, batch, column);
}

typedef struct side {
  const tutti_shape *shape;
  tutti_dims batch, contracted, free;
} side;

static tutti_error *read_side(const tutti_compute_op *op, int index, side *own) {
  const tutti_shape *shape = own->shape = op->operand_shapes[index];
  tutti_dot_dimensions dims;
  TUTTI_TRY(tutti_attribute_dot_dimensions(op->attributes, op->attribute_count, NULL, index, shape->rank, &dims));
  own->batch = dims.batch;
  own->contracted = dims.contracting;
  for (int i = 0; i < shape->rank; i++)
    if (!tutti_dims_have(&own->batch, i) && !tutti_dims_have(&own->contracted, i)) own->free.at[own->free.count++] = i;
  REQUIRE(own->batch.count + own->contracted.count + own->free.count == shape->rank,
          "no dimension to be both batched and contracted");
  return NULL;
}

static int64_t elements_along(const tutti_shape *shape, const tutti_dims *which) {
  int64_t elements = 1;
  for (int i = 0; i < which->count; i++) elements *= shape->dims[which->at[i]];
  return elements;
}

/* The copy that puts the dimensions in the order of those three lists. */
static tutti_transpose packing(const tutti_shape *shape, const tutti_dims *const *lists) {
  const tutti_dims strides = tutti_plain_strides(shape);
  tutti_transpose copy = {.from_bits = 8 * tutti_type_size(shape->type), .to_bits = 8 * tutti_type_size(shape->type)};
  int64_t stride = 1;
  for (int k = 2; k >= 0; k--)
    for (int i = lists[k]->count - 1; i >= 0; stride *= shape->dims[lists[k]->at[i--]])
      tutti_transpose_repeat(&copy, (tutti_axis){shape->dims[lists[k]->at[i]], strides.at[lists[k]->at[i]], stride});
  return copy;
}

static bool sizes_agree(const side *sides, const tutti_dims *left, const tutti_dims *right) {
  for (int i = 0; left->count == right->count && i < left->count; i++)
    if (sides[0].shape->dims[left->at[i]] != sides[1].shape->dims[right->at[i]]) return false;
  return left->count == right->count;
}

static tutti_error *check_sides(const tutti_compute_op *op, const side *sides) {
  REQUIRE(sizes_agree(sides, &sides[0].batch, &sides[1].batch) &&
              sizes_agree(sides, &sides[0].contracted, &sides[1].contracted),
          "batched and contracted dimensions of equal sizes on both sides");
  int64_t dims[2 * TUTTI_MAX_RANK];
  int rank = 0;
  for (int i = 0; i < sides->batch.count; i++) dims[rank++] = sides->shape->dims[sides->batch.at[i]];
  for (const side *each = sides; each < sides + 2; each++)
    for (int i = 0; i < each->free.count; i++) dims[rank++] = each->shape->dims[each->free.at[i]];
  return tutti_check_result(op->shape, op->shape->type, rank, dims);
}

tutti_error *tutti_compile_dot(tutti_evaluator *evaluator, tutti_routine *routine) {
  const tutti_compute_op *op = routine->op;
  TUTTI_TRY(tutti_check_arrays(op, 2, false));
  side sides[2] = {0};
  for (int i = 0; i < 2; i++) TUTTI_TRY(read_side(op, i, &sides[i]));
  TUTTI_TRY(check_sides(op, sides));
  dot *plan = NEW_DETAILS(dot);
  const side *left = &sides[0], *right = &sides[1];
  plan->packing[0] = packing(left->shape, (const tutti_dims *[]){&left->batch, &left->free, &left->contracted});
  plan->packing[1] = packing(right->shape, (const tutti_dims *[]){&right->batch, &right->contracted, &right->free});
  plan->batches = elements_along(left->shape, &left->batch);
  plan->rows = elements_along(left->shape, &left->free);
  plan->depth = elements_along(left->shape, &left->contracted);
  plan->columns = elements_along(right->shape, &right->free);
  const tutti_type_kind kind = tutti_kind_of(op->shape->type);
  plan->working = kind < TUTTI_KIND_FLOAT        ? TUTTI_S64
                  : kind == TUTTI_KIND_COMPLEX   ? TUTTI_C128
                  : op->shape->type == TUTTI_F64 ? TUTTI_F64
                                                 : TUTTI_F32;
  plan->multiply = plan->working == TUTTI_S64    ? multiply_u64
                   : plan->working == TUTTI_C128 ? multiply_c128
                   : plan->working == TUTTI_F64  ? multiply_f64
                                                 : multiply_f32;
  int64_t unconverted = 0;
  for (int i = 0; i < 2; i++) {
    plan->packed[i] = tutti_reserve(&routine->scratch_bytes, sides[i].shape->elements * tutti_type_size(plan->working));
    if (sides[i].shape->type != plan->working) unconverted = MAX(unconverted, tutti_plain_bytes(sides[i].shape));
  }
  plan->unconverted = tutti_reserve(&routine->scratch_bytes, unconverted);
  plan->panel = tutti_reserve(&routine->scratch_bytes, op->shape->elements ? plan->depth * TILE_BYTES : 0);
  routine->run = run_dot;
  return NULL;
}
