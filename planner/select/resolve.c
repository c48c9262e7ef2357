/* The public calls of tutti/groups.h that parse and resolve groups without a module. */
#include <string.h>

#include "hlo_json/group_forms.h"
#include "hlo_json/readers.h"
#include "planner/select/groups.h"

/* Copies the groups into one block, so that one g_free() releases them. */
static tutti_groups *copy_for_caller(const tutti_groups *groups) {
  const size_t starts = (size_t)groups->count + 1, ids = (size_t)tutti_groups_total(groups);
  tutti_groups *copy = g_malloc(sizeof *copy + (starts + ids) * sizeof(int));
  int *room = memcpy(copy + 1, groups->starts, starts * sizeof(int));
  if (ids) memcpy(room + starts, groups->ids, ids * sizeof(int));
  *copy = (tutti_groups){groups->count, room, room + starts};
  return copy;
}

void tutti_groups_free(tutti_groups *groups) { g_free(groups); }

tutti_error *tutti_groups_parse(const char *text, tutti_groups **out_groups) {
  *out_groups = NULL;
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  tutti_scanner scanner = tutti_scan_string(text);
  const tutti_groups *groups;
  TUTTI_TRY(tutti_groups_scan(&scanner, arena, &groups));
  TUTTI_TRY(tutti_scan_end(&scanner));
  *out_groups = copy_for_caller(groups);
  return NULL;
}

static tutti_error *check(const tutti_groups **written, tutti_group_mode mode, const tutti_assignment *assignment) {
  if (!assignment) return tutti_invalid("expected a device assignment, found NULL");
  if ((unsigned)mode > TUTTI_FLATTENED_ID) return tutti_invalid("expected a group mode, found %d", (int)mode);
  if (*written && !(*written)->count) *written = NULL;
  if (!*written) return NULL;
  TUTTI_TRY(tutti_groups_check_view(*written));
  return tutti_check_group_ids(*written, mode, tutti_mode_id_count(mode, assignment->grid), false);
}

tutti_error *tutti_groups_resolve(const tutti_groups *written, tutti_group_mode mode,
                                  const tutti_assignment *assignment, tutti_groups **out_groups) {
  *out_groups = NULL;
  TUTTI_TRY(check(&written, mode, assignment));
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  *out_groups = copy_for_caller(tutti_resolve_groups(arena, written, mode, assignment));
  return NULL;
}

tutti_error *tutti_groups_resolve_one(const tutti_groups *written, tutti_group_mode mode,
                                      const tutti_assignment *assignment, int global_id, tutti_groups **out_groups) {
  *out_groups = NULL;
  TUTTI_TRY(check(&written, mode, assignment));
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  *out_groups = copy_for_caller(tutti_resolve_group_of(arena, written, mode, assignment, global_id));
  return NULL;
}
