/* Writes and reads the member "optimization" of the plan file. */
#include "thunks/file/savings_json.h"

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
