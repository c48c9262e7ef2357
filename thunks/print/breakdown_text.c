/* Prints compute time by source line, memory over the step, and the buffers that are live at the peak. */
#include "thunks/print/breakdown_text.h"

#include "thunks/print/plan_rows.h"

enum { SUMMARY_ROWS = 8, FULL_ROWS = 100, TENTHS = 10, SMALLEST_PEAK = 1 << 20 };

static void append_sources(GString *text, const tutti_plan *plan, const tutti_breakdown *breakdown, int rows) {
  g_autoptr(tutti_table) table = tutti_table_create("lrrrrrll");
  tutti_table_row(table,
                  (const char *[]){"compute by source", "runs", "total", "share", "FLOPs", "of peak", "example", ""});
  for (const tutti_source_time *each = breakdown->sources;
       each < breakdown->sources + MIN(breakdown->info.sources, rows); each++) {
    const tutti_source_location location = tutti_source_time_location(each);
    if (location.source || location.line)
      tutti_add_source_cell(table, location);
    else
      tutti_table_cell(table, "%s", each->name);
    tutti_table_cell(table, "%.0f", each->runs);
    tutti_table_cell(table, "%s", tutti_time_label(each->time_us).text);
    tutti_table_cell(table, "%.1f%%", tutti_percent(each->time_us, plan->step.compute_us));
    tutti_table_cell(table, "%s", each->flops > 0 ? tutti_flops_label(each->flops).text : "");
    if (each->flop_utilization > 0)
      tutti_table_cell(table, "%.0f%%", 100 * each->flop_utilization);
    else
      tutti_table_cell(table, "%s", "");
    tutti_table_cell(table, "%s", location.source || location.line ? each->name : "");
    tutti_add_op_name_cell(table, location);
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
  if (breakdown->info.sources > rows)
    tutti_append_line(text, "and %d more, which take %s", breakdown->info.sources - rows,
                      tutti_time_label(tutti_sources_time_us(breakdown, rows)).text);
}

static void append_tenths(GString *text, const tutti_breakdown_info *info) {
  g_autoptr(tutti_table) table = tutti_table_create("lrrrrrrrrrr");
  tutti_table_cell(table, "through the step");
  for (int tenth = 1; tenth <= TENTHS; tenth++) tutti_table_cell(table, "%d%%", tenth * TENTHS);
  tutti_table_cell(table, "most memory in use");
  for (int tenth = 0, i = 0; tenth < TENTHS; tenth++) {
    int64_t most = 0;
    for (; i < info->intervals * (tenth + 1) / TENTHS; i++) most = MAX(most, info->interval_bytes[i]);
    tutti_table_cell(table, "%s", tutti_bytes_label(most).text);
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
}

static void append_buffers(GString *text, const tutti_plan *plan, const tutti_breakdown *breakdown, int rows) {
  g_autoptr(tutti_table) table = tutti_table_create("lllrrrll");
  tutti_table_row(table, (const char *[]){"live at the peak", "kind", "shape", "count", "bytes", "share", "", ""});
  for (const tutti_live_buffer *each = breakdown->buffers;
       each < breakdown->buffers + MIN(breakdown->info.buffers, rows); each++) {
    tutti_table_cell(table, "%s", each->name);
    tutti_table_cell(table, "%s", tutti_buffer_kind_name(each->kind));
    tutti_table_cell(table, "%s", each->shape ? each->shape : "");
    tutti_table_cell(table, "%d", each->count);
    tutti_table_cell(table, "%s", tutti_bytes_label(each->bytes).text);
    tutti_table_cell(table, "%.1f%%", tutti_percent((double)each->bytes, (double)tutti_plan_device_bytes(plan)));
    tutti_add_source_cell(table, tutti_live_buffer_location(each));
    tutti_add_op_name_cell(table, tutti_live_buffer_location(each));
  }
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
  const tutti_live_buffer rest = tutti_buffers_total(breakdown, rows);
  if (rest.count) tutti_append_line(text, "and %d more, which take %s", rest.count, tutti_bytes_label(rest.bytes).text);
}

char *tutti_peak_parts_text(const tutti_breakdown_info *info) {
  const struct {
    int64_t bytes;
    const char *name;
  } parts[] = {{info->input_bytes, "inputs"},
               {info->output_bytes, "outputs"},
               {info->temporary_bytes, "temporaries"},
               {info->fragmentation_bytes, "gaps"},
               {info->staging_bytes, "staging"}};
  GString *text = g_string_new(NULL);
  int left = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) left += parts[i].bytes > 0;
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
    if (!parts[i].bytes) continue;
    left--;
    g_string_append_printf(text, "%s of %s%s", tutti_bytes_label(parts[i].bytes).text, parts[i].name,
                           left > 1 ? ", "
                           : left   ? " and "
                                    : "");
  }
  return g_string_free(text, FALSE);
}

void tutti_append_breakdown(GString *text, const tutti_plan *plan, const tutti_breakdown *breakdown, bool is_summary) {
  const tutti_breakdown_info *info = &breakdown->info;
  const int rows = is_summary ? SUMMARY_ROWS : FULL_ROWS;
  if (info->sources) append_sources(text, plan, breakdown, rows);
  if (!info->intervals || !info->buffers || (is_summary && tutti_plan_device_bytes(plan) < SMALLEST_PEAK)) return;
  append_tenths(text, info);
  append_buffers(text, plan, breakdown, rows);
  g_autofree char *parts = tutti_peak_parts_text(info);
  tutti_append_line(text, "The peak is at %s. It has %s.", plan->thunks[info->peak_thunk].name, parts);
}
