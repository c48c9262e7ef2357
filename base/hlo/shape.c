/* Creating, validating and deriving shapes. */
#include "base/hlo/shape.h"

#include <string.h>

static tutti_error *check_layout(const tutti_array_spec *spec) {
  const int whole = 8 * tutti_type_size(spec->type);
  if (spec->element_bits && spec->element_bits != whole &&
      (whole != 8 || spec->element_bits > 8 ||
       (spec->element_bits < tutti_type_bits(spec->type) && spec->type != TUTTI_PRED)))
    return tutti_invalid("expected an element size that fits %s, found E(%d)", tutti_type_name(spec->type),
                         spec->element_bits);
  uint64_t seen = 0;
  for (int i = 0; spec->minor_to_major && i < spec->rank; i++) {
    const int64_t dimension = spec->minor_to_major[i];
    if (dimension < 0 || dimension >= spec->rank || seen >> dimension & 1)
      return tutti_invalid("expected a layout that lists each of 0..%d once, found %" PRId64 "%s", spec->rank - 1,
                           dimension, dimension < spec->rank ? " twice" : "");
    seen |= UINT64_C(1) << dimension;
  }
  return NULL;
}

/* Empty dimensions count as 1, so that no stride of an empty array can overflow either. */
static tutti_error *check_size(const tutti_array_spec *spec) {
  int64_t bytes = MAX(tutti_type_size(spec->type), 1);
  for (int i = 0; i < spec->rank; i++) {
    if (spec->dims[i] < 0) return tutti_invalid("expected a size of 0 or more, found %" PRId64, spec->dims[i]);
    if (__builtin_mul_overflow(bytes, MAX(spec->dims[i], 1), &bytes) || bytes > TUTTI_MAX_SHAPE_BYTES)
      return tutti_invalid("the shape is larger than the limit of 2^62 bytes");
  }
  return NULL;
}

static const tutti_shape *make_array(tutti_arena *arena, tutti_array_spec spec) {
  int64_t *dims = tutti_arena_new(arena, int64_t, 2 * (size_t)spec.rank), *order = dims + spec.rank;
  int64_t elements = 1;
  for (int i = 0; i < spec.rank; i++) {
    dims[i] = spec.dims[i];
    order[i] = spec.minor_to_major ? spec.minor_to_major[i] : spec.rank - 1 - i;
    elements *= dims[i];
  }
  const int bits = spec.element_bits ? spec.element_bits : 8 * tutti_type_size(spec.type);
  tutti_shape *shape = tutti_arena_new(arena, tutti_shape, 1);
  *shape = (tutti_shape){
      .type = spec.type,
      .rank = spec.rank,
      .dims = dims,
      .minor_to_major = order,
      .element_bits = bits,
      .tiled = spec.tiles.length > 0,
      .is_on_host = spec.is_on_host,
      .tiles = {spec.tiles.length ? tutti_arena_strndup(arena, spec.tiles.start, spec.tiles.length) : NULL,
                spec.tiles.length},
      .dynamic_dims = spec.dynamic_dims,
      .leaves = bits > 0,
      .elements = elements,
      .bytes = elements / 8 * bits + (elements % 8 * bits + 7) / 8};
  return shape;
}

tutti_error *tutti_shape_array(tutti_arena *arena, tutti_array_spec spec, const tutti_shape **out_shape) {
  TUTTI_TRY(check_layout(&spec));
  TUTTI_TRY(check_size(&spec));
  *out_shape = make_array(arena, spec);
  return NULL;
}

const tutti_shape *tutti_shape_of_dims(tutti_arena *arena, tutti_type type, tutti_dims dims) {
  return make_array(arena, (tutti_array_spec){type, dims.count, .dims = dims.at});
}

tutti_error *tutti_shape_tuple(tutti_arena *arena, const tutti_shape *const *members, int count,
                               const tutti_shape **out_shape) {
  tutti_shape *shape = tutti_arena_new(arena, tutti_shape, 1);
  *shape = (tutti_shape){.type = TUTTI_TUPLE, .rank = count, .depth = 1};
  shape->members = tutti_arena_copy(arena, members, (size_t)count, sizeof(void *));
  int *leaves_before = tutti_arena_new(arena, int, (size_t)count);
  shape->leaves_before = leaves_before;
  for (int i = 0; i < count; i++) {
    leaves_before[i] = shape->leaves;
    shape->depth = MAX(shape->depth, members[i]->depth + 1);
    shape->leaves += members[i]->leaves;
    shape->elements += 1 + (tutti_shape_is_tuple(members[i]) ? members[i]->elements : 0);
    if (shape->elements > TUTTI_MAX_LEAVES) return tutti_invalid("the tuple holds more than the limit of 2^24 members");
  }
  if (shape->depth > TUTTI_MAX_NESTING)
    return tutti_invalid("tuples nest deeper than the limit of %d levels", TUTTI_MAX_NESTING);
  *out_shape = shape;
  return NULL;
}

tutti_array_spec tutti_shape_spec(const tutti_shape *array) {
  return (tutti_array_spec){array->type,         array->rank,  array->dims,         array->minor_to_major,
                            array->element_bits, array->tiles, array->dynamic_dims, array->is_on_host};
}

const tutti_shape *tutti_shape_clone(tutti_arena *arena, const tutti_shape *array) {
  return make_array(arena, tutti_shape_spec(array));
}

const tutti_shape *tutti_shape_scalar(tutti_arena *arena, tutti_type type) {
  return make_array(arena, (tutti_array_spec){.type = type});
}

const tutti_shape *tutti_shape_row_major(tutti_arena *arena, const tutti_shape *array, int element_bits) {
  return make_array(
      arena,
      (tutti_array_spec){.type = array->type, .rank = array->rank, .dims = array->dims, .element_bits = element_bits});
}

const tutti_shape *tutti_shape_plain(tutti_arena *arena, const tutti_shape *array) {
  return tutti_shape_row_major(arena, array, 0);
}

const tutti_shape *tutti_shape_retyped(tutti_arena *arena, const tutti_shape *array, tutti_type type) {
  return type == array->type
             ? array
             : make_array(arena, (tutti_array_spec){type, array->rank, array->dims, array->minor_to_major, 0,
                                                    array->tiles, array->dynamic_dims, array->is_on_host});
}

/* The result points to `dims`. */
static tutti_array_spec resized(const tutti_shape *array, int dimension, int64_t size, int64_t *dims) {
  tutti_array_spec spec = tutti_shape_spec(array);
  spec.dims = memcpy(dims, array->dims, (size_t)array->rank * sizeof *dims);
  dims[dimension] = size;
  return spec;
}

const tutti_shape *tutti_shape_part(tutti_arena *arena, const tutti_shape *array, int dimension, int count) {
  int64_t dims[TUTTI_MAX_RANK];
  return make_array(arena, resized(array, dimension, array->dims[dimension] / count, dims));
}

tutti_error *tutti_shape_resize(tutti_arena *arena, const tutti_shape *array, int dimension, int64_t size,
                                const tutti_shape **out_shape) {
  int64_t dims[TUTTI_MAX_RANK];
  return tutti_shape_array(arena, resized(array, dimension, size, dims), out_shape);
}

bool tutti_same_dims(const tutti_shape *a, const tutti_shape *b) {
  return a->rank == b->rank && (!a->rank || memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0);
}

tutti_dims tutti_dims_of(const tutti_shape *array) {
  tutti_dims dims = {array->rank, {0}};
  for (int i = 0; i < array->rank; i++) dims.at[i] = array->dims[i];
  return dims;
}

bool tutti_shape_compatible(const tutti_shape *a, const tutti_shape *b) {
  if (a == b) return true;
  if (a->type != b->type || a->rank != b->rank) return false;
  for (int i = 0; i < a->rank; i++)
    if (tutti_shape_is_tuple(a) ? !tutti_shape_compatible(a->members[i], b->members[i]) : a->dims[i] != b->dims[i])
      return false;
  return true;
}

bool tutti_shape_is_row_major(const tutti_shape *array) {
  for (int i = 0; i < array->rank; i++)
    if (array->minor_to_major[i] != array->rank - 1 - i) return false;
  return true;
}

void tutti_shape_strides(const tutti_shape *array, int64_t *out_strides) {
  int64_t stride = 1;
  for (int i = 0; i < array->rank; i++) {
    out_strides[array->minor_to_major[i]] = stride;
    stride *= array->dims[array->minor_to_major[i]];
  }
}

int tutti_shape_member_with_leaf(const tutti_shape *tuple, int leaf) {
  int member = MIN(leaf, tuple->rank - 1); /* Exact in a flat tuple. */
  while (tuple->leaves_before[member] > leaf) member--;
  while (member + 1 < tuple->rank && tuple->leaves_before[member + 1] <= leaf) member++;
  return member;
}

const tutti_shape *tutti_shape_leaf(const tutti_shape *shape, int leaf) {
  if (!tutti_shape_is_tuple(shape)) return shape;
  const int member = tutti_shape_member_with_leaf(shape, leaf);
  return tutti_shape_leaf(shape->members[member], leaf - shape->leaves_before[member]);
}

void tutti_shape_collect_leaves(const tutti_shape *shape, GPtrArray *leaves) {
  if (tutti_shape_is_array(shape)) g_ptr_array_add(leaves, (void *)shape);
  for (int i = 0; tutti_shape_is_tuple(shape) && i < shape->rank; i++)
    tutti_shape_collect_leaves(shape->members[i], leaves);
}

tutti_array_info tutti_shape_describe(const tutti_shape *array) {
  return (tutti_array_info){array->type, array->rank, array->dims, array->elements, .bytes = tutti_plain_bytes(array)};
}
