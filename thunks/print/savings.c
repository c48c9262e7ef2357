#include "thunks/print/savings.h"

#include <math.h>

#include "base/table.h"
#include "tutti/text.h"

const tutti_optimization *tutti_plan_optimization(const tutti_plan *plan) { return plan->optimization; }

tutti_saving tutti_plan_saving(const tutti_plan *plan, int pass) { return plan->savings[pass]; }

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
                          ? ", as the program was already; no pass sets out to save memory"
                          : "; optimize the program again");
  append_cost_of_limit(text, plan);
}

char *tutti_plan_to_savings(const tutti_plan *plan) {
  GString *text = g_string_new(NULL);
  if (plan->optimization) tutti_append_savings(text, plan);
  return g_string_free(text, FALSE);
}

json_t *tutti_savings_to_json(const tutti_plan *plan) {
  const tutti_optimization *before = plan->optimization;
  json_t *passes = json_array();
  for (const tutti_saving *each = plan->savings; each < plan->savings + before->pass_count; each++)
    json_array_append_new(passes, json_pack("{sosisf}", "pass", tutti_json_text(each->pass), "collectives",
                                            each->collectives, "saved_us", each->saved_us));
  return json_pack("{sfsfsIsIsfsIso}", "time_before_us", before->time_before_us, "exposed_before_us",
                   before->exposed_before_us, "peak_before_bytes", (json_int_t)before->peak_before_bytes,
                   "memory_limit", (json_int_t)before->memory_limit, "unlimited_time_us", before->unlimited_time_us,
                   "unlimited_peak_bytes", (json_int_t)before->unlimited_peak_bytes, "passes", passes);
}

static tutti_error *read_saving(tutti_node node, tutti_arena *arena, tutti_saving *saving) {
  TUTTI_TRY(tutti_node_text(tutti_node_key(&node, "pass"), arena, &saving->pass));
  TUTTI_TRY(tutti_node_int32(tutti_node_key(&node, "collectives"), 0, INT32_MAX, &saving->collectives));
  return tutti_node_number(tutti_node_key(&node, "saved_us"), &saving->saved_us);
}

tutti_error *tutti_savings_read(tutti_node node, tutti_plan *plan) {
  if (!node.json) return NULL;
  tutti_optimization *before = tutti_arena_new(plan->arena, tutti_optimization, 1);
  TUTTI_TRY(tutti_node_number(tutti_node_key(&node, "time_before_us"), &before->time_before_us));
  TUTTI_TRY(tutti_node_number(tutti_node_key(&node, "exposed_before_us"), &before->exposed_before_us));
  TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "peak_before_bytes"), 0, INT64_MAX, &before->peak_before_bytes));
  TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "memory_limit"), 0, INT64_MAX, &before->memory_limit));
  TUTTI_TRY(tutti_node_number(tutti_node_key(&node, "unlimited_time_us"), &before->unlimited_time_us));
  TUTTI_TRY(tutti_node_int(tutti_node_key(&node, "unlimited_peak_bytes"), 0, INT64_MAX, &before->unlimited_peak_bytes));
  const tutti_node passes = tutti_node_key(&node, "passes");
  size_t count;
  TUTTI_TRY(tutti_node_list(passes, &count));
  tutti_saving *savings = tutti_arena_new(plan->arena, tutti_saving, count);
  for (size_t i = 0; i < count; i++) TUTTI_TRY(read_saving(tutti_node_item(&passes, i), plan->arena, &savings[i]));
  before->pass_count = (int)count;
  plan->optimization = before;
  plan->savings = savings;
  return NULL;
}
