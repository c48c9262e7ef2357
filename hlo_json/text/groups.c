/* Parses replica groups in HLO text. tutti JSON accepts the same syntax in a string. */
#include <string.h>

#include "hlo_json/group_forms.h"

static tutti_error *scan_ids(tutti_scanner *scanner, const char *brackets, tutti_groups_builder *builder) {
  TUTTI_TRY(tutti_scan_expect(scanner, brackets[0]));
  for (int64_t i = 0, id; tutti_scan_item(scanner, i, brackets[1]); i++) {
    TUTTI_TRY(tutti_scan_int(scanner, 0, TUTTI_MAX_DEVICES - 1, &id));
    tutti_groups_add(builder, (int)id);
  }
  tutti_groups_end_group(builder);
  return tutti_scan_close(scanner, brackets[1]);
}

tutti_error *tutti_explicit_groups_scan(tutti_scanner *scanner, tutti_arena *arena, const tutti_groups **out_groups) {
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  for (int64_t i = 0; tutti_scan_item(scanner, i, '}'); i++) TUTTI_TRY(scan_ids(scanner, "{}", &builder));
  *out_groups = tutti_groups_finish(&builder, arena);
  return tutti_scan_close(scanner, '}');
}

/* [2,4]T(1,0) */
static tutti_error *scan_iota(tutti_scanner *scanner, tutti_iota *iota) {
  TUTTI_TRY(tutti_scan_ints(scanner, "[]", 1, INT64_MAX, TUTTI_MAX_RANK, iota->dims, &iota->rank));
  if (*scanner->at != 'T' || !tutti_scan_keyword(scanner, "T")) return NULL;
  return tutti_scan_ints(scanner, "()", 0, INT64_MAX, TUTTI_MAX_RANK, iota->permutation, &iota->permutation_rank);
}

static tutti_error *scan_iota_groups(tutti_scanner *scanner, tutti_arena *arena, const tutti_groups **out_groups) {
  const char *start = scanner->at;
  int64_t shape[2] = {0};
  int rank;
  tutti_iota iota = {0};
  TUTTI_TRY(tutti_scan_ints(scanner, "[]", 1, INT64_MAX, 2, shape, &rank));
  if (rank != 2) return tutti_scan_fail(scanner, start, "expected [groups,size], found a list of %d", rank);
  TUTTI_TRY(tutti_scan_expect(scanner, '<'));
  TUTTI_TRY(tutti_scan_expect(scanner, '='));
  TUTTI_TRY(scan_iota(scanner, &iota));
  return tutti_scan_locate(scanner, start, tutti_iota_groups(arena, shape[0], shape[1], &iota, out_groups));
}

static tutti_error *scan_axis_name(tutti_scanner *scanner, tutti_span *out_name) {
  const char quote = tutti_scan_peek(scanner);
  const char *end = quote == '\'' || quote == '"' ? strchr(scanner->at + 1, quote) : NULL;
  *out_name = end ? (tutti_span){scanner->at + 1, (size_t)(end - scanner->at - 1)} : tutti_scan_name(scanner);
  if (end) scanner->at = end + 1;
  return out_name->length ? NULL : tutti_scan_expected(scanner, "the name of an axis");
}

/* The position of `name`, or `count` if it is not there. */
static int find_axis(const tutti_span *names, int count, tutti_span name) {
  int axis = 0;
  while (axis < count && (names[axis].length != name.length || memcmp(names[axis].start, name.start, name.length) != 0))
    axis++;
  return axis;
}

/* ['x'=2,'y'=4] */
static tutti_error *scan_mesh_shape(tutti_scanner *scanner, tutti_mesh *mesh, tutti_span *names) {
  TUTTI_TRY(tutti_scan_expect(scanner, '['));
  for (; mesh->rank < TUTTI_MAX_RANK && tutti_scan_item(scanner, mesh->rank, ']'); mesh->rank++) {
    TUTTI_TRY(scan_axis_name(scanner, &names[mesh->rank]));
    if (find_axis(names, mesh->rank, names[mesh->rank]) < mesh->rank)
      return tutti_scan_fail(scanner, names[mesh->rank].start,
                             "expected a new name for each axis of the mesh, found one again");
    TUTTI_TRY(tutti_scan_expect(scanner, '='));
    TUTTI_TRY(tutti_scan_int(scanner, 1, INT64_MAX, &mesh->sizes[mesh->rank]));
  }
  return tutti_scan_expect(scanner, ']');
}

/* device_ids=(7,1,...) or device_ids=([2,4]T(1,0)) */
static tutti_error *scan_mesh_ids(tutti_scanner *scanner, tutti_arena *arena, tutti_mesh *mesh) {
  if (!tutti_scan_keyword(scanner, "device_ids")) return tutti_scan_expected(scanner, "device_ids or the mesh's axes");
  TUTTI_TRY(tutti_scan_expect(scanner, '='));
  tutti_scanner inside = *scanner;
  if (tutti_scan_accept(&inside, '(') && tutti_scan_peek(&inside) == '[') {
    tutti_iota iota = {0};
    *scanner = inside;
    TUTTI_TRY(scan_iota(scanner, &iota));
    TUTTI_TRY(tutti_scan_expect(scanner, ')'));
    return tutti_scan_locate(scanner, inside.at, tutti_iota_ids(arena, &iota, &mesh->ids, &mesh->id_count));
  }
  g_auto(tutti_groups_builder) builder = tutti_groups_begin();
  TUTTI_TRY(scan_ids(scanner, "()", &builder));
  mesh->ids = tutti_arena_keep(arena, builder.ids);
  mesh->id_count = (int)builder.ids->len;
  return NULL;
}

/* 'y' or 'y':(2)3 */
static tutti_error *scan_group_axis(tutti_scanner *scanner, const tutti_span *names, int rank,
                                    tutti_mesh_axis *listed) {
  tutti_span name;
  TUTTI_TRY(scan_axis_name(scanner, &name));
  listed->axis = find_axis(names, rank, name);
  if (listed->axis == rank)
    return tutti_scan_fail(scanner, name.start, "expected an axis of the mesh, found '%.*s'", (int)MIN(name.length, 40),
                           name.start);
  if (!tutti_scan_accept(scanner, ':')) return NULL;
  TUTTI_TRY(tutti_scan_expect(scanner, '('));
  TUTTI_TRY(tutti_scan_int(scanner, 1, TUTTI_MAX_DEVICES, &listed->pre_size));
  TUTTI_TRY(tutti_scan_expect(scanner, ')'));
  return tutti_scan_int(scanner, 1, TUTTI_MAX_DEVICES, &listed->size);
}

static tutti_error *scan_mesh_groups(tutti_scanner *scanner, tutti_arena *arena, const tutti_groups **out_groups) {
  const char *start = scanner->at;
  tutti_mesh mesh = {0};
  tutti_span names[TUTTI_MAX_RANK];
  TUTTI_TRY(scan_mesh_shape(scanner, &mesh, names));
  if (tutti_scan_accept(scanner, ',')) TUTTI_TRY(scan_mesh_ids(scanner, arena, &mesh));
  TUTTI_TRY(tutti_scan_expect(scanner, '{'));
  for (; mesh.group_axis_count < TUTTI_MAX_RANK && tutti_scan_item(scanner, mesh.group_axis_count, '}');
       mesh.group_axis_count++)
    TUTTI_TRY(scan_group_axis(scanner, names, mesh.rank, &mesh.group_axes[mesh.group_axis_count]));
  TUTTI_TRY(tutti_scan_close(scanner, '}'));
  return tutti_scan_locate(scanner, start, tutti_mesh_groups(arena, &mesh, out_groups));
}

tutti_error *tutti_groups_scan(tutti_scanner *scanner, tutti_arena *arena, const tutti_groups **out_groups) {
  if (tutti_scan_keyword(scanner, "mesh")) return scan_mesh_groups(scanner, arena, out_groups);
  if (tutti_scan_peek(scanner) == '[') return scan_iota_groups(scanner, arena, out_groups);
  if (tutti_scan_peek(scanner) == '{') return tutti_explicit_groups_scan(scanner, arena, out_groups);
  return tutti_scan_expected(scanner, "groups such as {{0,1},{2,3}}, [2,2]<=[4] or mesh['x'=2,'y'=2] {'y'}");
}

tutti_error *tutti_groups_skip(tutti_scanner *scanner, tutti_span *out_text) {
  const bool is_mesh = tutti_scan_peek(scanner) == 'm';
  const char *start = scanner->at;
  if (is_mesh) scanner->at += strcspn(start, "{");
  TUTTI_TRY(tutti_scan_value(scanner, out_text));
  *out_text = (tutti_span){start, (size_t)(scanner->at - start)};
  return NULL;
}
