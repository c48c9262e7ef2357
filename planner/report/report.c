/* The HTML report: its heading, headline numbers and tables. */
#include <string.h>

#include "base/names.h"
#include "planner/report/page.h"
#include "thunks/print/timing_text.h"

enum { COSTLIEST_ROWS = 10, CRITICAL_ROWS = 8, OP_NAME_LENGTH = 26 };

static void put_heading(const tutti_page *page) {
  const tutti_plan *plan = page->plan;
  const int devices = tutti_grid_size(plan->grid), nodes = tutti_plan_node_count(plan);
  tutti_put(page,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
            "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"><title>%s on %s</title><style>",
            plan->name, plan->topology);
  g_string_append(page->html, tutti_page_style);
  tutti_put(
      page,
      "</style></head>\n<body><h1>%s</h1><p>One step, as predicted for %d device%s (%d replica%s × %d partition%s) "
      "on %d %s node%s, with %s's algorithms</p>\n",
      plan->name, devices, tutti_plural(devices), plan->grid.replicas, tutti_plural(plan->grid.replicas),
      plan->grid.partitions, tutti_plural(plan->grid.partitions), nodes, plan->topology, tutti_plural(nodes),
      tutti_plan_library_name(plan));
  if (!plan->warning && !plan->note_count) return;
  tutti_put(page, "<ul class=\"notes\">");
  if (plan->warning) tutti_put(page, "<li><b>Warning:</b> %s</li>", plan->warning);
  for (int i = 0; i < plan->note_count; i++) tutti_put(page, "<li>%s</li>", plan->notes[i]);
  tutti_put(page, "</ul>\n");
}

static void put_headline(const tutti_page *page) {
  const tutti_plan *plan = page->plan;
  const tutti_step_time *step = &plan->step;
  const int64_t peak = tutti_plan_device_bytes(plan);
  g_autofree char *range = tutti_step_range_text(step);
  tutti_put(page, "<div class=\"cards\"><div>Step time%s%s<b>%s</b>", plan->library ? " with " : "",
            plan->library ? tutti_plan_library_name(plan) : "", range);
  if (step->is_scheduled)
    tutti_put(page, "%s with full overlap, %s with none", tutti_time_label(step->overlapped_us).text,
              tutti_time_label(step->serial_us).text);
  else
    tutti_put(page, "from fully overlapped to serial");
  if (plan->tutti_step_us > 0 && step->communication_us > 0)
    tutti_put(page, "</div><div>With tutti's algorithms<b>%s</b>an extrapolation: no GPU has timed them",
              tutti_time_label(plan->tutti_step_us).text);
  if (page->breakdown->info.flop_utilization > 0)
    tutti_put(page, "</div><div>FLOP utilization<b>%s%%</b>of the peak rate, over the whole step",
              tutti_decimal(100 * page->breakdown->info.flop_utilization).text);
  tutti_put(page, "</div><div>Compute<b>%s</b>%s and %s of memory traffic on each device</div>",
            tutti_time_label(step->compute_us).text, tutti_flops_label(step->flops).text,
            tutti_amount_label(step->memory_traffic_bytes).text);
  tutti_put(page, "<div>Communication<b>%s</b>%s inside nodes, %s between them</div>",
            tutti_time_label(step->communication_us).text, tutti_amount_label(step->bytes_inside).text,
            tutti_amount_label(step->bytes_between).text);
  tutti_put(page, "<div>Exposed comm<b>%s</b>%.0f%% of the step, in the plan's order</div>",
            tutti_time_label(step->exposed_us - step->peer_wait_us).text,
            tutti_percent(step->exposed_us - step->peer_wait_us, step->time_us));
  if (step->peer_wait_us > 0)
    tutti_put(page, "<div>Waiting for other devices<b>%s</b>%.0f%% of the step, on the busiest device</div>",
              tutti_time_label(step->peer_wait_us).text, tutti_percent(step->peer_wait_us, step->time_us));
  tutti_put(page, "<div>Peak memory<b>%s%s</b>%s", plan->is_scheduled ? "" : "≤ ", tutti_bytes_label(peak).text,
            plan->is_scheduled ? "" : "an upper bound, ");
  if (plan->memory_bytes)
    tutti_put(page, "%s a device's %s", peak > plan->memory_bytes ? "more than" : "within",
              tutti_bytes_label(plan->memory_bytes).text);
  if (tutti_needs_memory_fraction(plan)) tutti_put(page, "; %s", TUTTI_MEMORY_FRACTION_ADVICE);
  tutti_put(page, "</div></div>\n");
}

/* Shows the end of the op_name, which is the most specific part. The tooltip has all of it. */
void tutti_put_source(const tutti_page *page, tutti_source_location location) {
  g_autofree char *op_name = tutti_printable(location.op_name ? location.op_name : "");
  const char *file = location.source ? strrchr(location.source, '/') : NULL;
  const glong hidden = MAX(g_utf8_strlen(op_name, -1) - OP_NAME_LENGTH, 0);
  tutti_put(page, "<td class=\"l\" title=\"%s %s\">", location.source ? location.source : "", op_name);
  if (location.source)
    tutti_put(page, "%s", file ? file + 1 : location.source);
  else if (location.line)
    tutti_put(page, "HLO line %d", location.line);
  tutti_put(page, "<small>%s%s</small></td>", hidden ? "…" : "", g_utf8_offset_to_pointer(op_name, hidden));
}

static void put_costliest(const tutti_page *page, const GArray *rows) {
  g_autoptr(GArray) sums = tutti_aggregate_rows(rows, TUTTI_BY_IDENTICAL);
  const tutti_row all = tutti_rows_total(sums, 0), rest = tutti_rows_total(sums, COSTLIEST_ROWS);
  tutti_put(page,
            "<section><h2>Costliest collectives</h2><p>Equal ones share a row. <i>Inside</i> is what the busiest rank "
            "sends within its node, and <i>between</i> what one group sends out of its busiest node, each time.</p>"
            "<table><tr><th class=\"l\">collective<th class=\"l\">groups<th>bytes<th>inside<th>between"
            "<th class=\"l\">algorithm<th>each<th>runs<th>total<th>exposed<th class=\"l\">source</tr>\n");
  for (const tutti_row *sum = (tutti_row *)sums->data; sum < (tutti_row *)sums->data + MIN(sums->len, COSTLIEST_ROWS);
       sum++) {
    tutti_put(page, "<tr><td class=\"name\">%s<small>", sum->name);
    if (sum->count > 1) tutti_put(page, "%d × ", sum->count);
    tutti_put(page, "%s</small></td><td class=\"l\">%s<small>%s</small></td><td>%s</td><td>%s</td><td>%s</td>", sum->op,
              sum->shape, sum->groups, tutti_bytes_label(sum->bytes).text,
              tutti_amount_label(sum->traffic.bytes_inside).text, tutti_amount_label(sum->traffic.bytes_between).text);
    tutti_put(page, "<td class=\"l\">%s<small>%s</small></td><td>%s</td><td>%.0f%s</td>", sum->algorithm, sum->protocol,
              tutti_time_label(sum->time_us).text, sum->runs, sum->has_unknown_count ? "?" : "");
    tutti_put_share(page, "comm", sum->total_us, all.total_us);
    tutti_put(page, "<td>%s</td>", tutti_time_label(sum->exposed_us).text);
    tutti_put_source(page, sum->location);
    tutti_put(page, "</tr>\n");
  }
  tutti_put(page, "</table>");
  if (rest.count)
    tutti_put(page, "<small>and %d more, which take %s</small>", rest.count, tutti_time_label(rest.total_us).text);
  tutti_put(page, "</section>\n");
}

/* The thunks on the critical path that have the same operation. */
typedef struct path_part {
  const char *operation;
  int longest; /* The index of the longest of them. */
  double runs, time_us;
} path_part;

static int longer_part(gconstpointer a, gconstpointer b) {
  return TUTTI_COMPARE(((const path_part *)b)->time_us, ((const path_part *)a)->time_us);
}

static GArray *critical_parts(const tutti_page *page, tutti_arena *arena) {
  g_autoptr(GArray) longest = tutti_longest_critical(page->plan, page->simulation);
  g_autoptr(GHashTable) index_of = g_hash_table_new(g_str_hash, g_str_equal);
  GArray *parts = g_array_new(FALSE, FALSE, sizeof(path_part));
  for (guint i = 0; i < longest->len; i++) {
    const int thunk = g_array_index(longest, int, i);
    g_autofree char *operation = tutti_thunk_operation(page->plan, &page->plan->thunks[thunk]);
    if (!g_hash_table_contains(index_of, operation)) {
      const path_part first = {tutti_arena_strdup(arena, operation), .longest = thunk};
      g_hash_table_insert(index_of, (void *)first.operation, GUINT_TO_POINTER(parts->len));
      g_array_append_val(parts, first);
    }
    path_part *part = &g_array_index(parts, path_part, GPOINTER_TO_UINT(g_hash_table_lookup(index_of, operation)));
    part->runs += page->simulation->thunk_timings[thunk].critical_runs;
    part->time_us += page->simulation->thunk_timings[thunk].critical_us;
  }
  g_array_sort(parts, longer_part);
  return parts;
}

static void put_critical_path(const tutti_page *page, tutti_arena *arena) {
  const tutti_step_time *step = &page->plan->step;
  g_autoptr(GArray) parts = critical_parts(page, arena);
  if (!parts->len) return;
  tutti_put(page,
            "<section><h2>Critical path</h2><p>The chain that sets the step time has %s of compute and %s of "
            "communication. A fused chain goes by its last operation.</p><table><tr><th class=\"l\">operation"
            "<th class=\"l\">the most of it in<th>runs<th>on the path</tr>\n",
            tutti_time_label(step->critical_compute_us).text, tutti_time_label(step->critical_communication_us).text);
  for (guint i = 0; i < MIN(parts->len, CRITICAL_ROWS); i++) {
    const path_part *part = &g_array_index(parts, path_part, i);
    const tutti_thunk *thunk = &page->plan->thunks[part->longest];
    tutti_put(page, "<tr><td class=\"name\">%s</td><td class=\"name\">%s (%s)</td><td>%.0f</td>", part->operation,
              thunk->name, tutti_time_label(page->simulation->thunk_timings[part->longest].critical_us).text,
              part->runs);
    tutti_put_share(page, tutti_thunk_moves_data(thunk) ? "comm" : "matmul", part->time_us, step->time_us);
    tutti_put(page, "</tr>\n");
  }
  tutti_put(page, "</table></section>\n");
}

char *tutti_plan_to_report(const tutti_plan *plan, const tutti_topology *topology) {
  g_autoptr(tutti_topology) preset = NULL;
  if (!topology && tutti_name_index(tutti_preset_names, plan->topology) >= 0)
    tutti_error_free(tutti_topology_load(plan->topology, &preset));
  g_autoptr(tutti_arena) arena = tutti_arena_create();
  g_auto(tutti_simulation) simulation = tutti_simulate(plan);
  g_autoptr(GArray) rows = tutti_list_rows(plan, &simulation, arena);
  g_autoptr(tutti_breakdown) breakdown = tutti_break_down(plan, &simulation);
  const tutti_page page = {plan, &simulation, breakdown, topology ? topology : preset, !topology, g_string_new(NULL)};
  put_heading(&page);
  put_headline(&page);
  if (plan->measured) tutti_put_measured(&page);
  if (plan->step.time_us > 0) tutti_put_timelines(&page);
  if (rows->len) {
    tutti_put_axes(&page, rows);
    put_costliest(&page, rows);
    tutti_put(&page, "<div class=\"pair\">");
    tutti_put_traffic_map(&page);
    tutti_put_curves(&page);
    tutti_put(&page, "</div>\n");
  }
  tutti_put_source_times(&page);
  put_critical_path(&page, arena);
  tutti_put_memory(&page);
  tutti_put(&page, "<footer>Made by tutti %s. %s</footer></body></html>\n", TUTTI_VERSION,
            plan->measured ? "Times come from a model, unless they are marked as measured."
                           : "All times come from a model; none was measured.");
  return g_string_free(page.html, FALSE);
}
