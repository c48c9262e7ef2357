/* Prints a plan's collectives and sends as a full table or as a summary. */

#include "base/names.h"
#include "base/table.h"
#include "thunks/mesh.h"
#include "thunks/print/breakdown_text.h"
#include "thunks/print/measured_text.h"
#include "thunks/print/plan_rows.h"
#include "thunks/print/savings.h"
#include "thunks/print/timing_text.h"

enum { MAX_FULL_ROWS = 24, SUMMARY_ROWS = 15 };

static void append_heading(GString *text, const tutti_plan *plan) {
  const int devices = tutti_grid_size(plan->grid), nodes = tutti_plan_node_count(plan);
  tutti_append_line(text, "%s: %d replica%s x %d partition%s = %d device%s on %d %s node%s, with %s's algorithms",
                    plan->name, plan->grid.replicas, tutti_plural(plan->grid.replicas), plan->grid.partitions,
                    tutti_plural(plan->grid.partitions), devices, tutti_plural(devices), nodes, plan->topology,
                    tutti_plural(nodes), tutti_plan_library_name(plan));
  g_autofree char *mesh = tutti_mesh_to_text(&plan->mesh);
  if (*mesh) tutti_append_line(text, "mesh: %s", mesh);
  for (int i = 0; i < plan->note_count; i++) tutti_append_line(text, "note: %s", plan->notes[i]);
}

static void add_location(tutti_table *table, tutti_source_location location) {
  tutti_add_source_cell(table, location);
  tutti_add_op_name_cell(table, location);
}

static void append_full_table(GString *text, const GArray *rows) {
  g_autoptr(tutti_table) table = tutti_table_create("llllrrrllrlll");
  tutti_table_row(table, (const char *[]){"collective", "op", "mode", "groups", "bytes", "inside", "between",
                                          "algorithm", "protocol", "time", "", "", ""});
  for (const tutti_row *each = (tutti_row *)rows->data; each < (tutti_row *)rows->data + rows->len; each++) {
    const tutti_label bytes = tutti_bytes_label(each->bytes), time = tutti_time_label(each->time_us),
                      inside = tutti_amount_label(each->traffic.bytes_inside),
                      between = tutti_amount_label(each->traffic.bytes_between);
    const char *cells[] = {each->name,  each->op,     each->mode,      each->groups,   bytes.text,
                           inside.text, between.text, each->algorithm, each->protocol, time.text};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) tutti_table_cell(table, "%s", cells[i]);
    if (each->has_unknown_count || each->executions == 1)
      tutti_table_cell(table, "%s", each->has_unknown_count ? "x ?" : "");
    else
      tutti_table_cell(table, "x %" PRId64, each->executions);
    add_location(table, each->location);
  }
  const tutti_row sum = tutti_rows_total(rows, 0);
  g_autofree char *count = g_strdup_printf("%d collective%s", sum.count, tutti_plural(sum.count));
  tutti_table_row(table, (const char *[]){"total", count, "", "", tutti_amount_label(sum.total_bytes).text,
                                          tutti_amount_label(sum.total_traffic.bytes_inside).text,
                                          tutti_amount_label(sum.total_traffic.bytes_between).text, "", "",
                                          tutti_time_label(sum.total_us).text, "", "", ""});
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
}

static void add_traffic(tutti_table *table, tutti_traffic_bytes traffic) {
  tutti_table_cell(table, "%s", tutti_amount_label(traffic.bytes_inside).text);
  tutti_table_cell(table, "%s", tutti_amount_label(traffic.bytes_between).text);
}

static void add_totals(tutti_table *table, const tutti_row *sum, double all_us) {
  tutti_table_cell(table, "%d", sum->count);
  tutti_table_cell(table, "%.0f%s", sum->runs, sum->has_unknown_count ? "?" : "");
  tutti_table_cell(table, "%s", tutti_time_label(sum->total_us).text);
  tutti_table_cell(table, "%.1f%%", tutti_percent(sum->total_us, all_us));
  tutti_table_cell(table, "%s", tutti_time_label(sum->exposed_us).text);
}

static void append_costliest(GString *text, const GArray *rows, double all_us) {
  g_autoptr(GArray) sums = tutti_aggregate_rows(rows, TUTTI_BY_IDENTICAL);
  g_autoptr(tutti_table) table = tutti_table_create("llrrrlrrrrrrlll");
  tutti_table_row(table, (const char *[]){"op", "groups", "bytes", "inside", "between", "algorithm", "each", "count",
                                          "runs", "total", "share", "exposed", "example", "", ""});
  const tutti_row rest = tutti_rows_total(sums, SUMMARY_ROWS);
  for (guint i = 0; i < MIN(sums->len, SUMMARY_ROWS); i++) {
    const tutti_row *sum = &g_array_index(sums, tutti_row, i);
    tutti_table_cell(table, "%s", sum->op);
    tutti_table_cell(table, "%s", sum->groups);
    tutti_table_cell(table, "%s", tutti_bytes_label(sum->bytes).text);
    add_traffic(table, sum->traffic);
    tutti_table_cell(table, "%s %s", sum->algorithm, sum->protocol);
    tutti_table_cell(table, "%s", tutti_time_label(sum->time_us).text);
    add_totals(table, sum, all_us);
    tutti_table_cell(table, "%s", sum->name);
    add_location(table, sum->location);
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
  if (rest.count)
    tutti_append_line(text, "and %d more, which take %s", rest.count, tutti_time_label(rest.total_us).text);
}

static void append_totals(GString *text, const GArray *rows, tutti_grouping by, double all_us) {
  g_autoptr(GArray) sums = tutti_aggregate_rows(rows, by);
  g_autoptr(tutti_table) table = tutti_table_create("lrrrrrrrr");
  const char *const titles[] = {
      [TUTTI_BY_OP] = "by operation", [TUTTI_BY_SHAPE] = "by group shape", [TUTTI_BY_AXES] = "by mesh axis"};
  tutti_table_row(
      table, (const char *[]){titles[by], "bytes", "inside", "between", "count", "runs", "total", "share", "exposed"});
  for (const tutti_row *sum = (tutti_row *)sums->data; sum < (tutti_row *)sums->data + sums->len; sum++) {
    tutti_table_cell(table, "%s", tutti_row_key(sum, by));
    tutti_table_cell(table, "%s", tutti_amount_label(sum->total_bytes).text);
    add_traffic(table, sum->total_traffic);
    add_totals(table, sum, all_us);
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
}

static char *to_text(const tutti_plan *plan, bool may_summarise) {
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_autoptr(tutti_breakdown) breakdown = tutti_breakdown_begin(plan);
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  g_autoptr(GArray) rows = tutti_list_rows(plan, &simulation, arena);
  GString *text = g_string_new(NULL);
  append_heading(text, plan);
  if (!rows->len) {
    g_string_append(text, "\nNo collectives.\n");
  } else if (rows->len <= MAX_FULL_ROWS || !may_summarise) {
    append_full_table(text, rows);
    if (plan->mesh.axis_count) append_totals(text, rows, TUTTI_BY_AXES, tutti_rows_total(rows, 0).total_us);
  } else {
    const tutti_row all = tutti_rows_total(rows, 0);
    append_costliest(text, rows, all.total_us);
    append_totals(text, rows, TUTTI_BY_OP, all.total_us);
    append_totals(text, rows, plan->mesh.axis_count ? TUTTI_BY_AXES : TUTTI_BY_SHAPE, all.total_us);
    g_string_append_printf(text, "\n%u collectives take %s in all; --all lists each.\n", rows->len,
                           tutti_time_label(all.total_us).text);
  }
  tutti_breakdown_finish(plan, &simulation, breakdown);
  tutti_append_breakdown(text, plan, breakdown, may_summarise);
  tutti_append_step(g_string_append_c(text, '\n'), plan, &simulation, breakdown->info.flop_utilization);
  if (plan->optimization) tutti_append_savings(g_string_append_c(text, '\n'), plan);
  if (plan->measured) tutti_append_measured(g_string_append_c(text, '\n'), plan, &simulation, !may_summarise);
  return g_string_free(text, FALSE);
}

char *tutti_plan_to_table(const tutti_plan *plan) { return to_text(plan, false); }
char *tutti_plan_to_summary(const tutti_plan *plan) { return to_text(plan, true); }
