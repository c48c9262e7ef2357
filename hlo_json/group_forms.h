/* Expands XLA's three forms of replica groups (explicit, iota and mesh axes) to explicit lists. */
#ifndef TUTTI_HLO_JSON_GROUP_FORMS_H
#define TUTTI_HLO_JSON_GROUP_FORMS_H

#include "base/hlo/groups.h"
#include "base/hlo/scanner.h"
#include "base/limits.h"

/* 0, 1, 2... reshaped to `dims`, transposed and flattened again. */
typedef struct tutti_iota {
  int rank, permutation_rank; /* `permutation_rank` is 0 if there is no transpose. */
  int64_t dims[TUTTI_MAX_RANK], permutation[TUTTI_MAX_RANK];
} tutti_iota;

/* A mesh axis that varies within a group, or its sub-axis (pre_size)size. */
typedef struct tutti_mesh_axis {
  int64_t axis, pre_size, size; /* `size` is 0 for the whole axis. */
} tutti_mesh_axis;

typedef struct tutti_mesh {
  int rank;
  int64_t sizes[TUTTI_MAX_RANK];
  const int *ids; /* The device at each point, row-major; NULL counts up from 0. */
  int id_count;
  int group_axis_count;
  tutti_mesh_axis group_axes[TUTTI_MAX_RANK]; /* From major to minor. */
} tutti_mesh;

TUTTI_MUST_USE tutti_error *tutti_iota_ids(tutti_arena *arena, const tutti_iota *iota, const int **out_ids,
                                           int *out_count);
TUTTI_MUST_USE tutti_error *tutti_iota_groups(tutti_arena *arena, int64_t count, int64_t size, const tutti_iota *iota,
                                              const tutti_groups **out_groups);
TUTTI_MUST_USE tutti_error *tutti_mesh_groups(tutti_arena *arena, const tutti_mesh *mesh,
                                              const tutti_groups **out_groups);

/* Reads {{0,1},{2,3}} or [2,2]<=[4] or mesh['x'=2,'y'=2] {'y'}. */
TUTTI_MUST_USE tutti_error *tutti_groups_scan(tutti_scanner *scanner, tutti_arena *arena,
                                              const tutti_groups **out_groups);
/* Reads only the explicit form, which source-target pairs also use. */
TUTTI_MUST_USE tutti_error *tutti_explicit_groups_scan(tutti_scanner *scanner, tutti_arena *arena,
                                                       const tutti_groups **out_groups);
/* Skips groups of any form without expanding them. */
TUTTI_MUST_USE tutti_error *tutti_groups_skip(tutti_scanner *scanner, tutti_span *out_text);

#endif
