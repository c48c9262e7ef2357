/* The plan for people: a table of its collectives, and a listing of its buffers and thunks. */
#include "base/names.h"
#include "base/table.h"
#include "thunks/plan.h"
#include "tutti/text.h"

enum { GROUPS_WIDTH = 24, PAIRS_WIDTH = 32 };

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

static void add_collective(tutti_table *table, const tutti_collective *collective, const char *groups) {
  tutti_table_cell(table, "%s", collective->name);
  tutti_table_cell(table, "%s", collective->opcode);
  tutti_table_cell(table, "%s", tutti_group_mode_names[collective->mode]);
  g_autofree char *pairs = collective->pairs ? tutti_pairs_to_text(collective->pairs, PAIRS_WIDTH) : NULL;
  tutti_table_cell(table, "%s", pairs ? pairs : groups);
  tutti_table_cell(table, "%s", tutti_bytes_label(collective->bytes).text);
  tutti_table_cell(table, "%s", tutti_algorithm_name(collective->algorithm));
  tutti_table_cell(table, "%s", tutti_protocol_name(collective->protocol));
  tutti_table_cell(table, "%s", tutti_time_label(collective->time_us).text);
  if (collective->executions == TUTTI_UNKNOWN_COUNT)
    tutti_table_cell(table, "x ?");
  else if (collective->executions == 1)
    tutti_table_cell(table, "%s", "");
  else
    tutti_table_cell(table, "x %" PRId64, collective->executions);
}

char *tutti_plan_to_table(const tutti_plan *plan) {
  GString *text = g_string_new(NULL);
  append_heading(text, plan);
  if (plan->collective_count == 0) return g_string_free(g_string_append(text, "\nNo collectives.\n"), FALSE);
  g_auto(GStrv) groups = g_new0(char *, plan->group_set_count + 1);
  for (int i = 0; i < plan->group_set_count; i++) groups[i] = tutti_groups_to_text(plan->group_sets[i], GROUPS_WIDTH);
  g_autoptr(tutti_table) table = tutti_table_create("llllrllrl");
  tutti_table_row(table,
                  (const char *[]){"collective", "op", "mode", "groups", "bytes", "algorithm", "protocol", "time", ""});
  double bytes = 0;
  for (const tutti_collective *collective = plan->collectives; collective < plan->collectives + plan->collective_count;
       collective++) {
    add_collective(table, collective, groups[collective->groups]);
    bytes += (double)collective->bytes * (double)tutti_counted_executions(collective);
  }
  g_autofree char *count =
      g_strdup_printf("%d collective%s", plan->collective_count, tutti_plural(plan->collective_count));
  tutti_table_row(table, (const char *[]){"total", count, "", "", tutti_bytes_label((int64_t)MIN(bytes, 0x1p62)).text,
                                          "", "", tutti_time_label(plan->step_time_us).text, ""});
  tutti_table_append_to(table, g_string_append_c(text, '\n'));
  return g_string_free(text, FALSE);
}

static void append_slices(GString *text, const tutti_slice *slices, int count) {
  for (int i = 0; i < count; i++)
    g_string_append_printf(text, "%sb%d[%" PRId64 ":%" PRId64 "]", i ? ", " : "", slices[i].allocation,
                           slices[i].offset, slices[i].offset + slices[i].size);
}

static void append_reducer(GString *text, const tutti_collective *collective) {
  const tutti_scale scale = collective->scale ? *collective->scale : TUTTI_NO_SCALE;
  g_string_append_printf(text, " (%s", scale.is_mean ? "mean" : tutti_reducer_names[collective->reducer]);
  if (scale.before != 1) g_string_append_printf(text, ", prescale %g", scale.before);
  if (scale.after != 1) g_string_append_printf(text, ", postscale %g", scale.after);
  g_string_append_c(text, ')');
}

static void append_details(GString *text, const tutti_plan *plan, const tutti_thunk *thunk) {
  if (thunk->kind == TUTTI_THUNK_START) {
    const tutti_collective *collective = &plan->collectives[thunk->start.collective];
    g_string_append(text, tutti_op_name(collective->op));
    if (collective->reducer) append_reducer(text, collective);
    g_string_append_printf(text, ", stream %d, %d channel%s",
                           tutti_stream_id(thunk->start.is_async, thunk->start.stream_kind), collective->channels,
                           tutti_plural(collective->channels));
  }
  if (thunk->kind == TUTTI_THUNK_DONE) g_string_append_printf(text, "waits for %d", thunk->start_thunk);
  if (thunk->kind == TUTTI_THUNK_CONVERT)
    g_string_append_printf(text, "%s to %s", tutti_type_name(thunk->conversion.from),
                           tutti_type_name(thunk->conversion.to));
  if (thunk->kind == TUTTI_THUNK_COMPUTE) g_string_append(text, thunk->opcode);
  if (thunk->kind == TUTTI_THUNK_CONSTANT && !thunk->data) g_string_append(text, "values left out");
  for (int i = 0; thunk->kind == TUTTI_THUNK_TRANSPOSE && i < thunk->transpose->axis_count; i++)
    g_string_append_printf(text, "%s%" PRId64, i ? " x " : "", thunk->transpose->axes[i].size);
}

static void add_thunk(tutti_table *table, const tutti_plan *plan, int index) {
  const tutti_thunk *thunk = &plan->thunks[index];
  g_autoptr(GString) slices = g_string_new(NULL);
  g_autoptr(GString) details = g_string_new(NULL);
  append_slices(slices, thunk->inputs, thunk->input_count);
  if (thunk->output_count) g_string_append(slices, thunk->input_count ? " -> " : "-> ");
  append_slices(slices, thunk->outputs, thunk->output_count);
  append_details(details, plan, thunk);
  tutti_table_cell(table, "%d", index);
  tutti_table_cell(table, "%s", tutti_thunk_kind_names[thunk->kind]);
  tutti_table_cell(table, "%s", thunk->name);
  tutti_table_cell(table, "%s", details->str);
  tutti_table_cell(table, "%s", slices->str);
}

static void describe_ports(char **uses, const char *role, const tutti_port *ports, int count) {
  for (int i = 0; i < count; i++) {
    g_autofree char *shape = tutti_shape_to_text(ports[i].shape);
    g_free(uses[ports[i].allocation]);
    uses[ports[i].allocation] = g_strdup_printf("%s %d: %s", role, i, shape);
  }
}

char *tutti_plan_to_listing(const tutti_plan *plan) {
  g_autofree char **uses = g_new0(char *, plan->allocation_count + 1);
  describe_ports(uses, "input", plan->inputs, plan->input_count);
  describe_ports(uses, "output", plan->outputs, plan->output_count);
  g_autoptr(tutti_table) buffers = tutti_table_create("lrl");
  tutti_table_row(buffers, (const char *[]){"buffer", "bytes", "holds"});
  for (int i = 0; i < plan->allocation_count; i++) {
    g_autofree char *use = uses[i];
    tutti_table_cell(buffers, "b%d", i);
    tutti_table_cell(buffers, "%s", tutti_bytes_label(plan->allocations[i]).text);
    tutti_table_cell(buffers, "%s", use ? use : "temporaries");
  }
  g_autoptr(tutti_table) thunks = tutti_table_create("rllll");
  tutti_table_row(thunks, (const char *[]){"#", "thunk", "instruction", "", "slices"});
  for (int i = 0; i < plan->thunk_count; i++) add_thunk(thunks, plan, i);
  GString *text = g_string_new(NULL);
  tutti_table_append_to(buffers, text);
  tutti_table_append_to(thunks, g_string_append_c(text, '\n'));
  return g_string_free(text, FALSE);
}
