/* The plan for people: a table of its collectives and sends, whole or as a summary. */
#include <string.h>

#include "base/names.h"
#include "base/table.h"
#include "thunks/plan.h"
#include "tutti/text.h"

enum { GROUPS_WIDTH = 24, PAIRS_WIDTH = 32, OP_NAME_WIDTH = 56, LONGEST_WHOLE = 24, SUMMARY_ROWS = 15 };

static G_GNUC_PRINTF(2, 3) void append_line(GString *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *raw = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *line = tutti_printable(raw);
  g_string_append_printf(text, "%s\n", line);
}

static void append_heading(GString *text, const tutti_plan *plan) {
  const int devices = tutti_grid_size(plan->grid);
  int nodes = 0;
  g_autofree bool *used = g_new0(bool, TUTTI_MAX_DEVICES / plan->devices_per_node + 1);
  for (int device = 0; device < devices; device++) {
    const int node = tutti_plan_global_id(plan, device) / plan->devices_per_node;
    nodes += !used[node];
    used[node] = true;
  }
  append_line(text, "%s: %d replica%s x %d partition%s = %d device%s on %d %s node%s, with %s algorithms", plan->name,
              plan->grid.replicas, tutti_plural(plan->grid.replicas), plan->grid.partitions,
              tutti_plural(plan->grid.partitions), devices, tutti_plural(devices), nodes, plan->topology,
              tutti_plural(nodes), plan->library == TUTTI_LIBRARY_NCCL ? "NCCL's" : "tutti's");
  for (int i = 0; i < plan->note_count; i++) append_line(text, "note: %s", plan->notes[i]);
}

/* One collective or send, or the sum of several. */
typedef struct row {
  const char *name, *op, *mode, *groups, *shape, *algorithm, *protocol;
  tutti_whence whence;
  int64_t bytes, executions;
  double time_us;
  int count;
  double runs, total_bytes, total_us;
  bool is_open; /* Some of it is in a loop of unknown length. */
} row;

static row totalled(row one) {
  one.count = 1;
  one.runs = tutti_counted(one.executions);
  one.total_bytes = one.runs * (double)one.bytes;
  one.total_us = one.runs * one.time_us;
  one.is_open = one.executions == TUTTI_UNKNOWN_COUNT;
  return one;
}

static const char *kept(tutti_arena *arena, char *text) {
  g_autofree char *given = text;
  return tutti_arena_strdup(arena, given);
}

/* The nodes are those of the first group. */
static const char *shape_of(tutti_arena *arena, const tutti_plan *plan, const tutti_groups *groups) {
  g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < tutti_group_size(groups, 0); i++)
    g_hash_table_add(nodes, GINT_TO_POINTER(groups->ids[i] / plan->devices_per_node));
  const int count = (int)g_hash_table_size(nodes);
  if (!tutti_groups_are_even(groups)) return tutti_arena_printf(arena, "%d uneven groups", groups->count);
  return tutti_arena_printf(arena, "%d group%s of %d on %d node%s", groups->count, tutti_plural(groups->count),
                            tutti_group_size(groups, 0), count, tutti_plural(count));
}

static GArray *list_rows(const tutti_plan *plan, tutti_arena *arena) {
  GArray *rows = g_array_new(FALSE, FALSE, sizeof(row));
  const char **groups = tutti_arena_new(arena, const char *, (size_t)plan->group_set_count),
             **shapes = tutti_arena_new(arena, const char *, (size_t)plan->group_set_count);
  for (int i = 0; i < plan->group_set_count; i++) {
    groups[i] = kept(arena, tutti_groups_to_text(plan->group_sets[i], GROUPS_WIDTH));
    shapes[i] = shape_of(arena, plan, plan->group_sets[i]);
  }
  for (int i = 0; i < plan->collective_count; i++) {
    const tutti_collective *c = &plan->collectives[i];
    const row added =
        totalled((row){c->name, c->opcode, tutti_group_mode_names[c->mode],
                       c->pairs ? kept(arena, tutti_pairs_to_text(c->pairs, PAIRS_WIDTH)) : groups[c->groups],
                       c->pairs ? "pairs" : shapes[c->groups], tutti_algorithm_name(c->algorithm),
                       tutti_protocol_name(c->protocol), c->whence, c->bytes, c->executions, .time_us = c->time_us});
    g_array_append_val(rows, added);
  }
  for (int i = 0; i < plan->transfer_count; i++) {
    const tutti_transfer *t = &plan->transfers[i];
    const row added = totalled((row){t->name, "send",
                                     tutti_group_mode_names[t->channel ? TUTTI_CROSS_PARTITION : TUTTI_CROSS_REPLICA],
                                     kept(arena, tutti_pairs_to_text(t->pairs, PAIRS_WIDTH)), "pairs", "direct", "",
                                     t->whence, t->bytes, t->executions, .time_us = t->time_us});
    if (t->is_send) g_array_append_val(rows, added);
  }
  return rows;
}

static void add_to(row *sum, const row *other) {
  sum->count += other->count;
  sum->runs += other->runs;
  sum->total_bytes += other->total_bytes;
  sum->total_us += other->total_us;
  sum->is_open |= other->is_open;
}

static tutti_label bytes_label(double bytes) { return tutti_bytes_label((int64_t)MIN(bytes, 0x1p62)); }

/* The end of an op_name says the most. */
static void add_whence(tutti_table *table, tutti_whence whence) {
  const char *file = whence.source ? strrchr(whence.source, '/') : NULL,
             *op_name = whence.op_name ? whence.op_name : "";
  const size_t length = strlen(op_name);
  if (whence.source || !whence.line)
    tutti_table_cell(table, "%s", file ? file + 1 : whence.source ? whence.source : "");
  else
    tutti_table_cell(table, "line %d", whence.line);
  tutti_table_cell(table, "%s%s", length > OP_NAME_WIDTH ? "..." : "", op_name + length - MIN(length, OP_NAME_WIDTH));
}

static void append_whole(GString *text, const GArray *rows) {
  g_autoptr(tutti_table) table = tutti_table_create("llllrllrlll");
  tutti_table_row(table, (const char *[]){"collective", "op", "mode", "groups", "bytes", "algorithm", "protocol",
                                          "time", "", "", ""});
  row sum = {0};
  for (const row *each = (row *)rows->data; each < (row *)rows->data + rows->len; add_to(&sum, each++)) {
    const tutti_label bytes = tutti_bytes_label(each->bytes), time = tutti_time_label(each->time_us);
    const char *cells[] = {each->name, each->op,        each->mode,     each->groups,
                           bytes.text, each->algorithm, each->protocol, time.text};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) tutti_table_cell(table, "%s", cells[i]);
    if (each->is_open || each->executions == 1)
      tutti_table_cell(table, "%s", each->is_open ? "x ?" : "");
    else
      tutti_table_cell(table, "x %" PRId64, each->executions);
    add_whence(table, each->whence);
  }
  g_autofree char *count = g_strdup_printf("%d collective%s", sum.count, tutti_plural(sum.count));
  tutti_table_row(table, (const char *[]){"total", count, "", "", bytes_label(sum.total_bytes).text, "", "",
                                          tutti_time_label(sum.total_us).text, "", "", ""});
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
}

typedef enum fold { ALIKE, BY_OP, BY_SHAPE } fold;

static int costliest_first(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const row *)b)->total_us, ((const row *)a)->total_us);
}

/* Each sum goes by the first of its rows. */
static GArray *fold_rows(const GArray *rows, fold by) {
  g_autoptr(GHashTable) index_of = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  GArray *sums = g_array_new(FALSE, FALSE, sizeof(row));
  for (const row *each = (row *)rows->data; each < (row *)rows->data + rows->len; each++) {
    g_autofree char *key = by == ALIKE ? g_strdup_printf("%s %s %" PRId64 " %s %s %a", each->op, each->groups,
                                                         each->bytes, each->algorithm, each->protocol, each->time_us)
                                       : g_strdup(by == BY_OP ? each->op : each->shape);
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(index_of, key));
    if (known)
      add_to(&g_array_index(sums, row, known - 1), each);
    else
      g_hash_table_insert(index_of, g_steal_pointer(&key), GUINT_TO_POINTER(g_array_append_vals(sums, each, 1)->len));
  }
  g_array_sort(sums, costliest_first);
  return sums;
}

static void add_totals(tutti_table *table, const row *sum, double all_us) {
  tutti_table_cell(table, "%d", sum->count);
  tutti_table_cell(table, "%.0f%s", sum->runs, sum->is_open ? "?" : "");
  tutti_table_cell(table, "%s", tutti_time_label(sum->total_us).text);
  tutti_table_cell(table, "%.1f%%", all_us > 0 ? 100 * sum->total_us / all_us : 0);
}

static void append_costliest(GString *text, const GArray *rows, double all_us) {
  g_autoptr(GArray) sums = fold_rows(rows, ALIKE);
  g_autoptr(tutti_table) table = tutti_table_create("llrlrrrrrlll");
  tutti_table_row(table, (const char *[]){"op", "groups", "bytes", "algorithm", "each", "count", "runs", "total",
                                          "share", "first", "", ""});
  row rest = {0};
  for (guint i = 0; i < sums->len; i++) {
    const row *sum = &g_array_index(sums, row, i);
    if (i >= SUMMARY_ROWS) {
      add_to(&rest, sum);
      continue;
    }
    tutti_table_cell(table, "%s", sum->op);
    tutti_table_cell(table, "%s", sum->groups);
    tutti_table_cell(table, "%s", tutti_bytes_label(sum->bytes).text);
    tutti_table_cell(table, "%s %s", sum->algorithm, sum->protocol);
    tutti_table_cell(table, "%s", tutti_time_label(sum->time_us).text);
    add_totals(table, sum, all_us);
    tutti_table_cell(table, "%s", sum->name);
    add_whence(table, sum->whence);
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
  if (rest.count) append_line(text, "and %d more, which take %s", rest.count, tutti_time_label(rest.total_us).text);
}

static void append_totals(GString *text, const GArray *rows, fold by, double all_us) {
  g_autoptr(GArray) sums = fold_rows(rows, by);
  g_autoptr(tutti_table) table = tutti_table_create("lrrrrr");
  tutti_table_row(table, (const char *[]){by == BY_OP ? "by operation" : "by group shape", "bytes", "count", "runs",
                                          "total", "share"});
  for (const row *sum = (row *)sums->data; sum < (row *)sums->data + sums->len; sum++) {
    tutti_table_cell(table, "%s", by == BY_OP ? sum->op : sum->shape);
    tutti_table_cell(table, "%s", bytes_label(sum->total_bytes).text);
    add_totals(table, sum, all_us);
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
}

static char *to_text(const tutti_plan *plan, bool may_summarise) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(GArray) rows = list_rows(plan, arena);
  GString *text = g_string_new(NULL);
  append_heading(text, plan);
  if (!rows->len) {
    g_string_append(text, "\nNo collectives.\n");
  } else if (rows->len <= LONGEST_WHOLE || !may_summarise) {
    append_whole(text, rows);
  } else {
    append_costliest(text, rows, plan->step_time_us);
    append_totals(text, rows, BY_OP, plan->step_time_us);
    append_totals(text, rows, BY_SHAPE, plan->step_time_us);
    g_string_append_printf(text, "\n%u collectives take %s in all; --all lists each.\n", rows->len,
                           tutti_time_label(plan->step_time_us).text);
  }
  g_string_append_printf(text, "Each device needs %s at the peak.\n",
                         tutti_bytes_label(tutti_plan_device_bytes(plan)).text);
  return g_string_free(text, FALSE);
}

char *tutti_plan_to_table(const tutti_plan *plan) { return to_text(plan, false); }
char *tutti_plan_to_summary(const tutti_plan *plan) { return to_text(plan, true); }
