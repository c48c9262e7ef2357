/* Prints each device's replica, partition and global id, with its group and rank in each of the plan's group sets. */
#include "base/table.h"
#include "thunks/plan.h"

enum { SETS_PER_TABLE = 5, MAX_ROWS = 256, FIRST_ROWS = 16, LAST_ROWS = 8, GROUPS_WIDTH = 48, MAX_USERS = 3 };
enum { GAP = -1 /* Marks omitted rows in a list of devices. */, OUTSIDE = -1 };

typedef struct users {
  int count;
  const char *names[MAX_USERS];
} users;

static void add_user(users *users, const char *name) {
  if (users->count < MAX_USERS) users->names[users->count] = name;
  users->count++;
}

static void append_legend(GString *text, const tutti_plan *plan) {
  g_autofree users *users_of = g_new0(users, plan->group_set_count);
  for (int i = 0; i < plan->collective_count; i++)
    add_user(&users_of[plan->collectives[i].groups], plan->collectives[i].name);
  for (int i = 0; i < plan->transfer_count; i++)
    add_user(&users_of[plan->transfers[i].groups], plan->transfers[i].name);
  g_autoptr(tutti_table) table = tutti_table_create("lll");
  tutti_table_row(table, (const char *[]){"set", "groups of global ids", "used by"});
  for (int set = 0; set < plan->group_set_count; set++) {
    g_autofree char *groups = tutti_groups_to_text(plan->group_sets[set], GROUPS_WIDTH);
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < MIN(users_of[set].count, MAX_USERS); i++)
      g_string_append_printf(names, "%s%s", i ? ", " : "", users_of[set].names[i]);
    if (users_of[set].count > MAX_USERS) g_string_append_printf(names, " and %d more", users_of[set].count - MAX_USERS);
    tutti_table_cell(table, "S%d", set);
    tutti_table_cell(table, "%s", groups);
    tutti_table_cell(table, "%s", names->str);
  }
  tutti_table_append_to(table, text);
  g_string_append_c(text, '\n');
}

typedef struct membership {
  int group, rank;
} membership;

/* By device. The caller frees the list. */
static membership *find_memberships(const tutti_plan *plan, const tutti_groups *groups, const int *device_of) {
  membership *memberships = g_new(membership, tutti_grid_size(plan->grid));
  for (int device = 0; device < tutti_grid_size(plan->grid); device++)
    memberships[device] = (membership){OUTSIDE, OUTSIDE};
  for (int group = 0; group < groups->count; group++)
    for (int rank = 0; rank < tutti_group_size(groups, group); rank++)
      memberships[device_of[tutti_group(groups, group)[rank]]] = (membership){group, rank};
  return memberships;
}

static void add_number(tutti_table *table, int number) {
  if (number == OUTSIDE)
    tutti_table_cell(table, "-");
  else
    tutti_table_cell(table, "%d", number);
}

static void append_sets(GString *text, const tutti_plan *plan, const GArray *devices, const int *device_of,
                        int first_set) {
  const int sets = MIN(plan->group_set_count - first_set, SETS_PER_TABLE), columns = 4 + 2 * sets;
  g_autofree char *alignment = g_strnfill((gsize)columns, 'r');
  g_autoptr(tutti_table) table = tutti_table_create(alignment);
  g_autoptr(GPtrArray) memberships = g_ptr_array_new_with_free_func(g_free);
  for (const char *const *name = (const char *[]){"replica", "partition", "global id", "node", NULL}; *name; name++)
    tutti_table_cell(table, "%s", *name);
  for (int set = first_set; set < first_set + sets; set++) {
    tutti_table_cell(table, "S%d group", set);
    tutti_table_cell(table, "rank");
    g_ptr_array_add(memberships, find_memberships(plan, plan->group_sets[set], device_of));
  }
  for (guint row = 0; row < devices->len; row++) {
    const int device = g_array_index(devices, int, row);
    for (int column = 0; device == GAP && column < columns; column++) tutti_table_cell(table, "...");
    if (device == GAP) continue;
    add_number(table, device / plan->grid.partitions);
    add_number(table, device % plan->grid.partitions);
    add_number(table, tutti_plan_global_id(plan, device));
    add_number(table, tutti_plan_global_id(plan, device) / plan->devices_per_node);
    for (int i = 0; i < sets; i++) {
      add_number(table, ((const membership *)memberships->pdata[i])[device].group);
      add_number(table, ((const membership *)memberships->pdata[i])[device].rank);
    }
  }
  tutti_table_append_to(table, first_set ? g_string_append_c(text, '\n') : text);
}

tutti_error *tutti_plan_to_rank_table(const tutti_plan *plan, const int *ids, int count, char **out_text) {
  *out_text = NULL;
  int id_count;
  g_autofree int *device_of = tutti_plan_devices_by_id(plan, &id_count);
  g_autoptr(GArray) devices = g_array_new(FALSE, FALSE, sizeof(int));
  for (int i = 0; ids && i < count; i++) {
    if (ids[i] < 0 || ids[i] >= id_count || device_of[ids[i]] < 0)
      return tutti_invalid("no device of %s has the global id %d", plan->name, ids[i]);
    g_array_append_val(devices, device_of[ids[i]]);
  }
  const int all = tutti_grid_size(plan->grid),
            tables = (int)MAX(tutti_divide_up(plan->group_set_count, SETS_PER_TABLE), 1);
  const bool is_truncated = !ids && all > MAX(MAX_ROWS / tables, 2 * FIRST_ROWS);
  for (int device = 0; !ids && device < all; device++) {
    if (is_truncated && device == FIRST_ROWS) {
      g_array_append_vals(devices, &(int){GAP}, 1);
      device = all - LAST_ROWS;
    }
    g_array_append_val(devices, device);
  }
  GString *text = g_string_new(NULL);
  if (plan->group_set_count) append_legend(text, plan);
  for (int table = 0; table < tables; table++) append_sets(text, plan, devices, device_of, table * SETS_PER_TABLE);
  if (is_truncated)
    tutti_append_line(text, "%d devices are left out; --ranks-of lists any of them, or all.",
                      all - FIRST_ROWS - LAST_ROWS);
  *out_text = g_string_free(text, FALSE);
  return NULL;
}
