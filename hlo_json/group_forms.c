/* Expands iota and mesh-axes replica groups. */
#include "hlo_json/group_forms.h"

/* One digit of a mixed-radix counter. */
typedef struct digit {
  int size, stride;
} digit;

/* For every value of the counter, writes the sum of digit times stride. The first digit is the most significant. */
static void enumerate_offsets(const digit *digits, int digit_count, int *out_values) {
  int block = 1;
  out_values[0] = 0;
  for (int d = digit_count - 1; d >= 0; block *= digits[d--].size)
    for (int i = block; i < block * digits[d].size; i++) out_values[i] = out_values[i - block] + digits[d].stride;
}

static tutti_error *count_devices(const int64_t *sizes, int rank, int *out_count) {
  int64_t count = 1;
  for (int i = 0; i < rank; i++) {
    if (sizes[i] < 1) return tutti_invalid("expected sizes of 1 or more, found %" PRId64, sizes[i]);
    if (__builtin_mul_overflow(count, sizes[i], &count) || count > TUTTI_MAX_DEVICES)
      return tutti_invalid("the groups hold more than the limit of 2^20 devices");
  }
  *out_count = (int)count;
  return NULL;
}

static int stride_of(const int64_t *sizes, int rank, int64_t axis) {
  int stride = 1;
  for (int64_t i = axis + 1; i < rank; i++) stride *= (int)sizes[i];
  return stride;
}

tutti_error *tutti_iota_ids(tutti_arena *arena, const tutti_iota *iota, const int **out_ids, int *out_count) {
  TUTTI_TRY(count_devices(iota->dims, iota->rank, out_count));
  if (iota->permutation_rank && iota->permutation_rank != iota->rank)
    return tutti_invalid("expected a transpose of %d dimensions, found %d", iota->rank, iota->permutation_rank);
  digit digits[TUTTI_MAX_RANK] = {0};
  uint64_t seen = 0;
  for (int i = 0; i < iota->rank; i++) {
    const int64_t axis = iota->permutation_rank ? iota->permutation[i] : i;
    if (axis < 0 || axis >= iota->rank || seen >> axis & 1)
      return tutti_invalid("expected a transpose that lists each of 0..%d once, found %" PRId64 "%s", iota->rank - 1,
                           axis, axis < iota->rank ? " twice" : "");
    seen |= UINT64_C(1) << axis;
    digits[i] = (digit){(int)iota->dims[axis], stride_of(iota->dims, iota->rank, axis)};
  }
  int *ids = tutti_arena_new(arena, int, (size_t)*out_count);
  enumerate_offsets(digits, iota->rank, ids);
  *out_ids = ids;
  return NULL;
}

tutti_error *tutti_iota_groups(tutti_arena *arena, int64_t count, int64_t size, const tutti_iota *iota,
                               const tutti_groups **out_groups) {
  const int *ids = NULL;
  int wanted = 0, found = 0;
  TUTTI_TRY(count_devices((int64_t[]){count, size}, 2, &wanted));
  TUTTI_TRY(tutti_iota_ids(arena, iota, &ids, &found));
  if (wanted != found)
    return tutti_invalid("expected %d ids for %" PRId64 " groups of %" PRId64 ", found %d", wanted, count, size, found);
  *out_groups = tutti_groups_even(arena, (int)count, (int)size, ids);
  return NULL;
}

static tutti_error *digit_of(const tutti_mesh *mesh, tutti_mesh_axis listed, digit *out_digit) {
  if (listed.axis < 0 || listed.axis >= mesh->rank)
    return tutti_invalid("expected an axis in 0..%d, found %" PRId64, mesh->rank - 1, listed.axis);
  const int64_t whole = mesh->sizes[listed.axis];
  if (listed.size == 1 || listed.size == whole)
    return tutti_invalid("expected a sub-axis larger than 1 and smaller than its axis of %" PRId64 ", found %" PRId64,
                         whole, listed.size);
  if (listed.size == 0) listed = (tutti_mesh_axis){listed.axis, 1, whole};
  if (listed.pre_size < 1 || listed.size < 1 || whole % listed.pre_size || whole / listed.pre_size % listed.size)
    return tutti_invalid("expected factors of the axis's size %" PRId64 ", found (%" PRId64 ")%" PRId64, whole,
                         listed.pre_size, listed.size);
  *out_digit = (digit){(int)listed.size,
                       stride_of(mesh->sizes, mesh->rank, listed.axis) * (int)(whole / listed.pre_size / listed.size)};
  return NULL;
}

static bool is_major_to(digit upper, digit lower) { return upper.stride % (lower.size * lower.stride) == 0; }

tutti_error *tutti_mesh_groups(tutti_arena *arena, const tutti_mesh *mesh, const tutti_groups **out_groups) {
  int total = 0, size = 1;
  TUTTI_TRY(count_devices(mesh->sizes, mesh->rank, &total));
  if (mesh->group_axis_count == 0) return tutti_invalid("expected at least one axis after the mesh, found none");
  if (mesh->ids && mesh->id_count != total)
    return tutti_invalid("expected %d device_ids, found %d", total, mesh->id_count);
  digit digits[TUTTI_MAX_RANK] = {0};
  for (int i = 0; i < mesh->group_axis_count; size *= digits[i++].size) {
    TUTTI_TRY(digit_of(mesh, mesh->group_axes[i], &digits[i]));
    for (int j = 0; j < i; j++)
      if (digits[i].size > 1 && digits[j].size > 1 && !is_major_to(digits[i], digits[j]) &&
          !is_major_to(digits[j], digits[i]))
        return tutti_invalid("expected axes that do not overlap, found that axes %d and %d of the list do", j, i);
  }
  g_autofree int *offsets = g_new0(int, size);
  enumerate_offsets(digits, mesh->group_axis_count, offsets);
  int *ids = tutti_arena_new(arena, int, (size_t)total), *next = ids;
  for (int point = 0; point < total; point++) {
    bool leads_group = true;
    for (int i = 0; i < mesh->group_axis_count; i++) leads_group &= point / digits[i].stride % digits[i].size == 0;
    for (int rank = 0; leads_group && rank < size; rank++)
      *next++ = mesh->ids ? mesh->ids[point + offsets[rank]] : point + offsets[rank];
  }
  *out_groups = tutti_groups_even(arena, total / size, size, ids);
  return NULL;
}
