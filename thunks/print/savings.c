/* Prints what each optimizer pass saved, and what the memory limit cost. */
#include "thunks/print/savings.h"

#include <math.h>

#include "base/table.h"
#include "tutti/text.h"

/* The size is rounded up, so that it is enough when typed. */
static void append_cost_of_limit(GString *text, const tutti_plan *plan) {
  static const char units[] = "KMGT";
  const double saved_us = plan->step.time_us - plan->optimization->unlimited_time_us;
  int unit = 0;
  double amount = (double)plan->optimization->unlimited_peak_bytes / 1024;
  for (; amount > 9999 && units[unit + 1]; amount /= 1024) unit++;
  if (saved_us > 0)
    tutti_append_line(text, "--memory-limit %.0f%c would save %s more", ceil(amount), units[unit],
                      tutti_time_label(saved_us).text);
}

void tutti_append_savings(GString *text, const tutti_plan *plan) {
  const tutti_optimization *before = plan->optimization;
  const int64_t peak = tutti_plan_device_bytes(plan);
  g_autoptr(tutti_table) table = tutti_table_create("lrr");
  tutti_table_row(table, (const char *[]){"pass", "collectives", "saved"});
  for (const tutti_saving *each = plan->savings; each < plan->savings + before->pass_count; each++) {
    tutti_table_cell(table, "%s", each->pass);
    tutti_table_cell(table, "%d", each->collectives);
    tutti_table_cell(table, "%s", each->collectives ? tutti_time_label(each->saved_us).text : "-");
  }
  tutti_table_append_to(table, text);
  tutti_append_line(
      text, "the predicted step goes from %s to %s, exposed communication from %s to %s, and the peak from %s to %s",
      tutti_time_label(before->time_before_us).text, tutti_time_label(plan->step.time_us).text,
      tutti_time_label(before->exposed_before_us).text, tutti_time_label(plan->step.exposed_us).text,
      tutti_bytes_label(before->peak_before_bytes).text, tutti_bytes_label(peak).text);
  if (peak > before->memory_limit)
    tutti_append_line(text, "that is over the memory limit of %s%s", tutti_bytes_label(before->memory_limit).text,
                      before->peak_before_bytes > before->memory_limit
                          ? ", as the program was already; no pass tries to reduce memory"
                          : "; optimize the program again");
  append_cost_of_limit(text, plan);
}

char *tutti_plan_to_savings(const tutti_plan *plan) {
  GString *text = g_string_new(NULL);
  if (plan->optimization) tutti_append_savings(text, plan);
  return g_string_free(text, FALSE);
}
