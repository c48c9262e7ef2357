/* Prints the step time, the critical path and peak memory. */
#include "thunks/print/timing_text.h"

#include <string.h>

#include "base/names.h"
#include "base/table.h"
#include "thunks/print/class_text.h"
#include "thunks/print/plan_rows.h"

enum { MAX_CRITICAL_NAMES = 3 };

char *tutti_step_range_text(const tutti_step_time *step) {
  const tutti_label min = tutti_time_label(step->overlapped_us), max = tutti_time_label(step->serial_us);
  if (step->is_scheduled || strcmp(min.text, max.text) == 0) return g_strdup(tutti_time_label(step->time_us).text);
  return g_strdup_printf("%s to %s", min.text, max.text);
}

static void append_time(GString *text, const tutti_step_time *step, bool is_optimized) {
  g_autofree char *range = tutti_step_range_text(step);
  g_string_append_printf(text, "step time      %s", range);
  if (!step->is_scheduled && strstr(range, " to "))
    g_string_append_printf(text, ", from fully overlapped to serial; %s in the %s order",
                           tutti_time_label(step->time_us).text, is_optimized ? "optimized" : "module's own");
  if (step->unpriced_thunks)
    g_string_append_printf(text, "; more with %d unpriced thunk%s", step->unpriced_thunks,
                           tutti_plural(step->unpriced_thunks));
  if (step->unknown_loops)
    g_string_append_printf(text, "; with one trip of %d loop%s of unknown length", step->unknown_loops,
                           tutti_plural(step->unknown_loops));
  g_string_append_c(text, '\n');
}

static void append_communication(GString *text, const tutti_step_time *step) {
  g_string_append_printf(text, "communication  %s, of which %s is exposed; %s inside nodes and %s between them",
                         tutti_time_label(step->communication_us).text,
                         tutti_time_label(MIN(step->exposed_us - step->peer_wait_us, step->communication_us)).text,
                         tutti_amount_label(step->bytes_inside).text, tutti_amount_label(step->bytes_between).text);
  if (step->host_link_bytes > 0)
    g_string_append_printf(text, "; %s over the host link", tutti_amount_label(step->host_link_bytes).text);
  g_string_append_c(text, '\n');
  if (step->slowdown_us > 0)
    tutti_append_line(text, "overlap        slows compute by %s, which its total includes",
                      tutti_time_label(step->slowdown_us).text);
}

static void append_compute(GString *text, const tutti_step_time *step) {
  g_string_append_printf(text, "compute        %s for %s", tutti_time_label(step->compute_us).text,
                         tutti_flops_label(step->flops).text);
  if (step->attention_flops > 0)
    g_string_append_printf(text, " (%s in matmuls, %s in attention)", tutti_flops_label(step->matmul_flops).text,
                           tutti_flops_label(step->attention_flops).text);
  g_string_append_printf(text, " and %s of memory traffic\n", tutti_amount_label(step->memory_traffic_bytes).text);
}

/* Sets `longest` to the thunks with the most time on the critical path, in descending order, and returns their count.
 */
static int find_longest(const tutti_plan *plan, const tutti_thunk_timing *timings,
                        int longest[MAX_CRITICAL_NAMES + 1]) {
  int count = 0;
  for (int i = 0; i < plan->thunk_count; i++) {
    if (timings[i].critical_us <= 0) continue;
    int at = count;
    for (; at > 0 && timings[longest[at - 1]].critical_us < timings[i].critical_us; at--) longest[at] = longest[at - 1];
    longest[at] = i;
    count = MIN(count + 1, MAX_CRITICAL_NAMES);
  }
  return count;
}

static void append_critical_path(GString *text, const tutti_plan *plan, const tutti_simulation *simulation) {
  int longest[MAX_CRITICAL_NAMES + 1];
  const int count = find_longest(plan, simulation->thunk_timings, longest);
  g_autoptr(GString) names = g_string_new(NULL);
  for (int i = 0; i < count; i++) {
    const int index = longest[i];
    g_string_append_printf(names, "%s%s (%s)", i ? ", " : "; most in ", plan->thunks[index].name,
                           tutti_time_label(simulation->thunk_timings[index].critical_us).text);
  }
  tutti_append_line(text, "critical path  %s of compute and %s of communication%s",
                    tutti_time_label(plan->step.critical_compute_us).text,
                    tutti_time_label(plan->step.critical_communication_us).text, names->str);
}

bool tutti_needs_memory_fraction(const tutti_plan *plan) {
  const int64_t peak = tutti_plan_device_bytes(plan);
  return plan->library == TUTTI_LIBRARY_NCCL && peak > plan->memory_bytes / 4 * 3 && peak <= plan->memory_bytes;
}

static void append_memory(GString *text, const tutti_plan *plan) {
  const int64_t peak = tutti_plan_device_bytes(plan);
  g_string_append_printf(text, "peak memory    %s%s on each device", plan->is_scheduled ? "" : "an upper bound of ",
                         tutti_bytes_label(peak).text);
  if (plan->memory_bytes)
    g_string_append_printf(text, ", %s %s", peak > plan->memory_bytes ? "which is more than its" : "of its",
                           tutti_bytes_label(plan->memory_bytes).text);
  if (plan->staging_bytes)
    g_string_append_printf(text, "; staging takes %s", tutti_bytes_label(plan->staging_bytes).text);
  g_string_append_c(text, '\n');
  if (tutti_needs_memory_fraction(plan)) tutti_append_line(text, "               %s", TUTTI_MEMORY_FRACTION_ADVICE);
  if (tutti_plan_host_bytes(plan))
    tutti_append_line(text, "host memory    %s for each device", tutti_bytes_label(tutti_plan_host_bytes(plan)).text);
}

void tutti_append_step(GString *text, const tutti_plan *plan, const tutti_simulation *simulation,
                       double flop_utilization) {
  const tutti_step_time *step = &plan->step;
  append_time(text, step, plan->optimization != NULL);
  if (plan->tutti_step_us > 0 && step->communication_us > 0)
    tutti_append_line(text, "with tutti     %s, an extrapolation: no GPU has timed tutti's algorithms",
                      tutti_time_label(plan->tutti_step_us).text);
  if (step->compute_us > 0) append_compute(text, step);
  if (flop_utilization > 0)
    tutti_append_line(text, "utilization    %.1f%% of the peak FLOP rate, over the whole step", 100 * flop_utilization);
  if (step->communication_us > 0) append_communication(text, step);
  if (step->compute_us > 0 && step->communication_us > 0) append_critical_path(text, plan, simulation);
  if (step->device_classes > 1) tutti_append_device_classes(text, simulation);
  append_memory(text, plan);
}
