#include "planner/executions.h"

#include <string.h>

#include "thunks/plan.h"

static int64_t stated_trip_count(const tutti_instruction *loop) {
  const tutti_span *attribute = tutti_instruction_attribute(loop, "trip_count");
  if (attribute) return MAX(g_ascii_strtoll(attribute->start, NULL, 10), TUTTI_UNKNOWN_COUNT);
  g_autoptr(json_t) config = tutti_instruction_backend_config(loop);
  const tutti_node root = tutti_node_root(config, ""), known = tutti_node_key(&root, "known_trip_count");
  const tutti_node count = tutti_node_key(&known, "n");
  if (!count.json) return known.json ? 0 : TUTTI_UNKNOWN_COUNT; /* Protobuf leaves a zero out. */
  int64_t trips;
  g_autoptr(tutti_error) unreadable = tutti_node_int(count, 0, INT64_MAX, &trips);
  return unreadable ? TUTTI_UNKNOWN_COUNT : trips;
}

static int64_t runs_per_call(const tutti_instruction *caller, const char *role) {
  if (strcmp(caller->opcode, "while") != 0) return 1;
  const int64_t trips = stated_trip_count(caller);
  return trips == TUTTI_UNKNOWN_COUNT || strcmp(role, "body") == 0 ? trips
                                                                   : 0; /* XLA skips the condition if it knows. */
}

static int64_t add_product(int64_t total, int64_t a, int64_t b) {
  int64_t product;
  if (a == 0 || b == 0) return total;
  if (total < 0 || a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ||
      __builtin_add_overflow(total, product, &total))
    return TUTTI_UNKNOWN_COUNT;
  return total;
}

int64_t *tutti_count_executions(const tutti_module *module) {
  int64_t *counts = g_new0(int64_t, module->computations->len);
  counts[module->entry->index] = 1;
  for (int c = module->entry->index; c >= 0; c--) {
    const tutti_computation *computation = module->computations->pdata[c];
    for (guint i = 0; i < computation->instructions->len; i++) {
      const tutti_instruction *caller = tutti_instruction_at(computation, i);
      for (const tutti_callee *callee = caller->callees; callee && callee < caller->callees + caller->callee_count;
           callee++) {
        int64_t *count = &counts[callee->computation->index];
        *count = add_product(*count, counts[c], runs_per_call(caller, callee->role));
      }
    }
  }
  return counts;
}
