/* Batched matrix products. Both sides are first packed into a working type, as [batch][free][contracted] and
 * [batch][contracted][free]. The product is made a tile at a time, whose totals stay in registers, from a panel of the
 * right side that stays in the cache. Each total is summed in the order of the contracted dimensions. */
#include "thunks/eval/compile.h"

enum { TILE_ROWS = 4, TILE_BYTES = 32 };

/* The panel is `depth` lines of TILE_BYTES, and the tile is TILE_ROWS of those. */
typedef void multiplier(const char *const *rows, const char *panel, int64_t depth, char *out_tile);

typedef struct dot_params {
  tutti_transpose packing[2];
  int64_t batches, rows, depth, columns;
  tutti_type working;
  multiplier *multiply;
  int64_t packed[2], unconverted, panel; /* In the scratch. */
} dot_params;

/* `half` holds half a line, which is the vector width that every processor has. */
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

static void pack(const tutti_compiled_op *compiled, const tutti_frame *frame, int side) {
  const dot_params *params = compiled->params;
  const tutti_shape *operand = compiled->op->operand_shapes[side];
  char *packed = frame->scratch + params->packed[side], *unconverted = frame->scratch + params->unconverted;
  tutti_eval_transpose(&params->packing[side], frame->inputs[side],
                       operand->type == params->working ? packed : unconverted);
  if (operand->type != params->working)
    tutti_elements_convert(operand->type, unconverted, params->working, packed, operand->elements);
}

/* The columns of one product from `column` on, as far as a tile reaches. */
static void multiply_panel(const tutti_compiled_op *compiled, const tutti_frame *frame, int64_t batch, int64_t column) {
  const dot_params *params = compiled->params;
  const tutti_type type = compiled->op->shape->type;
  const int64_t size = tutti_type_size(params->working), width = MIN(params->columns - column, TILE_BYTES / size);
  const int64_t end = (batch + 1) * params->rows;
  char *panel = memset(frame->scratch + params->panel, 0, (size_t)params->depth * TILE_BYTES);
  for (int64_t k = 0; k < params->depth; k++)
    memcpy(panel + k * TILE_BYTES,
           frame->scratch + params->packed[1] + ((batch * params->depth + k) * params->columns + column) * size,
           (size_t)(width * size));
  for (int64_t row = batch * params->rows; row < end; row += TILE_ROWS) {
    const char *rows[TILE_ROWS];
    char tile[TILE_ROWS * TILE_BYTES];
    for (int i = 0; i < TILE_ROWS; i++)
      rows[i] = frame->scratch + params->packed[0] + MIN(row + i, end - 1) * params->depth * size;
    params->multiply(rows, panel, params->depth, tile);
    for (int64_t i = 0; i < MIN(end - row, TILE_ROWS); i++)
      tutti_elements_convert(params->working, tile + i * TILE_BYTES, type,
                             frame->outputs[0] + ((row + i) * params->columns + column) * tutti_type_size(type), width);
  }
}

static void run_dot(const tutti_compiled_op *compiled, const tutti_frame *frame) {
  const dot_params *params = compiled->params;
  if (!compiled->op->shape->elements) return;
  for (int side = 0; side < 2; side++) pack(compiled, frame, side);
  for (int64_t batch = 0; batch < params->batches; batch++)
    for (int64_t column = 0; column < params->columns; column += TILE_BYTES / tutti_type_size(params->working))
      multiply_panel(compiled, frame, batch, column);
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

tutti_error *tutti_compile_dot(tutti_evaluator *evaluator, tutti_compiled_op *compiled) {
  const tutti_compute_op *op = compiled->op;
  TUTTI_TRY(tutti_check_arrays(op, 2, false));
  side sides[2] = {0};
  for (int i = 0; i < 2; i++) TUTTI_TRY(read_side(op, i, &sides[i]));
  TUTTI_TRY(check_sides(op, sides));
  dot_params *params = NEW_PARAMS(dot_params);
  const side *left = &sides[0], *right = &sides[1];
  params->packing[0] = packing(left->shape, (const tutti_dims *[]){&left->batch, &left->free, &left->contracted});
  params->packing[1] = packing(right->shape, (const tutti_dims *[]){&right->batch, &right->contracted, &right->free});
  params->batches = elements_along(left->shape, &left->batch);
  params->rows = elements_along(left->shape, &left->free);
  params->depth = elements_along(left->shape, &left->contracted);
  params->columns = elements_along(right->shape, &right->free);
  const tutti_type_kind kind = tutti_kind_of(op->shape->type);
  params->working = kind < TUTTI_KIND_FLOAT        ? TUTTI_S64
                    : kind == TUTTI_KIND_COMPLEX   ? TUTTI_C128
                    : op->shape->type == TUTTI_F64 ? TUTTI_F64
                                                   : TUTTI_F32;
  params->multiply = params->working == TUTTI_S64    ? multiply_u64
                     : params->working == TUTTI_C128 ? multiply_c128
                     : params->working == TUTTI_F64  ? multiply_f64
                                                     : multiply_f32;
  int64_t unconverted = 0;
  for (int i = 0; i < 2; i++) {
    params->packed[i] =
        tutti_reserve(&compiled->scratch_bytes, sides[i].shape->elements * tutti_type_size(params->working));
    if (sides[i].shape->type != params->working) unconverted = MAX(unconverted, tutti_plain_bytes(sides[i].shape));
  }
  params->unconverted = tutti_reserve(&compiled->scratch_bytes, unconverted);
  params->panel = tutti_reserve(&compiled->scratch_bytes, op->shape->elements ? params->depth * TILE_BYTES : 0);
  compiled->run = run_dot;
  return NULL;
}
