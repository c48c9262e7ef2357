/* Prints a plan's buffers and thunks, for `plan --thunks`. */
#include "base/c_locale.h"
#include "base/names.h"
#include "base/table.h"
#include "thunks/plan.h"
#include "tutti/text.h"

static void append_slices(GString *text, const tutti_slice *slices, int count) {
  for (int i = 0; i < count; i++)
    g_string_append_printf(text, "%sb%d[%" PRId64 ":%" PRId64 "]", i ? ", " : "", slices[i].allocation,
                           slices[i].offset, slices[i].offset + slices[i].size);
}

static void append_reducer(GString *text, const tutti_collective *collective) {
  TUTTI_IN_C_LOCALE;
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
    if (collective->has_dynamic_root) g_string_append(text, ", dynamic root");
    g_string_append_printf(text, ", stream %d, %d channel%s",
                           tutti_stream_id(thunk->start.is_async, thunk->start.stream_kind), collective->channels,
                           tutti_plural(collective->channels));
  }
  if (tutti_thunk_is_done(thunk) && thunk->start_thunk >= 0)
    g_string_append_printf(text, "waits for %d", thunk->start_thunk);
  if (thunk->kind == TUTTI_THUNK_SEND || thunk->kind == TUTTI_THUNK_RECV)
    g_string_append_printf(text, "channel %" PRId64, plan->transfers[thunk->transfer].channel);
  if (thunk->kind == TUTTI_THUNK_WHILE && thunk->most_trips >= 0)
    g_string_append_printf(text, "%" PRId64 " trip%s; ", thunk->most_trips, tutti_plural(thunk->most_trips));
  for (int i = 0, first = (int)(thunk - plan->thunks) + 1; i < thunk->sequence_count; first = thunk->sequence_ends[i++])
    if (thunk->sequence_ends[i] > first)
      g_string_append_printf(text, "%s[%d-%d]",
                             thunk->kind != TUTTI_THUNK_WHILE ? ""
                             : i == TUTTI_BODY                ? "body"
                                                              : "condition",
                             first, thunk->sequence_ends[i] - 1);
  if (tutti_thunk_has_compute_op(thunk)) g_string_append(text, thunk->compute_op->opcode);
  if (thunk->kind == TUTTI_THUNK_CONSTANT && !thunk->data) g_string_append(text, "values left out");
  for (int i = 0; thunk->kind == TUTTI_THUNK_TRANSPOSE && i < thunk->transpose->axis_count; i++)
    g_string_append_printf(text, "%s%" PRId64, i ? " x " : "", thunk->transpose->axes[i].size);
}

static void add_thunk(tutti_table *table, const tutti_plan *plan, int index, int depth) {
  const tutti_thunk *thunk = &plan->thunks[index];
  g_autoptr(GString) slices = g_string_new(NULL);
  g_autoptr(GString) details = g_string_new(NULL);
  append_slices(slices, thunk->inputs, thunk->input_count);
  if (thunk->output_count) g_string_append(slices, thunk->input_count ? " -> " : "-> ");
  append_slices(slices, thunk->outputs, thunk->output_count);
  append_details(details, plan, thunk);
  tutti_table_cell(table, "%d", index);
  tutti_table_cell(table, "%*s%s", 2 * depth, "", tutti_thunk_kind_names[thunk->kind]);
  tutti_table_cell(table, "%s", thunk->name);
  tutti_table_cell(table, "%s", details->str);
  tutti_table_cell(table, "%s", slices->str);
  for (int i = index + 1; i < tutti_thunk_after(plan->thunks, index); i = tutti_thunk_after(plan->thunks, i))
    add_thunk(table, plan, i, depth + 1);
}

static void describe_ports(char **uses, const char *role, const tutti_port *ports, int count) {
  for (int i = 0; i < count; i++) {
    if (ports[i].allocation == TUTTI_UNUSED_PORT) continue;
    g_autofree char *shape = tutti_shape_to_text(ports[i].shape), *other = uses[ports[i].allocation];
    uses[ports[i].allocation] =
        g_strdup_printf("%s%s%s %d: %s", other ? other : "", other ? ", then " : "", role, i, shape);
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
  for (int i = 0; i < plan->thunk_count; i = tutti_thunk_after(plan->thunks, i)) add_thunk(thunks, plan, i, 0);
  GString *text = g_string_new(NULL);
  tutti_table_append_to(buffers, text);
  tutti_table_append_to(thunks, g_string_append_c(text, '\n'));
  return g_string_free(text, FALSE);
}
